#include "scheduler/graph.h"

#include "util/clock.h"

/* For the backlog: what it costs to move a command's records to another core's cache, and what a
 * task counts as at most, or if it has never run. */
#define HAND_OVER_NS 1500.0
#define LONG_NS 1e6

/* Only the lock's holder writes these, so they need no locked instruction. */
#define ADJUST(counter, change)                                                                    \
    atomic_store_explicit(&(counter), (counter) + (change), memory_order_relaxed)

void socl_graph_init(socl_graph *graph, const socl_machine *machine)
{
    *graph = (socl_graph){
        .machine = machine,
        .shadow = socl_shadow_new(),
        .cursors = g_new0(socl_cursor, machine->clusters),
        .samples = g_new0(socl_sample, machine->clusters),
    };
    socl_array_init(&graph->queue);
    socl_array_init(&graph->urgent);
    socl_array_init(&graph->ready);
}

/* ---- The queue of tasks that may have become claimable ---- */

static void queue_push(socl_graph *graph, socl_task *task, socl_interval unsure)
{
    if (task->unclaimed_count == 0)
        return;
    task->unsure = socl_hull(task->unsure, unsure);
    if (task->queued)
        return;
    task->queued = TRUE;
    guint index = graph->queue.len;
    socl_array_resize(&graph->queue, index + 1);
    socl_node_ref *heap = graph->queue.at;
    for (; index > 0 && heap[(index - 1) / 2].ticket > task->node.ticket; index = (index - 1) / 2)
        heap[index] = heap[(index - 1) / 2];
    heap[index] = socl_task_ref(task);
}

static void queue_pop(socl_graph *graph)
{
    socl_node_ref *heap = graph->queue.at;
    guint count = graph->queue.len - 1;
    guint index = 0;
    for (guint child = 1; child < count; index = child, child = (2 * child) + 1) {
        child += child + 1 < count && heap[child + 1].ticket < heap[child].ticket;
        if (heap[count].ticket <= heap[child].ticket)
            break;
        heap[index] = heap[child];
    }
    heap[index] = heap[count];
    graph->queue.len = count;
}

/* ---- Adding tasks ---- */

/* Tasks are reused and never freed, so a stale reference can always be looked at. */
static socl_task *take_spare(socl_graph *graph)
{
    socl_task *task = graph->spare;
    if (task != NULL) {
        graph->spare = task->newer;
        return task;
    }
    task = g_new0(socl_task, 1);
    socl_array_init(&task->envelopes);
    socl_array_init(&task->edges);
    socl_array_init(&task->consumers);
    socl_array_init(&task->unclaimed);
    socl_array_init(&task->unfinished);
    socl_array_init(&task->claimable);
    return task;
}

gboolean socl_graph_ends_in_fence(const socl_graph *graph)
{
    return graph->newest == NULL || graph->newest->node.ticket == graph->fence.ticket;
}

static void find_edges(socl_graph *graph, socl_task *task, const socl_envelopes *envelopes)
{
    uint64_t start = socl_now_ns();
    for (guint e = 0; e < envelopes->len; e++)
        socl_array_append(&task->envelopes, envelopes->at[e]);
    socl_shadow_add(graph->shadow, &task->node, &task->envelopes, graph->oldest->node.ticket,
                    &task->edges);
    graph->stats.planning_ns += socl_now_ns() - start;
}

static void connect(socl_graph *graph, socl_task *task, const socl_envelopes *envelopes)
{
    task->edges.len = 0;
    const socl_task *fence = socl_task_get(graph->fence);
    if (fence != NULL) {
        socl_edge edge = {
            .producer = graph->fence,
            .band = {.producers = socl_task_slices(fence), .consumers = socl_task_slices(task)},
        };
        socl_array_append(&task->edges, edge);
    }
    if (envelopes == NULL)
        graph->fence = socl_task_ref(task);
    else
        find_edges(graph, task, envelopes);

    socl_node_ref self = socl_task_ref(task);
    for (guint e = 0; e < task->edges.len; e++) {
        socl_task *producer = socl_task_get(task->edges.at[e].producer);
        producer->feeds |= !socl_band_is_total(&task->edges.at[e].band);
        socl_task_refs *known = &producer->consumers;
        if (known->len == 0 || known->at[known->len - 1].ticket != self.ticket)
            socl_array_append(known, self);
    }
    if (fence == NULL) /* otherwise the fence queues it */
        queue_push(graph, task, socl_task_slices(task));
}

