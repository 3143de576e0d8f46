#include "pairs.h"

/* Every work-item takes its neighbour's value. */
uint pass_on(local uint *shared, uint value)
{
    shared[ME] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = shared[(ME + 1) % SIZE];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

KERNEL(under_conditions_in_nested_loops, local uint *shared)
{
    uint value = INPUT(ME);
    for (int i = 0; i < GROUP % 4; i++) {
        for (int j = 0; j <= i; j++) {
            if ((i + j) % 2 == 0)
                value = pass_on(shared, value) + 1;
            else if (j == 1)
                continue;
            else
                break;
        }
    }
    out[ITEM] = value;
}

KERNEL(under_conditions_in_nested_loops_expected)
{
    const int passes[] = {0, 1, 1, 3};
    out[ITEM] = INPUT((ME + passes[GROUP % 4]) % SIZE) + passes[GROUP % 4];
}

KERNEL(in_both_arms_of_a_branch, local uint *shared)
{
    uint own = INPUT(ME);
    if (GROUP % 2)
        out[ITEM] = own + pass_on(shared, own);
    else
        out[ITEM] = own - pass_on(shared, pass_on(shared, own));
}

KERNEL(in_both_arms_of_a_branch_expected)
{
    out[ITEM] = GROUP % 2 ? INPUT(ME) + INPUT((ME + 1) % SIZE) : INPUT(ME) - INPUT((ME + 2) % SIZE);
}

/* No analysis can tell that all work-items agree on the count. */
KERNEL(under_a_condition_that_looks_divergent, local uint *shared)
{
    shared[ME] = GROUP % 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    const int count = shared[SIZE - 1 - ME];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint value = INPUT(ME);
    for (int i = 0; i < count; i++)
        value = pass_on(shared, value);
    out[ITEM] = value;
}

KERNEL(under_a_condition_that_looks_divergent_expected)
{
    out[ITEM] = INPUT((ME + GROUP % 3) % SIZE);
}

/* The language forbids this, but many programs do it. */
KERNEL(after_an_early_return, local uint *shared)
{
    if (ME % 3 == 2)
        return;
    shared[ME] = INPUT(ME);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ITEM] = shared[0] + shared[ME];
}

KERNEL(after_an_early_return_expected)
{
    out[ITEM] = ME % 3 == 2 ? 0 : INPUT(0) + INPUT(ME);
}

KERNEL(in_a_loop_with_two_entries, local uint *shared)
{
    uint value = INPUT(ME);
    int rounds = 0;
    if (GROUP % 2)
        goto middle;
top:
    value = pass_on(shared, value);
middle:
    value += 1;
    if (++rounds < 2 + n / 100000)
        goto top;
    out[ITEM] = value;
}

KERNEL(in_a_loop_with_two_entries_expected)
{
    out[ITEM] = INPUT((ME + 2 - GROUP % 2) % SIZE) + 2;
}

KERNEL(in_a_tree_reduction)
{
    local uint sums[256];
    sums[ME] = INPUT(ME);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 128; step > 0; step /= 2) {
        if (ME < step && ME + step < SIZE)
            sums[ME] += sums[ME + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (ME == 0)
        out[GROUP] = sums[0];
}

KERNEL(in_a_tree_reduction_expected)
{
    atomic_add(&out[GROUP], INPUT(ME));
}

/* Each guard leaves another corner of the group, or only seems to. */
#define CORNERS(each)                                                                              \
    each(ME < 3) each(ME == 5) each(get_local_id(1) == 0) each(ME - 2 < 4U) each(ME > 200)         \
        each(get_local_id(0) < 2 && get_local_id(1) < 2) each((uchar)(ME + 250) < 8)               \
            each(get_local_id(0) < 2 || get_local_id(1) == 1) each(ME < 2 || n % 2)
#define MARK(guard) out[ITEM] = (guard) ? 3 * out[ITEM] + INPUT(ME) : out[ITEM];
#define MARK_IN_TURN(guard)                                                                        \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (guard)                                                                                     \
        out[ITEM] = 3 * out[ITEM] + own;

KERNEL(in_corners_of_the_group)
{
    const uint own = INPUT(ME);
    CORNERS(MARK_IN_TURN)
}

KERNEL(in_corners_of_the_group_expected)
{
    CORNERS(MARK);
}

/* Each round swaps the two values, so they cannot share a place. */
KERNEL(with_values_that_change_places, local uint *shared)
{
    uint a = INPUT(ME), b = ME;
    bool odd = a & 1;
    for (int i = 0; i < 3 + n / 100000; i++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint old = a;
        a = b;
        b = old;
        odd = !odd;
    }
    vstore3((uint3)(a, b, odd), ITEM, out);
}

KERNEL(with_values_that_change_places_expected)
{
    vstore3((uint3)(ME, INPUT(ME), ~INPUT(ME) & 1), ITEM, out);
}

KERNEL(with_over_aligned_data_alive)
{
    local char crumb;
    local uint __attribute__((aligned(4096))) page[4];
    char bytes[3];
    uint __attribute__((aligned(1024))) words[5];
    bytes[ME % 3] = crumb = 1;
    words[ME % 5] = INPUT(ME);
    const long16 wide = INPUT(ME);
    page[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    volatile size_t addresses[] = {(size_t)words, (size_t)page};
    out[ITEM] = words[ME % 5] + bytes[ME % 3] + crumb + (wide * wide).s9 + page[0];
    out[n + ITEM] = addresses[0] % 1024 + addresses[1] % 4096;
}

KERNEL(with_over_aligned_data_alive_expected)
{
    out[ITEM] = INPUT(ME) + 2 + INPUT(ME) * INPUT(ME);
}

KERNEL(with_a_private_array_alive)
{
    uint table[40] = {0};
    for (int i = 0; i < 40; i += 2)
        table[i] = INPUT(ME) + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ITEM] = table[INPUT(ME) % 40] + table[n % 2 * 2];
}

KERNEL(with_a_private_array_alive_expected)
{
    const uint own = INPUT(ME);
    out[ITEM] = (own % 2 ? 0 : own + own % 40) + own + n % 2 * 2;
}

KERNEL(with_local_atomics)
{
    local uint counts[4];
    for (int i = ME; i < 4; i += SIZE)
        counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counts[INPUT(ME) % 4]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ITEM] = counts[ME % 4];
}

