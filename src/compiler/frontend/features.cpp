// The optional parts of OpenCL C, and what each needs of a target.
#include "compiler/compiler.h"
#include "compiler/operations.hpp"

#include <llvm/ADT/ArrayRef.h>

namespace {

constexpr uint32_t version1 = 1U << 22;
constexpr uint32_t version2 = 2U << 22;
constexpr uint32_t version3 = 3U << 22;

struct Optional {
    const char *name;
    uint32_t needs;       // STREAMOCL_TARGET_*
    uint32_t version = 0; // unless it is the table's
};

constexpr Optional extensions[] = {
    {"cl_khr_byte_addressable_store", 0},
    {"cl_khr_global_int32_base_atomics", 0},
    {"cl_khr_global_int32_extended_atomics", 0},
    {"cl_khr_local_int32_base_atomics", 0},
    {"cl_khr_local_int32_extended_atomics", 0},
    {"cl_khr_int64_base_atomics", STREAMOCL_TARGET_ATOMICS64},
    {"cl_khr_int64_extended_atomics", STREAMOCL_TARGET_ATOMICS64},
    {"cl_khr_fp16", STREAMOCL_TARGET_FP16},
    {"cl_khr_fp64", STREAMOCL_TARGET_FP64},
    {"cl_khr_3d_image_writes", STREAMOCL_TARGET_IMAGES},
    {"cl_khr_image2d_from_buffer", STREAMOCL_TARGET_IMAGES},
    {"cl_khr_extended_bit_ops", 0},
    {"cl_khr_integer_dot_product", 0, version2},
    {"cl_khr_subgroup_ballot", 0},
    {"cl_khr_subgroup_clustered_reduce", 0},
    {"cl_khr_subgroup_extended_types", 0},
    {"cl_khr_subgroup_non_uniform_arithmetic", 0},
    {"cl_khr_subgroup_non_uniform_vote", 0},
    {"cl_khr_subgroup_rotate", 0},
    {"cl_khr_subgroup_shuffle", 0},
    {"cl_khr_subgroup_shuffle_relative", 0},
    {"cl_ext_cxx_for_opencl", 0},
    {"cl_ext_float_atomics", 0},
    {"cl_intel_required_subgroup_size", 0},
};

constexpr Optional languageFeatures[] = {
    {"__opencl_c_int64", 0},
    {"__opencl_c_atomic_order_acq_rel", 0},
    {"__opencl_c_atomic_order_seq_cst", 0},
    {"__opencl_c_atomic_scope_device", 0},
    {"__opencl_c_atomic_scope_all_devices", 0},
    {"__opencl_c_generic_address_space", 0},
    {"__opencl_c_program_scope_global_variables", 0},
    {"__opencl_c_subgroups", 0},
    {"__opencl_c_work_group_collective_functions", 0},
    {"__opencl_c_integer_dot_product_input_4x8bit", 0},
    {"__opencl_c_integer_dot_product_input_4x8bit_packed", 0},
    {"__opencl_c_ext_fp16_global_atomic_load_store", STREAMOCL_TARGET_FP16},
    {"__opencl_c_ext_fp16_global_atomic_add", STREAMOCL_TARGET_FP16},
    {"__opencl_c_ext_fp16_global_atomic_min_max", STREAMOCL_TARGET_FP16},
    {"__opencl_c_ext_fp16_local_atomic_load_store", STREAMOCL_TARGET_FP16},
    {"__opencl_c_ext_fp16_local_atomic_add", STREAMOCL_TARGET_FP16},
    {"__opencl_c_ext_fp16_local_atomic_min_max", STREAMOCL_TARGET_FP16},
    {"__opencl_c_ext_fp32_global_atomic_add", 0},
    {"__opencl_c_ext_fp32_global_atomic_min_max", 0},
    {"__opencl_c_ext_fp32_local_atomic_add", 0},
    {"__opencl_c_ext_fp32_local_atomic_min_max", 0},
    {"__opencl_c_ext_fp64_global_atomic_add", STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_ATOMICS64},
    {"__opencl_c_ext_fp64_global_atomic_min_max",
     STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_ATOMICS64},
    {"__opencl_c_ext_fp64_local_atomic_add", STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_ATOMICS64},
    {"__opencl_c_ext_fp64_local_atomic_min_max",
     STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_ATOMICS64},
    {"__opencl_c_fp64", STREAMOCL_TARGET_FP64},
    {"__opencl_c_images", STREAMOCL_TARGET_IMAGES},
    {"__opencl_c_3d_image_writes", STREAMOCL_TARGET_IMAGES},
    {"__opencl_c_read_write_images", STREAMOCL_TARGET_IMAGES},
};

void appendSupported(llvm::ArrayRef<Optional> table, uint32_t version, const socl_target &target,
                     GArray *out)
{
    for (const Optional &entry : table) {
        const socl_feature feature = {entry.name, entry.version ? entry.version : version};
        if ((target.capabilities & entry.needs) == entry.needs)
            g_array_append_val(out, feature);
    }
}

} // namespace

void socl_target_extensions(const socl_target *target, GArray *out)
{
    appendSupported(extensions, version1, *target, out);
    for (const streamocl_operation &operation : socl::operationsOf(*target)) {
        const socl_feature feature = {g_intern_string(socl::operationExtension(operation).c_str()),
                                      version1};
        g_array_append_val(out, feature);
    }
}

void socl_target_c_features(const socl_target *target, GArray *out)
{
    appendSupported(languageFeatures, version3, *target, out);
}

// A sub-group is a warp, or the lanes of a vector. Without those, one work-item costs nothing.
uint32_t socl_max_sub_group_size(const socl_target *target)
{
    if (target->format == STREAMOCL_CODE_PTX)
        return SOCL_WARP_SIZE;
    return target->vector_bits != 0 ? 64 : 1;
}

uint32_t socl_sub_group_size(const socl_target *target, const socl_kernel_info *info)
{
    if (info->required_sub_group_size)
        return info->required_sub_group_size;
    return target->format == STREAMOCL_CODE_PTX ? SOCL_WARP_SIZE
                                                : std::max(target->vector_bits / 32, 1U);
}
