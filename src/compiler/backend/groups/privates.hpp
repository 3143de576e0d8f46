// Gives each of several work-items its own copy of the private arrays.
#pragma once

#include "compiler/backend/item.hpp"

namespace llvm {
class IRBuilderBase;
} // namespace llvm

namespace socl {

// The start of the array that `offset` in Compilation::perItem stands for.
llvm::Value *itemArray(llvm::IRBuilderBase &builder, const Compilation &compilation,
                       uint64_t offset);

// A copy for every work-item of the group, in scratch memory. No alloca is left.
void spreadPrivateArraysOverGroup(llvm::Function &item, Compilation &compilation);

// A copy for every lane. Each alloca grows, and is declared to have a stride.
void spreadPrivateArraysOverLanes(llvm::Function &region, unsigned lanes);

} // namespace socl
