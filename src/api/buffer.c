#include "api/memory.h"

static cl_int create_buffer(cl_context context, const cl_mem_properties *properties,
                            cl_mem_flags flags, size_t size, void *host_ptr, cl_mem *buffer)
{
    REQUIRE_VALID(CONTEXT, context);
    TRY(socl_check_mem_flags(flags));
    uint64_t limit = socl_context_max_allocation(context);
    REQUIRE(size > 0 && size <= limit, CL_INVALID_BUFFER_SIZE,
            "a buffer has 1 to %lu bytes, not %zu", limit, size);
    socl_mem_desc desc = {
        .type = CL_MEM_OBJECT_BUFFER, .flags = flags, .size = size, .host_ptr = host_ptr};
    return socl_create_mem(context, properties, &desc, buffer);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    ENTER();
    cl_mem buffer = NULL;
    socl_set_status(errcode_ret, create_buffer(context, NULL, flags, size, host_ptr, &buffer));
    return buffer;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    ENTER();
    cl_mem buffer = NULL;
    socl_set_status(errcode_ret,
                    create_buffer(context, properties, flags, size, host_ptr, &buffer));
    return buffer;
}

static cl_int check_bounds(const socl_mem *buffer, size_t offset, size_t size)
{
    REQUIRE(offset <= buffer->desc.size && size <= buffer->desc.size - offset, CL_INVALID_VALUE,
            "%zu bytes at offset %zu do not fit in a buffer of %zu", size, offset,
            buffer->desc.size);
    return CL_SUCCESS;
}

static cl_int create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region *region, cl_mem *buffer)
{
    REQUIRE_VALID(MEM, parent);
    REQUIRE(!socl_mem_is_image(parent) && !parent->desc.parent && !socl_mem_is_released(parent),
            CL_INVALID_MEM_OBJECT, "the parent is an image or a sub-buffer, or has been released");
    TRY(socl_check_mem_flags(flags));
    REQUIRE(type == CL_BUFFER_CREATE_TYPE_REGION && region, CL_INVALID_VALUE,
            "a sub-buffer needs CL_BUFFER_CREATE_TYPE_REGION and a region");
    REQUIRE(region->size > 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    TRY(check_bounds(parent, region->origin, region->size));
    REQUIRE(region->origin % STREAMOCL_ALIGNMENT == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "origin %zu is not a multiple of %d", region->origin, STREAMOCL_ALIGNMENT);

    socl_mem_desc desc = {
        .type = CL_MEM_OBJECT_BUFFER,
        .flags = flags,
        .size = region->size,
        .parent = parent,
        .origin = region->origin,
    };
    return socl_create_mem(parent->context, NULL, &desc, buffer);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret)
{
    ENTER();
    cl_mem sub_buffer = NULL;
    socl_set_status(errcode_ret, create_sub_buffer(buffer, flags, buffer_create_type,
                                                   buffer_create_info, &sub_buffer));
    return sub_buffer;
}

/* ---- Ranges ---- */

static cl_int check_buffer(const socl_request *request, cl_mem buffer)
{
    TRY(socl_check_operand(request, buffer));
    REQUIRE(!socl_mem_is_image(buffer), CL_INVALID_MEM_OBJECT, "an image is given for a buffer");
    return CL_SUCCESS;
}

cl_int socl_check_buffer_range(const socl_request *request, cl_mem buffer, size_t offset,
                               size_t size, socl_place *place)
{
    TRY(check_buffer(request, buffer));
    TRY(check_bounds(buffer, offset, size));
    *place = (socl_place){.mem = buffer, .rect = socl_linear_rect(offset, size)};
    return CL_SUCCESS;
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_READ_BUFFER, blocking_read);
    socl_place source;
    TRY(socl_check_request(&request));
    TRY(socl_check_buffer_range(&request, buffer, offset, size, &source));
    return socl_checked_copy(
        &request, &(socl_place){.host = ptr, .rect = socl_linear_rect(0, size)}, &source);
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                            cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_WRITE_BUFFER, blocking_write);
    socl_place target;
    TRY(socl_check_request(&request));
    TRY(socl_check_buffer_range(&request, buffer, offset, size, &target));
    return socl_checked_copy(&request, &target,
                             &(socl_place){.host = ptr, .rect = socl_linear_rect(0, size)});
}

cl_int socl_copy_buffer(const socl_request *request, cl_mem from, cl_mem to, size_t from_offset,
                        size_t to_offset, size_t size)
{
    socl_place source;
    socl_place target;
    TRY(socl_check_request(request));
    TRY(socl_check_buffer_range(request, from, from_offset, size, &source));
    TRY(socl_check_buffer_range(request, to, to_offset, size, &target));
    return socl_checked_copy(request, &target, &source);
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    ENTER();
    return socl_copy_buffer(&REQUEST(CL_COMMAND_COPY_BUFFER, FALSE), src_buffer, dst_buffer,
                            src_offset, dst_offset, size);
}

cl_int socl_fill_buffer(const socl_request *request, cl_mem buffer, const void *pattern,
                        size_t pattern_size, size_t offset, size_t size)
{
    socl_place target;
    TRY(socl_check_request(request));
    TRY(socl_check_buffer_range(request, buffer, offset, size, &target));
    TRY(socl_check_pattern(pattern, pattern_size, offset, size));
    return socl_accept_fill(request, &target, pattern, pattern_size);
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    ENTER();
    return socl_fill_buffer(&REQUEST(CL_COMMAND_FILL_BUFFER, FALSE), buffer, pattern, pattern_size,
                            offset, size);
}

