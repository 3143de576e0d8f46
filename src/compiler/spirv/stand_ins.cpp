// Replaces the stand-ins that rewrite.h describes. A built-in variable becomes a private copy in
// each function that uses it, since DPC++ reaches its elements by casts and offsets.
//
//     load i64, ptr @socl.variable.28   ->   %v = alloca <3 x i64>; %v[d] = get_global_id(d); load
//     %v
#include "compiler/builtins/builtins.hpp"
#include "compiler/spirv/import.hpp"
#include "compiler/spirv/rewrite.h"
#include "compiler/spirv/stand_in.hpp"
#include "util/error.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace socl {
namespace {

enum class Shape { Sizes, Size, Number, Mask };

struct Variable {
    uint32_t number;
    Shape shape;
    const char *builtin;
};

constexpr Variable variables[] = {
    {24, Shape::Sizes, "get_num_groups"},
    {25, Shape::Sizes, "get_local_size"},
    {26, Shape::Sizes, "get_group_id"},
    {27, Shape::Sizes, "get_local_id"},
    {28, Shape::Sizes, "get_global_id"},
    {29, Shape::Size, "get_local_linear_id"},
    {30, Shape::Number, "get_work_dim"},
    {31, Shape::Sizes, "get_global_size"},
    {32, Shape::Sizes, "get_enqueued_local_size"},
    {33, Shape::Sizes, "get_global_offset"},
    {34, Shape::Size, "get_global_linear_id"},
    {36, Shape::Number, "get_sub_group_size"},
    {37, Shape::Number, "get_max_sub_group_size"},
    {38, Shape::Number, "get_num_sub_groups"},
    {39, Shape::Number, "get_enqueued_num_sub_groups"},
    {40, Shape::Number, "get_sub_group_id"},
    {41, Shape::Number, "get_sub_group_local_id"},
    {4416, Shape::Mask, "get_sub_group_eq_mask"},
    {4417, Shape::Mask, "get_sub_group_ge_mask"},
    {4418, Shape::Mask, "get_sub_group_gt_mask"},
    {4419, Shape::Mask, "get_sub_group_le_mask"},
    {4420, Shape::Mask, "get_sub_group_lt_mask"},
};

// Takes a number, and the dot behind it.
uint32_t takeNumber(StringRef &text)
{
    uint32_t number = 0;
    text.consumeInteger(10, number);
    text.consume_front(".");
    return number;
}

Value *copyInto(Function &function, const GlobalVariable &original, const Variable &variable)
{
    IRBuilder<> builder(&function.front().front());
    Type *type = original.getValueType();
    Type *element = type->getScalarType();
    Type *size = builder.getIntPtrTy(function.getDataLayout());
    AllocaInst *copy = builder.CreateAlloca(type);
    if (variable.shape == Shape::Sizes) {
        for (unsigned d = 0; d < 3; d++) {
            Value *value = callBuiltin(builder, variable.builtin, size, builder.getInt32(d));
            builder.CreateStore(builder.CreateZExtOrTrunc(value, element),
                                builder.CreateConstInBoundsGEP1_32(element, copy, d));
        }
    } else if (variable.shape == Shape::Mask) {
        builder.CreateStore(callBuiltin(builder, variable.builtin, type, {}), copy);
    } else {
        Type *result = variable.shape == Shape::Size ? size : builder.getInt32Ty();
        Value *value = callBuiltin(builder, variable.builtin, result, {});
        builder.CreateStore(builder.CreateZExtOrTrunc(value, type), copy);
    }
    return builder.CreateAddrSpaceCast(copy, original.getType());
}

bool hasShape(Type *type, Shape shape)
{
    const auto *vector = dyn_cast<FixedVectorType>(type);
    if (shape == Shape::Sizes)
        return vector && vector->getNumElements() == 3 && type->isIntOrIntVectorTy();
    if (shape == Shape::Mask)
        return vector && vector->getNumElements() == 4 && type->isIntOrIntVectorTy(32);
    return type->isIntegerTy();
}

bool replaceVariable(GlobalVariable &original, uint32_t number)
{
    const Variable *variable =
        find_if(variables, [&](const Variable &row) { return row.number == number; });
    Constant *root = &original;
    convertUsersOfConstantsToInstructions(root);
    original.removeDeadConstantUsers();
    DenseMap<Function *, Value *> copies;
    for (Use &use : make_early_inc_range(original.uses())) {
        auto *user = dyn_cast<Instruction>(use.getUser());
        if (!user || variable == std::end(variables) ||
            !hasShape(original.getValueType(), variable->shape))
            return false;
        Value *&copy = copies[user->getFunction()];
        if (!copy)
            copy = copyInto(*user->getFunction(), original, *variable);
        use.set(copy);
    }
    original.eraseFromParent();
    return true;
}

bool replaceInstruction(Function &function, uint32_t opcode, uint32_t literal)
{
    for (User *user : make_early_inc_range(function.users())) {
        auto *call = dyn_cast<CallInst>(user);
        if (!call)
            return false;
        StandIn standIn(*call, opcode, literal);
        Value *result = nullptr;
        for (auto *emit : {emitAtomic, emitGroup, emitInstruction})
            result = result ? result : emit(standIn);
        if (!result || (!call->getType()->isVoidTy() && result->getType() != call->getType()))
            return false;
        if (!call->use_empty())
            call->replaceAllUsesWith(result);
        call->eraseFromParent();
    }
    function.eraseFromParent();
    return true;
}

// As far as builtins/expand.cpp reads it.
std::string mangle(const Type &type, bool isSigned)
{
    if (const auto *vector = dyn_cast<FixedVectorType>(&type))
        return "Dv" + std::to_string(vector->getNumElements()) + "_" +
               mangle(*vector->getElementType(), isSigned);
    const unsigned size = Log2_32(std::clamp(type.getScalarSizeInBits(), 8U, 64U) / 8);
    constexpr const char *reals[] = {"", "Dh", "f", "d"};
    return type.isFloatingPointTy() ? reals[size]
                                    : std::string(1, (isSigned ? "csil" : "htjm")[size]);
}

bool refuse(GError **error, const char *what, uint32_t number)
{
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY,
                "the SPIR-V module is malformed: it misuses the %s %u", what, number);
    return false;
}

} // namespace

