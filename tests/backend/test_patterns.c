/* Kernels for which the vectoriser has a special form, against code that runs one work-item at a
 * time; and that those forms are used. With `-m thorough`, every processor runs every variant. */
#include "rig.h"

enum { VECTORS = RIG_USUAL_FLAGS | SOCL_VARIANT_ALWAYS_VECTORISE };

static const char *const files[] = {"borders", "expected", "layouts",   "neighbours",
                                    "packed",  "spans",    "subscripts"};

static const rig_shape shapes[] = {
    {.global = {256}, .local = {64}},      {.global = {203}},
    {.global = {96, 8}, .local = {16, 4}}, {.global = {301, 6}, .local = {7, 3}},
    {.global = {6, 2}, .local = {2}},
};

/* Those with a local size run only the shape that has it. */
enum { WITH_LOCAL_SIZE = 4 };
static const socl_variant variants[] = {
    {.flags = VECTORS},
    {.flags = VECTORS | SOCL_VARIANT_DISJOINT | SOCL_VARIANT_LONG_ROWS, .non_temporal = 1U << 1},
    {.flags = RIG_USUAL_FLAGS},
    {.flags = SOCL_VARIANT_ALWAYS_VECTORISE},
    [WITH_LOCAL_SIZE] = {.flags = VECTORS, .local_size = {16, 4, 1}},
    {.flags = VECTORS, .local_size = {2, 1, 1}},
    {.flags = VECTORS, .axis = 1},
};

static void compare(rig_program *program, const char *isa, const char *kernel, size_t v)
{
    const socl_variant *variant = &variants[v];
    for (guint32 s = 0; s < G_N_ELEMENTS(shapes); s++) {
        if (variant->local_size[0] != 0 && variant->local_size[0] != shapes[s].local[0])
            continue;
        g_autofree char *what = g_strdup_printf("%s, %s, variant %zu, shape %u", kernel, isa, v, s);
        g_autoptr(GBytes) expected =
            rig_run(program, kernel, &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shapes[s], 0);
        g_autoptr(GBytes) actual = rig_run(program, kernel, variant, shapes[s], s % 2 * s);
        rig_assert_equal(actual, expected, what);
    }
}

/* Each kernel gets the variant that suits it on the best processor, and one other pair in turn. */
static void test_file(const void *stem)
{
    g_autofree char *file = g_strconcat(stem, ".cl", NULL);
    g_autoptr(GPtrArray) programs =
        g_ptr_array_new_with_free_func((GDestroyNotify)rig_program_free);
    g_autoptr(GPtrArray) isas = g_ptr_array_new();
    for (const char *const *isa = rig_isas; *isa; isa++) {
        rig_program *program = rig_build_file(*isa, file, NULL);
        if (program) {
            g_ptr_array_add(programs, program);
            g_ptr_array_add(isas, (char *)*isa);
        }
    }
    const size_t first = g_str_equal(stem, "layouts") ? WITH_LOCAL_SIZE : 0;
    for (guint p = 0; p < programs->len; p++) {
        rig_program *program = programs->pdata[p];
        const socl_module *module = rig_module(program);
        for (uint32_t k = 0; k < socl_module_kernel_count(module); k++)
            for (size_t v = 0; v < G_N_ELEMENTS(variants); v++)
                if (g_test_thorough() || (p == 0 && v == first) ||
                    (p == (k + 1) % programs->len && v == k % G_N_ELEMENTS(variants)))
                    compare(program, isas->pdata[p], socl_module_kernel(module, k)->name, v);
    }
}

/* What a kernel's final IR for AVX-512 has only if it takes the special form. */
typedef struct {
    const char *file;
    const char *kernel;
    const char *pattern;
    socl_variant variant;
} form;

