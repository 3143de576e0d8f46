// A cell works like a line of a write-back cache, so guards and conditional stores need no
// analysis:
//
//     if (i < n) t[i] = u;            if (i < n) { value = u; isStored = true; }
//     if (i < m) v = t[i];      ->    if (i < m) v = isStored ? value : t[i];
//                                     if (isStored) t[i] = value;
//
// The recipe may rule out that load, that store or both. In the interior of a row, the guards and
// the flag fold away.
#include "compiler/fusion/cells.hpp"

#include "compiler/compatibility.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <numeric>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned deepestSubscript = 16;

unsigned bytesOf(const Type *type)
{
    return type->getPrimitiveSizeInBits() / 8;
}

unsigned elementCount(const Type *type)
{
    const auto *vector = dyn_cast<FixedVectorType>(type);
    return vector ? vector->getNumElements() : 1;
}

unsigned sizeOf(Instruction *access)
{
    return bytesOf(getLoadStoreType(access));
}

Address addressOf(Instruction *access)
{
    return splitAddress(getLoadStorePointerOperand(access), access->getDataLayout(), true);
}

bool isPlain(const Use &use)
{
    const auto *load = dyn_cast<LoadInst>(use.getUser());
    const auto *store = dyn_cast<StoreInst>(use.getUser());
    if (!(load && load->isSimple()) &&
        !(store && store->isSimple() && use.getOperandNo() == StoreInst::getPointerOperandIndex()))
        return false;
    const unsigned bits = getLoadStoreType(use.getUser())->getScalarSizeInBits();
    return bits >= 8 && isPowerOf2_32(bits);
}

// Whether it has one value for a work-item, whatever the data.
bool followsFromIds(const Value *value, unsigned depth)
{
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction)
        return true;
    if (const auto *call = dyn_cast<CallInst>(value); call && !isa<IntrinsicInst>(call))
        return call->getCalledOperand()->getName() == primitive::globalId ||
               call->getCalledOperand()->getName() == primitive::globalSize;
    return depth > 0 && isa<BinaryOperator, CastInst, FreezeInst, MinMaxIntrinsic>(instruction) &&
           all_of(instruction->operands(),
                  [&](const Value *operand) { return followsFromIds(operand, depth - 1); });
}

} // namespace

std::optional<SmallVector<Instruction *>> findPlainAccesses(Value &pointer)
{
    SmallVector<Instruction *> accesses;
    SetVector<Value *> derived;
    derived.insert(&pointer);
    for (size_t i = 0; i < derived.size(); i++) {
        for (const Use &use : derived[i]->uses()) {
            if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(use.getUser()))
                derived.insert(use.getUser());
            else if (isPlain(use))
                accesses.push_back(cast<Instruction>(use.getUser()));
            else
                return std::nullopt;
        }
    }
    for (Value *value : drop_begin(derived))
        for (Value *operand : cast<User>(value)->operands())
            if (operand->getType()->isPointerTy() && !derived.contains(operand))
                return std::nullopt;
    return accesses;
}

std::optional<Run> findRun(ArrayRef<Instruction *> accesses, const Value &pointer)
{
    Address first = addressOf(accesses.front());
    int64_t end = INT64_MIN;
    for (Instruction *access : accesses) {
        const Address own = addressOf(access);
        if (!own.isNear(first) || own.base->stripPointerCasts() != &pointer)
            return std::nullopt;
        first.offset = std::min(first.offset, own.offset);
        end = std::max(end, own.offset + sizeOf(access));
    }
    return Run{first, end - first.offset};
}

Type *typeOfSize(uint64_t bytes, Type *model)
{
    Type *element = model->getScalarType();
    if (bytes % bytesOf(element) != 0)
        element = Type::getIntNTy(model->getContext(), 8 * MinAlign(bytes, 4));
    const unsigned count = bytes / bytesOf(element);
    return count == 1 ? element : FixedVectorType::get(element, count);
}

Value *joinParts(IRBuilder<> &builder, ArrayRef<Value *> parts, Type *type)
{
    Type *part = parts[0]->getType();
    if (parts.size() == 1)
        return builder.CreateBitCast(parts[0], type);
    if (part->isVectorTy())
        return builder.CreateBitCast(concatenateVectors(builder, parts), type);
    Value *whole = PoisonValue::get(FixedVectorType::get(part, parts.size()));
    for (const auto &[i, value] : enumerate(parts))
        whole = builder.CreateInsertElement(whole, value, i);
    return builder.CreateBitCast(whole, type);
}

Value *takePart(IRBuilder<> &builder, Value *whole, unsigned index, Type *type)
{
    if (bytesOf(whole->getType()) == bytesOf(type))
        return builder.CreateBitCast(whole, type);
    whole = builder.CreateBitCast(whole, typeOfSize(bytesOf(whole->getType()), type));
    const unsigned count = elementCount(type);
    return type->isVectorTy()
               ? builder.CreateShuffleVector(whole, createSequentialMask(index * count, count, 0))
               : builder.CreateExtractElement(whole, index);
}

