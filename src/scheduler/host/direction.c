#include "scheduler/host/direction.h"

/* The order of atomics and of printed lines shows, and programs are used to it. */
static gboolean may_go_backwards(const socl_node *node)
{
    const socl_kernel_work *work = node->kernel;
    for (uint32_t b = 0; work != NULL && b < work->binding_count; b++)
        if (work->bindings[b].mode & SOCL_ATOMIC)
            return FALSE;
    return !socl_node_is_serial(node) &&
           (work == NULL || (!work->ordered && !work->in_strips && work->printf_bytes == 0));
}

socl_set socl_choose_directions(const socl_executor *executor, const socl_batch *batch,
                                atomic_bool *went_forwards)
{
    const socl_policy *policy = &executor->policy;
    socl_set backwards = 0;
    for (uint32_t c = 0; c < batch->schedule->chain_count; c++) {
        const socl_chain *chain = &batch->schedule->chains[c];
        gboolean is_large = FALSE;
        gboolean is_free = !chain->feeds_sum;
        for (uint32_t s = 0; s < chain->stage_count; s++) {
            const socl_node *node = &socl_scheduled_commands(batch)[chain->stages[s].command]->node;
            is_large |= socl_node_bytes(node) > policy->cluster_bytes * policy->clusters;
            is_free &= may_go_backwards(node);
        }
        if (!is_large)
            continue;
        gboolean turns = is_free && *went_forwards;
        backwards |= turns ? SOCL_ONLY(c) : 0;
        *went_forwards = !turns;
    }
    return backwards;
}
