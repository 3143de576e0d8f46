// A region gets a general body, one register wide, that copes with borders and with the end of the
// row. If it pays, it also gets an interior body that has neither and is several registers wide,
// which interleaves independent chains of instructions.
//
// A core without vectors keeps the region as its general body, and gets a chain of work-items as
// its interior body if it asks for one.
#include "compiler/backend/loops/rows.hpp"

#include "compiler/abandon.hpp"
#include "compiler/backend/analyses/flow.hpp"
#include "compiler/backend/analyses/repeats.hpp"
#include "compiler/backend/loops/chain.hpp"
#include "compiler/backend/loops/distribute.hpp"
#include "compiler/backend/loops/extent.hpp"
#include "compiler/backend/loops/interior.hpp"
#include "compiler/backend/loops/jam.hpp"
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/backend/vectoriser/cost.hpp"
#include "compiler/backend/vectoriser/widen.hpp"
#include "compiler/sub_groups.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned mostLanes = 64;
constexpr double toleratedNarrowingCost = 1.25;
constexpr double toleratedWideningCost = 2;
// Beyond this many instructions, a second body costs more to compile than it saves.
constexpr unsigned largestRepeatedBody = 1500;
constexpr unsigned largestInterleavedBody = 600;
constexpr unsigned largestPairedBody = 40;
constexpr unsigned largestDoubledBody = 32; // of a chain. Longer ones would spill
constexpr unsigned largestTinyBody = 8;     // beside which the loop's own instructions count
constexpr uint64_t largestWidenedPrivateData = 128 << 10;    // bytes, of one work-item
constexpr uint64_t largestInterleavedPrivateData = 16 << 10; // bytes, of all lanes
constexpr unsigned largestChain = 40000;                     // instructions

bool usesVectorTypes(const Function &function)
{
    return any_of(instructions(function),
                  [](const Instruction &i) { return i.getType()->isVectorTy(); });
}

// Scalar code may do that in one instruction for all components, which the cost model cannot see.
bool shufflesByData(const Function &function)
{
    return any_of(instructions(function), [](const Instruction &i) {
        return isa<ExtractElementInst>(i) && !isa<Constant>(i.getOperand(1));
    });
}

// A pipelined core idles at both ends of a chain. Where the row is the innermost loop, and is short
// and straight, it is therefore unrolled once.
unsigned chainLength(const Function &body, const streamocl_core &core)
{
    const unsigned size = body.getInstructionCount();
    const bool doubles = core.issue_width > 1 && body.size() == 1 && size <= largestDoubledBody &&
                         2 * core.chaining * size <= core.unroll_budget;
    return doubles ? 2 * core.chaining : core.chaining;
}

class Planner {
public:
    Planner(const Region &whole, Compilation &compilation, Optimiser &optimiser)
        : region(*whole.function), extent(whole.extent), compilation(compilation),
          optimiser(optimiser)
    {
    }
    RowCode run(std::string &remark);
    RowCode makeSubGroupCode(std::string &remark);

private:
    // A function to widen, in the form that is cheapest to.
    struct Candidate {
        Function *function;
        unsigned lanes; // of the general body
        Estimate cost;
        bool hasNarrowData;
    };

    bool seesGroups() const;
    unsigned rowLength() const;
    uint64_t privateBytes() const;
    const char *findReasonAgainst(unsigned lanes);
    Candidate prepare(Function &original, unsigned lanes);
    Candidate prepareWithinRegisters(Function &original, unsigned lanes);
    unsigned interleaving(const Candidate &candidate) const;
    bool vectorisesAlongLoops(Function &body);
    const char *weigh(const Candidate &usual, const Interior &interior);
    Body makeBody(const Candidate &candidate, unsigned lanes, bool partial);
    Body makeJammedBody(const Candidate &usual);
    RowCode makeScalarCode(const Interior &interior, std::string &remark);
    RowCode makeVectorCode(const Interior &interior, const Candidate &usual);
    RowCode makeChainedCode(const Interior &interior, std::string &remark);

    Function &region;
    const Extent extent;
    Compilation &compilation;
    Optimiser &optimiser;
};

// Whether a row ends with its group.
bool Planner::seesGroups() const
{
    const unsigned axis = compilation.variant.axis;
    return compilation.wholeGroups() || !param(region, LocalId, axis)->use_empty() ||
           !param(region, GroupId, axis)->use_empty();
}

// 0 if rows may have any length.
unsigned Planner::rowLength() const
{
    return seesGroups() ? extent[compilation.variant.axis] : 0;
}

uint64_t Planner::privateBytes() const
{
    const bool hasArrays =
        any_of(instructions(region), [](const Instruction &i) { return isa<AllocaInst>(i); });
    return hasArrays ? compilation.traits.private_bytes : 0;
}

