/* A program cannot tell from events, output, failures or memory that its chain was rewritten. */
#include "api/mock_driver.h"
#include "fusion/chain.h"

#include <gmodule.h>
#include <string.h>
#include <unistd.h>

enum { W = 64, H = 512, STAGES = 3 };

typedef struct {
    const stage *chain;
    outcome expected;
} form;

/* Has `observe` start, watch and end one run of the chain, until one was rewritten as a whole. */
static void observe_until(form tested, void (*observe)(bench *runner, const stage *chain))
{
    g_autoptr(bench) runner = bench_new(W, H);
    runner->keeps_events = TRUE;
    run_until(runner, tested.chain, tested.expected);
    int attempt = 0;
    do {
        g_assert_cmpint(attempt++, <, ATTEMPTS);
        start_run(runner);
        observe(runner, tested.chain);
    } while (!reaches(outcome_of_run(runner), tested.expected));
}

static void observe_both_forms(void (*observe)(bench *runner, const stage *chain))
{
    observe_until((form){element_wise_chain, ELEMENT_WISE_OUTCOME}, observe);
    observe_until((form){stencil_chain, STENCIL_OUTCOME}, observe);
}

/* ---- Events ---- */

static void observe_events(bench *runner, const stage *chain)
{
    enqueue_chain(runner, chain);
    assert_cl(clWaitForEvents(1, &runner->events[STAGES - 1]));
    for (int s = 0; s < STAGES; s++)
        assert_status(status_of(runner->events[s]), CL_COMPLETE);
    assert_as_in_normal_mode(runner, chain, NULL);
}

static void test_events(void)
{
    observe_both_forms(observe_events);
}

static int calls[STAGES];

static void CL_CALLBACK count_call(cl_event event, cl_int status, void *counter)
{
    assert_status(status, CL_COMPLETE);
    assert_status(status_of(event), CL_COMPLETE);
    g_atomic_int_inc((int *)counter);
}

static void observe_callbacks(bench *runner, const stage *chain)
{
    memset(calls, 0, sizeof calls);
    enqueue_chain(runner, chain);
    for (int s = STAGES - 1; s >= 0; s--)
        assert_cl(clSetEventCallback(runner->events[s], CL_COMPLETE, count_call, &calls[s]));
    for (int s = 0; s < STAGES; s++)
        await_count(&calls[s], 1);
    assert_as_in_normal_mode(runner, chain, NULL);
}

static void test_callbacks(void)
{
    observe_both_forms(observe_callbacks);
}

static cl_ulong time_of(cl_event event, cl_profiling_info which)
{
    return ASK(cl_ulong, clGetEventProfilingInfo, event, which);
}

static void observe_profile(bench *runner, const stage *chain)
{
    enqueue_chain(runner, chain);
    assert_cl(clFinish(runner->cl->queue));
    if (outcome_of_run(runner).unstored < 1.5)
        return; /* there are gaps between batches */
    cl_ulong first = time_of(runner->events[0], CL_PROFILING_COMMAND_START);
    cl_ulong last = first;
    cl_ulong sum = 0;
    for (int s = 0; s < STAGES; s++) {
        cl_event event = runner->events[s];
        cl_ulong submitted = time_of(event, CL_PROFILING_COMMAND_SUBMIT);
        cl_ulong start = time_of(event, CL_PROFILING_COMMAND_START);
        g_assert_cmpuint(time_of(event, CL_PROFILING_COMMAND_QUEUED), <=, submitted);
        g_assert_cmpuint(start, >=, MAX(submitted, last));
        last = time_of(event, CL_PROFILING_COMMAND_END);
        g_assert_cmpuint(last, >, start);
        sum += last - start;
    }
    g_assert_cmpfloat((double)sum, >=, 0.9 * (double)(last - first));
}

static void test_profiling(void)
{
    observe_both_forms(observe_profile);
}

/* ---- Output ---- */

static void observe_output(bench *runner, const stage *chain)
{
    capture output = start_capture(STDOUT_FILENO);
    enqueue_chain(runner, chain);
    assert_cl(clFinish(runner->cl->queue));
    g_autofree char *rewritten = end_capture(&output);
    output = start_capture(STDOUT_FILENO);
    assert_as_in_normal_mode(runner, chain, NULL);
    g_autofree char *normal = end_capture(&output);
    g_assert_true(g_str_has_prefix(normal, "announced"));
    g_assert_cmpstr(rewritten, ==, normal);
}

