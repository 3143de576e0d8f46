/* The executor for a driver whose jobs run on the host's threads. No thread is in charge: whoever
 * holds a cluster takes a ready task, runs it, and counts it off from the tasks that wait for it. A
 * thread of the application that is about to wait does the same. */
#include "scheduler/interpreter.h"
#include "scheduler/task_queues.h"
#include "scheduler/thread.h"
#include "scheduler/thread_pool.h"
#include "scheduler/trace.h"
#include "scheduler/tuning.h"
#include "util/clock.h"
#include "util/settings.h"

typedef struct {
    socl_executor executor;
    socl_scheduler *scheduler;
    socl_task_queues *queues;
    socl_thread_pool *pool;
} host_executor;

/* One run of a batch's schedule. */
typedef struct {
    atomic_uint unfinished; /* tasks, and the thread that starts them */
    atomic_int stalls;      /* of an ordered launch; see chunk_size() */
    socl_task_run runs[];
} progress;

/* A thread at work. */
typedef struct {
    socl_lane lane;
    host_executor *executor;
    uint32_t cluster; /* whose queue it looks at first */
    socl_task_filter filter;
} runner;

/* ---- Jobs ---- */

/* In a trace each job has its own time, and a failure needs a culprit. */
static void run_jobs(socl_lane *lane, socl_submission *const *commands,
                     const streamocl_job *const *jobs, uint32_t count)
{
    const socl_scheduler *scheduler = lane->scheduler;
    const streamocl_driver *driver = scheduler->driver;
    uint32_t cluster = (uint32_t)lane->index;
    streamocl_error error;
    if (count > 1 && driver->run_several != NULL && !scheduler->traced &&
        driver->run_several(scheduler->device, cluster, jobs, count, &error) == STREAMOCL_OK)
        return;
    for (uint32_t j = 0; j < count; j++) {
        uint64_t start = scheduler->traced ? socl_now_ns() : 0;
        error.message[0] = '\0';
        if (driver->run(scheduler->device, cluster, jobs[j], &error) != STREAMOCL_OK)
            socl_fail_job(commands[j], &error);
        if (scheduler->traced)
            socl_trace_job(scheduler, lane->index, commands[j], jobs[j], start);
    }
}

/* ---- Progress ---- */

static void call_workers(const host_executor *self, const socl_batch *batch)
{
    /* Two at a time, so that many workers wake as a tree. */
    if (socl_pool_has_sleepers(self->pool))
        socl_pool_call(
            self->pool,
            batch->expected_ns >= SOCL_WORTH_WAKING_NS && socl_any_tasks(self->queues) ? 2 : 0);
}

static void count_off(const host_executor *self, socl_batch *batch, uint32_t tasks)
{
    progress *state = batch->progress;
    if (atomic_fetch_sub(&state->unfinished, tasks) != tasks)
        return;
    g_aligned_free(state);
    socl_end_batch(self->scheduler, batch);
}

/* Readies the tasks that waited only for this one. Returns how many have finished: it, and joins.
 */
static uint32_t release_consumers(const host_executor *self, const socl_batch *batch,
                                  const socl_task *task)
{
    progress *state = batch->progress;
    uint32_t finished = 1;
    for (uint32_t c = 0; c < task->consumer_count; c++) {
        socl_task_run *next = &state->runs[socl_task_consumer(batch->schedule, task, c)];
        if (--next->producers != 0)
            continue;
        if (next->task->chain != NULL)
            socl_push_tasks(self->queues, next, 1);
        else
            finished += release_consumers(self, batch, next->task);
    }
    return finished;
}

static void finish_task(runner *self, socl_batch *batch, const socl_task *task)
{
    uint32_t finished = release_consumers(self->executor, batch, task);
    if (task->consumer_count != 0)
        call_workers(self->executor, batch);
    const socl_interval *slices = socl_task_slices(batch->schedule, task);
    for (uint32_t s = 0; s < task->stage_count; s++) {
        socl_submission *command =
            socl_scheduled_commands(batch)[task->chain->stages[task->first_stage + s].command];
        if (!socl_is_empty(slices[s]) && --command->unfinished_tasks == 0)
            socl_complete(self->lane.scheduler, command, socl_now_ns());
    }
    count_off(self->executor, batch, finished);
}

