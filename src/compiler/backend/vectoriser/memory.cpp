// Loads and stores. An inactive lane never touches memory, and no lane writes more than it should.
#include "compiler/backend/vectoriser/access.hpp"
#include "compiler/backend/vectoriser/widener.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace socl {
namespace {

// A span may be this many times as long as the data in it.
constexpr int64_t sparsestSpan = 8;

bool hasMaskedAccess(const Machine &machine, uint64_t elementBytes)
{
    return machine.maskRegisters || (machine.x86 && machine.vectorBits >= 256 && elementBytes >= 4);
}

} // namespace

// Narrower stores would leave parts of lines in the processor's few write-combining buffers.
bool Widener::isNonTemporal(const Instruction &access) const
{
    const auto *store = dyn_cast<StoreInst>(&access);
    if (!store)
        return false;
    const auto *buffer = dyn_cast<Argument>(getUnderlyingObject(store->getPointerOperand(), 0));
    const unsigned index = buffer ? buffer->getArgNo() - FirstArgument : UINT_MAX;
    const uint64_t bytes = layout.getTypeStoreSize(store->getValueOperand()->getType());
    const auto step = static_cast<uint64_t>(std::abs(shapes.of(store->getPointerOperand()).stride));
    return index < 32 && ((compilation.variant.non_temporal >> index) & 1) != 0 && step == bytes &&
           bytes * lanes * 8 % compilation.machine.vectorBits == 0;
}

AccessKind classifyAccess(const Instruction &access, Shape address, const Machine &machine)
{
    Type *type = getLoadStoreType(const_cast<Instruction *>(&access));
    const uint64_t bits = access.getDataLayout().getTypeSizeInBits(type->getScalarType());
    if (access.isAtomic() || access.isVolatile() || bits < 8 || bits > 64 || !isPowerOf2_64(bits))
        return AccessKind::LaneByLane;
    if (!address.hasStride())
        return AccessKind::Scattered;
    if (address.stride == 0)
        return AccessKind::Shared;

    const auto element = static_cast<int64_t>(bits / 8);
    const int64_t bytes = element * componentCount(type);
    const int64_t step = std::abs(address.stride);
    if (step == bytes)
        return AccessKind::Span;
    if (step < bytes)
        return isa<LoadInst>(access) && address.stride > 0 && step % element == 0 &&
                       bytes <= step * sparsestSpan
                   ? AccessKind::Span
                   : AccessKind::Scattered;
    // A store must leave the gaps alone, which only mask registers do quickly.
    const bool gapsAllowed = isa<LoadInst>(access) || machine.maskRegisters;
    const int64_t limit = bytes * (machine.maskRegisters ? sparsestSpan : sparsestSpan / 2);
    return gapsAllowed && step <= limit && step % element == 0 ? AccessKind::Span
                                                               : AccessKind::Scattered;
}

// Each lane's vector reaches into its neighbours', as with vload8 at every fourth byte. So it is
// put together from loads of one stride's length, the last of which ends where it does.
Value *Widener::loadOverlapping(const Access &access, Value *lanesOn)
{
    Type *element = access.type->getScalarType();
    const uint64_t elementBytes = layout.getTypeStoreSize(element);
    const unsigned components = componentCount(access.type);
    const unsigned step = shapes.of(access.pointer).stride / elementBytes;
    auto *type = FixedVectorType::get(element, step * lanes);
    const Align align = commonAlignment(access.align, elementBytes);
    auto startOf = [&](unsigned part) { return std::min(part * step, components - step); };
    SmallVector<Value *> parts;
    for (unsigned part = 0; part * step < components; part++) {
        Value *start = builder.CreateConstGEP1_32(element, first(access.pointer), startOf(part));
        parts.push_back(isa<Constant>(lanesOn)
                            ? static_cast<Value *>(builder.CreateAlignedLoad(type, start, align))
                            : builder.CreateMaskedLoad(type, start, align,
                                                       repeatEach(lanesOn, step),
                                                       Constant::getNullValue(type)));
    }
    SmallVector<int> places;
    for (unsigned i = 0; i < lanes * components; i++) {
        const unsigned part = i % components / step;
        places.push_back(static_cast<int>((((part * lanes) + (i / components)) * step) +
                                          (i % components) - startOf(part)));
    }
    return builder.CreateShuffleVector(concatenateVectors(builder, parts), places);
}

