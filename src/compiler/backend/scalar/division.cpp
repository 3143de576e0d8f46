// Makes integer division harmless. OpenCL leaves the value of x / 0 and INT_MIN / -1 unspecified,
// but neither may raise an exception, and on x86 both would.
//
//     x / y   ->   x / (y == 0 || y == -1 ? 1 : y) * (y == -1 ? -1 : 1)
//
// The new divisor depends on the old one alone, so a uniform divisor stays uniform.
#include "compiler/backend/scalar/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace socl {
namespace {

void guard(Instruction &division)
{
    Type *type = division.getType();
    Constant *one = ConstantInt::get(type, 1);
    Constant *minusOne = Constant::getAllOnesValue(type);
    const unsigned opcode = division.getOpcode();
    const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;

    IRBuilder<> builder(&division);
    Value *divisor = division.getOperand(1);
    if (!isa<ConstantInt, ConstantDataVector>(divisor))
        divisor = builder.CreateFreeze(divisor);
    Value *traps = isSigned ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one)
                            : builder.CreateIsNull(divisor);
    division.setOperand(1, builder.CreateSelect(traps, one, divisor));
    if (opcode != Instruction::SDiv)
        return;

    Value *sign = builder.CreateSelect(builder.CreateICmpEQ(divisor, minusOne), minusOne, one);
    if (sign == one)
        return;
    builder.SetInsertPoint(division.getNextNode());
    Value *product = builder.CreateMul(&division, sign);
    division.replaceUsesWithIf(product, [&](Use &use) { return use.getUser() != product; });
}

} // namespace

void guardDivisions(Function &item)
{
    for (Instruction &instruction : instructions(item))
        if (instruction.isIntDivRem())
            guard(instruction);
}

} // namespace socl
