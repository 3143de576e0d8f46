/* Shared virtual memory: coarse-grained, fine-grained, and the system's own. */
#include "api/shared_memory.h"
#include "core/kernel.h"
#include "core/shared_memory.h"
#include "core/wait.h"

#include <string.h>

typedef void CL_CALLBACK free_fn(cl_command_queue queue, cl_uint count, void *pointers[],
                                 void *data);

cl_int socl_check_sharing(const socl_context *context)
{
    REQUIRE(socl_context_can(context, SOCL_TARGET_SVM), CL_INVALID_OPERATION,
            "no device of the context has shared virtual memory");
    return CL_SUCCESS;
}

static cl_int check_fine_sharing(const socl_context *context)
{
    REQUIRE(socl_context_can(context, STREAMOCL_TARGET_HOST_ADDRESSES), CL_INVALID_OPERATION,
            "no device of the context has fine-grained shared virtual memory");
    return CL_SUCCESS;
}

cl_int socl_check_sharing_request(const socl_request *request)
{
    TRY(socl_check_request(request));
    REQUIRE(socl_device_can(request->queue->device, SOCL_TARGET_SVM), CL_INVALID_OPERATION,
            "%s has no shared virtual memory", request->queue->device->name);
    return CL_SUCCESS;
}

/* ---- Allocations ---- */

cl_int socl_allocate_shared(socl_context *context, size_t size, cl_uint alignment,
                            socl_sharing sharing, void **pointer)
{
    TRY(sharing.is_fine ? check_fine_sharing(context) : socl_check_sharing(context));
    REQUIRE((alignment & (alignment - 1)) == 0 && alignment <= STREAMOCL_ALIGNMENT,
            CL_INVALID_VALUE, "alignment %u is not a power of two up to %d", alignment,
            STREAMOCL_ALIGNMENT);
    uint64_t limit = socl_context_max_allocation(context);
    REQUIRE(size > 0 && size <= limit, CL_INVALID_BUFFER_SIZE,
            "an allocation has 1 to %lu bytes, not %zu", limit, size);
    g_autoptr(GError) error = NULL;
    *pointer = socl_shared_memory_new(context, size, sharing, &error);
    REQUIRE(*pointer, CL_OUT_OF_RESOURCES, "%s", error->message);
    return CL_SUCCESS;
}

static cl_int allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment,
                       void **pointer)
{
    const cl_svm_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    gboolean is_fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
    REQUIRE_VALID(CONTEXT, context);
    REQUIRE(
        !(flags & ~(access | (is_fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS : 0))),
        CL_INVALID_VALUE, "0x%lx is not a set of flags for shared virtual memory", flags);
    TRY(socl_check_mem_flags(flags & access));
    return socl_allocate_shared(context, size, alignment,
                                (socl_sharing){.is_shared = TRUE, .is_fine = is_fine}, pointer);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    ENTER();
    void *pointer = NULL;
    allocate(context, flags, size, alignment, &pointer);
    return pointer;
}

cl_int socl_free_shared(cl_context context, const void *pointer, gboolean blocking)
{
    REQUIRE_VALID(CONTEXT, context);
    if (!pointer)
        return CL_SUCCESS;
    socl_mem *mem = socl_shared_memory_take(context, pointer);
    REQUIRE(mem, CL_INVALID_VALUE, "%p is not an allocation of this context", pointer);
    if (blocking)
        socl_wait_for_users(mem);
    socl_mem_release(mem);
    return CL_SUCCESS;
}

void clSVMFree(cl_context context, void *svm_pointer)
{
    ENTER();
    socl_free_shared(context, svm_pointer, FALSE);
}

typedef struct {
    free_fn *function;
    void *data;
    cl_uint count;
    void *pointers[];
} pending_free;

static void CL_CALLBACK call_free(cl_event event, cl_int status, void *data)
{
    g_autofree pending_free *pending = data;
    if (status == CL_COMPLETE)
        pending->function(event->queue, pending->count, pending->pointers, pending->data);
}

