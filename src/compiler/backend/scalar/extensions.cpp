// LLVM turns a trip through `int` into a pair of shifts, whose stride would have to be tested at
// run time. Where the range of the ids shows that nothing wraps, the trip goes:
//
//     (long)(int)(get_global_id(0) + 1)   ->   get_global_id(0) + 1
#include "compiler/backend/scalar/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {

void foldExtensions(Function &item)
{
    constexpr unsigned intBits = 32;
    for (Instruction &extension : instructions(item)) {
        Value *id = nullptr;
        const APInt *shifted = nullptr;
        if (!extension.getType()->isIntegerTy(2 * intBits) ||
            !match(&extension,
                   m_AShr(m_Add(m_Shl(m_Value(id), m_SpecificInt(intBits)), m_APInt(shifted)),
                          m_SpecificInt(intBits))))
            continue;
        const APInt addend = shifted->ashr(intBits);
        if (computeConstantRange(id, true).add(addend).getMinSignedBits() <= intBits)
            extension.replaceAllUsesWith(
                IRBuilder<>(&extension).CreateAdd(id, ConstantInt::get(id->getType(), addend)));
    }
}

} // namespace socl
