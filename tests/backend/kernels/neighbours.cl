/* Overlapping loads from one row. The last work-item's furthest one ends at the inaccessible page.
 */
#include "place.h"

#define STENCIL(name, type, a, b, c)                                                               \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        PLACE;                                                                                     \
        global const type *data = (global const type *)end - n - max(a, max(b, c));                \
        ((global type *)out)[i] = data[i + a] + 3 * data[i + b] + 5 * data[i + c];                 \
    }

STENCIL(three_points, uint, 0, -1, 1)
STENCIL(only_behind, uint, -3, -1, 0)
STENCIL(only_ahead, uint, 5, 2, 7)
STENCIL(far_apart, uint, 0, -8, 8)
STENCIL(too_far_apart, uint, -9, 0, 20)
STENCIL(longs, ulong, 1, -2, 4)
STENCIL(quads, uint4, 0, 1, -1)

/* The second load must see the store. */
KERNEL(store_between)
{
    PLACE;
    const uint before = out[i];
    out[i + (n >> 30)] = in[i];
    out[n + i] = before + 3 * out[i];
}
