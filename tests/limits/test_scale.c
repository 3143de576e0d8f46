/* Compiling takes time in proportion to the program. Each of these needs a few seconds, and would
 * need minutes if it did not; the process is killed in between. */
#include "api/common.h"

#include <string.h>
#include <sys/resource.h>

enum { MOST_SECONDS = 40, PADDING_BYTES = 16 << 20, KERNELS = 2050 };

static gboolean in_capped_child(void)
{
    if (!in_child("STREAMOCL_CACHE_SIZE=0"))
        return FALSE;
    g_assert_no_errno(setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, MOST_SECONDS}));
    return TRUE;
}

/* scale.cl with a last line that is padded on both sides, and has no line break. */
static cl_program padded_program(const test_cl *cl)
{
    g_autofree char *text = g_strchomp(test_read_source("limits/scale.cl"));
    g_autofree char *padding = g_strnfill(PADDING_BYTES, ' ');
    const char *last_line = strrchr(text, '\n') + 1;
    const char *strings[] = {text, padding, last_line, padding};
    const size_t lengths[] = {last_line - text, 0, 0, 0};
    return clCreateProgramWithSource(cl->context, G_N_ELEMENTS(strings), strings, lengths, NULL);
}

static void test_long_line(const void *options)
{
    if (!in_capped_child())
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = padded_program(cl);
    assert_cl(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    g_autofree char *log = test_cl_build_log(cl, program);
    if (options)
        g_assert_nonnull(strstr(log, ":16777264: warning: implicit conversion"));
    else
        g_assert_cmpstr(log, ==, "");
}

static void test_many_kernels(void)
{
    if (!in_capped_child())
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "limits/scale.cl", "-Dkernels");
    g_autofree cl_kernel *kernels = g_new(cl_kernel, KERNELS);
    cl_uint count = 0;
    assert_cl(clCreateKernelsInProgram(program, KERNELS, kernels, &count));
    g_assert_cmpuint(count, ==, KERNELS);
    for (cl_uint i = 0; i < count; i++) {
        char name[16];
        assert_cl(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
        assert_cl(clReleaseKernel(kernels[i]));
        g_auto(cl_kernel) by_name = test_cl_kernel(program, name);
        if (i % 128 != 0)
            continue;
        g_auto(cl_mem) out = test_cl_buffer(cl, sizeof(cl_int), NULL);
        test_cl_set_args(by_name, ARG(out));
        assert_cl(clEnqueueTask(cl->queue, by_name, 0, NULL, NULL));
        assert_filled(cl, out, (cl_int)g_ascii_strtoll(name + 1, NULL, 10));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/scale/long-line", NULL, test_long_line);
    g_test_add_data_func("/scale/warnings-on-a-long-line", "-Dwarnings", test_long_line);
    g_test_add_func("/scale/many-kernels", test_many_kernels);
    return g_test_run();
}
