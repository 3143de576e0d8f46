/* Chooses where a strand starts. A cluster goes on where it stopped, so that the halo of its last
 * strand is still in its cache. Clusters enter a task far apart, and pieces shrink towards its end
 * so that all finish together. */
#include "scheduler/strand.h"

/* Short enough to balance the load and to let a waiting thread's work in; long enough that the
 * lock does not matter. */
#define PIECE_NS 400e3

enum {
    LAST_SHARES = 4,    /* pieces shrink once 1 / this of a task is left */
    PROBE_SHARE = 8,    /* an untimed task's pieces are this fraction of a cluster's share */
    BLOCKED_SLICES = 16 /* large slices get cut into columns, which pays only over many of them */
};

static int64_t slices_in(double budget, double per_slice)
{
    return (int64_t)CLAMP(budget / per_slice, 1, 0x1p50);
}

/* The fewest slices that are worth a piece of their own. */
static int64_t piece_floor(const socl_machine *machine, const socl_task *task)
{
    double ns = socl_slice_ns(&task->spec);
    int64_t run = MIN(task->spec.least_slices, task->spec.sweep.count / (2L * machine->clusters));
    return MAX(ns > 0 ? slices_in(machine->least_ns, ns) : 1, run);
}

int64_t socl_piece_limit(const socl_machine *machine, const socl_task *task, int scale)
{
    const socl_task_spec *spec = &task->spec;
    double ns = socl_slice_ns(spec);
    if (machine->queues || (ns > 0 && ns * (double)spec->sweep.count <= machine->small_ns))
        return spec->sweep.count;

    int64_t share = socl_ceil_div(spec->sweep.count, machine->clusters);
    int64_t limit =
        ns > 0 ? slices_in(PIECE_NS * scale, ns) : socl_ceil_div(share * scale, PROBE_SHARE);
    /* Bytes matter only within a chain. Alone, longer pieces keep the prefetchers going. */
    gboolean chained = scale > 1 || task->feeds || machine->fixed_tiles;
    if (spec->slice_bytes > 0 && chained) {
        int64_t fitting = slices_in((double)machine->piece_bytes, spec->slice_bytes);
        if (ns > 0)
            fitting = MAX(fitting, slices_in(machine->ample_ns, ns));
        limit = MIN(limit, MAX(fitting, spec->sweep.axis > 0 ? BLOCKED_SLICES : 1) * scale);
    }
    return MAX(MIN(limit, share), piece_floor(machine, task));
}

static gboolean is_being_swept(const socl_graph *graph, const socl_task *task, int64_t slice)
{
    for (uint32_t c = 0; c < graph->machine->clusters; c++)
        if (graph->cursors[c].task.ticket == task->node.ticket && graph->cursors[c].slice == slice)
            return TRUE;
    return FALSE;
}

/* The stretch of graph->ready that a cluster should sweep. */
static socl_interval choose_stretch(const socl_graph *graph, const socl_task *task,
                                    uint32_t cluster)
{
    const socl_cursor *cursor = &graph->cursors[cluster];
    gboolean resuming = cursor->task.ticket == task->node.ticket;
    int64_t least = piece_floor(graph->machine, task);
    /* The same cluster gets the same part of each launch, and may find it in its cache. */
    int64_t home = task->spec.sweep.count * cluster / graph->machine->clusters;
    socl_interval longest = {0, 0};
    for (guint i = 0; i < graph->ready.len; i++) {
        socl_interval stretch = graph->ready.at[i];
        if (resuming ? stretch.begin == cursor->slice
                     : stretch.begin <= home && home < stretch.end) {
            if (!resuming && home - stretch.begin >= least && stretch.end - home >= least)
                stretch.begin = home;
            return stretch;
        }
        if (socl_length(stretch) > socl_length(longest))
            longest = stretch;
    }
    if (socl_length(longest) >= 2 * least && is_being_swept(graph, task, longest.begin))
        longest.begin += socl_length(longest) / 2;
    return longest;
}

/* A fraction of what is left, so that all clusters finish together. */
static int64_t fair_size(const socl_graph *graph, const socl_task *task, const socl_cursor *cursor)
{
    int64_t clusters = graph->machine->clusters;
    int64_t count = task->spec.sweep.count;
    gboolean resuming = cursor->task.ticket == task->node.ticket;
    if (clusters == 1 || (resuming && cursor->deep))
        return count;
    if (resuming)
        return socl_ceil_div(task->unclaimed_count, 2 * clusters);
    /* A strand narrows as it deepens, and leaves work on both sides for the balance. */
    int64_t share = socl_ceil_div(count, task->feeds ? clusters : 2 * clusters);
    /* The last of a task holds up all that follows, so it goes to several clusters. */
    return MIN(share, socl_ceil_div(LAST_SHARES * task->unclaimed_count, clusters));
}

