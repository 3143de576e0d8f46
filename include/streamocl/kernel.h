/* The calling convention of compiled kernels. Every structure has the same layout on every
 * target, whatever the width of its pointers. */
#ifndef STREAMOCL_KERNEL_H
#define STREAMOCL_KERNEL_H

#include <stdint.h>

/* The alignment of argument blocks, scratch memory and buffers: that of a long16. */
#define STREAMOCL_ALIGNMENT 128

/* The name of the entry point in a kernel's object code. */
#define STREAMOCL_ENTRY_SYMBOL "streamocl_entry"

/* An NDRange. Unused dimensions have offset 0 and sizes 1. The local size divides the global. */
typedef struct streamocl_range {
    uint64_t global_offset[3];
    uint64_t global_size[3];
    uint64_t local_size[3];
    uint64_t group_count[3];
    uint64_t dimensions;
} streamocl_range;

/* A half-open box of work-items, counted from 0: the global offset is not included. */
typedef struct streamocl_box {
    uint64_t begin[3];
    uint64_t end[3];
} streamocl_box;

/* An image, as it stands in the argument block. Pixel (x, y, z) starts at
 * data + x * pixel_size + y * row_pitch + z * slice_pitch. The layer of an array, 1-D or 2-D, is
 * its z, and `depth` is the number of layers. Unused extents are 1. */
typedef struct streamocl_image {
    uint64_t data; /* device address */
    uint64_t row_pitch;
    uint64_t slice_pitch;
    int32_t width;
    int32_t height;
    int32_t depth;
    uint32_t pixel_size;
    uint32_t channel_order; /* a cl_channel_order */
    uint32_t channel_type;  /* a cl_channel_type */
} streamocl_image;

/* Runs the work-items of `tile`, which is never empty. If the kernel has barriers or local
 * memory, the tile consists of whole work-groups. `scratch` holds local memory and the private
 * data that does not live on the stack; calls that run at the same time each need their own. */
typedef void streamocl_entry_fn(const void *arguments, const streamocl_range *range,
                                const streamocl_box *tile, void *scratch);

/* In PTX the entry point is a kernel. It takes the argument block, the range and the tile by value,
 * and its scratch memory is the dynamic shared memory.
 *
 * If it needs whole work-groups, the grid has a block for each group of the tile, and a block is
 * one row of as many threads as a group has work-items. Otherwise a block has any shape with up to
 * this many threads, and the grid may overhang the tile. Each thread then runs `lanes` work-items.
 * Along dimension 0, each 32 threads share 32 * `lanes` of them, and so must all be there.
 *
 * Code for sm_90 waits for the kernel before it, so it may be launched before that has ended. */
#define STREAMOCL_MAX_BLOCK_THREADS 256

#endif
