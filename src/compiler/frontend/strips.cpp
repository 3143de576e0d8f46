// Strip-mines a grid-stride sum, and makes the loop over the *strips* a dimension of the launch:
//
//     s = 0;                              s = strip == 0 ? 0 : carried[id];
//     for (i = id; i < n; i += size)      for (the strip's part of those iterations)
//         s += a[i];                 ->       s += a[i];
//     reduce(s);                          if (strip != last) carried[id] = s; else reduce(s);
//
// The launch has a group for each strip in its second dimension, and its global offset there is the
// number of iterations in a strip. The last strip must hold the last iteration. All work-items then
// advance through memory together, and each still adds in its own order, provided that its strips
// run one after another. Within a tile they do.
#include "compiler/builtins/builtins.hpp"
#include "compiler/frontend/implicit.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/loop_analyses.hpp"
#include "compiler/sum_loop.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace socl {
namespace {

struct Sum {
    BasicBlock *preheader, *header, *latch, *exit;
    SmallVector<std::pair<PHINode *, Value *>, 2> inductions; // with their increments
    SmallVector<PHINode *, 2> carried;
};

std::optional<Sum> findSum(Function &kernel)
{
    removeUnreachableBlocks(kernel);
    LoopAnalyses analyses(kernel);
    ScalarEvolution &evolution = analyses.evolution;
    for (Loop *loop : SmallVector<Loop *>(analyses.loops.begin(), analyses.loops.end()))
        simplifyLoop(loop, &analyses.dominators, &analyses.loops, &evolution, nullptr, nullptr,
                     false);
    const Loop *loop = findSumLoop(kernel, analyses.loops, analyses.dominators, evolution);
    if (!loop)
        return std::nullopt;

    Sum sum{loop->getLoopPreheader(),
            loop->getHeader(),
            loop->getLoopLatch(),
            loop->getExitBlock(),
            {},
            {}};
    SCEVExpander expander(evolution, kernel.getDataLayout(), "increment", false);
    Instruction *before = sum.preheader->getTerminator();
    for (PHINode &phi : sum.header->phis()) {
        const SCEV *increment = incrementOf(phi, *loop, evolution);
        if (increment && !expander.isSafeToExpandAt(increment, before))
            return std::nullopt;
        if (increment)
            sum.inductions.emplace_back(&phi, expander.expandCodeFor(increment, nullptr, before));
        else
            sum.carried.push_back(&phi);
    }
    return sum;
}

class StripMiner {
public:
    StripMiner(GrowingKernel &kernel, const Sum &sum)
        : kernel(kernel), sum(sum), layout(kernel.function().getDataLayout()),
          builder(sum.preheader->getTerminator())
    {
    }

    void run()
    {
        Value *strip = ask(primitive::groupId, 1);
        Value *length = ask(primitive::globalOffset, 1);
        Value *isLast = builder.CreateICmpEQ(builder.CreateAdd(strip, number(1)),
                                             ask(primitive::groupCount, 1));
        skipIterations(builder.CreateMul(strip, length));
        placeCarried();
        resumeUnless(builder.CreateIsNull(strip));
        limitIterations(length);
        suspendUnless(isLast);
    }

private:
    IntegerType *sizeType() const { return layout.getIntPtrType(builder.getContext()); }
    Value *number(uint64_t value) const { return ConstantInt::get(sizeType(), value); }

    Value *ask(StringRef primitive, unsigned dimension)
    {
        return builder.CreateCall(declarePure(*kernel.function().getParent(), primitive, sizeType(),
                                              builder.getInt32Ty()),
                                  builder.getInt32(dimension));
    }

    void skipIterations(Value *count)
    {
        for (const auto &[phi, increment] : sum.inductions) {
            Value *start = phi->getIncomingValueForBlock(sum.preheader);
            Value *distance = builder.CreateMul(
                builder.CreateZExtOrTrunc(count, increment->getType()), increment);
            phi->setIncomingValueForBlock(sum.preheader, start->getType()->isPointerTy()
                                                             ? builder.CreatePtrAdd(start, distance)
                                                             : builder.CreateAdd(start, distance));
        }
    }

    uint64_t bytesOf(const PHINode *phi) const { return layout.getTypeAllocSize(phi->getType()); }

    // Each carried value has an array. The largest come first, so that all are aligned.
    void placeCarried()
    {
        sort(sum.carried,
             [this](const PHINode *a, const PHINode *b) { return bytesOf(a) > bytesOf(b); });
        uint64_t bytes = 0;
        for (const PHINode *phi : sum.carried)
            bytes += bytesOf(phi);
        Value *array = kernel.request(SOCL_ROLE_CARRIED, bytes, "(carried)");
        Value *item =
            builder.CreateSub(ask(primitive::globalId, 0), ask(primitive::globalOffset, 0));
        for (const PHINode *phi : sum.carried) {
            places.push_back(builder.CreateInBoundsGEP(phi->getType(), array, item));
            array = builder.CreateInBoundsGEP(phi->getType(), array, ask(primitive::globalSize, 0));
        }
    }

    // The first strip loads what the memory happens to hold, and ignores it.
    void resumeUnless(Value *isFirst)
    {
        for (const auto &[phi, place] : zip(sum.carried, places)) {
            Value *start = phi->getIncomingValueForBlock(sum.preheader);
            phi->setIncomingValueForBlock(
                sum.preheader,
                builder.CreateSelect(isFirst, start, builder.CreateLoad(phi->getType(), place)));
        }
    }

    void limitIterations(Value *length)
    {
        builder.SetInsertPoint(sum.header, sum.header->begin());
        PHINode *iteration = builder.CreatePHI(sizeType(), 2);
        builder.SetInsertPoint(sum.latch->getTerminator());
        iteration->addIncoming(number(0), sum.preheader);
        iteration->addIncoming(builder.CreateNUWAdd(iteration, number(1)), sum.latch);

        auto *jump = cast<BranchInst>(sum.header->getTerminator());
        builder.SetInsertPoint(jump);
        Value *inStrip = builder.CreateICmpULT(iteration, length);
        jump->setCondition(jump->getSuccessor(0) == sum.exit
                               ? builder.CreateOr(builder.CreateNot(inStrip), jump->getCondition())
                               : builder.CreateAnd(inStrip, jump->getCondition()));
    }

    void suspendUnless(Value *isLast)
    {
        BasicBlock *rest = sum.exit->splitBasicBlock(sum.exit->getFirstNonPHIIt());
        BasicBlock *suspend =
            BasicBlock::Create(builder.getContext(), "", &kernel.function(), rest);
        ReplaceInstWithInst(sum.exit->getTerminator(), BranchInst::Create(rest, suspend, isLast));
        builder.SetInsertPoint(suspend);
        for (const auto &[phi, place] : zip(sum.carried, places))
            builder.CreateStore(phi, place);
        builder.CreateRetVoid();
    }

    GrowingKernel &kernel;
    Sum sum;
    const DataLayout &layout;
    IRBuilder<> builder;
    SmallVector<Value *, 2> places; // of the work-item's carried values
};

} // namespace

bool cutIntoStrips(GrowingKernel &kernel)
{
    const std::optional<Sum> sum = findSum(kernel.function());
    if (sum)
        StripMiner(kernel, *sum).run();
    return kernel.commit();
}

} // namespace socl
