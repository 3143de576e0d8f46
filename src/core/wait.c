#include "core/wait.h"

#include "core/callbacks.h"
#include "core/kernel_stats.h"

typedef gboolean condition_fn(void *data);

/* Each sleeper has its own condition, so a long queue wakes it once and not once a command. */
typedef struct {
    condition_fn *condition;
    void *data;
    GCond woken;
} sleeper;

/* The commands of a queue up to one of them. */
typedef struct {
    socl_queue *queue;
    uint64_t sequence;
} prefix;

static gboolean event_is_over(void *data)
{
    return socl_event_is_over(data);
}

static gboolean prefix_is_complete(void *data)
{
    const prefix *commands = data;
    return commands->queue->pending.oldest > commands->sequence;
}

static gboolean prefix_seems_complete(void *data)
{
    const prefix *commands = data;
    return commands->queue->submitted >= commands->sequence &&
           commands->queue->visible.oldest > commands->sequence;
}

void socl_wake_sleepers(socl_context *context)
{
    for (const GList *link = context->sleepers.head; link; link = link->next) {
        sleeper *thread = link->data;
        if (thread->condition(thread->data))
            g_cond_signal(&thread->woken);
    }
}

static void sleep_until(socl_context *context, condition_fn *condition, void *data)
{
    sleeper self = {.condition = condition, .data = data};
    GList link = {.data = &self};
    g_cond_init(&self.woken);
    g_mutex_lock(&context->lock);
    g_queue_push_tail_link(&context->sleepers, &link);
    if (!condition(data))
        socl_context_flush(context);
    while (!condition(data) && !socl_exiting)
        g_cond_wait(&self.woken, &context->lock);
    g_queue_unlink(&context->sleepers, &link);
    g_mutex_unlock(&context->lock);
    g_cond_clear(&self.woken);
}

/* Whoever has completed the commands may still hold the lock, and a callback that needs it would
 * then seem to be stuck. */
static void settle_callbacks(socl_context *context)
{
    if (socl_callbacks_idle())
        return;
    g_mutex_lock(&context->lock);
    g_mutex_unlock(&context->lock);
    socl_callbacks_settle();
}

/* `ticket` names the last command that matters, or is 0. If it matters `alone`, the others that it
 * does not need probably do not. */
static void wait_on_queue(socl_queue *queue, socl_ticket ticket, gboolean alone,
                          condition_fn *condition, void *data)
{
    socl_scheduler *scheduler = queue->device->scheduler;
    if (!condition(data) && !socl_exiting) {
        socl_wait wait = {ticket ? ticket : queue->last_ticket, alone && ticket, condition, data};
        socl_scheduler_help(scheduler, &wait);
        if (!condition(data))
            sleep_until(queue->context, condition, data);
    }
    settle_callbacks(queue->context);
}

void socl_wait_for_event(socl_event *event)
{
    if (event->queue) {
        wait_on_queue(event->queue, event->ticket, !event->follows_all, event_is_over, event);
    } else {
        sleep_until(event->context, event_is_over, event);
        settle_callbacks(event->context);
    }
}

void socl_wait_for_queue(socl_queue *queue)
{
    wait_on_queue(queue, 0, FALSE, prefix_is_complete, &(prefix){queue, queue->enqueued});
}

void socl_queue_catch_up(socl_queue *queue)
{
    g_mutex_lock(&queue->context->lock);
    prefix commands = {queue, queue->context->held_commands ? 0 : queue->enqueued};
    g_mutex_unlock(&queue->context->lock);
    wait_on_queue(queue, 0, FALSE, prefix_is_complete, &commands);
}

static gboolean is_unused(void *data)
{
    const socl_mem *mem = data;
    return mem->object.references == 1 && !socl_everything_is_in_use(mem->context);
}

void socl_wait_for_users(socl_mem *mem)
{
    if (!is_unused(mem))
        sleep_until(mem->context, is_unused, mem);
}

/* Has later commands on other devices wait for these. Fails if some command is held, since that
 * may come to rely on them too. */
static gboolean tell_other_devices(prefix commands)
{
    socl_queue *queue = commands.queue;
    socl_context *context = queue->context;
    g_mutex_lock(&context->lock);
    gboolean told = context->held_commands == 0;
    const GList *link = told ? queue->pending.events.tail : NULL;
    while (link && ((socl_event *)link->data)->sequence > commands.sequence)
        link = link->prev;
    socl_event *newest = link ? link->data : NULL;
    if (newest && !queue->newest_unfinished)
        context->early_returners = g_slist_prepend(context->early_returners, queue);
    if (newest &&
        (!queue->newest_unfinished || queue->newest_unfinished->sequence < newest->sequence))
        queue->newest_unfinished = newest;
    g_mutex_unlock(&context->lock);
    return told;
}

