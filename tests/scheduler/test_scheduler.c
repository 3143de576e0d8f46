/* The scheduler's decisions, on a driver that only records its jobs. A launch's "relations" are
 * its footprint here: the linker sends socl_relations_specialise() to this file. */
#include "scheduler/submission.h"
#include "scheduler/trace.h"

#include <stdatomic.h>

enum { WORD = 4, WIDTH = 4096, HEIGHT = 256, KIB = 1024 };

struct streamocl_launch {
    int id;
    socl_region regions[2];
    socl_binding bindings[2];
    streamocl_range range;
    socl_kernel_work work;
    gboolean fails;
    gboolean ordered;
    gulong us_per_row;
    atomic_int *gate; /* jobs wait until it is not 0 */
    atomic_int done;
    char *message;
};

typedef struct {
    int launch;
    uint32_t cluster;
    streamocl_box tile;
} job_record;

static GMutex lock;
static GArray *jobs;
static atomic_int started;
static atomic_int chains_built;
static atomic_bool has_waited;
static _Atomic uint64_t ordered_rows;
static socl_cost cost;
static uint64_t largest_job_bytes;
static streamocl_launch *faulted;

void __wrap_socl_relations_specialise(socl_relations *relations, const streamocl_range *range,
                                      const void *arguments, socl_footprint *footprint);
void __wrap_socl_relations_specialise(socl_relations *relations,
                                      G_GNUC_UNUSED const streamocl_range *range,
                                      G_GNUC_UNUSED const void *arguments,
                                      socl_footprint *footprint)
{
    const streamocl_launch *launch = (void *)relations;
    g_free(footprint->regions);
    *footprint =
        (socl_footprint){{1, 1, 1}, g_memdup2(launch->regions, sizeof launch->regions), 2, 2};
}

__typeof__(socl_schedule_build) __real_socl_schedule_build, __wrap_socl_schedule_build;
socl_schedule *__wrap_socl_schedule_build(const socl_policy *policy,
                                          const socl_sliced_command *commands, uint32_t count)
{
    chains_built += count > 1;
    return __real_socl_schedule_build(policy, commands, count);
}

/* Returns once all earlier rows have run. */
static void wait_for_rows_before(const streamocl_box *tile)
{
    while (ordered_rows != tile->begin[1]) {
        has_waited = TRUE;
        g_usleep(20);
    }
    g_usleep(1000); /* time for the next job to start */
    ordered_rows = tile->end[1];
}

static streamocl_status run_job(G_GNUC_UNUSED streamocl_device *device, uint32_t cluster,
                                const streamocl_job *job, streamocl_error *error)
{
    const streamocl_launch *launch = job->launch;
    started++;
    if (launch->ordered)
        wait_for_rows_before(&job->tile);
    while (launch->gate != NULL && *launch->gate == 0)
        g_usleep(100);
    if (launch->us_per_row != 0)
        g_usleep(launch->us_per_row * (job->tile.end[1] - job->tile.begin[1]));
    g_mutex_lock(&lock);
    g_array_append_val(jobs, ((job_record){launch->id, cluster, job->tile}));
    g_mutex_unlock(&lock);
    g_strlcpy(error->message, "out of order", sizeof error->message);
    return launch->fails ? STREAMOCL_ERROR_DEVICE : STREAMOCL_OK;
}

static streamocl_status queue_job(streamocl_device *device, uint32_t cluster,
                                  const streamocl_job *job, streamocl_error *error)
{
    uint64_t bytes = 0;
    for (uint32_t w = 0; w < job->window_count; w++)
        bytes += job->windows[w].width * job->windows[w].rows;
    largest_job_bytes = MAX(largest_job_bytes, bytes);
    run_job(device, cluster, job, error);
    if (job->launch->fails)
        faulted = job->launch;
    return STREAMOCL_OK;
}

static streamocl_status drain(G_GNUC_UNUSED streamocl_device *device, streamocl_launch **culprit,
                              streamocl_error *error)
{
    *culprit = g_steal_pointer(&faulted);
    g_strlcpy(error->message, "faulted", sizeof error->message);
    return *culprit != NULL ? STREAMOCL_ERROR_DEVICE : STREAMOCL_OK;
}

static socl_scheduler *new_queueing_scheduler(void)
{
    static const streamocl_driver driver = {.queue = queue_job, .drain = drain};
    streamocl_device_info info = {.clusters = 2, .shared_cache_bytes = 1024L * KIB};
    g_array_set_size(jobs, 0);
    cost = (socl_cost){0};
    return socl_scheduler_new(&driver, NULL, &info);
}

