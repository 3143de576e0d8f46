// Removes the synchronisation that a work-group does not need, since one thread runs all of it.
//
//     atomicrmw add ptr addrspace(3) %p, 1   ->   load, add, store
//
// This comes after vectorisation, which must still see that the lanes have to take turns.
#include "compiler/backend/groups/passes.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace socl {

void relaxLocalAtomics(Function &function)
{
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
        if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
            if (update->getPointerAddressSpace() == LocalSpace)
                lowerAtomicRMWInst(update);
        } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
            if (exchange->getPointerAddressSpace() == LocalSpace)
                lowerAtomicCmpXchgInst(exchange);
        } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
            if (store->getPointerAddressSpace() == LocalSpace)
                store->setAtomic(AtomicOrdering::NotAtomic);
        }
    }
}

} // namespace socl
