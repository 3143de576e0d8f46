// Joins modules.
#include "compiler/frontend/module.hpp"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

void logDiagnostic(const DiagnosticInfo *diagnostic, void *log)
{
    raw_string_ostream stream(*static_cast<std::string *>(log));
    DiagnosticPrinterRawOStream printer(stream);
    stream << LLVMContext::getDiagnosticMessagePrefix(diagnostic->getSeverity()) << ": ";
    diagnostic->print(printer);
    stream << '\n';
}

// A unit's calls go to its own inline definition, which macros may have made differ from another
// unit's. The original serves the units that only declare the function, and yields to an external
// definition.
void bindInlineDefinitions(Module &ir)
{
    for (Function &function : ir) {
        if (!function.hasAvailableExternallyLinkage())
            continue;
        function.setLinkage(GlobalValue::WeakAnyLinkage);
        if (function.use_empty() || isKernel(function))
            continue;
        ValueToValueMapTy copies;
        Function *own = CloneFunction(&function, copies);
        own->setLinkage(GlobalValue::InternalLinkage);
        function.replaceAllUsesWith(own);
    }
}

} // namespace

std::unique_ptr<Module> linkModules(ArrayRef<StringRef> bitcodes, LLVMContext &context,
                                    std::string &log)
{
    context.setDiagnosticHandlerCallBack(logDiagnostic, &log);
    auto linked = std::make_unique<Module>("program", context);
    Linker linker(*linked);
    for (const StringRef bitcode : bitcodes) {
        g_autoptr(GError) error = nullptr;
        std::unique_ptr<Module> ir = readBitcode(bitcode, context, &error);
        if (!ir) {
            log += std::string("error: ") + error->message + "\n";
            return nullptr;
        }
        bindInlineDefinitions(*ir);
        if (linker.linkInModule(std::move(ir)))
            return nullptr;
    }
    return linked;
}

} // namespace socl
