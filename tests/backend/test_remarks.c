/* What is vectorised, what is not and why, and that it makes no difference to any bit. */
#include "rig.h"

#include <string.h>

typedef struct {
    const char *kernel;
    const char *options;
    const char *remark; /* a pattern */
} example;

static const example examples[] = {
    {"clamped_stencil", NULL, "vectorised*"},
    {"divergent_loop", NULL, "vectorised*"},
    {"vector_types", NULL, "vectorised*"},
    {"private_array", NULL, "vectorised*"},
    {"library_maths", NULL, "vectorised*"},
    {"loose_arithmetic", "-cl-fast-relaxed-math", "vectorised*"},
    {"spin_lock", NULL, "not vectorised: *may wait for other work-items"},
    {"fenced_poll", NULL, "not vectorised: *may wait for other work-items"},
    {"scattered_atomics", NULL, "not vectorised: *slower"},
    {"own_chunk", NULL, "not vectorised: its own loops are vectorised instead"},
    {"uneven_segments", NULL, "not vectorised: *slower"},
    {"one_leader", NULL, "not vectorised: *slower"},
};

static void test_example(const void *data)
{
    const example *e = data;
    const rig_shape shape = {.global = {203, 3}};
    for (const char *const *isa = rig_isas; *isa; isa++) {
        g_autoptr(rig_program) program = rig_build_file(*isa, "remarks.cl", e->options);
        if (!program)
            continue;
        g_autoptr(GBytes) scalar =
            rig_run(program, e->kernel, &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shape, 0);
        for (guint32 tiling = 0; tiling < 4; tiling++) {
            g_autoptr(GBytes) actual = rig_run(
                program, e->kernel, &(socl_variant){.flags = RIG_USUAL_FLAGS}, shape, tiling);
            rig_assert_equal(actual, scalar, *isa);
        }
        if (!g_pattern_match_simple(e->remark, rig_remark(program)))
            g_test_fail_printf("%s: %s", *isa, rig_remark(program));
    }
}

static void test_second_choice_is_the_other_code(const void *kernel)
{
    const rig_shape shape = {.global = {203, 3}};
    g_autoptr(rig_program) program = rig_build_file("native", "remarks.cl", NULL);
    socl_variant variant = {.flags = RIG_USUAL_FLAGS};
    g_autoptr(socl_code) code = rig_generate(program, kernel, &variant);
    g_assert_cmpint(code->doubt, !=, SOCL_DOUBT_NONE);
    g_autoptr(GBytes) first = rig_run(program, kernel, &variant, shape, 1);
    variant.flags |= SOCL_VARIANT_SECOND_CHOICE;
    g_autoptr(GBytes) second = rig_run(program, kernel, &variant, shape, 2);
    g_assert_cmpint(g_str_has_prefix(rig_remark(program), "not"), !=,
                    g_str_has_prefix(code->remark, "not"));
    rig_assert_equal(second, first, kernel);
}

static void test_coordinates_have_an_interior(void)
{
    const rig_shape shape = {.global = {203, 3}};
    const char *kernel = "neighbourhood_by_coordinates";
    for (const char *const *isa = rig_isas; *isa; isa++) {
        g_autoptr(rig_program) program = rig_build_file(*isa, "remarks.cl", NULL);
        if (!program)
            continue;
        g_autoptr(GBytes) scalar =
            rig_run(program, kernel, &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shape, 0);
        const socl_variant variant = {.flags = RIG_USUAL_FLAGS | SOCL_VARIANT_DISJOINT};
        g_autoptr(GBytes) actual = rig_run(program, kernel, &variant, shape, 1);
        rig_assert_equal(actual, scalar, *isa);
        g_assert_nonnull(strstr(rig_remark(program), "overlapping at the ends of rows"));
    }
}

static void test_groups_of_one_share_vectors(void)
{
    const rig_shape shape = {.global = {203}, .offset = {5}};
    g_autoptr(rig_program) program = rig_build_file("native", "remarks.cl", NULL);
    g_autoptr(GBytes) scalar =
        rig_run(program, "by_group", &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shape, 0);
    const socl_variant variant = rig_variant(shape, RIG_USUAL_FLAGS);
    g_autoptr(GBytes) actual = rig_run(program, "by_group", &variant, shape, 1);
    rig_assert_equal(actual, scalar, "by_group");
    g_assert_true(g_str_has_prefix(rig_remark(program), "vectorised"));
}

