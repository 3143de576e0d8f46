// Turns the canonical kernel into a work-item function, and puts in what the variant knows.
//
//     %x = call i64 @__socl_global_id(i32 0)   ->   the parameter GlobalId + 0
//     %n = call i64 @__socl_local_size(i32 0)  ->   64, if the variant fixes the local size
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/stride_loops.hpp"
#include "compiler/sub_groups.hpp"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

constexpr std::pair<StringLiteral, Param> queries[] = {
    {primitive::globalOffset, GlobalOffset}, {primitive::globalSize, GlobalSize},
    {primitive::localSize, LocalSize},       {primitive::groupCount, GroupCount},
    {primitive::groupId, GroupId},           {primitive::localId, LocalId},
    {primitive::globalId, GlobalId},
};

constexpr StringLiteral checkerPrimitive = "__socl_checker";

FunctionType *itemType(const Function &kernel)
{
    LLVMContext &context = kernel.getContext();
    SmallVector<Type *, 48> types(WorkDim, kernel.getDataLayout().getIntPtrType(context));
    types.push_back(Type::getInt32Ty(context));
    types.resize(FirstArgument, PointerType::getUnqual(context));
    append_range(types, kernel.getFunctionType()->params());
    return FunctionType::get(Type::getVoidTy(context), types, false);
}

// Ranges let the optimiser drop the conversions around `int x = get_global_id(0)`.
void boundParameters(Function &item, const Compilation &compilation)
{
    auto bound = [&](Param which, unsigned dimension, uint64_t low, uint64_t limit) {
        Argument *value = param(item, which, dimension);
        const unsigned bits = value->getType()->getIntegerBitWidth();
        value->addAttr(Attribute::get(item.getContext(), Attribute::Range,
                                      ConstantRange(APInt(bits, low), APInt(bits, limit))));
    };
    for (unsigned d = 0; d < 3; d++) {
        const uint32_t size = compilation.variant.local_size[d];
        bound(LocalId, d, 0, size ? size : uint32_t{SOCL_NARROW_LIMIT});
        bound(LocalSize, d, 1, SOCL_NARROW_LIMIT);
        if (!compilation.assumes(SOCL_VARIANT_NARROW_IDS))
            continue;
        for (const Param id : {GlobalOffset, GroupId, GlobalId})
            bound(id, d, 0, SOCL_NARROW_LIMIT);
        for (const Param count : {GlobalSize, GroupCount})
            bound(count, d, 1, SOCL_NARROW_LIMIT);
    }
    for (Argument &argument : item.args())
        argument.addAttr(Attribute::NoUndef);
}

bool isOnlyRead(const Value &pointer)
{
    return all_of(pointer.uses(), [](const Use &use) {
        const User *user = use.getUser();
        if (isa<GetElementPtrInst, AddrSpaceCastInst>(user))
            return isOnlyRead(*user);
        return isa<LoadInst>(user) || (isa<MemTransferInst>(user) && use.getOperandNo() == 1);
    });
}

// All work-items share a structure in the argument block, so one that changes it needs a copy.
Value *bindStructure(IRBuilder<> &builder, const Argument &original, Argument &shared)
{
    const DataLayout &layout = shared.getParent()->getDataLayout();
    Type *type = original.getParamByValType();
    const uint64_t bytes = layout.getTypeAllocSize(type);
    if (isOnlyRead(original)) {
        shared.addAttr(Attribute::NoAlias);
        shared.addAttr(Attribute::getWithDereferenceableBytes(shared.getContext(), bytes));
        return &shared;
    }
    AllocaInst *copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), original.getParamAlign().valueOrOne()));
    builder.CreateMemCpy(copy, copy->getAlign(), &shared, Align(1), bytes);
    return copy;
}

// `value` is the argument at `offset` in the block, or for an image a pointer to that place.
void bindConstants(Value &value, uint64_t offset, const socl_variant &variant)
{
    if (value.getType()->isIntegerTy()) {
        for (const auto &constant : ArrayRef(variant.constants, variant.constant_count))
            if (constant.offset == offset)
                value.replaceAllUsesWith(ConstantInt::get(value.getType(), constant.value));
        return;
    }
    for (User *user : value.users()) {
        auto *field = dyn_cast<GetElementPtrInst>(user);
        APInt distance(field ? field->getDataLayout().getIndexTypeSizeInBits(field->getType()) : 1,
                       0);
        if (field && field->accumulateConstantOffset(field->getDataLayout(), distance))
            bindConstants(*field, offset + distance.getZExtValue(), variant);
        else if (isa<AddrSpaceCastInst>(user) ||
                 (isa<LoadInst>(user) && user->getType()->isIntegerTy(32)))
            bindConstants(*user, offset, variant);
    }
}

