#include "compiler/frontend/flatten.hpp"

#include "compiler/frontend/limits.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Scalar/LowerExpectIntrinsic.h>
#include <llvm/Transforms/Scalar/SCCP.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {

SmallVector<CallInst *> callsToDefinitions(Function &function)
{
    SmallVector<CallInst *> calls;
    for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<CallInst>(&instruction))
            if (call->getCalledFunction() && !call->getCalledFunction()->isDeclaration())
                calls.push_back(call);
    return calls;
}

Flattener::Flattener()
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

bool Flattener::flatten(Function &function)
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
    // Inlining branches moves the rest of the caller's block. Cut from its end, it moves only once.
    for (CallInst *call : reverse(sites))
        if (!hasSingleElement(*call->getCalledFunction()))
            call->getParent()->splitBasicBlock(call->getNextNode());
    for (CallInst *call : sites) {
        // The scopes that `restrict` would leave do not allow for other work-items.
        for (Argument &parameter : call->getCalledFunction()->args())
            parameter.removeAttr(Attribute::NoAlias);
        InlineFunctionInfo info;
        if (!InlineFunction(*call, info, false, nullptr, false).isSuccess())
            return false;
    }
    simplify(function);
    return true;
}

void Flattener::simplify(Function &function)
{
    passes.run(function, analyses);
    analyses.clear();
}

void Flattener::inferAddressSpaces(Function &function)
{
    InferAddressSpacesPass(PrivateSpace).run(function, analyses);
    analyses.clear();
}

void Flattener::propagateConstants(Function &function)
{
    SCCPPass().run(function, analyses);
    analyses.clear();
    simplify(function);
}

} // namespace socl
