// What keeps a region from being widened.
#include "compiler/backend/analyses/shapes.hpp"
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
        if (!isSubGroup && mayWaitForOthers(instruction, flow))
            return "a loop with atomic or volatile reads, or with a fence, may wait for other "
                   "work-items";
    }
    return nullptr;
}

} // namespace socl
