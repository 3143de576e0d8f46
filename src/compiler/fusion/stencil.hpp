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
// the arguments that are no grids. If it `isInner`, its ids must lie within the border, and
// ItemScratch points to private copies of the work-item's cells, which it keeps up to date.
llvm::Function *makeStep(const socl_stencil &stencil, const socl_recipe_member &member,
                         llvm::Function &item, llvm::ArrayRef<llvm::GlobalVariable *> patches,
                         bool isInner, Optimiser &optimiser);

// The address of the cell `first + second` of a patch.
llvm::Value *patchCell(llvm::IRBuilder<> &builder, llvm::GlobalVariable &patch, llvm::Value *first,
                       llvm::Value *second);

// How many cells of a patch lie between two of one work-item's.
inline int32_t ownCellDistance(const socl_stencil &stencil)
{
    return stencil.pitch != 0 ? SOCL_STENCIL_COLUMNS : SOCL_STENCIL_GROUP;
}

// The private copies have this much room for each grid.
inline uint64_t ownGridBytes(const socl_stencil &stencil)
{
    constexpr uint64_t largestCell = 16;
    return stencil.cells * largestCell;
}

// The address of the copy of a work-item's cell.
llvm::Value *ownCell(llvm::IRBuilder<> &builder, const socl_stencil &stencil, llvm::Value *copies,
                     unsigned grid, llvm::Value *index);

} // namespace socl
