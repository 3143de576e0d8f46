// A thread in a loop such as a sum waits for memory once in every iteration, since no load may pass
// the test that ends the loop. LLVM unrolls it at most twice, and a grid-stride loop not at all.
// But its tests do not depend on what it loads, and can be made ahead:
//
//     do { sum += a[i]; i += step; } while (i < n);
//
//     ->   while (i + step < n && i + 2 * step < n && ...) { sum += a[i]; sum += a[i + step]; ... }
//          and then the loop as it was
//
// Guards within the loop are tested ahead in the same way. Operations keep their order.
#include "compiler/backend/analyses/flow.hpp"
#include "compiler/backend/ptx/passes.hpp"
#include "compiler/loop_analyses.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

// A thread aims to have this many loads in flight, within these bounds on the copies.
constexpr unsigned wantedLoads = 64;
constexpr unsigned fewestCopies = 4;
constexpr unsigned mostCopies = 32;
constexpr unsigned longestIteration = 100; // instructions
constexpr unsigned longestShortLoop = 32;  // iterations: LLVM unrolls such a loop in full

// The way through one iteration that passes all guards and goes on.
class Trace {
public:
    explicit Trace(const Loop &loop) : loop(loop) {}
    bool find();
    void unroll(unsigned limit);

private:
    BasicBlock *usualSuccessor(BasicBlock &block) const;
    Value *incoming(const PHINode &phi) const;
    bool steers(Value *value);
    Value *copyOf(Value *value) const
    {
        return copies.contains(value) ? copies.lookup(value) : value;
    }
    Value *copyIteration(IRBuilder<> &tests, IRBuilder<> &body, Value *goesOn);
    void addUnrolledLoop(unsigned count);

    const Loop &loop;
    MapVector<BasicBlock *, BasicBlock *> successors; // from the header on
    SmallPtrSet<const Value *, 16> steering;          // what the tests are made of
    unsigned loads = 0;
    DenseMap<const Value *, Value *> copies; // in the iteration that is being copied
};

// Null at a choice between two pieces of work.
BasicBlock *Trace::usualSuccessor(BasicBlock &block) const
{
    const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
    if (!branch || branch->isUnconditional())
        return block.getSingleSuccessor();
    for (unsigned side = 0; side < 2; side++) {
        BasicBlock *taken = branch->getSuccessor(side);
        BasicBlock *other = branch->getSuccessor(1 - side);
        if (!loop.contains(other) ||
            (taken->getSinglePredecessor() && !other->getSinglePredecessor()))
            return loop.contains(taken) ? taken : other;
    }
    return nullptr;
}

Value *Trace::incoming(const PHINode &phi) const
{
    const auto edge =
        find_if(successors, [&](const auto &e) { return e.second == phi.getParent(); });
    return phi.getIncomingValueForBlock(edge->first);
}

// Whether `value` can be worked out ahead. If so, it will be.
bool Trace::steers(Value *value)
{
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !loop.contains(instruction) || !steering.insert(value).second)
        return true;
    if (const auto *phi = dyn_cast<PHINode>(instruction))
        return steers(incoming(*phi));
    return !instruction->mayReadFromMemory() && isSafeToSpeculativelyExecute(instruction) &&
           all_of(instruction->operands(), [&](Value *operand) { return steers(operand); });
}

bool Trace::find()
{
    unsigned length = 0;
    for (BasicBlock *block = loop.getHeader(); !successors.contains(block);) {
        for (const Instruction &instruction : *block) {
            const auto *call = dyn_cast<CallInst>(&instruction);
            if (instruction.mayHaveSideEffects() || (call && call->isConvergent()))
                return false;
            const auto *load = dyn_cast<LoadInst>(&instruction);
            loads += load && load->getPointerAddressSpace() == GlobalSpace;
            length++;
        }
        BasicBlock *next = usualSuccessor(*block);
        if (!next)
            return false;
        successors[block] = next;
        block = next;
    }
    return loads != 0 && length <= longestIteration && all_of(successors, [&](const auto &edge) {
               const auto *branch = cast<BranchInst>(edge.first->getTerminator());
               return branch->isUnconditional() || steers(branch->getCondition());
           });
}

