// Accesses whose addresses follow no pattern.
//
// Where the target has no instruction for them, they become one scalar access for each lane,
// without branches: the inactive lanes repeat what the last active one does. Loads whose lanes turn
// out to lie close together become one contiguous load and a permutation.
#include "compiler/backend/vectoriser/widener.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace socl {
namespace {

// Private data up to this size stays within 32-bit offsets, even in the largest group.
constexpr uint64_t smallPrivateBytes = 1 << 16;

constexpr unsigned longestSubscript = 48; // instructions
constexpr unsigned lanesAhead = 32;

// Whether neighbouring lanes are likely to have nearby values, as with x / 2 or (int)(x * scale).
bool creeps(const Value *value, const Shapes &shapes, SmallPtrSetImpl<const Value *> &seen)
{
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || shapes.of(value).hasStride() || !seen.insert(value).second)
        return true;
    // A coordinate may have been spilled at a barrier.
    if (const auto *load = dyn_cast<LoadInst>(instruction))
        return load->getPointerAddressSpace() == PrivateSpace && load->getType()->isFloatTy();
    if (seen.size() > longestSubscript || isa<PHINode>(instruction) ||
        (instruction->getOpcode() == Instruction::Mul &&
         !isa<Constant>(instruction->getOperand(1))))
        return false;
    return all_of(instruction->operands(), [&](const Value *v) { return creeps(v, shapes, seen); });
}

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

// One register's worth of 32-bit elements that may lie close together. With AVX-512 that means
// within two registers' length, and otherwise within one.
class Window {
public:
    // Indices count in units of 2^-`shift` elements.
    Window(IRBuilder<> &builder, Value *indices, Value *active, unsigned shift)
        : builder(builder), width(componentCount(indices->getType())), parts(width / 8),
          shift(shift)
    {
        // A masked load from a wild address is slow, even if no lane is active.
        isUsed = builder.CreateOrReduce(active);
        Value *candidates =
            builder.CreateSelect(active, indices, ConstantInt::get(indices->getType(), INT32_MAX));
        lowest = builder.CreateSelect(isUsed, builder.CreateIntMinReduce(candidates, true),
                                      builder.getInt32(0));
        offsets = builder.CreateSelect(
            active, builder.CreateSub(indices, builder.CreateVectorSplat(width, lowest)),
            Constant::getNullValue(indices->getType()));
    }

    Value *holds() const
    {
        const uint32_t allowed = ((width * parts) - 1) << shift;
        Value *outside = builder.CreateIsNotNull(builder.CreateAnd(offsets, ~allowed));
        return builder.CreateIsNull(builder.CreateBitCast(outside, builder.getIntNTy(width)));
    }

    // Reads nothing beyond the furthest active lane's element.
    Value *load(Value *start, Align align) const
    {
        Value *places = builder.CreateLShr(offsets, shift);
        Type *type = places->getType();
        Value *highest = builder.CreateSelect(isUsed, builder.CreateIntMaxReduce(places, true),
                                              builder.getInt32(-1));
        auto part = [&](unsigned first) {
            Value *left = builder.CreateSub(highest, builder.getInt32(first));
            Value *within = builder.CreateICmpSLE(builder.CreateStepVector(type),
                                                  builder.CreateVectorSplat(width, left));
            return builder.CreateMaskedLoad(
                type, builder.CreateConstGEP1_32(builder.getInt32Ty(), start, first), align,
                within);
        };
        if (parts == 1)
            return builder.CreateIntrinsic(type, Intrinsic::x86_avx2_permd, {part(0), places});
        return builder.CreateIntrinsic(type, Intrinsic::x86_avx512_vpermi2var_d_512,
                                       {part(0), places, part(width)});
    }

    Value *lowest; // of the indices

private:
    IRBuilder<> &builder;
    unsigned width;
    unsigned parts;
    unsigned shift;
    Value *offsets; // from `lowest`
    Value *isUsed;
};

} // namespace

// Each lane's address is base + indices[lane] * sizeof(unit), or indices[lane] if there is no base.
struct Widener::Places {
    Value *base;
    Type *unit;
    Value *indices;

