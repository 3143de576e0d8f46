// The state of one call of widen(). Its methods are spread over files by subject.
#pragma once

#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/backend/item.hpp"
#include "compiler/sub_groups.hpp"

#include <llvm/IR/IRBuilder.h>

namespace socl {

// One value of the scalar function, for all lanes. Its shape says which members are set.
struct Packed {
    // Likely and Varying. A vector of the language lies flat, one lane's components after
    // another's; a structure becomes a structure of vectors.
    llvm::Value *vector = nullptr;
    // Exact and Likely: lane 0, even if that is inactive.
    llvm::Value *first = nullptr;
    // Likely: an i1 that says whether the stride holds for the active lanes.
    llvm::Value *holds = nullptr;
};

// 1 for a scalar.
inline unsigned componentCount(const llvm::Type *type)
{
    const auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    return vector ? vector->getNumElements() : 1;
}

class Widener {
public:
    Widener(llvm::Function &scalar, unsigned lanes, const Compilation &compilation);
    llvm::Function &run(bool partial);

private:
    using Emit = llvm::function_ref<llvm::Value *()>;

    // control.cpp
    llvm::BasicBlock *newBlock();
    llvm::AllocaInst *newVariable(llvm::Type *type);
    llvm::Value *read(llvm::Value *variable);
    void declareVariables(llvm::BasicBlock *block);
    void emitEdge(llvm::BasicBlock *from, llvm::BasicBlock *to, llvm::Value *condition, bool sense);
    void emitBlock(llvm::BasicBlock *block);
    void emitIteration(llvm::BasicBlock *header);
    void emitLoopWhileFull(const llvm::Loop &loop);
    void emitLoop(llvm::BasicBlock *header);
    void emitChild(llvm::BasicBlock *block);
    bool allActive() const { return llvm::isa<llvm::Constant>(mask); }
    llvm::Value *maskBits(llvm::Value *lanesOn);
    llvm::Value *anyLane(llvm::Value *lanesOn);
    llvm::Value *allLanes(llvm::Value *lanesOn);
    llvm::Value *choose(llvm::Value *condition, Emit likely, Emit unlikely);

    // values.cpp
    llvm::Type *wideType(llvm::Type *type) const;
    llvm::Value *first(llvm::Value *value);
    llvm::Value *holds(llvm::Value *value);
    llvm::Value *vector(llvm::Value *value);
    llvm::Value *spread(llvm::Value *lane0, int64_t stride);
    llvm::Value *advance(llvm::Value *lane0, llvm::Value *distance);
    llvm::Value *repeatEach(llvm::Value *perLane, unsigned times);
    llvm::Value *blend(llvm::Value *condition, llvm::Value *ifTrue, llvm::Value *ifFalse);
    llvm::Value *component(llvm::Value *flat, unsigned index, unsigned count);
    llvm::Value *interleave(llvm::ArrayRef<llvm::Value *> components);
    llvm::Value *widenExtraction(llvm::ExtractElementInst &extraction);
    llvm::Value *widenInsertion(llvm::InsertElementInst &insertion);
    llvm::Value *widenShuffle(llvm::ShuffleVectorInst &shuffle);
    llvm::Value *widenDivision(llvm::BinaryOperator &division);
    llvm::Value *widenOperation(llvm::Instruction &instruction);
    void emitInstruction(llvm::Instruction &instruction);

    // strides.cpp
    llvm::Instruction *cloneWith(llvm::Instruction &instruction,
                                 llvm::function_ref<llvm::Value *(llvm::Value *)> operand);
    bool cannotWrap(llvm::CastInst &extension) const;
    llvm::Value *testStride(llvm::Instruction &instruction, llvm::Value *result);
    void confirmStride(const llvm::Instruction &instruction, Packed &packed);
    void emitStrided(llvm::Instruction &instruction, Packed &packed);

    // memory.cpp
    struct Access {
        llvm::Value *pointer; // in the scalar function
        llvm::Value *stored;  // widened; null for a load
        llvm::Type *type;     // of one lane's data
        llvm::Align align;
        bool isNonTemporal = false;
    };
    bool isNonTemporal(const llvm::Instruction &access) const;
    llvm::Value *accessSpan(const Access &access, llvm::Value *lanesOn);
    llvm::Value *loadOverlapping(const Access &access, llvm::Value *lanesOn);
    llvm::Value *widenAccess(llvm::Instruction &instruction);

    // gather.cpp
    // Each lane's address is base + indices[lane] * sizeof(unit), or indices[lane] if there is no
    // base.
    struct Places {
        llvm::Value *base;
        llvm::Type *unit;
        llvm::Value *indices;
        // With a base, the indices are the vector `own` plus the scalar `shared`.
        llvm::Value *own = nullptr;
        llvm::Value *shared = nullptr;

        llvm::Value *address(llvm::IRBuilder<> &builder, llvm::Value *index) const
        {
            return base ? builder.CreateGEP(unit, base, index) : index;
        }
    };
    void addIndex(Places &places, llvm::Value *index, llvm::Value *factor);
    Places locate(llvm::Value *pointer);
    llvm::Value *lastActive(llvm::Value *widened, llvm::Type *type);
    llvm::Value *accessEachLane(const Access &access, const Places &places);
    bool prefersEachLane(const Access &access);
    llvm::Value *accessScattered(const Access &access);

    // nearby.cpp
    llvm::Value *accessTwoRuns(const Access &access, const Places &places, Emit otherwise);
    llvm::Value *accessNearby(const Access &access, const Places &places, Emit anywhere);

    // prefetch.cpp
    void findStreams();
    void prefetchAhead(llvm::Value *pointer);
    void prefetchBehindGather(const Access &access, const Places &places);
    void prefetchAcross(const Access &access);

    // calls.cpp
    llvm::Value *widenIntrinsic(llvm::CallInst &call);
    llvm::Value *widenReduction(llvm::CallInst &call);
    llvm::Value *widenMaths(llvm::CallInst &call);
    llvm::Value *widenCall(llvm::CallInst &call);
    bool combineAtomic(llvm::AtomicRMWInst &update);
    llvm::Value *laneByLane(llvm::Instruction &instruction);

    // sub_groups.cpp
    llvm::Value *moveLanes(llvm::Value *values, llvm::Value *identity,
                           llvm::function_ref<int(int)> source);
    llvm::Value *combineLanes(llvm::CallInst &call, SubGroupOperation operation);
    Packed shuffleLanes(llvm::CallInst &call);
    Packed widenSubGroupOperation(llvm::CallInst &call, SubGroupOperation operation);

    llvm::Function &scalar;
    const unsigned lanes;
    const Compilation &compilation;
    const llvm::DataLayout &layout;
    const Flow flow;
    const Shapes shapes;
    llvm::IRBuilder<> builder;
    llvm::Function *wide = nullptr;

    llvm::Value *mask = nullptr; // the active lanes, of which there is always one; constant if all
    llvm::DenseMap<const llvm::Value *, Packed> values;
    llvm::DenseMap<const llvm::BasicBlock *, llvm::Value *> masks;
    llvm::SmallPtrSet<const llvm::Value *, 8> prefetched; // pointers
    unsigned expandedGathers = 0;

    // Variables, which become registers at the end.
    llvm::DenseMap<const llvm::PHINode *, Packed> phis;
    llvm::DenseMap<const llvm::BasicBlock *, llvm::AllocaInst *> arrivals; // a mask, or an i1
    llvm::SmallVector<llvm::AllocaInst *> variables;
};

} // namespace socl
