#include "api/launch.h"

#include "api/newer.h"
#include "core/launch.h"
#include "core/shared_memory.h"
#include "util/error.h"

static gboolean can_reach(const socl_device *device, socl_context *context, const void *pointer)
{
    if (!pointer || socl_device_shares_addresses(device))
        return TRUE;
    g_autoptr(socl_mem) mem = socl_shared_memory_find(context, pointer);
    return mem && socl_device_can(device, SOCL_TARGET_SVM);
}

static cl_int check_arguments(const socl_kernel *kernel, const socl_device_kernel *device_kernel,
                              gboolean *is_complete)
{
    const socl_kernel_info *info = kernel->info;
    gboolean all_are_set = TRUE;
    for (cl_uint i = 0; i < info->arg_count; i++) {
        all_are_set &= kernel->args[i].is_set;
        REQUIRE(all_are_set || is_complete, CL_INVALID_KERNEL_ARGS,
                "argument %u (%s) of %s has not been set", i, info->args[i].name, info->name);
        REQUIRE(!socl_arg_is_stale(&kernel->args[i]), CL_INVALID_KERNEL_ARGS,
                "the memory object for argument %u (%s) of %s has been released", i,
                info->args[i].name, info->name);
        REQUIRE(can_reach(device_kernel->device, kernel->program->context, kernel->args[i].pointer),
                CL_INVALID_OPERATION,
                "argument %u (%s) of %s points to memory that %s cannot reach", i,
                info->args[i].name, info->name, device_kernel->device->name);
    }
    if (is_complete)
        *is_complete = all_are_set;
    uint64_t needed = socl_kernel_local_bytes(kernel, device_kernel);
    uint64_t available = device_kernel->device->info.local_memory_bytes;
    REQUIRE(needed <= available, CL_OUT_OF_RESOURCES,
            "%s needs %lu bytes of local memory, and the device has %lu", info->name, needed,
            available);
    return CL_SUCCESS;
}

/* A NULL size is an empty range since OpenCL 2.1. */
static cl_int check_global_range(const socl_device *device, const size_t *offset,
                                 const size_t *size, streamocl_range *range)
{
    uint64_t limit = UINT64_MAX >> (64 - device->target.pointer_bits);
    uint64_t items = 1;
    for (cl_uint i = 0; i < 3; i++) {
        gboolean used = i < range->dimensions;
        range->global_size[i] = !used ? 1 : size ? size[i] : 0;
        range->global_offset[i] = used && offset ? offset[i] : 0;
        REQUIRE(g_uint64_checked_mul(&items, items, range->global_size[i]) && items <= limit,
                CL_INVALID_GLOBAL_WORK_SIZE, "the range has more work-items than a size_t counts");
        REQUIRE(range->global_offset[i] <= limit - range->global_size[i], CL_INVALID_GLOBAL_OFFSET,
                "offset %lu takes dimension %u beyond a size_t", range->global_offset[i], i);
    }
    return CL_SUCCESS;
}

/* Leaves the local size at zeros if the runtime may choose it. */
static cl_int check_local_size(const socl_device_kernel *device_kernel, const size_t *given,
                               streamocl_range *range)
{
    const uint64_t *required = device_kernel->info->required_local_size;
    if (!given && !required[0])
        return CL_SUCCESS;

    uint64_t *local = range->local_size;
    uint64_t limit = device_kernel->device->info.max_group_size;
    for (cl_uint i = 0; i < 3; i++) {
        local[i] = !given ? required[i] : i < range->dimensions ? given[i] : 1;
        REQUIRE(!required[0] || local[i] == required[i], CL_INVALID_WORK_GROUP_SIZE,
                "%s requires work-groups of %lu x %lu x %lu", device_kernel->info->name,
                required[0], required[1], required[2]);
        REQUIRE(local[i] <= limit, CL_INVALID_WORK_ITEM_SIZE,
                "local size %lu in dimension %u exceeds %lu", local[i], i, limit);
        REQUIRE(local[i] > 0 && (range->global_size[i] % local[i] == 0 ||
                                 device_kernel->info->allows_non_uniform),
                CL_INVALID_WORK_GROUP_SIZE,
                "local size %lu does not divide global size %lu in dimension %u", local[i],
                range->global_size[i], i);
    }
    REQUIRE(local[0] * local[1] * local[2] <= limit, CL_INVALID_WORK_GROUP_SIZE,
            "a work-group of %lu x %lu x %lu exceeds %lu work-items", local[0], local[1], local[2],
            limit);
    return CL_SUCCESS;
}

