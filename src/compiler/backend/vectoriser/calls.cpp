// Calls and atomics, and the last resort for anything without a vector form: a loop over the lanes.
#include "compiler/backend/scalar/maths.hpp"
#include "compiler/backend/vectoriser/widener.hpp"
#include "compiler/compatibility.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <numeric>

using namespace llvm;

namespace socl {
namespace {

// Operations that can be applied to all lanes first, and to memory once.
struct Reduction {
    AtomicRMWInst::BinOp update;
    Intrinsic::ID intrinsic;
    APInt (*identity)(unsigned bits);
};

constexpr Reduction reductions[] = {
    {AtomicRMWInst::Add, Intrinsic::vector_reduce_add, APInt::getZero},
    {AtomicRMWInst::Sub, Intrinsic::vector_reduce_add, APInt::getZero},
    {AtomicRMWInst::And, Intrinsic::vector_reduce_and, APInt::getAllOnes},
    {AtomicRMWInst::Or, Intrinsic::vector_reduce_or, APInt::getZero},
    {AtomicRMWInst::Xor, Intrinsic::vector_reduce_xor, APInt::getZero},
    {AtomicRMWInst::Max, Intrinsic::vector_reduce_smax, APInt::getSignedMinValue},
    {AtomicRMWInst::Min, Intrinsic::vector_reduce_smin, APInt::getSignedMaxValue},
    {AtomicRMWInst::UMax, Intrinsic::vector_reduce_umax, APInt::getZero},
    {AtomicRMWInst::UMin, Intrinsic::vector_reduce_umin, APInt::getAllOnes},
};

// A widened value in memory, where a lane can be picked by a run-time index.
class LaneBuffer {
public:
    LaneBuffer(IRBuilder<> &builder, Type *type, unsigned lanes) : builder(builder), type(type)
    {
        if (auto *structure = dyn_cast<StructType>(type)) {
            for (Type *field : structure->elements())
                fields.emplace_back(builder, field, lanes);
            return;
        }
        element = type->getScalarType();
        if (element->isIntegerTy())
            element = builder.getIntNTy(std::max(8U, bit_ceil(element->getIntegerBitWidth())));
        BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
        memory = new AllocaInst(ArrayType::get(element, uint64_t{componentCount(type)} * lanes), 0,
                                nullptr, Align(64), "", entry.begin());
    }

    // The whole widened value if `lane` is null.
    void write(Value *lane, Value *value) const
    {
        for (const auto &[i, field] : enumerate(fields))
            field.write(lane, builder.CreateExtractValue(value, i));
        if (memory)
            builder.CreateAlignedStore(
                builder.CreateZExt(value, value->getType()->getWithNewType(element)), address(lane),
                Align(1));
    }

    Value *read(Value *lane, Type *result) const
    {
        if (memory)
            return builder.CreateTrunc(
                builder.CreateAlignedLoad(result->getWithNewType(element), address(lane), Align(1)),
                result);
        Value *value = PoisonValue::get(result);
        for (const auto &[i, field] : enumerate(fields))
            value = builder.CreateInsertValue(value,
                                              field.read(lane, result->getStructElementType(i)), i);
        return value;
    }

private:
    Value *address(Value *lane) const
    {
        return lane ? builder.CreateGEP(ArrayType::get(element, componentCount(type)), memory, lane)
                    : memory;
    }

