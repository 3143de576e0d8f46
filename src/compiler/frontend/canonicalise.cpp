#include "compiler/frontend/canonicalise.hpp"

#include "compiler/builtins/builtins.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/frontend/debug.hpp"
#include "compiler/frontend/extract.hpp"
#include "compiler/frontend/flatten.hpp"
#include "compiler/frontend/implicit.hpp"
#include "compiler/frontend/limits.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/frontend/options.hpp"
#include "compiler/frontend/processor.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/operations.hpp"
#include "compiler/pointers.hpp"
#include "compiler/sub_groups.hpp"
#include "compiler/waits.hpp"
#include "util/error.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

void retarget(Module &ir, const socl_target &target, const Processor &processor)
{
    ir.setTargetTriple(compatible::Triple(target.triple));
    ir.setDataLayout(processor.dataLayout);
    // The program's names must not collide with those of builtins and primitives.
    for (GlobalObject &object : ir.global_objects())
        if (!object.isDeclaration() && !object.hasAppendingLinkage()) {
            object.setName("program." + object.getName());
            object.setLinkage(GlobalValue::InternalLinkage);
            object.setSection("");
        }
}

// LLVM may move a load of a defined variable out of its condition. Work-items would then read a
// local variable while another writes it, and the back end takes such reads to agree.
void forbidSpeculativeLocalLoads(Module &ir)
{
    for (GlobalVariable &variable : ir.globals())
        if (variable.getAddressSpace() == LocalSpace) {
            variable.setInitializer(nullptr);
            variable.setLinkage(GlobalValue::ExternalWeakLinkage);
        }
}

// Kernels read and write the same memory through pointers of different types, whatever C says.
void relaxAliasing(Module &ir)
{
    for (Function &function : ir)
        if (!function.hasFnAttribute(recorded::strictAliasing))
            for (Instruction &instruction : instructions(function)) {
                instruction.setMetadata(LLVMContext::MD_tbaa, nullptr);
                instruction.setMetadata(LLVMContext::MD_tbaa_struct, nullptr);
            }
}

bool calls(const Module &ir, StringRef name)
{
    const Function *function = ir.getFunction(name);
    return function && !function->use_empty();
}

bool synchronises(const Module &ir)
{
    return calls(ir, primitive::barrier) || subGroupSizeOf(ir) != 0;
}

bool isOnlyRead(const Value &pointer)
{
    return all_of(pointer.uses(), [](const Use &use) {
        const User *user = use.getUser();
        if (const auto *copy = dyn_cast<MemTransferInst>(user))
            return &use == &copy->getRawSourceUse();
        return isa<LoadInst>(user) || (isa<GetElementPtrInst>(user) && isOnlyRead(*user));
    });
}

Value *copyOf(const Argument &declared, Argument &structure, IRBuilder<> &builder)
{
    Function &kernel = *structure.getParent();
    Type *type = declared.getParamByValType();
    const Align alignment = declared.getParamAlign().valueOrOne();
    AllocaInst *copy = IRBuilder<>(&kernel.front().front()).CreateAlloca(type);
    copy->setAlignment(alignment);
    builder.CreateMemCpy(copy, alignment, &structure, alignment,
                         kernel.getDataLayout().getTypeAllocSize(type));
    return copy;
}

// Moves the body of `original` into a function with the canonical name and parameter types.
Function &adoptCanonicalSignature(Function &original, const socl_kernel_info &info)
{
    Module &ir = *original.getParent();
    IRBuilder<> builder(&*original.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    SmallVector<Type *> types(original.getFunctionType()->params());
    for (unsigned i = 0; i < info.arg_count; i++) {
        if (info.args[i].kind == SOCL_ARG_IMAGE)
            types[i] = builder.getPtrTy();
        else if (info.args[i].kind == SOCL_ARG_SAMPLER)
            types[i] = builder.getInt32Ty();
    }
    Function &kernel = *Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                         GlobalValue::ExternalLinkage, kernelSymbol, ir);
    kernel.splice(kernel.end(), &original);
    kernel.setSubprogram(original.getSubprogram());
    original.setSubprogram(nullptr);
    kernel.setDoesNotThrow();
    kernel.setConvergent();

    SmallVector<AttributeSet> parameters(info.arg_count); // each change to `kernel` would copy all
    for (auto [from, to] : zip(original.args(), kernel.args())) {
        to.setName(info.args[to.getArgNo()].name);
        if (from.getType() == to.getType()) {
            AttrBuilder attributes(ir.getContext(),
                                   original.getAttributes().getParamAttrs(to.getArgNo()));
            // At a barrier, other work-items write through a `restrict` pointer too.
            if (synchronises(ir))
                attributes.removeAttribute(Attribute::NoAlias);
            parameters[to.getArgNo()] = AttributeSet::get(ir.getContext(), attributes);
            from.replaceAllUsesWith(
                from.hasByValAttr() && !isOnlyRead(from) ? copyOf(from, to, builder) : &to);
        } else if (to.getType()->isPointerTy()) {
            from.replaceAllUsesWith(builder.CreateAddrSpaceCast(&to, from.getType()));
        } else {
            from.replaceAllUsesWith(builder.CreateIntToPtr(&to, from.getType()));
        }
    }
    kernel.setAttributes(
        AttributeList::get(ir.getContext(), kernel.getAttributes().getFnAttrs(), {}, parameters));
    return kernel;
}

