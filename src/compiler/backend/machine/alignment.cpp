// A buffer made with CL_MEM_USE_HOST_PTR is used where it lies, and applications pass memory that
// is aligned for floats as float4. So accesses to buffers claim no more than their elements need,
// which rules out the instructions that fault on a misaligned vector.
#include "compiler/backend/machine/passes.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace socl {

void distrustBufferAlignment(Function &function)
{
    // Eight bytes cannot be mistaken for the alignment of a vector register.
    auto capped = [](const Value *pointer, MaybeAlign align) {
        const unsigned space = pointer->getType()->getPointerAddressSpace();
        const bool ours = space == PrivateSpace || space == LocalSpace;
        return ours ? align.valueOrOne() : std::min(align.valueOrOne(), Align(8));
    };
    for (Instruction &instruction : instructions(function)) {
        if (auto *load = dyn_cast<LoadInst>(&instruction))
            load->setAlignment(capped(load->getPointerOperand(), load->getAlign()));
        if (auto *store = dyn_cast<StoreInst>(&instruction))
            store->setAlignment(capped(store->getPointerOperand(), store->getAlign()));
        if (auto *block = dyn_cast<MemIntrinsic>(&instruction))
            block->setDestAlignment(capped(block->getRawDest(), block->getDestAlign()));
        if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
            copy->setSourceAlignment(capped(copy->getRawSource(), copy->getSourceAlign()));
    }
}

} // namespace socl
