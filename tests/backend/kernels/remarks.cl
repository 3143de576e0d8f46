#include "pairs.h"

KERNEL(clamped_stencil)
{
    uint sum = 0;
    for (int i = -2; i <= 2; i++)
        sum += in[Y * WIDTH + clamp(X + i, 0, WIDTH - 1)];
    out[ITEM] = sum;
}

KERNEL(divergent_loop)
{
    uint steps = 0;
    for (uint value = in[ITEM] % 1000 + 1; value != 1; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    out[ITEM] = steps;
}

KERNEL(vector_types)
{
    const float4 point = convert_float4(vload4(ITEM, in));
    out[ITEM] = as_uint(dot(point, point.wzyx) / length(point.xyz));
}

KERNEL(private_array)
{
    uint table[200] = {0};
    for (int i = 0; i < n % 200; i++)
        table[i] = in[ITEM] + table[i / 2];
    out[ITEM] = table[n % 77];
}

/* The arguments are small and huge by turns, which SLEEF reduces in different ways. */
KERNEL(library_maths)
{
    const float x = ldexp((float)in[ITEM], in[n + ITEM] % 50 ? -30 : 0);
    out[ITEM] = as_uint(sin(x) + tan(x) + atan2(x, 3.0f) + (float)cos((double)x));
}

KERNEL(loose_arithmetic)
{
    const float a = in[ITEM] * 0x1p-30f, b = in[n + ITEM] * 0x1p-31f;
    const float product = a * b;
    out[ITEM] = as_uint((X > 3 ? product - b : a) / n + (a + 3.1f) + (b + 1.7f) + fmin(a, b));
}

KERNEL(spin_lock)
{
    while (atomic_xchg(&out[0], 1))
        ;
    atomic_xchg(&out[0], 0);
}

KERNEL(fenced_poll)
{
    while (out[0] == INT_MIN)
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    out[1 + ITEM] = in[ITEM];
}

KERNEL(scattered_atomics)
{
    atomic_inc(&out[in[ITEM] % 64]);
}

KERNEL(own_chunk)
{
    const int length = n % 7 + 50;
    uint sum = 0;
    for (int i = 0; i < length; i++)
        sum += in[ITEM * length + i];
    out[ITEM] = sum;
}

KERNEL(uneven_segments)
{
    float sum = 0;
    for (uint i = in[ITEM] % 32, end = in [ITEM + 1] % 128; i < end; i++)
        sum += as_float(in[i] >> 2);
    out[ITEM] = as_uint(sum);
}

KERNEL(one_leader)
{
    if (get_global_id(0) == 0)
        for (int i = 0; i < n; i++)
            out[Y] = out[Y] * 3 + in[i];
}

KERNEL(variable_shuffle)
{
    const uint8 all = shuffle(vload8(ITEM, in), vload8(ITEM + 1, in));
    const uint3 three = all.s012;
    out[ITEM] = all.s7 + three[in[ITEM] % 3] + (all.s3 * all.s4 ^ all.s5 * all.s6);
}

KERNEL(by_group)
{
    out[get_group_id(0)] = in[get_group_id(0)] * get_global_id(0) + get_local_id(0);
}

/* Only an interior without loops and clamps lets vectors overlap. */
KERNEL(neighbourhood_by_coordinates)
{
    const int2 at = (int2)(X, Y), last = (int2)(WIDTH, get_global_size(1)) - 1;
    float least = MAXFLOAT;
    for (int dx = -1; dx <= 1; dx++) {
        for (int dy = -1; dy <= 1; dy++) {
            const int2 from = clamp(at + (int2)(dx, dy), (int2)0, last);
            const float value = in[from.y * WIDTH + from.x];
            if (value < least && value > 1000)
                least = value;
        }
    }
    out[ITEM] = as_uint(least);
}
