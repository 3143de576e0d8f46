#include "api/image.h"

#include "core/format.h"

#include <string.h>

static cl_int check_image_region(const socl_request *request, cl_mem image, const size_t *origin,
                                 const size_t *region, socl_place *place)
{
    TRY(socl_check_operand(request, image));
    REQUIRE(socl_mem_is_image(image), CL_INVALID_MEM_OBJECT, "a buffer is given for an image");
    REQUIRE(socl_device_can(request->queue->device, STREAMOCL_TARGET_IMAGES), CL_INVALID_OPERATION,
            "the device does not support images");
    REQUIRE(origin && region, CL_INVALID_VALUE, "an origin or the region is NULL");

    /* The application counts a 1-D array's layers in the second coordinate. */
    static const int straight[] = {0, 1, 2};
    static const int swapped[] = {0, 2, 1};
    const int *axis = image->desc.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? swapped : straight;
    const socl_image_layout *layout = &image->desc.image;
    const size_t stride[] = {layout->pixel_size, layout->pitch[0], layout->pitch[1]};

    *place = (socl_place){.mem = image, .rect.pitch = {layout->pitch[0], layout->pitch[1]}};
    for (int i = 0; i < 3; i++) {
        size_t extent = layout->extent[axis[i]];
        REQUIRE(region[i] > 0 && origin[i] < extent && region[i] <= extent - origin[i],
                CL_INVALID_VALUE, "dimension %d has %zu pixels, and the region is %zu from %zu", i,
                extent, region[i], origin[i]);
        place->rect.offset += origin[i] * stride[axis[i]];
        place->rect.size[axis[i]] = region[i];
    }
    place->rect.size[0] *= layout->pixel_size;
    return CL_SUCCESS;
}

/* A rectangle of the same size as `shape`, with no gaps. */
static socl_rect packed(const socl_rect *shape, size_t offset)
{
    const size_t *size = shape->size;
    return (socl_rect){offset, {size[0], size[0] * size[1]}, {size[0], size[1], size[2]}};
}

static cl_int transfer_image(const socl_request *request, cl_mem image, const size_t *origin,
                             const size_t *region, size_t row_pitch, size_t slice_pitch,
                             const void *pointer)
{
    socl_place device;
    TRY(socl_check_request(request));
    TRY(check_image_region(request, image, origin, region, &device));

    socl_place host = {.host = pointer, .rect = packed(&device.rect, 0)};
    size_t *pitch = host.rect.pitch;
    const size_t *size = host.rect.size;
    size_t total;
    REQUIRE(!row_pitch || row_pitch >= size[0], CL_INVALID_VALUE,
            "row pitch %zu is less than a row of %zu bytes", row_pitch, size[0]);
    pitch[0] = MAX(row_pitch, size[0]);
    REQUIRE(g_size_checked_mul(&pitch[1], pitch[0], size[1]), CL_INVALID_VALUE,
            "row pitch %zu is too large", row_pitch);
    if (slice_pitch && socl_image_has_slices(socl_find_image_kind(image->desc.type))) {
        REQUIRE(slice_pitch >= pitch[1], CL_INVALID_VALUE,
                "slice pitch %zu is less than a slice of %zu bytes", slice_pitch, pitch[1]);
        pitch[1] = slice_pitch;
    }
    REQUIRE(g_size_checked_mul(&total, pitch[1], size[2]), CL_INVALID_VALUE,
            "slice pitch %zu is too large", pitch[1]);
    return request->type == CL_COMMAND_READ_IMAGE ? socl_checked_copy(request, &host, &device)
                                                  : socl_checked_copy(request, &device, &host);
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return transfer_image(&REQUEST(CL_COMMAND_READ_IMAGE, blocking_read), image, origin, region,
                          row_pitch, slice_pitch, ptr);
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    ENTER();
    return transfer_image(&REQUEST(CL_COMMAND_WRITE_IMAGE, blocking_write), image, origin, region,
                          input_row_pitch, input_slice_pitch, ptr);
}

/* Between a 1-D array and an image with rows, layers pair up with rows. */
static void layers_as_rows(socl_place *place)
{
    socl_rect *rect = &place->rect;
    if (place->mem->desc.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        *rect = (socl_rect){rect->offset,
                            {rect->pitch[1], rect->pitch[1] * rect->size[2]},
                            {rect->size[0], rect->size[2], 1}};
    }
}

