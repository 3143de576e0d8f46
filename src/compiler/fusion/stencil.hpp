// Fuses the steps of a stencil through local memory, as socl_stencil describes.
#pragma once

#include "compiler/fusion/members.hpp"

namespace socl {

class Optimiser;

// Members that have the same item must be the same in the recipe too.
bool writeStencil(const socl_recipe &recipe, llvm::ArrayRef<MemberCode> code,
                  Parameters &parameters, llvm::Function &body, Optimiser &optimiser);

// A copy of a member's work-item function that works on `patches`, or null. Its own cell is the sum
// of its parameters ItemIndex and Remaining. Of the others it uses only its global ids, WorkDim and
// the arguments that are no grids. If it `isInner`, its ids must lie within the border.
llvm::Function *makeStep(const socl_stencil &stencil, const socl_recipe_member &member,
                         llvm::Function &item, llvm::ArrayRef<llvm::GlobalVariable *> patches,
                         bool isInner, Optimiser &optimiser);

// The address of the cell `first + second` of a patch.
llvm::Value *patchCell(llvm::IRBuilder<> &builder, llvm::GlobalVariable &patch, llvm::Value *first,
                       llvm::Value *second);

} // namespace socl