cl_int socl_check_launch(const socl_queue *queue, cl_kernel kernel, socl_sizes sizes,
                         streamocl_range *range, gboolean *is_complete)
{
    REQUIRE_VALID(KERNEL, kernel);
    REQUIRE(kernel->program->context == queue->context, CL_INVALID_CONTEXT,
            "the kernel and the queue belong to different contexts");
    const socl_device_kernel *device_kernel = kernel->device_kernels[queue->device_index];
    REQUIRE(device_kernel, CL_INVALID_PROGRAM_EXECUTABLE, "%s has not been built for %s",
            kernel->info->name, queue->device->name);
    REQUIRE(sizes.dimensions >= 1 && sizes.dimensions <= 3, CL_INVALID_WORK_DIMENSION,
            "a range has 1 to 3 dimensions, not %u", sizes.dimensions);

    *range = (streamocl_range){.dimensions = sizes.dimensions};
    TRY(check_arguments(kernel, device_kernel, is_complete));
    TRY(check_global_range(queue->device, sizes.offset, sizes.global, range));
    return check_local_size(device_kernel, sizes.local, range);
}

cl_int socl_reject_launch(const char *name, const GError *error)
{
    REQUIRE(!g_error_matches(error, SOCL_ERROR, SOCL_ERROR_DEVICE_MEMORY),
            CL_MEM_OBJECT_ALLOCATION_FAILURE, "%s: %s", name, error->message);
    return REJECT(CL_OUT_OF_RESOURCES, "%s: %s", name, error->message);
}

static cl_int launch(const socl_request *request, cl_kernel kernel, socl_sizes sizes)
{
    streamocl_range range;
    TRY(socl_check_request(request));
    TRY(socl_check_launch(request->queue, kernel, sizes, &range, NULL));
    g_autoptr(GError) error = NULL;
    return socl_enqueue_launch(request, kernel, range, &error)
               ? CL_SUCCESS
               : socl_reject_launch(kernel->info->name, error);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return launch(&REQUEST(CL_COMMAND_NDRANGE_KERNEL, FALSE), kernel,
                  (socl_sizes){work_dim, global_work_offset, global_work_size, local_work_size});
}

cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel,
                     cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                     cl_event *event)
{
    ENTER();
    const size_t one = 1;
    return launch(&REQUEST(CL_COMMAND_TASK, FALSE), kernel, (socl_sizes){1, NULL, &one, &one});
}

/* The answer is what a launch without a local size gets. */
cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue command_queue, cl_kernel kernel,
                                         cl_uint work_dim, const size_t *global_work_offset,
                                         const size_t *global_work_size,
                                         size_t *suggested_local_work_size)
{
    ENTER();
    streamocl_range range;
    REQUIRE_VALID(QUEUE, command_queue);
    TRY(socl_check_launch(command_queue, kernel,
                          (socl_sizes){work_dim, global_work_offset, global_work_size, NULL},
                          &range, NULL));
    REQUIRE(!socl_range_is_empty(&range), CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
    REQUIRE(suggested_local_work_size, CL_INVALID_VALUE, "there is no room for an answer");
    socl_complete_range(kernel->device_kernels[command_queue->device_index], &range);
    for (cl_uint i = 0; i < work_dim; i++)
        suggested_local_work_size[i] = range.local_size[i];
    return CL_SUCCESS;
}
