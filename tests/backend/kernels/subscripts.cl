/* Neighbours that are found through products, in 32 bits that wrap around. */
#include "place.h"

KERNEL(record_through_products)
{
    PLACE;
    uint next = i + 1, word = row[x];
    out[3 * i] = next;
    out[3 * next - 2] = word;
    out[3 * next - 1] = x;
}

/* The product wraps on the way, and the subscripts are neighbours all the same. */
KERNEL(gathers_that_wrap)
{
    PLACE;
    uint at = in[i] & (0xc000003f + (n >> 20)), next = at + 1;
    out[i] = in[at * 4 + 3] + 3 * in[next * 4] + next;
}

/* 0x4000 * 64 * 64 * 64 is 0 in 32 bits, so the load reads what the first store wrote. */
KERNEL(offset_that_wraps)
{
    PLACE;
    uint a = n >> 20, b = n >> 21, c = n >> 22; /* all 0 */
    uint near1 = a * 64 + b, near2 = near1 * 64 + c;
    uint far0 = a + 0x4000, far1 = far0 * 64 + b, far2 = far1 * 64 + c;
    global uint *near = out + 2 * i + near2 * 64, *far = out + 2 * i + far2 * 64;
    near[0] = row[x];
    near[1] = far[0] + 1;
    /* A second use keeps LLVM from multiplying the sums out. */
    out[2 * n + i] = near1 ^ near2 ^ far0 ^ far1 ^ far2;
}

/* The first two conversions lose nothing, and the third wraps from the sixth work-item on. */
KERNEL(ids_through_int)
{
    const size_t id = get_global_id(0), row = get_global_id(1) * get_global_size(0);
    const int next = id + 1, last = id - 3, wrapped = id + 0x7ffffffb;
    out[row + id] =
        in[row + next] + in[row + last + 3] + ((long)wrapped >> 20) + ((long)last * row >> 33);
}

/* A row of a sparse matrix, which starts at a loaded index. */
KERNEL(segments)
{
    const int i = get_global_id(0) + get_global_size(0) * get_global_id(1);
    const int start = in[i] & 63, end = in[i + 1] & 63;
    uint sum = 0;
    for (int k = start; k < end; k++)
        sum = 3 * sum + in[k];
    out[i] = sum;
}
