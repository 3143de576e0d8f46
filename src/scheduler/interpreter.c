/* In each step, every stage runs the slices whose time has come, as one tile. The schedule has
 * already seen to their order, so no dependence is looked at here. */
#include "scheduler/interpreter.h"

#include "scheduler/tuning.h"
#include "util/clock.h"

/* How far one stage has come. */
typedef struct {
    socl_submission *command;
    const socl_stage *stage;
    socl_usage *usage;
    socl_interval left;    /* slices */
    socl_interval columns; /* of the running block; empty if there are no blocks */
    int64_t time;          /* of the next slice */
    int64_t pace;          /* the slices of its last step */
    gboolean is_simple;    /* its tiles differ only along the sweep's axis */
    double work;           /* in slices, and the same for a sample, with its time */
    double timed_work;
    uint64_t timed_ns;
    streamocl_job job;
} cursor;

typedef struct {
    socl_job_sink *sink;
    const socl_chain *chain;
    socl_rolling_windows *windows; /* NULL if the chain has no temporaries */
    socl_interval blocks;
    uint32_t count; /* of cursors */
    uint32_t job_count;
    gboolean has_run;                          /* a job, since the clock was read */
    socl_submission *commands[SOCL_MAX_BATCH]; /* of the jobs that have been put off */
    const streamocl_job *jobs[SOCL_MAX_BATCH];
    cursor cursors[SOCL_MAX_BATCH];
} interpreter;

/* The driver takes a step's jobs in one call, which costs less. */
static void flush_jobs(void *data)
{
    interpreter *self = data;
    if (self->job_count == 0)
        return;
    socl_run_jobs(self->sink, self->commands, self->jobs, self->job_count);
    self->job_count = 0;
    self->has_run = TRUE;
}

static uint64_t read_clock(interpreter *self)
{
    if (self->has_run)
        self->sink->now = socl_now_ns();
    self->has_run = FALSE;
    return self->sink->now;
}

/* Sets the job's tile to as many leading `slices` as form a box, and returns how many. */
static int64_t shape_tile(cursor *at, socl_interval slices)
{
    const socl_sweep *sweep = &at->command->slicing.sweep;
    streamocl_box *tile = &at->job.tile;
    if (at->is_simple) {
        uint32_t d = sweep->axis;
        tile->begin[sweep->dimensions[d]] = (uint64_t)slices.begin * sweep->granule[d];
        tile->end[sweep->dimensions[d]] = socl_sweep_items(sweep, d, slices.end);
        return slices.end - slices.begin;
    }
    streamocl_box box;
    int64_t count = socl_sweep_box(sweep, slices, &box);
    if (!socl_is_empty(at->columns)) {
        uint32_t d = sweep->axis - 1;
        box.begin[d] = socl_sweep_items(sweep, d, at->columns.begin);
        box.end[d] = socl_sweep_items(sweep, d, at->columns.end);
    }
    for (int d = 0; d < 3; d++) {
        tile->begin[sweep->dimensions[d]] = box.begin[d];
        tile->end[sweep->dimensions[d]] = box.end[d];
    }
    at->is_simple = sweep->count == sweep->grid[sweep->axis];
    return count;
}

static void add_tile(interpreter *self, cursor *at, socl_interval slices)
{
    at->usage->tiles++;
    for (;;) {
        slices.begin += shape_tile(at, slices);
        self->commands[self->job_count] = at->command;
        self->jobs[self->job_count++] = &at->job;
        if (socl_is_empty(slices))
            return;
        flush_jobs(self);
    }
}

/* The slices whose times lie before `limit`: at least one, and usually as many as before. */
static socl_interval advance(cursor *at, int64_t limit)
{
    int64_t duration = ABS(at->stage->duration);
    int64_t after = at->time + (at->pace * duration);
    if (after < limit || after - duration >= limit) {
        at->pace = ((limit - at->time - 1) / duration) + 1;
        after = at->time + (at->pace * duration);
    }
    at->time = after;
    socl_interval slices = at->left;
    if (at->stage->duration > 0)
        slices.end = at->left.begin = MIN(slices.begin + at->pace, slices.end);
    else
        slices.begin = at->left.end = MAX(slices.end - at->pace, slices.begin);
    return slices;
}

static void add_timed_tile(interpreter *self, cursor *at, socl_interval slices)
{
    flush_jobs(self);
    uint64_t start = read_clock(self);
    if (at->usage->tiles == 0)
        at->usage->start_ns = start;
    add_tile(self, at, slices);
    flush_jobs(self);
    at->timed_ns += read_clock(self) - start;
    at->timed_work += (double)socl_length(slices);
}

static void run_stage(interpreter *self, cursor *at, int64_t step, int64_t limit, gboolean timed)
{
    socl_interval slices = advance(at, limit);
    at->job.ahead = at->stage->ahead + ((uint64_t)step * at->stage->ahead_step);
    if (self->windows != NULL)
        at->job.arguments = socl_roll_windows(
            self->windows, (uint32_t)(at->stage - self->chain->stages), slices, at->left);
    if (atomic_load_explicit(&at->command->error, memory_order_relaxed) != NULL)
        at->left.end = at->left.begin;
    else if (timed || at->timed_work == 0)
        add_timed_tile(self, at, slices);
    else
        add_tile(self, at, slices);
}

