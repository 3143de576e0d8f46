/* Replays the recorded commands on a map of bytes, to find the arcs between their work-groups. If
 * the graph gets too large, it starts again with several work-groups to a vertex. */
#include "lldg/drawing/byte_map.h"
#include "lldg/drawing/drawing.h"

enum {
    MAX_VERTICES = 1 << 17,
    MAX_ARCS = 1 << 21, /* before those that others imply are removed */
    MAX_STEPS = 1 << 25,
    COARSER = 4,
};

typedef struct {
    socl_digraph *graph;
    socl_byte_map *map;
    GArray *runs;
    GArray *found;
    GArray *last_arc; /* of guint: one more than the index of the newest arc from each vertex */
    uint64_t width;   /* the most vertices of a launch */
    guint searches;
} expansion;

static gboolean is_too_large(const expansion *expand)
{
    return expand->width > 1 &&
           (expand->graph->arcs->len > MAX_ARCS || socl_byte_map_steps(expand->map) > MAX_STEPS);
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return ((dividend - 1) / divisor) + 1;
}

/* The box that cuts a launch into at most `width` tiles, each with consecutive linear ids. Returns
 * how many that gives. */
static uint64_t choose_tile(const socl_record *record, uint64_t width, uint64_t tile[3])
{
    uint64_t tiles = 1;
    for (int d = 2; d >= 0; d--) {
        tile[d] = divide_up(record->group_count[d], MAX(width, 1));
        tiles *= divide_up(record->group_count[d], tile[d]);
        width /= record->group_count[d];
    }
    return tiles;
}

static double count_vertices(const GArray *records, uint64_t width, uint64_t *widest)
{
    double total = 0;
    *widest = 1;
    for (guint r = 0; r < records->len; r++) {
        const socl_record *record = &g_array_index(records, socl_record, r);
        uint64_t tile[3];
        uint64_t tiles = record->kind == SOCL_RECORD_FORGET ? 0 : choose_tile(record, width, tile);
        total += (double)tiles;
        *widest = MAX(*widest, tiles);
    }
    return total;
}

static void add_vertices(socl_digraph *graph, const socl_record *record, uint64_t width)
{
    const uint64_t *count = record->group_count;
    uint64_t tile[3];
    choose_tile(record, width, tile);
    for (uint64_t z = 0; z < count[2]; z += tile[2]) {
        for (uint64_t y = 0; y < count[1]; y += tile[1]) {
            for (uint64_t x = 0; x < count[0]; x += tile[0]) {
                socl_vertex vertex = {record, {.begin = {x, y, z}}};
                for (int d = 0; d < 3; d++)
                    vertex.groups.end[d] = MIN(vertex.groups.begin[d] + tile[d], count[d]);
                g_array_append_val(graph->vertices, vertex);
            }
        }
    }
}

/* Turns what one region of the newest vertex has found into arcs. */
static void add_arcs(const expansion *expand, const socl_region *region)
{
    socl_digraph *graph = expand->graph;
    guint first_arc = g_array_index(graph->first_arc, guint, graph->first_arc->len - 1);
    for (guint f = 0; f < expand->found->len; f++) {
        socl_toucher found = g_array_index(expand->found, socl_toucher, f);
        socl_hazard hazard = !found.wrote               ? SOCL_WRITE_AFTER_READ
                             : region->mode & SOCL_READ ? SOCL_READ_AFTER_WRITE
                                                        : SOCL_WRITE_AFTER_WRITE;
        socl_arc added = {found.vertex, hazard, socl_arg_bit(region->arg), FALSE};
        guint *last_arc = &g_array_index(expand->last_arc, guint, found.vertex);
        if (*last_arc <= first_arc)
            *last_arc = g_array_append_val(graph->arcs, added)->len;

        socl_arc *arc = socl_arc_at(graph, *last_arc - 1);
        if (hazard < arc->hazard)
            *arc = added;
        else if (hazard == arc->hazard)
            arc->args |= added.args;
    }
    g_array_set_size(expand->found, 0);
}

