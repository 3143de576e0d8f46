// Accesses whose addresses follow no pattern.
//
// Where the target has no instruction for them, they become one scalar access for each lane,
// without branches: the inactive lanes repeat what the last active one does.
#include "compiler/backend/vectoriser/widener.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace socl {
namespace {

// Private data up to this size stays within 32-bit offsets, even in the largest group.
constexpr uint64_t smallPrivateBytes = 1 << 16;

constexpr unsigned mostExpandedGathers = 4;

// Lays the lanes' values end to end. Vectors of three travel as vectors of four until the last
// step.
Value *assemble(IRBuilder<> &builder, MutableArrayRef<Value *> pieces)
{
    Type *type = pieces[0]->getType();
    const unsigned count = componentCount(type);
    const unsigned padded = bit_ceil(count);
    const unsigned bits = type->getScalarSizeInBits() * padded;
    for (Value *&piece : pieces) {
        if (padded != count)
            piece =
                builder.CreateShuffleVector(piece, createSequentialMask(0, count, padded - count));
        if (type->isVectorTy() && bits != 0 && bits <= 64)
            piece = builder.CreateBitCast(piece, builder.getIntNTy(bits));
    }
    Value *whole = nullptr;
    if (pieces[0]->getType()->isVectorTy()) {
        whole = concatenateVectors(builder, pieces);
    } else {
        whole = PoisonValue::get(FixedVectorType::get(pieces[0]->getType(), pieces.size()));
        for (const auto &[lane, piece] : enumerate(pieces))
            whole = builder.CreateInsertElement(whole, piece, lane);
    }
    whole = builder.CreateBitCast(
        whole, FixedVectorType::get(type->getScalarType(), padded * pieces.size()));
    if (padded == count)
        return whole;
    SmallVector<int> used;
    for (unsigned i = 0; i < count * pieces.size(); i++)
        used.push_back(static_cast<int>((i / count * padded) + (i % count)));
    return builder.CreateShuffleVector(whole, used);
}

} // namespace

// Adds index * factor, modulo 2^32. What is uniform is kept apart, so that accesses to several rows
// have the same vector part.
void Widener::addIndex(Places &places, Value *index, Value *factor)
{
    using namespace PatternMatch;
    auto isUniform = [&](const Value *value) { return shapes.of(value).isUniform(); };
    auto isWide = [](const Value *value) { return value->getType()->getIntegerBitWidth() >= 32; };
    Value *a = nullptr;
    Value *b = nullptr;
    if (isUniform(index)) {
        Value *term = builder.CreateSExtOrTrunc(first(index), factor->getType());
        places.shared = builder.CreateAdd(builder.CreateMul(term, factor), places.shared);
    } else if (match(index, m_ZExtOrSExt(m_Value(a))) && isWide(a)) {
        addIndex(places, a, factor);
    } else if (isWide(index) && match(index, m_AddLike(m_Value(a), m_Value(b))) &&
               (isUniform(a) || isUniform(b))) {
        addIndex(places, a, factor);
        addIndex(places, b, factor);
    } else {
        Value *term = builder.CreateSExtOrTrunc(vector(index), places.own->getType());
        places.own = builder.CreateAdd(builder.CreateMul(term, spread(factor, 0)), places.own);
    }
}

// Gathers take half the time with 32-bit offsets from one base.
Widener::Places Widener::locate(Value *pointer)
{
    const Places general{nullptr, nullptr, vector(pointer)};
    const bool narrow = pointer->getType()->getPointerAddressSpace() == PrivateSpace
                            ? compilation.traits.private_bytes <= smallPrivateBytes
                            : compilation.assumes(SOCL_VARIANT_NARROW_BUFFERS);
    const unsigned bits = layout.getIndexTypeSizeInBits(pointer->getType());
    compatible::IndexScales terms;
    APInt constant(bits, 0);
    Value *base = pointer;
    while (auto *step = dyn_cast<GetElementPtrInst>(base)) {
        if (shapes.of(step).isUniform() && step->isInBounds())
            break;
        if (!step->collectOffset(layout, bits, terms, constant))
            return general;
        base = step->getPointerOperand();
    }
    if (!narrow || shapes.of(base).kind != Shape::Exact)
        return general;

    const int64_t baseStride = shapes.of(base).stride;
    uint64_t multiples = 8 | constant.getZExtValue() | baseStride;
    for (const auto &[index, scale] : terms)
        multiples |= scale.getZExtValue();
    const int64_t unit = int64_t{1} << countr_zero(multiples);

    Type *word = builder.getInt32Ty();
    Places places{first(base), builder.getIntNTy(unit * 8), nullptr,
                  spread(builder.getInt32(0), baseStride / unit),
                  ConstantInt::getSigned(word, constant.getSExtValue() / unit)};
    for (const auto &[index, scale] : terms)
        addIndex(places, index, ConstantInt::getSigned(word, scale.getSExtValue() / unit));
    places.indices = builder.CreateAdd(places.own, spread(places.shared, 0));
    return places;
}

