/* The scheduler's interface. A submission only appends to the retained graph. */
#include "lldg/drawn.h"
#include "scheduler/planner.h"
#include "scheduler/thread.h"
#include "scheduler/trace.h"
#include "scheduler/tuning.h"
#include "util/clock.h"
#include "util/settings.h"

socl_scheduler *socl_scheduler_new(const streamocl_driver *driver, streamocl_device *device,
                                   const streamocl_device_info *info)
{
    socl_scheduler *scheduler = g_aligned_alloc0(1, sizeof *scheduler, _Alignof(socl_scheduler));
    scheduler->driver = driver;
    scheduler->device = device;
    scheduler->info = *info;
    scheduler->plans = socl_plan_cache_new((size_t)SOCL_PLAN_CACHE_BYTES * (info->clusters + 4),
                                           socl_schedule_unref);
    scheduler->inspections = socl_inspection_cache_new();
    scheduler->traced = socl_settings_get()->trace != NULL;
    socl_graph_init(&scheduler->graph);
    scheduler->executor = driver->fence != NULL ? socl_fence_executor_new(scheduler)
                          : driver->run != NULL ? socl_host_executor_new(scheduler)
                                                : socl_queue_executor_new(scheduler);
    scheduler->memos = scheduler->executor->memoises ? socl_memo_cache_new() : NULL;
    if (scheduler->traced)
        socl_trace_start();
    if (socl_settings_get()->lldg != NULL)
        socl_drawing_start();
    return scheduler;
}

void socl_scheduler_allow_rewriting(socl_scheduler *scheduler, const socl_rewriter *rewriter)
{
    gboolean folds = scheduler->driver->run != NULL &&
                     (scheduler->driver->features & STREAMOCL_DRIVER_JOB_ARGUMENTS) != 0;
    scheduler->rewriter = *rewriter;
    scheduler->rewriter.least_folded_bytes = folds ? scheduler->executor->small_bytes : INT64_MAX;
    scheduler->rewriter.memoises = scheduler->executor->memoises;
    scheduler->rewriter.proofs =
        socl_plan_cache_new(SOCL_PLAN_CACHE_BYTES, g_atomic_rc_box_release);
}

void socl_scheduler_allow_bypass(socl_scheduler *scheduler,
                                 void (*bypass_caches)(socl_kernel_work *work, uint32_t args))
{
    scheduler->bypass_caches = scheduler->executor->non_temporal_bytes != 0 ? bypass_caches : NULL;
}

void socl_scheduler_allow_strips(socl_scheduler *scheduler, const socl_strip_miner *miner)
{
    if (scheduler->executor->strip_items != 0)
        scheduler->strip_miner = *miner;
}

void socl_scheduler_confine(socl_scheduler *scheduler)
{
    scheduler->confined = TRUE;
}

void socl_scheduler_profile(socl_scheduler *scheduler)
{
    if (!scheduler->profiled)
        scheduler->profiled = TRUE;
}

void socl_scheduler_stop(socl_scheduler *scheduler)
{
    scheduler->stopped = TRUE;
    scheduler->executor->stop(scheduler->executor);
}

/* ---- Submitting ---- */

/* Locks the scheduler. */
static socl_submission *begin_submission(socl_scheduler *scheduler, const char *name)
{
    if (scheduler->traced)
        name = g_intern_string(name);
    socl_lock(&scheduler->lock);
    socl_submission *command = scheduler->spare;
    if (command != NULL) {
        scheduler->spare = command->spare;
    } else {
        command = g_aligned_alloc0(1, sizeof *command, _Alignof(socl_submission));
        socl_node_init(&command->node);
    }
    command->name = name;
    return command;
}

