// Thread coarsening. A thread that runs one short work-item has too few loads in flight to use the
// memory's bandwidth, and spends as long on starting as on its work. So it runs several, chained,
// and makes all of their loads before any of their stores:
//
//     b[i] = f(a[i]);   ->   x0 = a[i];  x1 = a[i + 32];  b[i] = f(x0);  b[i + 32] = f(x1);
//
// Along dimension 0 they are a warp apart, so each access of a warp stays contiguous. Along another
// they are neighbours, and share what they load.
#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/backend/loops/chain.hpp"
#include "compiler/backend/ptx/passes.hpp"
#include "compiler/backend/scalar/optimise.hpp"
#include "compiler/backend/vectoriser/widen.hpp"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned lanes = 4;
// In instructions. A longer work-item hides its own latencies, and needs the registers.
constexpr unsigned longestItem = 200;
// In bytes. With a wider load, such as a float8's, one work-item has enough in flight.
constexpr uint64_t widestLoad = 16;

const char *findReasonAgainst(const ThreadCode &code, const Compilation &compilation)
{
    if (compilation.wholeGroups())
        return "it works in groups";
    if (compilation.assumes(SOCL_VARIANT_SCALAR | SOCL_VARIANT_QUICK))
        return "vectorisation is turned off, or the launch is small";
    if (any_of(instructions(*code.item), [](const Instruction &i) {
            return isa<AllocaInst>(i) || i.isAtomic() || i.isVolatile();
        }))
        return "it has private arrays, atomics or volatile accesses";
    if (any_of(instructions(*code.item), [](const Instruction &i) {
            return isa<LoadInst>(i) && i.getDataLayout().getTypeStoreSize(i.getType()) > widestLoad;
        }))
        return "its loads are wide already";
    return findObstacle(*code.item, false);
}

bool hasDivergentLoop(Function &normalised, unsigned axis)
{
    const Flow flow(normalised);
    const Shapes shapes(flow, {axis, lanes});
    return any_of(flow.loops().getLoopsInPreorder(),
                  [&](const Loop *loop) { return shapes.diverges(loop); });
}

void spreadOverWarps(Function &item)
{
    Argument *lane = param(item, GlobalId);
    const SmallVector<Use *> uses(make_pointer_range(lane->uses()));
    IRBuilder<> builder(&item.getEntryBlock().front());
    Value *distance = builder.CreateNUWMul(lane, builder.getInt64(laneDistance(0)));
    Value *id = builder.CreateAdd(param(item, firstLaneId), distance, "", true, true);
    for (Use *use : uses)
        use->set(id);
}

// chain() gives the accesses of each lane a scope of their own.
bool mayPass(const StoreInst &store, const Instruction &next)
{
    if (!next.mayReadOrWriteMemory())
        return !next.isTerminator();
    const MDNode *own = store.getMetadata(LLVMContext::MD_alias_scope);
    const MDNode *other = next.getMetadata(LLVMContext::MD_alias_scope);
    return own && other && own != other;
}

// NVIDIA's assembler knows nothing of those scopes, and would move no load above a store.
void sinkStores(Function &chained)
{
    for (BasicBlock &block : chained) {
        for (Instruction &instruction : make_early_inc_range(reverse(block))) {
            auto *store = dyn_cast<StoreInst>(&instruction);
            if (!store)
                continue;
            auto place = std::next(store->getIterator());
            while (mayPass(*store, *place))
                ++place;
            store->moveBefore(block, place);
        }
    }
}

} // namespace

const char *coarsen(ThreadCode &code, const Compilation &compilation, Optimiser &optimiser)
{
    const unsigned axis = compilation.variant.axis;
    if (const char *reason = findReasonAgainst(code, compilation))
        return reason;
    if (hasDivergentLoop(*code.item, axis))
        return "its work-items may leave a loop at different times";
    Function &copy = duplicate(*code.item);
    assumeGuardsPass(copy);
    optimiser.tidy(copy);
    if (copy.getInstructionCount() > longestItem) {
        copy.eraseFromParent();
        return "it is long";
    }
    if (axis == 0)
        spreadOverWarps(copy);
    code.coarse = &chain(copy, lanes, compilation);
    code.lanes = lanes;
    copy.eraseFromParent();
    testGuardsFirst(*code.coarse);
    sinkStores(*code.coarse);
    return nullptr;
}

} // namespace socl
