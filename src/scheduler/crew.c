/* One worker for each cluster, and no thread in charge: whoever holds a cluster claims a strand,
 * runs it and records it. A thread of the application that is about to wait takes a cluster too. */
#include "scheduler/crew_state.h"
#include "scheduler/thread.h"
#include "util/clock.h"

#include <sched.h>

socl_crew *socl_crew_new(socl_graph *graph)
{
    socl_crew *crew = g_aligned_alloc0(1, sizeof *crew, _Alignof(socl_crew));
    uint32_t clusters = graph->machine->clusters;
    crew->graph = graph;
    crew->workers = g_new0(socl_worker, clusters);
    crew->taken = g_new0(gboolean, clusters);
    crew->free_clusters = clusters;
    crew->cluster_of = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    const GArray *processors = crew->processors = socl_list_processors();
    for (uint32_t w = 0; w < clusters; w++) {
        int processor = processors->len == clusters ? g_array_index(processors, int, w) : -1;
        crew->workers[w] = (socl_worker){.crew = crew, .cluster = w, .processor = processor};
        if (processor >= 0)
            g_array_index(g_array_set_size(crew->cluster_of, processor + 1), uint32_t, processor) =
                w;
    }
    return crew;
}

void socl_crew_lock(socl_crew *crew)
{
    enum { LOCK_TRIES = 2000 };
    /* It is held for less time than a sleep would take. */
    for (int tries = 0; tries < LOCK_TRIES; tries += 4) {
        if (g_mutex_trylock(&crew->lock))
            return;
        for (int i = 0; i < 4; i++)
            socl_relax();
    }
    g_mutex_lock(&crew->lock);
}

void socl_crew_unlock(socl_crew *crew)
{
    g_mutex_unlock(&crew->lock);
}

static gboolean take_cluster(socl_crew *crew, uint32_t *cluster)
{
    if (crew->free_clusters == 0)
        return FALSE;
    *cluster = socl_local_cluster(crew, *cluster);
    while (crew->taken[*cluster])
        *cluster = (*cluster + 1) % crew->graph->machine->clusters;
    crew->taken[*cluster] = TRUE;
    crew->free_clusters--;
    return TRUE;
}

static void release_cluster(socl_crew *crew, const socl_claimant *claimant)
{
    if (claimant->kernels) {
        crew->taken[claimant->cluster] = FALSE;
        crew->free_clusters++;
    }
}

static void set_starved(socl_graph *graph, gboolean starved)
{
    if (graph->starved != starved) /* running strands poll it */
        graph->starved = starved;
}

/* Call with the lock held. Returns TRUE, with the lock released, if it ran a strand. */
static gboolean run_one(socl_crew *crew, socl_claimant *claimant, socl_strand *strand)
{
    socl_graph *graph = crew->graph;
    claimant->kernels = claimant->kernels && take_cluster(crew, &claimant->cluster);
    if (!socl_strand_claim(strand, graph, claimant)) {
        release_cluster(crew, claimant);
        if (claimant->kernels && crew->running != 0 && socl_graph_oldest_ready(graph) == NULL)
            set_starved(graph, TRUE);
        return FALSE;
    }
    gboolean helper = claimant->waiting && claimant->kernels;
    crew->running++;
    crew->helpers_running += helper;
    gboolean spare = crew->free_clusters != 0 && socl_graph_oldest_ready(graph) != NULL;
    if (spare)
        socl_rouse(crew, socl_now_ns());
    set_starved(graph, !spare && crew->free_clusters != 0 && crew->spinning != 0);
    socl_crew_unlock(crew);

    socl_untether();
    socl_strand_run(strand, graph);

    socl_completion completions[SOCL_MAX_PIECES];
    socl_crew_lock(crew);
    int completed = socl_strand_finish(strand, graph, completions);
    release_cluster(crew, claimant);
    crew->helpers_running -= helper;
    if (--crew->running == 0 && crew->stopped)
        g_cond_broadcast(&crew->quiet);
    socl_crew_unlock(crew);
    socl_complete(completions, completed);
    return TRUE;
}