// Narrower accesses must lie at constant distances that span all of the bytes.
bool Cell::add(Value &pointer, unsigned offset, unsigned bytes)
{
    const auto found = findPlainAccesses(pointer);
    if (!found)
        return false;
    std::optional<Run> run;
    if (any_of(*found, [&](Instruction *access) { return sizeOf(access) != bytes; })) {
        run = findRun(*found, pointer);
        if (!run || run->bytes != bytes || !all_of(run->address.terms, [](const auto &term) {
                return followsFromIds(std::get<0>(term), deepestSubscript);
            }))
            return false;
    }
    for (Instruction *access : *found) {
        const unsigned place = offset + (run ? addressOf(access).offset - run->address.offset : 0);
        accesses.push_back({access, place, sizeOf(access)});
        alignment = std::min(alignment, commonAlignment(getLoadStoreAlignment(access), place));
    }
    return true;
}

void Cell::createParts(Instruction &begin)
{
    partBytes = buffer.cell_bytes;
    for (const Access &access : accesses)
        partBytes = std::gcd(partBytes, std::gcd(access.offset, access.bytes));
    const Access &narrowest =
        *min_element(accesses, [](const Access &a, const Access &b) { return a.bytes < b.bytes; });
    partType = typeOfSize(partBytes, getLoadStoreType(narrowest.instruction));

    IRBuilder<> entry(&begin.getFunction()->getEntryBlock().front());
    IRBuilder<> builder(&begin);
    for (unsigned offset = 0; offset < buffer.cell_bytes; offset += partBytes) {
        parts.push_back({entry.CreateAlloca(partType), entry.CreateAlloca(entry.getInt1Ty())});
        builder.CreateStore(PoisonValue::get(partType), parts.back().value);
        builder.CreateStore(builder.getFalse(), parts.back().isStored);
    }
}

Value *Cell::place(IRBuilder<> &builder, unsigned offset) const
{
    return builder.CreateConstGEP1_32(builder.getInt8Ty(), address, offset);
}

// Memory would have hidden from the next member that an integer came of an overflow.
void Cell::replaceStore(const Access &access)
{
    IRBuilder<> builder(access.instruction);
    Value *value = cast<StoreInst>(access.instruction)->getValueOperand();
    if (value->getType()->isIntOrIntVectorTy())
        value = builder.CreateFreeze(value);
    for (unsigned i = 0; i < access.bytes / partBytes; i++) {
        const Part &part = parts[(access.offset / partBytes) + i];
        builder.CreateStore(takePart(builder, value, i, partType), part.value);
        builder.CreateStore(builder.getTrue(), part.isStored);
    }
}

void Cell::replaceLoad(const Access &access, bool assumesStores)
{
    Instruction &load = *access.instruction;
    const auto own = ArrayRef(parts).slice(access.offset / partBytes, access.bytes / partBytes);
    IRBuilder<> builder(&load);
    SmallVector<Value *> values;
    SmallVector<Value *> flags;
    for (const Part &part : own) {
        values.push_back(builder.CreateLoad(partType, part.value));
        flags.push_back(builder.CreateLoad(builder.getInt1Ty(), part.isStored));
    }
    Value *stored = joinParts(builder, values, load.getType());
    if (!buffer.loads && !assumesStores) {
        load.replaceAllUsesWith(stored);
        return;
    }

    BasicBlock *head = load.getParent();
    Value *isMissing = builder.CreateNot(builder.CreateAnd(flags));
    builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(isMissing, compatible::before(load), !buffer.loads));
    if (!buffer.loads) {
        load.replaceAllUsesWith(stored);
        return;
    }
    Value *loaded = builder.CreateAlignedLoad(load.getType(), place(builder, access.offset),
                                              commonAlignment(alignment, access.offset));
    if (own.size() > 1) {
        for (auto [i, value] : enumerate(values))
            value = builder.CreateSelect(flags[i], value, takePart(builder, loaded, i, partType));
        loaded = joinParts(builder, values, load.getType());
    }
    PHINode *result = IRBuilder<>(&load).CreatePHI(load.getType(), 2);
    result->addIncoming(stored, head);
    result->addIncoming(loaded, builder.GetInsertBlock());
    load.replaceAllUsesWith(result);
}

void Cell::writeBack(Instruction &end)
{
    for (const auto &[i, part] : enumerate(parts)) {
        IRBuilder<> builder(&end);
        Value *isStored = builder.CreateLoad(builder.getInt1Ty(), part.isStored);
        builder.SetInsertPoint(
            SplitBlockAndInsertIfThen(isStored, compatible::before(end), false,
                                      MDBuilder(end.getContext()).createLikelyBranchWeights()));
        builder.CreateAlignedStore(builder.CreateLoad(partType, part.value),
                                   place(builder, i * partBytes),
                                   commonAlignment(alignment, i * partBytes));
    }
}

void Cell::promote(Instruction &begin, Instruction &end, Value *cellAddress, bool assumesStores)
{
    if (accesses.empty())
        return;
    address = cellAddress;
    createParts(begin);
    for (const Access &access : accesses) {
        if (isa<StoreInst>(access.instruction))
            replaceStore(access);
        else
            replaceLoad(access, assumesStores);
        access.instruction->eraseFromParent();
    }
    if (buffer.stores)
        writeBack(end);
}

} // namespace socl
