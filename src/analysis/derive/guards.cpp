// Control flow as nodes.
//
// Strike the completed loop iterations from the path that a work-item has taken, and what remains
// runs forwards only, through the latest execution of each of its blocks. So the condition for
// reaching a block can ignore back edges, and speak of the current value of everything it names.
#include "analysis/derive/translator.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace llvm;

namespace socl::analysis {
namespace {

bool isReducible(PreparedKernel &kernel)
{
    ReversePostOrderTraversal<const Function *> order(&kernel.function);
    return !containsIrreducibleCFG<const BasicBlock *>(order, kernel.get<LoopAnalysis>());
}

LoopTest::Order orderOf(CmpInst::Predicate predicate)
{
    using Order = LoopTest::Order;
    if (predicate == CmpInst::ICMP_NE)
        return Order::Unequal;
    if (CmpInst::isStrictPredicate(predicate))
        return ICmpInst::isLT(predicate) ? Order::Below : Order::Above;
    return ICmpInst::isLE(predicate) ? Order::AtMost : Order::AtLeast;
}

} // namespace

Translator::Translator(PreparedKernel &prepared, Relations &result)
    : graph(result.nodes), reducible(isReducible(prepared)), kernel(prepared), relations(result),
      dominators(prepared.get<DominatorTreeAnalysis>()), loops(prepared.get<LoopAnalysis>()),
      evolution(prepared.get<ScalarEvolutionAnalysis>())
{
    for (const Loop *loop : loops.getLoopsInPreorder())
        loopNumbers.try_emplace(loop, loopNumbers.size());
    relations.loops.resize(loopNumbers.size());
}

uint64_t Translator::loopsAround(const BasicBlock *block) const
{
    uint64_t around = 0;
    for (const Loop *loop = loops.getLoopFor(block); loop; loop = loop->getParentLoop())
        around |= loopBit(loopNumbers.lookup(loop));
    return around;
}

NodeId Translator::counter(const Loop *loop)
{
    usedLoops.insert(loop);
    return graph.leaf(Op::Counter, 64, loopNumbers.lookup(loop), loopsAround(loop->getHeader()));
}

NodeId Translator::domain(BasicBlock *block)
{
    return reducible ? reach(&kernel.function.getEntryBlock(), block) : graph.truth(true);
}

// Whether every work-item at `from` goes on to `to`, within one iteration of the loops around it.
bool Translator::isInevitable(BasicBlock *from, BasicBlock *to) const
{
    SmallVector<BasicBlock *, 16> pending{from};
    SmallPtrSet<BasicBlock *, 16> seen{to};
    while (!pending.empty()) {
        BasicBlock *block = pending.pop_back_val();
        if (succ_empty(block))
            return false;
        for (BasicBlock *next : successors(block)) {
            if (loops.isLoopHeader(next) && loops.getLoopFor(next)->contains(from))
                return false;
            if (seen.insert(next).second)
                pending.push_back(next);
        }
    }
    return true;
}

// The condition for getting from `from` to `to`, which it dominates.
NodeId Translator::reach(BasicBlock *from, BasicBlock *to)
{
    if (from == to)
        return graph.truth(true);
    if (const auto found = reached.find({from, to}); found != reached.end())
        return found->second;
    if (nesting > maxNesting)
        return graph.unknown(1, loopsAround(to), false);
    const SaveAndRestore deeper(nesting, nesting + 1);

    // Step over the loops that lie before `to`, and over diamonds, without asking how they ran.
    const auto parentOf = [this](BasicBlock *block) {
        return dominators.getNode(block)->getIDom()->getBlock();
    };
    BasicBlock *equivalent = to;
    for (BasicBlock *block = to; block != from;) {
        block = parentOf(block);
        if (const Loop *loop = loops.getLoopFor(block); loop && !loop->contains(equivalent))
            continue;
        if (!isInevitable(block, equivalent))
            break;
        equivalent = block;
        if (reached.contains({from, equivalent}))
            break;
    }

    NodeId condition = 0;
    if (equivalent != to) {
        condition = reach(from, equivalent);
    } else {
        BasicBlock *parent = parentOf(to);
        NodeId onwards = graph.truth(false);
        for (BasicBlock *source : predecessors(to))
            if (!dominators.dominates(to, source))
                onwards = graph.either(onwards, follow(parent, source, to));
        condition = graph.both(reach(from, parent), onwards);
    }
    return reached[{from, to}] = condition;
}

// The condition for getting from `from` to `source`, and for then going to `target`.
NodeId Translator::follow(BasicBlock *from, BasicBlock *source, BasicBlock *target)
{
    const NodeId arrives = reach(from, source);
    return graph.both(arrives, branch(source, target));
}

NodeId Translator::branch(BasicBlock *source, BasicBlock *target)
{
    if (source->getUniqueSuccessor())
        return graph.truth(true);
    if (const auto *jump = dyn_cast<BranchInst>(source->getTerminator())) {
        const NodeId taken = value(jump->getCondition());
        return jump->getSuccessor(0) == target ? taken : graph.negate(taken);
    }
    const auto *table = dyn_cast<SwitchInst>(source->getTerminator());
    if (!table || table->getCondition()->getType()->getIntegerBitWidth() > 64)
        return graph.unknown(1, loopsAround(source), false);
    const bool isDefault = table->getDefaultDest() == target;
    NodeId listed = graph.truth(false);
    for (const auto &entry : table->cases())
        if ((entry.getCaseSuccessor() == target) != isDefault) {
            const NodeId key = value(table->getCondition());
            const NodeId label =
                graph.constant(entry.getCaseValue()->getSExtValue(), graph[key].bits);
            listed = graph.either(listed, graph.binary(Op::Equal, key, label));
        }
    return isDefault ? graph.negate(listed) : listed;
}

NodeId Translator::merge(PHINode &phi, Translate translate)
{
    BasicBlock *block = phi.getParent();
    if (!reducible)
        return unknown(&phi);

    // A value that a loop carries is known in the first iteration, and often there is no other:
    // `do x = mirror(x); while (outside(x));`
    if (loops.isLoopHeader(block)) {
        const Loop *loop = loops.getLoopFor(block);
        const uint32_t number = loopNumbers.lookup(loop);
        if (!loop->isLoopSimplifyForm() || number >= distinctLoops)
            return unknown(&phi);
        usedLoops.insert(loop);
        const NodeId first = translate(phi.getIncomingValueForBlock(loop->getLoopPreheader()));
        return graph.select(graph.leaf(Op::RunsOnce, 1, number, loopsAround(block)), first,
                            unknown(&phi, graph[first].indirect));
    }

    BasicBlock *parent = dominators.getNode(block)->getIDom()->getBlock();
    NodeId merged = translate(phi.getIncomingValue(0));
    for (unsigned i = 1; i < phi.getNumIncomingValues(); i++) {
        const NodeId condition = follow(parent, phi.getIncomingBlock(i), block);
        merged = graph.select(condition, translate(phi.getIncomingValue(i)), merged);
    }
    return merged;
}

// Adds the tests that follow from `condition == staysIf`. Returns false if they, and data, do not
// account for all of it.
bool Translator::addTests(const Loop &loop, Value *condition, bool staysIf)
{
    using namespace PatternMatch;
    Value *a = nullptr;
    Value *b = nullptr;
    if (match(condition, m_Not(m_Value(a))))
        return addTests(loop, a, !staysIf);
    if (staysIf ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
                : match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
        const bool first = addTests(loop, a, staysIf);
        return addTests(loop, b, staysIf) && first;
    }

    const bool byData = graph[value(condition)].indirect;
    const auto *compare = dyn_cast<ICmpInst>(condition);
    if (!compare || bitsOf(compare->getOperand(0)->getType()) > 64)
        return byData;
    auto predicate = staysIf ? compare->getPredicate() : compare->getInversePredicate();
    const SCEV *moving = evolution.getSCEV(compare->getOperand(0));
    const SCEV *limit = evolution.getSCEV(compare->getOperand(1));
    if (!evolution.isLoopInvariant(limit, &loop)) {
        std::swap(moving, limit);
        predicate = CmpInst::getSwappedPredicate(predicate);
    }
    if (moving->getType()->isPointerTy()) {
        if (CmpInst::isSigned(predicate) ||
            evolution.getPointerBase(moving) != evolution.getPointerBase(limit))
            return byData;
        moving = evolution.removePointerBase(moving);
        limit = evolution.removePointerBase(limit);
        predicate = ICmpInst::getSignedPredicate(predicate);
    }

    const bool signedLimit = !CmpInst::isUnsigned(predicate);
    bool signedStart = signedLimit;
    if (isa<SCEVSignExtendExpr, SCEVZeroExtendExpr>(moving)) {
        signedStart = isa<SCEVSignExtendExpr>(moving);
        moving = moving->operands().front();
    }
    const auto *induction = dyn_cast<SCEVAddRecExpr>(moving);
    if (!induction || induction->getLoop() != &loop || !induction->isAffine() ||
        predicate == CmpInst::ICMP_EQ || !evolution.isLoopInvariant(limit, &loop))
        return byData;
    relations.tests.push_back({expression(induction->getStart()),
                               expression(induction->getOperand(1)), expression(limit),
                               orderOf(predicate), signedLimit, signedStart});
    return true;
}

NodeId Translator::repeats(const Loop &loop)
{
    return follow(loop.getHeader(), loop.getLoopLatch(), loop.getHeader());
}

void Translator::describe(const Loop &loop)
{
    LoopBounds bounds{counter(&loop), graph.truth(true), endless, 0, 0, false};
    if (const auto *most =
            dyn_cast<SCEVConstant>(evolution.getConstantMaxBackedgeTakenCount(&loop)))
        bounds.maxRepeats = most->getAPInt().getLimitedValue(endless);

    bounds.firstTest = relations.tests.size();
    if (BasicBlock *latch = loop.getLoopLatch(); latch && reducible) {
        bounds.repeats = repeats(loop);
        bounds.counted = true;
        SmallVector<BasicBlock *, 4> exits;
        loop.getExitingBlocks(exits);
        for (BasicBlock *exit : exits) {
            const auto *jump = dyn_cast<BranchInst>(exit->getTerminator());
            bounds.counted &=
                jump && loops.getLoopFor(exit) == &loop && dominators.dominates(exit, latch) &&
                addTests(loop, jump->getCondition(), loop.contains(jump->getSuccessor(0)));
        }
    }
    bounds.testCount = relations.tests.size() - bounds.firstTest;
    relations.loops[loopNumbers.lookup(&loop)] = bounds;
}

void Translator::describeLoops()
{
    // Describing one loop can bring others into use.
    while (describedLoops < usedLoops.size())
        describe(*usedLoops[describedLoops++]);
}

} // namespace socl::analysis
