// Takes one iteration of a member whose work-items each go down a few rows:
//
//     for (y = 4 * id, i = y * step; y < min(rows, 4 * id + 4); y++, i += step)
//         out[i] = in[i];
//
//     ->   if (k < min(rows, 4 * id + 4) - 4 * id)
//              out[(4 * id + k) * step] = in[(4 * id + k) * step];
//
// The recipe says that the work-item touches neighbouring rows of each cell's buffer, and nothing
// else there. If every iteration may make all accesses, and moves them on by the buffer's pitch,
// then iteration k has row k to itself.
#include "compiler/fusion/rows.hpp"

#include "compiler/backend/item.hpp"
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/fusion/cells.hpp"
#include "compiler/loop_analyses.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace socl {
namespace {

class RowLoop : LoopAnalyses {
public:
    explicit RowLoop(Function &item) : LoopAnalyses(item), item(item) {}
    bool find();
    // Of the accesses through a buffer argument, which together span `bytes`.
    const SCEV *stepOf(Argument &buffer, int64_t bytes);
    void runOnce();

private:
    bool followsCounters(const Value *value, SmallPtrSetImpl<const Value *> &seen) const;
    bool suits(const Instruction &instruction) const;

    Function &item;
    Loop *loop = nullptr;
};

bool RowLoop::followsCounters(const Value *value, SmallPtrSetImpl<const Value *> &seen) const
{
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || isa<LoadInst>(value) || !loop->contains(instruction) ||
        !seen.insert(value).second)
        return false;
    return (isa<PHINode>(value) && instruction->getParent() == loop->getHeader()) ||
           any_of(instruction->operand_values(),
                  [&](const Value *operand) { return followsCounters(operand, seen); });
}

bool RowLoop::suits(const Instruction &instruction) const
{
    if (!loop->contains(&instruction))
        return !instruction.mayWriteToMemory() && !isa<AllocaInst>(instruction);
    SmallPtrSet<const Value *, 16> seen;
    if (instruction.isTerminator())
        return instruction.getParent() == loop->getLoopLatch() ||
               !followsCounters(&instruction, seen);
    return all_of(instruction.users(),
                  [&](const User *user) { return loop->contains(cast<Instruction>(user)); });
}

bool RowLoop::find()
{
    if (!hasSingleElement(loops))
        return false;
    loop = *loops.begin();
    simplifyLoop(loop, &dominators, &loops, &evolution, &assumptions, nullptr, false);
    auto counts = [&](PHINode &phi) {
        const auto *counter = phi.getType()->isIntegerTy()
                                  ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(&phi))
                                  : nullptr;
        return counter && counter->isAffine() && counter->getLoop() == loop;
    };
    return hasSingleElement(loops) && loop->isOutermost() && loop->isLoopSimplifyForm() &&
           loop->getExitingBlock() == loop->getLoopLatch() && loop->getExitBlock() &&
           evolution.hasLoopInvariantBackedgeTakenCount(loop) &&
           all_of(loop->getHeader()->phis(), counts) &&
           all_of(instructions(item), [&](const Instruction &i) { return suits(i); });
}

const SCEV *RowLoop::stepOf(Argument &buffer, int64_t bytes)
{
    const auto accesses = findPlainAccesses(buffer);
    const auto run = accesses && !accesses->empty() ? findRun(*accesses, buffer) : std::nullopt;
    if (!run || run->bytes != bytes ||
        !all_of(*accesses, [&](const Instruction *access) { return loop->contains(access); }))
        return nullptr;
    const SCEV *step = nullptr;
    for (const auto &[index, extension, scale] : run->address.terms) {
        const SCEV *term = evolution.getSCEV(const_cast<Value *>(index));
        if (evolution.isLoopInvariant(term, loop))
            continue;
        const auto *counter = dyn_cast<SCEVAddRecExpr>(term);
        if (step || !counter || !counter->isAffine() || counter->getLoop() != loop)
            return nullptr;
        step = evolution.getMulExpr(counter->getStepRecurrence(evolution),
                                    evolution.getConstant(term->getType(), scale, true));
    }
    return step;
}

