// The vectoriser marks the stores that should bypass the caches, but x86 can do that only at an
// aligned address. Rows start their vectors where one store is aligned, and usually all are.
//
//     store !nontemporal   ->   if (address % 64 == 0) store !nontemporal, else store
//
// No fence follows them. Another thread learns of a job's end only through a locked instruction,
// which drains the write-combining buffers too.
#include "compiler/backend/machine/passes.hpp"
#include "compiler/compatibility.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace socl {

void guardNonTemporalStores(Function &entry)
{
    constexpr uint64_t lineBytes = 64;
    SmallVector<StoreInst *> stores;
    for (Instruction &instruction : instructions(entry))
        if (auto *store = dyn_cast<StoreInst>(&instruction);
            store && store->getValueOperand()->getType()->isVectorTy() &&
            store->hasMetadata(LLVMContext::MD_nontemporal))
            stores.push_back(store);

    for (StoreInst *store : stores) {
        const uint64_t bytes =
            entry.getDataLayout().getTypeStoreSize(store->getValueOperand()->getType());
        const Align align(MinAlign(bytes, lineBytes));
        IRBuilder<> builder(store);
        Value *address = builder.CreatePtrToInt(store->getPointerOperand(), builder.getInt64Ty());
        Instruction *aligned = nullptr;
        Instruction *otherwise = nullptr;
        SplitBlockAndInsertIfThenElse(
            builder.CreateIsNull(builder.CreateAnd(address, align.value() - 1)),
            compatible::before(*store), &aligned, &otherwise);
        IRBuilder<>(aligned).Insert(cast<StoreInst>(store->clone()))->setAlignment(align);
        store->setMetadata(LLVMContext::MD_nontemporal, nullptr);
        store->moveBefore(*otherwise->getParent(), otherwise->getIterator());
    }
}

} // namespace socl
