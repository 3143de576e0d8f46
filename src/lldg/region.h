/* What the accesses and the drawing both need to know about regions. */
#pragma once

#include "lldg/lldg.h"

/* The least and the greatest value of a sum; both are included. */
typedef struct {
    int64_t least;
    int64_t most;
} socl_extremes;

/* Of one term over the cells from `first` to `last`. */
socl_extremes socl_term_bounds(const socl_term *term, int64_t first, int64_t last);

enum { SOCL_ALL_DIMENSIONS = 7, SOCL_MAX_REGION_SPANS = SOCL_MAX_SPANS + SOCL_MAX_TERMS };

/* Lists the region's spans, and what its terms in `dimensions` (a bit for each) sweep over `cells`,
 * by rising stride. They start at the offset `*base`. Returns how many there are. */
uint32_t socl_region_spans(const socl_region *region, const streamocl_box *cells,
                           uint32_t dimensions, int64_t *base, socl_span *spans);

/* The hull of the offsets that `cells` touch, before clipping. */
socl_interval socl_region_hull(const socl_region *region, const streamocl_box *cells);

/* The furthest that any region of the argument moves along `dimensions`. */
int64_t socl_travel(const socl_footprint *footprint, uint32_t arg, uint32_t dimensions);

/* The sum of what its cells touch. */
double socl_region_bytes(const socl_region *region);

/* For a key of a socl_plan_cache. */
void socl_add_region_to_key(GString *key, const socl_region *region);

/* The addresses of `binding` that the region is clipped to. */
socl_interval socl_region_clip(const socl_region *region, const socl_binding *binding);

/* NULL for a null buffer. */
const socl_binding *socl_find_binding(const socl_kernel_work *work, uint32_t arg);

/* A transfer as a launch with a work-item per byte. Region i belongs to binding i. Returns how many
 * of each there are. */
uint32_t socl_transfer_regions(const socl_transfer_work *work, socl_region regions[2],
                               socl_binding bindings[2]);
