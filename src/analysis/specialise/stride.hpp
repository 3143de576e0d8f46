// What a launch decides about a kernel's grid-stride loops. See socl_relations_widen.
#pragma once

#include "analysis/relations.hpp"
#include "analysis/specialise/table.hpp"

namespace socl::analysis {

// A table whose figures are the most iterations that all work-items together run of one loop, and
// then each loop's first value and its distance between neighbouring work-items. It has no figures
// unless work-item x takes iterations x, x + size, x + 2 * size and so on of every loop.
ShapeTable tabulateStrides(const Relations &relations, const streamocl_range &range,
                           const void *arguments);

// A table whose figures are the fewest and the most iterations that a work-item runs of the sum's
// loop. It has none unless the loop's steps are at least as long as the launch is wide.
ShapeTable tabulateTrips(const Relations &relations, const streamocl_range &range,
                         const void *arguments);

// Whether no byte that one work-item of a one-dimensional launch writes is touched by another.
// `addresses` has that of each argument, or is empty if no two arguments overlap.
bool areIndependent(const socl_footprint &footprint, llvm::ArrayRef<uint64_t> addresses);

} // namespace socl::analysis
