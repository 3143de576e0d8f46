// DPC++ rounds an awkward range up, and wraps the kernel in a grid-stride loop that carries its
// condition. This gives such a loop the usual test, by which stride_loops.hpp knows it.
//
//     i = id; go = id < n;                                        i = id;
//     while (go) { ...; go = i + s < n; i = go ? i + s : id; }  ->  while (i < n) { ...; i += s; }
#include "compiler/spirv/import.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {
namespace {

// The comparison that `go` has along each edge, if only their first operands differ.
SmallVector<ICmpInst *, 2> testsOf(const PHINode &go)
{
    SmallVector<ICmpInst *, 2> tests;
    for (Value *incoming : go.incoming_values()) {
        auto *test = dyn_cast<ICmpInst>(incoming);
        if (!test || (!tests.empty() && (test->getPredicate() != tests[0]->getPredicate() ||
                                         test->getOperand(1) != tests[0]->getOperand(1))))
            return {};
        tests.push_back(test);
    }
    return tests;
}

// Whether `variable` is what was compared, wherever the comparison held.
bool isTested(const PHINode &variable, const PHINode &go, ArrayRef<ICmpInst *> tests)
{
    return all_of(zip(go.blocks(), tests), [&](const auto &edge) {
        const auto &[block, test] = edge;
        const auto compared = m_Specific(test->getOperand(0));
        return match(variable.getIncomingValueForBlock(block),
                     m_CombineOr(compared, m_Select(m_Specific(test), compared, m_Value())));
    });
}

void restoreTest(BasicBlock &header, const DominatorTree &dominators)
{
    Value *condition = nullptr;
    BasicBlock *body = nullptr;
    if (!match(header.getTerminator(),
               m_Br(m_Value(condition), m_BasicBlock(body), m_BasicBlock())))
        return;
    auto *go = dyn_cast<PHINode>(condition);
    if (!go || go->getParent() != &header || !go->hasOneUse())
        return;
    const SmallVector<ICmpInst *, 2> tests = testsOf(*go);
    if (tests.empty())
        return;
    const BasicBlockEdge onward(&header, body);
    for (PHINode &variable : header.phis()) {
        if (!isTested(variable, *go, tests) || !all_of(variable.uses(), [&](const Use &use) {
                return dominators.dominates(onward, use);
            }))
            continue;
        for (const auto &[block, test] : zip(go->blocks(), tests))
            variable.setIncomingValueForBlock(block, test->getOperand(0));
        go->replaceAllUsesWith(
            IRBuilder<>(header.getTerminator())
                .CreateICmp(tests[0]->getPredicate(), &variable, tests[0]->getOperand(1)));
        go->eraseFromParent();
        return;
    }
}

} // namespace

void restoreLoopTests(Function &function)
{
    const DominatorTree dominators(function);
    for (BasicBlock &block : function)
        if (dominators.isReachableFromEntry(&block))
            restoreTest(block, dominators);
}

} // namespace socl
