/* The clCommand functions. Each makes a request that names its command buffer, and then goes the
 * way of its clEnqueue twin. */
#include "api/command_buffer.h"
#include "api/image.h"
#include "api/launch.h"
#include "api/shared_memory.h"

/* The parameters that all of them have. */
typedef struct {
    cl_command_buffer_khr buffer;
    cl_command_queue queue;
    const cl_properties *properties;
    cl_uint wait_count;
    const cl_sync_point_khr *waits;
    cl_sync_point_khr *sync_point;
    cl_mutable_command_khr *handle;
} recording_call;

#define CALL                                                                                       \
    ((recording_call){command_buffer, command_queue, properties, num_sync_points_in_wait_list,     \
                      sync_point_wait_list, sync_point, mutable_handle})

static cl_int make_request(const recording_call *call, cl_command_type type, socl_request *request)
{
    REQUIRE_VALID(COMMAND_BUFFER, call->buffer);
    REQUIRE(!call->queue, CL_INVALID_COMMAND_QUEUE,
            "a command buffer has one queue, and its commands must name none");
    REQUIRE(!call->buffer->is_final, CL_INVALID_OPERATION, "the command buffer has been finalised");
    REQUIRE((call->wait_count > 0) == (call->waits != NULL), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "the wait list is %s but its length is %u", call->waits ? "given" : "NULL",
            call->wait_count);
    for (cl_uint i = 0; i < call->wait_count; i++)
        REQUIRE(call->waits[i] > 0 && call->waits[i] <= call->buffer->length,
                CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                "entry %u of the wait list is not a sync point of this command buffer", i);
    if (type != CL_COMMAND_NDRANGE_KERNEL) {
        REQUIRE(!call->properties || !*call->properties, CL_INVALID_VALUE,
                "property 0x%lx is unknown", *call->properties);
        REQUIRE(!call->handle, CL_INVALID_VALUE, "only a launch has a mutable handle");
    }
    *request = (socl_request){.queue = call->buffer->queue,
                              .type = type,
                              .recorder = call->buffer,
                              .sync_point = call->sync_point};
    return CL_SUCCESS;
}

/* Begins an entry point, and declares its `request`. */
#define BEGIN_RECORDING(name, type)                                                                \
    socl_request request;                                                                          \
    ENTER_AS(name);                                                                                \
    TRY(make_request(&CALL, type, &request))

cl_int socl_record(const socl_request *request, socl_recorded *recorded)
{
    cl_uint sync_point = socl_command_buffer_add(request->recorder, recorded);
    REQUIRE(sync_point != 0, CL_INVALID_OPERATION, "another thread has finalised the buffer");
    if (request->sync_point)
        *request->sync_point = sync_point;
    return CL_SUCCESS;
}

cl_int socl_clCommandBarrierWithWaitListKHR(RECORDING_HEAD, RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandBarrierWithWaitListKHR, CL_COMMAND_BARRIER);
    return socl_record(&request, socl_record_barrier());
}

/* ---- Transfers ---- */

cl_int socl_clCommandCopyBufferKHR(RECORDING_HEAD, cl_mem src_buffer, cl_mem dst_buffer,
                                   size_t src_offset, size_t dst_offset, size_t size,
                                   RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandCopyBufferKHR, CL_COMMAND_COPY_BUFFER);
    return socl_copy_buffer(&request, src_buffer, dst_buffer, src_offset, dst_offset, size);
}

cl_int socl_clCommandCopyBufferRectKHR(RECORDING_HEAD, cl_mem src_buffer, cl_mem dst_buffer,
                                       const size_t *src_origin, const size_t *dst_origin,
                                       const size_t *region, size_t src_row_pitch,
                                       size_t src_slice_pitch, size_t dst_row_pitch,
                                       size_t dst_slice_pitch, RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandCopyBufferRectKHR, CL_COMMAND_COPY_BUFFER_RECT);
    return socl_copy_buffer_rect(
        &request, src_buffer, (socl_rect_side){src_origin, src_row_pitch, src_slice_pitch},
        dst_buffer, (socl_rect_side){dst_origin, dst_row_pitch, dst_slice_pitch}, region);
}

cl_int socl_clCommandCopyBufferToImageKHR(RECORDING_HEAD, cl_mem src_buffer, cl_mem dst_image,
                                          size_t src_offset, const size_t *dst_origin,
                                          const size_t *region, RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandCopyBufferToImageKHR, CL_COMMAND_COPY_BUFFER_TO_IMAGE);
    return socl_copy_with_buffer(&request, dst_image, dst_origin, region, src_buffer, src_offset);
}

