#include "analysis/service.hpp"

#include "analysis/analysis.h"
#include "compiler/client/ask.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/client/kernel.hpp"
#include "compiler/client/module.hpp"
#include "util/build_id.h"
#include "util/log.h"

namespace socl::analysis {
namespace {

// Programs that cache their binaries ask for one at every build, however few kernels they use.
constexpr uint32_t maxStoredKernels = 16;

// A binary's annex is the ID of the build that wrote it, and then these, by kernelIdentity(). No
// other build reads them, so neither their layout nor their meaning has to last.
using StoredRelations = std::map<std::string, std::string>;

std::string buildId()
{
    GBytes *id = socl_build_id();
    if (!id)
        return {};
    return encode(llvm::StringRef(static_cast<const char *>(g_bytes_get_data(id, nullptr)),
                                  g_bytes_get_size(id)));
}

std::optional<Relations> loadFromBinary(const socl_kernel_ir &ir)
{
    llvm::StringRef annex = moduleOf(ir) ? moduleOf(ir)->annex() : "";
    const std::string id = buildId();
    if (id.empty() || !annex.consume_front(id))
        return std::nullopt;
    Storage storage;
    const auto stored = decode<StoredRelations>(annex, storage).value_or(StoredRelations());
    const auto found = stored.find(kernelIdentity(ir).str());
    if (found == stored.end())
        return std::nullopt;
    socl_log(SOCL_LOG_DEBUG, "kernel %s has its relations in the program binary", ir.info.name);
    return decode<Relations>(found->second, storage);
}

std::optional<Relations> loadOrDerive(const socl_kernel_ir &ir, bool usePolly, GError **error)
{
    Storage storage;
    auto derive = [&](GError **failure) {
        return ask(deriveService, {storage, failure}, ir, usePolly);
    };
    return CacheEntry("relations", {kernelIdentity(ir), encode(usePolly)})
        .loadOr(derive, storage, error);
}

std::optional<Relations> findRelations(const socl_kernel_ir &ir, GError **error)
{
    if (auto stored = loadFromBinary(ir))
        return stored;
    g_autoptr(GError) failure = nullptr;
    if (auto relations = loadOrDerive(ir, true, &failure))
        return relations;
    socl_log(SOCL_LOG_INFO, "kernel %s is analysed without Polly: %s", ir.info.name,
             failure->message);
    return loadOrDerive(ir, false, error);
}

// A kernel that fails here is left out, and fails again when it is used.
std::string makeAnnex(socl_module &module)
{
    StoredRelations stored;
    for (uint32_t i = 0; i < std::min(socl_module_kernel_count(&module), maxStoredKernels); i++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(socl_kernel_ir) ir = socl_kernel_ir_new(&module, i, &error);
        if (!ir)
            continue;
        if (const auto relations = findRelations(*ir, &error))
            stored[kernelIdentity(*ir).str()] = encode(*relations);
    }
    return buildId() + encode(stored);
}

Relations assumeTheWorst(const socl_kernel_info &info)
{
    Relations relations;
    for (const socl_arg_info &arg : llvm::ArrayRef(info.args, info.arg_count)) {
        const bool isMemory = arg.kind == SOCL_ARG_GLOBAL || arg.kind == SOCL_ARG_CONSTANT ||
                              arg.kind == SOCL_ARG_IMAGE;
        relations.modes.push_back(isMemory ? SOCL_READ | SOCL_WRITE | SOCL_ATOMIC : 0);
    }
    relations.commutations.resize(info.arg_count);
    relations.giveUp("the analysis failed");
    return relations;
}

} // namespace

GBytes *binaryWithRelations(socl_module &module)
{
    if (socl_module_get_kind(&module) != SOCL_MODULE_EXECUTABLE)
        return socl_module_binary(&module);
    return module.withAnnex([&] { return makeAnnex(module); });
}

Relations obtainRelations(const socl_kernel_ir &ir)
{
    g_autoptr(GError) error = nullptr;
    std::optional<Relations> relations = findRelations(ir, &error);
    if (!relations) {
        socl_log(SOCL_LOG_WARNING, "kernel %s cannot be analysed, and will not stream: %s",
                 ir.info.name, error->message);
        relations = assumeTheWorst(ir.info);
    }
    const socl_kernel_traits &traits = ir.canonical.traits;
    relations->groupCells = traits.has_barriers || traits.uses_local_memory;
    if (relations->groupCells || traits.uses_printf)
        relations->strideLoops.clear();
    if (traits.uses_printf || traits.may_wait || !ir.canonical.optimise)
        relations->sumLoop = noLoop;
    return std::move(*relations);
}

} // namespace socl::analysis
