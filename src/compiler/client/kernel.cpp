#include "compiler/client/kernel.hpp"

#include "compiler/client/ask.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/client/module.hpp"
#include "compiler/target.hpp"

namespace {

// Every socl_kernel_ir in the host is one of these.
struct Kernel : socl_kernel_ir {
    socl_module *module; // which `info` points into
    std::string identity;
};

} // namespace

llvm::StringRef socl::kernelIdentity(const socl_kernel_ir &ir)
{
    return static_cast<const Kernel &>(ir).identity;
}

const socl_module &socl::moduleOf(const socl_kernel_ir &ir)
{
    return *static_cast<const Kernel &>(ir).module;
}

socl_kernel_ir *socl_kernel_ir_new(socl_module *module, uint32_t index, GError **error)
{
    const socl_kernel_info &info = module->kernels[index];
    std::string identity =
        module->digest().str() + info.name + '\0' + socl::describeTarget(module->target);
    socl::Storage storage;
    auto canonicalise = [&](GError **failure) {
        const auto bitcode = module->parts.find(module->bitcode(), module->kernels, index, failure);
        return bitcode ? socl::ask(socl::canonicaliseService, {storage, failure}, module->target,
                                   *bitcode, info)
                       : std::nullopt;
    };
    auto canonical = socl::CacheEntry("kernel", {identity}).loadOr(canonicalise, storage, error);
    if (!canonical)
        return nullptr;
    return new Kernel{{module->target, info, std::move(*canonical)},
                      socl_module_ref(module),
                      std::move(identity)};
}

void socl_kernel_ir_free(socl_kernel_ir *ir)
{
    const std::unique_ptr<Kernel> kernel(static_cast<Kernel *>(ir));
    if (kernel)
        socl_module_unref(kernel->module);
}

void socl_printf_render(const socl_kernel_ir *ir, const void *buffer, size_t size, GString *out)
{
    std::string text;
    socl::renderPrintf(ir->canonical.printfTable, buffer, size, text);
    g_string_append_len(out, text.data(), static_cast<gssize>(text.size()));
}
