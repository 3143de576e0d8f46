// The last adjustments for the processor, which LLVM's own passes would undo. Each has a file of
// its own, which describes it.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

// alignment.cpp
void distrustBufferAlignment(llvm::Function &function);

// atomic_stores.cpp
void lockStores(llvm::Function &entry, const Compilation &compilation);

// long_integers.cpp
void shortenLongIntegers(llvm::Function &entry);

// masks.cpp
void carryMasksInRegisters(llvm::Function &entry, const Machine &machine);

// non_temporal.cpp
void guardNonTemporalStores(llvm::Function &entry);

// padding.cpp
void padLongVectors(llvm::Function &entry);

// selects.cpp
void computeSelects(llvm::Function &entry);

// subnormals.cpp
void flushSubnormals(llvm::Function &entry, const Machine &machine);

} // namespace socl