static cl_int enqueue_own_free(socl_request request, cl_uint count, void *const *pointers,
                               free_fn *function, void *data)
{
    TRY(socl_check_callback(TRUE));
    cl_event *wanted = request.event;
    cl_event event = NULL;
    request.event = &event;
    socl_enqueue(&request, NULL);
    pending_free *pending = g_malloc(sizeof *pending + (count * sizeof *pointers));
    *pending = (pending_free){function, data, count};
    if (count != 0)
        memcpy((void *)pending->pointers, (const void *)pointers, count * sizeof *pointers);
    socl_event_add_callback(event, CL_COMPLETE, call_free, pending);
    if (wanted)
        *wanted = event;
    else
        socl_release(event);
    return CL_SUCCESS;
}

/* The command keeps the memory until its turn, so the allocations can go at once, as buffers do. */
cl_int clEnqueueSVMFree(cl_command_queue command_queue, cl_uint num_svm_pointers,
                        void *svm_pointers[], free_fn *pfn_free_func, void *user_data,
                        cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                        cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_SVM_FREE, FALSE);
    TRY(socl_check_sharing_request(&request));
    REQUIRE((num_svm_pointers != 0) == (svm_pointers != NULL), CL_INVALID_VALUE,
            "the list of pointers is %s but its length is %u", svm_pointers ? "given" : "NULL",
            num_svm_pointers);
    if (pfn_free_func)
        return enqueue_own_free(request, num_svm_pointers, svm_pointers, pfn_free_func, user_data);

    g_autofree socl_mem **mems = g_new(socl_mem *, num_svm_pointers);
    for (cl_uint i = 0; i < num_svm_pointers; i++)
        mems[i] = socl_shared_memory_take(command_queue->context, svm_pointers[i]);
    socl_enqueue_touch(&request, mems, num_svm_pointers);
    for (cl_uint i = 0; i < num_svm_pointers; i++)
        g_clear_pointer(&mems[i], socl_mem_release);
    return CL_SUCCESS;
}

/* ---- Transfers ---- */

static cl_int check_extent(const socl_request *request, const void *pointer, size_t size)
{
    REQUIRE(pointer, CL_INVALID_VALUE, "a pointer is NULL");
    g_autoptr(socl_mem) mem = socl_shared_memory_find(request->queue->context, pointer);
    REQUIRE(!mem || size <= mem->desc.size - socl_shared_offset(mem, pointer), CL_INVALID_VALUE,
            "%zu bytes at %p do not fit in its allocation", size, pointer);
    return CL_SUCCESS;
}

cl_int socl_copy_between_pointers(const socl_request *request, void *target, const void *source,
                                  size_t size)
{
    TRY(socl_check_sharing_request(request));
    if (size != 0) {
        TRY(check_extent(request, target, size));
        TRY(check_extent(request, source, size));
    }
    uintptr_t distance =
        MAX((uintptr_t)target, (uintptr_t)source) - MIN((uintptr_t)target, (uintptr_t)source);
    REQUIRE(distance >= size, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    socl_rect all = socl_linear_rect(0, size);
    return socl_accept_copy(request, &(socl_place){.host = target, .rect = all},
                            &(socl_place){.host = source, .rect = all});
}

cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void *dst_ptr,
                          const void *src_ptr, size_t size, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return socl_copy_between_pointers(&REQUEST(CL_COMMAND_SVM_MEMCPY, blocking_copy), dst_ptr,
                                      src_ptr, size);
}

cl_int socl_fill_at_pointer(const socl_request *request, void *target, const void *pattern,
                            size_t pattern_size, size_t size)
{
    TRY(socl_check_sharing_request(request));
    if (size != 0)
        TRY(check_extent(request, target, size));
    TRY(socl_check_pattern(pattern, pattern_size, (uintptr_t)target, size));
    socl_place place = {.host = target, .rect = socl_linear_rect(0, size)};
    return socl_accept_fill(request, &place, pattern, pattern_size);
}

cl_int clEnqueueSVMMemFill(cl_command_queue command_queue, void *svm_ptr, const void *pattern,
                           size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return socl_fill_at_pointer(&REQUEST(CL_COMMAND_SVM_MEMFILL, FALSE), svm_ptr, pattern,
                                pattern_size, size);
}

/* The host may use all other memory without a mapping. */
static gboolean needs_mapping(const socl_mem *mem)
{
    return mem && !mem->desc.sharing.is_fine;
}