// A work-item that traps or reaches undefined behaviour just ends, and leaves the host alive.
void disarm(Function &kernel)
{
    constexpr Intrinsic::ID traps[] = {Intrinsic::trap, Intrinsic::debugtrap};
    for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
        const auto *call = dyn_cast<IntrinsicInst>(&instruction);
        if (isa<UnreachableInst>(instruction))
            IRBuilder<>(&instruction).CreateRetVoid();
        else if (!call || !is_contained(traps, call->getIntrinsicID()))
            continue;
        instruction.eraseFromParent();
    }
}

void removeUnused(Module &ir, const Function &kernel)
{
    for (Function &function : ir)
        if (&function != &kernel)
            function.deleteBody();
    eraseUnusedGlobals(ir);
}

bool mayBeUntraced(Value *pointer)
{
    return any_of(origins(pointer), [](const Value *origin) { return isUntraced(*origin); });
}

bool revealsAddress(const Instruction &instruction)
{
    if (isa<ICmpInst>(instruction) && instruction.getOperand(0)->getType()->isPointerTy())
        return mayBeUntraced(instruction.getOperand(0)) || mayBeUntraced(instruction.getOperand(1));
    const auto *store = dyn_cast<StoreInst>(&instruction);
    return isa<PtrToIntInst>(instruction) ||
           (store && !store->getValueOperand()->getType()->isIntOrIntVectorTy() &&
            !store->getValueOperand()->getType()->isFPOrFPVectorTy());
}

bool followsUntracedPointer(Instruction &access)
{
    return any_of(addressOperands(access), [](Use *address) {
        const unsigned space = (*address)->getType()->getPointerAddressSpace();
        return space != PrivateSpace && space != LocalSpace && mayBeUntraced(*address);
    });
}

// Afterwards, all global memory that the kernel can reach lies behind one of its arguments.
void addImplicitArguments(GrowingKernel &kernel, const socl_target &target, uint32_t form,
                          Flattener &flattener)
{
    const bool sharesAddresses = (target.capabilities & (STREAMOCL_TARGET_HOST_ADDRESSES |
                                                         STREAMOCL_TARGET_UNIFIED_ADDRESSES)) != 0;
    bindVariables(kernel);
    if (sharesAddresses)
        promotePointerFields(kernel);
    kernel.commit();
    if (resolveSpaceQueries(kernel)) {
        kernel.commit();
        flattener.simplify(kernel.function());
    }
    flattener.inferAddressSpaces(kernel.function());
    resolveGenericAccesses(kernel.function());
    if (any_of(instructions(kernel.function()), followsUntracedPointer)) {
        if (kernel.info().variable_bytes != 0)
            kernel.request(SOCL_ROLE_VARIABLES, 0, "(variables)");
        if (sharesAddresses)
            kernel.request(SOCL_ROLE_ANYWHERE, 0, "(any memory)");
        kernel.commit();
    }

    const Module &ir = *kernel.function().getParent();
    if (form & SOCL_FORM_OFFSETS)
        offsetPointers(kernel);
    if (form != 0 || calls(ir, primitive::localLinearId) ||
        calls(ir, primitive::enqueuedLocalSize)) {
        reshapeRange(kernel, form);
        kernel.commit();
        flattener.simplify(kernel.function());
    }
}

uint64_t constantBytes(const Module &ir)
{
    uint64_t bytes = 0;
    for (const GlobalVariable &variable : ir.globals())
        if (variable.getAddressSpace() != LocalSpace)
            bytes = SaturatingAdd<uint64_t>(
                bytes, ir.getDataLayout().getTypeAllocSize(variable.getValueType()));
    return bytes;
}

std::string exceeds(const char *what, size_t limit)
{
    return std::string("it needs more than ") + std::to_string(limit >> 20) + " MiB of " + what;
}

std::nullopt_t fail(GError **error, const socl_kernel_info &info, const std::string &reason)
{
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "cannot compile the kernel '%s': %s",
                info.name, reason.c_str());
    return std::nullopt;
}

} // namespace

