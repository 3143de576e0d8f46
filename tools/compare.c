/* streamocl compare. The platforms take turns, so that a busy spell of the machine hits them all.
 */
#include "child.h"
#include "platforms.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RUNS = 1000, LINE_SHOWN = 48 };

static struct {
    int runs;
    char *match;
    gboolean lazy;
    char **peers;
    gboolean alone;
    char *device;
    gboolean gpu;
} given = {.runs = 3};

static const GOptionEntry options[] = {
    {"runs", 'n', 0, G_OPTION_ARG_INT, &given.runs, "Timed runs, after one to warm up (3)", "N"},
    {"match", 0, 0, G_OPTION_ARG_STRING, &given.match,
     "Compare the time that the program prints: the first group of REGEX", "REGEX"},
    {"lazy", 0, 0, G_OPTION_ARG_NONE, &given.lazy, "Also run in lazy mode", NULL},
    {"peer", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.peers,
     "Add the platform of an ICD file, or of a folder with one", "NAME=PATH"},
    {"no-installed", 0, 0, G_OPTION_ARG_NONE, &given.alone, "Leave out the installed platforms",
     NULL},
    {"device", 'd', 0, G_OPTION_ARG_STRING, &given.device, "StreamOCL's driver", "DRIVER"},
    {"gpu", 0, 0, G_OPTION_ARG_NONE, &given.gpu, "StreamOCL also answers requests for a GPU", NULL},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    char **program;
    scratch_folder *scratch;
    GRegex *pattern; /* may be NULL */
} contest;

/* ---- One run ---- */

typedef struct {
    child_result child;
    char *output;
    char *complaints;
} transcript;

static void transcript_clear(transcript *run)
{
    g_free(run->output);
    g_free(run->complaints);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(transcript, transcript_clear)

/* Closes `stream`. */
static char *take_text(int stream)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(stream, FALSE, NULL);
    close(stream);
    if (!file || g_mapped_file_get_length(file) == 0)
        return g_strdup("");
    return g_utf8_make_valid(g_mapped_file_get_contents(file),
                             (gssize)g_mapped_file_get_length(file));
}

static gboolean run_on(const contest *setup, const platform *target, transcript *run,
                       GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    if (!prepare_environment(&environment, setup->scratch, target->library, error))
        return FALSE;
    if (target->mode)
        environment = g_environ_setenv(environment, "STREAMOCL_MODE", target->mode, TRUE);

    int streams[3];
    for (int i = 0; i < 3; i++) {
        g_autofree char *path = g_strdup_printf("%s/stream-%d", setup->scratch, i);
        streams[i] = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
        if (streams[i] < 0)
            return fail(error, EXIT_FAILED, "cannot create %s: %s", path, g_strerror(errno));
    }
    gboolean started = child_run(setup->program, environment, streams, &run->child, error);
    close(streams[0]);
    run->output = take_text(streams[1]);
    run->complaints = take_text(streams[2]);
    return started &&
           (!run->child.interrupted || fail(error, EXIT_SIGNALLED + SIGINT, "interrupted"));
}

/* That of the last match, or NAN. */
static double printed_time(const GRegex *pattern, const char *text)
{
    double time = NAN;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        char *end = NULL;
        double number = group ? g_ascii_strtod(g_strstrip(group), &end) : 0;
        time = end && end != group && !*end ? number : NAN;
    }
    return time;
}

static void add_sample(json_t *entry, const char *key, double value)
{
    json_array_append_new(json_object_get(json_object_get(entry, "samples"), key),
                          json_real(value));
}

static double count_cycles(const json_t *statistics)
{
    double cycles = 0;
    const char *driver;
    json_t *figures;
    json_object_foreach (json_object_get(statistics, "devices"), driver, figures)
        cycles += number_of(figures, "cycles");
    return cycles;
}

