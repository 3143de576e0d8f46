/* Turns a footprint's regions into a few accesses. */
#include "lldg/affine_bound.h"
#include "lldg/region.h"

enum {
    CACHE_LINE = 64,
    NEAR_FRACTION = 4, /* a read within 1 / this of a slice from a write counts as part of it */
    MERGE_SLICES = 4,  /* accesses this many slices apart are worth merging, */
    MERGE_SHARE = 64,  /* or 1 / this of all: the rows of a stencil in a 1-D launch */
    MIN_BLOCKED_PITCH = 256, /* shorter rows are never cut into columns */
    MIN_PERIOD = 1024,
    MAX_PLANES = 512,
    MAX_SEPARATE_PLANES = 8,
};

/* About how many bytes the region touches, if its cells share none. */
static int64_t volume_of(const socl_region *region, socl_interval window)
{
    double volume = (double)region->width;
    gboolean scattered = TRUE;
    for (uint32_t s = 0; s < region->span_count; s++) {
        volume *= (double)region->spans[s].count;
        scattered &= region->spans[s].stride >= CACHE_LINE;
    }
    gboolean moves[3] = {FALSE, FALSE, FALSE};
    for (uint32_t t = 0; t < region->term_count; t++) {
        moves[region->terms[t].dimension] = TRUE;
        scattered &= ABS(region->terms[t].stride) >= CACHE_LINE;
    }
    for (int d = 0; d < 3; d++)
        if (moves[d])
            volume *= (double)(region->cells.end[d] - region->cells.begin[d]);
    if (scattered)
        volume *= 1 + ((double)CACHE_LINE / (double)MAX(region->width, 1));
    return (int64_t)MIN(volume, (double)socl_length(window));
}

/* The stride with which the argument's regions follow the sweep's axis, or 0. Regions at a border
 * may have no such term themselves. */
static int64_t pitch_of(const socl_footprint *footprint, uint32_t arg, uint32_t axis)
{
    if (axis == 0)
        return 0;
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        const socl_region *region = &footprint->regions[r];
        for (uint32_t t = 0; region->arg == arg && t < region->term_count; t++) {
            int64_t stride = ABS(region->terms[t].stride);
            int64_t rows = (int64_t)footprint->cell_size[axis];
            if (region->terms[t].dimension == axis && stride >= MIN_BLOCKED_PITCH)
                return stride % rows == 0 ? stride / rows : stride;
        }
    }
    return 0;
}

/* The least stride with which a slice repeats its accesses to the argument, beyond the reach of the
 * whole sweep, or 0. */
static int64_t period_of(const socl_footprint *footprint, uint32_t arg, uint32_t axis)
{
    uint32_t inner = (1U << axis) - 1;
    int64_t least = MAX(socl_travel(footprint, arg, SOCL_ALL_DIMENSIONS & ~inner) + 1, MIN_PERIOD);
    socl_span planes = {INT64_MAX, INT64_MAX};
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        const socl_region *region = &footprint->regions[r];
        socl_span spans[SOCL_MAX_REGION_SPANS];
        int64_t base;
        uint32_t count =
            region->arg == arg ? socl_region_spans(region, &region->cells, inner, &base, spans) : 0;
        for (uint32_t s = 0; s < count; s++)
            if (spans[s].stride >= least && spans[s].stride < planes.stride)
                planes = spans[s];
    }
    return planes.count <= MAX_PLANES ? planes.stride : 0;
}

/* Joins two bounds at the slope of the longer. */
static gboolean join(const socl_affine_bound *a, const socl_affine_bound *b, int64_t slack,
                     socl_affine_bound *joined)
{
    gboolean a_leads = socl_length(a->domain) >= socl_length(b->domain);
    socl_affine_bound bound = a_leads ? *a : *b;
    if (!socl_bound_absorb(&bound, a_leads ? b : a, slack))
        return FALSE;
    *joined = bound;
    return TRUE;
}

/* Merges `other` into `into` if that loses little. */
static gboolean merge(socl_access *into, const socl_access *other)
{
    const socl_affine_bound *a = &into->slices;
    const socl_affine_bound *b = &other->slices;
    if (into->binding.begin != other->binding.begin || into->binding.end != other->binding.end ||
        into->period != other->period || a->domain.begin > b->domain.end ||
        b->domain.begin > a->domain.end)
        return FALSE;
    int64_t slices =
        MAX(MERGE_SLICES, MIN(socl_length(a->domain), socl_length(b->domain)) / MERGE_SHARE);
    int64_t slack = slices * MAX(ABS(a->slope), ABS(b->slope));
    if (into->mode != other->mode) {
        /* A read that widened a write by much would tie it to more neighbours. */
        int64_t step = ABS(a->slope);
        const socl_affine_bound *read = into->mode == SOCL_READ ? a : b;
        const socl_affine_bound *written = read == a ? b : a;
        int64_t room = MAX(written->width, step) + (step / NEAR_FRACTION);
        slack = room - MAX(a->width, b->width);
        if (a->slope != b->slope || slack < 0)
            return FALSE;
    }
    if (!join(a, b, slack, &into->slices))
        return FALSE;
    if (into->pitch != other->pitch ||
        (into->pitch != 0 && !join(&into->columns, &other->columns, into->pitch, &into->columns)))
        into->pitch = 0;
    into->mode |= other->mode;
    into->commutation = socl_commute(into, other) ? into->commutation : 0;
    into->window = socl_hull(into->window, other->window);
    into->volume = MIN(into->volume + other->volume, socl_length(into->window));
    return TRUE;
}

