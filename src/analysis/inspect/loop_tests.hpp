// The tests that bound a loop, if its index buffers stay as they are. Besides those of
// Relations::tests, that is `k < start[row + 1]`, which loads its limit in each iteration.
#pragma once

#include "analysis/relations.hpp"

#include <llvm/ADT/ArrayRef.h>

namespace socl::analysis {

// `loads` has an item for each node, which is null unless that loads from such a buffer.
std::vector<LoopTest> findLoopTests(const Relations &relations, uint32_t loop,
                                    llvm::ArrayRef<const Load *> loads);

} // namespace socl::analysis