static void raise_to(_Atomic uint64_t *sequence, uint64_t least)
{
    uint64_t seen = *sequence;
    while (seen < least && !atomic_compare_exchange_weak(sequence, &seen, least)) {
    }
}

/* Returns while commands that the host cannot notice are still running. That rests on the queue's
 * scheduler seeing every later use of their memory. */
static void wait_and_return_early(prefix commands, socl_ticket ticket)
{
    socl_queue *queue = commands.queue;
    wait_on_queue(queue, ticket, TRUE, prefix_seems_complete, &commands);
    if (queue->context->devices.count > 1 && !tell_other_devices(commands))
        wait_on_queue(queue, 0, FALSE, prefix_is_complete, &commands);
    raise_to(&queue->seems_complete, commands.sequence);
    prefix released = {queue, MIN(queue->must_complete, commands.sequence)};
    if (!prefix_is_complete(&released))
        wait_on_queue(queue, 0, FALSE, prefix_is_complete, &released);
}

void socl_wait_for_effects(socl_event *event)
{
    if (socl_queue_in_order(event->queue))
        wait_and_return_early((prefix){event->queue, event->sequence}, event->ticket);
    else
        socl_wait_for_event(event);
}

void socl_wait_for_results(socl_event *event)
{
    if (event->queue->mode == SOCL_MODE_LAZY)
        socl_wait_for_effects(event);
    else
        socl_wait_for_event(event);
}

/* On an out-of-order queue, the newest command vouches for no other. So all must be with the
 * scheduler already, and no other device may have to wait for them. */
static gboolean may_finish_early(const socl_queue *queue)
{
    const socl_context *context = queue->context;
    return socl_queue_in_order(queue) ||
           (context->devices.count == 1 && context->held_commands == 0);
}

void socl_queue_finish(socl_queue *queue)
{
    prefix commands = {queue, queue->enqueued};
    gboolean may_return_early = may_finish_early(queue);
    gboolean lazy_passes = may_return_early && !queue->stops_lazy_finish;
    atomic_store_explicit(&queue->stops_lazy_finish, FALSE, memory_order_relaxed);
    gboolean is_lazy = queue->mode == SOCL_MODE_LAZY;
    if (is_lazy && may_return_early)
        wait_and_return_early(commands, 0);
    else
        socl_wait_for_queue(queue);
    if (!is_lazy || !lazy_passes)
        socl_kernel_stats_after_wait(
            (socl_ended_wait){"clFinish", queue, commands.sequence, .lazy_passes = lazy_passes});
}

gboolean socl_use_is_noticeable(socl_queue *queue, socl_mem *mem)
{
    socl_mem *root = mem->root;
    if (!root->desc.host_ptr || root->mapped || queue->mode != SOCL_MODE_LAZY ||
        !socl_settings_get()->lazy_host_pointers)
        return socl_mem_is_exposed(mem);
    socl_queue *hiding = NULL;
    if (!atomic_compare_exchange_strong(&root->hiding_queue, &hiding, queue))
        return hiding != queue;
    socl_ref(queue);
    return FALSE;
}

gboolean socl_mem_release_when_seen(socl_mem *mem)
{
    /* Of several threads that release it at once, one must know that it is the last. */
    if (socl_release_unless_last(mem))
        return TRUE;
    socl_queue *queue = mem->root->hiding_queue;
    if (queue) {
        raise_to(&queue->must_complete, queue->enqueued);
        wait_on_queue(queue, 0, FALSE, prefix_is_complete, &(prefix){queue, queue->seems_complete});
    }
    return socl_mem_release(mem);
}

gboolean socl_queue_is_settled(const socl_queue *queue)
{
    return socl_queue_in_order(queue) && queue->submitted == queue->enqueued &&
           queue->visible.oldest == UINT64_MAX;
}

cl_int socl_event_observe(socl_event *event)
{
    if (event->queue && !socl_event_is_over(event)) {
        if (event->sequence <= event->queue->seems_complete)
            socl_wait_for_event(event);
        else
            socl_context_flush(event->context);
    }
    if (socl_event_is_over(event)) {
        socl_kernel_stats_after_wait(
            (socl_ended_wait){"event query", event->queue, event->sequence, .is_query = TRUE});
        return event->status;
    }

    /* A callback or a destructor can start just before the status that it follows is stored. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&event->context->lock);
    return event->status;
}
