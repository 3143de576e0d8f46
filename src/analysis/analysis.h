/* Access relations, found once per kernel, and the footprints they give for one launch.
 * A footprint may be too large, never too small. Must-writes may be too small, never too large. */
#pragma once

#include "util/export.h"

#include <glib.h>
#include <stdint.h>
#include <streamocl/kernel.h>

G_BEGIN_DECLS

struct socl_kernel_ir;
struct socl_module;

/* Bits. An atomic access, even a load, has all three. */
typedef enum { SOCL_READ = 1, SOCL_WRITE = 2, SOCL_ATOMIC = 4 } socl_access_mode;

/* ---- Footprints: plain data, in closed form ---- */

typedef enum {
    SOCL_EXACT,    /* these bytes, although a guard on data or on floats may skip some */
    SOCL_BOX,      /* a bounding box that moves with the work-items */
    SOCL_INTERVAL, /* one interval for the whole launch */
    SOCL_WHOLE,    /* the whole buffer */
} socl_precision;

enum { SOCL_MAX_TERMS = 6, SOCL_MAX_SPANS = 6 };

/* stride * floor((cell[dimension] + shift) / divisor), with divisor > 0 */
typedef struct {
    uint32_t dimension;
    int64_t stride;
    int64_t shift;
    int64_t divisor;
} socl_term;

/* stride * i for every i in [0, count), with stride > 0 and count > 1 */
typedef struct {
    int64_t stride;
    int64_t count;
} socl_span;

/* Each cell in `cells` may touch the `width` bytes at base + (sum of terms) + (sum of spans), as
 * far as they lie in [low, high). Offsets count from the argument's first byte and may lie outside
 * its buffer. Over `cells`, no sum or single term exceeds 2^52 in magnitude.
 *
 * `out[y * 100 + x]` on floats is base 0, width 4 and the terms 4 * cell[0] and 400 * cell[1].
 * The whole buffer is base 0, width SOCL_ANY_SIZE and no terms. */
typedef struct {
    uint32_t arg;
    uint32_t mode; /* socl_access_mode bits */
    socl_precision precision;
    streamocl_box cells; /* not empty, and inside the launch */
    int64_t base;
    int64_t width;
    int64_t low;
    int64_t high;
    uint32_t term_count;
    uint32_t span_count;
    socl_term terms[SOCL_MAX_TERMS];
    socl_span spans[SOCL_MAX_SPANS];
} socl_region;

#define SOCL_ANY_SIZE (INT64_C(1) << 50)

/* All that a launch may touch. A cell is the box of work-items that the footprint tells apart: in
 * each dimension one work-item, or one work-group. Cells count from 0, without the global offset.
 * Start from a zeroed footprint; it can be reused, and then allocates nothing. */
typedef struct {
    uint64_t cell_size[3]; /* in work-items: 1 or the local size */
    socl_region *regions;
    uint32_t region_count;
    uint32_t capacity;
} socl_footprint;

SOCL_EXPORT void socl_footprint_clear(socl_footprint *footprint);

/* The base plus the terms, for one cell. */
SOCL_EXPORT int64_t socl_region_origin(const socl_region *region, const uint64_t cell[3]);

/* How many bytes from `offset` on, at least, the region lets `cell` touch; 0 if not even one. */
SOCL_EXPORT int64_t socl_region_covers(const socl_region *region, const uint64_t cell[3],
                                       int64_t offset);

/* Appends one line, such as
 * "read exact [1,7)x[1,7)x[0,1): 28 + 4*x + 32*y + 64*(0..1), 4 bytes, in [4,252)". */
SOCL_EXPORT void socl_region_describe(const socl_region *region, GString *out);

/* ---- Access relations ---- */

typedef struct socl_relations socl_relations;

/* Never fails: an access that cannot be described falls back, at worst to its whole buffer.
 * `ir` must outlive the result. */
SOCL_EXPORT socl_relations *socl_relations_new(const struct socl_kernel_ir *ir);
SOCL_EXPORT void socl_relations_free(socl_relations *relations);

