#include "core/background.h"

#include "core/process.h"
#include "scheduler/thread.h"
#include "util/clock.h"

enum { MOST_WAITING = 64, TIME_SHARE = 10 /* it works 1 / this of the time */ };
#define BURST_NS INT64_C(2000000000)
/* To start the thread again would hold up a batch for longer than planning it does. */
#define IDLE_US (5 * G_TIME_SPAN_SECOND)

typedef struct {
    void (*run)(void *data);
    void *data;
} job;

static struct {
    GMutex lock;
    GCond added;
    GQueue jobs;
    gboolean has_thread;
    int64_t paid_ns; /* the time by which its share will have paid for all jobs so far */
} background;

static job *take_job(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&background.lock);
    gint64 deadline = g_get_monotonic_time() + IDLE_US;
    for (gboolean is_early = TRUE; is_early && background.jobs.length == 0;)
        is_early = g_cond_wait_until(&background.added, &background.lock, deadline);
    job *next = socl_exiting ? NULL : g_queue_pop_head(&background.jobs);
    background.has_thread = next != NULL;
    return next;
}

static void *work(G_GNUC_UNUSED void *unused)
{
    socl_use_all_processors();
    for (job *next; (next = take_job()) != NULL; g_free(next)) {
        int64_t start = (int64_t)socl_now_ns();
        next->run(next->data);
        int64_t end = (int64_t)socl_now_ns();
        background.paid_ns = MAX(background.paid_ns, start) + ((end - start) * TIME_SHARE);
        int64_t rest = background.paid_ns - end - (BURST_NS * TIME_SHARE);
        if (rest > 0)
            g_usleep((gulong)(rest / 1000));
    }
    return NULL;
}

gboolean socl_run_in_background(void (*run)(void *data), void *data)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&background.lock);
    if (!background.has_thread) {
        socl_affinity processors = socl_get_affinity();
        background.has_thread = socl_start_thread(&processors, work, NULL, NULL);
    }
    if (!background.has_thread || background.jobs.length == MOST_WAITING)
        return FALSE;
    g_queue_push_tail(&background.jobs, g_memdup2(&(job){run, data}, sizeof(job)));
    g_cond_signal(&background.added);
    return TRUE;
}
