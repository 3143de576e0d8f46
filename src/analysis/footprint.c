/* What can be done with a footprint without knowing where it came from. */
#include "analysis/analysis.h"

#include <inttypes.h>

void socl_footprint_clear(socl_footprint *footprint)
{
    g_free(footprint->regions);
    *footprint = (socl_footprint){0};
}

static gboolean has_region(const socl_footprint *footprint, uint32_t arg, socl_precision least)
{
    for (uint32_t r = 0; r < footprint->region_count; r++)
        if (footprint->regions[r].arg == arg && footprint->regions[r].precision >= least)
            return TRUE;
    return FALSE;
}

void socl_footprint_refine(socl_footprint *footprint, const socl_footprint *found)
{
    uint32_t capacity = footprint->region_count + found->region_count;
    socl_region *regions = g_new(socl_region, capacity);
    uint32_t count = 0;
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        uint32_t arg = footprint->regions[r].arg;
        if (!has_region(found, arg, SOCL_EXACT) || !has_region(footprint, arg, SOCL_INTERVAL))
            regions[count++] = footprint->regions[r];
    }
    for (uint32_t r = 0; r < found->region_count; r++)
        if (has_region(footprint, found->regions[r].arg, SOCL_INTERVAL))
            regions[count++] = found->regions[r];
    g_free(footprint->regions);
    footprint->regions = regions;
    footprint->region_count = count;
    footprint->capacity = capacity;
}

static int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    return (dividend - (dividend < 0 ? divisor - 1 : 0)) / divisor;
}

/* What is left of the width at `offset`, which counts from the first `count` spans' origin. */
static int64_t spans_cover(const socl_region *region, uint32_t count, int64_t offset)
{
    if (count == 0)
        return offset >= 0 && offset < region->width ? region->width - offset : 0;
    int64_t rest = region->width - 1;
    for (uint32_t i = 0; i + 1 < count; i++)
        rest += region->spans[i].stride * (region->spans[i].count - 1);
    const socl_span *span = &region->spans[count - 1];
    for (int64_t i = MIN(floor_divide(offset, span->stride), span->count - 1);
         i >= 0 && offset - (i * span->stride) <= rest; i--) {
        const int64_t covered = spans_cover(region, count - 1, offset - (i * span->stride));
        if (covered > 0)
            return covered;
    }
    return 0;
}

int64_t socl_region_origin(const socl_region *region, const uint64_t cell[3])
{
    int64_t start = region->base;
    for (uint32_t i = 0; i < region->term_count; i++) {
        const socl_term *term = &region->terms[i];
        start += term->stride *
                 floor_divide((int64_t)cell[term->dimension] + term->shift, term->divisor);
    }
    return start;
}

int64_t socl_region_covers(const socl_region *region, const uint64_t cell[3], int64_t offset)
{
    for (int d = 0; d < 3; d++)
        if (cell[d] < region->cells.begin[d] || cell[d] >= region->cells.end[d])
            return 0;
    if (offset < region->low || offset >= region->high)
        return 0;
    const int64_t covered =
        spans_cover(region, region->span_count, offset - socl_region_origin(region, cell));
    return MIN(covered, region->high - offset);
}

void socl_region_describe(const socl_region *region, GString *out)
{
    static const char *const modes[] = {"nothing", "read", "write", "update"};
    static const char *const precisions[] = {"exact", "box", "interval", "whole"};
    g_string_append_printf(out, "%s %s ",
                           (region->mode & SOCL_ATOMIC) != 0 ? "atomic" : modes[region->mode],
                           precisions[region->precision]);
    for (int d = 0; d < 3; d++)
        g_string_append_printf(out, "%s[%" PRIu64 ",%" PRIu64 ")", d > 0 ? "x" : "",
                               region->cells.begin[d], region->cells.end[d]);
    if (region->precision == SOCL_WHOLE)
        return;

    g_string_append_printf(out, ": %" PRId64, region->base);
    for (uint32_t i = 0; i < region->term_count; i++) {
        const socl_term *term = &region->terms[i];
        const char name = "xyz"[term->dimension];
        g_string_append_printf(out, " %c %" PRId64 "*", term->stride < 0 ? '-' : '+',
                               ABS(term->stride));
        if (term->divisor == 1 && term->shift == 0)
            g_string_append_c(out, name);
        else
            g_string_append_printf(out, "((%c%+" PRId64 ")/%" PRId64 ")", name, term->shift,
                                   term->divisor);
    }
    for (uint32_t i = 0; i < region->span_count; i++)
        g_string_append_printf(out, " + %" PRId64 "*(0..%" PRId64 ")", region->spans[i].stride,
                               region->spans[i].count - 1);
    g_string_append_printf(out, ", %" PRId64 " bytes, in [%" PRId64 ",%" PRId64 ")", region->width,
                           region->low, region->high);
}
