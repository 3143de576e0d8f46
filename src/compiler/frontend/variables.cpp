// A program's variables lie side by side in one buffer, which its kernels get as an argument. So
// they are ordered, streamed and fused like any other memory.
//
//     global int a = 7, *p = &a;             kernel void initialiser(v) { v[0] = 7; v[8] = &v[0]; }
//     kernel void k() { a++; }        ->     kernel void k(v) { v[0]++; }
#include "compiler/abandon.hpp"
#include "compiler/frontend/debug.hpp"
#include "compiler/frontend/implicit.hpp"
#include "compiler/frontend/limits.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace socl {
namespace {

constexpr StringLiteral offsetAttribute = "socl-offset";

bool isOwnData(const GlobalVariable &variable)
{
    return variable.hasInitializer() && variable.getAddressSpace() != LocalSpace &&
           !variable.hasAppendingLinkage();
}

bool holdsPointer(const Type *type)
{
    return type->isPointerTy() || any_of(type->subtypes(), holdsPointer);
}

// A constant that points to a variable has no fixed contents, so it becomes a variable too. So does
// one that a variable could point to, since each kernel's own copy would have another address.
SetVector<GlobalVariable *> findVariables(Module &ir)
{
    SetVector<GlobalVariable *> variables;
    SetVector<Constant *> reached;
    for (GlobalVariable &variable : ir.globals())
        if (isOwnData(variable) && !variable.isConstant())
            reached.insert(&variable);
    if (any_of(reached, [](Constant *variable) {
            return holdsPointer(cast<GlobalVariable>(variable)->getValueType());
        }))
        for (GlobalVariable &constant : ir.globals())
            if (isOwnData(constant) && !constant.hasGlobalUnnamedAddr())
                reached.insert(&constant);
    for (size_t i = 0; i < reached.size(); i++) {
        if (auto *variable = dyn_cast<GlobalVariable>(reached[i]); variable && isOwnData(*variable))
            variables.insert(variable);
        for (User *user : reached[i]->users())
            if (auto *constant = dyn_cast<Constant>(user))
                reached.insert(constant);
    }
    return variables;
}

// The memory starts out as zeros.
void initialise(IRBuilder<> &builder, Value *start, uint64_t offset, Constant *value)
{
    if (value->isNullValue() || isa<UndefValue>(value))
        return;
    Module &ir = *builder.GetInsertBlock()->getModule();
    const DataLayout &layout = ir.getDataLayout();
    Type *type = value->getType();
    Value *address = builder.CreateConstGEP1_64(builder.getInt8Ty(), start, offset);
    if (!type->isAggregateType()) {
        builder.CreateAlignedStore(value, address, Align(1));
    } else if (!value->needsRelocation()) {
        auto *image =
            new GlobalVariable(ir, type, true, GlobalValue::PrivateLinkage, value, "initial",
                               nullptr, GlobalValue::NotThreadLocal, ConstantSpace);
        builder.CreateMemCpy(address, Align(1), image, Align(1), layout.getTypeAllocSize(type));
    } else {
        for (const auto &[i, element] : enumerate(value->operand_values()))
            initialise(builder, start,
                       offset + layout.getIndexedOffsetInType(
                                    type, {builder.getInt32(0), builder.getInt32(i)}),
                       cast<Constant>(element));
    }
}

// Those of C++ for OpenCL. Clang makes kernels of them.
void callConstructors(IRBuilder<> &builder, Module &ir)
{
    GlobalVariable *list = ir.getGlobalVariable("llvm.global_ctors");
    if (!list)
        return;
    for (const Value *entry : list->getInitializer()->operand_values()) {
        auto *constructor = dyn_cast<Function>(cast<User>(entry)->getOperand(1));
        if (!constructor)
            continue;
        constructor->setMetadata(kernelMetadata, nullptr);
        builder.CreateCall(constructor)->setCallingConv(constructor->getCallingConv());
    }
    list->eraseFromParent();
}

} // namespace

void layOutVariables(Module &ir)
{
    for (GlobalVariable &variable : ir.globals())
        locateForDebugger(variable, std::nullopt);
    const SetVector<GlobalVariable *> variables = findVariables(ir);
    if (variables.empty())
        return;
    LLVMContext &context = ir.getContext();
    Function &initialiser = *Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                              GlobalValue::ExternalLinkage, initialiserName, ir);
    initialiser.setMetadata(kernelMetadata, MDNode::get(context, {}));
    IRBuilder<> builder(BasicBlock::Create(context, "", &initialiser));
    uint64_t end = 0;
    for (GlobalVariable *variable : variables) {
        const DataLayout &layout = ir.getDataLayout();
        const uint64_t offset = alignTo(
            end, variable->getAlign().value_or(layout.getABITypeAlign(variable->getValueType())));
        end = SaturatingAdd<uint64_t>(offset, layout.getTypeAllocSize(variable->getValueType()));
        if (end > maxVariableBytes)
            abandon("the program's variables have more than %zu MiB", maxVariableBytes >> 20);
        if (variable->getAlign().valueOrOne() > STREAMOCL_ALIGNMENT)
            abandon("a variable asks for an alignment of more than %d bytes", STREAMOCL_ALIGNMENT);
        variable->addAttribute(offsetAttribute, std::to_string(offset));
        variable->setConstant(false);
        locateForDebugger(*variable, offset);
        initialise(builder, variable, 0, variable->getInitializer());
        variable->setInitializer(Constant::getNullValue(variable->getValueType()));
    }
    callConstructors(builder, ir);
    builder.CreateRetVoid();
    initialiser.addFnAttr(variableBytesAttribute, std::to_string(std::max<uint64_t>(end, 1)));
}

void bindVariables(GrowingKernel &kernel)
{
    for (GlobalVariable &variable :
         make_early_inc_range(kernel.function().getParent()->globals())) {
        uint64_t offset = 0;
        if (variable.getAttribute(offsetAttribute).getValueAsString().getAsInteger(10, offset))
            continue;
        Constant *root = &variable;
        convertUsersOfConstantsToInstructions(root);
        variable.removeDeadConstantUsers();
        Value *all = kernel.request(SOCL_ROLE_VARIABLES, 0, "(variables)");
        IRBuilder<> builder = kernel.atStart();
        variable.replaceAllUsesWith(builder.CreateAddrSpaceCast(
            builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), all, offset),
            variable.getType()));
        variable.eraseFromParent();
    }
}

} // namespace socl