void *socl_work(void *data)
{
    socl_worker *self = data;
    socl_crew *crew = self->crew;
    socl_strand strand;
    gboolean keen = FALSE; /* it has just worked, or been called, so it spins before it rests */
    socl_crew_lock(crew);
    while (!crew->stopped) {
        crew->roused -= self->roused;
        keen |= self->roused;
        self->roused = FALSE;
        uint64_t now = socl_now_ns();
        gboolean may_start = socl_worker_may_start(crew, now);
        gboolean crowded = socl_is_crowded(crew, now);
        socl_claimant claimant = {.cluster = self->cluster,
                                  .kernels = TRUE,
                                  .early = socl_expects_more(crew, now),
                                  .last = UINT64_MAX};
        self->busy = may_start && socl_work_is_due(crew, now);
        if (self->busy && run_one(crew, &claimant, &strand)) {
            self->cluster = claimant.cluster;
            keen = TRUE;
            if (crowded)
                sched_yield();
            socl_crew_lock(crew);
            continue;
        }
        self->busy = FALSE;
        if (may_start && keen) {
            keen = socl_spin(crew, NULL, NULL);
        } else {
            socl_rest(self, now);
            keen = FALSE;
        }
    }
    socl_crew_unlock(crew);
    return NULL;
}

/* Too large for the stack of an application's thread. */
static socl_strand *own_strand(void)
{
    static GPrivate key = G_PRIVATE_INIT(g_free);
    socl_strand *strand = g_private_get(&key);
    if (strand == NULL)
        g_private_set(&key, strand = g_new(socl_strand, 1));
    return strand;
}

/* An application's thread unlocks, and goes back to its own business. */
static void leave(socl_crew *crew)
{
    if (socl_graph_oldest_ready(crew->graph) != NULL)
        socl_rouse(crew, socl_now_ns());
    socl_crew_unlock(crew);
}

void socl_crew_lend(socl_crew *crew)
{
    socl_claimant claimant = {.kernels = socl_stack_is_roomy(), .last = UINT64_MAX};
    socl_crew_lock(crew);
    if (!crew->stopped && crew->running == 0 && run_one(crew, &claimant, own_strand()))
        socl_crew_lock(crew);
    leave(crew);
}

gboolean socl_crew_help(socl_crew *crew, socl_ticket last, gboolean (*satisfied)(void *data),
                        void *data)
{
    if (satisfied(data))
        return TRUE;
    gboolean roomy = socl_stack_is_roomy();
    socl_strand *strand = own_strand();
    uint32_t cluster = crew->graph->machine->clusters - 1;
    gboolean done = FALSE;
    socl_crew_lock(crew);
    crew->helping += roomy;
    crew->submitting = FALSE;
    while (!crew->stopped && !done) {
        socl_claimant claimant = {
            .cluster = cluster, .kernels = roomy, .waiting = TRUE, .last = last};
        if (run_one(crew, &claimant, strand)) {
            cluster = claimant.cluster;
            done = satisfied(data);
            socl_crew_lock(crew);
            continue;
        }
        /* A cluster that it cannot use is better left to a worker. */
        if (!claimant.kernels || socl_graph_oldest_ready(crew->graph) != NULL ||
            !socl_spin(crew, satisfied, data))
            break;
        socl_crew_unlock(crew);
        done = satisfied(data);
        socl_crew_lock(crew);
    }
    crew->helping -= roomy;
    if (crew->graph->machine->queues && done) {
        crew->submitted_ns = socl_now_ns();
        crew->submitting = TRUE;
    }
    gboolean alive = !crew->stopped;
    leave(crew);
    return alive;
}

void socl_crew_stop(socl_crew *crew)
{
    socl_crew_lock(crew);
    crew->stopped = TRUE;
    socl_call_spinners(crew);
    /* A kernel that never ends must not keep the process from ending. */
    gint64 deadline = g_get_monotonic_time() + (2 * G_TIME_SPAN_SECOND);
    while (crew->running != 0 && g_cond_wait_until(&crew->quiet, &crew->lock, deadline))
        ;
    socl_crew_unlock(crew);
}
