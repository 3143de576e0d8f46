/* The driver on simulated machines, with a kernel written in C and no runtime. */
#include "kernels/probe.h"
#include "simdev/simulator.h"
#include "stream_machine/device.h"

#include <math.h>
#include <string.h>

#define ODD "simdev/machines/odd.yaml"
#define EXAMPLE(name) "../drivers/stream_machine/machines/" name ".yaml"
#define assert_ok(call) g_assert_cmpstr((call) == STREAMOCL_OK ? "" : failure.message, ==, "")

static streamocl_error failure;

typedef struct {
    streamocl_range range;
    probe_arguments arguments;
    streamocl_launch *handle;
} launch;

typedef struct {
    streamocl_device *device;
    streamocl_device_info info;
    streamocl_memory memory;
    streamocl_kernel *kernel;
    char *object;
    size_t object_bytes;
    GPtrArray *launches;
} rig;

static rig *rig_open(const char *file, size_t bytes)
{
    rig *self = g_new0(rig, 1);
    machine_description description;
    machine_transport transport;
    g_assert_true(
        machine_description_read(g_test_get_filename(G_TEST_DIST, file, NULL), &description, NULL));
    g_assert_true(sim_open(&description, &transport, NULL));
    self->device = machine_device_open(&transport, &description, &self->info, NULL);
    self->launches = g_ptr_array_new_with_free_func(g_free);
    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_BUILT, "simdev/probe.o", NULL),
                                      &self->object, &self->object_bytes, NULL));
    assert_ok(machine_load_kernel(self->device, self->object, self->object_bytes, &self->kernel,
                                  &failure));
    assert_ok(machine_allocate(self->device, bytes, &self->memory, &failure));
    return self;
}

