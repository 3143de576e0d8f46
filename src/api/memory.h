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

/* Each of these finishes the checks of a command whose places are valid, and enqueues it. */
cl_int socl_checked_copy(const socl_request *request, const socl_place *target,
                         const socl_place *source);
cl_int socl_checked_map(const socl_request *request, const socl_place *place, cl_map_flags flags,
                        void **pointer);
