#include "core/callbacks.h"

#include "util/affinity.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SETTLE_TIME (100 * G_TIME_SPAN_MILLISECOND)

enum {
    MAX_BACKLOG = 1024,
    FIRST_LOOK_US =
        20, /* at a callback that has not returned; each later one takes twice as long */
    LOOKS_AT_A_LOCK = 2,
};

typedef struct {
    void (*function)(void *data);
    void *data;
} callback;

static struct {
    GMutex lock;
    GCond arrived;
    GCond returned;
    GQueue waiting;
    GThread *thread;
    _Atomic pid_t thread_id; /* 0 until it runs */
    gboolean stopped;
    gboolean stalled; /* the running callback has outlasted one wait, and gets no other */
    _Atomic uint64_t deferred_count;
    _Atomic uint64_t returned_count;
} callbacks;

static _Thread_local gboolean on_callback_thread;

static void *run_callbacks(G_GNUC_UNUSED void *unused)
{
    on_callback_thread = TRUE;
    callbacks.thread_id = gettid();
    socl_use_all_processors();
    g_mutex_lock(&callbacks.lock);
    while (!callbacks.stopped) {
        g_autofree callback *next = g_queue_pop_head(&callbacks.waiting);
        if (!next) {
            g_cond_wait(&callbacks.arrived, &callbacks.lock);
            continue;
        }
        g_mutex_unlock(&callbacks.lock);
        next->function(next->data);
        g_mutex_lock(&callbacks.lock);
        callbacks.stalled = FALSE;
        callbacks.returned_count++;
        g_cond_broadcast(&callbacks.returned);
    }
    g_mutex_unlock(&callbacks.lock);
    return NULL;
}

gboolean socl_callbacks_start(GError **error)
{
    g_mutex_lock(&callbacks.lock);
    if (!callbacks.thread)
        callbacks.thread = g_thread_try_new("socl-callbacks", run_callbacks, NULL, error);
    gboolean is_running = callbacks.thread != NULL;
    g_mutex_unlock(&callbacks.lock);
    return is_running;
}

void socl_callbacks_defer(void (*function)(void *data), void *data)
{
    g_mutex_lock(&callbacks.lock);
    g_queue_push_tail(&callbacks.waiting, g_memdup2(&(callback){function, data}, sizeof(callback)));
    callbacks.deferred_count++;
    g_cond_signal(&callbacks.arrived);
    g_mutex_unlock(&callbacks.lock);
}

gboolean socl_callbacks_idle(void)
{
    return callbacks.returned_count == callbacks.deferred_count;
}

/* A thread that is merely slow, or has been preempted, is not. Without /proc, it may be. */
static gboolean thread_waits_for_lock(void)
{
    if (!callbacks.thread_id)
        return FALSE;
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/syscall", callbacks.thread_id);
    g_autofree char *call = NULL;
    return !g_file_get_contents(path, &call, NULL, NULL) ||
           g_ascii_strtoll(call, NULL, 10) == SYS_futex;
}

void socl_callbacks_settle(void)
{
    if (socl_callbacks_idle() || on_callback_thread)
        return;

    uint64_t target = callbacks.deferred_count;
    gint64 deadline = g_get_monotonic_time() + SETTLE_TIME;
    gint64 pause = FIRST_LOOK_US;
    int looks = 0; /* in a row, that found one callback waiting for a lock */
    g_mutex_lock(&callbacks.lock);
    while (callbacks.returned_count < target && !callbacks.stopped && !callbacks.stalled) {
        uint64_t returned = callbacks.returned_count;
        gint64 now = g_get_monotonic_time();
        if (now >= deadline || looks == LOOKS_AT_A_LOCK) {
            callbacks.stalled = TRUE;
            break;
        }
        gboolean waits = FALSE;
        if (!g_cond_wait_until(&callbacks.returned, &callbacks.lock, MIN(now + pause, deadline))) {
            pause *= 2;
            g_mutex_unlock(&callbacks.lock);
            waits = thread_waits_for_lock();
            g_mutex_lock(&callbacks.lock);
        }
        looks = waits && callbacks.returned_count == returned ? looks + 1 : 0;
    }
    g_mutex_unlock(&callbacks.lock);
}

void socl_callbacks_throttle(void)
{
    if (callbacks.returned_count + MAX_BACKLOG < callbacks.deferred_count)
        socl_callbacks_settle();
}

void socl_callbacks_stop(void)
{
    g_mutex_lock(&callbacks.lock);
    callbacks.stopped = TRUE;
    g_mutex_unlock(&callbacks.lock);
}
