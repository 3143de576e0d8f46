/* Grows a strand from its seed: pushes on into the consumers of what it holds, and pulls in the
 * other producers that those need. */
#include "scheduler/strand.h"

/* A strand's expected time: at most, and up to which it takes on small tasks that do not stream. */
#define STRAND_NS 8e6
#define BATCH_NS 30e3
/* Where a strand closes a gap, its pieces widen, but only until they take this long. */
#define WIDENING_NS 25e3
/* Of a piece that has never been timed. */
#define UNKNOWN_NS 200e3

enum {
    CONSUMER_SCALE =
        4, /* a consumer's piece may outgrow a seed, or the seed would leave it behind */
    WIDENING_SLICES = 8, /* or until they are this wide */
    MAX_PULL_DEPTH = 8,
    MAX_WAITING = 2 * SOCL_MAX_PIECES,
};

typedef struct {
    socl_graph *graph;
    socl_strand *strand;
    const socl_claimant *claimant;
    gboolean urgent; /* the seed is wanted, so what is not has to wait */
    double budget_ns;
    int waiting_count;
    socl_task *waiting[MAX_WAITING]; /* consumers that have not had their chance */
} growth;

static gboolean is_noted(const growth *grow, const socl_task *task)
{
    return task->claim == grow->graph->claims;
}

static void note(const growth *grow, socl_task *task)
{
    task->claim = grow->graph->claims;
    task->settled = FALSE;
    task->piece = -1;
}

static const socl_piece *piece_of(const growth *grow, const socl_task *task)
{
    return task != NULL && is_noted(grow, task) && task->piece >= 0
               ? &grow->strand->pieces[task->piece]
               : NULL;
}

static socl_interval claimed_slices(const void *grow, const socl_task *producer)
{
    const socl_piece *piece = piece_of(grow, producer);
    return piece != NULL ? piece->slices : (socl_interval){0, 0};
}

static gboolean is_full(const growth *grow)
{
    const socl_strand *strand = grow->strand;
    const socl_machine *machine = grow->graph->machine;
    int64_t room =
        strand->count < SOCL_DEEP_ENOUGH ? machine->shared_bytes : machine->cluster_bytes;
    return strand->count == SOCL_MAX_PIECES || strand->expected_ns > grow->budget_ns ||
           strand->front_bytes > (double)room;
}

/* Ties a piece to its producers in the strand. FALSE if there is no room for that. */
static gboolean tie(const growth *grow, socl_piece *piece)
{
    socl_strand *strand = grow->strand;
    const socl_task *task = piece->task;
    double lag = 0;
    for (guint e = 0; e < task->edges.len; e++) {
        const socl_edge *edge = &task->edges.at[e];
        const socl_task *producer = socl_task_get(edge->producer);
        const socl_band *band = &edge->band;
        if (!socl_overlap(claimed_slices(grow, producer), socl_band_producers(band, piece->slices)))
            continue;
        if (piece->first_tie + piece->tie_count == SOCL_MAX_TIES)
            return FALSE;
        strand->ties[piece->first_tie + piece->tie_count++] =
            (socl_tie){.band = band, .producer = producer->piece};
        if (band->c_step != 0)
            lag = MAX(lag, (double)(band->high - band->low) / (double)(2 * ABS(band->c_step)));
    }
    strand->tie_count += piece->tie_count;
    strand->front_bytes += lag * task->spec.slice_bytes;
    return TRUE;
}

static void add_piece(growth *grow, socl_task *task, socl_interval slices)
{
    socl_strand *strand = grow->strand;
    socl_piece *piece = &strand->pieces[strand->count];
    *piece = (socl_piece){.task = task, .slices = slices, .first_tie = strand->tie_count};
    if (strand->count != 0 && !tie(grow, piece))
        return;
    task->piece = strand->count++;
    socl_graph_claim(task, slices);
    double ns = socl_slice_ns(&task->spec);
    strand->expected_ns += ns > 0 ? ns * (double)socl_length(slices) : UNKNOWN_NS;

    for (guint c = 0; c < task->consumers.len && grow->waiting_count < MAX_WAITING; c++) {
        socl_task *consumer = socl_task_get(task->consumers.at[c]);
        if (consumer != NULL && !is_noted(grow, consumer)) {
            note(grow, consumer);
            grow->waiting[grow->waiting_count++] = consumer;
        }
    }
}

static gboolean may_take(const growth *grow, const socl_task *task)
{
    /* The host could run a transfer only after draining the device. */
    if (grow->graph->machine->queues &&
        (task->spec.launch == NULL) != (grow->strand->pieces[0].task->spec.launch == NULL))
        return FALSE;
    return task->unclaimed_count != 0 && !task->spec.ordered &&
           task->node.ticket <= grow->claimant->last &&
           (grow->claimant->kernels || task->spec.launch == NULL) &&
           !(grow->urgent && socl_is_empty(task->wanted));
}

static void take(growth *grow, socl_task *task, socl_interval target, int64_t slack);

/* Takes those producers of `target` that the strand has not met, if it needs little of them. */
static void pull(growth *grow, const socl_task *task, socl_interval target, int depth)
{
    for (guint e = 0; e < task->edges.len && depth < MAX_PULL_DEPTH && !is_full(grow); e++) {
        const socl_edge *edge = &task->edges.at[e];
        socl_task *producer = socl_task_get(edge->producer);
        if (producer == NULL || socl_band_is_total(&edge->band) ||
            (is_noted(grow, producer) && producer->settled))
            continue;
        socl_interval needed =
            socl_set_hull(&producer->unclaimed, socl_band_producers(&edge->band, target));
        if (socl_is_empty(needed) || !may_take(grow, producer) ||
            socl_length(needed) > socl_piece_limit(grow->graph->machine, producer, CONSUMER_SCALE))
            continue;
        note(grow, producer);
        producer->settled = TRUE;
        pull(grow, producer, needed, depth + 1);
        take(grow, producer, needed, 0);
    }
}

