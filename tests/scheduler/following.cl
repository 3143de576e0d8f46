kernel void gather(global const int *in, global int *out, global const int *index)
{
    out[get_global_id(0)] = in[index[get_global_id(0)]] + 1;
}

kernel void count_and_step(global const int *in, global int *out, global int *counter)
{
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
    if (get_global_id(0) % 1024 == 0)
        atomic_inc(counter);
}

kernel void sum(global const int *in, global int *sums, int n)
{
    int own = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        own += in[i];
    sums[get_global_id(0)] = own;
}

/* Three ways through a buffer of planes. Each reads a neighbour, so that they do not fuse. */
#define PLANES 12
#define STEP(plane) out[(plane) * n + x] = in[(plane) * n + min(x + 1, n - 1)] + 1

kernel void planes_in_a_loop(global const int *in, global int *out, int n)
{
    int x = get_global_id(0);
    for (int plane = 0; plane < PLANES; plane++)
        STEP(plane);
}

kernel void planes_by_name(global const int *in, global int *out, int n)
{
    int x = get_global_id(0);
    STEP(3), STEP(0), STEP(7), STEP(1), STEP(10), STEP(4);
    STEP(11), STEP(2), STEP(8), STEP(6), STEP(9), STEP(5);
}

kernel void planes_as_rows(global const int *in, global int *out, int n)
{
    int x = get_global_id(0);
    STEP((int)get_global_id(1));
}
