/* streamocl offload */
#include "offload/offload.h"
#include "text.h"
#include "tool.h"
#include "util/error.h"

#include <stdio.h>
#include <sys/stat.h>

enum { MOST_SOURCE_BYTES = 64 << 20 };

static char *output;
static char *kernels_path;
static char *binary;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the C file with its host code",
     "FILE"},
    {"kernels", 'k', 0, G_OPTION_ARG_FILENAME, &kernels_path, "Also write the kernels' source",
     "FILE.cl"},
    {"binary", 'b', 0, G_OPTION_ARG_FILENAME, &binary,
     "Make the program load this binary of the kernels, instead of holding their source", "FILE"},
    G_OPTION_ENTRY_NULL,
};

static char *read_source(const char *path, GError **error)
{
    struct stat file;
    if (stat(path, &file) == 0 && (!S_ISREG(file.st_mode) || file.st_size > MOST_SOURCE_BYTES)) {
        fail(error, EXIT_FAILED, "%s is not a regular file of at most 64 MiB", path);
        return NULL;
    }
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    if (strlen(text) == size)
        return g_strdup(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));
    fail(error, EXIT_FAILED, "%s holds a NUL, so it is not C in UTF-8", path);
    return NULL;
}

static gboolean execute(char **operands, json_t **result, GError **error)
{
    const char *path = operands[0];
    if ((output && is_same_file(path, output)) ||
        (kernels_path && is_same_file(path, kernels_path)))
        return fail(error, EXIT_USAGE, "the output would overwrite the source, %s", path);
    if (output && kernels_path &&
        (g_str_equal(output, kernels_path) || is_same_file(output, kernels_path)))
        return fail(error, EXIT_USAGE, "the kernels would overwrite the output, %s", output);
    g_autofree char *text = check_settings(error) ? read_source(path, error) : NULL;
    if (!text)
        return FALSE;

    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(socl_offloaded) offloaded =
        socl_offload(path, text, operands + 1, binary, log, &cause);
    fputs(disarm(log->str), stderr);
    if (!offloaded && cause->code == SOCL_ERROR_COMPILE)
        return fail(error, EXIT_FAILED, "%s was not offloaded", path);
    if (!offloaded)
        return fail(error, EXIT_FAILED, "%s was not offloaded: %s", path, cause->message);
    if ((output && !write_file(output, offloaded->host, strlen(offloaded->host), error)) ||
        (kernels_path &&
         !write_file(kernels_path, offloaded->source, strlen(offloaded->source), error)))
        return FALSE;

    json_t *kernels = json_array();
    for (size_t i = 0; i < offloaded->kernel_count; i++) {
        const socl_offloaded_kernel *kernel = &offloaded->kernels[i];
        json_array_append_new(kernels,
                              json_pack("{so si si}", "name", text_value(kernel->name), "line",
                                        kernel->line, "parallel_loops", kernel->parallel_loops));
    }
    *result = json_pack("{so so so}", "source", text_value(path), "output", text_value(output),
                        "kernels", kernels);
    return TRUE;
}

static void print(const json_t *result, GString *out)
{
    FOR_EACH (kernel, json_object_get(result, "kernels")) {
        g_string_append_printf(out, "%s:%.0f: kernel %s, of ", text_of(result, "source"),
                               number_of(kernel, "line"), text_of(kernel, "name"));
        print_count(out, number_of(kernel, "parallel_loops"), "parallel loop", "parallel loops");
        g_string_append_c(out, '\n');
    }
    if (!text_of(result, "output"))
        g_string_append(out, "-o FILE would keep the program\n");
}

const command offload_command = {
    .name = "offload",
    .operands = "FILE.c [-- COMPILER-FLAG...]",
    .summary = "Turn the marked loops of a C file into OpenCL",
    .examples = "  streamocl offload heat.c -o heat-cl.c -- -DN=4096 -Iinclude\n"
                "  streamocl offload heat.c -o heat-cl.c --kernels heat.cl --binary heat.bin\n",
    .options = options,
    .least_operands = 1,
    .most_operands = -1,
    .own_operands = 1,
    .execute = execute,
    .print = print,
};
