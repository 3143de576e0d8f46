/* Whatever the mode, the tiles and the workers, memory ends up as the serial model leaves it.
 * It runs 1,000 general sequences and 1,000 with fusion forced on, or with `-m slow` 100,000 of
 * each. */
#include "api/common.h"
#include "scheduler/sequence.h"

typedef struct {
    const char *mode;
    const char *workers;
    const char *tile_size;
} setup;

static const setup general_setups[] = {
    {"normal", "2", "0"},    {"normal", "7", "256"}, {"stream", "1", "64"},
    {"stream", "1", "1024"}, {"stream", "2", "0"},   {"stream", "2", "64"},
    {"stream", "2", "512"},  {"stream", "7", "256"}, {"stream", "64", "128"},
    {"lazy", "2", "256"},
};

static const setup forced_setups[] = {
    {"stream", "1", "64"},
    {"stream", "2", "1024"},
    {"stream", "7", "256"},
    {"lazy", "2", "512"},
};

static const setup usual_setup = {"stream", "2", "256"};

/* Each skeleton costs a few compilations. */
enum { SKELETONS = 40, FEW_SKELETONS = 6, SLOW_SKELETONS = 1500, SAMPLE = 200 };

/* Subprocesses do not inherit `-m slow`. */
static gboolean is_slow(void)
{
    return g_getenv("TEST_MANY_SEEDS") != NULL;
}

/* Returns TRUE in a subprocess that has the setup, and FALSE in its parent once that has passed. */
static gboolean enter(const setup *chosen, int count)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        g_test_message("%d sequences match", g_getenv("TEST_SEED") ? 1 : count);
        return FALSE;
    }
    g_setenv("STREAMOCL_MODE", chosen->mode, TRUE);
    g_setenv("STREAMOCL_CPU_WORKERS", chosen->workers, TRUE);
    g_setenv("STREAMOCL_TILE_SIZE", chosen->tile_size, TRUE);
    return TRUE;
}

static int share_of_sequences(size_t setups)
{
    return (is_slow() ? 100000 : 1000) / (int)setups;
}

static void test_general(const void *data)
{
    const setup *chosen = data;
    int count = share_of_sequences(G_N_ELEMENTS(general_setups));
    if (enter(chosen, count))
        g_assert_cmpint(first_failing_seed((int)(chosen - general_setups) * count, count), ==, -1);
}

/* ---- Fusable sequences ---- */

static void force_fusion(void)
{
    g_setenv("STREAMOCL_FUSE_AFTER", "0", TRUE);
}

/* Code that the disk cache has would be used without being earned. */
static void withhold_fused_code(void)
{
    g_autofree char *cache = g_test_build_filename(G_TEST_BUILT, "cache", "unfused", NULL);
    g_setenv("STREAMOCL_CACHE_DIR", cache, TRUE);
    g_setenv("STREAMOCL_FUSE_AFTER", "1000G", TRUE);
}

/* A single seed need not have anything to fuse. */
static void assert_figure_reaches(const char *key, int least)
{
    if (!g_getenv("TEST_SEED"))
        g_assert_cmpuint(own_figure(key), >=, least);
}

static void run_fused(int first, int count, int skeletons)
{
    g_assert_cmpint(first_failing_fusable_seed(first, count, skeletons), ==, -1);
    assert_figure_reaches("launches_fused", count / 4);
    assert_figure_reaches("bytes_not_stored", count * 256);
}

static void test_forced(const void *data)
{
    const setup *chosen = data;
    int count = share_of_sequences(G_N_ELEMENTS(forced_setups));
    if (!enter(chosen, count))
        return;
    force_fusion();
    run_fused((int)(chosen - forced_setups) * count, count, is_slow() ? SLOW_SKELETONS : SKELETONS);
}

/* Launches as small as these get vector code only once their kernel has run a hundred times. */
static void test_forced_until_vectorised(void)
{
    int skeletons = is_slow() ? SKELETONS : FEW_SKELETONS;
    if (!enter(&usual_setup, 300 * skeletons))
        return;
    force_fusion();
    run_fused(0, 300 * skeletons, skeletons);
}

/* It goes on until code has arrived, so that chains change from one form to the other. */
static void test_in_the_background(void)
{
    int count = is_slow() ? 25 * SAMPLE : SAMPLE;
    int skeletons = is_slow() ? SKELETONS : FEW_SKELETONS;
    if (!enter(&usual_setup, count))
        return;
    g_setenv("STREAMOCL_FUSE_AFTER", "1", TRUE);
    g_setenv("STREAMOCL_CACHE_SIZE", "0", TRUE);
    int first = 0;
    do {
        g_assert_cmpint(first_failing_fusable_seed(first, count, skeletons), ==, -1);
        first += count;
    } while (own_figure("launches_fused") < SAMPLE && first < 50 * count);
    assert_figure_reaches("launches_fused", SAMPLE);
}

static void test_windows_alone(void)
{
    int count = is_slow() ? 50 * SAMPLE : SAMPLE;
    if (!enter(&usual_setup, count))
        return;
    withhold_fused_code();
    g_assert_cmpint(first_failing_fusable_seed(0, count, count), ==, -1);
    g_assert_cmpuint(own_figure("launches_fused"), ==, 0);
    assert_figure_reaches("bytes_not_stored", count * 256);
}

