/* Usage: temporary released|kept|mapped KERNEL...
 * Runs the kernels as one chain. The first word says what becomes of the buffers between them. */
#include "support/opencl.h"

enum { ITEMS = 1 << 20, BYTES = ITEMS * sizeof(cl_int) };

static void map_once(const test_cl *cl, cl_mem buffer)
{
    void *contents =
        clEnqueueMapBuffer(cl->queue, buffer, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    assert_cl(clEnqueueUnmapMemObject(cl->queue, buffer, contents, 0, NULL, NULL));
    assert_cl(clFinish(cl->queue));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, "no_g_set_prgname", NULL);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "tool/temporary.cl", NULL);
    const char *fate = argv[1];
    int count = argc - 2;

    /* All that takes time comes first, so that the launches follow each other closely. */
    g_autofree cl_mem *buffers = g_new(cl_mem, count + 1);
    g_autofree cl_kernel *kernels = g_new(cl_kernel, count);
    buffers[0] = test_cl_buffer(cl, BYTES, NULL);
    for (int k = 0; k < count; k++) {
        buffers[k + 1] = test_cl_buffer(cl, BYTES, NULL);
        kernels[k] = test_cl_kernel(program, argv[k + 2]);
        test_cl_set_args(kernels[k], ARG(buffers[k]), ARG(buffers[k + 1]));
        if (k > 0 && g_str_equal(fate, "mapped"))
            map_once(cl, buffers[k]);
    }

    for (int k = 0; k < count; k++) {
        test_cl_launch(cl, kernels[k], (test_range){.global = {ITEMS}, .local = {256}});
        if (k > 0 && !g_str_equal(fate, "kept"))
            assert_cl(clReleaseMemObject(g_steal_pointer(&buffers[k])));
    }
    assert_cl(clFinish(cl->queue));

    for (int k = 0; k < count; k++)
        assert_cl(clReleaseKernel(kernels[k]));
    for (int k = 0; k <= count; k++)
        g_clear_pointer(&buffers[k], clReleaseMemObject);
    return 0;
}
