/* The library as a guest in somebody else's process. This program links it directly, without the
 * ICD loader. */
#include "api/common.h"

#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 200 };
#define BYTES sized(16 << 20, 16 << 10)

static test_cl *busy;
static cl_mem counters;

static void start_work(void)
{
    busy = test_cl_open(0);
    counters = test_cl_buffer(busy, BYTES, NULL);
    g_auto(cl_kernel) kernel = basic_kernel(busy, "increment");
    for (int i = 0; i < STEPS; i++)
        increment(busy->queue, kernel, counters, counters, NULL, NULL);
}

static void check_work(void)
{
    assert_filled(busy, counters, STEPS);
    g_print("checked\n");
}

static void test_exit_with_work_in_flight(void)
{
    if (!in_child()) {
        g_test_trap_assert_stderr("");
        g_assert_cmpuint(child_figure("launches"), ==, STEPS);
        return;
    }
    start_work();
    cl_event never = new_user_event(busy);
    assert_cl(clEnqueueBarrierWithWaitList(busy->queue, 1, &never, NULL));
    exit(0);
}

static void test_exit_handler_can_still_wait(void)
{
    if (on_gpu()) {
        g_test_skip("NVIDIA's library ends before handlers that were registered earlier");
        return;
    }
    if (!in_child()) {
        g_test_trap_assert_stdout("checked\n");
        return;
    }
    g_assert_cmpint(atexit(check_work), ==, 0);
    start_work();
    exit(0);
}

static void *build_while_cancelled(void *program)
{
    pthread_cancel(pthread_self());
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    pthread_testcancel();
    return NULL;
}

static void test_cancelled_threads_hold_no_build_up(void)
{
    if (!in_child_with((const char *const[]){"STREAMOCL_CACHE_SIZE=0", NULL}))
        return;
    busy = test_cl_open(0);
    for (guint i = 0; i < g_get_num_processors() + 4; i++) {
        pthread_t thread;
        void *result = NULL;
        cl_program program = test_cl_program(busy, "backend/kernels/host.cl");
        g_assert_cmpint(pthread_create(&thread, NULL, build_while_cancelled, program), ==, 0);
        pthread_join(thread, &result);
        g_assert_true(result == PTHREAD_CANCELED);
    }
    start_work();
    check_work();
}

static void run_forked(void (*function)(void))
{
    pid_t child = fork();
    if (child == 0) {
        function();
        exit(0);
    }
    int status = -1;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
}

static void do_work(void)
{
    start_work();
    check_work();
}

static void test_child_forked_before_first_context_works(void)
{
    if (on_gpu()) {
        g_test_skip("NVIDIA's library does not survive a fork");
        return;
    }
    if (!in_child())
        return;
    cl_device_id device;
    assert_cl(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    run_forked(do_work);
}

static void expect_errors(void)
{
    assert_status(clFinish(busy->queue), CL_INVALID_COMMAND_QUEUE);
    assert_status(clReleaseMemObject(counters), CL_INVALID_MEM_OBJECT);
    assert_fails(CL_DEVICE_NOT_AVAILABLE, clCreateContext, NULL, 1, &busy->device, NULL, NULL);
}

static void test_child_forked_later_gets_errors(void)
{
    if (!in_child())
        return;
    start_work();
    run_forked(expect_errors);
    check_work();
}

static void test_host_state_is_left_alone(void)
{
    if (!in_child("STREAMOCL_CACHE_SIZE=0"))
        return;
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    g_assert_nonnull(setlocale(LC_ALL, "C.UTF-8"));
    fesetround(FE_UPWARD);
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);

    do_work();

    g_assert_cmpint(fegetround(), ==, FE_UPWARD);
    g_assert_cmpint(fegetexcept(), ==, FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
    g_assert_cmpstr(setlocale(LC_ALL, NULL), ==, "C.UTF-8");
    g_assert_true(uselocale(NULL) == LC_GLOBAL_LOCALE);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction after = {0};
        sigaction(number, NULL, &after);
        g_assert_true(after.sa_handler == before[number].sa_handler);
    }
}

