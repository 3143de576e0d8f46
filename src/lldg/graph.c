#include "lldg/graph.h"

#include "lldg/region.h"

void socl_graph_init(socl_graph *graph)
{
    *graph = (socl_graph){.table = socl_access_table_new()};
}

void socl_node_init(socl_node *node)
{
    socl_array_init(&node->edges);
    socl_array_init(&node->accesses);
}

static void note_versions(socl_graph *graph, socl_node *node)
{
    const socl_kernel_work *work = node->kernel;
    uint32_t count = 0;
    for (const socl_binding *binding = work->bindings;
         binding < work->bindings + work->binding_count; binding++) {
        if ((binding->mode & SOCL_WRITE) && binding->version != NULL)
            socl_outdate(binding->version);
        if (!binding->is_inspectable || count == SOCL_MAX_INDEX_BUFFERS)
            continue;
        node->versions[count++] = socl_keeps_version(work, binding->version)
                                      ? socl_name_version(binding->version, &graph->last_version)
                                      : 0;
    }
}

socl_ticket socl_graph_add(socl_graph *graph, socl_node *node)
{
    if (node->kernel != NULL)
        note_versions(graph, node);
    else if (node->transfer->target_version != NULL)
        socl_outdate(node->transfer->target_version);
    node->ticket = ++graph->last_ticket;
    node->issued = node->dead = node->needed = FALSE;
    node->last_uses = 0;
    node->edges.len = node->accesses.len = 0;
    node->older = graph->newest;
    node->newer = NULL;
    *(node->older != NULL ? &node->older->newer : &graph->oldest) = node;
    graph->newest = node;
    if (graph->oldest_retained == NULL)
        graph->oldest_retained = node;
    return node->ticket;
}

socl_node *socl_graph_find(const socl_graph *graph, socl_ticket ticket)
{
    socl_node *node = graph->newest;
    while (node != NULL && node->ticket > ticket)
        node = node->older;
    return node != NULL && node->ticket == ticket ? node : NULL;
}

void socl_graph_retire(socl_graph *graph, socl_node *node)
{
    *(node->older != NULL ? &node->older->newer : &graph->oldest) = node->newer;
    *(node->newer != NULL ? &node->newer->older : &graph->newest) = node->older;
    node->ticket = 0;
}

/* ---- Edges ---- */

uint32_t socl_node_bindings(const socl_node *node, socl_binding room[2],
                            const socl_binding **bindings)
{
    socl_region unused[2];
    *bindings = node->kernel != NULL ? node->kernel->bindings : room;
    return node->kernel != NULL ? node->kernel->binding_count
                                : socl_transfer_regions(node->transfer, unused, room);
}

gboolean socl_node_is_serial(const socl_node *node)
{
    return (node->kernel != NULL ? node->kernel->order : node->transfer->order) ==
           SOCL_ORDER_SERIAL;
}

/* Each command of normal mode counts as writing address 0, where no memory is. */
void socl_add_serial_access(const socl_node *node, const socl_sweep *sweep, socl_accesses *accesses)
{
    static const socl_binding turn = {.mode = SOCL_WRITE, .size = 1};
    if (socl_node_is_serial(node))
        socl_add_binding_accesses(sweep, &turn, 1, accesses);
}

static void find_edges(socl_graph *graph, socl_node *node)
{
    static const socl_sweep whole = {.count = 1};
    socl_binding room[2];
    const socl_binding *bindings;
    uint32_t count = socl_node_bindings(node, room, &bindings);
    socl_add_binding_accesses(&whole, bindings, count, &node->accesses);
    if (node->kernel == NULL)
        socl_add_binding_accesses(&whole, &node->transfer->alias, 1, &node->accesses);
    socl_add_serial_access(node, &whole, &node->accesses);
    socl_access_table_add(graph->table, &node->ticket, &node->accesses, graph->oldest->ticket,
                          &node->edges);
    graph->last_linked = node->ticket;
}

/* A node that has taken the short cut has no accesses to tell by. */
gboolean socl_graph_is_settled(const socl_node *node, socl_interval bytes)
{
    for (node = node->older; node != NULL; node = node->older) {
        const socl_accesses *accesses = &node->accesses;
        if (accesses->len == 0)
            return FALSE;
        for (guint a = 0; a < accesses->len; a++)
            if ((accesses->at[a].mode & SOCL_WRITE) && socl_overlap(accesses->at[a].window, bytes))
                return FALSE;
    }
    return TRUE;
}

