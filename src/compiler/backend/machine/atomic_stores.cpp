// On the stream machine an atomic is a load and a store under a lock, which a mere store does not
// take. One that came between the two would be lost, and a spin lock would never be released. So a
// store that may meet an atomic becomes one.
//
//     store atomic i32 0, ptr %p   ->   atomicrmw xchg ptr %p, i32 0
#include "compiler/backend/machine/passes.hpp"
#include "compiler/pointers.hpp"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace socl {
namespace {

using Buffers = SmallPtrSet<Value *, 4>;

Buffers findUpdated(Function &entry)
{
    Buffers updated;
    for (Instruction &access : instructions(entry))
        if (isa<AtomicRMWInst, AtomicCmpXchgInst>(access))
            for (Value *buffer : origins(access.getOperand(0)))
                updated.insert(buffer);
    return updated;
}

bool writesWord(const StoreInst &store)
{
    Type *type = store.getValueOperand()->getType();
    return (type->isIntegerTy(32) || type->isFloatTy() || type->isPointerTy()) &&
           store.getAlign() >= Align(4);
}

void exchange(StoreInst &store)
{
    IRBuilder<> builder(&store);
    Value *word = builder.CreateBitOrPointerCast(store.getValueOperand(), builder.getInt32Ty());
    builder.CreateAtomicRMW(AtomicRMWInst::Xchg, store.getPointerOperand(), word, store.getAlign(),
                            AtomicOrdering::SequentiallyConsistent);
    store.eraseFromParent();
}

} // namespace

void lockStores(Function &entry, const Compilation &compilation)
{
    if (!compilation.machine.llvm->getTargetTriple().isRISCV32())
        return;
    // OpenCL C 1.x has no atomic store, and kernels release their locks by assignment.
    const Buffers locks = compilation.traits.may_wait ? findUpdated(entry) : Buffers();
    auto mayRelease = [&](StoreInst &store) {
        return !locks.empty() && any_of(origins(store.getPointerOperand()),
                                        [&](Value *buffer) { return locks.contains(buffer); });
    };
    for (Instruction &instruction : make_early_inc_range(instructions(entry)))
        if (auto *store = dyn_cast<StoreInst>(&instruction);
            store && writesWord(*store) && (store->isAtomic() || mayRelease(*store)))
            exchange(*store);
}

} // namespace socl
