// Clang's IR -> the canonical form of one kernel, which kernel_ir.hpp describes.
#pragma once

#include "compiler/kernel_ir.hpp"

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace llvm {
class Function;
} // namespace llvm

namespace socl {

// `bitcode` holds the kernel.
std::optional<CanonicalKernel> canonicalise(const socl_target &target, llvm::StringRef bitcode,
                                            const socl_kernel_info &info, GError **error);

// All that a canonical kernel's module shows.
socl_kernel_traits traitsOf(const llvm::Function &kernel, const socl_kernel_info &info);

} // namespace socl
