// Sub-groups as warps, or as aligned parts of warps.
//
// A function of sub-groups concerns the work-items that would run it together if they ran in
// lockstep. The threads of a warp do not, so they are made to meet. Each such call, each barrier,
// and the end of each loop around a call is a *site*, and sites are numbered in the order of the
// flow. A thread that comes to one votes with all others of its warp that have not ended, wherever
// they are. Those at the lowest number go on, and are the active ones. The rest vote again.
//
//     if (c) x = reduce(a);     threads with c meet at site 0, while the others wait at site 1
//     y = reduce(b);            then all meet at site 1
#include "compiler/abandon.hpp"
#include "compiler/backend/analyses/flow.hpp"
#include "compiler/backend/ptx/passes.hpp"
#include "compiler/backend/scalar/optimise.hpp"
#include "compiler/sub_groups.hpp"
#include "compiler/waits.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace socl {
namespace {

// The code for one site. Sets of threads are masks of 32 bits.
class Site : IRBuilder<> {
public:
    Site(Instruction &place, unsigned size)
        : IRBuilder<>(&place), place(place), size(size),
          lane(CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}, {}))
    {
    }
    void meet(unsigned number, unsigned count, Value *zero);
    Value *lower(SubGroupOperation operation);

private:
    Value *vote(Value *voters, Value *condition)
    {
        return CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {}, {voters, condition});
    }
    Value *firstOf(Value *width) { return CreateAnd(lane, CreateNeg(width)); }
    Value *activeAmong(Value *width);
    Value *highest(Value *threads);
    Value *shuffle(Value *value, Value *from);
    Value *combineAll(SubGroupOperation operation);

    Instruction &place;
    const unsigned size;
    Value *const lane;
    Value *active = nullptr;
};

// The lowest number is found bit by bit. An assembler that knew the number might take all voters to
// have the same.
void Site::meet(unsigned number, unsigned count, Value *zero)
{
    Value *own = CreateAdd(CreateMul(zero, lane), getInt32(number));
    BasicBlock *round = GetInsertBlock()->splitBasicBlock(&place);
    BasicBlock *after = round->splitBasicBlock(&place);
    round->getTerminator()->eraseFromParent();
    SetInsertPoint(round);
    Value *all = getInt32(UINT32_MAX);
    active = vote(all, CreateICmpULT(own, getInt32(count)));
    for (unsigned bit = bit_ceil(count) / 2; bit != 0; bit /= 2) {
        Value *lower = CreateAnd(active, vote(all, CreateIsNull(CreateAnd(own, bit))));
        active = CreateSelect(CreateIsNull(lower), active, lower);
    }
    CreateCondBr(CreateTrunc(CreateLShr(active, lane), getInt1Ty()), after, round);
    SetInsertPoint(&place);
}

// Of the `width` aligned neighbours that include this thread.
Value *Site::activeAmong(Value *width)
{
    Value *run = CreateLShr(getInt32(UINT32_MAX), CreateSub(getInt32(SOCL_WARP_SIZE), width));
    return CreateAnd(active, CreateShl(run, firstOf(width)));
}

// -1 if there is none.
Value *Site::highest(Value *threads)
{
    return CreateSub(getInt32(SOCL_WARP_SIZE - 1),
                     CreateBinaryIntrinsic(Intrinsic::ctlz, threads, getFalse()));
}

Value *Site::shuffle(Value *value, Value *from)
{
    const unsigned bits = value->getType()->getPrimitiveSizeInBits();
    Type *whole = getIntNTy(alignTo(bits, 32));
    Value *words = CreateZExt(CreateBitCast(value, getIntNTy(bits)), whole);
    Value *result = Constant::getNullValue(whole);
    for (unsigned shift = 0; shift < bits; shift += 32) {
        Value *word = CreateTrunc(CreateLShr(words, shift), getInt32Ty());
        word = CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32, {},
                               {active, word, from, getInt32(SOCL_WARP_SIZE - 1)});
        result = CreateOr(CreateShl(CreateZExt(word, whole), shift), result);
    }
    return CreateBitCast(CreateTrunc(result, getIntNTy(bits)), value->getType());
}

