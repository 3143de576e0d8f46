/* Calls for which the host must run the nest. Only the first two of main()'s are for the device. */
#include "show.h"

static float a[64];
static int limit;

static void add(int n, const float *in, float *out)
{
    int i = 7;
#pragma streamocl kernel
    for (i = 0; i < n; i++)
        out[i] = in[i] + 1;
    printf("%d\n", i);
}

static void rows(int height, int width, int pitch, float *out)
{
#pragma streamocl kernel
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            out[y * pitch + x] = out[y * pitch + x] * 2 + (float)y;
}

static void wrap(unsigned start, float *out)
{
#pragma streamocl kernel
    for (unsigned i = start; i != 8; i++)
        out[i + 4] = 1;
}

static void lower_limit(int *through, float *out)
{
#pragma streamocl kernel
    for (int i = 0; i < limit; i++) {
        out[i] = 5;
        if (i == 0)
            *through = 3;
    }
}

static void scattered_rows(float **out)
{
#pragma streamocl kernel data(out[0 : 3][0 : 4])
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 4; x++)
            out[y][x] += (float)x;
}

static void declared(int n, int count, const float *in, float out[n])
{
#pragma streamocl kernel
    for (int i = 0; i < count; i++)
        if (in[i] > 0 && in[i] < 10)
            out[i] = 7;
}

int main(void)
{
    FILL(a, 64);
    add(32, a, a + 32);
    declared(32, 32, a, a + 32);
    declared(16, 32, (float[32]){1}, a + 48);
    add(32, a, a + 1);
    add(0, NULL, NULL);
    add(-5, NULL, NULL);
    SHOW(a);
    rows(4, 8, 5, a);
    rows(4, 8, 0, a);
    SHOW(a);
    limit = 20;
    lower_limit(&limit, a);
    scattered_rows((float *[]){a + 20, a, a + 1});
    wrap(-4u, a);
    SHOW(a);
}
