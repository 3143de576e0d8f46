// The passes over work-item functions. Each has a file of its own, which describes it.
#pragma once

#include "compiler/backend/item.hpp"
#include "compiler/backend/shapes.hpp"

namespace llvm {
class Loop;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace socl {

// bind.cpp. Replaces the canonical kernel of `module` with its work-item function.
llvm::Function &bindPrimitives(llvm::Module &module, const Compilation &compilation);

// division.cpp
void guardDivisions(llvm::Function &item);

// arithmetic.cpp
void pinArithmetic(llvm::Function &item, const Machine &machine);

// unroll.cpp. A hint is a pragma, an attribute, or the mark of an earlier pass.
bool hasUnrollHint(const llvm::Loop &loop);
// `#pragma unroll` leaves a loop of unknown length to us. Returns whether any still ask for it.
bool settleUnrollHints(llvm::LoopInfo &loops, llvm::ScalarEvolution &evolution);
void markInnermostLoops(llvm::LoopInfo &loops, llvm::ScalarEvolution &evolution, unsigned budget);
void markLoopsOverPrivateArrays(llvm::LoopInfo &loops, llvm::ScalarEvolution &evolution);

// subscripts.cpp
void widenSubscripts(llvm::Function &body);
// For a normalised body that will be widened: only those that follow the id in exact steps.
void widenMovingSubscripts(llvm::Function &body, Lanes lanes);

// repeats.cpp. Whether running a work-item again would change nothing.
bool mayRunTwice(const llvm::Function &region, const Compilation &compilation);

// scratch.cpp
void placeLocalVariables(llvm::Function &item, Compilation &compilation);
void placePrivateArrays(llvm::Function &body, Compilation &compilation);

// alignment.cpp
void distrustBufferAlignment(llvm::Function &function);

// vectoriser/masks.cpp. Comes last, since LLVM's own passes would undo it.
void carryMasksInRegisters(llvm::Function &entry, const Machine &machine);

// selects.cpp. Likewise.
void computeSelects(llvm::Function &entry);

// subnormals.cpp
void flushSubnormals(llvm::Function &entry, const Machine &machine);

// atomics.cpp
void relaxLocalAtomics(llvm::Function &function);

} // namespace socl