    IRBuilder<> &builder;
    Type *type;
    Type *element = nullptr;
    Value *memory = nullptr;
    std::vector<LaneBuffer> fields;
};

} // namespace

Value *Widener::laneByLane(Instruction &instruction)
{
    SmallDenseMap<Value *, std::unique_ptr<LaneBuffer>> inputs;
    for (Value *operand : instruction.operands()) {
        if (shapes.of(operand).kind == Shape::Exact || inputs.contains(operand))
            continue;
        inputs[operand] = std::make_unique<LaneBuffer>(builder, operand->getType(), lanes);
        inputs[operand]->write(nullptr, vector(operand));
    }
    std::optional<LaneBuffer> output;
    if (!instruction.use_empty())
        output.emplace(builder, instruction.getType(), lanes);

    Value *all = builder.CreateZExt(maskBits(mask), builder.getInt64Ty());
    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *body = newBlock();
    builder.CreateBr(body);
    builder.SetInsertPoint(body);
    PHINode *pending = builder.CreatePHI(all->getType(), 2);
    Value *lane = builder.CreateBinaryIntrinsic(Intrinsic::cttz, pending, builder.getTrue());
    Value *result = cloneWith(instruction, [&](Value *operand) {
        const Shape shape = shapes.of(operand);
        Type *type = operand->getType();
        if (shape.kind != Shape::Exact)
            return inputs[operand]->read(lane, type);
        if (shape.isUniform())
            return first(operand);
        Value *distance = builder.CreateMul(lane, builder.getInt64(shape.stride));
        return advance(first(operand),
                       type->isPointerTy() ? distance : builder.CreateTrunc(distance, type));
    });
    if (output)
        output->write(lane, result);
    Value *rest = builder.CreateAnd(pending, builder.CreateSub(pending, builder.getInt64(1)));
    pending->addIncoming(all, before);
    pending->addIncoming(rest, body);
    BasicBlock *after = newBlock();
    builder.CreateCondBr(builder.CreateIsNotNull(rest), body, after);
    builder.SetInsertPoint(after);
    return output ? output->read(nullptr, wideType(instruction.getType())) : nullptr;
}

// atomic_add(&total, x) becomes one atomic addition of the sum over the active lanes.
bool Widener::combineAtomic(AtomicRMWInst &update)
{
    const Reduction *reduction =
        find_if(reductions, [&](const Reduction &r) { return r.update == update.getOperation(); });
    if (reduction == std::end(reductions) || !update.use_empty() ||
        !shapes.of(update.getPointerOperand()).isUniform())
        return false;
    Value *operands = vector(update.getValOperand());
    Constant *identity = ConstantInt::get(
        operands->getType(), reduction->identity(update.getType()->getIntegerBitWidth()));
    Value *combined =
        builder.CreateUnaryIntrinsic(reduction->intrinsic, blend(mask, operands, identity));
    cloneWith(update, [&](Value *operand) {
        return operand == update.getValOperand() ? combined : first(operand);
    });
    return true;
}

Value *Widener::widenIntrinsic(CallInst &call)
{
    const Intrinsic::ID id = call.getIntrinsicID();
    SmallVector<Value *> operands;
    for (const auto &[i, operand] : enumerate(call.args())) {
        const bool staysScalar = compatible::operandStaysScalar(id, i);
        if (staysScalar && !shapes.of(operand).isUniform())
            return laneByLane(call);
        operands.push_back(staysScalar ? first(operand) : vector(operand));
    }
    return builder.CreateIntrinsic(wideType(call.getType()), id, operands);
}

// any() and all(), which reduce the components of each work-item's own vector.
Value *Widener::widenReduction(CallInst &call)
{
    const auto opcode =
        call.getIntrinsicID() == Intrinsic::vector_reduce_or ? Instruction::Or : Instruction::And;
    Value *flat = vector(call.getArgOperand(0));
    const unsigned count = componentCount(call.getArgOperand(0)->getType());
    Value *result = component(flat, 0, count);
    for (unsigned i = 1; i < count; i++)
        result = builder.CreateBinOp(opcode, result, component(flat, i, count));
    return result;
}

// One call for each register's worth of lanes.
Value *Widener::widenMaths(CallInst &call)
{
    const unsigned elements = lanes * componentCount(call.getType());
    FunctionCallee callee =
        vectorMaths(*call.getCalledFunction(), bit_floor(elements), compilation.machine);
    const unsigned width = componentCount(callee.getFunctionType()->getReturnType());
    const unsigned used = std::gcd(width, elements);

    SmallVector<Value *> results;
    for (unsigned lane = 0; lane < elements; lane += used) {
        SmallVector<int> part;
        for (unsigned i = 0; i < width; i++)
            part.push_back(static_cast<int>(lane + (i % used)));
        SmallVector<Value *> operands;
        // What an inactive lane holds might send the whole vector down a slow path.
        for (Value *operand : call.args())
            operands.push_back(builder.CreateShuffleVector(
                blend(mask, vector(operand), ConstantFP::get(wideType(operand->getType()), 1)),
                part));
        results.push_back(builder.CreateShuffleVector(builder.CreateCall(callee, operands),
                                                      createSequentialMask(0, used, 0)));
    }
    return results.size() == 1 ? results[0] : concatenateVectors(builder, results);
}

Value *Widener::widenCall(CallInst &call)
{
    const Intrinsic::ID id = call.getIntrinsicID();
    if (isTriviallyVectorizable(id))
        return widenIntrinsic(call);
    if (id == Intrinsic::vector_reduce_or || id == Intrinsic::vector_reduce_and)
        return widenReduction(call);
    return isMaths(call.getCalledFunction()) ? widenMaths(call) : laneByLane(call);
}

} // namespace socl
