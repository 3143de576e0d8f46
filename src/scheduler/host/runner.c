#include "scheduler/host/runner.h"

#include "scheduler/trace.h"
#include "scheduler/tuning.h"
#include "util/clock.h"

/* One run of a batch's schedule. */
typedef struct {
    atomic_uint unfinished; /* tasks, and the thread that starts them */
    atomic_int stalls;      /* of an ordered launch; see ordered_chunk_size() */
    socl_task_run runs[];
} progress;

/* ---- Jobs ---- */

/* In a trace each job has its own time, and a failure needs a culprit. */
static void run_jobs(socl_job_sink *sink, socl_submission *const *commands,
                     const streamocl_job *const *jobs, uint32_t count)
{
    const socl_scheduler *scheduler = sink->scheduler;
    const streamocl_driver *driver = scheduler->driver;
    uint32_t cluster = (uint32_t)sink->track;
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
            socl_trace_job(scheduler, sink->track, commands[j], jobs[j], start);
    }
}

socl_runner socl_runner_for(socl_host_executor *self, int cluster, socl_ticket last)
{
    return (socl_runner){
        .sink = {self->scheduler, cluster >= 0 ? cluster : SOCL_TRACK_HOST, 0, run_jobs,
                 cluster >= 0 ? &self->window_memory[cluster] : NULL, NULL},
        .executor = self,
        .cluster = (uint32_t)MAX(cluster, 0),
        .filter = {.last = last, .only_transfers = cluster < 0},
    };
}

/* ---- Progress ---- */

static void call_workers(const socl_host_executor *self, const socl_batch *batch)
{
    if (!socl_some_workers_sleep(self->pool))
        return;
    uint32_t worth = (uint32_t)MIN(batch->expected_ns / SOCL_WORTH_WAKING_NS, UINT16_MAX);
    socl_call_workers(self->pool, socl_count_tasks(self->queues, worth));
}

static void count_off(const socl_host_executor *self, socl_batch *batch, uint32_t tasks)
{
    progress *state = batch->progress;
    if (atomic_fetch_sub(&state->unfinished, tasks) != tasks)
        return;
    g_aligned_free(state);
    socl_end_batch(self->scheduler, batch);
}

