// The steps that work on the IR of a whole program, as Clang leaves it.
#pragma once

#include "compiler/compiler.h"
#include "compiler/protocol/archive.hpp"

#include <memory>
#include <string>
#include <vector>

namespace llvm {
class Function;
class LLVMContext;
class Module;
} // namespace llvm

namespace socl {

// bitcode.cpp
std::string writeBitcode(const llvm::Module &ir);
// Null, with SOCL_ERROR_BINARY, on failure. `bitcode` must outlive the result of the lazy one,
// whose function bodies are read when they are materialised.
std::unique_ptr<llvm::Module> readBitcode(llvm::StringRef bitcode, llvm::LLVMContext &context,
                                          GError **error);
std::unique_ptr<llvm::Module> readBitcodeLazily(llvm::StringRef bitcode, llvm::LLVMContext &context,
                                                GError **error);

// A function with this is a kernel.
inline constexpr llvm::StringLiteral kernelMetadata = "kernel_arg_addr_space";
// The kernel that initialises an executable's variables, and its attribute that gives their size.
inline constexpr llvm::StringLiteral initialiserName = "socl.initialiser";
inline constexpr llvm::StringLiteral variableBytesAttribute = "socl-variable-bytes";

// signature.cpp
bool isKernel(const llvm::Function &function);
std::vector<socl_kernel_info> describeKernels(const llvm::Module &ir, Storage &storage);

// link.cpp. Explains a failure in `log`.
std::unique_ptr<llvm::Module> linkModules(llvm::ArrayRef<llvm::StringRef> bitcodes,
                                          llvm::LLVMContext &context, std::string &log);

// executable.cpp. Leaves no kernel with assembly, recursion or anything undefined. Fails, and says
// why in `log`, if such code may run.
bool completeExecutable(llvm::Module &ir, std::string &log);

// empty_assembly.cpp
void lowerEmptyAssembly(llvm::Module &ir);

} // namespace socl
