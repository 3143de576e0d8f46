/* Memoises whole plans. A GPU stands idle while a batch is planned, and may need less time for the
 * batch than that takes. Its plans depend on nothing but the commands, so one that comes again is
 * looked up by those. Arguments that no access depends on, such as a coefficient, may differ. */
#include "scheduler/planner.h"
#include "scheduler/tuning.h"

typedef struct {
    socl_schedule *schedule;
    socl_rewrite_memo *rewrite; /* NULL if nothing was rewritten */
    GBytes *fused;              /* the key of the fused launches, which the schedule relies on */
    uint32_t count;
    socl_sweep sweeps[]; /* of the scheduled commands */
} memo;

static void clear_memo(void *data)
{
    memo *self = data;
    socl_schedule_unref(self->schedule);
    g_clear_pointer(&self->rewrite, socl_rewrite_memo_free);
    g_bytes_unref(self->fused);
}

static void memo_unref(void *self)
{
    g_atomic_rc_box_release_full(self, clear_memo);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(memo, memo_unref)

socl_plan_cache *socl_memo_cache_new(void)
{
    return socl_plan_cache_new(SOCL_MEMO_CACHE_BYTES, memo_unref);
}

/* ---- Keys ---- */

static void add_work(GString *key, const socl_node *node)
{
    const socl_kernel_work *kernel = node->kernel;
    const socl_transfer_work *transfer = node->transfer;
    SOCL_ADD_TO_KEY(key, kernel != NULL, node->last_uses);
    if (kernel == NULL) {
        SOCL_ADD_TO_KEY(key, SOCL_THREE(transfer->size), transfer->target_pitch[0],
                        transfer->target_pitch[1], transfer->source_pitch[0],
                        transfer->source_pitch[1], transfer->pattern_size, transfer->alias.mode,
                        transfer->alias.address, transfer->alias.size);
        return;
    }
    SOCL_ADD_TO_KEY(key, kernel->whole_groups, kernel->instructions, kernel->printf_bytes,
                    kernel->binding_count);
    socl_relations_add_inputs(kernel->relations, kernel->range, kernel->arguments, key);
}

/* Of allocations, the passes ask only whether there is one, and which of the `released` it is. */
static uint64_t number_allocation(const socl_allocation *allocation, GPtrArray *released)
{
    guint index = 0;
    if (released != NULL && g_ptr_array_find(released, allocation, &index))
        return 2 + (uint64_t)index;
    return allocation != NULL;
}

static void add_command(GString *key, const socl_node *node, gboolean is_fused, GPtrArray *released)
{
    add_work(key, node);
    socl_binding room[2];
    const socl_binding *bindings;
    uint32_t count = socl_node_bindings(node, room, &bindings);
    for (const socl_binding *binding = bindings; binding < bindings + count; binding++)
        SOCL_ADD_TO_KEY(key, binding->arg, binding->mode, binding->commutation, binding->address,
                        binding->size, binding->device_address,
                        is_fused ? 0 : number_allocation(binding->allocation, released));
}

static void list_released(const socl_node *node, GPtrArray **released)
{
    socl_binding room[2];
    const socl_binding *bindings;
    socl_node_bindings(node, room, &bindings);
    SOCL_FOR_EACH (b, node->last_uses) {
        *released = *released != NULL ? *released : g_ptr_array_new();
        if (!g_ptr_array_find(*released, bindings[b].allocation, NULL))
            g_ptr_array_add(*released, (void *)bindings[b].allocation);
    }
}

GBytes *socl_memo_key(const socl_planner *planner)
{
    if (planner->scheduler->memos == NULL || !planner->is_worthwhile || planner->issued_count == 1)
        return NULL;
    g_autoptr(GPtrArray) released = NULL;
    for (uint32_t c = 0; c < planner->issued_count; c++) {
        if (planner->issued[c]->error != NULL || socl_node_is_serial(&planner->issued[c]->node))
            return NULL;
        list_released(&planner->issued[c]->node, &released);
    }
    GString *key = g_string_sized_new((gsize)planner->issued_count * 512);
    for (uint32_t c = 0; c < planner->issued_count; c++)
        add_command(key, &planner->issued[c]->node, FALSE, released);
    return g_string_free_to_bytes(key);
}

static GBytes *describe_fused(const socl_rewritten *scheduled, uint32_t count)
{
    GString *key = g_string_sized_new(1000);
    for (uint32_t s = 0; s < count; s++)
        if (scheduled[s].cost != NULL)
            add_command(key, scheduled[s].node, TRUE, NULL);
    return g_string_free_to_bytes(key);
}

/* ---- Plans ---- */

void socl_memoise_plan(const socl_planner *planner, GBytes *key)
{
    socl_batch *batch = planner->batch;
    size_t bytes = sizeof(memo) + (planner->count * sizeof(socl_sweep));
    g_autoptr(memo) self = g_atomic_rc_box_alloc(bytes);
    *self = (memo){g_atomic_rc_box_acquire(batch->schedule), NULL,
                   describe_fused(planner->scheduled, planner->count), planner->count};
    if (batch->rewrite != NULL)
        self->rewrite =
            socl_rewrite_memoise(batch->rewrite, planner->scheduled, planner->count, &bytes);
    for (uint32_t s = 0; s < planner->count; s++)
        self->sweeps[s] = socl_carrier_of(planner, &planner->scheduled[s])->slicing.sweep;
    socl_plan_cache_add(planner->scheduler->memos, key, self,
                        bytes + (2 * g_bytes_get_size(self->fused)) + self->schedule->bytes);
}

static gboolean recall_rewrite(socl_planner *planner, const memo *self)
{
    socl_node *nodes[SOCL_MAX_BATCH];
    socl_rewritten scheduled[SOCL_MAX_BATCH];
    for (uint32_t c = 0; c < planner->issued_count; c++)
        nodes[c] = &planner->issued[c]->node;
    socl_rewrite *rewrite =
        socl_rewrite_recall(&planner->scheduler->rewriter, self->rewrite, nodes, scheduled);
    if (rewrite == NULL)
        return FALSE;
    g_autoptr(GBytes) fused = describe_fused(scheduled, self->count);
    if (!g_bytes_equal(fused, self->fused)) {
        socl_rewrite_free(rewrite);
        return FALSE;
    }
    planner->batch->rewrite = rewrite;
    planner->count = self->count;
    memcpy(planner->scheduled, scheduled, self->count * sizeof *scheduled);
    return TRUE;
}

gboolean socl_recall_plan(socl_planner *planner, GBytes *key)
{
    g_autoptr(memo) self = socl_plan_cache_find(planner->scheduler->memos, key);
    if (self == NULL || (self->rewrite != NULL && !recall_rewrite(planner, self)))
        return FALSE;
    planner->batch->schedule = g_atomic_rc_box_acquire(self->schedule);
    for (uint32_t s = 0; s < self->count; s++)
        socl_carrier_of(planner, &planner->scheduled[s])->slicing.sweep = self->sweeps[s];
    planner->scheduler->plans_recalled++;
    return TRUE;
}
