/* Kernels whose groups wait for those before them. Each makes totals[g + 1] the sum of the first
 * input of every group up to g. No input is 0, so a total of 0 has not arrived yet. */
#define SCAN(name) kernel void name(global const uint *in, global uint *totals)

#define LINEAR(id, size) ((id(2) * size(1) + id(1)) * size(0) + id(0))
#define GROUP LINEAR(get_group_id, get_num_groups)
#define ME LINEAR(get_local_id, get_local_size)
#define SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))

kernel void produce(global uint *out, uint round)
{
    out[get_global_id(0)] = 1 + (get_global_id(0) + round) % 251;
}

/* It makes the first inputs last. */
kernel void produce_backwards(global uint *out, uint round)
{
    const size_t i = get_global_size(0) - 1 - get_global_id(0);
    out[i] = 1 + (i + round) % 251;
}

kernel void consume(global const uint *totals, global uint *out)
{
    out[get_global_id(0)] = totals[get_global_id(0) + 1];
}

SCAN(with_barriers)
{
    local uint before;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ME == 0)
            before = atomic_add(&totals[GROUP], 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (GROUP != 0 && before == 0);
    if (ME == SIZE - 1)
        atomic_xchg(&totals[GROUP + 1], before + in[GROUP * SIZE]);
}

/* The last work-item of one group is the one that the first of the next waits for. */
SCAN(all_spin)
{
    uint before = 0;
    while (GROUP != 0 && before == 0)
        before = atomic_or(&totals[GROUP], 0);
    if (ME == SIZE - 1)
        atomic_xchg(&totals[GROUP + 1], before + in[GROUP * SIZE]);
}

SCAN(with_swaps)
{
    if (ME != 0)
        return;
    uint before = 0;
    while (GROUP != 0 && before == 0)
        before = atomic_cmpxchg(&totals[GROUP], 0, 0);
    atomic_cmpxchg(&totals[GROUP + 1], 0, before + in[GROUP * SIZE]);
}

SCAN(with_volatile)
{
    volatile global uint *shared = totals;
    while (GROUP != 0 && shared[GROUP] == 0)
        ;
    if (ME == 0)
        shared[GROUP + 1] = shared[GROUP] + in[GROUP * SIZE];
}

/* The count is all that tells the loop from one that never ends. */
SCAN(with_a_relaxed_count)
{
    local atomic_uint spins;
    if (ME != 0)
        return;
    atomic_init(&spins, 0);
    while (GROUP != 0 && totals[GROUP] == 0)
        atomic_fetch_add_explicit(&spins, 1, memory_order_relaxed, memory_scope_work_group);
    atomic_xchg(&totals[GROUP + 1], totals[GROUP] + in[GROUP * SIZE]);
}

/* Nothing keeps this loop out of a vector, and nothing asks for the group. GROUP_SIZE is its length
 * in one dimension. */
SCAN(with_fences)
{
    const size_t group = get_global_id(0) / GROUP_SIZE;
    while (group != 0 && totals[group] == 0)
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) % GROUP_SIZE == 0)
        totals[group + 1] = totals[group] + in[group * GROUP_SIZE];
}

/* A launch of nothing but such a loop is one that the runtime would like to widen. */
SCAN(in_a_grid_stride_loop)
{
    volatile global uint *shared = totals;
    for (size_t i = get_global_id(0); i < ITEMS; i += get_global_size(0)) {
        while (i >= GROUP_SIZE && shared[i / GROUP_SIZE] == 0)
            ;
        shared[i / GROUP_SIZE + 1] = shared[i / GROUP_SIZE] + in[i / GROUP_SIZE * GROUP_SIZE];
    }
}

/* The counter follows the totals. */
SCAN(with_tickets)
{
    if (ME != 0)
        return;
    const uint ticket = atomic_inc(&totals[ITEMS / SIZE + 1]);
    uint before = 0;
    while (ticket != 0 && before == 0)
        before = atomic_add(&totals[ticket], 0);
    atomic_xchg(&totals[ticket + 1], before + in[ticket * SIZE]);
}