static void test_normal_mode(void)
{
    if (!enter(&(setup){"normal", "2", "256"}, SAMPLE))
        return;
    force_fusion();
    g_assert_cmpint(first_failing_fusable_seed(0, SAMPLE, SKELETONS), ==, -1);
    g_assert_cmpuint(own_figure("launches_fused") + own_figure("bytes_not_stored"), ==, 0);
}

/* Here some launches get their pointers from memory, and neither stream nor fuse. */
static void test_shared(const void *data)
{
    const setup *chosen = data;
    int count = is_slow() ? 25 * SAMPLE : SAMPLE / 2;
    int first = (int)(chosen - forced_setups) * count;
    if (!enter(chosen, 2 * count))
        return;
    force_fusion();
    g_setenv("TEST_SHARED", "1", TRUE);
    g_assert_cmpint(first_failing_seed(first, count), ==, -1);
    g_assert_cmpint(
        first_failing_fusable_seed(first, count, is_slow() ? 5 * SKELETONS : SKELETONS / 2), ==,
        -1);
    assert_figure_reaches("launches_fused", count / 10);
    assert_figure_reaches("bytes_not_stored", count);
}

static void test_sample(void)
{
    int skeletons = is_slow() ? 10 * SKELETONS : SKELETONS / 2;
    if (!enter(&(setup){"stream", "1", "1024"}, 3 * skeletons))
        return;
    force_fusion();
    run_fused(0, 3 * skeletons, skeletons);
}

static uint64_t bytes_not_stored_with(const char *means)
{
    g_setenv("TEST_MEANS", means, TRUE);
    in_child();
    g_test_message("with %s, %" G_GUINT64_FORMAT " bytes are not stored", means,
                   child_figure("bytes_not_stored"));
    return child_figure("bytes_not_stored");
}

/* The statistics also count the stores of dead commands. So the same seeds run with nothing but
 * those, on the cpu driver in a form that has no windows. */
static void test_registers_and_windows_each_drop_stores(void)
{
    if (!g_test_subprocess()) {
        uint64_t dead = bytes_not_stored_with("neither");
        g_assert_cmpuint(bytes_not_stored_with("registers"), >, 2 * dead);
        g_assert_cmpuint(bytes_not_stored_with("windows"), >, 2 * dead);
        return;
    }
    const char *means = g_getenv("TEST_MEANS");
    enter(&usual_setup, SAMPLE);
    g_setenv("STREAMOCL_DRIVER_PATH", MOCK_FOLDER, TRUE);
    g_setenv("STREAMOCL_DEVICES", g_str_equal(means, "windows") ? "left" : "released", TRUE);
    (g_str_equal(means, "registers") ? force_fusion : withhold_fused_code)();
    g_assert_cmpint(first_failing_fusable_seed(0, SAMPLE, SKELETONS), ==, -1);
}

/* ---- Loaded indices, sums and atomics ---- */

static void test_indirect(const void *data)
{
    const setup *chosen = data;
    int count = is_slow() ? 25 * SAMPLE : SAMPLE / 2;
    if (!enter(chosen, count))
        return;
    g_assert_cmpint(
        first_failing_indirect_seed((int)(chosen - forced_setups) * count, count, BY_ANY_MEANS), ==,
        -1);
    assert_figure_reaches("launches_streamed", count);
}

static void test_summing(const void *data)
{
    const setup *chosen = data;
    int count = is_slow() ? 25 * SAMPLE : SAMPLE / 2;
    if (!enter(chosen, count))
        return;
    force_fusion();
    g_assert_cmpint(first_failing_summing_seed((int)(chosen - forced_setups) * count, count), ==,
                    -1);
}

static void add_tests(const char *name, GTestDataFunc test, const setup *setups, size_t count)
{
    for (size_t s = 0; s < count; s++) {
        g_autofree char *path =
            g_strdup_printf("/sequences/%s/%s-%s-workers-tile-%s", name, setups[s].mode,
                            setups[s].workers, setups[s].tile_size);
        g_test_add_data_func(path, &setups[s], test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (g_test_slow())
        g_setenv("TEST_MANY_SEEDS", "1", TRUE);
    add_tests("match-the-model", test_general, general_setups, G_N_ELEMENTS(general_setups));
    if (on_cpu() || on_gpu())
        add_tests("fusable/forced", test_forced, forced_setups, G_N_ELEMENTS(forced_setups));
    if (on_cpu() || on_gpu())
        add_tests("shared", test_shared, forced_setups, G_N_ELEMENTS(forced_setups));
    if (!on_cpu()) {
        g_test_add_func("/sequences/fusable/sample", test_sample);
        return g_test_run();
    }
    add_tests("indirect", test_indirect, forced_setups, G_N_ELEMENTS(forced_setups));
    add_tests("summing", test_summing, forced_setups, G_N_ELEMENTS(forced_setups));
    g_test_add_func("/sequences/fusable/forced-until-vectorised", test_forced_until_vectorised);
    g_test_add_func("/sequences/fusable/in-the-background", test_in_the_background);
    g_test_add_func("/sequences/fusable/in-windows-alone", test_windows_alone);
    g_test_add_func("/sequences/fusable/in-normal-mode", test_normal_mode);
    g_test_add_func("/sequences/fusable/registers-and-windows-each-drop-stores",
                    test_registers_and_windows_each_drop_stores);
    return g_test_run();
}
