/* The executor for a driver that has fences. The device keeps the order of its jobs, so batches are
 * fed to it in the order of their issue, each as soon as it is planned, and none waits here for its
 * producers. A fence follows each. Whichever thread finds that reached completes the commands.
 *
 * A thread that waits for a command feeds and polls for itself, since waking another would take
 * longer than most kernels do. One worker serves the rest of the time. */
#include "scheduler/interpreter.h"
#include "scheduler/overtaking.h"
#include "scheduler/thread.h"
#include "scheduler/trace.h"
#include "scheduler/tuning.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/settings.h"

/* The chains of a batch between two fences. */
typedef struct {
    GList link;
    socl_batch *batch;
    uint32_t first_chain;
    uint32_t end_chain;
    streamocl_fence *fence; /* NULL if the driver could not make one */
    gboolean timed;
    uint64_t fed_ns;
} flight;

typedef struct {
    socl_executor executor;
    socl_scheduler *scheduler;
    socl_affinity processors;
    socl_job_history *history;  /* of the thread that feeds */
    _Atomic uint64_t landed_ns; /* when the last flight ended */
    atomic_bool dormant;        /* the worker does not look for work until it is woken */

    GMutex lock; /* guards the rest */
    GCond woken;
    GQueue planned;      /* batches that have not been fed, by their numbers */
    uint64_t next_batch; /* the number of the next to feed */
    GQueue flights;      /* oldest first */
    gboolean feeding;
    gboolean polling;
    uint32_t helpers;
    gboolean has_worker;
} fence_executor;

/* ---- Jobs ---- */

static void queue_job(const socl_scheduler *scheduler, socl_submission *command, streamocl_job job)
{
    socl_job_history_add(((fence_executor *)scheduler->executor)->history, &command->node, &job);
    uint64_t start = scheduler->traced ? socl_now_ns() : 0;
    streamocl_error error;
    error.message[0] = '\0';
    if (scheduler->driver->queue(scheduler->device, 0, &job, &error) != STREAMOCL_OK)
        socl_fail_job(command, &error);
    if (scheduler->traced)
        socl_trace_job(scheduler, SOCL_TRACK_HOST, command, &job, start);
}

static void queue_launches(socl_job_sink *sink, socl_submission *const *commands,
                           const streamocl_job *const *jobs, uint32_t count)
{
    for (uint32_t j = 0; j < count; j++)
        queue_job(sink->scheduler, commands[j], *jobs[j]);
}

static uint64_t offset_of_tile(const streamocl_box *tile, const size_t pitch[2])
{
    return tile->begin[0] + (tile->begin[1] * pitch[0]) + (tile->begin[2] * pitch[1]);
}

static streamocl_transfer describe_transfer(const socl_transfer_work *work,
                                            const streamocl_box *tile)
{
    streamocl_transfer transfer = {
        .size = sizeof transfer,
        .target_pitch = {work->target_pitch[0], work->target_pitch[1]},
        .source_pitch = {work->source_pitch[0], work->source_pitch[1]},
        .pattern_bytes = (uint32_t)work->pattern_size,
    };
    for (int d = 0; d < 3; d++)
        transfer.extent[d] = tile->end[d] - tile->begin[d];
    uint64_t to = offset_of_tile(tile, work->target_pitch);
    uint64_t from = work->pattern_size != 0 ? 0 : offset_of_tile(tile, work->source_pitch);
    if (work->target_on_device != 0)
        transfer.target_address = work->target_on_device + to;
    else
        transfer.target_host = (char *)work->target + to;
    if (work->source_on_device != 0)
        transfer.source_address = work->source_on_device + from;
    else
        transfer.source_host = (const char *)work->source + from;
    return transfer;
}

