// Merges regions. Two are compared as boxes in the frame of one of them, whose axes are the three
// of the cells, that region's strides (of its spans and terms), and the byte.
#include "analysis/specialise/enclose.hpp"

namespace socl::analysis {
namespace {

// An argument with more regions than this has near neighbours merged, at the cost of exactness.
constexpr size_t fewRegions = 8;
// With more than this even then, they are enclosed, or else all become one interval.
constexpr size_t maxRegions = 24;

// Merging takes quadratic time where it fails, and a long list does not repay that.
constexpr size_t manyRegions = 32;
constexpr size_t hopelessRegions = 512;
constexpr size_t maxAttempts = 8192;

// By how much a merge of near neighbours may lengthen a strided axis, and the axis of bytes.
constexpr Wide nearSteps = 32;
constexpr Wide nearBytes = 1024;

// So few cells are all border.
constexpr Wide fewCells = 8;

enum class Merge {
    Exact,
    Modes, // a read and a write of the same bytes
    Pair,  // also exact, across a gap
    Near,  // a hull that does not reach into other rows
    Rough, // any small hull
};

struct Axis {
    Wide stride;
    Interval own, other;
};

struct Frame {
    llvm::SmallVector<Axis, 8> axes; // the cells, then falling strides, then the byte
    bool faithful = true;            // the other region fills its box
};

bool isSameFloor(Trace &trace, const CellTerm &a, const CellTerm &b)
{
    return a.dimension == b.dimension && a.divisor == b.divisor && a.stride == b.stride &&
           trace.equal(a.shift, b.shift);
}

// Makes spans of what tells the terms of `other` from those of `own`, and moves `offset` to match.
bool rebase(Trace &trace, const Region &own, const Region &other, Number &offset,
            llvm::SmallVectorImpl<Span> &spans)
{
    std::array<Wide, cellVariables> excess{};
    for (const auto &[region, opposite, sign] :
         {std::tuple(&other, &own, 1), std::tuple(&own, &other, -1)})
        for (const CellTerm &term : region->terms)
            if (term.divisor == 1)
                excess[term.dimension] += sign * term.stride;
            else if (llvm::none_of(opposite->terms, [&](const CellTerm &candidate) {
                         return isSameFloor(trace, term, candidate);
                     }))
                return false;
    for (uint32_t d = 0; d < cellVariables; d++)
        if (excess[d] != 0) {
            offset.add(excess[d] > 0 ? other.cells[d].low : other.cells[d].high, excess[d]);
            if (!trace.atMost(other.cells[d].length(), 1))
                spans.push_back({magnitude(excess[d]), other.cells[d].length()});
        }
    return true;
}

std::optional<Frame> frameOf(Trace &trace, const Region &own, const Region &other, Merge kind)
{
    Frame frame;
    Number distance = other.base - own.base;
    auto spans = other.spans;
    if (!rebase(trace, own, other, distance, spans))
        return std::nullopt;
    frame.faithful = spans.size() == other.spans.size();

    auto strides = own.spans;
    const auto addStride = [&](Wide stride) {
        if (stride > own.width.value &&
            llvm::none_of(strides, [&](const Span &span) { return span.stride == stride; }))
            strides.push_back({stride, 1});
    };
    for (const CellTerm &term : own.terms) {
        addStride(magnitude(term.stride));
        // A work-item may take several rows, of which no term has the pitch.
        const Wide gap = distance.value;
        if (own.spans.empty() && gap > 0 && term.stride % gap == 0 &&
            magnitude(term.stride) / gap <= nearSteps)
            addStride(gap);
    }
    llvm::sort(strides, [](const Span &a, const Span &b) { return a.stride > b.stride; });
    // How much further the axes still to come reach in `own` than in `other`.
    Wide leeway = own.width.value - other.width.value;
    for (const Span &span : strides)
        leeway += span.stride * (span.count.value - 1);
    for (const Span &span : spans)
        leeway -= span.stride * (span.count.value - 1);

    // Folds the spans that `stride` divides into one axis.
    const auto gather = [&](Wide stride) {
        Number steps;
        unsigned gathered = 0;
        llvm::erase_if(spans, [&](const Span &span) {
            if (span.stride % stride != 0)
                return false;
            steps.add(span.count - 1, span.stride / stride);
            frame.faithful &= span.stride == stride && ++gathered == 1;
            return true;
        });
        return steps;
    };
    for (uint32_t d = 0; d < cellVariables; d++)
        frame.axes.push_back({0, own.cells[d], other.cells[d]});
    Wide offset = trace.pin(distance);
    for (const Span &span : strides) {
        const Number steps = gather(span.stride);
        leeway -= span.stride * (span.count.value - 1 - steps.value);
        // At a border, where nothing moves along the row, the address tells the column.
        const bool atBorder =
            kind == Merge::Near && llvm::all_of(own.terms, [&](const CellTerm &term) {
                return magnitude(term.stride) >= span.stride;
            });
        const Wide column =
            own.base.value - (floorDivide(own.base.value, span.stride) * span.stride);
        const Wide index =
            floorDivide(offset + (atBorder ? column : (span.stride - leeway - 1) / 2), span.stride);
        offset -= index * span.stride;
        frame.axes.push_back({span.stride, {0, span.count - 1}, {index, steps + index}});
    }
    frame.axes.push_back({1, {0, own.width - 1}, {offset, gather(1) + other.width + (offset - 1)}});
    return frame;
}

// `own`, grown to the hull of the two boxes.
Region hullOf(Trace &trace, const Region &own, const Frame &frame)
{
    Region hull = own;
    hull.spans.clear();
    for (const auto &[index, axis] : llvm::enumerate(frame.axes)) {
        const Interval both = trace.hull(axis.own, axis.other);
        if (index < cellVariables) {
            hull.cells[index] = both;
            continue;
        }
        hull.base.add(both.low, axis.stride);
        if (&axis == &frame.axes.back())
            hull.width = both.length();
        else
            hull.spans.push_back({axis.stride, both.length()});
    }
    return hull;
}

bool contains(Trace &trace, const Interval &outer, const Interval &inner)
{
    return trace.atMost(outer.low, inner.low) && trace.atMost(inner.high, outer.high);
}

bool isSame(Trace &trace, const Interval &a, const Interval &b)
{
    return contains(trace, a, b) && contains(trace, b, a);
}

bool areNear(const Axis &axis, Merge kind)
{
    const Wide hull = std::max(axis.own.high.value, axis.other.high.value) -
                      std::min(axis.own.low.value, axis.other.low.value) + 1;
    const Wide shorter = std::min(axis.own.length().value, axis.other.length().value);
    // What a border needs is not to be charged to all cells.
    if (axis.stride == 0)
        return kind == Merge::Rough || hull <= fewCells || 2 * shorter > hull;
    return hull - shorter <= (axis.stride == 1 ? nearBytes : nearSteps);
}

std::optional<Region> mergeWhole(Trace &trace, const Region &own, const Region &other, Merge kind)
{
    const bool fuses = kind == Merge::Modes;
    if (own.precision != SOCL_WHOLE || (fuses && other.precision != SOCL_WHOLE))
        return std::nullopt;
    for (uint32_t d = 0; d < cellVariables; d++)
        if (!(fuses ? isSame : contains)(trace, own.cells[d], other.cells[d]))
            return std::nullopt;
    Region whole = own;
    whole.mode |= other.mode;
    return whole;
}

// The union of two boxes that differ along one axis at most, if it is a region.
std::optional<Region> unite(Trace &trace, const Region &own, const Frame &frame, Merge kind)
{
    const Axis *along = nullptr;
    for (const Axis &axis : frame.axes)
        if (!isSame(trace, axis.own, axis.other) && std::exchange(along, &axis))
            return std::nullopt;
    if (!frame.faithful || (kind == Merge::Modes && along))
        return std::nullopt;
    if (!along || (trace.atMost(along->other.low, along->own.high + 1) &&
                   trace.atMost(along->own.low, along->other.high + 1)))
        return hullOf(trace, own, frame);

    // The neighbours on either side of a stencil's centre make one span.
    const Wide length = along->own.length().value;
    if (kind != Merge::Pair || along->stride == 0 || along->other.low.value != 2 * length ||
        !trace.equal(along->own.length(), length) || !trace.equal(along->other.length(), length))
        return std::nullopt;
    Region pair = own;
    pair.spans.push_back({2 * length * along->stride, 2});
    return pair;
}

std::optional<Region> merge(Trace &trace, const Region &own, const Region &other, Merge kind)
{
    if (kind == Merge::Modes ? own.mode == other.mode : (other.mode & ~own.mode) != 0)
        return std::nullopt;
    if (own.precision == SOCL_WHOLE || other.precision == SOCL_WHOLE)
        return mergeWhole(trace, own, other, kind);
    const auto frame = frameOf(trace, own, other, kind);
    if (!frame)
        return std::nullopt;

    std::optional<Region> merged;
    bool keepsClip = !own.clipped && !other.clipped;
    socl_precision precision = std::max(own.precision, other.precision);
    if (kind != Merge::Modes && llvm::all_of(frame->axes, [&](const Axis &axis) {
            return contains(trace, axis.own, axis.other);
        })) {
        merged = own;
        precision = own.precision;
        keepsClip = !own.clipped || contains(trace, own.bytes, other.bytes);
    } else if (kind >= Merge::Near && own.mode == other.mode &&
               llvm::all_of(frame->axes,
                            [kind](const Axis &axis) { return areNear(axis, kind); })) {
        merged = hullOf(trace, own, *frame);
        precision = std::max(precision, SOCL_BOX);
    } else if (kind == Merge::Modes || own.mode == other.mode) {
        merged = unite(trace, own, *frame, kind);
    }
    if (!merged)
        return std::nullopt;

    if (!keepsClip && !isSame(trace, own.bytes, other.bytes))
        precision = std::max(precision, SOCL_BOX);
    merged->precision = precision == SOCL_INTERVAL && !merged->terms.empty() ? SOCL_BOX : precision;
    merged->mode |= other.mode;
    merged->bytes = trace.hull(own.bytes, other.bytes);
    merged->clipped |= other.clipped;
    foldSpans(trace, *merged);
    return merged;
}

// A quick look at the cells, which rules out most pairs.
bool mayMerge(const Region &own, const Region &other, Merge kind, uint32_t outermost)
{
    unsigned differing = 0;
    bool inside = true;
    for (uint32_t d = 0; d < cellVariables; d++) {
        const Interval &a = own.cells[d];
        const Interval &b = other.cells[d];
        if (kind == Merge::Near && d < outermost &&
            (a.high.value < b.low.value || b.high.value < a.low.value))
            return false;
        differing += a.low.value != b.low.value || a.high.value != b.high.value;
        inside &= a.low.value <= b.low.value && b.high.value <= a.high.value;
    }
    if (kind == Merge::Modes || kind == Merge::Pair)
        return differing == 0;
    return kind != Merge::Exact || inside || differing == 1;
}

// The part of a region for a few cells of dimension `d`, which it no longer tells apart.
Region borderOf(Trace &trace, Region region, uint32_t d, const Interval &cells)
{
    region.cells[d] = cells;
    auto *term = llvm::find_if(region.terms, [d](const CellTerm &candidate) {
        return candidate.dimension == d && candidate.divisor == 1;
    });
    if (term != region.terms.end()) {
        region.base.add(term->stride > 0 ? cells.low : cells.high, term->stride);
        region.spans.push_back({magnitude(term->stride), cells.length()});
        region.terms.erase(term);
        if (!trace.atMost(cells.length(), 1))
            region.precision = std::max(region.precision, SOCL_BOX);
        foldSpans(trace, region);
    }
    return region;
}

// Cuts dimension `d` into the interior that all long regions share, and a border on either side.
void separateBorders(Trace &trace, std::vector<Region> &regions, uint32_t d)
{
    Wide longest = 0;
    for (const Region &region : regions)
        longest = std::max(longest, region.cells[d].length().value);
    std::optional<Interval> interior;
    for (const Region &region : regions)
        if (const Interval &cells = region.cells[d]; cells.length().value * 2 > longest)
            interior = interior ? Interval{trace.max(interior->low, cells.low),
                                           trace.min(interior->high, cells.high)}
                                : cells;
    if (!interior || longest - interior->length().value > 2 * nearSteps ||
        !trace.atMost(interior->low, interior->high))
        return;

    for (Region &region : std::exchange(regions, {})) {
        const Interval cells = region.cells[d];
        if (!trace.atMost(interior->low, cells.low))
            regions.push_back(
                borderOf(trace, region, d, {cells.low, trace.min(cells.high, interior->low - 1)}));
        if (!trace.atMost(cells.high, interior->high))
            regions.push_back(
                borderOf(trace, region, d, {trace.max(cells.low, interior->high + 1), cells.high}));
        region.cells[d] = {trace.max(cells.low, interior->low),
                           trace.min(cells.high, interior->high)};
        if (trace.atMost(region.cells[d].low, region.cells[d].high))
            regions.push_back(std::move(region));
    }
}

void mergeAll(Trace &trace, std::vector<Region> &regions, Merge kind, uint32_t outermost)
{
    size_t attempts = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < regions.size(); i++)
            for (size_t j = 0; j < regions.size(); j++) {
                if (i == j || !mayMerge(regions[i], regions[j], kind, outermost))
                    continue;
                if (++attempts > maxAttempts)
                    return;
                auto merged =
                    trace.attempt([&] { return merge(trace, regions[i], regions[j], kind); });
                if (!merged)
                    continue;
                regions[i] = std::move(*merged);
                regions.erase(regions.begin() + static_cast<ptrdiff_t>(j));
                i -= j < i ? 1 : 0;
                j--;
                changed = true;
            }
    }
}

