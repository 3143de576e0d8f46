// Geometric functions.
#include "compiler/builtins/call.hpp"

#include <cmath>

using namespace llvm;

namespace socl {
namespace {

Value *dot(Call &c, Value *a, Value *b)
{
    Value *sum = nullptr;
    for (unsigned i = 0; i < c.elements; i++) {
        Value *x = c.element(a, i);
        Value *y = c.element(b, i);
        sum = sum ? c.multiplyAdd(x, y, sum) : c.CreateFMul(x, y);
    }
    return sum;
}

Value *cross(Call &c)
{
    Value *result = Constant::getNullValue(c.type);
    for (unsigned i = 0; i < 3; i++) {
        Value *terms[2][2];
        for (unsigned side = 0; side < 2; side++)
            for (unsigned j = 0; j < 2; j++)
                terms[side][j] = c.element(c.operand(side), (i + j + 1) % 3);
        Value *subtrahend = c.CreateFNeg(c.CreateFMul(terms[0][1], terms[1][0]));
        result = c.withElement(result, i, c.multiplyAdd(terms[0][0], terms[1][1], subtrahend));
    }
    return result;
}

bool isFast(const Call &c)
{
    return c.name.starts_with("fast_") || c.getFastMathFlags().approxFunc();
}

// Operand 0, less operand 1 if there is one. Halves are worked on as floats.
Value *subject(Call &c)
{
    auto operand = [&](unsigned i) {
        Type *type = c.operand(i)->getType();
        return c.CreateFPExt(c.operand(i),
                             c.elementBits == 16 ? type->getWithNewType(c.getFloatTy()) : type);
    };
    Value *v = operand(0);
    return c.site.arg_size() == 2 ? c.CreateFSub(v, operand(1)) : v;
}

// A power of two that keeps the squares of a vector in range, and its inverse.
std::pair<Value *, Value *> safeScale(Call &c, Value *v)
{
    const int range = c.elementBits == 64 ? 1024 : 128;
    c.clearFastMathFlags(); // the squares of finite numbers need not be finite
    Value *square = dot(c, v, v);
    Value *overflows = c.CreateFCmpOEQ(square, real(square, INFINITY));
    Value *underflows = c.CreateFCmpOLT(square, real(square, std::ldexp(1, -range * 3 / 4)));
    // Scaling down any further would cost the small elements their precision.
    auto power = [&](int sign) {
        Value *up = real(square, std::ldexp(1, sign * range * 3 / 4));
        Value *down = real(square, std::ldexp(1, -sign * (range / 2 + 1)));
        return c.CreateSelect(overflows, down, c.CreateSelect(underflows, up, real(square, 1)));
    };
    return {power(1), power(-1)};
}

Value *plainLength(Call &c, Value *v)
{
    return c.CreateUnaryIntrinsic(Intrinsic::sqrt, dot(c, v, v));
}

Value *times(Call &c, Value *v, Value *factor)
{
    return c.CreateFMul(v, c.spreadLike(factor, v->getType()));
}

Value *length(Call &c)
{
    Value *v = subject(c);
    if (c.elements == 1)
        return c.CreateFPTrunc(c.magnitude(v), c.type);
    if (isFast(c))
        return c.CreateFPTrunc(plainLength(c, v), c.type);
    const auto [scale, inverse] = safeScale(c, v);
    return c.CreateFPTrunc(c.CreateFMul(plainLength(c, times(c, v, scale)), inverse), c.type);
}

// If some elements are infinite, they become 1 and the others 0, all keeping their signs.
Value *withoutInfinities(Call &c, Value *v)
{
    Value *infinite = c.CreateFCmpOEQ(c.magnitude(v), real(v, INFINITY));
    Value *any = c.getFalse();
    for (unsigned i = 0; i < c.elements; i++)
        any = c.CreateOr(c.element(infinite, i), any);
    Value *others = times(c, v, c.CreateUIToFP(c.CreateNot(any), v->getType()->getScalarType()));
    return c.CreateSelect(infinite, c.CreateCopySign(real(v, 1), v), others);
}

Value *normalize(Call &c)
{
    Value *v = subject(c);
    if (!isFast(c)) {
        v = withoutInfinities(c, v);
        v = times(c, v, safeScale(c, v).first);
    }
    Value *norm = plainLength(c, v);
    Value *divisor = c.CreateSelect(c.CreateFCmpOEQ(norm, real(norm, 0)), real(norm, 1), norm);
    return c.CreateFPTrunc(times(c, v, c.CreateFDiv(real(norm, 1), divisor)), c.type);
}

constexpr Builtin builtins[] = {
    {"dot",
     [](Call &c) {
         return c.type->isIntegerTy() ? dotOfBytes(c) : dot(c, c.operand(0), c.operand(1));
     }},
    {"cross", cross},
    {"length", length},
    {"distance", length},
    {"normalize", normalize},
};

} // namespace

Expander findGeometric(StringRef name)
{
    name.consume_front("fast_");
    return findIn(builtins, name);
}

} // namespace socl
