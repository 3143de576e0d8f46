// Functions of sub-groups, and the collective functions of work-groups, which build on them. A
// sub-group is a run of work-items by local linear id, and only a group's last may be shorter.
#include "compiler/builtins/call.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/sub_groups.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace socl {
namespace {

using Operation = SubGroupOperation;

unsigned width(const Call &c)
{
    return c.library.support.subGroupSize;
}

Value *ask(Call &c, Operation operation, Type *result, ArrayRef<Value *> operands)
{
    return callSubGroup(c, width(c), operation, result, operands);
}

// ---- Ids and sizes ----

Value *linearId(Call &c)
{
    return c.CreateTrunc(localLinearId(c), c.getInt32Ty());
}

Value *lane(Call &c)
{
    return c.CreateAnd(linearId(c), width(c) - 1);
}

Value *subGroupId(Call &c)
{
    return c.CreateLShr(linearId(c), Log2_32(width(c)));
}

Value *ownSize(Call &c)
{
    Value *before = c.CreateAnd(linearId(c), -width(c));
    Value *left =
        c.CreateSub(c.CreateTrunc(groupSize(c, primitive::localSize), c.getInt32Ty()), before);
    return c.CreateBinaryIntrinsic(Intrinsic::umin, left, c.getInt32(width(c)));
}

template <const StringLiteral &Size> Value *subGroupCount(Call &c)
{
    Value *items = c.CreateTrunc(groupSize(c, Size), c.type);
    return c.CreateLShr(c.CreateAdd(items, c.getInt32(width(c) - 1)), Log2_32(width(c)));
}

// ---- Votes ----

Value *ballot(Call &c, Value *condition)
{
    return ask(c, Operation::Ballot, c.getInt64Ty(), condition);
}

Value *lowestBit(Call &c, Value *bits)
{
    return c.CreateTrunc(c.CreateBinaryIntrinsic(Intrinsic::cttz, bits, c.getFalse()),
                         c.getInt32Ty());
}

Value *firstActive(Call &c)
{
    return lowestBit(c, ballot(c, c.getTrue()));
}

Value *isElected(Call &c)
{
    Value *first = firstActive(c);
    return c.CreateICmpEQ(lane(c), first);
}

Value *holdsNowhere(Call &c, Value *condition)
{
    return c.CreateZExt(c.CreateIsNull(ballot(c, condition)), c.type);
}

Value *all(Call &c)
{
    return holdsNowhere(c, c.CreateIsNull(c.operand(0)));
}

Value *any(Call &c)
{
    return c.CreateXor(holdsNowhere(c, c.CreateIsNotNull(c.operand(0))), 1);
}

// ---- Masks, which the language holds in a uint4 ----

Value *toMask(Call &c, Value *bits)
{
    return c.CreateBitCast(c.CreateZExt(bits, c.getIntNTy(128)), c.type);
}

Value *givenBits(Call &c)
{
    return c.CreateTrunc(c.CreateBitCast(c.operand(0), c.getIntNTy(128)), c.getInt64Ty());
}

// The bits below `count`, which is at most 64.
Value *bitsBelow(Call &c, Value *count)
{
    Type *wide = c.getIntNTy(128);
    Value *above = c.CreateShl(Constant::getAllOnesValue(wide), c.CreateZExt(count, wide));
    return c.CreateNot(c.CreateTrunc(above, c.getInt64Ty()));
}

// Those from this work-item's bit plus `from` up to its bit plus `to`. -1 stands for either end.
template <int from, int to> Value *bitsAround(Call &c)
{
    Value *end = to < 0 ? ownSize(c) : c.CreateAdd(lane(c), c.getInt32(to));
    Value *begin = from < 0 ? c.getInt32(0) : c.CreateAdd(lane(c), c.getInt32(from));
    Value *bits = bitsBelow(c, end);
    return c.CreateAnd(bits, c.CreateNot(bitsBelow(c, begin)));
}

template <int from, int to> Value *maskAround(Call &c)
{
    return toMask(c, bitsAround<from, to>(c));
}

// Here -1 stands for the size of a whole sub-group, even in a shorter one.
template <int to> Value *givenBitsUpTo(Call &c)
{
    Value *bits = givenBits(c);
    return c.CreateAnd(bits, to < 0 ? bitsBelow(c, c.getInt32(width(c))) : bitsAround<-1, to>(c));
}

template <int to> Value *countBits(Call &c)
{
    return c.CreateTrunc(c.CreateUnaryIntrinsic(Intrinsic::ctpop, givenBitsUpTo<to>(c)), c.type);
}

Value *givenBit(Call &c, Value *index)
{
    Value *word = c.CreateExtractElement(c.operand(0), c.CreateAnd(c.CreateLShr(index, 5), 3));
    return c.CreateAnd(c.CreateLShr(word, c.CreateAnd(index, 31)), 1);
}

Value *highestGivenBit(Call &c)
{
    Value *zeros = c.CreateBinaryIntrinsic(Intrinsic::ctlz, givenBitsUpTo<-1>(c), c.getFalse());
    return c.CreateSub(c.getInt32(63), c.CreateTrunc(zeros, c.type));
}

// ---- Shuffles ----

Value *fetch(Call &c, Value *value, Value *source)
{
    Value *index = c.CreateZExtOrTrunc(source, c.getInt32Ty());
    Value *result = PoisonValue::get(value->getType());
    for (unsigned i = 0; i < elementCount(value->getType()); i++)
        result = c.withElement(result, i,
                               ask(c, Operation::Shuffle, value->getType()->getScalarType(),
                                   {c.element(value, i), index}));
    return result;
}

Value *shuffle(Call &c)
{
    return fetch(c, c.operand(0), c.operand(1));
}

template <Instruction::BinaryOps step> Value *shuffleBy(Call &c)
{
    return fetch(c, c.operand(0), c.CreateBinOp(step, lane(c), c.operand(1)));
}

Value *clusteredRotate(Call &c)
{
    Value *own = lane(c);
    Value *within = c.CreateSub(c.operand(2), c.getInt32(1));
    Value *moved = c.CreateAnd(c.CreateAdd(own, c.operand(1)), within);
    return fetch(c, c.operand(0), c.CreateOr(moved, c.CreateAnd(own, c.CreateNot(within))));
}

// Intel's go on into a second value where they leave the sub-group.
template <Instruction::BinaryOps step, unsigned inside> Value *shuffleTwo(Call &c)
{
    Value *source = c.CreateBinOp(step, lane(c), c.operand(2));
    Value *near = fetch(c, c.operand(inside), source);
    Value *far = fetch(c, c.operand(1 - inside), source);
    return c.CreateSelect(c.CreateICmpULT(source, c.getInt32(width(c))), near, far);
}

Value *allEqual(Call &c)
{
    Value *own = c.operand(0);
    Value *first = fetch(c, own, firstActive(c));
    Value *differs = own->getType()->isFPOrFPVectorTy() ? c.CreateFCmpUNE(own, first)
                                                        : c.CreateICmpNE(own, first);
    return holdsNowhere(c, differs->getType()->isVectorTy() ? c.CreateOrReduce(differs) : differs);
}

// Element i of each work-item's value lies at p[i * size + lane].
Value *blockAddress(Call &c, Type *type, unsigned i)
{
    return c.CreateGEP(type->getScalarType(), c.operand(0),
                       c.CreateAdd(lane(c), c.getInt32(i * width(c))));
}

Value *readBlock(Call &c)
{
    Value *result = PoisonValue::get(c.type);
    for (unsigned i = 0; i < elementCount(c.type); i++)
        result = c.withElement(result, i,
                               c.CreateLoad(c.type->getScalarType(), blockAddress(c, c.type, i)));
    return result;
}

Value *writeBlock(Call &c)
{
    Type *type = c.operand(1)->getType();
    for (unsigned i = 0; i < elementCount(type); i++) {
        Value *element = c.element(c.operand(1), i);
        c.CreateStore(element, blockAddress(c, type, i));
    }
    return nullptr;
}

// ---- Reductions and scans ----

// What a name such as sub_group_non_uniform_scan_inclusive_logical_and asks for.
struct Collective {
    Operation operation;
    Combiner combiner;
    bool isLogical;
};

std::optional<Collective> parseCollective(StringRef name, bool isUnsigned)
{
    Collective result = {};
    if (name.consume_front("reduce_") || name.consume_front("clustered_reduce_"))
        result.operation = Operation::Reduce;
    else if (name.consume_front("scan_inclusive_"))
        result.operation = Operation::InclusiveScan;
    else if (name.consume_front("scan_exclusive_"))
        result.operation = Operation::ExclusiveScan;
    else
        return std::nullopt;
    result.isLogical = name.consume_front("logical_");
    const auto combiner = StringSwitch<std::optional<Combiner>>(name)
                              .Case("add", Combiner::Add)
                              .Case("mul", Combiner::Mul)
                              .Case("min", isUnsigned ? Combiner::UnsignedMin : Combiner::Min)
                              .Case("max", isUnsigned ? Combiner::UnsignedMax : Combiner::Max)
                              .Case("and", Combiner::And)
                              .Case("or", Combiner::Or)
                              .Case("xor", Combiner::Xor)
                              .Default(std::nullopt);
    if (!combiner)
        return std::nullopt;
    result.combiner = *combiner;
    return result;
}

StringRef withoutScope(StringRef name)
{
    for (const StringRef scope : {"sub_group_", "work_group_", "non_uniform_"})
        name.consume_front(scope);
    return name;
}

Collective collectiveOf(const Call &c)
{
    const bool isUnsigned = c.type->isIntOrIntVectorTy() && !c.isSigned;
    return parseCollective(withoutScope(c.name), isUnsigned).value_or(Collective{});
}

// A logical one has ints for truth values.
Value *operandOf(Call &c, const Collective &collective)
{
    return collective.isLogical ? c.CreateZExt(c.CreateIsNotNull(c.operand(0)), c.type)
                                : c.operand(0);
}

Constant *identityFor(const Collective &collective, Type *type)
{
    return collective.isLogical && collective.combiner == Combiner::And
               ? ConstantInt::get(type, 1)
               : identityOf(collective.combiner, type);
}

Value *collect(Call &c, const Collective &collective, Value *value, unsigned cluster)
{
    SmallVector<Value *> operands = {value, c.getInt32(static_cast<uint32_t>(collective.combiner)),
                                     identityFor(collective, value->getType())};
    if (collective.operation == Operation::Reduce)
        operands.push_back(c.getInt32(cluster));
    return ask(c, collective.operation, value->getType(), operands);
}

// The size of a cluster is a constant, but may become one only when calls are inlined.
Value *collectInSubGroup(Call &c)
{
    const Collective collective = collectiveOf(c);
    Value *value = operandOf(c, collective);
    if (c.site.arg_size() == 1)
        return collect(c, collective, value, width(c));
    if (const auto *cluster = dyn_cast<ConstantInt>(c.operand(1)))
        return collect(c, collective, value,
                       bit_floor(std::clamp<uint64_t>(cluster->getZExtValue(), 1, width(c))));
    Value *result = value;
    for (unsigned cluster = 2; cluster <= width(c); cluster *= 2) {
        Value *wider = collect(c, collective, value, cluster);
        result = c.CreateSelect(c.CreateICmpUGE(c.operand(1), c.getInt32(cluster)), wider, result);
    }
    return result;
}

// ---- Work-groups ----

// Like the program's own, it has no definition from which LLVM could speculate.
GlobalVariable *newLocalVariable(Call &c, Type *type)
{
    auto *variable =
        new GlobalVariable(c.ir, type, false, GlobalValue::ExternalWeakLinkage, nullptr,
                           "collective", nullptr, GlobalValue::NotThreadLocal, LocalSpace);
    variable->setAlignment(c.ir.getDataLayout().getABITypeAlign(type));
    return variable;
}

// Returns what `emit` gives where the condition holds; null if that is null.
Value *onlyIf(Call &c, Value *condition, function_ref<Value *()> emit)
{
    BasicBlock *before = c.site.getParent();
    Instruction *end = SplitBlockAndInsertIfThen(condition, &c.site, false);
    c.SetInsertPoint(end);
    Value *value = emit();
    c.SetInsertPoint(&c.site);
    if (!value)
        return nullptr;
    PHINode *result = c.CreatePHI(value->getType(), 2);
    result->addIncoming(Constant::getNullValue(value->getType()), before);
    result->addIncoming(value, end->getParent());
    return result;
}

// The variable is free again after the barrier, even if this runs in a loop.
GlobalVariable *shareFrom(Call &c, Value *source, Value *value)
{
    GlobalVariable *variable = newLocalVariable(c, value->getType());
    callBarrier(c);
    onlyIf(c, c.CreateICmpEQ(localLinearId(c), source), [&]() -> Value * {
        c.CreateStore(value, variable);
        return nullptr;
    });
    return variable;
}

Value *broadcastInGroup(Call &c)
{
    Value *source = linearise(c, primitive::localSize, [&](unsigned d) -> Value * {
        return d + 1 < c.site.arg_size() ? c.CreateZExtOrTrunc(c.operand(d + 1), sizeType(c))
                                         : ConstantInt::get(sizeType(c), 0);
    });
    GlobalVariable *variable = shareFrom(c, source, c.operand(0));
    callBarrier(c);
    return c.CreateLoad(c.type, variable);
}

AtomicRMWInst::BinOp updateFor(Combiner combiner, bool isReal)
{
    using Update = AtomicRMWInst;
    switch (combiner) {
    case Combiner::Add:
        return isReal ? Update::FAdd : Update::Add;
    case Combiner::Min:
        return isReal ? Update::FMin : Update::Min;
    case Combiner::Max:
        return isReal ? Update::FMax : Update::Max;
    case Combiner::UnsignedMin:
        return Update::UMin;
    case Combiner::UnsignedMax:
        return Update::UMax;
    case Combiner::And:
        return Update::And;
    default:
        return combiner == Combiner::Or ? Update::Or : Update::Xor;
    }
}

// Returns what the variable held. No atomic instruction multiplies, so this compares and exchanges.
Value *multiplyAtomically(Call &c, GlobalVariable *variable, Value *factor)
{
    constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;
    Type *bits = c.getIntNTy(c.type->getScalarSizeInBits());
    BasicBlock *before = c.GetInsertBlock();
    BasicBlock *loop = before->splitBasicBlock(c.GetInsertPoint());
    BasicBlock *after = loop->splitBasicBlock(loop->begin());
    loop->getTerminator()->eraseFromParent();

    c.SetInsertPoint(loop);
    PHINode *guess = c.CreatePHI(bits, 2);
    Value *old = c.CreateBitCast(guess, c.type);
    Value *product = c.bitsOf(combine(c, Combiner::Mul, old, factor));
    Value *outcome = c.CreateAtomicCmpXchg(variable, guess, product, {}, relaxed, relaxed);
    guess->addIncoming(Constant::getNullValue(bits), before);
    guess->addIncoming(c.CreateExtractValue(outcome, 0), loop);
    c.CreateCondBr(c.CreateExtractValue(outcome, 1), after, loop);
    c.SetInsertPoint(after->getTerminator());
    return old;
}

// Warps run in any order. Each leaves its total in a local array, and every work-item goes through
// as much of that as concerns it.
Value *collectAcrossWarps(Call &c, const Collective &collective)
{
    constexpr unsigned mostThreads = 1024;
    const bool reduces = collective.operation == Operation::Reduce;
    Value *value = operandOf(c, collective);
    GlobalVariable *totals = newLocalVariable(c, ArrayType::get(c.type, mostThreads / width(c)));
    Value *total =
        collect(c, {Operation::Reduce, collective.combiner, collective.isLogical}, value, width(c));
    callBarrier(c);
    onlyIf(c, c.CreateIsNull(lane(c)), [&]() -> Value * {
        c.CreateStore(total, c.CreateInBoundsGEP(c.type, totals, subGroupId(c)));
        return nullptr;
    });
    callBarrier(c);

    Value *count = subGroupId(c);
    if (reduces) {
        Value *items = c.CreateTrunc(groupSize(c, primitive::localSize), c.getInt32Ty());
        count = c.CreateLShr(c.CreateAdd(items, c.getInt32(width(c) - 1)), Log2_32(width(c)));
    }
    Value *slot = IRBuilder<>(&c.site.getFunction()->front().front()).CreateAlloca(c.type);
    c.CreateStore(identityFor(collective, c.type), slot);
    Instruction *guarded = SplitBlockAndInsertIfThen(c.CreateIsNotNull(count), &c.site, false);
    const auto [body, index] =
        SplitBlockAndInsertSimpleForLoop(count, compatible::before(*guarded));
    c.SetInsertPoint(body);
    Value *next = c.CreateLoad(c.type, c.CreateInBoundsGEP(c.type, totals, index));
    c.CreateStore(combine(c, collective.combiner, c.CreateLoad(c.type, slot), next), slot);
    c.SetInsertPoint(&c.site);
    Value *before = c.CreateLoad(c.type, slot);
    return reduces
               ? before
               : combine(c, collective.combiner, before, collect(c, collective, value, width(c)));
}

// One thread runs a group's sub-groups in order. Each adds its total to a local variable, and finds
// there the total of those before it.
Value *collectInGroup(Call &c, const Collective &collective)
{
    if (c.library.support.ptx)
        return collectAcrossWarps(c, collective);
    Value *value = operandOf(c, collective);
    GlobalVariable *variable =
        shareFrom(c, ConstantInt::get(sizeType(c), 0), identityFor(collective, c.type));
    Value *total =
        collect(c, {Operation::Reduce, collective.combiner, collective.isLogical}, value, width(c));
    Value *before = onlyIf(c, c.CreateIsNull(lane(c)), [&]() -> Value * {
        if (collective.combiner == Combiner::Mul)
            return multiplyAtomically(c, variable, total);
        return c.CreateAtomicRMW(updateFor(collective.combiner, c.type->isFloatingPointTy()),
                                 variable, total, {}, AtomicOrdering::Monotonic);
    });
    if (collective.operation == Operation::Reduce) {
        callBarrier(c);
        return c.CreateLoad(c.type, variable);
    }
    before = fetch(c, before, c.getInt32(0));
    return combine(c, collective.combiner, before, collect(c, collective, value, width(c)));
}

template <Combiner combiner> Value *voteInGroup(Call &c)
{
    return collectInGroup(c, {Operation::Reduce, combiner, true});
}

constexpr Builtin builtins[] = {
    {"get_sub_group_local_id", lane},
    {"get_sub_group_id", subGroupId},
    {"get_sub_group_size", ownSize},
    {"get_max_sub_group_size", [](Call &c) -> Value * { return c.getInt32(width(c)); }},
    {"get_num_sub_groups", subGroupCount<primitive::localSize>},
    {"get_enqueued_num_sub_groups", subGroupCount<primitive::enqueuedLocalSize>},
    {"get_sub_group_eq_mask", maskAround<0, 1>},
    {"get_sub_group_ge_mask", maskAround<0, -1>},
    {"get_sub_group_gt_mask", maskAround<1, -1>},
    {"get_sub_group_le_mask", maskAround<-1, 1>},
    {"get_sub_group_lt_mask", maskAround<-1, 0>},
    {"sub_group_barrier", [](Call &c) { return ask(c, Operation::Barrier, c.getVoidTy(), {}); }},
    {"sub_group_all", all},
    {"sub_group_any", any},
    {"sub_group_non_uniform_all", all},
    {"sub_group_non_uniform_any", any},
    {"sub_group_non_uniform_all_equal", allEqual},
    {"sub_group_elect", [](Call &c) { return c.CreateZExt(isElected(c), c.type); }},
    {"sub_group_ballot",
     [](Call &c) { return toMask(c, ballot(c, c.CreateIsNotNull(c.operand(0)))); }},
    {"sub_group_inverse_ballot", [](Call &c) { return givenBit(c, lane(c)); }},
    {"sub_group_ballot_bit_extract", [](Call &c) { return givenBit(c, c.operand(1)); }},
    {"sub_group_ballot_bit_count", countBits<-1>},
    {"sub_group_ballot_inclusive_scan", countBits<1>},
    {"sub_group_ballot_exclusive_scan", countBits<0>},
    {"sub_group_ballot_find_lsb", [](Call &c) { return lowestBit(c, givenBitsUpTo<-1>(c)); }},
    {"sub_group_ballot_find_msb", highestGivenBit},
    {"sub_group_broadcast", shuffle},
    {"sub_group_non_uniform_broadcast", shuffle},
    {"sub_group_broadcast_first", [](Call &c) { return fetch(c, c.operand(0), firstActive(c)); }},
    {"sub_group_shuffle", shuffle},
    {"sub_group_shuffle_xor", shuffleBy<Instruction::Xor>},
    {"sub_group_shuffle_up", shuffleBy<Instruction::Sub>},
    {"sub_group_shuffle_down", shuffleBy<Instruction::Add>},
    {"sub_group_rotate", shuffleBy<Instruction::Add>},
    {"sub_group_clustered_rotate", clusteredRotate},
    // SYCL's SPIR-V has these.
    {"intel_sub_group_shuffle", shuffle},
    {"intel_sub_group_shuffle_xor", shuffleBy<Instruction::Xor>},
    {"intel_sub_group_shuffle_up", shuffleTwo<Instruction::Sub, 1>},
    {"intel_sub_group_shuffle_down", shuffleTwo<Instruction::Add, 0>},
    {"work_group_all", voteInGroup<Combiner::And>},
    {"work_group_any", voteInGroup<Combiner::Or>},
    {"work_group_broadcast", broadcastInGroup},
};

} // namespace

Expander findSubGroup(StringRef name)
{
    if (name.starts_with("intel_sub_group_block_read"))
        return readBlock;
    if (name.starts_with("intel_sub_group_block_write"))
        return writeBlock;
    const std::optional<Collective> collective = parseCollective(withoutScope(name), false);
    if (collective && name.starts_with("sub_group_"))
        return collectInSubGroup;
    if (collective && name.starts_with("work_group_"))
        return [](Call &c) { return collectInGroup(c, collectiveOf(c)); };
    return findIn(builtins, name);
}

} // namespace socl