KERNEL(with_local_atomics_expected)
{
    for (int t = 0; t < SIZE; t++)
        out[ITEM] += INPUT(t) % 4 == ME % 4;
}

/* If the load left its condition, the work-items after the owner would see the new value. */
KERNEL(with_a_local_variable_used_in_turns)
{
    local uint token;
    if (ME == 0)
        token = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint sum = 0;
    for (int owner = 0; owner < SIZE; owner++) {
        uint seen = 0;
        if (ME == owner)
            seen = token;
        out[ITEM] = owner;
        if (ME == owner)
            token = seen + 3;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += seen;
    }
    out[ITEM] = sum;
}

KERNEL(with_a_local_variable_used_in_turns_expected)
{
    out[ITEM] = 1 + 3 * ME;
}

KERNEL(unroll_hint_around_barriers)
{
    local uint ring[256];
    uint value = INPUT(ME);
#pragma unroll 2
    for (int step = 0; step < n % 4 + 3; step++) {
        ring[ME] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = ring[(ME + 1) % SIZE];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ITEM] = value;
}

KERNEL(unroll_hint_around_barriers_expected)
{
    out[ITEM] = INPUT((ME + n % 4 + 3) % SIZE);
}

/* The sum may stay in a register while the loop runs, but not across the barrier. */
KERNEL(with_a_sum_in_local_memory, local uint *sums)
{
    sums[ME] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < n % 3 + 2; step++) {
        for (int t = 0; t < SIZE; t++)
            sums[(ME + step) % SIZE] += INPUT(t) >> ((ME + step) % SIZE % 7);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ITEM] = sums[ME];
}

KERNEL(with_a_sum_in_local_memory_expected)
{
    for (int t = 0; t < SIZE; t++)
        out[ITEM] += (INPUT(t) >> (ME % 7)) * (n % 3 + 2);
}

/* Where groups are one row high, whole groups take the branch. */
KERNEL(with_rows_that_return_early)
{
    local uint ring[256];
    ring[ME] = INPUT(ME);
    if (get_global_id(1) % 3 == 1)
        return;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ITEM] = ring[(ME + 1) % SIZE];
}

KERNEL(with_rows_that_return_early_expected)
{
    if (get_global_id(1) % 3 != 1)
        out[ITEM] = INPUT((ME + 1) % SIZE);
}

/* The fixed part of the address, which is hoisted, lies far outside the buffer. */
KERNEL(with_large_keys)
{
    local uint shared[256];
    const long shift = n * -0x10000000000;
    uint value = INPUT(ME);
    for (int step = 0; step < n % 3 + 2; step++) {
        const long key = upsample(max(n, (int)(value % 2)) << 8, value % 32);
        value = pass_on(shared, in[key + shift]);
    }
    out[ITEM] = value;
}

KERNEL(with_large_keys_expected)
{
    const int steps = n % 3 + 2;
    uint value = INPUT((ME + steps) % SIZE);
    for (int step = 0; step < steps; step++)
        value = in[value % 32];
    out[ITEM] = value;
}