static void start(socl_executor *executor, socl_batch *batch)
{
    const host_executor *self = (host_executor *)executor;
    uint32_t count = batch->schedule->tasks->len;
    progress *state = batch->progress =
        g_aligned_alloc(1, sizeof *state + (count * sizeof(socl_task_run)), _Alignof(progress));
    atomic_init(&state->unfinished, count + 1);
    atomic_init(&state->stalls, 0);
    for (uint32_t t = 0; t < count; t++) {
        const socl_task *task = socl_task_at(batch->schedule, t);
        state->runs[t] = (socl_task_run){
            .link.data = batch, .task = task, .producers = task->producer_count, .holders = 1};
    }
    for (uint32_t first = 0, end; first < count; first = end) {
        const socl_task *task = state->runs[first].task;
        for (end = first + 1; end < count && task->producer_count == 0; end++)
            if (state->runs[end].task->producer_count != 0 ||
                state->runs[end].task->home != task->home)
                break;
        if (task->producer_count != 0)
            continue;
        socl_push_tasks(self->queues, &state->runs[first], end - first);
        if (first == 0) /* so that they wake up meanwhile */
            call_workers(self, batch);
    }
    call_workers(self, batch);
    count_off(self, batch, 1);
}

/* ---- Running tasks ---- */

/* Arguments can make a cheap kernel dear, so a cluster first runs this much of it, and looks. */
static int64_t probe_size(const host_executor *self, const socl_submission *command)
{
    return socl_ceil_div(command->slicing.sweep.count, 4L * self->executor.policy.clusters);
}

/* Half of what is left, so that all clusters finish together, but neither too little nor too much.
 *
 * In an ordered launch, a chunk gets no further than its first group until the one before it ends,
 * so clusters work side by side only on short ones. But if threads outnumber the processors, each
 * chunk may have to wait for the system to switch threads, and then they must be few. */
static int64_t chunk_size(const runner *self, const socl_submission *command, int64_t left,
                          double slice_ns)
{
    uint32_t clusters = self->executor->executor.policy.clusters;
    if (command->node.kernel != NULL && command->node.kernel->ordered && clusters > 1) {
        const progress *state = command->batch->progress;
        double size = slice_ns > 0 && slice_ns < SOCL_WORTH_ANALYSING_NS
                          ? SOCL_WORTH_WAKING_NS / slice_ns
                          : 1;
        size *= (double)(INT64_C(1) << CLAMP(state->stalls, 0, 30));
        return (int64_t)MIN(size, (double)probe_size(self->executor, command));
    }
    if (slice_ns == 0)
        return (left + 1) / 2;
    return (int64_t)MIN(MAX((double)left / 2, SOCL_TINY_NS / slice_ns), SOCL_CHUNK_NS / slice_ns) +
           1;
}

static gboolean has_better_task(const runner *self, const socl_task_run *run)
{
    const socl_batch *batch = run->link.data;
    return (self->lane.scheduler->wanted_batches != 0 && !batch->wanted) ||
           (run->task->home != self->cluster && !batch->wanted &&
            socl_cluster_has_tasks(self->executor->queues, self->cluster)) ||
           socl_pool_has_stopped(self->executor->pool);
}

/* Slices are claimed from the front, and run at once. So in an ordered launch, the first group that
 * has not ended is always running. */
static void run_chunks(runner *self, socl_batch *batch, socl_task_run *run)
{
    const socl_task *task = run->task;
    progress *state = batch->progress;
    socl_submission *const *commands = socl_scheduled_commands(batch);
    socl_submission *command = commands[task->chain->stages->command];
    socl_interval all = *socl_task_slices(batch->schedule, task);
    gboolean ordered = command->node.kernel != NULL && command->node.kernel->ordered;
    double slice_ns = socl_expected_ns(command) / (double)command->slicing.sweep.count;
    socl_usage usage = {0};
    int64_t claimed = run->next_slice; /* counted from the task's first */
    for (gboolean first = TRUE; claimed < socl_length(all);) {
        int64_t size = chunk_size(self, command, socl_length(all) - claimed, slice_ns);
        size = MIN(size, first ? probe_size(self->executor, command) : size);
        socl_interval chunk = {all.begin + claimed, MIN(all.begin + claimed + size, all.end)};
        if (!atomic_compare_exchange_weak(&run->next_slice, &claimed, chunk.end - all.begin))
            continue;
        if (chunk.end == all.end)
            socl_withdraw_task(self->executor->queues, run);
        chunk.begin = MAX(chunk.begin, command->first_slice);
        uint64_t start = self->lane.now;
        socl_interpret(&self->lane, task->chain, commands, &chunk, &usage);

        double ns = (double)(self->lane.now - start + 1) / (double)MAX(socl_length(chunk), 1);
        gboolean stalled = ordered && (ns - (3 * slice_ns)) * (double)size > SOCL_STALL_NS;
        if (stalled || (ordered && state->stalls > 0))
            state->stalls += stalled ? 1 : -1;
        slice_ns = ordered && slice_ns > 0 ? MIN(slice_ns, ns)
                   : socl_is_empty(chunk)  ? slice_ns
                                           : ns;
        first = socl_is_empty(chunk);
        claimed = has_better_task(self, run) ? INT64_MAX : run->next_slice;
    }
    socl_account(command, &usage);
    if (--run->holders == 0)
        finish_task(self, batch, task);
}