socl_kernel_traits traitsOf(const Function &kernel, const socl_kernel_info &info)
{
    const Module &ir = *kernel.getParent();
    const DataLayout &layout = ir.getDataLayout();
    socl_kernel_traits traits = {};
    for (const GlobalVariable &variable : ir.globals())
        if (variable.getAddressSpace() == LocalSpace) {
            traits.uses_local_memory = TRUE;
            traits.local_bytes = SaturatingAdd<uint64_t>(
                traits.local_bytes,
                offsetToAlignment(traits.local_bytes, variable.getAlign().valueOrOne()),
                layout.getTypeAllocSize(variable.getValueType()).getFixedValue());
        }
    for (const socl_arg_info &argument : ArrayRef(info.args, info.arg_count))
        traits.uses_local_memory |= argument.kind == SOCL_ARG_LOCAL;
    for (const Instruction &instruction : instructions(kernel))
        if (const auto *array = dyn_cast<AllocaInst>(&instruction))
            traits.private_bytes = SaturatingAdd<uint64_t>(
                traits.private_bytes,
                array->getAllocationSize(layout).value_or(TypeSize::getZero()));
    traits.has_barriers = synchronises(ir);
    traits.sub_group_size = subGroupSizeOf(ir);
    traits.reveals_addresses = any_of(instructions(kernel), revealsAddress);
    traits.may_wait = mayWaitForGroups(kernel);
    traits.uses_printf = calls(ir, primitive::printfBuffer);
    traits.uses_groups = calls(ir, primitive::localId) || calls(ir, primitive::localSize) ||
                         calls(ir, primitive::groupId) || calls(ir, primitive::groupCount);
    return traits;
}

std::optional<std::pair<CanonicalKernel, socl_kernel_info>>
canonicalise(const socl_target &target, StringRef bitcode, const socl_kernel_info &info,
             uint32_t form, Storage &storage, GError **error)
{
    const Processor *processor = describeProcessor(target, error);
    if (!processor)
        return std::nullopt;
    LLVMContext context;
    const std::unique_ptr<Module> ir = extractKernels(bitcode, info, context, error);
    if (!ir)
        return std::nullopt;
    Function &original = *ir->getFunction(info.name);
    retarget(*ir, target, *processor);
    relaxAliasing(*ir);
    forbidSpeculativeLocalLoads(*ir);
    purifyOperations(*ir);
    const Support support = {(target.capabilities & STREAMOCL_TARGET_HOST_LIBRARIES) != 0,
                             processor->hasFusedMultiplyAdd, socl_sub_group_size(&target, &info),
                             target.format == STREAMOCL_CODE_PTX};
    if (Error failure = expandBuiltins(*ir, support))
        return fail(error, info, toString(std::move(failure)));

    CanonicalKernel result;
    result.optimise = !original.hasFnAttribute(recorded::optDisable);
    const bool flushesSubnormals = original.hasFnAttribute(recorded::denormsAreZero);
    // Only code that runs in the host's process is within a debugger's reach.
    const bool debuggable = original.hasFnAttribute(recorded::debug) && original.getSubprogram() &&
                            (target.capabilities & STREAMOCL_TARGET_HOST_LIBRARIES) != 0;
    if (debuggable && !result.optimise && subGroupSizeOf(*ir) == 0)
        preserveVariables(*ir, processor->hasFusedMultiplyAdd);
    else
        forgetVariables(*ir);
    Flattener flattener;
    if (!flattener.flatten(original))
        return fail(error, info, "it is too large once its calls are inlined");
    Function &kernel = adoptCanonicalSignature(original, info);
    if (debuggable)
        kernel.addFnAttr(recorded::debug);
    // A second round folds the parameters' casts, and reaches the arrays whose indices the first
    // made constant.
    if (isa<AllocaInst, CastInst>(kernel.getEntryBlock().front()))
        flattener.simplify(kernel);
    result.printfTable = lowerPrintf(kernel);
    disarm(kernel);
    removeUnused(*ir, kernel);

    GrowingKernel grown(kernel, info, storage);
    addImplicitArguments(grown, target, form & ~SOCL_FORM_STRIPS, flattener);
    if (form == SOCL_FORM_STRIPS && !cutIntoStrips(grown))
        return fail(error, info, "it has no sum that can be cut into strips");
    eraseUnusedGlobals(*ir);
    socl_kernel_info signature = grown.info();
    signature.args = ArrayRef(signature.args, signature.arg_count).copy(storage).data();

    result.traits = traitsOf(grown.function(), signature);
    if (result.traits.private_bytes > maxPrivateBytes)
        return fail(error, info, exceeds("private memory", maxPrivateBytes));
    if (constantBytes(*ir) > maxConstantBytes)
        return fail(error, info, exceeds("constant variables", maxConstantBytes));
    result.traits.flushes_subnormals = flushesSubnormals;
    result.traits.may_wait |= form == SOCL_FORM_STRIPS; // keeps the groups of a tile in order
    result.bitcode = writeBitcode(*ir);
    return std::pair(std::move(result), signature);
}

} // namespace socl
