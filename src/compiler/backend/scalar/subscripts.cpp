// Computes subscripts in the width of addresses, where that makes no difference. A loop over
// work-items can then step its pointers, and need not extend and scale each subscript anew.
//
//     sext(y * w + x)   ->   sext(y) * sext(w) + sext(x), if neither operation may overflow
#include "compiler/backend/scalar/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {
namespace {

constexpr unsigned deepestSubscript = 6;

using Filter = function_ref<bool(Value *)>;

// The operation, if extending its operands instead gives the same result.
BinaryOperator *asExtensible(Value *value)
{
    auto *operation = dyn_cast<BinaryOperator>(value);
    return operation && (match(value, m_NSWAddLike(m_Value(), m_Value())) ||
                         (isa<OverflowingBinaryOperator>(value) && operation->hasNoSignedWrap()))
               ? operation
               : nullptr;
}

Value *signExtend(IRBuilder<> &builder, Value *value, Type *type, unsigned depth,
                  Filter staysNarrow)
{
    if (Value *wide = nullptr; match(value, m_NSWTrunc(m_Value(wide))))
        return builder.CreateSExtOrTrunc(wide, type);
    BinaryOperator *operation = asExtensible(value);
    if (!operation || depth == 0 || staysNarrow(value))
        return builder.CreateSExt(value, type);
    Value *left = signExtend(builder, operation->getOperand(0), type, depth - 1, staysNarrow);
    Value *right = signExtend(builder, operation->getOperand(1), type, depth - 1, staysNarrow);
    const Instruction::BinaryOps opcode = operation->getOpcode();
    return builder.CreateBinOp(opcode == Instruction::Or ? Instruction::Add : opcode, left, right);
}

// Whether signExtend() would leave nothing to extend that differs between lanes.
bool reachesIds(Value *value, const Shapes &shapes, unsigned depth)
{
    if (shapes.of(value).kind != Shape::Exact)
        return false;
    Value *wide = nullptr;
    if (shapes.of(value).isUniform() ||
        (match(value, m_NSWTrunc(m_Value(wide))) && isa<Argument>(wide)))
        return true;
    return depth > 0 && asExtensible(value) &&
           all_of(cast<User>(value)->operands(),
                  [&](Value *operand) { return reachesIds(operand, shapes, depth - 1); });
}

void widenIf(Function &body, Filter isWanted, Filter staysNarrow)
{
    for (Instruction &instruction : instructions(body)) {
        auto *address = dyn_cast<GetElementPtrInst>(&instruction);
        if (!address)
            continue;
        IRBuilder<> builder(address);
        Value *narrow = nullptr;
        for (Use &index : address->indices())
            if (match(index.get(), m_SExtLike(m_Value(narrow))) && isWanted(narrow))
                index =
                    signExtend(builder, narrow, index->getType(), deepestSubscript, staysNarrow);
    }
}

} // namespace

void widenSubscripts(Function &body)
{
    widenIf(body, [](Value *) { return true; }, [](Value *) { return false; });
}

void widenMovingSubscripts(Function &body, Lanes lanes)
{
    const Flow flow(body);
    const Shapes shapes(flow, lanes);
    widenIf(
        body, [&](Value *value) { return reachesIds(value, shapes, deepestSubscript); },
        [&](Value *value) { return shapes.of(value).isUniform(); });
}

} // namespace socl
