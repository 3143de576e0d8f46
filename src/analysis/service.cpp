#include "analysis/service.hpp"

#include "analysis/analysis.h"
#include "compiler/client/ask.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/client/kernel.hpp"
#include "util/log.h"

namespace socl::analysis {
namespace {

std::optional<Relations> loadOrDerive(const socl_kernel_ir &ir, bool usePolly, GError **error)
{
    Storage storage;
    auto derive = [&](GError **failure) {
        return ask(deriveService, {storage, failure}, ir, usePolly);
    };
    return CacheEntry("relations", {kernelIdentity(ir), encode(usePolly)})
        .loadOr(derive, storage, error);
}

Relations assumeTheWorst(const socl_kernel_info &info)
{
    Relations relations;
    for (const socl_arg_info &arg : llvm::ArrayRef(info.args, info.arg_count)) {
        const bool isMemory = arg.kind == SOCL_ARG_GLOBAL || arg.kind == SOCL_ARG_CONSTANT ||
                              arg.kind == SOCL_ARG_IMAGE;
        relations.modes.push_back(isMemory ? SOCL_READ | SOCL_WRITE | SOCL_ATOMIC : 0);
    }
    relations.giveUp("the analysis failed");
    return relations;
}

} // namespace

Relations obtainRelations(const socl_kernel_ir &ir)
{
    g_autoptr(GError) error = nullptr;
    std::optional<Relations> relations = loadOrDerive(ir, true, &error);
    if (!relations) {
        socl_log(SOCL_LOG_INFO, "kernel %s is analysed without Polly: %s", ir.info.name,
                 error->message);
        g_clear_error(&error);
        relations = loadOrDerive(ir, false, &error);
    }
    if (!relations) {
        socl_log(SOCL_LOG_WARNING, "kernel %s cannot be analysed, and will not stream: %s",
                 ir.info.name, error->message);
        relations = assumeTheWorst(ir.info);
    }
    const socl_kernel_traits &traits = ir.canonical.traits;
    relations->groupCells = traits.has_barriers || traits.uses_local_memory;
    if (relations->groupCells || traits.uses_printf)
        relations->strideLoops.clear();
    return std::move(*relations);
}

} // namespace socl::analysis
