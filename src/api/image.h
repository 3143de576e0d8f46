/* The kinds of image, and the commands on them that can also be recorded. */
#pragma once

#include "api/memory.h"

typedef struct {
    cl_mem_object_type type;
    cl_uint dimensions; /* of one layer */
    gboolean is_array;
    size_t max_extent;
} socl_image_kind;

/* NULL if `type` is not that of an image. */
const socl_image_kind *socl_find_image_kind(cl_mem_object_type type);

static inline gboolean socl_image_has_slices(const socl_image_kind *kind)
{
    return kind->is_array || kind->dimensions == 3;
}

/* Each of these makes all checks of a command, and then enqueues or records it. */
cl_int socl_copy_image(const socl_request *request, cl_mem src_image, cl_mem dst_image,
                       const size_t *src_origin, const size_t *dst_origin, const size_t *region);
/* The request's type gives the direction. */
cl_int socl_copy_with_buffer(const socl_request *request, cl_mem image, const size_t *origin,
                             const size_t *region, cl_mem buffer, size_t offset);
cl_int socl_fill_image(const socl_request *request, cl_mem image, const void *colour,
                       const size_t *origin, const size_t *region);
