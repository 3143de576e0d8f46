/* Part of fused_maths.cl: trigonometric functions. */

/* pi / 2 as a sum, which suffices for arguments up to the limit. */
#if BITS == 32
static constant float quarter_turn_f32[] = {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50};
static constant float reduction_limit_f32 = 0x1p15;
#define SLEEF(name) Sleef_##name##f_u35
#else
static constant double quarter_turn_f64[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                             -0x1.f1976b7ed8fbcp-110};
static constant double reduction_limit_f64 = 0x1p30;
#define SLEEF(name) Sleef_##name##_u35
#endif

__attribute__((const)) real SLEEF(sin)(real), SLEEF(cos)(real);

/* The sine of what is left of `r`, at most a quarter turn, negated if `flip` is odd. */
INLINE real TYPED(reduced_sine)(real r, real quarter_turns, word flip)
{
#pragma unroll
    for (int i = 0; i < 3; i++)
        r = fma(quarter_turns, -TYPED(quarter_turn)[i], r);
    const real sine = fma(POLYNOMIAL(TYPED(sin_terms), r * r) * (r * r), r, r);
    /* One ulp beyond 1 would be within the bound, but has no arc sine. */
    return as_real(as_word(TYPED(limit)(sine, -1, 1)) ^ flip << (BITS - 1));
}

real TYPED(sin)(real x)
{
    const real a = fabs(x);
    if (__builtin_expect(a > TYPED(reduction_limit), false))
        return SLEEF(sin)(x);
    const real rounded = fma(a, R(M_1_PI), ROUNDER);
    return TYPED(reduced_sine)(a, 2 * (rounded - ROUNDER),
                               as_word(rounded) ^ as_word(x) >> (BITS - 1));
}

real TYPED(cos)(real x)
{
    const real a = fabs(x);
    if (__builtin_expect(a > TYPED(reduction_limit), false))
        return SLEEF(cos)(x);
    const real rounded = fma(a, R(M_1_PI), R(0.5)) + ROUNDER;
    return TYPED(reduced_sine)(a, fma(R(2), rounded - ROUNDER, R(-1)), as_word(rounded));
}

#undef SLEEF

#if BITS == 32
float atan_f32(float x)
{
    const float a = fabs(x);
    const float inverse = -1 / a;
    const float r = a > 1 ? inverse : a;
    const float tail = POLYNOMIAL(atan_terms_f32, r * r) * (r * r);
    const float near = r + fma(tail, r, a > 1 ? quarter_turn_f32[1] : 0);
    return copysign(a > 1 ? quarter_turn_f32[0] + near : near, x);
}
#endif
