/* Cruises through a chain of 1-D stencils between two buffers, on a driver that records its jobs.
 */
#include "scheduler/strand.h"

enum { STEPS = 4, SLICES = 400, GRANULE = 16, SLICE_BYTES = 64, PACE = 10, START = 20, ROUNDS = 8 };

struct streamocl_launch {
    int step;
};

struct streamocl_device {
    streamocl_job jobs[STEPS * SLICES];
    int count;
    int calls;
    gboolean refuses_several;
    int failing_job; /* counted from 1; 0 for none */
};

typedef struct {
    streamocl_device device;
    socl_machine machine;
    streamocl_launch launches[STEPS];
    socl_task tasks[STEPS];
    socl_band band;
    socl_strand strand;
} chain;

static streamocl_status run(streamocl_device *device, G_GNUC_UNUSED uint32_t cluster,
                            const streamocl_job *job, G_GNUC_UNUSED streamocl_error *error)
{
    device->calls++;
    device->jobs[device->count++] = *job;
    return device->count == device->failing_job ? STREAMOCL_ERROR_DEVICE : STREAMOCL_OK;
}

static streamocl_status run_several(streamocl_device *device, G_GNUC_UNUSED uint32_t cluster,
                                    const streamocl_job *const *jobs, uint32_t count,
                                    G_GNUC_UNUSED streamocl_error *error)
{
    if (device->refuses_several)
        return STREAMOCL_ERROR_MEMORY;
    device->calls++;
    for (uint32_t j = 0; j < count; j++)
        device->jobs[device->count++] = *jobs[j];
    return STREAMOCL_OK;
}

static int64_t address_of(int buffer)
{
    return (int64_t)(buffer + 1) << 32;
}

static void add_envelope(socl_task *task, int buffer)
{
    int64_t start = address_of(buffer);
    socl_envelope envelope = {
        .binding = {start, start + ((int64_t)SLICES * SLICE_BYTES)},
        .slices = {{0, SLICES}, start, SLICE_BYTES, SLICE_BYTES},
    };
    socl_array_append(&task->envelopes, envelope);
}

/* Each step is one slice behind the one before, which is as close as it may be. */
static chain *chain_new(void)
{
    static const streamocl_driver driver = {.run = run, .run_several = run_several};
    chain *c = g_new0(chain, 1);
    c->machine = (socl_machine){.driver = &driver, .device = &c->device};
    c->band = (socl_band){{0, SLICES}, {0, SLICES}, .p_step = 1, .c_step = 1, .low = -1, .high = 1};
    c->strand = (socl_strand){.has_cluster = TRUE, .count = STEPS, .blocks = 1};
    for (int s = 0; s < STEPS; s++) {
        socl_task *task = &c->tasks[s];
        c->launches[s].step = s;
        task->spec =
            (socl_task_spec){.launch = &c->launches[s], .name = "step", .dimensions = {0, 1, 2}};
        socl_sweep_init(&task->spec.sweep, (const uint64_t[]){(uint64_t)SLICES * GRANULE, 1, 1},
                        (const uint64_t[]){GRANULE, 1, 1}, SLICES);
        socl_array_init(&task->envelopes);
        add_envelope(task, s % 2);
        add_envelope(task, 1 - (s % 2));
        c->strand.ties[s] = (socl_tie){.band = &c->band, .producer = s - 1};
        c->strand.pieces[s] = (socl_piece){.task = task,
                                           .first_tie = s,
                                           .tie_count = s != 0,
                                           .left = {START - s, SLICES},
                                           .pace = PACE};
    }
    return c;
}

static void assert_rounds(const chain *c, int rounds)
{
    g_assert_cmpint(c->device.count, ==, (int64_t)rounds * STEPS);
    for (int j = 0; j < c->device.count; j++) {
        const streamocl_job *job = &c->device.jobs[j];
        int64_t slice = START - (j % STEPS) + ((int64_t)PACE * (j / STEPS));
        g_assert_cmpint(job->launch->step, ==, j % STEPS);
        g_assert_cmpuint(job->tile.begin[0], ==, slice * GRANULE);
        g_assert_cmpuint(job->tile.end[0], ==, (slice + PACE) * GRANULE);
    }
    for (int s = 0; s < STEPS; s++)
        g_assert_cmpint(c->strand.pieces[s].left.begin, ==, START - s + (rounds * PACE));
}

static void test_a_round_is_one_call(void)
{
    g_autofree chain *c = chain_new();
    socl_cruise(&c->strand, &c->machine, ROUNDS, NULL);
    assert_rounds(c, ROUNDS);
    g_assert_cmpint(c->device.calls, ==, ROUNDS);
}

static void test_it_ends_with_the_shortest_piece(void)
{
    g_autofree chain *c = chain_new();
    c->strand.pieces[2].left.end = c->strand.pieces[2].left.begin + (6L * PACE) - 1;
    socl_cruise(&c->strand, &c->machine, ROUNDS, NULL);
    assert_rounds(c, 5);
}

static void test_a_faster_consumer_prevents_it(void)
{
    g_autofree chain *c = chain_new();
    c->strand.pieces[STEPS - 1].pace++;
    socl_cruise(&c->strand, &c->machine, ROUNDS, NULL);
    assert_rounds(c, 0);
}

static void test_a_failure_has_a_culprit_and_ends_it(void)
{
    g_autofree chain *c = chain_new();
    c->device.refuses_several = TRUE;
    c->device.failing_job = STEPS + 2;
    socl_cruise(&c->strand, &c->machine, ROUNDS, NULL);
    assert_rounds(c, 2);
    for (int s = 0; s < STEPS; s++)
        g_assert_true((c->strand.pieces[s].error != NULL) == (s == 1));
    g_error_free(c->strand.pieces[1].error);
}

static void test_jobs_announce_what_the_next_round_needs(void)
{
    g_autofree chain *c = chain_new();
    socl_cruise(&c->strand, &c->machine, ROUNDS, NULL);
    for (int buffer = 0; buffer < 2; buffer++) {
        uint64_t next = address_of(buffer) + ((int64_t)(START + PACE) * SLICE_BYTES);
        for (int j = 0; j < c->device.count; j++) {
            if (j % STEPS / 2 != buffer)
                continue;
            g_assert_cmpuint(c->device.jobs[j].ahead, ==, next);
            next += c->device.jobs[j].ahead_bytes;
        }
        g_assert_cmpuint(next, ==,
                         address_of(buffer) +
                             ((int64_t)(START + ((ROUNDS + 1) * PACE)) * SLICE_BYTES));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cruise/a-round-is-one-call", test_a_round_is_one_call);
    g_test_add_func("/cruise/it-ends-with-the-shortest-piece",
                    test_it_ends_with_the_shortest_piece);
    g_test_add_func("/cruise/a-faster-consumer-prevents-it", test_a_faster_consumer_prevents_it);
    g_test_add_func("/cruise/a-failure-has-a-culprit-and-ends-it",
                    test_a_failure_has_a_culprit_and_ends_it);
    g_test_add_func("/cruise/jobs-announce-what-the-next-round-needs",
                    test_jobs_announce_what_the_next_round_needs);
    return g_test_run();
}