/* The producer of an edge, unless it has been issued. */
static socl_node *retained_producer(const socl_edge *edge)
{
    socl_node *producer = socl_command_record(edge->producer);
    return producer != NULL && !producer->issued ? producer : NULL;
}

/* ---- Issuing ---- */

static void mark_needed(socl_graph *graph, socl_node *last)
{
    for (socl_node *node = graph->oldest_retained; node != last->newer; node = node->newer) {
        if (node->ticket > graph->last_linked)
            find_edges(graph, node);
        node->needed = node == last;
    }
    for (socl_node *node = last; node != graph->oldest_retained; node = node->older) {
        for (guint e = 0; node->needed && e < node->edges.len; e++) {
            socl_node *producer = retained_producer(&node->edges.at[e]);
            if (producer != NULL)
                producer->needed = TRUE;
        }
    }
}

/* Puts the last of `count` nodes into one component with its producers, which are among them. */
static void join_components(socl_node *const *nodes, uint32_t count)
{
    socl_node *node = nodes[count - 1];
    node->component = count - 1;
    for (guint e = 0; e < node->edges.len; e++) {
        const socl_node *producer = retained_producer(&node->edges.at[e]);
        if (producer == NULL || producer->component == node->component)
            continue;
        uint32_t kept = MIN(producer->component, node->component);
        uint32_t dropped = MAX(producer->component, node->component);
        for (uint32_t n = dropped; n < count; n++)
            if (nodes[n]->component == dropped)
                nodes[n]->component = kept;
    }
}

static void issue(socl_graph *graph, socl_node *node)
{
    node->issued = TRUE;
    while (graph->oldest_retained != NULL && graph->oldest_retained->issued)
        graph->oldest_retained = graph->oldest_retained->newer;
}

/* The allocations that retained nodes use. */
static GHashTable *list_still_used(const socl_graph *graph)
{
    GHashTable *used = g_hash_table_new(NULL, NULL);
    for (const socl_node *node = graph->oldest_retained; node != NULL; node = node->newer) {
        socl_binding room[2];
        const socl_binding *bindings;
        for (uint32_t b = node->issued ? 0 : socl_node_bindings(node, room, &bindings); b-- > 0;)
            g_hash_table_add(used, (void *)bindings[b].allocation);
    }
    return used;
}

static void find_last_uses(const socl_graph *graph, socl_node *const *nodes, uint32_t count)
{
    g_autoptr(GHashTable) used = NULL;
    for (uint32_t n = 0; n < count; n++) {
        socl_binding room[2];
        const socl_binding *bindings;
        uint32_t binding_count = socl_node_bindings(nodes[n], room, &bindings);
        for (uint32_t b = 0; b < MIN(binding_count, 64); b++) {
            const socl_allocation *allocation = bindings[b].allocation;
            if (allocation == NULL || !allocation->released)
                continue;
            used = used != NULL ? used : list_still_used(graph);
            if (!g_hash_table_contains(used, allocation))
                nodes[n]->last_uses |= UINT64_C(1) << b;
        }
    }
}

uint32_t socl_graph_take(socl_graph *graph, socl_ticket last, gboolean only_needed,
                         socl_node *nodes[SOCL_MAX_BATCH])
{
    if (only_needed) {
        socl_node *wanted = socl_graph_find(graph, last);
        if (wanted == NULL || wanted->issued)
            return 0;
        mark_needed(graph, wanted);
    }
    uint32_t count = 0;
    for (socl_node *node = graph->oldest_retained;
         node != NULL && node->ticket <= last && count < SOCL_MAX_BATCH; node = node->newer) {
        if (node->issued || (only_needed && !node->needed))
            continue;
        if (node->ticket > graph->last_linked)
            find_edges(graph, node);
        nodes[count++] = node;
        join_components(nodes, count);
    }
    for (uint32_t n = 0; n < count; n++)
        issue(graph, nodes[n]);
    find_last_uses(graph, nodes, count);
    return count;
}

socl_node *socl_graph_take_oldest(socl_graph *graph)
{
    socl_node *node = graph->oldest_retained;
    if (node != NULL) {
        graph->last_linked = MAX(graph->last_linked, node->ticket);
        issue(graph, node);
    }
    return node;
}
