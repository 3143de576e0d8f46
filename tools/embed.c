#include "embed.h"

#include "cpu/target.h"
#include "embedded/embedder.h"
#include "stream_machine/description.h"
#include "text.h"
#include "text/embedded.h"
#include "text/file.h"
#include "util/settings.h"

#include <stdio.h>
#include <string.h>

enum { MOST_INPUT_BYTES = 256 << 20 };

/* With the file's bytes as they are, since that is what a host program passes on. */
static gboolean add_file(socl_embedder *embedder, const char *path, const build_options *build,
                         GError **error)
{
    g_autoptr(GString) text = socl_text_read_bytes(path, "the kernels", MOST_INPUT_BYTES, error);
    if (!text)
        return FALSE;
    if (strlen(text->str) != text->len)
        return fail(error, EXIT_FAILED, "%s: only OpenCL C in UTF-8 can be embedded", path);
    g_autofree char *options = options_with_definitions(build);
    g_autofree char *includes = include_options(path, build);
    gboolean is_added = socl_embedder_add_program(embedder, text->str, options, includes, error);
    g_prefix_error(error, "%s: ", path);
    return is_added;
}

static gboolean add_record(socl_embedder *embedder, const char *path, const build_options *build,
                           GError **error)
{
    g_autoptr(GString) bytes = socl_text_read_bytes(path, "the record", MOST_INPUT_BYTES, error);
    if (!bytes)
        return FALSE;
    g_autofree char *includes = include_options(NULL, build);
    gboolean is_added = socl_embedder_add_record(embedder, bytes->str, bytes->len, includes, error);
    g_prefix_error(error, "%s: ", path);
    return is_added;
}

static gboolean add_machine(G_GNUC_UNUSED socl_embedder *embedder, G_GNUC_UNUSED const char *driver,
                            G_GNUC_UNUSED GError **error)
{
#ifdef WITH_STREAM_MACHINE
    static const char path[] = "<embedded machine>";
    g_auto(machine_description) machine = {0};
    if (!machine_description_read(socl_settings_driver_value(driver, "machine"), &machine, error))
        return FALSE;
    g_autofree char *key = g_strconcat(driver, ".machine", NULL);
    g_autofree char *text = machine_description_to_yaml(&machine);
    socl_embedder_add_item(embedder, SOCL_ITEM_SETTING, key, path);
    socl_embedder_add_item(embedder, SOCL_ITEM_FILE, path, text);
#endif
    return TRUE;
}

/* The executable's defaults, with which it opens the device that its kernels are for. */
static gboolean add_settings(socl_embedder *embedder, const char *driver, const char *processor,
                             GError **error)
{
    socl_embedder_add_item(embedder, SOCL_ITEM_SETTING, "devices", driver);
    socl_embedder_add_item(embedder, SOCL_ITEM_SETTING, "fuse_after", "0"); /* it costs nothing */
    socl_embedder_add_item(embedder, SOCL_ITEM_SETTING, "cpu.isa", processor);
    return g_str_equal(driver, "cpu") || add_machine(embedder, driver, error);
}

/* The cpu driver is not opened, as this host need not be able to run the code. */
static const socl_target *find_target(const char *driver, const socl_target *host, GError **error)
{
    if (g_str_equal(driver, "cpu"))
        return host;
    if (!g_str_equal(driver, "simdev") && !g_str_equal(driver, "streamfpga")) {
        fail(error, EXIT_USAGE, "kernels can be embedded for cpu, simdev or streamfpga, not for %s",
             driver);
        return NULL;
    }
    g_autoptr(GPtrArray) devices = open_devices(driver, error);
    return devices ? &((const socl_device *)devices->pdata[0])->target : NULL;
}

GBytes *embed(char **paths, const build_options *build, const embed_options *given, json_t **result,
              GError **error)
{
    override_setting("STREAMOCL_DEVICES", build->device);
    if (!check_settings(error))
        return NULL;
    const char *driver = build->device ? build->device : socl_settings_get()->devices[0];
    streamocl_target described;
    streamocl_error failure;
    const char *processor = cpu_target_find(given->processor, &described, &failure);
    if (!processor) {
        fail(error, EXIT_USAGE, "--processor: %s", failure.message);
        return NULL;
    }
    socl_target host = socl_target_of(&(streamocl_device_info){.target = &described});
    const socl_target *target = find_target(driver, &host, error);

    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(socl_embedder) embedder = target ? socl_embedder_new(target, log, error) : NULL;
    gboolean is_well = embedder && add_settings(embedder, driver, processor, error);
    for (char **path = paths; is_well && *path; path++)
        is_well = add_file(embedder, *path, build, error);
    for (char **path = given->records; is_well && path && *path; path++)
        is_well = add_record(embedder, *path, build, error);
    socl_embedded_summary summary;
    GBytes *object = is_well ? socl_embedder_finish(embedder, &host, &summary, error) : NULL;
    if (!object)
        return NULL; /* the error quotes the log */

    fputs(log->str, stderr);
    *result = json_pack("{ss ss si si si si sb}", "device", driver, "processor", processor,
                        "programs", summary.programs, "kernels", summary.kernels, "fused_kernels",
                        summary.fused_kernels, "variants", summary.variants, "needs_sleef",
                        summary.calls_sleef);
    return object;
}

void print_embedded(const json_t *result, GString *out)
{
    g_string_append(out, "Embedded ");
    print_count(out, number_of(result, "kernels"), "kernel", "kernels");
    g_string_append_printf(out, " and %.0f fused, in ", number_of(result, "fused_kernels"));
    print_count(out, number_of(result, "variants"), "variant", "variants");
    g_string_append_printf(out, ", for %s on %s into %s (%.0f bytes)\n", text_of(result, "device"),
                           text_of(result, "processor"), text_of(result, "output"),
                           number_of(result, "bytes"));
    if (json_is_true(json_object_get(result, "needs_sleef")))
        g_string_append(out, "They call SLEEF, so the executable will need that library.\n");
}