static socl_scheduler *new_scheduler(uint32_t clusters, uint64_t cache_bytes)
{
    static const streamocl_driver driver = {.name = "recorder", .run = run_job};
    streamocl_device_info info = {
        .clusters = clusters,
        .cluster_cache_bytes = cache_bytes,
        .shared_cache_bytes = 64 * cache_bytes,
    };
    g_array_set_size(jobs, 0);
    started = 0;
    cost = (socl_cost){.ns_per_item = 1};
    return socl_scheduler_new(&driver, NULL, &info);
}

/* Writes buffer `to` from the points of `from` that are up to `reach` away, except at the edges. */
static void make_stencil(streamocl_launch *launch, int id, int from, int to, int64_t reach)
{
    int64_t pitch = (int64_t)WIDTH * WORD;
    *launch = (streamocl_launch){.id = id, .range = {.global_size = {WIDTH, HEIGHT, 1}}};
    for (uint32_t arg = 0; arg < 2; arg++) {
        int64_t halo = arg == 0 ? reach : 0;
        uint32_t mode = arg == 0 ? SOCL_READ : SOCL_WRITE;
        launch->regions[arg] = (socl_region){
            .arg = arg,
            .mode = mode,
            .cells = {{reach, reach, 0}, {WIDTH - reach, HEIGHT - reach, 1}},
            .base = -halo * (pitch + WORD),
            .width = ((2 * halo) + 1) * WORD,
            .high = SOCL_ANY_SIZE,
            .term_count = 2,
            .terms = {{0, WORD, 0, 1}, {1, pitch, 0, 1}},
            .span_count = halo != 0,
            .spans = {{pitch, (2 * halo) + 1}},
        };
        uintptr_t address = (uintptr_t)(1 + (arg == 0 ? from : to)) << 32;
        launch->bindings[arg] = (socl_binding){.arg = arg,
                                               .mode = mode,
                                               .address = address,
                                               .size = (size_t)pitch * HEIGHT,
                                               .device_address = address};
    }
}

static void on_done(void *data, const socl_outcome *outcome)
{
    streamocl_launch *launch = data;
    g_assert_cmpuint(outcome->start_ns, <=, outcome->end_ns);
    launch->message = outcome->error != NULL ? g_strdup(outcome->error->message) : NULL;
    g_assert_cmpint(launch->done++, ==, 0);
}

static socl_kernel_work *describe(streamocl_launch *launch)
{
    launch->work = (socl_kernel_work){
        .launch = launch,
        .name = "stencil",
        .range = &launch->range,
        .relations = (void *)launch,
        .bindings = launch->bindings,
        .binding_count = 2,
        .whole_groups = launch->ordered,
        .ordered = launch->ordered,
    };
    return &launch->work;
}

static socl_ticket submit(socl_scheduler *scheduler, streamocl_launch *launch)
{
    return socl_scheduler_submit_kernel(scheduler, describe(launch), &cost, NULL, on_done, launch);
}

static gboolean refuse(G_GNUC_UNUSED void *data, GError **error)
{
    g_set_error_literal(error, G_FILE_ERROR, 0, "no code");
    return FALSE;
}

/* Without helping, so this also shows that work makes progress by itself. */
static void await(const streamocl_launch *launches, int count)
{
    for (int i = 0; i < count; i++)
        while (launches[i].done == 0)
            g_usleep(100);
}

/* Keeps a scheduler's only cluster busy, so that what follows is pending before any of it runs. */
typedef struct {
    streamocl_launch launch;
    atomic_int open;
} plug;

static void insert_plug(socl_scheduler *scheduler, plug *self)
{
    static socl_cost own_cost;
    *self = (plug){.launch = {.id = -1, .range.global_size = {1, 1, 1}, .gate = &self->open}};
    self->launch.work = (socl_kernel_work){
        .range = &self->launch.range, .bindings = self->launch.bindings, .launch = &self->launch};
    own_cost.ns_per_item = 0;
    socl_scheduler_submit_kernel(scheduler, &self->launch.work, &own_cost, NULL, on_done,
                                 &self->launch);
    while (started == 0)
        g_usleep(100);
}

static void pull_plug(plug *self)
{
    self->open = 1;
    await(&self->launch, 1);
}

static const job_record *job_at(guint index)
{
    return &g_array_index(jobs, job_record, index);
}

static guint first_job_of(int launch)
{
    guint j = 0;
    while (job_at(j)->launch != launch)
        j++;
    return j;
}

