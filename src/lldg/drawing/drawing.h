/* The drawn LLDG. Commands are only recorded while the program runs. At exit they are expanded to
 * work-groups and bytes, without the approximations that keep scheduling cheap. */
#pragma once

#include "lldg/region.h"

typedef enum { SOCL_RECORD_KERNEL, SOCL_RECORD_TRANSFER, SOCL_RECORD_FORGET } socl_record_kind;

typedef struct {
    socl_record_kind kind;
    const char *name; /* interned */
    uint64_t number;  /* among those of its kind */
    uint64_t row;     /* among all commands in the graph */
    uint64_t group_count[3];
    uint64_t group_cells[3]; /* the cells of one work-group */
    uint32_t region_count;
    socl_region *regions;
    socl_binding *bindings; /* one for each region */
    uint32_t must_write_count;
    socl_bound_region *must_writes; /* of a launch */
    socl_interval forgotten;
    char *fused_as; /* a GRefString that just the members of its fused group share, or NULL */
} socl_record;

/* A box of a command's work-groups. */
typedef struct {
    const socl_record *record;
    streamocl_box groups;
} socl_vertex;

/* An arc that has several is drawn as the first of these. */
typedef enum { SOCL_READ_AFTER_WRITE, SOCL_WRITE_AFTER_WRITE, SOCL_WRITE_AFTER_READ } socl_hazard;

typedef struct {
    guint producer;
    socl_hazard hazard;
    uint64_t args; /* the socl_arg_bit of each of the consumer's arguments that has this hazard */
    gboolean certain; /* a read after write, of values that are certainly the producer's */
} socl_arc;

static inline uint64_t socl_arg_bit(uint32_t arg)
{
    return arg < 64 ? UINT64_C(1) << arg : 0;
}

/* Vertices are in the order of their commands, so arcs lead from lower to higher indices. */
typedef struct {
    GArray *vertices;  /* of socl_vertex */
    GArray *first_arc; /* of guint: where the arcs into each vertex start, and one for the end */
    GArray *arcs;      /* of socl_arc */
} socl_digraph;

static inline const socl_vertex *socl_vertex_at(const socl_digraph *graph, guint index)
{
    return &g_array_index(graph->vertices, socl_vertex, index);
}

static inline socl_arc *socl_arc_at(const socl_digraph *graph, guint index)
{
    return &g_array_index(graph->arcs, socl_arc, index);
}

/* Sets `runs` to the sorted addresses (socl_interval) that `cells` touch through a region. */
void socl_list_runs(const socl_region *region, const socl_binding *binding,
                    const streamocl_box *cells, GArray *runs);

/* Sorts, clips, and joins runs that touch. */
void socl_normalise_runs(GArray *runs, socl_interval clip);

/* `records` is an array of socl_record, which must outlive the result. A launch gets at most
 * `width` vertices, or fewer if the graph would be too large. */
void socl_digraph_expand(socl_digraph *graph, const GArray *records, uint64_t width);
void socl_digraph_clear(socl_digraph *graph);

/* Removes the arcs that others imply. */
void socl_digraph_reduce(socl_digraph *graph);

/* Marks the arcs that are certain. */
void socl_digraph_find_certain(socl_digraph *graph);

/* `omitted` commands came after the recorded ones. */
void socl_digraph_print(const socl_digraph *graph, uint64_t omitted, GString *out);