/* How many slices `task` needs to keep up with its producers in the strand. */
static int64_t in_step(const growth *grow, const socl_task *task)
{
    double ns = socl_slice_ns(&task->spec);
    double slices = 0;
    for (guint e = 0; e < task->edges.len && ns > 0; e++) {
        const socl_edge *edge = &task->edges.at[e];
        double produced = (double)socl_length(claimed_slices(grow, socl_task_get(edge->producer)));
        if (edge->band.c_step != 0)
            slices =
                MAX(slices, ABS(produced * (double)edge->band.p_step / (double)edge->band.c_step));
    }
    if (slices == 0)
        return task->spec.sweep.count;
    double widest_ns = MAX(WIDENING_NS, grow->graph->machine->ample_ns);
    return (int64_t)CLAMP(MAX(slices, widest_ns / ns) + 0.99, WIDENING_SLICES, 0x1p50);
}

/* Adds the ready stretch of `task` that covers most of `target`, and up to `slack` slices on each
 * side of it that earlier strands left behind. */
static void take(growth *grow, socl_task *task, socl_interval target, int64_t slack)
{
    if (is_full(grow))
        return;
    socl_graph *graph = grow->graph;
    socl_graph_ready(graph, task, (socl_interval){target.begin - slack, target.end + slack},
                     claimed_slices, grow);
    socl_interval best = {0, 0};
    for (guint i = 0; i < graph->ready.len; i++) {
        socl_interval stretch = graph->ready.at[i];
        if (socl_length(socl_intersect(stretch, target)) >
            socl_length(socl_intersect(best, target)))
            best = stretch;
    }
    if (socl_is_empty(best))
        return;
    best.end = MIN(best.end, MAX(best.begin, target.begin) + in_step(grow, task));
    best.end = MIN(best.end, best.begin + socl_piece_limit(graph->machine, task, CONSUMER_SCALE));
    add_piece(grow, task, best);
}

/* The slices of `task` that consume what the strand holds. A task that needs all of a producer is
 * followed only to save a trip to the lock, or a drain, which would empty the device's chip. */
static socl_interval image_in(const growth *grow, const socl_task *task)
{
    const socl_machine *machine = grow->graph->machine;
    double ns = socl_slice_ns(&task->spec) * (double)task->spec.sweep.count;
    gboolean batched = machine->queues
                           ? task->spec.limit != SOCL_LIMIT_SERIAL
                           : ns > 0 && (ns <= machine->small_ns || machine->clusters == 1) &&
                                 grow->strand->expected_ns + ns < BATCH_NS;
    socl_interval image = {0, 0};
    for (guint e = 0; e < task->edges.len; e++) {
        const socl_edge *edge = &task->edges.at[e];
        const socl_piece *piece = piece_of(grow, socl_task_get(edge->producer));
        if (piece != NULL && (batched || !socl_band_is_total(&edge->band)))
            image = socl_hull(image, socl_band_consumers(&edge->band, piece->slices));
    }
    return socl_set_hull(&task->unclaimed, image);
}

static socl_task *next_waiting(growth *grow)
{
    int oldest = 0;
    for (int w = 1; w < grow->waiting_count; w++)
        if (grow->waiting[w]->node.ticket < grow->waiting[oldest]->node.ticket)
            oldest = w;
    socl_task *task = grow->waiting[oldest];
    grow->waiting[oldest] = grow->waiting[--grow->waiting_count];
    return task;
}

static void push(growth *grow)
{
    while (grow->waiting_count != 0 && !is_full(grow)) {
        socl_task *task = next_waiting(grow);
        if (task->settled)
            continue;
        task->settled = TRUE;
        socl_interval image = may_take(grow, task) ? image_in(grow, task) : (socl_interval){0, 0};
        if (socl_is_empty(image))
            continue;
        pull(grow, task, image, 0);
        take(grow, task, image, socl_length(image) / 2);
    }
}

gboolean socl_strand_claim(socl_strand *strand, socl_graph *graph, const socl_claimant *claimant)
{
    socl_interval slices;
    socl_task *seed = socl_seed(graph, claimant, &slices);
    if (seed == NULL)
        return FALSE;

    strand->cluster = claimant->cluster;
    strand->has_cluster = claimant->kernels;
    strand->count = strand->tie_count = 0;
    strand->expected_ns = strand->front_bytes = 0;
    growth grow;
    grow.graph = graph;
    grow.strand = strand;
    grow.claimant = claimant;
    grow.urgent = socl_overlap(seed->wanted, slices);
    grow.budget_ns = graph->starved ? 2 * graph->machine->quantum_ns : STRAND_NS;
    if (graph->machine->queues)
        grow.budget_ns = G_MAXDOUBLE;
    grow.waiting_count = 0;
    graph->claims++;
    note(&grow, seed);
    seed->settled = TRUE;
    add_piece(&grow, seed, slices);
    if (!seed->spec.ordered)
        push(&grow);
    graph->cursors[claimant->cluster].deep = is_full(&grow) && !graph->starved;
    socl_plan_rounds(strand, graph);
    return TRUE;
}
