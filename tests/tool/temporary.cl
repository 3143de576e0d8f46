kernel void triple(global const int *in, global int *out)
{
    out[get_global_id(0)] = in[get_global_id(0)] * 3;
}

kernel void triple_positive(global const int *in, global int *out)
{
    if (in[get_global_id(0)] > 0)
        out[get_global_id(0)] = in[get_global_id(0)] * 3;
}

kernel void first_few(global const int *in, global int *out)
{
    if (get_global_id(0) < 1024)
        out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void increment(global const int *in, global int *out)
{
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

kernel void gather(global const int *in, global int *out)
{
    out[get_global_id(0)] = in[in[get_global_id(0)]];
}

/* It reads far apart, and too often for its producer to be recomputed. */
kernel void mirror(global const int *in, global int *out)
{
    size_t x = get_global_id(0) % 1024;
    size_t y = get_global_id(0) / 1024;
    out[y * 1024 + x] =
        in[y * 1024 + x] + in[x * 1024 + y] + in[(1023 - y) * 1024 + x] + in[(1023 - x) * 1024 + y];
}

kernel void stretch(global const int *in, global int *out)
{
    out[get_global_id(0)] = in[get_global_id(0) / 1024];
}

/* A name with all that is special in DOT, XML, JSON or a terminal. */
kernel void odd(global const int *in, global int *out) __asm__("a\"<b>&amp;\\N\x1b\\");
kernel void odd(global const int *in, global int *größe)
{
    größe[get_global_id(0)] = in[get_global_id(0)];
}
