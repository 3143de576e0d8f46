/* Times one workload on the first OpenCL device, checks its results, and prints a line of JSON. */
#include "workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <streamocl/cl_ext.h>
#include <string.h>

static const workload_group groups[] = {
    {"chain", chain_workloads},       {"library", library_workloads},
    {"neutral", neutral_workloads},   {"overhead", overhead_workloads},
    {"transfer", transfer_workloads}, {"kernel", kernel_workloads},
    {"awkward", awkward_workloads},
};

/* How often a workload runs, in this order. */
typedef struct {
    double warm_up_seconds;
    int runs;
    int pairs;
} repetitions;

static const size_t element_bytes[] = {[BYTES] = 1, [WORDS] = 4, [FLOATS] = 4, [DOUBLES] = 8};

/* Implementations may fuse multiplications and additions, and their maths functions differ. */
static const double tolerance[] = {[FLOATS] = 1e-3, [DOUBLES] = 1e-9};

static size_t array_bytes(const array *a)
{
    return a->count * element_bytes[a->type];
}

static double element(const array *a, size_t i)
{
    switch (a->type) {
    case BYTES:
        return a->bytes[i];
    case WORDS:
        return a->words[i];
    case FLOATS:
        return a->floats[i];
    default:
        return a->doubles[i];
    }
}

/* Knuth's MMIX generator. GRand would take longer than the runs do. */
static void fill_randomly(array *a, guint64 seed)
{
    guint64 state = seed * 0x9e3779b97f4a7c15;
    for (size_t i = 0; i < a->count; i++) {
        state = (state * 6364136223846793005) + 1442695040888963407;
        guint32 bits = state >> 32;
        if (a->type == BYTES)
            a->bytes[i] = bits;
        else if (a->type == WORDS)
            a->words[i] = bits;
        else if (a->type == FLOATS)
            a->floats[i] = (float)(bits >> 8) * 0x1p-24F;
        else
            a->doubles[i] = bits * 0x1p-32;
    }
}

void add_arrays(problem *p, int arrays, element_type type, size_t count)
{
    g_assert(p->array_count + arrays <= MAX_ARRAYS);
    for (int i = 0; i < arrays; i++) {
        array *a = &p->arrays[p->array_count++];
        *a = (array){.type = type, .count = count};
        a->buffer = host_buffer(p->cl, array_bytes(a), NULL);
        a->data = g_malloc(array_bytes(a));
        fill_randomly(a, p->array_count);
    }
}

static double time_one_run(const workload *w, problem *p)
{
    for (const array *a = p->arrays; a < p->arrays + p->array_count; a++)
        host_check(clEnqueueWriteBuffer(p->cl->queue, a->buffer, CL_TRUE, 0, array_bytes(a),
                                        a->data, 0, NULL, NULL));
    host_check(clFinish(p->cl->queue));

    double start = host_now_ms();
    w->enqueue(p);
    host_check(clFinish(p->cl->queue));
    return host_now_ms() - start;
}

/* Runs the workload once, and then for `seconds` more, so that slow builds in the first run do not
 * use up the time. Appends each run's time to `times`. */
