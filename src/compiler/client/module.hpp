// A module: Clang's unoptimised IR as a program binary, and the signatures of its kernels.
#pragma once

#include "compiler/client/parts.hpp"
#include "compiler/protocol/services.hpp"

#include <llvm/ADT/StringMap.h>

#include <atomic>

struct socl_module {
    // Takes `bytes`. The signatures point into `pointees`.
    socl_module(const socl_target &device, GBytes *bytes, std::vector<socl_kernel_info> signatures,
                socl::Storage pointees);
    socl_module(const socl_module &) = delete;
    socl_module &operator=(const socl_module &) = delete;
    ~socl_module();

    llvm::StringRef bitcode() const;
    llvm::StringRef digest() const; // differs whenever the binary does

    std::atomic<unsigned> references = 1;
    const socl_target &target;
    GBytes *const binary;
    const std::vector<socl_kernel_info> kernels;
    const socl::Storage storage;
    llvm::StringMap<uint32_t> kernelIndices; // by name
    socl::Parts parts;
};

namespace socl {

// `program` points into `storage`.
socl_module *makeModule(const socl_target &target, socl_module_kind kind, Program program,
                        Storage storage);

} // namespace socl
