// The instructions of work-groups and sub-groups, as calls to OpenCL C's functions.
//
//     OpGroupNonUniformSMax Subgroup InclusiveScan %x   ->   sub_group_scan_inclusive_max((int)x)
#include "compiler/spirv/stand_in.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace socl {
namespace {

// Each table has the names for a run of opcodes, without the scope. Those of the arithmetic ones
// lack the operation too, and begin with "s" where the operands are signed.
constexpr const char *uniformPlain[] = {"all", "any", "broadcast"};
constexpr const char *uniformArithmetic[] = {"add",  "add", "min", "min",
                                             "smin", "max", "max", "smax"};
constexpr const char *moreUniformArithmetic[] = {"mul", "mul",         "and",        "or",
                                                 "xor", "logical_and", "logical_or", "logical_xor"};
constexpr const char *nonUniformPlain[] = {"elect",
                                           "non_uniform_all",
                                           "non_uniform_any",
                                           "non_uniform_all_equal",
                                           "non_uniform_broadcast",
                                           "broadcast_first",
                                           "ballot",
                                           "inverse_ballot",
                                           "ballot_bit_extract",
                                           "ballot_bit_count",
                                           "ballot_find_lsb",
                                           "ballot_find_msb",
                                           "shuffle",
                                           "shuffle_xor",
                                           "shuffle_up",
                                           "shuffle_down"};
constexpr const char *nonUniformArithmetic[] = {
    "add", "add", "mul", "mul", "smin", "min",         "min",        "smax",
    "max", "max", "and", "or",  "xor",  "logical_and", "logical_or", "logical_xor"};

// By the instruction's literal.
constexpr const char *operations[] = {"reduce_", "scan_inclusive_", "scan_exclusive_",
                                      "clustered_reduce_"};
constexpr const char *bitCounts[] = {"ballot_bit_count", "ballot_inclusive_scan",
                                     "ballot_exclusive_scan"};

// Empty if there is none.
StringRef nameAt(ArrayRef<const char *> names, uint32_t index)
{
    return index < names.size() ? names[index] : "";
}

StringRef plainName(const StandIn &s)
{
    if (s.opcode == OpGroupNonUniformRotateKHR)
        return s.operands.size() > 3 ? "clustered_rotate" : "rotate";
    if (s.opcode == OpGroupNonUniformBallotBitCount)
        return nameAt(bitCounts, s.literal);
    return s.opcode < OpGroupNonUniformElect
               ? nameAt(uniformPlain, s.opcode - OpGroupAll)
               : nameAt(nonUniformPlain, s.opcode - OpGroupNonUniformElect);
}

StringRef arithmeticName(const StandIn &s)
{
    if (s.opcode >= OpGroupIMulKHR)
        return nameAt(moreUniformArithmetic, s.opcode - OpGroupIMulKHR);
    return s.opcode < OpGroupNonUniformIAdd
               ? nameAt(uniformArithmetic, s.opcode - OpGroupIAdd)
               : nameAt(nonUniformArithmetic, s.opcode - OpGroupNonUniformIAdd);
}

// OpenCL C has ints for truth values.
Type *withoutBooleans(Type *type)
{
    return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(32) : type;
}

// `value` may be null. The operands behind it are ids and sizes, and a vector of them is spread
// out.
Value *call(StandIn &s, const Twine &name, Type *result, Value *value, bool isSigned)
{
    SmallVector<Value *> operands;
    if (value)
        operands.push_back(s.CreateZExt(value, withoutBooleans(value->getType())));
    for (Value *ids : ArrayRef(s.operands).drop_front(value ? 2 : 1)) {
        const auto *vector = dyn_cast<FixedVectorType>(ids->getType());
        for (unsigned i = 0; i < (vector ? vector->getNumElements() : 1); i++)
            operands.push_back(
                s.CreateZExtOrTrunc(vector ? s.CreateExtractElement(ids, i) : ids, s.getInt32Ty()));
    }
    Value *answer = callBuiltin(s, name, withoutBooleans(result), operands, isSigned);
    return answer->getType() == result ? answer : s.CreateIsNotNull(answer);
}

Value *callForEachElement(StandIn &s, const Twine &name, bool isSigned)
{
    const auto *vector = dyn_cast<FixedVectorType>(s.type);
    if (!vector)
        return call(s, name, s.type, s.operands[1], isSigned);
    Value *result = PoisonValue::get(s.type);
    for (unsigned i = 0; i < vector->getNumElements(); i++) {
        Value *element = s.CreateExtractElement(s.operands[1], i);
        result =
            s.CreateInsertElement(result, call(s, name, element->getType(), element, isSigned), i);
    }
    return result;
}

// In code that was not optimised, the scope becomes a constant only when calls are inlined.
Value *barrier(StandIn &s)
{
    Instruction *inSubGroup = nullptr;
    Instruction *inGroup = nullptr;
    Value *isNarrow = s.CreateICmpEQ(s.operands[0], s.getInt32(ScopeSubgroup));
    SplitBlockAndInsertIfThenElse(isNarrow, s.GetInsertPoint(), &inSubGroup, &inGroup);
    s.SetInsertPoint(inSubGroup);
    callBuiltin(s, "sub_group_barrier", s.getVoidTy(), {});
    s.SetInsertPoint(inGroup);
    return callBuiltin(s, "barrier", s.getVoidTy(), {});
}

} // namespace

Value *emitGroup(StandIn &s)
{
    if (s.opcode == OpControlBarrier)
        return s.operands[0]->getType()->isIntegerTy(32) ? barrier(s) : nullptr;
    const StringRef plain = plainName(s);
    StringRef arithmetic = arithmeticName(s);
    const auto *scope =
        plain.empty() && arithmetic.empty() ? nullptr : dyn_cast<ConstantInt>(s.operands[0]);
    if (!scope || !(scope->equalsInt(ScopeWorkgroup) || scope->equalsInt(ScopeSubgroup)))
        return nullptr;
    const StringRef group = scope->equalsInt(ScopeWorkgroup) ? "work_group_" : "sub_group_";
    if (s.opcode >= OpGroupNonUniformBallotBitCount && s.opcode <= OpGroupNonUniformBallotFindMSB)
        return s.CreateZExtOrTrunc(call(s, group + plain, s.getInt32Ty(), s.operands[1], false),
                                   s.type);
    if (!plain.empty())
        return call(s, group + plain, s.type, s.operands.size() > 1 ? s.operands[1] : nullptr,
                    false);

    const StringRef operation = nameAt(operations, s.literal);
    if (operation.empty() || s.operands[1]->getType() != s.type)
        return nullptr;
    const bool isSigned = arithmetic.consume_front("s");
    return callForEachElement(s, group + operation + arithmetic, isSigned);
}

} // namespace socl
