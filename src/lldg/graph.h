/* A device's pending commands, as a graph. A command is *retained* from its submission until it is
 * *issued*. Meanwhile its consumers can arrive, and passes can change what it will do.
 *
 * The edges here join whole commands that share memory; slicing.h refines them. They are found
 * only when somebody asks, so that a run of tiny commands needs none. Not thread-safe. */
#pragma once

#include "lldg/lldg.h"

/* The most commands that are issued, planned and tiled together. */
enum { SOCL_MAX_BATCH = 64 };

/* Of one launch. Any others are not inspected. */
enum { SOCL_MAX_INDEX_BUFFERS = 8 };

/* Its owner provides the memory, and may reuse it after retiring it, but never frees it. */
typedef struct socl_node {
    socl_ticket ticket; /* first, for socl_command_ref; 0 once it has retired */
    struct socl_node *older;
    struct socl_node *newer;
    socl_kernel_work *kernel; /* one of these two is NULL */
    const socl_transfer_work *transfer;
    gboolean issued;
    gboolean dead; /* a pass has found that nothing could tell if it did not run */
    /* Once it has been taken: a bit for each of its first bindings that has been released, and that
     * no command uses which is still retained. */
    uint64_t last_uses;
    /* The versions that it will find in its first inspectable bindings; 0 if it writes them. */
    uint64_t versions[SOCL_MAX_INDEX_BUFFERS];

    gboolean needed;    /* scratch, for socl_graph_take() */
    uint32_t component; /* likewise */
    socl_edges edges;   /* to it */
    socl_accesses accesses;
} socl_node;

typedef struct {
    socl_node *oldest;
    socl_node *newest;
    socl_node *oldest_retained;
    socl_ticket last_ticket;
    socl_ticket last_linked; /* later nodes have no edges yet */
    uint64_t last_version;
    socl_access_table *table;
} socl_graph;

void socl_graph_init(socl_graph *graph);
void socl_node_init(socl_node *node);

/* The node has its work. Resets the versions of what it may write, and notes those of its indices.
 */
socl_ticket socl_graph_add(socl_graph *graph, socl_node *node);

/* NULL if it has retired. */
socl_node *socl_graph_find(const socl_graph *graph, socl_ticket ticket);

/* Issues the oldest retained nodes up to `last`, or only those that `last` needs, and returns how
 * many. Each is in the connected component that starts with nodes[node->component]. */
uint32_t socl_graph_take(socl_graph *graph, socl_ticket last, gboolean only_needed,
                         socl_node *nodes[SOCL_MAX_BATCH]);

/* Issues the oldest retained node, without finding its edges. The caller sees to it that it runs
 * after all before it, and before all after it. */
socl_node *socl_graph_take_oldest(socl_graph *graph);

/* Whether no node before this issued one may still write any of `bytes`. */
gboolean socl_graph_is_settled(const socl_node *node, socl_interval bytes);

/* Removes an issued node, once it and all that it has an edge from have finished. */
void socl_graph_retire(socl_graph *graph, socl_node *node);

/* Points `*bindings` to the memory that a node touches, maybe in `room`, and returns how many. */
uint32_t socl_node_bindings(const socl_node *node, socl_binding room[2],
                            const socl_binding **bindings);

gboolean socl_node_is_serial(const socl_node *node);

/* Appends the access that orders a command of normal mode behind the one before, if this is one. */
void socl_add_serial_access(const socl_node *node, const socl_sweep *sweep,
                            socl_accesses *accesses);
