/* Waking a thread costs more than a small launch. So while the application is submitting, one idle
 * worker *watches*: it sleeps only briefly, and looks for work by itself. The others sleep until
 * they are called.
 *
 * A worker stays in its cache domain. It sleeps on its own processor, because the system likes to
 * wake a thread on the waker's, and to leave it there for milliseconds. */
#include "scheduler/host/thread_pool.h"

#include "scheduler/thread.h"
#include "scheduler/tuning.h"
#include "util/clock.h"
#include "util/log.h"

#include <stdatomic.h>

typedef enum { UNBORN, ASLEEP, AWAKE, FAILED } worker_state;

typedef struct {
    _Alignas(64) atomic_bool taken; /* its cluster */
    _Atomic worker_state state;     /* whoever makes it AWAKE counts it as looking */
    GMutex lock;
    GCond wake;
    socl_thread_pool *pool;
} worker;

struct socl_thread_pool {
    const streamocl_cluster_info *clusters;
    uint32_t count;
    socl_worker_hooks hooks;
    socl_affinity processors;
    GArray *cluster_of; /* of uint32_t, by processor: one more than its cluster, or 0 */
    worker *workers;
    atomic_uint submitter; /* the cluster to reserve */
    atomic_bool stopped;
    _Alignas(64) atomic_uint looking; /* workers that are awake, and are not working */
    atomic_uint sleepers;
    atomic_bool watched;
};

static uint32_t cluster_of(const worker *self)
{
    return (uint32_t)(self - self->pool->workers);
}

static uint32_t local_cluster(const socl_thread_pool *pool)
{
    guint processor = (guint)socl_current_processor();
    uint32_t known = processor < pool->cluster_of->len
                         ? g_array_index(pool->cluster_of, uint32_t, processor)
                         : 0;
    return (known != 0 ? known : pool->count) - 1;
}

static gboolean may_work(const worker *self, const socl_outlook *outlook)
{
    const socl_thread_pool *pool = self->pool;
    return !self->taken &&
           !(outlook->reserved && pool->count > 1 && cluster_of(self) == pool->submitter);
}

static gboolean take(worker *self)
{
    return !self->taken && !atomic_exchange(&self->taken, TRUE);
}

uint64_t socl_spin(uint64_t since)
{
    socl_relax();
    uint64_t now = socl_now_ns();
    if (now - since > SOCL_WORTH_ANALYSING_NS)
        sched_yield(); /* there may be more threads than processors */
    return now;
}

/* ---- Waking ---- */

static void *run_worker(void *data);

static gboolean change_to_awake(worker *self, worker_state from)
{
    if (!atomic_compare_exchange_strong(&self->state, &from, AWAKE))
        return FALSE;
    self->pool->looking++;
    self->pool->sleepers--;
    return TRUE;
}

static socl_affinity domain_of(const worker *self)
{
    const socl_thread_pool *pool = self->pool;
    const streamocl_cluster_info *own = &pool->clusters[cluster_of(self)];
    socl_affinity domain = own->processor >= 0 ? (socl_affinity){0} : pool->processors;
    for (uint32_t c = 0; c < pool->count && own->processor >= 0; c++)
        if (pool->clusters[c].cache_domain == own->cache_domain)
            CPU_SET_S((size_t)pool->clusters[c].processor, sizeof domain, domain.sets);
    return domain;
}

static gboolean start_worker(worker *self)
{
    socl_thread_pool *pool = self->pool;
    socl_affinity domain = domain_of(self);
    g_autoptr(GError) error = NULL;
    if (socl_start_thread(&domain, run_worker, self, &error))
        return TRUE;
    socl_log(SOCL_LOG_WARNING, "going on with a worker less: %s", error->message);
    self->state = FAILED;
    pool->looking--;
    return FALSE;
}

static gboolean wake(worker *self)
{
    worker_state state = self->state;
    if ((state != UNBORN && state != ASLEEP) || !change_to_awake(self, state))
        return FALSE;
    if (state == UNBORN)
        return start_worker(self);
    g_mutex_lock(&self->lock); /* it has either not looked at its state yet, or is waiting */
    g_mutex_unlock(&self->lock);
    g_cond_signal(&self->wake);
    return TRUE;
}

/* Somebody who stops looking or watching then looks at the demand, and somebody who adds to that
 * then looks at these. So work is never left with nobody to find it. */
static gboolean is_attended(const socl_thread_pool *pool)
{
    return pool->watched || pool->looking != 0;
}

void socl_call_workers(socl_thread_pool *pool, uint32_t count)
{
    if (pool->sleepers == 0 || pool->stopped ||
        (count == 0 ? is_attended(pool) : pool->looking >= count))
        return;
    socl_outlook outlook = pool->hooks.look(pool->hooks.data, socl_now_ns());
    uint32_t first = local_cluster(pool) + 1;
    for (uint32_t w = 0, woken = 0; w < pool->count && outlook.demand != SOCL_NO_WORK; w++) {
        worker *self = &pool->workers[(first + w) % pool->count];
        if (woken == SOCL_WAKE_FAN_OUT || (count == 0 ? is_attended(pool) : pool->looking >= count))
            return;
        woken += may_work(self, &outlook) && wake(self);
    }
    worker *reserved = &pool->workers[pool->submitter];
    if (outlook.demand != SOCL_NO_WORK && !is_attended(pool) && !reserved->taken)
        wake(reserved);
}

