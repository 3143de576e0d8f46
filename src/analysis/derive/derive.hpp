// The first half of the analysis, which runs once for each kernel: IR to access relations.
#pragma once

#include "analysis/relations.hpp"
#include "compiler/compiler.h"

#include <optional>

namespace socl::analysis {

std::optional<Relations> deriveRelations(const socl_kernel_ir &ir, bool usePolly, GError **error);

} // namespace socl::analysis
