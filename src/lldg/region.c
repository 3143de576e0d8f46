#include "lldg/region.h"

#include "lldg/plan_cache.h"

#include <stdlib.h>

socl_extremes socl_term_bounds(const socl_term *term, int64_t first, int64_t last)
{
    int64_t a = term->stride * socl_floor_div(first + term->shift, term->divisor);
    int64_t b = term->stride * socl_floor_div(last + term->shift, term->divisor);
    return (socl_extremes){MIN(a, b), MAX(a, b)};
}

static int by_stride(const void *a, const void *b)
{
    int64_t x = ((const socl_span *)a)->stride;
    int64_t y = ((const socl_span *)b)->stride;
    return (x > y) - (x < y);
}

uint32_t socl_region_spans(const socl_region *region, const streamocl_box *cells,
                           uint32_t dimensions, int64_t *base, socl_span *spans)
{
    uint32_t count = region->span_count;
    memcpy(spans, region->spans, count * sizeof spans[0]);
    *base = region->base;
    for (uint32_t t = 0; t < region->term_count; t++) {
        const socl_term *term = &region->terms[t];
        uint32_t d = term->dimension;
        if (!(dimensions & (1U << d)))
            continue;
        socl_extremes bounds =
            socl_term_bounds(term, (int64_t)cells->begin[d], (int64_t)cells->end[d] - 1);
        int64_t stride = ABS(term->stride);
        *base += bounds.least;
        if (bounds.most != bounds.least)
            spans[count++] = (socl_span){stride, ((bounds.most - bounds.least) / stride) + 1};
    }
    qsort(spans, count, sizeof spans[0], by_stride);
    return count;
}

socl_interval socl_region_hull(const socl_region *region, const streamocl_box *cells)
{
    socl_interval hull = {region->base, region->base + region->width};
    for (uint32_t t = 0; t < region->term_count; t++) {
        const socl_term *term = &region->terms[t];
        socl_extremes bounds = socl_term_bounds(term, (int64_t)cells->begin[term->dimension],
                                                (int64_t)cells->end[term->dimension] - 1);
        hull.begin += bounds.least;
        hull.end += bounds.most;
    }
    for (uint32_t s = 0; s < region->span_count; s++)
        hull.end += region->spans[s].stride * (region->spans[s].count - 1);
    return hull;
}

int64_t socl_travel(const socl_footprint *footprint, uint32_t arg, uint32_t dimensions)
{
    int64_t furthest = 0;
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        const socl_region *region = &footprint->regions[r];
        int64_t travel = 0;
        for (uint32_t t = 0; region->arg == arg && t < region->term_count; t++) {
            uint32_t d = region->terms[t].dimension;
            socl_extremes bounds =
                socl_term_bounds(&region->terms[t], (int64_t)region->cells.begin[d],
                                 (int64_t)region->cells.end[d] - 1);
            travel += dimensions & (1U << d) ? bounds.most - bounds.least : 0;
        }
        furthest = MAX(furthest, travel);
    }
    return furthest;
}

double socl_region_bytes(const socl_region *region)
{
    double bytes = (double)region->width;
    for (uint32_t s = 0; s < region->span_count; s++)
        bytes *= (double)region->spans[s].count;
    for (uint32_t d = 0; d < 3; d++)
        bytes *= (double)(region->cells.end[d] - region->cells.begin[d]);
    return bytes;
}

void socl_add_region_to_key(GString *key, const socl_region *region)
{
    SOCL_ADD_TO_KEY(key, region->arg, region->mode, SOCL_THREE(region->cells.begin),
                    SOCL_THREE(region->cells.end), region->base, region->width, region->low,
                    region->high, region->term_count, region->span_count);
    for (const socl_term *term = region->terms; term < region->terms + region->term_count; term++)
        SOCL_ADD_TO_KEY(key, term->dimension, term->stride, term->shift, term->divisor);
    for (uint32_t s = 0; s < region->span_count; s++)
        SOCL_ADD_TO_KEY(key, region->spans[s].stride, region->spans[s].count);
}

socl_interval socl_region_clip(const socl_region *region, const socl_binding *binding)
{
    int64_t address = (int64_t)binding->address;
    int64_t size = (int64_t)binding->size;
    return (socl_interval){address + CLAMP(region->low, 0, size),
                           address + CLAMP(region->high, 0, size)};
}

const socl_binding *socl_find_binding(const socl_kernel_work *work, uint32_t arg)
{
    for (uint32_t b = 0; b < work->binding_count; b++)
        if (work->bindings[b].arg == arg)
            return &work->bindings[b];
    return NULL;
}

static void describe_side(const size_t size[3], const void *address, const size_t pitch[2],
                          uint32_t mode, socl_region *region, socl_binding *binding)
{
    *region = (socl_region){
        .mode = mode,
        .cells.end = {size[0], size[1], size[2]},
        .width = 1,
        .high = SOCL_ANY_SIZE,
    };
    for (uint32_t d = 0; d < 3; d++)
        if (size[d] > 1)
            region->terms[region->term_count++] = (socl_term){
                .dimension = d, .stride = d == 0 ? 1 : (int64_t)pitch[d - 1], .divisor = 1};
    *binding = (socl_binding){
        .mode = mode,
        .address = (uintptr_t)address,
        .size = (size_t)socl_region_hull(region, &region->cells).end,
    };
}

uint32_t socl_transfer_regions(const socl_transfer_work *work, socl_region regions[2],
                               socl_binding bindings[2])
{
    describe_side(work->size, work->target, work->target_pitch, SOCL_WRITE, &regions[0],
                  &bindings[0]);
    bindings[0].offset = offsetof(socl_transfer_work, target);
    bindings[0].allocation = work->target_allocation;
    bindings[0].device_address = work->target_on_device;
    if (work->pattern_size != 0)
        return 1;
    describe_side(work->size, work->source, work->source_pitch, SOCL_READ, &regions[1],
                  &bindings[1]);
    bindings[1].offset = offsetof(socl_transfer_work, source);
    bindings[1].allocation = work->source_allocation;
    bindings[1].device_address = work->source_on_device;
    regions[1].arg = bindings[1].arg = 1;
    return 2;
}
