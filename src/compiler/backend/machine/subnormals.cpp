// Honours -cl-denorms-are-zero on x86, where subnormal operands can be a hundred times as slow:
// the entry point sets the flush-to-zero and denormals-are-zero modes for as long as it runs.
#include "compiler/backend/machine/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsX86.h>

using namespace llvm;

namespace socl {

void flushSubnormals(Function &entry, const Machine &machine)
{
    constexpr uint32_t flushingModes = 0x8040;
    if (!machine.x86)
        return;
    IRBuilder<> builder(&entry.getEntryBlock(), entry.getEntryBlock().begin());
    Type *word = builder.getInt32Ty();
    Value *saved = builder.CreateAlloca(word);
    Value *flushing = builder.CreateAlloca(word);
    builder.CreateIntrinsic(Intrinsic::x86_sse_stmxcsr, {}, saved);
    builder.CreateStore(builder.CreateOr(builder.CreateLoad(word, saved), flushingModes), flushing);
    builder.CreateIntrinsic(Intrinsic::x86_sse_ldmxcsr, {}, flushing);
    for (BasicBlock &block : entry) {
        if (!isa<ReturnInst>(block.getTerminator()))
            continue;
        builder.SetInsertPoint(block.getTerminator());
        builder.CreateIntrinsic(Intrinsic::x86_sse_ldmxcsr, {}, saved);
    }
}

} // namespace socl
