// A variable in local memory may have an initialiser, which OpenCL C's cannot. Each kernel that
// reaches it gives it that value.
//
//     local int v = 0;   ->   kernel void k() { if (local linear id == 0) v = 0; barrier(); ... }
#include "compiler/frontend/module.hpp"
#include "compiler/spirv/import.hpp"
#include "compiler/spirv/stand_in.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace socl {
namespace {

// Its users, theirs, and so on. A function stands for its instructions.
SetVector<Value *> dependantsOf(GlobalVariable &variable)
{
    SetVector<Value *> found;
    found.insert(&variable);
    for (size_t i = 0; i < found.size(); i++)
        for (User *user : found[i]->users()) {
            auto *instruction = dyn_cast<Instruction>(user);
            found.insert(instruction ? instruction->getFunction() : user);
        }
    return found;
}

void initialise(Function &kernel, GlobalVariable &variable)
{
    const DataLayout &layout = kernel.getDataLayout();
    Instruction *start = &*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    IRBuilder<> builder(start);
    Value *id = callBuiltin(builder, "get_local_linear_id", builder.getIntPtrTy(layout), {});
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateIsNull(id), start, false));
    if (variable.getInitializer()->isNullValue())
        builder.CreateMemSet(&variable, builder.getInt8(0),
                             layout.getTypeAllocSize(variable.getValueType()), variable.getAlign());
    else
        builder.CreateAlignedStore(variable.getInitializer(), &variable, variable.getAlign());
    builder.SetInsertPoint(start);
    callBuiltin(builder, "barrier", builder.getVoidTy(), {});
}

} // namespace

void initialiseLocalVariables(Module &ir)
{
    for (GlobalVariable &variable : ir.globals()) {
        if (variable.getAddressSpace() != LocalSpace || !variable.hasInitializer() ||
            isa<UndefValue>(variable.getInitializer()))
            continue;
        for (Value *dependant : dependantsOf(variable))
            if (auto *function = dyn_cast<Function>(dependant); function && isKernel(*function))
                initialise(*function, variable);
        variable.setInitializer(UndefValue::get(variable.getValueType()));
    }
}

} // namespace socl
