#include "compiler/backend/scalar/optimise.hpp"

#include "compiler/backend/scalar/local_aliases.hpp"
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/backend/scalar/unroll.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace socl {
namespace {

bool hasLoops(const Function &function)
{
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
    FindFunctionBackedges(function, edges);
    return !edges.empty();
}

} // namespace

struct Optimiser::Managers {
    explicit Managers(TargetMachine &machine) : builder(&machine)
    {
        functions.registerPass([] { return LocalAliases(); });
        functions.registerPass([this] {
            AAManager aliases = builder.buildDefaultAAPipeline();
            aliases.registerFunctionAnalysis<LocalAliases>();
            return aliases;
        });
        builder.registerModuleAnalyses(modules);
        builder.registerFunctionAnalyses(functions);
        builder.registerLoopAnalyses(loops);
        builder.crossRegisterProxies(loops, functions, graphs, modules);
    }

    PassBuilder builder;
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager graphs;
    ModuleAnalysisManager modules;
};

Optimiser::Optimiser(TargetMachine &machine) : managers(std::make_unique<Managers>(machine)) {}

Optimiser::~Optimiser() = default;

void Optimiser::run(Function &function, const char *pipeline)
{
    FunctionPassManager passes;
    if (Error error = managers->builder.parsePassPipeline(passes, pipeline))
        report_fatal_error(std::move(error));
    passes.run(function, managers->functions);
    // Our own passes change functions without telling the managers.
    managers->functions.clear();
}

void Optimiser::simplify(Function &item, bool hasVectors)
{
    splitCoordinates(item);
    run(item, "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg");
    if (!hasLoops(item))
        return;
    run(item, "loop-mssa(loop-rotate,licm),instcombine<no-verify-fixpoint>,loop-simplify");
    markLoopsOfKnownLength(managers->functions.getResult<LoopAnalysis>(item),
                           managers->functions.getResult<ScalarEvolutionAnalysis>(item),
                           hasVectors);
    // PRE would merge equal values behind a divergent branch, where they seem to vary.
    run(item, "loop(loop-deletion,loop-unroll-full),sroa,gvn<no-pre>,"
              "instcombine<no-verify-fixpoint>,adce,simplifycfg");
    if (hasLoops(item)) // the copies of an inner loop have constant subscripts
        run(item, "loop-mssa(licm)");
    const bool asked =
        settleUnrollHints(managers->functions.getResult<LoopAnalysis>(item),
                          managers->functions.getResult<ScalarEvolutionAnalysis>(item));
    managers->functions.clear();
    if (asked) {
        unrollMarkedLoops(item);
        run(item, "sroa,instcombine<no-verify-fixpoint>");
    }
}

void Optimiser::scalarise(Function &item)
{
    run(item, "scalarizer,early-cse,instcombine<no-verify-fixpoint>,adce");
}

void Optimiser::straighten(Function &item)
{
    run(item, "instcombine<no-verify-fixpoint>,adce,lower-switch,fix-irreducible");
}

void Optimiser::combineVectors(Function &item)
{
    run(item, "adce,instcombine<no-verify-fixpoint>");
}

void Optimiser::unrollMarkedLoops(Function &item)
{
    run(item, "loop-unroll<no-partial;no-peeling;no-runtime;no-upperbound>,early-cse,simplifycfg");
}

void Optimiser::unrollInnermostLoops(Function &body, unsigned budget)
{
    if (!hasLoops(body))
        return;
    run(body, "loop-simplify");
    markInnermostLoops(managers->functions.getResult<LoopAnalysis>(body),
                       managers->functions.getResult<ScalarEvolutionAnalysis>(body), budget);
    unrollMarkedLoops(body);
}

void Optimiser::vectoriseInnerLoops(Function &body)
{
    if (hasLoops(body))
        run(body, "loop(indvars),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg");
}

void Optimiser::tidy(Function &function)
{
    run(function, "early-cse,simplifycfg,early-cse,adce");
}

void Optimiser::foldRanges(Function &item)
{
    run(item, "correlated-propagation,instcombine<no-verify-fixpoint>,simplifycfg,adce");
}

void Optimiser::merge(Function &kernel)
{
    run(kernel, "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,adce,simplifycfg");
}

void Optimiser::finish(Function &entry)
{
    run(entry, "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,"
               "simplifycfg");
}

void Optimiser::exposeCounters(Function &entry)
{
    run(entry, "sroa,early-cse,simplifycfg,correlated-propagation");
}

void Optimiser::shareLoads(Function &entry)
{
    run(entry, "early-cse<memssa>");
}

void Optimiser::inferAddressSpaces(Function &entry)
{
    run(entry, "sroa,scalarizer,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
               "infer-address-spaces,early-cse<memssa>");
    if (hasLoops(entry))
        run(entry, "loop-mssa(licm),gvn");
}

void Optimiser::finishForThreads(Function &entry)
{
    if (hasLoops(entry))
        run(entry, "loop-unroll<O2>");
    run(entry, "instcombine<no-verify-fixpoint>,adce,simplifycfg");
}

} // namespace socl
