kernel void local_sizes(global ulong *out)
{
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        for (int d = 0; d < 3; d++)
            out[d] = get_local_size(d);
}

kernel void stage_in_second(global int *data, local int *unused, local int *staging)
{
    staging[get_local_id(0)] = 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = staging[get_local_size(0) - 1 - get_local_id(0)];
}

/* Takes a few milliseconds of one processor for each thousand work-items. */
kernel void churn(global uint *data)
{
    uint x = data[get_global_id(0)];
    for (int i = 0; i < 20000; i++)
        x = x * x + 1;
    data[get_global_id(0)] = x;
}

/* Adds the number of Collatz steps from the global id. */
kernel void count_steps(global int *steps)
{
    int count = 0;
    for (ulong x = get_global_id(0) + 1; x != 1; count++)
        x = x % 2 ? 3 * x + 1 : x / 2;
    steps[get_global_id(0)] += count;
}
