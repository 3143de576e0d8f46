#include "analysis/derive/polly.hpp"

#include "compiler/abandon.hpp"

#include <isl/options.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/DominanceFrontier.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/CommandLine.h>
#include <polly/ScopDetection.h>
#include <polly/ScopInfo.h>

#include <cinttypes>
#include <mutex>

using namespace llvm;

namespace socl::analysis {
namespace {

// Polly's time grows fast with the number of branches. Beyond these it is not worth asking.
constexpr size_t maxBlocks = 64;
constexpr unsigned maxComplexity = 64;

// ISL's operations for one kernel. ISL has a limit of its own, but Polly cannot cope with the null
// results that this leads to, so they are counted at the end of this file.
constexpr uint64_t maxOperations = 200'000;
uint64_t operationsLeft = maxOperations;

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

// A constraint with a larger coefficient is left out, which only makes a set larger.
constexpr int64_t maxCoefficient = 1 << 16;

// This copy of LLVM is private, so its options are ours to set.
void configurePolly()
{
    static constexpr std::pair<StringLiteral, StringLiteral> options[] = {
        {"polly-process-unprofitable", "true"},
        {"polly-allow-nonaffine-branches", "true"},
        {"polly-allow-nonaffine-loops", "false"},
        {"polly-allow-error-blocks", "false"}, // would assume that some blocks never run
        {"polly-ignore-aliasing", "true"},
        {"polly-use-runtime-alias-checks", "false"},
        {"polly-on-isl-error-abort", "false"},
    };
    for (const auto &[name, value] : options)
        cl::getRegisteredOptions()[name]->addOccurrence(0, name, value);
}

// A comparison adds a constraint to Polly's sets. Most other operations add a variable or a case.
unsigned complexityOfControl(const Function &function)
{
    SmallSetVector<const Instruction *, 32> inputs;
    for (const BasicBlock &block : function)
        inputs.insert(block.getTerminator());
    unsigned complexity = 0;
    for (size_t i = 0; i < inputs.size(); i++) {
        const Instruction *input = inputs[i];
        if (isa<LoadInst>(input))
            continue;
        if (isa<ICmpInst>(input))
            complexity++;
        else if (isa<SwitchInst>(input))
            complexity += input->getNumSuccessors();
        else if (!input->getType()->isIntegerTy(1) &&
                 (input->isIntDivRem() || input->isBitwiseLogicOp() || input->isShift() ||
                  isa<SelectInst, IntrinsicInst>(input)))
            complexity += 4;
        for (const Value *operand : input->operand_values())
            if (const auto *source = dyn_cast<Instruction>(operand))
                inputs.insert(source);
    }
    return complexity;
}

// Polly understands `and` and `or`, but not the selects that stand for them.
void plainLogic(Instruction &select)
{
    using namespace PatternMatch;
    Value *a = nullptr;
    Value *b = nullptr;
    const bool isAnd = match(&select, m_LogicalAnd(m_Value(a), m_Value(b)));
    if (isAnd || match(&select, m_LogicalOr(m_Value(a), m_Value(b))))
        select.replaceAllUsesWith(BinaryOperator::Create(isAnd ? Instruction::And : Instruction::Or,
                                                         a, b, "", select.getIterator()));
}

// Only control flow is of interest, and Polly can abort on real subscripts. Nothing that the
// translator may have seen is deleted.
void neutraliseAccesses(Function &function, ArrayRef<const Loop *> wanted, PreparedKernel &kernel)
{
    const auto dummy = [&](Type *type, unsigned space) {
        return new GlobalVariable(*function.getParent(), type, false, GlobalValue::ExternalLinkage,
                                  nullptr, "dummy", nullptr, GlobalValue::NotThreadLocal, space);
    };
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
        auto *load = dyn_cast<LoadInst>(&instruction);
        if (load && !kernel.argumentOffset(load->getPointerOperand())) {
            load->setOperand(0, dummy(load->getType(), load->getPointerAddressSpace()));
            load->setVolatile(false);
            load->setAtomic(AtomicOrdering::NotAtomic);
        } else if (isa<StoreInst, CallInst>(instruction) && instruction.getType()->isVoidTy()) {
            instruction.eraseFromParent();
        } else if (isa<SelectInst>(instruction)) {
            plainLogic(instruction);
        }
    }
    // Polly drops statements that write nothing.
    Constant *zero = ConstantInt::get(Type::getInt32Ty(function.getContext()), 0);
    for (const Loop *loop : wanted)
        IRBuilder<>(loop->getHeader()->getTerminator())
            .CreateStore(zero, dummy(zero->getType(), 0));
}

// Turns Polly's sets into conditions that hold at least wherever the sets do.
class SetReader {
public:
    SetReader(Translator &source, const polly::Scop &region, const Loop &loop)
        : translator(source), graph(source.graph)
    {
        for (const Loop *level = &loop; level && region.contains(level);
             level = level->getParentLoop())
            counters.insert(counters.begin(), level);
    }

    size_t depth() const { return counters.size(); }

