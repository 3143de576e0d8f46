/* Runs the passes, and lists what is to run in the place of the batch's commands. */
#include "lldg/passes/passes.h"

typedef struct {
    socl_rewrite *rewrite;
    socl_fusion *fusion;
    gboolean lacks_code;
    socl_fused_launch *launches[SOCL_MAX_BATCH]; /* by the last member */
    socl_set settled;                            /* the members of groups that have a consumer */
} attempt;

socl_rewrite *socl_rewrite_start(const socl_rewriter *rewriter, socl_node *const *nodes,
                                 uint32_t count)
{
    socl_rewrite *rewrite = g_malloc0(sizeof *rewrite + (count * sizeof(socl_command_notes)));
    rewrite->rewriter = rewriter;
    rewrite->count = count;
    rewrite->copies = g_ptr_array_new_with_free_func(g_free);
    rewrite->launches = g_ptr_array_new_with_free_func((GDestroyNotify)rewriter->free_launch);
    rewrite->scratch = g_ptr_array_new_with_free_func(rewriter->free_scratch);
    for (uint32_t c = 0; c < count; c++)
        rewrite->commands[c].node = nodes[c];
    return rewrite;
}

socl_rewrite *socl_rewrite_new(const socl_rewriter *rewriter, socl_node *const *nodes,
                               uint32_t count, socl_set failed)
{
    socl_rewrite *rewrite = socl_rewrite_start(rewriter, nodes, count);
    rewrite->missing = rewriter->memoises ? g_ptr_array_new_with_free_func(g_free) : NULL;
    rewrite->wants_code = TRUE;
    socl_find_uses(rewrite, failed);
    socl_find_liveness(rewrite);
    socl_drop_dead_commands(rewrite);
    socl_find_temporaries(rewrite);
    return rewrite;
}

void socl_rewrite_free(socl_rewrite *rewrite)
{
    for (uint32_t c = 0; c < rewrite->count; c++)
        socl_footprint_clear(&rewrite->commands[c].footprint);
    g_ptr_array_unref(rewrite->launches);
    g_ptr_array_unref(rewrite->scratch);
    g_ptr_array_unref(rewrite->copies);
    g_clear_pointer(&rewrite->missing, g_ptr_array_unref);
    g_free(rewrite->uses);
    g_free(rewrite);
}

/* ---- Fusing ---- */

static socl_code_state launch_group(attempt *self, socl_set group, gboolean has_consumer)
{
    socl_rewrite *rewrite = self->rewrite;
    if (!socl_write_recipe(rewrite, group, has_consumer, self->fusion))
        return SOCL_CODE_IMPOSSIBLE;
    socl_code_state state = socl_launch_fusion(rewrite, self->fusion, rewrite->wants_code,
                                               &self->launches[socl_last_of(group)]);
    self->lacks_code |= state == SOCL_CODE_MISSING;
    if (state == SOCL_CODE_READY)
        socl_note_registers(rewrite, group, has_consumer);
    return state;
}

/* Later consumers go first, so that no group is inlined after it has inlined others. */
static void fuse(attempt *self)
{
    socl_rewrite *rewrite = self->rewrite;
    socl_order_groups(rewrite);
    socl_fuse_loops(rewrite);
    for (uint32_t c = rewrite->count; c-- > 0;) {
        if (rewrite->commands[c].group != SOCL_ONLY(c))
            continue;
        socl_set group = socl_find_producers_to_inline(rewrite, c) | SOCL_ONLY(c);
        if (group != SOCL_ONLY(c) && launch_group(self, group, TRUE) != SOCL_CODE_IMPOSSIBLE) {
            socl_merge_groups(rewrite, group);
            self->settled |= group;
        }
    }
    for (uint32_t c = 0; c < rewrite->count; c++) {
        socl_set group = rewrite->commands[c].group;
        if (group != SOCL_ONLY(c) && c == socl_last_of(group) && !(self->settled & group))
            launch_group(self, group, FALSE);
    }
}

/* Groups keep the order of their commands, as far as they can. */
static uint32_t list_in_order(const attempt *self, socl_rewritten *result)
{
    socl_rewrite *rewrite = self->rewrite;
    uint32_t count = 0;
    for (socl_set left = rewrite->count < 64 ? SOCL_ONLY(rewrite->count) - 1 : UINT64_MAX;
         left != 0;) {
        socl_set group = 0;
        SOCL_FOR_EACH (c, left) {
            group = rewrite->commands[c].group;
            if (!(rewrite->commands[c].ancestors & left))
                break;
        }
        left &= ~group;
        const socl_fused_launch *launch = self->launches[socl_last_of(group)];
        if (launch != NULL)
            result[count++] = (socl_rewritten){&launch->node, group, launch->cost};
        SOCL_FOR_EACH (c, launch == NULL ? group : 0)
            result[count++] =
                (socl_rewritten){socl_rename_temporaries(rewrite, (uint32_t)c), SOCL_ONLY(c), NULL};
    }
    return count;
}

/* A window costs a little for each tile, and saves that its memory is written back once. So it does
 * not pay if many would share that saving, as when time steps go back and forth between two
 * buffers. */
