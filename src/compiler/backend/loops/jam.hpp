// Unroll-and-jam across the rows of a transposition.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

inline constexpr unsigned jammedRows = 4;

// A function that runs the work-item that it is given and those in the next rows, or null if `body`
// has branches. `body` must read nothing that the kernel writes, and must not see groups.
llvm::Function *jamRows(llvm::Function &body, unsigned rowDimension);

} // namespace socl
