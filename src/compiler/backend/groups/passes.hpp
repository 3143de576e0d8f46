// Passes over a work-group's memory. Each has a file of its own, which describes it.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

// layout.cpp. Returns whether it has changed anything, and leaves the old addresses dead.
bool transposeLocalArrays(llvm::Function &item, const Compilation &compilation);

// scratch.cpp
void placeLocalVariables(llvm::Function &item, Compilation &compilation);
void placePrivateArrays(llvm::Function &body, Compilation &compilation);

// counters.cpp. The first gives the argument that could be privatised, or null.
llvm::Argument *findCounters(llvm::Function &item);
void markCounters(llvm::Function &item, Compilation &compilation);
void privatiseCounters(llvm::Function &entry, const Compilation &compilation);

// atomics.cpp
void relaxLocalAtomics(llvm::Function &function);

} // namespace socl
