// A work-item that reads nothing that the kernel writes leaves the same memory however often it
// runs. The ends of a row then need no masks, since vectors may overlap:
//
//     live           1 . . . . . . . . . . . . . . . . . . . 21
//     vectors        1 . . . . . . 8           14 . . . . . . 21
//                                  8 . . . . . . 15
#include "compiler/backend/analyses/repeats.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace socl {

bool mayRunTwice(const Function &region, const Compilation &compilation)
{
    // `restrict` is not enough: programs break that promise to work in place.
    if (!compilation.assumes(SOCL_VARIANT_DISJOINT) || compilation.wholeGroups())
        return false;
    SmallPtrSet<const Value *, 8> read;
    SmallPtrSet<const Value *, 8> written;
    for (const Instruction &instruction : instructions(region)) {
        if (!instruction.mayReadOrWriteMemory())
            continue;
        const Value *pointer = getLoadStorePointerOperand(&instruction);
        if (!pointer || instruction.isAtomic() || instruction.isVolatile())
            return false;
        const Value *object = getUnderlyingObject(pointer, 0);
        if (!isa<Argument, GlobalVariable>(object))
            return false;
        (isa<StoreInst>(instruction) ? written : read).insert(object);
    }
    return none_of(written, [&](const Value *object) { return read.contains(object); });
}

} // namespace socl
