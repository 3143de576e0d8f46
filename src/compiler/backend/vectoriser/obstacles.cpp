// What keeps a region from being widened.
#include "compiler/backend/analyses/flow.hpp"
#include "compiler/backend/vectoriser/widen.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace socl {
namespace {

bool isWidenable(Type *type)
{
    if (auto *structure = dyn_cast<StructType>(type))
        return all_of(structure->elements(), isWidenable);
    return type->isVoidTy() || VectorType::isValidElementType(type->getScalarType());
}

// A loop that watches memory may be waiting for a neighbour, as a spin lock does. In one vector
// the neighbour would be waiting for the loop to end. A fence makes every read in the loop such
// a watch.
bool mayWaitForOthers(const Instruction &instruction)
{
    if (isa<LoadInst>(instruction))
        return (instruction.isVolatile() &&
                getLoadStoreAddressSpace(const_cast<Instruction *>(&instruction)) != 0) ||
               instruction.isAtomic();
    return isa<FenceInst>(instruction) ||
           (isa<AtomicCmpXchgInst, AtomicRMWInst>(instruction) && !instruction.use_empty());
}

} // namespace

const char *findObstacle(Function &region, bool isSubGroup)
{
    if (!normaliseFlow(region))
        return "a loop has more than one entry";
    const Flow flow(region);
    for (Instruction &instruction : instructions(region)) {
        const bool movesAggregate = isa<LoadInst, StoreInst>(instruction) &&
                                    getLoadStoreType(&instruction)->isAggregateType();
        if (movesAggregate || !isWidenable(instruction.getType()))
            return "an array or structure is used as a value";
        if (instruction.getType()->isPtrOrPtrVectorTy() && instruction.getType()->isVectorTy())
            return "it has a vector of pointers";
        if (!isSubGroup && mayWaitForOthers(instruction) &&
            flow.loops().getLoopFor(instruction.getParent()))
            return "a loop with atomic or volatile reads, or with a fence, may wait for other "
                   "work-items";
    }
    return nullptr;
}

} // namespace socl
