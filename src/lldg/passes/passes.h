/* What the passes share. rewrite.c runs them in the order in which they stand here. */
#pragma once

#include "lldg/region.h"
#include "lldg/rewrite.h"

/* What one command does with one of its bindings. Addresses are those of the buffer. */
typedef struct socl_use {
    socl_binding binding;
    uint32_t command;
    /* The allocation, if the batch has its last uses. Its addresses may hold another one later. */
    const socl_allocation *dying;
    socl_interval read; /* hulls */
    socl_interval written;
    double bytes_read; /* counting each work-item's */
    double bytes_written;
    gboolean is_regular; /* it moves with the work-items, and stays inside the binding */

    /* Unless strides[0] is 0: work-item (x, y, z) touches all of the strides[0] bytes at
     * base + strides . (x, y, z) or none, and nothing else. That is its *cell*, and no other's. */
    int64_t base;
    int64_t strides[3];

    socl_set readers; /* the commands that may read what it writes */
    gboolean escapes; /* that may also be seen after the batch */
    socl_set covers;  /* the commands that are each certain to store all that it reads */

    struct socl_use *web;      /* stands for all uses between which values flow */
    socl_stored_reason reason; /* why its web is no temporary */
    int temporary;             /* or -1 */
    int64_t shift;             /* from its buffer's addresses to those of the temporary */
    gboolean is_in_registers;  /* what it writes goes no further */
} socl_use;

typedef struct {
    socl_node *node;
    socl_use *uses;
    socl_use *end;
    socl_footprint footprint;
    gboolean is_barrier; /* nothing moves past it, and nothing is known of its stores */
    gboolean is_safe;    /* it cannot fault or print, so nobody can tell how it ran */
    gboolean may_fuse;
    streamocl_range range; /* a transfer's has a work-item for each cell */
    uint32_t rank;         /* its dimensions, up to the last that is not 1 */
    int64_t rows; /* as in a recipe; 1 or more. What follows counts those, and so do strides */
    uint64_t active[3]; /* later work-items touch no memory */

    socl_set conflicts; /* the commands that it shares memory with, other than cell by cell */
    /* The same for all members of a group. */
    socl_set group;
    socl_set ancestors; /* that must run before the group */

    socl_store_report report;
} socl_command_notes;

struct socl_rewrite {
    const socl_rewriter *rewriter;
    uint32_t count;
    socl_set dead;
    socl_use *uses;
    socl_use *end;
    GPtrArray *copies;   /* of nodes, with temporaries for their buffers */
    GPtrArray *launches; /* fused ones */
    GPtrArray *scratch;  /* that those hold */
    GPtrArray *missing;  /* the socl_fusion that count towards code; NULL unless it is memoised */
    gboolean wants_code; /* no earlier result has lacked any */
    socl_command_notes commands[];
};

/* What stands for a group, or for half of a stencil. */
typedef struct {
    socl_node node;
    socl_cost *cost;
    socl_fusion fusion[]; /* one, if the rewrite is memoised */
} socl_fused_launch;

#define SOCL_FOR_EACH_USE(use, owner)                                                              \
    for (socl_use * (use) = (owner)->uses; (use) < (owner)->end; (use)++)

static inline gboolean socl_writes(const socl_use *use)
{
    return !socl_is_empty(use->written);
}

static inline gboolean socl_has_cells(const socl_use *use)
{
    return use->strides[0] != 0;
}

/* Where its cells start for the commands that will run. */
static inline int64_t socl_cell_base(const socl_use *use)
{
    return use->base + use->shift;
}

static inline socl_interval socl_shifted(socl_interval bytes, int64_t shift)
{
    return (socl_interval){bytes.begin + shift, bytes.end + shift};
}

/* Whether the two must keep their order. */
static inline gboolean socl_uses_meet(const socl_use *a, const socl_use *b)
{
    socl_interval read = socl_shifted(a->read, a->shift - b->shift);
    socl_interval written = socl_shifted(a->written, a->shift - b->shift);
    return socl_overlap(written, b->read) || socl_overlap(written, b->written) ||
           socl_overlap(read, b->written);
}

/* rewrite.c. One that knows nothing of its nodes yet. */
socl_rewrite *socl_rewrite_start(const socl_rewriter *rewriter, socl_node *const *nodes,
                                 uint32_t count);

/* uses.c. The second says whether a region moves by these strides from each work-item to the next,
 * and gives the offset at which it would be for work-item 0. */
void socl_find_uses(socl_rewrite *rewrite, socl_set failed);
gboolean socl_moves_by(const socl_region *region, const int64_t strides[3], int64_t *base);

/* liveness.c. The second sets `dead`. */
void socl_find_liveness(socl_rewrite *rewrite);
void socl_drop_dead_commands(socl_rewrite *rewrite);

/* temporaries.c. The third gives a copy of the command's node that names them, or else the node. */
void socl_find_temporaries(socl_rewrite *rewrite);
void socl_pin_temporaries(socl_rewrite *rewrite, socl_set pinned, socl_stored_reason reason);
const socl_node *socl_rename_temporaries(socl_rewrite *rewrite, uint32_t index);

/* groups.c. A *group* is the commands that become one launch. The first makes one of each command.
 */
void socl_order_groups(socl_rewrite *rewrite);
void socl_merge_groups(socl_rewrite *rewrite, socl_set members);

/* loop_fusion.c */
gboolean socl_has_cell_flow(const socl_rewrite *rewrite);
void socl_fuse_loops(socl_rewrite *rewrite);

/* inlining.c. The groups that a consumer, which is in none, should compute for itself. */
socl_set socl_find_producers_to_inline(const socl_rewrite *rewrite, uint32_t consumer);

/* geometry.c. How the work-items of one loop's members line up. */
typedef struct {
    uint32_t rank;
    uint64_t size[3];
    int64_t copies[SOCL_MAX_BATCH]; /* for each member, as in a recipe */
} socl_geometry;

gboolean socl_find_geometry(const socl_rewrite *rewrite, socl_set members, socl_geometry *geometry);

/* recipe.c. If the group `has_consumer`, that is its last command. FALSE if it is too large. The
 * second notes which stores such a launch keeps in registers. */
gboolean socl_write_recipe(const socl_rewrite *rewrite, socl_set group, gboolean has_consumer,
                           socl_fusion *fusion);
void socl_note_registers(socl_rewrite *rewrite, socl_set group, gboolean has_consumer);
socl_recipe_member *socl_add_member(socl_fusion *fusion, const socl_rewrite *rewrite,
                                    uint32_t command);

/* stencils.c. Looks at the first of the commands that will run, and returns how many it has dealt
 * with. If a stencil `is_found`, each of the `halves` is for half of those, and the caller must put
 * scratch memory in the place of the first one's targets and the second one's sources. */
uint32_t socl_find_stencil(const socl_rewrite *rewrite, const socl_rewritten *listed,
                           uint32_t count, socl_fusion halves[2], gboolean *is_found);

/* launches.c. The rewrite owns them. The second gives both, or neither. */
socl_code_state socl_launch_fusion(socl_rewrite *rewrite, const socl_fusion *fusion,
                                   gboolean wanted, socl_fused_launch **launch);
gboolean socl_launch_stencil(socl_rewrite *rewrite, socl_fusion halves[2],
                             socl_fused_launch *launches[2]);

/* memo.c. Copies only the parts that are in use. */
socl_fusion *socl_copy_fusion(socl_fusion *copy, const socl_fusion *fusion);
