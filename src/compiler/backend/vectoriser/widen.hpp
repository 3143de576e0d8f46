// Whole-function vectorisation: makes a function that runs one work-item in each SIMD lane.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

// Why `region` cannot be widened, or null if it can. Normalises its control flow. The
// work-items of a sub-group may not wait for each other.
const char *findObstacle(llvm::Function &region, bool isSubGroup);

// Joins stores to adjacent fields of a normalised region into stores of vectors.
void mergeRecordStores(llvm::Function &region, unsigned lanes, const Compilation &compilation);

// Joins gathers of adjacent elements in a normalised region. Before that, loops that would have
// such gathers if they were unrolled can be marked for it; the result says whether there are any.
bool markLoopsAlongOwnRows(llvm::Function &region, unsigned lanes, const Compilation &compilation);
void bundleGathers(llvm::Function &region, unsigned lanes, const Compilation &compilation);

// Moves the uniform loads of a normalised region's loops to their uses.
void sinkUniformLoads(llvm::Function &region, unsigned lanes, const Compilation &compilation);

// Does arithmetic on promoted bytes in 16 bits. Returns whether there was any.
bool narrowArithmetic(llvm::Function &region);

// `region` is left as it was. If `partial`, only the first Remaining lanes are active.
llvm::Function &widen(llvm::Function &region, unsigned lanes, bool partial,
                      const Compilation &compilation);

// A copy of `function` in the same module.
llvm::Function &duplicate(llvm::Function &function);

// pack.cpp. Returns whether it has packed anything. It leaves the scalar code dead.
bool packElements(llvm::Function &region, const Compilation &compilation);

// For a widened function: turns a stencil's overlapping loads into one load and shuffles.
void shuffleNeighbours(llvm::Function &wide, const Compilation &compilation);

} // namespace socl
