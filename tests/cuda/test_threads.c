/* Needs a GPU. Kernels give the same bits there as on the cpu device, and a GPU that fails gives
 * errors. With `-m slow` it tries five times as many random kernels. */
#include "api/common.h"
#include "backend/generator.h"

enum { SEEDS = 40, GENERATED_WORDS = 64 };

static test_cl *open_device(cl_device_type type)
{
    test_cl *cl = g_new0(test_cl, 1);
    assert_cl(clGetPlatformIDs(1, &cl->platform, NULL));
    assert_cl(clGetDeviceIDs(cl->platform, type, 1, &cl->device, NULL));
    cl->context = clCreateContext(NULL, 1, &cl->device, NULL, NULL, NULL);
    cl->queue = new_queue(cl, 0);
    return cl;
}

typedef struct {
    const char *source;
    const char *options;
    const char *name;
    test_range range;
    size_t words; /* for each work-item */
} trial;

static GBytes *run_on(cl_device_type type, const trial *tried)
{
    const size_t *global = tried->range.global;
    const size_t items = global[0] * MAX(global[1], 1) * MAX(global[2], 1);
    const size_t bytes = MAX(items * tried->words, 1000) * sizeof(cl_uint);
    g_autofree cl_uint *words = g_malloc(bytes);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = g_rand_int(random);

    g_autoptr(test_cl) cl = open_device(type);
    g_autofree char *options = g_strdup_printf("-w -I \"%s/backend/kernels\" %s",
                                               g_test_get_dir(G_TEST_DIST), tried->options);
    g_auto(cl_program) program =
        clCreateProgramWithSource(cl->context, 1, (const char **)&tried->source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS)
        g_error("%s", test_cl_build_log(cl, program));
    g_auto(cl_kernel) kernel = test_cl_kernel(program, tried->name);
    g_auto(cl_mem) in = test_cl_buffer(cl, bytes, words), out = test_cl_buffer(cl, bytes, NULL);
    test_cl_set_args(kernel, ARG(in), ARG(out), ARG_VALUE(cl_int, (cl_int)items));
    test_cl_launch(cl, kernel, tried->range);
    return g_bytes_new_take(test_cl_read(cl, out), bytes);
}

static void compare(const trial *tried)
{
    g_autoptr(GBytes) on_cpu = run_on(CL_DEVICE_TYPE_CPU, tried);
    g_autoptr(GBytes) on_gpu = run_on(CL_DEVICE_TYPE_GPU, tried);
    const cl_uint *expected = g_bytes_get_data(on_cpu, NULL),
                  *found = g_bytes_get_data(on_gpu, NULL);
    for (size_t i = 0; i < g_bytes_get_size(on_cpu) / sizeof *found; i++) {
        if (found[i] != expected[i]) {
            g_test_fail_printf("%s over %zu x %zu: word %zu is %#x, not %#x", tried->name,
                               tried->range.global[0], tried->range.global[1], i, found[i],
                               expected[i]);
            return;
        }
    }
}

/* They are large enough for several work-items to a thread. The last two exceed a grid. */
static void test_shapes(const void *name)
{
    static const test_range ranges[] = {
        {.global = {1 << 19}, .local = {256}},
        {.global = {300007}, .offset = {77}},
        {.global = {1001, 333}, .local = {7, 9}, .offset = {5, 9}},
        {.global = {40009, 7}},
        {.global = {33, 35, 256}, .local = {1, 5, 128}, .offset = {1, 2, 3}},
        {.global = {3, 70001, 2}, .local = {3, 1, 1}},
        {.global = {1, 1, 5000011}, .local = {1, 1, 1}},
    };
    g_autofree char *source = test_read_source("cuda/kernels.cl");
    for (size_t r = 0; r < G_N_ELEMENTS(ranges); r++)
        compare(&(trial){source, "-cl-std=CL3.0", name, ranges[r], 2});
}

static const test_range generated_ranges[] = {
    {.global = {192, 3}, .local = {64, 1}},
    {.global = {96, 4}, .local = {32, 2}},
    {.global = {147, 3}, .local = {21, 3}, .offset = {5, 9}},
    {.global = {512}, .local = {128}, .offset = {1000}},
    {.global = {72, 8}, .local = {8, 4}},
};

static void test_generated(const void *data)
{
    const guint32 seed = GPOINTER_TO_UINT(data);
    g_autofree char *source = generate_kernel(seed);
    compare(&(trial){source, "", "generated", generated_ranges[seed % 5], GENERATED_WORDS});
}

static void test_sub_groups(const void *data)
{
    const guint32 seed = GPOINTER_TO_UINT(data);
    g_autofree char *source = generate_sub_group_kernel(seed);
    g_autofree char *options = g_strdup_printf("-cl-std=CL3.0 -DWIDTH=%d", 4 << (seed % 4));
    compare(&(trial){source, options, "generated", generated_ranges[seed % 5], GENERATED_WORDS});
}

static cl_kernel own_kernel(const test_cl *cl, const char *name)
{
    g_auto(cl_program) program = test_cl_build(cl, "cuda/kernels.cl", NULL);
    return test_cl_kernel(program, name);
}

static void test_ids_beyond_32_bits(void)
{
    g_autoptr(test_cl) cl = open_device(CL_DEVICE_TYPE_GPU);
    g_auto(cl_kernel) kernel = own_kernel(cl, "beyond_32_bits");
    g_auto(cl_mem) found = test_cl_buffer(cl, 6 * sizeof(cl_int), NULL);
    test_cl_set_args(kernel, ARG(found));
    test_cl_launch(cl, kernel, (test_range){.global = {(size_t)6 << 30}});
    assert_filled(cl, found, 1);
}

