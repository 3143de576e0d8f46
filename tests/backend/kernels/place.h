/* `i` counts the work-items, and `end` is where the inaccessible page begins. */
#define KERNEL(name) kernel void name(global const uint *in, global uint *out, int n)
#define PLACE                                                                                      \
    int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0), i = y * w + x;         \
    global const uint *end = in + 64 * n, *row = end - n + y * w
