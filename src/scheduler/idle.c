/* What idle threads do, and who wakes them.
 *
 * Waking a thread costs more than a small launch. So while the application is submitting, an idle
 * worker naps and looks for work by itself, and only a backlog that is worth it wakes one. Once
 * submissions have ceased, all sleep.
 *
 * If there are as many clusters as processors, each stands for one. A worker then rests on its own
 * processor, because the system likes to wake a thread on the waker's, and leave it there for
 * milliseconds. While it works, it may go anywhere. */
#include "scheduler/crew_state.h"
#include "scheduler/thread.h"
#include "util/clock.h"
#include "util/log.h"

#include <sched.h>

enum {
    WORTH_WAKING_NS = 25000, /* of backlog, for a thread that sleeps */
    WORTH_CALLING_NS = 4000, /* for one that spins */
    /* For so long after a submission, unless the application waits, its tiny tasks are left to it,
     * and a cluster is kept for it. */
    BATCHING_NS = 40000,
    RESERVED_NS = 400000,
    /* A device that queues waits this long for more, so that runs repeat exactly. */
    GATHERING_NS = 1000000000,
    SPIN_NS = 60000,
    SPIN_BEHIND_NS = 500000, /* while another cluster is likely to make work ready */
    NAP_US = 200,
    NAPPING_NS = 5000000, /* after the last submission */
};

uint32_t socl_local_cluster(const socl_crew *crew, uint32_t otherwise)
{
    guint processor = (guint)socl_current_processor();
    return processor < crew->cluster_of->len ? g_array_index(crew->cluster_of, uint32_t, processor)
                                             : otherwise;
}

static gboolean start_worker(socl_worker *self)
{
    g_autoptr(GError) error = NULL;
    if (socl_start_thread("streamocl", self->crew->processors, socl_work, self, &error))
        return TRUE;
    self->state = WORKER_FAILED;
    socl_log(SOCL_LOG_WARNING, "going on with a worker less: %s", error->message);
    return FALSE;
}

/* A resting worker, if possible one whose processor is free; or NULL. Any other would take turns
 * with the thread that is there, so it is left asleep if a worker is on its way already. */
static socl_worker *choose_sleeper(socl_crew *crew)
{
    uint32_t own = socl_local_cluster(crew, UINT32_MAX);
    socl_worker *best = NULL;
    int best_rank = -1;
    gboolean coming = FALSE;
    for (uint32_t w = 0; w < crew->graph->machine->clusters && best_rank < 2; w++) {
        socl_worker *self = &crew->workers[w];
        int rank = self->processor >= 0 && crew->taken[w] ? 0 : w == own ? 1 : 2;
        coming |= self->state == WORKER_AWAKE && !self->busy;
        if (self->state != WORKER_AWAKE && self->state != WORKER_FAILED && rank > best_rank) {
            best = self;
            best_rank = rank;
        }
    }
    if (best_rank < 2 && coming)
        return NULL;
    return best;
}

static void wake_one(socl_crew *crew)
{
    socl_worker *self = choose_sleeper(crew);
    if (self == NULL || (self->state == WORKER_UNBORN && !start_worker(self)))
        return;
    crew->napping -= self->state == WORKER_NAPPING;
    crew->roused++;
    self->state = WORKER_AWAKE;
    self->roused = TRUE;
    g_cond_signal(&self->wake);
}

static gboolean has_submitted(const socl_crew *crew, uint64_t now, uint64_t within_ns)
{
    return crew->submitting && now < crew->submitted_ns + within_ns;
}

/* The last free cluster is kept for an application that is still submitting: its thread needs the
 * processor, and will most likely help when it is done. */
static uint32_t clusters_for_workers(const socl_crew *crew, uint64_t now)
{
    gboolean reserved =
        crew->graph->machine->clusters > 1 && crew->free_clusters > 0 &&
        (crew->helping != 0 ? crew->helpers_running == 0 : has_submitted(crew, now, RESERVED_NS));
    return crew->free_clusters - reserved;
}

gboolean socl_worker_may_start(const socl_crew *crew, uint64_t now)
{
    return clusters_for_workers(crew, now) != 0;
}

