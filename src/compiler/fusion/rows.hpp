// Undoes the coarsening of a kernel whose work-items each go down a few rows.
#pragma once

#include "compiler/fusion.h"

#include <llvm/ADT/SmallVector.h>

#include <optional>

namespace llvm {
class Function;
} // namespace llvm

namespace socl {

// Has a work-item function run only one iteration of its loop, whose number is its ItemIndex.
// Returns what the launch must still show, or nothing if the loop is not of that kind.
std::optional<llvm::SmallVector<socl_row_step>> runOneRow(llvm::Function &item,
                                                          const socl_kernel_info &info,
                                                          const socl_recipe &recipe,
                                                          unsigned member);

} // namespace socl
