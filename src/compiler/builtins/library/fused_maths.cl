/* The functions that kernels call most, for processors with a fused multiply-add.
 *
 * SLEEF's are within 1 ulp, where OpenCL asks for 3 to 16, and a call spills every SIMD register.
 * These are inlined instead. */
#ifndef BITS
#include "polynomials.cl"
#define BITS 32
#include "fused_maths.cl"
#undef BITS
#define BITS 64
#include "fused_maths.cl"
#else
#include "real.cl"

/* Adding this rounds a small number to an integer, and leaves that in the low bits of the sum. */
#define ROUNDER (R(1.5) * power_of_two(FRACTION_BITS))

#define POLYNOMIAL(terms, x) TYPED(horner)(terms, sizeof(terms) / sizeof(real), x)

INLINE real TYPED(horner)(constant real *terms, int count, real x)
{
    real sum = terms[count - 1];
#pragma unroll
    for (int i = count - 2; i >= 0; i--)
        sum = fma(sum, x, terms[i]);
    return sum;
}

/* Unlike clamp(), this keeps a NaN. */
INLINE real TYPED(limit)(real x, real low, real high)
{
    x = low > x ? low : x;
    return high < x ? high : x;
}

#include "fused_exponential.cl"
#include "fused_logarithm.cl"
#include "fused_trigonometry.cl"
#endif
