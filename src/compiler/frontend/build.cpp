// Building, compiling and linking.
#include "compiler/frontend/build_cache.hpp"
#include "compiler/frontend/limits.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/guard/guard.hpp"
#include "compiler/operations.hpp"
#include "util/error.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

namespace socl {
namespace {

std::optional<Options> parseLogged(const char *text, Stage stage, GString *log, GError **error)
{
    GError *reason = nullptr;
    std::optional<Options> options = parseOptions(text, stage, &reason);
    if (!options) {
        g_string_append_printf(log, "error: %s\n", reason->message);
        g_propagate_error(error, reason);
    }
    return options;
}

void recordOptions(llvm::Module &ir, const Options &options)
{
    for (llvm::Function &function : ir)
        if (!function.isDeclaration())
            for (const std::string &option : options.recorded)
                function.addFnAttr(option);
}

// Null if there is no `ir`, or if it is incomplete, which `log` then explains.
socl_module *finishModule(const socl_target &target, socl_module_kind kind, llvm::Module *ir,
                          GString *log)
{
    std::string problems = ir ? findMissingOperation(*ir, target) : "";
    if (!problems.empty())
        problems = "error: the program " + problems + "\n";
    else if (ir && (kind != SOCL_MODULE_EXECUTABLE || completeExecutable(*ir, problems)))
        return makeModule(target, kind, *ir);
    g_string_append(log, problems.c_str());
    return nullptr;
}

template <class Work> auto runLogged(Work work, GString *log)
{
    g_autoptr(GError) failure = nullptr;
    auto result = runGuarded(work, &failure);
    if (failure)
        g_string_append_printf(log, "error: %s\n", failure->message);
    return result;
}

socl_module *compileSource(const socl_target &target, const char *text, const char *optionText,
                           llvm::ArrayRef<socl_header> headers, socl_module_kind kind, GString *log,
                           GError **error)
{
    const std::optional<Options> options = parseLogged(optionText, Stage::Compile, log, error);
    if (!options)
        return nullptr;
    const Source source = {target, text, *options, headers};
    const BuildCache cache(source, kind);
    if (socl_module *cached = cache.load(log))
        return cached;

    g_autoptr(GString) messages = g_string_new(nullptr);
    auto compile = [&] {
        if (strlen(text) > maxSourceBytes)
            abandon("the program is too large: it has more than %zu bytes", maxSourceBytes);
        llvm::LLVMContext context;
        Dependencies dependencies;
        const std::unique_ptr<llvm::Module> ir = runClang(source, context, messages, dependencies);
        if (ir)
            recordOptions(*ir, source.options);
        return std::pair(finishModule(target, kind, ir.get(), messages), std::move(dependencies));
    };
    const auto [module, dependencies] = runLogged(compile, messages);
    g_string_append(log, messages->str);
    if (module)
        cache.store(*module, messages->str, dependencies);
    else
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_COMPILE, "the program does not compile:\n%s",
                    messages->str);
    return module;
}

} // namespace
} // namespace socl

socl_module *socl_build(const socl_target *target, const char *source, const char *options,
                        GString *log, GError **error)
{
    return socl::compileSource(*target, source, options, {}, SOCL_MODULE_EXECUTABLE, log, error);
}

socl_module *socl_compile(const socl_target *target, const char *source, const char *options,
                          const socl_header *headers, size_t header_count, GString *log,
                          GError **error)
{
    return socl::compileSource(*target, source, options, {headers, header_count},
                               SOCL_MODULE_OBJECT, log, error);
}

socl_module *socl_link(const socl_target *target, socl_module *const *inputs, size_t input_count,
                       const char *options, GString *log, GError **error)
{
    const auto parsed = socl::parseLogged(options, socl::Stage::Link, log, error);
    if (!parsed)
        return nullptr;
    const auto kind = parsed->createLibrary ? SOCL_MODULE_LIBRARY : SOCL_MODULE_EXECUTABLE;
    g_autoptr(GString) messages = g_string_new(nullptr);
    auto link = [&] {
        std::string problems;
        llvm::LLVMContext context;
        const auto ir = socl::linkModules({inputs, input_count}, context, problems);
        g_string_append(messages, problems.c_str());
        return socl::finishModule(*target, kind, ir.get(), messages);
    };
    socl_module *module = socl::runLogged(link, messages);
    g_string_append(log, messages->str);
    if (!module)
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_LINK, "the program does not link:\n%s",
                    messages->str);
    return module;
}

gboolean socl_check_build_options(const char *options, GError **error)
{
    return socl::parseOptions(options, socl::Stage::Compile, error).has_value();
}
