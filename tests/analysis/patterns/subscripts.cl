// Ways to write an address.

kernel void byte_pitch(global const uchar *src, int src_step, int src_offset, global uchar *dst,
                       int dst_step, int dst_offset, int rows, int cols)
{
    int x = get_global_id(0), y0 = get_global_id(1) * 4;
    if (x >= cols)
        return;
    int from = mad24(y0, src_step, mad24(x, 3, src_offset));
    int to = mad24(y0, dst_step, mad24(x, (int)sizeof(float), dst_offset));
    for (int y = y0, end = min(rows, y0 + 4); y < end; y++, from += src_step, to += dst_step)
        *(global float *)(dst + to) = src[from] + src[from + 1] + src[from + 2];
}
// launch byte_pitch 128x16 8x8 src_step=320 src_offset=7 dst_step=512 rows=60 cols=100
//   src: read exact [0,100)x[0,15)x[0,1): 7 + 3*x + 1280*y + 320*(0..3), 3 bytes, in [7,19187)
//   dst: write exact [0,100)x[0,15)x[0,1): 0 + 4*x + 2048*y + 512*(0..3), 4 bytes, in [0,30608)

kernel void split_id(global const float *in, global float *out, int w, int pitch)
{
    int i = get_global_id(0), x = i % w, y = i / w;
    out[y * w + x] = in[y * pitch + x];
}
// launch split_id 6000 8 w=100 pitch=128
//   in: read exact [0,6000)x[0,1)x[0,1): 0 + 4*x + 112*((x+0)/100), 4 bytes, in [0,30608)
//   out: write exact [0,6000)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,24000)

kernel void split_thrice(global float *out, uint w, uint h)
{
    uint i = get_global_id(0), z = i / (w * h), y = i % (w * h) / w, x = i % w;
    if (z > 0)
        out[(z * (h + 2) + y) * (w + 2) + x] = 0;
}
// launch split_thrice 6000 8 w=10 h=20
//   out: write exact [200,6000)x[0,1)x[0,1): 0 + 4*x + 8*((x+0)/10) + 96*((x+0)/200), 4 bytes, in [1056,31576)

kernel void from_groups(global float *out, global float *first)
{
    out[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 0;
    first[get_group_id(0)] = 0;
}
// launch from_groups 1024 64
//   out: write exact [0,1024)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,4096)
//   first: write exact [0,1024)x[0,1)x[0,1): 0 + 4*((x+0)/64), 4 bytes, in [0,64)

kernel void resample(global const float *fine, global const float *coarse, global float *out, int w)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = fine[(y << 1) * 2 * w + (x << 1 | 1)] + coarse[(y >> 1) * (w >> 1) + (x >> 1)];
}
// launch resample 100x60 4x4 w=100
//   fine: read exact [0,100)x[0,60)x[0,1): 4 + 8*x + 1600*y, 4 bytes, in [4,95200)
//   coarse: read exact [0,100)x[0,60)x[0,1): 0 + 4*((x+0)/2) + 200*((y+0)/2), 4 bytes, in [0,6000)
//   out: write exact [0,100)x[0,60)x[0,1): 0 + 4*x + 400*y, 4 bytes, in [0,24000)

kernel void rescale(global const float *in, global float *out, float scale, int w)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = in[convert_int_rtn((y + 0.5f) * scale) * w + x * 3 / 4];
}
// launch rescale 100x600 4x4 scale=0.3 w=100
//   in: read box [0,100)x[0,600)x[0,1): -804 + 4*x - 4*((x+0)/4) + 400*((y+0)/3) - 400*((y+0)/30) + 400*(0..3), 8 bytes, in [-400,72300)
//   out: write exact [0,100)x[0,600)x[0,1): 0 + 4*x + 400*y, 4 bytes, in [0,240000)

kernel void butterfly(global float *data, int distance)
{
    int i = get_global_id(0), partner = i ^ distance;
    data[i] = data[partner];
}
// launch butterfly 1024 64 distance=16
//   data: read exact [0,1024)x[0,1)x[0,1): 64 + 4*x - 128*((x+0)/16) + 256*((x+0)/32), 4 bytes, in [-64,4160)
//   data: write exact [0,1024)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,4096)

kernel void reversed(global const short *in, global short *out, ulong n)
{
    out[n - 1 - get_global_id(0)] = in[get_global_id(0)];
}
// launch reversed 1000 8 n=1000
//   in: read exact [0,1000)x[0,1)x[0,1): 0 + 2*x, 2 bytes, in [0,2000)
//   out: write exact [0,1000)x[0,1)x[0,1): 1998 - 2*x, 2 bytes, in [0,2000)

typedef struct {
    float mass;
    int unused;
    float2 speed;
} particle;
kernel void fields(global const particle *in, global particle *copy, global float *out)
{
    size_t i = get_global_id(0);
    copy[i] = in[i + 1];
    vstore3(vload3(i, out + 3000) * in[i].speed.y, i, out);
}
// launch fields 100 4
//   in: read exact [0,100)x[0,1)x[0,1): 8 + 16*x, 24 bytes, in [8,1616)
//   copy: write exact [0,100)x[0,1)x[0,1): 0 + 16*x, 16 bytes, in [0,1600)
//   out: write exact [0,100)x[0,1)x[0,1): 0 + 12*x, 12 bytes, in [0,1200)
//   out: read exact [0,100)x[0,1)x[0,1): 12000 + 12*x, 12 bytes, in [12000,13200)

