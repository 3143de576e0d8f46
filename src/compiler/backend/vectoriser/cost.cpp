#include "compiler/backend/vectoriser/cost.hpp"

#include "compiler/backend/scalar/maths.hpp"
#include "compiler/backend/vectoriser/access.hpp"
#include "compiler/backend/vectoriser/widener.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/ProfDataUtils.h>

#include <cmath>

using namespace llvm;

namespace socl {
namespace {

constexpr double tripsPerLoop = 12;
constexpr double mathsCall = 40;
constexpr double division = 8;
constexpr double gatherPerLane = 3;
constexpr double scatterPerLane = 4;
constexpr double laneLoopPerLane = 5;
constexpr double unpredictableBranch = 8;
constexpr double loopBranch = 1.5;
// The share of the lanes that is busy in a divergent loop. One that gathers goes by the data's
// lengths, of which the longest grows with the lanes; its figure is for up to eight.
constexpr double busyShareInDivergentLoop = 0.75;
constexpr double busyShareInGatheringLoop = 0.5;
constexpr double busyShareBehindMatch = 0.25; // in a loop behind a test of data for equality
// A loop of one work-item that steps over its neighbours' data uses each cache line but once.
constexpr double stridedInLoop = 6;
constexpr double sureLead = 3;              // no misjudged gather or fixed shuffle outweighs this
constexpr unsigned realLatency = 4;         // cycles
constexpr unsigned longestHiddenChain = 80; // cycles

bool divides(const Instruction &instruction)
{
    return instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv;
}

// As is a maths function's call for huge arguments.
bool isCold(const BasicBlock &block)
{
    constexpr uint64_t sureOdds = 100;
    const BasicBlock *from = block.getSinglePredecessor();
    uint64_t odds[2] = {};
    if (!from || !isa<BranchInst>(from->getTerminator()) ||
        !extractBranchWeights(*from->getTerminator(), odds[0], odds[1]))
        return false;
    const bool side = from->getTerminator()->getSuccessor(1) == &block;
    return odds[side] * sureOdds < odds[!side];
}

// The test, if the block runs only where two integers are equal.
const ICmpInst *matchBefore(const BasicBlock &block)
{
    const BasicBlock *from = block.getSinglePredecessor();
    const auto *branch = from ? dyn_cast<BranchInst>(from->getTerminator()) : nullptr;
    const auto *test =
        branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
    return test && test->isEquality() &&
                   test->isTrueWhenEqual() == (branch->getSuccessor(0) == &block)
               ? test
               : nullptr;
}

// Scalar code jumps straight to one case of a switch, though here it has become a chain of tests.
// For a test or a case of such a chain, this gives the share of the work-items that run it.
double shareOfSwitch(const BasicBlock &block)
{
    constexpr ptrdiff_t leastCases = 4;
    auto isTest = [](const Value *value) {
        const auto *test = dyn_cast<ICmpInst>(value);
        return test && test->isEquality() && isa<ConstantInt>(test->getOperand(1));
    };
    const User *test = matchBefore(block);
    if (!test && block.size() == 2)
        test = &block.front();
    const ptrdiff_t cases = test && isTest(test) && isa<Instruction>(test->getOperand(0))
                                ? count_if(test->getOperand(0)->users(), isTest)
                                : 0;
    return cases < leastCases ? 1 : 1.0 / static_cast<double>(cases);
}

class Model {
public:
    Model(Function &region, unsigned lanes, const Compilation &compilation)
        : flow(region), shapes(flow, {compilation.variant.axis, lanes}), lanes(lanes),
          machine(compilation.machine), layout(region.getDataLayout())
    {
    }
    Estimate run();

private:
    double registersFor(Type *type, unsigned count) const;
    Shape addressShape(const Instruction &access) const;
    bool dependsOnData(const Value *value, unsigned depth) const;
    bool isGather(Instruction &instruction) const;
    double busyShare(const Loop &loop) const;
    double scalarCost(Instruction &instruction) const;
    double accessCost(Instruction &access) const;
    double vectorCost(Instruction &instruction) const;
    unsigned longestChain() const;
    unsigned pressure(ArrayRef<BasicBlock *> blocks) const;

