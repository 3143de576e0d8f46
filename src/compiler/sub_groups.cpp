#include "compiler/sub_groups.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

constexpr StringLiteral prefix = "__socl_sub_group_";
constexpr StringLiteral names[] = {"barrier", "ballot",         "shuffle",
                                   "reduce",  "inclusive_scan", "exclusive_scan"};
constexpr StringLiteral sizeAttribute = "socl-sub-group-size";

} // namespace

CallInst *callSubGroup(IRBuilderBase &builder, unsigned size, SubGroupOperation operation,
                       Type *result, ArrayRef<Value *> operands)
{
    std::string name;
    raw_string_ostream(name) << prefix << names[static_cast<size_t>(operation)] << '.' << *result;
    const SmallVector<Type *> types(map_range(operands, [](Value *v) { return v->getType(); }));
    auto *callee =
        cast<Function>(builder.GetInsertBlock()
                           ->getModule()
                           ->getOrInsertFunction(name, FunctionType::get(result, types, false))
                           .getCallee());
    // No pass may move a call to where other work-items are active, or join it with another.
    callee->setConvergent();
    callee->addFnAttr(Attribute::NoMerge);
    callee->setDoesNotThrow();
    callee->setWillReturn();
    if (operation != SubGroupOperation::Barrier)
        callee->setOnlyAccessesInaccessibleMemory();
    callee->addFnAttr(sizeAttribute, std::to_string(size));
    return builder.CreateCall(callee, operands);
}

std::optional<SubGroupOperation> subGroupOperationOf(const Value &value)
{
    const auto *call = dyn_cast<CallInst>(&value);
    StringRef name = call ? call->getCalledOperand()->getName() : "";
    if (!name.consume_front(prefix))
        return std::nullopt;
    return static_cast<SubGroupOperation>(find(names, name.split('.').first) - std::begin(names));
}

unsigned subGroupSizeOf(const Module &ir)
{
    for (const Function &function : ir)
        if (function.hasFnAttribute(sizeAttribute) && !function.use_empty())
            return function.getFnAttributeAsParsedInteger(sizeAttribute);
    return 0;
}

Constant *identityOf(Combiner combiner, Type *type)
{
    const unsigned bits = type->getScalarSizeInBits();
    const bool isReal = type->isFloatingPointTy();
    switch (combiner) {
    case Combiner::Mul:
        return isReal ? ConstantFP::get(type, 1) : ConstantInt::get(type, 1);
    case Combiner::Min:
        return isReal ? ConstantFP::getInfinity(type)
                      : ConstantInt::get(type, APInt::getSignedMaxValue(bits));
    case Combiner::Max:
        return isReal ? ConstantFP::getInfinity(type, true)
                      : ConstantInt::get(type, APInt::getSignedMinValue(bits));
    case Combiner::UnsignedMin:
    case Combiner::And:
        return Constant::getAllOnesValue(type);
    default:
        return Constant::getNullValue(type);
    }
}

Value *combine(IRBuilderBase &builder, Combiner combiner, Value *a, Value *b)
{
    const bool isReal = a->getType()->isFPOrFPVectorTy();
    switch (combiner) {
    case Combiner::Add:
        return isReal ? builder.CreateFAdd(a, b) : builder.CreateAdd(a, b);
    case Combiner::Mul:
        return isReal ? builder.CreateFMul(a, b) : builder.CreateMul(a, b);
    case Combiner::Min:
        return builder.CreateBinaryIntrinsic(isReal ? Intrinsic::minnum : Intrinsic::smin, a, b);
    case Combiner::Max:
        return builder.CreateBinaryIntrinsic(isReal ? Intrinsic::maxnum : Intrinsic::smax, a, b);
    case Combiner::UnsignedMin:
        return builder.CreateBinaryIntrinsic(Intrinsic::umin, a, b);
    case Combiner::UnsignedMax:
        return builder.CreateBinaryIntrinsic(Intrinsic::umax, a, b);
    case Combiner::And:
        return builder.CreateAnd(a, b);
    case Combiner::Or:
        return builder.CreateOr(a, b);
    default:
        return builder.CreateXor(a, b);
    }
}

void dissolveSubGroups(Function &function)
{
    for (Instruction &call : make_early_inc_range(instructions(function))) {
        const std::optional<SubGroupOperation> operation = subGroupOperationOf(call);
        if (!operation)
            continue;
        if (operation == SubGroupOperation::Ballot)
            call.replaceAllUsesWith(
                IRBuilder<>(&call).CreateZExt(call.getOperand(0), call.getType()));
        else if (operation != SubGroupOperation::Barrier)
            call.replaceAllUsesWith(
                call.getOperand(operation == SubGroupOperation::ExclusiveScan ? 2 : 0));
        call.eraseFromParent();
    }
}

} // namespace socl
