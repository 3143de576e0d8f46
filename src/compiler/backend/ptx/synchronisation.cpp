// Barriers and orderings. LLVM's code for a GPU has only relaxed atomics, so the others get fences.
//
//     atomicrmw add ptr %p, 1 seq_cst   ->   membar.gl;  atom.add;  membar.gl
//
// A fence takes as long as a trip to memory. The atomic functions of OpenCL C 1.x promise no order,
// and get none, unless the kernel seems to wait on them. Then any load may be a poll, and must not
// be served from a multiprocessor's own cache, which other groups' stores never reach.
#include "compiler/backend/ptx/passes.hpp"
#include "compiler/waits.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace socl {
namespace {

// Returns the ordering that it had.
AtomicOrdering relax(Instruction &access)
{
    constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;
    auto exchange = [](auto &own) {
        const AtomicOrdering old = own.getOrdering();
        own.setOrdering(relaxed);
        return old;
    };
    if (auto *load = dyn_cast<LoadInst>(&access))
        return exchange(*load);
    if (auto *store = dyn_cast<StoreInst>(&access))
        return exchange(*store);
    if (auto *update = dyn_cast<AtomicRMWInst>(&access))
        return exchange(*update);
    auto &swap = cast<AtomicCmpXchgInst>(access);
    const AtomicOrdering old = swap.getMergedOrdering();
    swap.setSuccessOrdering(relaxed);
    swap.setFailureOrdering(relaxed);
    return old;
}

void lowerAtomic(Instruction &access, const socl_kernel_traits &traits)
{
    if (!isStrongerThanMonotonic(relax(access)) ||
        (access.getMetadata(unorderedMetadata) && !traits.may_wait))
        return;
    // Only the threads of one block can meet at an address in local memory.
    const Value *address = access.getOperand(isa<StoreInst>(access) ? 1 : 0);
    const bool isLocal = address->getType()->getPointerAddressSpace() == LocalSpace;
    for (Instruction *place : {&access, access.getNextNode()}) {
        IRBuilder<> builder(place);
        emitOrderingInstruction(builder, isLocal ? "membar.cta;" : "membar.gl;");
    }
}

// The kernel's own parameters are no buffers.
bool mayBeGlobal(const Value &pointer)
{
    return pointer.getType()->getPointerAddressSpace() != LocalSpace &&
           !isa<Argument, AllocaInst, GlobalVariable>(getUnderlyingObject(&pointer));
}

} // namespace

void emitOrderingInstruction(IRBuilderBase &builder, StringRef text)
{
    FunctionType *type = FunctionType::get(builder.getVoidTy(), false);
    CallInst *call = builder.CreateCall(InlineAsm::get(type, text, "~{memory}", true));
    call->setConvergent();
    call->setDoesNotThrow();
}

void lowerSynchronisation(Function &kernel, const socl_kernel_traits &traits)
{
    for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
        if (isBarrier(instruction) || isa<FenceInst>(instruction)) {
            IRBuilder<> builder(&instruction);
            emitOrderingInstruction(builder, isBarrier(instruction) ? "bar.sync 0;" : "membar.gl;");
            instruction.eraseFromParent();
        } else if (instruction.isAtomic()) {
            lowerAtomic(instruction, traits);
        } else if (auto *load = dyn_cast<LoadInst>(&instruction);
                   load && traits.may_wait && mayBeGlobal(*load->getPointerOperand())) {
            load->setVolatile(true);
        }
    }
}

} // namespace socl
