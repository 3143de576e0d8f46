/* Vectors that reach into their neighbours', and vectors whose length is no power of two. The last
 * active work-item's ends at the inaccessible page. */
#include "place.h"

#define OVERLAPPING(name, type, count, step, active, last)                                         \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        PLACE;                                                                                     \
        global const type *start = (global const type *)end - count - step * (last);               \
        if (active)                                                                                \
            vstore##count(vload##count(0, start + step * i), i, (global type *)out);               \
    }

OVERLAPPING(bytes_8_by_4, uchar, 8, 4, true, n - 1)
OVERLAPPING(bytes_8_by_3, uchar, 8, 3, i < n - 2, n - 3)
OVERLAPPING(shorts_3_by_2, ushort, 3, 2, i < n - 1 && (in[i] & 15) != 0, n - 2)
OVERLAPPING(words_4_by_1, uint, 4, 1, i < n - 3, n - 4)
OVERLAPPING(words_4_by_3, uint, 4, 3, i < n - 1 && (in[i] & 15) != 0, n - 2)
OVERLAPPING(longs_3_by_1, ulong, 3, 1, true, n - 1)
OVERLAPPING(backwards, uint, 4, -2, true, 0)

/* Three channels cross blocks, and change places as they go round a loop. */
KERNEL(channels_in_a_loop)
{
    PLACE;
    global const uchar *bytes = (global const uchar *)in;
    uchar3 a = vload3(i - n, (global const uchar *)end), b = vload3(i, bytes);
    for (size_t k = 0; k < n % 5 + 1; k++) {
        uchar3 old = a;
        a = b;
        b = old + vload3(i + k, bytes);
    }
    vstore3(a + a + b, i, (global uchar *)out);
}

KERNEL(channels_through_branches)
{
    PLACE;
    uchar3 pixel = vload3(i, (global const uchar *)end - 3 * n);
    char3 bright = pixel > (uchar3)(100);
    if (in[i] % 5 == 0) {
        out[n + i] = 1;
        pixel = pixel.zxy;
    } else if (n % 2 == 0) {
        pixel += vload3(i, (global const uchar *)in);
    }
    vstore3(select(pixel, (uchar3)(1, 2, 3), bright), i, (global uchar *)out);
}

KERNEL(strided_loop)
{
    PLACE;
    uint sum = 0;
    for (int k = x; k < n; k += w) {
        sum = sum * 3 + in[k];
        if (sum % 256 == 0)
            break;
    }
    out[i] = sum;
}
