// LLVM unrolls by any count that a pragma gives, so a few lines can ask for billions of
// instructions. Such a request becomes a plain wish, which LLVM grants within its own threshold.
//
//     #pragma unroll 1000000   ->   #pragma unroll
#include "compiler/backend/scalar/unroll_limit.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

constexpr uint64_t largestLoop = 16 << 10; // instructions, as in that threshold
constexpr StringLiteral wish = "llvm.loop.unroll.enable";

// Returns the most instructions that the loop will have.
uint64_t limit(Loop &loop, const LoopInfo &loops)
{
    uint64_t size = 0;
    for (Loop *inner : loop)
        size += limit(*inner, loops);
    for (const BasicBlock *block : loop.blocks())
        size += loops.getLoopFor(block) == &loop ? block->size() : 0;

    const auto count =
        static_cast<uint32_t>(getIntLoopAttribute(&loop, "llvm.loop.unroll.count", 1));
    if (getBooleanLoopAttribute(&loop, "llvm.loop.unroll.full") ||
        (count > 1 && size * count > largestLoop)) {
        LLVMContext &context = loop.getHeader()->getContext();
        loop.setLoopID(
            makePostTransformationMetadata(context, loop.getLoopID(), {"llvm.loop.unroll."},
                                           {MDNode::get(context, MDString::get(context, wish))}));
    }
    return getBooleanLoopAttribute(&loop, wish) ? std::max(size, largestLoop) : size * count;
}

} // namespace

void limitUnrolling(Function &item)
{
    const LoopInfo loops{DominatorTree(item)};
    for (Loop *loop : loops)
        limit(*loop, loops);
}

} // namespace socl
