/* The vectoriser and chaining against the scalar path, on random kernels. The arguments, if any,
 * are the first seed and the number of seeds. */
#include "generator.h"
#include "rig.h"

#include <stdlib.h>

enum { DEFAULT_SEEDS = 48 };

static const rig_shape shapes[] = {
    {.global = {192, 3}, .local = {64, 1}},
    {.global = {160, 4}, .local = {16, 2}},
    {.global = {147, 3}, .local = {21, 3}, .offset = {5, 9}},
    {.global = {512}, .local = {128}, .offset = {1000}},
    {.global = {72, 8}, .local = {8, 4}},
};

static rig_program *build_for_some_isa(GRand *random, const char *source, const char *options,
                                       const char **isa)
{
    rig_program *program = NULL;
    while (!program) {
        *isa = rig_isas[g_rand_int_range(random, 0, (gint32)g_strv_length((char **)rig_isas))];
        program = rig_build(*isa, source, options);
    }
    return program;
}

static socl_variant some_variant(GRand *random, rig_shape shape)
{
    socl_variant variant = rig_variant(shape, RIG_USUAL_FLAGS);
    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
        variant = (socl_variant){0};
        break;
    case 1:
        variant.axis = 1;
        break;
    case 2:
    case 3:
        variant.flags |= SOCL_VARIANT_DISJOINT;
        break;
    default:
        break;
    }
    if (g_rand_boolean(random))
        variant.flags |= SOCL_VARIANT_LONG_ROWS;
    variant.flags |= SOCL_VARIANT_ALWAYS_VECTORISE;
    return variant;
}

static void compare(guint32 seed, streamocl_core core)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *source = generate_kernel(seed);
    const char *isa = NULL;
    g_autoptr(rig_program) program = build_for_some_isa(random, source, NULL, &isa);
    *rig_core(program) = core;
    const rig_shape shape = shapes[g_rand_int_range(random, 0, G_N_ELEMENTS(shapes))];
    const socl_variant variant = some_variant(random, shape);
    if (g_test_verbose())
        g_print("%s", source);

    const socl_variant plain = {.flags = SOCL_VARIANT_QUICK};
    g_autoptr(GBytes) expected = rig_run(program, "generated", &plain, shape, 0);
    for (guint32 tiling = 0; tiling < 3; tiling++) {
        g_autoptr(GBytes) actual = rig_run(program, "generated", &variant, shape, tiling * seed);
        rig_assert_equal(actual, expected, isa);
    }
    g_test_message("%s: %s", isa, rig_remark(program));
}

static void test_vectors(const void *seed)
{
    compare(GPOINTER_TO_UINT(seed), (streamocl_core){0});
}

static void test_chains(const void *data)
{
    const guint32 seed = GPOINTER_TO_UINT(data);
    compare(seed, (streamocl_core){.chaining = 2 + (seed / 3 % 3), .unroll_budget = 128});
}

/* Rows hold whole sub-groups, or are the whole group. The runtime sees to that. */
static void test_sub_groups(const void *data)
{
    static const rig_shape rows[] = {
        {.global = {192, 3}, .local = {64, 1}},
        {.global = {96, 4}, .local = {32, 2}},
        {.global = {147, 3}, .local = {21, 1}, .offset = {5, 9}},
    };
    const guint32 seed = GPOINTER_TO_UINT(data);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *source = generate_sub_group_kernel(seed);
    if (g_test_verbose())
        g_print("%s", source);
    g_autofree char *options = g_strdup_printf("-cl-std=CL3.0 -DWIDTH=%d", 4 << (seed % 4));
    g_autofree char *emulating = g_strconcat(options, " -DEMULATED", NULL);
    const char *isa = NULL;
    g_autoptr(rig_program) program = build_for_some_isa(random, source, options, &isa);
    g_autoptr(rig_program) emulation = rig_build(isa, source, emulating);
    const rig_shape shape = rows[seed % G_N_ELEMENTS(rows)];
    const socl_variant variants[] = {{.flags = SOCL_VARIANT_QUICK},
                                     rig_variant(shape, RIG_USUAL_FLAGS)};
    g_autoptr(GBytes) expected = rig_run(emulation, "generated", &variants[0], shape, 0);
    for (size_t v = 0; v < G_N_ELEMENTS(variants); v++) {
        g_autoptr(GBytes) actual = rig_run(program, "generated", &variants[v], shape, seed);
        rig_assert_equal(actual, expected, isa);
    }
}

/* Code for a debugger keeps its variables in memory, and passes barriers in its own way. */
static void test_debuggable(const void *data)
{
    const guint32 seed = GPOINTER_TO_UINT(data);
    g_autofree char *source = generate_kernel(seed);
    const char *licences = seed % 3 == 0 ? "-cl-fast-relaxed-math" : "";
    g_autofree char *options = g_strconcat(licences, " -g -cl-opt-disable", NULL);
    g_autoptr(rig_program) plain = rig_build("native", source, licences);
    g_autoptr(rig_program) debuggable = rig_build("native", source, options);
    const rig_shape shape = shapes[seed % G_N_ELEMENTS(shapes)];
    const socl_variant quick = {.flags = SOCL_VARIANT_QUICK};
    g_autoptr(GBytes) expected = rig_run(plain, "generated", &quick, shape, 0);
    g_autoptr(GBytes) actual = rig_run(debuggable, "generated", &quick, shape, seed);
    rig_assert_equal(actual, expected, "native");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const guint32 first = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    const guint32 count = argc > 2 ? strtoul(argv[2], NULL, 10) : DEFAULT_SEEDS;
    for (guint32 seed = first; seed < first + count; seed++) {
        g_autofree char *path = g_strdup_printf("/generated/vectors-match-scalars/%u", seed);
        g_test_add_data_func(path, GUINT_TO_POINTER(seed), test_vectors);
        g_autofree char *other = g_strdup_printf("/generated/chains-match-scalars/%u", seed);
        g_test_add_data_func(other, GUINT_TO_POINTER(seed), test_chains);
        g_autofree char *third =
            g_strdup_printf("/generated/sub-groups-match-local-memory/%u", seed);
        g_test_add_data_func(third, GUINT_TO_POINTER(seed), test_sub_groups);
        g_autofree char *fourth = g_strdup_printf("/generated/debuggable-matches-plain/%u", seed);
        g_test_add_data_func(fourth, GUINT_TO_POINTER(seed), test_debuggable);
    }
    return g_test_run();
}
