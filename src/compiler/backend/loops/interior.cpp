// Guards and clamps compare something that is linear along the row with something that is fixed
// for it, so each has one outcome on an interval of the row:
//
//     if (x < 1 || x >= w - 1) return;              live and interior: 1 <= x < w - 1
//     out[x] = in[x - 1] + in[min(x + 2, w - 1)];   interior, moreover: x + 2 <= w - 1
//
// The interior body takes those outcomes for granted. A wrong guess at which outcome is the usual
// one only makes the interior small.
#include "compiler/backend/loops/interior.hpp"

#include "compiler/backend/loops/row_bounds.hpp"
#include "compiler/backend/vectoriser/widen.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/ProfDataUtils.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {
namespace {

// Constants up to this are taken for the width of a border, and larger ones for the end of the
// data.
constexpr int64_t widestBorder = 32;
constexpr unsigned deepestFlags = 8;

// Calls `visit` for each part of `condition` that must have a certain outcome if the whole has.
// A flag in a loop may be part of its own condition, so only `flagsLeft` of them are looked into.
void forEachConjunct(Value *condition, bool outcome, function_ref<void(ICmpInst &, bool)> visit,
                     unsigned flagsLeft = deepestFlags)
{
    Value *a = nullptr;
    Value *b = nullptr;
    if (outcome ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
                : match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
        forEachConjunct(a, outcome, visit, flagsLeft);
        forEachConjunct(b, outcome, visit, flagsLeft);
    } else if (match(condition, m_Not(m_Value(a)))) {
        forEachConjunct(a, !outcome, visit, flagsLeft);
    } else if (auto *comparison = dyn_cast<ICmpInst>(condition)) {
        visit(*comparison, outcome);
    } else if (auto *flag = dyn_cast<PHINode>(condition);
               flag && flagsLeft > 0 && flag->getNumIncomingValues() <= 4) {
        auto others = make_filter_range(flag->incoming_values(), [&](const Value *value) {
            return value != ConstantInt::getBool(flag->getType(), !outcome);
        });
        if (hasSingleElement(others) && !isa<PHINode>(*others.begin()))
            forEachConjunct(*others.begin(), outcome, visit, flagsLeft - 1);
    }
}

// min(x, y) < 1   ->   x < 1 || y < 1
void expandComparison(ICmpInst &test)
{
    for (unsigned side = 0; side < 2; side++) {
        auto *limit = dyn_cast<MinMaxIntrinsic>(test.getOperand(side));
        if (!limit || !limit->hasOneUse())
            continue;
        CmpInst::Predicate predicate = side == 0 ? test.getPredicate() : test.getSwappedPredicate();
        // LLVM writes `id < 1` as `id == 0`.
        if (test.isEquality() && match(test.getOperand(1), m_Zero()) &&
            isKnownNonNegative(limit, test.getDataLayout())) {
            predicate = predicate == CmpInst::ICMP_EQ ? CmpInst::ICMP_SLE : CmpInst::ICMP_SGT;
            predicate = limit->isSigned() ? predicate : ICmpInst::getUnsignedPredicate(predicate);
        }
        if (ICmpInst::isEquality(predicate) || limit->isSigned() != CmpInst::isSigned(predicate))
            continue;
        IRBuilder<> builder(&test);
        ICmpInst *halves[2];
        for (unsigned i = 0; i < 2; i++)
            halves[i] = builder.Insert(
                new ICmpInst(predicate, limit->getOperand(i), test.getOperand(1 - side)));
        const bool either = CmpInst::getStrictPredicate(predicate) == limit->getPredicate();
        test.replaceAllUsesWith(
            builder.CreateBinOp(either ? Instruction::Or : Instruction::And, halves[0], halves[1]));
        test.eraseFromParent();
        limit->eraseFromParent();
        for (ICmpInst *half : halves)
            expandComparison(*half);
        return;
    }
}

bool isBelow(CmpInst::Predicate predicate)
{
    return ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
}

class Finder {
public:
    Finder(Function &body, unsigned axis, unsigned alignedLanes)
        : body(body), bounds(body, axis), alignedLanes(alignedLanes), longRows(alignedLanes > 1)
    {
    }
    Interior run();

private:
    void findLiveRange();
    void findExpectedOutcomes();
    bool isBorderWidth(Value *fixed);
    std::optional<bool> usualOutcome(ICmpInst &test, const Comparison &comparison);
    Value *assumeTest(ICmpInst &test);
    Value *assumeUnclamped(MinMaxIntrinsic &limit);
    Value *assume(Instruction &instruction);

