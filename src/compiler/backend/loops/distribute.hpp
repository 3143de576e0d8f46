// Partial vectorisation, for the loops of scalar code that must otherwise run in order.
#pragma once

#include "compiler/backend/item.hpp"
#include "compiler/backend/scalar/optimise.hpp"

namespace socl {

// Returns whether any loop of `body` now computes ahead in vectors.
bool distributeLoops(llvm::Function &body, const Compilation &compilation, Optimiser &optimiser);

} // namespace socl
