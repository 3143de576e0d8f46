#include "compiler/kernel_ir.hpp"

#include "compiler/frontend/canonicalise.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/guard/guard.hpp"
#include "compiler/target.hpp"

#include <llvm/IR/Module.h>

struct socl_kernel_ir {
    socl_module *module;
    const socl_kernel_info &info;
    socl::CanonicalKernel canonical;
    std::string identity;
};

socl_kernel_ir *socl_kernel_ir_new(socl_module *module, uint32_t index, GError **error)
{
    const socl_kernel_info &info = module->kernels[index];
    const auto bitcode = module->parts.find(module->bitcode(), module->kernels, index, error);
    if (!bitcode)
        return nullptr;
    std::optional<socl::CanonicalKernel> canonical = socl::runGuarded(
        [&] { return socl::canonicalise(module->target, *bitcode, info, error); }, error);
    if (!canonical)
        return nullptr;
    std::string identity =
        module->digest().str() + info.name + '\0' + socl::describeTarget(module->target);
    return new socl_kernel_ir{socl_module_ref(module), info, std::move(*canonical),
                              std::move(identity)};
}

void socl_kernel_ir_free(socl_kernel_ir *ir)
{
    if (!ir)
        return;
    socl_module_unref(ir->module);
    delete ir;
}

const socl_kernel_info *socl_kernel_ir_info(const socl_kernel_ir *ir)
{
    return &ir->info;
}

const socl_kernel_traits *socl_kernel_ir_traits(const socl_kernel_ir *ir)
{
    return &ir->canonical.traits;
}

void socl_printf_render(const socl_kernel_ir *ir, const void *buffer, size_t size, GString *out)
{
    std::string text;
    socl::renderPrintf(ir->canonical.printfTable, buffer, size, text);
    g_string_append_len(out, text.data(), static_cast<gssize>(text.size()));
}

namespace socl {

std::unique_ptr<llvm::Module> loadKernel(const socl_kernel_ir &ir, llvm::LLVMContext &context)
{
    return readBitcode(ir.canonical.bitcode, context, nullptr);
}

const socl_target &kernelTarget(const socl_kernel_ir &ir)
{
    return ir.module->target;
}

llvm::StringRef kernelIdentity(const socl_kernel_ir &ir)
{
    return ir.identity;
}

bool kernelWantsOptimisation(const socl_kernel_ir &ir)
{
    return ir.canonical.optimise;
}

} // namespace socl
