/* A scheduler's state: its pending commands, and the batches in which they are issued. scheduler.c
 * adds commands, issue.c turns them into batches, plan.c schedules them, and an executor runs
 * those. */
#pragma once

#include "lldg/plan_cache.h"
#include "scheduler/schedule.h"

#include <stdatomic.h>

typedef struct socl_batch socl_batch;

/* What running some of a command has taken. */
typedef struct {
    uint64_t start_ns; /* of its first tile */
    uint64_t busy_ns;
    uint64_t tiles;
} socl_usage;

/* A pending command. Such records are reused, and never freed. */
typedef struct socl_submission {
    socl_node node;   /* first, so that one can be cast to the other */
    const char *name; /* interned, if there is a trace */
    socl_cost *cost;
    socl_prepare_fn *prepare;
    socl_done_fn *done;
    void *data;
    double items;
    uint64_t backlog_ns;           /* its part of the scheduler's */
    struct socl_submission *spare; /* the next of those */

    /* From its issue on. */
    socl_batch *batch;
    socl_slicing slicing;
    int64_t first_slice; /* those before it have run on the short cut */
    socl_outcome outcome;
    gboolean is_launch; /* as it was submitted */
    /* If it runs a fused launch, which then is its node's work: the members, of which it is the
     * last.
     */
    struct socl_submission *first_member;
    struct socl_submission *next_member;
    double share; /* of that launch's time */
    /* If it runs in strips: that launch, which then is its node's work. */
    socl_kernel_work *strips;
    _Atomic(GError *) error;
    /* The clusters share these, once for each task. */
    _Alignas(64) atomic_uint unfinished_tasks;
    _Atomic uint64_t start_ns;
    _Atomic uint64_t busy_ns;
    _Atomic uint64_t tiles;
} socl_submission;

/* The memory through which a batch's tasks pass the borders of temporaries. */
typedef struct {
    int64_t size;
    atomic_bool has_gaps; /* a task had no memory for a window, and saved nothing of it */
    char bytes[];
} socl_exchange;

/* Connected commands that have been issued together. Its schedule orders them among themselves, and
 * it starts when the batches that it has an edge from have ended. */
struct socl_batch {
    GList link; /* in the scheduler's `batches`, which like `consumers` needs its lock */
    GSList *consumers;
    atomic_uint producers; /* that have not ended, and one more until it has its schedule */
    atomic_bool wanted;    /* a thread waits for it rather than for others */
    socl_ticket first_ticket;
    uint64_t number; /* in the order of issue, from 0 */
    double expected_ns;
    gboolean is_tiny;        /* it was issued for the short cut */
    uint32_t finished;       /* the first so many commands have completed on the short cut */
    socl_schedule *schedule; /* of the others */
    socl_rewrite *rewrite;   /* may be NULL */
    socl_exchange *exchange; /* once it runs; NULL if it needs none, or memory is lacking */
    void *progress;          /* the executor's */
    uint32_t count;
    socl_submission *commands[SOCL_MAX_BATCH];
};

static inline socl_submission *const *socl_scheduled_commands(const socl_batch *batch)
{
    return batch->commands + batch->finished;
}

/* Runs a scheduler's batches. Each kind has this at the start of its own state. */
typedef struct socl_executor socl_executor;
struct socl_executor {
    socl_policy policy;
    socl_slice_limits slice_limits;
    int64_t small_bytes;        /* a command that binds no more is not worth analysing */
    int64_t small_items;        /* nor is a batch that has fewer work-items for each command */
    int64_t non_temporal_bytes; /* a result of this size will not stay in the cache; 0: any may */
    gboolean timed;             /* measured times may decide what is planned, and how */
    gboolean one_by_one;        /* each batch waits for the one before */
    gboolean in_order;          /* none waits: the executor keeps the order of their numbers */
    uint64_t strip_items;       /* as for a socl_strip_miner; 0 if sums are not worth cutting */
    gboolean memoises;     /* its plans depend only on the commands, and it needs no footprints */
    gboolean places_pages; /* its clusters lie on several nodes of memory */

    /* A command has been submitted, or the retained ones have been flushed. */
    void (*notify)(socl_executor *executor);
    /* The batch can run. This only hands it over, and runs none of it. */
    void (*start)(socl_executor *executor, socl_batch *batch);
    /* As in scheduler.h. The scheduler is marked as stopped before `stop`. */
    void (*help)(socl_executor *executor, const socl_wait *wait);
    void (*stop)(socl_executor *executor);
};

/* For a driver that has `run`, for one that has `queue`, and for one that has `fence` too. */
socl_executor *socl_host_executor_new(socl_scheduler *scheduler);
socl_executor *socl_queue_executor_new(socl_scheduler *scheduler);
socl_executor *socl_fence_executor_new(socl_scheduler *scheduler);