/* The others are near misses, whose slices must leave some load alone. */
static void test_serial_loops_compute_ahead(void)
{
    const rig_shape shape = {.global = {37}};
    for (const char *const *isa = rig_isas; *isa; isa++) {
        g_autoptr(rig_program) program = rig_build_file(*isa, "serial.cl", NULL);
        for (uint32_t k = 0; program && k < socl_module_kernel_count(rig_module(program)); k++) {
            const char *kernel = socl_module_kernel(rig_module(program), k)->name;
            socl_variant variant = {.flags = SOCL_VARIANT_QUICK};
            g_autoptr(GBytes) expected = rig_run(program, kernel, &variant, shape, 0);
            variant.flags = RIG_USUAL_FLAGS | SOCL_VARIANT_SCALAR;
            g_autoptr(GBytes) actual = rig_run(program, kernel, &variant, shape, 1);
            rig_assert_equal(actual, expected, kernel);
            if (g_str_has_prefix(kernel, "ahead") !=
                (strstr(rig_remark(program), "compute ahead") != NULL))
                g_test_fail_printf("%s: %s", kernel, rig_remark(program));
        }
    }
}

#if defined(__aarch64__)
static int count_vector_additions(rig_program *program, uint32_t flags)
{
    enum { ADD_4S = 0x4ea08400, REGISTERS = 0x001f03ff }; /* add Vd.4s, Vn.4s, Vm.4s */
    g_autoptr(socl_code) code =
        socl_generate(rig_kernel(program, "add"), &(socl_variant){.flags = flags}, NULL);
    size_t size = 0;
    const uint32_t *words = g_bytes_get_data(code->object, &size);
    int count = 0;
    for (size_t i = 0; i < size / sizeof *words; i++)
        count += (words[i] & ~REGISTERS) == ADD_4S;
    return count;
}

static void test_vector_code_is_neon(void)
{
    g_autoptr(rig_program) program = rig_build_file("neon", "launches.cl", NULL);
    g_assert_cmpint(count_vector_additions(program, RIG_USUAL_FLAGS), >, 0);
    g_assert_cmpint(count_vector_additions(program, SOCL_VARIANT_QUICK), ==, 0);
}
#endif

static void assert_chain_remark(const char *kernel, const char *pattern)
{
    g_autoptr(rig_program) program = rig_build_file("native", "remarks.cl", NULL);
    rig_core(program)->chaining = 3;
    g_bytes_unref(rig_run(program, kernel, &(socl_variant){0}, (rig_shape){.global = {20}}, 0));
    if (!g_pattern_match_simple(pattern, rig_remark(program)))
        g_test_fail_printf("%s: %s", kernel, rig_remark(program));
}

static void test_all_but_locks_are_chained(void)
{
    assert_chain_remark("divergent_loop", "chained, 3 work-items at a time");
    assert_chain_remark("private_array", "chained*");
    assert_chain_remark("scattered_atomics", "chained*");
    assert_chain_remark("spin_lock", "not chained: *may wait for other work-items");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *path =
            g_strdelimit(g_strconcat("/remarks/", examples[i].kernel, NULL), "_", '-');
        g_test_add_data_func(path, &examples[i], test_example);
    }
#if defined(__aarch64__)
    g_test_add_func("/remarks/vector-code-is-neon", test_vector_code_is_neon);
#endif
    g_test_add_data_func("/second-choice/of-scalar-code", "uneven_segments",
                         test_second_choice_is_the_other_code);
    g_test_add_data_func("/second-choice/of-vectors", "divergent_loop",
                         test_second_choice_is_the_other_code);
    g_test_add_data_func("/second-choice/of-a-shuffle", "variable_shuffle",
                         test_second_choice_is_the_other_code);
    g_test_add_func("/remarks/coordinates-have-an-interior", test_coordinates_have_an_interior);
    g_test_add_func("/remarks/groups-of-one-share-vectors", test_groups_of_one_share_vectors);
    g_test_add_func("/remarks/all-but-locks-are-chained", test_all_but_locks_are_chained);
    g_test_add_func("/remarks/serial-loops-compute-ahead", test_serial_loops_compute_ahead);
    return g_test_run();
}
