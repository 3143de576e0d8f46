#pragma once

#include "compiler/protocol/services.hpp"
#include "offload/translate.hpp"

namespace socl {

SOCL_ARCHIVE_MEMBERS(offload::Input, path, text, flags, binary)
SOCL_ARCHIVE_MEMBERS(offload::KernelSummary, name, line, parallelLoops)
SOCL_ARCHIVE_MEMBERS(offload::Output, host, source, kernels)

inline constexpr Service<offload::Output, offload::Input> offloadService{"offload"};

} // namespace socl
