// The vectoriser moves only scalars and vectors to and from memory.
//
//     s = load {i32, float}, p   ->   s = {load i32, p;  load float, p + 4}
#include "compiler/backend/scalar/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace socl {
namespace {

// Stores `value`, or if that is null returns what it loads.
Value *move(IRBuilder<> &builder, Type *type, Value *address, Value *value)
{
    if (!type->isAggregateType())
        return value ? builder.CreateAlignedStore(value, address, Align(1))
                     : static_cast<Value *>(builder.CreateAlignedLoad(type, address, Align(1)));
    Value *result = PoisonValue::get(type);
    const unsigned count =
        type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
    for (unsigned i = 0; i < count; i++) {
        Value *part = move(builder, ExtractValueInst::getIndexedType(type, i),
                           builder.CreateConstInBoundsGEP2_32(type, address, 0, i),
                           value ? builder.CreateExtractValue(value, i) : nullptr);
        result = value ? result : builder.CreateInsertValue(result, part, i);
    }
    return result;
}

} // namespace

void splitAggregateAccesses(Function &function)
{
    for (Instruction &access : make_early_inc_range(instructions(function))) {
        if (!isa<LoadInst, StoreInst>(access) || !getLoadStoreType(&access)->isAggregateType())
            continue;
        IRBuilder<> builder(&access);
        const bool loads = isa<LoadInst>(access);
        Value *loaded =
            move(builder, getLoadStoreType(&access), getLoadStorePointerOperand(&access),
                 loads ? nullptr : access.getOperand(0));
        if (loads)
            access.replaceAllUsesWith(loaded);
        access.eraseFromParent();
    }
}

} // namespace socl