// A test may be poison if one before it has failed. Returns whether all so far have passed.
Value *Trace::copyIteration(IRBuilder<> &tests, IRBuilder<> &body, Value *goesOn)
{
    for (const auto &[block, next] : successors) {
        for (Instruction &instruction : drop_end(*block)) {
            if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
                if (block != loop.getHeader())
                    copies[phi] = copyOf(incoming(*phi));
                continue;
            }
            Instruction *copy = instruction.clone();
            for (Use &operand : copy->operands())
                operand = copyOf(operand);
            copy->dropUBImplyingAttrsAndMetadata();
            copies[&instruction] = (steering.contains(&instruction) ? tests : body).Insert(copy);
        }
        const auto *branch = cast<BranchInst>(block->getTerminator());
        if (branch->isUnconditional())
            continue;
        Value *passes = tests.CreateFreeze(copyOf(branch->getCondition()));
        goesOn = tests.CreateAnd(next == branch->getSuccessor(0) ? passes : tests.CreateNot(passes),
                                 goesOn);
    }
    SmallVector<Value *> carried;
    for (const PHINode &phi : loop.getHeader()->phis())
        carried.push_back(copyOf(incoming(phi)));
    for (const auto [phi, value] : zip(loop.getHeader()->phis(), carried))
        copies[&phi] = value;
    return goesOn;
}

void Trace::addUnrolledLoop(unsigned count)
{
    BasicBlock *header = loop.getHeader();
    BasicBlock *before = loop.getLoopPredecessor();
    auto newBlock = [&] {
        return BasicBlock::Create(header->getContext(), "", header->getParent(), header);
    };
    IRBuilder<> tests(newBlock());
    IRBuilder<> body(newBlock());
    before->getTerminator()->replaceSuccessorWith(header, tests.GetInsertBlock());
    for (PHINode &phi : header->phis()) {
        const int entry = phi.getBasicBlockIndex(before);
        PHINode *start = tests.CreatePHI(phi.getType(), 2);
        start->addIncoming(phi.getIncomingValue(entry), before);
        phi.setIncomingValue(entry, start);
        phi.setIncomingBlock(entry, tests.GetInsertBlock());
        copies[&phi] = start;
    }

    Value *goesOn = tests.getTrue();
    for (unsigned n = count; n != 0; n--)
        goesOn = copyIteration(tests, body, goesOn);
    tests.CreateCondBr(goesOn, body.GetInsertBlock(), header);
    body.CreateBr(tests.GetInsertBlock());
    for (auto [phi, start] : zip(header->phis(), tests.GetInsertBlock()->phis()))
        start.addIncoming(copyOf(&phi), body.GetInsertBlock());
}

// A shorter loop takes most of what a long one leaves.
void Trace::unroll(unsigned limit)
{
    const unsigned count = std::clamp(wantedLoads / loads, fewestCopies, limit);
    addUnrolledLoop(count);
    if (count > 2 * fewestCopies)
        addUnrolledLoop(fewestCopies);
}

// Whether it steps by a constant, as a loop over a row does, and not by the size of the range.
bool hasPlainCount(const Loop &loop, ScalarEvolution &evolution)
{
    const SCEV *count = evolution.getBackedgeTakenCount(&loop);
    return !isa<SCEVCouldNotCompute>(count) && !SCEVExprContains(count, [](const SCEV *part) {
        const auto *quotient = dyn_cast<SCEVUDivExpr>(part);
        return quotient && !isa<SCEVConstant>(quotient->getRHS());
    });
}

} // namespace

void unrollLoadingLoops(Function &kernel)
{
    if (!normaliseFlow(kernel))
        return;
    LoopAnalyses analyses(kernel);
    ScalarEvolution &evolution = analyses.evolution;
    std::vector<std::pair<Trace, bool>> traces;
    for (const Loop *loop : analyses.loops.getLoopsInPreorder()) {
        if (!loop->isInnermost() || getBooleanLoopAttribute(loop, "llvm.loop.unroll.disable"))
            continue;
        const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
        if (Trace trace(*loop); (trips == 0 || trips > longestShortLoop) && trace.find())
            traces.emplace_back(std::move(trace), hasPlainCount(*loop, evolution));
    }
    for (auto &[trace, mayBeShort] : traces)
        trace.unroll(mayBeShort ? fewestCopies : mostCopies);
}

} // namespace socl
