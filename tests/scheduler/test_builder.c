/* The builder of schedules and the interpreter, without threads. Random batches are scheduled,
 * their tasks run in a random order that the schedule allows, and a model of memory checks each
 * tile. */
#include "scheduler/interpreter.h"
#include "scheduler/tuning.h"

enum { BUFFERS = 4, PITCH = 320, ROWS = 120, MOST_COMMANDS = 12, SEEDS = 1500 };

/* Work-item (x, y) touches the bytes from column x + dx of row (y * num / den) + dy on. */
typedef struct {
    int buffer;
    uint32_t mode;
    int num, den, dy, dx, rows, columns;
    socl_interval y; /* the work-items that do */
} pattern;

struct streamocl_launch {
    pattern patterns[4];
    int pattern_count;
    int index;
    streamocl_range range;
    socl_binding bindings[BUFFERS];
    socl_kernel_work work;
    uint64_t items_run;
};

/* For each byte: the newest command that has written it, and that has read it, from 1. */
typedef struct {
    socl_job_sink sink;
    guint8 written[BUFFERS][ROWS * PITCH];
    guint8 read[BUFFERS][ROWS * PITCH];
    GArray *jobs;
} model;

typedef struct {
    socl_submission submissions[MOST_COMMANDS];
    streamocl_launch launches[MOST_COMMANDS];
    socl_batch batch;
} problem;

static problem the;

static int64_t address_of(int buffer)
{
    return (int64_t)(buffer + 1) << 20;
}

/* A later command must not have got to a byte first, if either writes it. */
static void touch(model *memory, int command, const pattern *how, int64_t x, int64_t y)
{
    int64_t first_row = (how->num * (y / how->den)) + how->dy;
    for (int64_t row = first_row; row < first_row + how->rows; row++) {
        for (int64_t column = x + how->dx; column < x + how->dx + how->columns; column++) {
            int64_t byte = (row * PITCH) + column;
            if (byte < 0 || byte >= (int64_t)ROWS * PITCH)
                continue;
            guint8 *written = &memory->written[how->buffer][byte];
            guint8 *read = &memory->read[how->buffer][byte];
            if (*written > command || (how->mode == SOCL_WRITE && *read > command))
                g_error("command %d has been overtaken at byte %d", command, (int)byte);
            guint8 *own = how->mode == SOCL_WRITE ? written : read;
            *own = (guint8)MAX(*own, command);
        }
    }
}

static void run_jobs(socl_job_sink *sink, G_GNUC_UNUSED socl_submission *const *commands,
                     const streamocl_job *const *jobs, uint32_t count)
{
    model *memory = (model *)sink;
    for (uint32_t j = 0; j < count; j++) {
        streamocl_launch *launch = jobs[j]->launch;
        const streamocl_box *tile = &jobs[j]->tile;
        g_array_append_val(memory->jobs, *jobs[j]);
        launch->items_run += (tile->end[0] - tile->begin[0]) * (tile->end[1] - tile->begin[1]);
        for (const pattern *how = launch->patterns; how < launch->patterns + launch->pattern_count;
             how++)
            for (int64_t y = MAX((int64_t)tile->begin[1], how->y.begin);
                 y < MIN((int64_t)tile->end[1], how->y.end); y++)
                for (int64_t x = (int64_t)tile->begin[0]; x < (int64_t)tile->end[0]; x++)
                    touch(memory, launch->index + 1, how, x, y);
    }
}

static socl_region region_of(const pattern *how, uint64_t width)
{
    return (socl_region){
        .arg = (uint32_t)how->buffer,
        .mode = how->mode,
        .cells = {{0, (uint64_t)how->y.begin, 0}, {width, (uint64_t)how->y.end, 1}},
        .base = ((int64_t)how->dy * PITCH) + how->dx,
        .width = how->columns,
        .high = SOCL_ANY_SIZE,
        .term_count = how->num != 0 ? 2 : 1,
        .terms = {{0, 1, 0, 1}, {1, (int64_t)how->num * PITCH, 0, how->den}},
        .span_count = how->rows > 1,
        .spans = {{PITCH, how->rows}},
    };
}