static socl_ticket end_submission(socl_scheduler *scheduler, socl_submission *command,
                                  socl_done_fn *done, void *data)
{
    double ns = socl_expected_ns(command);
    uint64_t now = socl_now_ns();
    command->done = done;
    command->data = data;
    /* A launch that waits may wait for the host, whose own thread is what runs tiny commands. */
    gboolean may_wait = command->node.kernel != NULL && command->node.kernel->ordered;
    command->backlog_ns = ns == 0 || may_wait ? SOCL_MAX_HOLD_NS
                          : ns < SOCL_TINY_NS ? 0
                                              : (uint64_t)MIN(ns, 1e15);
    socl_ticket ticket = socl_graph_add(&scheduler->graph, &command->node);
    if (scheduler->retained == 0) {
        SOCL_PUBLISH(scheduler->held_ns, now);
        SOCL_PUBLISH(scheduler->holding, TRUE);
    }
    SOCL_PUBLISH(scheduler->submitted_ns, now);
    SOCL_PUBLISH(scheduler->last_ticket, ticket);
    SOCL_PUBLISH(scheduler->backlog_ns, scheduler->backlog_ns + command->backlog_ns);
    SOCL_PUBLISH(scheduler->pending, scheduler->pending + 1);
    scheduler->retained++; /* a full barrier: a worker that goes to sleep sees this, or is seen */
    g_mutex_unlock(&scheduler->lock);
    scheduler->executor->notify(scheduler->executor);
    return ticket;
}

socl_ticket socl_scheduler_submit_kernel(socl_scheduler *scheduler, socl_kernel_work *work,
                                         socl_cost *cost, socl_prepare_fn *prepare,
                                         socl_done_fn *done, void *data)
{
    if (socl_drawing_is_on()) {
        socl_footprint footprint = {0};
        socl_relations_specialise(work->relations, work->range, work->arguments, &footprint);
        socl_drawing_add_kernel(work, &footprint);
        socl_footprint_clear(&footprint);
    }
    const uint64_t *size = work->range->global_size;
    socl_submission *command = begin_submission(scheduler, work->name);
    command->node.kernel = work;
    command->node.transfer = NULL;
    command->items = (double)size[0] * (double)size[1] * (double)size[2];
    command->cost = cost;
    command->prepare = prepare;
    scheduler->launches++;
    return end_submission(scheduler, command, done, data);
}

static socl_submission *begin_transfer(socl_scheduler *scheduler, const socl_transfer_work *work)
{
    socl_submission *command = begin_submission(scheduler, work->name);
    command->node.kernel = NULL;
    command->node.transfer = work;
    command->items = (double)work->size[0] * (double)work->size[1] * (double)work->size[2];
    command->cost = work->pattern_size != 0        ? &scheduler->fill_cost
                    : work->source == work->target ? &scheduler->order_cost
                                                   : &scheduler->copy_cost;
    command->prepare = NULL;
    return command;
}

socl_ticket socl_scheduler_submit_transfer(socl_scheduler *scheduler,
                                           const socl_transfer_work *work, socl_done_fn *done,
                                           void *data)
{
    if (socl_drawing_is_on())
        socl_drawing_add_transfer(work);
    socl_submission *command = begin_transfer(scheduler, work);
    scheduler->transfers++;
    return end_submission(scheduler, command, done, data);
}

/* ---- Waiting ---- */

void socl_scheduler_flush(socl_scheduler *scheduler)
{
    if (scheduler->pending == 0 || scheduler->flushed == scheduler->last_ticket)
        return;
    socl_lock(&scheduler->lock);
    scheduler->flushed = scheduler->graph.last_ticket;
    scheduler->holding = FALSE;
    g_mutex_unlock(&scheduler->lock);
    scheduler->executor->notify(scheduler->executor);
}

void socl_scheduler_hurry(socl_scheduler *scheduler)
{
    uint64_t wall_ns = scheduler->backlog_ns / scheduler->info.clusters;
    if (scheduler->executor->timed && wall_ns / SOCL_HOLD_SHARE > SOCL_HURRIED_HOLD_NS)
        scheduler->hurried = scheduler->last_ticket;
    else
        socl_scheduler_flush(scheduler);
}

