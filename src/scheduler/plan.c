/* Gives an issued batch its schedule: prepares its launches, has the passes rewrite it, cuts what
 * results into slices, and builds or finds a schedule for those. */
#include "lldg/drawn.h"
#include "scheduler/planner.h"
#include "scheduler/trace.h"
#include "scheduler/tuning.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/settings.h"

#include <inttypes.h>

static double items_of(const socl_kernel_work *work)
{
    const uint64_t *size = work->range->global_size;
    return (double)size[0] * (double)size[1] * (double)size[2];
}

/* ---- Rewriting ---- */

static gboolean is_worth_rewriting(const socl_planner *self)
{
    const socl_scheduler *scheduler = self->scheduler;
    if (scheduler->rewriter.fuse == NULL || !self->is_worthwhile || self->batch->is_tiny)
        return FALSE;
    for (uint32_t c = 0; c < self->issued_count; c++) {
        const socl_node *node = &self->issued[c]->node;
        if (!socl_node_is_serial(node) && (self->issued_count > 1 || node->last_uses != 0) &&
            socl_node_bytes(node) > scheduler->executor->small_bytes)
            return TRUE;
    }
    return FALSE;
}

static socl_rewrite *start_rewrite(const socl_planner *self)
{
    socl_node *nodes[SOCL_MAX_BATCH];
    socl_set failed = 0;
    for (uint32_t c = 0; c < self->issued_count; c++) {
        nodes[c] = &self->issued[c]->node;
        failed |= self->issued[c]->error != NULL ? SOCL_ONLY(c) : 0;
    }
    return socl_rewrite_new(&self->scheduler->rewriter, nodes, self->issued_count, failed);
}

static void draw_fused(const socl_planner *self, const socl_rewritten *fused)
{
    const socl_node *members[SOCL_MAX_BATCH];
    uint32_t count = 0;
    SOCL_FOR_EACH (c, fused->members)
        members[count++] = &self->issued[c]->node;
    socl_drawing_add_fusion(fused->node->kernel->name, members, count);
}

/* The members share the fused launch's time as they would have shared their own. */
static void become_fused(const socl_planner *self, const socl_rewritten *fused)
{
    socl_scheduler *scheduler = self->scheduler;
    socl_submission *carrier = socl_carrier_of(self, fused);
    socl_submission **link = &carrier->first_member;
    double total = 0;
    gboolean all_known = TRUE;
    SOCL_FOR_EACH (c, fused->members) {
        total += socl_expected_ns(self->issued[c]);
        all_known &= socl_expected_ns(self->issued[c]) > 0;
    }
    SOCL_FOR_EACH (c, fused->members) {
        socl_submission *member = *link = self->issued[c];
        link = &member->next_member;
        member->share = all_known ? socl_expected_ns(member) / total
                                  : 1.0 / __builtin_popcountll(fused->members);
        scheduler->launches_fused += member->node.kernel != NULL;
    }
    *link = NULL;
    if (socl_drawing_is_on())
        draw_fused(self, fused);
    carrier->node.kernel = fused->node->kernel;
    carrier->node.transfer = NULL;
    carrier->name = carrier->node.kernel->name;
    if (scheduler->traced)
        carrier->name = g_intern_string(carrier->name);
    carrier->cost = fused->cost;
    carrier->items = items_of(carrier->node.kernel);
}

/* Puts the commands into the order of the schedule, and those that are not in it last. */
static void adopt_rewrite(const socl_planner *self)
{
    socl_batch *batch = self->batch;
    uint64_t bytes = 0;
    for (uint32_t c = 0; c < self->issued_count; c++) {
        socl_store_report *report = &self->issued[c]->outcome.stores;
        *report = socl_rewrite_report(batch->rewrite, c);
        bytes += report->bytes_not_stored;
    }
    self->scheduler->bytes_not_stored +=
        bytes - MIN(bytes, (uint64_t)batch->schedule->exchange_bytes);

    uint32_t rest = self->count;
    for (uint32_t s = 0; s < self->count; s++) {
        const socl_rewritten *command = &self->scheduled[s];
        batch->commands[s] = socl_carrier_of(self, command);
        SOCL_FOR_EACH (c, command->members)
            if (self->issued[c] != batch->commands[s])
                batch->commands[rest++] = self->issued[c];
        if (command->cost != NULL)
            become_fused(self, command);
        else if (batch->commands[s]->strips != NULL)
            batch->commands[s]->node.kernel = batch->commands[s]->strips;
    }
}

