// Finds where in a row a region does anything, and where it meets none of its border cases.
#pragma once

#include "compiler/backend/item.hpp"

#include <llvm/IR/Instructions.h>

namespace socl {

struct Interior {
    llvm::Function *bounds = nullptr; // for RowCode; null if nothing was found
    llvm::Function *body = nullptr;   // the region without its border cases; null if it has none
    bool wanders = false;             // the live range moves from one barrier to the next
};

// `region` is left as it was. With `alignedLanes` above 1, the bounds also say where vectors of
// that width have to start for their stores to be aligned.
Interior findInterior(llvm::Function &region, unsigned axis, unsigned alignedLanes);

// Calls `visit` for each branch that stands before every side effect, with the outcome that leads
// on.
void forEachGuard(llvm::Function &body, llvm::function_ref<void(llvm::BranchInst &, bool)> visit);

// Marks a work-item function's guards, so that they are still known once it is part of another.
void expectGuardsToPass(llvm::Function &item);

} // namespace socl
