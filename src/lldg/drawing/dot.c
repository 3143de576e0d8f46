/* Prints the graph in Graphviz's language. */
#include "lldg/drawing/drawing.h"

#include <inttypes.h>
#include <string.h>

enum {
    LEGEND_COLUMNS = 4,
    LEGEND_LAUNCHES = 48,
    /* In a larger graph, only the first arc of each kind between two commands has a label. */
    LABELLED_ARCS = 24,
    /* Arcs span the rows between their commands, which gives each command a row of its own. Long
     * ones would slow Graphviz down. */
    MOST_ROWS = 6,
};

static const char frame_colour[] = "#2e7d32";
static const char frame_fill[] = "#f1f8e9";

static const struct {
    const char *name;
    const char *meaning;
    const char *style;
    const char *colour;
} hazards[] = {
    [SOCL_READ_AFTER_WRITE] = {"RAW", "read after write", "solid", "#404040"},
    [SOCL_WRITE_AFTER_WRITE] = {"WAW", "write after write", "dotted", "#1f5fbf"},
    [SOCL_WRITE_AFTER_READ] = {"WAR", "write after read", "dashed", "#c0392b"},
};

static gboolean is_only_possible(const socl_arc *arc)
{
    return arc->hazard == SOCL_READ_AFTER_WRITE && !arc->certain;
}

static uint64_t linear_id(const socl_record *record, uint64_t x, uint64_t y, uint64_t z)
{
    return x + (record->group_count[0] * (y + (record->group_count[1] * z)));
}

static uint64_t first_group(const socl_vertex *vertex)
{
    const uint64_t *begin = vertex->groups.begin;
    return linear_id(vertex->record, begin[0], begin[1], begin[2]);
}

static uint64_t last_group(const socl_vertex *vertex)
{
    const uint64_t *end = vertex->groups.end;
    return linear_id(vertex->record, end[0] - 1, end[1] - 1, end[2] - 1);
}

/* For quoted and for HTML labels. */
static void print_text(const char *text, GString *out)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *c = valid; *c != '\0'; c++) {
        if (*c == '\\')
            g_string_append(out, "\\\\");
        else if (strchr("\"&<>", *c) != NULL)
            g_string_append_printf(out, "&#%d;", *c);
        else
            g_string_append_c(out, g_ascii_iscntrl(*c) ? ' ' : *c);
    }
}

/* Steps of the golden angle keep the hues of nearby launches apart. */
static void print_colour(const socl_record *launch, GString *out)
{
    unsigned hue = (unsigned)((580 + (launch->number % 1000 * 381)) % 1000);
    g_string_append_printf(out, "\"0.%03u 0.350 1.000\"", hue);
}

/* ---- Nodes ---- */

static void print_name(const socl_vertex *vertex, GString *out)
{
    if (vertex->record->kind == SOCL_RECORD_TRANSFER)
        g_string_append_printf(out, "t%" PRIu64, vertex->record->number);
    else
        g_string_append_printf(out, "k%" PRIu64 "_%" PRIu64, vertex->record->number,
                               first_group(vertex));
}

static void print_vertex(const socl_vertex *vertex, GString *out)
{
    const socl_record *record = vertex->record;
    g_string_append(out, "  ");
    print_name(vertex, out);
    g_string_append(out, " [label=\"");
    print_text(record->name, out);
    if (record->kind == SOCL_RECORD_TRANSFER) {
        g_string_append(out, "\", shape=ellipse, fillcolor=white];\n");
        return;
    }
    g_string_append_printf(out, "\\n%" PRIu64, first_group(vertex));
    if (last_group(vertex) != first_group(vertex))
        g_string_append_printf(out, "-%" PRIu64, last_group(vertex));
    g_string_append(out, "\", fillcolor=");
    print_colour(record, out);
    g_string_append(out, "];\n");
}

/* ---- Fused groups ---- */

/* `members` holds vertices. They have been declared, so the frame only names them. */
static void print_frame(const GPtrArray *members, guint number, GString *out)
{
    const socl_vertex *first = members->pdata[0];
    g_string_append_printf(out, "  subgraph cluster_fused_%u { label=\"fused: ", number);
    print_text(first->record->fused_as, out);
    g_string_append_printf(out,
                           "\"; labeljust=l; peripheries=1; style=\"filled,rounded\"; "
                           "color=\"%s\"; fontcolor=\"%s\"; fillcolor=\"%s\";",
                           frame_colour, frame_colour, frame_fill);
    for (guint m = 0; m < members->len; m++) {
        g_string_append_c(out, ' ');
        print_name(members->pdata[m], out);
    }
    g_string_append(out, " }\n");
}

