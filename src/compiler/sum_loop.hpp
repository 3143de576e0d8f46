// Recognises the loop in which each work-item gathers its part of a sum, or of any other reduction.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

namespace socl {

// The outermost loop that a work-item can leave after any iteration, and take up again by running
// the kernel from its start; or null. Its header ends it by an induction variable, it carries some
// other number, and its only effects are plain stores to global memory. Nothing has an effect that
// does not come after it, and the kernel does not ask about the second dimension of its range.
// This moves what does not vary out of such a loop.
llvm::Loop *findSumLoop(llvm::Function &kernel, const llvm::LoopInfo &loops,
                        const llvm::DominatorTree &dominators, llvm::ScalarEvolution &evolution);

// What each iteration adds to one of the loop's phis, or null if that varies.
const llvm::SCEV *incrementOf(llvm::PHINode &phi, const llvm::Loop &loop,
                              llvm::ScalarEvolution &evolution);

} // namespace socl
