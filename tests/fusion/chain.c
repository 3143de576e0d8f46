#include "fusion/chain.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const stage element_wise_chain[] = {{.name = "shift"}, {.name = "multiply"}, {.name = "add"}, {0}};
const stage stencil_chain[] = {{.name = "blur", .shape = PLANE},
                               {.name = "blur", .shape = PLANE},
                               {.name = "blur", .shape = PLANE},
                               {0}};

static void release_program(void *program)
{
    assert_cl(clReleaseProgram(program));
}

static void release_kernel(void *kernel)
{
    assert_cl(clReleaseKernel(kernel));
}

bench *bench_new(int w, int h)
{
    bench *self = g_new(bench, 1);
    *self = (bench){
        .cl = test_cl_open(CL_QUEUE_PROFILING_ENABLE),
        .programs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, release_program),
        .kernels = g_hash_table_new_full(NULL, NULL, NULL, release_kernel),
        .w = w,
        .h = h,
        .k = 1.1F,
        .bytes = sizeof(cl_double) * w * h,
    };
    /* Read as doubles, these are ordinary numbers too. */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree cl_float *values = g_malloc(self->bytes);
    for (size_t i = 0; i < self->bytes / sizeof *values; i++)
        values[i] = (cl_float)g_rand_double_range(random, 1, 2);
    self->input = test_cl_buffer(self->cl, self->bytes, values);
    self->result = test_cl_buffer(self->cl, self->bytes, NULL);
    return self;
}

static void forget_events(bench *self)
{
    for (int s = 0; s < MOST_STAGES; s++)
        g_clear_pointer(&self->events[s], clReleaseEvent);
}

void bench_free(bench *self)
{
    forget_events(self);
    g_hash_table_unref(self->kernels);
    g_hash_table_unref(self->programs);
    assert_cl(clReleaseMemObject(self->input));
    assert_cl(clReleaseMemObject(self->result));
    test_cl_close(self->cl);
    g_free(self);
}

/* ---- Enqueueing ---- */

static cl_kernel kernel_of(const bench *self, const stage *launch)
{
    const char *options = launch->options ? launch->options : "";
    if (!g_hash_table_contains(self->programs, options))
        g_hash_table_insert(self->programs, (char *)options,
                            test_cl_build(self->cl, "fusion/stages.cl", options));
    if (!g_hash_table_contains(self->kernels, launch))
        g_hash_table_insert(
            self->kernels, (stage *)launch,
            test_cl_kernel(g_hash_table_lookup(self->programs, options), launch->name));
    return g_hash_table_lookup(self->kernels, launch);
}

static void enqueue_launch(const bench *self, const stage *launch, cl_mem out, cl_mem a,
                           cl_event *event)
{
    size_t w = self->w;
    size_t h = self->h;
    size_t ranges[][2] = {[LINE] = {w * h},
                          [QUADS] = {w * h / 4},
                          [GRID] = {512},
                          [PLANE] = {w, h},
                          [HALF_PLANE] = {w / 2, h / 2}};
    size_t *global = ranges[launch->shape];
    const size_t *local = launch->local[0] ? launch->local : NULL;
    cl_uint dimensions = global[1] ? 2 : 1;
    for (cl_uint d = 0; local && d < dimensions; d++)
        global[d] = (global[d] + local[d] - 1) / local[d] * local[d];

    cl_kernel kernel = kernel_of(self, launch);
    test_cl_set_args(kernel, ARG(out), ARG(a), ARG(self->input), ARG(self->w), ARG(self->h),
                     ARG(self->k));
    assert_cl(clEnqueueNDRangeKernel(self->cl->queue, kernel, dimensions, NULL, global, local, 0,
                                     NULL, event));
}

static void enqueue_stage(const bench *self, const stage *next, cl_mem out, cl_mem a,
                          cl_event *event)
{
    cl_command_queue queue = self->cl->queue;
    size_t bytes = sizeof(cl_float) * self->w * self->h;
    if (g_str_equal(next->name, "fill"))
        assert_cl(
            clEnqueueFillBuffer(queue, out, &self->k, sizeof self->k, 0, bytes, 0, NULL, event));
    else if (g_str_equal(next->name, "copy"))
        assert_cl(clEnqueueCopyBuffer(queue, a, out, 0, 0, bytes, 0, NULL, event));
    else
        enqueue_launch(self, next, out, a, event);
}

