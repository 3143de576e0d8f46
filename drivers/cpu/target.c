#include "target.h"

#include "failure.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *triple;
    const char *llvm_cpu;
    uint32_t vector_bits;
    bool available;
} instruction_set;

#define X86_64 "x86_64-unknown-linux-gnu"
#define AARCH64 "aarch64-unknown-linux-gnu"

#if defined(__x86_64__)

#include <sys/platform/x86.h>

#define TRIPLE X86_64
#define NATIVE_VECTOR_BITS                                                                         \
    (__builtin_cpu_supports("avx512vl") ? 512 : __builtin_cpu_supports("avx") ? 256 : 128)

/* Code for one of the psABI's levels may use all of its features, and a hypervisor may hide any. */
#define HAS(feature) CPU_FEATURE_ACTIVE(feature)
#define HAS_V2                                                                                     \
    (HAS(CMPXCHG16B) && HAS(LAHF64_SAHF64) && HAS(POPCNT) && HAS(SSE3) && HAS(SSSE3) &&            \
     HAS(SSE4_1) && HAS(SSE4_2))
#define HAS_V3                                                                                     \
    (HAS_V2 && HAS(AVX) && HAS(AVX2) && HAS(BMI1) && HAS(BMI2) && HAS(F16C) && HAS(FMA) &&         \
     HAS(LZCNT) && HAS(MOVBE))
/* For AVX512VL, glibc 2.36's macro would shift a one into the sign of an int. */
#define HAS_V4                                                                                     \
    (HAS_V3 && HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ) &&                  \
     __builtin_cpu_supports("avx512vl"))
#define ON_X86_64(condition) (condition)

#else /* meson.build admits only AArch64 besides */

#define TRIPLE AARCH64
#define NATIVE_VECTOR_BITS 128
#define ON_X86_64(condition) false

#endif

/* The best come first. */
/* clang-format off */
#define NAMED_SETS                                                                                 \
    {"avx512", X86_64, "x86-64-v4", 512, ON_X86_64(HAS_V4)},                                       \
    {"avx2", X86_64, "x86-64-v3", 256, ON_X86_64(HAS_V3)},                                         \
    {"sse4", X86_64, "x86-64-v2", 128, ON_X86_64(HAS_V2)},                                         \
    {"sse2", X86_64, "x86-64", 128, ON_X86_64(true)},                                              \
    {"neon", AARCH64, "generic", 128, !ON_X86_64(true)}
/* clang-format on */

static streamocl_target target_of(const instruction_set *set)
{
    return (streamocl_target){
        .size = sizeof(streamocl_target),
        .triple = set->triple,
        .cpu = set->llvm_cpu,
        .features = "",
        .pointer_bits = 64,
        .vector_bits = set->vector_bits,
        .capabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_FP16 | STREAMOCL_TARGET_IMAGES |
                        STREAMOCL_TARGET_ATOMICS64 | STREAMOCL_TARGET_HOST_LIBRARIES |
                        STREAMOCL_TARGET_HOST_ADDRESSES,
    };
}

streamocl_status cpu_target_describe(const char *isa, streamocl_target *target,
                                     streamocl_error *error)
{
    const instruction_set sets[] = {{"native", TRIPLE, "native", NATIVE_VECTOR_BITS, true},
                                    NAMED_SETS};
    g_autoptr(GString) choices = g_string_new(NULL);
    const char *fault = "is unknown";
    for (const instruction_set *set = sets; set < sets + G_N_ELEMENTS(sets); set++) {
        bool matches = !isa || g_ascii_strcasecmp(isa, set->name) == 0;
        if (matches && set->available) {
            *target = target_of(set);
            return STREAMOCL_OK;
        }
        if (matches)
            fault = "has instructions that this processor lacks";
        if (set->available)
            g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", set->name);
    }
    return cpu_fail(error, STREAMOCL_ERROR_INVALID, "isa: '%.64s' %s; this host has %s", isa, fault,
                    choices->str);
}

const char *cpu_target_find(const char *isa, streamocl_target *target, streamocl_error *error)
{
    const instruction_set sets[] = {NAMED_SETS};
    g_autoptr(GString) choices = g_string_new(NULL);
    for (const instruction_set *set = sets; set < sets + G_N_ELEMENTS(sets); set++) {
        if (isa ? g_ascii_strcasecmp(isa, set->name) == 0 : set->available) {
            *target = target_of(set);
            return set->name;
        }
        g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", set->name);
    }
    return cpu_fail(error, NULL, "'%.64s' is not one of %s", isa, choices->str);
}