/* A wait for a small producer or a few slices is worth a mention only if nothing else streams. */
static void find_limit(socl_task *task)
{
    socl_outcome *outcome = &task->outcome;
    outcome->limit = SOCL_LIMIT_NO_PRODUCER;
    for (guint e = 0; e < task->edges.len; e++) {
        const socl_edge *edge = &task->edges.at[e];
        const socl_task *producer = socl_task_get(edge->producer);
        if (producer->spec.limit != SOCL_LIMIT_NONE) {
            if (outcome->limit == SOCL_LIMIT_NO_PRODUCER)
                outcome->limit = SOCL_LIMIT_SMALL_PRODUCER;
        } else if (socl_band_is_total(&edge->band) &&
                   2 * socl_length(edge->band.producers) > producer->spec.sweep.count &&
                   2 * socl_length(edge->band.consumers) > task->spec.sweep.count) {
            outcome->limit = SOCL_LIMIT_WHOLE_PRODUCER;
            outcome->limit_arg = edge->arg;
            return;
        } else {
            outcome->limit = SOCL_LIMIT_NONE;
        }
    }
}

socl_ticket socl_graph_add(socl_graph *graph, const socl_task_spec *spec,
                           const socl_envelopes *envelopes)
{
    socl_task *task = take_spare(graph);
    task->node.ticket = ++graph->last_ticket;
    task->spec = *spec;
    task->unclaimed_count = spec->sweep.count;
    task->wanted = task->unsure = (socl_interval){0, 0};
    task->queued = task->feeds = task->streamed = FALSE;
    task->best_slice_ns = socl_slice_ns(spec);
    task->stalls = 0;
    task->outcome = (socl_outcome){.start_ns = UINT64_MAX};
    task->error = NULL;
    socl_set_reset(&task->unclaimed, socl_task_slices(task));
    socl_set_reset(&task->unfinished, socl_task_slices(task));
    task->consumers.len = task->envelopes.len = task->claimable.len = 0;

    /* Large launches push the spare tasks out of the caches. */
    for (size_t at = 0; spec->slice_bytes > 0 && graph->spare != NULL && at < sizeof *task;
         at += 64)
        __builtin_prefetch((const char *)graph->spare + at, 1);

    task->older = graph->newest;
    task->newer = NULL;
    *(task->older != NULL ? &task->older->newer : &graph->oldest) = task;
    graph->newest = task;
    ADJUST(graph->pending, 1);
    double ns = socl_slice_ns(spec) * (double)spec->sweep.count;
    task->backlog_ns = (uint64_t)(ns > 0 ? CLAMP(ns - HAND_OVER_NS, 0, LONG_NS) : LONG_NS);
    ADJUST(graph->backlog_ns, task->backlog_ns);
    *(spec->launch != NULL ? &graph->stats.launches : &graph->stats.transfers) += 1;

    connect(graph, task, envelopes);
    task->outcome.limit = spec->limit;
    if (spec->limit == SOCL_LIMIT_NONE)
        find_limit(task);
    return task->node.ticket;
}

void socl_graph_hurry(socl_graph *graph, socl_ticket ticket)
{
    /* Rebuilding the list keeps it in order, and keeps what other threads wait for. */
    graph->urgent.len = 0;
    for (socl_task *task = graph->newest; task != NULL; task = task->older) {
        if (task->node.ticket == ticket)
            task->wanted = socl_task_slices(task);
        if (task->spec.ordered && !socl_is_empty(task->wanted))
            task->wanted.begin = 0;
        task->wanted = socl_set_hull(&task->unclaimed, task->wanted);
        if (socl_is_empty(task->wanted))
            continue;
        socl_node_ref ref = socl_task_ref(task);
        socl_array_append(&graph->urgent, ref);
        for (guint e = 0; e < task->edges.len; e++) {
            const socl_edge *edge = &task->edges.at[e];
            socl_task *producer = socl_task_get(edge->producer);
            if (producer != NULL)
                producer->wanted =
                    socl_hull(producer->wanted, socl_band_producers(&edge->band, task->wanted));
        }
    }
}

/* ---- What can run ---- */

static void remove_blocked(socl_slice_set *ready, const socl_band *band, const socl_task *producer,
                           socl_interval claimed)
{
    socl_interval all = {ready->at[0].begin, ready->at[ready->len - 1].end};
    socl_interval needed = socl_band_producers(band, all);
    if (claimed.begin <= needed.begin && needed.end <= claimed.end)
        return;
    const socl_slice_set *unfinished = &producer->unfinished;
    for (guint i = socl_set_find(unfinished, needed.begin);
         i < unfinished->len && unfinished->at[i].begin < needed.end; i++) {
        socl_interval open = socl_intersect(unfinished->at[i], needed);
        if (socl_overlap(open, claimed)) {
            socl_set_remove(ready,
                            socl_band_consumers(band, (socl_interval){open.begin, claimed.begin}));
            open.begin = claimed.end;
        }
        socl_set_remove(ready, socl_band_consumers(band, open));
    }
}

