// Values with a stride are followed through lane 0 alone, in scalar code. Where the stride is only
// likely, a scalar test says whether it holds:
//
//     min(x, n)   has stride 1 if   min(x + 15, n) - min(x, n) == 15
//
// Memory accesses branch on that test, between one contiguous access and a gather or scatter.
#include "compiler/backend/vectoriser/widener.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace socl {
namespace {

bool isOnlySubscript(const Value &value)
{
    return all_of(value.users(), [](const User *user) {
        if (const auto *address = dyn_cast<GetElementPtrInst>(user))
            return address->isInBounds();
        const unsigned opcode = cast<Instruction>(user)->getOpcode();
        return (opcode == Instruction::Shl || opcode == Instruction::Mul) &&
               isa<Constant>(user->getOperand(1)) && isOnlySubscript(*user);
    });
}

bool treatsAsSigned(const Instruction &instruction)
{
    if (const auto *limit = dyn_cast<MinMaxIntrinsic>(&instruction))
        return limit->isSigned();
    return is_contained({Instruction::AShr, Instruction::SDiv, Instruction::SRem},
                        instruction.getOpcode());
}

bool isLinear(const Instruction &instruction)
{
    switch (instruction.getOpcode()) {
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::And:
    case Instruction::LShr:
    case Instruction::AShr:
    case Instruction::Call:
        return false;
    case Instruction::Xor: {
        const auto *constant = dyn_cast<ConstantInt>(instruction.getOperand(1));
        return constant && constant->isMinusOne();
    }
    default:
        return !instruction.isIntDivRem();
    }
}

// Whether a jump in `value` would show as a jump in every address that is made from it.
bool staysLinear(const Value &value, const Shapes &shapes, SmallPtrSetImpl<const Value *> &seen)
{
    return !seen.insert(&value).second || all_of(value.users(), [&](const User *user) {
        return !shapes.of(user).hasStride() || isa<LoadInst>(user) ||
               (isLinear(*cast<Instruction>(user)) && staysLinear(*user, shapes, seen));
    });
}

} // namespace

Instruction *Widener::cloneWith(Instruction &instruction, function_ref<Value *(Value *)> operand)
{
    Instruction *copy = instruction.clone();
    for (Use &use : copy->operands())
        use = operand(use);
    return builder.Insert(copy);
}

// Whether a 32-bit subscript may be taken for a signed number that does not wrap. Two active lanes
// on either side of a wrap would be further apart than any buffer is long.
bool Widener::cannotWrap(CastInst &extension) const
{
    if (!compilation.assumes(SOCL_VARIANT_NARROW_BUFFERS) || !extension.getSrcTy()->isIntegerTy(32))
        return false;
    // An inactive lane 0 may lie beyond a wrap, and a later addend may bring the others back.
    using namespace PatternMatch;
    const Value *narrow = extension.getOperand(0);
    const auto *operation = dyn_cast<OverflowingBinaryOperator>(narrow);
    const bool keepsSign = match(narrow, m_NSWAddLike(m_Value(), m_Value())) ||
                           match(narrow, m_NSWTrunc(m_Value())) ||
                           (operation && operation->hasNoSignedWrap());
    SmallPtrSet<const Value *, 8> seen;
    return isOnlySubscript(extension) ||
           (keepsSign && (isa<SExtInst>(extension) || extension.hasNonNeg()) &&
            staysLinear(extension, shapes, seen));
}

// For an operation with one moving operand, whose stride is taken to hold.
Value *Widener::testStride(Instruction &instruction, Value *result)
{
    const unsigned side = shapes.of(instruction.getOperand(0)).stride != 0 ? 0 : 1;
    Value *moving = instruction.getOperand(side);
    const int64_t stride = shapes.of(moving).stride;
    const int64_t resultStride = shapes.of(&instruction).stride;
    Value *low = first(moving);
    Value *high = advance(low, ConstantInt::getSigned(low->getType(), stride * (lanes - 1)));

    // The lanes differ only in low bits, which the other operand must leave alone.
    if (instruction.isBitwiseLogicOp() && resultStride != 0) {
        Value *other = first(instruction.getOperand(1 - side));
        Value *changed =
            instruction.getOpcode() == Instruction::And ? builder.CreateNot(other) : other;
        Value *below = builder.CreateSub(changed, ConstantInt::get(changed->getType(), 1));
        return builder.CreateICmpULE(builder.CreateXor(low, high),
                                     builder.CreateAnd(below, builder.CreateNot(changed)));
    }

    // The others are monotonic unless the operand wraps, so the two ends speak for all lanes.
    Instruction *last =
        cloneWith(instruction, [&](Value *value) { return value == moving ? high : first(value); });
    last->dropPoisonGeneratingAnnotations();
    Value *spans =
        builder.CreateICmpEQ(builder.CreateSub(last, result),
                             ConstantInt::getSigned(last->getType(), resultStride * (lanes - 1)));
    if (isa<CastInst>(instruction))
        return spans;
    if (stride < 0)
        std::swap(low, high);
    const auto order = treatsAsSigned(instruction) ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT;
    return builder.CreateAnd(spans, builder.CreateICmp(order, low, high));
}

// Inactive lanes may hold anything.
void Widener::confirmStride(const Instruction &instruction, Packed &packed)
{
    packed.vector = builder.CreateFreeze(packed.vector);
    packed.first = builder.CreateExtractElement(packed.vector, uint64_t{0});
    Value *fits =
        builder.CreateICmpEQ(packed.vector, spread(packed.first, shapes.of(&instruction).stride));
    packed.holds = allLanes(builder.CreateOr(fits, builder.CreateNot(mask)));
}

void Widener::emitStrided(Instruction &instruction, Packed &packed)
{
    const Shape shape = shapes.of(&instruction);
    if (isa<LoadInst>(instruction) || shapes.isGuessed(&instruction)) { // a load is declared likely
        confirmStride(instruction, packed);
        return;
    }

    auto operand = [&](unsigned i) { return instruction.getOperand(i); };
    const bool moves =
        any_of(instruction.operands(), [&](Value *v) { return shapes.of(v).stride != 0; });
    const bool assumed =
        moves && isa<SExtInst, ZExtInst>(instruction) && cannotWrap(cast<CastInst>(instruction));
    // Lane 0 may be inactive, so that what the flags promise need not be true of it.
    if (assumed) {
        packed.first = builder.CreateSExt(first(operand(0)), instruction.getType());
    } else if (moves && instruction.getOpcode() == Instruction::Or) {
        packed.first = builder.CreateAdd(first(operand(0)), first(operand(1)));
    } else {
        Instruction *copy = cloneWith(instruction, [&](Value *value) { return first(value); });
        copy->dropPoisonGeneratingAnnotations();
        packed.first = copy;
    }
    if (shape.kind == Shape::Exact)
        return;

    if (isa<SelectInst>(instruction)) {
        auto armHolds = [&](unsigned i) {
            return shapes.of(operand(i)).stride == shape.stride ? holds(operand(i))
                                                                : builder.getFalse();
        };
        packed.holds = builder.CreateSelect(first(operand(0)), armHolds(1), armHolds(2));
        return;
    }
    packed.holds = moves && !assumed && !isLinear(instruction)
                       ? testStride(instruction, packed.first)
                       : builder.getTrue();
    for (Value *value : instruction.operands())
        packed.holds = builder.CreateAnd(holds(value), packed.holds);
}

} // namespace socl
