#include "api/command_buffer.h"
#include "api/il.h"
#include "api/memory.h"
#include "api/newer.h"

#include <string.h>

#define VERSION(major, minor) CL_MAKE_VERSION(major, minor, 0)

/* The answers that are the same for every device. */
static const socl_fact common_facts[] = {
    FACT_TEXT(CL_DEVICE_PROFILE, "FULL_PROFILE"),
    FACT_TEXT(CL_DRIVER_VERSION, SOCL_VERSION),
    FACT_TEXT(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 StreamOCL"),
    /* The form that the specification asks for, with a date that claims nothing. */
    FACT_TEXT(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"),
    FACT(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    FACT(CL_DEVICE_LINKER_AVAILABLE, cl_bool, CL_TRUE),
    FACT(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE),
    FACT(CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool, CL_FALSE),
    FACT(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
    FACT(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, 4096),
    FACT(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, 64),
    FACT(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, STREAMOCL_ALIGNMENT * 8),
    FACT(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, STREAMOCL_ALIGNMENT),
    FACT(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_WRITE_CACHE),
    FACT(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, 1),
    FACT(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, SOCL_PRINTF_BYTES / 4),
    FACT(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),
    FACT(CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
    FACT(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_command_queue_properties,
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
    FACT(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint, 0),
    FACT(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    FACT(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    FACT(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_TRUE),
    FACT(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, cl_version, VERSION(1, 0)),
    FACT(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
         cl_device_integer_dot_product_capabilities_khr,
         CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
             CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR),
    FACT(CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR,
         cl_device_integer_dot_product_acceleration_properties_khr, CL_FALSE),
    FACT(CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR,
         cl_device_integer_dot_product_acceleration_properties_khr, CL_FALSE),
    FACT(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR, cl_bitfield,
         CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
             CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR),
    FACT(CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR, cl_command_queue_properties,
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
    FACT(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, cl_command_queue_properties, 0),
    FACT(CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR, cl_bitfield, SOCL_UPDATABLE_FIELDS),
    /* Only Windows has these. */
    FACT(CL_DEVICE_LUID_VALID_KHR, cl_bool, CL_FALSE),
    FACT_BYTES(CL_DEVICE_LUID_KHR, (cl_uchar[CL_LUID_SIZE_KHR]){0}, CL_LUID_SIZE_KHR),
    FACT(CL_DEVICE_NODE_MASK_KHR, cl_uint, 0),

    /* Optional features that are absent. */
    FACT_TEXT(CL_DEVICE_BUILT_IN_KERNELS, ""),
    FACT_BYTES(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, NULL, 0),
    FACT(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, cl_device_device_enqueue_capabilities, 0),
    FACT(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl_command_queue_properties, 0),
    FACT(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, 0),
    FACT(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, 0),
    FACT(CL_DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint, 0),
    FACT(CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint, 0),
    FACT(CL_DEVICE_PIPE_SUPPORT, cl_bool, CL_FALSE),
    FACT(CL_DEVICE_MAX_PIPE_ARGS, cl_uint, 0),
    FACT(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint, 0),
    FACT(CL_DEVICE_PIPE_MAX_PACKET_SIZE, cl_uint, 0),
    FACT(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool, CL_FALSE),
};

/* The atomic orders and scopes beyond the required ones follow the compiler's features. */
static cl_device_atomic_capabilities atomic_capabilities(const socl_device *device)
{
    static const struct {
        const char *feature;
        cl_device_atomic_capabilities bit;
    } optional[] = {
        {"__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL},
        {"__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST},
        {"__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE},
        {"__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES},
    };
    cl_device_atomic_capabilities bits =
        CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++) {
        if (socl_device_has_c_feature(device, optional[i].feature))
            bits |= optional[i].bit;
    }
    return bits;
}

static cl_bitfield float_atomics(const socl_device *device, const char *feature)
{
    const cl_bitfield all =
        CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT |
        CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT |
        CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT;
    return socl_device_has_c_feature(device, feature) ? all : 0;
}

/* The compiler packs work-items into SIMD lanes, so it prefers kernels written with scalars. */
#define VECTOR_WIDTHS(name, type, present)                                                         \
    FACT(CL_DEVICE_PREFERRED_VECTOR_WIDTH_##name, cl_uint, (present) ? 1 : 0),                     \
        FACT(CL_DEVICE_NATIVE_VECTOR_WIDTH_##name, cl_uint,                                        \
             (present) ? CLAMP(device->target.vector_bits / 8 / sizeof(type), 1, 16) : 0)

static cl_int answer_own_facts(socl_query query, const socl_device *device)
{
    const streamocl_device_info *info = &device->info;
    const gboolean is_cpu = info->kind == STREAMOCL_DEVICE_CPU;
    const gboolean fp64 = socl_device_can(device, STREAMOCL_TARGET_FP64);
    const gboolean fp16 = socl_device_can(device, STREAMOCL_TARGET_FP16);
    const cl_uint images = socl_device_can(device, STREAMOCL_TARGET_IMAGES);
    const cl_uint read_write = socl_device_has_c_feature(device, "__opencl_c_read_write_images");
    const cl_device_fp_config basic_fp = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    const cl_device_fp_config full_fp =
        basic_fp | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
    /* Without the host's libraries, float maths comes from libclc, which flushes subnormals. */
    const cl_device_fp_config flushed =
        socl_device_can(device, STREAMOCL_TARGET_HOST_LIBRARIES) ? 0 : CL_FP_DENORM;
    const cl_device_atomic_capabilities atomics = atomic_capabilities(device);
    const cl_ulong max_allocation = socl_device_max_allocation(device);
    const size_t group = info->max_group_size;
    const size_t variable = MIN(max_allocation / 4, 16 << 20);
    const gboolean shares = socl_device_shares_addresses(device);
    const cl_device_svm_capabilities svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
                                           CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
                                           CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
    const cl_device_svm_capabilities coarse =
        socl_device_can(device, SOCL_TARGET_SVM) ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0;
    const cl_bitfield usm = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL |
                            CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL |
                            CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                            CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    static const size_t sub_group_sizes[] = {1, 2, 4, 8, 16, 32, 64};

    const socl_fact facts[] = {
        FACT(CL_DEVICE_PLATFORM, cl_platform_id, socl_the_platform()),
        FACT(CL_DEVICE_TYPE, cl_device_type, device->type),
        FACT(CL_DEVICE_AVAILABLE, cl_bool, !socl_forked),
        FACT_TEXT(CL_DEVICE_NAME, device->name),
        FACT_BYTES(CL_DEVICE_UUID_KHR, device->uuid, sizeof device->uuid),
        FACT_BYTES(CL_DRIVER_UUID_KHR, device->driver_uuid, sizeof device->driver_uuid),
        FACT_TEXT(CL_DEVICE_VENDOR, info->vendor),
        FACT(CL_DEVICE_VENDOR_ID, cl_uint, info->vendor_id),
        FACT(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, info->clusters * MAX(info->cluster_cores, 1)),
        FACT(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, info->clock_mhz),
        FACT(CL_DEVICE_ADDRESS_BITS, cl_uint, device->target.pointer_bits),
        FACT(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, !socl_device_is_discrete(device)),
        FACT(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, group),
        FACT_ARRAY(CL_DEVICE_MAX_WORK_GROUP_SIZES, size_t, group, group, group),
        FACT(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, socl_device_lanes(device)),
        VECTOR_WIDTHS(CHAR, cl_char, TRUE),
        VECTOR_WIDTHS(SHORT, cl_short, TRUE),
        VECTOR_WIDTHS(INT, cl_int, TRUE),
        VECTOR_WIDTHS(LONG, cl_long, TRUE),
        VECTOR_WIDTHS(FLOAT, cl_float, TRUE),
        VECTOR_WIDTHS(DOUBLE, cl_double, fp64),
        VECTOR_WIDTHS(HALF, cl_half, fp16),
        FACT(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config,
             (full_fp & ~flushed) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        FACT(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config, fp64 ? full_fp : 0),
        FACT(CL_DEVICE_HALF_FP_CONFIG, cl_device_fp_config, fp16 ? basic_fp : 0),
        FACT(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, info->memory_bytes),
        FACT(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, max_allocation),
        FACT(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, MIN(max_allocation, 4 << 20)),
        FACT(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint, info->cache_line_bytes),
        FACT(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong, info->shared_cache_bytes),
        FACT(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type, is_cpu ? CL_GLOBAL : CL_LOCAL),
        FACT(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, info->local_memory_bytes),
        FACT(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_device_atomic_capabilities, atomics),
        FACT(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_device_atomic_capabilities,
             atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        FACT(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool,
             socl_device_has_c_feature(device, "__opencl_c_generic_address_space")),
        FACT(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool,
             socl_device_has_c_feature(device, "__opencl_c_work_group_collective_functions")),
        FACT(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, variable),
        FACT(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, variable),
        FACT(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, info->max_group_size),
        FACT_BYTES(CL_DEVICE_SUB_GROUP_SIZES_INTEL, sub_group_sizes,
                   g_bit_storage(socl_max_sub_group_size(&device->target)) * sizeof(size_t)),
        FACT(CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield,
             float_atomics(device, "__opencl_c_ext_fp16_global_atomic_add")),
        FACT(CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield,
             float_atomics(device, "__opencl_c_ext_fp32_global_atomic_add")),
        FACT(CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield,
             float_atomics(device, "__opencl_c_ext_fp64_global_atomic_add")),
        FACT(CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities, shares ? svm : coarse),
        FACT(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, cl_bitfield, shares ? usm : 0),
        FACT(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, cl_bitfield, shares ? usm : 0),
        FACT(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield, shares ? usm : 0),
        FACT(CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield, shares ? usm : 0),
        FACT(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, cl_bitfield, shares ? usm : 0),
        FACT(CL_DEVICE_IMAGE_SUPPORT, cl_bool, images),
        FACT(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint, images ? 128 : 0),
        FACT(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, cl_uint, images ? 64 : 0),
        FACT(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl_uint, read_write ? 64 : 0),
        FACT(CL_DEVICE_MAX_SAMPLERS, cl_uint, images ? 16 : 0),
        FACT(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t, images ? SOCL_MAX_IMAGE_2D : 0),
        FACT(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t, images ? SOCL_MAX_IMAGE_2D : 0),
        FACT(CL_DEVICE_IMAGE3D_MAX_WIDTH, size_t, images ? SOCL_MAX_IMAGE_3D : 0),
        FACT(CL_DEVICE_IMAGE3D_MAX_HEIGHT, size_t, images ? SOCL_MAX_IMAGE_3D : 0),
        FACT(CL_DEVICE_IMAGE3D_MAX_DEPTH, size_t, images ? SOCL_MAX_IMAGE_3D : 0),
        FACT(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint, images ? 1 : 0),
        FACT(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, images ? 1 : 0),
        FACT(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, size_t, images ? SOCL_MAX_IMAGE_LAYERS : 0),
        FACT(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, size_t, images ? SOCL_MAX_IMAGE_BUFFER : 0),
    };
    return ANSWER(query, facts);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(DEVICE, device);
    if (param_name == CL_DEVICE_EXTENSIONS || param_name == CL_DEVICE_EXTENSIONS_WITH_VERSION)
        return socl_answer_features(QUERY, device->extensions, param_name == CL_DEVICE_EXTENSIONS);
    if (param_name == CL_DEVICE_OPENCL_C_FEATURES)
        return socl_answer_features(QUERY, device->c_features, FALSE);
    if (param_name >= CL_DEVICE_PARENT_DEVICE && param_name <= CL_DEVICE_REFERENCE_COUNT)
        return socl_answer_about_partitions(QUERY, device);
    if (socl_query_depends_on_il(param_name))
        return socl_answer_il(QUERY, device);

    const socl_fact *common = socl_find_fact(common_facts, G_N_ELEMENTS(common_facts), param_name);
    return common ? socl_answer(QUERY, common) : answer_own_facts(QUERY, device);
}

cl_int socl_select_devices(cl_device_type type, socl_device_list *chosen)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    /* CL_DEVICE_TYPE_ALL has 32 bits set, but some programs set all 64. */
    gboolean is_all = (type & CL_DEVICE_TYPE_ALL) == CL_DEVICE_TYPE_ALL;
    REQUIRE(is_all || (type != 0 && !(type & ~known)), CL_INVALID_DEVICE_TYPE,
            "0x%lx is not a device type", type);

    socl_the_platform();
    const socl_device_list *devices = socl_platform_devices();
    *chosen = (socl_device_list){0};
    for (cl_uint i = 0; i < devices->count; i++) {
        if (type & (devices->items[i]->answers | (i == 0 ? CL_DEVICE_TYPE_DEFAULT : 0)))
            chosen->items[chosen->count++] = devices->items[i];
    }
    gboolean could_pose = devices->count > 0 && (type & CL_DEVICE_TYPE_GPU);
    REQUIRE(chosen->count > 0, CL_DEVICE_NOT_FOUND, "no device has the type 0x%lx%s", type,
            could_pose ? "; STREAMOCL_DEVICE_TYPE=gpu answers requests for a GPU" : "");
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    ENTER();
    if (platform)
        REQUIRE_VALID(PLATFORM, platform);
    REQUIRE(devices ? num_entries > 0 : num_devices != NULL, CL_INVALID_VALUE,
            "there is no room for an answer");

    socl_device_list chosen = {0};
    cl_int status = socl_select_devices(device_type, &chosen);
    if (devices)
        memcpy(devices, chosen.items, MIN(num_entries, chosen.count) * sizeof(cl_device_id));
    if (num_devices)
        *num_devices = chosen.count;
    return status;
}
