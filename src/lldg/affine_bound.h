/* Fits bounds around regions. */
#pragma once

#include "lldg/lldg.h"

/* A sweep, and how many of a footprint's cells make one of its granules. */
typedef struct {
    const socl_sweep *sweep;
    int64_t cells[3];
} socl_grain;

/* The offsets that each slice may touch. */
socl_affine_bound socl_fit_slices(const socl_region *region, const socl_grain *grain);

/* The offsets, modulo `pitch`, that each column may touch. FALSE if a row reaches into the next.
 * The sweep's axis is not 0. */
gboolean socl_fit_columns(const socl_region *region, const socl_grain *grain, int64_t pitch,
                          socl_affine_bound *columns);

/* Likewise for each slice, modulo `period`. */
gboolean socl_fit_folded(const socl_region *region, const socl_grain *grain, int64_t period,
                         socl_affine_bound *slices);

/* Widens `bound` to hold `other` too, and keeps its slope. Changes nothing and returns FALSE if
 * that would make it more than `slack` bytes wider than the wider of the two. */
gboolean socl_bound_absorb(socl_affine_bound *bound, const socl_affine_bound *other, int64_t slack);

/* A write stands in for the earlier accesses to its window only if some slice answers for each
 * byte of it. So close the gaps between slices, at the ends of the buffer's rows if they fit. */
void socl_close_gaps(socl_access *access);
