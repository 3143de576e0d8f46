/* What real programs do between launches must not end streaming. Each case runs a chain in a child
 * process, checks the result there, and reads the child's trace and statistics. */
#include "api/common.h"

#include <glib/gstdio.h>

enum { STEPS = 32 };
#define BYTES sized(16 << 20, 256 << 10)

typedef struct {
    test_cl *cl;
    cl_program program;
    cl_kernel kernel;
    cl_mem in;
    cl_mem out;
    cl_mem unrelated;
    cl_command_queue other_queue;
    cl_event last;
    int step;
    int callbacks;
} chain;

typedef struct {
    const char *name;
    void (*step)(chain *run);
    cl_command_queue_properties properties;
    const char *mode;
    gboolean uses_host_memory;
} scenario;

static void plain(chain *run)
{
    increment(run->cl->queue, run->kernel, run->in, run->out, NULL, NULL);
}

static void after_last(chain *run, cl_command_queue queue)
{
    g_auto(cl_event) previous = run->last;
    increment(queue, run->kernel, run->in, run->out, previous, &run->last);
}

static void with_wait_list(chain *run)
{
    after_last(run, run->cl->queue);
}

static void across_queues(chain *run)
{
    after_last(run, run->step % 2 ? run->cl->queue : run->other_queue);
}

static void CL_CALLBACK count(G_GNUC_UNUSED cl_event event, cl_int status, void *counter)
{
    assert_cl(status);
    g_atomic_int_inc((int *)counter);
}

static void with_callback(chain *run)
{
    with_wait_list(run);
    assert_cl(clSetEventCallback(run->last, CL_COMPLETE, count, &run->callbacks));
    if (run->step == STEPS - 1) {
        assert_cl(clFinish(run->cl->queue));
        await_count(&run->callbacks, STEPS);
    }
}

static void with_new_kernel(chain *run)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(run->program, "increment");
    increment(run->cl->queue, kernel, run->in, run->out, NULL, NULL);
}

static void with_temporary(chain *run)
{
    assert_cl(clReleaseMemObject(run->out));
    run->out = clCreateBuffer(run->cl->context, 0, BYTES, NULL, NULL);
    plain(run);
}

static void with_flush(chain *run)
{
    plain(run);
    assert_cl(clFlush(run->cl->queue));
}

static void with_barrier(chain *run)
{
    plain(run);
    assert_cl(clEnqueueBarrierWithWaitList(run->cl->queue, 0, NULL, NULL));
}

static void with_blocking_write(chain *run)
{
    plain(run);
    assert_cl(clEnqueueWriteBuffer(run->cl->queue, run->unrelated, CL_TRUE, 0, sizeof run->step,
                                   &run->step, 0, NULL, NULL));
}

static void with_blocking_read(chain *run)
{
    int echo = -1;
    with_blocking_write(run);
    assert_cl(clEnqueueReadBuffer(run->cl->queue, run->unrelated, CL_TRUE, 0, sizeof echo, &echo, 0,
                                  NULL, NULL));
    g_assert_cmpint(echo, ==, run->step);
}

static void with_blocking_map(chain *run)
{
    plain(run);
    int *mapped = clEnqueueMapBuffer(run->cl->queue, run->unrelated, CL_TRUE,
                                     CL_MAP_READ | CL_MAP_WRITE, 0, 4, 0, NULL, NULL, NULL);
    g_assert_cmpint((*mapped)++, ==, run->step);
    assert_cl(clEnqueueUnmapMemObject(run->cl->queue, run->unrelated, mapped, 0, NULL, NULL));
}