/* Queues the tasks that waited only for this one. Returns 1, plus the joins that it finishes. */
static uint32_t release_consumers(const socl_host_executor *self, const socl_batch *batch,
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

static void finish_task(socl_runner *self, socl_batch *batch, const socl_task *task)
{
    uint32_t finished = release_consumers(self->executor, batch, task);
    if (task->consumer_count != 0)
        call_workers(self->executor, batch);
    const socl_interval *slices = socl_task_slices(batch->schedule, task);
    for (uint32_t s = 0; s < task->stage_count; s++) {
        socl_submission *command =
            socl_scheduled_commands(batch)[task->chain->stages[task->first_stage + s].command];
        if (!socl_is_empty(slices[s]) && --command->unfinished_tasks == 0)
            socl_complete(self->sink.scheduler, command, socl_now_ns());
    }
    count_off(self->executor, batch, finished);
}

void socl_start_tasks(socl_executor *executor, socl_batch *batch)
{
    const socl_host_executor *self = (socl_host_executor *)executor;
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
    for (socl_task_run *first = state->runs, *end; first < state->runs + count; first = end) {
        end = first + 1;
        if (first->task->producer_count != 0)
            continue;
        while (end < state->runs + count && end->task->producer_count == 0 &&
               end->task->home == first->task->home)
            end++;
        socl_push_tasks(self->queues, first, (uint32_t)(end - first));
        if (first == state->runs) /* so that they wake up meanwhile */
            call_workers(self, batch);
    }
    call_workers(self, batch);
    count_off(self, batch, 1);
}

/* ---- Running tasks ---- */

/* Arguments can make a cheap kernel dear, so a cluster first runs this much of it, and looks. */
static int64_t probe_size(const socl_host_executor *self, const socl_submission *command)
{
    return socl_ceil_div(2 * command->slicing.sweep.count, self->executor.policy.most_width);
}

/* Half of what is left, within limits, so that all clusters finish together. */
static int64_t chunk_size(int64_t left, double slice_ns)
{
    double half = (double)left / 2;
    return 1 + (int64_t)(slice_ns > 0
                             ? CLAMP(half, SOCL_TINY_NS / slice_ns, SOCL_CHUNK_NS / slice_ns)
                             : half);
}

/* In an ordered launch, a chunk gets no further than its first group until the one before it ends,
 * so clusters work side by side only on short ones. But if threads outnumber the processors, each
 * chunk may have to wait for the system to switch threads, so each stall doubles them. */
static int64_t ordered_chunk_size(int stalls, double slice_ns)
{
    gboolean is_short = slice_ns > 0 && slice_ns < SOCL_WORTH_ANALYSING_NS;
    return (is_short ? (int64_t)(SOCL_WORTH_WAKING_NS / MAX(slice_ns, 1)) : 1)
           << CLAMP(stalls, 0, 30);
}

static gboolean has_better_task(const socl_runner *self, const socl_task_run *run)
{
    const socl_batch *batch = run->link.data;
    return (self->sink.scheduler->wanted_batches != 0 && !batch->wanted) ||
           (run->task->home != self->cluster && !batch->wanted &&
            socl_cluster_has_tasks(self->executor->queues, self->cluster)) ||
           self->sink.scheduler->stopped;
}

/* Slices are claimed from the front, and run at once. So in an ordered launch, the first group that
 * has not ended is always running. */
static void run_chunks(socl_runner *self, socl_batch *batch, socl_task_run *run)
{
    const socl_task *task = run->task;
    progress *state = batch->progress;
    socl_submission *const *commands = socl_scheduled_commands(batch);
    socl_submission *command = commands[task->chain->stages->command];
    socl_interval all = *socl_task_slices(batch->schedule, task);
    gboolean ordered = command->node.kernel != NULL && command->node.kernel->ordered &&
                       self->executor->executor.policy.clusters > 1;
    double slice_ns = socl_expected_ns(command) / (double)command->slicing.sweep.count;
    socl_usage usage = {0};
    for (int64_t claimed = run->claimed; claimed < socl_length(all);) {
        int64_t size = ordered ? ordered_chunk_size(state->stalls, slice_ns)
                               : chunk_size(socl_length(all) - claimed, slice_ns);
        if (ordered || usage.tiles == 0)
            size = MIN(size, probe_size(self->executor, command));
        socl_interval chunk = {all.begin + claimed, MIN(all.begin + claimed + size, all.end)};
        if (!atomic_compare_exchange_weak(&run->claimed, &claimed, chunk.end - all.begin))
            continue;
        if (chunk.end == all.end)
            socl_withdraw_task(self->executor->queues, run);
        chunk.begin = MAX(chunk.begin, command->first_slice);
        uint64_t start = self->sink.now;
        socl_interpret(&self->sink, task->chain, commands, &chunk, &usage);

        double ns = (double)(self->sink.now - start) / (double)MAX(socl_length(chunk), 1);
        gboolean stalled = (ns - (SOCL_STALL_FACTOR * slice_ns)) * (double)size > SOCL_CHUNK_NS;
        if (ordered && (stalled || state->stalls > 0))
            state->stalls += stalled ? 1 : -1;
        slice_ns = ordered && slice_ns > 0 ? MIN(slice_ns, ns) : ns;
        claimed = has_better_task(self, run) ? INT64_MAX : run->claimed;
    }
    socl_account(command, &usage);
    if (--run->holders == 0)
        finish_task(self, batch, task);
}

gboolean socl_run_task(socl_runner *self)
{
    socl_task_queues *queues = self->executor->queues;
    socl_task_filter wanted = self->filter;
    wanted.only_wanted = TRUE;
    socl_task_run *run = NULL;
    if (self->sink.scheduler->wanted_batches != 0)
        run = socl_take_task(queues, self->cluster, &wanted);
    if (run == NULL && !self->filter.only_wanted)
        run = socl_take_task(queues, self->cluster, &self->filter);
    if (run == NULL)
        return FALSE;
    socl_batch *batch = run->link.data;
    call_workers(self->executor, batch);
    self->sink.now = socl_now_ns();
    if (run->task->divisible) {
        run_chunks(self, batch, run);
    } else {
        socl_interpret_task(&self->sink, batch, run->task);
        finish_task(self, batch, run->task);
    }
    return TRUE;
}

/* ---- The short cut ---- */

/* Returns FALSE, with some slices left, if the command turns out not to be tiny. */
static gboolean run_tiny(socl_runner *self, socl_submission *command)
{
    const socl_stage stage = {.duration = 1};
    const socl_chain whole = {&stage, 1, .step = INT64_C(1) << 40, .blocks = 1};
    int64_t count = command->slicing.sweep.count;
    gboolean may_share = self->executor->executor.policy.clusters > 1;
    socl_interval slices = {0, may_share ? probe_size(self->executor, command) : count};
    socl_usage usage = {0};
    socl_interpret(&self->sink, &whole, &command, &slices, &usage);
    gboolean is_tiny = slices.end == count || usage.busy_ns < SOCL_SPIN_NS;
    if (is_tiny && slices.end < count)
        socl_interpret(&self->sink, &whole, &command, &(socl_interval){slices.end, count}, &usage);
    SOCL_PUBLISH(command->start_ns, usage.tiles != 0 ? usage.start_ns : UINT64_MAX);
    SOCL_PUBLISH(command->busy_ns, usage.busy_ns);
    SOCL_PUBLISH(command->tiles, usage.tiles);
    command->outcome.end_ns = self->sink.now;
    if (!is_tiny) {
        command->first_slice = slices.end;
        command->cost->ns_per_item = 0;
    }
    return is_tiny;
}

gboolean socl_take_short_cut(socl_runner *self)
{
    socl_scheduler *scheduler = self->sink.scheduler;
    socl_batch *batch = self->filter.only_transfers ? NULL : socl_issue_tiny(scheduler);
    if (batch == NULL)
        return FALSE;
    socl_call_workers(self->executor->pool, 0);
    self->sink.now = socl_now_ns();
    while (batch->finished < batch->count && run_tiny(self, batch->commands[batch->finished]))
        batch->finished++;
    for (uint32_t c = 0; c < batch->finished; c++) {
        SOCL_PUBLISH(batch->commands[c]->unfinished_tasks, 0);
        socl_complete(scheduler, batch->commands[c], batch->commands[c]->outcome.end_ns);
    }
    (batch->finished == batch->count ? socl_end_batch : socl_plan)(scheduler, batch);
    return TRUE;
}
