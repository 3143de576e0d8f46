// A module: Clang's unoptimised IR as a program binary, and the signatures of its kernels.
#pragma once

#include "compiler/compiler.h"
#include "compiler/frontend/extract.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <atomic>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class Function;
class LLVMContext;
class Module;
} // namespace llvm

struct socl_module {
    socl_module(const socl_target &device, socl_module_kind what, GBytes *bytes);
    socl_module(const socl_module &) = delete;
    socl_module &operator=(const socl_module &) = delete;
    ~socl_module();

    llvm::StringRef bitcode() const;
    llvm::StringRef digest() const; // differs whenever the binary does

    std::atomic<unsigned> references = 1;
    const socl_target &target;
    const socl_module_kind kind;
    GBytes *const binary;

    std::vector<socl_kernel_info> kernels;
    std::vector<std::vector<socl_arg_info>> arguments; // what `kernels` points into
    GStringChunk *const strings;                       // likewise
    llvm::StringMap<uint32_t> kernelIndices;           // by name
    socl::Parts parts;
};

namespace socl {

// binary.cpp
socl_module *makeModule(const socl_target &target, socl_module_kind kind, llvm::Module &ir);
std::string writeBitcode(const llvm::Module &ir);
// Null, with SOCL_ERROR_BINARY, on failure. `bitcode` must outlive the result of the lazy one,
// whose function bodies are read when they are materialised.
std::unique_ptr<llvm::Module> readBitcode(llvm::StringRef bitcode, llvm::LLVMContext &context,
                                          GError **error);
std::unique_ptr<llvm::Module> readBitcodeLazily(llvm::StringRef bitcode, llvm::LLVMContext &context,
                                                GError **error);

// signature.cpp
bool isKernel(const llvm::Function &function);
void describeKernels(const llvm::Module &ir, socl_module &module);

// link.cpp. Explains a failure in `log`.
std::unique_ptr<llvm::Module> linkModules(llvm::ArrayRef<socl_module *> inputs,
                                          llvm::LLVMContext &context, std::string &log);

// executable.cpp. Leaves no kernel with assembly, recursion or anything undefined. Fails, and says
// why in `log`, if such code may run.
bool completeExecutable(llvm::Module &ir, std::string &log);

// empty_assembly.cpp
void lowerEmptyAssembly(llvm::Module &ir);

} // namespace socl