struct socl_scheduler {
    const streamocl_driver *driver;
    streamocl_device *device;
    streamocl_device_info info;
    socl_executor *executor;
    socl_plan_cache *plans;
    socl_plan_cache *inspections;
    socl_plan_cache *memos;       /* NULL unless the executor memoises */
    socl_strip_miner strip_miner; /* zeros if no sum is cut */
    socl_rewriter rewriter;       /* zeros if nothing is rewritten */
    void (*bypass_caches)(socl_kernel_work *work, uint32_t args);
    _Atomic(socl_exchange *) spare_exchange;
    gboolean traced;
    gboolean confined;
    atomic_bool profiled; /* some command's times have been asked for */
    atomic_bool stopped;
    socl_cost copy_cost;
    socl_cost fill_cost;
    socl_cost order_cost; /* of a transfer onto itself, which moves nothing */

    /* Submitting, and issuing or ending a batch, take this lock. Running a task does not. */
    _Alignas(64) GMutex lock;
    socl_graph graph;
    socl_submission *spare;
    GQueue batches;    /* that have been issued and have not ended, oldest first */
    socl_batch *fence; /* every later batch waits for this one; may be NULL */
    uint64_t issued_batches;
    uint64_t launches;
    uint64_t transfers;

    /* These are written under the lock, and may be read without it. */
    _Alignas(64) atomic_uint pending;
    atomic_uint retained;
    _Atomic uint64_t backlog_ns; /* the expected time of the retained commands, but for tiny ones */
    _Atomic uint64_t held_ns;    /* since when commands have been retained */
    _Atomic uint64_t submitted_ns; /* when the last one came */
    _Atomic socl_ticket last_ticket;
    _Atomic socl_ticket flushed; /* the last ticket at the last flush */
    _Atomic socl_ticket hurried; /* the last that has a callback, and was not flushed for it */
    atomic_bool holding;         /* none of the retained commands has been flushed */
    _Alignas(64) atomic_uint wanted_batches;

    _Alignas(64) _Atomic uint64_t launches_streamed;
    _Atomic uint64_t launches_fused;
    _Atomic uint64_t tiles;
    _Atomic uint64_t bytes_not_stored;
    _Atomic uint64_t plans_recalled;
    _Atomic uint64_t planning_ns;
    _Atomic uint64_t busy_ns;
};

/* For what is written under the lock, and so needs no locked instruction. */
#define SOCL_PUBLISH(variable, value)                                                              \
    atomic_store_explicit(&(variable), (value), memory_order_relaxed)

/* The expected time of the whole command; 0 if nothing like it has been timed. */
static inline double socl_expected_ns(const socl_submission *command)
{
    return atomic_load_explicit(&command->cost->ns_per_item, memory_order_relaxed) * command->items;
}

static inline gboolean socl_binds_little(const socl_scheduler *scheduler, const socl_node *node)
{
    return socl_node_bytes(node) <= scheduler->executor->small_bytes;
}

/* Whether it is a transfer between the host and discrete memory. */
static inline gboolean socl_crosses_bus(const socl_scheduler *scheduler, const socl_node *node)
{
    const socl_transfer_work *work = node->transfer;
    return (scheduler->driver->features & STREAMOCL_DRIVER_DISCRETE_MEMORY) != 0 && work != NULL &&
           work->pattern_size == 0 &&
           (work->target_on_device == 0) != (work->source_on_device == 0);
}

/* Issues a batch's worth of retained commands, plans them, and starts those that can run. Returns
 * FALSE if there were none. The arguments are as in socl_wait. */
gboolean socl_issue(socl_scheduler *scheduler, socl_ticket last, gboolean only_needed);

/* Issues all that a wait needs. If that is not everything, it then comes before other work. */
void socl_issue_for(socl_scheduler *scheduler, const socl_wait *wait);

/* The short cut: if nothing is running and all retained commands are tiny, returns a batch of them
 * with no schedule. The caller runs them in order, and ends the batch or plans the rest of it. */
socl_batch *socl_issue_tiny(socl_scheduler *scheduler);

/* Has a launch's owner give it code, unless it has some. */
void socl_prepare(socl_submission *command);

/* Gives an issued batch its schedule. The second then starts it, if it can run. */
void socl_find_plan(socl_scheduler *scheduler, socl_batch *batch);
void socl_plan(socl_scheduler *scheduler, socl_batch *batch);

/* Adds to what a command has taken. Thread-safe. */
void socl_account(socl_submission *command, const socl_usage *usage);

/* Makes `error` the command's, unless it has one, and takes it over. Thread-safe. */
void socl_fail(socl_submission *command, GError *error);

/* All of a command has run, or has been left out. Tells its owner. */
void socl_complete(socl_scheduler *scheduler, socl_submission *command, uint64_t now);

/* All of a batch's commands are complete. Frees it, and starts those that waited for it. */
void socl_end_batch(socl_scheduler *scheduler, socl_batch *batch);
