// Generic pointers. Clang gives them the private address space, and on every target an address
// means the same in all spaces. But the analysis and the back end go by the space of an access, so
// one that may reach other memory gets that memory's, or else the global one.
#include "compiler/frontend/implicit.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/pointers.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

unsigned spaceOf(const Value &pointer)
{
    return pointer.getType()->getPointerAddressSpace();
}

// The space of all that `pointer` may point to, if that is known and the same.
std::optional<unsigned> commonSpace(Value *pointer)
{
    std::optional<unsigned> common;
    for (const Value *origin : origins(pointer)) {
        if (isa<ConstantPointerNull, UndefValue>(origin))
            continue;
        const unsigned space = spaceOf(*origin);
        if ((space == PrivateSpace && isUntraced(*origin)) || common.value_or(space) != space)
            return std::nullopt;
        common = space;
    }
    return common.value_or(PrivateSpace);
}

// Whether a pointer of the private space that cannot be traced may point to other memory.
bool mixesSpaces(Instruction &instruction)
{
    if (!instruction.getType()->isPointerTy() || spaceOf(instruction) != PrivateSpace) {
        auto *store = dyn_cast<StoreInst>(&instruction);
        if (store && store->getValueOperand()->getType()->isPointerTy())
            return spaceOf(*store->getValueOperand()) == PrivateSpace &&
                   any_of(origins(store->getValueOperand()),
                          [](const Value *origin) { return spaceOf(*origin) != PrivateSpace; });
        // It may bring pointers with it.
        auto *copy = dyn_cast<MemTransferInst>(&instruction);
        return copy && !all_of(origins(copy->getRawSource()), IsaPred<AllocaInst, GlobalValue>);
    }
    auto *load = dyn_cast<LoadInst>(&instruction);
    return load ? !all_of(origins(load->getPointerOperand()), IsaPred<AllocaInst>)
                : isa<IntToPtrInst>(instruction);
}

// Gives a fill or copy the declaration that suits its operands' types.
void redeclare(MemIntrinsic &block)
{
    IRBuilder<> builder(&block);
    const SmallVector<Value *> operands(block.args());
    builder.CreateIntrinsic(block.getType(), block.getIntrinsicID(), operands)
        ->setAttributes(block.getAttributes());
    block.eraseFromParent();
}

Value *liesWithin(IRBuilder<> &builder, Value *pointer, Value *begin, Value *end)
{
    Type *size = builder.getIntPtrTy(builder.GetInsertBlock()->getDataLayout());
    Value *first = builder.CreatePtrToInt(begin, size);
    Value *distance = builder.CreateSub(builder.CreatePtrToInt(pointer, size), first);
    return builder.CreateICmpULT(distance,
                                 builder.CreateSub(builder.CreatePtrToInt(end, size), first));
}

// All calls are inlined, so the kernel can tell each private and local object by its addresses.
Value *findSpaceAtRunTime(GrowingKernel &kernel, CallInst &query)
{
    Function &function = kernel.function();
    const DataLayout &layout = function.getDataLayout();
    IRBuilder<> builder(&query);
    Value *space = builder.getInt32(GlobalSpace);
    auto consider = [&](Value *begin, Value *end) {
        space = builder.CreateSelect(liesWithin(builder, query.getArgOperand(0), begin, end),
                                     builder.getInt32(spaceOf(*begin)), space);
    };
    auto considerObject = [&](Value *object, uint64_t bytes) {
        consider(object, builder.CreateConstGEP1_64(builder.getInt8Ty(), object, bytes));
    };
    for (GlobalVariable &variable : function.getParent()->globals())
        if (variable.getAddressSpace() == LocalSpace)
            considerObject(&variable, layout.getTypeAllocSize(variable.getValueType()));
    for (Argument &argument : function.args()) {
        const socl_arg_info info = kernel.info().args[argument.getArgNo()];
        if (argument.hasByValAttr())
            considerObject(&argument, info.size);
        else if (info.kind == SOCL_ARG_LOCAL)
            consider(&argument, kernel.request(SOCL_ROLE_LOCAL_END, 0, "(end of local memory)"));
    }
    const SmallVector<Instruction *> start(make_pointer_range(function.getEntryBlock()));
    for (Instruction *instruction : start)
        if (auto *array = dyn_cast<AllocaInst>(instruction))
            considerObject(array, array->getAllocationSize(layout).value_or(TypeSize::getZero()));
    return space;
}

} // namespace

bool resolveSpaceQueries(GrowingKernel &kernel)
{
    Function *callee = kernel.function().getParent()->getFunction(primitive::spaceOf);
    if (!callee)
        return false;
    for (User *user : make_early_inc_range(callee->users())) {
        auto &query = *cast<CallInst>(user);
        const std::optional<unsigned> space = commonSpace(query.getArgOperand(0));
        query.replaceAllUsesWith(space ? ConstantInt::get(query.getType(), *space)
                                       : findSpaceAtRunTime(kernel, query));
        query.eraseFromParent();
    }
    return true;
}

void resolveGenericAccesses(Function &kernel)
{
    const bool mixes = any_of(instructions(kernel), mixesSpaces);
    for (Instruction &access : make_early_inc_range(instructions(kernel))) {
        bool changed = false;
        for (Use *address : addressOperands(access)) {
            if (spaceOf(**address) != PrivateSpace ||
                (!mixes && all_of(origins(*address), [](const Value *origin) {
                    return spaceOf(*origin) == PrivateSpace;
                })))
                continue;
            const unsigned space = commonSpace(*address).value_or(GlobalSpace);
            IRBuilder<> builder(&access);
            *address = builder.CreateAddrSpaceCast(*address, builder.getPtrTy(space));
            changed |= space != PrivateSpace;
        }
        if (auto *block = dyn_cast<MemIntrinsic>(&access); block && changed)
            redeclare(*block);
    }
}

} // namespace socl