static void assert_prints_the_same(form tested)
{
    capture rest = start_capture(STDOUT_FILENO);
    observe_until(tested, observe_output);
    g_free(end_capture(&rest));
}

static void test_printing_kernel_gets_windows(void)
{
    static const stage chain[] = {{.name = "scale"}, {.name = "announce"}, {.name = "add"}, {0}};
    assert_prints_the_same((form){chain, {0, 2}});
}

/* The fill reads nothing, so all stores before it are dead. */
static void test_printing_kernel_is_never_dead(void)
{
    static const stage chain[] = {{.name = "scale"}, {.name = "announce"}, {.name = "fill"}, {0}};
    assert_prints_the_same((form){chain, {0, 2}});
}

/* ---- Memory ---- */

/* The host looks at its own memory, so no command can bring a store about afterwards. */
static void observe_host_memory(bench *runner, const stage *chain)
{
    g_autofree void *host = g_malloc0(runner->bytes);
    cl_mem result = runner->result;
    g_auto(cl_mem) exposed =
        clCreateBuffer(runner->cl->context, CL_MEM_USE_HOST_PTR, runner->bytes, host, NULL);
    runner->result = exposed;
    enqueue_chain(runner, chain);
    assert_cl(clFinish(runner->cl->queue));
    g_autofree void *seen = g_memdup2(host, runner->bytes);
    runner->result = result;
    assert_as_in_normal_mode(runner, chain, seen);
}

static void test_finish_stores_the_result(void)
{
    observe_both_forms(observe_host_memory);
}

static void test_finish_stores_a_live_intermediate(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    size_t bytes = sizeof(cl_int) * W * H;
    uint64_t before = own_figure("launches_fused");
    for (int attempt = 0; own_figure("launches_fused") == before; attempt++) {
        g_assert_cmpint(attempt, <, ATTEMPTS);
        g_auto(cl_mem) in = test_cl_buffer(cl, bytes, NULL);
        g_auto(cl_mem) middle = test_cl_buffer(cl, bytes, NULL);
        g_auto(cl_mem) out = test_cl_buffer(cl, bytes, NULL);
        increment(cl->queue, kernel, in, middle, NULL, NULL);
        increment(cl->queue, kernel, middle, out, NULL, NULL);
        assert_cl(clFinish(cl->queue));
        assert_filled(cl, middle, 1);
        assert_filled(cl, out, 2);
    }
}

