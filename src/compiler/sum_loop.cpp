#include "compiler/sum_loop.hpp"

#include "compiler/kernel_ir.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace socl {
namespace {

bool hasEffect(const Instruction &instruction)
{
    const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    return instruction.mayWriteToMemory() && !(intrinsic && intrinsic->isAssumeLikeIntrinsic());
}

bool asksAboutSecondDimension(const Instruction &instruction)
{
    static constexpr StringLiteral names[] = {primitive::globalId, primitive::groupId,
                                              primitive::globalSize, primitive::groupCount,
                                              primitive::globalOffset};
    const auto *call = dyn_cast<CallInst>(&instruction);
    if (!call)
        return false;
    const StringRef name = call->getCalledOperand()->getName();
    return name == primitive::workDim ||
           (is_contained(names, name) && cast<ConstantInt>(call->getArgOperand(0))->isOne());
}

// What does not come after the loop runs once for each strip, and must do the same each time.
bool canBeResumed(const Loop &loop, const DominatorTree &dominators)
{
    bool stores = false;
    bool loadsBefore = false;
    for (const Instruction &instruction : instructions(*loop.getHeader()->getParent())) {
        const BasicBlock *block = instruction.getParent();
        const auto *store = dyn_cast<StoreInst>(&instruction);
        if (asksAboutSecondDimension(instruction))
            return false;
        if (dominators.dominates(loop.getExitBlock(), block))
            continue;
        if (store && store->isSimple() && store->getPointerAddressSpace() == GlobalSpace &&
            loop.contains(block) && block != loop.getHeader())
            stores = true;
        else if (hasEffect(instruction))
            return false;
        loadsBefore |= isa<LoadInst, CallInst>(instruction) && instruction.mayReadFromMemory() &&
                       !loop.contains(block);
    }
    return !stores || !loadsBefore;
}

bool isEndedByInduction(const Loop &loop, ScalarEvolution &evolution)
{
    using namespace PatternMatch;
    for (PHINode &phi : loop.getHeader()->phis()) {
        Value *limit = nullptr;
        const auto test = m_c_ICmp(m_ZExtOrSExtOrSelf(m_Specific(&phi)), m_Value(limit));
        if (match(loop.getHeader()->getTerminator(), m_Br(test, m_BasicBlock(), m_BasicBlock())) &&
            loop.isLoopInvariant(limit) && incrementOf(phi, loop, evolution))
            return true;
    }
    return false;
}

bool carriesNumbers(const Loop &loop, ScalarEvolution &evolution)
{
    bool carries = false;
    for (PHINode &phi : loop.getHeader()->phis()) {
        if (incrementOf(phi, loop, evolution))
            continue;
        if (!phi.getType()->isIntOrIntVectorTy() && !phi.getType()->isFPOrFPVectorTy())
            return false;
        carries = true;
    }
    return carries;
}

} // namespace

const SCEV *incrementOf(PHINode &phi, const Loop &loop, ScalarEvolution &evolution)
{
    const auto *induction = evolution.isSCEVable(phi.getType())
                                ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(&phi))
                                : nullptr;
    return induction && induction->getLoop() == &loop && induction->isAffine()
               ? induction->getOperand(1)
               : nullptr;
}

Loop *findSumLoop(Function &kernel, const LoopInfo &loops, const DominatorTree &dominators,
                  ScalarEvolution &evolution)
{
    // Only the last loop before the first effect comes into question.
    const auto effect = find_if(instructions(kernel), hasEffect);
    Loop *found = nullptr;
    for (Loop *loop : loops)
        if (effect != inst_end(kernel) &&
            dominators.dominates(loop->getHeader(), effect->getParent()) &&
            (!found || dominators.dominates(found->getHeader(), loop->getHeader())))
            found = loop;
    if (!found || !found->isLoopSimplifyForm() || found->getExitingBlock() != found->getHeader() ||
        !found->getExitBlock() || hasSingleElement(found->getHeader()->phis()) ||
        !canBeResumed(*found, dominators))
        return nullptr;
    bool changed = false;
    for (BasicBlock *block : found->blocks())
        for (Instruction *instruction : to_vector(make_pointer_range(*block)))
            found->makeLoopInvariant(instruction, changed);
    evolution.forgetAllLoops();
    return isEndedByInduction(*found, evolution) && carriesNumbers(*found, evolution) ? found
                                                                                      : nullptr;
}

} // namespace socl
