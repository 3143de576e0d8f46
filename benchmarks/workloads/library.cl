#define GROUP 256 /* of the sums */
#define TILE 16   /* the side of a work-group of blur */

/* A grid-stride loop over `count` elements or vectors, as array libraries generate them. */
#define ELEMENTWISE(name, type, result)                                                            \
    kernel void name(global const type *xs, global const type *ys, global type *out, int count)    \
    {                                                                                              \
        for (int i = get_global_id(0); i < count; i += get_global_size(0)) {                       \
            type x = xs[i], y = ys[i];                                                             \
            out[i] = result;                                                                       \
        }                                                                                          \
    }

ELEMENTWISE(add, float, x + y)
ELEMENTWISE(subtract, float2, x - y)
ELEMENTWISE(multiply, float4, (x * y))
ELEMENTWISE(divide, float8, x / y)
ELEMENTWISE(average, float, 0.5f * (x + y))
ELEMENTWISE(gap, float2, fabs(x - y))
ELEMENTWISE(screen, float4, x + y - x * y)
ELEMENTWISE(greater, float8, fmax(x, y))

kernel void rescale(global float4 *xs, float factor, float offset, int count)
{
    for (int i = get_global_id(0); i < count; i += get_global_size(0))
        xs[i] = factor * xs[i] + offset;
}

/* Leaves one sum for each work-group. */
kernel void sum(global const float *xs, global float *sums, int count)
{
    local float partial[GROUP];
    int t = get_local_id(0);
    float own = 0;
    for (int i = get_global_id(0); i < count; i += get_global_size(0))
        own += xs[i];
    partial[t] = own;
    for (int active = GROUP / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < active)
            partial[t] += partial[t + active];
    }
    if (t == 0)
        sums[get_group_id(0)] = partial[0];
}

/* ---- bloom: `n` is the side of the image that a kernel writes ---- */

kernel void highlights(global const float *in, global float *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < n && y < n)
        out[y * n + x] = fmax(in[y * n + x] - 0.5f, 0.0f);
}

kernel void halve(global const float *in, global float *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1), top = 4 * y * n + 2 * x, bottom = top + 2 * n;
    if (x < n && y < n)
        out[y * n + x] = 0.25f * (in[top] + in[top + 1] + in[bottom] + in[bottom + 1]);
}

/* A 3 x 3 binomial filter. The work-group first stages its pixels and their halo. */
kernel void blur(global const float *in, global float *out, int n)
{
    local float staged[TILE + 2][TILE + 2];
    int column = get_local_id(0), row = get_local_id(1);
    int left = get_group_id(0) * TILE - 1, top = get_group_id(1) * TILE - 1;
    for (int j = row; j < TILE + 2; j += TILE)
        for (int i = column; i < TILE + 2; i += TILE)
            staged[j][i] = in[clamp(top + j, 0, n - 1) * n + clamp(left + i, 0, n - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    float across[3];
    for (int j = 0; j < 3; j++)
        across[j] =
            staged[row + j][column] + 2 * staged[row + j][column + 1] + staged[row + j][column + 2];
    int x = get_global_id(0), y = get_global_id(1);
    if (x < n && y < n)
        out[y * n + x] = (across[0] + 2 * across[1] + across[2]) / 16;
}

/* Doubles the side. A pixel between those of the input is their mean. */
kernel void enlarge(global const float *in, global float *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1), side = n / 2;
    if (x >= n || y >= n)
        return;
    int left = x / 2, right = min((x + 1) / 2, side - 1);
    int top = y / 2 * side, bottom = min((y + 1) / 2, side - 1) * side;
    out[y * n + x] =
        0.25f * (in[top + left] + in[top + right] + in[bottom + left] + in[bottom + right]);
}
