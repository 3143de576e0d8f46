/* Bounds a region by two parallel lines. Slopes are whole bytes, and whatever does not follow the
 * slope (inner dimensions, loops, rounding) goes into the width:
 *
 *     in[(y + j) * 1000 + x] on floats, j in [-1, 1], a slice per y
 *     -> slope 4000, start -4000, width 12000 */
#include "lldg/affine_bound.h"

#include "lldg/region.h"

/* Granules reach beyond a region's cells, where its terms have no bound. */
typedef __int128 wide;
#define WIDE_LIMIT ((wide)1 << 58)

typedef struct {
    wide least;
    wide most;
} wide_extremes;

socl_interval socl_bound_indices(const socl_affine_bound *bound, socl_interval bytes)
{
    if (socl_is_empty(bytes))
        return (socl_interval){0, 0};
    return socl_solve(bound->domain, bound->slope, bytes.begin - bound->start - bound->width + 1,
                      bytes.end - bound->start - 1);
}

gboolean socl_bound_absorb(socl_affine_bound *bound, const socl_affine_bound *other, int64_t slack)
{
    socl_interval domain = socl_hull(bound->domain, other->domain);
    if (ABS((wide)bound->slope * socl_length(domain)) > WIDE_LIMIT)
        return FALSE;
    /* Where each would start at domain.begin, given the slope of `bound`. */
    int64_t own = bound->start - (bound->slope * (bound->domain.begin - domain.begin));
    int64_t first = other->start - (bound->slope * (other->domain.begin - domain.begin));
    int64_t last = first + ((other->slope - bound->slope) * (socl_length(other->domain) - 1));
    int64_t begin = MIN(own, MIN(first, last));
    int64_t end = MAX(own + bound->width, MAX(first, last) + other->width);
    if (end - begin > MAX(bound->width, other->width) + slack)
        return FALSE;
    *bound = (socl_affine_bound){domain, begin, end - begin, bound->slope};
    return TRUE;
}

void socl_close_gaps(socl_access *access)
{
    socl_affine_bound *bound = &access->slices;
    int64_t row = ABS(bound->slope);
    if (bound->width < row) {
        int64_t offset = bound->start - access->binding.begin;
        int64_t into_row = offset - (socl_floor_div(offset, row) * row);
        bound->start -= into_row + bound->width <= row ? into_row : (row - bound->width) / 2;
        bound->width = row;
    }
    socl_interval reached = socl_bound_bytes(bound, bound->domain);
    if (access->period == 0) {
        access->window = socl_intersect(access->window, reached);
        access->gapless = TRUE;
        return;
    }
    /* The window holds the borders of all planes, which the slices must then stretch to. */
    enum { BORDER_ROWS = 8 };
    int64_t before = MAX(reached.begin - access->binding.begin, 0);
    int64_t after = MAX(access->binding.begin + access->period - reached.end, 0);
    if (before + after <= MAX(BORDER_ROWS * row, access->period / 64)) {
        bound->start -= before;
        bound->width += before + after;
        access->gapless = TRUE;
    }
}

static socl_interval granules_of(const socl_region *region, const socl_grain *grain, uint32_t d)
{
    return (socl_interval){socl_floor_div((int64_t)region->cells.begin[d], grain->cells[d]),
                           socl_ceil_div((int64_t)region->cells.end[d], grain->cells[d])};
}

/* Bounds a term over granule `j`, by functions that are linear in j before rounding outwards. */
static wide_extremes term_in_granule(const socl_term *term, int64_t cells, int64_t j)
{
    int64_t first = (cells * j) + term->shift;
    int64_t last = first + cells - 1;
    wide a;
    wide b;
    int rounding = 0;
    if (term->divisor == 1 || cells % term->divisor == 0) {
        a = (wide)term->stride * socl_floor_div(first, term->divisor);
        b = (wide)term->stride * socl_floor_div(last, term->divisor);
    } else {
        a = (wide)term->stride * (first - term->divisor + 1) / term->divisor;
        b = (wide)term->stride * last / term->divisor;
        rounding = 1;
    }
    return (wide_extremes){MIN(a, b) - rounding, MAX(a, b) + rounding};
}

/* Adds to `sum` the bounds of (the terms of dimension d) - slope * (granules from the first). */
static void add_dimension(const socl_region *region, const socl_grain *grain, uint32_t d,
                          wide slope, wide_extremes *sum)
{
    socl_interval granules = granules_of(region, grain, d);
    wide climb = slope * (socl_length(granules) - 1);
    wide_extremes first = {0, 0};
    wide_extremes last = {-climb, -climb};
    for (uint32_t t = 0; t < region->term_count; t++) {
        const socl_term *term = &region->terms[t];
        if (term->dimension != d)
            continue;
        wide_extremes a;
        wide_extremes b;
        if (climb == 0) {
            socl_extremes exact = socl_term_bounds(term, (int64_t)region->cells.begin[d],
                                                   (int64_t)region->cells.end[d] - 1);
            a = b = (wide_extremes){exact.least, exact.most};
        } else {
            a = term_in_granule(term, grain->cells[d], granules.begin);
            b = term_in_granule(term, grain->cells[d], granules.end - 1);
        }
        first = (wide_extremes){first.least + a.least, first.most + a.most};
        last = (wide_extremes){last.least + b.least, last.most + b.most};
    }
    sum->least += MIN(first.least, last.least);
    sum->most += MAX(first.most, last.most);
}

