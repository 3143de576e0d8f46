/* Other directives around a nest. Only those that are about the loop itself may stay with it. */
#include "show.h"

#define PARALLEL _Pragma("omp parallel for")

static int a[64];

static void by_one_thread(void)
{
#pragma omp parallel num_threads(3)
    {
#pragma omp single
#pragma streamocl kernel
        for (int i = 0; i < 64; i++)
            a[i] += i;
    }
}

static void instead_of_threads(void)
{
#pragma streamocl kernel
#ifdef _OPENMP
#pragma omp parallel for
#endif
    for (int i = 0; i < 64; i++)
        a[i] *= 3;
#pragma streamocl kernel
#pragma omp parallel for num_threads(2) schedule(static) default(none) shared(a)                   \
    proc_bind(spread) if (1)
    /* A comment comes between. */
    for (int i = 0; i < 64; i++)
        a[i] -= 7;
#pragma streamocl kernel
    PARALLEL
#ifdef UNDEFINED
    for (int i = 0; i < 32; i++)
#else
    for (int i = 0; i < 64; i++)
#endif
        a[i] ^= 5;
}

static void with_hints(void)
{
#pragma STDC FP_CONTRACT OFF
#pragma streamocl kernel
    for (int i = 0; i < 64; i++)
        a[i] += 2;
#pragma GCC unroll 4
    /* The fetch goes before the hint. */
    for (int i = 1; i < a[0] % 8 + 20; i++)
        a[i] += a[i - 1];
}

int main(void)
{
    by_one_thread();
    instead_of_threads();
    with_hints();
    SHOW(a);
}
