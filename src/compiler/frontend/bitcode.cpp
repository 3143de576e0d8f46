// Reading and writing LLVM's bitcode.
#include "compiler/compatibility.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/kernel_ir.hpp"
#include "util/error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>

using llvm::StringRef;

namespace socl {
namespace {

std::unique_ptr<llvm::Module> unwrap(llvm::Expected<std::unique_ptr<llvm::Module>> result,
                                     GError **error)
{
    if (result)
        return std::move(*result);
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "cannot read the program's bitcode: %s",
                llvm::toString(result.takeError()).c_str());
    return nullptr;
}

} // namespace

std::string writeBitcode(const llvm::Module &ir)
{
    llvm::SmallVector<char, 0> buffer;
    {
        llvm::BitcodeWriter writer(buffer);
        writer.writeModule(ir);
        writer.writeStrtab();
    }
    return {buffer.data(), buffer.size()};
}

std::unique_ptr<llvm::Module> readBitcode(StringRef bitcode, llvm::LLVMContext &context,
                                          GError **error)
{
    compatible::acceptOlderBitcode();
    return unwrap(llvm::parseBitcodeFile({bitcode, "program"}, context), error);
}

std::unique_ptr<llvm::Module> readBitcodeLazily(StringRef bitcode, llvm::LLVMContext &context,
                                                GError **error)
{
    compatible::acceptOlderBitcode();
    return unwrap(llvm::getLazyBitcodeModule({bitcode, "program"}, context), error);
}

std::unique_ptr<llvm::Module> loadKernel(const socl_kernel_ir &ir, llvm::LLVMContext &context)
{
    return readBitcode(ir.canonical.bitcode, context, nullptr);
}

} // namespace socl
