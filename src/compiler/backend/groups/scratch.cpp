// Moves local variables, and the private arrays that would endanger the stack, to scratch memory.
//
//     @tile = addrspace(3) global [256 x float]   ->   FixedScratch + 0
//     %big = alloca [100000 x float]              ->   FixedScratch + 1024
#include "compiler/backend/groups/passes.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace socl {
namespace {

// Kernels also run on the application's threads, whose stacks may be small.
constexpr uint64_t stackBudget = 4096;

// Keeps whole vectors within one cache line.
constexpr uint64_t lineBytes = 64;

Value *allocate(Function &function, Arena &arena, uint64_t bytes, Align align, Type *pointerType)
{
    if (bytes >= lineBytes)
        align = std::max(align, Align(lineBytes));
    IRBuilder<> builder(&function.getEntryBlock().front());
    Value *address = builder.CreateConstInBoundsGEP1_64(
        builder.getInt8Ty(), param(function, FixedScratch), arena.allocate(bytes, align));
    return builder.CreateAddrSpaceCast(address, pointerType);
}

} // namespace

void placeLocalVariables(Function &item, Compilation &compilation)
{
    const DataLayout &layout = item.getDataLayout();
    for (GlobalVariable &variable : make_early_inc_range(item.getParent()->globals())) {
        if (variable.getAddressSpace() != LocalSpace)
            continue;
        Constant *root = &variable;
        convertUsersOfConstantsToInstructions(root);
        variable.removeDeadConstantUsers();
        if (!variable.use_empty()) {
            Value *address =
                allocate(item, compilation.fixed, layout.getTypeAllocSize(variable.getValueType()),
                         layout.getPreferredAlign(&variable), variable.getType());
            variable.replaceUsesWithIf(address,
                                       [](Use &use) { return isa<Instruction>(use.getUser()); });
        }
        if (variable.use_empty())
            variable.eraseFromParent();
    }
}

void placePrivateArrays(Function &body, Compilation &compilation)
{
    SmallVector<AllocaInst *> arrays;
    for (Instruction &instruction : body.getEntryBlock())
        if (auto *array = dyn_cast<AllocaInst>(&instruction))
            arrays.push_back(array);

    uint64_t &onStack = compilation.stackBytes;
    for (AllocaInst *array : arrays) {
        const uint64_t bytes =
            array->getAllocationSize(body.getDataLayout()).value_or(TypeSize::getFixed(0));
        if (onStack + bytes <= stackBudget && array->getAlign() <= STREAMOCL_ALIGNMENT) {
            onStack += bytes;
            continue;
        }
        array->replaceAllUsesWith(
            allocate(body, compilation.fixed, bytes, array->getAlign(), array->getType()));
        array->eraseFromParent();
    }
}

} // namespace socl
