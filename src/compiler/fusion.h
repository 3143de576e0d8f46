/* Fused kernels. A *recipe* says how several commands, its *members*, become one kernel. It holds
 * no size, address or value of an argument, so all launches of a chain share one.
 *
 * Each work-item of the fused kernel runs work-items of the members in turn. A buffer through which
 * they pass values is divided into *cells*, one for each fused work-item, which are kept in
 * registers:
 *
 *     t[i] = a[i] * b[i];       ->      t = a[i] * b[i];
 *     z[i] = t[i] + c[i];               z[i] = t + c[i];
 *
 * If the last member is a *consumer*, the fused kernel is that one instead. Each of its loads of a
 * cell runs the other members for that cell.
 *
 * A recipe with *grids* is for the steps of a stencil, and does hold sizes. See socl_stencil.
 *
 * Whoever writes a recipe answers for its legality. */
#pragma once

#include "compiler/backend.h"

G_BEGIN_DECLS

enum {
    SOCL_MAX_MEMBERS = 32,
    SOCL_MAX_FUSED_BUFFERS = 96,
    SOCL_MAX_MEMBER_BUFFER_ARG = 32, /* a member's buffers are among its first so many arguments */
    SOCL_MAX_CELL_BYTES = 128,
    SOCL_MAX_GRIDS = 6,
    SOCL_MAX_MEMBER_CONSTANTS = 6,
    SOCL_STENCIL_GROUP = 256,  /* work-items */
    SOCL_STENCIL_COLUMNS = 64, /* of a patch of a plane */
    SOCL_STENCIL_BORDER = 8,   /* guards and clamps are expected this near to the end of a range */
};

/* A fill's arguments are its target; a copy's, its target and its source. Their work-items each
 * move `item_bytes`, which are aligned to their greatest common divisor with 4. */
typedef enum {
    SOCL_MEMBER_LAUNCH,
    SOCL_MEMBER_FILL,
    SOCL_MEMBER_COPY,
    SOCL_MEMBER_CONSUMER,
} socl_member_kind;

/* The fused work-item (x, y, z) runs the member's (copies * x + j, y, z) for each j < copies. */
typedef struct {
    uint8_t kind;
    uint8_t copies;
    uint8_t flattened; /* it has one dimension, and x stands for the fused work-item's linear id */
    uint8_t guarded;   /* a bit for each dimension in which that may lie outside its range */
    uint8_t item_bytes;
    uint8_t has_offset; /* its global offset is not 0 */
    uint8_t single_trip;
    uint8_t buffers[SOCL_MAX_MEMBER_BUFFER_ARG]; /* for each argument: 1 + an index, or 0 */
    /* If more than 1, each of its work-items goes down so many rows of cells, in a loop. Then y
     * stands for iteration y % rows of work-item y / rows, and all that it writes are cells. */
    uint8_t rows;
    uint16_t local_size[3]; /* zeros if the kernel cannot tell */
    /* For a stencil: its range, and the integer arguments that have a bit in `constant_args`. */
    uint32_t size[2];
    uint32_t offset[2];
    uint32_t constant_args;
    int32_t constants[SOCL_MAX_MEMBER_CONSTANTS];
} socl_recipe_member;

typedef struct {
    uint8_t cell_bytes; /* 0 if the members access it in memory, as they always did */
    uint8_t loads;      /* a part of a cell may be read that no member has written */
    uint8_t stores;     /* what they write must reach memory */
} socl_recipe_buffer;

/* A buffer that the steps write. Work-item (x, y) of each stores at most cell base + y * pitch + x.
 */
typedef struct {
    int32_t cell_bytes; /* a power of two up to 16, to which the buffer is aligned */
    int32_t base;
    int32_t first, end; /* the cells that are moved, which include all that the steps touch */
} socl_grid;

/* Each work-group copies a *patch* of every grid into local memory, runs all members on it, and
 * stores it without its *halo*, which lacked some of its inputs. Grid g is loaded from the recipe's
 * buffer g, which members name, and is stored to buffer grid_count + g. Members write no other.
 *
 * The launch has a work-group for each patch, along x and y. Rows follow each other without an end,
 * so the cell to the left of x = 0 is the last of the row before. */
