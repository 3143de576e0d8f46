/* Usage: hazards FIRST COUNT. Runs some seeds of both kinds of the scheduler's random sequences,
 * in whatever mode and on whatever device the settings name. */
#include "scheduler/sequence.h"

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_cmpint(argc, ==, 3);
    int first = (int)g_ascii_strtoll(argv[1], NULL, 10);
    int count = (int)g_ascii_strtoll(argv[2], NULL, 10);
    g_assert_cmpint(count, >, 0);
    g_assert_cmpint(first_failing_seed(first, count), ==, -1);
    g_assert_cmpint(first_failing_fusable_seed(first, count, first + count), ==, -1);
    return 0;
}