cl_int socl_clCommandCopyImageKHR(RECORDING_HEAD, cl_mem src_image, cl_mem dst_image,
                                  const size_t *src_origin, const size_t *dst_origin,
                                  const size_t *region, RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandCopyImageKHR, CL_COMMAND_COPY_IMAGE);
    return socl_copy_image(&request, src_image, dst_image, src_origin, dst_origin, region);
}

cl_int socl_clCommandCopyImageToBufferKHR(RECORDING_HEAD, cl_mem src_image, cl_mem dst_buffer,
                                          const size_t *src_origin, const size_t *region,
                                          size_t dst_offset, RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandCopyImageToBufferKHR, CL_COMMAND_COPY_IMAGE_TO_BUFFER);
    return socl_copy_with_buffer(&request, src_image, src_origin, region, dst_buffer, dst_offset);
}

cl_int socl_clCommandFillBufferKHR(RECORDING_HEAD, cl_mem buffer, const void *pattern,
                                   size_t pattern_size, size_t offset, size_t size, RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandFillBufferKHR, CL_COMMAND_FILL_BUFFER);
    return socl_fill_buffer(&request, buffer, pattern, pattern_size, offset, size);
}

cl_int socl_clCommandFillImageKHR(RECORDING_HEAD, cl_mem image, const void *fill_color,
                                  const size_t *origin, const size_t *region, RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandFillImageKHR, CL_COMMAND_FILL_IMAGE);
    return socl_fill_image(&request, image, fill_color, origin, region);
}

cl_int socl_clCommandSVMMemcpyKHR(RECORDING_HEAD, void *dst_ptr, const void *src_ptr, size_t size,
                                  RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandSVMMemcpyKHR, CL_COMMAND_SVM_MEMCPY);
    return socl_copy_between_pointers(&request, dst_ptr, src_ptr, size);
}

cl_int socl_clCommandSVMMemFillKHR(RECORDING_HEAD, void *svm_ptr, const void *pattern,
                                   size_t pattern_size, size_t size, RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandSVMMemFillKHR, CL_COMMAND_SVM_MEMFILL);
    return socl_fill_at_pointer(&request, svm_ptr, pattern, pattern_size, size);
}

/* ---- Launches ---- */

static cl_int check_launch_properties(const socl_command_buffer *buffer,
                                      const cl_properties *properties, gboolean has_local_size,
                                      cl_bitfield *updatable)
{
    cl_properties asserts = 0;
    *updatable = SOCL_UPDATABLE_FIELDS;
    for (const cl_properties *item = properties; item && *item; item += 2) {
        REQUIRE((item[0] == CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR ||
                 item[0] == CL_MUTABLE_DISPATCH_ASSERTS_KHR) &&
                    !socl_property_is_repeated(properties, item),
                CL_INVALID_VALUE, "property 0x%lx is unknown or given twice", item[0]);
        *(item[0] == CL_MUTABLE_DISPATCH_ASSERTS_KHR ? &asserts : updatable) = item[1];
    }
    REQUIRE(!(*updatable & ~(cl_bitfield)SOCL_UPDATABLE_FIELDS), CL_INVALID_VALUE,
            "0x%lx is not a set of updatable fields", *updatable);
    TRY(socl_check_asserts(asserts));
    REQUIRE(has_local_size || (!asserts && !buffer->needs_local_sizes), CL_INVALID_VALUE,
            "a promise about the number of work-groups needs a local size");
    return CL_SUCCESS;
}

cl_int socl_clCommandNDRangeKernelKHR(RECORDING_HEAD, cl_kernel kernel, cl_uint work_dim,
                                      const size_t *global_work_offset,
                                      const size_t *global_work_size, const size_t *local_work_size,
                                      RECORDING_TAIL)
{
    BEGIN_RECORDING(clCommandNDRangeKernelKHR, CL_COMMAND_NDRANGE_KERNEL);
    cl_bitfield updatable = 0;
    TRY(check_launch_properties(command_buffer, properties, local_work_size != NULL, &updatable));

    socl_launch_settings settings = {.is_complete = TRUE};
    gboolean may_be_completed =
        command_buffer->is_mutable && (updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR);
    TRY(socl_check_launch(
        request.queue, kernel,
        (socl_sizes){work_dim, global_work_offset, global_work_size, local_work_size},
        &settings.range, may_be_completed ? &settings.is_complete : NULL));

    settings.kernel = socl_kernel_clone(kernel);
    socl_recorded *recorded = socl_record_launch(kernel, &settings, updatable, properties);
    TRY(socl_record(&request, recorded));
    if (mutable_handle)
        *mutable_handle = recorded;
    return CL_SUCCESS;
}