    NodeId read(const isl::set &source)
    {
        const isl::set set = isl::manage(isl_set_remove_divs(source.copy())).coalesce();
        NodeId any = graph.truth(false);
        const isl::stat status = set.foreach_basic_set([&](const isl::basic_set &part) {
            any = graph.either(any, readBasic(part));
            return isl::stat::ok();
        });
        return status.is_ok() ? any : graph.truth(true);
    }

private:
    NodeId readBasic(const isl::basic_set &part)
    {
        NodeId all = graph.truth(true);
        isl_constraint_list *list = isl_basic_set_get_constraint_list(part.get());
        for (int i = 0; i < isl_constraint_list_size(list); i++) {
            isl_constraint *constraint = isl_constraint_list_get_at(list, i);
            if (const auto sum = readSum(constraint)) {
                const NodeId zero = graph.constant(0, unboundedBits);
                all = graph.both(all, isl_constraint_is_equality(constraint) == isl_bool_true
                                          ? graph.binary(Op::Equal, *sum, zero)
                                          : graph.negate(graph.binary(Op::SignedLess, *sum, zero)));
            }
            isl_constraint_free(constraint);
        }
        isl_constraint_list_free(list);
        return all;
    }

    static std::optional<int64_t> readValue(isl_val *owned, int64_t limit)
    {
        const isl::val value = isl::manage(owned);
        if (value.is_null() || isl_val_cmp_si(value.get(), limit) > 0 ||
            isl_val_cmp_si(value.get(), -limit - 1) < 0)
            return std::nullopt;
        return value.get_num_si();
    }

    std::optional<NodeId> readParameter(isl_constraint *constraint, int index)
    {
        const isl::id id =
            isl::manage(isl_constraint_get_space(constraint)).get_dim_id(isl::dim::param, index);
        const auto *parameter = static_cast<const SCEV *>(id.get_user());
        if (!parameter || !parameter->getType()->isIntegerTy() ||
            parameter->getType()->getIntegerBitWidth() > 64)
            return std::nullopt;
        return translator.expression(parameter);
    }

    std::optional<NodeId> readSum(isl_constraint *constraint)
    {
        const auto constant = readValue(isl_constraint_get_constant_val(constraint), INT64_MAX);
        if (!constant)
            return std::nullopt;
        NodeId sum = graph.constant(*constant, unboundedBits);
        for (const isl_dim_type kind : {isl_dim_param, isl_dim_set})
            for (int i = 0; i < isl_constraint_dim(constraint, kind); i++) {
                const auto factor = readValue(
                    isl_constraint_get_coefficient_val(constraint, kind, i), maxCoefficient);
                if (factor == 0)
                    continue;
                const auto symbol = kind == isl_dim_set ? translator.counter(counters[i])
                                                        : readParameter(constraint, i);
                if (!factor || !symbol)
                    return std::nullopt;
                sum = graph.add(sum,
                                graph.scale(graph.resize(*symbol, unboundedBits, true), *factor));
            }
        return sum;
    }

    Translator &translator;
    Graph &graph;
    SmallVector<const Loop *, 4> counters; // of the set's dimensions
};

// Polly's domains hold only for the parameters that it has assumed and has not ruled out.
std::optional<NodeId> readDomain(Translator &translator, const polly::Scop &region,
                                 const Loop &loop)
{
    if (!region.contains(&loop) || !region.isDomainDefined(loop.getHeader()) ||
        !region.getBoxedLoops().empty())
        return std::nullopt;
    isl_ctx *context = region.getIslCtx().get();
    isl_options_set_on_error(context, ISL_ON_ERROR_CONTINUE);
    SetReader reader(translator, region, loop);
    const isl::set domain = region.getDomainConditions(loop.getHeader());
    const isl::set excluded =
        region.getInvalidContext().unite(region.getAssumedContext().complement());
    if (domain.is_null() || excluded.is_null() ||
        isl_set_dim(domain.get(), isl_dim_set) != static_cast<int>(reader.depth()))
        return std::nullopt;
    const NodeId unmodelled = reader.read(excluded.gist_params(region.getContext()));
    return translator.graph.either(unmodelled,
                                   reader.read(domain.gist_params(region.getContext())));
}

} // namespace

DenseMap<const Loop *, NodeId> findIterationDomains(PreparedKernel &kernel, Translator &translator,
                                                    ArrayRef<const Loop *> wanted)
{
    DenseMap<const Loop *, NodeId> domains;
    Function &function = kernel.function;
    if (wanted.empty() || function.size() > maxBlocks ||
        complexityOfControl(function) > maxComplexity)
        return domains;
    static std::once_flag configured;
    std::call_once(configured, configurePolly);
    operationsLeft = maxOperations;

    neutraliseAccesses(function, wanted, kernel);
    kernel.analyses.registerPass([] { return PostDominatorTreeAnalysis(); });
    kernel.analyses.registerPass([] { return DominanceFrontierAnalysis(); });
    kernel.analyses.registerPass([] { return RegionInfoAnalysis(); });
    DominatorTree &dominators = kernel.get<DominatorTreeAnalysis>();
    ScalarEvolution &evolution = kernel.get<ScalarEvolutionAnalysis>();
    LoopInfo &loops = kernel.get<LoopAnalysis>();
    AAResults aliases(kernel.get<TargetLibraryAnalysis>());
    OptimizationRemarkEmitter remarks(&function);

    polly::ScopDetection detection(dominators, evolution, loops, kernel.get<RegionInfoAnalysis>(),
                                   aliases, remarks);
    detection.detect(function);
    polly::ScopInfo models(function.getParent()->getDataLayout(), detection, evolution, loops,
                           aliases, dominators, kernel.get<AssumptionAnalysis>(), remarks);
    for (const Region *region : detection)
        if (const polly::Scop *model = models.getScop(const_cast<Region *>(region)))
            for (const Loop *loop : wanted)
                if (const auto domain = readDomain(translator, *model, *loop))
                    domains[loop] = *domain;
    return domains;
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
