// Many kernels put their global id together themselves. Once it is recognised, such a kernel no
// longer sees where groups end, and its rows can span the tile.
//
//     get_group_id(0) * get_local_size(0) + get_local_id(0)   ->   get_global_id(0) - offset
//     get_group_id(0), in groups that are one work-item wide  ->   the same
#include "compiler/backend/scalar/positions.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {
namespace {

constexpr unsigned deepestSum = 2;

void collectTerms(Value *sum, SmallVectorImpl<Value *> &terms, unsigned depth)
{
    Value *a = nullptr;
    Value *b = nullptr;
    if (depth == 0 || !match(sum, m_AddLike(m_Value(a), m_Value(b)))) {
        terms.push_back(sum);
        return;
    }
    collectTerms(a, terms, depth - 1);
    collectTerms(b, terms, depth - 1);
}

bool isGroupOrigin(Value *term, const Function &item, const socl_variant &variant)
{
    const auto group = m_TruncOrSelf(m_Specific(param(item, GroupId, variant.axis)));
    const auto width = m_TruncOrSelf(m_Specific(param(item, LocalSize, variant.axis)));
    const uint32_t size = variant.local_size[variant.axis];
    if (size == 0)
        return match(term, m_TruncOrSelf(m_c_Mul(group, width)));
    return isPowerOf2_32(size)
               ? match(term, m_TruncOrSelf(m_Shl(group, m_SpecificInt(Log2_32(size)))))
               : match(term, m_TruncOrSelf(m_Mul(group, m_SpecificInt(size))));
}

} // namespace

void recogniseGlobalIds(Function &item, const socl_variant &variant)
{
    if (variant.local_size[variant.axis] == 1) {
        IRBuilder<> builder(&item.getEntryBlock().front());
        param(item, GroupId, variant.axis)
            ->replaceAllUsesWith(builder.CreateNUWSub(param(item, GlobalId, variant.axis),
                                                      param(item, GlobalOffset, variant.axis)));
        return;
    }
    SmallVector<WeakTrackingVH> replaced;
    for (Instruction &sum : instructions(item)) {
        SmallVector<Value *, 4> terms;
        collectTerms(&sum, terms, deepestSum);
        Value **origin =
            find_if(terms, [&](Value *term) { return isGroupOrigin(term, item, variant); });
        Value **local = find_if(terms, [&](Value *term) {
            return match(term, m_TruncOrSelf(m_Specific(param(item, LocalId, variant.axis))));
        });
        if (origin == terms.end() || local == terms.end())
            continue;
        IRBuilder<> builder(&sum);
        Value *total =
            builder.CreateTrunc(builder.CreateNUWSub(param(item, GlobalId, variant.axis),
                                                     param(item, GlobalOffset, variant.axis)),
                                sum.getType());
        for (Value *&term : terms)
            if (&term != origin && &term != local)
                total = builder.CreateAdd(total, term);
        sum.replaceAllUsesWith(total);
        replaced.emplace_back(&sum);
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

} // namespace socl
