// Finds global ids that a kernel has put together from its group id and its local id.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

// Only along the variant's axis.
void recogniseGlobalIds(llvm::Function &item, const socl_variant &variant);

} // namespace socl
