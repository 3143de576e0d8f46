#include "device.h"

#include "compiler/spirv.h"
#include "text/file.h"
#include "util/error.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SOURCE_BYTES = 64 << 20 };

GPtrArray *open_devices(const char *drivers, GError **error)
{
    override_setting("STREAMOCL_DEVICES", drivers);
    if (!check_settings(error))
        return NULL;

    cl_platform_id platform = NULL;
    cl_device_id found[SOCL_MAX_DEVICES];
    cl_uint count = 0;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, SOCL_MAX_DEVICES, found, &count) !=
            CL_SUCCESS) {
        fail(error, EXIT_FAILED, "there is no device"); /* the library has said why */
        return NULL;
    }
    GPtrArray *devices = g_ptr_array_new();
    for (cl_uint i = 0; i < count; i++)
        g_ptr_array_add(devices, found[i]);
    return devices;
}

char **installed_drivers(void)
{
    cl_platform_id platform = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    return platform->drivers;
}

static void add_options(GString *options, const char *flag, char **values)
{
    for (; values && *values; values++) {
        g_string_append_printf(options, " %s ", flag);
        for (const char *c = *values; *c; c++)
            g_string_append_printf(options, "%s%c", strchr("\"' ", *c) ? "\\" : "", *c);
    }
}

char *options_with_definitions(const build_options *given)
{
    GString *options = g_string_new(given->options);
    add_options(options, "-D", given->definitions);
    return g_string_free(options, FALSE);
}

char *include_options(const char *path, const build_options *given)
{
    g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;
    GString *options = g_string_new(NULL);
    add_options(options, "-I", (char *[]){folder, NULL});
    add_options(options, "-I", given->includes);
    return g_string_free(options, FALSE);
}

static gboolean build_spirv(const char *path, const build_options *given, built_file *built,
                            GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_autoptr(GPtrArray) devices =
        g_file_get_contents(path, &bytes, &size, error) ? open_devices(given->device, error) : NULL;
    if (!devices)
        return FALSE;
    built->device = devices->pdata[0];

    g_autoptr(socl_spirv) spirv = socl_spirv_new(bytes, size, error);
    g_autoptr(GString) log = g_string_new(NULL); /* an error quotes it */
    if (spirv)
        built->module = socl_spirv_compile(&built->device->target, spirv, SOCL_MODULE_EXECUTABLE,
                                           given->options, log, error);
    g_prefix_error(error, "%s: ", path);
    return built->module != NULL;
}

gboolean build_file(const char *path, const build_options *given, built_file *built, GError **error)
{
    if (g_str_has_suffix(path, ".spv"))
        return build_spirv(path, given, built, error);
    built->source = socl_text_read(path, "the kernels", MOST_SOURCE_BYTES, error);
    g_autoptr(GPtrArray) devices = built->source ? open_devices(given->device, error) : NULL;
    if (!devices)
        return FALSE;
    built->device = devices->pdata[0];

    g_autofree char *definitions = options_with_definitions(given);
    g_autofree char *includes = include_options(path, given);
    g_autofree char *options = g_strconcat(definitions, includes, NULL);

    /* So that diagnostics and accesses name the file. */
    g_autofree char *escaped = g_strescape(path, NULL);
    g_autofree char *source = g_strdup_printf("#line 1 \"%s\"\n%s", escaped, built->source);
    g_autoptr(GString) log = g_string_new(NULL);
    built->module = socl_build(&built->device->target, source, options, log, error);
    if (built->module || (*error)->code != SOCL_ERROR_COMPILE) /* which quotes the log */
        fputs(log->str, stderr);
    g_prefix_error(error, "%s: ", path);
    return built->module != NULL;
}

void built_file_clear(built_file *built)
{
    g_free(built->source);
    g_clear_pointer(&built->module, socl_module_unref);
}