/* How often the other threads have been on a processor. */
static long others_switches(void)
{
    struct rusage process;
    struct rusage own;
    getrusage(RUSAGE_SELF, &process);
    getrusage(RUSAGE_THREAD, &own);
    return process.ru_nvcsw + process.ru_nivcsw - own.ru_nvcsw - own.ru_nivcsw;
}

static gboolean others_sleep(void)
{
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    for (const char *name; (name = g_dir_read_name(tasks));) {
        g_autofree char *path = g_build_filename("/proc/self/task", name, "status", NULL);
        g_autofree char *status = NULL;
        if (g_ascii_strtoll(name, NULL, 10) != gettid() &&
            g_file_get_contents(path, &status, NULL, NULL) && !strstr(status, "State:\tS"))
            return FALSE;
    }
    return TRUE;
}

static void test_idle_threads_sleep(void)
{
    if (on_gpu()) {
        g_test_skip("NVIDIA's library has threads that wake by themselves");
        return;
    }
    if (!in_child())
        return;
    do_work();
    gboolean is_quiet = FALSE;
    for (int attempt = 0; attempt < 50 && !is_quiet; attempt++) {
        long before = others_switches();
        g_usleep(100000);
        is_quiet = others_switches() == before && others_sleep();
    }
    g_assert_true(is_quiet);
}

/* These export LLVM, Polly's ISL, another ISL and another set of OpenCL entry points. */
static void test_other_copies_of_its_libraries(void)
{
    static const char *const libraries[] = {"libisl.so.23", LLVM_LIBRARY, "libOpenCL.so.1"};
    if (!in_child("STREAMOCL_CACHE_SIZE=0"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        g_assert_nonnull(dlopen(libraries[i], RTLD_NOW | RTLD_GLOBAL));
    do_work();
}

/* The lines that a tool prints about a library. */
static char **inspect(const char *tool, const char *option, const char *library)
{
    const char *arguments[] = {tool, option, library, NULL};
    g_autofree char *output = NULL;
    int status = -1;
    g_assert_true(g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                               &output, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    return g_strsplit(g_strchomp(output), "\n", -1);
}

static void assert_exports_only(const char *library, const char *prefix)
{
    g_auto(GStrv) lines = inspect("nm", "--dynamic", library);
    guint exported = 0;
    for (char **line = lines; *line; line++) {
        gboolean is_defined = g_ascii_isxdigit(**line);
        if (is_defined && !g_str_has_prefix(strrchr(*line, ' ') + 1, prefix))
            g_test_fail_printf("%s exports %s", library, *line);
        exported += is_defined;
    }
    g_assert_cmpuint(exported, >, 0);
}

static void test_only_its_own_names_are_exported(void)
{
    assert_exports_only(RUNTIME_LIBRARY, "cl");
    assert_exports_only(COMPILER_LIBRARY, "socl_");
}

static void test_needs_no_shared_llvm_or_cpp_library(void)
{
    g_auto(GStrv) lines = inspect("ldd", "--", RUNTIME_LIBRARY);
    g_autofree char *needed = g_strjoinv("\n", lines);
    g_assert_nonnull(strstr(needed, "libstreamocl-compiler"));
    g_assert_false(g_regex_match_simple("libstdc\\+\\+|libLLVM|libclang|libisl", needed, 0, 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/process/exit-with-work-in-flight", test_exit_with_work_in_flight);
    g_test_add_func("/process/exit-handler-can-still-wait", test_exit_handler_can_still_wait);
    g_test_add_func("/process/cancelled-threads-hold-no-build-up",
                    test_cancelled_threads_hold_no_build_up);
    g_test_add_func("/process/child-forked-before-first-context-works",
                    test_child_forked_before_first_context_works);
    g_test_add_func("/process/child-forked-later-gets-errors", test_child_forked_later_gets_errors);
    g_test_add_func("/process/host-state-is-left-alone", test_host_state_is_left_alone);
    g_test_add_func("/process/idle-threads-sleep", test_idle_threads_sleep);
    g_test_add_func("/process/other-copies-of-its-libraries", test_other_copies_of_its_libraries);
    g_test_add_func("/process/only-its-own-names-are-exported",
                    test_only_its_own_names_are_exported);
    g_test_add_func("/process/needs-no-shared-llvm-or-cpp-library",
                    test_needs_no_shared_llvm_or_cpp_library);
    return g_test_run();
}
