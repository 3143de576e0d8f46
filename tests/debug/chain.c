/* Usage: chain OPTIONS
 * Spends a fifth of a second in two kernels that can fuse, and prints its process id. */
#include "support/opencl.h"

#include <stdio.h>
#include <unistd.h>

enum { ITEMS = 1 << 20, BUSY_US = 200000 };

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, "no_g_set_prgname", NULL);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "debug/chain.cl", argv[1]);
    g_auto(cl_kernel) produce = test_cl_kernel(program, "produce");
    g_auto(cl_kernel) consume = test_cl_kernel(program, "consume");
    g_auto(cl_mem) between = test_cl_buffer(cl, ITEMS * sizeof(cl_float), NULL);
    g_auto(cl_mem) result = test_cl_buffer(cl, ITEMS * sizeof(cl_float), NULL);
    test_cl_set_args(produce, ARG(between));
    test_cl_set_args(consume, ARG(between), ARG(result));

    /* The first round compiles. */
    for (gint64 end = G_MAXINT64; g_get_monotonic_time() < end;) {
        test_cl_launch(cl, produce, (test_range){.global = {ITEMS}});
        test_cl_launch(cl, consume, (test_range){.global = {ITEMS}});
        assert_cl(clFinish(cl->queue));
        end = MIN(end, g_get_monotonic_time() + BUSY_US);
    }
    printf("process %d\n", getpid());
    return 0;
}
