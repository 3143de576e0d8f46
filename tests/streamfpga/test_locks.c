/* In the RTL, unlike in simdev, a store can come between the load and the store of an atomic. */
#include "support/opencl.h"

enum { GROUPS = 4, ROUNDS = 6 };

static void test_no_store_is_lost(const void *name)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "streamfpga/locks.cl", "-cl-std=CL3.0");
    g_auto(cl_kernel) kernel = test_cl_kernel(program, name);
    g_auto(cl_mem) word = test_cl_buffer(cl, sizeof(cl_int), NULL);
    g_auto(cl_mem) count = test_cl_buffer(cl, sizeof(cl_int), NULL);
    test_cl_set_args(kernel, ARG(word), ARG(count), ARG_VALUE(cl_int, ROUNDS));
    test_cl_launch(cl, kernel, (test_range){.global = {GROUPS}, .local = {1}});
    g_autofree cl_int *counted = test_cl_read(cl, count);
    g_assert_cmpint(*counted, ==, (cl_long)GROUPS * ROUNDS);
}

int main(int argc, char **argv)
{
    static const char *const kernels[] = {"atomic_release", "flag_release", "volatile_release",
                                          "plain_release", "store_among_updates"};
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        g_autofree char *path = g_strconcat("/no-store-is-lost/", kernels[i], NULL);
        g_test_add_data_func(path, kernels[i], test_no_store_is_lost);
    }
    return g_test_run();
}