/* Passes, planning and kernels all need stack, so a thread with little leaves them to workers. */
void socl_scheduler_help(socl_scheduler *scheduler, const socl_wait *wait)
{
    if (!scheduler->confined && socl_stack_is_roomy())
        scheduler->executor->help(scheduler->executor, wait);
    else
        socl_scheduler_flush(scheduler);
}

/* For a wait that nothing signals. */
static void help_and_poll(socl_scheduler *scheduler, const socl_wait *wait)
{
    for (socl_scheduler_help(scheduler, wait); !wait->satisfied(wait->data) && !scheduler->stopped;
         socl_scheduler_help(scheduler, wait))
        g_usleep(SOCL_WATCH_EVERY_NS / 1000);
}

static gboolean has_no_full_batch(void *scheduler)
{
    return ((socl_scheduler *)scheduler)->retained < SOCL_MAX_BATCH;
}

static gboolean has_room(void *scheduler)
{
    return ((socl_scheduler *)scheduler)->pending <= SOCL_MAX_PENDING / 2;
}

void socl_scheduler_throttle(socl_scheduler *scheduler)
{
    /* Tiny commands are best run by their submitter, while they are in its cache. If others are
     * still running, they wait for the short cut to open. */
    if (!has_no_full_batch(scheduler) && scheduler->backlog_ns != 0 && socl_stack_is_roomy())
        socl_issue(scheduler, UINT64_MAX, FALSE);
    else if (!has_no_full_batch(scheduler) && scheduler->pending == scheduler->retained)
        socl_scheduler_help(scheduler,
                            &(socl_wait){UINT64_MAX, FALSE, has_no_full_batch, scheduler});
    if (scheduler->pending >= SOCL_MAX_PENDING)
        help_and_poll(scheduler, &(socl_wait){UINT64_MAX, FALSE, has_room, scheduler});
}

/* ---- The rest ---- */

typedef struct {
    GError **error;
    gboolean failed;
    atomic_bool done;
} awaited;

static void note_end(void *data, const socl_outcome *outcome)
{
    awaited *transfer = data;
    transfer->failed = outcome->error != NULL;
    if (transfer->failed)
        g_propagate_error(transfer->error, g_error_copy(outcome->error));
    transfer->done = TRUE;
}

static gboolean has_ended(void *transfer)
{
    return ((awaited *)transfer)->done;
}

static gboolean transfer_now(socl_scheduler *scheduler, const socl_transfer_work *work,
                             GError **error)
{
    awaited transfer = {.error = error};
    socl_submission *command = begin_transfer(scheduler, work);
    socl_ticket ticket = end_submission(scheduler, command, note_end, &transfer);
    help_and_poll(scheduler, &(socl_wait){ticket, TRUE, has_ended, &transfer});
    return !transfer.failed;
}

void socl_scheduler_fill_new(socl_scheduler *scheduler, void *target, const void *source,
                             size_t size)
{
    socl_executor *executor = scheduler->executor;
    if (!executor->places_pages || (int64_t)size <= executor->small_bytes) {
        memcpy(target, source, size);
        return;
    }
    socl_transfer_work work = {"first touch", {size, 1, 1}, .target = target, .source = source};
    transfer_now(scheduler, &work, NULL);
}

gboolean socl_scheduler_upload(socl_scheduler *scheduler, void *target, uint64_t address,
                               const void *source, size_t size, GError **error)
{
    socl_transfer_work work = {
        "upload", {size, 1, 1}, .target = target, .target_on_device = address, .source = source};
    return transfer_now(scheduler, &work, error);
}

socl_scheduler_stats socl_scheduler_get_stats(socl_scheduler *scheduler)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->lock);
    return (socl_scheduler_stats){
        .launches = scheduler->launches,
        .launches_streamed = scheduler->launches_streamed,
        .launches_fused = scheduler->launches_fused,
        .transfers = scheduler->transfers,
        .tiles = scheduler->tiles,
        .bytes_not_stored = scheduler->bytes_not_stored,
        .plans_recalled = scheduler->plans_recalled,
        .planning_ns = scheduler->planning_ns,
        .busy_ns = scheduler->busy_ns,
    };
}
