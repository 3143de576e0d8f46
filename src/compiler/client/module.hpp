// A module: Clang's unoptimised IR as a program binary, and the signatures of its kernels.
#pragma once

#include "compiler/client/parts.hpp"
#include "compiler/protocol/services.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>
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

    // The annex of the binary that this was loaded from; empty if there is none.
    llvm::StringRef annex() const;
    // That binary, or else one with the annex that `make` gives the first time. Owned by this.
    GBytes *withAnnex(llvm::function_ref<std::string()> make);

    std::atomic<unsigned> references = 1;
    const socl_target &target;
    GBytes *const binary;     // without an annex
    GBytes *loaded = nullptr; // if it was loaded with one
    GBytes *annexed = nullptr;
    std::once_flag annexing;
    const std::vector<socl_kernel_info> kernels;
    const socl::Storage storage;
    llvm::StringMap<uint32_t> kernelIndices; // by name
    socl::Parts parts;
    socl::Dependencies dependencies; // if it was compiled from source
};

namespace socl {

// `program` points into `storage`.
socl_module *makeModule(const socl_target &target, socl_module_kind kind, Program program,
                        Storage storage);

} // namespace socl