/* ---- Slicing ---- */

/* A few classes only, so that a plan outlasts small changes in the measured times. */
static uint32_t width_for(const socl_policy *policy, double ns)
{
    double worth = ns > 0 ? MIN(ns / SOCL_TINY_NS, policy->most_width) : policy->most_width;
    uint32_t width = worth >= policy->clusters ? policy->clusters : 1;
    while (2 * width <= worth)
        width *= 2;
    return width;
}

static gboolean is_small(const socl_planner *self, const socl_rewritten *command)
{
    return !self->is_worthwhile || command->node->dead ||
           socl_carrier_of(self, command)->first_slice != 0 ||
           socl_binds_little(self->scheduler, command->node);
}

/* Tiles would save a transfer over the bus nothing, and a whole one can overlap kernels. */
static gboolean stays_whole(const socl_scheduler *scheduler, const socl_node *node)
{
    return node->kernel != NULL ? node->kernel->is_indivisible : socl_crosses_bus(scheduler, node);
}

static void log_footprint(const socl_slicing *slicing)
{
    const socl_footprint *footprint = &slicing->footprint;
    if (!slicing->analysed || slicing->node->kernel == NULL || !socl_log_enabled(SOCL_LOG_DEBUG))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        g_string_append_printf(text, "\n    argument %u: ", footprint->regions[r].arg);
        socl_region_describe(&footprint->regions[r], text);
    }
    socl_log(SOCL_LOG_DEBUG, "the footprint of kernel %s:%s", slicing->node->kernel->name,
             text->str);
}

static socl_slicing *slice_command(const socl_planner *self, const socl_rewritten *command,
                                   gboolean is_alone)
{
    const socl_executor *executor = self->scheduler->executor;
    socl_submission *carrier = socl_carrier_of(self, command);
    gboolean analyse = executor->policy.tiles_always ||
                       !(socl_node_is_serial(command->node) || is_small(self, command) ||
                         is_alone || stays_whole(self->scheduler, command->node));
    socl_slice(&carrier->slicing, command->node, analyse, &executor->slice_limits);
    const socl_inspection *inspection = self->inspections[socl_last_of(command->members)];
    if (analyse && inspection != NULL && command->cost == NULL && carrier->strips == NULL)
        socl_apply_inspection(inspection, &carrier->slicing.footprint);
    double ns = command->cost != NULL ? command->cost->ns_per_item * items_of(command->node->kernel)
                                      : socl_expected_ns(carrier);
    carrier->slicing.width = command->node->dead ? 1 : width_for(&executor->policy, ns);
    return &carrier->slicing;
}

static socl_schedule *find_schedule(const socl_planner *self)
{
    socl_scheduler *scheduler = self->scheduler;
    uint32_t count = self->count;
    uint32_t alive = 0;
    for (uint32_t c = 0; c < count; c++)
        alive += !self->scheduled[c].node->dead;
    socl_slicing *slicings[SOCL_MAX_BATCH];
    for (uint32_t c = 0; c < count; c++) {
        slicings[c] = slice_command(self, &self->scheduled[c], alive == 1);
        log_footprint(slicings[c]);
    }
    socl_align_sweeps(slicings, count, &scheduler->executor->slice_limits);
    g_autoptr(GBytes) key = socl_batch_key(slicings, count);
    socl_schedule *schedule = socl_plan_cache_find(scheduler->plans, key);
    if (schedule != NULL)
        return schedule;

    socl_sliced_command *related = socl_relate_slices(slicings, count);
    schedule = socl_schedule_build(&scheduler->executor->policy, related, count);
    socl_sliced_commands_free(related, count);
    socl_plan_cache_add(scheduler->plans, key, schedule, schedule->bytes);
    socl_log(SOCL_LOG_DEBUG, "planned %u commands from %" PRIu64 " on as %u chains and %u tasks",
             count, self->batch->first_ticket, schedule->chain_count, schedule->tasks->len);
    return schedule;
}

/* ---- Sums and loaded indices ---- */

static gboolean is_large(const socl_planner *self, const socl_submission *command)
{
    return command->error == NULL && !socl_node_is_serial(&command->node) &&
           !socl_binds_little(self->scheduler, &command->node);
}

/* Whether one of the first `count` commands, other than `own`, must keep its order with the
 * binding's accesses. */
