/* Host code between nests. A device with memory of its own shows any fetch that is missing. */
#include "show.h"

#define PEEK(array)                                                                                \
    total += 1;                                                                                    \
    total += (array)[3]

static float a[16], b[16];
static int steps = 5;

static float touches(float *in, float *out)
{
    float total = 0;
    for (int t = 0; t < steps; t++) {
#pragma streamocl kernel
        for (int i = 0; i < 16; i++)
            out[i] = in[i] + (float)t;
        if (t == 1)
            total += out[2];
        else if (t == 2)
            in[5] = total;
#pragma streamocl kernel
        for (int i = 1; i < 15; i++)
            in[i] += out[i - 1] - out[i + 1];
    }
    return total + in[4];
}

static int jumps(int how)
{
    for (int t = 0; t < 4; t++) {
#pragma streamocl kernel
        for (int i = 0; i < 16; i++)
            a[i] += 1;
        if (t == 1 && how == 0)
            return t;
        if (t == 1 && how == 1)
            goto out;
        if (t == 1 && how == 2)
            break;
    }
    SHOW(a);
out:
    return (int)a[0];
}

static void tests_the_data(void)
{
    a[0] = 0;
    while (a[0] < 3)
#pragma streamocl kernel
        for (int i = 0; i < 16; i++)
            a[i] += 1;
}

static void reads_a_variable(void)
{
    float scale = 1;
    const float *factor = &scale;
#pragma streamocl kernel
    for (int t = 0; t < 3; t++) {
        for (int i = 0; i < 16; i++)
            b[i] = b[i] * *factor + a[t];
        scale += 1;
    }
}

static void swaps(float *from, float *to)
{
    int left = 3;
#pragma streamocl kernel
    while (left-- > 0) {
        for (int i = 0; i < 16; i++)
            to[i] = from[15 - i] + 1;
        float *old = from;
        from = to;
        to = old;
    }
}

static void has_a_local_array(void)
{
    for (int t = 0; t < 2; t++) {
        float scratch[16];
#pragma streamocl kernel
        for (int i = 0; i < 16; i++)
            scratch[i] = b[i] / 2;
#pragma streamocl kernel
        for (int i = 0; i < 16; i++)
            b[i] = scratch[15 - i];
    }
}

static float peeks_in_a_macro(void)
{
    float total = 0;
#pragma streamocl kernel
    for (int i = 0; i < 16; i++)
        a[i] -= b[i];
    PEEK(a);
    return total;
}

int main(void)
{
    FILL(a, 16);
    printf("%a\n", touches(a, b));
    for (int how = 0; how < 4; how++) {
        printf("%d\n", jumps(how));
        SHOW(a);
    }
    tests_the_data();
    reads_a_variable();
    swaps(a, b);
    has_a_local_array();
    printf("%a\n", peeks_in_a_macro());
    SHOW(a), SHOW(b);
}
