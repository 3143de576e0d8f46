/* A stand-in for the scheduler's threads that simulates any number of clusters on one core.
 *
 * The real scheduler makes every decision, and every tile really runs. Each cluster is a coroutine
 * with a virtual clock, which advances by the tile times of a real run. Claims and finishes take as
 * long as they do here, and queue for one lock. Strands never cruise, and docs/performance.md lists
 * what else is left out.
 *
 * Work runs when the application waits. Each wait prints a line on standard error. */
#include "scheduler/crew.h"

#include "times.h"
#include "util/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <ucontext.h>

enum {
    STACK_BYTES = 2 << 20,
    LEAD_NS = 5000, /* how far a cluster may run ahead of the others */
};

typedef enum { IDLE, CALLED, RUNNING, ENDED } cluster_state;

typedef struct {
    cluster_state state;
    uint64_t clock;
    uint64_t pause_at;
    ucontext_t context;
    void *stack;
    socl_strand strand;
} simulated_cluster;

struct socl_crew {
    socl_graph *graph;
    GRecMutex lock; /* completions may submit */
    simulated_cluster *clusters;
    ucontext_t context;
    uint64_t unlocked_at;
    uint64_t locked_ns;
    uint64_t busy_ns;
    uint64_t reported_launches;
};

/* What this thread is simulating, while it is inside a strand. */
static _Thread_local socl_crew *current_crew;
static _Thread_local simulated_cluster *current;