static void rig_close(rig *self)
{
    for (guint i = 0; i < self->launches->len; i++)
        machine_destroy_launch(self->device, ((launch *)self->launches->pdata[i])->handle);
    machine_unload_kernel(self->device, self->kernel);
    machine_release(self->device, &self->memory);
    machine_close(self->device);
    g_ptr_array_unref(self->launches);
    g_free(self->object);
    g_free(self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rig, rig_close)

/* A job for a new launch of width x height items. */
static streamocl_job new_job(rig *self, probe_arguments arguments, uint32_t width, uint32_t height)
{
    launch *made = g_new0(launch, 1);
    made->arguments = arguments;
    streamocl_launch_info info = {sizeof info, self->kernel, &made->range, &made->arguments,
                                  .argument_bytes = sizeof arguments};
    assert_ok(machine_create_launch(self->device, &info, &made->handle, &failure));
    g_ptr_array_add(self->launches, made);
    return (streamocl_job){sizeof(streamocl_job), made->handle, .tile.end = {width, height, 1},
                           .window_size = sizeof(streamocl_window)};
}

static void queue(rig *self, uint32_t cluster, streamocl_job job)
{
    assert_ok(machine_queue(self->device, cluster, &job, &failure));
}

static void drain(rig *self)
{
    streamocl_launch *culprit = NULL;
    assert_ok(machine_drain(self->device, &culprit, &failure));
}

static void add_counter(void *text, const char *name, uint64_t value)
{
    g_string_append_printf(text, "%s=%" G_GUINT64_FORMAT " ", name, value);
}

/* ---- Random jobs ---- */

enum { HALF_BYTES = 96 << 10 };

/* Mostly near `hot`, so that jobs meet. */
static streamocl_window random_window(GRand *random, uint64_t half, int hot, int width, int rows)
{
    int pitch = g_rand_boolean(random) ? 512 : width + g_rand_int_range(random, 1, 200);
    int offset = g_rand_int_range(random, 0, 8) ? hot + g_rand_int_range(random, 0, 2000)
                                                : g_rand_int_range(random, 0, HALF_BYTES);
    uint32_t flags = g_rand_int_range(random, 0, 6) ? 0 : STREAMOCL_WINDOW_UNPREDICTABLE;
    return (streamocl_window){half + (offset % (HALF_BYTES - (rows * pitch))), width, rows, pitch,
                              flags};
}

/* Jobs copy from either half of the memory to the other. Returns the counters. */
static char *run_random_jobs(const char *file, uint32_t seed, int jobs, int most_rows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(rig) self = rig_open(file, (size_t)2 * HALF_BYTES);
    g_autofree uint8_t *model = g_malloc(self->memory.size);
    for (size_t i = 0; i < self->memory.size; i++)
        model[i] = g_rand_int(random);
    memcpy(self->memory.host, model, self->memory.size);

    for (int n = 0; n < jobs; n++) {
        int width = g_rand_int_range(random, 1, 10 * most_rows);
        int rows = g_rand_int_range(random, 1, most_rows);
        uint64_t side = g_rand_boolean(random) ? HALF_BYTES : 0;
        streamocl_window windows[] = {
            random_window(random, self->memory.address + side, n * 97, width, rows),
            random_window(random, self->memory.address + HALF_BYTES - side, n * 97, width, rows),
        };
        windows[0].flags |= STREAMOCL_WINDOW_READ;
        windows[1].flags |= STREAMOCL_WINDOW_WRITE;
        probe_arguments arguments = {PROBE_MIX,          windows[0].address, windows[0].pitch,
                                     windows[1].address, windows[1].pitch,   n};
        if (g_rand_int_range(random, 0, 50) == 0) /* far more than it touches */
            windows[n % 2] = (streamocl_window){self->memory.address, self->memory.size, 1,
                                                .flags = windows[n % 2].flags};

        streamocl_job job = new_job(self, arguments, width, rows);
        job.windows = windows;
        job.window_count = G_N_ELEMENTS(windows);
        queue(self, g_rand_int_range(random, 0, (int)self->info.clusters), job);
        for (int i = 0; i < width * rows; i++)
            probe_mix((uintptr_t)model - self->memory.address, &arguments, i % width, i / width);

        if (n % 2900 == 100 || n == jobs - 1) {
            drain(self);
            g_assert_cmpmem(self->memory.host, self->memory.size, model, self->memory.size);
            memset(self->memory.host, n, HALF_BYTES / 8);
            memset(model, n, HALF_BYTES / 8);
        }
    }

    GString *counters = g_string_new(NULL);
    machine_read_counters(self->device, add_counter, counters);
    return g_string_free(counters, FALSE);
}

static void test_jobs_act_as_if_in_order(const void *file)
{
    g_free(run_random_jobs(file, g_test_rand_int(), 400, 30));
}

/* These overflow the rings and the records. */
static void test_long_batches(void)
{
    g_free(run_random_jobs(ODD, g_test_rand_int(), 6000, 4));
}

/* The first job's write lands in the SRF, since the mover has run ahead for the second. */
static void test_write_to_a_prefetched_line_reaches_dram(void)
{
    g_autoptr(rig) self = rig_open(EXAMPLE("default"), 128);
    uint32_t sum = self->memory.address;
    const uint32_t flags[] = {STREAMOCL_WINDOW_WRITE | STREAMOCL_WINDOW_UNPREDICTABLE,
                              STREAMOCL_WINDOW_READ};
    const probe_arguments arguments[] = {{PROBE_RECURSE, .to = sum, .salt = 100},
                                         {PROBE_MIX, .from = sum, .to = sum + 64}};
    memset(self->memory.host, 0, self->memory.size);
    for (int i = 0; i < 2; i++) {
        const streamocl_window windows[] = {{sum, 4, 1, .flags = flags[i]},
                                            {sum + 64, 1, 1, .flags = flags[0]}};
        streamocl_job job = new_job(self, arguments[i], 1, 1);
        job.windows = windows;
        job.window_count = 1 + i;
        queue(self, 0, job);
    }
    drain(self);
    g_assert_cmpuint(*(uint32_t *)self->memory.host, ==, 5050);
}

static void test_timing_is_deterministic(void)
{
    g_autofree char *first = run_random_jobs(EXAMPLE("default"), 1, 200, 20);
    g_autofree char *second = run_random_jobs(EXAMPLE("default"), 1, 200, 20);
    g_autofree char *other = run_random_jobs(EXAMPLE("arty-a7"), 1, 200, 20);
    g_assert_cmpstr(first, ==, second);
    g_assert_cmpstr(first, !=, other);
}

/* ---- Faults ---- */

static void test_faults_name_their_launches(void)
{
    g_autoptr(rig) self = rig_open(ODD, 128);
    uint32_t sum = self->memory.address;
    const struct {
        probe_arguments arguments;
        const char *message;
    } cases[] = {
        {{PROBE_MIX, .from = 16}, "load from the bad address 0x00000010 (core 0 of cluster 0, *"},
        {{PROBE_MIX, .from = sum + 8, .to = 0x1000, .salt = 1},
         "store to the bad address 0x00001000*"},
        {{PROBE_RECURSE, .to = sum, .salt = 10000}, "stack overflow*"},
        {{.task = PROBE_SPIN}, "the watchdog ended a job after 3000000 cycles*"},
    };
    memset(self->memory.host, 0, self->memory.size);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        streamocl_job job = new_job(self, cases[i].arguments, 1, 1);
        for (int repeat = 0; repeat < 500; repeat++)
            queue(self, 0, job);
    }
    /* Its stack reaches from local memory into DRAM. */
    queue(self, 0, new_job(self, (probe_arguments){PROBE_RECURSE, .to = sum, .salt = 100}, 1, 1));

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        streamocl_launch *culprit = NULL;
        g_assert_cmpint(machine_drain(self->device, &culprit, &failure), ==,
                        STREAMOCL_ERROR_DEVICE);
        g_assert_true(culprit == ((launch *)self->launches->pdata[i])->handle);
        if (!g_pattern_match_simple(cases[i].message, failure.message))
            g_error("unexpected message: %s", failure.message);
    }
    drain(self);
    g_assert_cmpuint(*(uint32_t *)self->memory.host, ==, 5050);

    /* The other jobs of a launch that has faulted were dropped. */
    g_autoptr(GString) counters = g_string_new(NULL);
    machine_read_counters(self->device, add_counter, counters);
    g_assert_nonnull(strstr(counters->str, " jobs=5 "));
}

