/* Code for AVX-512 is generated in good time, whether or not the host could run it. The arguments,
 * if any, are the first seed of the random kernels and the number of seeds. */
#include "generator.h"
#include "rig.h"

#include <stdlib.h>

enum { DEFAULT_SEEDS = 24, VECTORS = RIG_USUAL_FLAGS | SOCL_VARIANT_ALWAYS_VECTORISE };

static const char *const processors[] = {"znver4", "skylake-avx512", "x86-64-v4", "sapphirerapids"};

static const socl_variant variants[] = {
    {.flags = VECTORS},
    {.flags = VECTORS, .local_size = {64, 1, 1}},
    {.flags = VECTORS | SOCL_VARIANT_DISJOINT | SOCL_VARIANT_LONG_ROWS},
    {.flags = VECTORS, .local_size = {8, 4, 1}},
    {.flags = SOCL_VARIANT_ALWAYS_VECTORISE},
};

/* Successive turns go through all pairs of a processor and a variant. */
static socl_target target_for(guint32 turn)
{
    return (socl_target){.triple = "x86_64-unknown-linux-gnu",
                         .cpu = processors[turn % G_N_ELEMENTS(processors)],
                         .features = "",
                         .pointer_bits = 64,
                         .vector_bits = 512,
                         .capabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_FP16 |
                                         STREAMOCL_TARGET_ATOMICS64 |
                                         STREAMOCL_TARGET_HOST_LIBRARIES};
}

static void generate_all(rig_program *program, guint32 turn)
{
    for (uint32_t k = 0; k < socl_module_kernel_count(rig_module(program)); k++)
        socl_code_free(rig_generate(program, socl_module_kernel(rig_module(program), k)->name,
                                    &variants[(turn + k) % G_N_ELEMENTS(variants)]));
}

static void generate_file(const char *file, guint32 turns)
{
    for (guint32 turn = 0; turn < turns; turn++) {
        const socl_target target = target_for(turn);
        g_autoptr(rig_program) program = rig_build_file_for(&target, file, NULL);
        generate_all(program, turn);
    }
}

static void test_masks_made_of_scalars(void)
{
    generate_file("avx512.cl", G_N_ELEMENTS(processors) * G_N_ELEMENTS(variants));
}

static void test_file(const void *file)
{
    generate_file(file, g_test_thorough() ? G_N_ELEMENTS(processors) * G_N_ELEMENTS(variants) : 1);
}

static void test_random_kernel(const void *data)
{
    const guint32 seed = GPOINTER_TO_UINT(data);
    const socl_target target = target_for(seed);
    g_autofree char *source = generate_kernel(seed);
    g_autoptr(rig_program) program = rig_build_for(&target, source, NULL);
    generate_all(program, seed);
}

int main(int argc, char **argv)
{
    g_setenv("STREAMOCL_COMPILE_SECONDS", "20", FALSE);
    g_test_init(&argc, &argv, NULL);
#if !defined(__x86_64__)
    return g_test_run(); /* the compiler has only the host's back end, and RISC-V's */
#endif
    static const char *const files[] = {"barriers.cl", "hazards.cl", "remarks.cl", "rows.cl"};
    g_test_add_func("/avx512/masks-made-of-scalars", test_masks_made_of_scalars);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strconcat("/avx512/files/", files[i], NULL);
        g_test_add_data_func(path, files[i], test_file);
    }
    const guint32 first = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    const guint32 count = argc > 2 ? strtoul(argv[2], NULL, 10) : DEFAULT_SEEDS;
    for (guint32 seed = first; seed < first + count; seed++) {
        g_autofree char *path = g_strdup_printf("/avx512/random/%u", seed);
        g_test_add_data_func(path, GUINT_TO_POINTER(seed), test_random_kernel);
    }
    return g_test_run();
}
