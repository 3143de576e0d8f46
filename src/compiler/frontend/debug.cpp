// A kernel that is compiled for debugging goes through the same clean-ups as any other, but they
// find little to do: its variables are pinned in memory by volatile accesses.
//
//     int i = n + 1;           ->   anchor = &i;  volatile i = volatile n + 1;
//     global int *p = a + i;   ->   p = a + volatile i;  volatile shadow = p;
//     if (...) break;          ->   if (...) { volatile anchor = 0; break; }
//
// A pointer stays in a register, and the debugger gets a shadow of it. Later steps can then still
// tell which buffer, image or string it stands for.
#include "compiler/frontend/debug.hpp"

#include "compiler/frontend/module.hpp"
#include "compiler/frontend/options.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace socl {
namespace {

SmallVector<DIGlobalVariableExpression *, 1> descriptionsOf(const GlobalVariable &variable)
{
    SmallVector<DIGlobalVariableExpression *, 1> descriptions;
    variable.getDebugInfo(descriptions);
    return descriptions;
}

// Uses of a scalar constant are folded, and then it has no address.
std::optional<uint64_t> constantBits(const GlobalVariable &variable)
{
    if (!variable.isConstant() || !variable.hasInitializer() ||
        variable.getValueType()->isVectorTy())
        return std::nullopt;
    if (const auto *integer = dyn_cast<ConstantInt>(variable.getInitializer()))
        return integer->getValue().trySExtValue();
    if (const auto *real = dyn_cast<ConstantFP>(variable.getInitializer()))
        return real->getValue().bitcastToAPInt().tryZExtValue();
    return std::nullopt;
}

// Clang describes it as static, but each thread has its own.
void describeAsPrivate(GlobalVariable &variable, DIGlobalVariableExpression &description)
{
    Module &ir = *variable.getParent();
    const DIGlobalVariable &source = *description.getVariable();
    auto *scope = dyn_cast_or_null<DILocalScope>(source.getScope());
    const auto owner = find_if(ir, [&](const Function &function) {
        return scope && function.getSubprogram() == scope->getSubprogram();
    });
    if (owner == ir.end())
        return;
    LLVMContext &context = ir.getContext();
    DILocalVariable *local = DIBuilder(ir).createAutoVariable(
        scope, source.getName(), source.getFile(), source.getLine(), source.getType());
    owner->front().insertDbgRecordBefore(
        DbgVariableRecord::createDVRDeclare(&variable, local, DIExpression::get(context, {}),
                                            DILocation::get(context, source.getLine(), 0, scope)),
        owner->front().begin());

    DICompileUnit &unit = *scope->getSubprogram()->getUnit();
    SmallVector<Metadata *> others;
    for (DIGlobalVariableExpression *other : unit.getGlobalVariables())
        if (other != &description)
            others.push_back(other);
    unit.replaceGlobalVariables(MDTuple::get(context, others));
    variable.eraseMetadata(LLVMContext::MD_dbg);
}

// Whether a result depends on what the clean-ups bring together. That is so under fast-math, and
// for a multiply-add that is fused if it is folded but not if it is run.
bool leavesRoundingOpen(const Instruction &instruction, bool hasFusedMultiplyAdd)
{
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (call && call->getIntrinsicID() == Intrinsic::fmuladd &&
        (!hasFusedMultiplyAdd || call->getType()->getScalarType()->isHalfTy()))
        return true;
    return instruction.getDebugLoc() && isa<FPMathOperator>(instruction) &&
           instruction.getFastMathFlags().any();
}

// Whether the instruction may be all the code of its line, and would be cleaned up.
bool needsAnchor(const Instruction &instruction)
{
    if (const auto *call = dyn_cast<CallInst>(&instruction))
        return call->getCalledFunction() && !call->getCalledFunction()->isDeclaration();
    const auto *branch = dyn_cast<BranchInst>(&instruction);
    return instruction.getDebugLoc() &&
           (branch ? branch->isUnconditional() : isa<ReturnInst>(instruction));
}

void shadow(AllocaInst &pointer, DbgVariableRecord &declaration, AllocaInst &copy)
{
    for (User *user : pointer.users())
        if (auto *store = dyn_cast<StoreInst>(user))
            IRBuilder<>(store).CreateStore(store->getValueOperand(), &copy, true);
    declaration.replaceVariableLocationOp(&pointer, &copy);
}

void pin(Function &function)
{
    SmallVector<DbgVariableRecord *> declarations;
    for (Instruction &instruction : instructions(function))
        for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
            if (record.isDbgDeclare() && !record.isKillLocation())
                declarations.push_back(&record);

    BasicBlock &entry = function.getEntryBlock();
    auto newVariable = [&](Type *type) { return new AllocaInst(type, 0, "", entry.begin()); };
    PointerType *pointerType = PointerType::getUnqual(function.getContext());
    AllocaInst *anchor = newVariable(pointerType);
    SmallSetVector<Value *, 16> pinned;
    for (DbgVariableRecord *declaration : declarations) {
        Value *address = declaration->getVariableLocationOp(0);
        auto *variable = dyn_cast<AllocaInst>(address);
        if (variable && variable->getAllocatedType()->isPointerTy() &&
            isAllocaPromotable(variable)) {
            AllocaInst *copy = newVariable(variable->getAllocatedType());
            shadow(*variable, *declaration, *copy);
            pinned.insert(copy);
        } else if (variable || (isa<Argument>(address) && !isKernel(function))) {
            pinned.insert(address);
        }
    }

    for (Instruction &instruction : instructions(function)) {
        if (needsAnchor(instruction))
            IRBuilder<>(&instruction)
                .CreateStore(ConstantPointerNull::get(pointerType), anchor, true);
        Value *address = getLoadStorePointerOperand(&instruction);
        if (!address || !pinned.contains(getUnderlyingObject(address)))
            continue;
        if (auto *load = dyn_cast<LoadInst>(&instruction))
            load->setVolatile(true);
        else
            cast<StoreInst>(instruction).setVolatile(true);
    }
    // SROA would cut up even a volatile variable, but not one whose address is stored.
    IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
    builder.SetCurrentDebugLocation({});
    for (Value *address : pinned)
        builder.CreateStore(address, anchor, true);
}

} // namespace

