#include "api/image.h"

#include "core/format.h"

#include <string.h>

const socl_image_kind *socl_find_image_kind(cl_mem_object_type type)
{
    static const socl_image_kind kinds[] = {
        {CL_MEM_OBJECT_IMAGE1D, 1, FALSE, SOCL_MAX_IMAGE_2D},
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, FALSE, SOCL_MAX_IMAGE_BUFFER},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, TRUE, SOCL_MAX_IMAGE_2D},
        {CL_MEM_OBJECT_IMAGE2D, 2, FALSE, SOCL_MAX_IMAGE_2D},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, TRUE, SOCL_MAX_IMAGE_2D},
        {CL_MEM_OBJECT_IMAGE3D, 3, FALSE, SOCL_MAX_IMAGE_3D},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].type == type)
            return &kinds[i];
    }
    return NULL;
}

static cl_int check_format(const cl_image_format *format, socl_image_layout *layout)
{
    REQUIRE(format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is NULL");
    REQUIRE(socl_format_is_valid(format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "channel order 0x%x with type 0x%x is not an image format", format->image_channel_order,
            format->image_channel_data_type);
    layout->format = *format;
    layout->pixel_size = socl_format_pixel_size(format);
    REQUIRE(layout->pixel_size, CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "channel order 0x%x with type 0x%x is not supported", format->image_channel_order,
            format->image_channel_data_type);
    return CL_SUCCESS;
}

static cl_int check_extent(const socl_image_kind *kind, const cl_image_desc *given,
                           socl_image_layout *layout)
{
    const size_t extent[] = {given->image_width, given->image_height, given->image_depth};
    for (cl_uint i = 0; i < 3; i++) {
        layout->extent[i] = i < kind->dimensions ? extent[i] : 1;
        REQUIRE(layout->extent[i] > 0 && layout->extent[i] <= kind->max_extent,
                CL_INVALID_IMAGE_SIZE, "dimension %u has %zu pixels, not 1 to %zu", i, extent[i],
                kind->max_extent);
    }
    if (kind->is_array) {
        layout->extent[2] = given->image_array_size;
        REQUIRE(layout->extent[2] > 0 && layout->extent[2] <= SOCL_MAX_IMAGE_LAYERS,
                CL_INVALID_IMAGE_SIZE, "the array has %zu layers, not 1 to %d", layout->extent[2],
                SOCL_MAX_IMAGE_LAYERS);
    }
    return CL_SUCCESS;
}

/* An image keeps the pitches of the array that it was made from. */
static cl_int check_pitches(const socl_image_kind *kind, const cl_image_desc *given,
                            socl_mem_desc *desc)
{
    socl_image_layout *layout = &desc->image;
    size_t slice = socl_image_has_slices(kind) ? given->image_slice_pitch : 0;
    gboolean has_array = desc->host_ptr || (desc->parent && kind->dimensions == 2);
    REQUIRE(has_array || (!given->image_row_pitch && !slice), CL_INVALID_IMAGE_DESCRIPTOR,
            "pitches are given without a host pointer");

    size_t width = layout->extent[0] * layout->pixel_size;
    size_t row = given->image_row_pitch ? given->image_row_pitch : width;
    size_t rows;
    REQUIRE(row >= width && row % layout->pixel_size == 0 &&
                g_size_checked_mul(&rows, row, layout->extent[1]),
            CL_INVALID_IMAGE_DESCRIPTOR, "row pitch %zu does not suit %zu pixels of %zu bytes", row,
            layout->extent[0], layout->pixel_size);
    slice = slice ? slice : rows;
    REQUIRE(slice >= rows && slice % row == 0 &&
                g_size_checked_mul(&desc->size, slice, layout->extent[2]),
            CL_INVALID_IMAGE_DESCRIPTOR, "slice pitch %zu does not suit %zu rows of %zu bytes",
            slice, layout->extent[1], row);
    layout->pitch[0] = row;
    layout->pitch[1] = slice;
    return CL_SUCCESS;
}

/* The specification also allows views between channel orders that no device here has. */
static cl_int view_image(const socl_mem *parent, const cl_image_desc *given, socl_mem_desc *desc)
{
    const socl_image_layout *own = &desc->image;
    const socl_image_layout *theirs = &parent->desc.image;
    REQUIRE(desc->type == CL_MEM_OBJECT_IMAGE2D && parent->desc.type == CL_MEM_OBJECT_IMAGE2D,
            CL_INVALID_IMAGE_DESCRIPTOR, "only a 2-D image can be made from another");
    REQUIRE(memcmp(&own->format, &theirs->format, sizeof own->format) == 0 &&
                memcmp(own->extent, theirs->extent, sizeof own->extent) == 0 &&
                (!given->image_row_pitch || given->image_row_pitch == theirs->pitch[0]),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the image needs the format, size and pitch of the one that it is made from");
    desc->image = *theirs;
    desc->size = parent->desc.size;
    return CL_SUCCESS;
}

static cl_int view_buffer(const socl_mem *parent, const socl_image_kind *kind,
                          const cl_image_desc *given, socl_mem_desc *desc)
{
    size_t pixel_size = desc->image.pixel_size;
    REQUIRE(kind->dimensions == 1 || (given->image_row_pitch % pixel_size == 0 &&
                                      (uintptr_t)parent->desc.host_ptr % pixel_size == 0),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the row pitch and the buffer's host pointer must be multiples of %zu bytes",
            pixel_size);
    TRY(check_pitches(kind, given, desc));
    REQUIRE(desc->size <= parent->desc.size, CL_INVALID_IMAGE_SIZE,
            "the image takes %zu bytes, and its buffer has %zu", desc->size, parent->desc.size);
    return CL_SUCCESS;
}

/* Completes the layout, in the image's own memory or in that of another object. */
static cl_int check_backing(cl_context context, const socl_image_kind *kind,
                            const cl_image_desc *given, socl_mem_desc *desc)
{
    socl_mem *parent = desc->parent = given->buffer;
    if (!parent && kind->type != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        TRY(check_pitches(kind, given, desc));
        uint64_t limit = socl_context_max_allocation(context);
        REQUIRE(desc->size <= limit, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the image takes %zu bytes, and the limit is %lu", desc->size, limit);
        return CL_SUCCESS;
    }
    REQUIRE(kind->type == CL_MEM_OBJECT_IMAGE1D_BUFFER || kind->type == CL_MEM_OBJECT_IMAGE2D,
            CL_INVALID_IMAGE_DESCRIPTOR, "this type of image cannot view another memory object");
    REQUIRE(socl_object_is(parent, SOCL_MEM) && !socl_mem_is_released(parent) &&
                parent->context == context,
            CL_INVALID_IMAGE_DESCRIPTOR, "the image needs a memory object of the same context");
    return socl_mem_is_image(parent) ? view_image(parent, given, desc)
                                     : view_buffer(parent, kind, given, desc);
}

static cl_int create_image(cl_context context, const cl_mem_properties *properties,
                           cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *given, void *host_ptr, cl_mem *image)
{
    REQUIRE_VALID(CONTEXT, context);
    REQUIRE(socl_context_can(context, STREAMOCL_TARGET_IMAGES), CL_INVALID_OPERATION,
            "no device of the context supports images");
    TRY(socl_check_mem_flags(flags));
    socl_mem_desc desc = {.flags = flags, .host_ptr = host_ptr};
    TRY(check_format(format, &desc.image));

    const socl_image_kind *kind = given ? socl_find_image_kind(given->image_type) : NULL;
    REQUIRE(kind, CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is NULL or has no image type");
    REQUIRE(!given->num_mip_levels && !given->num_samples, CL_INVALID_IMAGE_DESCRIPTOR,
            "mipmaps and multisampling are not supported");
    desc.type = kind->type;
    TRY(check_extent(kind, given, &desc.image));
    TRY(check_backing(context, kind, given, &desc));
    return socl_create_mem(context, properties, &desc, image);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr,
                                   cl_int *errcode_ret)
{
    ENTER();
    cl_mem image = NULL;
    socl_set_status(errcode_ret, create_image(context, properties, flags, image_format, image_desc,
                                              host_ptr, &image));
    return image;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    ENTER();
    cl_mem image = NULL;
    socl_set_status(errcode_ret,
                    create_image(context, NULL, flags, image_format, image_desc, host_ptr, &image));
    return image;
}

/* OpenCL 1.1 had no descriptor, and counted bad pitches as a bad size. */
static cl_mem create_old_image(cl_context context, cl_mem_flags flags,
                               const cl_image_format *format, const cl_image_desc *given,
                               void *host_ptr, cl_int *errcode_ret)
{
    cl_mem image = NULL;
    cl_int status = given->image_depth == 1
                        ? REJECT(CL_INVALID_IMAGE_SIZE, "a 3-D image needs a depth above 1")
                        : create_image(context, NULL, flags, format, given, host_ptr, &image);
    socl_set_status(errcode_ret,
                    status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : status);
    return image;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void *host_ptr, cl_int *errcode_ret)
{
    ENTER();
    const cl_image_desc given = {
        .image_type = CL_MEM_OBJECT_IMAGE2D,
        .image_width = image_width,
        .image_height = image_height,
        .image_row_pitch = image_row_pitch,
    };
    return create_old_image(context, flags, image_format, &given, host_ptr, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    ENTER();
    const cl_image_desc given = {
        .image_type = CL_MEM_OBJECT_IMAGE3D,
        .image_width = image_width,
        .image_height = image_height,
        .image_depth = image_depth,
        .image_row_pitch = image_row_pitch,
        .image_slice_pitch = image_slice_pitch,
    };
    return create_old_image(context, flags, image_format, &given, host_ptr, errcode_ret);
}

static gboolean context_has_feature(const socl_context *context, const char *feature)
{
    for (cl_uint i = 0; i < context->devices.count; i++) {
        if (socl_device_has_c_feature(context->devices.items[i], feature))
            return TRUE;
    }
    return FALSE;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type image_type, cl_uint num_entries,
                                  cl_image_format *image_formats, cl_uint *num_image_formats)
{
    ENTER();
    REQUIRE_VALID(CONTEXT, context);
    TRY(socl_check_mem_flags(flags));
    REQUIRE(socl_find_image_kind(image_type), CL_INVALID_VALUE, "0x%x is not a type of image",
            image_type);
    REQUIRE(num_entries > 0 || !image_formats, CL_INVALID_VALUE, "there is no room for an answer");

    gboolean supported = flags & CL_MEM_KERNEL_READ_AND_WRITE
                             ? context_has_feature(context, "__opencl_c_read_write_images")
                             : socl_context_can(context, STREAMOCL_TARGET_IMAGES);
    cl_uint count =
        supported ? socl_format_list(image_formats, image_formats ? num_entries : 0) : 0;
    if (num_image_formats)
        *num_image_formats = count;
    return CL_SUCCESS;
}

cl_int clGetImageInfo(cl_mem image, cl_image_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(MEM, image);
    const socl_image_kind *kind = socl_find_image_kind(image->desc.type);
    REQUIRE(kind, CL_INVALID_MEM_OBJECT, "a buffer is given for an image");

    const socl_image_layout *layout = &image->desc.image;
    socl_mem *parent = image->desc.parent;
    const socl_fact facts[] = {
        FACT_BYTES(CL_IMAGE_FORMAT, &layout->format, sizeof layout->format),
        FACT(CL_IMAGE_ELEMENT_SIZE, size_t, layout->pixel_size),
        FACT(CL_IMAGE_ROW_PITCH, size_t, layout->pitch[0]),
        FACT(CL_IMAGE_SLICE_PITCH, size_t, socl_image_has_slices(kind) ? layout->pitch[1] : 0),
        FACT(CL_IMAGE_WIDTH, size_t, layout->extent[0]),
        FACT(CL_IMAGE_HEIGHT, size_t, kind->dimensions > 1 ? layout->extent[1] : 0),
        FACT(CL_IMAGE_DEPTH, size_t, kind->dimensions > 2 ? layout->extent[2] : 0),
        FACT(CL_IMAGE_ARRAY_SIZE, size_t, kind->is_array ? layout->extent[2] : 0),
        FACT(CL_IMAGE_BUFFER, cl_mem, parent && !socl_mem_is_image(parent) ? parent : NULL),
        FACT(CL_IMAGE_NUM_MIP_LEVELS, cl_uint, 0),
        FACT(CL_IMAGE_NUM_SAMPLES, cl_uint, 0),
    };
    return ANSWER(QUERY, facts);
}
