#include "compiler/frontend/build.hpp"

#include "compiler/frontend/implicit.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/operations.hpp"
#include "util/error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>

namespace socl {
namespace {

void recordOptions(llvm::Module &ir, const Options &options)
{
    for (llvm::Function &function : ir)
        if (!function.isDeclaration())
            for (const std::string &option : options.recorded)
                function.addFnAttr(option);
}

std::string checkSubGroupSizes(const socl_target &target, llvm::ArrayRef<socl_kernel_info> kernels)
{
    const uint32_t largest = socl_max_sub_group_size(&target);
    for (const socl_kernel_info &kernel : kernels)
        if (const uint32_t size = socl_sub_group_size(&target, &kernel);
            size > largest || !llvm::isPowerOf2_32(size))
            return llvm::formatv(
                "has the kernel '{0}', which requires sub-groups of {1}. This device "
                "has the powers of two up to {2}",
                kernel.name, size, largest);
    return {};
}

// Nothing if the program is incomplete, which `log` then explains.
std::optional<Program> finish(const socl_target &target, socl_module_kind kind, llvm::Module &ir,
                              Storage &storage, GString *log)
{
    if (kind == SOCL_MODULE_EXECUTABLE)
        layOutVariables(ir);
    std::vector<socl_kernel_info> kernels = describeKernels(ir, storage);
    std::string problems = findMissingOperation(ir, target);
    if (problems.empty())
        problems = checkSubGroupSizes(target, kernels);
    if (!problems.empty())
        problems = "error: the program " + problems + "\n";
    else if (kind != SOCL_MODULE_EXECUTABLE || completeExecutable(ir, problems))
        return Program{writeBitcode(ir), std::move(kernels)};
    g_string_append(log, problems.c_str());
    return std::nullopt;
}

// LLVM does not look at the version itself, and may misread what a later one has written.
bool isFromLaterLLVM(llvm::StringRef bitcode)
{
    const std::string producer = // such as "LLVM19.1.7"
        llvm::expectedToOptional(llvm::getBitcodeProducerString({bitcode, "program"})).value_or("");
    llvm::StringRef version = producer;
    unsigned major = 0;
    return version.consume_front("LLVM") && !version.consumeInteger(10, major) &&
           major > LLVM_VERSION_MAJOR;
}

std::nullopt_t refuseBinary(GError **error, const std::string &fault)
{
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "the program binary %s", fault.c_str());
    return std::nullopt;
}

} // namespace

std::optional<std::pair<Program, Dependencies>>
compileProgram(const Source &source, socl_module_kind kind, Storage &storage, GString *log)
{
    llvm::LLVMContext context;
    Dependencies dependencies;
    const std::unique_ptr<llvm::Module> ir = runClang(source, context, log, dependencies);
    if (!ir)
        return std::nullopt;
    recordOptions(*ir, source.options);
    std::optional<Program> program = finish(source.target, kind, *ir, storage, log);
    if (!program)
        return std::nullopt;
    return std::pair(std::move(*program), std::move(dependencies));
}

std::optional<Program> linkProgram(const socl_target &target, socl_module_kind kind,
                                   llvm::ArrayRef<llvm::StringRef> bitcodes, Storage &storage,
                                   GString *log)
{
    std::string problems;
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> ir = linkModules(bitcodes, context, problems);
    g_string_append(log, problems.c_str());
    return ir ? finish(target, kind, *ir, storage, log) : std::nullopt;
}

std::optional<Program> adoptProgram(const socl_target &target, socl_module_kind kind,
                                    llvm::StringRef bitcode, const Options &options,
                                    Storage &storage, GString *log)
{
    // To link with Clang's units, it needs the triple and the layout that this version gives them.
    llvm::LLVMContext context;
    Dependencies dependencies;
    const auto empty = runClang({target, "", options, {}}, context, log, dependencies);
    const std::unique_ptr<llvm::Module> ir = readBitcode(bitcode, context, nullptr);
    if (!empty || !ir)
        return std::nullopt;
    ir->setTargetTriple(empty->getTargetTriple());
    ir->setDataLayout(empty->getDataLayout());
    recordOptions(*ir, options);
    return finish(target, kind, *ir, storage, log);
}

std::optional<std::vector<socl_kernel_info>> describeBitcode(const socl_target &target,
                                                             llvm::StringRef bitcode,
                                                             Storage &storage, GError **error)
{
    if (isFromLaterLLVM(bitcode))
        return refuseBinary(error, "was compiled with a later LLVM than " LLVM_VERSION_STRING);
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> ir = readBitcode(bitcode, context, error);
    if (!ir)
        return std::nullopt;
    if (const std::string missing = findMissingOperation(*ir, target); !missing.empty())
        return refuseBinary(error, missing);
    std::vector<socl_kernel_info> kernels = describeKernels(*ir, storage);
    if (const std::string problem = checkSubGroupSizes(target, kernels); !problem.empty())
        return refuseBinary(error, problem);
    return kernels;
}

} // namespace socl
