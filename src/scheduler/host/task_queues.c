#include "scheduler/host/task_queues.h"

#include "scheduler/thread.h"

typedef struct {
    _Alignas(64) GMutex lock;
    GQueue runs;
    atomic_uint length;
    uint16_t *by_distance; /* all clusters, starting with this one */
} queue;

struct socl_task_queues {
    uint32_t count;
    queue *queues;
};

static int distance(const streamocl_cluster_info *a, const streamocl_cluster_info *b)
{
    return a->node != b->node ? 3 : a->cache_domain != b->cache_domain ? 2 : a->core != b->core;
}

socl_task_queues *socl_task_queues_new(const streamocl_cluster_info *clusters, uint32_t count)
{
    socl_task_queues *self = g_new(socl_task_queues, 1);
    self->count = count;
    self->queues = g_aligned_alloc0(count, sizeof(queue), _Alignof(queue));
    for (uint32_t c = 0; c < count; c++) {
        uint16_t *next = self->queues[c].by_distance = g_new(uint16_t, count);
        for (int far = 0; far <= 3; far++)
            for (uint32_t i = 0; i < count; i++)
                if (distance(&clusters[c], &clusters[(c + i) % count]) == far)
                    *next++ = (uint16_t)((c + i) % count);
    }
    return self;
}

void socl_push_tasks(socl_task_queues *queues, socl_task_run *runs, uint32_t count)
{
    queue *home = &queues->queues[runs->task->home];
    socl_lock(&home->lock);
    gboolean goes_first = runs->task->is_eager && runs->task->producer_count != 0;
    for (uint32_t r = 0; r < count; r++)
        (goes_first ? g_queue_push_head_link : g_queue_push_tail_link)(&home->runs, &runs[r].link);
    home->length += count;
    g_mutex_unlock(&home->lock);
}

static void unlink_run(queue *from, socl_task_run *run)
{
    g_queue_unlink(&from->runs, &run->link);
    SOCL_PUBLISH(from->length, from->runs.length);
}

static gboolean passes(const socl_task_run *run, const socl_task_filter *filter)
{
    const socl_batch *batch = run->link.data;
    if (batch->first_ticket > filter->last || (filter->only_wanted && !batch->wanted))
        return FALSE;
    const socl_chain *chain = run->task->chain;
    return !filter->only_transfers ||
           (chain->stage_count == 1 &&
            socl_scheduled_commands(batch)[chain->stages->command]->node.transfer != NULL);
}

socl_task_run *socl_take_task(socl_task_queues *queues, uint32_t cluster,
                              const socl_task_filter *filter)
{
    for (uint32_t i = 0; i < queues->count; i++) {
        queue *from = &queues->queues[queues->queues[cluster].by_distance[i]];
        if (from->length == 0)
            continue;
        socl_lock(&from->lock);
        const socl_task_run *last = (socl_task_run *)from->runs.tail;
        gboolean from_front = i == 0 || (last != NULL && last->task->is_eager);
        GList *link = from_front ? from->runs.head : from->runs.tail;
        while (link != NULL && !passes((socl_task_run *)link, filter))
            link = from_front ? link->next : link->prev;
        socl_task_run *run = (socl_task_run *)link;
        if (run != NULL && run->task->divisible)
            run->holders++;
        else if (run != NULL)
            unlink_run(from, run);
        g_mutex_unlock(&from->lock);
        if (run != NULL)
            return run;
    }
    return NULL;
}

void socl_withdraw_task(socl_task_queues *queues, socl_task_run *run)
{
    queue *home = &queues->queues[run->task->home];
    socl_lock(&home->lock);
    unlink_run(home, run);
    g_mutex_unlock(&home->lock);
    run->holders--;
}

gboolean socl_cluster_has_tasks(const socl_task_queues *queues, uint32_t cluster)
{
    return queues->queues[cluster].length != 0;
}

uint32_t socl_count_tasks(const socl_task_queues *queues, uint32_t enough)
{
    uint32_t count = 0;
    for (uint32_t c = 0; c < queues->count && count < enough; c++)
        count += queues->queues[c].length;
    return MIN(count, enough);
}