    const Flow flow;
    const Shapes shapes;
    unsigned lanes;
    const Machine &machine;
    const DataLayout &layout;
};

double Model::registersFor(Type *type, unsigned count) const
{
    if (!type->isSized())
        return 1;
    return std::ceil(static_cast<double>(layout.getTypeSizeInBits(type) * count) /
                     machine.vectorBits);
}

// Private arrays have not been spread over the lanes yet; most will be interleaved.
Shape Model::addressShape(const Instruction &access) const
{
    const Value *pointer = getLoadStorePointerOperand(&access);
    const Value *base = pointer;
    while (const auto *step = dyn_cast<GetElementPtrInst>(base)) {
        if (!all_of(step->indices(), [&](const Use &i) { return shapes.of(i).isUniform(); }))
            break;
        base = step->getPointerOperand();
    }
    if (!isa<AllocaInst>(base))
        return shapes.of(pointer);
    Type *type = getLoadStoreType(const_cast<Instruction *>(&access));
    return {Shape::Exact, static_cast<int64_t>(layout.getTypeAllocSize(type))};
}

bool Model::dependsOnData(const Value *value, unsigned depth) const
{
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || shapes.of(value).hasStride())
        return false;
    return isa<LoadInst, PHINode>(instruction) || depth == 0 ||
           any_of(instruction->operands(), [&](Value *v) { return dependsOnData(v, depth - 1); });
}

bool Model::isGather(Instruction &instruction) const
{
    return isa<LoadInst>(instruction) &&
           classifyAccess(instruction, addressShape(instruction), machine) == AccessKind::Scattered;
}

// Whether the value comes from what the loop loads, as in a linked list or a look-up table.
bool followsLoads(const Value *value, const Loop &loop, SmallPtrSetImpl<const Value *> &seen)
{
    const auto *instruction = dyn_cast<Instruction>(value);
    return instruction && loop.contains(instruction) && seen.insert(value).second &&
           (isa<LoadInst>(instruction) ||
            any_of(instruction->operand_values(),
                   [&](const Value *v) { return followsLoads(v, loop, seen); }));
}

double Model::busyShare(const Loop &loop) const
{
    double share = 1;
    if (shapes.diverges(&loop)) {
        const bool gathers = any_of(loop.blocks(), [&](BasicBlock *block) {
            return any_of(*block, [&](Instruction &i) { return isGather(i); });
        });
        share = gathers ? busyShareInGatheringLoop * std::sqrt(8.0 / std::max(lanes, 8U))
                        : busyShareInDivergentLoop;
    }
    for (const BasicBlock *block = loop.getHeader(); block; block = flow.parent(block)) {
        const ICmpInst *match = matchBefore(*block);
        if (!match || shapes.of(match).isUniform())
            continue;
        const Shape left = shapes.of(match->getOperand(0));
        const Shape right = shapes.of(match->getOperand(1));
        const bool picksOne = left.hasStride() && right.hasStride() && left.stride != right.stride;
        share = std::min(share, picksOne ? 1.0 / lanes : busyShareBehindMatch);
    }
    return share;
}

double Model::scalarCost(Instruction &instruction) const
{
    // This will be hoisted out of the row.
    if (shapes.of(&instruction).isUniform() && !instruction.mayReadOrWriteMemory() &&
        !instruction.getType()->isVoidTy() && !flow.loops().getLoopFor(instruction.getParent()))
        return 0;
    if (isa<PHINode, CastInst, GetElementPtrInst>(instruction) ||
        (isa<BinaryOperator>(instruction) && shapes.of(&instruction).kind == Shape::Exact &&
         !instruction.isIntDivRem()))
        return 0.25;
    if (const Loop *loop = flow.loops().getLoopFor(instruction.getParent());
        loop && instruction.isTerminator() && loop->isLoopExiting(instruction.getParent()))
        return loopBranch;
    if (auto *branch = dyn_cast<BranchInst>(&instruction))
        return branch->isConditional() && dependsOnData(branch->getCondition(), 4)
                   ? unpredictableBranch
                   : 0.5;
    if (auto *call = dyn_cast<CallInst>(&instruction); call && isMaths(call->getCalledFunction()))
        return mathsCall;
    if (divides(instruction))
        return division;
    if (isa<LoadInst, StoreInst>(instruction)) {
        const Shape address = shapes.of(getLoadStorePointerOperand(&instruction));
        if (address.stride != 0 && std::abs(address.stride) <= 16 &&
            flow.loops().getLoopFor(instruction.getParent()))
            return stridedInLoop;
    }
    return registersFor(instruction.getType(), 1);
}

double Model::accessCost(Instruction &access) const
{
    Type *type = getLoadStoreType(&access);
    const Shape address = addressShape(access);
    switch (classifyAccess(access, address, machine)) {
    case AccessKind::Shared:
        return 2;
    case AccessKind::Span: {
        const auto step = static_cast<uint64_t>(std::abs(address.stride));
        const uint64_t bytes = layout.getTypeStoreSize(type);
        const double registers =
            std::ceil(static_cast<double>(std::max(step, bytes) * 8 * lanes) / machine.vectorBits);
        return step == bytes ? registers : 3 * registers;
    }
    case AccessKind::Scattered:
        return (isa<LoadInst>(access) ? gatherPerLane : scatterPerLane) * lanes;
    case AccessKind::LaneByLane:
        break;
    }
    return laneLoopPerLane * lanes;
}

// For all lanes together.
double Model::vectorCost(Instruction &instruction) const
{
    if (isa<LoadInst, StoreInst>(instruction) && !shapes.of(&instruction).hasStride())
        return accessCost(instruction);
    if (instruction.isTerminator())
        return 2;
    // The splat of a uniform value is the broadcast that a scalar would need too.
    if (shapes.of(&instruction).hasStride())
        return isa<InsertElementInst, ShuffleVectorInst>(instruction) ? 0 : scalarCost(instruction);
    if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
        if (update->use_empty() && shapes.of(update->getPointerOperand()).isUniform())
            return 8;

    Type *widest = instruction.getNumOperands() > 0 && isa<CastInst, CmpInst>(instruction)
                       ? instruction.getOperand(0)->getType()
                       : instruction.getType();
    const double registers =
        std::max(registersFor(widest, lanes), registersFor(instruction.getType(), lanes));
    auto *call = dyn_cast<CallInst>(&instruction);
    if (call && isMaths(call->getCalledFunction()))
        return mathsCall * registers;
    if (instruction.mayWriteToMemory() ||
        (call && !isTriviallyVectorizable(call->getIntrinsicID())))
        return (laneLoopPerLane + 1) * lanes;
    if (instruction.isIntDivRem() && instruction.getType()->getScalarSizeInBits() > 32)
        return (division + 2) * lanes * componentCount(instruction.getType());
    if (isa<ExtractElementInst>(instruction))
        return registersFor(instruction.getOperand(0)->getType(), lanes) *
               (isa<Constant>(instruction.getOperand(1)) ? 1 : 3);
    if (isa<InsertElementInst>(instruction))
        return instruction.hasOneUse() && isa<InsertElementInst>(instruction.user_back())
                   ? registers
                   : 2 * registers;
    return divides(instruction) ? division * registers : registers;
}

// Walks backwards through `blocks` as though they were one. What they use from outside is alive
// throughout.
unsigned Model::pressure(ArrayRef<BasicBlock *> blocks) const
{
    auto weight = [&](const Value *value) {
        return isa<Instruction>(value) && !shapes.of(value).hasStride() &&
                       !isa<GetElementPtrInst, CmpInst, AllocaInst>(value)
                   ? static_cast<unsigned>(registersFor(value->getType(), lanes))
                   : 0;
    };
    SmallPtrSet<const Value *, 32> live;
    unsigned now = 0;
    unsigned most = 0;
    for (const BasicBlock *block : reverse(blocks)) {
        for (const Instruction &instruction : reverse(*block)) {
            if (isa<PHINode>(instruction))
                continue;
            if (live.erase(&instruction))
                now -= weight(&instruction);
            for (const Value *operand : instruction.operands())
                if (live.insert(operand).second)
                    now += weight(operand);
            most = std::max(most, now);
        }
    }
    return most;
}

// In cycles, for one iteration of each loop.
unsigned Model::longestChain() const
{
    DenseMap<const Value *, unsigned> ready;
    unsigned longest = 0;
    for (const BasicBlock *block : flow.order()) {
        for (const Instruction &instruction : *block) {
            if (shapes.of(&instruction).hasStride())
                continue;
            unsigned cycle = 0;
            for (const Value *operand : instruction.operand_values())
                cycle = std::max(cycle, ready.lookup(operand));
            const bool computesReal = isa<BinaryOperator, CallInst>(instruction) &&
                                      instruction.getType()->isFPOrFPVectorTy();
            ready[&instruction] = cycle += computesReal ? realLatency : 1;
            longest = std::max(longest, cycle);
        }
    }
    return longest;
}

Estimate Model::run()
{
    Estimate result;
    bool spansInLoop = false;
    bool movesLanes = false;
    DenseMap<const Loop *, double> shares{{nullptr, 1}};
    for (const Loop *loop : flow.loops().getLoopsInPreorder())
        shares[loop] = std::min(busyShare(*loop), shares.lookup(loop->getParentLoop()));
    for (BasicBlock *block : flow.order()) {
        if (isCold(*block))
            continue;
        const double weight = std::pow(tripsPerLoop, flow.loops().getLoopDepth(block));
        const Loop *loop = flow.loops().getLoopFor(block);
        const double busy = lanes * shares.lookup(loop);
        const double taken = shapes.leader(block) == block ? shareOfSwitch(*block) : 1;
        const auto *branch = dyn_cast<BranchInst>(block->getTerminator());
        result.isGuess |= busy < lanes || (branch && branch->isConditional() &&
                                           dependsOnData(branch->getCondition(), 4));
        for (Instruction &instruction : *block) {
            movesLanes |=
                isGather(instruction) || isa<ExtractElementInst, ShuffleVectorInst>(instruction);
            result.hasSlowLoop |= loop && (isa<LoadInst>(instruction) || divides(instruction));
            if (loop && isa<LoadInst>(instruction)) {
                SmallPtrSet<const Value *, 16> seen;
                result.walksOwnRows |=
                    isGather(instruction) &&
                    (isa<AllocaInst>(getUnderlyingObject(instruction.getOperand(0))) ||
                     !followsLoads(instruction.getOperand(0), *loop, seen));
                spansInLoop |= classifyAccess(instruction, addressShape(instruction), machine) ==
                               AccessKind::Span;
            }
            result.scalar += weight * taken * scalarCost(instruction);
            result.vector += weight * vectorCost(instruction) / busy;
            if (!shapes.of(&instruction).hasStride())
                result.instructions +=
                    static_cast<unsigned>(registersFor(instruction.getType(), lanes));
            auto *call = dyn_cast<CallInst>(&instruction);
            result.callsLibrary |=
                call && isMaths(call->getCalledFunction()) && !shapes.of(call).isUniform();
        }
    }
    for (const Loop *loop : flow.loops().getLoopsInPreorder()) {
        result.hasLoop = true;
        result.leaps |= loop->isInnermost() && stridesOverGrid(loop, shapes);
        result.hasDivergentLoop |= shapes.diverges(loop);
        if (loop->isInnermost()) {
            // A divergent loop also keeps its results, and its mask if that needs a vector
            // register.
            const unsigned extra = !shapes.diverges(loop) ? 0 : machine.maskRegisters ? 1 : 2;
            result.registers = std::max(result.registers, pressure(loop->getBlocks()) + extra);
        }
    }
    result.isLatencyBound = !result.callsLibrary &&
                            longestChain() >= std::max(longestHiddenChain, result.instructions / 2);
    result.isGuess |= movesLanes && result.scalar < result.vector * sureLead;
    result.walksOwnRows &= !spansInLoop;
    if (!result.hasLoop)
        result.registers = pressure(flow.order());
    return result;
}

} // namespace

Estimate estimate(Function &region, unsigned lanes, const Compilation &compilation)
{
    return Model(region, lanes, compilation).run();
}

} // namespace socl
