/* Trials of the cost model's two choices, with made-up times. api/test_launches.c has a real one.
 */
#include "core/trial.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_trial, socl_trial_free)

enum { MS = 1000000 };

/* Returns how many of the launches ran the second choice. Every other one has `swing` times the
 * work.
 */
static int run(socl_trial *trial, int launches, const uint64_t ns[2], uint64_t swing)
{
    int seconds = 0;
    for (int launch = 0; launch < launches; launch++) {
        const socl_turn turn = socl_trial_begin_turn(trial, TRUE);
        const uint64_t took = ns[turn.side] * (launch % 2 ? swing : 1);
        socl_trial_end_turn(trial, turn, took, (double)took);
        seconds += (int)turn.side;
    }
    return seconds;
}

static void test_a_short_kernel_has_no_trial(void)
{
    g_autoptr(socl_trial) trial = socl_trial_new(0, 20ULL * MS);
    g_assert_cmpint(run(trial, 100, (uint64_t[]){MS / 10, 1}, 1), ==, 0);
}

static void test_the_faster_side_wins(void)
{
    g_autoptr(socl_trial) trial = socl_trial_new(0, 20ULL * MS);
    g_assert_cmpint(run(trial, 400, (uint64_t[]){6ULL * MS, 5ULL * MS}, 1), >, 380);
}

static void test_a_slow_rival_costs_little(void)
{
    g_autoptr(socl_trial) trial = socl_trial_new(0, 20ULL * MS);
    const int tries = run(trial, 10000, (uint64_t[]){MS, 20ULL * MS}, 1);
    g_assert_cmpint(tries, >, 1);
    g_assert_cmpint(tries, <, 10000 / 50 / 20);
}

static void test_alternating_work_favours_neither(void)
{
    for (int phase = 0; phase < 2; phase++) {
        g_autoptr(socl_trial) trial = socl_trial_new(0, 20ULL * MS);
        run(trial, phase, (uint64_t[]){1, 1}, 1);
        g_assert_cmpint(run(trial, 400, (uint64_t[]){6ULL * MS, 5ULL * MS}, 10), >, 380);
    }
}

static void test_a_remembered_winner_runs_until_the_data_change(void)
{
    g_autoptr(socl_trial) trial = socl_trial_new(1, 2000ULL * MS);
    g_assert_cmpint(run(trial, 100, (uint64_t[]){MS, 10ULL * MS}, 1), ==, 100);
    run(trial, 200, (uint64_t[]){MS, 10ULL * MS}, 1);
    g_assert_cmpint(run(trial, 100, (uint64_t[]){MS, 10ULL * MS}, 1), ==, 0);
}

static void test_a_deep_queue_has_few_turns(void)
{
    g_autoptr(socl_trial) trial = socl_trial_new(0, 20ULL * MS);
    run(trial, 4, (uint64_t[]){10ULL * MS, 0}, 1);
    unsigned seconds = 0;
    for (int launch = 0; launch < 64; launch++)
        seconds += socl_trial_begin_turn(trial, TRUE).side;
    g_assert_cmpuint(seconds, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/trial/a-short-kernel-has-none", test_a_short_kernel_has_no_trial);
    g_test_add_func("/trial/the-faster-side-wins", test_the_faster_side_wins);
    g_test_add_func("/trial/a-slow-rival-costs-little", test_a_slow_rival_costs_little);
    g_test_add_func("/trial/alternating-work-favours-neither",
                    test_alternating_work_favours_neither);
    g_test_add_func("/trial/a-remembered-winner-runs-until-the-data-change",
                    test_a_remembered_winner_runs_until_the_data_change);
    g_test_add_func("/trial/a-deep-queue-has-few-turns", test_a_deep_queue_has_few_turns);
    return g_test_run();
}
