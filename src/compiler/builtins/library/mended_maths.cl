/* On a target without SLEEF, these stand in for those of libclc's functions that miss OpenCL's
 * bounds or its special values. */
#ifndef BITS
#define BITS 32
#include "mended_maths.cl"
#undef BITS
#define BITS 64
#include "mended_maths.cl"
#else
#include "real.cl"

/* The compiler finds libclc's own function by this name. */
#define LIBCLC(name) PASTE(libclc_##name, _f, BITS)
#define PURE __attribute__((const))
PURE real LIBCLC(asin)(real), LIBCLC(atan)(real), LIBCLC(erf)(real), LIBCLC(sin)(real);
PURE real LIBCLC(tan)(real), LIBCLC(erfc)(real), LIBCLC(lgamma)(real);

#if BITS == 64
#define KEEP_SIGN_OF_ZERO(name)                                                                    \
    real TYPED(name)(real x)                                                                       \
    {                                                                                              \
        return x == 0 ? x : LIBCLC(name)(x);                                                       \
    }

KEEP_SIGN_OF_ZERO(asin)
KEEP_SIGN_OF_ZERO(atan)
KEEP_SIGN_OF_ZERO(erf)
KEEP_SIGN_OF_ZERO(sin)
KEEP_SIGN_OF_ZERO(tan)
#else
/* Laplace's continued fraction, where libclc rounds the exponent or flushes the result. */
float erfc_f32(float x)
{
    if (!(x > 3))
        return LIBCLC(erfc)(x);
    x = fmin(x, 11);
    float fraction = x;
    for (int i = 14; i > 0; i--)
        fraction = x + 0.5f * i / fraction;
    const float square = x * x, rest = fma(x, x, -square);
    const float root = exp(-square / 2);
    return root * (1 - rest) * (M_2_SQRTPI_F / 2) / fraction * root;
}
#endif

/* Below this, gamma(x) is 1 / x. */
#define TINY R(BITS == 32 ? 0x1p-25 : 0x1p-54)

real TYPED(lgamma)(real x)
{
    if (isinf(x))
        return INFINITY;
    return fabs(x) < TINY ? -log(fabs(x)) : LIBCLC(lgamma)(x);
}

/* gamma(x) for a positive x, by Stirling's series, as two factors that cannot overflow. */
static real TYPED(gamma_factors)(real x, real *second)
{
    const real steps = x < 10 ? ceil(10 - x) : 0;
    real divisor = 1;
    for (int i = 0; i < steps; i++)
        divisor *= x + i;
    const real z = x + steps, lost = x - (z - steps);

    const real t = 1 / (z * z);
    real series = R(-3617.0 / 122400);
    series = series * t + R(1.0 / 156);
    series = series * t + R(-691.0 / 360360);
    series = series * t + R(1.0 / 1188);
    series = series * t + R(-1.0 / 1680);
    series = series * t + R(1.0 / 1260);
    series = series * t + R(-1.0 / 360);
    series = series * t + R(1.0 / 12);
    const real root_of_two_pi = R(2.5066282746310005024);
    *second = pow(z, z / 2 - R(0.25));
    return *second * exp(-z) * (root_of_two_pi * exp(series / z + lost * log(z))) / divisor;
}

real TYPED(tgamma)(real x)
{
    if (fabs(x) < TINY || isnan(x))
        return 1 / x;
    if (x < 0 && x == floor(x))
        return NAN;
    /* Beyond this, the result is infinite or zero. */
    const real size = fmin(fabs(x), BITS == 32 ? 44 : 200);
    real second;
    const real first = TYPED(gamma_factors)(size, &second);
    return x > 0 ? first * second : R(M_PI) / (size * sinpi(x)) / first / second;
}

#endif
