/* streamocl compile */
#include "analysis/analysis.h"
#include "compiler/backend.h"
#include "device.h"
#include "embed.h"
#include "text.h"

static build_options build;
static char *output;
static gboolean embeds;
static embed_options embedding;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write a binary for clCreateProgramWithBinary", "FILE"},
    BUILD_OPTION_ENTRIES(build),
    {"embed", 0, 0, G_OPTION_ARG_NONE, &embeds,
     "Write machine code instead, as an object to link with streamocl-embedded", NULL},
    {"processor", 0, 0, G_OPTION_ARG_STRING, &embedding.processor,
     "Embed for sse2, sse4, avx2, avx512 or neon (default: this host's best)", "NAME"},
    {"record", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &embedding.records,
     "Also embed all that a run with STREAMOCL_RECORD has used", "FILE"},
    G_OPTION_ENTRY_NULL,
};

/* A binary holds IR, so this finds now what would otherwise fail at the first launch. */
static gboolean try_generating(socl_module *module, uint32_t index, GError **error)
{
    g_autoptr(socl_kernel_ir) ir = socl_kernel_ir_new(module, index, error);
    g_autoptr(socl_code) code =
        ir ? socl_generate(ir, &(socl_variant){.flags = SOCL_VARIANT_QUICK}, error) : NULL;
    g_prefix_error(error, "%s: ", socl_module_kernel(module, index)->name);
    return code != NULL;
}

static gboolean spares(char **inputs, GError **error)
{
    for (; output && inputs && *inputs; inputs++)
        if (is_same_file(*inputs, output))
            return fail(error, EXIT_USAGE, "the output would overwrite the source, %s", *inputs);
    return TRUE;
}

static gboolean write_object(char **operands, json_t **result, GError **error)
{
    if (!output || (!operands[0] && !embedding.records))
        return fail(error, EXIT_USAGE, "--embed needs -o FILE.o, and kernel files or --record");
    g_autoptr(json_t) report = NULL;
    g_autoptr(GBytes) object = embed(operands, &build, &embedding, &report, error);
    if (!object ||
        !write_file(output, g_bytes_get_data(object, NULL), g_bytes_get_size(object), error))
        return FALSE;
    json_object_set_new(report, "output", text_value(output));
    json_object_set_new(report, "bytes", json_integer((json_int_t)g_bytes_get_size(object)));
    *result = g_steal_pointer(&report);
    return TRUE;
}

static gboolean execute(char **operands, json_t **result, GError **error)
{
    if (!spares(operands, error) || !spares(embedding.records, error))
        return FALSE;
    if (embeds)
        return write_object(operands, result, error);
    if (embedding.processor || embedding.records)
        return fail(error, EXIT_USAGE, "--processor and --record need --embed");
    if (g_strv_length(operands) != 1)
        return fail(error, EXIT_USAGE, "usage: streamocl compile [OPTION...] FILE.cl");
    g_auto(built_file) built = {0};
    if (!build_file(operands[0], &build, &built, error))
        return FALSE;

    g_autoptr(json_t) kernels = json_array();
    for (uint32_t k = 0; k < socl_module_kernel_count(built.module); k++) {
        if (!try_generating(built.module, k, error))
            return FALSE;
        json_array_append_new(kernels, text_value(socl_module_kernel(built.module, k)->name));
    }

    gsize size = 0;
    const char *binary = g_bytes_get_data(socl_binary_with_relations(built.module), &size);
    if (output && !write_file(output, binary, size, error))
        return FALSE;
    *result = json_pack("{ss sO so sI}", "device", built.device->driver->name, "kernels", kernels,
                        "output", text_value(output), "bytes", (json_int_t)size);
    return TRUE;
}

static void print(const json_t *result, GString *out)
{
    if (embeds) {
        print_embedded(result, out);
        return;
    }
    g_string_append(out, "Compiled ");
    print_count(out, (double)json_array_size(json_object_get(result, "kernels")), "kernel",
                "kernels");
    g_string_append_printf(out, " for %s", text_of(result, "device"));
    if (text_of(result, "output"))
        g_string_append_printf(out, " into %s (%.0f bytes)\n", text_of(result, "output"),
                               number_of(result, "bytes"));
    else
        g_string_append(out, "; -o FILE would keep the binary\n");
}

const command compile_command = {
    .name = "compile",
    .operands = "FILE.cl",
    .summary = "Compile kernels into a program binary, or into an object to embed",
    .examples = "  streamocl compile blur.cl -o blur.bin\n"
                "  streamocl compile blur.cl --device simdev -D RADIUS=2 -o blur.bin\n"
                "  streamocl compile --embed blur.cl sharpen.cl -o kernels.o\n",
    .options = options,
    .most_operands = INT_MAX,
    .execute = execute,
    .print = print,
};
