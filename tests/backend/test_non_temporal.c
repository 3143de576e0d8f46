/* Stores that bypass the caches need aligned vectors, and must store the same wherever tiles and
 * results begin. */
#include "rig.h"

static void test_kernel(const void *name)
{
    const socl_variant usual = {.flags = RIG_USUAL_FLAGS | SOCL_VARIANT_DISJOINT};
    socl_variant bypassing = usual;
    bypassing.non_temporal = 1U << 1;
    for (const char *const *isa = rig_isas; *isa; isa++) {
        g_autoptr(rig_program) program = rig_build_file(*isa, "results.cl", NULL);
        if (!program || g_str_equal(*isa, "neon"))
            continue;
        g_autoptr(socl_code) usual_code = rig_generate(program, name, &usual);
        g_autoptr(socl_code) code = rig_generate(program, name, &bypassing);
        if (g_bytes_equal(code->object, usual_code->object))
            g_test_fail_printf("%s has no non-temporal stores: %s", *isa, code->remark);
        for (uint32_t shift = 0; shift < 16; shift += 3) {
            const rig_shape shape = {.global = {1024 + shift}};
            g_autoptr(GBytes) expected = rig_run(program, name, &usual, shape, 0);
            g_autoptr(GBytes) actual = rig_run(program, name, &bypassing, shape, shift);
            rig_assert_equal(actual, expected, *isa);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/non-temporal/words", "words", test_kernel);
    g_test_add_data_func("/non-temporal/longs", "longs", test_kernel);
    g_test_add_data_func("/non-temporal/quads", "quads", test_kernel);
    return g_test_run();
}
