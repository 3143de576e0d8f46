// Passes over the code of one work-item. Each has a file of its own, which describes it.
#pragma once

#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/backend/item.hpp"

#include <llvm/IR/IRBuilder.h>

namespace socl {

// bind.cpp. Replaces the canonical kernel of `module` with its work-item function.
llvm::Function &bindPrimitives(llvm::Module &module, const Compilation &compilation);

// division.cpp
void guardDivisions(llvm::Function &item);

// aggregates.cpp
void splitAggregateAccesses(llvm::Function &function);

// arithmetic.cpp
void pinArithmetic(llvm::Function &item, const Machine &machine);

// subscripts.cpp
void widenSubscripts(llvm::Function &body);
// For a normalised body that will be widened: only those that follow the id in exact steps.
void widenMovingSubscripts(llvm::Function &body, Lanes lanes);

// segments.cpp. For code that stays scalar.
void prefetchSegments(llvm::Function &body, unsigned axis);
// For reading, as data, into the nearest cache or the second.
void emitPrefetch(llvm::IRBuilderBase &builder, llvm::Value *address, bool isNeededSoon);

// These two leave dead code.
void splitCoordinates(llvm::Function &item); // coordinates.cpp
void foldExtensions(llvm::Function &item);   // extensions.cpp

} // namespace socl