static guint last_job_of(int launch)
{
    guint j = jobs->len - 1;
    while (job_at(j)->launch != launch)
        j--;
    return j;
}

/* In a chain of stencils, each point must follow its neighbours' previous step, exactly once. */
static void assert_stencil_order(int steps)
{
    g_autofree guint8 *step = g_malloc0((size_t)WIDTH * HEIGHT);
    for (guint j = 0; j < jobs->len; j++) {
        const job_record *job = job_at(j);
        for (uint64_t y = job->tile.begin[1]; job->launch >= 0 && y < job->tile.end[1]; y++) {
            for (uint64_t x = job->tile.begin[0]; x < job->tile.end[0]; x++) {
                if (x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1) {
                    step[(y * WIDTH) + x] = (guint8)steps;
                    continue;
                }
                const guint8 *point = &step[(y * WIDTH) + x];
                int behind = MIN(MIN(point[-WIDTH - 1], point[-WIDTH + 1]),
                                 MIN(point[WIDTH - 1], point[WIDTH + 1]));
                gboolean inner = x > 1 && y > 1 && x < WIDTH - 2 && y < HEIGHT - 2;
                g_assert_true(*point == job->launch && (!inner || behind >= job->launch));
                step[(y * WIDTH) + x]++;
            }
        }
    }
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        g_assert_true(step[i] == steps);
}

static void run_stencils_on(socl_scheduler *scheduler, int steps, int64_t reach)
{
    g_autofree streamocl_launch *launches = g_new(streamocl_launch, steps);
    g_array_set_size(jobs, 0);
    started = 0;
    cost.ns_per_item = 1;
    plug stop;
    insert_plug(scheduler, &stop);
    for (int s = 0; s < steps; s++) {
        make_stencil(&launches[s], s, s % 2, (s + 1) % 2, reach);
        submit(scheduler, &launches[s]);
    }
    pull_plug(&stop);
    await(launches, steps);
    assert_stencil_order(steps);
}

static socl_scheduler_stats run_stencils(uint64_t cache_bytes, int steps)
{
    socl_scheduler *scheduler = new_scheduler(1, cache_bytes);
    run_stencils_on(scheduler, steps, 1);
    return socl_scheduler_get_stats(scheduler);
}

static void test_a_repeated_batch_is_planned_once(void)
{
    socl_scheduler *scheduler = new_scheduler(1, 1024L * KIB);
    chains_built = 0;
    for (int repeat = 0; repeat < 3; repeat++)
        run_stencils_on(scheduler, 4, 1);
    g_assert_cmpint(chains_built, ==, 1);
    run_stencils_on(scheduler, 4, 2);
    g_assert_cmpint(chains_built, ==, 2);
}

static void test_tracing_changes_no_job(void)
{
    run_stencils(1024L * KIB, 6);
    g_autoptr(GArray) untraced = g_array_copy(jobs);
    socl_scheduler *scheduler = new_scheduler(1, 1024L * KIB);
    socl_trace_start();
    scheduler->traced = TRUE;
    run_stencils_on(scheduler, 6, 1);
    g_assert_cmpmem(jobs->data, jobs->len * sizeof(job_record), untraced->data,
                    untraced->len * sizeof(job_record));
}

static guint count_partial_rows(void)
{
    guint count = 0;
    for (guint j = 0; j < jobs->len; j++)
        count +=
            job_at(j)->launch >= 0 && job_at(j)->tile.end[0] - job_at(j)->tile.begin[0] < WIDTH;
    return count;
}

static void test_skews_through_time_steps(void)
{
    enum { STEPS = 10 };
    g_assert_cmpuint(run_stencils(1024L * KIB, STEPS).launches_streamed, ==, STEPS);
    g_assert_cmpuint(first_job_of(STEPS - 1), <, last_job_of(0));
    g_assert_cmpuint(count_partial_rows(), ==, 0);
}

static void test_blocks_rows_that_are_too_large(void)
{
    enum { STEPS = 10 };
    run_stencils(64L * KIB, STEPS);
    for (int step = 0; step < STEPS; step++) {
        const streamocl_box *tile = &job_at(first_job_of(step))->tile;
        g_assert_cmpuint(tile->end[0] - tile->begin[0], <, WIDTH / 2);
    }
}