    Value *address(IRBuilder<> &builder, Value *index) const
    {
        return base ? builder.CreateGEP(unit, base, index) : index;
    }
};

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

    Value *shared = ConstantInt::getSigned(builder.getInt32Ty(), constant.getSExtValue() / unit);
    Value *indices = spread(builder.getInt32(0), baseStride / unit);
    for (const auto &[index, scale] : terms) {
        const bool uniform = shapes.of(index).isUniform();
        Value *&sum = uniform ? shared : indices;
        Value *term =
            builder.CreateSExtOrTrunc(uniform ? first(index) : vector(index), sum->getType());
        Value *factor = ConstantInt::getSigned(sum->getType(), scale.getSExtValue() / unit);
        sum = builder.CreateAdd(builder.CreateMul(term, factor), sum);
    }
    return {first(base), builder.getIntNTy(unit * 8),
            builder.CreateAdd(indices, spread(shared, 0))};
}

// In a transposition each lane has a cache line of its own, which the next rows of the block use
// up. The processor foresees none of them, so each row announces one line of a later block.
void Widener::prefetchAcross(const Access &access)
{
    if (!compilation.assumes(SOCL_VARIANT_CROSSWISE) ||
        access.pointer->getType()->getPointerAddressSpace() != GlobalSpace)
        return;
    const Places places = locate(access.pointer);
    if (!places.base)
        return;
    Value *indices = builder.CreateFreeze(places.indices);
    Value *start = builder.CreateExtractElement(indices, uint64_t{0});
    Value *step = builder.CreateSub(builder.CreateExtractElement(indices, 1), start);
    Value *row = param(*wide, GlobalId, compilation.variant.axis == 0 ? 1 : 0);
    Value *lane = builder.CreateAnd(builder.CreateTrunc(row, step->getType()), lanes - 1);
    // A bundle serves several rows.
    for (unsigned k = 0; k < std::min(componentCount(access.type), lanes); k++) {
        Value *distance =
            builder.CreateMul(builder.CreateAdd(lane, builder.getInt32(lanesAhead + k)), step);
        prefetch(places.address(builder, builder.CreateAdd(start, distance)), false);
    }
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
        if (access.type->isVectorTy() || !hasInstruction || lanes < 8 ||
            (allActive() && !compilation.machine.fastGathers))
            return accessEachLane(access, places);
        Value *pointers = places.address(builder, places.indices);
        if (!access.stored)
            return builder.CreateMaskedGather(type, pointers, access.align, mask,
                                              Constant::getNullValue(type));
        builder.CreateMaskedScatter(access.stored, pointers, access.align, mask);
        return nullptr;
    };

    const unsigned width = compilation.machine.vectorBits / 32;
    const uint64_t unit = places.base ? layout.getTypeStoreSize(places.unit) : 8;
    const Shape shape = shapes.of(access.pointer);
    SmallPtrSet<const Value *, 16> seen;
    const bool mayBeNear = shape.hasStride()
                               ? shape.kind == Shape::Likely && std::abs(shape.stride) <= 8
                               : creeps(access.pointer, shapes, seen);
    if (access.stored || !compilation.machine.gathers || width < 8 || lanes < width || bits != 32 ||
        unit > 4 || !mayBeNear)
        return anywhere();
    SmallVector<Window, 4> windows;
    for (unsigned lane = 0; lane < lanes; lane += width) {
        const auto part = createSequentialMask(lane, width, 0);
        windows.emplace_back(builder, builder.CreateShuffleVector(places.indices, part),
                             builder.CreateShuffleVector(mask, part), 2 - Log2_64(unit));
    }
    auto nearby = [&] {
        const SmallVector<Value *> parts(map_range(windows, [&](const Window &w) {
            return w.load(places.address(builder, w.lowest), access.align);
        }));
        return builder.CreateBitCast(
            parts.size() == 1 ? parts[0] : concatenateVectors(builder, parts), type);
    };
    const SmallVector<Value *> tests(map_range(windows, [](const Window &w) { return w.holds(); }));
    return choose(builder.CreateAnd(tests), nearby, anywhere);
}

} // namespace socl
