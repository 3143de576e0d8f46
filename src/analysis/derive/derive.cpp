#include "analysis/derive/derive.hpp"

#include "analysis/derive/accesses.hpp"
#include "analysis/derive/polly.hpp"
#include "compiler/kernel_ir.hpp"
#include "util/error.h"

#include <llvm/IR/DebugInfoMetadata.h>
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

class Deriver {
public:
    Deriver(PreparedKernel &prepared, Relations &result)
        : kernel(prepared), relations(result), translator(prepared, result)
    {
    }

    void run(bool usePolly)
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
        if (usePolly && !translator.irregularLoops().empty())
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

    for (const MemoryAccess &access : findAccesses(kernel, info))
        for (const uint32_t arg : access.args)
            relations.modes[arg] |= access.mode;

    if (kernel.getInstructionCount() > maxInstructions || kernel.size() > maxBlocks) {
        relations.giveUp("the kernel is too large to analyse");
        return relations;
    }
    PreparedKernel prepared(kernel, info);
    Deriver(prepared, relations).run(usePolly);
    return relations;
}

} // namespace socl::analysis
