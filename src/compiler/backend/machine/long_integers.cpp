// Computes in 32 bits what is written in 64 but is known to fit, as the bounds of a short row often
// are. A 32-bit core would otherwise take several instructions and a branch for each operation.
//
//     min((long)step + 1, 16)   ->   (long)min(step + 1, 16)      if 0 <= step < 31
#include "compiler/backend/machine/passes.hpp"

#include "compiler/loop_analyses.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace socl {
namespace {

// Each of these gives the same for two numbers as for their low halves, if all three fit in those.
bool survivesNarrowing(const Instruction &instruction)
{
    return (isa<ICmpInst, MinMaxIntrinsic>(instruction) ||
            is_contained({Instruction::Add, Instruction::Sub}, instruction.getOpcode())) &&
           instruction.getOperand(0)->getType()->isIntegerTy(64);
}

SmallVector<Instruction *> findNarrow(Function &entry)
{
    LoopAnalyses analyses(entry);
    ScalarEvolution &evolution = analyses.evolution;
    auto fits = [&](Value *value) {
        return evolution.getSignedRange(evolution.getSCEV(value)).getMinSignedBits() <= 32;
    };
    SmallVector<Instruction *> narrow;
    for (Instruction &i : instructions(entry))
        if (survivesNarrowing(i) && fits(&i) && fits(i.getOperand(0)) && fits(i.getOperand(1)))
            narrow.push_back(&i);
    return narrow;
}

} // namespace

void shortenLongIntegers(Function &entry)
{
    for (Instruction *wide : findNarrow(entry)) {
        IRBuilder<> builder(wide);
        Value *a = builder.CreateTrunc(wide->getOperand(0), builder.getInt32Ty());
        Value *b = builder.CreateTrunc(wide->getOperand(1), builder.getInt32Ty());
        Value *narrow = nullptr;
        if (const auto *test = dyn_cast<ICmpInst>(wide))
            narrow = builder.CreateICmp(test->getPredicate(), a, b);
        else if (const auto *extreme = dyn_cast<MinMaxIntrinsic>(wide))
            narrow = builder.CreateBinaryIntrinsic(extreme->getIntrinsicID(), a, b);
        else
            narrow = builder.CreateBinOp(cast<BinaryOperator>(wide)->getOpcode(), a, b);
        wide->replaceAllUsesWith(builder.CreateSExt(narrow, wide->getType()));
        wide->eraseFromParent();
    }
}

} // namespace socl
