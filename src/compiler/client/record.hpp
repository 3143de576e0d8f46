// The record of a run, for `streamocl compile --embed`. It holds what was asked of the compiler and
// not the answers, so it serves for other targets too. Thread-safe.
#pragma once

#include "compiler/protocol/services.hpp"

namespace socl {

// An event comes after those whose ids it names.
struct Event {
    enum Kind : uint32_t { Program, Kernel, Fused, Variant };

    Kind kind;
    std::string id; // of a variant: its kernel's
    // A kernel's program, or a fused kernel's members; empty for one that is no launch.
    std::vector<std::string> parents{};
    std::string text{}; // a program's source, or a kernel's name
    std::string options{};
    uint32_t form = 0;
    std::vector<socl_recipe> recipe{}; // one, if it is fused
    socl_variant variant{};
    Dependencies dependencies{}; // of a program
};

// These do nothing unless the setting `record` names a file. They append to that.
void recordProgram(const socl_module &module, const char *source, const char *options);
void recordKernel(const socl_kernel_ir &ir, uint32_t form);
void recordFused(const socl_kernel_ir &ir, const socl_recipe &recipe,
                 const socl_kernel_ir *const *members);
void recordVariant(const socl_kernel_ir &ir, const socl_variant &variant);

// Fails with SOCL_ERROR_BINARY.
std::optional<std::vector<Event>> readRecord(llvm::StringRef bytes, GError **error);

} // namespace socl