static gboolean meets_another(const socl_planner *self, uint32_t own, uint32_t count,
                              const socl_binding *binding)
{
    for (uint32_t c = 0; c < count; c++) {
        socl_binding room[2];
        const socl_binding *others;
        if (c == own || !is_large(self, self->issued[c]))
            continue;
        for (uint32_t b = socl_node_bindings(&self->issued[c]->node, room, &others); b-- > 0;)
            if (socl_overlap(socl_binding_bytes(binding), socl_binding_bytes(&others[b])) &&
                socl_hazards(others[b].mode, binding->mode) != 0)
                return TRUE;
    }
    return FALSE;
}

/* A bit for each of a launch's first bindings that meets one of the first `count` commands. */
static uint64_t find_shared(const socl_planner *self, uint32_t own, uint32_t count)
{
    const socl_kernel_work *work = self->issued[own]->node.kernel;
    uint64_t shared = 0;
    for (uint32_t b = 0; b < MIN(work->binding_count, 64); b++)
        shared |= meets_another(self, own, count, &work->bindings[b]) ? SOCL_ONLY(b) : 0;
    return shared;
}

/* All of the batch's launches count towards an inspection before any is made. */
static void inspect(socl_planner *self)
{
    gboolean may_stream = self->is_worthwhile && !self->batch->is_tiny && self->issued_count > 1;
    for (uint32_t c = 0; c < self->issued_count; c++) {
        const socl_node *node = &self->issued[c]->node;
        self->inspections[c] =
            may_stream && socl_is_inspectable(node) && is_large(self, self->issued[c])
                ? socl_want_inspection(self->scheduler, node,
                                       find_shared(self, c, self->issued_count))
                : NULL;
    }
    for (uint32_t c = 0; c < self->issued_count; c++)
        if (self->inspections[c] != NULL)
            socl_inspect_if_due(self->scheduler, self->inspections[c], &self->issued[c]->node);
}

/* A sum that follows a large command runs in strips, unless the passes have changed it. */
static void cut_sums(socl_planner *self)
{
    const socl_scheduler *scheduler = self->scheduler;
    for (uint32_t c = 0; c < self->issued_count; c++)
        if (self->issued[c]->strips != NULL) /* from an earlier attempt */
            scheduler->strip_miner.free(g_steal_pointer(&self->issued[c]->strips));
    for (uint32_t s = 0; s < self->count && scheduler->strip_miner.cut != NULL; s++) {
        uint32_t c = socl_last_of(self->scheduled[s].members);
        socl_submission *command = self->issued[c];
        const socl_node *node = &command->node;
        if (self->scheduled[s].node != node || node->kernel == NULL || node->dead ||
            !node->kernel->has_sum || !is_large(self, command) || find_shared(self, c, c) == 0)
            continue;
        command->strips =
            scheduler->strip_miner.cut(node->kernel, scheduler->executor->strip_items);
        if (command->strips == NULL)
            continue;
        if (self->strip_nodes == NULL)
            self->strip_nodes = g_new0(socl_node, self->issued_count);
        self->strip_nodes[c].kernel = command->strips;
        self->scheduled[s].node = &self->strip_nodes[c];
    }
}

/* Temporaries that the schedule cannot fold go back to their buffers. That brings hazards back, so
 * all is done again. */
static socl_schedule *rewrite_and_schedule(socl_planner *self)
{
    for (socl_set pinned = 0;;) {
        self->count = socl_rewrite_run(self->batch->rewrite, pinned, self->scheduled);
        cut_sums(self);
        socl_schedule *schedule = find_schedule(self);
        if (schedule->unfolded == 0)
            return schedule;
        pinned = schedule->unfolded;
        socl_schedule_unref(schedule);
    }
}

static void make_or_recall_plan(socl_planner *self)
{
    socl_batch *batch = self->batch;
    g_autoptr(GBytes) key = socl_memo_key(self);
    if (key != NULL && socl_recall_plan(self, key))
        return;
    batch->rewrite = is_worth_rewriting(self) ? start_rewrite(self) : NULL;
    batch->schedule = batch->rewrite != NULL ? rewrite_and_schedule(self) : find_schedule(self);
    if (key != NULL)
        socl_memoise_plan(self, key);
}

/* ---- The plan's consequences ---- */

