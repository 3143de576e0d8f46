// Most work-items pass all guards. A fused kernel has some for each member, and chained code would
// stop at every one to see whether its lanes agree. So the guards that depend only on ids and
// arguments are tested first, for all lanes at once, and the code behind them has no branches:
//
//     if (i < n) t = a[i];  if (i < m) b[i] = t;   ->   if (!(i < n && i < m)) run singly;
//                                                       b[i] = a[i];
//
// Until the lanes have been chained, each test is kept as the operand of a marker.
#include "compiler/abandon.hpp"
#include "compiler/backend/loops/interior.hpp"
#include "compiler/backend/ptx/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace socl {
namespace {

constexpr StringLiteral markerName = "__socl_guard";

// Moves to before `place` all that `value` is made of, unless that cannot be done ahead of the
// work. `place` is in the entry block, ahead of all else that has not been moved.
bool hoist(Value *value, Instruction &place)
{
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction ||
        (instruction->getParent() == place.getParent() && instruction->comesBefore(&place)))
        return true;
    if (instruction->mayReadFromMemory() || !isSafeToSpeculativelyExecute(instruction) ||
        !all_of(instruction->operands(), [&](Value *operand) { return hoist(operand, place); }))
        return false;
    instruction->dropUBImplyingAttrsAndMetadata();
    instruction->moveBefore(*place.getParent(), place.getIterator());
    return true;
}

// Which way a branch at the end of the entry block goes if it is a guard.
std::optional<bool> expectedOutcome(const BranchInst &branch)
{
    constexpr uint64_t sureOdds = 100;
    uint64_t ifTrue = 0;
    uint64_t ifFalse = 0;
    if (extractBranchWeights(branch, ifTrue, ifFalse) &&
        std::max(ifTrue, ifFalse) >= sureOdds * std::min(ifTrue, ifFalse))
        return ifTrue > ifFalse;
    return std::nullopt;
}

} // namespace

void assumeGuardsPass(Function &item)
{
    expectGuardsToPass(item);
    BasicBlock &entry = item.getEntryBlock();
    IRBuilder<> builder(&entry.front());
    const FunctionCallee marker =
        item.getParent()->getOrInsertFunction(markerName, builder.getVoidTy(), builder.getInt1Ty());
    Instruction &place = *builder.CreateCall(marker, builder.getTrue());
    builder.SetInsertPoint(&place);
    while (auto *branch = dyn_cast<BranchInst>(entry.getTerminator())) {
        if (branch->isConditional() && !isa<ConstantInt>(branch->getCondition())) {
            const std::optional<bool> outcome = expectedOutcome(*branch);
            Value *test = branch->getCondition();
            if (!outcome || isa<Constant>(test) || !hoist(test, place))
                break;
            Value *frozen = builder.CreateFreeze(test);
            Constant *expected = builder.getInt1(*outcome);
            test->replaceUsesWithIf(expected, [&](Use &use) { return use.getUser() != frozen; });
            builder.CreateCall(marker, builder.CreateICmpEQ(frozen, expected));
        }
        ConstantFoldTerminator(&entry);
        EliminateUnreachableBlocks(item);
        if (!MergeBlockIntoPredecessor(entry.getSingleSuccessor()))
            break;
        SimplifyInstructionsInBlock(&entry);
    }
}

void testGuardsFirst(Function &chained)
{
    IRBuilder<> builder(&chained.getEntryBlock().front());
    StoreInst &report = *builder.CreateStore(builder.getTrue(), param(chained, passedGuards));
    builder.SetInsertPoint(&report);
    SmallVector<CallInst *> markers;
    for (Instruction &instruction : instructions(chained))
        if (auto *call = dyn_cast<CallInst>(&instruction))
            if (call->getCalledOperand()->getName() == markerName)
                markers.push_back(call);
    Value *passed = builder.getTrue();
    for (CallInst *marker : markers) {
        if (!hoist(marker->getArgOperand(0), report))
            abandon("a guard has come to depend on the work behind it");
        passed = builder.CreateAnd(marker->getArgOperand(0), passed);
        marker->eraseFromParent();
    }
    report.setOperand(0, passed);
    Instruction *end = SplitBlockAndInsertIfElse(passed, report.getNextNode(), true);
    IRBuilder<>(end).CreateRetVoid();
    end->eraseFromParent();
}

} // namespace socl