gboolean socl_work_is_due(const socl_crew *crew, uint64_t now)
{
    if (crew->graph->machine->queues)
        return !has_submitted(crew, now, GATHERING_NS);
    /* Chasing the application through tiny tasks would only slow it down. */
    return !has_submitted(crew, now, BATCHING_NS) || crew->graph->backlog_ns >= WORTH_CALLING_NS;
}

gboolean socl_expects_more(const socl_crew *crew, uint64_t now)
{
    return has_submitted(crew, now, RESERVED_NS);
}

gboolean socl_is_crowded(const socl_crew *crew, uint64_t now)
{
    return crew->free_clusters == 1 && has_submitted(crew, now, NAPPING_NS);
}

void socl_call_spinners(socl_crew *crew)
{
    atomic_fetch_add_explicit(&crew->calls, 1, memory_order_relaxed);
}

void socl_rouse(socl_crew *crew, uint64_t now)
{
    uint64_t backlog = crew->graph->backlog_ns;
    if (crew->free_clusters == 0 || crew->stopped)
        return;
    if (crew->graph->machine->queues && crew->submitting)
        backlog = 0;
    if (crew->spinning != 0 && (backlog >= WORTH_CALLING_NS || crew->helping != 0))
        socl_call_spinners(crew);
    /* Two at a time, so that many workers wake as a tree. */
    for (int i = 0; i < 2 && backlog >= WORTH_WAKING_NS; i++)
        if (crew->spinning + crew->roused < clusters_for_workers(crew, now))
            wake_one(crew);
    if (crew->spinning + crew->roused + crew->napping == 0)
        wake_one(crew);
}

void socl_crew_submitted(socl_crew *crew, uint64_t now)
{
    crew->submitted_ns = now;
    crew->submitting = TRUE;
    socl_rouse(crew, now);
}

void socl_crew_nudge(socl_crew *crew)
{
    if (crew->graph->pending == 0)
        return;
    socl_crew_lock(crew);
    crew->submitting = FALSE;
    if (crew->running == 0 && crew->roused == 0 && !crew->stopped) {
        if (crew->spinning != 0)
            socl_call_spinners(crew);
        else
            wake_one(crew);
    }
    socl_crew_unlock(crew);
}

gboolean socl_spin(socl_crew *crew, gboolean (*satisfied)(void *data), void *data)
{
    enum { POLLS = 32, YIELD_AFTER_NS = 5000 };
    uint64_t limit = crew->running != 0 ? SPIN_BEHIND_NS : SPIN_NS;
    unsigned calls = atomic_load_explicit(&crew->calls, memory_order_relaxed);
    crew->spinning++;
    socl_crew_unlock(crew);
    gboolean called = FALSE;
    for (uint64_t start = socl_now_ns(), spent = 0; !called && spent < limit;) {
        for (int i = 0; i < POLLS && !called; i++) {
            socl_relax();
            called = atomic_load_explicit(&crew->calls, memory_order_relaxed) != calls ||
                     (satisfied != NULL && satisfied(data));
        }
        spent = called ? 0 : socl_now_ns() - start;
        if (spent > YIELD_AFTER_NS)
            sched_yield(); /* there may be more threads than processors */
    }
    socl_crew_lock(crew);
    crew->spinning--;
    return called;
}

void socl_rest(socl_worker *self, uint64_t now)
{
    socl_crew *crew = self->crew;
    if (self->processor >= 0 && !socl_is_tethered()) {
        socl_crew_unlock(crew);
        socl_tether(self->processor);
        socl_crew_lock(crew);
        return;
    }
    gboolean expecting =
        now < crew->submitted_ns + NAPPING_NS || socl_graph_oldest_ready(crew->graph) != NULL;
    if (expecting && crew->napping == 0 && crew->free_clusters != 0) {
        self->state = WORKER_NAPPING;
        crew->napping++;
        g_cond_wait_until(&self->wake, &crew->lock, g_get_monotonic_time() + NAP_US);
        crew->napping -= self->state == WORKER_NAPPING;
        self->state = WORKER_AWAKE;
        return;
    }
    self->state = WORKER_ASLEEP;
    while (self->state == WORKER_ASLEEP)
        g_cond_wait(&self->wake, &crew->lock);
}
