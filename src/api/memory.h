/* Limits and checks that buffers and images share. */
#pragma once

#include "api/api.h"
#include "core/transfer.h"

/* In pixels, or layers. */
enum {
    SOCL_MAX_IMAGE_2D = 16384,
    SOCL_MAX_IMAGE_3D = 2048,
    SOCL_MAX_IMAGE_LAYERS = 2048,
    SOCL_MAX_IMAGE_BUFFER = 1 << 27,
};

/* The flags alone, as a creating call takes them. */
cl_int socl_check_mem_flags(cl_mem_flags flags);

cl_int socl_check_map_flags(cl_map_flags flags);
cl_int socl_check_migration_flags(cl_mem_migration_flags flags);
/* Of a fill of `size` bytes from an offset or address on. */
cl_int socl_check_pattern(const void *pattern, size_t pattern_size, size_t start, size_t size);

/* Checks what every memory object has, completes the flags, and creates the object. */
cl_int socl_create_mem(cl_context context, const cl_mem_properties *properties, socl_mem_desc *desc,
                       cl_mem *mem);

/* A memory object that a command on a valid queue may use. */
cl_int socl_check_operand(const socl_request *request, cl_mem mem);

/* A range of a buffer. */
cl_int socl_check_buffer_range(const socl_request *request, cl_mem buffer, size_t offset,
                               size_t size, socl_place *place);

/* One side of a rectangular transfer as the caller gave it. */
typedef struct {
    const size_t *origin;
    size_t row_pitch;
    size_t slice_pitch;
} socl_rect_side;

/* Each of these makes all checks of a command, and then enqueues or records it. */
cl_int socl_copy_buffer(const socl_request *request, cl_mem from, cl_mem to, size_t from_offset,
                        size_t to_offset, size_t size);
cl_int socl_copy_buffer_rect(const socl_request *request, cl_mem from, socl_rect_side from_side,
                             cl_mem to, socl_rect_side to_side, const size_t *region);
cl_int socl_fill_buffer(const socl_request *request, cl_mem buffer, const void *pattern,
                        size_t pattern_size, size_t offset, size_t size);

/* These two enqueue or record a command that has passed all checks. */
cl_int socl_accept_copy(const socl_request *request, const socl_place *target,
                        const socl_place *source);
cl_int socl_accept_fill(const socl_request *request, const socl_place *target, const void *pattern,
                        size_t pattern_size);

/* Each of these finishes the checks of a command whose places are valid, and accepts it. */
cl_int socl_checked_copy(const socl_request *request, const socl_place *target,
                         const socl_place *source);
cl_int socl_checked_map(const socl_request *request, const socl_place *place, cl_map_flags flags,
                        void **pointer);
