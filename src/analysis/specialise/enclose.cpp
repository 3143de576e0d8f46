// The last resort before an interval. A lattice with periodic borders has a region for each
// neighbour and each border that it crosses, and their terms differ too much to merge. But all move
// at one pace, give or take a row:
//
//     x + 1 + 128*(x/128) - 128*((x+1)/128)    ->    x + (-127 .. 128)
//
// So each is enclosed between parallel lines, and those that lie close together share theirs.
#include "analysis/specialise/enclose.hpp"

namespace socl::analysis {
namespace {

// Enough for the planes of a lattice with 27 directions, and for where they wrap around.
constexpr size_t maxEnclosures = 64;

// Near is within 1 / this of the launch.
constexpr Wide nearShare = 16;

// Both ends are included.
struct Extent {
    Wide low, high;

    Wide length() const { return high - low + 1; }
    Extent hull(const Extent &other) const
    {
        return {std::min(low, other.low), std::max(high, other.high)};
    }
    void addMultiple(const Extent &other, Wide factor)
    {
        low += std::min(other.low * factor, other.high * factor);
        high += std::max(other.low * factor, other.high * factor);
    }
};

// Each cell may touch the bytes at slopes . cell + offsets, as far as they lie in `bytes`.
struct Enclosure {
    uint32_t mode;
    std::array<Wide, cellVariables> slopes;
    std::array<Extent, cellVariables> cells;
    Extent offsets, bytes;
};

std::optional<Enclosure> enclose(Trace &trace, const Region &region, uint32_t outermost)
{
    const auto pin = [&](const Interval &interval) {
        return Extent{trace.pin(interval.low), trace.pin(interval.high)};
    };
    Enclosure result{
        region.mode, {}, {}, pin({region.base, region.base + region.width - 1}), pin(region.bytes)};
    for (const Span &span : region.spans)
        result.offsets.addMultiple(pin({0, span.count - 1}), span.stride);
    for (const CellTerm &term : region.terms) {
        if (term.stride % term.divisor != 0)
            return std::nullopt;
        result.slopes[term.dimension] += term.stride / term.divisor;
        result.offsets.addMultiple(pin({term.shift - (term.divisor - 1), term.shift}),
                                   term.stride / term.divisor);
    }
    Extent inner = result.offsets;
    for (uint32_t d = 0; d < cellVariables; d++) {
        result.cells[d] = pin(region.cells[d]);
        inner.addMultiple(result.cells[d], d != outermost ? result.slopes[d] : 0);
    }
    // Cells whose bytes are all clipped away would hide that this is a border.
    if (const Wide slope = result.slopes[outermost]; slope > 0) {
        Extent &cells = result.cells[outermost];
        cells.low =
            std::clamp(-floorDivide(inner.high - result.bytes.low, slope), cells.low, cells.high);
        cells.high =
            std::clamp(floorDivide(result.bytes.high - inner.low, slope), cells.low, cells.high);
    }
    return result;
}

// `launch` is the number of cells along `outermost`.
bool absorb(Enclosure &own, const Enclosure &other, uint32_t outermost, Wide launch)
{
    const Extent offsets = own.offsets.hull(other.offsets);
    const Extent &a = own.cells[outermost];
    const Extent &b = other.cells[outermost];
    const Wide near = launch / nearShare;
    if (own.slopes != other.slopes ||
        offsets.length() - std::max(own.offsets.length(), other.offsets.length()) >
            near * magnitude(own.slopes[outermost]) ||
        a.hull(b).length() > std::max(near, 2 * std::min(a.length(), b.length())))
        return false;
    own.mode |= other.mode;
    own.offsets = offsets;
    own.bytes = own.bytes.hull(other.bytes);
    for (uint32_t d = 0; d < cellVariables; d++)
        own.cells[d] = own.cells[d].hull(other.cells[d]);
    return true;
}

Region regionOf(const Enclosure &enclosure, uint32_t arg)
{
    Region region{};
    region.arg = arg;
    region.mode = enclosure.mode;
    region.base = enclosure.offsets.low;
    region.width = enclosure.offsets.length();
    region.bytes = {enclosure.bytes.low, enclosure.bytes.high};
    region.clipped = true;
    for (uint32_t d = 0; d < cellVariables; d++) {
        region.cells[d] = {enclosure.cells[d].low, enclosure.cells[d].high};
        if (enclosure.slopes[d] != 0)
            region.terms.push_back({d, 1, 0, enclosure.slopes[d]});
    }
    region.precision = region.terms.empty() ? SOCL_INTERVAL : SOCL_BOX;
    return region;
}

} // namespace

std::vector<Region> encloseRegions(Trace &trace, llvm::ArrayRef<Region> regions, uint32_t outermost)
{
    Wide launch = 0;
    for (const Region &region : regions)
        launch = std::max(launch, region.cells[outermost].high.value + 1);
    std::vector<Enclosure> enclosures;
    for (const Region &region : regions) {
        const std::optional<Enclosure> own =
            region.precision != SOCL_WHOLE ? enclose(trace, region, outermost) : std::nullopt;
        if (!own)
            return {};
        const auto absorbs = [&](Enclosure &known) {
            return absorb(known, *own, outermost, launch);
        };
        if (std::any_of(enclosures.begin(), enclosures.end(), absorbs))
            continue;
        if (enclosures.size() == maxEnclosures)
            return {};
        enclosures.push_back(*own);
    }
    std::vector<Region> result;
    result.reserve(enclosures.size());
    for (const Enclosure &enclosure : enclosures)
        result.push_back(regionOf(enclosure, regions.front().arg));
    return result;
}

} // namespace socl::analysis