void socl_graph_ready(socl_graph *graph, const socl_task *task, socl_interval within,
                      socl_claimed_fn *claimed, const void *data)
{
    socl_set_select(&graph->ready, &task->unclaimed, within);
    for (guint e = 0; e < task->edges.len && graph->ready.len != 0; e++) {
        const socl_edge *edge = &task->edges.at[e];
        const socl_task *producer = socl_task_get(edge->producer);
        if (producer != NULL)
            remove_blocked(&graph->ready, &edge->band, producer,
                           claimed != NULL ? claimed(data, producer) : (socl_interval){0, 0});
    }
}

/* An ordered task's unclaimed slices are one stretch, which can be claimed only from its front. */
static void find_ready_front(socl_graph *graph, const socl_task *task)
{
    socl_graph_ready(graph, task, socl_task_slices(task), NULL, NULL);
    if (graph->ready.len != 0)
        graph->ready.len = graph->ready.at[0].begin == task->unclaimed.at[0].begin;
}

const socl_slice_set *socl_graph_claimable(socl_graph *graph, socl_task *task)
{
    if (!socl_is_empty(task->unsure)) {
        if (task->spec.ordered)
            find_ready_front(graph, task);
        else
            socl_graph_ready(graph, task, task->unsure, NULL, NULL);
        for (guint i = 0; i < graph->ready.len; i++)
            socl_set_add(&task->claimable, graph->ready.at[i]);
        task->unsure = (socl_interval){0, 0};
    }
    return &task->claimable;
}

socl_task *socl_graph_oldest_ready(socl_graph *graph)
{
    for (; graph->queue.len != 0; queue_pop(graph)) {
        socl_task *task = socl_task_get(graph->queue.at[0]);
        if (task == NULL)
            continue;
        if (socl_graph_claimable(graph, task)->len != 0)
            return task;
        task->queued = FALSE;
    }
    return NULL;
}

/* ---- Progress ---- */

static void retire(socl_graph *graph, socl_task *task)
{
    *(task->older != NULL ? &task->older->newer : &graph->oldest) = task->newer;
    *(task->newer != NULL ? &task->newer->older : &graph->newest) = task->older;
    ADJUST(graph->pending, -1);
    ADJUST(graph->backlog_ns, -task->backlog_ns);
    graph->stats.launches_streamed += task->streamed && task->spec.launch != NULL;
    g_free(task->spec.reach);
    task->node.ticket = 0;
    task->newer = graph->spare;
    graph->spare = task;
}

void socl_graph_claim(socl_task *task, socl_interval slices)
{
    socl_set_remove(&task->unclaimed, slices);
    socl_set_remove(&task->claimable, slices);
    task->unclaimed_count -= socl_length(slices);
}

/* The slices of `consumer` that may have waited for these. Looking at all of them again would cost
 * a step for each strand that has cut the task. That is done once the producer has finished, for
 * the sake of slices that only lay between others that waited. */
static socl_interval released_by(const socl_task *producer, socl_interval slices,
                                 const socl_task *consumer)
{
    enum { FEW_STRETCHES = 3, MANY_EDGES = 16 };
    if (producer->unfinished.len == 0 || consumer->unclaimed.len <= FEW_STRETCHES ||
        consumer->edges.len > MANY_EDGES)
        return socl_task_slices(consumer);
    socl_interval released = {0, 0};
    for (guint e = 0; e < consumer->edges.len; e++) {
        const socl_edge *edge = &consumer->edges.at[e];
        if (edge->producer.ticket == producer->node.ticket)
            released = socl_hull(released, socl_band_consumers(&edge->band, slices));
    }
    return released;
}

gboolean socl_graph_finish(socl_graph *graph, socl_task *task, socl_interval slices,
                           socl_completion *completion)
{
    socl_set_remove(&task->unfinished, slices);
    for (guint c = 0; c < task->consumers.len; c++) {
        socl_task *consumer = socl_task_get(task->consumers.at[c]);
        if (consumer != NULL)
            queue_push(graph, consumer, released_by(task, slices, consumer));
    }
    if (task->unfinished.len != 0)
        return FALSE;
    task->outcome.streamed = task->streamed;
    *completion = (socl_completion){task->spec.done, task->spec.data, task->outcome, task->error};
    retire(graph, task);
    return TRUE;
}

void socl_graph_give_back(socl_graph *graph, socl_task *task, socl_interval slices)
{
    socl_set_add(&task->unclaimed, slices);
    task->unclaimed_count += socl_length(slices);
    queue_push(graph, task, slices);
}
