/* Local arrays that are mostly accessed at one large stride. Groups have up to 64 x 4 work-items.
 */
#include "place.h"

#define FILL(array, length)                                                                        \
    const int t = get_local_id(0), width = get_local_size(0);                                      \
    for (int k = 0; k < (length) && t == 0 && get_local_id(1) == 0; k++)                           \
        (array)[k] = in[k % n] + k;                                                                \
    barrier(CLK_LOCAL_MEM_FENCE)

/* Along a diagonal the stride is negative, and the first work-items' places lie past the end. */
KERNEL(wavefront)
{
    PLACE;
    local uint tile[17 * 65];
    FILL(tile, 17 * 65);
    for (int d = 0; d < 15 + width; d++) {
        const int y = d - t;
        if (y >= 0 && y < 16 && get_local_id(1) == 0)
            tile[(y + 1) * 65 + t + 1] +=
                3 * tile[y * 65 + t] + max(tile[y * 65 + t + 1], tile[(y + 1) * 65 + t]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = tile[(16 - get_local_id(1)) * 65 + t + 1];
}

#define COLUMNS(name, type, pitch, skipped)                                                        \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        PLACE;                                                                                     \
        local type tile[64 * pitch + 5];                                                           \
        FILL(tile, 64 * pitch + 5);                                                                \
        type sum = tile[(in[i] >> 8) % (64 * pitch)] + tile[64 * pitch + 4];                       \
        for (int k = 0; k < n % 7 + 3 && t >= skipped; k++)                                        \
            sum = 3 * sum + tile[(t - skipped) * pitch + k];                                       \
        ((global type *)out)[i] = sum;                                                             \
    }

COLUMNS(columns, uint, 16, 0)
COLUMNS(padded_columns, uint, 33, 0)
COLUMNS(from_before_the_start, uint, 19, 3)
COLUMNS(columns_of_bytes, uchar, 24, 1)
COLUMNS(columns_of_longs, ulong, 17, 0)
COLUMNS(columns_of_quads, uint4, 11, 2)
