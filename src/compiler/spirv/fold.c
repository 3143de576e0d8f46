#include "compiler/spirv/fold.h"

#include <math.h>

static uint32_t width_of(const uint32_t *type)
{
    if (socl_opcode(type) == OpTypeBool)
        return 1;
    const gboolean is_number = socl_opcode(type) == OpTypeInt || socl_opcode(type) == OpTypeFloat;
    return is_number && type[2] <= 64 ? type[2] : 0;
}

static int64_t with_sign(socl_scalar x)
{
    return x.width ? (int64_t)(x.bits << (64 - x.width)) >> (64 - x.width) : 0;
}

/* A division by zero may give anything. */
static uint64_t divide(uint32_t opcode, socl_scalar x, socl_scalar y)
{
    const int64_t divisor = with_sign(y);
    if (divisor == 0)
        return 0;
    if (opcode == OpUDiv || opcode == OpUMod)
        return opcode == OpUDiv ? x.bits / y.bits : x.bits % y.bits;
    if (divisor == -1)
        return opcode == OpSDiv ? -x.bits : 0;
    const int64_t rest = with_sign(x) % divisor;
    if (opcode == OpSMod && rest != 0 && (rest < 0) != (divisor < 0))
        return (uint64_t)(rest + divisor);
    return (uint64_t)(opcode == OpSDiv ? with_sign(x) / divisor : rest);
}

typedef union {
    uint64_t bits;
    float narrow;
    double wide;
} real;

static double real_of(socl_scalar x)
{
    return x.width == 32 ? (real){x.bits}.narrow : (real){x.bits}.wide;
}

/* A double is so much wider that rounding twice does no harm to a float. */
static gboolean operate_on_reals(uint32_t opcode, const socl_scalar operands[3], uint64_t *result)
{
    const double a = real_of(operands[0]);
    const double b = real_of(operands[1]);
    const double rest = fmod(a, b);
    const struct {
        uint32_t opcode;
        double value;
    } outcomes[] = {
        {OpFNegate, -a},
        {OpFAdd, a + b},
        {OpFSub, a - b},
        {OpFMul, a * b},
        {OpFDiv, a / b},
        {OpFRem, rest},
        {OpFMod, rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes) && operands[0].width >= 32; i++) {
        if (outcomes[i].opcode == opcode) {
            *result = operands[0].width == 32 ? (real){.narrow = (float)outcomes[i].value}.bits
                                              : (real){.wide = outcomes[i].value}.bits;
            return TRUE;
        }
    }
    return FALSE;
}

/* FALSE if the operation is not one on scalar integers. */
static gboolean operate(uint32_t opcode, const socl_scalar operands[3], uint64_t *result)
{
    const uint64_t a = operands[0].bits;
    const uint64_t b = operands[1].bits;
    const int64_t signed_a = with_sign(operands[0]);
    const int64_t signed_b = with_sign(operands[1]);
    const struct {
        uint32_t opcode;
        uint64_t value;
    } outcomes[] = {
        {OpUConvert, a},
        {OpSConvert, (uint64_t)signed_a},
        {OpSNegate, -a},
        {OpNot, ~a},
        {OpIAdd, a + b},
        {OpISub, a - b},
        {OpIMul, a * b},
        {OpShiftRightLogical, a >> b % 64},
        {OpShiftRightArithmetic, (uint64_t)(signed_a >> b % 64)},
        {OpShiftLeftLogical, a << b % 64},
        {OpBitwiseOr, a | b},
        {OpBitwiseXor, a ^ b},
        {OpBitwiseAnd, a & b},
        {OpLogicalOr, a | b},
        {OpLogicalAnd, a & b},
        {OpLogicalNot, !a},
        {OpLogicalEqual, a == b},
        {OpLogicalNotEqual, a != b},
        {OpSelect, a ? b : operands[2].bits},
        {OpIEqual, a == b},
        {OpINotEqual, a != b},
        {OpULessThan, a < b},
        {OpSLessThan, signed_a < signed_b},
        {OpUGreaterThan, a > b},
        {OpSGreaterThan, signed_a > signed_b},
        {OpULessThanEqual, a <= b},
        {OpSLessThanEqual, signed_a <= signed_b},
        {OpUGreaterThanEqual, a >= b},
        {OpSGreaterThanEqual, signed_a >= signed_b},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        *result = outcomes[i].value;
        if (outcomes[i].opcode == opcode)
            return TRUE;
    }
    *result = divide(opcode, operands[0], operands[1]);
    return opcode == OpUDiv || opcode == OpSDiv || (opcode >= OpUMod && opcode <= OpSMod);
}

static gboolean evaluate(const socl_words *module, const socl_scalar *known, const uint32_t *at,
                         uint64_t *result)
{
    const uint32_t opcode = socl_opcode(at);
    *result = socl_word(at, 3) | (uint64_t)socl_word(at, 4) << 32;
    if (opcode == OpConstantTrue || opcode == OpSpecConstantTrue)
        *result = 1;
    if (opcode != OpSpecConstantOp)
        return opcode != OpConstantComposite && opcode != OpSpecConstantComposite;

    socl_scalar operands[3] = {0};
    for (uint32_t i = 0; i + 4 < socl_word_count(at); i++) {
        if (i == G_N_ELEMENTS(operands) || at[i + 4] >= module->bound || !known[at[i + 4]].width)
            return FALSE;
        operands[i] = known[at[i + 4]];
    }
    return operate(at[3], operands, result) || operate_on_reals(at[3], operands, result);
}

socl_scalar *socl_fold_constants(const socl_words *module)
{
    socl_scalar *known = g_new0(socl_scalar, module->bound);
    SOCL_FOR_EACH_INSTRUCTION (at, module) {
        if (socl_opcode(at) < OpConstantTrue || socl_opcode(at) > OpSpecConstantOp)
            continue;
        const uint32_t width = width_of(socl_words_definition(module, at[1]));
        uint64_t bits = 0;
        if (width != 0 && evaluate(module, known, at, &bits))
            known[at[2]] = (socl_scalar){bits & UINT64_MAX >> (64 - width), width};
    }
    return known;
}
