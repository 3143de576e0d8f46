// Loop bounds.

kernel void product(global const float *a, global const float *b, global float *c, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    for (int k = 0; k < n; k++)
        c[y * n + x] += a[y * n + k] * b[k * n + x];
}
// launch product 40x40 8x8 n=40
//   a: read exact [0,40)x[0,40)x[0,1): 0 + 160*y, 160 bytes, in [0,6400)
//   b: read exact [0,40)x[0,40)x[0,1): 0 + 4*x + 160*(0..39), 4 bytes, in [0,6400)
//   c: update exact [0,40)x[0,40)x[0,1): 0 + 4*x + 160*y, 4 bytes, in [0,6400)

kernel void triangle(global float *a, int n)
{
    int i = get_global_id(0);
    for (int j = i; j < n; j++)
        a[i * n + j] = 0;
}
// launch triangle 40 8 n=40
//   a: write box [0,40)x[0,1)x[0,1): 0 + 160*x, 160 bytes, in [0,6400)

kernel void grid_stride(global float *out, long n)
{
    int size = get_global_size(0);
    for (long i = get_local_size(0) * get_group_id(0) + get_local_id(0); i < n; i += size)
        out[i] = 0;
}
// launch grid_stride 256 64 n=1000
//   out: write exact [0,256)x[0,1)x[0,1): 0 + 4*x + 1024*(0..3), 4 bytes, in [0,4000)

kernel void pointers(global int *rows, int w)
{
    global int *row = rows + get_global_id(0) * w;
    for (global int *p = row; p != row + w; p++)
        *p = 0;
}
// launch pointers 16 4 w=10
//   rows: write exact [0,16)x[0,1)x[0,1): 0 + 40*x, 40 bytes, in [0,640)

kernel void downwards(global int *out, uint n)
{
    uint k = n;
    do
        out[get_global_id(0) * 100 + k] = 0;
    while (--k > 4);
}
// launch downwards 16 4 n=10
//   out: write exact [0,16)x[0,1)x[0,1): 20 + 400*x, 24 bytes, in [20,6044)
// launch downwards 16 4 n=2
//   out: write exact [0,16)x[0,1)x[0,1): 8 + 400*x, 4 bytes, in [8,6012)

kernel void search(global const char *text, global int *found, int w)
{
    int row = get_global_id(0), k = 0;
    while (k < w && text[row * w + k] != 0)
        k++;
    found[row] = k;
}
// launch search 16 4 w=80
//   text: read exact [0,16)x[0,1)x[0,1): 0 + 80*x, 80 bytes, in [0,1280)
//   found: write exact [0,16)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,64)

kernel void unbounded(global const char *text, global int *found)
{
    size_t k = get_global_id(0);
    while (text[k] != 0)
        k++;
    found[get_global_id(0)] = k;
}
// launch unbounded 16 4
//   text: read whole [0,16)x[0,1)x[0,1)
//   found: write exact [0,16)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,64)

// No test of these three loops compares one induction variable with a limit; only Polly bounds
// them.
kernel void two_ends(global int *rows, int w)
{
    global int *row = rows + get_global_id(0) * 100;
    for (int i = 0, j = w - 1; i < j; i++, j--)
        row[i] = row[j];
}
// launch two_ends 16 4 w=20
//   rows: write exact [0,16)x[0,1)x[0,1): 0 + 400*x, 40 bytes, in [0,6040)
//   rows: read exact [0,16)x[0,1)x[0,1): 40 + 400*x, 40 bytes, in [40,6080)

kernel void either_limit(global int *out, int n, int m)
{
    for (int k = 0; k < n || k < m; k++)
        out[get_global_id(0) * 100 + k] = 0;
}
// launch either_limit 16 4 n=5 m=9
//   out: write exact [0,16)x[0,1)x[0,1): 0 + 400*x, 36 bytes, in [0,6036)

kernel void exits_on_branches(global int *out, int n, int m)
{
    int i = get_global_id(0);
    for (int k = 0;; k++)
        if (i < 8) {
            if (k >= n)
                break;
            out[i * 100 + k] = 0;
        } else {
            if (k >= m)
                break;
            out[i * 100 + 50 + k] = 1;
        }
}
// launch exits_on_branches 16 4 n=5 m=9
//   out: write exact [0,8)x[0,1)x[0,1): 0 + 400*x, 20 bytes, in [0,2820)
//   out: write exact [8,16)x[0,1)x[0,1): 200 + 400*x, 36 bytes, in [3400,6236)

// These two loops are unrolled, for neither index is an induction variable.
kernel void conditional_step(global uchar *out, int step, int rows)
{
    int y = get_global_id(1) * 4, at = mad24(y, step, (int)get_global_id(0));
    for (int k = 0; k < 4; k++)
        if (y < rows) {
            out[at] = 0;
            y++, at += step;
        }
}
// launch conditional_step 100x16 4x4 step=128 rows=60
//   out: write exact [0,100)x[0,15)x[0,1): 0 + 1*x + 512*y + 128*(0..3), 1 bytes, in [0,7652)

kernel void private_indices(global const float *in, global float *out)
{
    int at[3];
    for (int k = 0; k < 3; k++)
        at[k] = 3 * get_global_id(0) + k;
    for (int k = 0; k < 3; k++)
        out[get_global_id(0)] += in[at[k]];
}
// launch private_indices 100 4
//   in: read exact [0,100)x[0,1)x[0,1): 0 + 12*x, 12 bytes, in [0,1200)
//   out: update exact [0,100)x[0,1)x[0,1): 0 + 4*x, 4 bytes, in [0,400)

kernel void lattice_neighbours(global const uchar *flags, global uchar *out)
{
    uint n = get_global_id(0), at[27];
    for (uint k = 0; k < 27; k++)
        at[k] = n + k * k;
    for (uint k = 1; k < 27; k++)
        if (flags[at[k]] & 1)
            out[at[k]] = 2;
}
// launch lattice_neighbours 100000 4
//   flags: read box [0,100000)x[0,1)x[0,1): 1 + 1*x, 676 bytes, in [1,100676)
//   out: write box [0,100000)x[0,1)x[0,1): 1 + 1*x, 676 bytes, in [1,100676)

kernel void periodic_lattice(global uchar *flags)
{
    uint n = get_global_id(0), x = n % 64, y = n / 64 % 64, z = n / 4096, at[27];
    for (uint k = 0; k < 27; k++)
        at[k] =
            (x + 63 + k % 3) % 64 + (y + 63 + k / 3 % 3) % 64 * 64 + (z + 63 + k / 9) % 64 * 4096;
    for (uint k = 0; k < 27; k++)
        if (flags[at[k]] == 4)
            flags[at[k]] = 2;
}
// launch periodic_lattice 262144 64
//   flags: update box [253890,262144)x[0,1)x[0,1): -262206 + 1*x, 8317 bytes, in [0,4096)
//   flags: update box [0,262144)x[0,1)x[0,1): -8254 + 1*x, 16509 bytes, in [0,262144)
//   flags: update box [0,4096)x[0,1)x[0,1): 253890 + 1*x, 8317 bytes, in [258048,262144)
