// A function's control flow, arranged so that many work-items can go through it together.
//
// The blocks form a tree: the dominator tree, except that the blocks which follow a loop hang from
// its preheader. Children are in topological order. A walk in preorder therefore reaches each
// block after all of its forward predecessors, and finishes each loop before what follows it.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace socl {

// Leaves only branches and returns, and loops in simplified and LCSSA form. False if there is a
// cycle with several entries, for which there is no Flow.
bool normaliseFlow(llvm::Function &function);

class Flow {
public:
    explicit Flow(llvm::Function &normalised);

    llvm::ArrayRef<llvm::BasicBlock *> order() const { return preorder; }
    llvm::ArrayRef<llvm::BasicBlock *> children(const llvm::BasicBlock *block) const
    {
        return node(block).children;
    }
    llvm::BasicBlock *parent(const llvm::BasicBlock *block) const { return node(block).parent; }

    // Whether all work-items that pass the parent come to `block`, in the same iteration.
    bool rejoins(const llvm::BasicBlock *block) const { return node(block).rejoins; }

    const llvm::LoopInfo &loops() const { return loopInfo; }
    const llvm::DominatorTree &dominators() const { return tree; }

private:
    struct Node {
        llvm::BasicBlock *parent = nullptr;
        llvm::SmallVector<llvm::BasicBlock *, 2> children;
        unsigned first = 0; // the subtree's range in the preorder
        unsigned last = 0;
        bool rejoins = false;
    };

    const Node &node(const llvm::BasicBlock *block) const { return nodes.find(block)->second; }
    void number(llvm::BasicBlock *block);
    unsigned findJoins(llvm::BasicBlock *block);

    llvm::DominatorTree tree;
    llvm::LoopInfo loopInfo;
    llvm::DenseMap<const llvm::BasicBlock *, Node> nodes;
    std::vector<llvm::BasicBlock *> preorder;
};

} // namespace socl
