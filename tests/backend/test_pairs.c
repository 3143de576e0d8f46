/* Each kernel of barriers.cl and hazards.cl against its plain twin, in every kind of variant. */
#include "rig.h"

static const rig_shape shapes[] = {
    {.global = {256}, .local = {64}},     {.global = {39, 6}, .local = {13, 3}, .offset = {7, 2}},
    {.global = {32, 8}, .local = {8, 4}}, {.global = {7, 3}, .local = {1, 1}},
    {.global = {16, 5}, .local = {8, 1}},
};

typedef struct {
    const char *file;
    char *kernel;
} pair;

static void free_pair(void *data)
{
    g_free(((pair *)data)->kernel);
    g_free(data);
}

static void check(rig_program *program, const char *kernel, socl_variant variant, rig_shape shape)
{
    g_autofree char *twin = g_strconcat(kernel, "_expected", NULL);
    g_autoptr(GBytes) expected =
        rig_run(program, twin, &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shape, 0);
    g_autoptr(GBytes) actual = rig_run(program, kernel, &variant, shape, 1);
    rig_assert_equal(actual, expected, rig_remark(program));
}

static void test_pair(const void *data)
{
    const pair *p = data;
    const uint32_t vectors = RIG_USUAL_FLAGS | SOCL_VARIANT_ALWAYS_VECTORISE;
    g_autoptr(rig_program) native = rig_build_file("native", p->file, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        check(native, p->kernel, (socl_variant){.flags = SOCL_VARIANT_QUICK}, shapes[i]);
        check(native, p->kernel, (socl_variant){0}, shapes[i]);
        check(native, p->kernel, rig_variant(shapes[i], vectors), shapes[i]);
    }
    check(native, p->kernel, rig_variant(shapes[0], RIG_USUAL_FLAGS | SOCL_VARIANT_SCALAR),
          shapes[0]);

    static const char *const narrower[] = {"avx2", "sse2"};
    for (size_t i = 0; i < G_N_ELEMENTS(narrower); i++) {
        g_autoptr(rig_program) program = rig_build_file(narrower[i], p->file, NULL);
        if (program)
            check(program, p->kernel, rig_variant(shapes[i], vectors), shapes[i]);
    }

    g_autoptr(rig_program) chained = rig_build_file("native", p->file, NULL);
    rig_core(chained)->chaining = 4;
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        check(chained, p->kernel, rig_variant(shapes[i], RIG_USUAL_FLAGS), shapes[i]);
}

static void add_pairs(const char *topic, const char *file)
{
    g_autoptr(rig_program) program = rig_build_file("native", file, NULL);
    for (uint32_t i = 0; i < socl_module_kernel_count(rig_module(program)); i++) {
        const char *name = socl_module_kernel(rig_module(program), i)->name;
        if (g_str_has_suffix(name, "_expected"))
            continue;
        g_autofree char *path = g_strdelimit(g_strconcat(topic, name, NULL), "_", '-');
        pair *p = g_new(pair, 1);
        *p = (pair){file, g_strdup(name)};
        g_test_add_data_func_full(path, p, test_pair, free_pair);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_pairs("/barriers/", "barriers.cl");
    add_pairs("/hazards/", "hazards.cl");
    return g_test_run();
}