static const form forms[] = {
    {"borders.cl", "mirrored", "*= load <?? x i32>*", {.flags = VECTORS}},
    {"borders.cl", "mirrored_twice", "*= load <?? x i32>*", {.flags = VECTORS}},
    {"borders.cl", "in_blocks", "*store <?? x i32>*", {.flags = VECTORS}},
    {"borders.cl", "row_from_either_arm", "*= load <?? x i64>*", {.flags = VECTORS}},
    {"borders.cl",
     "in_runs",
     "*%* = call <16 x i8> @llvm.masked.load*, <16 x i8> %*",
     {.flags = VECTORS}},
    {"borders.cl", "resampled", "*vpermi2var*", {.flags = VECTORS}},
    {"borders.cl", "dented", "*= load <?? x i32>*", {.flags = VECTORS}},
    {"borders.cl", "chosen_by_branches", "*= load <?? x i32>*", {.flags = VECTORS}},
    {"borders.cl", "staged_halo", "*@llvm.prefetch*", {.flags = VECTORS, .local_size = {16, 4, 1}}},
    {"expected.cl", "expected_along_the_row", "*= load <?? x i32>*", {.flags = VECTORS}},
    {"barriers.cl",
     "in_a_tree_reduction",
     "*= load <4 x i32>, ptr addrspace(3)*",
     {.flags = VECTORS, .local_size = {16, 4, 1}}},
    {"layouts.cl",
     "wavefront",
     "*@llvm.masked.store.v16i32.p3*",
     {.flags = VECTORS, .local_size = {16, 4, 1}}},
    {"neighbours.cl", "longs", "*= load <8 x i64>*", {.flags = VECTORS}},
    {"packed.cl", "arithmetic", "*@llvm.sqrt.v64f32*", {.flags = VECTORS}},
    {"packed.cl", "maths", "*fmul <48 x float>*", {.flags = VECTORS}},
    {"packed.cl", "uniform_maths", "*fmul <64 x float>*", {.flags = VECTORS}},
    {"packed.cl", "divisions", "*fdiv <64 x double>*", {.flags = VECTORS}},
    {"packed.cl", "block_of_sums", "*phi <64 x float>*", {.flags = VECTORS}},
    {"spans.cl", "bytes_8_by_4", "*= load <256 x i8>*", {.flags = VECTORS}},
    {"spans.cl", "channels_in_a_loop", "*phi <64 x i8>*", {.flags = VECTORS}},
    {"spans.cl", "channels_through_branches", "*phi <64 x i8>*", {.flags = VECTORS}},
    {"spans.cl", "strided_loop", "*= load <?? x i32>*", {.flags = VECTORS}},
    {"subscripts.cl", "record_through_products", "*store <96 x i32>*", {.flags = VECTORS}},
    {"subscripts.cl",
     "segments",
     "*@llvm.prefetch*",
     {.flags = RIG_USUAL_FLAGS | SOCL_VARIANT_SCALAR}},
    {"subscripts.cl", "gathers_that_wrap", "*masked.gather.v??i64*", {.flags = VECTORS}},
};

/* The settings are read once, so only a new process can print the IR. */
static void test_form(const void *data)
{
    const form *f = data;
    if (g_test_subprocess()) {
        g_setenv("STREAMOCL_PRINT_AFTER", "machine", TRUE);
        const socl_target target = {.triple = "x86_64-unknown-linux-gnu",
                                    .cpu = "x86-64-v4",
                                    .features = "",
                                    .pointer_bits = 64,
                                    .vector_bits = 512,
                                    .capabilities =
                                        STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_HOST_LIBRARIES};
        g_autoptr(rig_program) program = rig_build_file_for(&target, f->file, NULL);
        socl_code_free(rig_generate(program, f->kernel, &f->variant));
        return;
    }
#if defined(__x86_64__)
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
    g_test_trap_assert_passed();
    g_test_trap_assert_stderr(f->pattern);
#else
    g_test_skip("the compiler has no back end for x86");
#endif
}

static void test_packed_maths_may_stay_scalar(void)
{
    const rig_shape shape = {.global = {50}};
    g_autoptr(rig_program) program = rig_build_file("native", "packed.cl", NULL);
    g_autoptr(GBytes) expected = rig_run(program, "scalar_in_the_end",
                                         &(socl_variant){.flags = SOCL_VARIANT_QUICK}, shape, 0);
    g_autoptr(GBytes) actual =
        rig_run(program, "scalar_in_the_end", &(socl_variant){.flags = RIG_USUAL_FLAGS}, shape, 0);
    g_assert_cmpstr(
        rig_remark(program), ==,
        "not vectorised: gathers, scatters, atomics or idle lanes would make it slower");
    rig_assert_equal(actual, expected, "scalar");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strconcat("/patterns/results/", files[i], NULL);
        g_test_add_data_func(path, files[i], test_file);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *path =
            g_strdelimit(g_strconcat("/patterns/forms/", forms[i].kernel, NULL), "_", '-');
        g_test_add_data_func(path, &forms[i], test_form);
    }
    g_test_add_func("/patterns/packed-maths-may-stay-scalar", test_packed_maths_may_stay_scalar);
    return g_test_run();
}
