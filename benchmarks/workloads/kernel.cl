#define GROUP 256

kernel void convolve(global const float *in, global float *out, constant float *weights, int n,
                     int radius)
{
    int x = get_global_id(0), y = get_global_id(1), side = 2 * radius + 1;
    if (x >= n || y >= n)
        return;
    float sum = 0;
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i++)
            sum += weights[j * side + i] * in[(y + j) * (n + 2 * radius) + x + i];
    out[y * n + x] = sum;
}

/* An inclusive prefix sum of each work-group's elements, by doubling. */
kernel void scan(global const uint *in, global uint *out, int n)
{
    local uint sums[GROUP];
    int i = get_global_id(0), t = get_local_id(0);
    sums[t] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = 1; distance < GROUP; distance *= 2) {
        uint earlier = t >= distance ? sums[t - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[t] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        out[i] = sums[t];
}

kernel void transpose(global const float *in, global float *out, int n)
{
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (left + x < n && top + y < n)
        tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < n && left + y < n)
        out[(left + y) * n + top + x] = tile[x][y];
}

kernel void histogram(global const uchar *in, global uint *bins, int n)
{
    local uint counts[GROUP];
    int t = get_local_id(0);
    counts[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[t], counts[t]);
}

/* The assignment step of k-means. Points are stored feature by feature. */
kernel void assign(global const float *points, global const float *centres, global uint *nearest,
                   int n, int centre_count, int features)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float least = INFINITY;
    int best = 0;
    for (int c = 0; c < centre_count; c++) {
        float squares = 0;
        for (int f = 0; f < features; f++) {
            float difference = points[f * n + i] - centres[c * features + f];
            squares += difference * difference;
        }
        if (squares < least) {
            least = squares;
            best = c;
        }
    }
    nearest[i] = best;
}

float normal_cdf(float x)
{
    return 0.5f * erfc(-x * M_SQRT1_2_F);
}

/* Black and Scholes's prices of European options. */
kernel void price(global const float *spots, global const float *strikes, global const float *years,
                  global float *calls, global float *puts, float rate, float volatility)
{
    size_t i = get_global_id(0);
    float spot = 5 + 25 * spots[i], strike = 5 + 25 * strikes[i], time = 0.25f + 5 * years[i];
    float spread = volatility * sqrt(time);
    float d = (log(spot / strike) + rate * time) / spread + 0.5f * spread;
    float discounted = strike * exp(-rate * time);
    calls[i] = spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
    puts[i] = calls[i] + discounted - spot;
}

/* The SHA-1 digest of each four-byte message. */
kernel void sha1(global const uint *messages, global uint *digests)
{
    size_t i = get_global_id(0);
    const uint start[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    uint w[16] = {messages[i], 0x80000000, [15] = 32};
    uint a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t & 15] =
                rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
        uint mixed = t < 20   ? bitselect(d, c, b) + 0x5a827999
                     : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                     : t < 60 ? bitselect(b, c, b ^ d) + 0x8f1bbcdc
                              : (b ^ c ^ d) + 0xca62c1d6;
        uint next = rotate(a, 5u) + mixed + e + w[t & 15];
        e = d;
        d = c;
        c = rotate(b, 30u);
        b = a;
        a = next;
    }
    uint end[5] = {a, b, c, d, e};
    for (int k = 0; k < 5; k++)
        digests[5 * i + k] = start[k] + end[k];
}

/* One step of a bitonic sorting network: compares the keys that are `distance` apart. */
kernel void exchange(global uint *keys, uint run, uint distance)
{
    uint i = get_global_id(0);
    uint low = 2 * i - (i & (distance - 1));
    uint a = keys[low], b = keys[low + distance];
    if ((a > b) == ((low & run) == 0)) {
        keys[low] = b;
        keys[low + distance] = a;
    }
}

/* Solves Kepler's equation E - e sin E = M by Newton's method. */
kernel void kepler(global const double *means, global const double *eccentricities,
                   global double *anomalies)
{
    size_t i = get_global_id(0);
    double mean = M_PI * means[i], e = 0.8 * eccentricities[i], anomaly = M_PI, step;
    do {
        step = (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
        anomaly -= step;
    } while (fabs(step) > 1e-10);
    anomalies[i] = anomaly;
}

/* Lays one RGBA picture over another, and brightens the result. */
kernel void composite(global const uchar4 *over, global const uchar4 *under, global uchar4 *out)
{
    size_t i = get_global_id(0);
    ushort4 top = convert_ushort4(over[i]), bottom = convert_ushort4(under[i]);
    ushort4 mixed = top * top.w + bottom * (ushort)(255 - top.w);
    out[i] = add_sat(convert_uchar4(mixed >> (ushort)8), (uchar4)(16));
}

/* Moves each record's eight fields as its own keys say. */
kernel void permute(global const float8 *in, global const uint8 *keys, global float8 *out)
{
    size_t i = get_global_id(0);
    out[i] = shuffle(in[i], keys[i]);
}

/* The two least of each record's eight fields, by a network on vector types. */
kernel void two_least(global const float8 *in, global float2 *out)
{
    float8 all = in[get_global_id(0)];
    float4 least = fmin(all.lo, all.hi), next = fmax(all.lo, all.hi);
    float2 lesser = fmin(least.lo, least.hi);
    float2 second = fmin(fmax(least.lo, least.hi), fmin(next.lo, next.hi));
    out[get_global_id(0)] = (float2)(fmin(lesser.x, lesser.y),
                                     fmin(fmax(lesser.x, lesser.y), fmin(second.x, second.y)));
}

/* Sums a picture along slanted lines, as tomography does. */
kernel void project(read_only image2d_t in, global float *out, int n, int angles)
{
    const sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n)
        return;
    float sum = 0;
    for (int a = 0; a < angles; a++)
        sum += read_imagef(in, linear, (float2)((x * a + y * (angles - a)) / 16.0f, a + 0.75f)).x;
    out[y * n + x] = sum;
}

kernel void transpose_directly(global const float *in, global float *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < n && y < n)
        out[y * n + x] = in[x * n + y];
}
