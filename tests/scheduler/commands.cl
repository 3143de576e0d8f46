/* The kernels of the random command sequences. The serial model compiles this same file as C.
 *
 * With n = w * h, each touches at most out[o .. o + n), a[i .. i + n) and b[0 .. n). */
/* NOLINTBEGIN(misc-unused-parameters) */
#define SIGNATURE(name, second)                                                                    \
    kernel void name(global uint *out, global const uint *a, global second *b, int o, int i,       \
                     int w, int h, int k)

#ifdef SHARED
typedef struct {
    global uint *out;
    global const uint *a;
    global uint *b;
    int o, i, w, h, k;
} operands;

global operands chosen;

kernel void choose(operands given)
{
    chosen = given;
}

#define CALL(name, s) name(s.out, s.a, s.b, s.o, s.i, s.w, s.h, s.k)
#define PATTERN_WITH(name, second)                                                                 \
    SIGNATURE(name, second);                                                                       \
    kernel void name##_by_structure(operands given)                                                \
    {                                                                                              \
        CALL(name, given);                                                                         \
    }                                                                                              \
    kernel void name##_by_variable(void)                                                           \
    {                                                                                              \
        CALL(name, chosen);                                                                        \
    }                                                                                              \
    SIGNATURE(name, second)
#else
#define PATTERN_WITH SIGNATURE
#endif
#define PATTERN(name) PATTERN_WITH(name, const uint)

PATTERN(combine)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = a[i + x] * 3 + b[x] + k;
}

PATTERN(accumulate)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = out[o + x] * 5 + a[i + x];
}

PATTERN(overwrite)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = x * 7 + k;
}

PATTERN(maybe_write)
{
    int x = get_global_id(0);
    if (x < w * h && (a[i + x] + k) % 3 == 0)
        out[o + x] = a[i + x] + 1;
}

PATTERN(every_third)
{
    int x = get_global_id(0);
    if (x * 3 + 2 < w * h)
        out[o + x * 3 + k % 3] = a[i + x * 3] + 2;
}

PATTERN(read_reversed)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = a[i + w * h - 1 - x] + k;
}

PATTERN(write_reversed)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + w * h - 1 - x] = a[i + x] ^ k;
}

PATTERN(wrap)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = a[i + (x + k) % (w * h)] + 3;
}

PATTERN(halve)
{
    int x = get_global_id(0);
    if (2 * x + 1 < w * h)
        out[o + x] = a[i + 2 * x] + 3 * a[i + 2 * x + 1];
}

PATTERN(stretch)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = a[i + x / 3] + b[x >> 1] + x;
}

PATTERN(gather)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = a[i + b[x] % (w * h)] + 4;
}

/* The multiplier is a prime larger than w and h, so this permutes. */
PATTERN(scatter)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + (x * 1009 + b[0] % 1000) % (w * h)] = a[i + x] + 5;
}

PATTERN(tally)
{
    int x = get_global_id(0);
    if (x < w * h)
        atomic_add(&out[o + a[i + x] % w], x);
}

PATTERN(row_sums)
{
    int y = get_global_id(0);
    uint sum = k;
    for (int x = 0; y < h && x < w; x++)
        sum = sum * 3 + a[i + y * w + x];
    if (y < h)
        out[o + y] = sum;
}

/* Reverses each work-group's elements, through local memory. */
PATTERN(group_mirror)
{
    int x = get_global_id(0);
    int lane = get_local_id(0);
    int other = get_local_size(0) - 1 - lane;
#ifdef __OPENCL_VERSION__
    local uint part[64];
    part[lane] = x < w * h ? a[i + x] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint value = part[other];
#else
    uint value = x - lane + other < w * h ? a[i + x - lane + other] : 0;
#endif
    if (x < w * h)
        out[o + x] = value + k;
}

PATTERN(combine_rows)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < w && y < h)
        out[o + y * w + x] = a[i + y * w + x] * 9 + b[y * w + x];
}

PATTERN(transpose)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < w && y < h)
        out[o + x * h + y] = a[i + y * w + x] + 6;
}

PATTERN(flip_rows)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < w && y < h)
        out[o + y * w + x] = a[i + (h - 1 - y) * w + x] + 7;
}

PATTERN(flip_columns)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < w && y < h)
        out[o + y * w + x] = a[i + y * w + w - 1 - x] + 8;
}

PATTERN(guarded_stencil)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int c = i + y * w + x;
    if (x > 0 && y > 0 && x < w - 1 && y < h - 1)
        out[o + y * w + x] = a[c] + 3 * a[c - 1] + 5 * a[c + 1] + 7 * a[c - w] + 11 * a[c + w];
}