/* The host may move bytes itself once the device has nothing left to do. */
static gboolean take_transfer(socl_job_sink *sink, socl_submission *command,
                              const streamocl_job *whole)
{
    const socl_scheduler *scheduler = sink->scheduler;
    const socl_transfer_work *work = command->node.transfer;
    if (work->source == work->target)
        return TRUE;
    if ((scheduler->driver->features & STREAMOCL_DRIVER_DISCRETE_MEMORY) != 0 &&
        (work->target_on_device | work->source_on_device) != 0) {
        streamocl_transfer transfer = describe_transfer(work, &whole->tile);
        streamocl_job job = {.size = sizeof job, .tile = whole->tile, .transfer = &transfer};
        queue_job(scheduler, command, job);
        return TRUE;
    }
    streamocl_error error = {""};
    if (scheduler->driver->drain(scheduler->device, &(streamocl_launch *){NULL}, &error) ==
        STREAMOCL_OK)
        return FALSE;
    socl_fail_job(command, &error);
    return TRUE;
}

/* ---- Flights ---- */

static uint32_t list_commands(const flight *part, socl_submission **commands)
{
    uint32_t count = 0;
    for (uint32_t c = part->first_chain; c < part->end_chain; c++) {
        const socl_chain *chain = &part->batch->schedule->chains[c];
        for (uint32_t s = 0; s < chain->stage_count; s++)
            commands[count++] = part->batch->commands[chain->stages[s].command];
    }
    return count;
}

static void fail_flight(const flight *part, const streamocl_error *error)
{
    socl_submission *commands[SOCL_MAX_BATCH];
    for (uint32_t c = list_commands(part, commands); c != 0; c--)
        socl_fail_job(commands[c - 1], error);
}

/* The batch may be gone as soon as its last flight has been added. */
static void add_flight(fence_executor *self, flight added)
{
    const socl_scheduler *scheduler = self->scheduler;
    const streamocl_driver *driver = scheduler->driver;
    streamocl_error error = {""};
    if (driver->fence(scheduler->device, added.timed, &added.fence, &error) != STREAMOCL_OK) {
        added.fence = NULL;
        fail_flight(&added, &error);
        driver->drain(scheduler->device, &(streamocl_launch *){NULL}, &error);
    }
    flight *part = g_memdup2(&added, sizeof added);
    part->link.data = part;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_queue_push_tail_link(&self->flights, &part->link);
}

static gboolean has_stencil(const socl_batch *batch, const socl_chain *chain)
{
    for (uint32_t s = 0; s < chain->stage_count; s++) {
        const socl_kernel_work *work = batch->commands[chain->stages[s].command]->node.kernel;
        if (work != NULL && work->is_indivisible)
            return TRUE;
    }
    return FALSE;
}

/* For profiling, each chain lies between two timed fences. But from a fused stencil on they end
 * together, since its second half writes buffers that only the first half's commands may hold. */
static void feed(fence_executor *self, socl_batch *batch)
{
    const socl_schedule *schedule = batch->schedule;
    socl_job_sink sink = {self->scheduler, SOCL_TRACK_HOST, socl_now_ns(), queue_launches,
                          .transfer = take_transfer};
    flight part = {.batch = batch, .timed = self->scheduler->profiled, .fed_ns = sink.now};
    gboolean may_part = part.timed;
    for (uint32_t c = 0, t = 0; c < schedule->chain_count; c++) {
        if (may_part) {
            add_flight(self, part);
            part.first_chain = c;
        }
        may_part = may_part && !has_stencil(batch, &schedule->chains[c]);
        const socl_chain *next = &schedule->chains[c + 1];
        for (; t < schedule->tasks->len && socl_task_at(schedule, t)->chain != next; t++)
            if (socl_task_at(schedule, t)->chain != NULL)
                socl_interpret_task(&sink, batch, socl_task_at(schedule, t));
        part.end_chain = c + 1;
    }
    add_flight(self, part);
}

/* Its time is shared evenly, since nothing tells its commands apart. */
static void land(fence_executor *self, const flight *part, uint64_t end_ns)
{
    socl_scheduler *scheduler = self->scheduler;
    uint64_t start_ns = MAX(self->landed_ns, part->fed_ns);
    self->landed_ns = end_ns = MAX(end_ns, start_ns);
    socl_submission *commands[SOCL_MAX_BATCH];
    uint32_t count = list_commands(part, commands);
    if (scheduler->traced && count != 0)
        socl_trace_add(&(socl_trace_event){scheduler->driver->name, commands[0]->name, "fence", 0,
                                           start_ns, end_ns, .command = commands[0]->node.ticket});
    for (uint32_t c = 0; c < count; c++) {
        commands[c]->start_ns = start_ns;
        commands[c]->busy_ns = (end_ns - start_ns) / count;
        commands[c]->unfinished_tasks = 0;
        socl_complete(scheduler, commands[c], end_ns);
    }
    if (part->end_chain == part->batch->schedule->chain_count)
        socl_end_batch(scheduler, part->batch);
}