/* Other commands may lie between the members of a group. */
static void print_frames(const socl_digraph *graph, GString *out)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    for (guint v = 0; v < graph->vertices->len; v++) {
        const socl_vertex *vertex = socl_vertex_at(graph, v);
        if (vertex->record->fused_as == NULL)
            continue;
        GPtrArray *members = g_hash_table_lookup(by_name, vertex->record->fused_as);
        if (members == NULL) {
            members = g_ptr_array_new();
            g_ptr_array_add(groups, members);
            g_hash_table_insert(by_name, vertex->record->fused_as, members);
        }
        g_ptr_array_add(members, (void *)vertex);
    }
    for (guint g = 0; g < groups->len; g++)
        print_frame(groups->pdata[g], g, out);
}

/* ---- Edges ---- */

/* A transfer has no names for its memory, so it borrows those of the kernel at the other end. */
static const char *name_buffer(const socl_binding *binding, const socl_record *producer)
{
    for (uint32_t r = 0; binding->name == NULL && r < producer->region_count; r++) {
        const socl_binding *other = &producer->bindings[r];
        if (other->address < binding->address + binding->size &&
            binding->address < other->address + other->size)
            return other->name;
    }
    return binding->name;
}

static void print_cause(const socl_arc *arc, const socl_record *producer,
                        const socl_record *consumer, GString *out)
{
    g_string_append(out, hazards[arc->hazard].name);
    uint64_t left = arc->args;
    for (uint32_t r = 0; r < consumer->region_count; r++) {
        const socl_binding *binding = &consumer->bindings[r];
        const char *name = name_buffer(binding, producer);
        if (name == NULL || !(left & socl_arg_bit(binding->arg)))
            continue;
        g_string_append(out, left == arc->args ? " " : ", ");
        print_text(name, out);
        left &= ~socl_arg_bit(binding->arg);
    }
}

/* `labelled` holds the kinds of arc into this command that have had their label. */
static void print_arc(const socl_digraph *graph, const socl_arc *arc, const socl_vertex *consumer,
                      GHashTable *labelled, GString *out)
{
    const socl_vertex *producer = socl_vertex_at(graph, arc->producer);
    g_autoptr(GString) cause = g_string_new(NULL);
    print_cause(arc, producer->record, consumer->record, cause);
    char *kind = g_strdup_printf("%p %s", (const void *)producer->record, cause->str);
    gboolean has_label = g_hash_table_add(labelled, kind) || graph->arcs->len <= LABELLED_ARCS;

    g_string_append(out, "  ");
    print_name(producer, out);
    g_string_append(out, " -> ");
    print_name(consumer, out);
    g_string_append_printf(out, " [%s%s\"", has_label ? "label=\" " : "tooltip=\"", cause->str);
    uint64_t rows = MIN(consumer->record->row - producer->record->row, MOST_ROWS);
    if (rows > 1)
        g_string_append_printf(out, ", minlen=%" PRIu64, rows);
    if (is_only_possible(arc))
        g_string_append(out, ", arrowhead=empty");
    if (arc->hazard != SOCL_READ_AFTER_WRITE)
        g_string_append_printf(out, ", style=%s, color=\"%s\", fontcolor=\"%s\"",
                               hazards[arc->hazard].style, hazards[arc->hazard].colour,
                               hazards[arc->hazard].colour);
    g_string_append(out, "];\n");
}

static void print_arcs(const socl_digraph *graph, GString *out)
{
    g_autoptr(GHashTable) labelled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint v = 0, a = 0; v < graph->vertices->len; v++) {
        const socl_vertex *consumer = socl_vertex_at(graph, v);
        if (first_group(consumer) == 0)
            g_hash_table_remove_all(labelled);
        for (; a < g_array_index(graph->first_arc, guint, v + 1); a++)
            print_arc(graph, socl_arc_at(graph, a), consumer, labelled, out);
    }
}

/* ---- The legend ---- */

static void print_launch_key(const socl_record *launch, GString *out)
{
    g_string_append(out, "<td align=\"left\" bgcolor=");
    print_colour(launch, out);
    g_string_append_printf(out, ">%" PRIu64 ": ", launch->number);
    print_text(launch->name, out);
    g_string_append_printf(out, " (%" PRIu64, launch->group_count[0]);
    for (int d = 1; d < 3; d++)
        if (launch->group_count[d] > 1 || launch->group_count[2] > 1)
            g_string_append_printf(out, " &#215; %" PRIu64, launch->group_count[d]);
    g_string_append(out, ")</td>");
}