/* ---- A worker's life ---- */

/* Returns when it is to look again: TRUE if it was called. */
static gboolean rest(worker *self)
{
    socl_thread_pool *pool = self->pool;
    socl_pin(pool->clusters[cluster_of(self)].processor);
    pool->sleepers++;
    self->state = ASLEEP;
    pool->looking--;
    uint64_t now = socl_now_ns();
    socl_outlook outlook = pool->hooks.look(pool->hooks.data, now);
    if (outlook.demand == SOCL_WORK_NOW && may_work(self, &outlook))
        return !change_to_awake(self, ASLEEP);
    gboolean watches = (outlook.demand != SOCL_NO_WORK || outlook.expected) && !self->taken &&
                       !atomic_exchange(&pool->watched, TRUE);
    if (outlook.demand != SOCL_NO_WORK)
        socl_call_workers(pool, outlook.demand == SOCL_WORK_NOW);

    gint64 deadline = (gint64)((now + SOCL_WATCH_EVERY_NS) / 1000);
    g_mutex_lock(&self->lock);
    while (self->state == ASLEEP &&
           (!watches || g_cond_wait_until(&self->wake, &self->lock, deadline)))
        if (!watches)
            g_cond_wait(&self->wake, &self->lock);
    g_mutex_unlock(&self->lock);
    gboolean called = !change_to_awake(self, ASLEEP);
    if (watches)
        pool->watched = FALSE;
    return called;
}

static void *run_worker(void *data)
{
    worker *self = data;
    socl_thread_pool *pool = self->pool;
    socl_affinity domain = domain_of(self);
    socl_set_affinity(&domain); /* its starter does so too, but perhaps only after its first job */
    uint64_t now = socl_now_ns();
    uint64_t idle_since = now; /* it spins only if it has just worked, or been called */
    while (!pool->stopped) {
        socl_outlook outlook = pool->hooks.look(pool->hooks.data, now);
        gboolean eligible = may_work(self, &outlook);
        if (eligible && outlook.demand == SOCL_WORK_NOW && take(self)) {
            socl_unpin();
            pool->looking--;
            pool->hooks.work(pool->hooks.data, cluster_of(self));
            pool->looking++;
            self->taken = FALSE;
            idle_since = now = socl_now_ns();
        } else if (eligible &&
                   now - idle_since < (outlook.running ? SOCL_CHUNK_NS : SOCL_SPIN_NS)) {
            now = socl_spin(idle_since);
        } else {
            gboolean called = rest(self);
            now = socl_now_ns();
            idle_since = called ? now : 0;
        }
    }
    return NULL;
}

/* ---- The interface ---- */

socl_thread_pool *socl_thread_pool_new(const streamocl_cluster_info *clusters, uint32_t count,
                                       const socl_worker_hooks *hooks)
{
    socl_thread_pool *pool = g_aligned_alloc0(1, sizeof *pool, _Alignof(socl_thread_pool));
    pool->clusters = clusters;
    pool->count = pool->sleepers = count;
    pool->hooks = *hooks;
    pool->processors = socl_get_affinity();
    pool->cluster_of = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    pool->workers = g_aligned_alloc0(count, sizeof(worker), _Alignof(worker));
    for (uint32_t c = 0; c < count; c++) {
        int processor = clusters[c].processor;
        pool->workers[c].pool = pool;
        if (processor < 0)
            continue;
        g_array_set_size(pool->cluster_of, MAX(pool->cluster_of->len, (guint)processor + 1));
        g_array_index(pool->cluster_of, uint32_t, processor) = c + 1;
    }
    return pool;
}

gboolean socl_some_workers_sleep(const socl_thread_pool *pool)
{
    return pool->sleepers != 0;
}

void socl_note_submitter(socl_thread_pool *pool)
{
    uint32_t cluster = local_cluster(pool);
    if (pool->submitter != cluster)
        pool->submitter = cluster;
}

int socl_take_cluster(socl_thread_pool *pool)
{
    for (uint32_t tried = 0, c = local_cluster(pool); tried < pool->count; tried++) {
        if (take(&pool->workers[c]))
            return (int)c;
        c = c + 1 < pool->count ? c + 1 : 0;
    }
    return -1;
}

void socl_return_cluster(socl_thread_pool *pool, uint32_t cluster)
{
    pool->workers[cluster].taken = FALSE;
}

void socl_stop_workers(socl_thread_pool *pool)
{
    pool->stopped = TRUE;
    uint64_t deadline = socl_now_ns() + SOCL_STOP_NS;
    for (uint32_t w = 0; w < pool->count; w++)
        while (pool->workers[w].taken && socl_now_ns() < deadline)
            g_usleep(SOCL_WATCH_EVERY_NS / 1000);
}
