/* A kernel's name says whether a job may count by itself. */
#include "pairs.h"

KERNEL(private_bins)
{
    atomic_inc(&out[in[ITEM] % 100]);
}

/* Most of these lie beyond the table, and one that is inside is reached backwards. */
KERNEL(private_bins_near_and_far)
{
    global uint *middle = out + 16 * n;
    for (int i = 0; i < 4; i++)
        atomic_add(&middle[(int)(in[ITEM + i] % (32 * n)) - 16 * n], in[ITEM] - i);
}

KERNEL(private_total)
{
    if (in[ITEM] % 3)
        atomic_add(out, in[ITEM]);
}

KERNEL(private_after_local_counts)
{
    local uint count;
    count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&count, in[ITEM] % 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[ME], count);
}

KERNEL(shared_since_read_back)
{
    atomic_add(&out[ITEM], in[ITEM]);
    out[n + ITEM] = out[ITEM];
}

KERNEL(shared_since_result_is_used)
{
    atomic_add(&out[ITEM], in[ITEM]);
    atomic_add(&out[n + ITEM], atomic_inc(&out[ITEM]));
}

KERNEL(shared_since_operations_differ)
{
    atomic_add(&out[ITEM], in[ITEM]);
    atomic_xor(&out[ITEM], 0x55555555);
}

KERNEL(shared_since_it_releases)
{
    atomic_fetch_add((global atomic_uint *)&out[ITEM], 1);
}