Value *callBuiltin(IRBuilder<> &builder, const Twine &name, Type *result,
                   ArrayRef<Value *> operands, bool isSigned)
{
    SmallVector<Type *> parameters;
    for (const Value *operand : operands)
        parameters.push_back(operand->getType());
    FunctionType *type = FunctionType::get(result, parameters, false);
    // The whole type follows, so that overloads differ.
    std::string symbol;
    raw_string_ostream(symbol) << "_Z" << name.str().size() << name
                               << (operands.empty() ? "v" : mangle(*parameters[0], isSigned)) << '.'
                               << *type;
    FunctionCallee callee =
        builder.GetInsertBlock()->getModule()->getOrInsertFunction(symbol, type);
    cast<Function>(callee.getCallee())->addFnAttr(builtinAttribute);
    return builder.CreateCall(callee, operands);
}

bool replaceStandIns(Module &ir, GError **error)
{
    for (GlobalVariable &variable : make_early_inc_range(ir.globals()))
        if (StringRef name = variable.getName(); name.consume_front(SOCL_VARIABLE_PREFIX))
            if (const uint32_t number = takeNumber(name); !replaceVariable(variable, number))
                return refuse(error, "built-in variable", number);
    for (Function &function : make_early_inc_range(ir))
        if (StringRef name = function.getName(); name.consume_front(SOCL_INSTRUCTION_PREFIX))
            if (const uint32_t opcode = takeNumber(name);
                !replaceInstruction(function, opcode, takeNumber(name)))
                return refuse(error, "opcode", opcode);
    return true;
}

} // namespace socl
