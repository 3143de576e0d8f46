/* When fused code is compiled, and what may happen meanwhile. */
#include "fusion/chain.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { W = 64, H = 512 };

#define NO_CACHE "STREAMOCL_CACHE_SIZE=0"
#define SMALL_TILES "STREAMOCL_TILE_SIZE=2K"
#define LOGGED "STREAMOCL_LOG=info"
#define IN_THE_BACKGROUND SMALL_TILES, "STREAMOCL_FUSE_AFTER=1"
#define FUSED_KERNEL "kernel shift+multiply+add: "

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void test_arguments_and_sizes_share_code(void)
{
    if (!in_child(NO_CACHE, SMALL_TILES, LOGGED, "STREAMOCL_FUSE_AFTER=0"))
        return;
    /* Large enough to leave quick code behind. */
    g_autoptr(bench) runner = bench_new(2048, 2048);
    capture log = start_capture(STDERR_FILENO);
    run_until(runner, element_wise_chain, ELEMENT_WISE_OUTCOME);
    g_autofree char *first = end_capture(&log);
    g_assert_nonnull(strstr(first, FUSED_KERNEL));
    g_assert_nonnull(strstr(first, "compiled in"));

    /* A chain that was issued in parts is another chain. */
    for (int attempt = 0, whole = 0; whole < 12; attempt++) {
        g_assert_cmpint(attempt, <, ATTEMPTS);
        runner->w = 2048 - (attempt % 50 * 37);
        runner->h = 2047 - (attempt % 50 * 11);
        start_run(runner);
        log = start_capture(STDERR_FILENO);
        enqueue_chain(runner, element_wise_chain);
        assert_cl(clFinish(runner->cl->queue));
        g_autofree char *later = end_capture(&log);
        if (!reaches(outcome_of_run(runner), ELEMENT_WISE_OUTCOME))
            continue;
        g_assert_null(strstr(later, "compiled in"));
        whole++;
    }
    assert_as_in_normal_mode(runner, element_wise_chain, NULL);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *position)
{
    return g_remove(path);
}

