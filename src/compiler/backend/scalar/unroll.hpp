// Marks loops for LLVM to unroll.
#pragma once

namespace llvm {
class Loop;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace socl {

// A hint is a pragma, an attribute, or the mark of an earlier pass.
bool hasUnrollHint(const llvm::Loop &loop);
// `#pragma unroll` leaves a loop of unknown length to us. Returns whether any still ask for it.
bool settleUnrollHints(llvm::LoopInfo &loops, llvm::ScalarEvolution &evolution);
void markInnermostLoops(llvm::LoopInfo &loops, llvm::ScalarEvolution &evolution, unsigned budget);
void markLoopsOfKnownLength(llvm::LoopInfo &loops, llvm::ScalarEvolution &evolution,
                            bool hasVectors);

} // namespace socl
