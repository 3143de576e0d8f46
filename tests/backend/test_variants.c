/* The specialiser's choices, and the local size of a launch that states none. */
#include "rig.h"

#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_specialiser, socl_specialiser_free)

static const rig_shape large = {.global = {1 << 28}, .local = {64}};
static rig_program *program;

static socl_specialiser *specialiser_for(const char *kernel)
{
    return socl_specialiser_new(rig_kernel(program, kernel));
}

/* All kernels here have `n` in the same place, and an int is the first half of a long. */
static socl_variant choose(socl_specialiser *specialiser, rig_shape shape, int64_t n)
{
    const socl_kernel_info *info = socl_kernel_ir_info(rig_kernel(program, "divide_long"));
    g_autofree char *arguments = g_malloc0(info->argument_bytes);
    memcpy(arguments + info->args[2].offset, &n, sizeof n);
    const streamocl_range range = rig_range(shape);
    socl_variant variant;
    socl_specialiser_choose(specialiser, &range, arguments, &(socl_launch_traits){0}, &variant);
    return variant;
}

static void test_small_launches_start_quick_and_improve(void)
{
    g_autoptr(socl_specialiser) specialiser = specialiser_for("add");
    const rig_shape small = {.global = {64}};
    g_assert_cmpuint(choose(specialiser, small, 0).flags, ==, SOCL_VARIANT_QUICK);
    for (int launch = 0; launch < 200; launch++)
        choose(specialiser, small, launch);
    g_assert_cmpuint(choose(specialiser, small, 0).flags, ==, RIG_USUAL_FLAGS);
}

static void test_large_launches_are_never_quick(void)
{
    g_autoptr(socl_specialiser) specialiser = specialiser_for("add");
    g_assert_cmpuint(choose(specialiser, large, 0).flags, ==, RIG_USUAL_FLAGS);
}

static void test_few_work_items_leave_no_cluster_idle(void)
{
    static const struct {
        uint32_t items, flags;
    } launches[] = {{32, SOCL_VARIANT_SCALAR}, {256, SOCL_VARIANT_FEW_ITEMS}, {4096, 0}};
    g_autoptr(rig_program) loops = rig_build_file("native", "remarks.cl", NULL);
    const socl_kernel_ir *ir = rig_kernel(loops, "divergent_loop");
    g_autoptr(socl_specialiser) specialiser = socl_specialiser_new(ir);
    g_autofree char *arguments = g_malloc0(socl_kernel_ir_info(ir)->argument_bytes);
    for (size_t l = 0; l < G_N_ELEMENTS(launches); l++) {
        const streamocl_range range = rig_range((rig_shape){.global = {launches[l].items}});
        socl_variant variant;
        socl_specialiser_choose(specialiser, &range, arguments,
                                &(socl_launch_traits){.clusters = 16}, &variant);
        g_assert_cmpuint(variant.flags, ==, RIG_USUAL_FLAGS | launches[l].flags);
    }
}

static void test_a_stable_divisor_becomes_a_constant(void)
{
    g_autoptr(socl_specialiser) specialiser = specialiser_for("divide");
    const rig_shape shape = {.global = {100}};
    g_assert_cmpuint(choose(specialiser, large, 100).constant_count, ==, 0);
    for (int launch = 0; launch < 3; launch++)
        choose(specialiser, large, 100);
    const socl_variant variant = choose(specialiser, shape, 100);
    g_assert_cmpuint(variant.constant_count, ==, 1);
    g_assert_cmpuint(choose(specialiser, large, 101).constant_count, ==, 0);

    g_autoptr(GBytes) actual = rig_run(program, "divide", &variant, shape, 0);
    g_autoptr(GBytes) expected = rig_run(program, "divide", &(socl_variant){0}, shape, 0);
    rig_assert_equal(actual, expected, "with a constant");
}

static void test_a_long_is_a_constant_only_if_all_of_it_matches(void)
{
    g_autoptr(socl_specialiser) specialiser = specialiser_for("divide_long");
    const rig_shape shape = {.global = {100}};
    for (int launch = 0; launch < 4; launch++)
        choose(specialiser, large, 100);
    const socl_variant variant = choose(specialiser, shape, 100);
    g_assert_cmpuint(variant.constant_count, ==, 1);
    for (int launch = 0; launch < 4; launch++)
        g_assert_cmpuint(choose(specialiser, large, 100 + (INT64_C(1) << 32)).constant_count, ==,
                         0);

    g_autoptr(GBytes) actual = rig_run(program, "divide_long", &variant, shape, 0);
    g_autoptr(GBytes) expected = rig_run(program, "divide_long", &(socl_variant){0}, shape, 0);
    rig_assert_equal(actual, expected, "with a constant");
}

static void test_arguments_that_gain_nothing_stay_variable(void)
{
    g_autoptr(socl_specialiser) specialiser = specialiser_for("add");
    for (int launch = 0; launch < 20; launch++)
        g_assert_cmpuint(choose(specialiser, large, 3).constant_count, ==, 0);
}

static void test_variants_are_few(void)
{
    static const char *const kernels[] = {"divide", "with_groups"};
    for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++) {
        g_autoptr(socl_specialiser) specialiser = specialiser_for(kernels[k]);
        g_autoptr(GHashTable) seen =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
        for (int launch = 10; launch < 1000; launch++) {
            const uint32_t size = launch / 10;
            const socl_variant variant = choose(
                specialiser, (rig_shape){.global = {size << 24}, .local = {size}}, launch / 10);
            g_hash_table_add(seen, g_bytes_new(&variant, sizeof variant));
        }
        g_assert_cmpuint(g_hash_table_size(seen), >, 1);
        g_assert_cmpuint(g_hash_table_size(seen), <, 10);
    }
}