static streamocl_launch *add_launch(uint64_t width, uint64_t height)
{
    uint32_t index = the.batch.count++;
    streamocl_launch *launch = &the.launches[index];
    *launch = (streamocl_launch){.index = (int)index, .range.global_size = {width, height, 1}};
    for (uint32_t b = 0; b < BUFFERS; b++)
        launch->bindings[b] = (socl_binding){.arg = b,
                                             .mode = SOCL_READ | SOCL_WRITE,
                                             .address = (uintptr_t)address_of((int)b),
                                             .size = (size_t)ROWS * PITCH};
    launch->work = (socl_kernel_work){.range = &launch->range,
                                      .bindings = launch->bindings,
                                      .binding_count = BUFFERS,
                                      .launch = launch};
    the.submissions[index].node.kernel = &launch->work;
    the.batch.commands[index] = &the.submissions[index];
    return launch;
}

static void add_pattern(streamocl_launch *launch, pattern how)
{
    if (socl_is_empty(how.y))
        how.y = (socl_interval){0, (int64_t)launch->range.global_size[1]};
    launch->patterns[launch->pattern_count++] = how;
}

/* Writes each row of `to` from those of `from` that are up to `reach` away. */
static void add_stencil(int from, int to, int reach)
{
    streamocl_launch *launch = add_launch(PITCH - (2 * reach), ROWS);
    int side = (2 * reach) + 1;
    add_pattern(launch, (pattern){from, SOCL_READ, 1, 1, -reach, 0, side, side, {0, 0}});
    add_pattern(launch, (pattern){to, SOCL_WRITE, 1, 1, 0, reach, 1, 1, {0, 0}});
}

static void add_random_launch(GRand *random, int index)
{
    int from =
        g_rand_int_range(random, 0, 3) != 0 ? index % 2 : g_rand_int_range(random, 0, BUFFERS);
    int to = g_rand_int_range(random, 0, 3) != 0 ? 1 - (index % 2)
                                                 : g_rand_int_range(random, 0, BUFFERS);
    int kind = g_rand_int_range(random, 0, 16);
    if (kind >= 7) {
        add_stencil(from, to, kind % 3);
        streamocl_launch *launch = &the.launches[index];
        if (kind == 15) { /* a periodic border */
            add_pattern(launch, (pattern){from, SOCL_READ, 0, 1, ROWS - 1, 0, 1, 1, {0, 1}});
            add_pattern(launch, (pattern){from, SOCL_READ, 0, 1, 0, 0, 1, 1, {ROWS - 1, ROWS}});
        }
        return;
    }
    int rows = g_rand_boolean(random) ? ROWS : g_rand_int_range(random, 1, ROWS);
    const pattern reads[] = {
        {from, SOCL_READ, -1, 1, rows - 1, 0, 2, 1, {0, 0}}, /* reversed */
        {from, SOCL_READ, 2, 1, 0, 0, 2, 1, {0, 0}},         /* shrunk */
        {from, SOCL_READ, 1, 2, 0, 0, 1, 1, {0, 0}},         /* enlarged */
        {from, SOCL_READ, 3, 2, -1, 0, 4, 1, {0, 0}},        /* by a ratio */
        {from, SOCL_READ, 1, 1, g_rand_int_range(random, -40, 40), 0, 1, 1, {0, 0}}, /* shifted */
        {from, SOCL_READ, 0, 1, g_rand_int_range(random, 0, ROWS), 0, 2, 1, {0, 0}}, /* one row */
        {from, SOCL_READ, 1, 1, 0, -3, 1, 5, {0, 0}}, /* into the next */
    };
    streamocl_launch *launch = add_launch(g_rand_boolean(random) ? PITCH : 40, (uint64_t)rows);
    gboolean upwards = g_rand_int_range(random, 0, 4) != 0;
    add_pattern(launch, reads[kind]);
    add_pattern(
        launch,
        (pattern){to, SOCL_WRITE, upwards ? 1 : -1, 1, upwards ? 0 : rows - 1, 0, 1, 1, {0, 0}});
}

static socl_policy policy_for(uint32_t clusters, int64_t tile_bytes, int64_t cache_bytes)
{
    static double shares[65];
    for (uint32_t c = 0; c <= clusters; c++)
        shares[c] = (double)c / clusters;
    return (socl_policy){.clusters = clusters,
                         .shares = shares,
                         .most_width = SOCL_TASKS_PER_CLUSTER * clusters,
                         .tile_bytes = tile_bytes,
                         .cluster_bytes = cache_bytes,
                         .shared_bytes = 1 << 20};
}

