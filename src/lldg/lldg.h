/* The low-level dependence graph, in closed form.
 *
 * A command's work is cut into a sequence of slices (a sweep). Each region of its footprint becomes
 * a window of memory that moves linearly with the slice (an envelope). Two envelopes that conflict
 * give a linear relation between the slices of their commands (a band). So the graph's size depends
 * on the number of commands, and not on the number of work-groups. */
#pragma once

#include "lldg/interval.h"
#include "lldg/small_array.h"
#include "lldg/work.h"

/* ---- Sweeps ---- */

/* A box of `size` items, cut into a `grid` of granules. A slice is one granule thick along `axis`
 * and the dimensions outside it, and complete along those inside. Slices count in row-major order.
 */
typedef struct {
    uint64_t size[3];
    uint64_t granule[3];
    int64_t grid[3];
    uint32_t axis;
    int64_t count;
} socl_sweep;

/* Takes the outermost axis that gives at least `wanted` slices. The sweep's granule is `granule` or
 * a multiple of it. */
void socl_sweep_init(socl_sweep *sweep, const uint64_t size[3], const uint64_t granule[3],
                     int64_t wanted);

/* Sets `box` to the items of as many leading `slices` as form a box, and returns how many. */
int64_t socl_sweep_box(const socl_sweep *sweep, socl_interval slices, streamocl_box *box);

/* ---- Envelopes ---- */

/* Index i of `domain` touches at most the `width` bytes at start + slope * (i - domain.begin). */
typedef struct {
    socl_interval domain;
    int64_t start;
    int64_t width;
    int64_t slope;
} socl_track;

/* The hull of the bytes that `indices` touch, and the indices that touch any of `bytes`. */
socl_interval socl_track_bytes(const socl_track *track, socl_interval indices);
socl_interval socl_track_indices(const socl_track *track, socl_interval bytes);

typedef struct {
    uint32_t arg;
    uint32_t mode;         /* socl_access_mode bits */
    socl_interval binding; /* the addresses of the argument's memory */
    socl_interval window;  /* the part of it outside which nothing is touched */
    socl_track slices;     /* in addresses */
    /* If not 0, each slice touches several planes this far apart, as in a loop over z or a
     * structure of arrays, and `slices` describes them all as if they lay in the binding's first.
     */
    int64_t period;
    gboolean gapless; /* each byte of the window belongs to some slice */
    int64_t volume;   /* about how many bytes are touched */
    /* A column is one granule thick along the dimension just inside the sweep's axis. If pitch is
     * not 0, `columns` bounds (address - binding.begin) modulo pitch, whatever the slice. */
    int64_t pitch;
    socl_track columns;
} socl_envelope;

typedef SOCL_SMALL_ARRAY(socl_envelope, 4) socl_envelopes;

/* Each of these appends to `envelopes`. The sweep's granule must be a
 * whole number of the footprint's cells. */
void socl_envelop_footprint(const socl_sweep *sweep, const socl_kernel_work *work,
                            const socl_footprint *footprint, socl_envelopes *envelopes);
void socl_envelop_bindings(const socl_sweep *sweep, const socl_kernel_work *work,
                           socl_envelopes *envelopes);
void socl_envelop_transfer(const socl_sweep *sweep, const socl_transfer_work *work,
                           socl_envelopes *envelopes);

/* ---- Bands ---- */

/* Slice c of `consumers` waits for slice p of `producers` if
 * low <= p_step * (p - producers.begin) - c_step * (c - consumers.begin) <= high.
 * All four numbers are 0 if each waits for all. */
typedef struct {
    socl_interval producers;
    socl_interval consumers;
    int64_t p_step;
    int64_t c_step;
    int64_t low;
    int64_t high;
} socl_band;

static inline gboolean socl_band_is_total(const socl_band *band)
{
    return band->p_step == 0 && band->c_step == 0;
}

/* The hull of the slices that wait for any of `producers`, and of those that `consumers` need. */
socl_interval socl_band_consumers(const socl_band *band, socl_interval producers);
socl_interval socl_band_producers(const socl_band *band, socl_interval consumers);

/* No slice before this one waits for `producer` or a later one. It is quicker to find than the
 * hull, and as good if both commands run the same way through memory. */
static inline int64_t socl_band_frontier(const socl_band *band, int64_t producer)
{
    if (producer >= band->producers.end)
        return INT64_MAX;
    if (band->p_step <= 0 || band->c_step <= 0 || producer < band->producers.begin)
        return band->consumers.begin;
    int64_t reached = (band->p_step * (producer - band->producers.begin)) - band->high;
    return band->consumers.begin + socl_ceil_div(reached, band->c_step);
}

/* Slices from `next` on are still to run, `pace` of them in each round. */
typedef struct {
    int64_t next;
    int64_t pace;
} socl_motion;

/* For how many rounds the consumer is sure to find what it needs, if the producer goes first in
 * each. */
int64_t socl_band_rounds_behind(const socl_band *band, socl_motion producer, socl_motion consumer);

/* ---- Dependences between commands ---- */

/* Whether an access of mode `later` must stay behind one of mode `earlier` to the same byte. */
gboolean socl_is_hazard(uint32_t earlier, uint32_t later);

/* A command. Its owner changes `ticket` when it finishes, and keeps the memory for reuse. */
typedef struct {
    uint64_t ticket;
} socl_node;

typedef struct {
    socl_node *node;
    uint64_t ticket;
} socl_node_ref;

/* NULL once the command has finished. */
static inline socl_node *socl_node_get(socl_node_ref ref)
{
    return ref.node != NULL && ref.node->ticket == ref.ticket ? ref.node : NULL;
}

typedef struct {
    socl_node_ref producer;
    socl_band band;
    uint32_t arg; /* the consumer's */
} socl_edge;

typedef SOCL_SMALL_ARRAY(socl_edge, 2) socl_edges;

/* The accesses of unfinished commands that no later write stands in for. Not thread-safe. */
typedef struct socl_shadow socl_shadow;

socl_shadow *socl_shadow_new(void);

/* Adds a command, and appends the edges that lead to it to `edges`. `envelopes` may be
 * widened, and must then stay unchanged until it finishes. All commands with tickets below `oldest`
 * have finished. */
void socl_shadow_add(socl_shadow *shadow, socl_node *node, socl_envelopes *envelopes,
                     uint64_t oldest, socl_edges *edges);
