/* Part of fused_maths.cl: exponentials, and the functions that follow from them. */

#if BITS == 32
/* What M_LN2 lacks. */
static constant float ln2_low_f32 = -0x1.05c61p-29;
#else
static constant double ln2_low_f64 = 0x1.abc9e3b39803fp-56;
#endif

/* Powers of two below and above these are 0 and infinity, with a margin. */
#define UNDERFLOW (-BIAS - FRACTION_BITS - 2)
#define OVERFLOW (BIAS + 3)

/* x * 2^n, given ROUNDER + n. Two factors reach the subnormal numbers and infinity. */
INLINE real TYPED(scale)(real x, real rounded)
{
    const word biased = as_word(rounded) - as_word(ROUNDER) + 2 * BIAS;
    return x * as_real(biased / 2 << FRACTION_BITS) *
           as_real((biased - biased / 2) << FRACTION_BITS);
}

real TYPED(exp2)(real x)
{
    x = TYPED(limit)(x, UNDERFLOW, OVERFLOW);
    const real rounded = x + ROUNDER;
    return TYPED(scale)(POLYNOMIAL(TYPED(exp2_terms), x - (rounded - ROUNDER)), rounded);
}

/* e^x is (1 + p) * 2^n. Gives p, and ROUNDER + n. */
INLINE real TYPED(split_exp)(real x, real *rounded)
{
    *rounded = fma(x, R(M_LOG2E), ROUNDER);
    const real minus_n = ROUNDER - *rounded;
    const real r = fma(minus_n, TYPED(ln2_low), fma(minus_n, R(M_LN2), x));
    return fma(POLYNOMIAL(TYPED(exp_terms), r), r * r, r);
}

/* e^x * 2^shift */
INLINE real TYPED(shifted_exp)(real x, int shift)
{
    real rounded;
    const real p = TYPED(split_exp)(TYPED(limit)(x, UNDERFLOW * M_LN2, OVERFLOW * M_LN2), &rounded);
    return TYPED(scale)(1 + p, as_real(as_word(rounded) + shift));
}

/* Beyond this, 1 is lost beside e^x. */
#define LARGE_EXPONENT R((FRACTION_BITS + 3) * M_LN2)

/* For |x| up to a few times LARGE_EXPONENT. Loses the sign of a zero. */
INLINE real TYPED(moderate_expm1)(real x)
{
    real rounded;
    const real p = TYPED(split_exp)(x, &rounded);
    const real power = as_real((as_word(rounded) + BIAS) << FRACTION_BITS);
    return fma(power, p, power - 1);
}

real TYPED(exp)(real x)
{
    return TYPED(shifted_exp)(x, 0);
}

real TYPED(expm1)(real x)
{
    const real moderate = TYPED(moderate_expm1)(x < -LARGE_EXPONENT ? -LARGE_EXPONENT : x);
    const real large = TYPED(exp)(x);
    return x > LARGE_EXPONENT ? large : copysign(moderate, x);
}

real TYPED(cosh)(real x)
{
    const real h = TYPED(shifted_exp)(fabs(x), -1);
    return h + R(0.25) / h;
}

real TYPED(sinh)(real x)
{
    const real a = fabs(x);
    const real q = TYPED(moderate_expm1)(a);
    const real moderate = (q + q / (q + 1)) / 2;
    const real large = TYPED(shifted_exp)(a, -1);
    return copysign(a > LARGE_EXPONENT ? large : moderate, x);
}

real TYPED(tanh)(real x)
{
    const real a = fabs(x);
    const real q = TYPED(moderate_expm1)(LARGE_EXPONENT < 2 * a ? LARGE_EXPONENT : 2 * a);
    const real ratio = q / (q + 2);
    return copysign(LARGE_EXPONENT < 2 * a ? 1 : ratio, x);
}

#if BITS == 32
float erf_f32(float x)
{
    const float a = fabs(x);
    const float moderate = moderate_expm1_f32(a * POLYNOMIAL(erf_terms_f32, a));
    return copysign(a > 4 ? 1 : moderate, x);
}

/* The square is taken as a sum, since e^x magnifies its error a hundredfold. */
float erfc_f32(float x)
{
    const float a = limit_f32(fabs(x), 0, 10.1f);
    const float t = 2 / (a + 2);
    const float scaled = t * POLYNOMIAL(erfc_terms_f32, t);
    const float square = a * a;
    const float tail = fma(scaled, fma(-a, a, square), scaled) * exp_f32(-square);
    return x < 0 ? 2 - tail : tail;
}
#endif
