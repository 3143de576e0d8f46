// Superword-level parallelism. Where a work-item does the same to neighbouring elements one by one,
// widening would sort them into a register for each, and back. Packed into a vector, they stay in
// the order of memory:
//
//     v = (float2)(sqrt(a[2 * i]), sqrt(a[2 * i + 1]));   ->   v = sqrt(vload2(i, a));
//
// Fused kernels are full of this, where their members differ in vector width. So are generated ones
// that keep a block of sums in scalars, and store them as vectors.
#include "compiler/backend/scalar/maths.hpp"
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/backend/vectoriser/widen.hpp"
#include "compiler/backend/vectoriser/widener.hpp"
#include "compiler/compatibility.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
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

bool areAlike(const Bundle &bundle)
{
    const auto *model = dyn_cast<Instruction>(bundle[0]);
    return model && !all_equal(bundle) && all_of(bundle, [&](const Value *value) {
               const auto *own = dyn_cast<Instruction>(value);
               const auto *call = dyn_cast<CallInst>(value);
               return own && own->getParent() == model->getParent() &&
                      own->isSameOperationAs(model, Instruction::CompareIgnoringAlignment) &&
                      (!call ||
                       call->getCalledOperand() == cast<CallInst>(model)->getCalledOperand());
           });
}

// For elements that have nothing in common, but that some may come out of one vector.
Value *assemble(const Bundle &bundle, BasicBlock::iterator place)
{
    IRBuilder<> builder(place->getParent(), place);
    if (all_equal(bundle))
        return builder.CreateVectorSplat(bundle.size(), bundle[0]);
    Value *source = nullptr;
    SmallVector<int, 4> taken(bundle.size(), PoisonMaskElem);
    for (auto [index, value] : zip(taken, bundle)) {
        auto *extraction = dyn_cast<ExtractElementInst>(value);
        const auto *at =
            extraction ? dyn_cast<ConstantInt>(extraction->getIndexOperand()) : nullptr;
        if (!at || at->uge(componentCount(extraction->getVectorOperandType())) ||
            (source && source != extraction->getVectorOperand()))
            continue;
        source = extraction->getVectorOperand();
        index = static_cast<int>(at->getZExtValue());
    }
    Value *result =
        source ? builder.CreateShuffleVector(source, taken)
               : PoisonValue::get(FixedVectorType::get(bundle[0]->getType(), bundle.size()));
    for (const auto &[i, value] : enumerate(bundle))
        if (taken[i] == PoisonMaskElem)
            result = builder.CreateInsertElement(result, value, i);
    return result;
}

// A bundle's vector stands right behind the last of its elements, so it serves all of their users.
class Packer {
public:
    Packer(Function &region, bool narrowBuffers)
        : region(region), dominators(region), narrowBuffers(narrowBuffers),
          bundlesLeft(region.getInstructionCount())
    {
    }
    bool run();

private:
    BasicBlock::iterator behind(const Bundle &bundle) const;
    Value *packLoads(const Bundle &bundle) const;
    Value *packPhis(const Bundle &bundle, unsigned depth);
    Value *packOperations(const Bundle &bundle, unsigned depth);
    Value *pack(const Bundle &bundle, unsigned depth);

    Function &region;
    const DominatorTree dominators;
    bool narrowBuffers;
    // Where elements feed each other, as in a butterfly, the bundles could double at each step.
    size_t bundlesLeft;
    bool gains = false;
    std::map<Bundle, Value *> packed;
};

BasicBlock::iterator Packer::behind(const Bundle &bundle) const
{
    Instruction *last = nullptr;
    for (Value *value : bundle)
        if (auto *own = dyn_cast<Instruction>(value);
            own && (!last || (own->getParent() == last->getParent()
                                  ? last->comesBefore(own)
                                  : dominators.dominates(last->getParent(), own->getParent()))))
            last = own;
    return last && !isa<PHINode>(last)
               ? std::next(last->getIterator())
               : (last ? *last->getParent() : region.getEntryBlock()).getFirstInsertionPt();
}

// Null unless they are neighbours, with nothing written between the first and the last.
Value *Packer::packLoads(const Bundle &bundle) const
{
    auto *first = cast<LoadInst>(bundle[0]);
    const DataLayout &layout = region.getDataLayout();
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

Value *Packer::packPhis(const Bundle &bundle, unsigned depth)
{
    auto *model = cast<PHINode>(bundle[0]);
    auto *phi = PHINode::Create(FixedVectorType::get(model->getType(), bundle.size()),
                                model->getNumIncomingValues(), "", model->getIterator());
    packed[bundle] = phi;
    for (BasicBlock *from : model->blocks()) {
        const Bundle incoming(map_range(bundle, [&](Value *value) {
            return cast<PHINode>(value)->getIncomingValueForBlock(from);
        }));
        phi->addIncoming(pack(incoming, depth - 1), from);
    }
    return phi;
}

Value *Packer::packOperations(const Bundle &bundle, unsigned depth)
{
    auto *model = cast<Instruction>(bundle[0]);
    auto *call = dyn_cast<CallInst>(model);
    // It may be its own operand, by way of a phi. And its operands may come to stand at this place.
    Type *type = FixedVectorType::get(model->getType(), bundle.size());
    auto *place = new FreezeInst(PoisonValue::get(type), "", behind(bundle));
    packed[bundle] = place;
    SmallVector<Value *, 3> operands;
    for (unsigned i = 0; i < (call ? call->arg_size() : model->getNumOperands()); i++)
        operands.push_back(
            pack(Bundle(map_range(bundle,
                                  [&](Value *value) { return cast<User>(value)->getOperand(i); })),
                 depth - 1));
    IRBuilder<> builder(place);
    Value *result = nullptr;
    if (call && isMaths(call->getCalledFunction())) {
        result =
            builder.CreateCall(packedMaths(*call->getCalledFunction(), bundle.size()), operands);
    } else if (call) {
        result = builder.CreateIntrinsic(type, call->getIntrinsicID(), operands);
    } else {
        Instruction *copy = model->clone();
        copy->mutateType(type);
        copy->dropPoisonGeneratingAnnotations();
        copy->dropUnknownNonDebugMetadata();
        for (auto [use, operand] : zip(copy->operands(), operands))
            use = operand;
        result = builder.Insert(copy);
    }
    place->replaceAllUsesWith(result);
    place->eraseFromParent();
    return result;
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
        else if (isa<PHINode>(model))
            result = packPhis(bundle, depth);
        else if (isLaneWise(model))
            result = packOperations(bundle, depth);
        gains |= result != nullptr && !isa<PHINode>(model);
    }
    return packed[bundle] = result ? result : assemble(bundle, behind(bundle));
}

bool Packer::run()
{
    SmallVector<InsertElementInst *> insertions;
    for (Instruction &instruction : instructions(region))
        if (auto *insertion = dyn_cast<InsertElementInst>(&instruction))
            insertions.push_back(insertion);
    for (InsertElementInst *last : insertions)
        if (const Bundle elements = elementsOf(*last); !elements.empty() && areAlike(elements))
            last->replaceAllUsesWith(pack(elements, deepestBundle));
    return gains;
}

} // namespace

bool packElements(Function &region, const Compilation &compilation)
{
    return Packer(region, compilation.assumes(SOCL_VARIANT_NARROW_BUFFERS)).run();
}

} // namespace socl
