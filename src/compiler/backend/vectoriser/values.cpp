// Operations on registers. What is uniform stays scalar; the rest becomes the same operation on
// vectors.
#include "compiler/backend/scalar/maths.hpp"
#include "compiler/backend/vectoriser/widener.hpp"

#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace socl {

Type *Widener::wideType(Type *type) const
{
    if (auto *structure = dyn_cast<StructType>(type)) {
        const SmallVector<Type *> fields(
            map_range(structure->elements(), [&](Type *field) { return wideType(field); }));
        return StructType::get(type->getContext(), fields);
    }
    return FixedVectorType::get(type->getScalarType(), componentCount(type) * lanes);
}

Value *Widener::first(Value *value)
{
    return isa<Instruction, Argument>(value) ? values.lookup(value).first : value;
}

Value *Widener::holds(Value *value)
{
    Value *test = values.lookup(value).holds;
    return test ? test : builder.getTrue();
}

Value *Widener::vector(Value *value)
{
    if (Value *known = values.lookup(value).vector)
        return known;
    return spread(first(value), shapes.of(value).stride);
}

Value *Widener::advance(Value *lane0, Value *distance)
{
    return lane0->getType()->isPointerTy() ? builder.CreatePtrAdd(lane0, distance)
                                           : builder.CreateAdd(lane0, distance);
}

// lane0, lane0 + stride, lane0 + 2 * stride, ...
Value *Widener::spread(Value *lane0, int64_t stride)
{
    Type *type = lane0->getType();
    if (type->isStructTy()) {
        Value *result = PoisonValue::get(wideType(type));
        for (unsigned i = 0; i < type->getStructNumElements(); i++)
            result = builder.CreateInsertValue(result,
                                               spread(builder.CreateExtractValue(lane0, i), 0), i);
        return result;
    }
    if (type->isVectorTy()) {
        SmallVector<int> pattern;
        for (unsigned i = 0; i < lanes * componentCount(type); i++)
            pattern.push_back(static_cast<int>(i % componentCount(type)));
        return builder.CreateShuffleVector(lane0, pattern);
    }
    if (stride == 0)
        return builder.CreateVectorSplat(lanes, lane0);
    Type *stepType = type->isPointerTy() ? layout.getIndexType(type) : type;
    SmallVector<Constant *> steps;
    for (unsigned lane = 0; lane < lanes; lane++)
        steps.push_back(ConstantInt::getSigned(stepType, stride * lane));
    return advance(type->isPointerTy() ? lane0 : spread(lane0, 0), ConstantVector::get(steps));
}

Value *Widener::repeatEach(Value *perLane, unsigned times)
{
    return times == 1 ? perLane
                      : builder.CreateShuffleVector(perLane, createReplicatedMask(times, lanes));
}

// A select whose condition has one element for each lane.
Value *Widener::blend(Value *condition, Value *ifTrue, Value *ifFalse)
{
    Type *type = ifTrue->getType();
    if (!type->isStructTy())
        return builder.CreateSelect(repeatEach(condition, componentCount(type) / lanes), ifTrue,
                                    ifFalse);
    Value *result = PoisonValue::get(type);
    for (unsigned i = 0; i < type->getStructNumElements(); i++) {
        Value *field = blend(condition, builder.CreateExtractValue(ifTrue, i),
                             builder.CreateExtractValue(ifFalse, i));
        result = builder.CreateInsertValue(result, field, i);
    }
    return result;
}

// ---- The language's vector types ----

Value *Widener::component(Value *flat, unsigned index, unsigned count)
{
    return count == 1 ? flat
                      : builder.CreateShuffleVector(flat, createStrideMask(index, count, lanes));
}

Value *Widener::interleave(ArrayRef<Value *> components)
{
    if (components.size() == 1)
        return components[0];
    return builder.CreateShuffleVector(concatenateVectors(builder, components),
                                       createInterleaveMask(lanes, components.size()));
}

namespace {

std::optional<unsigned> constantIndex(const Value *index, const Type *vectorType)
{
    const auto *constant = dyn_cast<ConstantInt>(index);
    if (!constant || constant->uge(componentCount(vectorType)))
        return std::nullopt;
    return constant->getZExtValue();
}

std::optional<unsigned> insertedAt(const Value *value)
{
    const auto *insertion = dyn_cast<InsertElementInst>(value);
    return insertion ? constantIndex(insertion->getOperand(2), value->getType()) : std::nullopt;
}

} // namespace

// Each bit of a variable index halves the components that are left to choose from.
Value *Widener::widenExtraction(ExtractElementInst &extraction)
{
    Value *source = extraction.getVectorOperand();
    const unsigned count = componentCount(source->getType());
    if (const auto index = constantIndex(extraction.getIndexOperand(), source->getType()))
        return component(vector(source), *index, count);
    SmallVector<Value *, 16> left;
    for (unsigned i = 0; i < bit_ceil(count); i++)
        left.push_back(component(vector(source), std::min(i, count - 1), count));
    Value *index = vector(extraction.getIndexOperand());
    for (unsigned bit = left.size() / 2; bit != 0; bit /= 2) {
        Value *isSet = builder.CreateIsNotNull(builder.CreateAnd(index, bit));
        for (unsigned i = 0; i < bit; i++)
            left[i] = builder.CreateSelect(isSet, left[i + bit], left[i]);
    }
    return left[0];
}

// Takes the whole chain of insertions that ends here at once; the earlier links die.
Value *Widener::widenInsertion(InsertElementInst &insertion)
{
    const unsigned count = componentCount(insertion.getType());
    SmallVector<Value *> components(count);
    Value *base = &insertion;
    while (const std::optional<unsigned> index = insertedAt(base)) {
        if (!components[*index])
            components[*index] = vector(cast<User>(base)->getOperand(1));
        base = cast<User>(base)->getOperand(0);
    }
    for (unsigned i = 0; i < count; i++)
        if (!components[i])
            components[i] = component(vector(base), i, count);
    return interleave(components);
}