PATTERN(clamped_stencil)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < w && y < h)
        out[o + y * w + x] = a[i + clamp(y - 2, 0, h - 1) * w + clamp(x + k % 4, 0, w - 1)] +
                             3 * a[i + clamp(y + 1, 0, h - 1) * w + clamp(x - 1, 0, w - 1)];
}

/* The first dimension counts rows. */
PATTERN(turned_stencil)
{
    int y = get_global_id(0);
    int x = get_global_id(1);
    if (x < w - 1 && y > 0 && y < h)
        out[o + y * w + x] = a[i + y * w + x + 1] + 3 * a[i + (y - 1) * w + x];
}

/* Each work-item goes through four planes. */
PATTERN(plane_loop)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int plane = h / 4 * w;
    for (int z = 0; z < 4 && x < w && y > 0 && y < h / 4 - 1; z++) {
        int c = z * plane + y * w + x;
        out[o + c] = a[i + c - w] + 3 * a[i + c + w] + z;
    }
}

PATTERN(plane_mix)
{
    int x = get_global_id(0);
    int plane = h / 4 * w;
    for (int z = 0; z < 3 && x < plane - k % 2 * plane / 2; z++)
        out[o + z * plane + x] = a[i + z * plane + x] + 5 * a[i + (z + 1) * plane + x];
}

/* Planes of 4 rows. */
PATTERN(solid_stencil)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    int c = (z * 4 + y) * w + x;
    if (x < w && y > 0 && y < 4 && z > 0 && z < h / 4 - 1)
        out[o + c] = a[i + c - w] + 3 * a[i + c - 4 * w] + 5 * a[i + c + 4 * w];
}

/* Only the fusable sequences use the kernels from here on. */

PATTERN(unguarded)
{
    size_t x = get_global_id(0);
    out[o + x] = a[i + x] * 11 + k;
}

PATTERN(combine_solid)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    int c = (z * 4 + y) * w + x;
    if (x < w && y < 4 && z < h / 4)
        out[o + c] = a[i + c] * 13 + b[c] + z;
}

/* The loop that PyOpenCL generates. */
PATTERN(grid_stride)
{
    int first = get_local_size(0) * get_group_id(0) + get_local_id(0);
    int stride = get_global_size(0);
    for (int x = first; x < w * h; x += stride)
        out[o + x] = a[i + x] * 15 + (b[x] ^ k);
}

PATTERN(pairs)
{
    int x = get_global_id(0);
    if (x < w * h / 2)
        ((global uint2 *)(out + o))[x] = ((global const uint2 *)(a + i))[x] * 17U + (uint)x;
}

PATTERN(quads)
{
    int x = get_global_id(0);
    if (x < w * h / 4)
        ((global uint4 *)(out + o))[x] =
            ((global const uint4 *)(a + i))[x] * 19U + ((global const uint4 *)b)[x] + (uint)k;
}

/* A work-item has four words, but one word is not enough to compute any of them. */
PATTERN(rotate_quads)
{
    int x = get_global_id(0) * 4;
    if (x + 3 < w * h) {
        uint first = a[i + x];
        out[o + x] = a[i + x + 1] + 1;
        out[o + x + 1] = a[i + x + 2] + 2;
        out[o + x + 2] = a[i + x + 3] + 3;
        out[o + x + 3] = first + k;
    }
}

PATTERN(bytewise)
{
    int x = get_global_id(0);
    if (x < w * h * 4)
        ((global uchar *)(out + o))[x] = ((global const uchar *)(a + i))[x] * 21 + k;
}

PATTERN_WITH(two_outputs, uint)
{
    int x = get_global_id(0);
    if (x < w * h) {
        uint value = a[i + x];
        out[o + x] = value * 23 + k;
        b[x] = value ^ (value >> 7);
    }
}

/* The compiler cannot forward the first store, since b may be the same buffer. */
PATTERN_WITH(read_back, uint)
{
    int x = get_global_id(0);
    if (x < w * h) {
        out[o + x] = a[i + x] + k;
        b[x] = x;
        out[o + x] = out[o + x] * 25 + 1;
    }
}

PATTERN(read_next)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = a[i + x] + (x + 1 < w * h ? 3 * a[i + x + 1] : k);
}

/* It does not commute, so any other order of the terms gives another result. */
static uint fold(global const uint *terms, int first, int end, int stride)
{
    uint sum = 0;
    for (int x = first; x < end; x += stride)
        sum = sum * 3 + terms[x];
    return sum;
}

#ifdef __OPENCL_VERSION__
#define FOR_OWN_LANES int lane = get_local_id(0);
#else
/* In the model, a group's first work-item does the work of all. */
#define FOR_OWN_LANES for (int lane = 0; get_local_id(0) == 0 && lane < get_local_size(0); lane++)
#endif

