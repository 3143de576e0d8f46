/* The executor for a driver whose jobs run on the host's threads: when workers issue commands, and
 * how a thread of the application helps. */
#include "scheduler/host/runner.h"
#include "scheduler/tuning.h"
#include "util/clock.h"
#include "util/settings.h"

/* Retained commands wait for more while the host is in a burst of submissions, and otherwise for as
 * long as that costs little. Chasing the host through tiny ones would only slow it down. */
static gboolean is_due(const socl_scheduler *scheduler, uint64_t now)
{
    uint64_t backlog = scheduler->backlog_ns;
    uint64_t last = scheduler->submitted_ns;
    uint64_t pause = backlog == 0 ? SOCL_SPIN_NS : SOCL_WORTH_ANALYSING_NS;
    uint64_t longest =
        scheduler->hurried == scheduler->last_ticket ? SOCL_HURRIED_HOLD_NS : SOCL_MAX_HOLD_NS;
    return scheduler->retained != 0 &&
           (!scheduler->holding || now >= CLAMP(scheduler->held_ns + (backlog / SOCL_HOLD_SHARE),
                                                last + pause, last + longest));
}

static socl_outlook look(void *data, uint64_t now)
{
    const socl_host_executor *self = data;
    const socl_scheduler *scheduler = self->scheduler;
    uint32_t retained = scheduler->retained;
    uint64_t last = scheduler->submitted_ns;
    return (socl_outlook){
        .demand = is_due(scheduler, now) || socl_count_tasks(self->queues, 1) ? SOCL_WORK_NOW
                  : retained != 0                                             ? SOCL_WORK_LATER
                                                                              : SOCL_NO_WORK,
        .running = scheduler->pending > retained,
        .expected = now < last + SOCL_WATCH_NS,
        .reserved = now < last + SOCL_CHUNK_NS && scheduler->flushed < scheduler->last_ticket,
    };
}

static void work(void *data, uint32_t cluster)
{
    socl_host_executor *self = data;
    socl_runner worker = socl_runner_for(self, (int)cluster, UINT64_MAX);
    while (!self->scheduler->stopped) {
        if (socl_run_task(&worker))
            continue;
        if (!is_due(self->scheduler, socl_now_ns()))
            return;
        socl_call_workers(self->pool, 0); /* planning may have to wait for the compiler */
        if (!socl_take_short_cut(&worker))
            socl_issue(self->scheduler, UINT64_MAX, FALSE);
    }
}

static void help(socl_executor *executor, const socl_wait *wait)
{
    socl_host_executor *self = (socl_host_executor *)executor;
    socl_scheduler *scheduler = self->scheduler;
    int cluster = socl_take_cluster(self->pool);
    socl_runner helper = socl_runner_for(self, cluster, wait->last);
    gboolean satisfied = FALSE;
    while (!satisfied && !self->scheduler->stopped && socl_take_short_cut(&helper))
        satisfied = wait->satisfied(wait->data);
    if (!satisfied)
        socl_issue_for(scheduler, wait);

    for (uint64_t idle_since = 0; !satisfied && !self->scheduler->stopped;
         satisfied = wait->satisfied(wait->data)) {
        helper.filter.only_wanted = wait->only_needed && scheduler->wanted_batches != 0;
        if (socl_run_task(&helper)) {
            idle_since = 0;
            continue;
        }
        /* A cluster that it cannot use is better left to a worker. */
        idle_since = idle_since != 0 ? idle_since : socl_now_ns();
        gboolean is_coming =
            scheduler->pending != scheduler->retained && !socl_count_tasks(self->queues, 1);
        uint64_t patience = is_coming ? SOCL_CHUNK_NS : SOCL_TINY_NS;
        if (cluster < 0 || socl_spin(idle_since) - idle_since > patience)
            break;
    }
    if (cluster >= 0)
        socl_return_cluster(self->pool, (uint32_t)cluster);
    if (scheduler->pending != 0)
        socl_call_workers(self->pool, socl_count_tasks(self->queues, 1));
}