// What the last active lane holds, of a widened `type`.
Value *Widener::lastActive(Value *widened, Type *type)
{
    Value *lane = builder.getInt32(lanes - 1);
    if (!allActive()) {
        Value *idle =
            builder.CreateBinaryIntrinsic(Intrinsic::ctlz, maskBits(mask), builder.getTrue());
        lane = builder.CreateSub(lane, builder.CreateZExtOrTrunc(idle, lane->getType()));
    }
    Value *result = PoisonValue::get(type);
    for (unsigned i = 0; i < componentCount(type); i++) {
        Value *part =
            builder.CreateExtractElement(component(widened, i, componentCount(type)), lane);
        result = type->isVectorTy() ? builder.CreateInsertElement(result, part, i) : part;
    }
    return result;
}

Value *Widener::accessEachLane(const Access &access, const Places &places)
{
    auto fillInactive = [&](Value *widened, Type *type) {
        return allActive() ? widened : blend(mask, widened, spread(lastActive(widened, type), 0));
    };
    Value *indices = fillInactive(places.indices, places.indices->getType()->getScalarType());
    Value *stored = access.stored ? fillInactive(access.stored, access.type) : nullptr;
    const unsigned count = componentCount(access.type);
    const bool isVector = access.type->isVectorTy();

    SmallVector<Value *> pieces;
    for (unsigned lane = 0; lane < lanes; lane++) {
        Value *address = places.address(builder, builder.CreateExtractElement(indices, lane));
        if (stored) {
            Value *own = isVector ? builder.CreateShuffleVector(
                                        stored, createSequentialMask(lane * count, count, 0))
                                  : builder.CreateExtractElement(stored, lane);
            builder.CreateAlignedStore(own, address, access.align);
        } else {
            pieces.push_back(builder.CreateAlignedLoad(access.type, address, access.align));
        }
    }
    return stored ? nullptr : assemble(builder, pieces);
}

// Where gathers are slow, a few give way to the long code that is quicker. One that only backs up a
// likely stride seldom runs.
bool Widener::prefersEachLane(const Access &access)
{
    return !compilation.machine.fastGathers && allActive() &&
           shapes.of(access.pointer).kind != Shape::Likely &&
           expandedGathers++ < mostExpandedGathers;
}

Value *Widener::accessScattered(const Access &access)
{
    // A short vector, such as a pixel, moves as one integer.
    const uint64_t bits = layout.getTypeSizeInBits(access.type);
    if (access.type->isVectorTy() && bits <= 64 && isPowerOf2_64(bits)) {
        Type *word = builder.getIntNTy(bits);
        Value *stored =
            access.stored ? builder.CreateBitCast(access.stored, wideType(word)) : nullptr;
        Value *loaded = accessScattered({access.pointer, stored, word, access.align});
        return loaded ? builder.CreateBitCast(loaded, wideType(access.type)) : nullptr;
    }

    const Places places = locate(access.pointer);
    const TargetTransformInfo target = compilation.machine.llvm->getTargetTransformInfo(*wide);
    Type *type = wideType(access.type);
    const bool hasInstruction = access.stored ? target.isLegalMaskedScatter(type, access.align)
                                              : target.isLegalMaskedGather(type, access.align);
    auto anywhere = [&]() -> Value * {
        if (access.type->isVectorTy() || !hasInstruction || lanes < 8 || prefersEachLane(access))
            return accessEachLane(access, places);
        Value *pointers = places.address(builder, places.indices);
        if (!access.stored) {
            prefetchBehindGather(access, places);
            return builder.CreateMaskedGather(type, pointers, access.align, mask,
                                              Constant::getNullValue(type));
        }
        builder.CreateMaskedScatter(access.stored, pointers, access.align, mask);
        return nullptr;
    };

    return accessNearby(access, places, anywhere);
}

} // namespace socl
