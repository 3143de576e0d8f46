// Passes for a GPU. Each has a file of its own, which describes it.
#pragma once

#include "compiler/backend/item.hpp"

#include <llvm/IR/IRBuilder.h>

namespace socl {

class Optimiser;

// What one thread runs.
struct ThreadCode {
    llvm::Function *item;
    llvm::Function *coarse = nullptr; // `lanes` work-items at once; see coarsen()
    unsigned lanes = 1;
};

// address_spaces.cpp. Replaces the work-item function.
llvm::Function &flattenAddressSpaces(llvm::Function &item);

// coarsen.cpp. Gives `code` a coarse function if that pays, and otherwise returns why not. Its
// work-items are laneDistance() apart. Along dimension 0 it takes the first one's global id as
// `firstLaneId`, and 0 in the place of that id. It stores an i1 through `passedGuards`, and has
// done nothing if that is false.
const char *coarsen(ThreadCode &code, const Compilation &compilation, Optimiser &optimiser);
inline constexpr Param firstLaneId = GroupId;
inline constexpr Param passedGuards = NextState;
inline unsigned laneDistance(unsigned axis)
{
    return axis == 0 ? SOCL_WARP_SIZE : 1;
}

// guards.cpp. The first comes before chaining, and the second after it.
void assumeGuardsPass(llvm::Function &item);
void testGuardsFirst(llvm::Function &chained);

// look_ahead.cpp
void unrollLoadingLoops(llvm::Function &kernel);

// entry.cpp. Inlines the functions of `code`, and erases them.
llvm::Function &buildKernel(const ThreadCode &code, const Compilation &compilation);
// An i32 that is 0, as no compiler can know.
llvm::Value *loadOpaqueZero(llvm::Function &kernel);

// early_exit.cpp. Not for a kernel with sub-groups, whose warps must stay whole.
void exitIdleThreads(llvm::Function &kernel);

// approximations.cpp
void hideConstantsFromApproximations(llvm::Function &kernel);

// unaligned.cpp
void splitUnalignedLoads(llvm::Function &kernel);

// warps.cpp
void lowerSubGroups(llvm::Function &kernel, unsigned size, Optimiser &optimiser);

// synchronisation.cpp
void lowerSynchronisation(llvm::Function &kernel, const socl_kernel_traits &traits);
// An instruction with no operands, which no access to memory may pass.
void emitOrderingInstruction(llvm::IRBuilderBase &builder, llvm::StringRef text);

} // namespace socl
