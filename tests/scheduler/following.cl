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
