/* A kernel's name says whether it may wait for other groups, or ends whatever they do. */
#define KERNEL(name) kernel void name(global const uint *in, global uint *out, int n)
#define ME get_global_id(0)
#define FLAG (&out[get_group_id(0) - 1])
#define FIRST (get_local_id(0) == 0)

KERNEL(waits_with_add)
{
    while (atomic_add(FLAG, 0) == 0)
        ;
}

KERNEL(waits_with_load)
{
    while (!atomic_load_explicit((global atomic_uint *)FLAG, memory_order_relaxed,
                                 memory_scope_work_group))
        ;
}

KERNEL(waits_with_volatile)
{
    while (!*(volatile global uint *)FLAG)
        ;
}

KERNEL(waits_with_volatile_record)
{
    typedef struct {
        uint words[40];
    } record;
    record seen;
    do
        seen = *(volatile global record *)FLAG;
    while (!seen.words[n]);
}

KERNEL(waits_behind_a_fence)
{
    while (!in[get_group_id(0)])
        mem_fence(CLK_GLOBAL_MEM_FENCE);
}

KERNEL(waits_behind_a_barrier)
{
    while (!*FLAG)
        barrier(CLK_GLOBAL_MEM_FENCE);
    FLAG[1] = 1;
}

KERNEL(waits_through_control)
{
    for (int i = 0; i < n;)
        if (atomic_or(FLAG, 0))
            out[ME + i++] = 0;
}

KERNEL(waits_through_local_memory)
{
    local bool ready;
    ready = false;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (FIRST && atomic_or(FLAG, 0))
            ready = true;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (!ready);
}

KERNEL(waits_through_a_local_atomic)
{
    local uint ready;
    ready = 0;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_or(&ready, atomic_or(FLAG, 0));
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (!atomic_or(&ready, 0));
}

KERNEL(waits_through_private_memory)
{
    uint seen[16] = {0};
    for (int i = 0; !seen[n & 15]; i++)
        seen[i & 15] = atomic_or(FLAG, 0);
}

KERNEL(waits_in_a_loop_with_two_entries)
{
    if (n & 1)
        goto test;
again:
    out[ME]++;
test:
    if (!atomic_or(FLAG, 0))
        goto again;
}

KERNEL(waits_for_a_lock)
{
    while (atomic_cmpxchg(out, 0, 1) != 0)
        ;
}

KERNEL(waits_for_its_turn)
{
    const uint turn = get_group_id(0);
    while (atomic_cmpxchg(out, turn, turn + 1) != turn)
        ;
}

KERNEL(waits_before_it_swaps)
{
    uint seen;
    do
        seen = *(volatile global uint *)out;
    while (seen < get_group_id(0) || atomic_cmpxchg(out, seen, seen + 1) != seen);
}

KERNEL(waits_although_the_swap_succeeds)
{
    uint seen;
    do
        seen = *(volatile global uint *)out;
    while (atomic_cmpxchg(out, seen, seen) != seen || seen == 0);
}

KERNEL(waits_for_two_words_to_agree)
{
    uint seen;
    do
        seen = ((volatile global uint *)out)[1];
    while (atomic_cmpxchg(out, seen, 0) != seen);
}

KERNEL(ends_after_a_histogram)
{
    for (uint i = in[ME]; i < in[ME + 1]; i++)
        atomic_inc(&out[in[i]]);
}

KERNEL(ends_after_appending)
{
    for (uint i = in[ME]; i < in[ME + 1]; i++) {
        const uint first = atomic_add(out, in[i]);
        for (uint place = first; place < first + in[i]; place++)
            out[place] = i;
    }
}

KERNEL(ends_after_relaxing_edges)
{
    for (uint i = in[ME]; i < in[ME + 1]; i++)
        if (atomic_min(&out[in[i]], n) > n)
            out[0] = 1;
}

KERNEL(ends_after_barriers)
{
    local uint part;
    for (uint i = 0; i < in[get_group_id(0)]; i++) {
        part = in[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[ME] += part;
    }
}

KERNEL(ends_after_a_local_queue)
{
    local uint next;
    for (uint i = 0; i < n; i = atomic_inc(&next))
        out[i] = 0;
}

KERNEL(ends_after_the_last_group_sums)
{
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(out) == n)
        for (int i = 1; i < n; i++)
            out[1] += ((volatile global uint *)out)[i];
}

void add_by_reading_again(volatile global float *sum, float term)
{
    float seen;
    do
        seen = *sum;
    while (atomic_cmpxchg((volatile global uint *)sum, as_uint(seen), as_uint(seen + term)) !=
           as_uint(seen));
}

void add_through_unions(volatile global float *sum, float term)
{
    union {
        uint bits;
        float value;
    } found, expected, wanted;
    found.value = *sum;
    do {
        expected.value = found.value;
        wanted.value = expected.value + term;
        found.bits = atomic_cmpxchg((volatile global uint *)sum, expected.bits, wanted.bits);
    } while (found.bits != expected.bits);
}

KERNEL(ends_after_adding_floats)
{
    for (uint i = in[ME]; i < in[ME + 1]; i++) {
        add_by_reading_again((global float *)&out[in[i]], i);
        add_through_unions((global float *)&out[i], i);
    }
}

KERNEL(ends_after_adding_in_the_style_of_c11)
{
    uint seen = out[n];
    while (!atomic_compare_exchange_weak((global atomic_uint *)&out[n], &seen,
                                         as_uint(as_float(seen) + 1)))
        ;
}

KERNEL(ends_after_raising_a_maximum)
{
    const float mine = in[ME];
    for (uint seen = out[0]; as_float(seen) < mine;) {
        const uint found = atomic_cmpxchg(out, seen, as_uint(mine));
        if (found == seen)
            break;
        seen = found;
    }
}