/* Returns why the run does not count, or NULL. */
static char *score(const contest *setup, const platform *target, transcript *run, json_t *entry)
{
    if (run->child.status != 0) {
        g_autofree char *ending = describe_status(run->child.status);
        const char *said = last_line(*run->complaints ? run->complaints : run->output);
        return g_strconcat(ending, *said ? ": " : "", said, NULL);
    }

    g_autoptr(json_t) statistics = target->mode ? collect_statistics(setup->scratch) : NULL;
    if (target->mode && number_of(statistics, "launches") == 0)
        return g_strdup("launched no kernel; `streamocl run` says more");
    if (statistics) {
        add_sample(entry, "busy_ms", number_of(statistics, "busy_ms"));
        if (count_cycles(statistics) > 0)
            add_sample(entry, "cycles", count_cycles(statistics));
        static const char *const counts[] = {"launches", "launches_streamed", "launches_fused",
                                             "bytes_not_stored"};
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
            json_object_set(entry, counts[i], json_object_get(statistics, counts[i]));
    }
    if (setup->pattern) {
        double time = printed_time(setup->pattern, run->output);
        time = isfinite(time) ? time : printed_time(setup->pattern, run->complaints);
        if (!isfinite(time))
            return g_strdup("printed no number that --match finds");
        add_sample(entry, "printed", time);
    }
    add_sample(entry, "wall_ms", run->child.wall_ms);

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, run->output, -1);
    json_object_set_new(entry, "output_digest", json_string(digest));
    json_object_set_new(entry, "last_line", text_value(last_line(run->output)));
    return NULL;
}

/* ---- All runs ---- */

static json_t *no_samples(void)
{
    return json_pack("{s[] s[] s[] s[]}", "wall_ms", "busy_ms", "cycles", "printed");
}

