#include "compiler/frontend/canonicalise.hpp"

#include "compiler/builtins/builtins.hpp"
#include "compiler/frontend/limits.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/frontend/options.hpp"
#include "compiler/frontend/processor.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/operations.hpp"
#include "compiler/waits.hpp"
#include "util/error.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LowerExpectIntrinsic.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

// SROA and clean-ups that leave arithmetic as the program wrote it.
class Simplifier {
public:
    Simplifier()
    {
        analyses.registerPass([] { return PassInstrumentationAnalysis(); });
        analyses.registerPass([] { return AssumptionAnalysis(); });
        analyses.registerPass([] { return DominatorTreeAnalysis(); });
        analyses.registerPass([] { return TargetIRAnalysis(); });
        analyses.registerPass([] { return TargetLibraryAnalysis(); });
        passes.addPass(LowerExpectIntrinsicPass());
        passes.addPass(SROAPass(SROAOptions::ModifyCFG));
        passes.addPass(EarlyCSEPass());
        passes.addPass(SimplifyCFGPass());
        passes.addPass(DCEPass());
    }

    void run(Function &function)
    {
        passes.run(function, analyses);
        analyses.clear();
    }

private:
    FunctionAnalysisManager analyses;
    FunctionPassManager passes;
};

SmallVector<CallInst *> callsToDefinitions(Function &function)
{
    SmallVector<CallInst *> calls;
    for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<CallInst>(&instruction))
            if (!call->getCalledFunction()->isDeclaration())
                calls.push_back(call);
    return calls;
}

// Reads the bodies that `kernel` needs and no others.
Error materialiseReachable(Function &kernel)
{
    SetVector<Function *> reached;
    reached.insert(&kernel);
    for (size_t i = 0; i < reached.size(); i++) {
        if (Error failure = reached[i]->materialize())
            return failure;
        for (CallInst *call : callsToDefinitions(*reached[i]))
            reached.insert(call->getCalledFunction());
    }
    for (Function &function : *kernel.getParent())
        if (function.isMaterializable())
            function.deleteBody();
    return kernel.getParent()->materializeAll();
}

