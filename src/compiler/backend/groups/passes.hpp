// Passes over a work-group's memory. Each has a file of its own, which describes it.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

// scratch.cpp
void placeLocalVariables(llvm::Function &item, Compilation &compilation);
void placePrivateArrays(llvm::Function &body, Compilation &compilation);

// atomics.cpp
void relaxLocalAtomics(llvm::Function &function);

} // namespace socl
