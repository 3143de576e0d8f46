#include "core/command.h"

#include "core/kernel_stats.h"
#include "core/wait.h"
#include "util/clock.h"

#include <stdio.h>

/* One change of state can set off a chain of any length, so its effects are listed and then worked
 * off in a loop. Unless it says otherwise, a static function runs with the context's lock held. */

/* For each device. An enqueue waits for room long before this, but a user event can let go of any
 * number of commands at once, and a submission costs more the more are pending. */
enum { MAX_RUNNING_COMMANDS = 2048 };

typedef struct {
    socl_context *context;
    socl_event_list finished; /* have passed the second gate */
    socl_event_list retired;  /* complete; to let go of once the lock is dropped */
    GQueue unreferenced;      /* memory objects, likewise */
    gboolean wanted;          /* a command has been submitted that may already be waited for */
} progress;

socl_command *socl_command_new_empty(size_t most_mems)
{
    socl_command *command = g_malloc(sizeof *command + (most_mems * sizeof(socl_mem *)));
    *command = (socl_command){.mems = (socl_mem **)(command + 1)};
    return command;
}

static GString *finish(socl_command *command)
{
    return command->finish ? command->finish(command) : NULL;
}

void socl_command_discard(socl_command *command)
{
    finish(command);
    for (uint32_t i = 0; i < command->mem_count; i++)
        socl_unref(command->mems[i]);
    g_free(command);
}

static void push(socl_event_list *list, socl_event *event)
{
    event->next = NULL;
    *(list->first ? &list->last->next : &list->first) = event;
    list->last = event;
}

static socl_event *pop(socl_event_list *list)
{
    socl_event *event = list->first;
    if (event)
        list->first = event->next;
    return event;
}

/* Counters that are polled from outside have one writer at a time, and need no locked update. */
#define PUBLISH(variable, value) atomic_store_explicit(&(variable), (value), memory_order_release)

static void review(progress *changes, socl_event *event)
{
    if (event->awaited > 0)
        return;
    if (event->steps == 0)
        push(&changes->finished, event);
    else if (event->status == CL_SUBMITTED)
        socl_event_set_status(event, CL_RUNNING);
}

static void unblock(progress *changes, socl_wait_edge *edge)
{
    if (edge->blocks && --edge->waiter->blockers == 0) {
        push(&changes->context->ready, edge->waiter);
        changes->wanted = TRUE;
    }
    edge->blocks = FALSE;
}

static gboolean share_scheduler(const socl_event *event, const socl_event *waiter)
{
    return event->queue && event->queue->device == waiter->queue->device;
}

static void leave_queue(socl_event *event)
{
    socl_queue *queue = event->queue;
    if (queue->barrier == event)
        queue->barrier = NULL;
    if (queue->newest_unfinished == event) {
        queue->newest_unfinished = NULL;
        event->context->early_returners = g_slist_remove(event->context->early_returners, queue);
    }
    if (event->sequence > queue->submitted)
        PUBLISH(queue->submitted, event->sequence);
    socl_backlog_remove(&queue->visible, &event->visible_link);
    socl_backlog_remove(&queue->pending, &event->pending_link);
}

static void complete(progress *changes, socl_event *event)
{
    if (event->output) {
        fwrite(event->output->str, 1, event->output->len, stdout);
        fflush(stdout);
        g_string_free(g_steal_pointer(&event->output), TRUE);
    }
    if (event->profiled)
        socl_profiler_add(&changes->context->profiler, &event->times);

    /* An event's callbacks come before the destructors of its objects, and whoever sees the status
     * can release an object and have its destructor run at once. */
    socl_event_notify(event, event->error);
    for (uint32_t i = 0; event->command && i < event->command->mem_count; i++)
        socl_unref_later(event->command->mems[i], &changes->unreferenced);
    socl_event_set_status(event, event->error);
    if (event->queue)
        leave_queue(event);

    for (socl_wait_edge *edge = event->first_dependant; edge; edge = edge->next) {
        socl_event *waiter = edge->waiter;
        if (event->error && edge->passes_failure)
            waiter->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        waiter->awaited--;
        unblock(changes, edge);
        review(changes, waiter);
    }
    push(&changes->retired, event);
}

static void mark_submitted(progress *changes, socl_event *event, socl_ticket ticket)
{
    socl_queue *queue = event->queue;
    PUBLISH(event->ticket, ticket);
    if (ticket > queue->last_ticket)
        PUBLISH(queue->last_ticket, ticket);
    if (event->sequence > queue->submitted)
        PUBLISH(queue->submitted, event->sequence);
    socl_event_set_status(event, CL_SUBMITTED);

    for (socl_wait_edge *edge = event->first_dependant; edge; edge = edge->next) {
        if (share_scheduler(event, edge->waiter))
            unblock(changes, edge);
    }
}