void retarget(Module &ir, const socl_target &target, const Processor &processor)
{
    ir.setTargetTriple(target.triple);
    ir.setDataLayout(processor.dataLayout);
    for (NamedMDNode &node : make_early_inc_range(ir.named_metadata()))
        if (node.getName() != "llvm.dbg.cu" && node.getName() != "llvm.module.flags")
            node.eraseFromParent();
    for (GlobalAlias &alias : make_early_inc_range(ir.aliases())) {
        alias.replaceAllUsesWith(alias.getAliasee());
        alias.eraseFromParent();
    }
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

// Inlines bottom up, so that each function is simplified once however often it is called.
class Flattener {
public:
    bool flatten(Function &function)
    {
        if (!flattened.insert(&function).second)
            return true;
        const SmallVector<CallInst *> sites = callsToDefinitions(function);
        size_t size = function.getInstructionCount();
        for (const CallInst *call : sites) {
            if (!flatten(*call->getCalledFunction()))
                return false;
            size += call->getCalledFunction()->getInstructionCount();
            if (size > maxInstructions)
                return false;
        }
        for (CallInst *call : sites) {
            // The scopes that `restrict` would leave do not allow for other work-items.
            for (Argument &parameter : call->getCalledFunction()->args())
                parameter.removeAttr(Attribute::NoAlias);
            InlineFunctionInfo info;
            if (!InlineFunction(*call, info, false, nullptr, false).isSuccess())
                return false;
        }
        simplifier.run(function);
        return true;
    }

    Simplifier simplifier;

private:
    SmallPtrSet<Function *, 16> flattened;
};

bool calls(const Module &ir, StringRef name)
{
    const Function *function = ir.getFunction(name);
    return function && !function->use_empty();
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

Value *copyOf(Argument &structure, IRBuilder<> &builder)
{
    Function &kernel = *structure.getParent();
    Type *type = structure.getParamByValType();
    const Align alignment = structure.getParamAlign().valueOrOne();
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

    for (auto [from, to] : zip(original.args(), kernel.args())) {
        to.setName(info.args[to.getArgNo()].name);
        if (from.getType() == to.getType()) {
            AttrBuilder attributes(ir.getContext(),
                                   original.getAttributes().getParamAttrs(to.getArgNo()));
            // At a barrier, other work-items write through a `restrict` pointer too.
            if (calls(ir, primitive::barrier))
                attributes.removeAttribute(Attribute::NoAlias);
            to.addAttrs(attributes);
            from.replaceAllUsesWith(to.hasByValAttr() && !isOnlyRead(from) ? copyOf(to, builder)
                                                                           : &to);
        } else if (to.getType()->isPointerTy()) {
            from.replaceAllUsesWith(builder.CreateAddrSpaceCast(&to, from.getType()));
        } else {
            from.replaceAllUsesWith(builder.CreateIntToPtr(&to, from.getType()));
        }
    }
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
    for (bool changed = true; changed;) {
        changed = false;
        for (GlobalVariable &variable : make_early_inc_range(ir.globals())) {
            variable.removeDeadConstantUsers();
            if (variable.use_empty()) {
                variable.eraseFromParent();
                changed = true;
            }
        }
    }
    for (Function &function : make_early_inc_range(ir)) {
        function.removeDeadConstantUsers();
        if (&function != &kernel && function.use_empty())
            function.eraseFromParent();
    }
}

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
    traits.has_barriers = calls(ir, primitive::barrier);
    traits.may_wait = mayWaitForGroups(kernel);
    traits.uses_printf = calls(ir, primitive::printfBuffer);
    traits.uses_groups = calls(ir, primitive::localId) || calls(ir, primitive::localSize) ||
                         calls(ir, primitive::groupId) || calls(ir, primitive::groupCount);
    return traits;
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

std::optional<CanonicalKernel> canonicalise(const socl_module &module, const socl_kernel_info &info,
                                            GError **error)
{
    const Processor *processor = describeProcessor(module.target, error);
    if (!processor)
        return std::nullopt;
    LLVMContext context;
    const std::unique_ptr<Module> ir = readBitcodeLazily(module.bitcode(), context, error);
    if (!ir)
        return std::nullopt;
    Function &original = *ir->getFunction(info.name);
    if (Error failure = materialiseReachable(original))
        return fail(error, info, toString(std::move(failure)));
    retarget(*ir, module.target, *processor);
    forbidSpeculativeLocalLoads(*ir);
    purifyOperations(*ir);
    const MathsSupport support = {(module.target.capabilities & STREAMOCL_TARGET_HOST_LIBRARIES) !=
                                      0,
                                  processor->hasFusedMultiplyAdd};
    if (Error failure = expandBuiltins(*ir, support))
        return fail(error, info, toString(std::move(failure)));

    CanonicalKernel result;
    result.optimise = !original.hasFnAttribute(recorded::optDisable);
    const bool flushesSubnormals = original.hasFnAttribute(recorded::denormsAreZero);
    Flattener flattener;
    if (!flattener.flatten(original))
        return fail(error, info, "it is too large once its calls are inlined");
    Function &kernel = adoptCanonicalSignature(original, info);
    // A second round folds the parameters' casts, and reaches the arrays whose indices the first
    // made constant.
    if (isa<AllocaInst, CastInst>(kernel.getEntryBlock().front()))
        flattener.simplifier.run(kernel);
    result.printfTable = lowerPrintf(kernel);
    disarm(kernel);
    removeUnused(*ir, kernel);

    result.traits = traitsOf(kernel, info);
    if (result.traits.private_bytes > maxPrivateBytes)
        return fail(error, info, exceeds("private memory", maxPrivateBytes));
    if (constantBytes(*ir) > maxConstantBytes)
        return fail(error, info, exceeds("constant variables", maxConstantBytes));
    result.traits.flushes_subnormals = flushesSubnormals;
    result.bitcode = writeBitcode(*ir);
    return result;
}

} // namespace socl