Value *Widener::widenShuffle(ShuffleVectorInst &shuffle)
{
    const int count = static_cast<int>(componentCount(shuffle.getOperand(0)->getType()));
    const int width = static_cast<int>(lanes);
    SmallVector<int> pattern;
    for (int lane = 0; lane < width; lane++)
        for (const int source : shuffle.getShuffleMask())
            pattern.push_back(
                source < 0 ? source : ((source / count * width + lane) * count) + (source % count));
    return builder.CreateShuffleVector(vector(shuffle.getOperand(0)), vector(shuffle.getOperand(1)),
                                       pattern);
}

// ---- Arithmetic ----

// No target divides vectors of integers. A floating-point quotient is exact after truncation if
// the significand has room to spare, and raises nothing for the inactive lanes.
Value *Widener::widenDivision(BinaryOperator &division)
{
    const Instruction::BinaryOps opcode = division.getOpcode();
    Value *dividend = vector(division.getOperand(0));
    Value *divisor = vector(division.getOperand(1));
    Type *type = dividend->getType();
    if (isa<Constant>(divisor))
        return builder.CreateBinOp(opcode, dividend, divisor);
    const unsigned bits = type->getScalarSizeInBits();
    if (bits > 32)
        return builder.CreateBinOp(opcode, blend(mask, dividend, ConstantInt::get(type, 0)),
                                   blend(mask, divisor, ConstantInt::get(type, 1)));

    const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    Type *real = type->getWithNewType(bits > 16 ? builder.getDoubleTy() : builder.getFloatTy());
    const auto toReal = isSigned ? Instruction::SIToFP : Instruction::UIToFP;
    Value *ratio = builder.CreateFDiv(builder.CreateCast(toReal, dividend, real),
                                      builder.CreateCast(toReal, divisor, real));
    Value *quotient =
        builder.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI, ratio, type);
    if (opcode == Instruction::SDiv || opcode == Instruction::UDiv)
        return quotient;
    return builder.CreateSub(dividend, builder.CreateMul(quotient, divisor));
}

Value *Widener::widenOperation(Instruction &instruction)
{
    auto operand = [&](unsigned i) { return instruction.getOperand(i); };
    auto scalarIfUniform = [&](Value *v) {
        return shapes.of(v).isUniform() ? first(v) : vector(v);
    };
    auto repeat = [&](function_ref<Value *(Value *)> convert) {
        Instruction *copy = cloneWith(instruction, convert);
        copy->mutateType(wideType(instruction.getType()));
        copy->dropUnknownNonDebugMetadata();
        return copy;
    };

    switch (instruction.getOpcode()) {
    case Instruction::Load:
    case Instruction::Store:
        return widenAccess(instruction);
    case Instruction::Call:
        return widenCall(cast<CallInst>(instruction));
    case Instruction::AtomicRMW:
        return combineAtomic(cast<AtomicRMWInst>(instruction)) ? nullptr : laneByLane(instruction);
    case Instruction::AtomicCmpXchg:
        return laneByLane(instruction);
    case Instruction::GetElementPtr:
        return repeat(scalarIfUniform);
    case Instruction::Select: {
        Value *condition =
            operand(0)->getType()->isVectorTy() ? vector(operand(0)) : scalarIfUniform(operand(0));
        if (componentCount(condition->getType()) == lanes)
            return blend(condition, vector(operand(1)), vector(operand(2)));
        return builder.CreateSelect(condition, vector(operand(1)), vector(operand(2)));
    }
    case Instruction::ExtractElement:
        return widenExtraction(cast<ExtractElementInst>(instruction));
    case Instruction::InsertElement:
        return insertedAt(&instruction) ? widenInsertion(cast<InsertElementInst>(instruction))
                                        : laneByLane(instruction);
    case Instruction::ShuffleVector:
        return widenShuffle(cast<ShuffleVectorInst>(instruction));
    default:
        if (instruction.isIntDivRem())
            return widenDivision(cast<BinaryOperator>(instruction));
        return repeat([&](Value *value) { return vector(value); });
    }
}

void Widener::emitInstruction(Instruction &instruction)
{
    const Shape shape = shapes.of(&instruction);
    auto isUniform = [&](Value *value) { return shapes.of(value).isUniform(); };
    Packed packed;
    if (auto *array = dyn_cast<AllocaInst>(&instruction)) {
        Instruction *copy = array->clone();
        copy->insertInto(&wide->getEntryBlock(), wide->getEntryBlock().begin());
        packed.first = copy;
    } else if (const auto operation = subGroupOperationOf(instruction)) {
        packed = widenSubGroupOperation(cast<CallInst>(instruction), *operation);
    } else if (isa<FenceInst>(instruction) ||
               (shape.kind == Shape::Exact &&
                (isa<LoadInst>(instruction) || all_of(instruction.operands(), isUniform)))) {
        packed.first = cloneWith(instruction, [&](Value *value) { return first(value); });
        // No library has the function that a packed call names.
        if (auto *call = dyn_cast<CallInst>(packed.first);
            call && call->getType()->isVectorTy() && isMaths(call->getCalledFunction()))
            packed.first = unpackMaths(*call);
    } else {
        if (shape.kind != Shape::Exact)
            packed.vector = widenOperation(instruction);
        if (shape.hasStride())
            emitStrided(instruction, packed);
    }
    values[&instruction] = packed;
}

} // namespace socl
