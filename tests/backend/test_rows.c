/* Overlapping vectors, and rows that run in pairs or in blocks, against code that runs one
 * work-item at a time.
 */
#include "rig.h"

enum { SHAPES = 24 };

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

static void compare(rig_program *program, const char *kernel, uint32_t flags)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(flags);
    const socl_variant variant = {.flags = RIG_USUAL_FLAGS | SOCL_VARIANT_ALWAYS_VECTORISE | flags};
    for (int i = 0; i < SHAPES; i++) {
        const rig_shape shape = some_shape(random, i);
        g_autoptr(GBytes) expected =
            rig_run(program, kernel, &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shape, 0);
        for (guint32 tiling = 0; tiling < 2; tiling++) {
            g_autoptr(GBytes) actual = rig_run(program, kernel, &variant, shape, tiling * (i + 1));
            rig_assert_equal(actual, expected, rig_remark(program));
        }
    }
}

static void test_kernel(const void *kernel)
{
    for (const char *const *isa = rig_isas; *isa; isa++) {
        g_autoptr(rig_program) program = rig_build_file(*isa, "rows.cl", NULL);
        if (!program)
            continue;
        compare(program, kernel, SOCL_VARIANT_DISJOINT);
        compare(program, kernel, SOCL_VARIANT_DISJOINT | SOCL_VARIANT_LONG_ROWS);
        compare(program, kernel, SOCL_VARIANT_DISJOINT | SOCL_VARIANT_LARGE_PLANES);
        compare(program, kernel, SOCL_VARIANT_LONG_ROWS);
        compare(program, kernel, SOCL_VARIANT_DISJOINT | SOCL_VARIANT_CROSSWISE);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(rig_program) program = rig_build_file("native", "rows.cl", NULL);
    for (uint32_t i = 0; i < socl_module_kernel_count(rig_module(program)); i++) {
        const char *name = socl_module_kernel(rig_module(program), i)->name;
        g_autofree char *path = g_strdelimit(g_strconcat("/rows/", name, NULL), "_", '-');
        g_test_add_data_func(path, name, test_kernel);
    }
    return g_test_run();
}
