#include "compiler/stride_loops.hpp"

#include "compiler/kernel_ir.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

using namespace llvm;

namespace socl {
namespace {

// The loop's only carried value, if the header compares that, and nothing else leaves the loop.
PHINode *inductionVariable(const Loop &loop)
{
    BasicBlock *header = loop.getHeader();
    if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != header ||
        !hasSingleElement(header->phis()) || any_of(*header, [](const Instruction &instruction) {
            return instruction.mayWriteToMemory();
        }))
        return nullptr;
    for (const BasicBlock *block : loop.blocks())
        for (const Instruction &instruction : *block)
            for (const User *user : instruction.users())
                if (!loop.contains(cast<Instruction>(user)))
                    return nullptr;
    using namespace PatternMatch;
    PHINode *variable = &*header->phis().begin();
    const auto test = m_c_ICmp(m_ZExtOrSExtOrSelf(m_Specific(variable)), m_Value());
    return match(header->getTerminator(), m_Br(test, m_BasicBlock(), m_BasicBlock())) ? variable
                                                                                      : nullptr;
}

bool hasOnlyPlainEffects(Function &kernel, const LoopInfo &loops)
{
    return all_of(instructions(kernel), [&](const Instruction &instruction) {
        if (const auto *store = dyn_cast<StoreInst>(&instruction))
            return store->isSimple() && store->getPointerAddressSpace() == GlobalSpace &&
                   loops.getLoopFor(store->getParent());
        const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
        return !instruction.mayWriteToMemory() || (intrinsic && intrinsic->isAssumeLikeIntrinsic());
    });
}

bool dependsOnRange(const Instruction &instruction)
{
    static constexpr StringLiteral names[] = {primitive::globalId, primitive::localId,
                                              primitive::groupId, primitive::globalSize,
                                              primitive::groupCount};
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call && is_contained(names, call->getCalledOperand()->getName());
}

} // namespace

SmallVector<BasicBlock *, 2> findStrideLoops(Function &kernel, const LoopInfo &loops)
{
    SmallVector<BasicBlock *, 2> headers;
    SmallPtrSet<const Value *, 16> seen;
    for (const Loop *loop : loops) {
        const PHINode *variable = inductionVariable(*loop);
        if (!variable)
            return {};
        seen.insert(variable);
        headers.push_back(loop->getHeader());
    }
    if (headers.empty() || !hasOnlyPlainEffects(kernel, loops))
        return {};

    SmallVector<const Instruction *, 16> pending;
    for (Instruction &instruction : instructions(kernel))
        if (dependsOnRange(instruction))
            pending.push_back(&instruction);
    while (!pending.empty())
        for (const User *user : pending.pop_back_val()->users()) {
            if (!seen.insert(user).second)
                continue;
            if (!isa<BinaryOperator, CastInst>(user))
                return {};
            pending.push_back(cast<Instruction>(user));
        }
    return headers;
}

void runStrideLoopsOnce(Function &kernel)
{
    removeUnreachableBlocks(kernel);
    DominatorTree dominators(kernel);
    LoopInfo loops(dominators);
    for (Loop *loop : SmallVector<Loop *>(loops.begin(), loops.end()))
        simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);

    for (BasicBlock *header : findStrideLoops(kernel, loops)) {
        const Loop *loop = loops.getLoopFor(header);
        BasicBlock *latch = loop->getLoopLatch();
        BasicBlock *exit = loop->getExitBlock();
        for (PHINode &phi : exit->phis())
            phi.addIncoming(phi.getIncomingValueForBlock(header), latch);
        header->removePredecessor(latch);
        latch->getTerminator()->replaceSuccessorWith(header, exit);
    }
}

} // namespace socl