/* Steps in which no slice's time comes are skipped. */
static void run_steps(interpreter *self, int64_t step_length)
{
    cursor *end = self->cursors + self->count;
    int64_t next = INT64_MAX; /* the earliest time of a slice that is left */
    for (const cursor *at = self->cursors; at < end; at++)
        if (!socl_is_empty(at->left))
            next = MIN(next, at->time);
    for (int64_t count = 1; next != INT64_MAX; count++) {
        int64_t step = socl_floor_div(next, step_length);
        int64_t limit = (step + 1) * step_length;
        next = INT64_MAX;
        for (cursor *at = self->cursors; at < end; at++) {
            if (at->time < limit && !socl_is_empty(at->left))
                run_stage(self, at, step, limit, count % SOCL_TIMED_EVERY == 0);
            if (!socl_is_empty(at->left))
                next = MIN(next, at->time);
        }
        flush_jobs(self);
    }
}

static void start_block(cursor *at, const socl_chain *chain, socl_interval slices, int64_t block)
{
    at->left = slices;
    at->is_simple = FALSE;
    int64_t first = at->stage->duration > 0 ? slices.begin : slices.end - 1;
    at->time = at->stage->delay + (first * at->stage->duration);
    if (chain->blocks > 1) {
        const int64_t *column =
            &chain->columns[(block * chain->stage_count) + (at->stage - chain->stages)];
        at->columns = (socl_interval){column[0], column[chain->stage_count]};
        if (socl_is_empty(at->columns))
            at->left.end = at->left.begin;
    }
    at->work += (double)socl_length(at->left);
}

/* Shares the time that has passed among the stages, as their samples suggest. */
static void share_time(const interpreter *self, uint64_t elapsed_ns)
{
    if (self->count == 1) {
        self->cursors->usage->busy_ns += elapsed_ns;
        return;
    }
    double estimates[SOCL_MAX_BATCH];
    double sum = 0;
    for (uint32_t c = 0; c < self->count; c++) {
        const cursor *at = &self->cursors[c];
        sum += estimates[c] = (double)at->timed_ns * at->work / MAX(at->timed_work, 1);
    }
    for (uint32_t c = 0; c < self->count && sum > 0; c++)
        self->cursors[c].usage->busy_ns += (uint64_t)((double)elapsed_ns * estimates[c] / sum);
}

static void start(interpreter *self, socl_job_sink *sink, const socl_chain *chain)
{
    self->sink = sink;
    self->chain = chain;
    self->windows = NULL;
    self->blocks = (socl_interval){0, chain->blocks};
    self->count = self->job_count = 0;
    self->has_run = FALSE;
}

static void run(interpreter *self, socl_submission *const *commands, const socl_interval *slices,
                socl_usage *usage)
{
    const socl_chain *chain = self->chain;
    for (uint32_t s = 0; s < chain->stage_count; s++) {
        const socl_stage *stage = &chain->stages[s];
        socl_submission *command = commands[stage->command];
        if (socl_is_empty(slices[s]) || command->node.dead)
            continue;
        cursor *at = &self->cursors[self->count++];
        at->command = command;
        at->stage = stage;
        at->usage = &usage[s];
        at->columns = (socl_interval){0, 0};
        at->work = at->timed_work = 0;
        at->pace = 0;
        at->timed_ns = 0;
        at->job = (streamocl_job){
            .size = sizeof at->job,
            .launch = command->node.kernel != NULL ? command->node.kernel->launch : NULL,
            .ahead_bytes = stage->ahead_bytes,
        };
    }

    uint64_t start_ns = self->sink->now;
    for (int64_t block = self->blocks.begin; block < self->blocks.end; block++) {
        for (cursor *at = self->cursors; at < self->cursors + self->count; at++)
            start_block(at, chain, slices[at->stage - chain->stages], block);
        run_steps(self, chain->step);
    }
    share_time(self, read_clock(self) - start_ns);
}

void socl_interpret(socl_job_sink *sink, const socl_chain *chain, socl_submission *const *commands,
                    const socl_interval *slices, socl_usage *usage)
{
    interpreter self;
    start(&self, sink, chain);
    run(&self, commands, slices, usage);
}

void socl_interpret_task(socl_job_sink *sink, const socl_batch *batch, const socl_task *task)
{
    const socl_chain *chain = task->chain;
    socl_submission *const *commands = socl_scheduled_commands(batch);
    socl_interval slices[SOCL_MAX_BATCH] = {0};
    socl_usage usage[SOCL_MAX_BATCH] = {0};
    memcpy(&slices[task->first_stage], socl_task_slices(batch->schedule, task),
           task->stage_count * sizeof *slices);
    interpreter self;
    start(&self, sink, chain);
    if (task->block != 0)
        self.blocks = (socl_interval){task->block - 1, task->block};
    if (chain->folded_count != 0)
        self.windows =
            socl_open_windows(sink->scheduler, sink->window_memory, batch, task, flush_jobs, &self);
    run(&self, commands, slices, usage);
    g_clear_pointer(&self.windows, socl_close_windows);
    for (uint32_t s = 0; s < chain->stage_count; s++)
        socl_account(commands[chain->stages[s].command], &usage[s]);
}
