// A loop that starts at a loaded index walks a *segment*, such as a row of a sparse matrix, and the
// next work-item's usually follows. The processor's prefetchers fall behind on such short loops, so
// each work-item asks for what a later one will need:
//
//     for (k = start[i]; ...) ... value[k] ...     ->     prefetch(&value[start[i]] + distance);
//                                                         for (k = start[i]; ...) ...
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/loop_analyses.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace socl {
namespace {

constexpr uint64_t distance = 2048; // bytes
constexpr uint64_t longestStep = 32;

LoadInst *asGlobalLoad(Value *value)
{
    auto *load = dyn_cast<LoadInst>(value);
    return load && load->getPointerAddressSpace() == GlobalSpace ? load : nullptr;
}

bool hasLeaf(const SCEV *expression, function_ref<bool(Value *)> isWanted)
{
    return SCEVExprContains(expression, [&](const SCEV *part) {
        return isa<SCEVUnknown>(part) && isWanted(cast<SCEVUnknown>(part)->getValue());
    });
}

// The first address of the segment that the load walks, or null.
const SCEV *findSegment(LoadInst &load, const Loop &loop, const Value *id,
                        ScalarEvolution &evolution)
{
    const auto *walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(load.getPointerOperand()));
    if (!walk || walk->getLoop() != &loop)
        return nullptr;
    const auto *step = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution));
    auto isOwnIndex = [&](Value *value) {
        LoadInst *index = asGlobalLoad(value);
        return index && hasLeaf(evolution.getSCEV(index->getPointerOperand()),
                                [&](const Value *leaf) { return leaf == id; });
    };
    return step && step->getAPInt().ule(longestStep) && hasLeaf(walk->getStart(), isOwnIndex)
               ? walk->getStart()
               : nullptr;
}

} // namespace

void emitPrefetch(IRBuilderBase &builder, Value *address, bool isNeededSoon)
{
    builder.CreateIntrinsic(Intrinsic::prefetch, address->getType(),
                            {address, builder.getInt32(0), builder.getInt32(isNeededSoon ? 3 : 2),
                             builder.getInt32(1)});
}

void prefetchSegments(Function &body, unsigned axis)
{
    LoopAnalyses analyses(body);
    ScalarEvolution &evolution = analyses.evolution;
    SCEVExpander expander(evolution, body.getDataLayout(), "");
    for (const Loop *loop : analyses.loops) {
        BasicBlock *before = loop->getLoopPredecessor();
        if (!before)
            continue;
        SmallPtrSet<const SCEV *, 4> buffers;
        for (Instruction &instruction : *loop->getHeader()) {
            LoadInst *load = asGlobalLoad(&instruction);
            const SCEV *start =
                load ? findSegment(*load, *loop, param(body, GlobalId, axis), evolution) : nullptr;
            if (!start || !expander.isSafeToExpandAt(start, before->getTerminator()) ||
                !buffers.insert(evolution.getPointerBase(start)).second)
                continue;
            IRBuilder<> builder(before->getTerminator());
            Value *first = expander.expandCodeFor(start, start->getType(), before->getTerminator());
            emitPrefetch(builder, builder.CreatePtrAdd(first, builder.getInt64(distance)), true);
        }
    }
}

} // namespace socl
