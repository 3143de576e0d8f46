#include "compiler/backend/loops/row_bounds.hpp"

#include "compiler/compatibility.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {
namespace {

// Bounds are worked out in 64 bits, on numbers kept so small that their differences fit.
constexpr int64_t far = int64_t{1} << 61;
constexpr int64_t strideLimit = 1 << 20;

// In a shorter row, the extra partial vector costs more than aligned stores save.
constexpr unsigned shortestAlignedRow = 16; // vectors

} // namespace

RowBounds::RowBounds(Function &region, unsigned axis) : region(region), builder(region.getContext())
{
    Type *type = ArrayType::get(builder.getInt64Ty(), BoundCount);
    bounds = Function::Create(FunctionType::get(type, region.getFunctionType()->params(), false),
                              Function::InternalLinkage, "bounds", region.getParent());
    builder.SetInsertPoint(BasicBlock::Create(region.getContext(), "", bounds));
    for (auto [from, to] : zip(region.args(), bounds->args()))
        known[&from] = {&to, 0};
    for (Value *id :
         {param(region, LocalId, axis), param(region, GlobalId, axis), param(region, ItemIndex)})
        known[id].stride = 1;
    results.fill(number(0));
    results[LiveEnd] = results[InteriorEnd] = number(far);
}

Value *RowBounds::least(Value *a, Value *b)
{
    return builder.CreateBinaryIntrinsic(Intrinsic::smin, a, b);
}

Value *RowBounds::most(Value *a, Value *b)
{
    return builder.CreateBinaryIntrinsic(Intrinsic::smax, a, b);
}

void RowBounds::forgetFailures()
{
    for (auto entry = known.begin(); entry != known.end(); ++entry)
        if (!entry->second.start)
            known.erase(entry);
}

// The group's state, and structures and images in the argument block.
bool RowBounds::isFixedMemory(const Value *pointer) const
{
    const auto *base = dyn_cast<Argument>(pointer->stripInBoundsConstantOffsets());
    return base && (base == param(region, PreviousState) || base->getDereferenceableBytes() > 0);
}

Linear RowBounds::evaluate(Instruction &instruction)
{
    const auto *load = dyn_cast<LoadInst>(&instruction);
    if (load ? !isFixedMemory(load->getPointerOperand())
             : !isSafeToSpeculativelyExecute(&instruction))
        return {};
    const SmallVector<Linear, 3> operands(
        map_range(instruction.operands(), [&](Value *operand) { return linear(operand); }));
    if (any_of(operands, [](const Linear &operand) { return !operand.start; }))
        return {};

    int64_t stride = 0;
    if (any_of(operands, [](const Linear &operand) { return operand.stride != 0; })) {
        const APInt *constant = nullptr;
        if (isa<TruncInst, FreezeInst>(instruction))
            stride = operands[0].stride;
        else if (match(&instruction, m_AddLike(m_Value(), m_Value())))
            stride = operands[0].stride + operands[1].stride;
        else if (instruction.getOpcode() == Instruction::Sub)
            stride = operands[0].stride - operands[1].stride;
        else if (match(&instruction, m_Not(m_Value())))
            stride = -operands[0].stride;
        else if (match(&instruction, m_Mul(m_Value(), m_APInt(constant))) &&
                 constant->isSignedIntN(20))
            stride = operands[0].stride * constant->getSExtValue();
        else if (match(&instruction, m_Shl(m_Value(), m_APInt(constant))) && constant->ult(20))
            stride = operands[0].stride * (int64_t{1} << constant->getZExtValue());
        const Type *type = instruction.getType();
        if (stride == 0 || std::abs(stride) > strideLimit ||
            !(type->isIntegerTy(32) || type->isIntegerTy(64)))
            return {};
    }
    if (stride != 0 && instruction.getOpcode() == Instruction::Or)
        return {builder.CreateAdd(operands[0].start, operands[1].start), stride};
    Instruction *copy = instruction.clone();
    for (auto [use, operand] : zip(copy->operands(), operands))
        use = operand.start;
    // This now runs even where the original would not.
    copy->dropPoisonGeneratingAnnotations();
    copy->dropUBImplyingAttrsAndMetadata();
    return {builder.Insert(copy), stride};
}

