#include "analysis/specialise/stride.hpp"

#include "analysis/specialise/path.hpp"

#include <cstddef>

namespace socl::analysis {
namespace {

constexpr int64_t strideBudget = 2'000;

// Adds the loop's figures, or returns false.
bool describeStride(const Relations &relations, const LoopBounds &loop, Path &path,
                    std::vector<Number> &figures)
{
    if (loop.testCount != 1 || relations.tests[loop.firstTest].order == LoopTest::Order::Unequal)
        return false;
    Trace &trace = *path.piece.trace;
    const LoopTest &test = relations.tests[loop.firstTest];
    const auto slack = path.slackOf(test);
    const Linear start = path.integer(test.start, test.signedStart);
    if (!slack || !path.piece.exact || slack->first.terms.size() != 1 || start.terms.size() != 1)
        return false;
    const Wide pace = -slack->first.terms.factorOf(0);
    const Wide size = trace.pin(trace.rangeField(offsetof(streamocl_range, global_size)));
    if (pace <= 0 || slack->second != pace * size)
        return false;
    figures[0] = trace.max(figures[0], trace.divide(slack->first.constant, pace) + 1);
    figures.insert(figures.end(), {start.constant, start.terms.factorOf(0)});
    return true;
}

// The bytes that cell 0 would touch, or nothing unless cell x touches those plus x * `stride`.
std::optional<std::pair<Wide, Wide>> ownBytes(const socl_region &region, int64_t stride)
{
    const socl_term &term = region.terms[0];
    if (region.term_count != 1 || term.dimension != 0 || term.divisor != 1 || term.stride != stride)
        return std::nullopt;
    Wide extent = region.width;
    for (const socl_span &span : llvm::ArrayRef(region.spans, region.span_count))
        extent += Wide{span.stride} * (span.count - 1);
    return std::pair(Wide{region.base}, region.base + extent);
}

// `distance` is from the argument of `written` to that of `other`.
bool keepApart(const socl_region &written, const socl_region &other, Wide distance)
{
    if (written.high <= other.low + distance || other.high + distance <= written.low)
        return true;
    const int64_t stride = written.terms[0].stride;
    const auto a = ownBytes(written, stride);
    const auto b = ownBytes(other, stride);
    return a && b &&
           std::max(a->second, b->second + distance) - std::min(a->first, b->first + distance) <=
               magnitude(stride);
}

} // namespace

ShapeTable tabulateStrides(const Relations &relations, const streamocl_range &range,
                           const void *arguments)
{
    Trace trace(range, arguments);
    int64_t fuel = strideBudget;
    Path path(relations, trace, fuel, relations.groupCells);
    std::vector<Number> figures(1);
    const bool strided = llvm::all_of(relations.strideLoops, [&](uint32_t loop) {
        return describeStride(relations, relations.loops[loop], path, figures);
    });
    if (!strided || fuel <= 0)
        figures.clear();
    return {trace, {}, figures};
}

ShapeTable tabulateTrips(const Relations &relations, const streamocl_range &range,
                         const void *arguments)
{
    Trace trace(range, arguments);
    int64_t fuel = strideBudget;
    Path path(relations, trace, fuel, relations.groupCells);
    const LoopBounds &loop = relations.loops[relations.sumLoop];
    const auto slack =
        loop.testCount == 1 ? path.slackOf(relations.tests[loop.firstTest]) : std::nullopt;
    if (!slack || fuel <= 0 ||
        !trace.atMost(trace.rangeField(offsetof(streamocl_range, global_size)), slack->second))
        return {trace, {}};
    const Interval bounds = path.piece.range(slack->first);
    const Number figures[] = {trace.divide(bounds.low, slack->second) + 1,
                              trace.divide(bounds.high, slack->second) + 1};
    return {trace, {}, figures};
}

bool areIndependent(const socl_footprint &footprint, llvm::ArrayRef<uint64_t> addresses)
{
    const llvm::ArrayRef regions(footprint.regions, footprint.region_count);
    for (const socl_region &written : regions)
        for (const socl_region &other : regions) {
            if ((written.mode & SOCL_WRITE) == 0 || (addresses.empty() && written.arg != other.arg))
                continue;
            const Wide distance =
                addresses.empty() ? 0 : Wide{addresses[other.arg]} - addresses[written.arg];
            if (!keepApart(written, other, distance))
                return false;
        }
    return true;
}

} // namespace socl::analysis
