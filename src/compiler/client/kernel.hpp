// What only the host knows of a kernel's IR.
#pragma once

#include "compiler/kernel_ir.hpp"

namespace socl {

// Bytes that differ whenever the canonical form, the build options or the target do; for cache
// keys.
llvm::StringRef kernelIdentity(const socl_kernel_ir &ir);

// Null for a fused kernel.
const socl_module *moduleOf(const socl_kernel_ir &ir);

} // namespace socl
