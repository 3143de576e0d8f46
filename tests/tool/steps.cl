/* For steps.c. Buffers hold 1024 x 1024 numbers. */
#define ARGUMENTS global const int *in, global int *out, int n
#define ID ((int)get_global_id(0))
#define LAST ((1 << 20) - 1)

kernel void produce(ARGUMENTS)
{
    out[ID] = in[ID] * 3;
}

kernel void produce_some(ARGUMENTS)
{
    if (in[ID] > 0)
        out[ID] = in[ID] * 3;
}

kernel void consume(ARGUMENTS)
{
    out[ID] = in[ID] + 1;
}

kernel void other(ARGUMENTS)
{
    out[ID] = in[ID] + 2;
}

kernel void blur(ARGUMENTS)
{
    out[ID] = in[max(ID - 2, 0)] + in[max(ID - 1, 0)] + in[ID] + in[min(ID + 1, LAST)];
}

/* The offsets are small, but only the clamp says so. */
kernel void shift(ARGUMENTS)
{
    out[ID] = in[ID + in[ID]] + in[ID + (2 * in[ID])];
}

kernel void shift_clamped(ARGUMENTS)
{
    out[ID] = in[clamp(ID + clamp(in[ID], -8, 8), 0, LAST)];
}

/* It reads far apart, and too often for its producer to be recomputed. */
kernel void mirror(ARGUMENTS)
{
    int x = ID % 1024;
    int y = ID / 1024;
    out[ID] =
        in[ID] + in[(x * 1024) + y] + in[((1023 - y) * 1024) + x] + in[((1023 - x) * 1024) + y];
}

kernel void repeat(ARGUMENTS)
{
    out[ID] = in[ID % 1024];
}

static int churn(uint value, int n)
{
    for (int i = 0; i < n; i++)
        value = (value * value) + (value >> 3) + i;
    return value;
}

kernel void grind(ARGUMENTS)
{
    if (n > 0)
        out[ID] = churn(in[ID], n);
}

kernel void grind_again(ARGUMENTS)
{
    if (n > 0)
        out[ID] = churn(in[ID], n);
}
