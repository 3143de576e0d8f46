// Superword-level parallelism. Where a work-item does the same to neighbouring elements one by one,
// widening would sort them into a register for each, and back. Packed into a vector, they stay in
// the order of memory:
//
//     v = (float2)(sqrt(a[2 * i]), sqrt(a[2 * i + 1]));   ->   v = sqrt(vload2(i, a));
//
// Fused kernels are full of this, where their members differ in vector width.
#include "compiler/backend/scalar/maths.hpp"
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/backend/vectoriser/widen.hpp"
#include "compiler/compatibility.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

using namespace llvm;

namespace socl {
namespace {

using Bundle = SmallVector<Value *, 4>;

constexpr unsigned deepestBundle = 200;

// The elements that a chain of insertions puts together, or none if it leaves any out.
Bundle elementsOf(InsertElementInst &last)
{
    Bundle elements(cast<FixedVectorType>(last.getType())->getNumElements());
    for (auto *step = &last; step; step = dyn_cast<InsertElementInst>(step->getOperand(0))) {
        const auto *index = dyn_cast<ConstantInt>(step->getOperand(2));
        if (!index || index->uge(elements.size()) || elements[index->getZExtValue()])
            return {};
        elements[index->getZExtValue()] = step->getOperand(1);
    }
    return is_contained(elements, nullptr) ? Bundle() : elements;
}

bool isLaneWise(const Instruction &instruction)
{
    const auto isElement = [](const Value *value) {
        return value->getType()->isIntegerTy() || value->getType()->isFloatingPointTy();
    };
    const auto *call = dyn_cast<CallInst>(&instruction);
    if (!call)
        return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst>(
                   instruction) &&
               isElement(&instruction) && all_of(instruction.operand_values(), isElement);
    const Intrinsic::ID id = call->getIntrinsicID();
    return isMaths(call->getCalledFunction()) || (isTriviallyVectorizable(id) && isElement(call) &&
                                                  none_of(seq(call->arg_size()), [&](unsigned i) {
                                                      return compatible::operandStaysScalar(id, i);
                                                  }));
}

// Works on one block, from its start to its end.
class Packer {
public:
    Packer(BasicBlock &block, bool narrowBuffers)
        : block(block), builder(block.getContext()), narrowBuffers(narrowBuffers),
          bundlesLeft(block.size())
    {
    }
    bool run();

private:
    bool areAlike(const Bundle &bundle) const;
    Value *packLoads(const Bundle &bundle) const;
    Value *packOperations(const Bundle &bundle, unsigned depth);
    Value *pack(const Bundle &bundle, unsigned depth);

    BasicBlock &block;
    IRBuilder<> builder;
    bool narrowBuffers;
    // Where elements feed each other, as in a butterfly, the bundles could double at each step.
    size_t bundlesLeft;
    bool gains = false;
    std::map<Bundle, Value *> packed;
};

bool Packer::areAlike(const Bundle &bundle) const
{
    const auto *model = dyn_cast<Instruction>(bundle[0]);
    return model && !all_equal(bundle) && all_of(bundle, [&](const Value *value) {
               const auto *own = dyn_cast<Instruction>(value);
               const auto *call = dyn_cast<CallInst>(value);
               return own && own->getParent() == &block &&
                      own->isSameOperationAs(model, Instruction::CompareIgnoringAlignment) &&
                      (!call ||
                       call->getCalledOperand() == cast<CallInst>(model)->getCalledOperand());
           });
}

// Null unless they are neighbours, with nothing written between the first and the last.
Value *Packer::packLoads(const Bundle &bundle) const
{
    auto *first = cast<LoadInst>(bundle[0]);
    const DataLayout &layout = block.getDataLayout();
    const Address start = splitAddress(first->getPointerOperand(), layout, narrowBuffers);
    const auto bits = static_cast<int64_t>(first->getType()->getPrimitiveSizeInBits());
    Instruction *last = first;
    for (const auto &[i, value] : enumerate(bundle)) {
        auto *load = cast<LoadInst>(value);
        const Address own = splitAddress(load->getPointerOperand(), layout, narrowBuffers);
        if (!load->isSimple() || bits < 8 || isa<AllocaInst>(own.base) || !own.isNear(start) ||
            (own.offset - start.offset) * 8 != static_cast<int64_t>(i) * bits)
            return nullptr;
        last = last->comesBefore(load) ? load : last;
    }
    size_t left = bundle.size();
    for (Instruction *at = last; left != 0; at = at->getPrevNode()) {
        if (!at || at->mayWriteToMemory())
            return nullptr;
        left -= is_contained(bundle, at) ? 1 : 0;
    }
    return IRBuilder<>(last).CreateAlignedLoad(
        FixedVectorType::get(first->getType(), bundle.size()), first->getPointerOperand(),
        first->getAlign());
}

Value *Packer::packOperations(const Bundle &bundle, unsigned depth)
{
    auto *model = cast<Instruction>(bundle[0]);
    auto *call = dyn_cast<CallInst>(model);
    SmallVector<Value *, 3> operands;
    for (unsigned i = 0; i < (call ? call->arg_size() : model->getNumOperands()); i++)
        operands.push_back(
            pack(Bundle(map_range(bundle,
                                  [&](Value *value) { return cast<User>(value)->getOperand(i); })),
                 depth - 1));
    Type *type = FixedVectorType::get(model->getType(), bundle.size());
    if (call && isMaths(call->getCalledFunction()))
        return builder.CreateCall(packedMaths(*call->getCalledFunction(), bundle.size()), operands);
    if (call)
        return builder.CreateIntrinsic(type, call->getIntrinsicID(), operands);
    Instruction *copy = model->clone();
    copy->mutateType(type);
    copy->dropPoisonGeneratingAnnotations();
    copy->dropUnknownNonDebugMetadata();
    for (auto [use, operand] : zip(copy->operands(), operands))
        use = operand;
    return builder.Insert(copy);
}

Value *Packer::pack(const Bundle &bundle, unsigned depth)
{
    if (const auto known = packed.find(bundle); known != packed.end())
        return known->second;
    Value *result = nullptr;
    if (depth > 0 && bundlesLeft > 0 && areAlike(bundle)) {
        bundlesLeft--;
        const auto &model = *cast<Instruction>(bundle[0]);
        if (isa<LoadInst>(model))
            result = packLoads(bundle);
        else if (isLaneWise(model))
            result = packOperations(bundle, depth);
        gains |= result != nullptr;
    }
    if (!result) {
        result = PoisonValue::get(FixedVectorType::get(bundle[0]->getType(), bundle.size()));
        for (const auto &[i, value] : enumerate(bundle))
            result = builder.CreateInsertElement(result, value, i);
    }
    return packed[bundle] = result;
}

bool Packer::run()
{
    for (Instruction &instruction : make_early_inc_range(block)) {
        auto *last = dyn_cast<InsertElementInst>(&instruction);
        if (!last)
            continue;
        const Bundle elements = elementsOf(*last);
        if (elements.empty() || !areAlike(elements))
            continue;
        builder.SetInsertPoint(last);
        last->replaceAllUsesWith(pack(elements, deepestBundle));
    }
    return gains;
}

} // namespace

bool packElements(Function &region, const Compilation &compilation)
{
    bool changed = false;
    for (BasicBlock &block : region)
        changed |= Packer(block, compilation.assumes(SOCL_VARIANT_NARROW_BUFFERS)).run();
    return changed;
}

} // namespace socl
