/* The executor for a driver that queues its jobs. One thread at a time feeds the device with a
 * whole batch, in the order of its tasks, so the jobs depend on no measured time. The device counts
 * as one cluster, and each tile is shared among its own. */
#include "lldg/windows.h"
#include "scheduler/interpreter.h"
#include "scheduler/thread.h"
#include "scheduler/trace.h"
#include "scheduler/tuning.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/settings.h"

typedef struct {
    socl_executor executor;
    socl_scheduler *scheduler;
    socl_affinity processors;
    GMutex lock; /* guards the rest */
    GCond changed;
    socl_batch *ready; /* the one batch that can run, until a thread takes it */
    socl_batch *fed;   /* the one that is running */
    uint64_t fed_ns;   /* when the last one ended */
    uint32_t helpers;
    gboolean has_worker;
} queue_executor;

typedef struct {
    socl_job_sink sink;
    uint64_t turn; /* the cluster that gets the next tile that is too small for all */
} queue_sink;

/* ---- Jobs ---- */

static void queue_job(const socl_scheduler *scheduler, socl_submission *command, uint32_t cluster,
                      streamocl_job *job)
{
    uint64_t start = scheduler->traced ? socl_now_ns() : 0;
    socl_windows windows;
    socl_array_init(&windows);
    socl_list_windows(command->node.kernel, &command->slicing.footprint, &job->tile, &windows);
    job->windows = windows.at;
    job->window_count = windows.len;
    job->window_size = sizeof *windows.at;
    streamocl_error error = {""};
    if (scheduler->driver->queue(scheduler->device, cluster, job, &error) != STREAMOCL_OK)
        socl_fail_job(command, &error);
    socl_array_clear(&windows);
    if (scheduler->traced)
        socl_trace_job(scheduler, (int)cluster, command, job, start);
}

/* How many clusters the tile has work for. A work-group that must stay whole takes one core. */
static uint64_t count_busy_clusters(const queue_sink *self, const socl_kernel_work *work,
                                    const streamocl_box *tile)
{
    const streamocl_device_info *info = &self->sink.scheduler->info;
    uint64_t cores = MAX(info->cluster_cores, 1);
    uint64_t all = info->clusters * cores;
    uint64_t groups = work->whole_groups ? 1 : all;
    for (int d = 0; d < 3 && groups < all; d++)
        groups *= MIN(((tile->end[d] - tile->begin[d] - 1) / work->range->local_size[d]) + 1, all);
    return (MIN(groups, all) + cores - 1) / cores;
}

/* Gives each of the device's clusters a part of the tile, cut where it has most granules. Among
 * dimensions with enough of them, the outermost keeps the windows simplest. An ordered launch is
 * cut only along the outermost that can be cut, so that no job waits for a later one. */
static void share_tile(queue_sink *self, socl_submission *command, const streamocl_job *whole)
{
    const socl_sweep *sweep = &command->slicing.sweep;
    const streamocl_box *tile = &whole->tile;
    uint64_t clusters = self->sink.scheduler->info.clusters;
    uint64_t enough = command->node.kernel->ordered ? MIN(clusters, 2) : clusters;
    uint64_t granules = 0;
    uint64_t granule = 0;
    uint32_t cut = 0;
    for (int d = 2; d >= 0 && granules < enough; d--) {
        uint32_t own = sweep->dimensions[d];
        uint64_t count =
            ((tile->end[own] - tile->begin[own] - 1) / command->slicing.granule[d]) + 1;
        if (count > granules) {
            granules = count;
            granule = command->slicing.granule[d];
            cut = own;
        }
    }
    uint64_t parts = MIN(count_busy_clusters(self, command->node.kernel, tile), granules);
    uint64_t first = parts < clusters ? self->turn : 0;
    self->turn += parts;
    for (uint64_t part = 0; part < parts && command->error == NULL; part++) {
        streamocl_job job = {.size = sizeof job, .launch = whole->launch, .tile = *tile};
        job.tile.begin[cut] += granules * part / parts * granule;
        if (part + 1 < parts)
            job.tile.end[cut] = tile->begin[cut] + (granules * (part + 1) / parts * granule);
        queue_job(self->sink.scheduler, command, (uint32_t)((first + part) % clusters), &job);
    }
}

static void queue_jobs(socl_job_sink *sink, socl_submission *const *commands,
                       const streamocl_job *const *jobs, uint32_t count)
{
    for (uint32_t j = 0; j < count; j++)
        share_tile((queue_sink *)sink, commands[j], jobs[j]);
}