static void warm_up(const workload *w, problem *p, double seconds, GArray *times)
{
    double end_ms = INFINITY;
    for (p->run = -1; host_now_ms() < end_ms; p->run--) {
        double ms = time_one_run(w, p);
        g_array_append_val(times, ms);
        end_ms = fmin(end_ms, host_now_ms() + (1000 * seconds));
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Stream mode's median speed-up over normal mode. They take turns on the same buffers, so that
 * neither the machine's drift nor where the pages lie can favour one. */
static double time_pairs(const workload *w, problem *p, int pairs)
{
    cl_platform_id platform = NULL;
    host_check(clGetPlatformIDs(1, &platform, NULL));
    clSetCommandQueueModeSTREAMOCL_fn set_mode =
        clGetExtensionFunctionAddressForPlatform(platform, "clSetCommandQueueModeSTREAMOCL");
    if (set_mode == NULL)
        host_fail("--pairs needs StreamOCL");

    g_autofree double *gains = g_new(double, pairs);
    for (int pair = 0; pair < pairs; pair++) {
        double ms[2];
        for (int turn = pair; turn < pair + 2; turn++) {
            cl_queue_mode_streamocl mode =
                turn % 2 ? CL_QUEUE_MODE_NORMAL_STREAMOCL : CL_QUEUE_MODE_STREAM_STREAMOCL;
            host_check(set_mode(p->cl->queue, mode, NULL));
            p->run++;
            ms[mode] = time_one_run(w, p);
        }
        gains[pair] = ms[CL_QUEUE_MODE_NORMAL_STREAMOCL] / ms[CL_QUEUE_MODE_STREAM_STREAMOCL];
    }
    qsort(gains, pairs, sizeof *gains, by_value);
    return gains[pairs / 2];
}

/* Compares the buffer with its twin, and folds it into `digest` as FNV-1a does. */
static void check_array(const problem *p, int index, guint64 *digest)
{
    const array *expected = &p->arrays[index];
    size_t bytes = array_bytes(expected);
    size_t word_count = (bytes + sizeof(guint64) - 1) / sizeof(guint64);
    g_autofree guint64 *words = g_new0(guint64, word_count);
    host_read(p->cl, expected->buffer, 0, bytes, words);

    array found = {.type = expected->type, .data = words};
    for (size_t i = 0; i < expected->count; i++) {
        double want = element(expected, i), got = element(&found, i);
        if (!(fabs(got - want) <= tolerance[expected->type] * MAX(fabs(want), 1)))
            host_fail("wrong result: element %zu of array %d is %.10g, not %.10g", i, index, got,
                      want);
    }
    for (size_t i = 0; i < word_count; i++)
        *digest = (*digest ^ words[i]) * 0x100000001b3;
}

static void measure(const workload_group *group, const workload *w, problem *p, repetitions repeat)
{
    g_autofree char *path = g_strdup_printf("%s/workloads/%s.cl", SOURCE_DIR, group->name);
    g_autoptr(host) cl = host_open(path);
    p->cl = cl;
    w->prepare(p);

    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    if (repeat.warm_up_seconds > 0)
        warm_up(w, p, repeat.warm_up_seconds, times);
    double best_ms = INFINITY;
    for (int run = 0; run < repeat.runs; run++) {
        p->run = run;
        double ms = time_one_run(w, p);
        g_array_append_val(times, ms);
        best_ms = fmin(best_ms, ms);
    }
    double gain = repeat.pairs > 0 ? time_pairs(w, p, repeat.pairs) : 0;

    w->compute(p);
    guint64 digest = 0xcbf29ce484222325;
    for (int i = 0; i < p->array_count; i++) {
        check_array(p, i, &digest);
        host_check(clReleaseMemObject(p->arrays[i].buffer));
        g_free(p->arrays[i].data);
    }
    printf("{\"ms\": %.4f, \"first_ms\": %.4f, \"all_runs\": %u, \"gain\": %.4f, "
           "\"digest\": \"%016" G_GINT64_MODIFIER "x\"}\n",
           best_ms, g_array_index(times, double, 0), times->len + (2 * repeat.pairs), gain, digest);
}

int main(int argc, char **argv)
{
    repetitions repeat = {.warm_up_seconds = NAN, .runs = 5};
    int size = 0, steps = 0;
    gboolean small = FALSE;
    const GOptionEntry options[] = {
        {"warm-up", 0, 0, G_OPTION_ARG_DOUBLE, &repeat.warm_up_seconds,
         "First run for so long, untimed (2, or 0 with --small)", "SECONDS"},
        {"runs", 0, 0, G_OPTION_ARG_INT, &repeat.runs, "Report the best of N runs (5)", "N"},
        {"pairs", 0, 0, G_OPTION_ARG_INT, &repeat.pairs, "Then run N times in each mode, by turns",
         "N"},
        {"size", 0, 0, G_OPTION_ARG_INT, &size, "Elements, or the side of a grid", "N"},
        {"steps", 0, 0, G_OPTION_ARG_INT, &steps, "Repetitions within a run", "N"},
        {"small", 0, 0, G_OPTION_ARG_NONE, &small, "A size for checking, not for timing", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) parser = g_option_context_new("[WORKLOAD]");
    g_option_context_set_summary(parser, "Without a workload, lists them with their groups.");
    g_option_context_add_main_entries(parser, options, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(parser, &argc, &argv, &error))
        host_fail("%s", error->message);
    if (isnan(repeat.warm_up_seconds))
        repeat.warm_up_seconds = small ? 0 : 2;
    if (argc > 2 || repeat.warm_up_seconds < 0 || repeat.runs < 1 || repeat.pairs < 0 || size < 0 ||
        steps < 0)
        host_fail("expected one workload, and positive numbers");

    for (const workload_group *group = groups; group < groups + G_N_ELEMENTS(groups); group++) {
        for (const workload *w = group->workloads; w->name; w++) {
            if (argc == 1) {
                printf("%s %s\n", group->name, w->name);
            } else if (g_str_equal(argv[1], w->name)) {
                int usual_size = small ? w->small_size : w->size;
                int usual_steps = small ? MIN(w->steps, 3) : w->steps;
                problem p = {.size = size ? size : usual_size,
                             .steps = steps ? steps : usual_steps};
                measure(group, w, &p, repeat);
                return 0;
            }
        }
    }
    if (argc == 2)
        host_fail("there is no workload '%s'; give no name to list them", argv[1]);
    return 0;
}
