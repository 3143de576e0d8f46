#include "target.h"

#include "failure.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *llvm_cpu;
    uint32_t vector_bits;
    bool available;
} instruction_set;

#if defined(__x86_64__)

#include <sys/platform/x86.h>

#define TRIPLE "x86_64-unknown-linux-gnu"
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
#define SUBSETS                                                                                    \
    {"avx512", "x86-64-v4", 512, HAS_V4}, {"avx2", "x86-64-v3", 256, HAS_V3},                      \
        {"sse4", "x86-64-v2", 128, HAS_V2},                                                        \
    {                                                                                              \
        "sse2", "x86-64", 128, true                                                                \
    }

#else /* meson.build admits only AArch64 besides */

#define TRIPLE "aarch64-unknown-linux-gnu"
#define NATIVE_VECTOR_BITS 128
#define SUBSETS {"neon", "generic", 128, true}

#endif

streamocl_status cpu_target_describe(const char *isa, streamocl_target *target,
                                     streamocl_error *error)
{
    const instruction_set sets[] = {{"native", "native", NATIVE_VECTOR_BITS, true}, SUBSETS};
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        if (!sets[i].available)
            continue;
        if (!isa || g_ascii_strcasecmp(isa, sets[i].name) == 0) {
            *target = (streamocl_target){
                .size = sizeof *target,
                .triple = TRIPLE,
                .cpu = sets[i].llvm_cpu,
                .features = "",
                .pointer_bits = 64,
                .vector_bits = sets[i].vector_bits,
                .capabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_FP16 |
                                STREAMOCL_TARGET_IMAGES | STREAMOCL_TARGET_ATOMICS64 |
                                STREAMOCL_TARGET_HOST_LIBRARIES | STREAMOCL_TARGET_HOST_ADDRESSES,
            };
            return STREAMOCL_OK;
        }
        g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", sets[i].name);
    }
    return cpu_fail(error, STREAMOCL_ERROR_INVALID, "isa: '%.64s' is not one of this host's: %s",
                    isa, choices->str);
}