// A scan by pointer jumping, which steps over threads that are not active.
Value *Site::combineAll(SubGroupOperation operation)
{
    const auto combiner =
        static_cast<Combiner>(cast<ConstantInt>(place.getOperand(1))->getZExtValue());
    Value *width = getInt32(size);
    if (operation == SubGroupOperation::Reduce)
        width = CreateBinaryIntrinsic(Intrinsic::umin, place.getOperand(3), width);
    Value *members = activeAmong(width);
    Value *below = CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_lanemask_lt, {}, {});
    Value *previous = highest(CreateAnd(members, below));

    Value *total = place.getOperand(0);
    Value *link = previous;
    for (unsigned reach = 1; reach < size; reach *= 2) {
        Value *isFirst = CreateIsNeg(link);
        Value *from = CreateSelect(isFirst, lane, link);
        total = CreateSelect(isFirst, total, combine(*this, combiner, shuffle(total, from), total));
        if (2 * reach < size)
            link = shuffle(link, from);
    }
    if (operation == SubGroupOperation::InclusiveScan)
        return total;
    if (operation == SubGroupOperation::Reduce)
        return shuffle(total, highest(members));
    Value *isFirst = CreateIsNeg(previous);
    Value *before = shuffle(total, CreateSelect(isFirst, lane, previous));
    return CreateSelect(isFirst, place.getOperand(2), before);
}

Value *Site::lower(SubGroupOperation operation)
{
    Value *width = getInt32(size);
    switch (operation) {
    case SubGroupOperation::Barrier:
        return CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {}, {active});
    case SubGroupOperation::Ballot: {
        Value *votes = vote(active, place.getOperand(0));
        votes = CreateAnd(votes, activeAmong(width));
        return CreateZExt(CreateLShr(votes, firstOf(width)), place.getType());
    }
    case SubGroupOperation::Shuffle: {
        Value *within = CreateAnd(place.getOperand(1), size - 1);
        return shuffle(place.getOperand(0), CreateOr(firstOf(width), within));
    }
    default:
        return combineAll(operation);
    }
}

// A thread that waited at a barrier would never come to a vote, so barriers are sites too.
SmallVector<Instruction *> listSites(Function &normalised)
{
    const Flow flow(normalised);
    SmallVector<Instruction *> sites;
    SmallPtrSet<const BasicBlock *, 8> latches;
    for (BasicBlock *block : flow.order()) {
        for (Instruction &instruction : *block) {
            if (isBarrier(instruction))
                sites.push_back(&instruction);
            if (!subGroupOperationOf(instruction))
                continue;
            sites.push_back(&instruction);
            for (const Loop *loop = flow.loops().getLoopFor(block); loop;
                 loop = loop->getParentLoop())
                latches.insert(loop->getLoopLatch());
        }
        if (latches.contains(block))
            sites.push_back(block->getTerminator());
    }
    return sites;
}

} // namespace

void lowerSubGroups(Function &kernel, unsigned size, Optimiser &optimiser)
{
    if (!normaliseFlow(kernel))
        optimiser.straighten(kernel);
    if (!normaliseFlow(kernel))
        abandon("its sub-groups cannot run as warps: a loop has more than one entry");
    const SmallVector<Instruction *> sites = listSites(kernel);
    Value *zero = loadOpaqueZero(kernel);
    for (const auto &[number, place] : enumerate(sites)) {
        Site site(*place, size);
        site.meet(number, sites.size(), zero);
        if (const std::optional<SubGroupOperation> operation = subGroupOperationOf(*place)) {
            place->replaceAllUsesWith(site.lower(*operation));
            place->eraseFromParent();
        }
    }
}

} // namespace socl
