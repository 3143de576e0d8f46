/* Steps of stencils fuse on a device with discrete memory, and give the bits that normal mode does.
 */
#include "api/common.h"

enum { W = 250, H = 190, CELLS = W * H, STEPS = 14, MOST_BUFFERS = 3, ATTEMPTS = 100 };

typedef struct {
    const char *name;
    const char *kernels[2]; /* which take turns, if there are two */
    test_range range;
    gboolean fuses;
    int buffers; /* that take turns; 2 unless this says more */
    int steps;   /* STEPS unless this says more */
    int w, h;    /* W and H unless these say otherwise */
    size_t cell; /* likewise a float's bytes */
} example;

#define PLANE                                                                                      \
    {                                                                                              \
        .global = { W, H }                                                                         \
    }

static const example examples[] = {
    {"guards-keep-each-buffers-border",
     {"guarded"},
     {.global = {256, 192}, .local = {16, 16}},
     .fuses = TRUE},
    {"a-range-leaves-the-border-out",
     {"unguarded"},
     {.global = {W - 2, H - 2}, .offset = {1, 1}},
     .fuses = TRUE},
    {"clamped-indices", {"clamped"}, PLANE, .fuses = TRUE},
    {"neighbours-in-other-rows", {"wrapping"}, PLANE, .fuses = TRUE},
    {"two-kernels-update-in-place", {"forwards", "backwards"}, PLANE, .fuses = TRUE},
    {"conditional-stores", {"sometimes"}, PLANE, .fuses = TRUE},
    {"members-keep-their-groups",
     {"in_groups"},
     {.global = {W, H}, .local = {25, 5}},
     .fuses = TRUE},
    {"one-dimension", {"along_a_line"}, {.global = {CELLS}}, .fuses = TRUE},
    {"two-indices-of-one-cell", {"naming_its_cell_twice"}, {.global = {CELLS}}, .fuses = TRUE},
    {"three-buffers", {"sometimes"}, PLANE, TRUE, .buffers = 3},
    {"more-than-a-batch", {"guarded"}, PLANE, TRUE, .steps = 75},
    {"near-misses/periodic", {"periodic"}, PLANE, .fuses = FALSE},
    {"near-misses/far-neighbours", {"far"}, PLANE, .fuses = FALSE},
    {"near-misses/cells-of-two-work-items", {"shifted", "guarded"}, PLANE, .buffers = 3},
    {"near-misses/an-index-from-data", {"looking_up"}, PLANE, .fuses = FALSE},
    {"near-misses/a-loop-on-data", {"looping"}, PLANE, .fuses = FALSE},
};

/* Random floats are also numbers if they are taken for doubles or integers. */
static cl_mem random_buffer(const test_cl *cl, GRand *random, size_t bytes)
{
    g_autofree cl_float *floats = g_malloc(bytes + sizeof *floats);
    for (size_t i = 0; i <= bytes / sizeof *floats; i++)
        floats[i] = (cl_float)g_rand_double(random);
    return test_cl_buffer(cl, bytes, floats);
}

/* Returns what all buffers hold afterwards. The gate makes one batch of the steps. */
static GBytes *run_steps(const test_cl *cl, cl_program program, const example *tested,
                         cl_queue_mode_streamocl mode)
{
    set_queue_mode(cl, mode);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int count = MAX(tested->buffers, 2);
    cl_int w = tested->w ? tested->w : W, h = tested->h ? tested->h : H;
    size_t cells = (size_t)w * h;
    cl_mem buffers[MOST_BUFFERS + 1];
    for (int b = 0; b < count; b++)
        buffers[b] =
            random_buffer(cl, random, cells * (tested->cell ? tested->cell : sizeof(cl_float)));
    cl_mem weights = buffers[count] = random_buffer(cl, random, cells * sizeof(cl_float));
    g_auto(cl_kernel) first = test_cl_kernel(program, tested->kernels[0]);
    g_auto(cl_kernel) second = test_cl_kernel(program, tested->kernels[tested->kernels[1] != NULL]);
    g_auto(cl_event) gate = new_user_event(cl);
    assert_cl(clEnqueueBarrierWithWaitList(cl->queue, 1, &gate, NULL));
    for (cl_int t = 0; t < MAX(tested->steps, STEPS); t++) {
        cl_kernel kernel = t % 2 == 0 ? first : second;
        test_cl_set_args(kernel, ARG(buffers[(t + 1) % count]), ARG(buffers[t % count]),
                         ARG(weights), ARG(w), ARG(h), ARG(t));
        test_cl_launch(cl, kernel, tested->range);
    }
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFinish(cl->queue));

    GByteArray *all = g_byte_array_new();
    for (int b = 0; b <= count; b++) {
        g_autofree void *contents = test_cl_read(cl, buffers[b]);
        g_byte_array_append(all, contents,
                            (guint)ASK(size_t, clGetMemObjectInfo, buffers[b], CL_MEM_SIZE));
        assert_cl(clReleaseMemObject(buffers[b]));
    }
    return g_byte_array_free_to_bytes(all);
}