/* Runs without the context's lock. FALSE if the command is held. */
static gboolean submit(socl_command *command, socl_ticket *ticket)
{
    const socl_queue *queue = command->event->queue;
    socl_context *context = queue->context;
    g_autoptr(GMutexLocker) locker =
        context->devices.count > 1 ? g_mutex_locker_new(&context->submission_lock) : NULL;
    if (locker && !command->gather(command))
        return FALSE;
    *ticket = command->submit(command, queue->device->scheduler);
    return TRUE;
}

/* Submits a command, or discards it if something that it waited for has failed. The lock is
 * dropped meanwhile, as planning takes time; the work may even be done before it is taken again. */
static void start(progress *changes, socl_event *event)
{
    socl_context *context = changes->context;
    socl_command *command = event->command;
    gboolean runs = !event->error;
    socl_ticket ticket = 0;
    if (event->profiled)
        event->times.submitted = socl_now_ns();

    if (command && command->outdated)
        socl_outdate(command->outdated);
    if (command && command->submit) {
        event->steps += runs;
        context->running_commands += runs;
        g_mutex_unlock(&context->lock);
        gboolean is_held = runs && !submit(command, &ticket);
        if (!runs)
            finish(command);
        g_mutex_lock(&context->lock);
        if (is_held) {
            context->running_commands--;
            event->steps--;
            review(changes, event);
            return;
        }
    }
    PUBLISH(context->held_commands, context->held_commands - 1);
    changes->wanted |= context->sleepers.length > 0;
    if (runs)
        mark_submitted(changes, event, ticket);
    event->steps--;
    review(changes, event);
}

static void advance_and_unlock(progress *changes)
{
    socl_context *context = changes->context;
    socl_event *event;
    do {
        while ((event = pop(&changes->finished)))
            complete(changes, event);
        socl_wake_sleepers(context);
        gboolean has_room =
            context->running_commands < MAX_RUNNING_COMMANDS * context->devices.count;
        event = has_room ? pop(&context->ready) : NULL;
        if (event)
            start(changes, event);
    } while (event);
    if (changes->wanted)
        socl_context_flush(context);
    g_mutex_unlock(&context->lock);

    socl_destroy_all(&changes->unreferenced);
    while ((event = pop(&changes->retired))) {
        g_clear_pointer(&event->command, g_free);
        socl_unref(event);
    }
}

/* The rest of an in-order queue learns of it now, as a blocking command may return before its
 * event's turn comes. */