static void test_pulls_in_a_second_producer(void)
{
    socl_scheduler *scheduler = new_scheduler(1, 1024L * KIB);
    streamocl_launch launches[3];
    make_stencil(&launches[0], 0, 0, 1, 0);
    make_stencil(&launches[1], 1, 2, 3, 0);
    make_stencil(&launches[2], 2, 1, 3, 0);
    plug stop;
    insert_plug(scheduler, &stop);
    for (int i = 0; i < 3; i++)
        submit(scheduler, &launches[i]);
    pull_plug(&stop);
    await(launches, 3);
    g_assert_cmpuint(first_job_of(2), <, last_job_of(0));
}

static gboolean is_done(void *launch)
{
    return ((streamocl_launch *)launch)->done != 0;
}

static void test_wanted_work_runs_first(void)
{
    socl_scheduler *scheduler = new_scheduler(1, 1024L * KIB);
    streamocl_launch launches[4];
    make_stencil(&launches[0], 0, 0, 1, 0);
    make_stencil(&launches[1], 1, 2, 3, 0);
    make_stencil(&launches[2], 2, 3, 4, 0);
    make_stencil(&launches[3], 3, 4, 5, 0);
    plug stop;
    insert_plug(scheduler, &stop);
    socl_ticket tickets[4];
    for (int i = 0; i < 4; i++)
        tickets[i] = submit(scheduler, &launches[i]);
    socl_scheduler_help(scheduler, &(socl_wait){tickets[2], TRUE, is_done, &launches[2]});
    pull_plug(&stop);
    await(launches, 4);
    g_assert_cmpuint(last_job_of(2), <, first_job_of(0));
    g_assert_cmpuint(last_job_of(2), <, first_job_of(3));
}

static void test_transfer_needs_no_cluster(void)
{
    socl_scheduler *scheduler = new_scheduler(1, 1024L * KIB);
    plug stop;
    insert_plug(scheduler, &stop);
    char text[] = "......";
    socl_transfer_work fill = {
        .size = {6, 1, 1}, .target = text, .source = "ab", .pattern_size = 2};
    streamocl_launch state = {0};
    socl_ticket ticket = socl_scheduler_submit_transfer(scheduler, &fill, on_done, &state);
    socl_scheduler_help(scheduler, &(socl_wait){ticket, TRUE, is_done, &state});
    g_assert_cmpstr(text, ==, "ababab");
    pull_plug(&stop);
}

static void test_failure_reaches_the_owner(void)
{
    socl_scheduler *scheduler = new_scheduler(2, 1024L * KIB);
    streamocl_launch launches[2];
    make_stencil(&launches[0], 0, 0, 1, 1);
    make_stencil(&launches[1], 1, 1, 0, 1);
    launches[0].fails = TRUE;
    for (int i = 0; i < 2; i++)
        submit(scheduler, &launches[i]);
    await(launches, 2);
    g_assert_cmpstr(launches[0].message, ==, "stencil: out of order");
    g_assert_null(launches[1].message);
    g_free(launches[0].message);
}

static void test_a_launch_without_code_fails_alone(void)
{
    socl_scheduler *scheduler = new_scheduler(2, 1024L * KIB);
    streamocl_launch launches[2];
    make_stencil(&launches[0], 0, 0, 1, 1);
    make_stencil(&launches[1], 1, 1, 0, 1);
    describe(&launches[0])->launch = NULL;
    socl_scheduler_submit_kernel(scheduler, &launches[0].work, &cost, refuse, on_done,
                                 &launches[0]);
    submit(scheduler, &launches[1]);
    await(launches, 2);
    g_assert_cmpstr(launches[0].message, ==, "no code");
    g_assert_null(launches[1].message);
    g_assert_cmpuint(first_job_of(1), ==, 0);
    g_free(launches[0].message);
}

static void test_underestimated_launch_is_split(void)
{
    socl_scheduler *scheduler = new_scheduler(2, 1024L * KIB);
    streamocl_launch launch;
    make_stencil(&launch, 0, 0, 1, 0);
    launch.us_per_row = 200;
    cost.ns_per_item = 1e-6;
    submit(scheduler, &launch);
    await(&launch, 1);
    for (guint j = 0; j < jobs->len; j++)
        g_assert_cmpuint(job_at(j)->tile.end[1] - job_at(j)->tile.begin[1], <=, HEIGHT / 4);
}

/* Its rows take far longer than expected, which must not change their order. */
static void run_ordered_launch(uint32_t clusters)
{
    socl_scheduler *scheduler = new_scheduler(clusters, 1024L * KIB);
    streamocl_launch launches[3];
    for (int s = 0; s < 3; s++)
        make_stencil(&launches[s], s, s % 2, (s + 1) % 2, 1);
    launches[1].ordered = TRUE;
    launches[1].us_per_row = 200;
    memcpy(launches[1].range.local_size, (uint64_t[]){WIDTH, 1, 1}, 3 * sizeof(uint64_t));
    ordered_rows = 0;
    for (int s = 0; s < 3; s++)
        submit(scheduler, &launches[s]);
    await(launches, 3);
    assert_stencil_order(3);
}

