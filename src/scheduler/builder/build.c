/* Goes through the commands in order, and cuts each chain into tasks once it is complete. */
#include "lldg/rewrite.h"
#include "scheduler/builder/builder.h"

/* Whether most of the consumer needs so much of the producer that it cannot follow it. */
static gboolean is_barrier(const socl_dependence *on, const socl_sliced_command *producer,
                           const socl_sliced_command *consumer)
{
    int64_t needed = on->p_step != 0
                         ? MIN((on->high - on->low) / ABS(on->p_step), socl_length(on->producers))
                         : socl_length(on->producers);
    return 2 * needed > producer->sweep.count &&
           2 * socl_length(on->consumers) > consumer->sweep.count;
}

static void note_feeders(socl_notes *notes, const socl_sliced_command *commands, uint32_t consumer)
{
    const socl_edges *edges = &commands[consumer].edges;
    socl_set barriers = 0;
    socl_set feeders = 0;
    for (const socl_edge *edge = edges->at; edge < edges->at + edges->len; edge++) {
        socl_ticket producer = edge->producer.ticket - 1;
        if (is_barrier(&edge->dependence, &commands[producer], &commands[consumer]))
            barriers |= SOCL_ONLY(producer);
        else if (!socl_dependence_is_total(&edge->dependence))
            feeders |= SOCL_ONLY(producer);
    }
    SOCL_FOR_EACH (producer, feeders & ~barriers)
        notes[producer].feeds = TRUE;
}

static void start_notes(socl_notes *notes, const socl_sliced_command *command)
{
    notes->command = command;
    notes->stage.command = (uint32_t)(command->ticket - 1);
    for (guint a = 0; a < command->accesses.len; a++)
        notes->slice_bytes += (double)command->accesses.at[a].volume / (double)command->sweep.count;
    notes->in_order = g_new0(gboolean, command->edges.len);
    notes->owners = g_array_new(FALSE, FALSE, sizeof(socl_owner));
    socl_array_init(&notes->left);
    socl_set_reset(&notes->left, (socl_interval){0, command->sweep.count});
}

static void clear_notes(socl_notes *notes)
{
    g_free(notes->in_order);
    g_array_unref(notes->owners);
    socl_array_clear(&notes->left);
}

/* A wait for a small producer or a few slices is worth a mention only if nothing else streams. */
static void find_limit(const socl_builder *builder, const socl_sliced_command *command,
                       socl_scheduled_command *result)
{
    result->limit = SOCL_LIMIT_NO_PRODUCER;
    for (const socl_edge *edge = command->edges.at; edge < command->edges.at + command->edges.len;
         edge++) {
        const socl_sliced_command *producer = socl_producer_notes(builder, edge)->command;
        if (!producer->streams) {
            if (result->limit == SOCL_LIMIT_NO_PRODUCER)
                result->limit = SOCL_LIMIT_SMALL_PRODUCER;
        } else if (socl_dependence_is_total(&edge->dependence) &&
                   is_barrier(&edge->dependence, producer, command)) {
            result->limit = SOCL_LIMIT_WHOLE_PRODUCER;
            result->limit_arg = edge->arg;
            return;
        } else {
            result->limit = SOCL_LIMIT_NONE;
        }
    }
}

/* Two commands stream if one follows the other through a chain, and not both run in one piece. */
static void mark_streams(const socl_builder *builder, const socl_notes *notes, int64_t step)
{
    socl_scheduled_command *results = builder->schedule->commands;
    const socl_edges *edges = &notes->command->edges;
    for (guint e = 0; e < edges->len; e++) {
        const socl_notes *producer = socl_producer_notes(builder, &edges->at[e]);
        gboolean is_cut = producer->owners->len > 1 ||
                          ABS(producer->stage.duration) * producer->command->sweep.count > step;
        if (producer->open && notes->in_order[e] && is_cut &&
            !socl_dependence_is_total(&edges->at[e].dependence))
            results[producer->stage.command].streamed = results[notes->stage.command].streamed =
                TRUE;
    }
}

static void finish_chain(socl_builder *builder, socl_draft *draft, socl_stage **free_stages)
{
    socl_schedule *schedule = builder->schedule;
    socl_chain *chain = &schedule->chains[schedule->chain_count++];
    *chain = (socl_chain){.stages = *free_stages, .stage_count = draft->count};
    if (draft->stages[0]->command->in_strips) {
        socl_cut_strips(builder, draft->stages[0], chain);
    } else {
        socl_choose_blocks(builder->policy, draft, chain);
        socl_choose_step(builder->policy, draft, chain);
        socl_cut_chain(builder, draft, chain);
    }
    chain->feeds_sum = draft->feeds_sum;
    for (uint32_t s = 0; s < draft->count; s++) {
        const socl_notes *notes = draft->stages[s];
        socl_scheduled_command *result = &schedule->commands[notes->stage.command];
        *(*free_stages)++ = notes->stage;
        find_limit(builder, notes->command, result);
        mark_streams(builder, notes, chain->step);
    }
    schedule->bytes += (size_t)chain->blocks * draft->count * sizeof(int64_t);
    for (uint32_t s = 0; s < draft->count; s++)
        draft->stages[s]->open = FALSE;
    draft->count = 0;
    draft->skew = 0;
    draft->front_bytes = 0;
    draft->feeds_sum = FALSE;
}