cl_int socl_copy_image(const socl_request *request, cl_mem src_image, cl_mem dst_image,
                       const size_t *src_origin, const size_t *dst_origin, const size_t *region)
{
    socl_place source;
    socl_place target;
    TRY(socl_check_request(request));
    TRY(check_image_region(request, src_image, src_origin, region, &source));
    TRY(check_image_region(request, dst_image, dst_origin, region, &target));
    REQUIRE(memcmp(&src_image->desc.image.format, &dst_image->desc.image.format,
                   sizeof(cl_image_format)) == 0,
            CL_IMAGE_FORMAT_MISMATCH, "the images have different formats");
    layers_as_rows(&source);
    layers_as_rows(&target);
    return socl_checked_copy(request, &target, &source);
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
                          const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    ENTER();
    return socl_copy_image(&REQUEST(CL_COMMAND_COPY_IMAGE, FALSE), src_image, dst_image, src_origin,
                           dst_origin, region);
}

cl_int socl_copy_with_buffer(const socl_request *request, cl_mem image, const size_t *origin,
                             const size_t *region, cl_mem buffer, size_t offset)
{
    socl_place pixels;
    socl_place bytes;
    TRY(socl_check_request(request));
    TRY(check_image_region(request, image, origin, region, &pixels));
    socl_rect rect = packed(&pixels.rect, offset);
    TRY(socl_check_buffer_range(request, buffer, offset, socl_rect_span(&rect), &bytes));
    REQUIRE(image->desc.parent != buffer || image->desc.type != CL_MEM_OBJECT_IMAGE1D_BUFFER,
            CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
    bytes.rect = rect;
    return request->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER
               ? socl_checked_copy(request, &bytes, &pixels)
               : socl_checked_copy(request, &pixels, &bytes);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                  size_t dst_offset, cl_uint num_events_in_wait_list,
                                  const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return socl_copy_with_buffer(&REQUEST(CL_COMMAND_COPY_IMAGE_TO_BUFFER, FALSE), src_image,
                                 src_origin, region, dst_buffer, dst_offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
                                  cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
                                  const size_t *region, cl_uint num_events_in_wait_list,
                                  const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return socl_copy_with_buffer(&REQUEST(CL_COMMAND_COPY_BUFFER_TO_IMAGE, FALSE), dst_image,
                                 dst_origin, region, src_buffer, src_offset);
}

cl_int socl_fill_image(const socl_request *request, cl_mem image, const void *colour,
                       const size_t *origin, const size_t *region)
{
    socl_place target;
    TRY(socl_check_request(request));
    TRY(check_image_region(request, image, origin, region, &target));
    REQUIRE(colour, CL_INVALID_VALUE, "the colour is NULL");

    char pixel[SOCL_MAX_PIXEL_SIZE];
    socl_format_pack(&image->desc.image.format, colour, pixel);
    return socl_accept_fill(request, &target, pixel, image->desc.image.pixel_size);
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void *fill_color,
                          const size_t *origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    ENTER();
    return socl_fill_image(&REQUEST(CL_COMMAND_FILL_IMAGE, FALSE), image, fill_color, origin,
                           region);
}

static cl_int map_image(const socl_request *request, cl_mem image, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, void **pointer)
{
    socl_place place;
    TRY(socl_check_request(request));
    TRY(check_image_region(request, image, origin, region, &place));
    gboolean has_slices = socl_image_has_slices(socl_find_image_kind(image->desc.type));
    REQUIRE(row_pitch && (slice_pitch || !has_slices), CL_INVALID_VALUE,
            "there is nowhere to store a pitch");
    *row_pitch = place.rect.pitch[0];
    if (slice_pitch)
        *slice_pitch = has_slices ? place.rect.pitch[1] : 0;
    return socl_checked_map(request, &place, flags, pointer);
}

void *clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
                        cl_map_flags map_flags, const size_t *origin, const size_t *region,
                        size_t *image_row_pitch, size_t *image_slice_pitch,
                        cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                        cl_event *event, cl_int *errcode_ret)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_MAP_IMAGE, blocking_map);
    void *pointer = NULL;
    socl_set_status(errcode_ret, map_image(&request, image, map_flags, origin, region,
                                           image_row_pitch, image_slice_pitch, &pointer));
    return pointer;
}