static size_t resident_bytes(void)
{
    g_autofree char *pages = NULL;
    g_assert_true(g_file_get_contents("/proc/self/statm", &pages, NULL, NULL));
    return g_ascii_strtoull(strchr(pages, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static size_t growth_during(bench *runner, const stage *chain)
{
    size_t before = resident_bytes();
    enqueue_chain(runner, chain);
    assert_cl(clFinish(runner->cl->queue));
    return MAX(resident_bytes(), before) - before;
}

/* Memory stays resident once it has been touched, so each attempt needs a new process. */
static void test_temporaries_are_not_faulted_in(const void *data)
{
    enum { TALL = 32768, IMAGE_BYTES = sizeof(cl_float) * 256 * TALL, CHILDREN = 20 };
    const form *tested = data;
    for (int child = 0; !in_child(); child++) {
        if ((double)child_figure("bytes_not_stored") >= 1.5 * IMAGE_BYTES)
            return;
        g_assert_cmpint(child, <, CHILDREN);
    }
    g_autoptr(bench) runner = bench_new(256, TALL);
    runner->h = 64;
    growth_during(runner, tested->chain);
    runner->h = TALL;
    start_run(runner);
    size_t growth = growth_during(runner, tested->chain);
    if (!reaches(outcome_of_run(runner), tested->expected))
        return;
    g_assert_cmpuint(growth, <, IMAGE_BYTES / 2);
    set_queue_mode(runner->cl, CL_QUEUE_MODE_NORMAL_STREAMOCL);
    g_assert_cmpuint(growth_during(runner, tested->chain), >, IMAGE_BYTES / 2);
}

/* ---- Failures ---- */

static gboolean on_the_mock(void)
{
    return in_child("STREAMOCL_DRIVER_PATH=" MOCK_FOLDER, "STREAMOCL_DEVICES=left");
}

static void fail_hook(const char *name)
{
    GModule *module = g_module_open(MOCK_FOLDER "/streamocl-left.so", G_MODULE_BIND_LOCAL);
    mock_hook_name *hook = NULL;
    g_assert_true(g_module_symbol(module, "mock_failing_hook", (void **)&hook));
    *hook = name;
    g_module_close(module);
}

static void run_failing(bench *runner, const stage *chain, const char *hook, cl_int *statuses)
{
    fail_hook(hook);
    enqueue_chain(runner, chain);
    clFinish(runner->cl->queue);
    fail_hook(NULL);
    for (int s = 0; s < STAGES; s++)
        statuses[s] = status_of(runner->events[s]);
}

static void observe_failed_jobs(bench *runner, const stage *chain)
{
    cl_int statuses[STAGES];
    run_failing(runner, chain, "run", statuses);
    assert_status(statuses[0], CL_OUT_OF_RESOURCES);
    for (int s = 1; s < STAGES; s++)
        g_assert_cmpint(statuses[s], <, 0);
}

static void test_failed_job(void)
{
    if (!on_the_mock())
        return;
    observe_both_forms(observe_failed_jobs);
    observe_both_forms(observe_events);
}

static bench *warm_in_normal_mode(const stage *chain)
{
    bench *runner = bench_new(W, H);
    runner->keeps_events = TRUE;
    set_queue_mode(runner->cl, CL_QUEUE_MODE_NORMAL_STREAMOCL);
    run_chain(runner, chain);
    return runner;
}

static void test_refused_fused_code(void)
{
    if (!on_the_mock())
        return;
    g_autoptr(bench) runner = warm_in_normal_mode(element_wise_chain);
    fail_hook("load_kernel");
    run_until(runner, element_wise_chain, (outcome){0, 2});
}

/* The failure must not outlive its batch. */
static void test_no_memory_for_a_window(void)
{
    if (!on_the_mock())
        return;
    g_autoptr(bench) runner = warm_in_normal_mode(stencil_chain);
    cl_int statuses[STAGES] = {CL_COMPLETE};
    for (int attempt = 0; attempt < ATTEMPTS && statuses[STAGES - 1] == CL_COMPLETE; attempt++)
        run_failing(runner, stencil_chain, "allocate", statuses);
    g_assert_cmpint(statuses[STAGES - 1], <, 0);
    run_until(runner, stencil_chain, STENCIL_OUTCOME);
}

static void test_fault_is_reported_although_its_output_is_dead(void)
{
    static const stage chain[] = {{.name = "scale"}, {.name = "stray"}, {.name = "fill"}, {0}};
    g_autoptr(bench) runner = bench_new(W, W);
    runner->keeps_events = TRUE;
    enqueue_chain(runner, chain);
    clFinish(runner->cl->queue);
    assert_status(status_of(runner->events[0]), CL_COMPLETE);
    assert_status(status_of(runner->events[1]), CL_OUT_OF_RESOURCES);
    run_until(runner, element_wise_chain, ELEMENT_WISE_OUTCOME);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rewrite_eagerly();
    if (!on_cpu()) {
        g_test_add_func("/observers/a-fault-is-reported-although-its-output-is-dead",
                        test_fault_is_reported_although_its_output_is_dead);
        return g_test_run();
    }
    g_test_add_func("/observers/every-event-completes", test_events);
    g_test_add_func("/observers/every-callback-is-called-once", test_callbacks);
    g_test_add_func("/observers/profiles-divide-the-whole-in-order", test_profiling);
    g_test_add_func("/observers/a-printing-kernel-gets-windows", test_printing_kernel_gets_windows);
    g_test_add_func("/observers/a-printing-kernel-is-never-dead",
                    test_printing_kernel_is_never_dead);
    g_test_add_func("/observers/finish-stores-the-result", test_finish_stores_the_result);
    g_test_add_func("/observers/finish-stores-a-live-intermediate",
                    test_finish_stores_a_live_intermediate);
    g_test_add_data_func("/observers/temporaries-in-registers-are-not-faulted-in",
                         &(form){element_wise_chain, ELEMENT_WISE_OUTCOME},
                         test_temporaries_are_not_faulted_in);
    g_test_add_data_func("/observers/temporaries-in-windows-are-not-faulted-in",
                         &(form){stencil_chain, STENCIL_OUTCOME},
                         test_temporaries_are_not_faulted_in);
    g_test_add_func("/observers/a-failed-job-fails-every-member", test_failed_job);
    g_test_add_func("/observers/members-run-if-fused-code-is-refused", test_refused_fused_code);
    g_test_add_func("/observers/no-memory-for-a-window-is-survived", test_no_memory_for_a_window);
    return g_test_run();
}
