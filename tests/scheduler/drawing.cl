kernel void copy(global const int *in, global int *out)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void plus(global const int *in, global int *out, int w, int h)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int c = y * w + x;
    if (x > 0 && y > 0 && x < w - 1 && y < h - 1)
        out[c] = in[c - 1] + in[c + 1] + in[c - w] + in[c + w];
}

kernel void copy_positive(global const int *in, global int *out)
{
    if (in[get_global_id(0)] > 0)
        out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void gather(global const int *in, global int *out)
{
    out[get_global_id(0)] = in[in[get_global_id(0)]];
}
