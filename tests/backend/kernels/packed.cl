/* Work-items that do the same to neighbouring elements, one by one. The last work-item's elements
 * end at the inaccessible page. */
#include "place.h"

#define REAL(word) ((float)(word) * 0x1p-28f)
#define EACH2(f) (f(0), f(1))
#define EACH3(f) (f(0), f(1), f(2))
#define EACH4(f) (f(0), f(1), f(2), f(3))

KERNEL(arithmetic)
{
    PLACE;
#define SCALED(k) sqrt(REAL(end[4 * (i - n) + k])) * (k + 2.5f)
    vstore4((float4)EACH4(SCALED), i, (global float *)out);
}

KERNEL(maths)
{
    PLACE;
#define WAVE(k) tan(REAL(end[3 * (i - n) + k]))
    if (x % 23 != 0)
        vstore3((float3)EACH3(WAVE), i, (global float *)out);
}

KERNEL(maths_of_doubles)
{
    PLACE;
#define ANGLE(k) atan2((double)end[2 * (i - n) + k], 1e9 * (k + 1))
    vstore2((double2)EACH2(ANGLE), i, (global double *)out);
}

/* The calls are the same for all work-items, so they are not widened. */
KERNEL(uniform_maths)
{
    PLACE;
#define WEIGHTED(k) REAL(end[4 * (i - n) + k]) * tan(REAL(in[k]))
    vstore4((float4)EACH4(WEIGHTED), i, (global float *)out);
}

/* Many divisors are 0 or -1, and some dividends are the least. */
KERNEL(divisions)
{
    PLACE;
#define QUOTIENT(k) (int)(in[4 * i + k] << 30) / ((int)end[4 * (i - n) + k] >> 30)
    vstore4((int4)EACH4(QUOTIENT), i, (global int *)out);
}

KERNEL(guarded_divisions)
{
    PLACE;
    ulong a = end[2 * (i - n)] & 3, b = end[2 * (i - n) + 1] & 3;
    if (a != 0 && b != 0)
        vstore2((ulong2)((in[2 * i] * 0x12345UL) % a, (in[2 * i + 1] * 0x12345UL) % b), i,
                (global ulong *)out);
}

KERNEL(store_between_loads)
{
    PLACE;
    global uint *own = out + 2 * i;
    uint a = own[0];
    own[in[i] & 1] = in[i];
    uint b = own[1];
    vstore2((uint2)(a * 3 + in[2 * i], b * 5 + in[2 * i + 1]), n + i, out);
}

KERNEL(store_after_loads)
{
    PLACE;
    global uint *own = out + 2 * i;
    uint a = own[0], b = own[1];
    own[in[i] & 1] = in[i];
    vstore2((uint2)(a * 3 + in[2 * i], b * 5 + in[2 * i + 1]), n + i, out);
}

KERNEL(loads_out_of_order)
{
    PLACE;
#define SWAPPED(k) (end[4 * (i - n) + (k ^ 1)] >> (k + 1)) + in[4 * i + k]
    vstore4((uint4)EACH4(SWAPPED), i, out);
}

KERNEL(choices)
{
    PLACE;
#define CHOSEN(k)                                                                                  \
    (in[3 * i + k] > in[k] ? end[3 * (i - n) + k] / (k + 3) : min(in[3 * i + k], 9999999u))
    vstore3((uint3)EACH3(CHOSEN), i, out);
}

/* Private arrays are interleaved, so their elements do not stay neighbours. */
KERNEL(private_neighbours)
{
    PLACE;
    uint a[8], b[8];
    for (int k = 0; k < 8; k++) {
        a[k] = in[i + k];
        b[k] = ~in[i + 2 * k];
    }
    uint *chosen = (in[i] & 8 ? a : b) + n % 7;
#define MIXED(k) chosen[k] * (k + 3) + in[2 * i + k]
    vstore2((uint2)EACH2(MIXED), i, out);
}

/* The atomics keep this scalar, unless it must be vectorised. */
KERNEL(scalar_in_the_end)
{
    PLACE;
    for (int k = 0; k < n % 4 + 2; k++)
        for (int j = 0; j < n % 3 + 2; j++)
            atomic_inc(out + 2 * n + i + j);
#define GROWN(k) tan(REAL(end[2 * (i - n) + k]))
    vstore2((float2)EACH2(GROWN), i, (global float *)out);
}

/* Every sum mixes two elements of the step before, so no two bundles have the same operands. */
KERNEL(butterfly)
{
    PLACE;
    float16 v = convert_float16(vload16(i, in));
    float s[2][16];
    vstore16(v, 0, s[0]);
#pragma unroll
    for (int step = 0; step < 24; step++)
#pragma unroll
        for (int k = 0; k < 16; k++)
            s[~step & 1][k] = s[step & 1][(k * k + k) / 2 % 16] + s[step & 1][(5 * k + step) % 16];
    vstore8((float8)(s[0][0], s[0][1], s[0][2], s[0][3], s[0][4], s[0][5], s[0][6], s[0][7]), i,
            (global float *)out);
}

/* Sums that are scalars until they are stored, of a window that slides over the input. */
KERNEL(block_of_sums)
{
    PLACE;
    float a = 0, b = 1, c = 2, d = 3;
    for (int k = 0; k < n % 5 + 2; k++) {
        float4 v = as_float4(vload4(k * n + i, in) >> 2);
        float before = x > 0 ? as_float(in[4 * (k * n + i) - 1] >> 2) : 0;
        float left = in[k] % 7, own = in[k + 1] % 5;
        a = a * own + before * left + v.x * own;
        b = b * own + v.x * left + v.y * own;
        c = c * own + v.y * left + v.z * own;
        d = d * own + v.z * left + v.w * own;
    }
    vstore4(as_uint4((float4)(a, b, c, d)), i, out);
}

/* The elements change places in each iteration, and one leaves the loop by itself too. */
KERNEL(rotating_sums)
{
    PLACE;
    uint a = in[i], b = 1, c = x, d = 3;
    for (int k = 0; k < in[i] % 6; k++) {
        uint4 v = vload4(k * n + i, in);
        uint first = a;
        a = b * v.x + 1, b = c * v.y + 2, c = d * v.z + 3, d = first * v.w + 4;
    }
    vstore4((uint4)(a, b, c, d), i, out);
    out[4 * n + i] = c;
}
