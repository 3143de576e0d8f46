/* Names that mean something else in the generated code, or nothing where it stands. */
#ifndef stride /* the test gives it on the command line */
#define stride 1
#endif
#define rank 3
#define LENGTH (int)(sizeof weights / sizeof weights[0])
#define STEP(to, from)                                                                             \
    for (int i = 0; i < 16; i++)                                                                   \
    (to)[i] = twice((from)[15 - i])

int printf(const char *format, ...);

struct timespec {
    int ticks;
};

static int a[16], b[16];

static int getline(struct timespec now)
{
    return now.ticks;
}

static int twice(int value)
{
    return 2 * value;
}

int main(void)
{
#pragma streamocl kernel
    for (int i = 0; i < 16; i++) {
        const int weights[] = {1, stride, rank};
        for (int k = 0; k < LENGTH; k++)
            a[i] += weights[k] * i;
    }
#pragma streamocl kernel
    for (int i = 0; i < 16; i++) {
#define BIAS 5
        a[i] += BIAS;
#undef BIAS
    }
    /* clang-format off */
#pragma streamocl kernel data(a[0 : 16 \
    ])
    for (int t = 0; t < 2; t++) { STEP(b, a); STEP(a, b); }
    /* clang-format on */
    printf("%d %d\n", a[3], getline((struct timespec){b[4]}));
}