    Function &body;
    RowBounds bounds;
    unsigned alignedLanes;
    bool longRows; // they repay more work on their bounds
    DenseMap<ICmpInst *, bool> leadsToWork;
    SmallPtrSet<ICmpInst *, 8> required; // guards that are fixed for the whole row
};

// This must come before anything is assumed, since it speaks for the whole row.
void Finder::findLiveRange()
{
    forEachGuard(body, [&](BranchInst &branch, bool leadsOn) {
        forEachConjunct(branch.getCondition(), leadsOn, [&](ICmpInst &test, bool outcome) {
            leadsToWork[&test] = outcome;
            if (longRows && bounds.require(&test, outcome))
                required.insert(&test);
            const auto comparison =
                bounds.compare(outcome ? test.getPredicate() : test.getInversePredicate(),
                               test.getOperand(0), test.getOperand(1));
            if (comparison && comparison->predicate != CmpInst::ICMP_NE)
                bounds.restrict(LiveBegin, *comparison);
            else if (comparison && longRows)
                bounds.skipFirstIfEqual(*comparison);
        });
    });
}

// The guards of a fused kernel's members stand before only some of its work.
void Finder::findExpectedOutcomes()
{
    constexpr uint64_t sureOdds = 100;
    for (Instruction &instruction : instructions(body)) {
        uint64_t ifTrue = 0;
        uint64_t ifFalse = 0;
        if (!isa<BranchInst, SelectInst>(instruction) ||
            !extractBranchWeights(instruction, ifTrue, ifFalse) ||
            std::max(ifTrue, ifFalse) < sureOdds * std::min(ifTrue, ifFalse))
            continue;
        Value *condition = isa<BranchInst>(instruction)
                               ? cast<BranchInst>(instruction).getCondition()
                               : instruction.getOperand(0);
        forEachConjunct(condition, ifTrue > ifFalse, [&](ICmpInst &test, bool outcome) {
            const bool isRare = test.isEquality() && outcome == test.isTrueWhenEqual();
            if (!isRare && leadsToWork.try_emplace(&test, outcome).second && longRows &&
                bounds.expect(&test, outcome))
                required.insert(&test);
        });
    }
}

// Whether what a position is compared with is more likely a short distance than the data's end.
bool Finder::isBorderWidth(Value *fixed)
{
    if (const auto *constant = dyn_cast<ConstantInt>(fixed))
        return constant->getSExtValue() <= widestBorder;
    // `if (t >= step)`, in a loop with barriers.
    if (const auto *load = dyn_cast<LoadInst>(fixed))
        return getUnderlyingObject(load->getPointerOperand()) == param(body, PreviousState);
    // A radius, as in `width - radius`.
    return isa<Argument>(fixed) && any_of(fixed->users(), [&](User *user) {
               Value *extent = nullptr;
               return match(user, m_Sub(m_Value(extent), m_Specific(fixed))) &&
                      isa<Argument>(extent);
           });
}

// Whether the moving side is usually the lesser. Empty if no long run of the row has one outcome.
std::optional<bool> Finder::usualOutcome(ICmpInst &test, const Comparison &comparison)
{
    if (const auto found = leadsToWork.find(&test); found != leadsToWork.end()) {
        if (!test.isEquality())
            return found->second == isBelow(comparison.predicate);
        if (found->second == (comparison.predicate == CmpInst::ICMP_EQ))
            return std::nullopt;
    }
    return !isBorderWidth(test.getOperand(comparison.swapped ? 0 : 1));
}

Value *Finder::assumeTest(ICmpInst &test)
{
    if (required.contains(&test))
        return ConstantInt::getBool(test.getType(), leadsToWork.lookup(&test));
    auto comparison = bounds.compare(test.getPredicate(), test.getOperand(0), test.getOperand(1));
    const std::optional<bool> less = comparison ? usualOutcome(test, *comparison) : std::nullopt;
    if (!comparison || !less)
        return nullptr;
    CmpInst::Predicate &predicate = comparison->predicate;
    bool outcome = predicate == CmpInst::ICMP_NE;
    if (test.isEquality()) {
        predicate = *less ? CmpInst::ICMP_SLT : CmpInst::ICMP_SGT;
    } else {
        outcome = *less == isBelow(predicate);
        predicate = outcome ? predicate : CmpInst::getInversePredicate(predicate);
    }
    bounds.restrict(InteriorBegin, *comparison);
    return ConstantInt::getBool(test.getType(), outcome);
}

Value *Finder::assumeUnclamped(MinMaxIntrinsic &limit)
{
    const CmpInst::Predicate predicate = CmpInst::getNonStrictPredicate(limit.getPredicate());
    auto comparison = bounds.compare(predicate, limit.getLHS(), limit.getRHS());
    if (!comparison)
        return nullptr;
    // min(x, 3) is a distance from the border, and not a clamp.
    if (isa<Constant>(comparison->fixed) && isBorderWidth(comparison->fixed) == isBelow(predicate))
        return nullptr;
    comparison->predicate = predicate;
    bounds.restrict(InteriorBegin, *comparison);
    return limit.getOperand(comparison->swapped ? 1 : 0);
}

// What `instruction` amounts to in the interior, or null if it is no border case.
Value *Finder::assume(Instruction &instruction)
{
    if (auto *test = dyn_cast<ICmpInst>(&instruction))
        return assumeTest(*test);
    if (auto *limit = dyn_cast<MinMaxIntrinsic>(&instruction))
        return assumeUnclamped(*limit);
    Value *operand = nullptr;
    if (match(&instruction, m_Intrinsic<Intrinsic::abs>(m_Value(operand)))) {
        Value *zero = Constant::getNullValue(operand->getType());
        const auto comparison = bounds.compare(CmpInst::ICMP_SGE, operand, zero);
        if (!comparison)
            return nullptr;
        bounds.restrict(InteriorBegin, *comparison);
        return operand;
    }
    // Choices that have just been decided, so that what follows them is linear too.
    return isa<SelectInst>(instruction) ? simplifyInstruction(&instruction, body.getDataLayout())
                                        : nullptr;
}

Interior Finder::run()
{
    for (Instruction &instruction : make_early_inc_range(instructions(body)))
        if (auto *test = dyn_cast<ICmpInst>(&instruction))
            expandComparison(*test);
    Interior interior;
    findLiveRange();
    interior.wanders = bounds.readsState();
    findExpectedOutcomes();
    bounds.forgetFailures();

    bool aligned = !longRows;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&body)) {
        for (Instruction &instruction : *block) {
            if (Value *value = assume(instruction)) {
                instruction.replaceAllUsesWith(value);
                interior.body = &body;
            } else if (auto *store = dyn_cast<StoreInst>(&instruction); store && !aligned) {
                aligned = bounds.alignTo(*store, alignedLanes);
            }
        }
    }
    interior.bounds = bounds.finish();
    if (!interior.bounds)
        interior.body = nullptr;
    return interior;
}

} // namespace

void forEachGuard(Function &body, function_ref<void(BranchInst &, bool)> visit)
{
    const DominatorTree tree(body);
    BasicBlock *work = nullptr;
    for (BasicBlock &block : body) {
        if (any_of(block, hasOwnEffect))
            work = work ? tree.findNearestCommonDominator(work, &block) : &block;
    }
    for (const DomTreeNode *node = work ? tree[work] : nullptr; node; node = node->getIDom()) {
        BasicBlock *from = node->getBlock()->getSinglePredecessor();
        auto *branch = from ? dyn_cast<BranchInst>(from->getTerminator()) : nullptr;
        if (branch && branch->isConditional())
            visit(*branch, branch->getSuccessor(0) == node->getBlock());
    }
}

void expectGuardsToPass(Function &item)
{
    MDBuilder weights(item.getContext());
    forEachGuard(item, [&](BranchInst &branch, bool leadsOn) {
        branch.setMetadata(LLVMContext::MD_prof, leadsOn ? weights.createLikelyBranchWeights()
                                                         : weights.createUnlikelyBranchWeights());
    });
}

Interior findInterior(Function &region, unsigned axis, unsigned alignedLanes)
{
    return Finder(duplicate(region), axis, alignedLanes).run();
}

} // namespace socl