/* The module's program binary, which for an executable holds the relations of its first kernels.
 * The bytes are owned by the module, and stay the same. Thread-safe. */
SOCL_EXPORT GBytes *socl_binary_with_relations(struct socl_module *module);

/* Whether Polly gave all, some or none of a set of relations. */
typedef enum { SOCL_FROM_POLLY, SOCL_FROM_BOTH, SOCL_FROM_FALLBACK } socl_origin;

SOCL_EXPORT socl_origin socl_relations_origin(const socl_relations *relations);
/* "polly", "mixed" or "fallback". */
SOCL_EXPORT const char *socl_origin_name(socl_origin origin);

/* The socl_access_mode bits with which any launch may use a buffer or image argument. */
SOCL_EXPORT uint32_t socl_relations_mode(const socl_relations *relations, uint32_t arg);

/* 0, unless all accesses to the argument are integer atomics of one kind and width, whose results
 * are not used. Those with the same number leave the same memory in any order. */
SOCL_EXPORT uint32_t socl_relations_commutation(const socl_relations *relations, uint32_t arg);

/* Overwrites `footprint` with that of a launch, given its argument block. Thread-safe. ISL runs
 * only for a launch shape that has not been seen. */
SOCL_EXPORT void socl_relations_specialise(socl_relations *relations, const streamocl_range *range,
                                           const void *arguments, socl_footprint *footprint);

/* How many times a launch has had a shape that was not in the cache. */
SOCL_EXPORT uint64_t socl_relations_shapes(socl_relations *relations);

/* How many of those shapes were outside the context of one of Polly's relations, as when an index
 * overflows, so that the fallback stood in for it. */
SOCL_EXPORT uint64_t socl_relations_rejections(socl_relations *relations);

/* Sets the regions of `footprint` to exact ones, of which the launch is certain to store every byte
 * if it runs to its end. The cells of each are work-items or work-groups, whatever `cell_size`
 * says. Thread-safe, and cached for each shape. */
SOCL_EXPORT void socl_relations_must_writes(socl_relations *relations, const streamocl_range *range,
                                            const void *arguments, socl_footprint *footprint);

/* TRUE only if the must-writes of this launch hold every offset in [begin, end) of the argument,
 * which is not empty. The launch may still read those bytes before it stores them, through this
 * argument or another: see socl_relations_mode(). Thread-safe, and cheap when it is repeated. */
SOCL_EXPORT gboolean socl_relations_overwrites(socl_relations *relations,
                                               const streamocl_range *range, const void *arguments,
                                               uint32_t arg, int64_t begin, int64_t end);

/* One access in the source, for people to read. */
typedef struct {
    uint32_t arg, mode;
    char *file;     /* as the line table names it; may be empty */
    uint32_t line;  /* 0 if unknown */
    char *relation; /* work-items to bytes in ISL's notation, but free to multiply by parameters */
    /* Why no launch can expect a tight footprint, as in "the index depends on data"; or NULL. */
    const char *fallback;
    socl_origin origin;  /* not SOCL_FROM_BOTH */
    gboolean must_write; /* every byte of the relation is stored */
} socl_source_access;

/* An array of socl_source_access, in the order of the source, for g_array_unref. */
SOCL_EXPORT GArray *socl_relations_explain(const socl_relations *relations);

/* A kernel that only runs grid-stride loops walks all of its buffers once for each work-item, and
 * cannot be cut into tiles. If no two iterations of this launch meet in memory, this enlarges
 * `range` until each work-item has one iteration, which gives the same results, and returns TRUE.
 * `overlapping` says whether two arguments may reach the same byte. Thread-safe. */
SOCL_EXPORT gboolean socl_relations_widen(socl_relations *relations, streamocl_range *range,
                                          const void *arguments, gboolean overlapping);

/* Whether the kernel only runs grid-stride loops, and no work-item of this launch has a second
 * iteration. Thread-safe. */
SOCL_EXPORT gboolean socl_relations_single_trip(socl_relations *relations,
                                                const streamocl_range *range,
                                                const void *arguments);

