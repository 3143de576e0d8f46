// The launch is cut into parts along its outermost dimension. The bytes that each may touch are
// evaluated, and enclosed between two parallel lines:
//
//     part     0          1          2          3
//     bytes    [0, 900)   [0, 1400)  [380, 1900)  [910, 2400)     ->     -500 + 500 * part, 1400
//     bytes
//
// Parts that reach much of the buffer, as at a periodic border, get regions of their own.
#include "analysis/inspect/inspect.hpp"

#include "analysis/inspect/loop_tests.hpp"
#include "analysis/inspect/ranges.hpp"
#include "analysis/specialise/trace.hpp"

#include <cmath>

namespace socl::analysis {
namespace {

// More parts give closer bounds, and each takes about a microsecond for each access.
constexpr uint64_t minParts = 64;
constexpr uint64_t maxParts = 4096;
constexpr uint64_t itemsPerPart = 512;

// A part is *wide* if it reaches more than 1 / this of the buffer.
constexpr int64_t wideShare = 4;
constexpr uint64_t sampledParts = 5;
constexpr size_t maxRegions = 9; // for one mode of one argument

// Polly's relations hold only within their context.
const Relation &holdingAlways(const Relations &relations, const Relation &access)
{
    return access.standby != noStandby ? relations.standbys[access.standby] : access;
}

// Finds the integer nodes on which the ranges of some others depend.
class Closure {
public:
    Closure(const Relations &kernel, llvm::ArrayRef<const Load *> loadsByNode)
        : relations(kernel), loads(loadsByNode), seen(kernel.nodes.size())
    {
    }

    void add(NodeId root)
    {
        for (std::vector<NodeId> pending{root}; !pending.empty();) {
            const NodeId id = pending.back();
            pending.pop_back();
            const Node &node = relations.nodes[id];
            if (seen[id] || node.op == Op::RealCompare || node.op >= Op::FromSigned)
                continue;
            seen[id] = true;
            pending.insert(pending.end(), {node.a, node.b, node.c});
            if (node.op == Op::Counter) {
                for (const LoopTest &test : findLoopTests(relations, node.value, loads))
                    pending.insert(pending.end(), {test.start, test.increment, test.limit});
            } else if (loads[id]) {
                pending.push_back(loads[id]->offset);
            }
        }
    }

    bool contains(NodeId id) const { return seen[id]; }

private:
    const Relations &relations;
    llvm::ArrayRef<const Load *> loads;
    std::vector<bool> seen;
};

// Offsets in a buffer; empty if a part touches none.
struct Extent {
    int64_t begin, end;

    bool isEmpty() const { return end <= begin; }
};

class Inspection {
public:
    Inspection(const Relations &kernel, const streamocl_range &range, const void *arguments,
               llvm::ArrayRef<socl_inspected_buffer> buffers)
        : relations(kernel), evaluator(kernel, range, arguments, buffers)
    {
        llvm::copy(relations.groupCells ? range.group_count : range.global_size, all.end);
        while (axis > 0 && all.end[axis] == 1)
            axis--;
        const uint64_t items = range.global_size[0] * range.global_size[1] * range.global_size[2];
        const uint64_t wanted = std::clamp(items / itemsPerPart, minParts, maxParts);
        cellsPerPart = ((all.end[axis] - 1) / wanted) + 1;
        parts = ((all.end[axis] - 1) / cellsPerPart) + 1;
    }

    // Adds nothing if a sample shows that most parts are wide.
    void addRegions(const socl_inspected_buffer &buffer, std::vector<socl_region> &regions)
    {
        llvm::SmallVector<uint32_t, 4> modes;
        for (const Relation &access : relations.accesses)
            if (access.arg == buffer.arg && !llvm::is_contained(modes, access.mode))
                modes.push_back(access.mode);
        for (const uint32_t mode : modes) {
            uint64_t wide = 0;
            for (uint64_t i = 0; i < sampledParts && 2 * wide < sampledParts; i++)
                wide += isWide(buffer, measure(buffer, mode, parts * (i + 1) / (sampledParts + 1)));
            if (2 * wide >= sampledParts)
                return;
        }
        for (const uint32_t mode : modes) {
            std::vector<Extent> extents;
            extents.reserve(parts);
            for (uint64_t part = 0; part < parts; part++)
                extents.push_back(measure(buffer, mode, part));
            const std::vector<uint64_t> borders = findBorders(buffer, extents);
            for (size_t i = 1; i < borders.size(); i++)
                if (std::optional<socl_region> region = fit(extents, borders[i - 1], borders[i])) {
                    region->arg = buffer.arg;
                    region->mode = mode;
                    regions.push_back(*region);
                }
        }
    }

private:
    static bool isWide(const socl_inspected_buffer &buffer, Extent extent)
    {
        return extent.end - extent.begin > buffer.size / wideShare;
    }

    streamocl_box cellsOf(uint64_t first, uint64_t end) const
    {
        streamocl_box cells = all;
        cells.begin[axis] = first * cellsPerPart;
        cells.end[axis] = std::min(end * cellsPerPart, all.end[axis]);
        return cells;
    }

    Extent measure(const socl_inspected_buffer &buffer, uint32_t mode, uint64_t part)
    {
        Wide begin = buffer.size;
        Wide end = 0;
        for (const Relation &access : relations.accesses) {
            if (access.arg != buffer.arg || access.mode != mode)
                continue;
            const std::optional<Range> bytes =
                evaluator.bytesOf(holdingAlways(relations, access), cellsOf(part, part + 1));
            if (bytes && bytes->high >= 0 && bytes->low < buffer.size) {
                begin = std::clamp<Wide>(bytes->low, 0, begin);
                end = std::clamp<Wide>(bytes->high + 1, end, buffer.size);
            }
        }
        return {static_cast<int64_t>(begin), static_cast<int64_t>(end)};
    }

