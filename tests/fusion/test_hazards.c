/* Sequences that are no plain chains, and in which a fused kernel could differ from its members. */
#include "fusion/chain.h"

enum { W = 64, H = 512, ITEMS = W * H, FUSED_RUNS = 3 };

/* Enqueues its commands, and returns the buffer whose first half it has computed. */
typedef cl_mem sequence(const bench *runner, cl_program program);

typedef struct {
    sequence *enqueue;
    const char *options;
    uint64_t fused; /* launches */
} hazard;

static cl_mem new_buffer(const bench *runner)
{
    return clCreateBuffer(runner->cl->context, 0, sizeof(cl_float) * ITEMS, NULL, NULL);
}

/* Returns a new buffer with the result. */
static cl_mem apply(const bench *runner, cl_program program, const char *name, cl_mem a, cl_mem b,
                    size_t items)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, name);
    cl_mem out = new_buffer(runner);
    test_cl_set_args(kernel, ARG(out), ARG(a), ARG(b), ARG(runner->w), ARG(runner->h),
                     ARG(runner->k));
    test_cl_launch(runner->cl, kernel, (test_range){.global = {items}});
    return out;
}

/* The result takes over the memory of `first`, which must be stored for the reversal. That reads
 * only the half which the result leaves alone, so nothing keeps the other three launches apart. */
static cl_mem reuse_stored_memory(const bench *runner, cl_program program)
{
    cl_mem input = runner->input;
    cl_mem first = apply(runner, program, "scale", input, input, ITEMS);
    g_auto(cl_mem) second = apply(runner, program, "add", first, input, ITEMS);
    g_auto(cl_kernel) reverse = test_cl_kernel(program, "reverse");
    test_cl_set_args(reverse, ARG(runner->result), ARG(first), ARG(input), ARG(runner->w),
                     ARG(runner->h), ARG(runner->k));
    test_cl_launch(runner->cl, reverse, (test_range){.global = {ITEMS / 2}});
    assert_cl(clReleaseMemObject(first));
    return apply(runner, program, "shift", second, input, ITEMS / 2);
}

static cl_mem compare_a_temporary(const bench *runner, cl_program program)
{
    cl_mem input = runner->input;
    g_auto(cl_mem) first = apply(runner, program, "scale", input, input, ITEMS);
    g_auto(cl_mem) second = apply(runner, program, "compare_arguments", first, first, ITEMS);
    return apply(runner, program, "add", second, input, ITEMS);
}

static cl_mem multiply_a_subnormal_by_one(const bench *runner, cl_program program)
{
    g_auto(cl_mem) ones = apply(runner, program, "one", runner->input, runner->input, ITEMS);
    return apply(runner, program, "times_a_subnormal", ones, runner->input, ITEMS);
}

static void *run_in_mode(const bench *runner, const hazard *tested, cl_program program,
                         cl_queue_mode_streamocl mode)
{
    set_queue_mode(runner->cl, mode);
    g_auto(cl_mem) result = tested->enqueue(runner, program);
    assert_cl(clFinish(runner->cl->queue));
    return test_cl_read(runner->cl, result);
}

static void test_hazard(const void *data)
{
    const hazard *tested = data;
    g_autoptr(bench) runner = bench_new(W, H);
    g_auto(cl_program) program = test_cl_build(runner->cl, "fusion/stages.cl", tested->options);
    for (int attempt = 0, runs = 0; runs < FUSED_RUNS; attempt++) {
        g_assert_cmpint(attempt, <, ATTEMPTS);
        start_run(runner);
        g_autofree cl_uint *found =
            run_in_mode(runner, tested, program, CL_QUEUE_MODE_STREAM_STREAMOCL);
        runs += outcome_of_run(runner).fused >= tested->fused;
        g_autofree cl_uint *expected =
            run_in_mode(runner, tested, program, CL_QUEUE_MODE_NORMAL_STREAMOCL);
        for (int i = 0; i < ITEMS / 2; i++)
            g_assert_cmphex(found[i], ==, expected[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rewrite_eagerly();
    g_test_add_data_func("/hazards/a-result-takes-over-stored-memory",
                         &(hazard){reuse_stored_memory, "", 3}, test_hazard);
    g_test_add_data_func("/hazards/equal-arguments-stay-equal",
                         &(hazard){compare_a_temporary, "", 2}, test_hazard);
    g_test_add_data_func("/hazards/subnormals-stay-flushed",
                         &(hazard){multiply_a_subnormal_by_one, "-cl-denorms-are-zero", 0},
                         test_hazard);
    return g_test_run();
}
