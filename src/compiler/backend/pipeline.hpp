// The back end's passes, in order.
#pragma once

#include "compiler/protocol/services.hpp"

namespace socl {

std::optional<Code> compileKernel(const socl_kernel_ir &ir, const socl_variant &variant,
                                  const Inspection &inspection, GString *log, GError **error);

} // namespace socl
