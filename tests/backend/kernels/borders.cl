/* Subscripts that are chosen by position, whose stride is a guess. The last row of `in` ends at the
 * inaccessible page. Positions go through `hidden`, or the interior would decide the choices. */
#include "place.h"

#define hidden(position) ((position) % (w + 1000))

KERNEL(mirrored)
{
    PLACE;
    out[i] = row[min((int)abs(hidden(x) - 21), w - 1)];
}

KERNEL(mirrored_twice)
{
    PLACE;
    out[i] = row[abs(w - 1 - (int)abs(w + 4 - hidden(x))) % w];
}

/* Arrays of structures of arrays. A vector that starts elsewhere spans two of them. */
KERNEL(in_blocks)
{
    PLACE;
    for (int field = 0; field < 4; field++)
        out[(i / 32 * 4 + field) * 32 + i % 32] =
            in[((i + y) / 32 * 4 + 3 - field) * 32 + (i + y) % 32];
}

/* Lanes lie close together, or only sometimes, in either direction. Whole vectors are inactive. */
KERNEL(resampled)
{
    PLACE;
    const int at = (int)(hidden(x) * (0.4f + 0.55f * y));
    if (x % 80 < 50 && (in[i] & 7) != 0)
        out[i] = end[-1 - at] + 3 * in[at] +
                 5 * ((global const uint *)((global const char *)in + y * 4 * w))[at];
}

/* A vector has one, two or more runs, and the first lanes may be inactive. */
KERNEL(in_runs)
{
    PLACE;
    const int length = 5 + 7 * y + n % 20, at = x / length * (length + 3) + x % length;
    if (x % 50 > 2 && (in[i] & 15) != 0)
        ((global ushort *)out)[y * 4 * w + at] =
            ((global const uchar *)end)[at - 2 * w] + 3 * end[(x + 9) % w - w];
}

KERNEL(wrapped)
{
    PLACE;
    int left = hidden(x) - 2, right = hidden(x) + 2;
    out[i] = row[left < 0 ? left + w : left] + 3 * row[right >= w ? right - w : right];
}

KERNEL(folded)
{
    PLACE;
    long at = hidden(x);
    out[i] = row[min(at, w - 1 - at)] + 3 * row[max(at, w - 1 - at)];
}

/* The first and the last lane of a vector agree with the guess, but some in between do not. */
KERNEL(dented)
{
    PLACE;
    out[i] = row[x % 32 == 6 ? w - 1 : x];
}

KERNEL(dented_store)
{
    PLACE;
    out[x % 32 == 6 ? i + n : i] = row[x];
}

/* Inactive lanes, the first among them, have subscripts far outside the buffer. */
KERNEL(partly_active)
{
    PLACE;
    int at = x % 24 < 3 ? x * 4096 + 0x1000000 : x + 2;
    out[i + n] = at;
    if (at < w && (row[x] & 7) != 0)
        out[i] = row[at];
}

KERNEL(chosen_by_branches)
{
    PLACE;
    int at = x;
    if (x % 40 == 9) {
        out[i + n] = 1;
        at = x / 3;
    } else if (x % 50 == 20) {
        out[i + 2 * n] = 2;
        at = w - 1;
    }
    out[i] = row[at];
}

/* Lanes leave the loop at different times. */
KERNEL(reflected_repeatedly)
{
    PLACE;
    int at = x - 19, last = w / 3 + 1;
    do
        at = at < 0 ? -at : at > last ? 2 * last - at : at;
    while (at < 0 || at > last);
    out[i] = row[at];
}

KERNEL(carried_round_a_loop)
{
    PLACE;
    uint sum = 0;
    for (int at = abs(hidden(x) - 5); at < w; at += x % 37 == 4 ? 7 : 11)
        sum = sum * 3 + row[at];
    out[i] = sum;
}

/* The difference is the same in all lanes only where the guess holds. */
KERNEL(cancelled)
{
    PLACE;
    int shift = (x % 29 == 11 ? 2 * x : x) - x;
    out[i] = row[shift];
}

KERNEL(carried_over_a_barrier)
{
    PLACE;
    int at = x;
    if (x % 21 == 5) {
        out[i + n] = 1;
        at = x / 2;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (x % 19 > 1)
        out[i] = row[at];
}

KERNEL(staged_halo)
{
    PLACE;
    local uint tile[4][72];
    int lx = get_local_id(0), ly = get_local_id(1), size = get_local_size(0);
    for (int k = lx; k < size + 4; k += size) {
        int at = abs(x - lx + k - 2);
        tile[ly][k] = row[at >= w ? 2 * w - 2 - at : at];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[ly][lx] + 3 * tile[ly][lx + 4];
}

/* Both arms of a divergent branch work out the row, which must not seem to vary afterwards. */
KERNEL(row_from_either_arm)
{
    const int w = get_global_size(0), x = get_global_id(0);
    if ((in[x] & 3) != 0)
        for (int k = get_global_id(1); k < n % 5 + 8; k += 4)
            out[n + (k * w) + x] = k;
    const int y = get_global_id(1);
    for (int k = y; k < y + n % 3 + 1; k++)
        out[y * w + x] += ((global const ulong *)in)[k * w + x] * 3 >> 20;
}
