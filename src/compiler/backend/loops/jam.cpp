// What a transposition gathers for neighbouring rows is adjacent. With all loads ahead of all
// stores, the vectoriser can bundle it:
//
//     out[y][x] = in[x][y]   ->   a = in[x][y];   b = in[x][y + 1];   ...
//                                 out[y][x] = a;  out[y + 1][x] = b;  ...
#include "compiler/backend/loops/jam.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace socl {

Function *jamRows(Function &body, unsigned rowDimension)
{
    if (body.size() != 1)
        return nullptr;
    Function *jammed = Function::Create(body.getFunctionType(), Function::InternalLinkage, "jammed",
                                        body.getParent());
    jammed->copyAttributesFrom(&body);
    IRBuilder<> builder(BasicBlock::Create(body.getContext(), "", jammed));
    SmallVector<Instruction *> stores;
    for (unsigned row = 0; row < jammedRows; row++) {
        ValueToValueMapTy values;
        for (auto [from, to] : zip(body.args(), jammed->args()))
            values[&from] = &to;
        Value *id = param(*jammed, GlobalId, rowDimension);
        values[param(body, GlobalId, rowDimension)] =
            builder.CreateAdd(id, ConstantInt::get(id->getType(), row), "", true, true);
        for (const Instruction &instruction : drop_end(body.getEntryBlock())) {
            Instruction *copy = builder.Insert(instruction.clone());
            RemapInstruction(copy, values, RF_NoModuleLevelChanges);
            values[&instruction] = copy;
            if (isa<StoreInst>(copy))
                stores.push_back(copy);
        }
    }
    const auto end = builder.CreateRetVoid()->getIterator();
    for (Instruction *store : stores)
        store->moveBefore(jammed->getEntryBlock(), end);
    return jammed;
}

} // namespace socl
