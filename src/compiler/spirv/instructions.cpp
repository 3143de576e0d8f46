// The instructions on composites, pointers and integers that are not left to the translator.
#include "compiler/spirv/stand_in.hpp"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

// ---- Composites ----

// A vector may be made of shorter ones.
Value *construct(StandIn &s, Type *type, ArrayRef<Value *> parts)
{
    Value *result = PoisonValue::get(type);
    unsigned next = 0;
    for (Value *part : parts) {
        if (!type->isVectorTy()) {
            if (ExtractValueInst::getIndexedType(type, next) != part->getType())
                return nullptr;
            result = s.CreateInsertValue(result, part, next++);
        } else if (const auto *vector = dyn_cast<FixedVectorType>(part->getType())) {
            for (unsigned i = 0; i < vector->getNumElements(); i++)
                result = s.CreateInsertElement(result, s.CreateExtractElement(part, i), next++);
        } else {
            result = s.CreateInsertElement(result, part, next++);
        }
    }
    return result;
}

Value *copyLogically(StandIn &s, Value *value, Type *type)
{
    if (value->getType() == type)
        return value;
    SmallVector<Value *> parts;
    for (unsigned i = 0; Type *wanted = ExtractValueInst::getIndexedType(type, i); i++) {
        if (!ExtractValueInst::getIndexedType(value->getType(), i))
            return nullptr;
        parts.push_back(copyLogically(s, s.CreateExtractValue(value, i), wanted));
        if (!parts.back())
            return nullptr;
    }
    return type->isAggregateType() ? construct(s, type, parts) : nullptr;
}

// ---- Pointers ----

const DataLayout &layoutOf(const StandIn &s)
{
    return s.GetInsertBlock()->getModule()->getDataLayout();
}

uint64_t pointeeBytes(const StandIn &s)
{
    Type *pointee = s.operands.back()->getType();
    return pointee->isSized() ? layoutOf(s).getTypeAllocSize(pointee).getFixedValue() : 1;
}

Value *copyMemory(StandIn &s)
{
    const Align alignment(bit_floor(std::max(s.literal >> 1, 1U)));
    Value *size = s.opcode == OpCopyMemorySized
                      ? s.operands[2]
                      : ConstantInt::get(s.getIntPtrTy(layoutOf(s)), pointeeBytes(s));
    return s.CreateMemCpy(s.operands[0], alignment, s.operands[1], alignment, size,
                          (s.literal & 1) != 0);
}

Value *subtractPointers(StandIn &s)
{
    Type *size = s.getIntPtrTy(layoutOf(s));
    Value *end = s.CreatePtrToInt(s.operands[0], size);
    Value *bytes = s.CreateSub(end, s.CreatePtrToInt(s.operands[1], size));
    return s.CreateSExtOrTrunc(s.CreateSDiv(bytes, ConstantInt::get(size, pointeeBytes(s))),
                               s.type);
}

// The other side may be a vector.
Value *castPointerBits(StandIn &s)
{
    Type *size = s.getIntPtrTy(layoutOf(s));
    return s.type->isPointerTy() ? s.CreateIntToPtr(s.CreateBitCast(s.operands[0], size), s.type)
                                 : s.CreateBitCast(s.CreatePtrToInt(s.operands[0], size), s.type);
}

// ---- Integers ----

// With the sign of the divisor.
Value *modulo(StandIn &s, Value *x, Value *y)
{
    Value *rest = s.CreateSRem(x, y);
    Value *signsDiffer = s.CreateIsNeg(s.CreateXor(rest, y));
    Value *isWrong = s.CreateAnd(signsDiffer, s.CreateIsNotNull(rest));
    return s.CreateSelect(isWrong, s.CreateAdd(rest, y), rest);
}

