#include "compiler/spirv/capabilities.h"

#include "compiler/spirv.h"

#define FP16 STREAMOCL_TARGET_FP16
#define FP64 STREAMOCL_TARGET_FP64
#define ATOMICS64 STREAMOCL_TARGET_ATOMICS64
#define IMAGES STREAMOCL_TARGET_IMAGES

typedef enum {
    REPORTED,
    TOLERATED, /* compilers use it unasked, and it is a hint or works only in part */
    ABSENT,
} support;

typedef struct {
    uint32_t number;
    const char *name;
    uint32_t needs; /* STREAMOCL_TARGET_* */
    support support;
    const char *extension;
} capability;

static const capability capabilities[] = {
    {4, "Addresses", 0, REPORTED, NULL},
    {5, "Linkage", 0, REPORTED, NULL},
    {6, "Kernel", 0, REPORTED, NULL},
    {7, "Vector16", 0, REPORTED, NULL},
    {8, "Float16Buffer", 0, REPORTED, NULL},
    {9, "Float16", FP16, REPORTED, NULL},
    {10, "Float64", FP64, REPORTED, NULL},
    {11, "Int64", 0, REPORTED, NULL},
    {12, "Int64Atomics", ATOMICS64, REPORTED, NULL},
    {13, "ImageBasic", IMAGES, REPORTED, NULL},
    {14, "ImageReadWrite", IMAGES, REPORTED, NULL},
    {15, "ImageMipmap", 0, ABSENT, NULL},
    {17, "Pipes", 0, ABSENT, NULL},
    {18, "Groups", 0, REPORTED, NULL},
    {19, "DeviceEnqueue", 0, ABSENT, NULL},
    {20, "LiteralSampler", IMAGES, REPORTED, NULL},
    {22, "Int16", 0, REPORTED, NULL},
    {38, "GenericPointer", 0, REPORTED, NULL},
    {39, "Int8", 0, REPORTED, NULL},
    {43, "Sampled1D", IMAGES, REPORTED, NULL},
    {44, "Image1D", IMAGES, REPORTED, NULL},
    {46, "SampledBuffer", IMAGES, REPORTED, NULL},
    {47, "ImageBuffer", IMAGES, REPORTED, NULL},
    {58, "SubgroupDispatch", 0, REPORTED, NULL},
    {59, "NamedBarrier", 0, ABSENT, NULL},
    {60, "PipeStorage", 0, ABSENT, NULL},
    {61, "GroupNonUniform", 0, REPORTED, NULL},
    {62, "GroupNonUniformVote", 0, REPORTED, NULL},
    {63, "GroupNonUniformArithmetic", 0, REPORTED, NULL},
    {64, "GroupNonUniformBallot", 0, REPORTED, NULL},
    {65, "GroupNonUniformShuffle", 0, REPORTED, NULL},
    {66, "GroupNonUniformShuffleRelative", 0, REPORTED, NULL},
    {67, "GroupNonUniformClustered", 0, REPORTED, NULL},
    {5568, "SubgroupShuffleINTEL", 0, TOLERATED, NULL},
    {5569, "SubgroupBufferBlockIOINTEL", 0, TOLERATED, NULL},
    {5612, "AtomicFloat32MinMaxEXT", 0, REPORTED, "SPV_EXT_shader_atomic_float_min_max"},
    {5613, "AtomicFloat64MinMaxEXT", FP64 | ATOMICS64, REPORTED, NULL},
    {5616, "AtomicFloat16MinMaxEXT", FP16, REPORTED, NULL},
    {5629, "ExpectAssumeKHR", 0, REPORTED, "SPV_KHR_expect_assume"},
    {5837, "FPFastMathModeINTEL", 0, TOLERATED, NULL},
    {5844, "ArbitraryPrecisionIntegersINTEL", 0, TOLERATED, NULL},
    {5886, "UnstructuredLoopControlsINTEL", 0, TOLERATED, NULL},
    {5888, "FPGALoopControlsINTEL", 0, TOLERATED, NULL},
    {5892, "KernelAttributesINTEL", 0, TOLERATED, NULL},
    {5910, "MemoryAccessAliasingINTEL", 0, TOLERATED, NULL},
    {5939, "RuntimeAlignedAttributeINTEL", 0, TOLERATED, NULL},
    {6016, "DotProductInputAll", 0, TOLERATED, NULL},
    {6017, "DotProductInput4x8Bit", 0, REPORTED, NULL},
    {6018, "DotProductInput4x8BitPacked", 0, REPORTED, NULL},
    {6019, "DotProduct", 0, REPORTED, "SPV_KHR_integer_dot_product"},
    {6025, "BitInstructions", 0, REPORTED, "SPV_KHR_bit_instructions"},
    {6026, "GroupNonUniformRotateKHR", 0, REPORTED, "SPV_KHR_subgroup_rotate"},
    {6033, "AtomicFloat32AddEXT", 0, REPORTED, "SPV_EXT_shader_atomic_float_add"},
    {6034, "AtomicFloat64AddEXT", FP64 | ATOMICS64, REPORTED, NULL},
    {6094, "OptNoneEXT", 0, TOLERATED, NULL},
    {6095, "AtomicFloat16AddEXT", FP16, REPORTED, "SPV_EXT_shader_atomic_float16_add"},
    {6114, "DebugInfoModuleINTEL", 0, TOLERATED, NULL},
    {6146, "GlobalVariableDecorationsINTEL", 0, TOLERATED, NULL},
    {6187, "GlobalVariableHostAccessINTEL", 0, TOLERATED, NULL},
    {6400, "GroupUniformArithmeticKHR", 0, TOLERATED, NULL},
    {6441, "CacheControlsINTEL", 0, TOLERATED, NULL},
};

static const capability *find(uint32_t number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        if (capabilities[i].number == number)
            return &capabilities[i];
    return NULL;
}

static gboolean has(const socl_target *target, const capability *wanted)
{
    return wanted->support != ABSENT && (target->capabilities & wanted->needs) == wanted->needs;
}

gboolean socl_spirv_knows_capability(uint32_t number)
{
    return find(number) && find(number)->support != ABSENT;
}

GArray *socl_spirv_capabilities(const socl_target *target)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        if (capabilities[i].support == REPORTED && has(target, &capabilities[i]))
            g_array_append_val(numbers, capabilities[i].number);
    return numbers;
}

GPtrArray *socl_spirv_extensions(const socl_target *target)
{
    GPtrArray *names = g_ptr_array_new();
    /* These two have no capability. */
    g_ptr_array_add(names, "SPV_KHR_linkonce_odr");
    g_ptr_array_add(names, "SPV_KHR_no_integer_wrap_decoration");
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        if (capabilities[i].extension && has(target, &capabilities[i]))
            g_ptr_array_add(names, (char *)capabilities[i].extension);
    return names;
}

gboolean socl_spirv_suits(const socl_words *module, const socl_target *target, GString *log)
{
    const size_t before = log->len;
    if (module->pointer_bits != target->pointer_bits)
        g_string_append_printf(log,
                               "error: the module has addresses of %u bits, and this device %u\n",
                               module->pointer_bits, target->pointer_bits);
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        if (socl_opcode(at) != OpCapability)
            continue;
        const capability *wanted = find(at[1]);
        if (wanted && has(target, wanted))
            continue;
        g_autofree char *name = wanted ? g_strdup(wanted->name) : g_strdup_printf("%u", at[1]);
        g_string_append_printf(
            log, "error: this device does not support the SPIR-V capability %s\n", name);
    }
    return log->len == before;
}
