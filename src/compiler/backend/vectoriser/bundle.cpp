// A gather costs the same for one element of each lane as for four adjacent ones, so loads that
// would be gathers are bundled. Loops in which each work-item walks along a row of its own are
// unrolled to that end:
//
//     for (k = 0; k < n; k++) sum += a[i * n + k];   ->   v = vload4(0, a + i * n + k); sum += v.x
//     ...
#include "compiler/backend/scalar/unroll.hpp"
#include "compiler/backend/vectoriser/access.hpp"
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/backend/vectoriser/widen.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {
namespace {

constexpr int64_t bundleBytes = 16;
constexpr size_t largestUnrolledLoop = 60; // instructions

struct Gather {
    LoadInst *load;
    Address address;
    int64_t bytes;
};

class Bundler {
public:
    Bundler(Function &region, unsigned lanes, const Compilation &compilation)
        : flow(region), shapes(flow, {compilation.variant.axis, lanes}), compilation(compilation)
    {
    }
    bool markLoops() const;
    void bundle(BasicBlock &block) const;

private:
    std::optional<Gather> asGather(Instruction &instruction) const;

    const Flow flow;
    const Shapes shapes;
    const Compilation &compilation;
};

std::optional<Gather> Bundler::asGather(Instruction &instruction) const
{
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || !(load->getType()->isIntegerTy() || load->getType()->isFloatingPointTy()))
        return std::nullopt;
    Value *pointer = load->getPointerOperand();
    const DataLayout &layout = load->getDataLayout();
    Address address =
        splitAddress(pointer, layout, compilation.assumes(SOCL_VARIANT_NARROW_BUFFERS));
    // The elements of a private array will not stay adjacent.
    if (classifyAccess(*load, shapes.of(pointer), compilation.machine) != AccessKind::Scattered ||
        isa<AllocaInst>(address.base))
        return std::nullopt;
    return Gather{load, std::move(address),
                  static_cast<int64_t>(layout.getTypeStoreSize(load->getType()))};
}

bool stepsByOneElement(const Gather &gather, const Loop &loop)
{
    int64_t step = 0;
    for (const auto &[index, extension, scale] : gather.address.terms) {
        const auto *counter = dyn_cast<PHINode>(index);
        if (counter && counter->getParent() == loop.getHeader() &&
            match(counter->getIncomingValueForBlock(loop.getLoopLatch()),
                  m_Add(m_Specific(counter), m_One())))
            step += scale;
        else if (!loop.isLoopInvariant(index))
            return false;
    }
    return step == gather.bytes && loop.isLoopInvariant(gather.address.base);
}

bool Bundler::markLoops() const
{
    bool marked = false;
    for (Loop *loop : flow.loops().getLoopsInPreorder()) {
        BasicBlock &body = *loop->getHeader();
        if (loop->getNumBlocks() != 1 || shapes.diverges(loop) || hasUnrollHint(*loop) ||
            body.size() > largestUnrolledLoop ||
            any_of(body, [](const Instruction &i) { return i.mayWriteToMemory(); }))
            continue;
        for (Instruction &instruction : body) {
            if (const auto gather = asGather(instruction);
                gather && stepsByOneElement(*gather, *loop)) {
                addStringMetadataToLoop(loop, "llvm.loop.unroll.count",
                                        std::min<int64_t>(bundleBytes / gather->bytes, 4));
                marked = true;
                break;
            }
        }
    }
    return marked;
}

// `run` is in the order of addresses. The bundle takes the place of its earliest load.
void replaceWithBundle(ArrayRef<Gather> run)
{
    const Gather &earliest = *min_element(
        run, [](const Gather &a, const Gather &b) { return a.load->comesBefore(b.load); });
    IRBuilder<> builder(earliest.load);
    Type *element = earliest.load->getType();
    Value *start =
        builder.CreateConstGEP1_64(builder.getInt8Ty(), earliest.load->getPointerOperand(),
                                   run[0].address.offset - earliest.address.offset);
    Value *whole = builder.CreateAlignedLoad(FixedVectorType::get(element, run.size()), start,
                                             run[0].load->getAlign());
    for (const auto &[i, gather] : enumerate(run))
        gather.load->replaceAllUsesWith(
            builder.CreateBitCast(builder.CreateExtractElement(whole, i), gather.load->getType()));
}

// Nothing is written between the first of `gathers` and the last.
void bundleNeighbours(std::vector<Gather> &gathers, SmallVectorImpl<LoadInst *> &replaced)
{
    for (auto begin = gathers.begin(); begin != gathers.end();) {
        const Gather model = *begin;
        const auto end = std::partition(begin, gathers.end(), [&](const Gather &other) {
            return other.bytes == model.bytes && other.address.isNear(model.address);
        });
        std::sort(begin, end, [](const Gather &a, const Gather &b) {
            return a.address.offset < b.address.offset;
        });
        while (begin != end) {
            int64_t count = 1;
            while (begin + count != end && count * model.bytes < bundleBytes &&
                   begin[count].address.offset == begin->address.offset + (count * model.bytes))
                count++;
            const ArrayRef<Gather> run(&*begin, bit_floor(static_cast<uint64_t>(count)));
            if (run.size() > 1) {
                replaceWithBundle(run);
                append_range(replaced, map_range(run, [](const Gather &g) { return g.load; }));
            }
            begin += static_cast<ptrdiff_t>(run.size());
        }
    }
    gathers.clear();
}

void Bundler::bundle(BasicBlock &block) const
{
    std::vector<Gather> gathers;
    SmallVector<LoadInst *> replaced;
    for (Instruction &instruction : block) {
        if (instruction.mayWriteToMemory() || instruction.isTerminator())
            bundleNeighbours(gathers, replaced);
        else if (std::optional<Gather> gather = asGather(instruction))
            gathers.push_back(std::move(*gather));
    }
    for (LoadInst *load : replaced)
        load->eraseFromParent();
}

} // namespace

bool markLoopsAlongOwnRows(Function &region, unsigned lanes, const Compilation &compilation)
{
    return Bundler(region, lanes, compilation).markLoops();
}

void bundleGathers(Function &region, unsigned lanes, const Compilation &compilation)
{
    const Bundler bundler(region, lanes, compilation);
    for (BasicBlock &block : region)
        bundler.bundle(block);
}

} // namespace socl