/* A command's vertices all find their arcs before any of them changes the map. */
typedef enum { PHASE_FIND, PHASE_WRITE, PHASE_READ } phase;

static void visit(expansion *expand, phase now, guint index, guint first)
{
    const socl_vertex *vertex = socl_vertex_at(expand->graph, index);
    const socl_record *record = vertex->record;
    streamocl_box cells;
    for (int d = 0; d < 3; d++) {
        cells.begin[d] = vertex->groups.begin[d] * record->group_cells[d];
        cells.end[d] = vertex->groups.end[d] * record->group_cells[d];
    }
    for (uint32_t r = 0; r < record->region_count; r++) {
        gboolean writes = (record->regions[r].mode & SOCL_WRITE) != 0;
        if (record->regions[r].mode == 0 || (now != PHASE_FIND && writes != (now == PHASE_WRITE)))
            continue;
        socl_list_runs(&record->regions[r], &record->bindings[r], &cells, expand->runs);
        for (guint i = 0; i < expand->runs->len; i++) {
            socl_interval run = g_array_index(expand->runs, socl_interval, i);
            if (now == PHASE_FIND)
                socl_byte_map_find(expand->map, run, writes, expand->searches, expand->found);
            else if (now == PHASE_WRITE)
                socl_byte_map_write(expand->map, run, index, first);
            else
                socl_byte_map_read(expand->map, run, index);
        }
        if (now == PHASE_FIND) {
            add_arcs(expand, &record->regions[r]);
            expand->searches++;
        }
    }
}

static void add_command(expansion *expand, const socl_record *record)
{
    socl_digraph *graph = expand->graph;
    guint first = graph->vertices->len;
    add_vertices(graph, record, expand->width);
    g_array_set_size(expand->last_arc, graph->vertices->len);
    for (phase now = PHASE_FIND; now <= PHASE_READ; now++) {
        for (guint v = first; v < graph->vertices->len && !is_too_large(expand); v++) {
            visit(expand, now, v, first);
            if (now == PHASE_FIND)
                g_array_append_val(graph->first_arc, graph->arcs->len);
        }
    }
}

static gboolean try_expanding(socl_digraph *graph, const GArray *records, uint64_t width)
{
    g_autoptr(socl_byte_map) map = socl_byte_map_new();
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(socl_interval));
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(socl_toucher));
    g_autoptr(GArray) last_arc = g_array_new(FALSE, TRUE, sizeof(guint));
    expansion expand = {graph, map, runs, found, last_arc, width, 0};
    g_array_set_size(graph->vertices, 0);
    g_array_set_size(graph->arcs, 0);
    g_array_set_size(graph->first_arc, 1);
    for (guint r = 0; r < records->len && !is_too_large(&expand); r++) {
        const socl_record *record = &g_array_index(records, socl_record, r);
        if (record->kind == SOCL_RECORD_FORGET)
            socl_byte_map_forget(map, record->forgotten);
        else
            add_command(&expand, record);
    }
    return !is_too_large(&expand);
}

void socl_digraph_expand(socl_digraph *graph, const GArray *records, uint64_t width)
{
    *graph = (socl_digraph){
        .vertices = g_array_new(FALSE, FALSE, sizeof(socl_vertex)),
        .first_arc = g_array_new(FALSE, TRUE, sizeof(guint)),
        .arcs = g_array_new(FALSE, FALSE, sizeof(socl_arc)),
    };
    for (;; width = divide_up(width, COARSER)) {
        double vertices = count_vertices(records, width, &width);
        if ((width == 1 || vertices <= MAX_VERTICES) && try_expanding(graph, records, width))
            return;
    }
}

void socl_digraph_clear(socl_digraph *graph)
{
    g_array_unref(graph->vertices);
    g_array_unref(graph->first_arc);
    g_array_unref(graph->arcs);
}
