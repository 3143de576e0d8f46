/* The cpu driver, through the driver interface alone. */
#include "kernels/probe.h"
#include "sandbox.h"

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <glib.h>
#include <gmodule.h>
#include <inttypes.h>
#include <math.h>
#include <streamocl/driver.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

static const streamocl_driver *driver;
static streamocl_error error;

#define assert_ok(call)                                                                            \
    g_assert_cmpstr((call) == STREAMOCL_OK ? "success" : error.message, ==, "success")

static void assert_failure(streamocl_status status, streamocl_status expected, const char *reason)
{
    g_assert_cmpint(status, ==, expected);
    g_test_message("%s", error.message);
    g_assert_nonnull(strstr(error.message, reason));
}

/* ---- Opening ---- */

static const char *setting_key;
static const char *setting_value;

static const char *find_setting(const char *name, const char *key)
{
    return g_str_equal(name, "cpu") && g_str_equal(key, setting_key) ? setting_value : NULL;
}

static void log_message(streamocl_log_level level, const char *message)
{
    g_test_message("level %d: %s", level, message);
}

typedef struct {
    streamocl_device *device;
    streamocl_device_info info;
} fixture;

static streamocl_status open_with(fixture *f, const char *key, const char *value)
{
    static const streamocl_host host = {sizeof host, log_message, find_setting, 0,
                                        sizeof(streamocl_memory)};
    setting_key = key;
    setting_value = value;
    return driver->open(&host, &f->device, &f->info, &error);
}

static void set_up(fixture *f, const void *unused G_GNUC_UNUSED)
{
    assert_ok(open_with(f, "workers", "2"));
}

static void tear_down(fixture *f, const void *unused G_GNUC_UNUSED)
{
    driver->close(f->device);
}

static void test_description(fixture *f, const void *unused G_GNUC_UNUSED)
{
    g_assert_cmpuint(f->info.clusters, ==, 2);
    g_assert_cmpuint(f->info.cluster_cache_bytes, >, 0);
    g_assert_cmpuint(f->info.shared_cache_bytes, >=, f->info.cluster_cache_bytes);
    g_assert_cmpuint(f->info.memory_bytes, >, f->info.shared_cache_bytes);
    g_assert_cmpstr(f->info.target->cpu, ==, "native");
    g_assert_cmpuint(f->info.target->vector_bits, >=, 128);
}

static void test_bad_settings(void)
{
    static const char *const settings[][2] = {
        {"workers", "0"},     {"workers", "-1"}, {"workers", "2.5"},
        {"workers", "99999"}, {"isa", "mmx"},    {"perf", "yes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        assert_failure(open_with(&(fixture){0}, settings[i][0], settings[i][1]),
                       STREAMOCL_ERROR_INVALID, settings[i][1]);
}

#if defined(__x86_64__)
/* The C library hides MOVBE, as a hypervisor may. Code for x86-64-v3 would use it. */
static void test_level_needs_all_its_features(void)
{
    fixture f;
    if (g_test_subprocess()) {
        assert_failure(open_with(&f, "isa", "avx2"), STREAMOCL_ERROR_INVALID, "native, sse4, sse2");
        return;
    }
    if (!__builtin_cpu_supports("avx2")) {
        g_test_skip("this processor has no AVX2");
        return;
    }
    assert_ok(open_with(&f, "isa", "avx2"));
    driver->close(f.device);
    g_setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-MOVBE", TRUE);
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
    g_unsetenv("GLIBC_TUNABLES");
    g_test_trap_assert_passed();
}
#endif

/* ---- Memory ---- */

static void test_allocation(fixture *f, const void *unused G_GNUC_UNUSED)
{
    for (size_t size = 1; size < 20 << 20; size = (size * 3) + 1) {
        streamocl_memory memory;
        assert_ok(driver->allocate(f->device, size, &memory, &error));
        g_assert_cmpuint(memory.address, ==, (uintptr_t)memory.host);
        g_assert_cmpuint(memory.address % STREAMOCL_ALIGNMENT, ==, 0);
        g_assert_cmpuint(memory.size, ==, size);
        memset(memory.host, 1, size);
        driver->release(f->device, &memory);
    }
}

static void test_exhaustion(fixture *f, const void *unused G_GNUC_UNUSED)
{
    const size_t sizes[] = {SIZE_MAX / 4, SIZE_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        assert_failure(driver->allocate(f->device, sizes[i], &(streamocl_memory){0}, &error),
                       STREAMOCL_ERROR_MEMORY, "cannot allocate");
}

static void test_stagger(fixture *f, const void *unused G_GNUC_UNUSED)
{
    streamocl_memory buffers[8];
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++) {
        assert_ok(driver->allocate(f->device, 4 << 20, &buffers[i], &error));
        for (size_t j = 0; j < i; j++)
            g_assert_cmpuint((buffers[i].address - buffers[j].address) % 4096, !=, 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        driver->release(f->device, &buffers[i]);
}

static void test_import(fixture *f, const void *unused G_GNUC_UNUSED)
{
    static _Alignas(STREAMOCL_ALIGNMENT) char bytes[4 << 20];
    streamocl_memory memory;
    assert_ok(driver->import(f->device, bytes + 1, sizeof bytes - 1, &memory, &error));
    g_assert_true(memory.host == bytes + 1);
    driver->release(f->device, &memory);
    memset(bytes, 1, sizeof bytes); /* still the application's */
}

/* ---- Kernels ---- */

static GBytes *read_object(const char *name)
{
    char *contents = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_BUILT, "driver", name, NULL),
                                      &contents, &size, NULL));
    return g_bytes_new_take(contents, size);
}