static void test_bad_jobs_are_refused(void)
{
    g_autoptr(rig) self = rig_open(ODD, 128);
    streamocl_job job = new_job(self, (probe_arguments){0}, 1, 1);
    g_assert_cmpint(machine_queue(self->device, self->info.clusters, &job, &failure), ==,
                    STREAMOCL_ERROR_INVALID);

    const streamocl_window windows[] = {{64, 4, .rows = 1},
                                        {self->memory.address, 4, 1 << 20, .pitch = 1 << 20}};
    job.window_count = 1;
    for (job.windows = windows; job.windows < windows + G_N_ELEMENTS(windows); job.windows++)
        g_assert_cmpint(machine_queue(self->device, 0, &job, &failure), ==,
                        STREAMOCL_ERROR_INVALID);
    drain(self);
}

/* ---- Loading ---- */

static void test_damaged_objects_do_no_harm(void)
{
    g_autoptr(rig) self = rig_open(ODD, 128);
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
        size_t size = self->object_bytes - (round % 10 ? 0 : g_test_rand_int_range(1, 200));
        g_autofree uint8_t *object = g_memdup2(self->object, size);
        for (int i = 0; i < 4; i++)
            object[g_test_rand_int_range(0, (int)size)] = g_test_rand_int();

        streamocl_kernel *kernel = NULL;
        if (machine_load_kernel(self->device, object, size, &kernel, &failure) == STREAMOCL_OK)
            machine_unload_kernel(self->device, kernel);
        else
            refused++;
    }
    g_assert_cmpint(refused, >, 300);

    probe_arguments arguments = {PROBE_RECURSE, .to = self->memory.address, .salt = 4};
    queue(self, 0, new_job(self, arguments, 1, 1));
    drain(self);
    g_assert_cmpuint(*(uint32_t *)self->memory.host, ==, 10);
}

