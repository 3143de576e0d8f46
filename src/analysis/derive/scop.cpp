#include "analysis/derive/scop.hpp"

#include "compiler/abandon.hpp"

#include <isl/options.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/DominanceFrontier.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Support/CommandLine.h>
#include <polly/ScopDetection.h>
#include <polly/ScopInfo.h>

#include <cinttypes>
#include <mutex>

using namespace llvm;

namespace socl::analysis {
namespace {

// ISL's operations for one kernel. ISL has a limit of its own, but Polly cannot cope with the null
// results that this leads to, so they are counted at the end of this file.
uint64_t maxOperations;
uint64_t operationsLeft;

void countOperation()
{
    if (operationsLeft-- == 0)
        abandon("Polly needs more than %" PRIu64 " operations", maxOperations);
}

// Nor can Polly cope with a failed allocation.
template <class Result> Result checked(Result result)
{
    if constexpr (std::is_pointer_v<Result>)
        if (!result)
            abandonForLackOfMemory();
    return result;
}

// This copy of LLVM is private, so its options are ours to set.
void configurePolly()
{
    static constexpr std::pair<StringLiteral, StringLiteral> options[] = {
        {"polly-process-unprofitable", "true"},
        {"polly-detect-full-functions", "true"},
        {"polly-allow-nonaffine-branches", "false"},
        {"polly-allow-error-blocks", "false"}, // would assume that some blocks never run
        {"polly-delinearize", "false"},
        {"polly-ignore-integer-wrapping", "true"},
        {"polly-ignore-parameter-bounds", "true"},
        {"polly-ignore-aliasing", "true"},
        {"polly-use-runtime-alias-checks", "false"},
        {"polly-detect-reductions", "false"},
        {"polly-stmt-granularity", "bb"},
        {"polly-on-isl-error-abort", "false"},
    };
    for (const auto &[name, value] : options)
        cl::getRegisteredOptions()[name]->addOccurrence(0, name, value);
}

template <class... Analyses> void registerAll(FunctionAnalysisManager &analyses)
{
    (analyses.registerPass([] { return Analyses(); }), ...);
}

} // namespace

void withScop(Function &function, function_ref<void(const polly::Scop &)> read, uint64_t operations)
{
    static std::once_flag configured;
    std::call_once(configured, configurePolly);
    operationsLeft = maxOperations = operations;

    FunctionAnalysisManager analyses;
    registerAll<PassInstrumentationAnalysis, AssumptionAnalysis, DominatorTreeAnalysis,
                LoopAnalysis, ScalarEvolutionAnalysis, TargetIRAnalysis, TargetLibraryAnalysis,
                PostDominatorTreeAnalysis, DominanceFrontierAnalysis, RegionInfoAnalysis>(analyses);
    DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
    ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    RegionInfo &regions = analyses.getResult<RegionInfoAnalysis>(function);
    AAResults aliases(analyses.getResult<TargetLibraryAnalysis>(function));
    OptimizationRemarkEmitter remarks(&function, nullptr);

    polly::ScopDetection detection(dominators, evolution, loops, regions, aliases, remarks);
    detection.detect(function);
    if (!detection.isMaxRegionInScop(*regions.getTopLevelRegion(), false))
        return;
    polly::ScopInfo scops(function.getParent()->getDataLayout(), detection, evolution, loops,
                          aliases, dominators, analyses.getResult<AssumptionAnalysis>(function),
                          remarks);
    if (const polly::Scop *scop = scops.getScop(regions.getTopLevelRegion())) {
        isl_options_set_on_error(scop->getIslCtx().get(), ISL_ON_ERROR_CONTINUE);
        read(*scop);
    }
}

} // namespace socl::analysis

// The linker routes ISL's calls here. An operation is an allocation, or a pivot of a tableau.
#define COUNTED(result, name, parameters, arguments)                                               \
    extern "C" result __real_##name parameters;                                                    \
    extern "C" result __wrap_##name parameters                                                     \
    {                                                                                              \
        socl::analysis::countOperation();                                                          \
        return socl::analysis::checked(__real_##name arguments);                                   \
    }

COUNTED(int, isl_ctx_next_operation, (isl_ctx * context), (context))
COUNTED(void *, isl_malloc_or_die, (isl_ctx * context, size_t size), (context, size))
COUNTED(void *, isl_calloc_or_die, (isl_ctx * context, size_t count, size_t size),
        (context, count, size))
