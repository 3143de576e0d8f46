// Whether running a work-item again would change nothing.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

bool mayRunTwice(const llvm::Function &region, const Compilation &compilation);

} // namespace socl
