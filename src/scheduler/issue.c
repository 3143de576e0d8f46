/* A batch leaves the retained graph, is planned, waits for earlier batches, runs and ends. */
#include "scheduler/submission.h"
#include "scheduler/thread.h"
#include "scheduler/tuning.h"

/* ---- Leaving the graph, under the lock ---- */

static void wait_for(socl_batch *batch, socl_batch *producer)
{
    if (producer == NULL || producer == batch ||
        (producer->consumers != NULL && producer->consumers->data == batch))
        return;
    producer->consumers = g_slist_prepend(producer->consumers, batch);
    batch->producers++;
}

static socl_batch *batch_new(socl_scheduler *scheduler, const socl_node *first)
{
    socl_batch *batch = g_malloc(sizeof *batch);
    memset(batch, 0, offsetof(socl_batch, commands));
    batch->link.data = batch;
    batch->first_ticket = first->ticket;
    batch->number = scheduler->issued_batches++;
    atomic_init(&batch->producers, 1);
    wait_for(batch, scheduler->fence);
    if (scheduler->executor->one_by_one)
        scheduler->fence = batch;
    g_queue_push_tail_link(&scheduler->batches, &batch->link);
    return batch;
}

/* A producer that has finished counts until its batch ends: the graph's edges rely on it for order
 * behind the commands before it, which its slices may not have needed. */
static void add_command(socl_scheduler *scheduler, socl_batch *batch, socl_node *node)
{
    socl_submission *command = (socl_submission *)node;
    batch->commands[batch->count++] = command;
    command->batch = batch;
    command->first_slice = 0;
    command->is_launch = node->kernel != NULL;
    command->first_member = NULL;
    command->strips = NULL;
    command->outcome = (socl_outcome){.limit = SOCL_LIMIT_NO_PRODUCER};
    atomic_init(&command->unfinished_tasks, 1);
    atomic_init(&command->start_ns, UINT64_MAX);
    atomic_init(&command->busy_ns, 0);
    atomic_init(&command->tiles, 0);
    for (guint e = 0; e < node->edges.len; e++) {
        const socl_submission *producer = socl_command_record(node->edges.at[e].producer);
        if (producer == NULL || producer->batch == batch)
            continue;
        if (!scheduler->executor->in_order)
            wait_for(batch, producer->batch);
        if (producer->unfinished_tasks != 0)
            command->outcome.limit = SOCL_LIMIT_NONE;
    }
    SOCL_PUBLISH(scheduler->retained, scheduler->retained - 1);
    SOCL_PUBLISH(scheduler->backlog_ns, scheduler->backlog_ns - command->backlog_ns);
}

static void unlock_after_issue(socl_scheduler *scheduler)
{
    const socl_node *oldest = scheduler->graph.oldest_retained;
    SOCL_PUBLISH(scheduler->holding, oldest == NULL || oldest->ticket > scheduler->flushed);
    g_mutex_unlock(&scheduler->lock);
}

/* A transfer can overlap only commands that it does not depend on, and that come near it. Those
 * would be in other batches, so they all stay in one, in the program's order. */
static void join_around_transfers(const socl_scheduler *scheduler, socl_node *const *nodes,
                                  uint32_t count)
{
    gboolean has_any = FALSE;
    for (uint32_t n = 0; n < count; n++)
        has_any |= socl_crosses_bus(scheduler, nodes[n]) && !socl_binds_little(scheduler, nodes[n]);
    for (uint32_t n = 0; n < count && has_any; n++)
        nodes[n]->component = 0;
}

gboolean socl_issue(socl_scheduler *scheduler, socl_ticket last, gboolean only_needed)
{
    if (scheduler->retained == 0)
        return FALSE;
    socl_node *nodes[SOCL_MAX_BATCH];
    socl_batch *batches[SOCL_MAX_BATCH];
    uint32_t batch_count = 0;
    socl_lock(&scheduler->lock);
    uint32_t count = socl_graph_take(&scheduler->graph, last, only_needed, nodes);
    join_around_transfers(scheduler, nodes, count);
    for (uint32_t first = 0; first < count; first++) {
        if (nodes[first]->component != first)
            continue;
        socl_batch *batch = batches[batch_count++] = batch_new(scheduler, nodes[first]);
        for (uint32_t n = first; n < count; n++)
            if (nodes[n]->component == first)
                add_command(scheduler, batch, nodes[n]);
    }
    unlock_after_issue(scheduler);
    for (uint32_t b = 0; b < batch_count; b++)
        socl_plan(scheduler, batches[b]);
    return count != 0;
}

