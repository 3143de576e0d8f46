// Relations in the disk cache, for the kernels whose analysis is slow.
#pragma once

#include "analysis/relations.hpp"
#include "compiler/compiler.h"

#include <optional>

namespace socl::analysis {

std::optional<Relations> loadRelations(const socl_kernel_ir &ir);
void storeRelations(const socl_kernel_ir &ir, Relations relations);

} // namespace socl::analysis
