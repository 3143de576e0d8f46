// Where an array is only read and written in elements of one size, its copies are interleaved, so
// that a subscript which all work-items share makes one contiguous access:
//
//     float a[8];  a[k]   ->   float a[8][copies];  a[k][me]
//
// Any other array is simply repeated:  a[me][k].
#include "compiler/backend/groups/privates.hpp"

#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/compatibility.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <numeric>

using namespace llvm;

namespace socl {
namespace {

class PrivateArray {
public:
    explicit PrivateArray(AllocaInst &array) : layout(array.getDataLayout())
    {
        bytes = alignTo(array.getAllocationSize(layout).value_or(TypeSize::getFixed(0)),
                        array.getAlign());
        if (!survey(array) || !isPowerOf2_64(element) || bytes % element != 0 ||
            granule % element != 0)
            element = 0;
    }

    uint64_t size() const { return bytes; }
    uint64_t stride() const { return element ? element : bytes; }

    // Rewrites the subscripts for `copies` interleaved copies, if the array allows it.
    void interleave(Value *copies)
    {
        if (element == 0)
            return;
        for (MemIntrinsic *block : blocks)
            expand(*block);
        for (Instruction *access : accesses) {
            const Align align = commonAlignment(getLoadStoreAlignment(access), element);
            if (auto *load = dyn_cast<LoadInst>(access))
                load->setAlignment(align);
            else
                cast<StoreInst>(access)->setAlignment(align);
        }
        for (GetElementPtrInst *address : addresses) {
            IRBuilder<> builder(address);
            Value *offset = builder.CreateMul(emitGEPOffset(&builder, layout, address), copies);
            address->replaceAllUsesWith(builder.CreatePtrAdd(address->getPointerOperand(), offset));
            address->eraseFromParent();
        }
    }

private:
    // Turns a fill or copy into a loop over elements, and notes the accesses to this array.
    void expand(MemIntrinsic &block)
    {
        IRBuilder<> builder(&block);
        Type *type = element <= sizeof(uint64_t)
                         ? static_cast<Type *>(builder.getIntNTy(element * 8))
                         : FixedVectorType::get(builder.getInt64Ty(), element / sizeof(uint64_t));
        Value *count =
            ConstantInt::get(layout.getIndexType(builder.getPtrTy()),
                             cast<ConstantInt>(block.getLength())->getZExtValue() / element);
        const auto [place, index] =
            SplitBlockAndInsertSimpleForLoop(count, compatible::before(block));
        builder.SetInsertPoint(place);
        auto at = [&, index = index](Value *start) {
            return builder.Insert(GetElementPtrInst::Create(type, start, index));
        };
        auto note = [&](Instruction *access, Value *start) {
            if (!pointers.contains(start))
                return access;
            addresses.push_back(cast<GetElementPtrInst>(getLoadStorePointerOperand(access)));
            return accesses.emplace_back(access);
        };
        Value *value = nullptr;
        if (auto *copy = dyn_cast<MemCpyInst>(&block))
            value = note(builder.CreateAlignedLoad(
                             type, at(copy->getRawSource()),
                             commonAlignment(copy->getSourceAlign().valueOrOne(), element)),
                         copy->getRawSource());
        else
            value = builder.CreateBitCast(
                builder.CreateVectorSplat(element, cast<MemSetInst>(block).getValue()), type);
        note(
            builder.CreateAlignedStore(value, at(block.getRawDest()),
                                       commonAlignment(block.getDestAlign().valueOrOne(), element)),
            block.getRawDest());
        block.eraseFromParent();
    }

    bool noteBlock(MemIntrinsic &block)
    {
        const auto *length = dyn_cast<ConstantInt>(block.getLength());
        if (!length || length->isZero() || isa<MemMoveInst>(block))
            return false;
        granule = std::gcd(granule, length->getZExtValue());
        blocks.insert(&block);
        return true;
    }