static void want(socl_scheduler *scheduler, socl_ticket ticket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->lock);
    const socl_submission *command = (socl_submission *)socl_graph_find(&scheduler->graph, ticket);
    for (GList *link = command != NULL ? &command->batch->link : NULL; link != NULL;
         link = link->prev) {
        socl_batch *batch = link->data;
        gboolean wanted = batch == command->batch;
        for (const GSList *next = batch->consumers; next != NULL && !wanted; next = next->next)
            wanted = ((socl_batch *)next->data)->wanted;
        if (wanted && !atomic_exchange(&batch->wanted, TRUE))
            scheduler->wanted_batches++;
    }
}

void socl_issue_for(socl_scheduler *scheduler, const socl_wait *wait)
{
    socl_ticket last = MIN(wait->last, scheduler->last_ticket);
    while (socl_issue(scheduler, last, wait->only_needed))
        ;
    if (wait->only_needed)
        want(scheduler, last);
}

void socl_prepare(socl_submission *command)
{
    GError *error = NULL;
    if (command->prepare != NULL && !command->prepare(command->data, &error))
        socl_fail(command, error);
    command->prepare = NULL;
}

socl_batch *socl_issue_tiny(socl_scheduler *scheduler)
{
    if (scheduler->retained == 0 || scheduler->backlog_ns != 0)
        return NULL;
    socl_batch *batch = NULL;
    socl_graph *graph = &scheduler->graph;
    socl_lock(&scheduler->lock);
    if (scheduler->batches.length == 0 && scheduler->retained != 0 && scheduler->backlog_ns == 0) {
        batch = scheduler->fence = batch_new(scheduler, graph->oldest_retained);
        batch->is_tiny = TRUE;
        while (graph->oldest_retained != NULL && batch->count < SOCL_MAX_BATCH)
            add_command(scheduler, batch, socl_graph_take_oldest(graph));
    }
    unlock_after_issue(scheduler);
    for (uint32_t c = 0; batch != NULL && c < batch->count; c++) {
        socl_submission *command = batch->commands[c];
        socl_prepare(command);
        socl_slice(&command->slicing, &command->node, FALSE, &scheduler->executor->slice_limits);
        command->outcome.limit =
            socl_node_is_serial(&command->node) ? SOCL_LIMIT_SERIAL : SOCL_LIMIT_SMALL;
        command->outcome.binds_little = socl_binds_little(scheduler, &command->node);
    }
    return batch;
}

/* ---- Starting ---- */

/* The last one is kept, since new memory would have to be faulted in. */
static socl_exchange *take_exchange(socl_scheduler *scheduler, int64_t size)
{
    socl_exchange *exchange = atomic_exchange(&scheduler->spare_exchange, NULL);
    if (exchange != NULL && exchange->size >= size && !exchange->has_gaps)
        return exchange;
    g_free(exchange);
    exchange = g_try_malloc(sizeof *exchange + (size_t)size);
    if (exchange != NULL)
        *exchange = (socl_exchange){.size = size};
    return exchange;
}

static void release(socl_scheduler *scheduler, socl_batch *batch)
{
    if (--batch->producers != 0)
        return;
    if (batch->schedule->exchange_bytes != 0)
        batch->exchange = take_exchange(scheduler, batch->schedule->exchange_bytes);
    scheduler->executor->start(scheduler->executor, batch);
}

void socl_plan(socl_scheduler *scheduler, socl_batch *batch)
{
    socl_find_plan(scheduler, batch);
    release(scheduler, batch);
}

/* ---- Ending ---- */

