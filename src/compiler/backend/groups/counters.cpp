// Privatises a histogram. If a kernel only adds to a buffer, and never looks at the sums, each job
// counts in a table of its own, and adds that to the buffer when it ends. Cores then no longer take
// the buffer's cache lines from each other.
//
//     atomic_inc(&bins[i]);   ->   if (i < 4096) own[i]++; else atomic_inc(&bins[i]);
#include "compiler/backend/groups/passes.hpp"

#include "compiler/pointers.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace socl {
namespace {

constexpr StringLiteral counterMetadata = "socl.counter";
constexpr unsigned tableLength = 4096;
constexpr unsigned lineLength = 16; // the counters that one test finds to be all zeros

bool isCount(const Instruction &access)
{
    const auto *update = dyn_cast<AtomicRMWInst>(&access);
    return update && update->getOperation() == AtomicRMWInst::Add && update->use_empty() &&
           update->getType()->isIntegerTy(32) && update->getAlign() >= Align(4) &&
           (update->getOrdering() == AtomicOrdering::Monotonic ||
            update->hasMetadata(unorderedMetadata));
}

void countPrivately(AtomicRMWInst &update, Value *table, Value *buffer)
{
    IRBuilder<> builder(&update);
    Value *offset = builder.CreatePtrDiff(builder.getInt8Ty(), update.getPointerOperand(), buffer);
    // This tests the alignment too, since the buffer's start may have none.
    Value *fits = builder.CreateIsNull(
        builder.CreateAnd(offset, ~(uint64_t{tableLength - 1} * sizeof(uint32_t))));
    Instruction *near = nullptr;
    Instruction *far = nullptr;
    SplitBlockAndInsertIfThenElse(fits, update.getIterator(), &near, &far);
    builder.SetInsertPoint(near);
    Value *own = builder.CreateInBoundsPtrAdd(table, offset);
    builder.CreateStore(
        builder.CreateAdd(builder.CreateLoad(update.getType(), own), update.getValOperand()), own);
    update.moveBefore(*far->getParent(), far->getIterator());
}

// Leaves the builder inside a loop over `count` runs of `length` counters from `start`, and inside
// a test that the run is not all zeros. Returns the run's index and contents.
std::pair<Value *, Value *> forEachUsed(IRBuilder<> &builder, Value *table, Value *start,
                                        unsigned count, unsigned length)
{
    Instruction *site = &*builder.GetInsertPoint();
    BasicBlock *before = site->getParent();
    BasicBlock *header = SplitBlock(before, site);
    BasicBlock *latch = SplitBlock(header, site);
    BasicBlock *after = SplitBlock(latch, site);

    builder.SetInsertPoint(header->getTerminator());
    PHINode *step = builder.CreatePHI(builder.getInt32Ty(), 2);
    Value *index = builder.CreateAdd(start, builder.CreateMul(step, builder.getInt32(length)));
    Value *run = builder.CreateAlignedLoad(FixedVectorType::get(builder.getInt32Ty(), length),
                                           builder.CreateGEP(builder.getInt32Ty(), table, index),
                                           Align(sizeof(uint32_t)));
    Value *sum = builder.CreateOrReduce(run);
    Instruction *inside =
        SplitBlockAndInsertIfThen(builder.CreateIsNotNull(sum), header->getTerminator(), false);

    latch->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(latch);
    Value *next = builder.CreateAdd(step, builder.getInt32(1));
    builder.CreateCondBr(builder.CreateICmpULT(next, builder.getInt32(count)), header, after);
    step->addIncoming(builder.getInt32(0), before);
    step->addIncoming(next, latch);
    builder.SetInsertPoint(inside);
    return {index, sum};
}

void flush(Instruction &end, Value *table, Value *buffer)
{
    IRBuilder<> builder(&end);
    Value *line =
        forEachUsed(builder, table, builder.getInt32(0), tableLength / lineLength, lineLength)
            .first;
    const auto [index, count] = forEachUsed(builder, table, line, lineLength, 1);
    builder.CreateAtomicRMW(AtomicRMWInst::Add,
                            builder.CreateGEP(builder.getInt32Ty(), buffer, index), count, {},
                            AtomicOrdering::SequentiallyConsistent);
}

} // namespace

Argument *findCounters(Function &item)
{
    Argument *found = nullptr;
    SmallPtrSet<Value *, 8> otherwiseUsed;
    for (Instruction &access : instructions(item)) {
        for (Use *address : addressOperands(access)) {
            const auto sources = origins(*address);
            const unsigned space = (*address)->getType()->getPointerAddressSpace();
            auto *argument = sources.size() == 1 ? dyn_cast<Argument>(sources[0]) : nullptr;
            if (space == GlobalSpace && argument && isCount(access) &&
                (!found || found == argument))
                found = argument;
            else if (space != LocalSpace && (access.isAtomic() || access.isVolatile()))
                return nullptr; // another thread could learn from it that the counts are due
            else if (space != LocalSpace && space != PrivateSpace)
                for (Value *source : sources)
                    otherwiseUsed.insert(isUntraced(*source) ? nullptr : source);
        }
        if (isa<FenceInst>(access))
            return nullptr;
    }
    return otherwiseUsed.contains(found) || otherwiseUsed.contains(nullptr) ? nullptr : found;
}

void markCounters(Function &item, Compilation &compilation)
{
    const Argument *counters = findCounters(item);
    if (!counters || !compilation.assumes(SOCL_VARIANT_PRIVATE_COUNTERS))
        return;
    compilation.counters = &compilation.info.args[counters->getArgNo() - FirstArgument];
    for (Instruction &access : instructions(item))
        if (isCount(access) && cast<AtomicRMWInst>(access).getPointerAddressSpace() == GlobalSpace)
            access.setMetadata(counterMetadata, MDNode::get(item.getContext(), {}));
}

void privatiseCounters(Function &entry, const Compilation &compilation)
{
    if (!compilation.counters)
        return;
    SmallVector<Instruction *> updates;
    SmallVector<Instruction *> ends;
    for (Instruction &instruction : instructions(entry)) {
        if (instruction.hasMetadata(counterMetadata))
            updates.push_back(&instruction);
        else if (isa<ReturnInst>(instruction))
            ends.push_back(&instruction);
    }
    IRBuilder<> builder(entry.getContext());
    builder.SetInsertPointPastAllocas(&entry);
    Type *type = ArrayType::get(builder.getInt32Ty(), tableLength);
    AllocaInst *table = builder.CreateAlloca(type);
    table->setAlignment(Align(STREAMOCL_ALIGNMENT));
    builder.CreateMemSet(table, builder.getInt8(0), tableLength * sizeof(uint32_t),
                         table->getAlign());
    Value *buffer =
        builder.CreateLoad(builder.getPtrTy(GlobalSpace),
                           builder.CreateConstGEP1_64(builder.getInt8Ty(), entry.getArg(0),
                                                      compilation.counters->offset));
    for (Instruction *update : updates)
        countPrivately(*cast<AtomicRMWInst>(update), table, buffer);
    for (Instruction *end : ends)
        flush(*end, table, buffer);
}

} // namespace socl