void enqueue_chain(bench *self, const stage *chain)
{
    forget_events(self);
    cl_mem a = self->input;
    for (int s = 0; chain[s].name; s++) {
        cl_mem out = !chain[s + 1].name ? self->result
                     : chain[s].in_place
                         ? a
                         : clCreateBuffer(self->cl->context, 0, self->bytes, NULL, NULL);
        enqueue_stage(self, &chain[s], out, a, self->keeps_events ? &self->events[s] : NULL);
        if (a != self->input && a != out)
            assert_cl(clReleaseMemObject(a));
        a = out;
    }
}

/* ---- Runs ---- */

static void clear_result(const bench *self)
{
    assert_cl(clEnqueueFillBuffer(self->cl->queue, self->result, &(cl_int){0}, sizeof(cl_int), 0,
                                  self->bytes, 0, NULL, NULL));
    assert_cl(clFinish(self->cl->queue));
}

void start_run(bench *self)
{
    clear_result(self);
    self->k += 0.001F;
    self->fused_before = own_figure("launches_fused");
    self->unstored_before = own_figure("bytes_not_stored");
}

outcome outcome_of_run(const bench *self)
{
    return (outcome){own_figure("launches_fused") - self->fused_before,
                     (double)(own_figure("bytes_not_stored") - self->unstored_before) /
                         (double)(sizeof(cl_float) * self->w * self->h)};
}

void assert_as_in_normal_mode(bench *self, const stage *chain, const void *found)
{
    g_autofree void *result = found ? NULL : test_cl_read(self->cl, self->result);
    const cl_uint *words = found ? found : result;
    set_queue_mode(self->cl, CL_QUEUE_MODE_NORMAL_STREAMOCL);
    clear_result(self);
    enqueue_chain(self, chain);
    g_autofree cl_uint *expected = test_cl_read(self->cl, self->result);
    set_queue_mode(self->cl, CL_QUEUE_MODE_STREAM_STREAMOCL);

    g_assert_cmphex(expected[0], !=, 0);
    for (size_t i = 0; i < self->bytes / sizeof *words; i++)
        g_assert_cmphex(words[i], ==, expected[i]);
}

outcome run_chain(bench *self, const stage *chain)
{
    start_run(self);
    enqueue_chain(self, chain);
    assert_cl(clFinish(self->cl->queue));
    outcome found = outcome_of_run(self);
    assert_as_in_normal_mode(self, chain, NULL);
    return found;
}

gboolean reaches(outcome found, outcome expected)
{
    return found.fused == expected.fused && found.unstored <= expected.unstored &&
           found.unstored >= 0.75 * expected.unstored;
}

void run_until(bench *self, const stage *chain, outcome expected)
{
    outcome found = run_chain(self, chain);
    for (int attempt = 1; attempt < (on_cpu() ? ATTEMPTS : 10) && !reaches(found, expected);
         attempt++) {
        g_usleep(attempt);
        found = run_chain(self, chain);
    }
    if (!reaches(found, expected))
        g_test_fail_printf("%" G_GUINT64_FORMAT " launches are fused, and %g images are not stored",
                           found.fused, found.unstored);
}

/* ---- Output ---- */

capture start_capture(int descriptor)
{
    g_assert_no_errno(fflush(NULL));
    capture self = {descriptor, dup(descriptor), memfd_create("output", MFD_CLOEXEC)};
    g_assert_no_errno(dup2(self.file, descriptor));
    return self;
}

char *captured_so_far(const capture *self)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", self->file);
    char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

char *end_capture(const capture *self)
{
    g_assert_no_errno(fflush(NULL));
    char *text = captured_so_far(self);
    g_assert_no_errno(dup2(self->saved, self->descriptor));
    g_assert_no_errno(close(self->saved));
    g_assert_no_errno(close(self->file));
    return text;
}