void locateForDebugger(GlobalVariable &variable, std::optional<uint64_t> offset)
{
    for (DIGlobalVariableExpression *description : descriptionsOf(variable)) {
        SmallVector<uint64_t, 3> operations;
        if (offset)
            operations = {dwarf::DW_OP_deref, dwarf::DW_OP_plus_uconst, *offset};
        else if (const std::optional<uint64_t> bits = constantBits(variable))
            operations = {dwarf::DW_OP_constu, *bits, dwarf::DW_OP_stack_value};
        description->replaceOperandWith(1, DIExpression::get(variable.getContext(), operations));
    }
}

void forgetVariables(Module &ir)
{
    for (Function &function : ir)
        if (function.hasFnAttribute(recorded::debug))
            for (Instruction &instruction : instructions(function))
                instruction.dropDbgRecords();
}

void preserveVariables(Module &ir, bool hasFusedMultiplyAdd)
{
    for (GlobalVariable &variable : ir.globals())
        if (variable.getAddressSpace() == LocalSpace)
            for (DIGlobalVariableExpression *description : descriptionsOf(variable))
                describeAsPrivate(variable, *description);
    for (Function &function : ir)
        for (const Instruction &instruction : instructions(function))
            if (leavesRoundingOpen(instruction, hasFusedMultiplyAdd))
                return;
    for (Function &function : ir)
        if (!function.isDeclaration() && function.hasFnAttribute(recorded::debug))
            pin(function);
}

} // namespace socl
