#include "compiler/hwcap.h"

#define BIT(number) (UINT64_C(1) << (number))

/* The optional features that LLVM may use without being asked by an intrinsic, and the bits of
 * Linux's <asm/hwcap.h> that each needs. LLVM drops with a feature all that build on it. */
static const struct {
    const char *name;
    uint64_t hwcap;
    uint64_t hwcap2;
} features[] = {
    {"aes", .hwcap = BIT(3) | BIT(4)},       /* AES, PMULL */
    {"crc", .hwcap = BIT(7)},                /* CRC32 */
    {"lse", .hwcap = BIT(8)},                /* ATOMICS */
    {"fullfp16", .hwcap = BIT(9) | BIT(10)}, /* FPHP, ASIMDHP */
    {"rdm", .hwcap = BIT(12)},               /* ASIMDRDM */
    {"jsconv", .hwcap = BIT(13)},            /* JSCVT */
    {"complxnum", .hwcap = BIT(14)},         /* FCMA */
    {"rcpc", .hwcap = BIT(15)},              /* LRCPC */
    {"sha3", .hwcap = BIT(17)},              /* SHA3 */
    {"dotprod", .hwcap = BIT(20)},           /* ASIMDDP */
    {"sve", .hwcap = BIT(22)},               /* SVE */
    {"fp16fml", .hwcap = BIT(23)},           /* ASIMDFHM */
    {"lse2", .hwcap = BIT(25)},              /* USCAT */
    {"rcpc-immo", .hwcap = BIT(26)},         /* ILRCPC */
    {"flagm", .hwcap = BIT(27)},             /* FLAGM */
    {"pauth", .hwcap = BIT(30) | BIT(31)},   /* PACA, PACG */
    {"sve2", .hwcap2 = BIT(1)},              /* SVE2 */
    {"fptoint", .hwcap2 = BIT(8)},           /* FRINT */
    {"i8mm", .hwcap2 = BIT(13)},             /* I8MM */
    {"bf16", .hwcap2 = BIT(14)},             /* BF16 */
    {"mte", .hwcap2 = BIT(18)},              /* MTE */
    {"sme", .hwcap2 = BIT(23)},              /* SME */
    {"cssc", .hwcap2 = BIT(34)},             /* CSSC */
    {"sve2p1", .hwcap2 = BIT(36)},           /* SVE2P1 */
    {"sme2", .hwcap2 = BIT(37)},             /* SME2 */
    {"mops", .hwcap2 = BIT(43)},             /* MOPS */
    {"hbc", .hwcap2 = BIT(44)},              /* HBC */
    {"rcpc3", .hwcap2 = BIT(46)},            /* LRCPC3 */
    {"lse128", .hwcap2 = BIT(47)},           /* LSE128 */
};

char **socl_absent_arm_features(uint64_t hwcap, uint64_t hwcap2)
{
    g_autoptr(GStrvBuilder) absent = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        if ((features[i].hwcap & ~hwcap) || (features[i].hwcap2 & ~hwcap2))
            g_strv_builder_add(absent, features[i].name);
    return g_strv_builder_end(absent);
}