/* Waits for the launches' jobs. Its time is shared evenly, since nothing tells them apart. */
static void drain(socl_job_sink *sink, socl_submission *const *queued, uint32_t count)
{
    const socl_scheduler *scheduler = sink->scheduler;
    /* Each failure names one of the launches, so a driver that says more is not listened to. */
    for (uint32_t calls = 0; calls <= count; calls++) {
        streamocl_launch *culprit = NULL;
        streamocl_error error = {""};
        if (scheduler->driver->drain(scheduler->device, &culprit, &error) == STREAMOCL_OK)
            break;
        for (uint32_t c = 0; c < count; c++)
            if (culprit == NULL || culprit == queued[c]->node.kernel->launch)
                socl_fail_job(queued[c], &error);
        if (culprit == NULL)
            break;
    }
    uint64_t start = sink->now;
    sink->now = socl_now_ns();
    for (uint32_t c = 0; c < count; c++)
        queued[c]->busy_ns += (sink->now - start) / count;
    if (scheduler->traced)
        socl_trace_add(&(socl_trace_event){scheduler->driver->name, "drain", "drain",
                                           SOCL_TRACK_HOST, start, sink->now,
                                           .command = queued[0]->node.ticket});
}

/* ---- Batches ---- */

/* A drain empties the device's chip, so it comes only where the host needs the memory, and between
 * the commands of normal mode. */
static gboolean needs_drain(const socl_batch *batch, const socl_chain *chain)
{
    const socl_node *first = &batch->commands[chain->stages[0].command]->node;
    return first->transfer != NULL || socl_node_is_serial(first);
}

typedef struct {
    const socl_scheduler *scheduler;
    const socl_batch *batch;
    const socl_chain *unqueued; /* the first such chain */
} discarder;

/* Tells the device of a released buffer, unless one of the batch's later commands binds it. */
static void discard(const socl_binding *released, void *data)
{
    const discarder *self = data;
    const socl_schedule *schedule = self->batch->schedule;
    for (const socl_chain *c = self->unqueued; c < schedule->chains + schedule->chain_count; c++) {
        for (uint32_t s = 0; s < c->stage_count; s++) {
            const socl_node *node = &self->batch->commands[c->stages[s].command]->node;
            socl_binding room[2];
            const socl_binding *bindings;
            for (uint32_t b = socl_node_bindings(node, room, &bindings); b-- > 0;)
                if (socl_overlap(socl_binding_bytes(released), socl_binding_bytes(&bindings[b])))
                    return;
        }
    }
    self->scheduler->driver->discard(self->scheduler->device, released->device_address,
                                     released->size);
}

static void run_batch(socl_scheduler *scheduler, const socl_batch *batch)
{
    const socl_schedule *schedule = batch->schedule;
    const socl_chain *end = schedule->chains + schedule->chain_count;
    queue_sink self = {{scheduler, SOCL_TRACK_HOST, socl_now_ns(), queue_jobs, NULL, NULL}, 0};
    socl_submission *queued[SOCL_MAX_BATCH];
    uint32_t count = 0;
    uint32_t t = 0;
    for (const socl_chain *chain = schedule->chains; chain < end; chain++) {
        for (; t < schedule->tasks->len && socl_task_at(schedule, t)->chain != chain + 1; t++)
            if (socl_task_at(schedule, t)->chain != NULL)
                socl_interpret_task(&self.sink, batch, socl_task_at(schedule, t));
        for (uint32_t s = 0; s < chain->stage_count; s++)
            queued[count++] = batch->commands[chain->stages[s].command];
        if (chain + 1 < end && !needs_drain(batch, chain) && !needs_drain(batch, chain + 1))
            continue;
        if (count != 0 && queued[0]->node.kernel != NULL) {
            if (batch->rewrite != NULL && scheduler->driver->discard != NULL)
                socl_rewrite_visit_released(batch->rewrite, discard,
                                            &(discarder){scheduler, batch, chain + 1});
            drain(&self.sink, queued, count);
        }
        for (uint32_t c = 0; c < count; c++) {
            queued[c]->unfinished_tasks = 0;
            socl_complete(scheduler, queued[c], self.sink.now);
        }
        count = 0;
        self.sink.now = socl_now_ns();
    }
}

