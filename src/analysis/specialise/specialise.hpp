// The second half of the analysis, which runs once for each launch shape: relations to regions.
#pragma once

#include "analysis/relations.hpp"
#include "analysis/specialise/table.hpp"

namespace socl::analysis {

// The table for this launch and all others of its shape. Bounded in time: once `budget` nodes have
// been evaluated, the remaining accesses fall back to their whole buffers. Lowers `budget` by the
// work done. Sets `rejected` if the shape is outside the context of one of Polly's relations.
ShapeTable specialise(const Relations &relations, const streamocl_range &range,
                      const void *arguments, int64_t &budget, bool &rejected);

// Likewise for the must-writes. What is not exact, or is beyond the budget, is left out. The
// regions are sorted by argument.
ShapeTable specialiseMustWrites(const Relations &relations, const streamocl_range &range,
                                const void *arguments, int64_t &budget);

} // namespace socl::analysis
