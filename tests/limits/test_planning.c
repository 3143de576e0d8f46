/* Rewriting takes time in proportion to the commands, and bounded memory. Each case takes a few
 * seconds, and would outlast the test's time limit if it grew as the square. With `-m slow` there
 * are 1,000 kernels and a million launches. */
#include "api/common.h"

#include <malloc.h>

enum { MOST_GROWTH = 12 << 20 };

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Passes zeros through `length` launches, by way of temporaries. The kernels take turns. */
static void run_chain(const test_cl *cl, const cl_kernel *kernels, int kernel_count, int length,
                      size_t bytes, cl_int expected)
{
    g_auto(cl_mem) last = test_cl_buffer(cl, bytes, NULL);
    for (int l = 0; l < length; l++) {
        g_auto(cl_mem) read = last;
        last = clCreateBuffer(cl->context, 0, bytes, NULL, NULL);
        increment(cl->queue, kernels[l % kernel_count], read, last, NULL, NULL);
    }
    assert_filled(cl, last, expected);
}

static void test_distinct_kernels(void)
{
    enum { BYTES = 16 << 10, RUNS = 10 };
    int count = g_test_slow() ? 1000 : 150;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "limits/scale.cl", "-Dlinks");
    g_autofree cl_kernel *kernels = g_new(cl_kernel, count);
    cl_int sum = 0;
    for (int k = 0; k < count; k++) {
        int number = 1;
        for (int shift = 8; shift >= 0; shift -= 2)
            number = (number * 10) + ((k >> shift) & 3);
        g_autofree char *name = g_strdup_printf("link%d", number);
        kernels[k] = test_cl_kernel(program, name);
        sum += number;
    }

    run_chain(cl, kernels, count, count, BYTES, sum);
    size_t heap = heap_bytes();
    uint64_t fused = own_figure("launches_fused");
    for (int run = 0; run < RUNS; run++)
        run_chain(cl, kernels, count, count, BYTES, sum);
    g_assert_cmpuint(own_figure("launches_fused") - fused, >, RUNS * count / 2);
    g_assert_cmpuint(heap_bytes(), <, heap + MOST_GROWTH + ((size_t)count << 15));
    for (int k = 0; k < count; k++)
        assert_cl(clReleaseKernel(kernels[k]));
}

/* Each chain has another size, so no plan serves two of them. */
static void test_many_launches(void)
{
    enum { LENGTH = 1000, FIRST_BYTES = 4 << 10 };
    int chains = g_test_slow() ? 1000 : 100;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    uint64_t fused = own_figure("launches_fused");
    size_t heap = 0;
    for (int c = 0; c < chains; c++) {
        run_chain(cl, &kernel, 1, LENGTH, FIRST_BYTES + (c * sizeof(cl_int)), LENGTH);
        heap = c == chains / 10 ? heap_bytes() : heap;
    }
    g_test_message("the heap went from %zu to %zu bytes", heap, heap_bytes());
    g_assert_cmpuint(own_figure("launches_fused") - fused, >, chains * LENGTH / 2);
    g_assert_cmpuint(heap_bytes(), <, heap + MOST_GROWTH);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rewrite_eagerly();
    g_test_add_func("/planning/a-chain-of-distinct-kernels", test_distinct_kernels);
    g_test_add_func("/planning/many-launches", test_many_launches);
    return g_test_run();
}
