/* Dependences between commands, in closed form.
 *
 * A command's work is cut into a sequence of slices (a sweep). Each region of its footprint becomes
 * a window of memory that moves linearly with the slice (an access). Two accesses that conflict
 * give a linear relation between the slices of their commands (a dependence). So the graph's size
 * depends on the number of commands, and not on the number of work-groups. */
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
    int64_t count;         /* at most 2^30 */
    uint8_t dimensions[3]; /* which of the command's each of the above is; its own inverse */
} socl_sweep;

/* Takes the outermost axis that gives at least `wanted` slices. The sweep's granule is `granule` or
 * a multiple of it. */
void socl_sweep_init(socl_sweep *sweep, const uint64_t size[3], const uint64_t granule[3],
                     int64_t wanted);

/* The items in the first so many granules of dimension `d`. */
static inline uint64_t socl_sweep_items(const socl_sweep *sweep, uint32_t d, int64_t granules)
{
    return granules == sweep->grid[d] ? sweep->size[d] : (uint64_t)granules * sweep->granule[d];
}

/* Sets `box` to the items of as many leading `slices` as form a box, and returns how many. */
int64_t socl_sweep_box(const socl_sweep *sweep, socl_interval slices, streamocl_box *box);

/* ---- Accesses ---- */

static inline socl_interval socl_binding_bytes(const socl_binding *binding)
{
    return (socl_interval){(int64_t)binding->address, (int64_t)(binding->address + binding->size)};
}

/* Index i of `domain` touches at most the `width` bytes at start + slope * (i - domain.begin). */
typedef struct {
    socl_interval domain;
    int64_t start;
    int64_t width;
    int64_t slope;
} socl_affine_bound;

/* The hull of the bytes that `indices` touch. */
static inline socl_interval socl_bound_bytes(const socl_affine_bound *bound, socl_interval indices)
{
    indices = socl_intersect(indices, bound->domain);
    if (socl_is_empty(indices))
        return (socl_interval){0, 0};
    int64_t first = bound->slope * (indices.begin - bound->domain.begin);
    int64_t last = bound->slope * (indices.end - 1 - bound->domain.begin);
    return (socl_interval){bound->start + MIN(first, last),
                           bound->start + MAX(first, last) + bound->width};
}

/* The indices that touch any of `bytes`. */
socl_interval socl_bound_indices(const socl_affine_bound *bound, socl_interval bytes);

typedef struct {
    uint32_t arg;
    uint32_t mode;            /* socl_access_mode bits */
    uint32_t commutation;     /* as in its binding, if it has been analysed */
    socl_interval binding;    /* the addresses of the argument's memory */
    socl_interval window;     /* the part of it outside which nothing is touched */
    socl_affine_bound slices; /* in addresses */
    /* If not 0, each slice touches several planes this far apart, as in a loop over z or a
     * structure of arrays, and `slices` describes them all as if they lay in the binding's first.
     */
    int64_t period;
    gboolean gapless; /* each byte of the window belongs to some slice */
    int64_t volume;   /* about how many bytes are touched */
    /* A column is one granule thick along the dimension just inside the sweep's axis. If pitch is
     * not 0, `columns` bounds (address - binding.begin) modulo pitch, whatever the slice. */
    int64_t pitch;
    socl_affine_bound columns;
} socl_access;

typedef SOCL_SMALL_ARRAY(socl_access, 4) socl_accesses;

/* Each of these appends to `accesses`. The sweep's granule must be a
 * whole number of the footprint's cells. */
void socl_add_footprint_accesses(const socl_sweep *sweep, const socl_kernel_work *work,
                                 const socl_footprint *footprint, socl_accesses *accesses);
void socl_add_binding_accesses(const socl_sweep *sweep, const socl_binding *bindings,
                               uint32_t count, socl_accesses *accesses);
void socl_add_transfer_accesses(const socl_sweep *sweep, const socl_transfer_work *work,
                                socl_accesses *accesses);

/* ---- Dependences ---- */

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
} socl_dependence;

static inline gboolean socl_dependence_is_total(const socl_dependence *dependence)
{
    return dependence->p_step == 0 && dependence->c_step == 0;
}

/* The hull of the slices that wait for any of `producers`, and of those that `consumers` need. */
socl_interval socl_dependence_consumers(const socl_dependence *dependence, socl_interval producers);
socl_interval socl_dependence_producers(const socl_dependence *dependence, socl_interval consumers);

/* ---- Edges between commands ---- */

typedef enum { SOCL_HAZARD_RAW = 1, SOCL_HAZARD_WAR = 2, SOCL_HAZARD_WAW = 4 } socl_hazard_bit;

/* The socl_hazard_bit of each reason why an access of mode `later` must stay behind one of mode
 * `earlier` to the same byte. */
uint32_t socl_hazards(uint32_t earlier, uint32_t later);

/* Whether two accesses may run in any order, though both write. */
gboolean socl_commute(const socl_access *a, const socl_access *b);

/* Whether what comes behind this write is thereby behind all earlier accesses to its window. */
gboolean socl_stands_in(const socl_access *write);

/* Names a command. Tickets rise from 1 in the order of submission. */
typedef uint64_t socl_ticket;

/* A command's record starts with its ticket. The owner changes that when the command finishes, and
 * keeps the memory for reuse, so a stale reference can always be looked at. */
typedef struct {
    socl_ticket *record;
    socl_ticket ticket;
} socl_command_ref;

/* The record, or NULL once the command has finished. */
static inline void *socl_command_record(socl_command_ref ref)
{
    return *ref.record == ref.ticket ? ref.record : NULL;
}

typedef struct {
    socl_command_ref producer;
    socl_dependence dependence;
    uint32_t hazards; /* socl_hazard_bit */
    uint32_t arg;     /* the consumer's */
} socl_edge;

typedef SOCL_SMALL_ARRAY(socl_edge, 2) socl_edges;

/* The accesses of unfinished commands that no later write stands in for. Not thread-safe. */
typedef struct socl_access_table socl_access_table;

socl_access_table *socl_access_table_new(void);
void socl_access_table_free(socl_access_table *table);

/* Adds a command, and appends the edges that lead to it to `edges`. `accesses` may be enlarged, and
 * must then stay unchanged until it finishes. All commands with tickets below `oldest` have
 * finished. */
void socl_access_table_add(socl_access_table *table, socl_ticket *record, socl_accesses *accesses,
                           socl_ticket oldest, socl_edges *edges);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_access_table, socl_access_table_free)