/* ---- Steps: each is called with the lock held, drops it, and says whether it got anywhere ---- */

static gboolean try_to_land(fence_executor *self)
{
    flight *oldest = g_queue_peek_head(&self->flights);
    if (oldest == NULL || self->polling)
        return FALSE;
    self->polling = TRUE;
    g_mutex_unlock(&self->lock);

    const socl_scheduler *scheduler = self->scheduler;
    streamocl_status status = STREAMOCL_OK;
    streamocl_error error;
    error.message[0] = '\0';
    uint64_t end_ns = 0;
    if (oldest->fence != NULL)
        status = scheduler->driver->poll(scheduler->device, oldest->fence, &end_ns, &error);
    gboolean has_landed = status != STREAMOCL_PENDING;
    if (has_landed && status != STREAMOCL_OK)
        fail_flight(oldest, &error);
    if (has_landed)
        land(self, oldest, oldest->timed && end_ns != 0 ? end_ns : socl_now_ns());

    g_mutex_lock(&self->lock);
    self->polling = FALSE;
    if (has_landed)
        g_free(g_queue_pop_head_link(&self->flights)->data);
    return has_landed;
}

static gboolean try_to_feed(fence_executor *self)
{
    socl_batch *batch = g_queue_peek_head(&self->planned);
    if (batch == NULL || batch->number != self->next_batch || self->feeding)
        return FALSE;
    g_queue_pop_head(&self->planned);
    self->next_batch++;
    self->feeding = TRUE;
    g_mutex_unlock(&self->lock);
    feed(self, batch);
    g_mutex_lock(&self->lock);
    self->feeding = FALSE;
    return TRUE;
}

static gboolean try_to_issue(fence_executor *self)
{
    socl_scheduler *scheduler = self->scheduler;
    if (scheduler->retained == 0 ||
        (scheduler->holding && socl_now_ns() < scheduler->submitted_ns + SOCL_MAX_HOLD_NS))
        return FALSE;
    g_mutex_unlock(&self->lock);
    socl_issue(scheduler, UINT64_MAX, FALSE);
    g_mutex_lock(&self->lock);
    return TRUE;
}

/* ---- Threads ---- */

static void nap(fence_executor *self, uint64_t ns)
{
    g_cond_wait_until(&self->woken, &self->lock, (gint64)((socl_now_ns() + ns) / 1000));
}

/* Either a submission sees that the worker is dormant, or the worker sees the submission. */
static void lie_dormant(fence_executor *self)
{
    self->dormant = TRUE;
    if (self->scheduler->retained == 0 && self->scheduler->pending == 0)
        g_cond_wait(&self->woken, &self->lock);
    self->dormant = FALSE;
}

static void *work(void *data)
{
    fence_executor *self = data;
    const socl_scheduler *scheduler = self->scheduler;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!scheduler->stopped) {
        if (self->helpers == 0 && (try_to_land(self) || try_to_feed(self) || try_to_issue(self)))
            continue;
        if (self->helpers == 0 && self->flights.length != 0)
            nap(self, SOCL_POLL_EVERY_NS);
        else if (scheduler->pending != 0)
            nap(self, SOCL_WATCH_EVERY_NS);
        else if (socl_now_ns() < self->landed_ns + SOCL_FENCE_WATCH_NS)
            nap(self, SOCL_MAX_HOLD_NS);
        else
            lie_dormant(self);
    }
    return NULL;
}

/* With the lock held. */
static void wake_worker(fence_executor *self)
{
    g_autoptr(GError) error = NULL;
    if (!self->has_worker && !socl_start_thread(&self->processors, work, self, &error))
        socl_log(SOCL_LOG_WARNING, "going on without a worker: %s", error->message);
    self->has_worker = TRUE;
    self->dormant = FALSE;
    g_cond_signal(&self->woken);
}

