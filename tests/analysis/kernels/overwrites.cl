// Each "// stores KERNEL LAUNCH : BEGIN END" says that the launch overwrites those bytes of `out`,
// and neither the byte before nor the byte after. "// spares" says that it is not certain to.

kernel void guarded(global float *out, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = 1;
}
// stores guarded 1024 64 n=1000 : 0 4000
// stores guarded 512 64 n=1000 : 0 2048
// spares guarded 1024 64 n=-1 : 0 1

kernel void sized(global float *out, ulong n)
{
    size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    out[i] = 1;
}
// stores sized 1024 64 n=1000 : 0 4000

kernel void volume(global float *out, int w, int h, int d, int pitch)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < w && y < h && z < d)
        out[(z * h + y) * pitch + x] = 1;
}
// stores volume 4096x4096 16x16 w=4090 h=4000 d=1 pitch=4090 : 0 65440000
// stores volume 64x32x16 8x8x2 w=60 h=30 d=15 pitch=60 : 0 108000
// stores volume 64x32x16 8x8x2 w=60 h=30 d=15 pitch=61 : 244 484

kernel void staged(global float *out, int w, int h)
{
    int x = get_global_id(0), y = get_global_id(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < w && y < h)
        out[y * w + x] = 1;
}
// stores staged 64x64 8x8 w=64 h=64 : 0 16384
// stores staged 64x64 8x8 w=61 h=59 : 0 14396

kernel void leaders(global float *out)
{
    if (get_local_id(0) == 0)
        out[get_group_id(0)] = 1;
}
// stores leaders 1024 64 : 0 64

kernel void border(global const float *in, global float *out, int w, int h)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x == 0 || y == 0 || x == w - 1 || y == h - 1)
        out[y * w + x] = 0;
    else
        out[y * w + x] = in[y * w + x - 1];
}
// stores border 1000x600 4x4 w=1000 h=600 : 0 2400000

kernel void shell(global const float *in, global float *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), c = (z * n + y) * n + x;
    if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1)
        out[c] = in[c - 1];
    else if (x < n)
        out[(z * n + y) * n + max(x, 0)] = 0;
}
// stores shell 104x100x100 4x4x4 n=100 : 0 4000000

kernel void both_arms(global const int *in, global int *out, global int *other)
{
    int i = get_global_id(0);
    if (in[i] > 0) {
        out[i] = 1;
        atomic_inc(other);
    } else {
        out[i] = 2;
        atomic_dec(other + 1);
    }
}
// stores both_arms 100 4 : 0 400

kernel void arms_differ(global const int *in, global int *out, int n)
{
    int i = get_global_id(0);
    if (in[i] > 0)
        out[i] = 1;
    else
        out[n - 1 - i] = 2;
}
// spares arms_differ 100 4 n=100 : 0 4

kernel void vectors(global float4 *out)
{
    out[get_global_id(0)] = 1;
}
// stores vectors 100 4 : 0 1600

kernel void packed(global float *out)
{
    vstore3((float3)1, get_global_id(0), out);
}
// stores packed 100 4 : 0 1200

kernel void padded(global const float *in, global float3 *out)
{
    out[get_global_id(0)] = vload3(get_global_id(0), in);
}
// spares padded 100 4 : 12 16

kernel void halves(global short *out, int gap)
{
    out[2 * get_global_id(0)] = 1;
    out[2 * get_global_id(0) + gap] = 2;
}
// stores halves 100 4 gap=1 : 0 400
// stores halves 100 4 gap=3 : 4 400

kernel void split(global float *out, int w)
{
    int i = get_global_id(0);
    out[i / w * w + i % w] = 1;
}
// stores split 6000 8 w=100 : 0 24000

kernel void rows(global float *out, int n, int w)
{
    for (int k = 0; k < n; k++)
        out[get_global_id(0) * w + k] = 1;
}
// stores rows 16 4 n=10 w=10 : 0 640
// spares rows 16 4 n=0 w=10 : 0 1

kernel void after_search(global const int *in, global int *out)
{
    int k = 0;
    while (in[k] != 0)
        k++;
    out[get_global_id(0)] = k;
}
// stores after_search 100 4 : 0 400

kernel void strided(global float *out, long n)
{
    int size = get_global_size(0);
    for (long i = get_local_size(0) * get_group_id(0) + get_local_id(0); i < n; i += size)
        out[i] = 1;
}
// stores strided 64 16 n=1000 : 0 4000

kernel void masked(global const int *in, global int *out)
{
    if (in[get_global_id(0)])
        out[get_global_id(0)] = 1;
}
// spares masked 100 4 : 0 1

kernel void by_floats(global int *out, float limit)
{
    if (get_global_id(0) < limit)
        out[get_global_id(0)] = 1;
}
// spares by_floats 100 4 limit=50.0 : 200 201

kernel void returns_in_loop(global const int *in, global int *out, int n)
{
    for (int k = 0; k < n; k++)
        if (in[k] == 0)
            return;
    out[get_global_id(0)] = 1;
}
// spares returns_in_loop 100 4 n=5 : 0 1

kernel void breaks(global const int *in, global int *out, int n)
{
    for (int k = 0; k < n; k++) {
        out[k] = 1;
        if (in[k] == 0)
            break;
    }
}
// stores breaks 1 1 n=50 : 0 4

kernel void chooses(global const int *in, global int *out, global int *other)
{
    (in[0] ? out : other)[get_global_id(0)] = 1;
}
// spares chooses 100 4 : 0 1

kernel void exchanges(global int *out)
{
    atomic_cmpxchg(out + get_global_id(0), 0, 1);
}
// spares exchanges 100 4 : 0 1

kernel void narrow_index(global char *out)
{
    out[(uchar)get_global_id(0)] = 1;
}
// stores narrow_index 500 4 : 0 256

kernel void narrow_counter(global char *out, uchar last)
{
    for (uchar k = 100; k != last; k++)
        out[k] = 1;
}
// stores narrow_counter 1 1 last=105 : 100 105
// spares narrow_counter 1 1 last=4 : 256 257

kernel void never_odd(global char *out, int n)
{
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (2 * (int)get_global_id(0) == n)
        out[get_group_id(0)] = 1;
}
// spares never_odd 16 4 n=13 : 1 2

kernel void overflows(global char *out, int start)
{
    int i = get_global_id(0);
    if ((int)((uint)start + i) > 0)
        out[i] = 1;
}
// stores overflows 100 4 start=1 : 0 100
// spares overflows 100 4 start=2147483600 : 48 49

// Each of the two limits on j can be met, but both only if w > 0.
kernel void squeezed(global int *out, int w)
{
    int i = get_global_id(0);
    for (int j = 0; j < i; j++)
        if (j + w >= i)
            out[i] = j;
}
// spares squeezed 4096 64 w=0 : 8 16376