static socl_schedule *build(const socl_policy *policy)
{
    socl_slicing *slicings[MOST_COMMANDS];
    static socl_region regions[MOST_COMMANDS][4];
    for (uint32_t c = 0; c < the.batch.count; c++) {
        const streamocl_launch *launch = &the.launches[c];
        socl_slicing *slicing = slicings[c] = &the.submissions[c].slicing;
        socl_slice(slicing, &the.submissions[c].node, FALSE,
                   &(socl_slice_limits){.least_count = policy->most_width});
        for (int p = 0; p < launch->pattern_count; p++)
            regions[c][p] = region_of(&launch->patterns[p], launch->range.global_size[0]);
        slicing->footprint =
            (socl_footprint){{1, 1, 1}, regions[c], (uint32_t)launch->pattern_count, 4};
        slicing->analysed = TRUE;
        slicing->width = policy->most_width;
    }
    socl_sliced_command *commands = socl_relate_slices(slicings, the.batch.count);
    socl_schedule *schedule = socl_schedule_build(policy, commands, the.batch.count);
    socl_sliced_commands_free(commands, the.batch.count);
    return schedule;
}

/* Runs ready tasks in a random order, and returns the jobs. */
static GArray *run(socl_schedule *schedule, GRand *random)
{
    static socl_scheduler untraced;
    g_autofree model *memory = g_new0(model, 1);
    memory->sink = (socl_job_sink){.scheduler = &untraced, .launch = run_jobs};
    memory->jobs = g_array_new(FALSE, FALSE, sizeof(streamocl_job));
    the.batch.schedule = schedule;
    g_autofree uint32_t *arrived = g_new0(uint32_t, schedule->tasks->len);
    g_autoptr(GArray) ready = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t t = 0; t < schedule->tasks->len; t++)
        if (socl_task_at(schedule, t)->producer_count == 0)
            g_array_append_val(ready, t);
    while (ready->len != 0) {
        guint chosen = random != NULL ? (guint)g_rand_int_range(random, 0, (gint32)ready->len) : 0;
        const socl_task *task = socl_task_at(schedule, g_array_index(ready, uint32_t, chosen));
        g_array_remove_index(ready, chosen);
        if (task->chain != NULL)
            socl_interpret_task(&memory->sink, &the.batch, task);
        for (uint32_t c = 0; c < task->consumer_count; c++) {
            uint32_t next = socl_task_consumer(schedule, task, c);
            if (++arrived[next] == socl_task_at(schedule, next)->producer_count)
                g_array_append_val(ready, next);
        }
    }
    for (uint32_t c = 0; c < the.batch.count; c++) {
        const uint64_t *size = the.launches[c].range.global_size;
        g_assert_cmpuint(the.launches[c].items_run, ==, size[0] * size[1]);
    }
    the.batch.count = 0;
    return memory->jobs;
}

static void test_any_allowed_order_is_right(void)
{
    guint with_blocks = 0;
    guint downwards = 0;
    guint with_joins = 0;
    for (guint32 seed = 0; seed < (g_test_slow() ? 20 * SEEDS : SEEDS); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        for (int c = 0, count = g_rand_int_range(random, 2, MOST_COMMANDS); c < count; c++)
            add_random_launch(random, c);
        socl_policy policy =
            policy_for(1U << g_rand_int_range(random, 0, 6), 64 << g_rand_int_range(random, 0, 7),
                       256 << g_rand_int_range(random, 0, 8));
        policy.rounds_up = g_rand_boolean(random);
        socl_schedule *schedule = build(&policy);
        for (const socl_chain *chain = schedule->chains;
             chain < schedule->chains + schedule->chain_count; chain++) {
            with_blocks += chain->blocks > 1;
            downwards += chain->stages[chain->stage_count - 1].duration < 0;
        }
        with_joins += socl_task_at(schedule, schedule->tasks->len - 1)->chain == NULL;
        g_array_unref(run(schedule, random));
        socl_schedule_unref(schedule);
    }
    g_assert_cmpuint(with_blocks, >, SEEDS / 50);
    g_assert_cmpuint(downwards, >, SEEDS / 50);
    g_assert_cmpuint(with_joins, >, SEEDS / 50);
}

static void add_time_steps(int steps, int reach)
{
    for (int s = 0; s < steps; s++)
        add_stencil(s % 2, 1 - (s % 2), reach);
}

static void test_a_stencil_gives_trapezoids_and_wedges(void)
{
    add_time_steps(4, 1);
    socl_policy policy = policy_for(2, 1024, 1 << 20);
    socl_schedule *schedule = build(&policy);
    g_assert_cmpuint(schedule->chain_count, ==, 1);
    guint zones = (schedule->tasks->len + 1) / 2;
    g_assert_cmpuint(zones, ==, 2UL * SOCL_TASKS_PER_CLUSTER);
    for (guint t = 0; t < schedule->tasks->len; t++) {
        const socl_task *task = socl_task_at(schedule, t);
        g_assert_cmpuint(task->producer_count, ==, t < zones ? 0 : 2);
        g_assert_cmpuint(task->first_stage + task->stage_count, ==, 4);
        if (t < zones)
            g_assert_cmpuint(task->home, ==, t / SOCL_TASKS_PER_CLUSTER);
    }
    g_array_unref(run(schedule, NULL));
    socl_schedule_unref(schedule);
}

