// LLVM passes a long vector from one block to the next element by element, unless its length is a
// power of two. Sixteen pixels of three channels are such a vector, so they travel padded:
//
//     a:  v = load <48 x float>            a:  v = load <48 x float>;  p = v padded to 64
//     b:  store v                    ->    b:  store the first 48 of p
#include "compiler/backend/machine/passes.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace socl {
namespace {

unsigned lengthOf(const Value *vector)
{
    return cast<FixedVectorType>(vector->getType())->getNumElements();
}

Value *resize(Value *vector, unsigned length, BasicBlock::iterator before)
{
    const unsigned kept = std::min(length, lengthOf(vector));
    return IRBuilder<>(before->getParent(), before)
        .CreateShuffleVector(vector, createSequentialMask(0, kept, length - kept));
}

// Returns what stands for it from now on.
Instruction *padPhi(PHINode &phi)
{
    const unsigned length = bit_ceil(lengthOf(&phi));
    PHINode *padded = IRBuilder<>(&phi).CreatePHI(
        FixedVectorType::get(phi.getType()->getScalarType(), length), phi.getNumIncomingValues());
    for (BasicBlock *from : phi.blocks())
        padded->addIncoming(padded->getBasicBlockIndex(from) >= 0
                                ? padded->getIncomingValueForBlock(from)
                                : resize(phi.getIncomingValueForBlock(from), length,
                                         from->getTerminator()->getIterator()),
                            from);
    Value *cut = resize(padded, lengthOf(&phi), phi.getParent()->getFirstInsertionPt());
    phi.replaceAllUsesWith(cut);
    phi.eraseFromParent();
    return cast<Instruction>(cut);
}

void padForOtherBlocks(Instruction &value)
{
    Value *padded = nullptr;
    for (Use *use : SmallVector<Use *>(make_pointer_range(value.uses()))) {
        auto *user = cast<Instruction>(use->getUser());
        if (user->getParent() == value.getParent())
            continue;
        if (!padded)
            padded = resize(&value, bit_ceil(lengthOf(&value)), std::next(value.getIterator()));
        use->set(resize(padded, lengthOf(&value), user->getIterator()));
    }
}

} // namespace

void padLongVectors(Function &entry)
{
    constexpr unsigned longestInLanguage = 3;
    SmallVector<Instruction *> values;
    for (Instruction &value : instructions(entry))
        if (isa<FixedVectorType>(value.getType()) && lengthOf(&value) > longestInLanguage &&
            !isPowerOf2_32(lengthOf(&value)))
            values.push_back(&value);
    for (Instruction *&value : values)
        if (auto *phi = dyn_cast<PHINode>(value))
            value = padPhi(*phi);
    for (Instruction *value : values)
        padForOtherBlocks(*value);
}

} // namespace socl