static gboolean follows_draft(const socl_builder *builder, const socl_notes *notes)
{
    const socl_edges *edges = &notes->command->edges;
    for (guint e = 0; e < edges->len; e++)
        if (socl_producer_notes(builder, &edges->at[e])->open)
            return TRUE;
    return FALSE;
}

/* Whether a command has nothing to gain from the draft, and can run before it. */
static gboolean can_overtake(const socl_builder *builder, const socl_notes *notes)
{
    return !follows_draft(builder, notes) &&
           (!notes->feeds || !socl_may_chain(builder->policy, notes->command));
}

/* The reverse: the draft is one command, which would only crowd the next chain's cache. */
static gboolean is_alone(const socl_builder *builder, const socl_draft *draft,
                         const socl_notes *next)
{
    return draft->count == 1 && !draft->stages[0]->feeds && !follows_draft(builder, next);
}

static void form_chains(socl_builder *builder, uint32_t count)
{
    socl_stage *free_stages = builder->schedule->stages;
    socl_draft draft = {0};
    socl_draft aside = {0};
    for (socl_notes *notes = builder->notes; notes < builder->notes + count; notes++) {
        if (draft.count != 0 && can_overtake(builder, notes)) {
            socl_draft_add(builder, &aside, notes);
            finish_chain(builder, &aside, &free_stages);
        } else if (is_alone(builder, &draft, notes) || !socl_draft_add(builder, &draft, notes)) {
            draft.feeds_sum = socl_is_fed(builder, notes);
            finish_chain(builder, &draft, &free_stages);
            socl_draft_add(builder, &draft, notes);
        }
    }
    finish_chain(builder, &draft, &free_stages);
}

/* Sorts the edges by their producers. */
static void list_consumers(socl_schedule *schedule, const GArray *edges)
{
    socl_task *tasks = &g_array_index(schedule->tasks, socl_task, 0);
    uint32_t end = 0;
    for (guint t = 0; t < schedule->tasks->len; t++)
        tasks[t].first_consumer = end += tasks[t].consumer_count;
    g_array_set_size(schedule->consumers, end);
    for (guint e = edges->len; e != 0; e -= 2) {
        socl_task *producer = &tasks[g_array_index(edges, uint32_t, e - 2)];
        g_array_index(schedule->consumers, uint32_t, --producer->first_consumer) =
            g_array_index(edges, uint32_t, e - 1);
    }
}

socl_schedule *socl_schedule_build(const socl_policy *policy, const socl_sliced_command *commands,
                                   uint32_t count)
{
    socl_schedule *schedule = g_atomic_rc_box_new(socl_schedule);
    *schedule = (socl_schedule){
        .tasks = g_array_new(FALSE, FALSE, sizeof(socl_task)),
        .slices = g_array_new(FALSE, FALSE, sizeof(socl_interval)),
        .consumers = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .spills = g_array_new(FALSE, FALSE, sizeof(socl_spill)),
        .commands = g_new0(socl_scheduled_command, count),
        .stages = g_new(socl_stage, count),
        .chains = g_new(socl_chain, count),
    };
    g_autofree socl_notes *notes = g_new0(socl_notes, count);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    socl_builder builder = {policy, schedule, notes, edges};
    for (uint32_t c = 0; c < count; c++) {
        start_notes(&notes[c], &commands[c]);
        note_feeders(notes, commands, c);
    }
    form_chains(&builder, count);
    list_consumers(schedule, edges);
    socl_fold_storage(policy, commands, schedule);
    for (uint32_t c = 0; c < count; c++)
        clear_notes(&notes[c]);

    /* An array may have twice the room that it uses. */
    schedule->bytes += 2 * ((schedule->tasks->len * sizeof(socl_task)) +
                            (schedule->slices->len * sizeof(socl_interval)) +
                            (schedule->consumers->len * sizeof(uint32_t)) + sizeof *schedule +
                            (count * (sizeof(socl_stage) + sizeof(socl_chain))));
    return schedule;
}

static void clear_schedule(void *data)
{
    socl_schedule *schedule = data;
    for (uint32_t c = 0; c < schedule->chain_count; c++) {
        g_free(schedule->chains[c].columns);
        g_free(schedule->chains[c].folded);
    }
    g_array_unref(schedule->spills);
    g_array_unref(schedule->tasks);
    g_array_unref(schedule->slices);
    g_array_unref(schedule->consumers);
    g_free(schedule->commands);
    g_free(schedule->stages);
    g_free(schedule->chains);
}

void socl_schedule_unref(void *schedule)
{
    g_atomic_rc_box_release_full(schedule, clear_schedule);
}
