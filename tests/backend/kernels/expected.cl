/* Branches with an expected outcome, which only the interior may take for granted, and guards that
 * are handed over in flags. */
#include "place.h"

#define likely(condition) __builtin_expect(condition, 1)

KERNEL(expected_along_the_row)
{
    PLACE;
    out[n + i] = x;
    if (likely(x > 40 && x < w - 3))
        out[i] = row[x + 3];
}

KERNEL(expected_of_the_row)
{
    PLACE;
    if (likely(y < get_global_size(1) - 1))
        out[i] = row[x + w];
    out[n + i] = x;
}

KERNEL(expected_both_ways)
{
    PLACE;
    if (likely(y > 1 && x != 17))
        out[i] = row[x];
    out[n + i] = x;
    if (likely(y <= 1 || x < 9))
        out[2 * n + i] = likely(n > 200) ? row[x] : in[x];
}

KERNEL(guard_in_a_flag)
{
    PLACE;
    bool wanted = false;
    if (in[i] % 8 != 0 && in[in[i] % n] % 8 != 0)
        wanted = x < w - 4;
    if (wanted)
        out[i] = row[x + 4];
}

/* The comparison is only one of the ways to pass. */
KERNEL(guard_with_a_way_round)
{
    PLACE;
    bool wanted = true;
    if (in[i] % 8 != 0 && in[in[i] % n] % 8 != 0)
        wanted = x < w - 20;
    if (wanted)
        out[i] = row[x];
}

KERNEL(flag_round_a_loop)
{
    PLACE;
    bool wanted = false;
    for (int k = 0; k < (in[i] & 3); k++)
        wanted = x > 5 + k && in[i + k] % 4 != 0;
    if (wanted)
        out[i] = row[x];
}

/* The flag is part of its own condition. */
KERNEL(flag_that_stays_set)
{
    PLACE;
    bool skipped = true;
    for (int k = 0; k < n % 5 + 2; k++) {
        if (likely(!skipped))
            out[i + k * n] = row[x];
        skipped = skipped || x < k;
    }
    out[8 * n + i] = x;
}