static void add_region(const socl_region *region, const socl_binding *binding,
                       const socl_grain *grain, const socl_footprint *footprint,
                       socl_accesses *accesses)
{
    int64_t address = (int64_t)binding->address;
    socl_interval hull = socl_region_hull(region, &region->cells);
    socl_access access = {
        .arg = region->arg,
        .mode = region->mode,
        .commutation = binding->commutation,
        .binding = {address, address + (int64_t)binding->size},
        .window = socl_intersect((socl_interval){address + hull.begin, address + hull.end},
                                 socl_region_clip(region, binding)),
    };
    if (socl_is_empty(access.window))
        return;
    access.slices = socl_fit_slices(region, grain);
    if (2 * access.slices.width > socl_length(access.window)) { /* it tells nothing */
        int64_t period = period_of(footprint, region->arg, grain->sweep->axis);
        if (period != 0 && socl_fit_folded(region, grain, period, &access.slices))
            access.period = period;
    }
    access.slices.start += address;
    int64_t pitch = pitch_of(footprint, region->arg, grain->sweep->axis);
    access.volume = volume_of(region, access.window);
    if (pitch != 0 && socl_fit_columns(region, grain, pitch, &access.columns))
        access.pitch = pitch;

    for (guint e = 0; e < accesses->len; e++)
        if (merge(&accesses->at[e], &access))
            return;
    socl_array_append(accesses, access);
}

/* A few planes get an access each. Unlike a period, that allows for a halo that reaches into the
 * next plane. */
static void add_planes(const socl_region *region, const socl_binding *binding,
                       const socl_grain *grain, const socl_footprint *footprint,
                       socl_accesses *accesses)
{
    socl_region plane = *region;
    socl_span planes = {0, 1};
    for (uint32_t s = 0; s < region->span_count; s++) {
        const socl_span *span = &region->spans[s];
        socl_region rest = *region;
        rest.spans[s] = rest.spans[--rest.span_count];
        if (span->count <= MAX_SEPARATE_PLANES && span->stride >= MAX(planes.stride, MIN_PERIOD) &&
            2 * span->stride > socl_length(socl_region_hull(&rest, &rest.cells))) {
            plane = rest;
            planes = *span;
        }
    }
    for (int64_t p = 0; p < planes.count; p++, plane.base += planes.stride)
        add_region(&plane, binding, grain, footprint, accesses);
}

static void close_all_gaps(socl_accesses *accesses)
{
    for (guint e = 0; e < accesses->len; e++) {
        socl_access *access = &accesses->at[e];
        if (access->mode & SOCL_WRITE)
            socl_close_gaps(access);
    }
}

void socl_add_footprint_accesses(const socl_sweep *sweep, const socl_kernel_work *work,
                                 const socl_footprint *footprint, socl_accesses *accesses)
{
    socl_grain grain = {.sweep = sweep};
    for (int d = 0; d < 3; d++)
        grain.cells[d] =
            socl_floor_div((int64_t)sweep->granule[d], (int64_t)footprint->cell_size[d]);
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        const socl_region *region = &footprint->regions[r];
        const socl_binding *binding = socl_find_binding(work, region->arg);
        if (binding != NULL)
            add_planes(region, binding, &grain, footprint, accesses);
    }
    close_all_gaps(accesses);
}

void socl_add_binding_accesses(const socl_sweep *sweep, const socl_binding *bindings,
                               uint32_t count, socl_accesses *accesses)
{
    for (const socl_binding *binding = bindings; binding < bindings + count; binding++) {
        if (binding->mode == 0 || binding->size == 0)
            continue;
        int64_t address = (int64_t)binding->address;
        int64_t size = (int64_t)binding->size;
        socl_access access = {
            .arg = binding->arg,
            .mode = binding->mode,
            .binding = {address, address + size},
            .window = {address, address + size},
            .slices = {.domain = {0, sweep->count}, .start = address, .width = size},
            .gapless = TRUE,
        };
        socl_array_append(accesses, access);
    }
}

void socl_add_transfer_accesses(const socl_sweep *sweep, const socl_transfer_work *work,
                                socl_accesses *accesses)
{
    socl_region regions[2];
    socl_binding bindings[2];
    socl_kernel_work bytes = {.bindings = bindings};
    bytes.binding_count = socl_transfer_regions(work, regions, bindings);
    socl_footprint footprint = {
        .cell_size = {1, 1, 1}, .regions = regions, .region_count = bytes.binding_count};
    socl_add_footprint_accesses(sweep, &bytes, &footprint, accesses);
    socl_add_binding_accesses(sweep, &work->alias, 1, accesses);
}
