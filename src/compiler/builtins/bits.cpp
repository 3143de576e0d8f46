// Bit fields, and dot products of four bytes.
#include "compiler/builtins/call.hpp"

using namespace llvm;

namespace socl {
namespace {

// An offset or a count, which is at most the element's width.
Value *amount(Call &c, unsigned index)
{
    return c.spreadLike(c.CreateZExtOrTrunc(c.operand(index), c.type->getScalarType()), c.type);
}

// A shift by the whole width would be poison. It happens only where the count is 0.
Value *shift(Call &c, Instruction::BinaryOps direction, Value *x, Value *distance)
{
    return c.CreateBinOp(direction, x, c.CreateAnd(distance, c.elementBits - 1));
}

template <Instruction::BinaryOps down> Value *extractField(Call &c)
{
    Value *count = amount(c, 2);
    Value *spare = c.CreateSub(integer(count, c.elementBits), count);
    Value *top = shift(c, Instruction::Shl, c.operand(0), c.CreateSub(spare, amount(c, 1)));
    return c.CreateSelect(c.CreateIsNull(count), count, shift(c, down, top, spare));
}

Value *insertField(Call &c)
{
    Value *offset = amount(c, 2);
    Value *count = amount(c, 3);
    Value *ones = shift(c, Instruction::LShr, integer(count, -1), c.CreateNeg(count));
    Value *field =
        c.CreateSelect(c.CreateIsNull(count), count, shift(c, Instruction::Shl, ones, offset));
    Value *changes = c.CreateXor(c.operand(0), shift(c, Instruction::Shl, c.operand(1), offset));
    return c.CreateXor(c.operand(0), c.CreateAnd(changes, field));
}

constexpr Builtin builtins[] = {
    {"bitfield_extract_signed", extractField<Instruction::AShr>},
    {"bitfield_extract_unsigned", extractField<Instruction::LShr>},
    {"bitfield_insert", insertField},
    {"bit_reverse",
     [](Call &c) -> Value * {
         return c.CreateUnaryIntrinsic(Intrinsic::bitreverse, c.operand(0));
     }},
    {"dot_acc_sat", dotOfBytes},
};

// The packed forms have them in their names, as in dot_4x8packed_us_int. The mangling of the others
// either spells out the second type, or refers back to the first.
std::pair<bool, bool> signsOf(const Call &c)
{
    if (const StringRef letters = c.name.split("packed_").second; letters.size() > 1)
        return {letters[0] == 's', letters[1] == 's'};
    const bool differ = c.site.getCalledOperand()->getName().count("Dv4_") == 2;
    return {c.isSigned, c.isSigned != differ};
}

} // namespace

Value *dotOfBytes(Call &c)
{
    const auto [firstIsSigned, secondIsSigned] = signsOf(c);
    auto byte = [&](unsigned operand, unsigned i, bool isSigned) {
        Value *all = c.operand(operand);
        Value *one = all->getType()->isVectorTy()
                         ? c.element(all, i)
                         : c.CreateTrunc(c.CreateLShr(all, uint64_t{8} * i), c.getInt8Ty());
        return c.CreateIntCast(one, c.type, isSigned);
    };
    Value *sum = c.getInt32(0);
    for (unsigned i = 0; i < 4; i++) {
        Value *first = byte(0, i, firstIsSigned);
        sum = c.CreateAdd(c.CreateMul(first, byte(1, i, secondIsSigned)), sum);
    }
    if (c.site.arg_size() == 2)
        return sum;
    return c.CreateBinaryIntrinsic(firstIsSigned || secondIsSigned ? Intrinsic::sadd_sat
                                                                   : Intrinsic::uadd_sat,
                                   sum, c.operand(2));
}

Expander findBits(StringRef name)
{
    if (name.starts_with("dot_4x8packed_") || name.starts_with("dot_acc_sat_4x8packed_"))
        return dotOfBytes;
    return findIn(builtins, name);
}

} // namespace socl
