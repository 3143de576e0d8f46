#include "analysis/derive/derive.hpp"

#include "analysis/derive/accesses.hpp"
#include "analysis/derive/polly.hpp"
#include "compiler/kernel_ir.hpp"
#include "util/error.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <set>

using namespace llvm;

namespace socl::analysis {
namespace {

// Beyond these, only the modes of the arguments are found.
constexpr unsigned maxInstructions = 100'000;
constexpr size_t maxBlocks = 5'000;

SourcePlace placeOf(const Instruction &instruction)
{
    const DILocation *place = instruction.getDebugLoc().get();
    while (place && place->getLine() == 0)
        place = place->getInlinedAt();
    return place ? SourcePlace{place->getFilename().str(), place->getLine()} : SourcePlace{};
}

// The same number for updates that give the same result in any order, or 0.
uint32_t commutationOf(const Instruction &access)
{
    const auto *update = dyn_cast<AtomicRMWInst>(&access);
    if (!update || !update->use_empty() || !update->getType()->isIntegerTy())
        return 0;
    const AtomicRMWInst::BinOp operation =
        update->getOperation() == AtomicRMWInst::Sub ? AtomicRMWInst::Add : update->getOperation();
    const bool commutes = is_contained({AtomicRMWInst::Add, AtomicRMWInst::And, AtomicRMWInst::Or,
                                        AtomicRMWInst::Xor, AtomicRMWInst::Max, AtomicRMWInst::Min,
                                        AtomicRMWInst::UMax, AtomicRMWInst::UMin},
                                       operation);
    return commutes ? (update->getType()->getIntegerBitWidth() << 8) | operation : 0;
}

class Deriver {
public:
    Deriver(PreparedKernel &prepared, Relations &result)
        : kernel(prepared), relations(result), translator(prepared, result)
    {
    }

    void run(bool usePolly)
    {
        std::vector<MemoryAccess> traced; // with one argument each
        const std::vector<MemoryAccess> accesses = findAccesses(kernel.function, kernel.info);
        for (const MemoryAccess &access : accesses)
            for (const uint32_t arg : access.args)
                if (access.traced && access.size)
                    traced.emplace_back(access).args = {arg};
                else
                    relations.fallbacks.push_back(
                        {arg, access.mode,
                         access.traced ? "the pointer is passed to a function"
                                       : "the pointer comes from memory or from an integer",
                         placeOf(*access.instruction)});
        std::vector<Relation> direct;
        direct.reserve(traced.size());
        for (const MemoryAccess &access : traced)
            direct.push_back(translate(access));
        for (BasicBlock *header : kernel.strideLoops) {
            const Loop *loop = loops.getLoopFor(header);
            translator.counter(loop);
            relations.strideLoops.push_back(translator.numberOf(loop));
        }
        if (auto *header = cast_or_null<BasicBlock>(kernel.sumLoop);
            header && loops.isLoopHeader(header)) {
            translator.counter(loops.getLoopFor(header));
            relations.sumLoop = translator.numberOf(loops.getLoopFor(header));
        }
        for (const MemoryAccess &access : accesses)
            if (access.traced && access.args.size() == 1 && isa<LoadInst>(access.instruction))
                addLoads(access);
        translator.describeLoops();
        const auto described = usePolly ? askPolly(kernel, translator, traced, relations)
                                        : std::vector<std::optional<PollyAccess>>(traced.size());
        translator.describeLoops();
        for (size_t i = 0; i < traced.size(); i++)
            add(direct[i], described[i], *traced[i].instruction->getParent());
    }

private:
    Relation translate(const MemoryAccess &access)
    {
        BasicBlock *block = access.instruction->getParent();
        const uint32_t arg = access.args[0];
        const NodeId offset = translator.offset(access.pointer, arg);
        const NodeId size = translator.value(access.size);
        const NodeId domain = translator.domain(block);
        // A value that a finished loop left behind is taken for that of any of its iterations.
        const uint64_t varying = graph[offset].loops | graph[domain].loops;
        const bool exact = translator.reducible && (varying & ~translator.loopsAround(block)) == 0;
        return {arg,       access.mode,
                offset,    size,
                domain,    graph.truth(true),
                exact,     false,
                noStandby, placeOf(*access.instruction)};
    }