static void test_all_local_memory_despite_padding(void)
{
    g_autoptr(test_cl) cl = open_device(CL_DEVICE_TYPE_GPU);
    cl_int most = (cl_int)ASK(cl_ulong, clGetDeviceInfo, cl->device, CL_DEVICE_LOCAL_MEM_SIZE);
    g_auto(cl_kernel) kernel = own_kernel(cl, "pads_local_memory");
    g_auto(cl_mem) out = test_cl_buffer(cl, sizeof(cl_int), NULL);
    test_cl_set_args(kernel, ARG(out), ARG_LOCAL(1), ARG_LOCAL(most - 1),
                     ARG_VALUE(cl_int, most - 2));
    test_cl_launch(cl, kernel, (test_range){.global = {1}});
    assert_filled(cl, out, 3);
}

/* The same batch comes again and again, and then with another argument. */
static void test_graphs(void)
{
    enum { ROUNDS = 12, STEPS = 10, BYTES = 1 << 16 };
    g_autoptr(test_cl) cl = open_device(CL_DEVICE_TYPE_GPU);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) first = test_cl_buffer(cl, BYTES, NULL),
                   second = test_cl_buffer(cl, BYTES, NULL);
    for (int step = 0; step < 2 * ROUNDS * STEPS; step++) {
        cl_mem buffer = step < ROUNDS * STEPS ? first : second;
        increment(cl->queue, kernel, buffer, buffer, NULL, NULL);
        if (step % STEPS == STEPS - 1)
            assert_cl(clFinish(cl->queue));
    }
    assert_filled(cl, first, ROUNDS * STEPS);
    assert_filled(cl, second, ROUNDS * STEPS);
    g_assert_cmpuint(own_figure("graph_launches"), >, ROUNDS);
}

/* More graphs come than are kept, and each outlives its kernel. */
static void test_graphs_of_released_kernels(void)
{
    enum { KERNELS = 80, STEPS = 8, ROUNDS = 4 };
    g_autoptr(test_cl) cl = open_device(CL_DEVICE_TYPE_GPU);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 1024, NULL);
    for (int k = 0; k < KERNELS; k++) {
        g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
        for (int step = 1; step <= ROUNDS * STEPS; step++) {
            increment(cl->queue, kernel, buffer, buffer, NULL, NULL);
            if (step % STEPS == 0)
                assert_cl(clFinish(cl->queue));
        }
    }
    assert_filled(cl, buffer, KERNELS * ROUNDS * STEPS);
}

/* Two of the largest buffers are all the memory there is, and CUDA has taken some. */
static void test_memory_runs_out(void)
{
    g_autoptr(test_cl) cl = open_device(CL_DEVICE_TYPE_GPU);
    cl_ulong most = ASK(cl_ulong, clGetDeviceInfo, cl->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    g_auto(cl_mem) first = clCreateBuffer(cl->context, CL_MEM_READ_WRITE, most, NULL, NULL);
    assert_fails(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, cl->context, CL_MEM_READ_WRITE,
                 most, NULL);
    g_auto(cl_mem) small = test_cl_buffer(cl, 64, NULL);
    assert_filled(cl, small, 0);
}

static void test_fault_is_an_error(void)
{
    if (!in_child())
        return;
    g_autoptr(test_cl) cl = open_device(CL_DEVICE_TYPE_GPU);
    g_auto(cl_kernel) kernel = own_kernel(cl, "stray");
    g_auto(cl_mem) out = test_cl_buffer(cl, 64, NULL);
    g_auto(cl_event) event = NULL;
    test_cl_set_args(kernel, ARG(out));
    assert_cl(
        clEnqueueNDRangeKernel(cl->queue, kernel, 1, NULL, &(size_t){16}, NULL, 0, NULL, &event));
    assert_status(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_status(status_of(event), CL_OUT_OF_RESOURCES);
    g_assert_cmpint(clEnqueueReadBuffer(cl->queue, out, CL_TRUE, 0, 4, &(cl_int){0}, 0, NULL, NULL),
                    !=, CL_SUCCESS);
}

int main(int argc, char **argv)
{
    static const char *const names[] = {
        "guarded",   "stencil",          "reads_its_own_store",   "looping", "counts_its_own_place",
        "in_groups", "in_blocks",        "guards_in_turn",        "sums",    "collects",
        "unaligned", "halves_its_group", "needs_idle_items_again"};
    g_test_init(&argc, &argv, NULL);
    g_setenv("STREAMOCL_DEVICES", "cuda,cpu", TRUE);
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_autofree char *path = g_strconcat("/threads/shapes/", names[n], NULL);
        g_test_add_data_func(path, names[n], test_shapes);
    }
    for (guint seed = 1; seed <= (g_test_slow() ? 5 * SEEDS : SEEDS); seed++) {
        g_autofree char *path = g_strdup_printf("/threads/generated/%u", seed);
        g_test_add_data_func(path, GUINT_TO_POINTER(seed), test_generated);
        g_autofree char *other = g_strdup_printf("/threads/sub-groups/%u", seed);
        g_test_add_data_func(other, GUINT_TO_POINTER(seed), test_sub_groups);
    }
    g_test_add_func("/threads/limits/ids-beyond-32-bits", test_ids_beyond_32_bits);
    g_test_add_func("/threads/limits/all-local-memory-despite-padding",
                    test_all_local_memory_despite_padding);
    g_test_add_func("/threads/shapes/graphs", test_graphs);
    g_test_add_func("/threads/limits/graphs-of-released-kernels", test_graphs_of_released_kernels);
    g_test_add_func("/threads/limits/memory-runs-out", test_memory_runs_out);
    g_test_add_func("/threads/limits/a-fault-is-an-error", test_fault_is_an_error);
    return g_test_run();
}
