#include "analysis/flow/bytes.hpp"

#include "analysis/specialise/sum.hpp"

#include <isl/options.h>
#include <isl/space.h>
#include <isl/val.h>

namespace socl::analysis {
namespace {

constexpr unsigned long maxCoverOperations = 50'000;

constexpr size_t maxGridDimensions = 4;
// Spans whose stride is no pitch of the grid are written out, up to this many copies.
constexpr size_t maxCopies = 16;

// A region without its cells, with a span only for each stride that leaves a gap:
//
//     4*x + 400*y, 4 bytes, over 100 x 60 cells     is     24000 bytes
//     4*x + 512*y, 4 bytes, over 100 x 60 cells     is     512*(0..59), 400 bytes
struct Folded {
    explicit Folded(const socl_region &region);

    int64_t base, width;
    llvm::SmallVector<socl_span, SOCL_MAX_SPANS + SOCL_MAX_TERMS> spans;
    bool isExact = true; // false if terms share a dimension, and so do not range freely
};

Folded::Folded(const socl_region &region) : base(region.base), width(region.width)
{
    const llvm::ArrayRef all(region.terms, region.term_count);
    decltype(spans) pending(region.spans, region.spans + region.span_count);
    for (const socl_term &term : all) {
        const uint32_t d = term.dimension;
        isExact &=
            llvm::count_if(all, [d](const socl_term &other) { return other.dimension == d; }) == 1;
        const auto at = [&](uint64_t cell) {
            return static_cast<int64_t>(floorDivide(Wide{cell} + term.shift, term.divisor));
        };
        const int64_t first = at(region.cells.begin[d]);
        const int64_t last = at(region.cells.end[d] - 1);
        base += term.stride * (term.stride > 0 ? first : last);
        if (last > first)
            pending.push_back({std::abs(term.stride), last - first + 1});
    }
    llvm::sort(pending, [](const socl_span &a, const socl_span &b) { return a.stride < b.stride; });
    for (const socl_span &span : pending) {
        auto *continued = llvm::find_if(spans, [&](const socl_span &finer) {
            return span.stride % finer.stride == 0 && span.stride / finer.stride <= finer.count;
        });
        if (span.stride <= width)
            width += span.stride * (span.count - 1);
        else if (continued != spans.end())
            continued->count += span.stride / continued->stride * (span.count - 1);
        else
            spans.push_back(span);
    }
}

} // namespace

IslContext newIslContext(unsigned long maxOperations)
{
    IslContext context(isl_ctx_alloc(), isl_ctx_free);
    isl_options_set_on_error(context.get(), ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context.get(), maxOperations);
    return context;
}

Grid::Grid(llvm::ArrayRef<const socl_region *> regions)
{
    llvm::SmallVector<socl_span, 16> spans;
    for (const socl_region *region : regions)
        llvm::append_range(spans, Folded(*region).spans);
    llvm::sort(spans, [](const socl_span &a, const socl_span &b) {
        return std::tie(a.count, a.stride) > std::tie(b.count, b.stride);
    });
    for (const socl_span &span : spans) {
        const auto fits = [stride = span.stride](int64_t pitch) {
            return pitch != stride && std::max(pitch, stride) % std::min(pitch, stride) == 0;
        };
        if (pitches.size() < maxGridDimensions && llvm::all_of(pitches, fits))
            pitches.push_back(span.stride);
    }
    llvm::sort(pitches);
}

isl_set *Grid::nothing(isl_ctx *context) const
{
    return isl_set_empty(isl_space_set_alloc(context, 0, pitches.size()));
}

// From `dimension` on, the box may reach past the end of a row, and so into the next ones.
isl_set *Grid::carry(isl_ctx *context, Box box, size_t dimension) const
{
    if (dimension + 1 == pitches.size()) {
        isl_set *set = isl_set_universe(isl_space_set_alloc(context, 0, pitches.size()));
        for (const auto &[d, ends] : llvm::enumerate(box)) {
            set = isl_set_lower_bound_val(set, isl_dim_set, d,
                                          isl_val_int_from_si(context, ends.first));
            set = isl_set_upper_bound_val(set, isl_dim_set, d,
                                          isl_val_int_from_si(context, ends.second));
        }
        return set;
    }
    const int64_t length = pitches[dimension + 1] / pitches[dimension];
    const auto rowOf = [length](int64_t at) {
        return static_cast<int64_t>(floorDivide(at, length));
    };
    isl_set *set = nothing(context);
    const auto rows = box[dimension + 1];
    // The rest of the first row, the whole rows, and the start of the last.
    for (auto [first, last] = box[dimension]; first <= last;) {
        const int64_t row = rowOf(first);
        const int64_t column = first - (row * length);
        const int64_t count = column == 0 ? std::max<int64_t>(rowOf(last + 1) - row, 1) : 1;
        box[dimension] = {column, std::min(last - (row * length), length - 1)};
        box[dimension + 1] = {rows.first + row, rows.second + row + count - 1};
        set = isl_set_union(set, carry(context, box, dimension + 1));
        first = (row + count) * length;
    }
    return set;
}

isl_set *Grid::between(isl_ctx *context, int64_t begin, int64_t end) const
{
    Box box(pitches.size());
    box[0] = {begin, end - 1};
    return carry(context, box, 0);
}

isl_set *Grid::bytesOf(isl_ctx *context, const socl_region &region, int64_t address, int64_t begin,
                       int64_t end) const
{
    const Folded folded(region);
    if (!folded.isExact)
        return nullptr;
    Box box(pitches.size());
    llvm::SmallVector<int64_t, maxCopies> starts{address + folded.base};
    for (const socl_span &span : folded.spans) {
        if (const auto *pitch = llvm::find(pitches, span.stride); pitch != pitches.end()) {
            box[pitch - pitches.begin()].second += span.count - 1;
            continue;
        }
        const size_t before = starts.size();
        if (static_cast<size_t>(span.count) > maxCopies / before)
            return nullptr;
        for (size_t i = 0; i < before * (span.count - 1); i++)
            starts.push_back(starts[i] + span.stride);
    }
    isl_set *set = nothing(context);
    for (const int64_t start : starts) {
        box[0] = {start, start + folded.width - 1};
        set = isl_set_union(set, carry(context, box, 0));
    }
    return isl_set_intersect(set, between(context, std::max(begin, address + region.low),
                                          std::min(end, address + region.high)));
}

bool haveSameBytes(const socl_region &a, const socl_region &b)
{
    const auto sameTerm = [](const socl_term &x, const socl_term &y) {
        return std::tie(x.dimension, x.stride, x.shift, x.divisor) ==
               std::tie(y.dimension, y.stride, y.shift, y.divisor);
    };
    const auto sameSpan = [](const socl_span &x, const socl_span &y) {
        return x.stride == y.stride && x.count == y.count;
    };
    return std::tie(a.base, a.width, a.low, a.high) == std::tie(b.base, b.width, b.low, b.high) &&
           llvm::equal(a.cells.begin, b.cells.begin) && llvm::equal(a.cells.end, b.cells.end) &&
           std::equal(a.terms, a.terms + a.term_count, b.terms, b.terms + b.term_count, sameTerm) &&
           std::equal(a.spans, a.spans + a.span_count, b.spans, b.spans + b.span_count, sameSpan);
}

std::optional<bool> coverPlainly(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end)
{
    bool reachesBegin = false;
    bool reachesEnd = false;
    for (const socl_region &region : regions) {
        reachesBegin |= region.low <= begin;
        reachesEnd |= region.high >= end;
        if (region.low > begin || region.high < end)
            continue;
        const Folded folded(region);
        if (folded.isExact && folded.base <= begin && folded.base + folded.width >= end)
            return true;
    }
    return reachesBegin && reachesEnd ? std::nullopt : std::optional(false);
}

bool cover(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end)
{
    const IslContext context = newIslContext(maxCoverOperations);
    const Grid grid(llvm::to_vector(llvm::make_pointer_range(regions)));
    isl_set *rest = grid.between(context.get(), begin, end);
    for (const socl_region &region : regions)
        if (isl_set *bytes = grid.bytesOf(context.get(), region, 0, begin, end))
            rest = isl_set_subtract(rest, bytes);
    const bool covered = isl_set_is_empty(rest) == isl_bool_true &&
                         isl_ctx_last_error(context.get()) == isl_error_none;
    isl_set_free(rest);
    return covered;
}

} // namespace socl::analysis
