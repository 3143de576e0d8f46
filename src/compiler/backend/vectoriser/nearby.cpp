// Scattered accesses whose lanes may turn out to lie close together, or in two runs. A test at run
// time then finds the way to contiguous accesses:
//
//     a[x / 2]   ->   if (all lanes lie within a few elements) load those and permute, else gather
#include "compiler/backend/vectoriser/widener.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned longestSubscript = 48; // instructions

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

// One register's worth of 32-bit elements that may lie close together. With AVX-512 that means
// within two registers' length, and otherwise within one.
class Window {
public:
    // Indices count in units of 2^-`shift` elements.
    Window(IRBuilder<> &builder, Value *indices, Value *active, bool mayBeIdle, unsigned shift)
        : builder(builder), width(componentCount(indices->getType())), shift(shift)
    {
        // The others are expected between the first active lane and the last.
        Type *type = indices->getType();
        indices = builder.CreateFreeze(indices);
        Value *bits = builder.CreateBitCast(active, builder.getIntNTy(width));
        Value *a = broadcast(indices, idleLanes(Intrinsic::cttz, bits));
        Value *b =
            broadcast(indices, builder.CreateXor(idleLanes(Intrinsic::ctlz, bits), width - 1));
        lowest = builder.CreateBinaryIntrinsic(Intrinsic::smin, a, b);
        furthest = builder.CreateSub(builder.CreateBinaryIntrinsic(Intrinsic::smax, a, b), lowest);
        offsets = builder.CreateSelect(active, builder.CreateSub(indices, lowest),
                                       Constant::getNullValue(type));
        if (!mayBeIdle)
            return;
        // A masked load from a wild address is slow even without lanes.
        Value *isUsed = builder.CreateIsNotNull(bits);
        lowest = builder.CreateSelect(isUsed, lowest, Constant::getNullValue(type));
        furthest = builder.CreateSelect(isUsed, furthest, Constant::getAllOnesValue(type));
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
    Value *idleLanes(Intrinsic::ID end, Value *bits) const
    {
        return builder.CreateZExt(builder.CreateBinaryIntrinsic(end, bits, builder.getFalse()),
                                  builder.getInt32Ty());
    }

    Value *broadcast(Value *vector, Value *lane) const
    {
        return builder.CreateIntrinsic(vector->getType(),
                                       width == 8 ? Intrinsic::x86_avx2_permd
                                                  : Intrinsic::x86_avx512_permvar_si_512,
                                       {vector, builder.CreateVectorSplat(width, lane)});
    }

    IRBuilder<> &builder;
    unsigned width;
    unsigned shift;
    Value *lowest = nullptr;   // in every lane
    Value *offsets = nullptr;  // from `lowest`
    Value *furthest = nullptr; // the greatest offset, in every lane
};

} // namespace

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

Value *Widener::accessNearby(const Access &access, const Places &places, Emit anywhere)
{
    Type *type = wideType(access.type);
    const uint64_t bits = layout.getTypeSizeInBits(access.type);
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
        windows.emplace_back(builder, builder.CreateShuffleVector(places.own, part),
                             builder.CreateShuffleVector(mask, part), !allActive() && lanes > width,
                             2 - Log2_64(unit));
    }
    auto nearby = [&] {
        const SmallVector<Value *> parts(map_range(windows, [&](const Window &w) {
            return w.load(places.address(builder, builder.CreateAdd(w.first(), places.shared)),
                          access.align);
        }));
        return builder.CreateBitCast(
            parts.size() == 1 ? parts[0] : concatenateVectors(builder, parts), type);
    };
    const SmallVector<Value *> tests(map_range(windows, [](const Window &w) { return w.holds(); }));
    return choose(builder.CreateAnd(tests), nearby, anywhere);
}

} // namespace socl
