/* A device with discrete memory, which is the default one, in one context with the cpu device. */
#include "api/common.h"

enum { BYTES = 1 << 20, STEPS = 12 };

typedef struct {
    test_cl on[2]; /* the discrete device, and the cpu */
    cl_kernel kernel;
} ensemble;

static ensemble open_both(void)
{
    ensemble both = {0};
    cl_device_id devices[2];
    cl_platform_id platform;
    assert_cl(clGetPlatformIDs(1, &platform, NULL));
    assert_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &devices[0], NULL));
    assert_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &devices[1], NULL));
    g_assert_false(ASK(cl_bool, clGetDeviceInfo, devices[0], CL_DEVICE_HOST_UNIFIED_MEMORY));
    cl_context context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    for (int d = 0; d < 2; d++) {
        both.on[d] = (test_cl){platform, devices[d], context, NULL};
        both.on[d].queue = new_queue(&both.on[d], 0);
    }
    g_auto(cl_program) program = test_cl_program(both.on, "api/kernels/basic.cl");
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    both.kernel = test_cl_kernel(program, "increment");
    return both;
}

static void close_both(ensemble *both)
{
    for (int d = 0; d < 2; d++)
        assert_cl(clReleaseCommandQueue(both->on[d].queue));
    assert_cl(clReleaseKernel(both->kernel));
    assert_cl(clReleaseContext(both->on[0].context));
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ensemble, close_both)

static void test_chain_crosses_devices(void)
{
    g_auto(ensemble) both = open_both();
    g_auto(cl_mem) buffer = test_cl_buffer(both.on, BYTES, NULL);
    g_auto(cl_event) last = NULL;
    for (int step = 0; step < STEPS; step++) {
        g_auto(cl_event) previous = last;
        increment(both.on[step % 3 == 1].queue, both.kernel, buffer, buffer, previous, &last);
    }
    assert_filled(&both.on[0], buffer, STEPS);
}

/* The first launch has a copy for each argument, and the first read has one back. */
static void test_only_stale_replicas_are_copied(void)
{
    g_auto(ensemble) both = open_both();
    g_auto(cl_mem) in = test_cl_buffer(both.on, BYTES, NULL);
    g_auto(cl_mem) out = test_cl_buffer(both.on, BYTES, NULL);
    uint64_t before = own_figure("transfers");
    for (int step = 0; step < STEPS; step++)
        increment(both.on[0].queue, both.kernel, in, out, NULL, NULL);
    assert_cl(clFinish(both.on[0].queue));
    g_assert_cmpuint(own_figure("transfers") - before, ==, 2);
    for (int reads = 1; reads <= 2; reads++) {
        assert_filled(&both.on[1], out, 1);
        g_assert_cmpuint(own_figure("transfers") - before, ==, 3 + reads);
    }

    assert_cl(clEnqueueFillBuffer(both.on[1].queue, in, &(cl_int){7}, sizeof(cl_int), 0, BYTES, 0,
                                  NULL, NULL));
    assert_cl(clFinish(both.on[1].queue));
    increment(both.on[0].queue, both.kernel, in, out, NULL, NULL);
    assert_filled(&both.on[0], out, 8);
}

enum { PARTS = 4, PART_INTS = BYTES / PARTS / sizeof(cl_int), INTS = PARTS * PART_INTS };

/* A buffer's parts as sub-buffers and then the whole, with the last command on each part. */
typedef struct {
    cl_mem views[PARTS + 1];
    cl_event last[PARTS];
    cl_int model[INTS];
} divided;

/* Enqueues one random command on a view, which starts at `model`. */
static cl_event use_view(const ensemble *both, GRand *random, cl_mem view, cl_int *model,
                         size_t ints)
{
    cl_command_queue queue = both->on[g_rand_boolean(random)].queue;
    size_t first = g_rand_int_range(random, 0, (gint32)ints);
    size_t most = 1UL << g_rand_int_range(random, 0, 18), count = MIN(ints - first, most);
    size_t offset = first * sizeof(cl_int), bytes = count * sizeof(cl_int);
    cl_int value = g_rand_int_range(random, 0, 1000), kind = g_rand_int_range(random, 0, 6);
    cl_event event = NULL;
    if (kind == 0) {
        g_autofree cl_int *seen = g_malloc(bytes);
        assert_cl(clEnqueueReadBuffer(queue, view, CL_TRUE, offset, bytes, seen, 0, NULL, &event));
        g_assert_cmpmem(seen, bytes, model + first, bytes);
    } else if (kind == 1) {
        cl_int *seen = clEnqueueMapBuffer(queue, view, CL_TRUE, CL_MAP_WRITE, offset, bytes, 0,
                                          NULL, NULL, NULL);
        g_assert_cmpmem(seen, bytes, model + first, bytes);
        seen[0] = model[first] = value;
        assert_cl(clEnqueueUnmapMemObject(queue, view, seen, 0, NULL, &event));
    } else if (kind == 2) {
        assert_cl(
            clEnqueueFillBuffer(queue, view, &value, sizeof value, offset, bytes, 0, NULL, &event));
        for (size_t i = first; i < first + count; i++)
            model[i] = value;
    } else {
        increment(queue, both->kernel, view, view, NULL, &event);
        for (size_t i = 0; i < ints; i++)
            model[i]++;
    }
    return event;
}