static streamocl_status load(const fixture *f, const char *name, streamocl_kernel **kernel)
{
    g_autoptr(GBytes) object = read_object(name);
    return driver->load_kernel(f->device, g_bytes_get_data(object, NULL), g_bytes_get_size(object),
                               kernel, &error);
}

static const streamocl_box tile = {{1, 2, 0}, {5, 6, 1}};

/* `result` is the argument block. */
static streamocl_job make_job(const fixture *f, streamocl_kernel *kernel, probe *const *result,
                              size_t scratch)
{
    static const streamocl_range range = {.dimensions = 2};
    **result = (probe){.tiny = FLT_MIN, .scratch_bytes = scratch};
    streamocl_launch_info info = {
        .size = sizeof info,
        .kernel = kernel,
        .range = &range,
        .arguments = (const void *)result,
        .argument_bytes = sizeof(void *),
        .scratch_bytes = scratch,
    };
    streamocl_job job = {.size = sizeof job, .tile = tile};
    assert_ok(driver->create_launch(f->device, &info, &job.launch, &error));
    return job;
}

static probe run_probe(const fixture *f, streamocl_kernel *kernel, uint32_t cluster, size_t scratch)
{
    probe result;
    probe *argument = &result;
    streamocl_job job = make_job(f, kernel, &argument, scratch);
    assert_ok(driver->run(f->device, cluster, &job, &error));
    driver->destroy_launch(f->device, job.launch);
    return result;
}

static void test_linking(fixture *f, const void *unused G_GNUC_UNUSED)
{
    streamocl_kernel *kernel = NULL;
    assert_ok(load(f, "probe.o", &kernel));
    probe first = run_probe(f, kernel, 0, 4);
    g_assert_cmpmem(&first.tile, sizeof tile, &tile, sizeof tile);
    g_assert_cmpuint(first.dimensions, ==, 2);
    g_assert_cmpstr(first.word, ==, "first");
    g_assert_cmpfloat(first.logarithm, ==, -INFINITY);
    g_assert_cmpfloat(first.exponential, ==, 1);
    g_assert_cmpuint(first.wide_quotient, ==, UINT64_C(1) << 62);

    probe second = run_probe(f, kernel, 0, 4);
    g_assert_cmpint(second.calls, ==, 2);
    g_assert_cmpstr(second.word, ==, "second");
    driver->unload_kernel(f->device, kernel);
}