static void notify(socl_executor *executor)
{
    const socl_host_executor *self = (socl_host_executor *)executor;
    const socl_scheduler *scheduler = self->scheduler;
    socl_note_submitter(self->pool);
    socl_call_workers(self->pool, scheduler->flushed == scheduler->last_ticket);
}

static void stop(socl_executor *executor)
{
    socl_stop_workers(((socl_host_executor *)executor)->pool);
}

/* ---- The device ---- */

static streamocl_cluster_info *describe_clusters(const socl_scheduler *scheduler)
{
    streamocl_cluster_info *clusters = g_new(streamocl_cluster_info, scheduler->info.clusters);
    for (uint32_t c = 0; c < scheduler->info.clusters; c++) {
        clusters[c] = (streamocl_cluster_info){sizeof *clusters, -1, .core = c, .capacity = 1};
        if (scheduler->driver->describe_cluster != NULL)
            scheduler->driver->describe_cluster(scheduler->device, c, &clusters[c]);
    }
    return clusters;
}

static const double *share_by_capacity(const streamocl_cluster_info *clusters, uint32_t count)
{
    double *shares = g_new0(double, count + 1);
    for (uint32_t c = 0; c < count; c++)
        shares[c + 1] = shares[c] + MAX(clusters[c].capacity, 1);
    for (uint32_t c = 1; c <= count; c++)
        shares[c] /= shares[count];
    return shares;
}

socl_executor *socl_host_executor_new(socl_scheduler *scheduler)
{
    const streamocl_device_info *info = &scheduler->info;
    const streamocl_cluster_info *clusters = describe_clusters(scheduler);
    uint32_t count = info->clusters;
    int64_t own = info->cluster_cache_bytes != 0 ? (int64_t)info->cluster_cache_bytes : 256 << 10;
    int64_t tile = (int64_t)MIN(socl_settings_get()->tile_size, SOCL_ANY_SIZE >> 10);
    double scale = tile != 0 ? (double)tile / SOCL_TILE_BYTES : 1;
    double shared = (double)info->shared_cache_bytes / count * SOCL_SHARED_CACHE_USE;
    socl_host_executor *self = g_new0(socl_host_executor, 1);
    self->scheduler = scheduler;
    self->queues = socl_task_queues_new(clusters, count);
    self->window_memory = g_new0(socl_window_memory, count);
    self->pool = socl_thread_pool_new(clusters, count, &(socl_worker_hooks){look, work, self});
    /* A tile size that the user has set scales the rest, and leaves nothing to measured times. */
    self->executor = (socl_executor){
        .policy = {.clusters = count,
                   .shares = share_by_capacity(clusters, count),
                   .most_width = SOCL_TASKS_PER_CLUSTER * count,
                   .tile_bytes = tile != 0 ? tile : SOCL_TILE_BYTES,
                   .cluster_bytes = (int64_t)((double)own * SOCL_OWN_CACHE_USE * scale),
                   .shared_bytes = MAX(own, (int64_t)shared),
                   .rounds_up = tile == 0,
                   .chains_transfers = TRUE},
        .slice_limits = {.least_count = (int64_t)SOCL_TASKS_PER_CLUSTER * MAX(count, 2)},
        .small_bytes = tile != 0 ? 0 : own / 2,
        .non_temporal_bytes =
            (int64_t)((double)MAX(info->shared_cache_bytes, (uint64_t)own * count) /
                      SOCL_NON_TEMPORAL_SHARE),
        .timed = tile == 0,
        .strip_items = clusters[0].node == clusters[count - 1].node &&
                               clusters[0].cache_domain == clusters[count - 1].cache_domain
                           ? (uint64_t)(SOCL_STRIP_ITEMS * scale) + 1
                           : 0,
        .places_pages = clusters[0].node != clusters[count - 1].node,
        .notify = notify,
        .start = socl_start_tasks,
        .help = help,
        .stop = stop,
    };
    return &self->executor;
}
