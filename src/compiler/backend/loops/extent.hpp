// Narrows a region to the corner of the group in which it does anything.
#pragma once

#include "compiler/backend/groups/barriers.hpp"

namespace socl {

// Sets the region's extent, and the ranges of its local ids. Returns whether it is now smaller.
bool narrowExtent(Region &region, const Compilation &compilation);

} // namespace socl
