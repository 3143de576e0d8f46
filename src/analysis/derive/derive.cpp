#include "analysis/derive/derive.hpp"

#include "analysis/derive/accesses.hpp"
#include "analysis/derive/polly.hpp"
#include "analysis/derive/stored.hpp"
#include "compiler/guard/guard.hpp"
#include "compiler/kernel_ir.hpp"
#include "util/clock.h"
#include "util/log.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include <set>

using namespace llvm;

namespace socl::analysis {
namespace {

// Beyond these, only the modes of the arguments are found.
constexpr unsigned maxInstructions = 100'000;
constexpr size_t maxBlocks = 5'000;

// A quicker analysis is not worth a file in the cache.
constexpr uint64_t slowNs = 10'000'000;

enum class PollyUse { Allowed, Begun, Forbidden };

SourcePlace placeOf(const Instruction &instruction)
{
    const DILocation *place = instruction.getDebugLoc().get();
    while (place && place->getLine() == 0)
        place = place->getInlinedAt();
    return place ? SourcePlace{place->getFilename().str(), place->getLine()} : SourcePlace{};
}

void giveUp(Relations &relations, const char *reason)
{
    for (uint32_t arg = 0; arg < relations.modes.size(); arg++)
        if (relations.modes[arg] != 0)
            relations.fallbacks.push_back({arg, relations.modes[arg], reason, {}});
}

class Deriver {
public:
    Deriver(PreparedKernel &prepared, Relations &result)
        : kernel(prepared), relations(result), translator(prepared, result)
    {
    }

    void run(PollyUse &polly)
    {
        for (const MemoryAccess &access : findAccesses(kernel.function, kernel.info))
            for (const uint32_t arg : access.args)
                if (access.traced && access.size)
                    add(access, arg);
                else
                    relations.fallbacks.push_back(
                        {arg, access.mode,
                         access.traced ? "the pointer is passed to a function"
                                       : "the pointer comes from memory or from an integer",
                         placeOf(*access.instruction)});
        for (BasicBlock *header : kernel.strideLoops) {
            const Loop *loop = loops.getLoopFor(header);
            translator.counter(loop);
            relations.strideLoops.push_back(translator.numberOf(loop));
        }
        translator.describeLoops();
        if (polly == PollyUse::Forbidden || translator.irregularLoops().empty())
            return;
        polly = PollyUse::Begun;
        addIterationDomains();
    }

private:
    void add(const MemoryAccess &access, uint32_t arg)
    {
        BasicBlock *block = access.instruction->getParent();
        const NodeId offset = translator.offset(access.pointer, arg);
        const NodeId size = translator.value(access.size);
        const NodeId domain = translator.domain(block);
        if (!known.insert({arg, access.mode, offset, size, domain}).second)
            return;
        // A value that a finished loop left behind is taken for that of any of its iterations.
        const uint64_t varying = translator.graph[offset].loops | translator.graph[domain].loops;
        const bool exact = translator.reducible && (varying & ~translator.loopsAround(block)) == 0;
        relations.accesses.push_back(
            {arg, access.mode, offset, size, domain, exact, placeOf(*access.instruction)});
        blocks.push_back(block);
    }

    // These go first in a domain, so that they bound the counters before anything else uses them.
    void addIterationDomains()
    {
        const auto domains = findIterationDomains(kernel, translator, translator.irregularLoops());
        for (auto [access, block] : zip(relations.accesses, blocks))
            for (const Loop *loop = loops.getLoopFor(block); loop; loop = loop->getParentLoop())
                if (const auto found = domains.find(loop); found != domains.end())
                    access.domain = translator.graph.both(found->second, access.domain);
        translator.describeLoops();
    }

    PreparedKernel &kernel;
    Relations &relations;
    Translator translator;
    const LoopInfo &loops = kernel.get<LoopAnalysis>();
    std::vector<BasicBlock *> blocks; // of each relation
    std::set<std::array<uint32_t, 5>> known;
};

std::optional<Relations> derive(const socl_kernel_ir &ir, PollyUse &polly)
{
    const socl_kernel_info &info = *socl_kernel_ir_info(&ir);
    LLVMContext context;
    const std::unique_ptr<Module> module = loadKernel(ir, context);
    if (!module)
        return std::nullopt;
    Relations relations;
    Function &kernel = *module->getFunction(kernelSymbol);
    relations.modes.resize(info.arg_count);

    for (const MemoryAccess &access : findAccesses(kernel, info))
        for (const uint32_t arg : access.args)
            relations.modes[arg] |= access.mode;

    if (kernel.getInstructionCount() > maxInstructions || kernel.size() > maxBlocks) {
        giveUp(relations, "the kernel is too large to analyse");
        return relations;
    }
    PreparedKernel prepared(kernel, info);
    Deriver(prepared, relations).run(polly);
    return relations;
}

Relations deriveGuarded(const socl_kernel_ir &ir, bool &hostRanShort)
{
    const socl_kernel_info &info = *socl_kernel_ir_info(&ir);
    g_autoptr(GError) error = nullptr;
    PollyUse polly = PollyUse::Allowed;
    const auto work = [&] { return derive(ir, polly); };
    std::optional<Relations> derived = runGuarded(work, &error, &hostRanShort);
    if (!derived && polly == PollyUse::Begun) {
        socl_log(SOCL_LOG_INFO, "kernel %s: its irregular loops are left unbounded: %s", info.name,
                 error->message);
        g_clear_error(&error);
        polly = PollyUse::Forbidden;
        derived = runGuarded(work, &error, hostRanShort ? nullptr : &hostRanShort);
    }
    Relations relations = derived ? std::move(*derived) : Relations{};
    if (!derived) {
        relations.failure = error ? error->message : "its IR is unreadable";
        for (const socl_arg_info &arg : ArrayRef(info.args, info.arg_count)) {
            const bool isMemory = arg.kind == SOCL_ARG_GLOBAL || arg.kind == SOCL_ARG_CONSTANT ||
                                  arg.kind == SOCL_ARG_IMAGE;
            relations.modes.push_back(isMemory ? SOCL_READ | SOCL_WRITE | SOCL_ATOMIC : 0);
        }
        giveUp(relations, "the analysis failed");
    }
    const socl_kernel_traits &traits = *socl_kernel_ir_traits(&ir);
    relations.groupCells = traits.has_barriers || traits.uses_local_memory;
    if (relations.groupCells || traits.uses_printf)
        relations.strideLoops.clear();
    return relations;
}

} // namespace

Relations deriveRelations(const socl_kernel_ir &ir)
{
    const char *name = socl_kernel_ir_info(&ir)->name;
    std::optional<Relations> relations = loadRelations(ir);
    if (relations) {
        socl_log(SOCL_LOG_INFO, "kernel %s: its relations are in the cache", name);
    } else {
        const uint64_t start = socl_now_ns();
        bool hostRanShort = false;
        relations = deriveGuarded(ir, hostRanShort);
        if (!hostRanShort && socl_now_ns() - start >= slowNs)
            storeRelations(ir, *relations);
    }
    if (!relations->failure.empty())
        socl_log(SOCL_LOG_WARNING, "kernel %s cannot be analysed, and will not stream: %s", name,
                 relations->failure.c_str());
    return std::move(*relations);
}

} // namespace socl::analysis