static void test_a_border_goes_with_its_rows(void)
{
    enum { STEPS = 4 };
    for (int s = 0; s < STEPS; s++) {
        add_pattern(add_launch(PITCH, 1), (pattern){s % 2, SOCL_WRITE, 0, 1, 0, 0, 1, 1, {0, 0}});
        add_stencil(s % 2, 1 - (s % 2), 1);
    }
    socl_policy policy = policy_for(2, 1024, 1 << 20);
    socl_schedule *schedule = build(&policy);
    g_assert_cmpuint(schedule->chain_count, ==, 2); /* the first border, and the rest */
    for (int command = 2; command < 2 * STEPS; command += 2)
        g_assert_cmpuint(schedule->commands[command].task_count, ==, 1);
    g_array_unref(run(schedule, NULL));
    socl_schedule_unref(schedule);
}

static void test_a_command_that_nothing_can_follow_runs_alone(void)
{
    add_stencil(0, 1, 0);
    add_stencil(2, 3, 0);
    add_stencil(3, 2, 1);
    add_stencil(1, 0, ROWS / 3);
    socl_policy policy = policy_for(2, 1024, 1 << 20);
    socl_schedule *schedule = build(&policy);
    g_assert_cmpuint(schedule->chains[0].stage_count, ==, 1);
    g_assert_true(schedule->commands[2].streamed);
    g_array_unref(run(schedule, NULL));
    socl_schedule_unref(schedule);
}

static void test_faster_clusters_get_more(void)
{
    add_time_steps(2, 0);
    socl_policy policy = policy_for(2, 1024, 1 << 20);
    policy.shares = (const double[]){0, 0.75, 1};
    socl_schedule *schedule = build(&policy);
    int64_t rows = 0;
    for (guint t = 0; t < schedule->tasks->len; t++)
        if (socl_task_at(schedule, t)->home == 0)
            rows += socl_length(*socl_task_slices(schedule, socl_task_at(schedule, t)));
    g_assert_cmpint(rows, ==, ROWS * 3 / 4);
    g_array_unref(run(schedule, NULL));
    socl_schedule_unref(schedule);
}

/* Each buffer has two of the four jobs of a step. */
static void test_jobs_announce_what_the_next_step_needs(void)
{
    enum { STEPS = 4, PACE = 2 };
    add_time_steps(STEPS, 0);
    socl_policy policy = policy_for(1, 2L * PACE * PITCH + 1, 1 << 20);
    policy.most_width = 2;
    socl_schedule *schedule = build(&policy);
    g_autoptr(GArray) jobs = run(schedule, NULL);
    g_assert_cmpuint(jobs->len, ==, (guint64)STEPS * ROWS / PACE);
    uint64_t next[2] = {address_of(0) + ((int64_t)PACE * PITCH),
                        address_of(1) + ((int64_t)PACE * PITCH)};
    for (guint j = 0; j < jobs->len; j++) {
        const streamocl_job *job = &g_array_index(jobs, streamocl_job, j);
        g_assert_cmpint(job->launch->index, ==, j % STEPS);
        g_assert_cmpuint(job->tile.begin[1], ==, (uint64_t)j / STEPS * PACE);
        g_assert_cmpuint(job->ahead, ==, next[j % STEPS / 2]);
        next[j % STEPS / 2] += job->ahead_bytes;
    }
    socl_schedule_unref(schedule);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/builder/any-allowed-order-is-right", test_any_allowed_order_is_right);
    g_test_add_func("/builder/a-stencil-gives-trapezoids-and-wedges",
                    test_a_stencil_gives_trapezoids_and_wedges);
    g_test_add_func("/builder/a-border-goes-with-its-rows", test_a_border_goes_with_its_rows);
    g_test_add_func("/builder/a-command-that-nothing-can-follow-runs-alone",
                    test_a_command_that_nothing_can_follow_runs_alone);
    g_test_add_func("/builder/faster-clusters-get-more", test_faster_clusters_get_more);
    g_test_add_func("/builder/jobs-announce-what-the-next-step-needs",
                    test_jobs_announce_what_the_next_step_needs);
    return g_test_run();
}
