/* Runs a device's commands, tile by tile, on all of its clusters.
 *
 * The one promise: memory ends up as if the commands had run one after another, in the order of
 * their submission. So a command may be submitted as soon as all that it waits for has been
 * submitted here, or has completed. Commands may finish in any order. Every function is
 * thread-safe. */
#pragma once

#include "lldg/rewrite.h"

#include <streamocl/driver.h>

typedef struct socl_scheduler socl_scheduler;

/* What kept a command from running right behind its producers. */
typedef enum {
    SOCL_LIMIT_NONE,
    SOCL_LIMIT_SERIAL,         /* normal mode */
    SOCL_LIMIT_SMALL,          /* it was not worth analysing */
    SOCL_LIMIT_NO_PRODUCER,    /* none was in its batch */
    SOCL_LIMIT_SMALL_PRODUCER, /* one was not analysed */
    SOCL_LIMIT_WHOLE_PRODUCER, /* through argument `limit_arg`, any part may need all of one */
} socl_limit;

typedef struct {
    const GError *error;   /* NULL on success */
    uint64_t start_ns;     /* socl_now_ns() when the first tile started */
    uint64_t end_ns;       /* and when the last one ended */
    uint64_t busy_ns;      /* the sum over its tiles */
    gboolean streamed;     /* its tiles were interleaved with a producer's or a consumer's */
    socl_ticket chain;     /* names the chain that it ran in; 0 on the short cut */
    gboolean follows;      /* it was not that chain's first stage */
    gboolean binds_little; /* so little that it is never analysed */
    gboolean was_dropped;
    socl_limit limit;
    uint32_t limit_arg;
    const char *fused_as; /* the name of the kernel that it ran in, or NULL */
    gboolean in_strips;   /* it ran in that form */
    socl_store_report stores;
} socl_outcome;

/* A launch that had to wait for all of a producer does not count, even if a consumer follows it. */
static inline gboolean socl_counts_as_streamed(const socl_outcome *outcome)
{
    return outcome->streamed && outcome->limit != SOCL_LIMIT_WHOLE_PRODUCER;
}

/* Called once for each command, with no lock held, on a worker or inside socl_scheduler_help() or
 * socl_scheduler_throttle(); never inside a submission. It may submit, but must not block. */
typedef void socl_done_fn(void *data, const socl_outcome *outcome);

/* Called likewise, when a launch is issued: fills in what its work lacks about its code. If that
 * fails, so does the launch. */
typedef gboolean socl_prepare_fn(void *data, GError **error);

/* Workers start with the first command. The arguments must outlive the scheduler. */
socl_scheduler *socl_scheduler_new(const streamocl_driver *driver, streamocl_device *device,
                                   const streamocl_device_info *info);

/* These come before the first command. The scheduler fills in what `rewriter` says of temporaries.
 * `bypass_caches` is called while a launch is planned, and may give it other code, whose stores
 * through the arguments in `args` are non-temporal. */
void socl_scheduler_allow_rewriting(socl_scheduler *scheduler, const socl_rewriter *rewriter);
void socl_scheduler_allow_bypass(socl_scheduler *scheduler,
                                 void (*bypass_caches)(socl_kernel_work *work, uint32_t args));

/* Gives launches whose sums are cut into strips. */
typedef struct {
    /* A launch that does the same as `work` and is ready to run, in strips of about `items`
     * iterations of all work-items together; or NULL. */
    socl_kernel_work *(*cut)(const socl_kernel_work *work, uint64_t items);
    void (*free)(socl_kernel_work *work);
} socl_strip_miner;

/* Likewise. */
void socl_scheduler_allow_strips(socl_scheduler *scheduler, const socl_strip_miner *miner);

/* Likewise. The application's threads may be on any processor, so only workers will run jobs. */
void socl_scheduler_confine(socl_scheduler *scheduler);

/* From now on the times in outcomes matter. Some devices measure them only then. */
void socl_scheduler_profile(socl_scheduler *scheduler);

/* Lets running jobs end and stops the workers. Commands that are left never finish. For exit. */
void socl_scheduler_stop(socl_scheduler *scheduler);

/* `work`, what it points to, and `cost` stay valid until `done` is called. No global size is 0.
 * `prepare` is NULL if the work is complete. */
socl_ticket socl_scheduler_submit_kernel(socl_scheduler *scheduler, socl_kernel_work *work,
                                         socl_cost *cost, socl_prepare_fn *prepare,
                                         socl_done_fn *done, void *data);
socl_ticket socl_scheduler_submit_transfer(socl_scheduler *scheduler,
                                           const socl_transfer_work *work, socl_done_fn *done,
                                           void *data);

/* Somebody polls or sleeps until a command is done, and will not help: an idle device stops waiting
 * for more commands. */
void socl_scheduler_flush(socl_scheduler *scheduler);

/* Somebody wants a callback, but may go on enqueueing: a flush, unless a short wait costs little.
 */
void socl_scheduler_hurry(socl_scheduler *scheduler);

/* What a thread is about to wait for. */
typedef struct {
    socl_ticket last;     /* no later command matters to it */
    gboolean only_needed; /* nor does one that `last` does not need, so those may go on waiting */
    gboolean (*satisfied)(void *data); /* polled with no lock held; must be cheap */
    void *data;
} socl_wait;

/* Lends the calling thread to those commands, which saves two wake-ups. Returns when it is
 * satisfied, or has had nothing to do for a while. It must then flush before it sleeps. */
void socl_scheduler_help(socl_scheduler *scheduler, const socl_wait *wait);

/* Issues a full batch, and returns once few enough commands are pending. It may run some to that
 * end. Call it after enqueueing, with no lock held. */
void socl_scheduler_throttle(socl_scheduler *scheduler);

/* memcpy() to memory that no command uses yet. The system places a page near the thread that first
 * touches it, so where that matters, each cluster copies the part that it will work on. */
void socl_scheduler_fill_new(socl_scheduler *scheduler, void *target, const void *source,
                             size_t size);

/* The same for discrete memory, which kernels reach at `address`. */
gboolean socl_scheduler_upload(socl_scheduler *scheduler, void *target, uint64_t address,
                               const void *source, size_t size, GError **error);

typedef struct {
    uint64_t launches;
    uint64_t launches_streamed; /* see socl_counts_as_streamed() */
    uint64_t launches_fused;
    uint64_t transfers;
    uint64_t tiles;
    uint64_t bytes_not_stored;
    uint64_t plans_recalled;
    uint64_t planning_ns; /* footprints, dependences and schedules */
    uint64_t busy_ns;     /* in tiles, summed over the clusters */
} socl_scheduler_stats;

socl_scheduler_stats socl_scheduler_get_stats(socl_scheduler *scheduler);