typedef struct {
    int32_t grid_count;
    int32_t cells;        /* of a patch, for each of its work-items */
    int32_t pitch;        /* in cells; 0 for members of one dimension */
    int32_t origin;       /* the first y that is stored, or without a pitch the first x */
    int32_t halo[2][2];   /* by dimension: before, and after */
    int32_t reach[2];     /* how far from its own cell a member may read */
    int32_t inner_end[2]; /* from the border to here, all members' work-items exist */
    socl_grid grids[SOCL_MAX_GRIDS];
} socl_stencil;

/* With its halo. */
static inline int32_t socl_patch_size(const socl_stencil *stencil, int dimension)
{
    int32_t all = stencil->cells * SOCL_STENCIL_GROUP;
    int32_t width = stencil->pitch != 0 ? SOCL_STENCIL_COLUMNS : all;
    return dimension == 0 ? width : all / width;
}

static inline int32_t socl_patch_step(const socl_stencil *stencil, int dimension)
{
    return socl_patch_size(stencil, dimension) - stencil->halo[dimension][0] -
           stencil->halo[dimension][1];
}

/* The cells of local memory before and after a patch, which its edges read. */
static inline int32_t socl_patch_padding(const socl_stencil *stencil)
{
    return (stencil->reach[1] * SOCL_STENCIL_COLUMNS) + stencil->reach[0];
}

/* Start from a zeroed one. Ids and sizes of all but a consumer are below SOCL_NARROW_LIMIT. */
typedef struct {
    uint8_t dimensions;
    uint8_t member_count;
    uint16_t buffer_count;
    socl_stencil stencil;
    socl_recipe_buffer buffers[SOCL_MAX_FUSED_BUFFERS];
    socl_recipe_member members[SOCL_MAX_MEMBERS];
} socl_recipe;

/* These buffers, in order, are the first arguments of the fused kernel. */
static inline gboolean socl_buffer_is_in_memory(const socl_recipe_buffer *buffer)
{
    return buffer->cell_bytes == 0 || buffer->loads || buffer->stores;
}

/* Cell (x, y, z) is at address + base + cell_bytes * x + pitch[0] * y + pitch[1] * z. A consumer's
 * base counts from its own argument. */
typedef struct {
    uint64_t address;
    int64_t base;
    int64_t pitch[2];
} socl_buffer_layout;

typedef enum {
    SOCL_FROM_LAYOUT,    /* of the buffer `index` */
    SOCL_FROM_RANGE,     /* the streamocl_range of the member `index` */
    SOCL_FROM_ARGUMENTS, /* its argument block; a fill's is the pattern of one work-item */
} socl_source_kind;

/* Where a launch of a fused kernel copies one of its arguments from. */
typedef struct {
    socl_source_kind kind;
    uint32_t index;
    uint32_t offset;
} socl_argument_source;

/* `kernels` has an item for each member, which is NULL for a transfer. The result depends on none
 * of the inputs but `target`. Unless it `may_compile`, this only looks in the disk cache, and sets
 * no error. */
SOCL_EXPORT socl_kernel_ir *socl_fuse(const socl_target *target, const socl_recipe *recipe,
                                      const socl_kernel_ir *const *kernels, gboolean may_compile,
                                      GError **error);

/* One for each argument of a result of socl_fuse(). */
SOCL_EXPORT const socl_argument_source *socl_fused_sources(const socl_kernel_ir *ir);

/* How far an iteration of a member with `rows` moves on in a buffer: `factor` times its int at
 * `offset`, or just `factor` if that is 0. */
typedef struct {
    uint32_t member;
    uint32_t buffer;
    uint32_t offset;
    int32_t factor;
} socl_row_step;

/* A launch of a result of socl_fuse() is right only if each of these equals its buffer's pitch. */
SOCL_EXPORT const socl_row_step *socl_fused_row_steps(const socl_kernel_ir *ir, uint32_t *count);

G_END_DECLS
