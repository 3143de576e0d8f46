// Turns choices into arithmetic. On a core without a conditional move each would become a branch,
// and nothing is scheduled across a branch.
//
//     c ? a : b   ->   b ^ ((a ^ b) & -c)
#include "compiler/backend/machine/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace socl {
namespace {

Value *blend(IRBuilder<> &builder, Value *condition, Value *ifTrue, Value *ifFalse)
{
    Type *type = ifTrue->getType();
    const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
    Type *bits = builder.getIntNTy(layout.getTypeSizeInBits(type));
    // The side that is not chosen may be poison.
    Value *a = builder.CreateBitOrPointerCast(builder.CreateFreeze(ifTrue), bits);
    Value *b = builder.CreateBitOrPointerCast(builder.CreateFreeze(ifFalse), bits);
    Value *change = builder.CreateAnd(builder.CreateXor(a, b), builder.CreateSExt(condition, bits));
    return builder.CreateBitOrPointerCast(builder.CreateXor(b, change), type);
}

} // namespace

void computeSelects(Function &entry)
{
    for (Instruction &instruction : make_early_inc_range(instructions(entry))) {
        const Type *type = instruction.getType();
        if (!isa<SelectInst, MinMaxIntrinsic>(instruction) || type->isIntegerTy(1) ||
            !(type->isIntOrPtrTy() || type->isFloatTy()))
            continue;
        IRBuilder<> builder(&instruction);
        Value *first = instruction.getOperand(0);
        Value *second = instruction.getOperand(1);
        const auto *extreme = dyn_cast<MinMaxIntrinsic>(&instruction);
        instruction.replaceAllUsesWith(
            extreme ? blend(builder, builder.CreateICmp(extreme->getPredicate(), first, second),
                            first, second)
                    : blend(builder, first, second, instruction.getOperand(2)));
        instruction.eraseFromParent();
    }
}

} // namespace socl
