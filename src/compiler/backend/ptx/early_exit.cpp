// In a tree reduction, most threads spend most of their time on barriers that they have no more use
// for. A barrier does not wait for threads that have ended, so those can leave, and make room for
// the next block's:
//
//     barrier;  if (t < 64) ...;  barrier;  if (t < 32) ...;
//
//     ->   barrier;  if (t >= 64) return;  ...;  barrier;  if (t >= 32) return;  ...;
#include "compiler/backend/ptx/passes.hpp"
#include "compiler/waits.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned longestWay = 32; // blocks

// What a thread has stored after its last barrier might never be seen by the others.
bool endsWithBarrier(const BasicBlock &block)
{
    const auto last = find_if(reverse(block), [](const Instruction &instruction) {
        return isBarrier(instruction) || instruction.mayHaveSideEffects();
    });
    return last != block.rend() && isBarrier(*last);
}

// Whether a thread that takes this side of the branch meets nothing but barriers from there on. In
// a block that dominates the branch, its condition could get a new value.
bool isIdleAfter(const BranchInst &branch, unsigned side, const DominatorTree &dominators)
{
    const BasicBlock *block = branch.getSuccessor(side);
    for (unsigned length = 0; length < longestWay; length++) {
        if (dominators.dominates(block, branch.getParent()) ||
            any_of(*block, [](const Instruction &instruction) {
                return !isBarrier(instruction) && instruction.mayHaveSideEffects();
            }))
            return false;
        const auto *next = dyn_cast<BranchInst>(block->getTerminator());
        if (!next)
            return isa<ReturnInst>(block->getTerminator());
        const std::optional<bool> holds =
            next->isUnconditional()
                ? true
                : isImpliedCondition(branch.getCondition(), next->getCondition(),
                                     block->getDataLayout(), side == 0);
        if (!holds)
            return false;
        block = next->getSuccessor(*holds ? 0 : 1);
    }
    return false;
}

} // namespace

void exitIdleThreads(Function &kernel)
{
    const DominatorTree dominators(kernel);
    SmallVector<std::pair<BranchInst *, unsigned>> exits;
    for (BasicBlock &block : kernel) {
        auto *branch = dyn_cast<BranchInst>(block.getTerminator());
        for (unsigned side = 0; branch && branch->isConditional() && side < 2; side++)
            if (endsWithBarrier(block) && isIdleAfter(*branch, side, dominators))
                exits.emplace_back(branch, side);
    }
    for (const auto &[branch, side] : exits) {
        BasicBlock *end = BasicBlock::Create(kernel.getContext(), "", &kernel);
        IRBuilder<>(end).CreateRetVoid();
        branch->getSuccessor(side)->removePredecessor(branch->getParent(), true);
        branch->setSuccessor(side, end);
    }
}

} // namespace socl
