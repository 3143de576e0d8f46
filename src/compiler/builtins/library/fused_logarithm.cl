/* Part of fused_maths.cl: logarithms and powers. With s = r / (2 + r),
 *
 *     log(1 + r) = 2 s + 2 s^3 / 3 + 2 s^5 / 5 + ... */

#if BITS == 32
/* What 2 * M_LOG2E lacks. */
static constant float linear_low_f32 = 0x1.4ae0cp-25;
#else
/* The s^3 term of the series for log2, as a sum. */
static constant double cubic = 0x1.ec709dc3a03fdp-1, cubic_low = 0x1.d27f05548af0cp-55;
static constant double linear_low_f64 = 0x1.777d0ffda0d24p-55;
#endif

/* A positive, finite x is (1 + r) * 2^n, where 1 + r is between sqrt(1/2) and sqrt(2). Gives r. */
INLINE real TYPED(split)(real x, real *n)
{
    const bool subnormal = x < power_of_two(1 - BIAS);
    const word bits = as_word(subnormal ? x * power_of_two(FRACTION_BITS) : x);
    const integer exponent = (integer)(bits - as_word(M_SQRT1_2)) >> FRACTION_BITS;
    *n = (int)(subnormal ? exponent - FRACTION_BITS : exponent);
    return as_real(bits - ((word)exponent << FRACTION_BITS)) - 1;
}

INLINE real TYPED(log1p_near_zero)(real r)
{
#if BITS == 32
    return fma(POLYNOMIAL(log_terms_f32, r), r * r, r);
#else
    /* 2 s = r - r s */
    const double s = r / (2 + r);
    return fma(s, fma(POLYNOMIAL(log_terms_f64, s * s), s * s, -r), r);
#endif
}

INLINE real TYPED(with_special_logarithms)(real x, real ordinary)
{
    const real special = x == 0 ? -INFINITY : NAN;
    return x > 0 ? x == INFINITY ? x : ordinary : special;
}

real TYPED(log)(real x)
{
    real n;
    const real fraction = TYPED(log1p_near_zero)(TYPED(split)(x, &n));
    return TYPED(with_special_logarithms)(x, fma(n, R(M_LN2), fraction));
}

real TYPED(log2)(real x)
{
    real n;
    const real fraction = TYPED(log1p_near_zero)(TYPED(split)(x, &n));
    return TYPED(with_special_logarithms)(x, fma(fraction, R(M_LOG2E), n));
}

/* log2(x) as a sum of two numbers, since pow multiplies its error by as much as BIAS. */
INLINE real TYPED(extended_log2)(real x, real *low)
{
    const real linear = 2 * M_LOG2E;
    real n;
    const real r = TYPED(split)(x, &n);
    const real inverse = 1 / (r + 2);
    const real s = r * inverse;
    const real s_low = fma(-s, r, fma(R(-2), s, r)) * inverse;
    const real z = s * s;
    const real series = POLYNOMIAL(TYPED(pow_terms), z);
    const real high = fma(s, linear, n);
    *low = fma(s_low, linear, fma(s, linear, n - high));
#if BITS == 32
    *low = fma(s, fma(series, z, linear_low_f32), *low);
    return high;
#else
    const double cube = s * z;
    const double cube_low = fma(3 * z, s_low, fma(s, fma(s, s, -z), fma(s, z, -cube)));
    const double higher = fma(cube, cubic, high);
    *low = fma(cube_low, cubic, fma(s, linear_low_f64, *low + fma(cube, cubic, high - higher)));
    *low = fma(cube, fma(series, z, cubic_low), *low);
    return higher;
#endif
}

/* a^y for a >= 0, except that a^0 is right only for ordinary a. */
INLINE real TYPED(positive_power)(real a, real y)
{
    real low;
    const real high = TYPED(extended_log2)(a, &low);
    const real bounded = TYPED(limit)(y, -0x1p80, 0x1p80);
    const real rough = bounded * (high + low);
    const real rounded = rough + ROUNDER;
    const real r = fma(bounded, low, fma(bounded, high, ROUNDER - rounded));
    const real power = TYPED(scale)(POLYNOMIAL(TYPED(exp2_terms), r), rounded);

    const real size = a == 0 ? y * -INFINITY : a < INFINITY ? rough : y * a;
    return size < UNDERFLOW ? 0 : size < OVERFLOW ? power : size + INFINITY;
}

real TYPED(pow)(real x, real y)
{
    const real power = TYPED(positive_power)(fabs(x), y);
    const bool whole = rint(y) == y;
    const bool odd = whole & (rint(y / 2) != y / 2);
    const bool undefined = (x < 0) & (x > -INFINITY) & !whole;
    const real result = undefined ? NAN : odd ? copysign(power, x) : power;
    return x == 1 || y == 0 ? 1 : result;
}
