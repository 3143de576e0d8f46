/* streamocl run */
#include "child.h"
#include "picture.h"
#include "statistics.h"
#include "text.h"

#include <errno.h>
#include <unistd.h>

static struct {
    char *mode;
    char *device;
    gboolean gpu;
    char *lldg;
    char *width;
    char *commands;
    char *trace;
    char *record;
    gboolean check;
} given;

static const GOptionEntry options[] = {
    {"mode", 'm', 0, G_OPTION_ARG_STRING, &given.mode, "stream, normal or lazy", "MODE"},
    {"device", 'd', 0, G_OPTION_ARG_STRING, &given.device, "The driver to run on", "DRIVER"},
    {"gpu", 0, 0, G_OPTION_ARG_NONE, &given.gpu, "Also answer requests for a GPU", NULL},
    {"lldg", 0, 0, G_OPTION_ARG_FILENAME, &given.lldg,
     "Draw the dependence graph, as .dot, .svg, .png or .pdf", "FILE"},
    {"lldg-width", 0, 0, G_OPTION_ARG_STRING, &given.width,
     "Give a launch at most N nodes (8 in a picture; 0 for all)", "N"},
    {"lldg-commands", 0, 0, G_OPTION_ARG_STRING, &given.commands,
     "Draw the first N commands (40 in a picture)", "N"},
    {"trace", 0, 0, G_OPTION_ARG_FILENAME, &given.trace, "Write a timeline for Perfetto", "FILE"},
    {"record", 0, 0, G_OPTION_ARG_FILENAME, &given.record,
     "Add the code that it uses to a record, for compile --embed", "FILE"},
    {"check", 0, 0, G_OPTION_ARG_NONE, &given.check,
     "Check each access against its buffer and its footprint", NULL},
    G_OPTION_ENTRY_NULL,
};

/* So that a mistake shows before a long run, and not after it. */
static gboolean check_writable(const char *path, GError **error)
{
    if (!path)
        return TRUE;
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        errno = EISDIR;
    else if (access(path, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK) == 0))
        return TRUE;
    return fail(error, EXIT_USAGE, "cannot write %s: %s", path, g_strerror(errno));
}

static gboolean apply_options(GError **error)
{
    /* The program may change its folder before its first OpenCL call. */
    g_autofree char *trace = given.trace ? g_canonicalize_filename(given.trace, NULL) : NULL;
    g_autofree char *record = given.record ? g_canonicalize_filename(given.record, NULL) : NULL;
    override_setting("STREAMOCL_MODE", given.mode);
    override_setting("STREAMOCL_DEVICES", given.device);
    override_setting("STREAMOCL_DEVICE_TYPE", given.gpu ? "gpu" : NULL);
    override_setting("STREAMOCL_LLDG_WIDTH", given.width);
    override_setting("STREAMOCL_LLDG_COMMANDS", given.commands);
    override_setting("STREAMOCL_STATS_TRAFFIC", "1");
    override_setting("STREAMOCL_TRACE", trace);
    override_setting("STREAMOCL_RECORD", record);
    override_setting("STREAMOCL_CHECK", given.check ? "1" : NULL);
    return check_settings(error) && check_writable(given.lldg, error) &&
           check_writable(given.trace, error) && check_writable(given.record, error);
}

static double count_faulty(const json_t *statistics)
{
    double launches = 0;
    FOR_EACH (kernel, json_object_get(statistics, "kernels"))
        launches += number_of(kernel, "launches_faulty");
    return launches;
}

static gboolean execute(char **program, json_t **result, GError **error)
{
    g_autoptr(scratch_folder) scratch = apply_options(error) ? scratch_new(error) : NULL;
    if (!scratch)
        return FALSE;

    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *library = own_library();
    g_autofree char *graph = g_build_filename(scratch, "lldg.dot", NULL);
    if (given.lldg) {
        if (!picture_prepare(given.lldg, &environment, error))
            return FALSE;
        environment = g_environ_setenv(environment, "STREAMOCL_LLDG", graph, TRUE);
    }
    const int streams[] = {STDIN_FILENO, wants_json ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO};
    child_result child;
    if (!prepare_environment(&environment, scratch, library, error) ||
        !child_run(program, environment, streams, &child, error))
        return FALSE;

    json_t *statistics = collect_statistics(scratch);
    statistics_advise(statistics);
    *result = json_pack("{si sf so?}", "status", child.status, "wall_ms", child.wall_ms,
                        "statistics", statistics);

    g_autoptr(GError) picture_error = NULL;
    if (given.lldg && picture_write(graph, given.lldg, &picture_error))
        json_object_set_new(*result, "lldg", text_value(given.lldg));
    if (given.trace && statistics)
        json_object_set_new(*result, "trace", text_value(given.trace));

    g_autofree char *ending = describe_status(child.status);
    if (child.status != 0)
        return fail(error, child.status, "%s %s", program[0], ending);
    if (count_faulty(statistics) > 0)
        return fail(error, EXIT_FAULTS, "the check found faulty accesses in %.0f of the launches",
                    count_faulty(statistics));
    return !picture_error || fail(error, EXIT_FAILED, "%s", picture_error->message);
}

static void print(const json_t *result, GString *out)
{
    const json_t *statistics = json_object_get(result, "statistics");
    g_string_append_c(out, '\n');
    if (json_is_null(statistics))
        print_wrapped(out, 0,
                      "There are no statistics: the program did not use OpenCL through the ICD "
                      "loader, or it did not end by returning or by calling exit.");
    else if (number_of(statistics, "launches") == 0)
        print_wrapped(out, 0,
                      "The program launched no kernel. If it insists on a GPU, as OpenCV does by "
                      "default, add --gpu. STREAMOCL_LOG=error shows each call that was rejected.");
    else
        statistics_print(statistics, out);

    if (text_of(result, "lldg"))
        g_string_append_printf(out, "The graph is in %s\n", text_of(result, "lldg"));
    if (text_of(result, "trace"))
        g_string_append_printf(out, "The timeline, for Perfetto, is in %s\n",
                               text_of(result, "trace"));
}

const command run_command = {
    .name = "run",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "Run a program, and say what streamed or fused, and what cut each chain",
    .examples = "  streamocl run -- ./program input\n"
                "  streamocl run --lldg graph.svg --trace trace.json -- python3 script.py\n"
                "  streamocl run --mode lazy --gpu -- ./benchmark\n",
    .options = options,
    .least_operands = 1,
    .most_operands = -1,
    .text_on_stderr = TRUE,
    .execute = execute,
    .print = print,
};