void socl_account(socl_submission *command, const socl_usage *usage)
{
    if (usage->tiles == 0)
        return;
    uint64_t start = command->start_ns;
    while (usage->start_ns < start &&
           !atomic_compare_exchange_weak(&command->start_ns, &start, usage->start_ns))
        ;
    command->busy_ns += usage->busy_ns;
    command->tiles += usage->tiles;
}

void socl_fail(socl_submission *command, GError *error)
{
    if (!atomic_compare_exchange_strong(&command->error, &(GError *){NULL}, error))
        g_error_free(error);
}

static void learn_cost(const socl_submission *command, uint64_t busy_ns)
{
    double measured = (double)MAX(busy_ns, 1) / command->items;
    double known = atomic_load_explicit(&command->cost->ns_per_item, memory_order_relaxed);
    if (ABS(measured - known) > SOCL_COST_TOLERANCE * known)
        SOCL_PUBLISH(command->cost->ns_per_item, known > 0 ? (known + measured) / 2 : measured);
}

static void report(socl_scheduler *scheduler, const socl_submission *command)
{
    if (socl_counts_as_streamed(&command->outcome) && command->is_launch)
        scheduler->launches_streamed++;
    command->done(command->data, &command->outcome);
}

/* Only the first can have waited for a producer that is no member. */
static void report_members(socl_scheduler *scheduler, socl_submission *carrier)
{
    socl_outcome common = carrier->outcome;
    common.streamed = TRUE;
    common.fused_as = carrier->name;
    common.limit_arg = UINT32_MAX;
    for (socl_submission *member = carrier->first_member; member; member = member->next_member) {
        common.stores = member->outcome.stores;
        member->outcome = common;
        member->outcome.busy_ns = (uint64_t)((double)common.busy_ns * member->share);
        member->unfinished_tasks = 0;
        common.limit = SOCL_LIMIT_NONE;
        common.follows = TRUE;
        report(scheduler, member);
    }
}

void socl_complete(socl_scheduler *scheduler, socl_submission *command, uint64_t now)
{
    socl_outcome *outcome = &command->outcome;
    g_autoptr(GError) error = command->error;
    atomic_store_explicit(&command->error, NULL, memory_order_relaxed);
    outcome->error = error;
    outcome->start_ns = MIN(command->start_ns, now);
    outcome->end_ns = now;
    outcome->busy_ns = command->busy_ns;
    if (scheduler->executor->timed && error == NULL && !command->node.dead)
        learn_cost(command, outcome->busy_ns);
    scheduler->tiles += command->tiles;
    scheduler->busy_ns += outcome->busy_ns;
    outcome->in_strips = command->strips != NULL;
    if (outcome->in_strips)
        scheduler->strip_miner.free(command->strips);
    if (command->first_member != NULL)
        report_members(scheduler, command);
    else
        report(scheduler, command);
}

void socl_end_batch(socl_scheduler *scheduler, socl_batch *batch)
{
    socl_lock(&scheduler->lock);
    for (uint32_t c = 0; c < batch->count; c++) {
        socl_submission *command = batch->commands[c];
        socl_graph_retire(&scheduler->graph, &command->node);
        command->spare = scheduler->spare;
        scheduler->spare = command;
    }
    SOCL_PUBLISH(scheduler->pending, scheduler->pending - batch->count);
    g_queue_unlink(&scheduler->batches, &batch->link);
    if (scheduler->fence == batch)
        scheduler->fence = NULL;
    if (batch->wanted)
        scheduler->wanted_batches--;
    g_mutex_unlock(&scheduler->lock);

    if (batch->exchange != NULL)
        g_free(atomic_exchange(&scheduler->spare_exchange, batch->exchange));
    batch->consumers = g_slist_reverse(batch->consumers);
    for (const GSList *next = batch->consumers; next != NULL; next = next->next)
        release(scheduler, next->data);
    g_slist_free(batch->consumers);
    g_clear_pointer(&batch->schedule, socl_schedule_unref);
    g_clear_pointer(&batch->rewrite, socl_rewrite_free);
    g_free(batch);
}
