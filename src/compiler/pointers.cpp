#include "compiler/pointers.hpp"

#include "compiler/kernel_ir.hpp"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace socl {

SmallVector<Value *, 4> origins(Value *pointer)
{
    constexpr unsigned maxVisits = 1024; // beyond them, a pointer counts as untraced
    SmallVector<Value *, 4> found;
    SmallVector<Value *, 8> pending{pointer};
    SmallPtrSet<Value *, 8> seen;
    while (!pending.empty()) {
        Value *value = pending.pop_back_val();
        if (!seen.insert(value).second)
            continue;
        if (seen.size() > maxVisits) {
            found.push_back(value);
            continue;
        }
        if (isa<GEPOperator, AddrSpaceCastOperator, BitCastOperator, FreezeInst>(value))
            pending.push_back(cast<User>(value)->getOperand(0));
        else if (auto *select = dyn_cast<SelectInst>(value))
            pending.append({select->getTrueValue(), select->getFalseValue()});
        else if (auto *phi = dyn_cast<PHINode>(value))
            pending.append(phi->value_op_begin(), phi->value_op_end());
        else
            found.push_back(value);
    }
    return found;
}

bool isUntraced(const Value &origin)
{
    if (const auto *call = dyn_cast<CallInst>(&origin))
        return !is_contained({primitive::imageData, primitive::printfBuffer},
                             call->getCalledOperand()->getName());
    return !isa<Argument, AllocaInst, GlobalValue, ConstantPointerNull, UndefValue>(origin);
}

SmallVector<Use *, 2> addressOperands(Instruction &instruction)
{
    if (isa<MemTransferInst>(instruction))
        return {&instruction.getOperandUse(0), &instruction.getOperandUse(1)};
    if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(instruction))
        return {&instruction.getOperandUse(0)};
    if (isa<StoreInst>(instruction))
        return {&instruction.getOperandUse(1)};
    return {};
}

} // namespace socl
