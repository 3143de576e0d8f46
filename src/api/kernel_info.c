/* The queries about kernels. */
#include "api/api.h"

#include "core/kernel.h"

#include <string.h>

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(KERNEL, kernel);
    const socl_fact facts[] = {
        FACT_TEXT(CL_KERNEL_FUNCTION_NAME, kernel->info->name),
        FACT(CL_KERNEL_NUM_ARGS, cl_uint, kernel->info->arg_count),
        FACT(CL_KERNEL_REFERENCE_COUNT, cl_uint, kernel->object.handles),
        FACT(CL_KERNEL_CONTEXT, cl_context, kernel->program->context),
        FACT(CL_KERNEL_PROGRAM, cl_program, kernel->program),
        FACT_TEXT(CL_KERNEL_ATTRIBUTES, kernel->info->attributes),
    };
    return ANSWER(QUERY, facts);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint arg_indx, cl_kernel_arg_info param_name,
                          size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    static const cl_kernel_arg_address_qualifier address_spaces[] = {
        [SOCL_ARG_VALUE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
        [SOCL_ARG_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [SOCL_ARG_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
        [SOCL_ARG_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
        [SOCL_ARG_IMAGE] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [SOCL_ARG_SAMPLER] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
    };
    ENTER();
    TRY(socl_check_arg_index(kernel, arg_indx));
    REQUIRE(kernel->info->publishes_args, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the kernel was not compiled with -cl-kernel-arg-info");
    const socl_arg_info *arg = &kernel->info->args[arg_indx];
    const socl_fact facts[] = {
        FACT(CL_KERNEL_ARG_ADDRESS_QUALIFIER, cl_kernel_arg_address_qualifier,
             address_spaces[arg->kind]),
        FACT(CL_KERNEL_ARG_ACCESS_QUALIFIER, cl_kernel_arg_access_qualifier, arg->access_qualifier),
        FACT_TEXT(CL_KERNEL_ARG_TYPE_NAME, arg->type_name),
        FACT(CL_KERNEL_ARG_TYPE_QUALIFIER, cl_kernel_arg_type_qualifier, arg->type_qualifiers),
        FACT_TEXT(CL_KERNEL_ARG_NAME, arg->name),
    };
    return ANSWER(QUERY, facts);
}

static cl_int find_device_kernel(cl_kernel kernel, cl_device_id device,
                                 const socl_device_kernel **found)
{
    REQUIRE_VALID(KERNEL, kernel);
    const socl_program *program = kernel->program;
    if (!device && program->devices.count == 1)
        device = program->devices.items[0];
    int index = socl_device_list_find(&program->context->devices, device);
    REQUIRE(index >= 0 && kernel->device_kernels[index], CL_INVALID_DEVICE,
            "the device is not one that the kernel was built for");
    *found = kernel->device_kernels[index];
    return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    const socl_device_kernel *device_kernel = NULL;
    TRY(find_device_kernel(kernel, device, &device_kernel));
    const uint64_t *required = device_kernel->info->required_local_size;
    const socl_fact facts[] = {
        FACT(CL_KERNEL_WORK_GROUP_SIZE, size_t, socl_device_kernel_max_group_size(device_kernel)),
        FACT_ARRAY(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, size_t, required[0], required[1],
                   required[2]),
        FACT(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, socl_kernel_local_bytes(kernel, device_kernel)),
        FACT(CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong, device_kernel->traits->private_bytes),
        FACT(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t,
             socl_device_lanes(device_kernel->device)),
        FACT(CL_KERNEL_SPILL_MEM_SIZE_INTEL, cl_ulong, 0),
    };
    return ANSWER(QUERY, facts);
}

static gboolean is_local_size(size_t bytes)
{
    return bytes % sizeof(size_t) == 0 && bytes / sizeof(size_t) - 1 < 3;
}

static cl_int answer_for_local_size(socl_query query, size_t width, size_t bytes, const void *input)
{
    REQUIRE(input && is_local_size(bytes), CL_INVALID_VALUE, "the input is not a local size");
    size_t local[3] = {1, 1, 1};
    memcpy(local, input, bytes);
    const socl_fact facts[] = {
        FACT(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, size_t, width),
        FACT(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, size_t,
             ((local[0] * local[1] * local[2]) + width - 1) / width),
    };
    return ANSWER(query, facts);
}

static cl_int answer_for_count(socl_query query, size_t width, size_t most_items, size_t bytes,
                               const void *input)
{
    size_t count;
    REQUIRE(input && bytes == sizeof count, CL_INVALID_VALUE, "the input is not a size_t");
    REQUIRE(!query.value || query.capacity >= sizeof count, CL_INVALID_VALUE,
            "there is no room for a local size");
    memcpy(&count, input, sizeof count);
    size_t fits = count > 0 && count <= most_items / width;
    size_t local[3] = {fits * count * width, fits, fits};
    size_t dimensions = query.value ? MIN(query.capacity / sizeof count, 3) : 3;
    return socl_answer(query, &(socl_fact)FACT_BYTES(query.name, local, dimensions * sizeof count));
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                               cl_kernel_sub_group_info param_name, size_t input_value_size,
                               const void *input_value, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    ENTER();
    const socl_device_kernel *device_kernel = NULL;
    TRY(find_device_kernel(kernel, device, &device_kernel));
    size_t width = socl_sub_group_size(&device_kernel->device->target, device_kernel->info);
    size_t most_items = socl_device_kernel_max_group_size(device_kernel);
    if (param_name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE ||
        param_name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)
        return answer_for_local_size(QUERY, width, input_value_size, input_value);
    if (param_name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT)
        return answer_for_count(QUERY, width, most_items, input_value_size, input_value);
    const socl_fact facts[] = {
        FACT(CL_KERNEL_MAX_NUM_SUB_GROUPS, size_t, (most_items + width - 1) / width),
        FACT(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, size_t, 0),
        FACT(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, size_t,
             device_kernel->info->required_sub_group_size),
    };
    return ANSWER(QUERY, facts);
}
