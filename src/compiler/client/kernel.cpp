#include "compiler/client/kernel.hpp"

#include "compiler/client/ask.hpp"
#include "compiler/client/module.hpp"
#include "compiler/client/record.hpp"
#include "compiler/target.hpp"

namespace {

// Every socl_kernel_ir in the host is one of these.
struct Kernel : socl_kernel_ir {
    socl_module *module; // null if the kernel is fused
    std::string identity;
    socl::Storage storage{}; // which `info` points into
    std::vector<socl_argument_source> sources{};
    std::vector<socl_row_step> rowSteps{};
};

socl_kernel_ir *takeKernel(socl_module *module, uint32_t index, uint32_t form, GError **error)
{
    const socl_kernel_info &info = module->kernels[index];
    std::string identity = module->digest().str() + info.name + '\0' + socl::encode(form) +
                           socl::describeTarget(module->target);
    socl::Storage storage;
    auto canonicalise = [&](GError **failure) {
        const auto bitcode = module->parts.find(module->bitcode(), module->kernels, index, failure);
        return bitcode ? socl::ask(socl::canonicaliseService, {storage, failure}, module->target,
                                   *bitcode, info, form)
                       : std::nullopt;
    };
    auto canonical = socl::CacheEntry("kernel", {identity}).loadOr(canonicalise, storage, error);
    if (!canonical)
        return nullptr;
    auto *kernel = new Kernel{{module->target, canonical->second, std::move(canonical->first)},
                              socl_module_ref(module),
                              std::move(identity),
                              std::move(storage)};
    socl::recordKernel(*kernel, form);
    return kernel;
}

} // namespace

llvm::StringRef socl::kernelIdentity(const socl_kernel_ir &ir)
{
    return static_cast<const Kernel &>(ir).identity;
}

socl::CacheEntry socl::variantsEntry(const socl_kernel_ir &ir)
{
    return {"variants", {kernelIdentity(ir)}};
}

const socl_module *socl::moduleOf(const socl_kernel_ir &ir)
{
    return static_cast<const Kernel &>(ir).module;
}

socl_kernel_ir *socl_kernel_ir_new(socl_module *module, uint32_t index, GError **error)
{
    return takeKernel(module, index, 0, error);
}

socl_kernel_ir *socl_kernel_ir_in_form(const socl_kernel_ir *plain, uint32_t form, GError **error)
{
    socl_module *module = static_cast<const Kernel *>(plain)->module;
    return takeKernel(module, module->kernelIndices.lookup(plain->info.name), form, error);
}

void socl_kernel_ir_identify(const socl_kernel_ir *ir, GChecksum *checksum)
{
    const llvm::StringRef identity = socl::kernelIdentity(*ir);
    g_checksum_update(checksum, identity.bytes_begin(), static_cast<gssize>(identity.size()));
}

socl_kernel_ir *socl_fuse(const socl_target *target, const socl_recipe *recipe,
                          const socl_kernel_ir *const *kernels, gboolean may_compile,
                          GError **error)
{
    std::string identity = socl::encode(*recipe) + socl::describeTarget(*target);
    std::vector<socl_kernel_ir> members;
    for (const socl_kernel_ir *kernel : llvm::ArrayRef(kernels, recipe->member_count))
        if (kernel) {
            identity += socl::encode(socl::kernelIdentity(*kernel));
            members.push_back(*kernel);
        }
    socl::Storage storage;
    auto fuse = [&](GError **failure) {
        return socl::ask(socl::fuseService, {storage, failure}, *target, *recipe, members);
    };
    socl::CacheEntry entry("fused", {identity});
    auto fused =
        may_compile ? entry.loadOr(fuse, storage, error) : entry.load<socl::FusedKernel>(storage);
    if (!fused)
        return nullptr;
    auto *made = new Kernel{{*target, fused->info, std::move(fused->canonical)},
                            nullptr,
                            std::move(identity),
                            std::move(storage),
                            std::move(fused->sources),
                            std::move(fused->rowSteps)};
    socl::recordFused(*made, *recipe, kernels);
    return made;
}

const socl_argument_source *socl_fused_sources(const socl_kernel_ir *ir)
{
    return static_cast<const Kernel *>(ir)->sources.data();
}

const socl_row_step *socl_fused_row_steps(const socl_kernel_ir *ir, uint32_t *count)
{
    const std::vector<socl_row_step> &steps = static_cast<const Kernel *>(ir)->rowSteps;
    *count = steps.size();
    return steps.data();
}

void socl_kernel_ir_free(socl_kernel_ir *ir)
{
    const std::unique_ptr<Kernel> kernel(static_cast<Kernel *>(ir));
    if (kernel && kernel->module)
        socl_module_unref(kernel->module);
}

void socl_printf_render(const socl_kernel_ir *ir, const void *buffer, size_t size, GString *out)
{
    std::string text;
    socl::renderPrintf(ir->canonical.printfTable, buffer, size, text);
    g_string_append_len(out, text.data(), static_cast<gssize>(text.size()));
}
