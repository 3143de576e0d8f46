// Clang's IR -> the canonical form of one kernel, which kernel_ir.hpp describes.
#pragma once

#include "compiler/kernel_ir.hpp"
#include "compiler/protocol/archive.hpp"

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace llvm {
class Function;
} // namespace llvm

namespace socl {

// `bitcode` holds the kernel. The signature in the result has the implicit arguments too, and
// points into `storage`.
std::optional<std::pair<CanonicalKernel, socl_kernel_info>>
canonicalise(const socl_target &target, llvm::StringRef bitcode, const socl_kernel_info &info,
             uint32_t form, Storage &storage, GError **error);

// All that a canonical kernel's module shows.
socl_kernel_traits traitsOf(const llvm::Function &kernel, const socl_kernel_info &info);

} // namespace socl
