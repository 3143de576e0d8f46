// LLVM 19 turns a load of 16 bytes into one of four words, whatever its alignment, and a GPU faults
// on that. So such a load becomes two, which LLVM then splits as far as it must.
//
//     load <16 x i8>, ptr %p, align 1   ->   load <8 x i8>, ptr %p;  load <8 x i8>, ptr %p + 8
#include "compiler/backend/ptx/passes.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace socl {

void splitUnalignedLoads(Function &kernel)
{
    constexpr unsigned bytes = 16;
    Type *byte = Type::getInt8Ty(kernel.getContext());
    for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
        auto *load = dyn_cast<LoadInst>(&instruction);
        if (!load || load->getType() != FixedVectorType::get(byte, bytes) ||
            load->getAlign() >= bytes)
            continue;
        IRBuilder<> builder(load);
        auto loadHalf = [&](unsigned offset) -> Value * {
            return builder.CreateAlignedLoad(
                FixedVectorType::get(byte, bytes / 2),
                builder.CreateConstGEP1_32(byte, load->getPointerOperand(), offset),
                load->getAlign(), load->isVolatile());
        };
        load->replaceAllUsesWith(concatenateVectors(builder, {loadHalf(0), loadHalf(bytes / 2)}));
        load->eraseFromParent();
    }
}

} // namespace socl