static void test_scratch(fixture *f, const void *unused G_GNUC_UNUSED)
{
    streamocl_kernel *kernel = NULL;
    assert_ok(load(f, "probe.o", &kernel));
    for (size_t bytes = 100; bytes <= 10000000; bytes *= 10) {
        char *first = run_probe(f, kernel, 0, bytes).scratch;
        char *second = run_probe(f, kernel, 1, bytes).scratch;
        g_assert_cmpuint((uintptr_t)first % STREAMOCL_ALIGNMENT, ==, 0);
        g_assert_cmpuint(imaxabs(first - second), >=, bytes);
    }
    driver->unload_kernel(f->device, kernel);
}

static void test_several_jobs(fixture *f, const void *unused G_GNUC_UNUSED)
{
    static const size_t scratch[] = {4, 10000000, SIZE_MAX};
    streamocl_kernel *kernel = NULL;
    assert_ok(load(f, "probe.o", &kernel));
    probe results[3];
    probe *arguments[3] = {&results[0], &results[1], &results[2]};
    streamocl_job jobs[3];
    for (int j = 0; j < 3; j++)
        jobs[j] = make_job(f, kernel, &arguments[j], scratch[j]);
    jobs[0].ahead_bytes = 1024; /* at address 0 */
    const streamocl_job *list[] = {&jobs[0], &jobs[1], &jobs[2]};

    assert_failure(driver->run_several(f->device, 0, list, 3, &error), STREAMOCL_ERROR_MEMORY,
                   "cannot allocate");
    g_assert_cmpint(results[0].calls, ==, 0);
    assert_ok(driver->run_several(f->device, 0, list, 2, &error));
    g_assert_cmpint(results[0].calls, ==, 1);
    g_assert_cmpint(results[1].calls, ==, 2);
    for (int j = 0; j < 3; j++)
        driver->destroy_launch(f->device, jobs[j].launch);
    driver->unload_kernel(f->device, kernel);
}

/* The probe divides by zero, underflows and sets errno. */
static void test_thread_state(fixture *f, const void *unused G_GNUC_UNUSED)
{
    streamocl_kernel *kernel = NULL;
    assert_ok(load(f, "probe.o", &kernel));
    run_probe(f, kernel, 0, 4);

    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO);
#if defined(__x86_64__)
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    errno = 0;
    probe seen = run_probe(f, kernel, 0, 4);
    int errno_after = errno, raised = fetestexcept(FE_ALL_EXCEPT);
    volatile float rounded_after = 1 + seen.tiny;
    fesetenv(FE_DFL_ENV);

    g_assert_cmpfloat(seen.rounded, ==, 1);
    g_assert_cmpfloat(seen.subnormal, ==, FLT_MIN / 4);
    g_assert_cmpfloat(rounded_after, >, 1);
    g_assert_cmpint(raised, ==, 0);
    g_assert_cmpint(errno_after, ==, 0);
    driver->unload_kernel(f->device, kernel);
}

static void test_unresolved(fixture *f, const void *unused G_GNUC_UNUSED)
{
    streamocl_kernel *kernel = NULL;
    assert_failure(load(f, "unresolved.o", &kernel), STREAMOCL_ERROR_INVALID, "symbol g_free");
}

static void test_damaged_objects(fixture *f, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(GBytes) object = read_object("probe.o");
    size_t size = 0;
    const void *intact = g_bytes_get_data(object, &size);
    streamocl_kernel *kernel = NULL;
    for (size_t length = 0; length < size; length++)
        g_assert_cmpint(driver->load_kernel(f->device, intact, length, &kernel, &error), ==,
                        STREAMOCL_ERROR_INVALID);

    /* Damage to code goes unnoticed, but damage to anything else must not mislead the loader. */
    size_t rejected = 0;
    for (size_t i = 0; i < size; i++) {
        g_autofree guint8 *damaged = g_memdup2(intact, size);
        damaged[i] ^= 0xff;
        if (driver->load_kernel(f->device, damaged, size, &kernel, &error) == STREAMOCL_OK)
            driver->unload_kernel(f->device, kernel);
        else
            rejected++;
    }
    g_assert_cmpuint(rejected, >, size / 10);
}

/* ---- Sandboxes ---- */