/* Whether the kernel gathers a sum in a loop that could be cut into strips. */
SOCL_EXPORT gboolean socl_relations_has_sum(const socl_relations *relations);

/* If that is a grid-stride loop in this launch, of one dimension: the most iterations of a
 * work-item, provided that none falls short by more than one. Otherwise 0. Thread-safe. */
SOCL_EXPORT uint64_t socl_relations_count_trips(socl_relations *relations,
                                                const streamocl_range *range,
                                                const void *arguments);

/* ---- Inspecting indices ---- */

/* Bits. In `x[column[k]]`, `column` holds indices and `x` is indexed. */
typedef enum { SOCL_HOLDS_INDICES = 1, SOCL_INDEXED = 2 } socl_indexing;

SOCL_EXPORT uint32_t socl_relations_indexing(const socl_relations *relations, uint32_t arg);

typedef struct {
    uint32_t arg;
    gboolean wanted; /* it is indexed, and its regions are asked for */
    int64_t size;
    const void *indices; /* if it holds some, and they are as the launch will find them; or NULL */
} socl_inspected_buffer;

/* Sets the regions of `found` to all that the launch may touch of some of the wanted buffers. It
 * leaves out those that are indexed at random, which a sample shows. Thread-safe. */
SOCL_EXPORT void socl_relations_inspect(const socl_relations *relations,
                                        const streamocl_range *range, const void *arguments,
                                        const socl_inspected_buffer *buffers, uint32_t count,
                                        socl_footprint *found);

/* Appends 64-bit words that hold all on which a launch's footprint and must-writes depend. The
 * second does so for an inspection, but for the buffers. */
SOCL_EXPORT void socl_relations_add_inputs(const socl_relations *relations,
                                           const streamocl_range *range, const void *arguments,
                                           GString *key);
SOCL_EXPORT void socl_relations_add_inspection_inputs(const socl_relations *relations,
                                                      const streamocl_range *range,
                                                      const void *arguments, GString *key);

/* Puts the regions of `found` in the place of those of the same arguments, where those include one
 * that does not move with the work-items. */
SOCL_EXPORT void socl_footprint_refine(socl_footprint *footprint, const socl_footprint *found);

/* ---- Flow between commands ---- */

/* A region, and the memory behind its argument. */
typedef struct {
    socl_region region;
    int64_t address, size;
    gboolean must; /* the region is a must-write */
} socl_bound_region;

/* A launch has its footprint and its must-writes. What a transfer writes is a must-write, and so is
 * all of a buffer that is released. */
typedef struct {
    const socl_bound_region *regions;
    uint32_t count;
} socl_flow_command;

typedef struct {
    uint32_t command;
    /* Each byte that may come from this command does, if the reader reads it before storing it. */
    gboolean certain;
} socl_flow_source;

/* Sets `sources` (of socl_flow_source, in order) to the commands before `commands[reader]` whose
 * stores may reach its reads. Must-writes kill the stores before them. The work of ISL is bounded:
 * beyond that, this returns FALSE and lists every writer that may meet a read, as not certain. */
SOCL_EXPORT gboolean socl_find_flow(const socl_flow_command *commands, uint32_t reader,
                                    GArray *sources);

/* ---- Checking a launch as it runs ---- */

/* Goes into socl_hidden_args::checker of a launch of checked code. An access outside its buffer
 * is reported and left out; one outside the footprint is only reported. */
typedef struct socl_checker socl_checker;

/* `ir` must outlive the result. Takes over the contents of `footprint`. */
SOCL_EXPORT socl_checker *socl_checker_new(const struct socl_kernel_ir *ir,
                                           const streamocl_range *range, socl_footprint *footprint);
/* Call this for each buffer and image that is not null, before the launch starts. */
SOCL_EXPORT void socl_checker_bind(socl_checker *checker, uint32_t arg, uint64_t address,
                                   uint64_t size);
/* Appends a line to `report` for each faulty access in the source, and frees the checker. */
SOCL_EXPORT void socl_checker_finish(socl_checker *checker, GString *report);

G_END_DECLS
