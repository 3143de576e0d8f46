// Each step of a tree reduction leaves fewer work-items busy. Where constants say which, the others
// are not run at all, and vectors are as wide as what is left:
//
//     int t = 32 * get_local_id(1) + get_local_id(0);     a group of 32 x 8
//     if (t < 4) sums[t] += sums[t + 4];             ->   an extent of 4 x 1, without a guard
#include "compiler/backend/loops/extent.hpp"

#include "compiler/backend/loops/interior.hpp"

#include <llvm/ADT/Sequence.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned deepestGuard = 6; // operations

// The local ids from `begin` up to `end`.
struct Box {
    Extent begin, end;
};

ConstantRange idRange(const Argument &id, const Box &box)
{
    const unsigned bits = id.getType()->getIntegerBitWidth();
    const unsigned d = id.getArgNo() - LocalId;
    return {APInt(bits, box.begin[d]), APInt(bits, box.end[d])};
}

ConstantRange rangeOf(const Value &value, const Box &box, unsigned depth = 0)
{
    if (const auto *constant = dyn_cast<ConstantInt>(&value))
        return {constant->getValue()};
    if (const auto *id = dyn_cast<Argument>(&value);
        id && id->getArgNo() >= LocalId && id->getArgNo() < LocalId + 3)
        return idRange(*id, box);

    const unsigned bits = value.getType()->getIntegerBitWidth();
    const auto *operation = dyn_cast<Instruction>(&value);
    if (!operation || !isa<BinaryOperator, CastInst, ICmpInst, SelectInst>(operation) ||
        depth == deepestGuard || !operation->getOperand(0)->getType()->isIntegerTy())
        return ConstantRange::getFull(bits);
    auto operand = [&](unsigned i) { return rangeOf(*operation->getOperand(i), box, depth + 1); };
    const ConstantRange first = operand(0);
    if (const auto *conversion = dyn_cast<CastInst>(operation))
        return first.castOp(conversion->getOpcode(), bits);
    if (isa<SelectInst>(operation))
        return first.isSingleElement() ? operand(first.getSingleElement()->isOne() ? 1 : 2)
                                       : operand(1).unionWith(operand(2));
    const ConstantRange second = operand(1);
    const auto *test = dyn_cast<ICmpInst>(operation);
    if (!test)
        return first.binaryOp(cast<BinaryOperator>(operation)->getOpcode(), second);
    const bool holds = first.icmp(test->getPredicate(), second);
    return holds || first.icmp(test->getInversePredicate(), second) ? ConstantRange(APInt(1, holds))
                                                                    : ConstantRange::getFull(1);
}

// Lowers the extent as far as `condition` is sure to differ from `outcome` beyond it.
void restrict(Extent &extent, const Value &condition, bool outcome)
{
    for (unsigned d = 3; d-- > 0;) {
        auto mayPassFrom = [&](uint32_t id) {
            Box rest{{}, extent};
            rest.begin[d] = id;
            return rangeOf(condition, rest).contains(APInt(1, outcome));
        };
        const auto ids = seq<uint32_t>(1, extent[d]);
        extent[d] = 1 + (partition_point(ids, mayPassFrom) - ids.begin());
    }
}

} // namespace

bool narrowExtent(Region &region, const Compilation &compilation)
{
    Function &function = *region.function;
    if (!compilation.wholeGroups() || !compilation.knowsLocalSize())
        return false;
    const Extent whole = region.extent;
    forEachGuard(function, [&](BranchInst &branch, bool leadsOn) {
        restrict(region.extent, *branch.getCondition(), leadsOn);
    });
    if (region.extent == whole)
        return false;
    for (unsigned d = 0; d < 3; d++) {
        Argument *id = param(function, LocalId, d);
        if (region.extent[d] == 1)
            id->replaceAllUsesWith(Constant::getNullValue(id->getType()));
        id->addAttr(Attribute::get(function.getContext(), Attribute::Range,
                                   idRange(*id, {{}, region.extent})));
    }
    return true;
}

} // namespace socl