/* What runs before its consumers have been submitted has to be fetched again for them. */
static int64_t early_size(const socl_graph *graph, const socl_task *task)
{
    double ns = socl_slice_ns(&task->spec);
    gboolean shallow = graph->last_ticket - task->node.ticket < SOCL_DEEP_ENOUGH;
    return shallow && ns > 0 && task->spec.slice_bytes > 0 && !graph->machine->fixed_tiles
               ? slices_in(graph->machine->quantum_ns, ns)
               : task->spec.sweep.count;
}

static socl_interval choose_piece(socl_graph *graph, socl_task *task, const socl_claimant *claimant)
{
    int64_t least = piece_floor(graph->machine, task);
    if (task->spec.sweep.count <= least)
        return graph->ready.at[0];
    if (task->spec.ordered) {
        socl_interval front = graph->ready.at[0];
        int64_t size = MAX(socl_ordered_size(graph->machine, task), least);
        return (socl_interval){front.begin, MIN(front.end, front.begin + size)};
    }

    socl_cursor *cursor = &graph->cursors[claimant->cluster];
    socl_interval piece = choose_stretch(graph, task, claimant->cluster);
    int64_t size = MIN(socl_piece_limit(graph->machine, task, 1), fair_size(graph, task, cursor));
    if (claimant->early)
        size = MIN(size, early_size(graph, task));
    size = MAX(size, least);
    if (socl_length(piece) > size + (least / 2))
        piece.end = piece.begin + size;
    if (claimant->kernels)
        *cursor = (socl_cursor){.task = socl_task_ref(task), .slice = piece.end};
    return piece;
}

static gboolean may_take(const socl_claimant *claimant, const socl_task *task)
{
    return task->node.ticket <= claimant->last && (claimant->kernels || task->spec.launch == NULL);
}

/* Leaves them in graph->ready. */
static gboolean has_ready(socl_graph *graph, socl_task *task, socl_interval within)
{
    socl_set_select(&graph->ready, socl_graph_claimable(graph, task), within);
    return graph->ready.len != 0;
}

static socl_task *oldest_urgent(socl_graph *graph, const socl_claimant *claimant)
{
    for (guint u = graph->urgent.len; u-- > 0;) {
        socl_task *task = socl_task_get(graph->urgent.at[u]);
        if (task == NULL || socl_is_empty(socl_set_hull(&task->unfinished, task->wanted))) {
            memmove(&graph->urgent.at[u], &graph->urgent.at[u + 1],
                    (--graph->urgent.len - u) * sizeof(socl_node_ref));
        } else if (may_take(claimant, task) && has_ready(graph, task, task->wanted)) {
            return task;
        }
    }
    return NULL;
}

static socl_task *resumed_task(socl_graph *graph, const socl_claimant *claimant)
{
    const socl_cursor *cursor = &graph->cursors[claimant->cluster];
    socl_task *task = socl_task_get(cursor->task);
    if (task == NULL || !may_take(claimant, task))
        return NULL;
    const socl_slice_set *claimable = socl_graph_claimable(graph, task);
    guint next = socl_set_find(claimable, cursor->slice);
    if (next == claimable->len || claimable->at[next].begin > cursor->slice)
        return NULL;
    socl_set_reset(&graph->ready, (socl_interval){cursor->slice, claimable->at[next].end});
    return task;
}

static socl_task *oldest_task(socl_graph *graph)
{
    socl_task *task = socl_graph_oldest_ready(graph);
    return task != NULL && has_ready(graph, task, socl_task_slices(task)) ? task : NULL;
}

socl_task *socl_seed(socl_graph *graph, const socl_claimant *claimant, socl_interval *slices)
{
    if (graph->machine->queues && !claimant->kernels)
        return NULL;
    socl_task *task = oldest_urgent(graph, claimant);
    if (task == NULL && claimant->waiting && graph->urgent.len != 0)
        return NULL;
    if (task == NULL)
        task = resumed_task(graph, claimant);
    if (task == NULL)
        task = oldest_task(graph);
    if (task == NULL || !may_take(claimant, task))
        return NULL;
    *slices = choose_piece(graph, task, claimant);
    return task;
}
