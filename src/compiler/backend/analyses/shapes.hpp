// Uniformity and stride analysis: how each value differs from one work-item to the next, and which
// work-items go through each block together.
#pragma once

#include "compiler/backend/analyses/flow.hpp"

#include <array>
#include <optional>

namespace socl {

struct Shape {
    enum Kind : uint8_t {
        Unknown, // only during the analysis
        Exact,   // lane i holds lane 0 plus i * stride, with wrap-around
        Likely,  // the same whenever a test on lane 0 passes, as for min(x, n) or x % n
        Varying,
    };
    Kind kind = Unknown;
    int64_t stride = 0; // in bytes for a pointer

    static Shape uniform() { return {Exact, 0}; }
    static Shape varying() { return {Varying, 0}; }

    bool isUniform() const { return kind == Exact && stride == 0; }
    bool hasStride() const { return kind == Exact || kind == Likely; }
    bool operator==(const Shape &other) const
    {
        return kind == other.kind && stride == other.stride;
    }
};

// Records on a load or an alloca a shape that the analysis could not find from its operands.
void declareShape(llvm::Instruction &instruction, Shape shape);
std::optional<Shape> declaredShape(const llvm::Instruction &instruction);

// A loop that watches memory may be waiting for a neighbour, as a spin lock does. In one vector
// the neighbour would be waiting for the loop to end. A fence makes every read in the loop such
// a watch.
bool mayWaitForOthers(const llvm::Instruction &instruction, const Flow &flow);

// The work-items that are compared: `count` neighbours along `axis`, or all of a group.
struct Lanes {
    unsigned axis = 0;
    unsigned count = 0;
    bool areSubGroup = false;
    std::array<bool, 3> isFlat{}; // whether the group is known to be one work-item thick

    static Lanes wholeGroup(const uint32_t (&size)[3])
    {
        return {0, 0, false, {size[0] == 1, size[1] == 1, size[2] == 1}};
    }
};

class Shapes {
public:
    Shapes(const Flow &flow, Lanes lanes);

    Shape of(const llvm::Value *value) const;

    // The first of the blocks that are run by the same lanes as `block`, if they are run at all.
    // The entry block leads those that are run by every lane.
    const llvm::BasicBlock *leader(const llvm::BasicBlock *block) const
    {
        return leaders.lookup(block);
    }
    // Whether lanes may leave the loop at different times.
    bool diverges(const llvm::Loop *loop) const { return divergentLoops.contains(loop); }
    // Whether lanes may come to the block by different edges, or at different times.
    bool mixes(const llvm::BasicBlock *block) const { return mixingBlocks.contains(block); }
    // Whether a likely stride is a guess, which only a look at all lanes can confirm.
    bool isGuessed(const llvm::Value *value) const { return guessed.contains(value); }

private:
    bool branchesUniformly(const llvm::BasicBlock *block) const;
    bool leavesDivergentLoop(const llvm::BasicBlock *from, const llvm::BasicBlock *to) const;
    void findLeader(const llvm::BasicBlock *block);
    bool findDivergentLoops();
    bool ignoresData(const llvm::Value *value,
                     llvm::SmallPtrSetImpl<const llvm::Value *> &seen) const;
    llvm::Constant *sample(const llvm::Value *value, unsigned lane, unsigned depth) const;
    Shape guessBySampling(const llvm::Instruction &operation) const;
    Shape guess(const llvm::Instruction &instruction) const;
    Shape infer(const llvm::Instruction &instruction) const;
    Shape inferInteger(const llvm::Instruction &instruction) const;
    Shape inferAddress(const llvm::Instruction &instruction) const;

    const Flow &flow;
    Lanes lanes;
    llvm::DenseMap<const llvm::Value *, Shape> shapes;
    llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> leaders;
    llvm::SmallPtrSet<const llvm::Loop *, 4> divergentLoops;
    llvm::SmallPtrSet<const llvm::BasicBlock *, 8> mixingBlocks;
    llvm::SmallPtrSet<const llvm::Value *, 8> guessed;
};

} // namespace socl
