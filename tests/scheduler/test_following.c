/* Loaded indices, sums, planes and atomics that commute do not end a chain. */
#include "api/common.h"

enum { ITEMS = 1 << 16, BYTES = ITEMS * sizeof(cl_int), STEPS = 10, SUMS = 256, PLANES = 12 };

#define INSPECTED "*its indices have been inspected*"

/* Returns TRUE in a subprocess, and FALSE in its parent once that has passed. */
static gboolean enter(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        return FALSE;
    }
    rewrite_eagerly();
    g_setenv("STREAMOCL_LOG", "info", TRUE);
    g_setenv("STREAMOCL_CHECK", "0", TRUE);
    return TRUE;
}

static cl_kernel kernel_named(const test_cl *cl, const char *name)
{
    g_auto(cl_program) program = test_cl_build(cl, "scheduler/following.cl", NULL);
    return test_cl_kernel(program, name);
}

/* Holds the later commands back, so that they are issued together. */
static cl_event close_gate(const test_cl *cl)
{
    cl_event gate = new_user_event(cl);
    assert_cl(clEnqueueBarrierWithWaitList(cl->queue, 1, &gate, NULL));
    return gate;
}

/* Goes back and forth between two buffers, and returns how many of the launches have streamed. The
 * last always can, with the read that follows it. */
static uint64_t run_steps(const test_cl *cl, cl_kernel kernel, cl_mem third, int steps)
{
    uint64_t before = own_figure("launches_streamed");
    g_auto(cl_mem) even = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) odd = test_cl_buffer(cl, BYTES, NULL);
    const cl_mem buffers[2] = {even, odd};
    g_auto(cl_event) gate = close_gate(cl);
    for (int step = 0; step < steps; step++) {
        test_cl_set_args(kernel, ARG(buffers[step % 2]), ARG(buffers[1 - (step % 2)]), ARG(third));
        test_cl_launch(cl, kernel, (test_range){.global = {ITEMS}});
    }
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_filled(cl, buffers[steps % 2], steps);
    return own_figure("launches_streamed") - before;
}

static cl_mem indices_within(const test_cl *cl, int reach)
{
    g_autofree cl_int *indices = g_new(cl_int, ITEMS);
    for (int i = 0; i < ITEMS; i++)
        indices[i] = g_test_rand_int_range(MAX(i - reach, 0), MIN(i + reach, ITEMS));
    return test_cl_buffer(cl, BYTES, indices);
}

static void test_indices_are_inspected_once(void)
{
    if (!enter()) {
        g_test_trap_assert_stderr(INSPECTED);
        g_test_trap_assert_stderr_unmatched(INSPECTED INSPECTED);
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = kernel_named(cl, "gather");
    g_auto(cl_mem) indices = indices_within(cl, 100);
    for (int round = 0; round < 3; round++)
        g_assert_cmpuint(run_steps(cl, kernel, indices, STEPS), >, STEPS / 2);
}

static void test_indices_that_keep_changing_are_not_inspected(void)
{
    if (!enter()) {
        g_test_trap_assert_stderr_unmatched(INSPECTED);
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = kernel_named(cl, "gather");
    g_auto(cl_mem) indices = indices_within(cl, 100);
    for (int round = 0; round < STEPS; round++) {
        assert_cl(clEnqueueFillBuffer(cl->queue, indices, &round, sizeof round, 0, sizeof round, 0,
                                      NULL, NULL));
        assert_cl(clFinish(cl->queue));
        g_assert_cmpuint(run_steps(cl, kernel, indices, 3), <=, 1);
    }
}

static void test_random_indices_do_not_stream(void)
{
    if (!enter()) {
        g_test_trap_assert_stderr("*too far apart*");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = kernel_named(cl, "gather");
    g_auto(cl_mem) indices = indices_within(cl, ITEMS);
    g_assert_cmpuint(run_steps(cl, kernel, indices, STEPS), <=, 1);
}

static void test_a_counter_does_not_end_a_chain(void)
{
    if (!enter())
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = kernel_named(cl, "count_and_step");
    g_auto(cl_mem) counter = test_cl_buffer(cl, sizeof(cl_int), NULL);
    g_assert_cmpuint(run_steps(cl, kernel, counter, STEPS), >, STEPS / 2);
    assert_filled(cl, counter, STEPS * ITEMS / 1024);
}

static void test_a_sum_follows_its_producer(void)
{
    if (!enter())
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) producer = basic_kernel(cl, "increment");
    g_auto(cl_kernel) sum = kernel_named(cl, "sum");
    g_auto(cl_mem) terms = test_cl_buffer(cl, (size_t)32 * BYTES, NULL);
    g_auto(cl_mem) sums = test_cl_buffer(cl, SUMS * sizeof(cl_int), NULL);
    g_auto(cl_event) gate = close_gate(cl);
    increment(cl->queue, producer, terms, terms, NULL, NULL);
    test_cl_set_args(sum, ARG(terms), ARG(sums), ARG_VALUE(cl_int, 32 * ITEMS));
    test_cl_launch(cl, sum, (test_range){.global = {SUMS}, .local = {32}});
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_filled(cl, sums, 32 * ITEMS / SUMS);
    g_assert_cmpuint(own_figure("launches_streamed"), ==, 2);
}

/* Each kernel of the chain streams only with those of the other kind. */
static void test_planes_stream(const void *other)
{
    if (!enter())
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) loop = kernel_named(cl, "planes_in_a_loop");
    g_auto(cl_kernel) second = kernel_named(cl, other);
    g_auto(cl_mem) even = test_cl_buffer(cl, (size_t)PLANES * BYTES, NULL);
    g_auto(cl_mem) odd = test_cl_buffer(cl, (size_t)PLANES * BYTES, NULL);
    test_cl_set_args(loop, ARG(even), ARG(odd), ARG_VALUE(cl_int, ITEMS));
    test_cl_set_args(second, ARG(odd), ARG(even), ARG_VALUE(cl_int, ITEMS));
    size_t rows = g_str_equal(other, "planes_as_rows") ? PLANES : 0;
    g_auto(cl_event) gate = close_gate(cl);
    for (int step = 0; step < STEPS; step += 2) {
        test_cl_launch(cl, loop, (test_range){.global = {ITEMS}});
        test_cl_launch(cl, second, (test_range){.global = {ITEMS, rows}});
    }
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_filled(cl, even, STEPS);
    g_assert_cmpuint(own_figure("launches_streamed"), ==, STEPS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/following/indices-are-inspected-once", test_indices_are_inspected_once);
    g_test_add_func("/following/indices-that-keep-changing-are-not-inspected",
                    test_indices_that_keep_changing_are_not_inspected);
    g_test_add_func("/following/random-indices-do-not-stream", test_random_indices_do_not_stream);
    g_test_add_func("/following/a-counter-does-not-end-a-chain",
                    test_a_counter_does_not_end_a_chain);
    g_test_add_func("/following/a-sum-follows-its-producer", test_a_sum_follows_its_producer);
    g_test_add_data_func("/following/planes-by-name", "planes_by_name", test_planes_stream);
    g_test_add_data_func("/following/planes-as-rows", "planes_as_rows", test_planes_stream);
    return g_test_run();
}
