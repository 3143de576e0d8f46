/* Overlapping vectors, and rows that run in pairs or in blocks, against code that runs one
 * work-item at a time; and that each of those three takes place. */
#include "rig.h"

#include <string.h>

enum { SHAPES = 24, VECTORS = RIG_USUAL_FLAGS | SOCL_VARIANT_ALWAYS_VECTORISE };

typedef struct {
    const char *kernel;
    gboolean repeatable; /* a work-item may run twice, if the buffers are disjoint */
} example;

static const example examples[] = {
    {"guarded", TRUE},
    {"clamped", TRUE},
    {"slanted", TRUE},
    {"selective", TRUE},
    {"stepped", TRUE},
    {"turned", TRUE},
    {"accumulating", FALSE},
    {"accumulating_everywhere", FALSE},
    {"accumulating_slanted", FALSE},
    {"accumulating_through_a_choice", FALSE},
    {"counting", FALSE},
};

/* A pitch of width + 3 keeps the rows of every other shape aligned alike. */
static rig_shape some_shape(GRand *random, int index)
{
    uint32_t width = g_rand_int_range(random, 1, index % 3 == 0 ? 70 : 600);
    if (index % 2 == 0)
        width = (width / 16 * 16) + 13;
    if (index == SHAPES - 1)
        return (rig_shape){.global = {37, 512}};
    return (rig_shape){
        .global = {width, g_rand_int_range(random, 2, 9), g_rand_int_range(random, 1, 6)},
        .offset = {index % 4 == 3 ? 2 : 0},
    };
}

static void check_remark(const rig_program *program, const char *words, gboolean expected)
{
    if ((strstr(rig_remark(program), words) != NULL) != expected)
        g_test_fail_printf("'%s' %s '%s'", rig_remark(program), expected ? "lacks" : "has", words);
}

static void compare(rig_program *program, const example *e, uint32_t flags)
{
    const char *kernel = e->kernel;
    g_autoptr(GRand) random = g_rand_new_with_seed(flags);
    const socl_variant variant = {.flags = VECTORS | flags};
    for (int i = 0; i < SHAPES; i++) {
        const rig_shape shape = some_shape(random, i);
        g_autoptr(GBytes) expected =
            rig_run(program, kernel, &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shape, 0);
        for (guint32 tiling = 0; tiling < 2; tiling++) {
            g_autoptr(GBytes) actual = rig_run(program, kernel, &variant, shape, tiling * (i + 1));
            rig_assert_equal(actual, expected, rig_remark(program));
        }
    }
    check_remark(program, "overlapping", e->repeatable && (flags & SOCL_VARIANT_DISJOINT) != 0);
    if (g_str_equal(kernel, "turned"))
        check_remark(program, "four rows", (flags & SOCL_VARIANT_CROSSWISE) != 0);
    check_remark(program, "side by side",
                 (flags & (SOCL_VARIANT_LONG_ROWS | SOCL_VARIANT_LARGE_PLANES)) != 0);
}

static void test_kernel(const void *e)
{
    for (const char *const *isa = rig_isas; *isa; isa++) {
        g_autoptr(rig_program) program = rig_build_file(*isa, "rows.cl", NULL);
        if (!program)
            continue;
        compare(program, e, SOCL_VARIANT_DISJOINT);
        compare(program, e, SOCL_VARIANT_DISJOINT | SOCL_VARIANT_LONG_ROWS);
        compare(program, e, SOCL_VARIANT_DISJOINT | SOCL_VARIANT_LARGE_PLANES);
        compare(program, e, SOCL_VARIANT_LONG_ROWS);
        compare(program, e, SOCL_VARIANT_DISJOINT | SOCL_VARIANT_CROSSWISE);
    }
}

/* Where a row's length is no multiple of the vectors', an increment in place counts the runs. */
static uint32_t most_runs_of_a_work_item(uint32_t flags)
{
    enum { WIDTH = 203 };
    g_autoptr(rig_program) program = rig_build_file("native", "rows.cl", NULL);
    g_autoptr(GBytes) out =
        rig_run_in_place(program, "increment", &(socl_variant){.flags = VECTORS | flags},
                         (rig_shape){.global = {WIDTH}});
    const uint32_t *runs = g_bytes_get_data(out, NULL);
    uint32_t most = 0;
    for (int x = 0; x < WIDTH; x++)
        most = MAX(most, runs[x]);
    return most;
}

static void test_vectors_overlap(void)
{
    g_assert_cmpuint(most_runs_of_a_work_item(SOCL_VARIANT_DISJOINT), >, 1);
    g_assert_cmpuint(most_runs_of_a_work_item(0), ==, 1);
}

enum { ROW = 512, PLANE = 4 * ROW };

/* Whether the middle of the row that starts at work-item `row` runs before the first row's end. */
static gboolean overtakes_first_row(uint32_t flags, int row)
{
    g_autoptr(rig_program) program = rig_build_file("native", "rows.cl", NULL);
    g_autoptr(GBytes) out = rig_run(program, "queueing", &(socl_variant){.flags = VECTORS | flags},
                                    (rig_shape){.global = {ROW, PLANE / ROW, 2}}, 0);
    const uint32_t *turn = g_bytes_get_data(out, NULL);
    return turn[row + (ROW / 2)] < turn[ROW - 1];
}

static void test_rows_run_in_pairs(void)
{
    g_assert_false(overtakes_first_row(0, ROW));
    g_assert_true(overtakes_first_row(SOCL_VARIANT_LONG_ROWS, ROW));
    g_assert_false(overtakes_first_row(SOCL_VARIANT_LONG_ROWS, 2 * ROW));
    g_assert_true(overtakes_first_row(SOCL_VARIANT_LARGE_PLANES, PLANE));
    g_assert_false(overtakes_first_row(SOCL_VARIANT_LARGE_PLANES, ROW));
}

static void test_rows_run_in_blocks(void)
{
    g_assert_true(overtakes_first_row(SOCL_VARIANT_CROSSWISE, 3 * ROW));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *path =
            g_strdelimit(g_strconcat("/rows/", examples[i].kernel, NULL), "_", '-');
        g_test_add_data_func(path, &examples[i], test_kernel);
    }
    g_test_add_func("/rows/vectors-overlap", test_vectors_overlap);
    g_test_add_func("/rows/run-in-pairs", test_rows_run_in_pairs);
    g_test_add_func("/rows/run-in-blocks", test_rows_run_in_blocks);
    return g_test_run();
}
