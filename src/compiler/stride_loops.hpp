// Recognises kernels that do nothing but run grid-stride loops:
//
//     for (i = get_global_id(0); i < n; i += get_global_size(0)) body(i);
#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace socl {

// The headers of the kernel's outermost loops, or none unless all of these hold. Each loop has one
// induction variable and carries nothing else, and only its header's test ends it. All effects are
// plain stores to global memory, inside the loops. The work-item's id and the size of the range
// flow into the induction variables alone. Whether the starts and steps fit together, and whether
// iterations meet in memory, depends on the launch.
llvm::SmallVector<llvm::BasicBlock *, 2> findStrideLoops(llvm::Function &kernel,
                                                         const llvm::LoopInfo &loops);

// For a canonical kernel whose launch has a work-item for each iteration: turns those loops into
// guards.
void runStrideLoopsOnce(llvm::Function &kernel);

} // namespace socl