static void show_progress(int round, const char *name)
{
    g_autofree char *stage =
        round == 0 ? g_strdup("warming up") : g_strdup_printf("run %d of %d", round, given.runs);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[K%s: %s", stage, name);
    else
        fprintf(stderr, "%s: %s\n", stage, name);
}

static gboolean run_rounds(const contest *setup, const GArray *platforms, json_t *entries,
                           GError **error)
{
    for (int round = 0; round <= given.runs; round++) {
        FOR_EACH (entry, entries) {
            const platform *target = &g_array_index(platforms, platform, entry_index);
            if (text_of(entry, "failure"))
                continue;
            if (round <= 1) /* the warm-up's do not count */
                json_object_set_new(entry, "samples", no_samples());
            show_progress(round, target->name);
            g_auto(transcript) run = {0};
            if (!run_on(setup, target, &run, error))
                return FALSE;
            g_autofree char *failure = score(setup, target, &run, entry);
            if (failure)
                json_object_set_new(entry, "failure", text_value(failure));
        }
    }
    return TRUE;
}

static int ascending(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Gives the entry the median of each kind of sample, and the range of the compared ones. */
static void sum_up(json_t *entry, const char *compared)
{
    const char *key;
    json_t *samples;
    json_object_foreach (json_object_get(entry, "samples"), key, samples) {
        size_t count = json_array_size(samples);
        if (count == 0)
            continue;
        g_autofree double *values = g_new(double, count);
        for (size_t i = 0; i < count; i++)
            values[i] = json_real_value(json_array_get(samples, i));
        qsort(values, count, sizeof *values, ascending);
        double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
        json_object_set_new(entry, key, json_real(median));
        if (g_str_equal(key, compared) && median > 0)
            json_object_set_new(entry, "spread",
                                json_real((values[count - 1] - values[0]) / median));
    }
}

static GRegex *compile_pattern(GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) pattern = g_regex_new(given.match, G_REGEX_MULTILINE, 0, &cause);
    if (pattern && g_regex_get_capture_count(pattern) > 0)
        return g_steal_pointer(&pattern);
    fail(error, EXIT_USAGE, "--match: %s",
         cause ? cause->message : "it needs a group around the number, as in '([0-9.]+) ms'");
    return NULL;
}

static gboolean execute(char **program, json_t **result, GError **error)
{
    override_setting("STREAMOCL_DEVICES", given.device);
    override_setting("STREAMOCL_DEVICE_TYPE", given.gpu ? "gpu" : NULL);
    if (given.runs < 1 || given.runs > MOST_RUNS)
        return fail(error, EXIT_USAGE, "--runs must be from 1 to %d", MOST_RUNS);
    g_autoptr(GRegex) pattern = given.match ? compile_pattern(error) : NULL;
    if ((given.match && !pattern) || !check_settings(error))
        return FALSE;

    const char *modes[] = {"stream", "normal", given.lazy ? "lazy" : NULL, NULL};
    g_autoptr(GArray) platforms = list_platforms(modes, given.peers, !given.alone, error);
    g_autoptr(scratch_folder) scratch = platforms ? scratch_new(error) : NULL;
    if (!scratch)
        return FALSE;

    g_autoptr(json_t) entries = json_array();
    for (guint i = 0; i < platforms->len; i++) {
        const platform *target = &g_array_index(platforms, platform, i);
        json_array_append_new(entries, json_pack("{so so}", "name", text_value(target->name),
                                                 "library", text_value(target->library)));
    }
    gboolean ran = run_rounds(&(contest){program, scratch, pattern}, platforms, entries, error);
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    if (!ran)
        return FALSE;

    /* On a simulated device, any time on the host's clock is the simulator's. */
    const json_t *stream = json_array_get(entries, 0);
    const json_t *cycles = json_object_get(json_object_get(stream, "samples"), "cycles");
    const char *compared = pattern ? "printed" : json_array_size(cycles) ? "cycles" : "wall_ms";
    gboolean ours_ran = TRUE;
    FOR_EACH (entry, entries) {
        if (text_of(entry, "failure")) {
            ours_ran &= !g_array_index(platforms, platform, entry_index).mode;
            continue;
        }
        sum_up(entry, compared);
        if (number_of(stream, compared) > 0 && json_object_get(entry, compared))
            json_object_set_new(
                entry, "ratio",
                json_real(number_of(entry, compared) / number_of(stream, compared)));
    }
    *result =
        json_pack("{si ss sO}", "runs", given.runs, "compared", compared, "platforms", entries);
    return ours_ran || fail(error, EXIT_FAILED, "%s failed on StreamOCL", program[0]);
}

/* ---- Printing ---- */

static void add_figure(table *rows, const json_t *entry, const char *key, double scale,
                       int decimals, const char *unit)
{
    if (json_object_get(entry, key))
        table_add(rows, "%.*f%s", decimals, scale * number_of(entry, key), unit);
    else
        table_add(rows, "-");
}

static void add_output(table *rows, const json_t *entry, gboolean all_alike)
{
    const char *line = text_of(entry, "last_line");
    if (text_of(entry, "failure")) {
        table_add(rows, "FAILED: %s", text_of(entry, "failure"));
    } else if (all_alike) {
        table_add(rows, *line ? "the same" : "none");
    } else {
        glong length = g_utf8_strlen(line, -1);
        g_autofree char *start = g_utf8_substring(line, 0, MIN(length, LINE_SHOWN));
        table_add(rows, "%s%s", start, length > LINE_SHOWN ? "..." : "");
    }
}

static gboolean outputs_are_alike(const json_t *entries)
{
    const char *digest = NULL;
    FOR_EACH (entry, entries) {
        if (text_of(entry, "failure"))
            continue;
        if (digest && !g_str_equal(digest, text_of(entry, "output_digest")))
            return FALSE;
        digest = text_of(entry, "output_digest");
    }
    return TRUE;
}

static void print(const json_t *result, GString *out)
{
    const json_t *entries = json_object_get(result, "platforms");
    const char *compared = text_of(result, "compared");
    gboolean is_wall = g_str_equal(compared, "wall_ms");
    gboolean is_cycles = g_str_equal(compared, "cycles");
    double reference = number_of(json_array_get(entries, 0), compared);
    int decimals = is_cycles ? 0 : reference < 1 ? 5 : reference < 10 ? 3 : 1;
    gboolean alike = outputs_are_alike(entries);
    table *rows = TABLE("platform",
                        is_wall     ? ">wall ms"
                        : is_cycles ? ">cycles"
                                    : ">its time",
                        ">spread", ">ratio", ">busy ms", alike ? "output" : "last line of output");
    FOR_EACH (entry, entries) {
        table_add(rows, "%s", text_of(entry, "name"));
        add_figure(rows, entry, compared, 1, decimals, "");
        add_figure(rows, entry, "spread", 100, 0, "%");
        add_figure(rows, entry, "ratio", 1, 2, "x");
        add_figure(rows, entry, "busy_ms", 1, 1, "");
        add_output(rows, entry, alike);
    }
    table_finish(rows, out);

    g_autoptr(GString) note = g_string_new("Medians of ");
    print_count(note, number_of(result, "runs"), "run", "runs");
    g_string_append(note, ". A ratio above 1 means that stream mode is faster. Busy time is spent "
                          "in kernels and transfers, summed over the clusters.");
    if (is_wall)
        g_string_append(note, " Wall time is the whole process's; if the program times itself, "
                              "compare that with --match.");
    g_string_append_c(out, '\n');
    print_wrapped(out, 0, note->str);
}

const command compare_command = {
    .name = "compare",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "Time a program in stream mode, in normal mode and on other platforms",
    .examples = "  streamocl compare -- ./program input\n"
                "  streamocl compare --match '([0-9.]+) ms' --runs 5 -- python3 script.py\n"
                "  streamocl compare --peer pocl=/opt/pocl/etc/OpenCL/vendors -- ./program\n",
    .options = options,
    .least_operands = 1,
    .most_operands = -1,
    .execute = execute,
    .print = print,
};