/* ---- Inside a strand. The linker diverts three of the scheduler's calls here. ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(socl_run_box) __real_socl_run_box, __wrap_socl_run_box;
__typeof__(socl_cruise) __wrap_socl_cruise;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (current == NULL)
        return __real_clock_gettime(clock, now);
    *now = (struct timespec){(time_t)(current->clock / 1000000000),
                             (long)(current->clock % 1000000000)};
    return 0;
}

void __wrap_socl_run_box(const socl_strand *strand, const socl_machine *machine, socl_piece *piece,
                         const streamocl_box *tile)
{
    __real_socl_run_box(strand, machine, piece, tile);
    uint64_t items = 1;
    for (int d = 0; d < 3; d++)
        items *= tile->end[d] - tile->begin[d];
    uint64_t ns = replay_time(piece->task->spec.name, strand->cluster, items);
    current->clock += ns;
    current_crew->busy_ns += ns;
    if (current->clock >= current->pause_at)
        swapcontext(&current->context, &current_crew->context);
}

/* A cruise would run the same tiles, but past the clock. The recorded run has none either. */
void __wrap_socl_cruise(G_GNUC_UNUSED socl_strand *strand,
                        G_GNUC_UNUSED const socl_machine *machine, G_GNUC_UNUSED int64_t rounds,
                        G_GNUC_UNUSED const atomic_bool *stop)
{
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static void run_strand(void)
{
    socl_strand_run(&current->strand, current_crew->graph);
    current->state = ENDED;
}

/* ---- Between strands ---- */

static void start(socl_crew *crew, simulated_cluster *cluster)
{
    getcontext(&cluster->context);
    cluster->context.uc_stack = (stack_t){.ss_sp = cluster->stack, .ss_size = STACK_BYTES};
    cluster->context.uc_link = &crew->context;
    makecontext(&cluster->context, run_strand, 0);
    cluster->state = RUNNING;
}

static void resume(socl_crew *crew, simulated_cluster *cluster)
{
    current_crew = crew;
    current = cluster;
    cluster->pause_at = cluster->clock + LEAD_NS;
    swapcontext(&crew->context, &cluster->context);
    current = NULL;
}

static simulated_cluster *find_idle(const socl_crew *crew)
{
    for (uint32_t c = 0; c < crew->graph->machine->clusters; c++)
        if (crew->clusters[c].state == IDLE)
            return &crew->clusters[c];
    return NULL;
}

/* On a core of its own, a cluster's strand would be in its cache. */
static void warm(socl_strand *strand)
{
    for (size_t at = 0; at < sizeof *strand; at += 64)
        ((volatile char *)strand)[at] += 0;
    atomic_thread_fence(memory_order_seq_cst);
}

/* Finishes the cluster's strand, if it has one, and claims the next. */
static void take_lock(socl_crew *crew, simulated_cluster *cluster)
{
    socl_graph *graph = crew->graph;
    socl_claimant claimant = {
        .cluster = (uint32_t)(cluster - crew->clusters), .kernels = TRUE, .last = UINT64_MAX};
    simulated_cluster *idle = find_idle(crew);
    socl_completion completions[SOCL_MAX_PIECES];
    warm(&cluster->strand);

    uint64_t start_ns = socl_now_ns();
    int completed =
        cluster->state == ENDED ? socl_strand_finish(&cluster->strand, graph, completions) : 0;
    gboolean claimed = socl_strand_claim(&cluster->strand, graph, &claimant);
    gboolean spare = claimed && idle != NULL && socl_graph_oldest_ready(graph) != NULL;
    graph->starved = !claimed || (idle != NULL && !spare);
    uint64_t ns = socl_now_ns() - start_ns;

    crew->locked_ns += ns;
    cluster->clock = crew->unlocked_at = MAX(cluster->clock, crew->unlocked_at) + ns;
    cluster->state = IDLE;
    if (claimed)
        start(crew, cluster);
    if (spare) {
        idle->state = CALLED;
        idle->clock = crew->unlocked_at;
    }
    socl_complete(completions, completed);
}

static uint64_t due_at(const socl_crew *crew, const simulated_cluster *cluster)
{
    return cluster->state == RUNNING ? cluster->clock : MAX(cluster->clock, crew->unlocked_at);
}

/* NULL if all are idle. The lock goes to whoever has waited longest. */
static simulated_cluster *find_next(const socl_crew *crew)
{
    simulated_cluster *next = NULL;
    for (uint32_t c = 0; c < crew->graph->machine->clusters; c++) {
        simulated_cluster *cluster = &crew->clusters[c];
        if (cluster->state != IDLE &&
            (next == NULL || due_at(crew, cluster) < due_at(crew, next) ||
             (due_at(crew, cluster) == due_at(crew, next) && cluster->clock < next->clock)))
            next = cluster;
    }
    return next;
}

/* ---- The crew's interface ---- */

socl_crew *socl_crew_new(socl_graph *graph)
{
    socl_crew *crew = g_new0(socl_crew, 1);
    crew->graph = graph;
    crew->clusters = g_new0(simulated_cluster, graph->machine->clusters);
    for (uint32_t c = 0; c < graph->machine->clusters; c++)
        crew->clusters[c].stack = g_malloc(STACK_BYTES);
    return crew;
}

void socl_crew_lock(socl_crew *crew)
{
    g_rec_mutex_lock(&crew->lock);
}

void socl_crew_unlock(socl_crew *crew)
{
    g_rec_mutex_unlock(&crew->lock);
}

void socl_crew_submitted(G_GNUC_UNUSED socl_crew *crew, G_GNUC_UNUSED uint64_t now) {}

void socl_crew_lend(G_GNUC_UNUSED socl_crew *crew) {}

void socl_crew_stop(G_GNUC_UNUSED socl_crew *crew) {}

void socl_crew_nudge(socl_crew *crew)
{
    socl_crew_lock(crew);
    crew->unlocked_at = crew->locked_ns = crew->busy_ns = crew->clusters[0].clock = 0;
    crew->clusters[0].state = CALLED;
    crew->graph->starved = FALSE;
    for (simulated_cluster *next = find_next(crew); next != NULL; next = find_next(crew)) {
        if (next->state == RUNNING)
            resume(crew, next);
        else
            take_lock(crew, next);
    }

    uint64_t launches = crew->graph->stats.launches;
    if (crew->busy_ns != 0)
        fprintf(stderr,
                "replay launches=%" PRIu64 " busy_ns=%" PRIu64 " locked_ns=%" PRIu64
                " span_ns=%" PRIu64 "\n",
                launches - crew->reported_launches, crew->busy_ns, crew->locked_ns,
                crew->unlocked_at);
    crew->reported_launches = launches;
    socl_crew_unlock(crew);
}

gboolean socl_crew_help(socl_crew *crew, G_GNUC_UNUSED socl_ticket last,
                        G_GNUC_UNUSED gboolean (*satisfied)(void *data), G_GNUC_UNUSED void *data)
{
    socl_crew_nudge(crew);
    return TRUE;
}