// The low half of the result, and then the carry, the borrow or the high half.
Value *extendedArithmetic(StandIn &s, Value *x, Value *y)
{
    Type *type = x->getType();
    if (s.opcode == OpIAddCarry) {
        Value *sum = s.CreateAdd(x, y);
        return construct(s, s.type, {sum, s.CreateZExt(s.CreateICmpULT(sum, x), type)});
    }
    if (s.opcode == OpISubBorrow)
        return construct(s, s.type, {s.CreateSub(x, y), s.CreateZExt(s.CreateICmpULT(x, y), type)});
    return construct(
        s, s.type,
        {s.CreateMul(x, y), callBuiltin(s, "mul_hi", type, {x, y}, s.opcode == OpSMulExtended)});
}

// The distance may be of another width.
Value *shift(StandIn &s, Instruction::BinaryOps direction)
{
    if (!s.type->isIntOrIntVectorTy() || s.operands[0]->getType() != s.type)
        return nullptr;
    return s.CreateBinOp(direction, s.operands[0], s.CreateZExtOrTrunc(s.operands[1], s.type));
}

// A scalar is four packed bytes.
Value *dotProduct(StandIn &s)
{
    const uint32_t plain = s.opcode >= OpSDotAccSat ? s.opcode - OpSDotAccSat + OpSDot : s.opcode;
    const auto *vector = dyn_cast<FixedVectorType>(s.operands[0]->getType());
    auto element = [&](Value *all, unsigned i, bool isSigned) {
        Value *one = vector ? s.CreateExtractElement(all, i)
                            : s.CreateTrunc(s.CreateLShr(all, uint64_t{8} * i), s.getInt8Ty());
        return s.CreateIntCast(one, s.type, isSigned);
    };
    Value *sum = Constant::getNullValue(s.type);
    for (unsigned i = 0; i < (vector ? vector->getNumElements() : 4); i++) {
        Value *first = element(s.operands[0], i, plain != OpUDot);
        sum = s.CreateAdd(s.CreateMul(first, element(s.operands[1], i, plain == OpSDot)), sum);
    }
    if (plain == s.opcode)
        return sum;
    return s.CreateBinaryIntrinsic(plain == OpUDot ? Intrinsic::uadd_sat : Intrinsic::sadd_sat, sum,
                                   s.operands[2]);
}

} // namespace

Value *emitInstruction(StandIn &s)
{
    if (s.opcode >= OpSDot && s.opcode <= OpSUDotAccSat)
        return dotProduct(s);
    if (s.opcode >= OpIAddCarry && s.opcode <= OpSMulExtended)
        return extendedArithmetic(s, s.operands[0], s.operands[1]);
    switch (s.opcode) {
    case OpCompositeConstruct:
        return construct(s, s.type, s.operands);
    case OpCopyLogical:
        return copyLogically(s, s.operands[0], s.type);
    case OpCopyMemory:
    case OpCopyMemorySized:
        return copyMemory(s);
    case OpSizeOf:
        return ConstantInt::get(s.type, pointeeBytes(s));
    case OpPtrEqual:
        return s.CreateICmpEQ(s.operands[0], s.operands[1]);
    case OpPtrNotEqual:
        return s.CreateICmpNE(s.operands[0], s.operands[1]);
    case OpPtrDiff:
        return subtractPointers(s);
    case OpBitcast:
        return castPointerBits(s);
    case OpSMod:
        return modulo(s, s.operands[0], s.operands[1]);
    case OpShiftRightLogical:
        return shift(s, Instruction::LShr);
    case OpShiftRightArithmetic:
        return shift(s, Instruction::AShr);
    case OpShiftLeftLogical:
        return shift(s, Instruction::Shl);
    case OpBitCount:
        return s.CreateZExtOrTrunc(s.CreateUnaryIntrinsic(Intrinsic::ctpop, s.operands[0]), s.type);
    case OpBitFieldInsert:
        return callBuiltin(s, "bitfield_insert", s.type, s.operands);
    case OpBitFieldSExtract:
        return callBuiltin(s, "bitfield_extract_signed", s.type, s.operands);
    case OpBitFieldUExtract:
        return callBuiltin(s, "bitfield_extract_unsigned", s.type, s.operands);
    case OpBitReverse:
        return callBuiltin(s, "bit_reverse", s.type, s.operands);
    default:
        return nullptr;
    }
}

} // namespace socl
