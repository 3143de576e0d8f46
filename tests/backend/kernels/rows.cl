/* Kernels whose rows have ends, guards and neighbours. `c` is a work-item's own word, with room
 * around it for a stencil. */
#define PLACE                                                                                      \
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);                          \
    int w = get_global_size(0), h = get_global_size(1), d = get_global_size(2);                    \
    int pitch = w + 3, plane = pitch * h, c = (z + 1) * plane + y * pitch + x

kernel void guarded(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1 || z == 2)
        return;
    out[c] = in[c - 1] + 3 * in[c + 1] + in[c - pitch] + 5 * in[c + plane];
}

kernel void clamped(global const uint *in, global uint *out, int n)
{
    PLACE;
    out[c] = in[c - x + max(x - 2, 0)] + 3 * in[c - x + min(x + 9, w - 1)];
}

/* Each row's range differs from the next one's, at either end. */
kernel void slanted(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (x >= 3 * (y / 2) + z && x < w - 7 * y - z)
        out[c] = in[c] + x;
}

kernel void selective(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (x != 0 && x != 40 && in[c] % 3 != 0)
        out[c] = in[c + 1];
}

/* The guard is the same for a row's interior, but not for the whole row. */
kernel void stepped(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (y < (x < w - 5 ? 2 : h))
        out[c] = in[c];
}

/* The rest show if a work-item runs twice. */
kernel void accumulating(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (x > 0 && x < w - 2 && y != 3)
        out[c] += in[c - 1] + 1;
}

kernel void accumulating_everywhere(global const uint *in, global uint *out, int n)
{
    PLACE;
    out[c] += in[c] + 1;
}

kernel void accumulating_slanted(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (x >= 3 * (y / 2) + z && x < w - 7 * y - z)
        out[c] += in[c] + 1;
}

kernel void accumulating_through_a_choice(global const uint *in, global uint *out, int n)
{
    PLACE;
    global const uint *source = y % 2 != 0 ? in : out;
    if (x > 2)
        out[c] = source[c] + 1;
}

kernel void counting(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (x > 2) {
        out[c] = in[c];
        atomic_inc(out);
    }
}

/* These two show how often, and in which order, work-items run. */
kernel void increment(global const uint *in, global uint *out, int n)
{
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

kernel void queueing(global const uint *in, global uint *out, int n)
{
    PLACE;
    out[(z * h + y) * w + x] = atomic_inc(&out[n]);
}

/* Neighbouring rows gather adjacent elements, and some have a range of their own. */
kernel void turned(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (x >= 5 * (y / 6) && x < w - 1)
        out[c] = in[x * h + y] + 3 * ((global const uchar *)in)[x * 77 + y + z] + y;
}