/* Call with the lock held, and a batch ready. */
static void feed(queue_executor *self)
{
    socl_batch *batch = self->fed = g_steal_pointer(&self->ready);
    g_mutex_unlock(&self->lock);
    run_batch(self->scheduler, batch);
    g_mutex_lock(&self->lock);
    self->fed = NULL;
    self->fed_ns = socl_now_ns();
    g_mutex_unlock(&self->lock);
    socl_end_batch(self->scheduler, batch);
    g_mutex_lock(&self->lock);
    g_cond_broadcast(&self->changed);
}

/* ---- Threads ---- */

static void wait_until(queue_executor *self, uint64_t ns)
{
    g_cond_wait_until(&self->changed, &self->lock, (gint64)(ns / 1000) + 1);
}

static void *work(void *data)
{
    queue_executor *self = data;
    socl_scheduler *scheduler = self->scheduler;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->scheduler->stopped) {
        uint64_t due = MAX(scheduler->submitted_ns, self->fed_ns) + SOCL_QUEUE_HOLD_NS;
        if (self->ready != NULL && self->helpers == 0) {
            feed(self);
        } else if (scheduler->retained == 0 || self->helpers != 0 || self->fed != NULL) {
            g_cond_wait(&self->changed, &self->lock);
        } else if (scheduler->holding && socl_now_ns() < due) {
            wait_until(self, due);
        } else {
            g_mutex_unlock(&self->lock);
            socl_issue(scheduler, UINT64_MAX, FALSE);
            g_mutex_lock(&self->lock);
        }
    }
    return NULL;
}

static void notify(socl_executor *executor)
{
    queue_executor *self = (queue_executor *)executor;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_autoptr(GError) error = NULL;
    if (!self->has_worker && !socl_start_thread(&self->processors, work, self, &error))
        socl_log(SOCL_LOG_WARNING, "going on without a worker: %s", error->message);
    self->has_worker = TRUE;
    g_cond_broadcast(&self->changed);
}

static void start(socl_executor *executor, socl_batch *batch)
{
    queue_executor *self = (queue_executor *)executor;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->ready = batch;
    g_cond_broadcast(&self->changed);
}

/* It stays while the worker feeds what it waits for: to sleep, it would have to flush the rest. */
static void help(socl_executor *executor, const socl_wait *wait)
{
    queue_executor *self = (queue_executor *)executor;
    g_mutex_lock(&self->lock);
    self->helpers++;
    g_mutex_unlock(&self->lock);
    socl_issue_for(self->scheduler, wait);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->scheduler->stopped && !wait->satisfied(wait->data)) {
        if (self->ready != NULL)
            feed(self);
        else if (self->scheduler->pending != self->scheduler->retained)
            wait_until(self, socl_now_ns() + SOCL_MAX_HOLD_NS);
        else
            break;
    }
    self->helpers--;
    g_cond_broadcast(&self->changed);
}

static void stop(socl_executor *executor)
{
    queue_executor *self = (queue_executor *)executor;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    for (uint64_t deadline = socl_now_ns() + SOCL_STOP_NS;
         self->fed != NULL && socl_now_ns() < deadline;)
        wait_until(self, deadline);
}

socl_executor *socl_queue_executor_new(socl_scheduler *scheduler)
{
    static const double shares[] = {0, 1};
    const streamocl_device_info *info = &scheduler->info;
    int64_t chip = MAX((int64_t)info->shared_cache_bytes, 4096);
    int64_t tile = (int64_t)MIN(socl_settings_get()->tile_size, SOCL_ANY_SIZE);
    tile = tile != 0 ? tile : chip / SOCL_TILES_ON_CHIP;
    int64_t room = (int64_t)((double)chip * SOCL_SHARED_CACHE_USE);
    uint64_t cores = (uint64_t)info->clusters * MAX(info->cluster_cores, 1);
    queue_executor *self = g_new0(queue_executor, 1);
    self->scheduler = scheduler;
    self->processors = socl_get_affinity();
    self->executor = (socl_executor){
        .policy = {.clusters = 1,
                   .shares = shares,
                   .most_width = 1,
                   .tile_bytes = tile,
                   .cluster_bytes = room,
                   .shared_bytes = room,
                   .tiles_always = TRUE},
        .slice_limits = {1, tile, SOCL_ITEMS_PER_CORE * cores, cores},
        .one_by_one = TRUE,
        .notify = notify,
        .start = start,
        .help = help,
        .stop = stop,
    };
    return &self->executor;
}
