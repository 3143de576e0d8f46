/* Tells the reads that certainly take a producer's values from those that only may. ISL finds the
 * flow between whole commands; it would be too slow for work-groups. */
#include "lldg/drawing/drawing.h"

/* Past these, an arc counts as only possible. */
enum {
    MAX_READERS = 1024, /* commands whose flow is found */
    MAX_DISTANCE = 256, /* in records, from a producer to its reader */
};

/* Appends to `regions` (of socl_bound_region), and returns how many it has added. */
static uint32_t bind_regions(const socl_record *record, GArray *regions)
{
    guint before = regions->len;
    for (uint32_t r = 0; r < record->region_count; r++) {
        socl_bound_region bound = {record->regions[r], (int64_t)record->bindings[r].address,
                                   (int64_t)record->bindings[r].size,
                                   record->kind == SOCL_RECORD_TRANSFER &&
                                       record->regions[r].mode == SOCL_WRITE};
        g_array_append_val(regions, bound);
    }
    g_array_append_vals(regions, record->must_writes, record->must_write_count);
    return regions->len - before;
}

/* Indices in `sources` count from `first`. */
static void find_sources(const socl_record *first, const socl_record *reader, GArray *sources)
{
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(socl_bound_region));
    socl_flow_command commands[MAX_DISTANCE + 1] = {0};
    uint32_t last = (uint32_t)(reader - first);
    for (uint32_t c = 0; c <= last; c++)
        commands[c].count = bind_regions(&first[c], regions);
    for (uint32_t c = 0, start = 0; c <= last; start += commands[c++].count)
        commands[c].regions = &g_array_index(regions, socl_bound_region, start);
    socl_find_flow(commands, last, sources);
}

/* A region that is too large can make an arc where nothing flows. */
static gboolean is_exact(const socl_record *record, uint32_t mode, uint64_t args)
{
    for (uint32_t r = 0; r < record->region_count; r++) {
        const socl_region *region = &record->regions[r];
        uint64_t bit = socl_arg_bit(region->arg);
        if (region->mode & mode && (bit == 0 || bit & args) && region->precision != SOCL_EXACT)
            return FALSE;
    }
    return TRUE;
}

/* The arc's producer, if its flow to `reader` is worth finding; or else NULL. */
static const socl_record *candidate(const socl_digraph *graph, const socl_arc *arc,
                                    const socl_record *reader)
{
    const socl_record *producer = socl_vertex_at(graph, arc->producer)->record;
    return arc->hazard == SOCL_READ_AFTER_WRITE && reader - producer <= MAX_DISTANCE &&
                   is_exact(reader, SOCL_READ, arc->args) &&
                   is_exact(producer, SOCL_WRITE, UINT64_MAX)
               ? producer
               : NULL;
}

/* The arcs from `begin` to `end` are those into `reader`. Returns whether it has asked ISL. */
static gboolean judge_reader(const socl_digraph *graph, const socl_record *reader, guint begin,
                             guint end)
{
    const socl_record *first = reader;
    for (guint a = begin; a < end; a++) {
        const socl_record *producer = candidate(graph, socl_arc_at(graph, a), reader);
        first = producer != NULL ? MIN(first, producer) : first;
    }
    if (first == reader)
        return FALSE;

    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(socl_flow_source));
    find_sources(first, reader, sources);
    gboolean certain[MAX_DISTANCE] = {FALSE};
    for (guint s = 0; s < sources->len; s++) {
        socl_flow_source source = g_array_index(sources, socl_flow_source, s);
        certain[source.command] = source.certain;
    }
    for (guint a = begin; a < end; a++) {
        const socl_record *producer = candidate(graph, socl_arc_at(graph, a), reader);
        socl_arc_at(graph, a)->certain = producer != NULL && certain[producer - first];
    }
    return TRUE;
}

void socl_digraph_find_certain(socl_digraph *graph)
{
    const guint *first_arc = &g_array_index(graph->first_arc, guint, 0);
    guint readers = 0;
    for (guint v = 0; v < graph->vertices->len && readers < MAX_READERS;) {
        const socl_record *reader = socl_vertex_at(graph, v)->record;
        guint begin = first_arc[v];
        while (v < graph->vertices->len && socl_vertex_at(graph, v)->record == reader)
            v++;
        readers += judge_reader(graph, reader, begin, first_arc[v]);
    }
}