static gboolean is_worth_a_window(const socl_rewrite *rewrite, const socl_use *store,
                                  socl_set bound)
{
    enum { MOST_WINDOWS_FOR_ONE_BUFFER = 3 };
    socl_set sharers = 0;
    SOCL_FOR_EACH_USE (other, rewrite)
        if (other->temporary >= 0 && socl_overlap(other->written, store->written))
            sharers |= SOCL_ONLY(other->temporary) & bound;
    return __builtin_popcountll(sharers) <= MOST_WINDOWS_FOR_ONE_BUFFER &&
           socl_length(store->written) >= rewrite->rewriter->least_folded_bytes;
}

/* The temporaries that need storage, and do as well in their buffers. */
static socl_set find_cached(const socl_rewrite *rewrite, const socl_rewritten *result,
                            uint32_t count)
{
    socl_set bound = 0;
    for (uint32_t r = 0; r < count; r++)
        bound |= socl_node_temporaries(result[r].node);
    socl_set cached = bound;
    SOCL_FOR_EACH_USE (use, rewrite)
        if (use->temporary >= 0 && socl_writes(use) && is_worth_a_window(rewrite, use, bound))
            cached &= ~SOCL_ONLY(use->temporary);
    return cached;
}

/* ---- Stencils ---- */

/* It comes last, and takes only neighbours in the list, so it needs nothing of the groups' order.
 */
static uint32_t fuse_stencils(socl_rewrite *rewrite, socl_rewritten *list, uint32_t count)
{
    enum { FEWEST_STEPS = 4 };
    if (rewrite->rewriter->take_scratch == NULL || count < FEWEST_STEPS)
        return count;
    g_autofree socl_fusion *halves = g_new(socl_fusion, 2);
    uint32_t kept = 0;
    for (uint32_t next = 0, taken; next < count; next += taken) {
        gboolean is_found;
        socl_fused_launch *launches[2];
        taken = socl_find_stencil(rewrite, list + next, count - next, halves, &is_found);
        if (!is_found || !socl_launch_stencil(rewrite, halves, launches)) {
            memmove(list + kept, list + next, taken * sizeof *list);
            kept += taken;
            continue;
        }
        socl_set members[2] = {0, 0};
        for (uint32_t m = 0; m < taken; m++)
            members[2 * m / taken] |= list[next + m].members;
        for (int h = 0; h < 2; h++)
            list[kept++] = (socl_rewritten){&launches[h]->node, members[h], launches[h]->cost};
    }
    return kept;
}

/* ---- All passes ---- */

static socl_store_report make_report(const socl_rewrite *rewrite, uint32_t command)
{
    socl_store_report report = {0};
    SOCL_FOR_EACH_USE (use, &rewrite->commands[command]) {
        if (use->is_in_registers || use->temporary >= 0 || (rewrite->dead & SOCL_ONLY(command))) {
            report.bytes_not_stored += (uint64_t)use->bytes_written;
        } else if (use->readers != 0 && report.reason == SOCL_STORED_NEVER) {
            report.reason = use->reason;
            report.arg = use->binding.arg;
        }
    }
    return report;
}

uint32_t socl_rewrite_run(socl_rewrite *rewrite, socl_set pinned,
                          socl_rewritten result[SOCL_MAX_BATCH])
{
    socl_pin_temporaries(rewrite, pinned, SOCL_STORED_UNFOLDED);
    g_autofree socl_fusion *fusion = socl_has_cell_flow(rewrite) ? g_new(socl_fusion, 1) : NULL;
    for (;;) {
        g_ptr_array_set_size(rewrite->launches, 0);
        g_ptr_array_set_size(rewrite->copies, 0);
        SOCL_FOR_EACH_USE (use, rewrite)
            use->is_in_registers = FALSE;
        for (uint32_t c = 0; c < rewrite->count; c++)
            rewrite->commands[c].group = SOCL_ONLY(c);
        attempt self = {.rewrite = rewrite, .fusion = fusion};
        if (fusion != NULL)
            fuse(&self);
        /* What is pinned for lack of code says nothing about the code that will be needed. */
        rewrite->wants_code &= !self.lacks_code;
        uint32_t count = list_in_order(&self, result);
        socl_set cached = find_cached(rewrite, result, count);
        if (cached == 0) {
            for (uint32_t c = 0; c < rewrite->count; c++)
                rewrite->commands[c].report = make_report(rewrite, c);
            return fuse_stencils(rewrite, result, count);
        }
        socl_pin_temporaries(rewrite, cached,
                             rewrite->rewriter->least_folded_bytes == INT64_MAX
                                 ? SOCL_STORED_UNFOLDED
                                 : SOCL_STORED_SMALL);
    }
}

socl_store_report socl_rewrite_report(const socl_rewrite *rewrite, uint32_t command)
{
    return rewrite->commands[command].report;
}

void socl_rewrite_visit_released(const socl_rewrite *rewrite,
                                 void (*visit)(const socl_binding *binding, void *data), void *data)
{
    SOCL_FOR_EACH_USE (use, rewrite) {
        gboolean is_released = use->dying != NULL && socl_writes(use);
        /* A buffer that lives on may have taken over its addresses. */
        for (const socl_use *other = rewrite->uses; is_released && other < rewrite->end; other++)
            is_released =
                other->dying != NULL || !socl_overlap(socl_binding_bytes(&use->binding),
                                                      socl_binding_bytes(&other->binding));
        if (is_released)
            visit(&use->binding, data);
    }
}
