/* Loops that must run in order. Those of the kernels whose names start with `ahead` have enough
 * arithmetic that can run ahead of them. Their input ends at the inaccessible page. */
#include "place.h"

#define REAL(word) ((float)(word) * 0x1p-31f)
#define DEAR(real) (exp(-(real) * (real)) / sqrt((real) + 2) + tan(real))
#define STEPS (i + n % 3)

KERNEL(ahead_of_a_table)
{
    PLACE;
    float bins[8] = {0};
    for (int k = 0; k < STEPS; k++) {
        const uint word = end[k - STEPS];
        const float weight = DEAR(REAL(word));
        if (weight > 1)
            bins[word % 8] = bins[word % 8] * 0.5f + weight;
    }
    vstore8(as_uint8(vload8(0, bins)), i, out);
}

/* Only the counters are needed, so the loop may store anywhere. */
KERNEL(ahead_by_counters)
{
    PLACE;
    long turn = i;
    for (int k = 3 * i; k > -7; k -= 2, turn += 37)
        if (out[i] % 3 != 1)
            out[i] += as_uint(DEAR(k * 0.01f + turn * 0.001f));
        else
            out[i] += n / k;
}

KERNEL(ahead_of_other_fields)
{
    PLACE;
    struct {
        float place, force;
    } records[40];
    for (int k = 0; k < 40; k++)
        records[k].place = records[k].force = REAL(in[k + i]);
    float sum = 0;
    for (int k = 0; k < STEPS; k++) {
        const float4 pull = DEAR(records[k].place) * (float4)(1, 2, 3, i);
        if (sum < pull.w * 9)
            records[k].force -= sum += pull.x * pull.y;
    }
    out[i] = as_uint(records[in[i] % 40].force + sum);
}

/* The fixed part of the address, which is hoisted, lies far outside the buffer. */
KERNEL(ahead_by_large_keys)
{
    PLACE;
    const long shift = n * -0x10000000000;
    float sum = 0;
    for (int k = 0; k < STEPS; k++) {
        const long key = upsample(max(n, (int)(in[k] % 2)) << 8, in[k] % 32);
        sum = sum * 0.5f + DEAR(REAL(in[key + shift]));
    }
    out[i] = as_uint(sum);
}

KERNEL(of_what_it_has_stored)
{
    PLACE;
    global float *own = (global float *)out + 64 * i;
    for (int k = 0; k < STEPS; k++)
        own[k + 2] = DEAR(own[k]) * 0.3f;
}

KERNEL(of_fields_that_overlap)
{
    PLACE;
    global float *own = (global float *)out + 64 * i;
    for (int k = 0; k < n % 20; k++)
        vstore2((float2)DEAR(own[3 * k]) * 0.3f, 0, own + 3 * k + 2);
}

KERNEL(of_a_guarded_load)
{
    PLACE;
    float sum = 0;
    for (int k = 0; k < STEPS; k++)
        if (k < 5)
            sum = sum * 0.5f + DEAR(REAL(end[k - 5]));
    out[i] = as_uint(sum);
}

KERNEL(of_unknown_length)
{
    PLACE;
    float sum = 0;
    for (int k = -5; k < n && sum < 1; k++)
        sum += fabs(DEAR(REAL(end[k]))) + 0.25f;
    out[i] = as_uint(sum);
}
