#define SUM(name) kernel void name(global int *out, global const int *in, int n)
#define EACH for (int i = get_global_id(0); i < n; i += get_global_size(0))
#define RESULT out[get_global_id(0)]

SUM(plain)
{
    int sum = 0;
    EACH sum += in[i];
    RESULT = sum;
}

SUM(by_groups)
{
    local int part[16];
    int sum = in[0];
    for (int i = get_group_id(0) * 16 + get_local_id(0); i < n; i += get_num_groups(0) * 16)
        sum = max(sum, in[i]);
    part[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    RESULT = part[15 - get_local_id(0)];
}

/* None of the following can be cut into strips. */

SUM(stores_first)
{
    int sum = 0;
    RESULT = 0;
    EACH sum += in[i];
    RESULT += sum;
}

SUM(loads_what_it_stores)
{
    int sum = 0;
    int first = RESULT;
    EACH out[i] = sum += in[i] + first;
}

SUM(may_skip_the_loop)
{
    int sum = 0;
    if (in[0] != 0)
        EACH sum += in[i];
    RESULT += sum;
}

SUM(breaks)
{
    int sum = 0;
    EACH
    {
        if (in[i] < 0)
            break;
        sum += in[i];
    }
    RESULT = sum;
}

SUM(ends_by_its_sum)
{
    int sum = 0;
    for (int i = get_global_id(0); (i < n) & (sum < 100); i += get_global_size(0))
        sum += in[i];
    RESULT = sum;
}

SUM(sums_in_local_memory)
{
    local int part[16];
    int sum = 0;
    EACH part[get_local_id(0)] += sum += in[i];
    RESULT = part[get_local_id(0)];
}

SUM(has_a_barrier_inside)
{
    int sum = 0;
    EACH
    {
        sum += in[i];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    RESULT = sum;
}

SUM(asks_for_its_row)
{
    int sum = 0;
    EACH sum += in[i];
    RESULT = sum + get_global_id(1);
}

SUM(is_uneven)
{
    int sum = 0;
    for (int i = 3 * get_global_id(0); i < n; i += get_global_size(0))
        sum += in[i];
    RESULT = sum;
}

SUM(takes_short_steps)
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += in[i];
    RESULT = sum;
}

kernel void atomics(global int *add, global int *subtract, global int *least, global int *used,
                    global int *mixed, global int *also_read, global int *swapped,
                    global uint *unsigned_least, global int *out)
{
    atomic_add(add, 3);
    atomic_dec(subtract);
    atomic_min(least, 1);
    out[0] = atomic_inc(used);
    atomic_or(mixed, 1);
    atomic_and(mixed + 1, 1);
    out[1] = also_read[1];
    atomic_inc(also_read);
    atomic_xchg(swapped, 1);
    atomic_min(unsigned_least, 1);
}