/* Runs a test in a child that `restrict_child` has confined. */
static void run_confined(const fixture *f, gboolean (*restrict_child)(void),
                         void (*test)(const fixture *))
{
    enum { UNAVAILABLE = 77 };
    pid_t child = fork();
    if (child == 0) {
        if (!restrict_child())
            _exit(UNAVAILABLE);
        test(f);
        _exit(0);
    }
    int status = -1;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == UNAVAILABLE)
        g_test_skip("this kernel cannot confine a process so");
    else
        g_assert_cmpint(status, ==, 0);
}

/* More are loaded at once than the process may have descriptors. */
static void run_many_kernels(const fixture *f)
{
    enum { DESCRIPTORS = 64 };
    streamocl_kernel *kernels[2 * DESCRIPTORS];
    g_assert_cmpint(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}), ==, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++)
        assert_ok(load(f, "probe.o", &kernels[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        probe result = run_probe(f, kernels[i], 0, 4);
        g_assert_cmpint(result.calls, ==, 1);
        g_assert_cmpstr(result.word, ==, "first");
        g_assert_cmpfloat(result.exponential, ==, 1);
        driver->unload_kernel(f->device, kernels[i]);
    }
    g_autofree char *mappings = NULL;
    g_assert_true(g_file_get_contents("/proc/self/maps", &mappings, NULL, NULL));
    g_assert_null(strstr(mappings, "memfd:streamocl"));
}

static gboolean deny_memfd(void)
{
    return deny_system_call(SYS_memfd_create);
}

static void test_under_filter(fixture *f, const void *unused G_GNUC_UNUSED)
{
    run_confined(f, deny_write_execute_by_filter, run_many_kernels);
}

static void test_under_prctl(fixture *f, const void *unused G_GNUC_UNUSED)
{
    run_confined(f, deny_write_execute_by_prctl, run_many_kernels);
}

static void test_without_memfd(fixture *f, const void *unused G_GNUC_UNUSED)
{
    run_confined(f, deny_memfd, run_many_kernels);
}

static void expect_refusals(const fixture *f)
{
    streamocl_kernel *kernel = NULL;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, before.rlim_max});
    streamocl_status status = load(f, "probe.o", &kernel);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_failure(status, STREAMOCL_ERROR_DEVICE, g_strerror(EFBIG));

    g_assert_true(deny_memfd());
    assert_failure(load(f, "probe.o", &kernel), STREAMOCL_ERROR_DEVICE,
                   "does not let this process run generated code");
}

static void test_no_way_to_load(fixture *f, const void *unused G_GNUC_UNUSED)
{
    run_confined(f, deny_write_execute_by_filter, expect_refusals);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        void (*test)(fixture *, const void *);
    } tests[] = {
        {"/driver/describes-the-host", test_description},
        {"/driver/memory/is-aligned-and-whole", test_allocation},
        {"/driver/memory/can-run-out", test_exhaustion},
        {"/driver/memory/is-staggered", test_stagger},
        {"/driver/memory/can-be-imported", test_import},
        {"/driver/kernels/are-linked", test_linking},
        {"/driver/kernels/have-scratch-per-cluster", test_scratch},
        {"/driver/kernels/run-together-or-not-at-all", test_several_jobs},
        {"/driver/kernels/and-callers-keep-their-own-state", test_thread_state},
        {"/driver/kernels/cannot-call-the-application", test_unresolved},
        {"/driver/kernels/may-be-damaged", test_damaged_objects},
        {"/driver/sandbox/kernels-run-under-a-write-execute-filter", test_under_filter},
        {"/driver/sandbox/kernels-run-under-mdwe", test_under_prctl},
        {"/driver/sandbox/kernels-run-without-memfd", test_without_memfd},
        {"/driver/sandbox/refusals-are-explained", test_no_way_to_load},
    };
    g_test_init(&argc, &argv, NULL);
    GModule *module = g_module_open(DRIVER_PATH, G_MODULE_BIND_LOCAL);
    g_assert_true(module && g_module_symbol(module, STREAMOCL_DRIVER_SYMBOL, (void **)&driver));

    g_test_add_func("/driver/rejects-bad-settings", test_bad_settings);
#if defined(__x86_64__)
    g_test_add_func("/driver/level-needs-all-its-features", test_level_needs_all_its_features);
#endif
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].path, fixture, NULL, set_up, tests[i].test, tear_down);
    return g_test_run();
}
