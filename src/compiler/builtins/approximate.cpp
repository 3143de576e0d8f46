// The functions of floats for which a GPU has an instruction that is good enough. Its reciprocal
// root is within the 2 ulp that OpenCL asks for, and the native_ functions have no bound.
#include "compiler/builtins/call.hpp"

using namespace llvm;

namespace socl {
namespace {

// `name` is that of an instruction. Its intrinsic goes by its first spelling, which LLVM upgrades.
Value *approximate(Call &c, StringRef name, Value *x)
{
    const FunctionCallee instruction = c.ir.getOrInsertFunction(
        ("llvm.nvvm." + name + ".approx.f").str(), c.getFloatTy(), c.getFloatTy());
    Value *result = PoisonValue::get(c.type);
    for (unsigned i = 0; i < elementCount(c.type); i++)
        result = c.withElement(result, i, c.CreateCall(instruction, c.element(x, i)));
    return result;
}

Value *exponential(Call &c, Value *x, double binaryLogarithmOfBase)
{
    return approximate(c, "ex2", c.CreateFMul(x, real(x, binaryLogarithmOfBase)));
}

Value *logarithm(Call &c, double logarithmOfTwo)
{
    Value *x = c.operand(0);
    return c.CreateFMul(approximate(c, "lg2", x), real(x, logarithmOfTwo));
}

constexpr Builtin approximations[] = {
    {"rsqrt", [](Call &c) { return approximate(c, "rsqrt", c.operand(0)); }},
    {"half_rsqrt", [](Call &c) { return approximate(c, "rsqrt", c.operand(0)); }},
    {"native_rsqrt", [](Call &c) { return approximate(c, "rsqrt", c.operand(0)); }},
    {"native_sqrt", [](Call &c) { return approximate(c, "sqrt", c.operand(0)); }},
    {"native_sin", [](Call &c) { return approximate(c, "sin", c.operand(0)); }},
    {"native_cos", [](Call &c) { return approximate(c, "cos", c.operand(0)); }},
    {"native_exp", [](Call &c) { return exponential(c, c.operand(0), numbers::log2e); }},
    {"native_exp2", [](Call &c) { return exponential(c, c.operand(0), 1); }},
    {"native_exp10",
     [](Call &c) { return exponential(c, c.operand(0), numbers::ln10 / numbers::ln2); }},
    {"native_log", [](Call &c) { return logarithm(c, numbers::ln2); }},
    {"native_log2", [](Call &c) { return logarithm(c, 1); }},
    {"native_log10", [](Call &c) { return logarithm(c, numbers::ln2 / numbers::ln10); }},
    {"native_powr",
     [](Call &c) { return exponential(c, c.CreateFMul(logarithm(c, 1), c.operand(1)), 1); }},
};

} // namespace

Expander findApproximation(const Call &call)
{
    return call.library.support.ptx && call.type->getScalarType()->isFloatTy()
               ? findIn(approximations, call.name)
               : nullptr;
}

} // namespace socl