void bindArguments(Function &kernel, Function &item, const Compilation &compilation)
{
    IRBuilder<> builder(&item.getEntryBlock().front());
    for (Argument &original : kernel.args()) {
        Argument *bound = param(item, FirstArgument, original.getArgNo());
        const socl_arg_info &argument = compilation.info.args[original.getArgNo()];
        const socl_arg_kind kind = argument.kind;
        if (kind == SOCL_ARG_IMAGE || original.getType()->isIntegerTy())
            bindConstants(original, argument.offset, compilation.variant);
        const bool buffer = kind == SOCL_ARG_GLOBAL || kind == SOCL_ARG_CONSTANT;
        // During a barrier or a wait, others write through the same pointer, which noalias denies.
        if (buffer && !compilation.traits.has_barriers && !compilation.traits.may_wait &&
            (original.hasNoAliasAttr() || compilation.assumes(SOCL_VARIANT_DISJOINT)))
            bound->addAttr(Attribute::NoAlias);
        if (kind == SOCL_ARG_IMAGE) {
            bound->addAttr(Attribute::NoAlias);
            bound->addAttr(
                Attribute::getWithDereferenceableBytes(item.getContext(), sizeof(streamocl_image)));
        }
        original.replaceAllUsesWith(
            original.hasByValAttr() ? bindStructure(builder, original, *bound) : bound);
    }
}

Value *loadAddress(CallInst &call, Value *block, uint64_t offset)
{
    IRBuilder<> builder(&call);
    LoadInst *address = builder.CreateAlignedLoad(
        call.getType(), builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), block, offset),
        Align(sizeof(uint64_t)));
    address->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(call.getContext(), {}));
    return address;
}

// What a call of a primitive stands for, or null if it is not one that has a value.
Value *evaluate(CallInst &call, StringRef name, const socl_variant &variant)
{
    const Function &item = *call.getFunction();
    for (const auto &[query, which] : queries) {
        if (name != query)
            continue;
        const unsigned dimension = cast<ConstantInt>(call.getArgOperand(0))->getZExtValue();
        const uint32_t size = variant.local_size[dimension];
        if (which == LocalSize && size != 0)
            return ConstantInt::get(call.getType(), size);
        if (which == LocalId && size == 1)
            return ConstantInt::get(call.getType(), 0);
        return param(item, which, dimension);
    }
    if (name == primitive::workDim)
        return param(item, WorkDim);
    if (name == primitive::printfBuffer)
        return loadAddress(call, param(item, ArgumentBlock),
                           offsetof(socl_hidden_args, printf_buffer));
    if (name == checkerPrimitive)
        return loadAddress(call, param(item, ArgumentBlock), offsetof(socl_hidden_args, checker));
    if (name == primitive::imageData)
        return loadAddress(call, call.getArgOperand(0), offsetof(streamocl_image, data));
    return nullptr;
}

// A plain read may poll in a loop that has an atomic. LLVM would hoist it past a relaxed one.
void keepPollsInLoop(Instruction &instruction)
{
    auto strengthen = [](auto *access, AtomicOrdering ordering) {
        if (access && access->getOrdering() == AtomicOrdering::Monotonic)
            access->setOrdering(ordering);
    };
    strengthen(dyn_cast<LoadInst>(&instruction), AtomicOrdering::Acquire);
    strengthen(dyn_cast<StoreInst>(&instruction), AtomicOrdering::Release);
    strengthen(dyn_cast<AtomicRMWInst>(&instruction), AtomicOrdering::AcquireRelease);
    if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction);
        exchange && exchange->getSuccessOrdering() == AtomicOrdering::Monotonic)
        exchange->setSuccessOrdering(AtomicOrdering::AcquireRelease);
}

// Calls that only describe the code. They would not survive its being cut up and repeated.
bool isMarker(const CallInst &call)
{
    return call.isLifetimeStartOrEnd() || isa<NoAliasScopeDeclInst, AssumeInst>(call);
}

} // namespace

Function &bindPrimitives(Module &module, const Compilation &compilation)
{
    Function &kernel = *module.getFunction(kernelSymbol);
    if (compilation.assumes(SOCL_VARIANT_SINGLE_TRIP))
        runStrideLoopsOnce(kernel);
    if (compilation.traits.sub_group_size == 1)
        dissolveSubGroups(kernel);
    Function &item = *Function::Create(itemType(kernel), Function::InternalLinkage, "item", module);
    item.setDoesNotThrow();
    item.addFnAttr("no-builtins");
    compatible::moveBody(kernel, item);
    boundParameters(item, compilation);
    bindArguments(kernel, item, compilation);
    kernel.eraseFromParent();

    for (Instruction &instruction : make_early_inc_range(instructions(item))) {
        instruction.setMetadata(LLVMContext::MD_alias_scope, nullptr);
        instruction.setMetadata(LLVMContext::MD_noalias, nullptr);
        if (compilation.traits.may_wait)
            keepPollsInLoop(instruction);
        auto *call = dyn_cast<CallInst>(&instruction);
        if (!call || !call->getCalledFunction())
            continue;
        const StringRef name = call->getCalledFunction()->getName();
        if (Value *value = evaluate(*call, name, compilation.variant))
            call->replaceAllUsesWith(value);
        else if (!isMarker(*call))
            continue;
        call->eraseFromParent();
    }
    return item;
}

} // namespace socl