const char *Planner::findReasonAgainst(unsigned lanes)
{
    if (compilation.machine.vectorBits < 128 && compilation.machine.core.chaining < 2)
        return "the target has no vectors";
    if (compilation.assumes(SOCL_VARIANT_SCALAR))
        return "vectorisation is turned off, or the launch is too narrow";
    if (compilation.variant.checked)
        return "accesses are being checked";
    if (compilation.traits.uses_printf)
        return "it calls printf";
    if (lanes < 2)
        return compilation.variant.local_size[compilation.variant.axis] == 1
                   ? "its groups are one work-item wide"
                   : "only the first work-item of a row does anything";
    if (privateBytes() > largestWidenedPrivateData)
        return "its private arrays are too large to repeat for each lane";
    return findObstacle(region, false);
}

// Works on a copy, since what helps vector code would hinder scalar code.
Planner::Candidate Planner::prepare(Function &original, unsigned lanes)
{
    Function &function = duplicate(original);
    normaliseFlow(function);
    if (markLoopsAlongOwnRows(function, lanes, compilation)) {
        optimiser.unrollMarkedLoops(function);
        normaliseFlow(function);
    }
    bundleGathers(function, lanes, compilation);
    mergeRecordStores(function, lanes, compilation);
    sinkUniformLoads(function, lanes, compilation);
    const bool narrowed = narrowArithmetic(function);
    Candidate best{&function, lanes, estimate(function, lanes, compilation), narrowed};

    if (!usesVectorTypes(function))
        return best;

    // The components of vector types either stay together, with more that are like them, or get a
    // register each.
    auto consider = [&](Function &form) {
        normaliseFlow(form);
        Estimate cost = estimate(form, lanes, compilation);
        cost.scalar = best.cost.scalar;
        if (cost.vector < best.cost.vector)
            best = {&form, lanes, cost, narrowed};
    };
    Function &split = duplicate(function);
    optimiser.scalarise(split);
    consider(split);
    if (Function &packed = duplicate(function); packElements(packed, compilation)) {
        optimiser.combineVectors(packed);
        consider(packed);
    }
    return best;
}

unsigned Planner::interleaving(const Candidate &candidate) const
{
    const unsigned lanes = candidate.lanes;
    const Estimate &cost = candidate.cost;
    // Without a loop the processor overlaps successive vectors by itself.
    const bool tiny = cost.instructions <= largestTinyBody && !seesGroups();
    unsigned factor = cost.hasLoop || candidate.hasNarrowData || tiny ? 4 : 2;
    // More lanes wait longer for the slowest, which pays only if they hide a long latency.
    if (cost.hasDivergentLoop && !cost.hasSlowLoop)
        factor = 2;
    if (cost.callsLibrary)
        factor = cost.hasDivergentLoop ? 1 : 2;
    // Each lane would be one more stream through the cache.
    if ((cost.walksOwnRows && !cost.hasDivergentLoop) ||
        compilation.assumes(SOCL_VARIANT_FEW_ITEMS | SOCL_VARIANT_CROSSWISE))
        factor = 1;
    const unsigned row = rowLength();
    while (factor > 1 && (factor * lanes > (row ? std::min(row, mostLanes) : mostLanes) ||
                          (factor * cost.registers > compilation.machine.vectorRegisters &&
                           !cost.leaps && !(cost.isLatencyBound && factor == 2)) ||
                          factor * cost.instructions > largestInterleavedBody ||
                          privateBytes() * factor * lanes > largestInterleavedPrivateData))
        factor /= 2;
    // A stride that holds only within a period, as that of x % 32, may not span more lanes.
    while (factor > 1 && estimate(*candidate.function, factor * lanes, compilation).vector >
                             cost.vector * toleratedWideningCost)
        factor /= 2;
    return factor;
}

Body Planner::makeBody(const Candidate &candidate, unsigned lanes, bool partial)
{
    Function &wide = widen(*candidate.function, lanes, partial, compilation);
    optimiser.tidy(wide);
    shuffleNeighbours(wide, compilation);
    return {&wide, lanes};
}

Body Planner::makeJammedBody(const Candidate &usual)
{
    Function *jammed = compilation.traits.uses_groups
                           ? nullptr
                           : jamRows(*usual.function, compilation.variant.axis == 0 ? 1 : 0);
    if (!jammed)
        return {};
    optimiser.combineVectors(*jammed);
    optimiser.tidy(*jammed);
    bundleGathers(*jammed, usual.lanes, compilation);
    return makeBody({jammed, usual.lanes, usual.cost, usual.hasNarrowData}, usual.lanes, false);
}