    // An integer, or each lane that is taken from a vector of them.
    void addLoads(const MemoryAccess &access)
    {
        const Type *type = access.instruction->getType();
        const unsigned bits = type->getScalarSizeInBits();
        if (!type->isIntOrIntVectorTy() || !is_contained({8U, 16U, 32U, 64U}, bits))
            return;
        const auto add = [&](Value *loaded, uint64_t lane) {
            const NodeId start = translator.offset(access.pointer, access.args[0]);
            const NodeId value = translator.value(loaded);
            const auto bytes = static_cast<int64_t>(lane * bits / 8);
            if (graph[value].op == Op::Unknown)
                relations.loads.push_back(
                    {value, graph.add(start, graph.constant(bytes, graph[start].bits)),
                     access.args[0]});
        };
        if (!type->isVectorTy() && !access.instruction->use_empty())
            add(access.instruction, 0);
        for (User *user : access.instruction->users())
            if (auto *extract = dyn_cast<ExtractElementInst>(user); extract && type->isVectorTy())
                if (const auto *lane = dyn_cast<ConstantInt>(extract->getIndexOperand()))
                    add(extract, lane->getZExtValue());
    }

    // Whether a loop around `block` can end otherwise than by its tests, or by data.
    bool isInIrregularLoop(const BasicBlock &block) const
    {
        for (const Loop *loop = loops.getLoopFor(&block); loop; loop = loop->getParentLoop())
            if (!relations.loops[translator.numberOf(loop)].counted)
                return true;
        return false;
    }

    void add(const Relation &direct, const std::optional<PollyAccess> &described,
             const BasicBlock &block)
    {
        Relation access = direct;
        if (described && described->offset && described->exact &&
            graph.constantValue(direct.size)) {
            access.offset = *described->offset;
            access.domain = described->domain;
            access.context = described->context;
            access.exact = access.byPolly = true;
            access.standby = relations.standbys.size();
        } else if (described && isInIrregularLoop(block)) {
            // Polly's domain goes first, to bound the counters before anything else uses them.
            access.domain = graph.both(described->domain, direct.domain);
            access.standby = relations.standbys.size();
        }
        if (!known
                 .insert({access.arg, access.mode, access.size, access.offset, access.domain,
                          direct.offset, direct.domain})
                 .second)
            return;
        if (access.standby != noStandby)
            relations.standbys.push_back(direct);
        relations.accesses.push_back(std::move(access));
    }

    PreparedKernel &kernel;
    Relations &relations;
    Translator translator;
    const LoopInfo &loops = kernel.get<LoopAnalysis>();
    Graph &graph = translator.graph;
    std::set<std::array<uint32_t, 7>> known;
};

} // namespace

std::optional<Relations> deriveRelations(const socl_kernel_ir &ir, bool usePolly, GError **error)
{
    const socl_kernel_info &info = *socl_kernel_ir_info(&ir);
    LLVMContext context;
    const std::unique_ptr<Module> module = loadKernel(ir, context);
    if (!module) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "its IR is unreadable");
        return std::nullopt;
    }
    Relations relations;
    Function &kernel = *module->getFunction(kernelSymbol);
    relations.modes.resize(info.arg_count);
    relations.commutations.resize(info.arg_count);

    for (const MemoryAccess &access : findAccesses(kernel, info))
        for (const uint32_t arg : access.args) {
            const uint32_t own = commutationOf(*access.instruction);
            uint32_t &common = relations.commutations[arg];
            common = relations.modes[arg] == 0 || common == own ? own : 0;
            relations.modes[arg] |= access.mode;
        }

    if (kernel.getInstructionCount() > maxInstructions || kernel.size() > maxBlocks) {
        relations.giveUp("the kernel is too large to analyse");
        return relations;
    }
    PreparedKernel prepared(kernel, info);
    Deriver(prepared, relations).run(usePolly);
    return relations;
}

} // namespace socl::analysis