Linear RowBounds::linear(Value *value)
{
    if (isa<Constant>(value))
        return {value, 0};
    if (const auto found = known.find(value); found != known.end())
        return found->second;
    const Linear result = evaluate(*cast<Instruction>(value));
    return known[value] = result;
}

std::optional<Comparison> RowBounds::compare(CmpInst::Predicate predicate, Value *left,
                                             Value *right)
{
    if (!left->getType()->isIntegerTy(32) && !left->getType()->isIntegerTy(64))
        return std::nullopt;
    for (int attempt = 0; attempt < 2; attempt++) {
        const bool extended = isa<SExtInst, ZExtInst>(left);
        const Linear moving = linear(extended ? cast<User>(left)->getOperand(0) : left);
        const Linear fixed = linear(right);
        if (moving.start && moving.stride != 0 && fixed.start && fixed.stride == 0)
            return Comparison{predicate, moving, fixed.start,
                              !CmpInst::isUnsigned(predicate) && !isa<ZExtInst>(left),
                              attempt == 1};
        std::swap(left, right);
        predicate = CmpInst::getSwappedPredicate(predicate);
    }
    return std::nullopt;
}

// To 64 bits, and no further from 0 than `far`.
Value *RowBounds::extend(Value *value, bool isSigned)
{
    value = builder.CreateFreeze(value);
    if (!value->getType()->isIntegerTy(64))
        return builder.CreateIntCast(value, builder.getInt64Ty(), isSigned);
    return isSigned ? most(least(value, number(far)), number(-far))
                    : builder.CreateBinaryIntrinsic(Intrinsic::umin, value, number(far));
}

Value *RowBounds::divideDown(Value *dividend, int64_t divisor)
{
    if (isPowerOf2_64(divisor))
        return builder.CreateAShr(dividend, Log2_64(divisor));
    Value *lowered = builder.CreateSub(dividend, number(divisor - 1));
    return builder.CreateSDiv(
        builder.CreateSelect(builder.CreateIsNeg(dividend), lowered, dividend), number(divisor));
}

void RowBounds::restrict(Bound begin, const Comparison &comparison)
{
    const CmpInst::Predicate predicate = comparison.predicate;
    const int64_t stride = comparison.moving.stride;
    const bool wide = comparison.moving.start->getType()->isIntegerTy(64);
    Value *start = extend(comparison.moving.start, true);
    Value *fixed = extend(comparison.fixed, !CmpInst::isUnsigned(predicate));

    // Between these, the bits that are compared stand for start + stride * t without wrap-around.
    Value *ceiling = number(wide ? far / 2 : INT32_MAX);
    Value *signedFloor = number(wide ? -far / 2 : INT32_MIN);
    Value *floor = comparison.movingIsSigned ? signedFloor : number(0);
    Value *low = floor;
    Value *high = ceiling;
    const bool strict = CmpInst::isStrictPredicate(predicate);
    const bool below = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
    if (below || predicate == CmpInst::ICMP_EQ)
        high = least(high, builder.CreateSub(fixed, number(strict)));
    if (!below)
        low = most(low, builder.CreateAdd(fixed, number(strict)));

    const auto magnitude = std::abs(stride);
    Value *toLow = builder.CreateSub(start, low);
    Value *toHigh = builder.CreateSub(high, start);
    Value *first = builder.CreateNeg(divideDown(stride > 0 ? toLow : toHigh, magnitude));
    Value *end = builder.CreateAdd(divideDown(stride > 0 ? toHigh : toLow, magnitude), number(1));

    if (begin == LiveBegin) {
        // Negative numbers count as large in an unsigned test, and fail a modest upper bound.
        if (below && CmpInst::isUnsigned(predicate))
            floor = builder.CreateSelect(builder.CreateICmpSLE(fixed, ceiling), signedFloor, floor);
        Value *length = builder.CreateZExt(param(*bounds, Remaining), builder.getInt64Ty());
        Value *finish = builder.CreateAdd(
            start, builder.CreateMul(builder.CreateSub(length, number(1)), number(stride)));
        Value *trusted =
            builder.CreateAnd(builder.CreateICmpSGE(stride > 0 ? start : finish, floor),
                              builder.CreateICmpSLE(stride > 0 ? finish : start, ceiling));
        first = builder.CreateSelect(trusted, first, number(0));
        end = builder.CreateSelect(trusted, end, number(far));
    }
    informative = true;
    results[begin] = most(results[begin], first);
    results[begin + 1] = least(results[begin + 1], end);
}

