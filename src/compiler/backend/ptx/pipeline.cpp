#include "compiler/backend/ptx/pipeline.hpp"

#include "compiler/backend/groups/passes.hpp"
#include "compiler/backend/ptx/passes.hpp"
#include "compiler/backend/scalar/optimise.hpp"
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/backend/scalar/positions.hpp"
#include "compiler/backend/scalar/unroll_limit.hpp"
#include "util/error.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace socl {
namespace {

// Blocks that need not be work-groups take no notice of them.
void deriveLocalIds(Function &item, const Compilation &compilation)
{
    IRBuilder<> builder(&item.getEntryBlock().front());
    Type *index = builder.getIntNTy(compilation.assumes(SOCL_VARIANT_NARROW_IDS) ? 32 : 64);
    for (unsigned d = 0; d < 3; d++) {
        if (param(item, LocalId, d)->use_empty() && param(item, GroupId, d)->use_empty())
            continue;
        Value *position = builder.CreateTrunc(
            builder.CreateSub(param(item, GlobalId, d), param(item, GlobalOffset, d)), index);
        Value *size = compilation.knowsLocalSize()
                          ? ConstantInt::get(index, compilation.variant.local_size[d])
                          : builder.CreateTrunc(param(item, LocalSize, d), index);
        param(item, LocalId, d)
            ->replaceAllUsesWith(
                builder.CreateZExt(builder.CreateURem(position, size), builder.getInt64Ty()));
        param(item, GroupId, d)
            ->replaceAllUsesWith(
                builder.CreateZExt(builder.CreateUDiv(position, size), builder.getInt64Ty()));
    }
}

// The same steps as for other targets, so fused kernels keep their members' roundings here too.
Function &makeItem(Module &module, const Compilation &compilation, Optimiser &optimiser,
                   const Inspector &inspect)
{
    Function &item = flattenAddressSpaces(bindPrimitives(module, compilation));
    inspect.after("bind");
    guardDivisions(item);
    inspect.after("division");
    pinArithmetic(item, compilation.machine);
    inspect.after("arithmetic");
    if (!compilation.assumes(SOCL_VARIANT_QUICK)) {
        limitUnrolling(item);
        optimiser.simplify(item);
    }
    inspect.after("optimise");
    if (!compilation.wholeGroups()) {
        socl_variant along = compilation.variant;
        for (along.axis = 0; along.axis < 3; along.axis++)
            recogniseGlobalIds(item, along);
        deriveLocalIds(item, compilation);
    }
    inspect.after("positions");
    return item;
}

bool usesHalves(const Module &module)
{
    auto isHalf = [](const Value *value) { return value->getType()->getScalarType()->isHalfTy(); };
    return any_of(module, [&](const Function &function) {
        return any_of(instructions(function),
                      [&](const Instruction &each) { return any_of(each.operands(), isHalf); });
    });
}

bool emitText(Module &module, TargetMachine &machine, Code &code, GError **error)
{
    std::string problem;
    raw_string_ostream problems(problem);
    SmallVector<char, 0> text;
    raw_svector_ostream stream(text);
    legacy::PassManager passes;
    passes.add(createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
    if (verifyModule(module, &problems) ||
        machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile)) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "cannot emit PTX: %s", problem.c_str());
        return false;
    }
    passes.run(module);
    code.object.assign(text.data(), text.size());
    return true;
}

} // namespace

bool compileToPtx(Module &module, Compilation &compilation, const Inspector &inspect, Code &code,
                  GError **error)
{
    // LLVM would flush halves along with floats, which OpenCL does not allow.
    const bool flushes = compilation.traits.flushes_subnormals && !usesHalves(module);
    Optimiser optimiser(*compilation.machine.llvm);
    ThreadCode thread{&makeItem(module, compilation, optimiser, inspect)};
    placeLocalVariables(*thread.item, compilation);
    inspect.after("scratch");
    const char *reason = coarsen(thread, compilation, optimiser);
    inspect.after("rows");

    Function &kernel = buildKernel(thread, compilation);
    inspect.after("nest");
    if (!compilation.assumes(SOCL_VARIANT_QUICK)) {
        optimiser.inferAddressSpaces(kernel);
        unrollLoadingLoops(kernel);
        optimiser.finishForThreads(kernel);
    }
    if (compilation.traits.sub_group_size > 1)
        lowerSubGroups(kernel, compilation.traits.sub_group_size, optimiser);
    else
        exitIdleThreads(kernel);
    lowerSynchronisation(kernel, compilation.traits);
    hideConstantsFromApproximations(kernel);
    splitUnalignedLoads(kernel);
    if (flushes)
        kernel.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    inspect.after("machine");

    code.remark = reason ? formatv("a work-item for each thread: {0}", reason).str()
                         : formatv("{0} work-items for each thread", thread.lanes).str();
    code.scratchBytes = compilation.fixed.bytes;
    code.wholeGroups = compilation.wholeGroups();
    code.lanes = thread.lanes;
    return emitText(module, *compilation.machine.llvm, code, error);
}

} // namespace socl