// Kernels that compute on float16 and the like fill the registers with fewer lanes.
Planner::Candidate Planner::prepareWithinRegisters(Function &original, unsigned lanes)
{
    Candidate best = prepare(original, lanes);
    while (best.lanes > 2 && !best.cost.isLatencyBound &&
           best.cost.registers > compilation.machine.vectorRegisters) {
        const Estimate narrower = estimate(*best.function, best.lanes / 2, compilation);
        if (narrower.vector > best.cost.vector * toleratedNarrowingCost)
            break;
        best.lanes /= 2;
        best.cost.vector = narrower.vector;
        best.cost.registers = narrower.registers;
    }
    return best;
}

RowCode Planner::makeScalarCode(const Interior &interior, std::string &remark)
{
    Function &usual = interior.body ? *interior.body : region;
    widenSubscripts(usual);
    if (compilation.machine.vectorBits >= 128 && !compilation.variant.checked) {
        prefetchSegments(usual, compilation.variant.axis);
        optimiser.vectoriseInnerLoops(usual);
        if (distributeLoops(usual, compilation, optimiser))
            remark += ", but its loops compute ahead in vectors";
    }
    return {{&region, 1}, {interior.body, 1}, interior.bounds};
}

RowCode Planner::makeVectorCode(const Interior &interior, const Candidate &usual)
{
    const unsigned row = rowLength();
    const unsigned lanes = usual.lanes;
    const unsigned widest = lanes * interleaving(usual);
    auto fillsRows = [&](unsigned width) {
        return compilation.wholeGroups() && row != 0 && row % width == 0;
    };
    // A row of one vector gains nothing from its bounds.
    if (fillsRows(widest) && (!interior.bounds || row == lanes))
        return {
            makeBody(interior.body ? prepare(region, lanes) : usual, widest, false), {}, nullptr};

    RowCode code;
    code.bounds = interior.bounds;
    code.general =
        makeBody(interior.body ? prepare(region, lanes) : usual, lanes, !fillsRows(lanes));
    // Where rows are one vector long, the general body does as well as any.
    const bool crosswise = compilation.assumes(SOCL_VARIANT_CROSSWISE);
    const bool gains = widest > lanes || crosswise || (interior.body && row != lanes) ||
                       (!fillsRows(lanes) && !compilation.machine.maskRegisters);
    if (!gains || region.getInstructionCount() > largestRepeatedBody || (row && row < lanes))
        return code;
    const bool plain = !usual.cost.hasLoop && !seesGroups();
    // Dear work-items are better masked than repeated, and hardly wait for memory.
    const bool cheap = plain && !usual.cost.callsLibrary;
    // A vector that overlaps is not aligned, so its store would have to fetch its lines.
    code.overlaps =
        cheap && compilation.variant.non_temporal == 0 && mayRunTwice(region, compilation);
    if (crosswise && code.overlaps && usual.cost.instructions <= largestPairedBody)
        code.jammed = makeJammedBody(usual);
    if (plain)
        widenMovingSubscripts(*usual.function, {compilation.variant.axis, widest});
    code.interior = makeBody(usual, widest, false);
    code.pairs = compilation.assumes(SOCL_VARIANT_LONG_ROWS | SOCL_VARIANT_LARGE_PLANES) && cheap &&
                 usual.cost.instructions <= largestPairedBody;
    return code;
}

RowCode Planner::makeChainedCode(const Interior &interior, std::string &remark)
{
    const unsigned row = rowLength();
    // What a chain leaves over runs singly, and a live range that wanders is often short.
    const unsigned room = interior.wanders ? std::min(row, std::max(row / 8, 2U)) : row;
    Function &usual = interior.body ? *interior.body : region;
    const unsigned lanes =
        std::min(chainLength(usual, compilation.machine.core), row ? room : UINT_MAX);
    const char *reason = findReasonAgainst(lanes);
    if (!reason && (usual.getInstructionCount() * lanes > largestChain || !normaliseFlow(usual)))
        reason = "it is too long to repeat";
    if (reason) {
        remark = formatv("not chained: {0}", reason);
        return makeScalarCode(interior, remark);
    }
    remark = formatv("chained, {0} work-items at a time", lanes);
    const Body chained{&chain(usual, lanes, compilation), lanes};
    optimiser.tidy(*chained.function);
    if (!interior.bounds && compilation.wholeGroups() && row != 0 && row % lanes == 0)
        return {chained, {}, nullptr};
    return {{&region, 1}, chained, interior.bounds};
}

