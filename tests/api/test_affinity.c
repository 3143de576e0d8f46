/* Which processors the library uses when a thread is pinned, and when the whole process is. Each
 * test runs in a child, whose processors are those of the parent's initial thread. */
#include "api/common.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#define GOMP "libgomp.so.1"
#define LLVM_OMP "libomp.so.5"

typedef struct {
    const char *name;
    const char *runtime;   /* of OpenMP, or NULL */
    gboolean is_preloaded; /* so that it starts before main, as if the program were linked to it */
    void (*child)(const char *runtime);
} scenario;

static cpu_set_t mask_of(pid_t thread)
{
    cpu_set_t mask;
    g_assert_cmpint(sched_getaffinity(thread, sizeof mask, &mask), ==, 0);
    return mask;
}

static void set_mask(cpu_set_t mask)
{
    g_assert_cmpint(sched_setaffinity(0, sizeof mask, &mask), ==, 0);
}

static void pin_this_thread(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    set_mask(one);
}

static gboolean is_within(cpu_set_t part, cpu_set_t whole)
{
    CPU_OR(&part, &part, &whole);
    return CPU_EQUAL(&part, &whole);
}

static cl_uint compute_units(const test_cl *cl)
{
    return ASK(cl_uint, clGetDeviceInfo, cl->device, CL_DEVICE_MAX_COMPUTE_UNITS);
}

static void CL_CALLBACK count_call(G_GNUC_UNUSED cl_event event, G_GNUC_UNUSED cl_int status,
                                   void *calls)
{
    g_atomic_int_inc((int *)calls);
}

/* Waits outside the library, so that the library's own threads must do the work. */
static void start_threads(const test_cl *cl)
{
    enum { STEPS = 20 };
    static int calls;
    g_auto(cl_mem) counters = test_cl_buffer(cl, 16 << 20, NULL);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_event) last = NULL;
    for (int i = 1; i <= STEPS; i++)
        increment(cl->queue, kernel, counters, counters, NULL, i == STEPS ? &last : NULL);
    assert_cl(clSetEventCallback(last, CL_COMPLETE, count_call, &calls));
    assert_cl(clFlush(cl->queue));
    await_count(&calls, 1);
    assert_filled(cl, counters, STEPS);
}

/* A resting worker keeps to one processor. The library's other threads have them all. */
static void check_threads(cpu_set_t caller, cpu_set_t process)
{
    gboolean workers_spread = FALSE;
    int others = 0;
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    for (const char *id; (id = g_dir_read_name(tasks));) {
        g_autofree char *path = g_build_filename("/proc/self/task", id, "comm", NULL);
        g_autofree char *name = NULL;
        if (!g_file_get_contents(path, &name, NULL, NULL))
            continue;
        pid_t thread = (pid_t)g_ascii_strtoll(id, NULL, 10);
        if (g_str_equal(name, "streamocl\n")) {
            g_assert_true(is_within(mask_of(thread), process));
            workers_spread |= !is_within(mask_of(thread), caller);
        } else if (g_str_has_prefix(name, "socl-")) {
            cpu_set_t mask = mask_of(thread);
            g_assert_true(CPU_EQUAL(&mask, &process));
            others++;
        }
    }
    g_assert_cmpint(others, >, 0);
    g_assert_cmpint(workers_spread, ==, !is_within(process, caller));
}

static void *use_library(G_GNUC_UNUSED void *unused)
{
    cpu_set_t before = mask_of(0);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_assert_cmpuint(compute_units(cl), ==, g_ascii_strtoull(g_getenv("EXPECTED_UNITS"), NULL, 10));
    start_threads(cl);
    check_threads(before, mask_of(getppid()));
    cpu_set_t after = mask_of(0);
    g_assert_true(CPU_EQUAL(&before, &after));
    return NULL;
}

/* ---- Children ---- */

static void after_openmp_has_pinned(const char *runtime)
{
    int (*count_places)(void) = dlsym(dlopen(runtime, RTLD_NOW | RTLD_LOCAL), "omp_get_num_places");
    g_assert_cmpint(count_places(), >, 0); /* which starts LLVM's */
    cpu_set_t mask = mask_of(0);
    g_assert_cmpint(CPU_COUNT(&mask), ==, 1);
    use_library(NULL);
}

static void before_openmp_has_started(const char *runtime)
{
    void *library = dlopen(runtime, RTLD_NOW | RTLD_LOCAL);
    use_library(NULL);
    g_setenv("OMP_NUM_THREADS", "37", TRUE);
    int (*most_threads)(void) = dlsym(library, "omp_get_max_threads");
    g_assert_cmpint(most_threads(), ==, 37);
}

static void *pin_and_use_library(void *unused)
{
    pin_this_thread();
    return use_library(unused);
}

static void from_a_pinned_thread(G_GNUC_UNUSED const char *runtime)
{
    g_thread_join(g_thread_new("pinned", pin_and_use_library, NULL));
}

/* ---- The parent ---- */

static gboolean is_installed(const char *runtime)
{
    return dlopen(runtime, RTLD_LAZY | RTLD_LOCAL) != NULL;
}

static void run(const scenario *s, gboolean binds_process)
{
    if (g_test_subprocess()) {
        s->child(s->runtime);
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    if (!on_cpu() || compute_units(cl) < 2 || (s->runtime && !is_installed(s->runtime))) {
        g_test_skip("this needs two processors, and the OpenMP runtime if it names one");
        return;
    }
    g_autofree char *units = g_strdup_printf("%u", binds_process ? 1 : compute_units(cl));
    g_setenv("EXPECTED_UNITS", units, TRUE);
    g_setenv("OMP_PROC_BIND", "true", TRUE);
    g_setenv("OMP_PLACES", "threads", TRUE);
    if (s->is_preloaded)
        g_setenv("LD_PRELOAD", s->runtime, TRUE);
    cpu_set_t all = mask_of(0);
    if (binds_process)
        pin_this_thread();

    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_DEFAULT);

    set_mask(all);
    g_unsetenv("LD_PRELOAD");
    g_unsetenv("OMP_PLACES");
    g_unsetenv("OMP_PROC_BIND");
    g_test_trap_assert_passed();
}

static void test_all_are_used(const void *s)
{
    run(s, FALSE);
}

static void test_bound_process_keeps_to_its_own(const void *s)
{
    run(s, TRUE);
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        {"linked-to-libgomp", GOMP, TRUE, after_openmp_has_pinned},
        {"libgomp-in-a-plug-in", GOMP, FALSE, after_openmp_has_pinned},
        {"libomp-started", LLVM_OMP, FALSE, after_openmp_has_pinned},
        {"libomp-left-unstarted", LLVM_OMP, FALSE, before_openmp_has_started},
        {"from-a-pinned-thread", NULL, FALSE, from_a_pinned_thread},
    };
    g_test_init(&argc, &argv, NULL);
    for (const scenario *s = scenarios; s < scenarios + G_N_ELEMENTS(scenarios); s++) {
        g_autofree char *unbound = g_strconcat("/affinity/all-are-used/", s->name, NULL);
        g_autofree char *bound =
            g_strconcat("/affinity/bound-process-keeps-to-its-own/", s->name, NULL);
        g_test_add_data_func(unbound, s, test_all_are_used);
        g_test_add_data_func(bound, s, test_bound_process_keeps_to_its_own);
    }
    return g_test_run();
}
