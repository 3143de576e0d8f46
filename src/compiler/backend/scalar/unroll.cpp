// Chooses loops to unroll, among those of which the kernel's author has said nothing.
//
// One that keeps a small private array out of registers is worth far more code than LLVM's own
// threshold allows:
//
//     uint w[16];  for (t = 0; t < 80; t++) w[t & 15] = ...   ->   16 variables, and no loop
//
// So is a short walk over a clamped neighbourhood, since the interior of a row can drop only those
// clamps that stand outside loops.
//
// An in-order core neither hides the branch of an innermost loop nor overlaps its iterations, so
// there the body is repeated as often as fits a budget.
#include "compiler/backend/scalar/unroll.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace socl {
namespace {

constexpr uint64_t largestArray = 512;        // bytes
constexpr uint64_t largestLoop = 6000;        // instructions, before the copies are simplified
constexpr uint64_t largestClampingLoop = 600; // likewise
constexpr unsigned deepestSubscript = 6;      // instructions
constexpr unsigned mostRepeats = 8;

// Whether `value` is made of loop counters and constants. Sets `moves` if one is that of `loop`.
bool isCounted(const Value *value, const Loop &loop, ScalarEvolution &evolution, bool &moves,
               unsigned depth)
{
    if (const auto *phi = dyn_cast<PHINode>(value)) {
        moves |= phi->getParent() == loop.getHeader();
        return phi->getType()->isIntegerTy() &&
               isa<SCEVAddRecExpr>(evolution.getSCEV(const_cast<PHINode *>(phi)));
    }
    if (!isa<BinaryOperator, CastInst, GetElementPtrInst>(value))
        return isa<Constant, AllocaInst>(value);
    return depth > 0 && all_of(cast<User>(value)->operands(), [&](const Value *operand) {
               return isCounted(operand, loop, evolution, moves, depth - 1);
           });
}

// Whether the loop walks a small array, and reaches it in no other way, which would keep it in
// memory.
bool walksSmallArray(const Loop &loop, ScalarEvolution &evolution)
{
    SmallPtrSet<const AllocaInst *, 4> walked;
    SmallPtrSet<const AllocaInst *, 4> indexed;
    for (const BasicBlock *block : loop.blocks()) {
        for (const Instruction &instruction : *block) {
            const Value *pointer = getLoadStorePointerOperand(&instruction);
            const auto *array =
                pointer ? dyn_cast<AllocaInst>(getUnderlyingObject(pointer)) : nullptr;
            bool moves = false;
            if (array && !isCounted(pointer, loop, evolution, moves, deepestSubscript))
                indexed.insert(array);
            else if (array && moves)
                walked.insert(array);
        }
    }
    return any_of(walked, [&](const AllocaInst *array) {
        return !indexed.contains(array) &&
               array->getAllocationSize(array->getDataLayout()).value_or(TypeSize::getFixed(0)) <=
                   largestArray;
    });
}

bool clampsItsCounter(const Loop &loop, ScalarEvolution &evolution)
{
    return any_of(loop.blocks(), [&](BasicBlock *block) {
        return any_of(*block, [&](Instruction &clamp) {
            return isa<MinMaxIntrinsic>(clamp) && clamp.getType()->isIntegerTy() &&
                   evolution.hasComputableLoopEvolution(evolution.getSCEV(&clamp), &loop);
        });
    });
}

// Returns the size that the loop will have.
uint64_t mark(Loop &loop, const LoopInfo &loops, ScalarEvolution &evolution, bool hasVectors)
{
    uint64_t size = 0;
    for (Loop *inner : loop)
        size += mark(*inner, loops, evolution, hasVectors);
    for (const BasicBlock *block : loop.blocks())
        size += loops.getLoopFor(block) == &loop ? block->size() : 0;
    const uint64_t unrolled = size * evolution.getSmallConstantTripCount(&loop);
    if (unrolled == 0 || hasUnrollHint(loop))
        return size;
    const bool pays =
        (unrolled <= largestLoop && walksSmallArray(loop, evolution)) ||
        (hasVectors && unrolled <= largestClampingLoop && clampsItsCounter(loop, evolution));
    if (!pays)
        return size;
    addStringMetadataToLoop(&loop, "llvm.loop.unroll.count",
                            evolution.getSmallConstantTripCount(&loop));
    return unrolled;
}

// 1 if more copies would save little: the exit tests would stay, or a call would dwarf them.
unsigned chooseRepeats(const Loop &loop, ScalarEvolution &evolution, unsigned budget)
{
    if (!loop.getExitingBlock() || !evolution.hasLoopInvariantBackedgeTakenCount(&loop))
        return 1;
    unsigned size = 0;
    for (const BasicBlock *block : loop.blocks()) {
        size += block->size();
        if (any_of(*block, [](const Instruction &i) { return i.getType()->isDoubleTy(); }))
            return 1;
    }
    const unsigned room = budget / std::max(size, 1U);
    const unsigned trips = evolution.getSmallConstantTripCount(&loop);
    if (trips != 0 && trips <= room)
        return trips;
    const unsigned most = evolution.getSmallConstantMaxTripCount(&loop);
    return bit_floor(std::min({room, mostRepeats, most ? most / 2 : mostRepeats}));
}

} // namespace

bool hasUnrollHint(const Loop &loop)
{
    return hasUnrollTransformation(&loop) != TM_Unspecified;
}

bool settleUnrollHints(LoopInfo &loops, ScalarEvolution &evolution)
{
    constexpr StringLiteral wish = "llvm.loop.unroll.enable";
    bool asked = false;
    for (Loop *loop : loops.getLoopsInPreorder()) {
        if (getBooleanLoopAttribute(loop, wish) && evolution.getSmallConstantTripCount(loop) == 0)
            loop->setLoopID(makePostTransformationMetadata(loop->getHeader()->getContext(),
                                                           loop->getLoopID(), {wish}, {}));
        asked |= hasUnrollTransformation(loop) == TM_ForcedByUser;
    }
    return asked;
}

void markInnermostLoops(LoopInfo &loops, ScalarEvolution &evolution, unsigned budget)
{
    for (Loop *loop : loops.getLoopsInPreorder()) {
        if (!loop->isInnermost() || hasUnrollHint(*loop))
            continue;
        if (const unsigned repeats = chooseRepeats(*loop, evolution, budget); repeats > 1)
            addStringMetadataToLoop(loop, "llvm.loop.unroll.count", repeats);
    }
}

void markLoopsOfKnownLength(LoopInfo &loops, ScalarEvolution &evolution, bool hasVectors)
{
    for (Loop *loop : loops)
        mark(*loop, loops, evolution, hasVectors);
}

} // namespace socl
