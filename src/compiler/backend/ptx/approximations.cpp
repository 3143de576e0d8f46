// NVIDIA's assembler folds an approximate instruction on a constant, and gets other bits than the
// GPU does. But what is constant differs between a kernel's variants, and once it is fused. So an
// operand that could become one is hidden:
//
//     sin.approx(0.7)   ->   sin.approx(0.7 | a zero from the kernel's parameters)
#include "compiler/backend/ptx/passes.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned longestSearch = 6; // operations

// Whether it is a load, or floating-point arithmetic on one. The assembler may know what a private
// array holds, and may unroll a loop or resolve a choice that LLVM has left.
bool comesFromMemory(const Value *value, unsigned depth)
{
    if (const auto *load = dyn_cast<LoadInst>(value))
        return is_contained({GlobalSpace, LocalSpace}, load->getPointerAddressSpace());
    const auto *operation = dyn_cast<Instruction>(value);
    if (!operation || depth == longestSearch)
        return false;
    const auto *call = dyn_cast<IntrinsicInst>(operation);
    const bool isArithmetic =
        call ? is_contained({Intrinsic::fma, Intrinsic::fabs}, call->getIntrinsicID())
             : isa<BinaryOperator, UnaryOperator, ExtractElementInst>(operation);
    return isArithmetic && any_of(operation->operands(), [&](const Value *operand) {
               return operand->getType()->isFPOrFPVectorTy() && comesFromMemory(operand, depth + 1);
           });
}

} // namespace

void hideConstantsFromApproximations(Function &kernel)
{
    Value *zero = nullptr;
    for (Instruction &instruction : instructions(kernel)) {
        auto *call = dyn_cast<IntrinsicInst>(&instruction);
        if (!call || !call->getType()->isFloatTy() ||
            !call->getCalledFunction()->getName().contains(".approx.") ||
            comesFromMemory(call->getArgOperand(0), 0))
            continue;
        zero = zero ? zero : loadOpaqueZero(kernel);
        IRBuilder<> builder(call);
        Value *bits = builder.CreateBitCast(call->getArgOperand(0), zero->getType());
        call->setArgOperand(0,
                            builder.CreateBitCast(builder.CreateOr(bits, zero), call->getType()));
    }
}

} // namespace socl