/* Bytes for each 1 / `share` of a granule of dimension d, to the nearest whole byte. */
static int64_t slope_along(const socl_region *region, const socl_grain *grain, uint32_t d,
                           int64_t share)
{
    double slope = 0;
    for (uint32_t t = 0; t < region->term_count; t++)
        if (region->terms[t].dimension == d)
            slope += (double)region->terms[t].stride / (double)region->terms[t].divisor;
    slope *= (double)grain->cells[d] / (double)share;
    return ABS(slope) < (double)SOCL_ANY_SIZE ? (int64_t)(slope + (slope < 0 ? -0.5 : 0.5)) : 0;
}

/* `weight` is how far the bound's index moves for one granule of each dimension. */
static socl_affine_bound fit(const socl_region *region, const socl_grain *grain,
                             const int64_t weight[3])
{
    socl_affine_bound bound = {.domain = {0, 1}};
    for (uint32_t d = 0; d < 3; d++) {
        if (weight[d] == 0)
            continue;
        socl_interval granules = granules_of(region, grain, d);
        bound.domain.begin += weight[d] * granules.begin;
        bound.domain.end += weight[d] * (granules.end - 1);
        if (socl_length(granules) > 1) /* the outermost that moves has the last word */
            bound.slope = slope_along(region, grain, d, weight[d]);
    }

    wide_extremes sum = {region->base, (wide)region->base + region->width};
    for (uint32_t s = 0; s < region->span_count; s++)
        sum.most += (wide)region->spans[s].stride * (region->spans[s].count - 1);
    for (uint32_t d = 0; d < 3; d++)
        add_dimension(region, grain, d, (wide)bound.slope * weight[d], &sum);

    if (ABS(sum.least) > WIDE_LIMIT || ABS(sum.most) > WIDE_LIMIT ||
        ABS((wide)bound.slope * socl_length(bound.domain)) > WIDE_LIMIT) {
        socl_interval hull = socl_region_hull(region, &region->cells);
        return (socl_affine_bound){bound.domain, hull.begin, socl_length(hull), 0};
    }
    bound.start = (int64_t)sum.least;
    bound.width = (int64_t)(sum.most - sum.least);
    return bound;
}

/* The usual case of a 1-D launch: the offset is a multiple of the cell. */
static gboolean fit_line(const socl_region *region, const socl_grain *grain,
                         socl_affine_bound *bound)
{
    const socl_term *term = &region->terms[0];
    if (grain->sweep->axis != 0 || grain->sweep->count != grain->sweep->grid[0] ||
        region->term_count != 1 || term->dimension != 0 || term->divisor != 1)
        return FALSE;
    socl_interval domain = granules_of(region, grain, 0);
    if (socl_length(domain) < 3) /* otherwise a whole granule lies in the region's cells */
        return FALSE;
    int64_t cells = grain->cells[0];
    streamocl_box first = {.begin = {(uint64_t)(domain.begin * cells)}};
    first.end[0] = first.begin[0] + (uint64_t)cells;
    socl_interval bytes = socl_region_hull(region, &first);
    *bound = (socl_affine_bound){domain, bytes.begin, socl_length(bytes), term->stride * cells};
    return TRUE;
}

socl_affine_bound socl_fit_slices(const socl_region *region, const socl_grain *grain)
{
    socl_affine_bound bound;
    if (fit_line(region, grain, &bound))
        return bound;
    int64_t weight[3] = {0, 0, 0};
    int64_t slices = 1;
    for (uint32_t d = grain->sweep->axis; d < 3; d++) {
        weight[d] = slices;
        slices *= grain->sweep->grid[d];
    }
    return fit(region, grain, weight);
}

/* The region without the terms and spans that move it by whole rows. */
static socl_region within_row(const socl_region *region, int64_t pitch)
{
    socl_region row = *region;
    row.term_count = row.span_count = 0;
    for (uint32_t t = 0; t < region->term_count; t++)
        if (region->terms[t].stride % pitch != 0)
            row.terms[row.term_count++] = region->terms[t];
    for (uint32_t s = 0; s < region->span_count; s++)
        if (region->spans[s].stride % pitch != 0)
            row.spans[row.span_count++] = region->spans[s];
    return row;
}

static gboolean fold(const socl_region *region, int64_t pitch, socl_region *row)
{
    *row = within_row(region, pitch);
    socl_interval hull = socl_region_hull(row, &row->cells);
    int64_t rows_before = socl_floor_div(hull.begin, pitch) * pitch;
    row->base -= rows_before;
    return hull.end - rows_before <= pitch;
}

gboolean socl_fit_columns(const socl_region *region, const socl_grain *grain, int64_t pitch,
                          socl_affine_bound *columns)
{
    socl_region row;
    if (!fold(region, pitch, &row))
        return FALSE;
    int64_t weight[3] = {0, 0, 0};
    weight[grain->sweep->axis - 1] = 1;
    *columns = fit(&row, grain, weight);
    return TRUE;
}

gboolean socl_fit_folded(const socl_region *region, const socl_grain *grain, int64_t period,
                         socl_affine_bound *slices)
{
    socl_region plane;
    if (!fold(region, period, &plane))
        return FALSE;
    *slices = socl_fit_slices(&plane, grain);
    return TRUE;
}