/* Whether a run is shared depends on the times that it measures, so it may take several. */
static void test_ordered_launch_is_shared_in_order(void)
{
    enum { MOST_RUNS = 50 };
    for (uint32_t clusters = 2; clusters <= 8; clusters *= 2) {
        has_waited = FALSE;
        for (int run = 0; run < MOST_RUNS && !has_waited; run++)
            run_ordered_launch(clusters);
        g_assert_true(has_waited);
    }
}

/* Both launches are small, so there is no reason to cut them into tiles. */
static void test_launches_in_turn_have_not_streamed(void)
{
    socl_scheduler *scheduler = new_scheduler(1, 1024L * KIB);
    streamocl_launch launches[2];
    plug stop;
    insert_plug(scheduler, &stop);
    for (int s = 0; s < 2; s++) {
        make_stencil(&launches[s], s, s, s + 1, 0);
        launches[s].range.global_size[1] = 1;
        launches[s].range.global_size[0] = 256;
        cost.ns_per_item = 40;
        submit(scheduler, &launches[s]);
    }
    pull_plug(&stop);
    await(launches, 2);
    g_assert_cmpuint(last_job_of(0), <, first_job_of(1));
    g_assert_cmpuint(socl_scheduler_get_stats(scheduler).launches_streamed, ==, 0);
}

static GArray *queue_stencils(void)
{
    enum { STEPS = 6 };
    socl_scheduler *scheduler = new_queueing_scheduler();
    streamocl_launch launches[STEPS];
    for (int s = 0; s < STEPS; s++) {
        make_stencil(&launches[s], s, s % 2, (s + 1) % 2, 1);
        launches[s].fails = s == 2;
        submit(scheduler, &launches[s]);
    }
    socl_scheduler_flush(scheduler);
    await(launches, STEPS);
    for (int s = 0; s < STEPS; s++)
        g_assert_cmpstr(launches[s].message, ==, s == 2 ? "stencil: faulted" : NULL);
    g_free(launches[2].message);
    assert_stencil_order(STEPS);
    g_assert_cmpuint(first_job_of(STEPS - 1), <, last_job_of(0));
    return g_array_copy(jobs);
}

static void test_queued_jobs_repeat_exactly(void)
{
    g_autoptr(GArray) first = queue_stencils();
    g_autoptr(GArray) second = queue_stencils();
    g_assert_cmpmem(first->data, first->len * sizeof(job_record), second->data,
                    second->len * sizeof(job_record));
    g_assert_cmpuint(largest_job_bytes, <=, 256L * KIB);
    g_assert_cmpuint(job_at(0)->cluster, !=, job_at(1)->cluster);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    jobs = g_array_new(FALSE, FALSE, sizeof(job_record));
    g_test_add_func("/scheduler/skews-through-time-steps", test_skews_through_time_steps);
    g_test_add_func("/scheduler/blocks-rows-that-are-too-large",
                    test_blocks_rows_that_are_too_large);
    g_test_add_func("/scheduler/pulls-in-a-second-producer", test_pulls_in_a_second_producer);
    g_test_add_func("/scheduler/a-repeated-batch-is-planned-once",
                    test_a_repeated_batch_is_planned_once);
    g_test_add_func("/scheduler/tracing-changes-no-job", test_tracing_changes_no_job);
    g_test_add_func("/scheduler/a-launch-without-code-fails-alone",
                    test_a_launch_without_code_fails_alone);
    g_test_add_func("/scheduler/wanted-work-runs-first", test_wanted_work_runs_first);
    g_test_add_func("/scheduler/transfer-needs-no-cluster", test_transfer_needs_no_cluster);
    g_test_add_func("/scheduler/failure-reaches-the-owner", test_failure_reaches_the_owner);
    g_test_add_func("/scheduler/underestimated-launch-is-split",
                    test_underestimated_launch_is_split);
    g_test_add_func("/scheduler/ordered-launch-is-shared-in-order",
                    test_ordered_launch_is_shared_in_order);
    g_test_add_func("/scheduler/launches-in-turn-have-not-streamed",
                    test_launches_in_turn_have_not_streamed);
    g_test_add_func("/scheduler/queued-jobs-repeat-exactly", test_queued_jobs_repeat_exactly);
    return g_test_run();
}