void collapse(Trace &trace, std::vector<Region> &regions)
{
    std::map<uint32_t, Region> byMode;
    for (const Region &region : regions) {
        Region &all = byMode.try_emplace(region.mode, region).first->second;
        for (uint32_t d = 0; d < cellVariables; d++)
            all.cells[d] = trace.hull(all.cells[d], region.cells[d]);
        all.bytes = trace.hull(all.bytes, region.bytes);
        if (all.precision == SOCL_WHOLE || region.precision == SOCL_WHOLE)
            coarsenToWhole(all);
        else
            coarsenToInterval(all);
    }
    regions.clear();
    for (auto &entry : byMode)
        regions.push_back(std::move(entry.second));
}

// Those with the most cells come first, so that their frames are the ones that last.
void sortRegions(std::vector<Region> &regions)
{
    const auto key = [](const Region &region) {
        double cells = 1;
        for (const Interval &extent : region.cells)
            cells *= static_cast<double>(extent.high.value - extent.low.value + 1);
        return std::tuple(-static_cast<int>(region.terms.size()), -cells, region.base.value);
    };
    llvm::sort(regions, [&](const Region &a, const Region &b) { return key(a) < key(b); });
}

} // namespace

void mergeExactly(Trace &trace, std::vector<Region> &regions, uint32_t outermost)
{
    if (regions.size() > manyRegions)
        return;
    sortRegions(regions);
    mergeAll(trace, regions, Merge::Exact, outermost);
}

void mergeRegions(Trace &trace, std::vector<Region> &regions, uint32_t outermost)
{
    const auto run = [&](Merge kind) {
        sortRegions(regions);
        mergeAll(trace, regions, kind, outermost);
    };
    mergeExactly(trace, regions, outermost);
    if (regions.size() > fewRegions && regions.size() <= hopelessRegions) {
        for (uint32_t d = 0; d < outermost; d++)
            separateBorders(trace, regions, d);
        run(Merge::Near);
    }
    const std::vector<Region> fine = regions.size() > maxRegions ? regions : std::vector<Region>();
    if (!fine.empty() && fine.size() <= hopelessRegions)
        run(Merge::Rough);
    if (regions.size() > maxRegions) {
        std::vector<Region> enclosed = encloseRegions(trace, fine, outermost);
        if (!enclosed.empty()) {
            regions = std::move(enclosed);
            return;
        }
        collapse(trace, regions);
    }
    run(Merge::Pair);
    run(Merge::Modes);
}

} // namespace socl::analysis
