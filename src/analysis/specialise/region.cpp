#include "analysis/specialise/closed_form.hpp"

namespace socl::analysis {
namespace {

// With this limit on each part of a region, their sum stays within what socl_region promises.
constexpr Wide maxPart = twoToThe(47);

// A cell that may touch this much, by a subscript that is not understood, may touch anything.
constexpr Wide hopelessExtent = twoToThe(31);

// Where an offset has a multiple of a constrained sum, such as `k - lane`, puts a variable in
// place of that sum. The constraint then becomes a bound.
void absorbConstraints(Piece &piece, Linear &offset, const ClosedForm &form)
{
    piece.dropImpliedConstraints();
    for (const Linear &constraint : std::vector(piece.constraints)) {
        Linear sum = constraint;
        sum.constant = 0;
        Linear inner = sum;
        llvm::erase_if(inner.terms, [&](const Term &term) { return form.termOf(term.symbol); });
        if (inner.isUniform())
            continue;
        const Wide multiple = offset.terms.factorOf(inner.terms[0].symbol) / inner.terms[0].factor;
        const bool matches = llvm::all_of(inner.terms, [&](const Term &term) {
            return multiple != 0 && offset.terms.factorOf(term.symbol) == multiple * term.factor;
        });
        if (!matches)
            continue;
        const Linear rest = offset - (sum * multiple);
        const Interval bounds = piece.range(sum);
        if (rest.terms.exceeds(maxStride) || magnitude(bounds.length().value) > maxPart ||
            magnitude(bounds.low.value) > maxPart ||
            bounds.length().value > piece.boxRange(inner).length().value)
            continue;

        const Linear whole = piece.addVariable(bounds);
        offset = rest + (whole * multiple);
        const Interval moving = piece.boxRange(sum - inner);
        piece.exact = piece.exact && piece.trace->equal(moving.low, moving.high);
        if (piece.exact && (!inner.terms.areUnits() || piece.interlocks(constraint))) {
            piece.constraints.push_back(sum - whole);
            piece.constraints.push_back(whole - sum);
        }
    }
}

// Whether the constraint only limits the offset itself, and no further than to `offsets`.
bool isClip(Trace &trace, const Linear &constraint, const Linear &offset, const Interval &offsets)
{
    const Term &first = constraint.terms.front();
    const Wide multiple = offset.terms.factorOf(first.symbol) / first.factor;
    const Linear limit = offset - (constraint * multiple);
    return multiple != 0 && limit.isUniform() &&
           (multiple > 0 ? trace.atMost(limit.constant, offsets.low)
                         : trace.atMost(offsets.high, limit.constant));
}

bool isModest(Trace &trace, const Interval &values, Wide scale = 1)
{
    return trace.atMost(-maxPart / scale, values.low) && trace.atMost(values.high, maxPart / scale);
}

// Returns false if some part is too large.
bool addParts(Region &region, const Piece &piece, const Linear &offset, const ClosedForm &form)
{
    Trace &trace = *piece.trace;
    Terms bySize = offset.terms;
    llvm::sort(bySize, [](const Term &a, const Term &b) {
        return magnitude(a.factor) > magnitude(b.factor);
    });
    region.base = offset.constant;
    for (const Term &part : bySize) {
        const Interval &values = piece.variables[part.symbol].bounds;
        if (!isModest(trace, values, magnitude(part.factor)))
            return false;
        auto term = form.termOf(part.symbol);
        if (term && region.terms.size() < SOCL_MAX_TERMS) {
            term->stride = part.factor;
            region.terms.push_back(*term);
            if (!isModest(trace, {term->shift, term->shift}))
                return false;
            continue;
        }
        if (term)
            region.precision = SOCL_BOX;
        region.base.add(part.factor > 0 ? values.low : values.high, part.factor);
        region.spans.push_back({magnitude(part.factor), values.length()});
    }
    llvm::sort(region.terms, [](const CellTerm &a, const CellTerm &b) {
        return std::tie(a.dimension, a.divisor, a.shift.value) <
               std::tie(b.dimension, b.divisor, b.shift.value);
    });
    foldSpans(trace, region);
    return isModest(trace, {region.base, region.base}) && trace.atMost(region.width, maxPart) &&
           llvm::all_of(region.spans, [&](const Span &span) {
               return trace.atMost(span.count, 2 * maxPart / span.stride);
           });
}

} // namespace

void foldSpans(Trace &trace, Region &region)
{
    auto pending = std::exchange(region.spans, {});
    llvm::sort(pending, [](const Span &a, const Span &b) { return a.stride < b.stride; });
    for (const auto &[index, span] : llvm::enumerate(pending)) {
        const Wide stride = span.stride;
        if (trace.atMost(span.count, 1))
            continue;
        auto *continued = llvm::find_if(region.spans, [&](const Span &finer) {
            return stride % finer.stride == 0 && trace.atMost(stride / finer.stride, finer.count);
        });
        if (trace.atMost(stride, region.width)) {
            region.width.add(span.count - 1, stride);
        } else if (continued != region.spans.end()) {
            continued->count.add(span.count - 1, stride / continued->stride);
        } else if (pending.size() - index > SOCL_MAX_SPANS) {
            region.width.add(span.count - 1, stride);
            region.precision = std::max(region.precision, SOCL_BOX);
        } else {
            region.spans.push_back(span);
        }
    }
}

void coarsenToInterval(Region &region)
{
    region.precision = std::max(region.precision, SOCL_INTERVAL);
    region.terms.clear();
    region.spans.clear();
    region.base = region.bytes.low;
    region.width = region.bytes.length();
    region.clipped = false;
}

void coarsenToWhole(Region &region)
{
    region.precision = SOCL_WHOLE;
    region.bytes = {0, SOCL_ANY_SIZE - 1};
    coarsenToInterval(region);
}

std::optional<Piece> splitOffBorder(Piece &piece, const Linear &offset, uint32_t outermost)
{
    for (const Linear &constraint : piece.constraints) {
        const Term cell = constraint.terms.front();
        const auto isInner = [&](const Term &term) {
            return term.symbol >= cellVariables && offset.terms.factorOf(term.symbol) != 0;
        };
        if (cell.symbol >= outermost || constraint.terms[1].symbol < cellVariables ||
            llvm::none_of(constraint.terms, isInner))
            continue;
        const Linear moving = Linear::variable(cell.symbol) * cell.factor;
        const Linear always = moving + piece.boxRange(constraint - moving).low;
        const Interval values = piece.boxRange(always);
        if (values.low.value >= 0 || -values.low.value > values.high.value / 2)
            continue;
        Piece border = piece;
        border.constrain(-always - 1);
        piece.constrain(always);
        return border;
    }
    return std::nullopt;
}

std::optional<Region> describeRegion(Piece piece, const Linear &offset, const Linear &size,
                                     Projector &projector)
{
    Trace &trace = *piece.trace;
    Region region{};
    region.width = piece.range(size).high;
    if (piece.empty || trace.atMost(region.width, 0))
        return std::nullopt;
    Interval offsets = piece.range(offset);

    ClosedForm form(piece);
    Linear closed = form.rewrite(offset);
    absorbConstraints(piece, closed, form);
    projector.project(piece, closed.terms);
    const Interval projected = piece.range(closed);
    offsets = {trace.max(offsets.low, projected.low), trace.min(offsets.high, projected.high)};
    if (piece.empty || !trace.atMost(offsets.low, offsets.high))
        return std::nullopt;

    for (const Linear &constraint : piece.constraints)
        if (piece.exact && !trace.nonNegative(piece.boxRange(constraint).low)) {
            piece.exact = isClip(trace, constraint, closed, offsets) &&
                          trace.atMost(region.width, Terms(closed.terms).reduce());
            region.clipped = true;
        }
    region.precision = piece.exact && size.isUniform() ? SOCL_EXACT : SOCL_BOX;
    for (uint32_t d = 0; d < cellVariables; d++)
        region.cells[d] = piece.variables[d].bounds;
    region.bytes = {offsets.low, offsets.high + region.width - 1};

    if (!isModest(trace, region.bytes)) {
        coarsenToWhole(region);
        return region;
    }
    if (!addParts(region, piece, closed, form))
        coarsenToInterval(region);
    if (region.precision == SOCL_EXACT)
        return region;

    Wide extent = region.width.value;
    for (const Span &span : region.spans)
        extent += span.stride * (span.count.value - 1);
    if (std::min(extent, region.bytes.length().value) >= hopelessExtent)
        coarsenToWhole(region);
    else if (region.terms.empty() && region.spans.empty())
        region.precision = SOCL_INTERVAL;
    return region;
}

} // namespace socl::analysis
