/* Any number of threads with a processor each, simulated on one. The linker diverts the runtime's
 * calls of the clock, of locks and of conditions here. Its own code runs unchanged.
 *
 * Each thread is a coroutine, whose clock advances by the time that its code really takes. Whenever
 * it reads the clock or takes a lock, the thread whose clock is furthest behind goes on. The host
 * program must have one thread, and no callbacks. */
#include "threads.h"

#include "scheduler/thread.h"

#include <stdlib.h>
#include <time.h>
#include <ucontext.h>

enum {
    MAX_THREADS = 1025,
    STACK_BYTES = 2 << 20,
    LEAD_NS = 1000,     /* how far a thread may run ahead of the others, between locks */
    HAND_OVER_NS = 100, /* for a lock to come from another processor's cache */
    SIGNAL_NS = 2000,   /* for the thread that wakes another */
};

typedef struct {
    uint64_t clock;    /* while it waits: until when; UINT64_MAX if for ever */
    const GCond *cond; /* that it waits for, or NULL */
    uint64_t asleep_since;
    int locks; /* it keeps the processor while it holds any */
    GThreadFunc function;
    void *data;
    ucontext_t context;
} thread;

typedef struct {
    uint64_t free_from;
    const thread *holder;
} lock_state;

static thread threads[MAX_THREADS] = {{.clock = 1000000000}};
static int thread_count = 1;
static thread *current = threads;
static uint64_t resumed_at; /* by the real clock */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(sched_yield) __wrap_sched_yield;
__typeof__(g_usleep) __wrap_g_usleep;
__typeof__(g_mutex_lock) __wrap_g_mutex_lock, __wrap_g_mutex_unlock;
__typeof__(g_mutex_trylock) __wrap_g_mutex_trylock;
__typeof__(g_cond_wait) __wrap_g_cond_wait;
__typeof__(g_cond_wait_until) __wrap_g_cond_wait_until;
__typeof__(g_cond_signal) __wrap_g_cond_signal, __wrap_g_cond_broadcast;
__typeof__(socl_start_thread) __wrap_socl_start_thread;

/* ---- Clocks ---- */

static uint64_t real_ns(void)
{
    struct timespec now;
    __real_clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec * 1000000000) + (uint64_t)now.tv_nsec;
}

/* The least that measuring adds to a stretch of time. */
static uint64_t measuring_ns(void)
{
    static uint64_t least = UINT64_MAX;
    for (int tries = least == UINT64_MAX ? 1000 : 0; tries > 0; tries--) {
        uint64_t start = real_ns();
        uint64_t ns = real_ns() - start;
        least = MIN(least, ns);
    }
    return least;
}

uint64_t replay_pause(void)
{
    uint64_t ns = resumed_at != 0 ? real_ns() - resumed_at : 0;
    current->clock += ns - MIN(ns, measuring_ns());
    return current->clock;
}

void replay_resume(uint64_t ns)
{
    current->clock += ns;
    resumed_at = real_ns();
}

/* Lets the others run until none is more than `lead` behind. The clock is paused. */
static void let_others_run(uint64_t lead)
{
    thread *self = current;
    thread *next = self;
    for (thread *other = threads; other < threads + thread_count && self->locks == 0; other++)
        if (other->clock < next->clock)
            next = other;
    if (next->clock == UINT64_MAX)
        g_error("all threads wait for ever");
    if (self->clock - next->clock > lead) {
        current = next;
        swapcontext(&self->context, &next->context);
    }
}

void replay_keep_processor(void)
{
    current->locks++;
}

void replay_share_processor(void)
{
    replay_pause();
    current->locks--;
    let_others_run(0);
    replay_resume(0);
}

int __wrap_clock_gettime(G_GNUC_UNUSED clockid_t clock, struct timespec *now)
{
    uint64_t ns = replay_pause();
    let_others_run(LEAD_NS);
    *now = (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    replay_resume(measuring_ns());
    return 0;
}

int __wrap_sched_yield(void)
{
    return 0;
}

void __wrap_g_usleep(gulong microseconds)
{
    replay_pause();
    current->clock += microseconds * 1000;
    let_others_run(0);
    replay_resume(0);
}

/* ---- Locks ---- */

static lock_state *state_of(GMutex *mutex)
{
    static GHashTable *states;
    if (states == NULL)
        states = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(states, mutex))
        g_hash_table_insert(states, mutex, g_new0(lock_state, 1));
    return g_hash_table_lookup(states, mutex);
}

void __wrap_g_mutex_lock(GMutex *mutex)
{
    replay_pause();
    let_others_run(0);
    lock_state *state = state_of(mutex);
    current->clock = MAX(current->clock, state->free_from);
    current->locks++;
    uint64_t ns = state->holder != current ? HAND_OVER_NS : 0;
    state->holder = current;
    replay_resume(ns);
}

gboolean __wrap_g_mutex_trylock(GMutex *mutex)
{
    __wrap_g_mutex_lock(mutex);
    return TRUE;
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
    uint64_t now = replay_pause();
    state_of(mutex)->free_from = now;
    current->locks--;
    replay_resume(0);
}

/* ---- Sleeping and waking ---- */

uint64_t replay_delay(const char *variable)
{
    const char *text = g_getenv(variable);
    return text != NULL ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static gboolean wait_until(const GCond *cond, GMutex *mutex, uint64_t deadline)
{
    __wrap_g_mutex_unlock(mutex);
    current->asleep_since = replay_pause();
    current->clock = MAX(current->clock, deadline);
    current->cond = cond;
    let_others_run(0);
    gboolean signalled = g_steal_pointer(&current->cond) == NULL;
    replay_resume(0);
    __wrap_g_mutex_lock(mutex);
    return signalled;
}

void __wrap_g_cond_wait(GCond *cond, GMutex *mutex)
{
    wait_until(cond, mutex, UINT64_MAX);
}

gboolean __wrap_g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 microseconds)
{
    return wait_until(cond, mutex, (uint64_t)microseconds * 1000);
}

void __wrap_g_cond_broadcast(GCond *cond)
{
    uint64_t now = replay_pause();
    for (thread *other = threads; other < threads + thread_count; other++) {
        if (other->cond != cond)
            continue;
        other->cond = NULL;
        other->clock = MAX(now, other->asleep_since) + replay_delay("REPLAY_WAKE_NS");
        current->clock += SIGNAL_NS;
    }
    replay_resume(0);
}

/* The runtime signals only conditions that one thread waits for. */
void __wrap_g_cond_signal(GCond *cond)
{
    __wrap_g_cond_broadcast(cond);
}

static void run_thread(void)
{
    replay_resume(0);
    current->function(current->data);
    current->clock = UINT64_MAX;
    let_others_run(0);
}

gboolean __wrap_socl_start_thread(G_GNUC_UNUSED const socl_affinity *processors,
                                  GThreadFunc function, void *data, G_GNUC_UNUSED GError **error)
{
    thread *started = &threads[thread_count++];
    *started = (thread){.clock = replay_pause() + replay_delay("REPLAY_WAKE_NS"),
                        .function = function,
                        .data = data};
    getcontext(&started->context);
    started->context.uc_stack = (stack_t){.ss_sp = g_malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    makecontext(&started->context, run_thread, 0);
    replay_resume(SIGNAL_NS);
    return TRUE;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */
