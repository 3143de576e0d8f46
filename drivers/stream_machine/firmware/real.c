/* The floating-point functions that LLVM calls and libgcc lacks. All round correctly. */
#include <stdbool.h>
#include <stdint.h>

typedef unsigned _BitInt(128) uint128;

typedef struct {
    int exponent_bits;
    int fraction_bits;
} format;

static const format binary16 = {5, 10};
static const format binary32 = {8, 23};
static const format binary64 = {11, 52};

/* A finite value is digits * 2^exponent. Unpacking gives it 53 digits, unless it is zero. */
typedef struct {
    enum { FINITE, INFINITE, NOT_A_NUMBER } kind;
    bool negative;
    int exponent;
    uint64_t digits;
} number;

#define INLINE static inline __attribute__((always_inline))
#define REINTERPRET(type, value)                                                                   \
    (((union {                                                                                     \
         __typeof__(value) from;                                                                   \
         type to;                                                                                  \
     }){value})                                                                                    \
         .to)

INLINE number unpack(format f, uint64_t bits)
{
    int top = (1 << f.exponent_bits) - 1;
    int biased = (int)(bits >> f.fraction_bits) & top;
    number x = {
        .negative = (bits >> (f.exponent_bits + f.fraction_bits)) & 1,
        .exponent = (biased ? biased : 1) - (top / 2) - f.fraction_bits,
        .digits = bits & ((1ULL << f.fraction_bits) - 1),
    };
    if (biased == top) {
        x.kind = x.digits ? NOT_A_NUMBER : INFINITE;
    } else if (biased || x.digits) {
        x.digits |= (uint64_t)(biased != 0) << f.fraction_bits;
        int shift = biased ? 52 - f.fraction_bits : __builtin_clzll(x.digits) - 11;
        x.digits <<= shift;
        x.exponent -= shift;
    }
    return x;
}

/* Rounds to the nearest, and ties to even. */
INLINE uint64_t pack(format f, number x)
{
    int top = (1 << f.exponent_bits) - 1;
    uint64_t sign = (uint64_t)x.negative << (f.exponent_bits + f.fraction_bits);
    uint64_t infinity = (uint64_t)top << f.fraction_bits;
    if (x.kind != FINITE)
        return sign | infinity | ((uint64_t)(x.kind == NOT_A_NUMBER) << (f.fraction_bits - 1));
    if (x.digits == 0)
        return sign;

    int zeros = __builtin_clzll(x.digits);
    uint64_t digits = x.digits << zeros;
    int biased = x.exponent + 63 - zeros + (top / 2);
    int dropped = 63 - f.fraction_bits + (biased < 1 ? 1 - biased : 0);
    if (biased >= top || dropped > 64)
        return sign | (biased >= top ? infinity : 0);

    uint64_t kept = digits >> 1 >> (dropped - 1);
    uint64_t rest = digits << (64 - dropped);
    kept += (rest | (kept & 1)) > 1ULL << 63;
    /* The leading digit, and a carry out of it, add to the exponent. */
    return sign | (((uint64_t)(biased < 1 ? 0 : biased - 1) << f.fraction_bits) + kept);
}

static number from_double(double x)
{
    return unpack(binary64, REINTERPRET(uint64_t, x));
}

static double to_double(number x)
{
    return REINTERPRET(double, pack(binary64, x));
}

static bool is_zero(number x)
{
    return x.kind == FINITE && x.digits == 0;
}

/* ---- Half precision ---- */

float __extendhfsf2(uint16_t x)
{
    return REINTERPRET(float, (uint32_t)pack(binary32, unpack(binary16, x)));
}

uint16_t __truncsfhf2(float x)
{
    return pack(binary16, unpack(binary32, REINTERPRET(uint32_t, x)));
}

uint16_t __truncdfhf2(double x)
{
    return pack(binary16, from_double(x));
}

/* ---- Arithmetic ---- */

/* The lowest bit of the result tells whether any was lost. */
static uint128 shift_right_sticky(uint128 value, int count)
{
    if (count >= 128)
        return value != 0;
    return (value >> count) | ((value >> count << count) != value);
}

double fma(double x, double y, double z)
{
    number a = from_double(x);
    number b = from_double(y);
    number c = from_double(z);
    if (a.kind != FINITE || b.kind != FINITE || is_zero(a) || is_zero(b))
        return (x * y) + z;
    if (c.kind != FINITE)
        return z + z;
    if (is_zero(c))
        return x * y;

    /* With both near bit 125, bits are lost only from a term too small to cancel the other. */
    uint128 product = ((uint128)a.digits * b.digits) << 20;
    uint128 addend = (uint128)c.digits << 73;
    int product_exponent = a.exponent + b.exponent - 20;
    int addend_exponent = c.exponent - 73;
    int exponent = product_exponent > addend_exponent ? product_exponent : addend_exponent;
    product = shift_right_sticky(product, exponent - product_exponent);
    addend = shift_right_sticky(addend, exponent - addend_exponent);

    bool negative = a.negative != b.negative;
    uint128 sum = product + addend;
    if (negative != c.negative) {
        sum = product > addend ? product - addend : addend - product;
        negative = product > addend ? negative : sum != 0 && c.negative;
    }
    int excess = sum >> 64 ? 64 - __builtin_clzll((uint64_t)(sum >> 64)) : 0;
    return to_double(
        (number){FINITE, negative, exponent + excess, shift_right_sticky(sum, excess)});
}

double sqrt(double x)
{
    number a = from_double(x);
    if (is_zero(a) || (a.kind == INFINITE && !a.negative))
        return x;
    if (a.negative || a.kind != FINITE)
        return __builtin_nan("");

    /* Long-hand: each pair of the radicand's bits, and then of zeros, gives one of the root's. */
    int odd = a.exponent & 1;
    uint64_t radicand = a.digits << (10 + odd);
    uint64_t root = 0;
    uint64_t rest = 0;
    for (int i = 0; i < 55; i++, radicand <<= 2) {
        uint64_t trial = (root << 2) | 1;
        rest = (rest << 2) | (radicand >> 62);
        root <<= 1;
        if (rest >= trial) {
            rest -= trial;
            root |= 1;
        }
    }
    return to_double((number){FINITE, false, ((a.exponent - odd) / 2) - 28, root | (rest != 0)});
}

double fmod(double x, double y)
{
    number a = from_double(x);
    number b = from_double(y);
    if (a.kind != FINITE || b.kind == NOT_A_NUMBER || is_zero(b))
        return __builtin_nan("");
    if (b.kind == INFINITE || a.exponent < b.exponent)
        return x;
    for (;; a.exponent--, a.digits <<= 1) {
        if (a.digits >= b.digits)
            a.digits -= b.digits;
        if (a.exponent == b.exponent)
            return to_double(a);
    }
}

float fmodf(float x, float y)
{
    return (float)fmod((double)x, (double)y);
}

double ldexp(double x, int exponent)
{
    enum { ENOUGH = 4096 };
    number a = from_double(x);
    a.exponent += exponent > ENOUGH ? ENOUGH : exponent < -ENOUGH ? -ENOUGH : exponent;
    return to_double(a);
}

float ldexpf(float x, int exponent)
{
    return (float)ldexp((double)x, exponent);
}

double frexp(double x, int *exponent)
{
    number a = from_double(x);
    *exponent = a.kind == FINITE && a.digits != 0 ? a.exponent + 53 : 0;
    a.exponent = -53;
    return to_double(a);
}

float frexpf(float x, int *exponent)
{
    return (float)frexp((double)x, exponent);
}

double fmin(double x, double y)
{
    return x < y || __builtin_isnan(y) ? x : y;
}

double fmax(double x, double y)
{
    return x > y || __builtin_isnan(y) ? x : y;
}

/* ---- Rounding to whole numbers ---- */

typedef enum { TO_ZERO, DOWN, UP, TIES_AWAY, TIES_TO_EVEN } direction;

static double round_whole(double x, direction to)
{
    number a = from_double(x);
    if (a.kind != FINITE || a.exponent >= 0)
        return x;

    const uint64_t half = 1ULL << 63;
    int places = a.exponent < -63 ? 63 : -a.exponent;
    uint64_t whole = a.digits >> places;
    uint64_t rest = a.digits << (64 - places);
    if (to == TIES_TO_EVEN)
        whole += (rest | (whole & 1)) > half;
    else if (to == TIES_AWAY)
        whole += rest >= half;
    else if (to == (a.negative ? DOWN : UP))
        whole += rest != 0;
    return to_double((number){FINITE, a.negative, 0, whole});
}

#define ROUNDING(name, direction)                                                                  \
    double name(double x)                                                                          \
    {                                                                                              \
        return round_whole(x, direction);                                                          \
    }

ROUNDING(trunc, TO_ZERO)
ROUNDING(floor, DOWN)
ROUNDING(ceil, UP)
ROUNDING(round, TIES_AWAY)
ROUNDING(roundeven, TIES_TO_EVEN)
ROUNDING(rint, TIES_TO_EVEN)
ROUNDING(nearbyint, TIES_TO_EVEN)
