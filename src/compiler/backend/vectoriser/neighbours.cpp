// A vector as long as a cache line crosses two lines unless it is aligned, and then costs two
// loads. So of a stencil's loads from one row only the middle one stays, and the others are
// shuffled out of it and the few elements beyond its ends. No other bytes are read than before.
//
//     a = p[-1..14], b = p[0..15], c = p[1..16]   ->   b = p[0..15]
//                                                      a = (p[-1], b[0..14]), c = (b[1..15], p[16])
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/backend/vectoriser/widen.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace socl {
namespace {

constexpr int64_t lineBytes = 64;
constexpr size_t mostOpenRows = 64; // bounds the search

struct Neighbour {
    LoadInst *load;
    int64_t distance; // in elements, from the row's first load
};

// Loads of one type from nearby addresses, with no store between them.
struct Row {
    Address address; // of the first
    SmallVector<Neighbour> loads;

    FixedVectorType *type() const { return cast<FixedVectorType>(loads[0].load->getType()); }
    int64_t elementBytes() const { return type()->getScalarSizeInBits() / 8; }
};

// Narrower elements have no quick shuffle.
bool fillsLines(const LoadInst &load)
{
    const Type *type = load.getType();
    return load.isSimple() && type->isVectorTy() && type->getScalarSizeInBits() >= 32 &&
           type->getPrimitiveSizeInBits() % (lineBytes * 8) == 0;
}

bool isPrefetch(const Instruction &instruction)
{
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    return call && call->getIntrinsicID() == Intrinsic::prefetch;
}

bool join(Row &row, LoadInst &load, const Address &address)
{
    const int64_t bytes = address.offset - row.address.offset;
    if (load.getType() != row.type() || !address.isNear(row.address) ||
        bytes % row.elementBytes() != 0 || std::abs(bytes) > lineBytes / 2)
        return false;
    row.loads.push_back({&load, bytes / row.elementBytes()});
    return true;
}

void shuffleFromMiddle(const Row &row)
{
    LoadInst *first = row.loads[0].load;
    IRBuilder<> builder(first);
    Type *element = row.type()->getElementType();
    const int64_t length = row.type()->getNumElements();
    auto load = [&](int64_t distance, int64_t count) -> Value * {
        Value *start = builder.CreateGEP(element, first->getPointerOperand(),
                                         ConstantInt::getSigned(builder.getInt64Ty(), distance));
        Value *part = builder.CreateAlignedLoad(
            FixedVectorType::get(element, count), start,
            commonAlignment(first->getAlign(), static_cast<uint64_t>(row.elementBytes())));
        return builder.CreateShuffleVector(part, createSequentialMask(0, count, length - count));
    };

    // Rows start their vectors where a store is aligned, and its subscript seldom has a constant.
    const SmallVector<int64_t> distances(map_range(row.loads, [](auto &n) { return n.distance; }));
    const int64_t plain = -row.address.offset / row.elementBytes();
    const int64_t middle = *min_element(
        distances, [&](int64_t a, int64_t b) { return std::abs(a - plain) < std::abs(b - plain); });
    const int64_t lowest = *min_element(distances);
    const int64_t highest = *max_element(distances);
    const auto tail = static_cast<int64_t>(PowerOf2Ceil(highest - middle));
    const int64_t tailStart = highest + length - tail;

    Value *whole = load(middle, length);
    Value *before =
        lowest < middle ? load(lowest, static_cast<int64_t>(PowerOf2Ceil(middle - lowest))) : whole;
    Value *after = highest > middle ? load(tailStart, tail) : whole;
    for (const auto &[old, distance] : row.loads) {
        SmallVector<int> places;
        for (int64_t at = distance; at < distance + length; at++)
            places.push_back(static_cast<int>(at < middle            ? length + at - lowest
                                              : at < middle + length ? at - middle
                                                                     : length + at - tailStart));
        builder.SetInsertPoint(old);
        old->replaceAllUsesWith(
            builder.CreateShuffleVector(whole, distance < middle ? before : after, places));
    }
}

} // namespace

void shuffleNeighbours(Function &wide, const Compilation &compilation)
{
    if (compilation.machine.vectorBits != lineBytes * 8)
        return;
    SmallVector<Row, 0> rows;
    for (BasicBlock &block : wide) {
        size_t open = rows.size();
        for (Instruction &instruction : block) {
            auto *load = dyn_cast<LoadInst>(&instruction);
            if (instruction.mayHaveSideEffects() && !isPrefetch(instruction))
                open = rows.size();
            if (!load || !fillsLines(*load))
                continue;
            const Address address = splitAddress(load->getPointerOperand(), wide.getDataLayout(),
                                                 compilation.assumes(SOCL_VARIANT_NARROW_BUFFERS));
            if (none_of(drop_begin(rows, open), [&](Row &r) { return join(r, *load, address); }))
                rows.push_back({address, {{load, 0}}});
            open = std::max(open + mostOpenRows, rows.size()) - mostOpenRows;
        }
    }
    for (const Row &row : rows) {
        if (row.loads.size() == 1)
            continue;
        shuffleFromMiddle(row);
        for (const Neighbour &old : row.loads)
            old.load->eraseFromParent();
    }
}

} // namespace socl