void RowLoop::runOnce()
{
    BasicBlock *before = loop->getLoopPreheader();
    BasicBlock *header = loop->getHeader();
    BasicBlock *latch = loop->getLoopLatch();
    BasicBlock *exit = loop->getExitBlock();
    Instruction *entry = before->getTerminator();
    const SCEV *row = evolution.getSCEV(param(item, ItemIndex));
    const SCEV *lastRow = evolution.getBackedgeTakenCount(loop);
    SmallVector<std::pair<PHINode *, Value *>> values;
    IRBuilder<> builder(entry);
    Value *isInside = nullptr;
    {
        SCEVExpander expander = compatible::newExpander(evolution, item);
        auto expand = [&](const SCEV *expression) {
            return expander.expandCodeFor(expression, expression->getType(), entry);
        };
        for (PHINode &phi : header->phis()) {
            Value *step =
                expand(cast<SCEVAddRecExpr>(evolution.getSCEV(&phi))->getStepRecurrence(evolution));
            Value *steps = expand(evolution.getTruncateOrZeroExtend(row, phi.getType()));
            values.emplace_back(&phi, builder.CreateAdd(phi.getIncomingValueForBlock(before),
                                                        builder.CreateMul(steps, step)));
        }
        isInside = builder.CreateICmpULE(
            expand(evolution.getTruncateOrZeroExtend(row, lastRow->getType())), expand(lastRow));
    }
    for (auto [phi, value] : values) {
        phi->replaceAllUsesWith(value);
        phi->eraseFromParent();
    }
    for (PHINode &phi : exit->phis())
        phi.addIncoming(phi.getIncomingValueForBlock(latch), before);
    builder.CreateCondBr(isInside, header, exit);
    entry->eraseFromParent();
    latch->getTerminator()->eraseFromParent();
    IRBuilder<>(latch).CreateBr(exit);
}

// Fills in the step as a constant, or as a constant times an argument.
bool describe(const SCEV *step, const socl_kernel_info &info, socl_row_step &result)
{
    const auto *product = dyn_cast<SCEVMulExpr>(step);
    for (const SCEV *factor : product ? product->operands() : ArrayRef(step)) {
        if (const auto *extension = dyn_cast<SCEVSignExtendExpr>(factor))
            factor = extension->getOperand();
        const auto *unknown = dyn_cast<SCEVUnknown>(factor);
        const auto *argument = unknown ? dyn_cast<Argument>(unknown->getValue()) : nullptr;
        if (const auto *constant = dyn_cast<SCEVConstant>(factor);
            constant && constant->getAPInt().isSignedIntN(32))
            result.factor = static_cast<int32_t>(constant->getAPInt().getSExtValue());
        else if (argument && argument->getArgNo() >= FirstArgument && result.offset == 0 &&
                 argument->getType()->isIntegerTy(32))
            result.offset = info.args[argument->getArgNo() - FirstArgument].offset;
        else
            return false;
    }
    return true;
}

} // namespace

std::optional<SmallVector<socl_row_step>> runOneRow(Function &item, const socl_kernel_info &info,
                                                    const socl_recipe &recipe, unsigned member)
{
    RowLoop loop(item);
    if (!loop.find())
        return std::nullopt;
    SmallVector<socl_row_step> steps;
    const socl_recipe_member &own = recipe.members[member];
    for (const auto &[arg, link] : enumerate(own.buffers)) {
        if (link == 0 || recipe.buffers[link - 1].cell_bytes == 0)
            continue;
        const SCEV *step = loop.stepOf(*param(item, FirstArgument, arg),
                                       recipe.buffers[link - 1].cell_bytes / own.copies);
        steps.push_back({member, link - 1U, 0, 1});
        if (!step || !describe(step, info, steps.back()))
            return std::nullopt;
    }
    loop.runOnce();
    return steps;
}

} // namespace socl
