// A recipe -> the canonical form of its fused kernel, which is then analysed and compiled like any.
#pragma once

#include "compiler/protocol/services.hpp"

namespace socl {

std::optional<FusedKernel> fuseKernels(const socl_target &target, const socl_recipe &recipe,
                                       llvm::ArrayRef<socl_kernel_ir> kernels, Storage &storage,
                                       GError **error);

} // namespace socl