static cl_int map_buffer(const socl_request *request, cl_mem buffer, cl_map_flags flags,
                         size_t offset, size_t size, void **pointer)
{
    socl_place place;
    TRY(socl_check_request(request));
    TRY(socl_check_buffer_range(request, buffer, offset, size, &place));
    REQUIRE(size > 0, CL_INVALID_VALUE, "the size is 0");
    return socl_checked_map(request, &place, flags, pointer);
}

void *clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                         cl_map_flags map_flags, size_t offset, size_t size,
                         cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                         cl_event *event, cl_int *errcode_ret)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_MAP_BUFFER, blocking_map);
    void *pointer = NULL;
    socl_set_status(errcode_ret, map_buffer(&request, buffer, map_flags, offset, size, &pointer));
    return pointer;
}

/* ---- Rectangles ---- */

/* x + y * row pitch + z * slice pitch, unless that overflows. */
static gboolean linearise(const size_t *pitch, size_t x, size_t y, size_t z, size_t *offset)
{
    return g_size_checked_mul(&y, y, pitch[0]) && g_size_checked_mul(&z, z, pitch[1]) &&
           g_size_checked_add(offset, x, y) && g_size_checked_add(offset, *offset, z);
}

static cl_int check_rect(socl_rect_side side, const size_t *region, socl_rect *rect)
{
    REQUIRE(side.origin && region, CL_INVALID_VALUE, "an origin or the region is NULL");
    REQUIRE(region[0] && region[1] && region[2], CL_INVALID_VALUE, "the region is empty");

    size_t row = side.row_pitch ? side.row_pitch : region[0];
    size_t rows;
    REQUIRE(row >= region[0] && g_size_checked_mul(&rows, row, region[1]), CL_INVALID_VALUE,
            "row pitch %zu does not suit rows of %zu bytes", row, region[0]);
    size_t slice = side.slice_pitch ? side.slice_pitch : rows;
    REQUIRE(slice >= rows && slice % row == 0, CL_INVALID_VALUE,
            "slice pitch %zu is not a multiple of row pitch %zu that holds %zu rows", slice, row,
            region[1]);

    *rect = (socl_rect){.pitch = {row, slice}, .size = {region[0], region[1], region[2]}};
    size_t span;
    REQUIRE(linearise(rect->pitch, side.origin[0], side.origin[1], side.origin[2], &rect->offset) &&
                linearise(rect->pitch, region[0], region[1] - 1, region[2] - 1, &span) &&
                span <= SIZE_MAX - rect->offset,
            CL_INVALID_VALUE, "the rectangle reaches beyond the address space");
    return CL_SUCCESS;
}

static cl_int check_buffer_rect(const socl_request *request, cl_mem buffer, socl_rect_side side,
                                const size_t *region, socl_place *place)
{
    *place = (socl_place){.mem = buffer};
    TRY(check_buffer(request, buffer));
    TRY(check_rect(side, region, &place->rect));
    return check_bounds(buffer, place->rect.offset, socl_rect_span(&place->rect));
}

static cl_int transfer_rect(const socl_request *request, cl_mem buffer, socl_rect_side buffer_side,
                            const void *pointer, socl_rect_side host_side, const size_t *region)
{
    socl_place device;
    socl_place host = {.host = pointer};
    TRY(socl_check_request(request));
    TRY(check_buffer_rect(request, buffer, buffer_side, region, &device));
    TRY(check_rect(host_side, region, &host.rect));
    return request->type == CL_COMMAND_READ_BUFFER_RECT
               ? socl_checked_copy(request, &host, &device)
               : socl_checked_copy(request, &device, &host);
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return transfer_rect(&REQUEST(CL_COMMAND_READ_BUFFER_RECT, blocking_read), buffer,
                         (socl_rect_side){buffer_origin, buffer_row_pitch, buffer_slice_pitch}, ptr,
                         (socl_rect_side){host_origin, host_row_pitch, host_slice_pitch}, region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    ENTER();
    return transfer_rect(&REQUEST(CL_COMMAND_WRITE_BUFFER_RECT, blocking_write), buffer,
                         (socl_rect_side){buffer_origin, buffer_row_pitch, buffer_slice_pitch}, ptr,
                         (socl_rect_side){host_origin, host_row_pitch, host_slice_pitch}, region);
}

cl_int socl_copy_buffer_rect(const socl_request *request, cl_mem from, socl_rect_side from_side,
                             cl_mem to, socl_rect_side to_side, const size_t *region)
{
    socl_place source;
    socl_place target;
    TRY(socl_check_request(request));
    TRY(check_buffer_rect(request, from, from_side, region, &source));
    TRY(check_buffer_rect(request, to, to_side, region, &target));
    REQUIRE(from != to || source.rect.pitch[0] == target.rect.pitch[0] ||
                source.rect.pitch[1] == target.rect.pitch[1],
            CL_INVALID_VALUE, "a copy within one buffer cannot change both pitches");
    return socl_checked_copy(request, &target, &source);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    ENTER();
    return socl_copy_buffer_rect(
        &REQUEST(CL_COMMAND_COPY_BUFFER_RECT, FALSE), src_buffer,
        (socl_rect_side){src_origin, src_row_pitch, src_slice_pitch}, dst_buffer,
        (socl_rect_side){dst_origin, dst_row_pitch, dst_slice_pitch}, region);
}
