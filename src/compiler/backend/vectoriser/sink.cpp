// A uniform load costs no register if it stands at its use, where it becomes a broadcast operand.
// Generated kernels load all their weights first, which would spill them:
//
//     w0 = w[0]; w1 = w[1]; ...  s += a * w0;   ->   s += a * w[0]; ...
#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/backend/vectoriser/widen.hpp"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace socl {
namespace {

// Null unless all of them are in one block of `loop`.
Instruction *firstUser(LoadInst &load, const Loop &loop)
{
    Instruction *first = nullptr;
    for (User *user : load.users()) {
        auto *instruction = cast<Instruction>(user);
        if (isa<PHINode>(instruction) || !loop.contains(instruction) ||
            (first && first->getParent() != instruction->getParent()))
            return nullptr;
        first = first && first->comesBefore(instruction) ? first : instruction;
    }
    return first;
}

} // namespace

void sinkUniformLoads(Function &region, unsigned lanes, const Compilation &compilation)
{
    const Flow flow(region);
    const Shapes shapes(flow, {compilation.variant.axis, lanes});
    for (const Loop *loop : flow.loops().getLoopsInPreorder()) {
        SmallVector<LoadInst *> loads;
        bool writes = false;
        for (BasicBlock *block : loop->blocks()) {
            for (Instruction &instruction : *block) {
                writes |= instruction.mayWriteToMemory();
                if (auto *load = dyn_cast<LoadInst>(&instruction);
                    load && shapes.of(load).isUniform() && load->getType()->isFloatingPointTy())
                    loads.push_back(load);
            }
        }
        if (writes || !loop->isInnermost())
            continue;
        for (LoadInst *load : loads)
            if (Instruction *user = firstUser(*load, *loop))
                load->moveBefore(*user->getParent(), user->getIterator());
    }
}

} // namespace socl
