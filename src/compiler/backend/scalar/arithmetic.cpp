// Decides, once, every floating-point rounding that the source leaves open.
//
// The back end makes several copies of a kernel, and the tiling decides which copy runs a given
// work-item. Were LLVM free to contract or reassociate each copy in its own way, results would
// depend on the tiling. So the licences are used here and then withdrawn:
//
//     llvm.fmuladd(a, b, c)      ->   llvm.fma(a, b, c), or a * b + c without the instruction
//     a * b + c      (contract)  ->   likewise
//     a / argument   (arcp)      ->   a * (1 / argument)
//     minnum(a, b)   (nnan)      ->   a < b ? a : b
#include "compiler/backend/scalar/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace socl {
namespace {

Value *fusedMultiplyAdd(IRBuilder<> &builder, Value *a, Value *b, Value *c)
{
    return builder.CreateIntrinsic(Intrinsic::fma, a->getType(), {a, b, c});
}

Value *contract(IRBuilder<> &builder, Instruction &sum, const SmallPtrSetImpl<Value *> &products)
{
    const bool subtracts = sum.getOpcode() == Instruction::FSub;
    for (unsigned side = 0; side < 2; side++) {
        if (!products.contains(sum.getOperand(side)))
            continue;
        auto *product = cast<Instruction>(sum.getOperand(side));
        Value *factor = product->getOperand(0);
        Value *addend = sum.getOperand(1 - side);
        if (subtracts) {
            Value *&negated = side == 0 ? addend : factor;
            negated = builder.CreateFNeg(negated);
        }
        return fusedMultiplyAdd(builder, factor, product->getOperand(1), addend);
    }
    return nullptr;
}

Value *pinIntrinsic(IRBuilder<> &builder, IntrinsicInst &call, bool fuses)
{
    auto operand = [&](unsigned i) { return call.getArgOperand(i); };
    switch (call.getIntrinsicID()) {
    case Intrinsic::fmuladd:
        if (fuses)
            return fusedMultiplyAdd(builder, operand(0), operand(1), operand(2));
        return builder.CreateFAdd(builder.CreateFMul(operand(0), operand(1)), operand(2));
    case Intrinsic::minnum:
    case Intrinsic::maxnum: {
        if (!call.hasNoNaNs())
            return nullptr;
        const auto order =
            call.getIntrinsicID() == Intrinsic::minnum ? CmpInst::FCMP_OLT : CmpInst::FCMP_OGT;
        return builder.CreateSelect(builder.CreateFCmp(order, operand(0), operand(1)), operand(0),
                                    operand(1));
    }
    default:
        return nullptr;
    }
}

Value *pin(Instruction &operation, const Machine &machine, const SmallPtrSetImpl<Value *> &products)
{
    IRBuilder<> builder(&operation);
    Type *type = operation.getType();
    const bool fuses = machine.fusedMultiplyAdd && !type->getScalarType()->isHalfTy();
    switch (operation.getOpcode()) {
    case Instruction::FAdd:
    case Instruction::FSub:
        return fuses && operation.hasAllowContract() ? contract(builder, operation, products)
                                                     : nullptr;
    case Instruction::FDiv:
        if (!operation.hasAllowReciprocal() || !isa<Argument>(operation.getOperand(1)))
            return nullptr;
        return builder.CreateFMul(
            operation.getOperand(0),
            builder.CreateFDiv(ConstantFP::get(type, 1), operation.getOperand(1)));
    default:
        auto *call = dyn_cast<IntrinsicInst>(&operation);
        return call ? pinIntrinsic(builder, *call, fuses) : nullptr;
    }
}

} // namespace

void pinArithmetic(Function &item, const Machine &machine)
{
    SmallPtrSet<Value *, 16> products;
    for (Instruction &instruction : instructions(item))
        if (instruction.getOpcode() == Instruction::FMul && instruction.hasAllowContract() &&
            instruction.hasOneUse())
            products.insert(&instruction);

    for (Instruction &instruction : make_early_inc_range(instructions(item))) {
        if (!isa<FPMathOperator>(instruction))
            continue;
        if (Value *pinned = pin(instruction, machine, products)) {
            instruction.replaceAllUsesWith(pinned);
            instruction.eraseFromParent();
        } else {
            instruction.copyFastMathFlags(FastMathFlags());
        }
    }
}

} // namespace socl
