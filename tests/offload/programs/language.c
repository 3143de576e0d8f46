/* Where C and OpenCL C differ. Every nest runs once, on the device. */
/* NOLINTBEGIN(bugprone-narrowing-conversions,performance-type-promotion-in-math-fn) */
#include "show.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#define COUNT (20 + 4)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define size 3 /* a name that the generated code uses too */

enum colour { RED = 2, BLUE = 7 };
typedef float real;

static real a[COUNT], b[COUNT], c[COUNT];
static long long wide[COUNT];
static const float time[3] = {1, 2, 4}; /* a name from a header that the generated code includes */

static int clamp(int value, int most)
{
    return value < 0 ? 0 : MIN(value, most);
}

static void keywords(int kernel, const float *global, float *local, float half, bool constant)
{
#pragma streamocl kernel
    for (int uint = 0; uint < kernel; uint++) {
        float float4 = global[uint] * half, M_PI_F = 3;
        {
            float half = float4 + M_PI_F;
            local[uint] = constant ? half : - -float4;
        }
    }
}

static void arithmetic(char *text, enum colour colour)
{
#pragma streamocl kernel
    for (int i = 0; i < COUNT; i++) {
        c[i] = a[i] / 7 * (b[i] / 3) + c[i] / 11; /* not contracted */
        c[i] += sqrt(fabsf(a[i])) + fmaxf(b[i], 0.1) + (a[i] ? 1e-3f : fmin(-INFINITY, i) < 0);
        wide[i] = (abs(i - 9) - 20) / 3 + (text[i] >> 1) * 0x100000000LL + (INT_MIN + i) % BLUE;
        wide[i] += sizeof(real) * colour + '\xff' + clamp(a[i], 9) + (-1 < 1u) + size;
        text[i] += 200;
    }
}

static void control(int n, const float *in, float *out)
{
#pragma streamocl kernel
    for (int i = n - 1; i >= 0; i -= 2) {
        float weights[3] = {0.5f, in[i]};
        int steps = 0;
        *(out + i) = in[i > 0 ? i - 1 : 0] + in[MIN(i + 1, n - 1)];
        if (in[i] > 30)
            continue;
        for (int k = 0, left = in[i]; k < 3; k++, left /= 2) {
            if (left == 0)
                break;
            out[i] += weights[k];
        }
        do
            steps++;
        while (steps * steps < in[i]);
        out[i] += steps;
    }
}

static void unsigned_counters(size_t rows, unsigned width, float *out)
{
#pragma streamocl kernel
    for (size_t i = 1; i < rows * width - 1; i++)
        out[i] = a[i - 1] + i;
#pragma streamocl kernel
    for (unsigned y = 0; y < rows; y++)
        for (unsigned char x = 0; x != width; x++)
            out[y * width + width - 1 - x] += x;
}

static void counters_afterwards(int rows, int columns, float (*out)[6])
{
    int i = -1;
    int j = -1;
#pragma streamocl kernel
    for (i = 0; i < rows; i += 2)
        for (j = i; j < columns; j++)
            out[i][j] = (float)j;
    printf("%d %d\n", i, j);
}

static void clauses(int n, const int *starts, float **rows, float *out)
{
#pragma streamocl kernel data(out[0 : n], rows[0 : 4][0 : 6], starts[0 : n + 1])
    for (int i = 0; i < n; i++)
        for (int k = starts[i]; k < starts[i + 1]; k++)
            if (rows[k / 6][k % 6] > 0)
                out[i] += rows[i][1] + a[k] * time[k % 3];
}

int main(void)
{
    char text[COUNT];
    FILL(a, COUNT);
    FILL(b, COUNT);
    FILL(text, COUNT);
    keywords(COUNT, a, c, 0.3f, true);
    SHOW(c);
    arithmetic(text, RED);
    SHOW(c), SHOW(wide), SHOW(text);
    control(COUNT, a, c);
    SHOW(c);
    unsigned_counters(4, 6, c);
    SHOW(c);
    counters_afterwards(3, 5, (void *)c);
    clauses(4, (int[]){0, 3, 3, 11, 24}, (float *[]){b, b + 6, b + 12, b + 18}, c);
    SHOW(c);
}
/* NOLINTEND(bugprone-narrowing-conversions,performance-type-promotion-in-math-fn) */
