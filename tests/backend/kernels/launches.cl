kernel void add(global const uint *in, global uint *out, int n)
{
    out[get_global_id(0)] = in[get_global_id(0)] + n;
}

kernel void divide(global const uint *in, global uint *out, int n)
{
    out[get_global_id(0)] = in[get_global_id(0)] / n;
}

kernel void divide_long(global const uint *in, global uint *out, long n)
{
    out[get_global_id(0)] = -(long)in[get_global_id(0)] * 1000 / n;
}

kernel void by_columns(global const uint *in, global uint *out, int n)
{
    const int i = get_global_id(0) * n + get_global_id(1);
    out[i] = in[i];
}

kernel void with_groups(global const uint *in, global uint *out, int n)
{
    out[get_global_id(0)] = get_local_id(0);
}

kernel void ids(global const uint *in, global uint *out, int n)
{
    const size_t i = get_global_id(0) - get_global_offset(0);
    vstore2((uint2)(get_global_id(0) >> 32, get_global_id(0) < 0xfffffffa), i, out);
}

__attribute__((reqd_work_group_size(6, 2, 1))) kernel void fixed(global uint *out) {}

kernel void transpose(global const uint *in, global uint *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * n + x] = in[x * n + y];
}
