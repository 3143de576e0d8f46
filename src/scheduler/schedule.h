/* A batch's schedule, and the one function that builds it.
 *
 * Commands that can run right behind each other form a *chain*, in which each is a *stage*. Every
 * slice of a stage has a time, later than those of the slices that it needs. A chain is cut across
 * its stages into *tasks*, and one cluster runs a task's slices in the order of their times:
 *
 *     slice    0         8        16
 *     stage 1  a a a a a a a b b b b b b b      Tasks a and b are independent. Each narrows by the
 *     stage 2  a a a a a a c c b b b b b b      stencil's reach at every stage, and c, which waits
 *     stage 3  a a a a a c c c c b b b b b      for both, fills the wedge between them.
 *
 * A schedule never changes, so it can be cached, and run by many threads. */
#pragma once

#include "lldg/slicing.h"
#include "scheduler/scheduler.h"

/* What an executor asks of schedules. */
typedef struct {
    uint32_t clusters;     /* that take tasks */
    const double *shares;  /* for each cluster, and one more: the fraction of work before its own */
    uint32_t most_width;   /* tasks side by side */
    int64_t tile_bytes;    /* what one job touches */
    int64_t tile_items;    /* the fewest work-items that one should have; 0: any */
    int64_t cluster_bytes; /* what stays in a cluster's own cache */
    int64_t shared_bytes;  /* what stays in its share of the common one */
    int64_t least_reuse; /* a chain whose bytes have fewer stages each, on average, has no tiles */
    gboolean rounds_up;  /* tiles may grow to pairs of rows, and to runs that suit a prefetcher */
    gboolean tiles_always; /* a launch is cut into tiles even if nothing runs behind it */
    gboolean chains_transfers;
} socl_policy;

/* Slice i has the time delay + i * duration. Times order the slices, and have no unit. */
typedef struct {
    uint32_t command; /* its index in the batch */
    int64_t delay;
    int64_t duration; /* negative if the slices run downwards; never 0 */
    /* In step k, its job asks for the `ahead_bytes` at ahead + k * ahead_step to be prefetched. */
    uint64_t ahead;
    uint64_t ahead_step;
    uint64_t ahead_bytes;
} socl_stage;

/* What one stage does with a temporary. */
typedef struct {
    uint32_t stage;
    uint32_t temporary;
    gboolean writes;
    socl_affine_bound bound;
    socl_interval window; /* as in its socl_access */
} socl_folded_access;

static inline socl_interval socl_folded_bytes(const socl_folded_access *access,
                                              socl_interval slices)
{
    return socl_intersect(socl_bound_bytes(&access->bound, slices), access->window);
}

/* Bytes of a temporary that a task saves to the exchange, or fetches from there. */
typedef struct {
    socl_interval bytes;
    int64_t offset; /* in the exchange */
    gboolean saves;
} socl_spill;

typedef struct {
    const socl_stage *stages; /* producers come before their consumers */
    uint32_t stage_count;
    int64_t step; /* step k runs a tile of each stage: the slices whose time / step is k */
    /* If there are several blocks, a task runs once for each. Block b of stage s then has the
     * columns from columns[b * stage_count + s] to the start of the next block. */
    int64_t blocks;
    int64_t *columns;
    gboolean feeds_sum;         /* a sum in strips follows it, task by task */
    socl_folded_access *folded; /* by temporary */
    uint32_t folded_count;
} socl_chain;

typedef struct {
    const socl_chain *chain; /* NULL if it has no work, and only joins its producers */
    uint32_t first_stage;
    uint32_t stage_count;
    uint32_t first_slices;
    uint32_t home; /* the cluster that should run it */
    uint32_t producer_count;
    uint32_t first_consumer; /* in the schedule's `consumers` */
    uint32_t consumer_count;
    uint32_t first_spill;
    uint32_t spill_count;
    uint32_t block;     /* one more than the only block that it runs, or 0 if it runs all */
    gboolean divisible; /* it has one stage, whose slices clusters may share */
    /* Such tasks make one pass through memory together. So they are taken from the front by any
     * cluster, and one that becomes ready goes before those that wait. */
    gboolean is_eager;
} socl_task;

typedef struct {
    uint32_t task_count; /* of those that have some of its slices */
    gboolean streamed;   /* these three are as in socl_outcome */
    socl_limit limit;
    uint32_t limit_arg;
} socl_scheduled_command;

typedef struct {
    GArray *tasks;     /* of socl_task; running them in this order is correct */
    GArray *slices;    /* of socl_interval */
    GArray *consumers; /* of uint32_t: indices of tasks */
    GArray *spills;    /* of socl_spill */
    int64_t exchange_bytes;
    socl_set
        unfolded; /* the temporaries that it has no storage for; it cannot run if there are any */
    socl_scheduled_command *commands;
    socl_stage *stages;
    socl_chain *chains;
    uint32_t chain_count;
    size_t bytes; /* about what it occupies */
} socl_schedule;

/* A pure function: it reads no clock, no setting and no other state. The result is a box from
 * g_atomic_rc_box_alloc(). */
socl_schedule *socl_schedule_build(const socl_policy *policy, const socl_sliced_command *commands,
                                   uint32_t count);
void socl_schedule_unref(void *schedule);

static inline const socl_task *socl_task_at(const socl_schedule *schedule, uint32_t index)
{
    return &g_array_index(schedule->tasks, socl_task, index);
}

static inline uint32_t socl_task_consumer(const socl_schedule *schedule, const socl_task *task,
                                          uint32_t index)
{
    return g_array_index(schedule->consumers, uint32_t, task->first_consumer + index);
}

/* An interval for each of its stages; those between the first and the last may be empty. */
static inline const socl_interval *socl_task_slices(const socl_schedule *schedule,
                                                    const socl_task *task)
{
    return &g_array_index(schedule->slices, socl_interval, task->first_slices);
}
