/* Histograms that each job counts in a table of its own. */
#include "rig.h"

static rig_program *program;

static gboolean is_privatised(const char *name, rig_shape shape, gboolean overlapping)
{
    const socl_kernel_ir *ir = rig_kernel(program, name);
    g_autofree char *arguments = g_malloc0(socl_kernel_ir_info(ir)->argument_bytes);
    const streamocl_range range = rig_range(shape);
    socl_specialiser *specialiser = socl_specialiser_new(ir);
    socl_variant variant;
    socl_specialiser_choose(specialiser, &range, arguments,
                            &(socl_launch_traits){.overlapping = overlapping, .hot = TRUE},
                            &variant);
    socl_specialiser_free(specialiser);
    return (variant.flags & SOCL_VARIANT_PRIVATE_COUNTERS) != 0;
}

static void test_kernel(const void *name)
{
    const rig_shape shape = {.global = {200, 3}, .local = {20}};
    g_assert_cmpint(is_privatised(name, shape, FALSE), ==, g_str_has_prefix(name, "private"));
    g_assert_false(is_privatised(name, shape, TRUE));

    g_autoptr(GBytes) expected =
        rig_run(program, name, &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shape, 0);
    for (guint32 tiling = 0; tiling < 4; tiling++) {
        const socl_variant variant = {
            .flags = RIG_USUAL_FLAGS | SOCL_VARIANT_PRIVATE_COUNTERS |
                     (tiling % 2 ? SOCL_VARIANT_ALWAYS_VECTORISE : SOCL_VARIANT_SCALAR)};
        g_autoptr(GBytes) actual = rig_run(program, name, &variant, shape, tiling);
        rig_assert_equal(actual, expected, name);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("STREAMOCL_CHECK"); /* a checked variant needs a checker, which the rig lacks */
    program = rig_build_file("native", "counters.cl", "-cl-std=CL3.0");
    for (uint32_t k = 0; k < socl_module_kernel_count(rig_module(program)); k++) {
        const char *name = socl_module_kernel(rig_module(program), k)->name;
        g_autofree char *path = g_strdelimit(g_strconcat("/counters/", name, NULL), "_", '-');
        g_test_add_data_func(path, name, test_kernel);
    }
    const int status = g_test_run();
    rig_program_free(program);
    return status;
}
