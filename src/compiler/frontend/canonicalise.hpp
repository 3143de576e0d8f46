// Clang's IR -> the canonical form of one kernel, which kernel_ir.hpp describes.
#pragma once

#include "compiler/compiler.h"
#include "compiler/frontend/printf.hpp"

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace socl {

struct CanonicalKernel {
    std::string bitcode;
    socl_kernel_traits traits = {};
    PrintfTable printfTable;
    bool optimise = true;
};

// `bitcode` holds the kernel. Call it inside runGuarded().
std::optional<CanonicalKernel> canonicalise(const socl_target &target, llvm::StringRef bitcode,
                                            const socl_kernel_info &info, GError **error);

} // namespace socl