    // Where wide parts and others take turns, with both ends.
    std::vector<uint64_t> findBorders(const socl_inspected_buffer &buffer,
                                      llvm::ArrayRef<Extent> extents) const
    {
        std::vector<uint64_t> borders{0};
        for (uint64_t part = 1; part < parts; part++)
            if (isWide(buffer, extents[part]) != isWide(buffer, extents[part - 1]))
                borders.push_back(part);
        if (borders.size() > maxRegions)
            borders.resize(1);
        borders.push_back(parts);
        return borders;
    }

    // The hull of the extents, when each has been moved back by `stride` for each part before it.
    static Extent shear(llvm::ArrayRef<Extent> extents, uint64_t first, uint64_t end,
                        int64_t stride)
    {
        Extent hull{INT64_MAX, INT64_MIN};
        for (uint64_t part = first; part < end; part++)
            if (const int64_t moved = stride * static_cast<int64_t>(part); !extents[part].isEmpty())
                hull = {std::min(hull.begin, extents[part].begin - moved),
                        std::max(hull.end, extents[part].end - moved)};
        return hull;
    }

    std::optional<socl_region> fit(llvm::ArrayRef<Extent> extents, uint64_t first,
                                   uint64_t end) const
    {
        while (first < end && extents[first].isEmpty())
            first++;
        while (first < end && extents[end - 1].isEmpty())
            end--;
        if (first == end)
            return std::nullopt;
        const auto width = [&](int64_t stride) {
            const Extent hull = shear(extents, first, end, stride);
            return hull.end - hull.begin;
        };
        // The width is convex in the stride. No sum in a region may pass 2^52.
        const Extent hull = shear(extents, first, end, 0);
        const int64_t steepest =
            std::min((hull.end - hull.begin) / static_cast<int64_t>(end - first),
                     SOCL_ANY_SIZE / static_cast<int64_t>(2 * maxParts));
        int64_t stride = -2 * steepest;
        for (int64_t above = 2 * steepest; stride < above;) {
            const int64_t middle = stride + ((above - stride) / 2);
            if (width(middle) <= width(middle + 1))
                above = middle;
            else
                stride = middle + 1;
        }
        // Whole bytes for each cell are worth some width, since other launches move at that pace.
        const auto cells = static_cast<int64_t>(cellsPerPart);
        const int64_t whole =
            std::llround(static_cast<double>(stride) / static_cast<double>(cells));
        if (width(whole * cells) <= width(stride) + (width(stride) / 4))
            stride = whole * cells;

        const Extent sheared = shear(extents, first, end, stride);
        socl_region region{};
        region.precision = stride != 0 ? SOCL_BOX : SOCL_INTERVAL;
        region.cells = cellsOf(first, end);
        region.base = sheared.begin;
        region.width = sheared.end - sheared.begin;
        region.low = hull.begin;
        region.high = hull.end;
        if (stride != 0)
            region.terms[region.term_count++] = {axis, stride, 0, cells};
        return region;
    }

    const Relations &relations;
    RangeEvaluator evaluator;
    streamocl_box all{};
    uint32_t axis = 2;
    uint64_t cellsPerPart, parts;
};

} // namespace

Inspector::Inspector(const Relations &kernel) : relations(kernel), roles(kernel.modes.size())
{
    if (relations.loads.empty())
        return;
    std::vector<const Load *> loads(relations.nodes.size());
    for (const Load &load : relations.loads)
        loads[load.value] = (relations.modes[load.arg] & SOCL_WRITE) == 0 ? &load : nullptr;
    Closure everything(relations, loads);
    for (uint32_t arg = 0; arg < roles.size(); arg++) {
        const auto isOwn = [arg](const auto &access) { return access.arg == arg; };
        if (relations.modes[arg] == 0 || llvm::any_of(relations.fallbacks, isOwn))
            continue;
        Closure offsets(relations, loads);
        for (const Relation &access : llvm::make_filter_range(relations.accesses, isOwn))
            offsets.add(holdingAlways(relations, access).offset);
        for (const Load &load : relations.loads)
            if (loads[load.value] && offsets.contains(load.value)) {
                roles[load.arg] |= SOCL_HOLDS_INDICES;
                roles[arg] |= SOCL_INDEXED;
            }
        for (const Relation &access : llvm::make_filter_range(relations.accesses, isOwn))
            if (const Relation &own = holdingAlways(relations, access); roles[arg] & SOCL_INDEXED)
                for (const NodeId root : {own.offset, own.size, own.domain})
                    everything.add(root);
    }
    for (NodeId id = 0; id < relations.nodes.size(); id++)
        if (relations.nodes[id].op == Op::Argument && everything.contains(id))
            inputs.push_back(id);
}

std::vector<socl_region> Inspector::inspect(const streamocl_range &range, const void *arguments,
                                            llvm::ArrayRef<socl_inspected_buffer> buffers) const
{
    Inspection inspection(relations, range, arguments, buffers);
    std::vector<socl_region> regions;
    for (const socl_inspected_buffer &buffer : buffers)
        if (buffer.wanted && (roles[buffer.arg] & SOCL_INDEXED) != 0)
            inspection.addRegions(buffer, regions);
    return regions;
}

} // namespace socl::analysis
