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

// Through a union, any other bytes could come back as a pointer too.
bool holdsOnlyPrivatePointers(const Value *address)
{
    return all_of(address->users(), [&](const User *user) {
        if (const auto *store = dyn_cast<StoreInst>(user)) {
            const Value *value = store->getValueOperand();
            return value != address && value->getType() == address->getType();
        }
        return isa<LoadInst, MemSetInst>(user) ||
               (isa<GetElementPtrInst>(user) && holdsOnlyPrivatePointers(user));
    });
}

// Whether a pointer of the private space that cannot be traced may point to other memory.
bool mixesSpaces(Instruction &instruction)
{
    auto *store = dyn_cast<StoreInst>(&instruction);
    Value *pointer = store ? store->getValueOperand() : &instruction;
    if (!pointer->getType()->isPointerTy() || spaceOf(*pointer) != PrivateSpace)
        return false;
    if (store)
        return any_of(origins(pointer),
                      [](const Value *origin) { return spaceOf(*origin) != PrivateSpace; });
    if (auto *load = dyn_cast<LoadInst>(&instruction))
        return !all_of(origins(load->getPointerOperand()), [](const Value *origin) {
            return isa<AllocaInst>(origin) && holdsOnlyPrivatePointers(origin);
        });
    return isa<IntToPtrInst>(instruction);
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

struct Extent {
    Value *begin;
    Value *end;
};

Value *liesWithin(IRBuilder<> &builder, Value *pointer, Extent extent, CmpInst::Predicate below)
{
    Type *size = builder.getIntPtrTy(builder.GetInsertBlock()->getDataLayout());
    Value *first = builder.CreatePtrToInt(extent.begin, size);
    Value *distance = builder.CreateSub(builder.CreatePtrToInt(pointer, size), first);
    return builder.CreateICmp(below, distance,
                              builder.CreateSub(builder.CreatePtrToInt(extent.end, size), first));
}

// All calls are inlined, so the kernel can tell each private and local object by its addresses.
Value *findSpaceAtRunTime(GrowingKernel &kernel, CallInst &query)
{
    Function &function = kernel.function();
    const DataLayout &layout = function.getDataLayout();
    IRBuilder<> builder(&query);
    SmallVector<Extent> extents;
    auto considerObject = [&](Value *object, uint64_t bytes) {
        extents.push_back({object, builder.CreateConstGEP1_64(builder.getInt8Ty(), object, bytes)});
    };
    for (GlobalVariable &variable : function.getParent()->globals())
        if (variable.getAddressSpace() == LocalSpace)
            considerObject(&variable, layout.getTypeAllocSize(variable.getValueType()));
    for (Argument &argument : function.args()) {
        const socl_arg_info info = kernel.info().args[argument.getArgNo()];
        if (argument.hasByValAttr())
            considerObject(&argument, info.size);
        else if (info.kind == SOCL_ARG_LOCAL)
            extents.push_back(
                {&argument, kernel.request(SOCL_ROLE_LOCAL_END, 0, "(end of local memory)")});
    }
    const SmallVector<Instruction *> start(make_pointer_range(function.getEntryBlock()));
    for (Instruction *instruction : start)
        if (auto *array = dyn_cast<AllocaInst>(instruction))
            considerObject(array, array->getAllocationSize(layout).value_or(TypeSize::getZero()));

    // A pointer just past an object counts for it, unless another object starts there.
    Value *space = builder.getInt32(GlobalSpace);
    for (const CmpInst::Predicate below : {CmpInst::ICMP_ULE, CmpInst::ICMP_ULT})
        for (const Extent &extent : extents)
            space = builder.CreateSelect(liesWithin(builder, query.getArgOperand(0), extent, below),
                                         builder.getInt32(spaceOf(*extent.begin)), space);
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
