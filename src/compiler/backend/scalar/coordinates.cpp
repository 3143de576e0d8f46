// Ids that travel in a vector of the language hide their strides and clamps from the analyses. So a
// component that is taken out again is computed by itself:
//
//     int2 p = (int2)(x, y) + step;  a[p.y * w + p.x]   ->   a[(y + step.y) * w + (x + step.x)]
#include "compiler/backend/scalar/passes.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned mostComponents = 4;

bool isComponentWise(const Value *vector)
{
    return isa<BinaryOperator, ICmpInst, SelectInst, MinMaxIntrinsic, SExtInst, ZExtInst,
               TruncInst>(vector);
}

class Splitter {
public:
    // In the order of the code, so that operands come before their users.
    void visit(Instruction &instruction);

private:
    Value *component(IRBuilder<> &builder, Value *vector, unsigned index) const;
    Value *compute(IRBuilder<> &builder, Instruction &vector, unsigned index) const;

    // Of the integer vectors that are made of scalars, and not loaded.
    DenseMap<const Value *, SmallVector<Value *, mostComponents>> components;
};

// Null if it is not known.
Value *Splitter::component(IRBuilder<> &builder, Value *vector, unsigned index) const
{
    if (!vector->getType()->isVectorTy())
        return vector;
    if (isa<Constant, Argument>(vector))
        return builder.CreateExtractElement(vector, index);
    const auto found = components.find(vector);
    return found == components.end() ? nullptr : found->second[index];
}

Value *Splitter::compute(IRBuilder<> &builder, Instruction &vector, unsigned index) const
{
    if (isa<InsertElementInst>(vector)) {
        const auto *place = dyn_cast<ConstantInt>(vector.getOperand(2));
        return place ? component(builder, vector.getOperand(place->equalsInt(index) ? 1 : 0), index)
                     : nullptr;
    }
    if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(&vector)) {
        const int source = shuffle->getMaskValue(index);
        const auto count =
            cast<FixedVectorType>(shuffle->getOperand(0)->getType())->getNumElements();
        return source < 0 ? PoisonValue::get(vector.getType()->getScalarType())
                          : component(builder, shuffle->getOperand(source / count), source % count);
    }
    if (!isComponentWise(&vector))
        return nullptr;
    SmallVector<Value *, 3> operands(map_range(vector.operand_values(), [&](Value *operand) {
        return component(builder, operand, index);
    }));
    if (is_contained(operands, nullptr))
        return nullptr;
    if (const auto *clamp = dyn_cast<MinMaxIntrinsic>(&vector))
        return builder.CreateBinaryIntrinsic(clamp->getIntrinsicID(), operands[0], operands[1]);
    Instruction *copy = vector.clone();
    for (auto [use, operand] : zip(copy->operands(), operands))
        use = operand;
    copy->mutateType(vector.getType()->getScalarType());
    return builder.Insert(copy);
}

void Splitter::visit(Instruction &instruction)
{
    IRBuilder<> builder(&instruction);
    if (auto *extraction = dyn_cast<ExtractElementInst>(&instruction)) {
        const auto found = components.find(extraction->getVectorOperand());
        const auto *place = dyn_cast<ConstantInt>(extraction->getIndexOperand());
        if (found != components.end() && place && place->getValue().ult(found->second.size()))
            extraction->replaceAllUsesWith(found->second[place->getZExtValue()]);
        return;
    }
    const auto *type = dyn_cast<FixedVectorType>(instruction.getType());
    if (!type || !type->isIntOrIntVectorTy() || type->getNumElements() > mostComponents)
        return;
    SmallVector<Value *, mostComponents> own;
    for (unsigned i = 0; i < type->getNumElements(); i++)
        if (!own.emplace_back(compute(builder, instruction, i)))
            return;
    components[&instruction] = own;
}

} // namespace

void splitCoordinates(Function &item)
{
    Splitter splitter;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&item))
        for (Instruction &instruction : *block)
            splitter.visit(instruction);
}

} // namespace socl