static void test_vectors_follow_memory(void)
{
    g_autoptr(socl_specialiser) columns = specialiser_for("by_columns");
    g_assert_cmpuint(choose(columns, (rig_shape){.global = {4096, 4096}}, 4096).axis, ==, 1);
    g_autoptr(socl_specialiser) rows = specialiser_for("add");
    g_assert_cmpuint(choose(rows, (rig_shape){.global = {4096, 4096}}, 4096).axis, ==, 0);
}

static uint32_t flags_for(rig_shape shape)
{
    g_autoptr(socl_specialiser) specialiser = specialiser_for("add");
    return choose(specialiser, shape, 0).flags;
}

static void test_only_distant_rows_run_in_pairs(void)
{
    const uint32_t rows = RIG_USUAL_FLAGS | SOCL_VARIANT_DISJOINT;
    g_assert_cmphex(flags_for((rig_shape){.global = {256, 65536}}), ==, rows);
    g_assert_cmphex(flags_for((rig_shape){.global = {4096, 4096}}), ==,
                    rows | SOCL_VARIANT_LONG_ROWS);
    g_assert_cmphex(flags_for((rig_shape){.global = {256, 256, 256}}), ==,
                    rows | SOCL_VARIANT_LARGE_PLANES);
}

static void test_transposes_run_in_blocks(void)
{
    const rig_shape square = {.global = {4096, 4096}};
    g_autoptr(socl_specialiser) transpose = specialiser_for("transpose");
    g_assert_true(choose(transpose, square, 4096).flags & SOCL_VARIANT_CROSSWISE);
    g_autoptr(socl_specialiser) columns = specialiser_for("by_columns");
    g_assert_false(choose(columns, square, 4096).flags & SOCL_VARIANT_CROSSWISE);
}

static void test_ids_may_exceed_32_bits(void)
{
    g_autoptr(socl_specialiser) specialiser = specialiser_for("ids");
    choose(specialiser, large, 0);
    const rig_shape shape = {.global = {100}, .offset = {0xfffffff0}};
    const socl_variant variant = choose(specialiser, shape, 0);
    g_autoptr(GBytes) result = rig_run(program, "ids", &variant, shape, 0);
    const uint32_t *words = g_bytes_get_data(result, NULL);
    for (size_t i = 0; i < shape.global[0]; i++) {
        g_assert_cmpuint(words[2 * i], ==, i >= 16);
        g_assert_cmpuint(words[(2 * i) + 1], ==, i < 10);
    }
}

static void test_local_sizes_divide_the_range(void)
{
    static const struct {
        const char *kernel;
        rig_shape expected;
    } cases[] = {
        {"add", {.global = {4096}, .local = {256, 1, 1}}},
        {"add", {.global = {1000003}, .local = {1, 1, 1}}},
        {"add", {.global = {251, 7}, .local = {251, 1, 1}}},
        {"add", {.global = {1200, 8}, .local = {240, 1, 1}}},
        {"add", {.global = {1009, 512}, .local = {1, 256, 1}}},
        {"add", {.global = {8, 8, 8}, .local = {8, 8, 4}}},
        {"fixed", {.global = {600, 600}, .local = {6, 2, 1}}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const streamocl_range expected = rig_range(cases[i].expected);
        streamocl_range range = expected;
        memset(range.local_size, 0, sizeof range.local_size);
        memset(range.group_count, 0, sizeof range.group_count);
        socl_choose_local_size(rig_kernel(program, cases[i].kernel), rig_device(program), &range);
        g_assert_cmpmem(&range, sizeof range, &expected, sizeof expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("STREAMOCL_CHECK"); /* a checked variant needs a checker, which the rig lacks */
    program = rig_build_file("native", "launches.cl", NULL);
    g_test_add_func("/variants/small-launches-start-quick-and-improve",
                    test_small_launches_start_quick_and_improve);
    g_test_add_func("/variants/large-launches-are-never-quick",
                    test_large_launches_are_never_quick);
    g_test_add_func("/variants/few-work-items-leave-no-cluster-idle",
                    test_few_work_items_leave_no_cluster_idle);
    g_test_add_func("/variants/a-stable-divisor-becomes-a-constant",
                    test_a_stable_divisor_becomes_a_constant);
    g_test_add_func("/variants/a-long-is-a-constant-only-if-all-of-it-matches",
                    test_a_long_is_a_constant_only_if_all_of_it_matches);
    g_test_add_func("/variants/arguments-that-gain-nothing-stay-variable",
                    test_arguments_that_gain_nothing_stay_variable);
    g_test_add_func("/variants/variants-are-few", test_variants_are_few);
    g_test_add_func("/variants/vectors-follow-memory", test_vectors_follow_memory);
    g_test_add_func("/variants/only-distant-rows-run-in-pairs",
                    test_only_distant_rows_run_in_pairs);
    g_test_add_func("/variants/transposes-run-in-blocks", test_transposes_run_in_blocks);
    g_test_add_func("/variants/ids-may-exceed-32-bits", test_ids_may_exceed_32_bits);
    g_test_add_func("/variants/local-sizes-divide-the-range", test_local_sizes_divide_the_range);
    const int status = g_test_run();
    rig_program_free(program);
    return status;
}
