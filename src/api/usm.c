/* cl_intel_unified_shared_memory, which is another way to ask for shared virtual memory. Device
 * allocations are coarse-grained, and the others are fine-grained. */
#include "api/shared_memory.h"
#include "core/shared_memory.h"

static cl_int check_properties(const cl_mem_properties_intel *list, socl_sharing *sharing)
{
    const cl_mem_alloc_flags_intel placements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    const cl_mem_alloc_flags_intel known =
        CL_MEM_ALLOC_WRITE_COMBINED_INTEL |
        (sharing->type == CL_MEM_TYPE_SHARED_INTEL ? placements : 0);
    for (const cl_mem_properties_intel *item = list; item && *item; item += 2) {
        REQUIRE(*item == CL_MEM_ALLOC_FLAGS_INTEL && !socl_property_is_repeated(list, item),
                CL_INVALID_PROPERTY, "property 0x%lx is unknown or repeated", *item);
        REQUIRE(!(item[1] & ~known) && (item[1] & placements) != placements, CL_INVALID_PROPERTY,
                "0x%lx is not a set of flags for this allocation", item[1]);
        sharing->flags = item[1];
    }
    return CL_SUCCESS;
}

static cl_int allocate(cl_context context, socl_sharing sharing,
                       const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                       void **pointer)
{
    REQUIRE_VALID(CONTEXT, context);
    if (sharing.device || sharing.type == CL_MEM_TYPE_DEVICE_INTEL) {
        REQUIRE(sharing.device && socl_device_list_find(&context->devices, sharing.device) >= 0,
                CL_INVALID_DEVICE, "the device is not one of the context's");
        REQUIRE(socl_device_shares_addresses(sharing.device), CL_INVALID_OPERATION,
                "%s does not share the host's addresses", sharing.device->name);
    }
    TRY(check_properties(properties, &sharing));
    sharing.is_shared = TRUE;
    sharing.is_fine = sharing.type != CL_MEM_TYPE_DEVICE_INTEL;
    return socl_allocate_shared(context, size, alignment, sharing, pointer);
}

static void *allocate_as(cl_unified_shared_memory_type_intel type, cl_context context,
                         cl_device_id device, const cl_mem_properties_intel *properties,
                         size_t size, cl_uint alignment, cl_int *errcode_ret)
{
    void *pointer = NULL;
    socl_set_status(errcode_ret, allocate(context, (socl_sharing){.type = type, .device = device},
                                          properties, size, alignment, &pointer));
    return pointer;
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
                          size_t size, cl_uint alignment, cl_int *errcode_ret)
{
    ENTER();
    return allocate_as(CL_MEM_TYPE_HOST_INTEL, context, NULL, properties, size, alignment,
                       errcode_ret);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *errcode_ret)
{
    ENTER();
    return allocate_as(CL_MEM_TYPE_DEVICE_INTEL, context, device, properties, size, alignment,
                       errcode_ret);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *errcode_ret)
{
    ENTER();
    return allocate_as(CL_MEM_TYPE_SHARED_INTEL, context, device, properties, size, alignment,
                       errcode_ret);
}

cl_int clMemFreeINTEL(cl_context context, void *ptr)
{
    ENTER();
    return socl_free_shared(context, ptr, FALSE);
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *ptr)
{
    ENTER();
    return socl_free_shared(context, ptr, TRUE);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *ptr, cl_mem_info_intel param_name,
                              size_t param_value_size, void *param_value,
                              size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(CONTEXT, context);
    g_autoptr(socl_mem) mem = socl_shared_memory_find(context, ptr);
    gboolean is_known = mem && mem->desc.sharing.type && ptr != mem->data + mem->desc.size;
    socl_sharing sharing =
        is_known ? mem->desc.sharing : (socl_sharing){.type = CL_MEM_TYPE_UNKNOWN_INTEL};
    const socl_fact facts[] = {
        FACT(CL_MEM_ALLOC_TYPE_INTEL, cl_unified_shared_memory_type_intel, sharing.type),
        FACT(CL_MEM_ALLOC_BASE_PTR_INTEL, void *, is_known ? mem->data : NULL),
        FACT(CL_MEM_ALLOC_SIZE_INTEL, size_t, is_known ? mem->desc.size : 0),
        FACT(CL_MEM_ALLOC_DEVICE_INTEL, cl_device_id, sharing.device),
        FACT(CL_MEM_ALLOC_FLAGS_INTEL, cl_mem_alloc_flags_intel, sharing.flags),
    };
    return ANSWER(QUERY, facts);
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    ENTER();
    return socl_set_pointer_argument(kernel, arg_index, arg_value);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue command_queue, void *dst_ptr, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                             const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return socl_fill_at_pointer(&REQUEST(CL_COMMAND_MEMFILL_INTEL, FALSE), dst_ptr, pattern,
                                pattern_size, size);
}

cl_int clEnqueueMemsetINTEL(cl_command_queue command_queue, void *dst_ptr, cl_int value,
                            size_t size, cl_uint num_events_in_wait_list,
                            const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return socl_fill_at_pointer(&REQUEST(CL_COMMAND_MEMFILL_INTEL, FALSE), dst_ptr,
                                &(cl_uchar){(cl_uchar)value}, 1, size);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue command_queue, cl_bool blocking, void *dst_ptr,
                            const void *src_ptr, size_t size, cl_uint num_events_in_wait_list,
                            const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return socl_copy_between_pointers(&REQUEST(CL_COMMAND_MEMCPY_INTEL, blocking), dst_ptr, src_ptr,
                                      size);
}

/* There is only one copy, so these two only keep order. */
cl_int clEnqueueMigrateMemINTEL(cl_command_queue command_queue, G_GNUC_UNUSED const void *ptr,
                                G_GNUC_UNUSED size_t size, cl_mem_migration_flags flags,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_MIGRATEMEM_INTEL, FALSE);
    TRY(socl_check_sharing_request(&request));
    TRY(socl_check_migration_flags(flags));
    return socl_enqueued(socl_enqueue(&request, NULL));
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue command_queue, G_GNUC_UNUSED const void *ptr,
                               G_GNUC_UNUSED size_t size, cl_mem_advice_intel advice,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_MEMADVISE_INTEL, FALSE);
    TRY(socl_check_sharing_request(&request));
    REQUIRE(advice == 0, CL_INVALID_VALUE, "the extension defines no advice 0x%x", advice);
    return socl_enqueued(socl_enqueue(&request, NULL));
}