void RowBounds::skipFirstIfEqual(const Comparison &comparison)
{
    if (comparison.moving.start->getType() != comparison.fixed->getType())
        return;
    Value *equal =
        builder.CreateFreeze(builder.CreateICmpEQ(comparison.moving.start, comparison.fixed));
    results[LiveBegin] = most(results[LiveBegin], builder.CreateZExt(equal, builder.getInt64Ty()));
    informative = true;
}

// Null if the test is not fixed for the row.
Value *RowBounds::fails(Value *test, bool outcome)
{
    const Linear fixed = linear(test);
    informative |= fixed.start != nullptr;
    return fixed.start
               ? builder.CreateICmpNE(builder.CreateFreeze(fixed.start), builder.getInt1(outcome))
               : nullptr;
}

bool RowBounds::require(Value *test, bool outcome)
{
    Value *failure = fails(test, outcome);
    if (failure)
        results[Idle] =
            builder.CreateOr(results[Idle], builder.CreateZExt(failure, builder.getInt64Ty()));
    return failure != nullptr;
}

bool RowBounds::expect(Value *test, bool outcome)
{
    Value *failure = fails(test, outcome);
    if (failure)
        results[InteriorEnd] = builder.CreateSelect(failure, number(0), results[InteriorEnd]);
    return failure != nullptr;
}

// The low bits of an address or subscript, as an i64.
Linear RowBounds::approximate(Value *value)
{
    if (const Linear exact = linear(value); exact.start) {
        return {value->getType()->isPointerTy()
                    ? builder.CreatePtrToInt(exact.start, builder.getInt64Ty())
                    : builder.CreateSExt(exact.start, builder.getInt64Ty()),
                exact.stride};
    }
    if (isa<SExtInst, ZExtInst>(value))
        return approximate(cast<User>(value)->getOperand(0));
    auto *address = dyn_cast<GetElementPtrInst>(value);
    if (!address)
        return {};
    const DataLayout &layout = region.getDataLayout();
    const unsigned bits = layout.getIndexTypeSizeInBits(address->getType());
    compatible::IndexScales scales;
    APInt constant(bits, 0);
    Linear sum = approximate(address->getPointerOperand());
    if (!sum.start || !address->collectOffset(layout, bits, scales, constant))
        return {};
    sum.start = builder.CreateAdd(sum.start, number(constant.getSExtValue()));
    for (const auto &[index, scale] : scales) {
        const Linear term = approximate(index);
        if (!term.start || !scale.isSignedIntN(32))
            return {};
        sum = {builder.CreateAdd(sum.start,
                                 builder.CreateMul(term.start, number(scale.getSExtValue()))),
               sum.stride + (term.stride * scale.getSExtValue())};
    }
    return sum;
}

bool RowBounds::alignTo(StoreInst &store, unsigned lanes)
{
    const Linear address = approximate(store.getPointerOperand());
    const uint64_t bytes =
        region.getDataLayout().getTypeStoreSize(store.getValueOperand()->getType());
    if (!address.start || address.stride != static_cast<int64_t>(bytes) || !isPowerOf2_64(bytes))
        return false;
    Value *ahead =
        builder.CreateLShr(builder.CreateNeg(builder.CreateFreeze(address.start)), Log2_64(bytes));
    Value *length = builder.CreateZExt(param(*bounds, Remaining), builder.getInt64Ty());
    results[AlignedAt] = builder.CreateSelect(
        builder.CreateICmpUGE(length, number(int64_t{shortestAlignedRow} * lanes)),
        builder.CreateAnd(ahead, lanes - 1), number(0));
    informative = true;
    return true;
}

Function *RowBounds::finish()
{
    Value *packed = PoisonValue::get(bounds->getReturnType());
    for (unsigned i = 0; i < BoundCount; i++)
        packed = builder.CreateInsertValue(packed, results[i], i);
    builder.CreateRet(packed);
    return informative ? bounds : nullptr;
}

} // namespace socl
