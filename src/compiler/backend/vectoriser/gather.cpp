// Accesses whose addresses follow no pattern.
//
// Where the target has no instruction for them, they become one scalar access for each lane,
// without branches: the inactive lanes repeat what the last active one does. Loads whose lanes turn
// out to lie close together become contiguous loads and a permutation.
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
constexpr unsigned mostExpandedGathers = 4;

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

// Whether a likely stride rests on a remainder, as in x % w.
bool wraps(const Value *value, const Shapes &shapes, SmallPtrSetImpl<const Value *> &seen)
{
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || shapes.of(value).kind != Shape::Likely || !seen.insert(value).second)
        return false;
    return instruction->isIntDivRem() ||
           any_of(instruction->operands(), [&](const Value *v) { return wraps(v, shapes, seen); });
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
        : builder(builder), width(componentCount(indices->getType())), shift(shift)
    {
        if (isa<Constant>(active))
            spanEnds(indices);
        else
            spanActiveLanes(indices, active);
    }

    Value *first() const { return builder.CreateExtractElement(lowest, uint64_t{0}); }

    Value *holds() const
    {
        const uint32_t allowed = ((width == 16 ? 32 : 8) - 1) << shift;
        Value *outside =
            builder.CreateOr(builder.CreateIsNotNull(builder.CreateAnd(offsets, ~allowed)),
                             builder.CreateICmpUGT(offsets, furthest));
        return builder.CreateIsNull(builder.CreateBitCast(outside, builder.getIntNTy(width)));
    }

    // Reads nothing beyond the furthest lane's element.
    Value *load(Value *start, Align align) const
    {
        Type *type = offsets->getType();
        auto part = [&](unsigned from) {
            Value *own =
                builder.CreateAdd(builder.CreateStepVector(type), ConstantInt::get(type, from));
            return builder.CreateMaskedLoad(
                type, builder.CreateConstGEP1_32(builder.getInt32Ty(), start, from), align,
                builder.CreateICmpSLE(builder.CreateShl(own, shift), furthest));
        };
        Value *places = builder.CreateLShr(offsets, shift);
        if (width == 8)
            return builder.CreateIntrinsic(type, Intrinsic::x86_avx2_permd, {part(0), places});
        return builder.CreateIntrinsic(type, Intrinsic::x86_avx512_vpermi2var_d_512,
                                       {part(0), places, part(width)});
    }

private:
    // Expects the others between the first and the last lane, which costs least.
    void spanEnds(Value *indices)
    {
        Value *a = builder.CreateShuffleVector(indices, SmallVector<int>(width, 0));
        Value *b = builder.CreateShuffleVector(
            indices, SmallVector<int>(width, static_cast<int>(width) - 1));
        lowest = builder.CreateBinaryIntrinsic(Intrinsic::smin, a, b);
        furthest = builder.CreateSub(builder.CreateBinaryIntrinsic(Intrinsic::smax, a, b), lowest);
        offsets = builder.CreateSub(indices, lowest);
    }

    // A masked load from a wild address is slow even without lanes, so it starts at 0 then.
    void spanActiveLanes(Value *indices, Value *active)
    {
        Type *type = indices->getType();
        Value *isUsed = builder.CreateOrReduce(active);
        auto spread = [&](Value *value, int32_t ifUnused) {
            return builder.CreateVectorSplat(
                width, builder.CreateSelect(isUsed, value, builder.getInt32(ifUnused)));
        };
        lowest = spread(
            builder.CreateIntMinReduce(
                builder.CreateSelect(active, indices, ConstantInt::get(type, INT32_MAX)), true),
            0);
        offsets = builder.CreateSelect(active, builder.CreateSub(indices, lowest),
                                       Constant::getNullValue(type));
        furthest = spread(builder.CreateIntMaxReduce(offsets, true), -1);
    }

    IRBuilder<> &builder;
    unsigned width;
    unsigned shift;
    Value *lowest = nullptr;   // in every lane
    Value *offsets = nullptr;  // from `lowest`
    Value *furthest = nullptr; // the greatest offset, in every lane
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

// Where gathers are slow, a few give way to the long code that is quicker. One that only backs up a
// likely stride seldom runs.
bool Widener::prefersEachLane(const Access &access)
{
    return !compilation.machine.fastGathers && allActive() &&
           shapes.of(access.pointer).kind != Shape::Likely &&
           expandedGathers++ < mostExpandedGathers;
}

// A vector that wraps round, or goes on in the next row, is usually two contiguous runs.
Value *Widener::accessTwoRuns(const Access &access, const Places &places, Emit otherwise)
{
    const int64_t step = shapes.of(access.pointer).stride /
                         static_cast<int64_t>(layout.getTypeStoreSize(places.unit));
    Value *starts =
        builder.CreateFreeze(builder.CreateSub(places.indices, spread(builder.getInt32(0), step)));
    Value *early = builder.CreateExtractElement(starts, uint64_t{0});
    Value *late = lastActive(starts, early->getType());
    auto lanesFrom = [&](Value *start) {
        return builder.CreateAnd(mask, builder.CreateICmpEQ(starts, spread(start, 0)));
    };
    Value *firstRun = lanesFrom(early);
    Value *lastRun = lanesFrom(late);
    auto runs = [&]() -> Value * {
        const Align align = access.align;
        if (access.stored) {
            builder.CreateMaskedStore(access.stored, places.address(builder, early), align,
                                      firstRun);
            builder.CreateMaskedStore(access.stored, places.address(builder, late), align, lastRun);
            return nullptr;
        }
        Type *type = wideType(access.type);
        Value *part = builder.CreateMaskedLoad(type, places.address(builder, early), align,
                                               firstRun, Constant::getNullValue(type));
        return builder.CreateMaskedLoad(type, places.address(builder, late), align, lastRun, part);
    };
    return choose(allLanes(builder.CreateOr({firstRun, lastRun, builder.CreateNot(mask)})), runs,
                  otherwise);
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
        if (!access.stored)
            return builder.CreateMaskedGather(type, pointers, access.align, mask,
                                              Constant::getNullValue(type));
        builder.CreateMaskedScatter(access.stored, pointers, access.align, mask);
        return nullptr;
    };

    const Shape shape = shapes.of(access.pointer);
    if (SmallPtrSet<const Value *, 16> seen;
        compilation.machine.maskRegisters && places.base && !access.type->isVectorTy() &&
        shape.stride * 8 == static_cast<int64_t>(bits) &&
        shape.stride % layout.getTypeStoreSize(places.unit) == 0 &&
        wraps(access.pointer, shapes, seen))
        return accessTwoRuns(access, places, anywhere);

    const unsigned width = compilation.machine.vectorBits / 32;
    const uint64_t unit = places.base ? layout.getTypeStoreSize(places.unit).getFixedValue() : 8;
    SmallPtrSet<const Value *, 16> seen;
    // Only in short rows, such as a group's, does a clamp concern many vectors.
    const bool mayBeNear = shape.hasStride()
                               ? shape.kind == Shape::Likely && std::abs(shape.stride) <= 8 &&
                                     compilation.wholeGroups()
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
            return w.load(places.address(builder, w.first()), access.align);
        }));
        return builder.CreateBitCast(
            parts.size() == 1 ? parts[0] : concatenateVectors(builder, parts), type);
    };
    const SmallVector<Value *> tests(map_range(windows, [](const Window &w) { return w.holds(); }));
    return choose(builder.CreateAnd(tests), nearby, anywhere);
}

} // namespace socl