static void print_legend(const socl_digraph *graph, GString *out)
{
    g_string_append_printf(out,
                           "  label=<<table border=\"0\" cellspacing=\"3\" cellpadding=\"3\"><tr>"
                           "<td colspan=\"%d\"><b>launch: kernel (work-groups)</b></td>",
                           LEGEND_COLUMNS);
    guint launches = 0;
    gboolean has_frame = FALSE;
    for (guint v = 0; v < graph->vertices->len; v++) {
        const socl_vertex *vertex = socl_vertex_at(graph, v);
        has_frame |= vertex->record->fused_as != NULL;
        if (vertex->record->kind != SOCL_RECORD_KERNEL || first_group(vertex) != 0)
            continue;
        if (launches < LEGEND_LAUNCHES) {
            g_string_append(out, launches % LEGEND_COLUMNS == 0 ? "</tr>\n    <tr>" : "");
            print_launch_key(vertex->record, out);
        }
        launches++;
    }
    if (launches > LEGEND_LAUNCHES)
        g_string_append_printf(out, "</tr>\n    <tr><td>and %u more</td>",
                               launches - LEGEND_LAUNCHES);

    gboolean occurs[G_N_ELEMENTS(hazards)] = {FALSE};
    gboolean has_possible = FALSE;
    for (guint a = 0; a < graph->arcs->len; a++) {
        occurs[socl_arc_at(graph, a)->hazard] = TRUE;
        has_possible |= is_only_possible(socl_arc_at(graph, a));
    }
    for (size_t h = 0; h < G_N_ELEMENTS(hazards); h++)
        if (occurs[h])
            g_string_append_printf(
                out, "</tr>\n    <tr><td colspan=\"%d\"><font color=\"%s\">%s, %s: %s</font></td>",
                LEGEND_COLUMNS, hazards[h].colour, hazards[h].name, hazards[h].style,
                hazards[h].meaning);
    if (has_possible)
        g_string_append_printf(
            out, "</tr>\n    <tr><td colspan=\"%d\">hollow head: the values may not flow</td>",
            LEGEND_COLUMNS);
    if (has_frame)
        g_string_append_printf(out,
                               "</tr>\n    <tr><td colspan=\"%d\"><font color=\"%s\">"
                               "frame: commands that ran as one fused kernel</font></td>",
                               LEGEND_COLUMNS, frame_colour);
    g_string_append(out, "</tr></table>>;\n");
}

static void print_title(const socl_digraph *graph, uint64_t omitted, GString *out)
{
    uint64_t tile_groups = 1;
    for (guint v = 0; v < graph->vertices->len; v++) {
        const socl_vertex *vertex = socl_vertex_at(graph, v);
        tile_groups = MAX(tile_groups, last_group(vertex) - first_group(vertex) + 1);
    }
    if (tile_groups == 1)
        g_string_append(out, "  label=\"Nodes are work-groups");
    else
        g_string_append_printf(out, "  label=\"Nodes are tiles of up to %" PRIu64 " work-groups",
                               tile_groups);
    if (omitted != 0)
        g_string_append_printf(out, "; the last %" PRIu64 " commands are left out", omitted);
    g_string_append(out, "\";\n");
}

/* The legend is the label of a cluster around everything, so that every node is a command's. */
void socl_digraph_print(const socl_digraph *graph, uint64_t omitted, GString *out)
{
    g_string_append(out, "digraph lldg {\n");
    print_title(graph, omitted, out);
    g_string_append_printf(
        out,
        "  fontname=\"sans-serif\"; fontsize=11; nodesep=0.15; ranksep=0.25; pad=0.15;\n"
        "  node [shape=box, style=\"filled,rounded\", color=\"#606060\", height=0.35,\n"
        "        margin=\"0.08,0.03\", fontname=\"sans-serif\", fontsize=10];\n"
        "  edge [color=\"%s\", arrowsize=0.6, fontname=\"sans-serif\", fontsize=9];\n"
        "  subgraph cluster_commands {\n"
        "  peripheries=0;\n",
        hazards[SOCL_READ_AFTER_WRITE].colour);
    print_legend(graph, out);
    /* Graphviz 2.42 fills a cluster from the right. */
    for (guint v = graph->vertices->len; v-- > 0;)
        print_vertex(socl_vertex_at(graph, v), out);
    print_frames(graph, out);
    g_string_append(out, "  }\n");
    print_arcs(graph, out);
    g_string_append(out, "}\n");
}