static void fail(socl_event *event)
{
    event->error = CL_OUT_OF_RESOURCES;
    if (!socl_queue_in_order(event->queue))
        return;
    for (const GList *link = event->pending_link.next; link; link = link->next) {
        socl_event *later = link->data;
        if (later->error)
            break;
        later->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
}

void socl_command_done(void *data, const socl_outcome *outcome)
{
    socl_command *command = data;
    socl_event *event = command->event;
    if (command->record)
        socl_kernel_stats_end(command->record, outcome);
    if (command->part) {
        command->part_done(command->part, outcome);
        return;
    }
    GString *output = finish(command);
    if (outcome->error)
        socl_context_report(event->context, outcome->error->message);

    progress changes = {.context = event->context};
    g_mutex_lock(&event->context->lock);
    if (outcome->error)
        fail(event);
    if (event->profiled) {
        event->times.start = outcome->start_ns;
        event->times.end = outcome->end_ns;
        event->times.busy = MAX(outcome->busy_ns, 1);
        event->times.streamed = outcome->streamed;
    }
    event->output = output;
    event->context->running_commands--;
    if (event->visibility == SOCL_VISIBLE_UNTIL_DONE)
        socl_backlog_remove(&event->queue->visible, &event->visible_link);
    event->steps--;
    review(&changes, event);
    advance_and_unlock(&changes);
}

void socl_command_resume(socl_command *command, const GError *error)
{
    socl_event *event = command->event;
    if (error)
        socl_context_report(event->context, error->message);
    progress changes = {.context = event->context, .wanted = TRUE};
    g_mutex_lock(&event->context->lock);
    if (error)
        fail(event);
    push(&event->context->ready, event);
    advance_and_unlock(&changes);
}

static socl_wait_edge *follow(socl_event *waiter, socl_event *event)
{
    socl_wait_edge *edge = &waiter->edges[waiter->awaited++];
    gboolean blocks = event->status == CL_QUEUED || !share_scheduler(event, waiter);
    *edge = (socl_wait_edge){.waiter = waiter, .blocks = blocks};
    waiter->blockers += blocks;
    *(event->first_dependant ? &event->last_dependant->next : &event->first_dependant) = edge;
    event->last_dependant = edge;
    if (event->queue != waiter->queue) {
        waiter->visibility = SOCL_VISIBLE_UNTIL_COMPLETE;
        if (share_scheduler(event, waiter))
            PUBLISH(waiter->queue->joined, waiter->sequence);
    }
    return edge;
}

static void wait_for(socl_event *waiter, socl_event *event)
{
    if (event->error)
        waiter->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (!socl_event_is_over(event))
        follow(waiter, event)->passes_failure = TRUE;
}

/* The application may rely on commands that it takes for complete, and only their own scheduler
 * knows that they are not. */
static void follow_early_returns(socl_event *event)
{
    for (const GSList *item = event->context->early_returners; item; item = item->next) {
        const socl_queue *early = item->data;
        if (early->device != event->queue->device)
            follow(event, early->newest_unfinished);
    }
}

/* How many of the queue's newest commands one must wait for, to follow all of them. */
static size_t count_newest(const socl_queue *queue)
{
    size_t count = 0;
    for (const GList *link = queue->pending.events.tail; link; link = link->prev) {
        count++;
        if (((const socl_event *)link->data)->follows_all)
            break;
    }
    return count;
}

/* Makes `event` wait for its wait list, and for the commands that its queue puts before it. */
static void add_waits(socl_event *event, const socl_request *request)
{
    socl_queue *queue = request->queue;
    gboolean is_fence = request->type == CL_COMMAND_MARKER || request->type == CL_COMMAND_BARRIER;
    event->follows_all = socl_queue_in_order(queue) || (is_fence && request->wait_count == 0);

    size_t newest = event->follows_all ? count_newest(queue) : 0;
    size_t most = (event->follows_all ? newest : 1) + request->wait_count;
    if (queue->context->early_returners)
        most += g_slist_length(queue->context->early_returners);
    event->edges = most <= G_N_ELEMENTS(event->inline_edges) ? event->inline_edges
                                                             : g_new(socl_wait_edge, most);

    for (const GList *link = queue->pending.events.tail; newest > 0; link = link->prev, newest--)
        wait_for(event, link->data);
    if (!event->follows_all && queue->barrier)
        wait_for(event, queue->barrier);
    for (cl_uint i = 0; i < request->wait_count; i++)
        wait_for(event, request->waits[i]);
    follow_early_returns(event);

    if (request->type == CL_COMMAND_BARRIER)
        queue->barrier = event;
}

static void wait_as_blocking(socl_event *event)
{
    const char *call = "blocking read";
    switch (event->type) {
    case CL_COMMAND_WRITE_BUFFER:
    case CL_COMMAND_WRITE_BUFFER_RECT:
    case CL_COMMAND_WRITE_IMAGE:
        socl_wait_for_effects(event);
        call = "blocking write";
        break;
    case CL_COMMAND_MAP_BUFFER:
    case CL_COMMAND_MAP_IMAGE:
        socl_wait_for_results(event);
        call = "blocking map";
        break;
    default:
        socl_wait_for_results(event);
    }
    socl_kernel_stats_after_wait(
        (socl_ended_wait){call, event->queue, .sequence = event->sequence});
}

gboolean socl_enqueue(const socl_request *request, socl_command *command)
{
    socl_queue *queue = request->queue;
    socl_context *context = queue->context;
    socl_scheduler *scheduler = queue->device->scheduler;

    /* The event's first reference lasts until it is complete. A second serves the caller. */
    socl_event *event = socl_event_new(context, queue, request->type);
    atomic_init(&event->object.handles, request->event != NULL);
    atomic_init(&event->object.references, 1 + (request->event != NULL) + (request->blocking != 0));
    if (event->profiled) {
        event->times.queued = socl_now_ns();
        socl_scheduler_profile(scheduler);
    }
    if (command) {
        command->event = event;
        event->command = command;
        event->visibility = command->visibility;
    }

    progress changes = {.context = context};
    g_mutex_lock(&context->lock);
    event->sequence = queue->enqueued + 1;
    add_waits(event, request);
    if (event->visibility != SOCL_HIDDEN && !request->blocking)
        PUBLISH(queue->stops_lazy_finish, TRUE);
    /* Only in lazy mode may a query about the event wait for it. */
    if (request->event && queue->mode != SOCL_MODE_LAZY)
        event->visibility = SOCL_VISIBLE_UNTIL_COMPLETE;
    PUBLISH(queue->enqueued, event->sequence);
    PUBLISH(context->held_commands, context->held_commands + 1);
    socl_backlog_add(&queue->pending, &event->pending_link, event);
    if (event->visibility != SOCL_HIDDEN)
        socl_backlog_add(&queue->visible, &event->visible_link, event);
    if (event->blockers == 0)
        push(&context->ready, event);
    advance_and_unlock(&changes);

    /* Only now: the wait list may be the very variable that receives the event. */
    if (request->event)
        *request->event = event;
    gboolean succeeded = TRUE;
    if (request->blocking) {
        wait_as_blocking(event);
        succeeded = !event->error;
        socl_unref(event);
    }
    socl_scheduler_throttle(scheduler);
    return succeeded;
}

gboolean socl_user_event_end(socl_event *event, cl_int status)
{
    progress changes = {.context = event->context};
    g_mutex_lock(&event->context->lock);
    gboolean is_first = event->steps > 0;
    if (is_first) {
        event->steps = 0;
        event->error = status;
        push(&changes.finished, socl_ref(event));
    }
    advance_and_unlock(&changes);
    return is_first;
}
