/* Which features of an Arm processor the compiler gives up, for what Linux reports. */
#include "compiler/hwcap.h"

/* A Neoverse N2 on which nothing is switched off. */
#define N2_HWCAP UINT64_C(0xffffffff)
#define N2_HWCAP2 UINT64_C(0x7f3ff)

/* What arm64.nosve takes away: SVE; and SVE2 with its extensions. */
#define SVE_HWCAP (UINT64_C(1) << 22)
#define SVE_HWCAP2 UINT64_C(0x1e7e)

static gboolean is_absent(const char *name, uint64_t hwcap, uint64_t hwcap2)
{
    g_auto(GStrv) absent = socl_absent_arm_features(hwcap, hwcap2);
    return g_strv_contains((const char *const *)absent, name);
}

static void test_reported_features_stay(void)
{
    g_auto(GStrv) absent = socl_absent_arm_features(UINT64_MAX, UINT64_MAX);
    g_assert_cmpuint(g_strv_length(absent), ==, 0);
    g_assert_false(is_absent("sve", N2_HWCAP, N2_HWCAP2));
    g_assert_false(is_absent("sve2", N2_HWCAP, N2_HWCAP2));
    g_assert_true(is_absent("sme", N2_HWCAP, N2_HWCAP2));
}

static void test_sve_can_be_switched_off(void)
{
    uint64_t hwcap = N2_HWCAP & ~SVE_HWCAP, hwcap2 = N2_HWCAP2 & ~SVE_HWCAP2;
    g_assert_true(is_absent("sve", hwcap, hwcap2));
    g_assert_true(is_absent("sve2", hwcap, hwcap2));
    g_assert_false(is_absent("i8mm", hwcap, hwcap2));
    g_assert_false(is_absent("dotprod", hwcap, hwcap2));
}

static void test_one_missing_bit_is_enough(void)
{
    static const struct {
        uint64_t hwcap, hwcap2;
        const char *absent;
    } cases[] = {
        {0x100, 0, "lse"},        {0x200, 0, "fullfp16"},     {0x400, 0, "fullfp16"},
        {0x40000000, 0, "pauth"}, {0, 0x2, "sve2"},           {0, 0x40000, "mte"},
        {0, 0x800000, "sme"},     {0, 0x80000000000, "mops"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) absent = socl_absent_arm_features(~cases[i].hwcap, ~cases[i].hwcap2);
        g_autofree char *list = g_strjoinv(",", absent);
        g_assert_cmpstr(list, ==, cases[i].absent);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hwcap/reported-features-stay", test_reported_features_stay);
    g_test_add_func("/hwcap/sve-can-be-switched-off", test_sve_can_be_switched_off);
    g_test_add_func("/hwcap/one-missing-bit-is-enough", test_one_missing_bit_is_enough);
    return g_test_run();
}
