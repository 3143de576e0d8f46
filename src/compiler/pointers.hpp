// Where a canonical kernel's pointers come from.
#pragma once

#include <llvm/ADT/SmallVector.h>

namespace llvm {
class Instruction;
class Use;
class Value;
} // namespace llvm

namespace socl {

// The values that `pointer` is derived from by arithmetic, casts and choices.
llvm::SmallVector<llvm::Value *, 4> origins(llvm::Value *pointer);

// Whether such a value says nothing of its object, as when it comes from memory or from an integer.
bool isUntraced(const llvm::Value &origin);

// The addresses of a load, a store, an atomic instruction, or a fill or copy of memory.
llvm::SmallVector<llvm::Use *, 2> addressOperands(llvm::Instruction &instruction);

} // namespace socl