static void notify(socl_executor *executor)
{
    fence_executor *self = (fence_executor *)executor;
    if (!self->dormant && self->scheduler->holding)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    wake_worker(self);
}

static int compare_numbers(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
    return ((const socl_batch *)first)->number < ((const socl_batch *)second)->number ? -1 : 1;
}

static void start(socl_executor *executor, socl_batch *batch)
{
    fence_executor *self = (fence_executor *)executor;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_queue_insert_sorted(&self->planned, batch, compare_numbers, NULL);
    if (self->helpers == 0)
        wake_worker(self);
}

/* It stays until the issued commands have ended: to sleep, it would have to flush the rest. */
static void help(socl_executor *executor, const socl_wait *wait)
{
    fence_executor *self = (fence_executor *)executor;
    socl_scheduler *scheduler = self->scheduler;
    g_mutex_lock(&self->lock);
    self->helpers++;
    g_mutex_unlock(&self->lock);
    socl_issue_for(scheduler, wait);

    for (uint64_t busy_ns = socl_now_ns(); !scheduler->stopped && !wait->satisfied(wait->data) &&
                                           scheduler->pending != scheduler->retained;) {
        socl_lock(&self->lock);
        gboolean has_advanced = try_to_feed(self) || try_to_land(self);
        g_mutex_unlock(&self->lock);
        if (has_advanced)
            busy_ns = socl_now_ns();
        else if (socl_now_ns() < busy_ns + SOCL_POLL_SPIN_NS)
            socl_relax();
        else
            g_usleep(SOCL_POLL_EVERY_NS / 1000);
    }

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (--self->helpers == 0 && self->planned.length != 0)
        wake_worker(self);
}

/* No thread should be inside the driver while the process takes its libraries down. */
static void stop(socl_executor *executor)
{
    fence_executor *self = (fence_executor *)executor;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (uint64_t deadline = socl_now_ns() + SOCL_STOP_NS;
         (self->feeding || self->polling) && socl_now_ns() < deadline;)
        nap(self, SOCL_POLL_EVERY_NS);
}

socl_executor *socl_fence_executor_new(socl_scheduler *scheduler)
{
    static const double shares[] = {0, 1};
    const streamocl_device_info *info = &scheduler->info;
    int64_t cache = MAX((int64_t)info->shared_cache_bytes, 4096);
    int64_t room = (int64_t)((double)cache * SOCL_SHARED_CACHE_USE);
    int64_t cores = (int64_t)info->clusters * MAX(info->cluster_cores, 1);
    /* A tile size that the user has set applies to commands of any size. */
    int64_t chosen = (int64_t)MIN(socl_settings_get()->tile_size, SOCL_ANY_SIZE);
    int64_t tile = chosen != 0 ? chosen : cache / SOCL_TILES_IN_CACHE;
    int64_t least_items = chosen != 0 ? 0 : cores * SOCL_ITEMS_TO_FILL_CORE;
    fence_executor *self = g_new0(fence_executor, 1);
    self->scheduler = scheduler;
    self->processors = socl_get_affinity();
    self->history = socl_job_history_new();
    self->dormant = TRUE;
    self->executor = (socl_executor){
        .policy = {.clusters = 1,
                   .shares = shares,
                   .most_width = 1,
                   .tile_bytes = tile,
                   .tile_items = least_items,
                   .cluster_bytes = room,
                   .shared_bytes = room,
                   .least_reuse = chosen != 0 ? 0 : SOCL_LEAST_REUSE},
        .slice_limits = {SOCL_LEAST_SLICES, tile, chosen != 0 ? 0 : SOCL_ITEMS_PER_SLICE, 0},
        .small_bytes = chosen != 0 ? 0 : tile / SOCL_SMALL_SHARE_OF_TILE,
        .small_items = least_items / SOCL_SMALL_SHARE_OF_TILE,
        .in_order = TRUE,
        .memoises = TRUE,
        .notify = notify,
        .start = start,
        .help = help,
        .stop = stop,
    };
    return &self->executor;
}
