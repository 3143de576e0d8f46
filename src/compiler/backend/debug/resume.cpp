// The function becomes a coroutine with a single barrier, so all of its lines lie in one region:
//
//     A; barrier; B;   ->   at = 0;
//                           wait: barrier;
//                           switch (at) { case 0: A; at = 1; goto wait;  case 1: B; }
#include "compiler/backend/debug/resume.hpp"

#include "compiler/kernel_ir.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace socl {
namespace {

Instruction &hoistAllocas(BasicBlock &entry)
{
    for (Instruction &instruction : make_early_inc_range(drop_begin(entry)))
        if (isa<AllocaInst>(instruction))
            instruction.moveBefore(entry, entry.begin());
    return *entry.getFirstNonPHIOrDbgOrAlloca();
}

// A breakpoint on the kernel goes to the line whose code comes first. So case 0 starts with the
// first line, and not with the test for the padding of a range, whose first successor is the body.
Instruction &firstLine(BasicBlock &block, const Function &barrier)
{
    for (Instruction &instruction : block)
        if ((instruction.getDebugLoc() && !isa<AllocaInst>(instruction)) ||
            is_contained(instruction.operand_values(), &barrier))
            return instruction;
    Instruction &end = block.back();
    if (!block.isEntryBlock() || end.getNumSuccessors() != 2)
        return end;
    BasicBlock &body = *end.getSuccessor(0);
    const bool isPadding = isa<ReturnInst>(end.getSuccessor(1)->front()) &&
                           body.getSinglePredecessor() && body.phis().empty();
    return isPadding ? firstLine(body, barrier) : end;
}

void demoteUndominatedValues(Function &item)
{
    const DominatorTree tree(item);
    SmallVector<Instruction *> values;
    for (Instruction &value : instructions(item))
        if (any_of(value.uses(), [&](const Use &use) { return !tree.dominates(&value, use); }))
            values.push_back(&value);
    for (Instruction *value : values)
        DemoteRegToStack(*value);
}

} // namespace

Instruction &makeResumable(Function &item)
{
    Instruction &afterAllocas = hoistAllocas(item.getEntryBlock());
    Function *barrier = item.getParent()->getFunction(primitive::barrier);
    if (!barrier || barrier->use_empty())
        return afterAllocas;

    IRBuilder<> builder(&afterAllocas);
    builder.SetCurrentDebugLocation({});
    AllocaInst *at = builder.CreateAlloca(builder.getInt32Ty());
    builder.SetInsertPoint(&firstLine(item.getEntryBlock(), *barrier));
    builder.SetCurrentDebugLocation({});
    builder.CreateCall(barrier);
    SmallVector<Instruction *> stops;
    for (Instruction &instruction : instructions(item))
        if (is_contained(instruction.operand_values(), barrier))
            stops.push_back(&instruction);

    BasicBlock *wait = BasicBlock::Create(item.getContext(), "", &item);
    builder.SetInsertPoint(wait);
    builder.CreateCall(barrier);
    LoadInst *place = builder.CreateLoad(builder.getInt32Ty(), at);
    SwitchInst *dispatch = builder.CreateSwitch(place, wait);
    for (const auto &[i, stop] : enumerate(stops)) {
        BasicBlock *before = stop->getParent();
        BasicBlock *after = before->splitBasicBlock(stop->getNextNode());
        if (i + 1 < stops.size())
            dispatch->addCase(builder.getInt32(i), after);
        else
            dispatch->setDefaultDest(after);
        builder.SetInsertPoint(stop);
        builder.CreateStore(builder.getInt32(i), at);
        builder.CreateBr(wait);
        before->back().eraseFromParent();
        stop->eraseFromParent();
    }
    demoteUndominatedValues(item);
    return *place;
}

} // namespace socl