    bool noteAddress(GetElementPtrInst &address)
    {
        const unsigned bits = layout.getIndexTypeSizeInBits(address.getType());
        compatible::IndexScales scales;
        APInt constant(bits, 0);
        if (!address.collectOffset(layout, bits, scales, constant))
            return false;
        granule = std::gcd(granule, constant.abs().getZExtValue());
        for (const auto &[index, scale] : scales)
            granule = std::gcd(granule, scale.abs().getZExtValue());
        addresses.push_back(&address);
        return survey(address);
    }

    bool noteAccess(Instruction &access)
    {
        const uint64_t size = layout.getTypeAllocSize(getLoadStoreType(&access));
        if (element != 0 && element != size)
            return false;
        element = size;
        accesses.push_back(&access);
        return true;
    }

    bool survey(Value &pointer)
    {
        pointers.insert(&pointer);
        return all_of(pointer.uses(), [&](Use &use) {
            auto *user = cast<Instruction>(use.getUser());
            if (auto *address = dyn_cast<GetElementPtrInst>(user))
                return noteAddress(*address);
            if (auto *block = dyn_cast<MemIntrinsic>(user))
                return noteBlock(*block);
            const bool isAccess =
                isa<LoadInst>(user) ||
                (isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex());
            return isAccess && noteAccess(*user);
        });
    }

    const DataLayout &layout;
    uint64_t bytes = 0;
    uint64_t element = 0; // the size of every access; 0 if the copies cannot be interleaved
    uint64_t granule = 0; // divides every offset
    SmallVector<GetElementPtrInst *> addresses;
    SmallVector<Instruction *> accesses;
    SmallSetVector<MemIntrinsic *, 2> blocks;
    SmallPtrSet<Value *, 8> pointers; // into the array
};

SmallVector<AllocaInst *> findArrays(Function &function)
{
    SmallVector<AllocaInst *> arrays;
    for (BasicBlock &block : function)
        for (Instruction &instruction : block)
            if (auto *array = dyn_cast<AllocaInst>(&instruction))
                arrays.push_back(array);
    return arrays;
}

Value *groupSize(IRBuilderBase &builder, const Compilation &compilation)
{
    const Function &function = *builder.GetInsertBlock()->getParent();
    Value *size = nullptr;
    for (unsigned d = 0; d < 3; d++) {
        Value *extent = param(function, LocalSize, d);
        if (compilation.knowsLocalSize())
            extent = ConstantInt::get(extent->getType(), compilation.variant.local_size[d]);
        size = size ? builder.CreateMul(size, extent) : extent;
    }
    return size;
}

} // namespace

Value *itemArray(IRBuilderBase &builder, const Compilation &compilation, uint64_t offset)
{
    Value *items = groupSize(builder, compilation);
    return builder.CreateInBoundsPtrAdd(
        param(*builder.GetInsertBlock()->getParent(), ItemScratch),
        builder.CreateMul(items, ConstantInt::get(items->getType(), offset)));
}

void spreadPrivateArraysOverGroup(Function &item, Compilation &compilation)
{
    for (AllocaInst *original : findArrays(item)) {
        PrivateArray array(*original);
        IRBuilder<> builder(&item.getEntryBlock().front());
        Value *copies = itemArray(builder, compilation,
                                  compilation.perItem.allocate(array.size(), original->getAlign()));
        Value *own = builder.CreateInBoundsGEP(ArrayType::get(builder.getInt8Ty(), array.stride()),
                                               copies, param(item, ItemIndex));
        array.interleave(groupSize(builder, compilation));
        original->replaceAllUsesWith(own);
        original->eraseFromParent();
    }
}

void spreadPrivateArraysOverLanes(Function &region, unsigned lanes)
{
    LLVMContext &context = region.getContext();
    for (AllocaInst *original : findArrays(region)) {
        PrivateArray array(*original);
        array.interleave(ConstantInt::get(param(region, ItemIndex)->getType(), lanes));
        original->setAllocatedType(ArrayType::get(Type::getInt8Ty(context), array.size() * lanes));
        original->setOperand(0, ConstantInt::get(Type::getInt32Ty(context), 1));
        declareShape(*original, {Shape::Exact, static_cast<int64_t>(array.stride())});
    }
}

} // namespace socl