// The lanes are the sub-group, so neither the cost nor the variant has a say.
RowCode Planner::makeSubGroupCode(std::string &remark)
{
    const unsigned lanes = compilation.traits.sub_group_size;
    if (findObstacle(region, true)) {
        splitAggregateAccesses(region);
        optimiser.straighten(region);
    }
    if (const char *obstacle = findObstacle(region, true))
        abandon("its sub-groups cannot run as vectors: %s", obstacle);
    remark = formatv("vectorised, a sub-group of {0} work-items at a time", lanes);
    const unsigned row = rowLength();
    return {makeBody(prepare(region, lanes), lanes, row == 0 || row % lanes != 0), {}, nullptr};
}

bool Planner::vectorisesAlongLoops(Function &body)
{
    Function &copy = duplicate(body);
    widenSubscripts(copy);
    optimiser.vectoriseInnerLoops(copy);
    const bool hasChanged = !usesVectorTypes(body) && usesVectorTypes(copy);
    copy.eraseFromParent();
    return hasChanged;
}

// Null if vectors are expected to be faster.
const char *Planner::weigh(const Candidate &usual, const Interior &interior)
{
    if (compilation.assumes(SOCL_VARIANT_ALWAYS_VECTORISE))
        return nullptr;
    // Scalar code skips the work-items outside the live range, but vectors overhang it.
    const unsigned row = rowLength();
    const double idleness =
        interior.wanders && row != 0
            ? 1 + (static_cast<double>(usual.lanes) / std::max(row, usual.lanes))
            : 1;
    const char *reason = nullptr;
    if (usual.cost.walksOwnRows && vectorisesAlongLoops(interior.body ? *interior.body : region))
        reason = "its own loops are vectorised instead";
    else if (usual.cost.vector * idleness >= usual.cost.scalar)
        reason = "gathers, scatters, atomics or idle lanes would make it slower";

    if (!usual.cost.isGuess && !shufflesByData(region) &&
        !compilation.assumes(SOCL_VARIANT_FEW_ITEMS))
        return reason;
    if (compilation.assumes(SOCL_VARIANT_SECOND_CHOICE))
        return reason ? nullptr : "scalar code is on trial, or has won one";
    compilation.doubt =
        std::max(compilation.doubt, usual.cost.hasLoop ? SOCL_DOUBT_GRAVE : SOCL_DOUBT_SLIGHT);
    return reason;
}

RowCode Planner::run(std::string &remark)
{
    const unsigned row = rowLength();
    unsigned lanes = compilation.machine.vectorBits / 32;
    if (row != 0)
        lanes = std::min(lanes, bit_ceil(row));
    const bool chains = compilation.machine.core.chaining > 1;
    const char *reason = chains ? nullptr : findReasonAgainst(lanes);

    const bool aligns = !chains && !reason && !compilation.wholeGroups() && row == 0;
    Interior interior = findInterior(region, compilation.variant.axis, aligns ? lanes : 1);
    if (region.getInstructionCount() > largestRepeatedBody)
        interior.body = nullptr;
    if (interior.body)
        optimiser.tidy(*interior.body);

    if (chains)
        return makeChainedCode(interior, remark);
    if (!reason) {
        const Candidate usual =
            prepareWithinRegisters(interior.body ? *interior.body : region, lanes);
        reason = weigh(usual, interior);
        if (!reason) {
            const RowCode code = makeVectorCode(interior, usual);
            remark = formatv("vectorised, {0} work-items at a time{1}{2}{3}",
                             std::max(code.general.lanes, code.interior.lanes),
                             code.overlaps ? ", overlapping at the ends of rows" : "",
                             code.pairs ? ", two rows side by side" : "",
                             code.jammed.function ? ", transposing four rows at once" : "");
            return code;
        }
    }
    remark = formatv("not vectorised: {0}", reason);
    return makeScalarCode(interior, remark);
}

} // namespace

RowCode planRows(Region &region, Compilation &compilation, Optimiser &optimiser,
                 std::string &remark)
{
    Function &function = *region.function;
    if (any_of(instructions(function),
               [](const Instruction &i) { return subGroupOperationOf(i).has_value(); }))
        return Planner(region, compilation, optimiser).makeSubGroupCode(remark);
    if (!compilation.assumes(SOCL_VARIANT_QUICK)) {
        optimiser.tidy(function);
        if (narrowExtent(region, compilation))
            optimiser.foldRanges(function);
        const RowCode code = Planner(region, compilation, optimiser).run(remark);
        // Only the body that does most of the work is worth the room.
        if (const unsigned budget = compilation.machine.core.unroll_budget)
            optimiser.unrollInnermostLoops(
                *(code.interior.function ? code.interior : code.general).function, budget);
        return code;
    }
    remark = "not vectorised: compiled quickly, for small launches";
    return {{&function, 1}, {}, nullptr};
}

} // namespace socl
