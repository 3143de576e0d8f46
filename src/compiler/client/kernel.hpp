// What only the host knows of a kernel's IR.
#pragma once

#include "compiler/client/cache_entry.hpp"
#include "compiler/kernel_ir.hpp"

namespace socl {

// Bytes that differ whenever the canonical form, the build options or the target do; for cache
// keys.
llvm::StringRef kernelIdentity(const socl_kernel_ir &ir);

// Only embedded objects have this one. It lists the variants that they have code for.
CacheEntry variantsEntry(const socl_kernel_ir &ir);

// Null for a fused kernel.
const socl_module *moduleOf(const socl_kernel_ir &ir);

} // namespace socl