/* The two devices work on different parts at the same time. */
static void test_random_commands_match_a_model(void)
{
    g_auto(ensemble) both = open_both();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree divided *buffer = g_new0(divided, 1);
    buffer->views[PARTS] = test_cl_buffer(both.on, BYTES, NULL);
    for (size_t p = 0; p < PARTS; p++) {
        cl_buffer_region region = {p * BYTES / PARTS, BYTES / PARTS};
        buffer->views[p] =
            clCreateSubBuffer(buffer->views[PARTS], 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
        assert_cl(clEnqueueMarkerWithWaitList(both.on[0].queue, 0, NULL, &buffer->last[p]));
    }
    for (int step = 0; step < 3000; step++) {
        size_t v = g_rand_int_range(random, 0, PARTS + 1), first = v % PARTS,
               count = v == PARTS ? PARTS : 1;
        for (int d = 0; d < 2; d++)
            assert_cl(
                clEnqueueBarrierWithWaitList(both.on[d].queue, count, &buffer->last[first], NULL));
        g_auto(cl_event) event = use_view(&both, random, buffer->views[v],
                                          buffer->model + (first * PART_INTS), count * PART_INTS);
        for (size_t p = first; p < first + count; p++) {
            assert_cl(clReleaseEvent(buffer->last[p]));
            assert_cl(clRetainEvent(buffer->last[p] = event));
        }
    }
    assert_cl(clWaitForEvents(PARTS, buffer->last));
    for (size_t v = 0; v <= PARTS; v++)
        assert_cl(clReleaseMemObject(buffer->views[v]));
    for (size_t p = 0; p < PARTS; p++)
        assert_cl(clReleaseEvent(buffer->last[p]));
}

/* One device links a list, and the other walks it. */
static void test_pointers_mean_the_same_on_both(void)
{
    enum { NODES = 100 };
    g_auto(ensemble) both = open_both();
    cl_context context = both.on[0].context;
    g_auto(cl_program) program = test_cl_program(both.on, "api/kernels/shared.cl");
    assert_cl(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    g_auto(cl_kernel) link = test_cl_kernel(program, "link");
    g_auto(cl_kernel) walk = test_cl_kernel(program, "walk");
    for (int d = 0; d < 2; d++) {
        void *nodes = clSVMAlloc(context, 0, BYTES, 0), *head = clSVMAlloc(context, 0, 64, 0);
        g_auto(cl_mem) sum = test_cl_buffer(both.on, sizeof(cl_long), NULL);
        assert_cl(clSetKernelArgSVMPointer(link, 0, nodes));
        assert_cl(clSetKernelArgSVMPointer(link, 1, head));
        assert_cl(clSetKernelArgSVMPointer(walk, 0, head));
        assert_cl(clSetKernelArg(walk, 1, sizeof(cl_mem), (const void *)&sum));
        test_cl_launch(&both.on[d], link, (test_range){.global = {NODES}});
        assert_cl(clFinish(both.on[d].queue));
        test_cl_launch(&both.on[!d], walk, (test_range){.global = {1}});
        cl_long seen = 0;
        assert_cl(clEnqueueReadBuffer(both.on[!d].queue, sum, CL_TRUE, 0, sizeof seen, &seen, 0,
                                      NULL, NULL));
        g_assert_cmpint(seen, ==, NODES * (NODES - 1) / 2);
        clSVMFree(context, nodes);
        clSVMFree(context, head);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *devices = g_strconcat(g_getenv("STREAMOCL_DEVICES"), ",cpu", NULL);
    g_setenv("STREAMOCL_DEVICES", devices, TRUE);
    g_test_add_func("/ensemble/chain-crosses-devices", test_chain_crosses_devices);
    g_test_add_func("/ensemble/only-stale-replicas-are-copied",
                    test_only_stale_replicas_are_copied);
    g_test_add_func("/ensemble/random-commands-match-a-model", test_random_commands_match_a_model);
    g_test_add_func("/ensemble/pointers-mean-the-same-on-both",
                    test_pointers_mean_the_same_on_both);
    return g_test_run();
}
