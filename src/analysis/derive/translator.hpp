// Translates a prepared kernel's values (subscripts.cpp) and control flow (guards.cpp) into nodes.
// It always succeeds: what has no node of its own becomes unknown.
#pragma once

#include "analysis/derive/graph.hpp"
#include "analysis/derive/prepare.hpp"

namespace llvm {
class ICmpInst;
class IntrinsicInst;
class PHINode;
} // namespace llvm

namespace socl::analysis {

class Translator {
public:
    Translator(PreparedKernel &prepared, Relations &result);

    // An integer or floating-point scalar of at most 64 bits.
    NodeId value(llvm::Value *value);
    NodeId expression(const llvm::SCEV *expression);
    // The distance of `pointer` from the start of the buffer `arg`.
    NodeId offset(llvm::Value *pointer, uint32_t arg);

    // The condition under which a work-item gets to `block`.
    NodeId domain(llvm::BasicBlock *block);
    // The condition under which it goes on from `source` to `target`.
    NodeId branch(llvm::BasicBlock *source, llvm::BasicBlock *target);
    // The condition under which an iteration is followed by another. The loop has one latch.
    NodeId repeats(const llvm::Loop &loop);
    NodeId counter(const llvm::Loop *loop);
    // The loopBit of each loop around `block`.
    uint64_t loopsAround(const llvm::BasicBlock *block) const;
    // Fills in Relations::loops for the loops that the nodes made so far refer to.
    void describeLoops();
    uint32_t numberOf(const llvm::Loop *loop) const { return loopNumbers.lookup(loop); }

    Graph graph;
    const bool reducible; // if not, domains are all true

private:
    using Translate = llvm::function_ref<NodeId(llvm::Value *)>;
    static constexpr unsigned maxNesting = 256;

    NodeId instruction(llvm::Value *value);
    NodeId operation(llvm::Instruction &current);
    NodeId intrinsic(llvm::IntrinsicInst &call);
    std::optional<NodeId> workItemFunction(llvm::Value *value);
    std::optional<NodeId> argument(llvm::Value *value);
    NodeId comparison(llvm::ICmpInst &compare);
    NodeId compound(const llvm::SCEV *scev);
    NodeId unknown(llvm::Value *value, bool indirect = true);
    unsigned bitsOf(llvm::Type *type) const;

    NodeId merge(llvm::PHINode &phi, Translate translate);
    NodeId reach(llvm::BasicBlock *from, llvm::BasicBlock *to);
    NodeId follow(llvm::BasicBlock *from, llvm::BasicBlock *source, llvm::BasicBlock *target);
    bool isInevitable(llvm::BasicBlock *from, llvm::BasicBlock *to) const;
    bool addTests(const llvm::Loop &loop, llvm::Value *condition, bool staysIf);
    void describe(const llvm::Loop &loop);

    PreparedKernel &kernel;
    Relations &relations;
    llvm::DominatorTree &dominators;
    llvm::LoopInfo &loops;
    llvm::ScalarEvolution &evolution;
    unsigned nesting = 0;

    llvm::DenseMap<const llvm::Loop *, uint32_t> loopNumbers;
    llvm::SetVector<const llvm::Loop *> usedLoops;
    size_t describedLoops = 0;
    llvm::DenseMap<const void *, NodeId> translated; // values and their evolutions
    llvm::DenseMap<std::pair<llvm::Value *, uint32_t>, NodeId> offsets;
    llvm::DenseMap<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>, NodeId> reached;
};

} // namespace socl::analysis
