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

/* Each launch has a copy back, and the first has one for each argument before it. */
static void test_only_stale_replicas_are_copied(void)
{
    g_auto(ensemble) both = open_both();
    g_auto(cl_mem) in = test_cl_buffer(both.on, BYTES, NULL);
    g_auto(cl_mem) out = test_cl_buffer(both.on, BYTES, NULL);
    uint64_t before = own_figure("transfers");
    for (int step = 0; step < STEPS; step++)
        increment(both.on[0].queue, both.kernel, in, out, NULL, NULL);
    assert_cl(clFinish(both.on[0].queue));
    g_assert_cmpuint(own_figure("transfers") - before, ==, 2 + STEPS);
    assert_filled(&both.on[1], out, 1);

    assert_cl(clEnqueueFillBuffer(both.on[1].queue, in, &(cl_int){7}, sizeof(cl_int), 0, BYTES, 0,
                                  NULL, NULL));
    assert_cl(clFinish(both.on[1].queue));
    increment(both.on[0].queue, both.kernel, in, out, NULL, NULL);
    assert_filled(&both.on[0], out, 8);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *devices = g_strconcat(g_getenv("STREAMOCL_DEVICES"), ",cpu", NULL);
    g_setenv("STREAMOCL_DEVICES", devices, TRUE);
    g_test_add_func("/ensemble/chain-crosses-devices", test_chain_crosses_devices);
    g_test_add_func("/ensemble/only-stale-replicas-are-copied",
                    test_only_stale_replicas_are_copied);
    return g_test_run();
}