/* A host that is held up sees a part of its steps issued alone. */
static void test_example(const void *data)
{
    const example *tested = data;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "fusion/stencils.cl", NULL);
    g_autoptr(GBytes) expected = run_steps(cl, program, tested, CL_QUEUE_MODE_NORMAL_STREAMOCL);
    uint64_t before = own_figure("launches_fused");
    for (int attempt = 0; attempt == 0 || (tested->fuses && own_figure("launches_fused") == before);
         attempt++) {
        g_assert_cmpint(attempt, <, ATTEMPTS);
        g_autoptr(GBytes) found = run_steps(cl, program, tested, CL_QUEUE_MODE_STREAM_STREAMOCL);
        g_assert_true(g_bytes_equal(found, expected));
    }
    g_assert_cmpint(own_figure("launches_fused") != before, ==, tested->fuses);
}

static void test_random_stencils(void)
{
    static const struct {
        const char *name;
        size_t bytes;
    } types[] = {{"float", 4}, {"uchar", 1},  {"double", 8},
                 {"short", 2}, {"float2", 8}, {"int4", 16}};
    int count = g_test_slow() ? 150 : 3, fused = 0;
    g_autoptr(test_cl) cl = test_cl_open(0);
    for (int seed = 0; seed < count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        int reach = g_rand_int_range(random, 1, 4), at[4];
        for (int i = 0; i < 4; i++)
            at[i] = g_rand_int_range(random, -reach, reach + 1);
        size_t type = seed % G_N_ELEMENTS(types), left = g_rand_int_range(random, 0, 3);
        g_autofree char *options = g_strdup_printf(
            "-DREAL=%s -DFIRST_X=%d -DFIRST_Y=%d -DSECOND_X=%d -DSECOND_Y=%d -DLEFT=%zu "
            "-DWEIGHS=%d",
            types[type].name, at[0], at[1], at[2], at[3], left, g_rand_boolean(random));
        example made = {.kernels = {"configured"}, .cell = types[type].bytes};
        made.w = g_rand_int_range(random, 66, 300);
        made.h = g_rand_int_range(random, 75, 250);
        made.steps = g_rand_int_range(random, STEPS, 50);
        made.range.global[0] = made.w + g_rand_int_range(random, -2, 9);
        made.range.offset[1] = g_rand_int_range(random, 0, 7);
        made.range.global[1] = made.h - g_rand_int_range(random, 0, 7);

        g_auto(cl_program) program = test_cl_build(cl, "fusion/random_stencil.cl", options);
        uint64_t before = own_figure("launches_fused");
        g_autoptr(GBytes) expected = run_steps(cl, program, &made, CL_QUEUE_MODE_NORMAL_STREAMOCL);
        g_autoptr(GBytes) found = run_steps(cl, program, &made, CL_QUEUE_MODE_STREAM_STREAMOCL);
        if (!g_bytes_equal(found, expected))
            g_error("seed %d differs, with %s", seed, options);
        fused += own_figure("launches_fused") != before;
    }
    g_test_message("%d of %d have fused", fused, count);
    g_assert_cmpint(fused, >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rewrite_eagerly();
    for (size_t e = 0; e < G_N_ELEMENTS(examples); e++) {
        g_autofree char *path = g_strconcat("/stencils/", examples[e].name, NULL);
        g_test_add_data_func(path, &examples[e], test_example);
    }
    g_test_add_func("/stencils/random", test_random_stencils);
    return g_test_run();
}
