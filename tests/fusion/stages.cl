/* The stages of chains. Each computes `out` from the last result `a` and the chain's input `b`,
 * which are images of w x h. */
/* NOLINTBEGIN(misc-unused-parameters) */
#ifndef REAL
#define REAL float
#endif

#define STAGE(name)                                                                                \
    kernel void name(global REAL *out, global const REAL *a, global const REAL *b, int w, int h,   \
                     float k)

#define ELEMENT_WISE(name, value)                                                                  \
    STAGE(name)                                                                                    \
    {                                                                                              \
        int i = get_global_id(0);                                                                  \
        if (i < w * h)                                                                             \
            out[i] = (value);                                                                      \
    }

ELEMENT_WISE(shift, a[i] + k)
ELEMENT_WISE(scale, k *a[i])
ELEMENT_WISE(multiply, a[i] * b[i])
ELEMENT_WISE(add, a[i] + b[i])
ELEMENT_WISE(subtract, a[i] - b[i])
ELEMENT_WISE(divide, a[i] / b[i])
ELEMENT_WISE(multiply_add, (a[i] * k) + b[i])
ELEMENT_WISE(root, sqrt(a[i]))
ELEMENT_WISE(square, a[i] * a[i])
ELEMENT_WISE(logarithm, log(a[i] + k))
ELEMENT_WISE(exponential, exp(a[i]))
ELEMENT_WISE(sine, sin(a[i]))

/* These only look element-wise. */
ELEMENT_WISE(swap_pairs, a[i ^ 1] + k)
ELEMENT_WISE(reverse, a[w * h - 1 - i] + k)
ELEMENT_WISE(gather, a[as_uint((float)b[i]) % (w * h)] + k)
ELEMENT_WISE(lag, i == 0 ? k : (REAL)((global const ushort *)a)[2 * i - 1])

/* It only compares `b`. */
ELEMENT_WISE(compare_arguments,
             a[i] + a[max(i - 1, 0)] + a[max(i - 2, 0)] + a[max(i - 3, 0)] + (a == b ? k : 0))

/* A compiler that knew `a` could leave the product out. */
ELEMENT_WISE(one, 1)
ELEMENT_WISE(times_a_subnormal, a[i] * as_float(as_int((float)b[i]) & 0xFFFF))

/* Each work-item has one half or the other of its element. */
STAGE(clear_a_half)
{
    int i = get_global_id(0);
    ((global ushort *)out)[2 * i + (b[i] > 1.5F)] = 0;
}

/* All rows are the same one. */
STAGE(add_first_row)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = a[x] + b[y * w + x];
}

/* Each row begins in the middle of the one before. */
STAGE(add_overlapping_rows)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = a[y * (w / 2) + x] + b[y * w + x];
}

STAGE(add_quads)
{
    size_t i = get_global_id(0);
    ((global float4 *)out)[i] = ((global const float4 *)a)[i].wzyx + ((global const float4 *)b)[i];
}

STAGE(add_position)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < w && y < h)
        out[y * w + x] = a[y * w + x] + (REAL)(x - 3 * y);
}

STAGE(add_group)
{
    int i = get_global_id(0);
    if (i < w * h)
        out[i] = a[i] + (REAL)(get_group_id(0) + 7 * get_local_id(0) + get_num_groups(0));
}

STAGE(negate_the_middle)
{
    int i = get_global_id(0);
    if (i >= 5 && i < w * h - 9 && b[i] > 1.5F)
        out[i] = -a[i];
}

STAGE(stride_multiply)
{
    for (int i = get_global_id(0); i < w * h; i += get_global_size(0))
        out[i] = a[i] * b[i];
}

STAGE(sum)
{
    local REAL parts[64];
    int lane = get_local_id(0);
    REAL own = 0;
    for (int i = get_global_id(0); i < w * h; i += get_global_size(0))
        own += a[i];
    parts[lane] = own;
    for (int distance = 32; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < distance)
            parts[lane] += parts[lane + distance];
    }
    if (lane == 0)
        out[get_group_id(0)] = parts[0];
}

static REAL pixel(global const REAL *image, int x, int y, int w, int h)
{
    return image[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)];
}

STAGE(blur)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = pixel(a, x - 1, y - 1, w, h) + pixel(a, x + 1, y, w, h) +
                     k * pixel(a, x, y + 1, w, h) + a[y * w + x];
}

/* For groups of 16 x 4. */
STAGE(blur_with_halo)
{
    local REAL tile[4 + 2][16 + 2];
    int x = get_global_id(0), y = get_global_id(1);
    int column = get_local_id(0), row = get_local_id(1);
    for (int v = row; v < 4 + 2; v += 4) {
        for (int u = column; u < 16 + 2; u += 16)
            tile[v][u] = pixel(a, x - column + u - 1, y - row + v - 1, w, h);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * w + x] = tile[row][column] + k * tile[row + 2][column + 1] + tile[row + 1][column + 2];
}

STAGE(shrink)
{
    int x = get_global_id(0), y = get_global_id(1);
    int c = 2 * y * w + 2 * x;
    out[y * (w / 2) + x] = a[c] + a[c + 1] + k * a[c + w] + a[c + w + 1];
}

STAGE(enlarge)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = a[y / 2 * (w / 2) + x / 2] - b[y * w + x];
}

STAGE(announce)
{
    int i = get_global_id(0);
    out[i] = a[i] + 1;
    if (i == w * h - 1)
        printf("announced %a\n", a[i]);
}

/* Far outside any buffer, which only a simulated device survives. */
STAGE(stray)
{
    out[get_global_id(0) + (1 << 28)] = a[get_global_id(0)];
}
/* NOLINTEND(misc-unused-parameters) */
