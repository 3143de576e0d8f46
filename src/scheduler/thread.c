#include "scheduler/thread.h"

#include "scheduler/tuning.h"
#include "util/clock.h"
#include "util/error.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>

/* Kernels keep large private data in scratch memory, but spills and small arrays are on the stack.
 * A worker's is set, since the default follows the user's limit. */
#define KERNEL_STACK ((size_t)1 << 20)
#define WORKER_STACK (8 * KERNEL_STACK)

gboolean socl_start_thread(const socl_affinity *processors, GThreadFunc function, void *data,
                           GError **error)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t f = 0; f < G_N_ELEMENTS(faults); f++)
        sigdelset(&blocked, faults[f]);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    pthread_attr_setsigmask_np(&attributes, &blocked);
    pthread_t thread;
    int status = pthread_create(&thread, &attributes, function, data);
    pthread_attr_destroy(&attributes);
    if (status != 0) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_HOST_MEMORY, "cannot start a thread: %s",
                    g_strerror(status));
        return FALSE;
    }
    pthread_setaffinity_np(thread, sizeof *processors, processors->sets); /* or else it inherits */
    pthread_setname_np(thread, "streamocl");
    pthread_detach(thread);
    return TRUE;
}

int socl_current_processor(void)
{
    return sched_getcpu();
}

static _Thread_local gboolean pinned;
static _Thread_local cpu_set_t unpinned; /* where it was allowed before */

void socl_pin(int processor)
{
    if (pinned || processor < 0)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    pinned = sched_getaffinity(0, sizeof unpinned, &unpinned) == 0 &&
             CPU_ISSET(processor, &unpinned) && sched_setaffinity(0, sizeof one, &one) == 0;
}

void socl_unpin(void)
{
    if (pinned)
        sched_setaffinity(0, sizeof unpinned, &unpinned);
    pinned = FALSE;
}

gboolean socl_stack_is_roomy(void)
{
    static _Thread_local gboolean measured;
    static _Thread_local void *bottom;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!measured && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    measured = TRUE;
    /* A coroutine's stack lies elsewhere, and its size is unknown. */
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return left >= KERNEL_STACK && left <= size;
}

void socl_lock(GMutex *lock)
{
    if (g_mutex_trylock(lock))
        return;
    for (uint64_t end = socl_now_ns() + SOCL_WORTH_WAKING_NS; socl_now_ns() < end; socl_relax())
        if (g_mutex_trylock(lock))
            return;
    g_mutex_lock(lock);
}