/* The second process could never earn the code. */
static void test_second_process_finds_the_code(void)
{
    static const char *const processes[][2] = {{"1", "*" FUSED_KERNEL "*(compiled in*"},
                                               {"1000G", "*" FUSED_KERNEL "*(found in*"}};
    if (g_test_subprocess()) {
        in_child(SMALL_TILES, LOGGED);
        g_setenv("STREAMOCL_CACHE_DIR", g_getenv("TEST_CACHE_DIR"), TRUE);
        g_setenv("STREAMOCL_FUSE_AFTER", g_getenv("TEST_FUSE_AFTER"), TRUE);
        g_autoptr(bench) runner = bench_new(W, H);
        run_until(runner, element_wise_chain, ELEMENT_WISE_OUTCOME);
        return;
    }
    g_autofree char *cache = g_dir_make_tmp("streamocl-cache-XXXXXX", NULL);
    g_setenv("TEST_CACHE_DIR", cache, TRUE);
    for (size_t p = 0; p < G_N_ELEMENTS(processes); p++) {
        g_setenv("TEST_FUSE_AFTER", processes[p][0], TRUE);
        in_child();
        g_test_trap_assert_stderr(processes[p][1]);
    }
    g_assert_no_errno(nftw(cache, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

static void test_code_arrives_by_default(void)
{
    if (!in_child(NO_CACHE))
        return;
    g_autoptr(bench) runner = bench_new(1024, 1024);
    g_assert_cmpuint(run_chain(runner, element_wise_chain).fused, ==, 0);
    run_until(runner, element_wise_chain, ELEMENT_WISE_OUTCOME);
}

static void test_short_lived_chain_is_not_compiled(void)
{
    if (!in_child(NO_CACHE, SMALL_TILES, LOGGED)) {
        g_test_trap_assert_stderr("*kernel shift: *");
        g_test_trap_assert_stderr_unmatched("*" FUSED_KERNEL "*");
        return;
    }
    g_autoptr(bench) runner = bench_new(W, H);
    for (int run = 0; run < 100; run++)
        g_assert_cmpuint(run_chain(runner, element_wise_chain).fused, ==, 0);
}

static void test_switched_off(void)
{
    if (!in_child(SMALL_TILES, "STREAMOCL_FUSE_AFTER=0", "STREAMOCL_FUSE=0")) {
        g_assert_cmpuint(child_figure("launches_streamed"), >, 0);
        g_assert_cmpuint(child_figure("launches_fused"), ==, 0);
        g_assert_cmpuint(child_figure("bytes_not_stored"), ==, 0);
        return;
    }
    g_autoptr(bench) runner = bench_new(W, H);
    for (int run = 0; run < 20; run++)
        run_chain(runner, run % 2 ? element_wise_chain : stencil_chain);
}

/* ---- While the compiler runs ---- */

/* The first whole run has the disk cache searched, and a later one orders the code. These few take
 * far less time than compiling does. */
static bench *order_code(void)
{
    bench *runner = bench_new(W, H);
    for (int attempt = 0, whole = 0; whole < 4; attempt++) {
        g_assert_cmpint(attempt, <, ATTEMPTS);
        whole += run_chain(runner, element_wise_chain).unstored > 1.5;
        g_usleep(500);
    }
    return runner;
}

static void test_exit_meanwhile(const void *delay_ms)
{
    if (!in_child(NO_CACHE, IN_THE_BACKGROUND)) {
        g_test_trap_assert_stderr("");
        g_assert_cmpuint(child_figure("bytes_not_stored"), >, 0);
        return;
    }
    order_code();
    g_usleep(GPOINTER_TO_SIZE(delay_ms) * 1000);
    exit(0);
}

static void test_fork_meanwhile(void)
{
    if (!in_child(NO_CACHE, IN_THE_BACKGROUND))
        return;
    g_autoptr(bench) runner = order_code();
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status = -1;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
    run_until(runner, element_wise_chain, ELEMENT_WISE_OUTCOME);
}

static void test_release_meanwhile(void)
{
    if (!in_child(NO_CACHE, IN_THE_BACKGROUND))
        return;
    bench_free(order_code());
    g_autoptr(bench) successor = bench_new(W, H);
    run_until(successor, element_wise_chain, ELEMENT_WISE_OUTCOME);
}

/* ---- Non-temporal stores ---- */

/* A kernel without scalar arguments has only one reason to be compiled a second time. */
static void test_large_result_bypasses_the_caches(const void *misalignment)
{
    if (!in_child(LOGGED))
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    size_t bytes =
        MAX(ASK(cl_ulong, clGetDeviceInfo, cl->device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), 32 << 20) +
        28;
    g_autofree cl_int *values = g_malloc(bytes);
    size_t count = bytes / sizeof *values;
    for (size_t i = 0; i < count; i++)
        values[i] = (cl_int)i;
    g_auto(cl_mem) in = test_cl_buffer(cl, bytes, values);
    g_autofree char *room = g_aligned_alloc(1, bytes + 4096, 4096);
    cl_int *host = (cl_int *)(room + GPOINTER_TO_SIZE(misalignment));
    g_auto(cl_mem) out = clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, bytes, host, NULL);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");

    capture log = start_capture(STDERR_FILENO);
    for (int attempt = 0, runs_with_code = 0; runs_with_code < 3; attempt++) {
        g_assert_cmpint(attempt, <, ATTEMPTS / 10);
        memset(host, 0, bytes + sizeof *host);
        increment(cl->queue, kernel, in, out, NULL, NULL);
        assert_cl(clFinish(cl->queue));
        for (size_t i = 0; i <= count; i++)
            g_assert_cmpint(host[i], ==, i < count ? i + 1 : 0);
        g_autofree char *text = captured_so_far(&log);
        runs_with_code += occurrences(text, "kernel increment: ") == 2;
    }
    g_free(end_capture(&log));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("STREAMOCL_MODE", "stream", TRUE);
    g_setenv("STREAMOCL_CPU_WORKERS", "2", TRUE);
    g_test_add_func("/compiling/arguments-and-sizes-share-code",
                    test_arguments_and_sizes_share_code);
    g_test_add_func("/compiling/a-second-process-finds-the-code",
                    test_second_process_finds_the_code);
    g_test_add_func("/compiling/code-arrives-by-default", test_code_arrives_by_default);
    g_test_add_func("/compiling/not-for-a-short-lived-chain",
                    test_short_lived_chain_is_not_compiled);
    g_test_add_func("/compiling/not-if-fusion-is-off", test_switched_off);
    g_test_add_data_func("/compiling/meanwhile/exit-at-once", NULL, test_exit_meanwhile);
    g_test_add_data_func("/compiling/meanwhile/exit-a-little-later", GSIZE_TO_POINTER(20),
                         test_exit_meanwhile);
    g_test_add_func("/compiling/meanwhile/fork", test_fork_meanwhile);
    g_test_add_func("/compiling/meanwhile/release-everything", test_release_meanwhile);
#ifdef __x86_64__
    g_test_add_data_func("/compiling/non-temporal-stores/aligned", NULL,
                         test_large_result_bypasses_the_caches);
    g_test_add_data_func("/compiling/non-temporal-stores/misaligned", GSIZE_TO_POINTER(4),
                         test_large_result_bypasses_the_caches);
#endif
    return g_test_run();
}
