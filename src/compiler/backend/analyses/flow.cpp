#include "compiler/backend/analyses/flow.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace socl {
namespace {

// A chain of tests, one for each destination. Work-items in a vector take all of them anyway.
void lowerSwitch(SwitchInst &choice)
{
    BasicBlock *origin = choice.getParent();
    IRBuilder<> builder(&choice);
    MapVector<BasicBlock *, Value *> tests;
    for (const auto &entry : choice.cases()) {
        if (entry.getCaseSuccessor() == choice.getDefaultDest())
            continue;
        Value *match = builder.CreateICmpEQ(choice.getCondition(), entry.getCaseValue());
        Value *&test = tests[entry.getCaseSuccessor()];
        test = test ? builder.CreateOr(test, match) : match;
    }
    auto redirect = [&](BasicBlock *destination) {
        for (PHINode &phi : destination->phis()) {
            Value *value = phi.getIncomingValueForBlock(origin);
            phi.removeIncomingValueIf([&](unsigned i) { return phi.getIncomingBlock(i) == origin; },
                                      false);
            phi.addIncoming(value, builder.GetInsertBlock());
        }
    };
    for (const auto &[destination, test] : tests) {
        BasicBlock *next = BasicBlock::Create(origin->getContext(), "", origin->getParent());
        builder.CreateCondBr(test, destination, next);
        redirect(destination);
        builder.SetInsertPoint(next);
    }
    builder.CreateBr(choice.getDefaultDest());
    redirect(choice.getDefaultDest());
    choice.eraseFromParent();
}

} // namespace

bool normaliseFlow(Function &function)
{
    EliminateUnreachableBlocks(function);
    for (BasicBlock &block : function)
        if (auto *choice = dyn_cast<SwitchInst>(block.getTerminator()))
            lowerSwitch(*choice);

    DominatorTree tree(function);
    LoopInfo loops(tree);
    ReversePostOrderTraversal<Function *> blocks(&function);
    if (containsIrreducibleCFG<BasicBlock *>(blocks, loops))
        return false;
    for (Loop *loop : SmallVector<Loop *>(loops.begin(), loops.end()))
        simplifyLoop(loop, &tree, &loops, nullptr, nullptr, nullptr, false);
    for (Loop *loop : loops)
        formLCSSARecursively(*loop, tree, &loops, nullptr);
    return all_of(loops.getLoopsInPreorder(),
                  [](const Loop *loop) { return loop->isLoopSimplifyForm(); });
}

Flow::Flow(Function &normalised) : tree(normalised), loopInfo(tree)
{
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&normalised)) {
        nodes.try_emplace(block);
        if (block->isEntryBlock())
            continue;
        BasicBlock *above = tree.getNode(block)->getIDom()->getBlock();
        for (const Loop *loop = loopInfo.getLoopFor(above); loop && !loop->contains(block);
             loop = loop->getParentLoop())
            above = loop->getLoopPreheader();
        nodes[block].parent = above;
        nodes[above].children.push_back(block);
    }
    number(&normalised.getEntryBlock());
    findJoins(&normalised.getEntryBlock());
}

void Flow::number(BasicBlock *block)
{
    Node &entry = nodes[block];
    entry.first = preorder.size();
    preorder.push_back(block);
    for (BasicBlock *child : entry.children)
        number(child);
    entry.last = preorder.size() - 1;
}

// Returns how far ahead control can jump from the subtree of `block`. Positions are doubled, so
// that a back edge can count as a jump to just past the end of its loop.
unsigned Flow::findJoins(BasicBlock *block)
{
    unsigned reach = succ_empty(block) ? UINT_MAX : 0;
    for (const BasicBlock *successor : successors(block)) {
        const Node &target = node(successor);
        const bool backwards = target.first <= node(block).first;
        reach = std::max(reach, backwards ? (2 * target.last) + 1 : 2 * target.first);
    }
    for (BasicBlock *child : children(block)) {
        nodes[child].rejoins = reach <= 2 * node(child).first;
        reach = std::max(reach, findJoins(child));
    }
    return reach;
}

} // namespace socl