Value *Widener::accessSpan(const Access &access, Value *lanesOn)
{
    const int64_t stride = shapes.of(access.pointer).stride;
    Type *element = access.type->getScalarType();
    const unsigned components = componentCount(access.type);
    const uint64_t elementBytes = layout.getTypeStoreSize(element);
    const unsigned step = std::abs(stride) / elementBytes;
    if (step < components)
        return loadOverlapping(access, lanesOn);
    const unsigned length = step * lanes;
    Value *start = first(access.pointer);
    if (stride < 0)
        start = builder.CreatePtrAdd(
            start,
            ConstantInt::getSigned(layout.getIndexType(start->getType()), stride * (lanes - 1)));

    // Where each element of the value lies in the span, the reverse, and the lane of each place.
    SmallVector<int> places;
    SmallVector<int> sources(length, PoisonMaskElem);
    SmallVector<int> owners(length, static_cast<int>(lanes));
    for (unsigned i = 0; i < lanes * components; i++) {
        const unsigned lane = i / components;
        const unsigned place = ((stride < 0 ? lanes - 1 - lane : lane) * step) + (i % components);
        places.push_back(static_cast<int>(place));
        sources[place] = static_cast<int>(i);
        owners[place] = static_cast<int>(lane);
    }
    const bool inOrder = stride > 0 && step == components;
    auto shuffle = [&](Value *value, ArrayRef<int> pattern) {
        return inOrder ? value : builder.CreateShuffleVector(value, pattern);
    };
    const bool whole = isa<Constant>(lanesOn);
    const Align align = commonAlignment(access.align, elementBytes);
    Value *touched =
        builder.CreateShuffleVector(lanesOn, Constant::getNullValue(lanesOn->getType()), owners);

    if (access.stored) {
        Value *data = shuffle(access.stored, sources);
        if (!whole || step != components)
            builder.CreateMaskedStore(data, start, align, touched);
        else if (StoreInst *store = builder.CreateAlignedStore(data, start, align);
                 access.isNonTemporal)
            store->setMetadata(
                LLVMContext::MD_nontemporal,
                MDNode::get(store->getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
        return nullptr;
    }
    auto *type = FixedVectorType::get(element, length);
    if (!whole)
        return shuffle(
            builder.CreateMaskedLoad(type, start, align, touched, Constant::getNullValue(type)),
            places);
    if (step == components)
        return shuffle(builder.CreateAlignedLoad(type, start, align), places);

    // Gaps between lanes may be read, but not the one after the last. So the span is loaded in two
    // halves, of which the second is moved back over that gap.
    const unsigned half = length / 2;
    const unsigned gap = step - components;
    type = FixedVectorType::get(element, half);
    for (int &place : places)
        place += place >= static_cast<int>(half) ? static_cast<int>(gap) : 0;
    Value *second = builder.CreateConstGEP1_32(element, start, half - gap);
    return builder.CreateShuffleVector(builder.CreateAlignedLoad(type, start, align),
                                       builder.CreateAlignedLoad(type, second, align), places);
}

Value *Widener::widenAccess(Instruction &instruction)
{
    Value *pointer = getLoadStorePointerOperand(&instruction);
    const Machine &machine = compilation.machine;
    const AccessKind kind = classifyAccess(instruction, shapes.of(pointer), machine);
    if (kind == AccessKind::LaneByLane)
        return laneByLane(instruction);

    Type *type = getLoadStoreType(&instruction);
    auto *store = dyn_cast<StoreInst>(&instruction);
    const Access access{pointer, store ? vector(store->getValueOperand()) : nullptr, type,
                        getLoadStoreAlignment(&instruction), isNonTemporal(instruction)};
    Value *everyLane = Constant::getAllOnesValue(mask->getType());

    auto shared = [&]() -> Value * {
        if (!store)
            return spread(builder.CreateAlignedLoad(type, first(pointer), access.align), 0);
        // Of several work-items that store to one address the last wins, as it does in scalar code.
        Value *value = store->getValueOperand();
        builder.CreateAlignedStore(shapes.of(value).isUniform() ? first(value)
                                                                : lastActive(access.stored, type),
                                   first(pointer), access.align);
        return nullptr;
    };
    // Without mask registers a masked store is slow, and other masked accesses may be emulated. No
    // masked store bypasses the caches.
    auto span = [&] {
        if (!access.isNonTemporal)
            prefetchAhead(pointer);
        if (allActive())
            return accessSpan(access, everyLane);
        const bool quick = store ? machine.maskRegisters && !access.isNonTemporal
                                 : hasMaskedAccess(machine, type->getScalarSizeInBits() / 8);
        return choose(
            quick ? builder.getFalse() : allLanes(mask),
            [&] { return accessSpan(access, everyLane); },
            [&] { return accessSpan(access, mask); });
    };
    auto scattered = [&] { return accessScattered(access); };

    if (kind == AccessKind::Scattered) {
        prefetchAcross(access);
        return scattered();
    }
    return kind == AccessKind::Shared ? choose(holds(pointer), shared, scattered)
                                      : choose(holds(pointer), span, scattered);
}

} // namespace socl