typedef struct {
    int pitch, margin;
} layout;
kernel void packed_arguments(global float *out, layout shape, int2 size)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1)) + shape.margin;
    if (all(at < size))
        out[at.y * shape.pitch + at.x] = 0;
}
// launch packed_arguments 64x64 8x8 shape=70,2 size=60,50
//   out: write exact [0,58)x[0,48)x[0,1): 568 + 4*x + 280*y, 4 bytes, in [568,13960)

kernel void choose_buffer(global float *low, global float *high, int n, int flip)
{
    int i = get_global_id(0);
    *((i < n) != flip ? low + i : high + (i - n)) = 0;
}
// launch choose_buffer 100 4 n=30 flip=0
//   low: write exact [0,30)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,120)
//   high: write exact [30,100)x[0,1)x[0,1): -120 + 4*x, 4 bytes, in [0,280)

kernel void choose_by_data(global const int *flag, global const float *in, global float *out)
{
    int i = get_global_id(0);
    if (flag[i] > 0)
        out[i] = in[flag[i] & 1 ? i : i + 1];
}
// launch choose_by_data 100 4
//   flag: read exact [0,100)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,400)
//   in: read box [0,100)x[0,1)x[0,1): 0 + 4*x, 8 bytes, in [0,404)
//   out: write exact [0,100)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,400)

constant int offsets[] = {-2, 0, 3};
kernel void offset_table(global const float *in, global float *out)
{
    int i = get_global_id(0) + 2;
    for (int k = 0; k < 3; k++)
        out[i] += in[i + offsets[k]];
}
// launch offset_table 100 4
//   in: read box [0,100)x[0,1)x[0,1): 0 + 4*x, 24 bytes, in [0,420)
//   out: update exact [0,100)x[0,1)x[0,1): 8 + 4*x, 4 bytes, in [8,408)

kernel void indirect(global const int *index, global const float *any, global const float *bounded,
                     global int *bins, int n)
{
    int j = index[get_global_id(0)];
    if (any[j] > 0 && j >= 0 && j < n && bounded[j] > 0)
        atomic_inc(&bins[j & 15]);
}
// launch indirect 100 4 n=50
//   index: read exact [0,100)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,400)
//   any: read whole [0,100)x[0,1)x[0,1)
//   bounded: read interval [0,100)x[0,1)x[0,1): 0, 200 bytes, in [0,200)
//   bins: atomic interval [0,100)x[0,1)x[0,1): 0, 64 bytes, in [0,64)

kernel void not_linear(global const int *shift, global float *near, global float *product,
                       global float *doubling, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    near[x + 8 + clamp(shift[x], -8, 8)] = 0;
    product[x * y] = 0;
    for (int s = 1; s < n; s *= 2)
        doubling[x + s] = 0;
}
// launch not_linear 100x10 4x1 n=64
//   shift: read exact [0,100)x[0,10)x[0,1): 0 + 4*x, 4 bytes, in [0,400)
//   near: write box [0,100)x[0,10)x[0,1): 0 + 4*x, 68 bytes, in [0,464)
//   product: write interval [0,100)x[0,10)x[0,1): 0, 3568 bytes, in [0,3568)
//   doubling: write whole [0,100)x[0,10)x[0,1)

kernel void overflowing(global float *out, int factor)
{
    out[(uchar)(get_global_id(0) + 200)] = 0;
    out[1000 + (((int)get_global_id(0) * factor) >> 28)] = 0;
}
// launch overflowing 100 4 factor=1103515245
//   out: write exact [0,56)x[0,1)x[0,1): 800 + 4*x, 4 bytes, in [800,1024)
//   out: write exact [56,100)x[0,1)x[0,1): -224 + 4*x, 4 bytes, in [0,176)
//   out: write interval [0,100)x[0,1)x[0,1): 3968, 64 bytes, in [3968,4032)

kernel void through_an_integer(global float *a, global float *b)
{
    *(global float *)((size_t)a + 4 * get_global_id(0)) = 0;
}
// launch through_an_integer 100 4
//   a: write whole [0,100)x[0,1)x[0,1)
//   b: write whole [0,100)x[0,1)x[0,1)
//   (any memory): write whole [0,100)x[0,1)x[0,1)

kernel void counted_bits(global float *out, global float *table, uint n)
{
    uint i = get_global_id(0);
    out[(i << (31 - clz(n))) + popcount(n)] = table[popcount(i)];
}
// launch counted_bits 64 8 n=13
//   out: write exact [0,64)x[0,1)x[0,1): 12 + 32*x, 4 bytes, in [12,2032)
//   table: read interval [0,64)x[0,1)x[0,1): 0, 132 bytes, in [0,132)
