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

#include <llvm/IR/IRBuilder.h>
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

FunctionCallee declareLike(Function &model, StringRef name, unsigned count)
{
    Type *type = FixedVectorType::get(model.getReturnType()->getScalarType(), count);
    return model.getParent()->getOrInsertFunction(
        name, FunctionType::get(type, SmallVector<Type *>(model.arg_size(), type), false),
        AttributeList().addFnAttributes(
            model.getContext(),
            AttrBuilder(model.getContext(), model.getAttributes().getFnAttrs())));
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

FunctionCallee packedMaths(Function &scalar, unsigned count)
{
    return declareLike(scalar, (scalar.getName() + "." + Twine(count)).str(), count);
}

Value *unpackMaths(CallInst &call)
{
    Function *scalar =
        call.getModule()->getFunction(call.getCalledFunction()->getName().rsplit('.').first);
    IRBuilder<> builder(&call);
    Value *result = PoisonValue::get(call.getType());
    for (unsigned i = 0; i < cast<FixedVectorType>(call.getType())->getNumElements(); i++) {
        SmallVector<Value *, 3> operands;
        for (Value *operand : call.args())
            operands.push_back(builder.CreateExtractElement(operand, i));
        result = builder.CreateInsertElement(result, builder.CreateCall(scalar, operands), i);
    }
    call.replaceAllUsesWith(result);
    call.eraseFromParent();
    return result;
}

FunctionCallee vectorMaths(Function &scalar, unsigned lanes, const Machine &machine)
{
    const unsigned elementBits = scalar.getReturnType()->getScalarSizeInBits();
    const unsigned bits = std::clamp(lanes * elementBits, 128U, widestFunctionBits(machine));
    const unsigned count = bits / elementBits;
    return declareLike(scalar, nameOf(scalar, count, instructionSet(machine, bits), machine),
                       count);
}

} // namespace socl