static void test_unknown_symbol_is_named(void)
{
    g_autoptr(rig) self = rig_open(ODD, 128);
    char *name = memmem(self->object, self->object_bytes, "ldexpf", sizeof "ldexpf");
    name[0] = 'X';
    streamocl_kernel *kernel = NULL;
    g_assert_cmpint(
        machine_load_kernel(self->device, self->object, self->object_bytes, &kernel, &failure), ==,
        STREAMOCL_ERROR_INVALID);
    g_assert_nonnull(strstr(failure.message, "the firmware has no 'Xdexpf'"));
}

/* Of any size, of a size that halves have, or special; often with few digits, which makes ties. */
static double random_double(void)
{
    static const double special[] = {
        0, 0.5, 1, 65520, 0x1p-25, 0x1p52, 0x1p-1074, 0x1.fffffffffffffp1023, INFINITY, NAN};
    int kind = g_test_rand_int_range(0, 8);
    int digits = g_test_rand_bit() ? 52 : g_test_rand_int_range(0, 30);
    double value = ldexp(floor(ldexp(g_test_rand_double_range(1, 2), digits)), -digits);
    value = kind == 0   ? special[g_test_rand_int_range(0, G_N_ELEMENTS(special))]
            : kind <= 2 ? ldexp(value, g_test_rand_int_range(-1075, 1024))
                        : ldexp(value, g_test_rand_int_range(-28, 28));
    return g_test_rand_bit() ? value : -value;
}

static void test_firmware_rounds_as_the_host_does(void)
{
#define X(name, expression) #name,
    static const char *const names[] = {PROBE_FUNCTIONS(X)};
#undef X
    const uint32_t count = g_test_thorough() ? 200000 : 5000;
    g_autoptr(rig) self = rig_open(EXAMPLE("default"), count * sizeof(probe_sample));
    probe_sample *samples = self->memory.host;
    for (probe_sample *s = samples; s < samples + count; s++) {
        *s = (probe_sample){random_double(), random_double(), random_double(),
                            .n = g_test_rand_int_range(-1200, 1200)};
        if (g_test_rand_int_range(0, 4) == 0)
            s->z = -(s->x * s->y);
    }
    queue(self, 0,
          new_job(self, (probe_arguments){PROBE_MATHS, .to = self->memory.address}, count, 1));
    drain(self);

    for (const probe_sample *s = samples; s < samples + count; s++) {
        probe_sample model = *s;
        probe_maths(&model);
        for (int i = 0; i < PROBE_FUNCTION_COUNT; i++) {
            double found = s->results[i];
            double expected = model.results[i];
            if (isnan(expected) ? !isnan(found)
                                : found != expected || signbit(found) != signbit(expected))
                g_error("%s of %a, %a, %a, %d is %a, not %a", names[i], s->x, s->y, s->z, s->n,
                        found, expected);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/driver/as-if-in-order/default", EXAMPLE("default"),
                         test_jobs_act_as_if_in_order);
    g_test_add_data_func("/driver/as-if-in-order/tiny", EXAMPLE("tiny"),
                         test_jobs_act_as_if_in_order);
    g_test_add_data_func("/driver/as-if-in-order/wide", EXAMPLE("wide"),
                         test_jobs_act_as_if_in_order);
    g_test_add_data_func("/driver/as-if-in-order/odd", ODD, test_jobs_act_as_if_in_order);
    g_test_add_func("/driver/long-batches", test_long_batches);
    g_test_add_func("/driver/write-to-a-prefetched-line-reaches-dram",
                    test_write_to_a_prefetched_line_reaches_dram);
    g_test_add_func("/driver/timing-is-deterministic", test_timing_is_deterministic);
    g_test_add_func("/driver/faults-name-their-launches", test_faults_name_their_launches);
    g_test_add_func("/driver/bad-jobs-are-refused", test_bad_jobs_are_refused);
    g_test_add_func("/linker/damaged-objects-do-no-harm", test_damaged_objects_do_no_harm);
    g_test_add_func("/linker/unknown-symbol-is-named", test_unknown_symbol_is_named);
    g_test_add_func("/firmware/rounds-as-the-host-does", test_firmware_rounds_as_the_host_does);
    return g_test_run();
}
