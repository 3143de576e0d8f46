// A contiguous access is a stream, which the next vectors of work-items continue. The processor
// follows a few streams by itself. It needs help when there are many, as with the rows of a
// two-dimensional group, when gathers keep it from running ahead, or when the access is masked,
// which AMD's processors do not follow at all. A grid-stride loop leaps too far for it, so there
// the prefetch is for a later iteration, unless the loop is cut into strips.
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/backend/vectoriser/access.hpp"
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/backend/vectoriser/cost.hpp"
#include "compiler/backend/vectoriser/widener.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace socl {
namespace {

constexpr size_t streamsFollowedByHardware = 10;
constexpr uint64_t lineBytes = 64;
constexpr int64_t pageBytes = 4096;
constexpr uint64_t leastDistance = 2 * lineBytes;
constexpr uint64_t stripDistance = 16 * lineBytes;
constexpr uint64_t iterationsAhead = 12;
constexpr uint64_t widestGatheredStream = 32 << 10; // bytes between the first lane and the last
constexpr uint64_t gatheredStreamDistance = 4 * lineBytes;
constexpr unsigned lanesAhead = 32; // in a transposition

// Then the loop has few iterations, and each is a stream of its own.
bool runsInStrips(const socl_kernel_info &info)
{
    return any_of(ArrayRef(info.args, info.arg_count),
                  [](const socl_arg_info &argument) { return argument.role == SOCL_ROLE_CARRIED; });
}

} // namespace

bool stridesOverGrid(const Loop *loop, const Shapes &shapes)
{
    return loop && shapes.diverges(loop) &&
           any_of(loop->getHeader()->phis(), [&](const PHINode &counter) {
               const auto *next =
                   dyn_cast<BinaryOperator>(counter.getIncomingValueForBlock(loop->getLoopLatch()));
               return shapes.of(&counter).stride != 0 && next &&
                      !isa<Constant>(next->getOperand(1));
           });
}

void Widener::findStreams()
{
    SmallVector<Address> streams;
    SmallVector<const Instruction *> firstAccesses; // of each stream
    bool gathers = false;
    for (Instruction &instruction : instructions(scalar)) {
        Value *pointer = getLoadStorePointerOperand(&instruction);
        if (!pointer || pointer->getType()->getPointerAddressSpace() != GlobalSpace)
            continue;
        const AccessKind kind =
            classifyAccess(instruction, shapes.of(pointer), compilation.machine);
        gathers |= kind == AccessKind::Scattered && isa<LoadInst>(instruction);
        const Address address = splitAddress(pointer, layout, true);
        if (kind != AccessKind::Span || isNonTemporal(instruction) ||
            any_of(streams, [&](const Address &stream) {
                return stream.isNear(address) &&
                       std::abs(stream.offset - address.offset) < pageBytes;
            }))
            continue;
        streams.push_back(address);
        firstAccesses.push_back(&instruction);
    }

    const uint32_t *size = compilation.variant.local_size;
    const bool manyRows = (compilation.wholeGroups() || compilation.traits.uses_groups) &&
                          uint64_t{size[0]} * size[1] * size[2] > size[compilation.variant.axis];
    // Loops mostly come back to data that is in the cache, and then a prefetch only costs. But
    // those that a group's work-items leave at different times load a halo.
    const bool loadsHalo = all_of(flow.loops(), [&](Loop *loop) { return shapes.diverges(loop); });
    const bool hasManyStreams = manyRows || streams.size() > streamsFollowedByHardware;
    for (const Instruction *access : firstAccesses) {
        const BasicBlock *block = access->getParent();
        const bool isMasked = !shapes.leader(block)->isEntryBlock();
        if (gathers ||
            ((isMasked || hasManyStreams) && (loadsHalo || !flow.loops().getLoopFor(block))))
            prefetched.insert(getLoadStorePointerOperand(access));
    }
}

void Widener::prefetchAhead(Value *pointer)
{
    const auto *address = dyn_cast<Instruction>(pointer);
    const bool inStrips = runsInStrips(compilation.info);
    const bool leaps = !inStrips && address &&
                       pointer->getType()->getPointerAddressSpace() == GlobalSpace &&
                       stridesOverGrid(flow.loops().getLoopFor(address->getParent()), shapes);
    if (!leaps && !prefetched.contains(pointer))
        return;
    const int64_t stride = shapes.of(pointer).stride;
    const uint64_t bytes = std::abs(stride) * lanes;
    Value *distance = builder.getInt64(std::max(bytes, inStrips ? stripDistance : leastDistance));
    if (stride < 0)
        distance = builder.CreateNeg(distance);
    if (leaps) {
        // The first iteration has nothing to go by, and prefetches its own data.
        AllocaInst *previous = newVariable(builder.getInt64Ty());
        new StoreInst(builder.getInt64(0), previous,
                      wide->getEntryBlock().getTerminator()->getIterator());
        Value *now = builder.CreatePtrToInt(first(pointer), builder.getInt64Ty());
        Value *before = read(previous);
        builder.CreateStore(now, previous);
        distance = builder.CreateSelect(
            builder.CreateIsNull(before), before,
            builder.CreateMul(builder.CreateSub(now, before), builder.getInt64(iterationsAhead)));
    }
    Value *start = builder.CreatePtrAdd(first(pointer), distance);
    for (uint64_t offset = 0; offset < bytes; offset += lineBytes)
        emitPrefetch(builder,
                     builder.CreatePtrAdd(start, builder.getInt64(stride > 0 ? offset : -offset)),
                     true);
}

// Lanes whose loaded indices lie close together, as in a warped image or an ordered mesh, are a
// stream too. But a gather instruction hides that from the processor. Lanes that lie far apart
// prefetch what the last one loads anyway.
void Widener::prefetchBehindGather(const Access &access, const Places &places)
{
    const auto *address = dyn_cast<Instruction>(access.pointer);
    if (!places.base || !address || flow.loops().getLoopFor(address->getParent()) ||
        shapes.of(address).hasStride() || compilation.assumes(SOCL_VARIANT_CROSSWISE) ||
        access.pointer->getType()->getPointerAddressSpace() != GlobalSpace)
        return;
    const uint64_t unit = layout.getTypeStoreSize(places.unit);
    auto indexOf = [&](uint64_t lane) {
        return builder.CreateFreeze(builder.CreateExtractElement(places.own, lane));
    };
    Value *last = indexOf(lanes - 1);
    Value *step = builder.CreateSub(last, indexOf(0));
    Value *isNear = builder.CreateICmpULE(
        builder.CreateBinaryIntrinsic(Intrinsic::abs, step, builder.getFalse()),
        builder.getInt32(widestGatheredStream / unit));
    Value *distance = builder.CreateSelect(isNear, builder.getInt32(gatheredStreamDistance / unit),
                                           builder.getInt32(0));
    emitPrefetch(builder,
                 places.address(
                     builder, builder.CreateAdd(builder.CreateAdd(last, distance), places.shared)),
                 true);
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
        emitPrefetch(builder, places.address(builder, builder.CreateAdd(start, distance)), false);
    }
}

} // namespace socl
