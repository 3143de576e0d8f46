/* Cuts a sum into tasks. Each work-item must take its strips in order, so the clusters share the
 * work-items, and each follows the producers through all of their zones:
 *
 *     strip            0       4       8
 *     producer         a a a a b b b b c c c c      Task e waits for b, and for d, whose partial
 *     sum, block 0     d d d d e e e e f f f f      results it takes up.
 *     sum, block 1     g g g g h h h h i i i i */
#include "scheduler/builder/builder.h"

#define FOR_EACH_EDGE(edge, command)                                                               \
    for (const socl_edge *(edge) = (command)->edges.at;                                            \
         (edge) < (command)->edges.at + (command)->edges.len; (edge)++)

gboolean socl_is_fed(const socl_builder *builder, const socl_notes *notes)
{
    FOR_EACH_EDGE(edge, notes->command)
    {
        const socl_notes *producer = socl_producer_notes(builder, edge);
        if (notes->command->in_strips && producer->open && producer->stage.duration > 0 &&
            edge->dependence.p_step > 0 && edge->dependence.c_step > 0 &&
            socl_may_chain(builder->policy, producer->command))
            return TRUE;
    }
    return FALSE;
}

static gboolean follows(const socl_builder *builder, const socl_edge *edge)
{
    const socl_notes *producer = socl_producer_notes(builder, edge);
    const socl_owner *first = &g_array_index(producer->owners, socl_owner, 0);
    return !socl_dependence_is_total(&edge->dependence) &&
           socl_task_at(builder->schedule, first->task)->is_eager;
}

static void choose_columns(const socl_policy *policy, const socl_sliced_command *command,
                           socl_chain *chain)
{
    int64_t groups = command->sweep.grid[0];
    chain->blocks = MIN(MIN(policy->clusters, command->width), groups);
    chain->columns = g_new(int64_t, chain->blocks + 1);
    for (int64_t block = 0; block <= chain->blocks; block++)
        chain->columns[block] = groups * block / chain->blocks;
}

static uint32_t add_task(socl_builder *builder, socl_task task)
{
    return g_array_append_val(builder->schedule->tasks, task)->len - 1;
}

void socl_cut_strips(socl_builder *builder, socl_notes *notes, socl_chain *chain)
{
    socl_schedule *schedule = builder->schedule;
    socl_scheduled_command *result = &schedule->commands[notes->stage.command];
    int64_t count = notes->command->sweep.count;
    int64_t zones = 1;
    FOR_EACH_EDGE(edge, notes->command)
    {
        if (!follows(builder, edge))
            continue;
        const socl_notes *producer = socl_producer_notes(builder, edge);
        zones = CLAMP(producer->zones, zones, count);
        result->streamed = schedule->commands[producer->stage.command].streamed = TRUE;
    }
    choose_columns(builder->policy, notes->command, chain);
    chain->step = count * notes->stage.duration;
    result->task_count = (uint32_t)(zones * chain->blocks);

    g_autofree uint32_t *latest = g_new0(uint32_t, chain->blocks);
    for (int64_t zone = 0; zone < zones; zone++) {
        socl_interval strips = {count * zone / zones, count * (zone + 1) / zones};
        g_array_append_val(schedule->slices, strips);
        for (uint32_t block = 0; block < chain->blocks; block++) {
            uint32_t task = add_task(builder, (socl_task){.chain = chain,
                                                          .stage_count = 1,
                                                          .first_slices = schedule->slices->len - 1,
                                                          .home = block,
                                                          .block = block + 1,
                                                          .is_eager = zones > 1});
            socl_link_stage(builder, task, notes, strips);
            if (zone != 0)
                socl_add_task_edge(builder, latest[block], task);
            latest[block] = task;
        }
    }
    socl_owner all = {{0, count}, add_task(builder, (socl_task){0})};
    for (uint32_t block = 0; block < chain->blocks; block++)
        socl_add_task_edge(builder, latest[block], all.task);
    g_array_append_val(notes->owners, all);
}