/* Lane n folds the terms from first + n, and then the group folds its lanes as a tree. */
static void fold_group(global uint *sums, global const uint *terms, local uint *part, int first,
                       int end, int stride)
{
    int lanes = get_local_size(0);
    FOR_OWN_LANES
    {
        part[lane] = fold(terms, first + lane, end, stride);
    }
    for (int distance = 32; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_OWN_LANES
        {
            if (lane < distance && lane + distance < lanes)
                part[lane] = part[lane] * 5 + part[lane + distance];
        }
    }
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = part[0];
}

PATTERN(stride_sum)
{
    local uint part[64];
    fold_group(out + o, a + i, part, get_group_id(0) * get_local_size(0), w * h,
               get_global_size(0));
}

PATTERN(blocked_sum)
{
    local uint part[64];
    int groups = get_num_groups(0);
    int length = (w * h + groups - 1) / groups;
    int first = get_group_id(0) * length;
    fold_group(out + o, a + i, part, first, min(first + length, w * h), get_local_size(0));
}

static uint clamped(global const uint *image, int x, int y, int w, int h)
{
    return image[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)];
}

/* Groups have at most 16 x 8 work-items. */
PATTERN(halo_stencil)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
#ifdef __OPENCL_VERSION__
    local uint tile[8 + 2][16 + 2];
    int column = get_local_id(0), columns = get_local_size(0);
    int row = get_local_id(1), rows = get_local_size(1);
    for (int v = row; v < rows + 2; v += rows) {
        for (int u = column; u < columns + 2; u += columns)
            tile[v][u] = clamped(a + i, x - column + u - 1, y - row + v - 1, w, h);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#define NEIGHBOUR(dx, dy) tile[row + 1 + (dy)][column + 1 + (dx)]
#else
#define NEIGHBOUR(dx, dy) clamped(a + i, x + (dx), y + (dy), w, h)
#endif
    if (x < w && y < h)
        out[o + y * w + x] =
            NEIGHBOUR(0, 0) + 3 * NEIGHBOUR(-1, -1) + 5 * NEIGHBOUR(1, 0) + 7 * NEIGHBOUR(0, 1);
}

/* From w x h to w / 2 x h / 2. */
PATTERN(downsample)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int c = i + 2 * y * w + 2 * x;
    if (x < w / 2 && y < h / 2)
        out[o + y * (w / 2) + x] = a[c] + 3 * a[c + 1] + 5 * a[c + w] + 7 * a[c + w + 1];
}

/* From w / 2 x h / 2 to w x h. */
PATTERN(upsample)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < w && y < h)
        out[o + y * w + x] = clamped(a + i, x / 2, y / 2, w / 2, h / 2) * 27 + b[y * w + x];
}

/* ---- Kernels for indirect.c. In all but the first, b holds indices below n ---- */

/* Indices within two rows of x + k, which wrap around at the end. */
PATTERN(make_indices)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = (x + k + (a[i + x] % (2 * w))) % (w * h);
}

PATTERN(gather_near)
{
    int x = get_global_id(0);
    if (x < w * h)
        out[o + x] = a[i + b[x]];
}

PATTERN(gather_rows)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < w && y < h)
        out[o + y * w + x] = a[i + b[y * w + x]] * 3 + a[i + y * w + x];
}

/* A row of a sparse matrix, whose ends and whose columns are all in b. */
PATTERN(sparse_row)
{
    int x = get_global_id(0);
    if (x >= w * h - 1)
        return;
    uint sum = x;
    for (uint entry = b[x]; entry < b[x + 1]; entry++)
        sum = sum * 3 + a[i + b[entry]];
    out[o + x] = sum;
}

PATTERN(skip_some)
{
    int x = get_global_id(0);
    if (x >= w * h)
        return;
    int index = (int)b[x];
    if (index >= w && index != 2 * w)
        out[o + x] = a[i + index] + 1;
}

PATTERN(scatter_add)
{
    int x = get_global_id(0);
    if (x < w * h)
        atomic_add(&out[o + b[x]], a[i + x]);
}

PATTERN(tally_bits)
{
    int x = get_global_id(0);
    if (x < w * h)
        atomic_xor(&out[o + a[i + x] % w], x);
}

/* Two values go from one iteration to the next, and each work-item has a result. */
PATTERN(running_sums)
{
    uint sum = k;
    uchar last = 1;
    for (int x = get_global_id(0); x < w * h; x += get_global_size(0)) {
        sum = sum * 31 + a[i + x] + last;
        last ^= sum >> 8;
    }
    if (get_global_id(0) < w * h)
        out[o + get_global_id(0)] = sum;
}

PATTERN(storing_sum)
{
    uint sum = 0;
    for (int x = get_global_id(0); x < w * h; x += get_global_size(0))
        out[o + x] = sum = sum * 7 + a[i + x];
}
/* NOLINTEND(misc-unused-parameters) */
