#include "analysis/flow/bytes.hpp"

#include "analysis/specialise/sum.hpp"

#include <isl/aff.h>
#include <isl/local_space.h>
#include <isl/options.h>
#include <isl/space.h>
#include <isl/val.h>

namespace socl::analysis {
namespace {

constexpr unsigned long maxCoverOperations = 50'000;

// ISL is slow to find that rows follow one another without a gap, so it is given a dimension only
// for each stride that leaves one:
//
//     4*x + 400*y, 4 bytes, over 100 x 60 cells     is     24000 bytes
//     4*x + 512*y, 4 bytes, over 100 x 60 cells     is     512*(0..59), 400 bytes
struct Folded {
    explicit Folded(const socl_region &region);

    int64_t base, width;
    llvm::SmallVector<socl_span, SOCL_MAX_SPANS + SOCL_MAX_TERMS> spans;
    llvm::SmallVector<socl_term, SOCL_MAX_TERMS> terms; // those that share their dimension
};

Folded::Folded(const socl_region &region) : base(region.base), width(region.width)
{
    const llvm::ArrayRef all(region.terms, region.term_count);
    decltype(spans) pending(region.spans, region.spans + region.span_count);
    for (const socl_term &term : all) {
        const uint32_t d = term.dimension;
        if (llvm::count_if(all, [d](const socl_term &other) { return other.dimension == d; }) > 1) {
            terms.push_back(term);
            continue;
        }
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
    for (const socl_span &span : pending)
        if (span.stride <= width)
            width += span.stride * (span.count - 1);
        else if (!spans.empty() && Wide{spans.back().stride} * spans.back().count == span.stride)
            spans.back().count *= span.count;
        else
            spans.push_back(span);
}

} // namespace

IslContext newIslContext(unsigned long maxOperations)
{
    IslContext context(isl_ctx_alloc(), isl_ctx_free);
    isl_options_set_on_error(context.get(), ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context.get(), maxOperations);
    return context;
}

isl_set *bytesOf(isl_ctx *context, const socl_region &region, int64_t address, int64_t begin,
                 int64_t end)
{
    // The dimensions are the address, the spans and, if terms remain, the cell.
    const Folded folded(region);
    const unsigned firstCell = 1 + folded.spans.size();
    const unsigned count = firstCell + (folded.terms.empty() ? 0 : 3);
    isl_set *set = isl_set_universe(isl_space_set_alloc(context, 0, count));
    isl_local_space *space = isl_local_space_from_space(isl_set_get_space(set));
    const auto number = [&](int64_t value) { return isl_val_int_from_si(context, value); };
    const auto constant = [&](int64_t value) {
        return isl_aff_val_on_domain(isl_local_space_copy(space), number(value));
    };
    const auto variable = [&](unsigned index) {
        return isl_aff_var_on_domain(isl_local_space_copy(space), isl_dim_set, index);
    };
    const auto bound = [&](isl_aff *value, int64_t low, int64_t high) {
        set = isl_set_intersect(set, isl_aff_ge_set(isl_aff_copy(value), constant(low)));
        set = isl_set_intersect(set, isl_aff_lt_set(value, constant(high)));
    };

    isl_aff *origin = constant(address + folded.base);
    for (const auto &[index, span] : llvm::enumerate(folded.spans)) {
        bound(variable(1 + index), 0, span.count);
        origin = isl_aff_add(origin, isl_aff_scale_val(variable(1 + index), number(span.stride)));
    }
    for (unsigned d = 0; firstCell + d < count; d++)
        bound(variable(firstCell + d), static_cast<int64_t>(region.cells.begin[d]),
              static_cast<int64_t>(region.cells.end[d]));
    for (const socl_term &term : folded.terms) {
        isl_aff *part = isl_aff_add(variable(firstCell + term.dimension), constant(term.shift));
        part = isl_aff_floor(isl_aff_scale_down_val(part, number(term.divisor)));
        origin = isl_aff_add(origin, isl_aff_scale_val(part, number(term.stride)));
    }
    bound(isl_aff_sub(variable(0), origin), 0, folded.width);
    bound(variable(0), std::max(begin, address + region.low), std::min(end, address + region.high));
    isl_local_space_free(space);
    return isl_set_project_out(set, isl_dim_set, 1, count - 1);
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
        if (folded.terms.empty() && folded.base <= begin && folded.base + folded.width >= end)
            return true;
    }
    return reachesBegin && reachesEnd ? std::nullopt : std::optional(false);
}

bool cover(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end)
{
    const IslContext context = newIslContext(maxCoverOperations);
    socl_region all{};
    all.base = all.low = begin;
    all.width = end - begin;
    all.high = end;
    isl_set *rest = bytesOf(context.get(), all, 0, begin, end);
    for (const socl_region &region : regions)
        rest = isl_set_subtract(rest, bytesOf(context.get(), region, 0, begin, end));
    const bool covered = isl_set_is_empty(rest) == isl_bool_true &&
                         isl_ctx_last_error(context.get()) == isl_error_none;
    isl_set_free(rest);
    return covered;
}

} // namespace socl::analysis