static void from_binary(chain *run)
{
    if (run->step == 0) {
        size_t size = ASK(size_t, clGetProgramInfo, run->program, CL_PROGRAM_BINARY_SIZES);
        g_autofree unsigned char *binary = g_malloc(size);
        assert_cl(
            clGetProgramInfo(run->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
        g_auto(cl_program) loaded =
            clCreateProgramWithBinary(run->cl->context, 1, &run->cl->device, &size,
                                      (const unsigned char **)&binary, NULL, NULL);
        assert_cl(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
        assert_cl(clReleaseKernel(run->kernel));
        run->kernel = test_cl_kernel(loaded, "increment");
    }
    plain(run);
}

static void with_finish(chain *run)
{
    plain(run);
    assert_cl(clFinish(run->cl->queue));
}

static void CL_CALLBACK free_host_memory(G_GNUC_UNUSED cl_mem buffer, void *memory)
{
    g_free(memory);
}

static cl_mem new_buffer(const test_cl *cl, const scenario *what)
{
    if (!what->uses_host_memory)
        return test_cl_buffer(cl, BYTES, NULL);
    void *memory = g_malloc0(BYTES);
    cl_mem buffer = clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, BYTES, memory, NULL);
    assert_cl(clSetMemObjectDestructorCallback(buffer, free_host_memory, memory));
    return buffer;
}

static void run_chain(const scenario *what)
{
    g_autoptr(test_cl) cl = test_cl_open(what->properties);
    chain run = {
        .cl = cl,
        .program = test_cl_build(cl, "api/kernels/basic.cl", NULL),
        .in = new_buffer(cl, what),
        .out = new_buffer(cl, what),
        .unrelated = test_cl_buffer(cl, sizeof(cl_int), NULL),
        .other_queue = new_queue(cl, 0),
    };
    run.kernel = test_cl_kernel(run.program, "increment");
    for (run.step = 0; run.step < STEPS; run.step++) {
        what->step(&run);
        cl_mem result = run.out;
        run.out = run.in;
        run.in = result;
    }
    assert_cl(clFinish(cl->queue));
    assert_filled(cl, run.in, STEPS);
}

/* How many launches started a tile before the launch before them had started its last. */
static int count_early_starts(const char *trace)
{
    g_autoptr(GRegex) tile = g_regex_new("\"cat\":\"tile\".*\"ts\":([0-9.]+).*\"command\":([0-9]+)",
                                         G_REGEX_RAW, 0, NULL);
    enum { MOST_COMMANDS = 16 * STEPS };
    struct {
        gboolean ran;
        double first;
        double last;
    } starts[MOST_COMMANDS] = {0};
    g_autoptr(GMatchInfo) found = NULL;
    for (g_regex_match(tile, trace, 0, &found); g_match_info_matches(found);
         g_match_info_next(found, NULL)) {
        g_autofree char *time = g_match_info_fetch(found, 1);
        g_autofree char *command = g_match_info_fetch(found, 2);
        double start = g_ascii_strtod(time, NULL);
        uint64_t c = g_ascii_strtoull(command, NULL, 10);
        g_assert_cmpuint(c, <, MOST_COMMANDS);
        starts[c].first = starts[c].ran ? MIN(starts[c].first, start) : start;
        starts[c].last = MAX(starts[c].last, start);
        starts[c].ran = TRUE;
    }
    int launches = 0;
    int early = 0;
    for (int c = 0, before = 0; c < MOST_COMMANDS; c++) {
        if (!starts[c].ran)
            continue;
        early += launches++ != 0 && starts[c].first < starts[before].last;
        before = c;
    }
    g_assert_cmpint(launches, ==, STEPS);
    return early;
}

static int trace_early_starts(const scenario *what)
{
    g_autofree char *path = NULL;
    if (!g_test_subprocess()) {
        g_assert_true(g_close(g_file_open_tmp("streamocl-trace-XXXXXX", &path, NULL), NULL));
        g_setenv("STREAMOCL_TRACE", path, TRUE);
    }
    g_autofree char *mode = g_strconcat("STREAMOCL_MODE=", what->mode ?: "stream", NULL);
    if (in_child(mode, "STREAMOCL_FUSE=0", "STREAMOCL_LAZY_HOST_POINTERS=1")) {
        run_chain(what);
        exit(0);
    }
    g_unsetenv("STREAMOCL_TRACE");
    g_autofree char *trace = NULL;
    g_assert_true(g_file_get_contents(path, &trace, NULL, NULL));
    g_unlink(path);
    g_assert_cmpuint(child_figure("launches"), ==, STEPS);
    return count_early_starts(trace);
}

/* A host that is held up sees its launches issued one by one, and gets another attempt. */
static void test_streams(const void *what)
{
    enum { ATTEMPTS = 10 };
    for (int attempt = 1;
         trace_early_starts(what) < STEPS / 2 || child_figure("launches_streamed") < STEPS / 2;
         attempt++)
        g_assert_cmpint(attempt, <, ATTEMPTS);
}

static void test_does_not_stream(const void *what)
{
    g_assert_cmpint(trace_early_starts(what), ==, 0);
    g_assert_cmpuint(child_figure("launches_streamed"), ==, 0);
}

static void test_temporaries_share_memory(void)
{
    trace_early_starts(&(scenario){.step = with_temporary});
    g_assert_cmpuint(child_figure("allocations"), >=, STEPS);
    g_assert_cmpuint(child_figure("peak_memory_bytes"), <, 4UL * BYTES);
}

/* Temporaries that the host fills cannot take over busy memory, so their number must be bounded. */
static void test_pending_memory_is_bounded(void)
{
    enum { COUNT = 48 };
    if (!on_cpu() && !on_gpu()) {
        g_test_skip("too much work for a simulated device");
        return;
    }
    if (!in_child()) {
        g_assert_cmpuint(child_figure("peak_memory_bytes"), <, (uint64_t)COUNT / 2 * BYTES);
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) out = test_cl_buffer(cl, BYTES, NULL);
    g_autofree void *zeros = g_malloc0(BYTES);
    for (int i = 0; i < COUNT; i++) {
        g_auto(cl_mem) in = test_cl_buffer(cl, BYTES, zeros);
        for (int repeat = 0; repeat < 8; repeat++)
            increment(cl->queue, kernel, in, out, NULL, NULL);
    }
    assert_filled(cl, out, 1);
}

int main(int argc, char **argv)
{
    static const scenario streaming[] = {
        {.name = "plain", .step = plain},
        {.name = "wait-lists", .step = with_wait_list},
        {"out-of-order", with_wait_list, .properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
        {.name = "across-queues", .step = across_queues},
        {.name = "callbacks", .step = with_callback},
        {.name = "new-kernel-objects", .step = with_new_kernel},
        {.name = "released-buffers", .step = with_temporary},
        {.name = "flushes", .step = with_flush},
        {.name = "barriers", .step = with_barrier},
        {"profiling", with_wait_list, .properties = CL_QUEUE_PROFILING_ENABLE},
        {.name = "unrelated-blocking-writes", .step = with_blocking_write},
        {.name = "lazy-blocking-reads", .step = with_blocking_read, .mode = "lazy"},
        {.name = "lazy-blocking-maps", .step = with_blocking_map, .mode = "lazy"},
        {.name = "program-from-binary", .step = from_binary},
        {.name = "lazy-finish", .step = with_finish, .mode = "lazy"},
        {"lazy-finish-out-of-order", with_finish, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
         .mode = "lazy"},
        {"lazy-finish-on-host-memory", with_finish, .mode = "lazy", .uses_host_memory = TRUE},
    };
    static const scenario serial[] = {
        {.name = "finish", .step = with_finish},
        {"finish-on-host-memory", with_finish, .uses_host_memory = TRUE},
        {.name = "blocking-reads", .step = with_blocking_read},
        {.name = "blocking-maps", .step = with_blocking_map},
        {.name = "normal-mode", .step = plain, .mode = "normal"},
    };

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(streaming); i++) {
        g_autofree char *path = g_strconcat("/streaming/survives/", streaming[i].name, NULL);
        g_test_add_data_func(path, &streaming[i], test_streams);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(serial); i++) {
        g_autofree char *path = g_strconcat("/streaming/ends-with/", serial[i].name, NULL);
        g_test_add_data_func(path, &serial[i], test_does_not_stream);
    }
    g_test_add_func("/streaming/temporaries-share-memory", test_temporaries_share_memory);
    g_test_add_func("/streaming/pending-memory-is-bounded", test_pending_memory_is_bounded);
    return g_test_run();
}
