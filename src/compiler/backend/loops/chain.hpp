// Work-item chaining: makes a function that runs several work-items in ordinary registers, so that
// a wide core always has independent instructions to issue.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

// Runs `lanes` neighbours along the axis, all of which must exist. `region` must have no obstacle
// (see findObstacle), and gets its flow normalised. The accesses of different lanes are marked as
// independent, which holds only up to the next barrier.
llvm::Function &chain(llvm::Function &region, unsigned lanes, const Compilation &compilation);

} // namespace socl