static gboolean run_task(runner *self)
{
    socl_task_queues *queues = self->executor->queues;
    socl_task_filter wanted = self->filter;
    wanted.only_wanted = TRUE;
    socl_task_run *run = NULL;
    if (self->lane.scheduler->wanted_batches != 0)
        run = socl_take_task(queues, self->cluster, &wanted);
    if (run == NULL && !self->filter.only_wanted)
        run = socl_take_task(queues, self->cluster, &self->filter);
    if (run == NULL)
        return FALSE;
    socl_batch *batch = run->link.data;
    call_workers(self->executor, batch);
    self->lane.now = socl_now_ns();
    if (run->task->divisible) {
        run_chunks(self, batch, run);
    } else {
        socl_interpret_task(&self->lane, batch, run->task);
        finish_task(self, batch, run->task);
    }
    return TRUE;
}

/* ---- The short cut ---- */

/* Returns FALSE, with some slices left, if the command turns out not to be tiny. */
static gboolean run_tiny(runner *self, socl_submission *command)
{
    static const socl_stage stage = {.duration = 1};
    static const socl_chain whole = {&stage, 1, .step = INT64_C(1) << 40, .blocks = 1};
    int64_t count = command->slicing.sweep.count;
    gboolean may_share = self->executor->executor.policy.clusters > 1;
    socl_interval slices = {0, may_share ? probe_size(self->executor, command) : count};
    socl_usage usage = {0};
    socl_interpret(&self->lane, &whole, &command, &slices, &usage);
    gboolean is_tiny = slices.end == count || usage.busy_ns < SOCL_SPIN_NS;
    if (is_tiny && slices.end < count)
        socl_interpret(&self->lane, &whole, &command, &(socl_interval){slices.end, count}, &usage);
    SOCL_PUBLISH(command->start_ns, usage.tiles != 0 ? usage.start_ns : UINT64_MAX);
    SOCL_PUBLISH(command->busy_ns, usage.busy_ns);
    SOCL_PUBLISH(command->tiles, usage.tiles);
    command->outcome.end_ns = self->lane.now;
    if (!is_tiny) {
        command->first_slice = slices.end;
        command->cost->ns_per_item = 0;
    }
    return is_tiny;
}

static gboolean take_short_cut(runner *self)
{
    socl_scheduler *scheduler = self->lane.scheduler;
    socl_batch *batch = self->filter.only_transfers ? NULL : socl_issue_tiny(scheduler);
    if (batch == NULL)
        return FALSE;
    socl_pool_call(self->executor->pool, 0);
    self->lane.now = socl_now_ns();
    while (batch->finished < batch->count && run_tiny(self, batch->commands[batch->finished]))
        batch->finished++;
    for (uint32_t c = 0; c < batch->finished; c++) {
        SOCL_PUBLISH(batch->commands[c]->unfinished_tasks, 0);
        socl_complete(scheduler, batch->commands[c], batch->commands[c]->outcome.end_ns);
    }
    (batch->finished == batch->count ? socl_end_batch : socl_plan)(scheduler, batch);
    return TRUE;
}

/* ---- Threads ---- */

/* Retained commands wait for more while the host is in a burst of submissions, and otherwise for as
 * long as that costs little. Chasing the host through tiny ones would only slow it down. */
static gboolean is_due(const socl_scheduler *scheduler, uint64_t now)
{
    uint64_t backlog = scheduler->backlog_ns;
    uint64_t last = scheduler->submitted_ns;
    uint64_t pause = backlog == 0 ? SOCL_SPIN_NS : SOCL_WORTH_ANALYSING_NS;
    return scheduler->retained != 0 &&
           (!scheduler->holding || now >= CLAMP(scheduler->held_ns + (backlog / SOCL_HOLD_SHARE),
                                                last + pause, last + SOCL_MAX_HOLD_NS));
}

static socl_outlook look(void *data, uint64_t now)
{
    const host_executor *self = data;
    const socl_scheduler *scheduler = self->scheduler;
    uint32_t retained = scheduler->retained;
    uint64_t last = scheduler->submitted_ns;
    return (socl_outlook){
        .demand = is_due(scheduler, now) || socl_any_tasks(self->queues) ? SOCL_WORK_NOW
                  : retained != 0                                        ? SOCL_WORK_LATER
                                                                         : SOCL_NO_WORK,
        .running = scheduler->pending > retained,
        .expected = now < last + SOCL_WATCH_NS,
        .reserved = now < last + SOCL_CHUNK_NS && scheduler->flushed < scheduler->last_ticket,
    };
}

