#include "compiler/frontend/extract.hpp"

#include "compiler/frontend/flatten.hpp"
#include "compiler/frontend/module.hpp"
#include "util/error.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

// Reads the bodies that `kernels` need and no others.
Error materialiseReachable(Module &ir, ArrayRef<socl_kernel_info> kernels)
{
    SetVector<Function *> reached;
    for (const socl_kernel_info &kernel : kernels)
        reached.insert(ir.getFunction(kernel.name));
    for (size_t i = 0; i < reached.size(); i++) {
        if (Error failure = reached[i]->materialize())
            return failure;
        for (CallInst *call : callsToDefinitions(*reached[i]))
            reached.insert(call->getCalledFunction());
    }
    for (Function &function : ir)
        if (function.isMaterializable()) {
            function.deleteBody();
            function.setComdat(nullptr);
        }
    return ir.materializeAll();
}

} // namespace

void eraseUnusedGlobals(Module &ir)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (GlobalVariable &variable : make_early_inc_range(ir.globals())) {
            variable.removeDeadConstantUsers();
            if (variable.use_empty()) {
                variable.eraseFromParent();
                changed = true;
            }
        }
    }
    for (Function &function : make_early_inc_range(ir)) {
        function.removeDeadConstantUsers();
        if (function.isDeclaration() && function.use_empty())
            function.eraseFromParent();
    }
}

std::unique_ptr<Module> extractKernels(StringRef bitcode, ArrayRef<socl_kernel_info> kernels,
                                       LLVMContext &context, GError **error)
{
    std::unique_ptr<Module> ir = readBitcodeLazily(bitcode, context, error);
    if (!ir)
        return nullptr;
    if (Error failure = materialiseReachable(*ir, kernels)) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "cannot read the program's bitcode: %s",
                    toString(std::move(failure)).c_str());
        return nullptr;
    }
    for (NamedMDNode &node : make_early_inc_range(ir->named_metadata()))
        if (node.getName() != "llvm.module.flags")
            node.eraseFromParent();
    // A linked program has a compilation unit for each input, and all in use must be listed.
    SetVector<DICompileUnit *> units;
    for (const Function &function : *ir)
        if (const DISubprogram *source = function.getSubprogram(); source && source->getUnit())
            units.insert(source->getUnit());
    for (DICompileUnit *unit : units)
        ir->getOrInsertNamedMetadata("llvm.dbg.cu")->addOperand(unit);
    for (GlobalAlias &alias : make_early_inc_range(ir->aliases())) {
        alias.replaceAllUsesWith(alias.getAliasee());
        alias.eraseFromParent();
    }
    eraseUnusedGlobals(*ir);
    return ir;
}

std::optional<std::string> extractBitcode(StringRef bitcode, ArrayRef<socl_kernel_info> kernels,
                                          GError **error)
{
    LLVMContext context;
    const std::unique_ptr<Module> ir = extractKernels(bitcode, kernels, context, error);
    return ir ? std::optional(writeBitcode(*ir)) : std::nullopt;
}

} // namespace socl