static void note_outcomes(const socl_planner *self)
{
    for (uint32_t c = 0; c < self->count; c++) {
        const socl_scheduled_command *scheduled = &self->batch->schedule->commands[c];
        socl_submission *command = socl_carrier_of(self, &self->scheduled[c]);
        socl_outcome *outcome = &command->outcome;
        command->unfinished_tasks = scheduled->task_count;
        outcome->streamed = scheduled->streamed;
        outcome->limit_arg = scheduled->limit_arg;
        outcome->binds_little = socl_binds_little(self->scheduler, self->scheduled[c].node);
        outcome->was_dropped = command->node.dead;
        if (socl_node_is_serial(&command->node))
            outcome->limit = SOCL_LIMIT_SERIAL;
        else if (is_small(self, &self->scheduled[c]))
            outcome->limit = SOCL_LIMIT_SMALL;
        else if (scheduled->limit != SOCL_LIMIT_NO_PRODUCER)
            outcome->limit = scheduled->limit;
    }
}

/* A sum that follows a chain counts as a part of it. `feeder` names the last such chain. */
static void note_chain(const socl_planner *self, const socl_chain *chain, socl_ticket *feeder)
{
    const socl_submission *first = socl_carrier_of(self, &self->scheduled[chain->stages->command]);
    gboolean is_fed = first->strips != NULL && first->outcome.streamed;
    socl_ticket name = is_fed ? *feeder : first->node.ticket;
    *feeder = chain->feeds_sum ? name : *feeder;
    for (uint32_t s = 0; s < chain->stage_count; s++) {
        socl_submission *command =
            socl_carrier_of(self, &self->scheduled[chain->stages[s].command]);
        command->outcome.chain = name;
        command->outcome.follows = s != 0 || is_fed;
    }
}

static void bypass_caches(const socl_planner *self, const socl_chain *chain)
{
    const socl_scheduler *scheduler = self->scheduler;
    const socl_node *nodes[SOCL_MAX_BATCH];
    if (chain->feeds_sum)
        return;
    for (uint32_t s = 0; s < chain->stage_count; s++)
        nodes[s] = self->scheduled[chain->stages[s].command].node;
    for (uint32_t s = 0; s < chain->stage_count; s++) {
        socl_submission *command =
            socl_carrier_of(self, &self->scheduled[chain->stages[s].command]);
        if (nodes[s]->kernel == NULL || nodes[s]->dead || command->error != NULL)
            continue;
        uint32_t args = socl_find_non_temporal(nodes, chain->stage_count, s,
                                               scheduler->executor->non_temporal_bytes);
        if (args != 0)
            scheduler->bypass_caches(command->node.kernel, args);
    }
}

void socl_find_plan(socl_scheduler *scheduler, socl_batch *batch)
{
    socl_planner self;
    self.scheduler = scheduler;
    self.batch = batch;
    self.count = self.issued_count = batch->count - batch->finished;
    double items = 0;
    for (uint32_t c = 0; c < self.count; c++) {
        socl_submission *command = self.issued[c] = socl_scheduled_commands(batch)[c];
        self.scheduled[c] = (socl_rewritten){&command->node, SOCL_ONLY(c), NULL};
        socl_prepare(command);
        double ns = socl_expected_ns(command);
        batch->expected_ns += ns > 0 ? ns : SOCL_MAX_HOLD_NS;
        items += command->items;
    }

    uint64_t start = socl_now_ns();
    self.is_worthwhile = batch->expected_ns >= (double)self.count * SOCL_WORTH_ANALYSING_NS &&
                         items >= (double)self.count * (double)scheduler->executor->small_items;
    self.strip_nodes = NULL;
    inspect(&self);
    make_or_recall_plan(&self);
    if (batch->rewrite != NULL)
        adopt_rewrite(&self);
    note_outcomes(&self);
    socl_ticket feeder = 0;
    for (uint32_t c = 0; c < batch->schedule->chain_count; c++)
        note_chain(&self, &batch->schedule->chains[c], &feeder);
    for (uint32_t c = 0; scheduler->bypass_caches != NULL && c < batch->schedule->chain_count; c++)
        bypass_caches(&self, &batch->schedule->chains[c]);
    for (uint32_t c = 0; c < self.issued_count; c++)
        g_clear_pointer(&self.inspections[c], socl_inspection_unref);
    g_free(self.strip_nodes);

    uint64_t end = socl_now_ns();
    scheduler->planning_ns += end - start;
    if (scheduler->traced)
        socl_trace_add(&(socl_trace_event){scheduler->driver->name, self.issued[0]->name,
                                           "planning", SOCL_TRACK_PLANNING, start, end,
                                           .command = self.issued[0]->node.ticket});
}