static runner runner_for(host_executor *self, int cluster, socl_ticket last)
{
    return (runner){
        .lane = {self->scheduler, cluster >= 0 ? cluster : SOCL_LANE_HOST, 0, run_jobs},
        .executor = self,
        .cluster = (uint32_t)MAX(cluster, 0),
        .filter = {.last = last, .only_transfers = cluster < 0},
    };
}

static void work(void *data, uint32_t cluster)
{
    host_executor *self = data;
    runner worker = runner_for(self, (int)cluster, UINT64_MAX);
    while (!socl_pool_has_stopped(self->pool)) {
        if (run_task(&worker))
            continue;
        if (!is_due(self->scheduler, socl_now_ns()))
            return;
        socl_pool_call(self->pool, 0); /* planning may have to wait for the compiler */
        if (!take_short_cut(&worker))
            socl_issue(self->scheduler, UINT64_MAX, FALSE);
    }
}

static gboolean help(socl_executor *executor, const socl_wait *wait)
{
    host_executor *self = (host_executor *)executor;
    socl_scheduler *scheduler = self->scheduler;
    int cluster = socl_stack_is_roomy() ? socl_pool_take_cluster(self->pool) : -1;
    runner helper = runner_for(self, cluster, wait->last);
    gboolean satisfied = FALSE;
    while (!satisfied && !socl_pool_has_stopped(self->pool) && take_short_cut(&helper))
        satisfied = wait->satisfied(wait->data);
    if (!satisfied)
        socl_issue_for(scheduler, wait);

    for (uint64_t idle_since = 0; !satisfied && !socl_pool_has_stopped(self->pool);
         satisfied = wait->satisfied(wait->data)) {
        helper.filter.only_wanted = wait->only_needed && scheduler->wanted_batches != 0;
        if (run_task(&helper)) {
            idle_since = 0;
            continue;
        }
        /* A cluster that it cannot use is better left to a worker. */
        idle_since = idle_since != 0 ? idle_since : socl_now_ns();
        uint64_t patience = socl_any_tasks(self->queues)                ? SOCL_TINY_NS
                            : scheduler->pending != scheduler->retained ? SOCL_CHUNK_NS
                                                                        : SOCL_TINY_NS;
        if (cluster < 0 || socl_spin(idle_since) - idle_since > patience)
            break;
    }
    if (cluster >= 0)
        socl_pool_return_cluster(self->pool, (uint32_t)cluster);
    if (scheduler->pending != 0)
        socl_pool_call(self->pool, socl_any_tasks(self->queues));
    return !socl_pool_has_stopped(self->pool);
}

static void notify(socl_executor *executor)
{
    const host_executor *self = (host_executor *)executor;
    const socl_scheduler *scheduler = self->scheduler;
    socl_pool_note_submitter(self->pool);
    socl_pool_call(self->pool, scheduler->flushed == scheduler->last_ticket);
}

static void stop(socl_executor *executor)
{
    socl_pool_stop(((host_executor *)executor)->pool);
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
    int64_t tile = (int64_t)MIN(socl_settings_get()->tile_size, SOCL_ANY_SIZE / 64);
    host_executor *self = g_new0(host_executor, 1);
    self->scheduler = scheduler;
    self->queues = socl_task_queues_new(clusters, count);
    self->pool = socl_thread_pool_new(clusters, count, &(socl_pool_client){look, work, self});
    /* No cache is ours alone, or fully associative: count on three quarters, and on half. A tile
     * size that the user has set also scales the rest, and leaves nothing to measured times. */
    self->executor = (socl_executor){
        .policy = {.clusters = count,
                   .shares = share_by_capacity(clusters, count),
                   .most_width = SOCL_TASKS_PER_CLUSTER * count,
                   .tile_bytes = tile != 0 ? tile : SOCL_TILE_BYTES,
                   .least_run = tile != 0 ? tile / 16 : SOCL_MIN_RUN_BYTES,
                   .cluster_bytes = tile != 0 ? tile * 24 : own * 3 / 4,
                   .shared_bytes = MAX(own, (int64_t)info->shared_cache_bytes / count / 2),
                   .pairs = tile == 0,
                   .chains_transfers = TRUE},
        .slice_limits = {.least_count = (int64_t)SOCL_TASKS_PER_CLUSTER * MAX(count, 2)},
        .small_bytes = tile != 0 ? 0 : own / 2,
        .timed = tile == 0,
        .places_pages = clusters[0].node != clusters[count - 1].node,
        .notify = notify,
        .start = start,
        .help = help,
        .stop = stop,
    };
    return &self->executor;
}
