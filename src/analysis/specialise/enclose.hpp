// Covers regions that are too many, and too unlike to merge.
#pragma once

#include "analysis/specialise/region.hpp"

namespace socl::analysis {

// Regions that cover those of one argument, and whose terms have no divisors; or none if there
// would be too many. They hold only for launches with the very same regions.
std::vector<Region> encloseRegions(Trace &trace, llvm::ArrayRef<Region> regions,
                                   uint32_t outermost);

} // namespace socl::analysis
