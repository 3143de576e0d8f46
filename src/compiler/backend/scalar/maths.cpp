// The ordinary vector functions of SLEEF 3 choose an algorithm by looking at all lanes, so a
// work-item's result would depend on its neighbours, and with that on the tiling. Its `finz`
// functions, and the `cinz` ones for processors without a fused multiply-add, give the same bits at
// every width:
//
//     Sleef_sinf_u35   ->   Sleef_finz_sinf1_u35purecfma   ->   Sleef_finz_sinf16_u35avx512f
//
// SLEEF 4 has only functions of that kind, and they have no prefix.
#include "compiler/backend/scalar/maths.hpp"

#include "compiler/backend/sleef/names.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

constexpr StringLiteral library = "Sleef_";
constexpr StringLiteral stemAttribute = "socl-maths-stem";         // sinf, or sind
constexpr StringLiteral accuracyAttribute = "socl-maths-accuracy"; // u35; may be empty

bool fuses(const Machine &machine)
{
    return machine.fusedMultiplyAdd && (!machine.x86 || machine.gathers);
}

// 0 if SLEEF has only scalar functions for this processor.
unsigned widestFunctionBits(const Machine &machine)
{
    return fuses(machine) ? machine.vectorBits
                          : std::min<unsigned>(machine.vectorBits, SOCL_SLEEF_UNFUSED_BITS);
}

StringRef instructionSet(const Machine &machine, unsigned bits)
{
    if (!machine.x86)
        return "advsimd";
    if (!fuses(machine))
        return bits == 256 ? "avx" : "sse2";
    return bits == 512 ? "avx512f" : bits == 256 ? "avx2" : "avx2128";
}

std::string nameOf(const Function &function, unsigned lanes, StringRef instructions,
                   const Machine &machine)
{
    return (library + (fuses(machine) ? SOCL_SLEEF_FUSED_PREFIX : SOCL_SLEEF_UNFUSED_PREFIX) +
            function.getFnAttribute(stemAttribute).getValueAsString() + Twine(lanes) + "_" +
            function.getFnAttribute(accuracyAttribute).getValueAsString() + instructions)
        .str();
}

// Vectors of integers are passed in a way of SLEEF's own, so those functions stay scalar.
bool hasVectorForm(const Function &function)
{
    Type *type = function.getReturnType();
    return type->isFloatingPointTy() &&
           all_of(function.args(), [&](const Argument &a) { return a.getType() == type; });
}

} // namespace

void chooseMathsFunctions(Module &module, const Machine &machine)
{
    for (Function &function : module) {
        StringRef name = function.getName();
        if (!name.consume_front(library) || !hasVectorForm(function))
            continue;
        const auto [stem, accuracy] = name.split('_');
        function.addFnAttr(stemAttribute,
                           (stem + (function.getReturnType()->isDoubleTy() ? "d" : "")).str());
        function.addFnAttr(accuracyAttribute, accuracy);
        function.setName(nameOf(function, 1, fuses(machine) ? "purecfma" : "purec", machine));
        if (widestFunctionBits(machine) == 0)
            function.removeFnAttr(stemAttribute);
    }
}

bool isMaths(const Function *function)
{
    return function && function->hasFnAttribute(stemAttribute);
}

FunctionCallee vectorMaths(Function &scalar, unsigned lanes, const Machine &machine)
{
    const unsigned elementBits = scalar.getReturnType()->getScalarSizeInBits();
    const unsigned bits = std::clamp(lanes * elementBits, 128U, widestFunctionBits(machine));
    Type *type = FixedVectorType::get(scalar.getReturnType(), bits / elementBits);
    return scalar.getParent()->getOrInsertFunction(
        nameOf(scalar, bits / elementBits, instructionSet(machine, bits), machine),
        FunctionType::get(type, SmallVector<Type *>(scalar.arg_size(), type), false),
        AttributeList().addFnAttributes(
            scalar.getContext(),
            AttrBuilder(scalar.getContext(), scalar.getAttributes().getFnAttrs())));
}

} // namespace socl
