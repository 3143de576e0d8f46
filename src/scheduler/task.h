/* A command inside the scheduler. */
#pragma once

#include "scheduler/reach.h"
#include "scheduler/scheduler.h"
#include "scheduler/slice_set.h"

typedef struct socl_task socl_task;
typedef SOCL_SMALL_ARRAY(socl_node_ref, 3) socl_task_refs;

/* What a submission says about a task. */
typedef struct {
    streamocl_launch *launch; /* NULL for a transfer */
    socl_transfer_work transfer;
    socl_cost *cost;
    socl_done_fn *done;
    void *data;
    const char *name;  /* interned, if there is a trace */
    socl_reach *reach; /* owned; for a driver that queues */
    socl_limit limit;
    gboolean ordered;      /* its slices must start in order; see ordered.c */
    uint8_t dimensions[3]; /* of the command, in the order of the sweep's */
    socl_sweep sweep;
    int64_t least_slices; /* that make a tile worth running; may be 0 */
    double slice_items;
    double slice_bytes; /* 0 unless it was planned */
} socl_task_spec;

struct socl_task {
    socl_node node;

    /* Fixed while it is pending, so a strand may read these without the lock. */
    socl_task_spec spec;
    socl_edges edges; /* what it waits for */

    /* The rest needs the lock. */
    socl_task *older; /* the list of pending tasks; `newer` also links the spare ones */
    socl_task *newer;
    socl_task_refs consumers;
    socl_slice_set unclaimed;
    socl_slice_set unfinished;
    int64_t unclaimed_count;
    /* Unclaimed slices whose producers have finished: all of them, but for some in `unsure`. */
    socl_slice_set claimable;
    socl_interval unsure;
    socl_interval wanted; /* what a waiting thread needs */
    gboolean queued;      /* in the graph's queue; if not, none of it can be claimed */
    gboolean feeds;       /* a consumer could start before it has finished */
    gboolean streamed;
    double best_slice_ns; /* these two size an ordered task's pieces */
    int stalls;
    uint64_t backlog_ns; /* its part of the graph's */
    socl_outcome outcome;
    GError *error;

    /* Notes of the claim with this serial number. */
    uint64_t claim;
    gboolean settled; /* it has had its chance */
    int piece;        /* its index in the strand, or -1 */

    socl_envelopes envelopes; /* fixed too; last, as many tasks have none */
};

/* NULL once the task has finished. */
static inline socl_task *socl_task_get(socl_node_ref ref)
{
    socl_node *node = socl_node_get(ref);
    return node != NULL ? (socl_task *)(void *)((char *)node - offsetof(socl_task, node)) : NULL;
}

static inline socl_node_ref socl_task_ref(socl_task *task)
{
    return (socl_node_ref){&task->node, task->node.ticket};
}

static inline socl_interval socl_task_slices(const socl_task *task)
{
    return (socl_interval){0, task->spec.sweep.count};
}

/* Submissions read a cost while other threads update it. Any recent value will do. */
static inline double socl_cost_get(const double *field)
{
    double ns;
    __atomic_load(field, &ns, __ATOMIC_RELAXED);
    return ns;
}

static inline void socl_cost_set(double *field, double ns)
{
    __atomic_store(field, &ns, __ATOMIC_RELAXED);
}

/* The expected time of one slice; 0 if nothing like it has run yet. */
static inline double socl_slice_ns(const socl_task_spec *spec)
{
    return socl_cost_get(&spec->cost->ns_per_item) * spec->slice_items;
}
