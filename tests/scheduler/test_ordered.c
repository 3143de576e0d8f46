/* Groups that wait for those before them finish, with the right sums: alone, behind a producer and
 * before a consumer, under settings that each get a process of their own. */
#include "support/opencl.h"

enum { GROUP_SIZE = 8, PATIENCE_SECONDS = 240 };

typedef struct {
    const char *name;
    size_t rows; /* of 64 groups */
    const char *settings[4];
} setup;

static const setup cpu_setups[] = {
    {"one-worker", 64, {"STREAMOCL_CPU_WORKERS=1"}},
    {"two-workers", 1024, {"STREAMOCL_CPU_WORKERS=2"}},
    {"normal-mode", 64, {"STREAMOCL_CPU_WORKERS=3", "STREAMOCL_MODE=normal"}},
    {"lazy-mode", 64, {"STREAMOCL_CPU_WORKERS=3", "STREAMOCL_MODE=lazy"}},
    {"tiny-tiles-one-worker", 16, {"STREAMOCL_CPU_WORKERS=1", "STREAMOCL_TILE_SIZE=64"}},
    {"tiny-tiles", 16, {"STREAMOCL_CPU_WORKERS=4", "STREAMOCL_TILE_SIZE=64"}},
    {"many-workers", 16, {"STREAMOCL_CPU_WORKERS=64", "STREAMOCL_TILE_SIZE=1K"}},
};

static const setup simdev_setups[] = {
    {"simdev", 4, {NULL}},
    {"simdev-tiny-tiles", 4, {"STREAMOCL_TILE_SIZE=1K"}},
};

typedef struct {
    test_cl *cl;
    cl_program program;
    size_t groups;
    cl_uint round;
} session;

/* Each round has other neighbours, and waits in another way. */
static void scan(session *s, const char *name, test_range range)
{
    const cl_uint round = s->round++;
    const size_t items = s->groups * GROUP_SIZE;
    g_auto(cl_mem) in = test_cl_buffer(s->cl, items * sizeof(cl_uint), NULL);
    g_auto(cl_mem) totals = test_cl_buffer(s->cl, (s->groups + 2) * sizeof(cl_uint), NULL);
    g_auto(cl_mem) out = test_cl_buffer(s->cl, s->groups * sizeof(cl_uint), NULL);
    g_auto(cl_kernel) producer =
        test_cl_kernel(s->program, round % 3 == 0 ? "produce_backwards" : "produce");
    g_auto(cl_kernel) kernel = test_cl_kernel(s->program, name);
    g_auto(cl_kernel) consumer = test_cl_kernel(s->program, "consume");
    test_cl_set_args(producer, ARG(in), ARG(round));
    test_cl_set_args(kernel, ARG(in), ARG(totals));
    test_cl_set_args(consumer, ARG(totals), ARG(out));

    test_cl_launch(s->cl, producer, (test_range){.global = {items}});
    if (round % 3 == 2)
        assert_cl(clFinish(s->cl->queue));
    test_cl_launch(s->cl, kernel, range);
    test_cl_launch(s->cl, consumer, (test_range){.global = {s->groups}});
    if (round % 2 == 0) {
        assert_cl(clFinish(s->cl->queue));
    } else {
        cl_uint last = 0; /* needs only the end of each launch */
        g_auto(cl_event) read = NULL;
        assert_cl(clEnqueueReadBuffer(s->cl->queue, out, CL_FALSE, (s->groups - 1) * sizeof last,
                                      sizeof last, &last, 0, NULL, &read));
        assert_cl(clWaitForEvents(1, &read));
    }

    g_autofree cl_uint *sums = test_cl_read(s->cl, out);
    cl_uint sum = 0;
    for (size_t g = 0; g < s->groups; g++) {
        sum += 1 + (((g * GROUP_SIZE) + round) % 251);
        g_assert_cmpuint(sums[g], ==, sum);
    }
}

static void scan_in_all_ways(size_t rows)
{
    static const char *const any_shape[] = {"with_barriers", "all_spin", "with_swaps",
                                            "with_volatile", "with_tickets"};
    g_autoptr(test_cl) cl = test_cl_open(0);
    const size_t items = rows * 64 * GROUP_SIZE;
    g_autofree char *options =
        g_strdup_printf("-cl-std=CL3.0 -DGROUP_SIZE=%d -DITEMS=%zu", GROUP_SIZE, items);
    g_auto(cl_program) program = test_cl_build(cl, "scheduler/ordered.cl", options);
    session s = {cl, program, rows * 64, 0};
    const test_range ranges[] = {
        {.global = {items}, .local = {GROUP_SIZE}},
        {.global = {256, rows * 2}, .local = {4, 2}},
        {.global = {2, items / 2}, .local = {1, GROUP_SIZE}},
        {.global = {rows * 8, 8, 8}, .local = {2, 2, 2}},
        {.global = {items / 2, 2}, .local = {GROUP_SIZE, 1}},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(any_shape); k++)
        for (size_t r = 0; r < G_N_ELEMENTS(ranges); r++)
            scan(&s, any_shape[k], ranges[r]);
    for (int again = 0; again < 3; again++) {
        scan(&s, "with_fences", ranges[0]);
        scan(&s, "with_a_relaxed_count", ranges[0]);
        scan(&s, "in_a_grid_stride_loop", ranges[0]);
    }
}

static void test_setup(const void *data)
{
    const setup *how = data;
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, PATIENCE_SECONDS * G_TIME_SPAN_SECOND,
                               G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    for (const char *const *setting = how->settings; *setting != NULL; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        g_setenv(parts[0], parts[1], TRUE);
    }
    scan_in_all_ways(how->rows);
}

static void add_tests(const setup *setups, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strconcat("/ordered/", setups[i].name, NULL);
        g_test_add_data_func(path, &setups[i], test_setup);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (g_strcmp0(g_getenv("STREAMOCL_DEVICES"), "simdev") == 0)
        add_tests(simdev_setups, G_N_ELEMENTS(simdev_setups));
    else
        add_tests(cpu_setups, G_N_ELEMENTS(cpu_setups));
    return g_test_run();
}
