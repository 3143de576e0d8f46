// Takes kernels, and what they need, out of an executable.
#pragma once

#include "compiler/compiler.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <memory>
#include <optional>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace socl {

// The definitions of `kernels` and of what they use, and no others. Null, with SOCL_ERROR_BINARY,
// on failure.
std::unique_ptr<llvm::Module> extractKernels(llvm::StringRef bitcode,
                                             llvm::ArrayRef<socl_kernel_info> kernels,
                                             llvm::LLVMContext &context, GError **error);

// The same, as bitcode.
std::optional<std::string> extractBitcode(llvm::StringRef bitcode,
                                          llvm::ArrayRef<socl_kernel_info> kernels, GError **error);

// Erases the variables and the declarations that nothing uses.
void eraseUnusedGlobals(llvm::Module &ir);

} // namespace socl