cl_int clEnqueueSVMMap(cl_command_queue command_queue, cl_bool blocking_map, cl_map_flags flags,
                       void *svm_ptr, size_t size, cl_uint num_events_in_wait_list,
                       const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_SVM_MAP, blocking_map);
    TRY(socl_check_sharing_request(&request));
    TRY(check_extent(&request, svm_ptr, size));
    REQUIRE(size > 0, CL_INVALID_VALUE, "the size is 0");
    TRY(socl_check_map_flags(flags));
    g_autoptr(socl_mem) mem = socl_shared_memory_find(command_queue->context, svm_ptr);
    if (!needs_mapping(mem))
        return socl_enqueued(socl_enqueue(&request, NULL));
    socl_place place = {mem, .rect = socl_linear_rect(socl_shared_offset(mem, svm_ptr), size)};
    return socl_enqueued(socl_enqueue_map(&request, &place, flags) != NULL);
}

cl_int clEnqueueSVMUnmap(cl_command_queue command_queue, void *svm_ptr,
                         cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                         cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_SVM_UNMAP, FALSE);
    TRY(socl_check_sharing_request(&request));
    REQUIRE(svm_ptr, CL_INVALID_VALUE, "the pointer is NULL");
    g_autoptr(socl_mem) mem = socl_shared_memory_find(command_queue->context, svm_ptr);
    REQUIRE(needs_mapping(mem) ? socl_enqueue_unmap(&request, mem, svm_ptr)
                               : socl_enqueue(&request, NULL),
            CL_INVALID_VALUE, "%p has not been mapped", svm_ptr);
    return CL_SUCCESS;
}

/* There is only one copy, so a migration only keeps order. */
cl_int clEnqueueSVMMigrateMem(cl_command_queue command_queue, cl_uint num_svm_pointers,
                              const void **svm_pointers, const size_t *sizes,
                              cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_SVM_MIGRATE_MEM, FALSE);
    TRY(socl_check_sharing_request(&request));
    REQUIRE(num_svm_pointers > 0 && svm_pointers, CL_INVALID_VALUE,
            "the list of pointers is empty");
    TRY(socl_check_migration_flags(flags));
    for (cl_uint i = 0; i < num_svm_pointers; i++)
        TRY(check_extent(&request, svm_pointers[i], sizes ? sizes[i] : 0));
    return socl_enqueued(socl_enqueue(&request, NULL));
}

/* ---- Kernels ---- */

cl_int socl_set_pointer_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    REQUIRE_VALID(KERNEL, kernel);
    TRY(socl_check_sharing(kernel->program->context));
    TRY(socl_check_arg_index(kernel, index));
    const socl_arg_info *info = &kernel->info->args[index];
    REQUIRE(info->kind == SOCL_ARG_GLOBAL || info->kind == SOCL_ARG_CONSTANT, CL_INVALID_ARG_VALUE,
            "argument %u (%s) of %s is not a pointer to global or constant memory", index,
            info->name, kernel->info->name);
    socl_kernel_set_pointer(kernel, index, pointer);
    return CL_SUCCESS;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    ENTER();
    return socl_set_pointer_argument(kernel, arg_index, arg_value);
}

/* All of these tell what a kernel may reach through pointers in memory. The compiler sees whether
 * it follows any, and such a kernel may then reach everything. */
cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info param_name,
                           size_t param_value_size, const void *param_value)
{
    ENTER();
    REQUIRE_VALID(KERNEL, kernel);
    cl_bool is_allowed;
    switch (param_name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        TRY(socl_check_sharing(kernel->program->context));
        REQUIRE((param_value || param_value_size == 0) && param_value_size % sizeof(void *) == 0,
                CL_INVALID_VALUE, "the value is not a list of pointers");
        return CL_SUCCESS;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        REQUIRE(param_value && param_value_size == sizeof(cl_bool), CL_INVALID_VALUE,
                "the value is not a cl_bool");
        memcpy(&is_allowed, param_value, sizeof is_allowed);
        return is_allowed ? check_fine_sharing(kernel->program->context) : CL_SUCCESS;
    default:
        return REJECT(CL_INVALID_VALUE, "0x%x is not a setting of kernels", param_name);
    }
}
