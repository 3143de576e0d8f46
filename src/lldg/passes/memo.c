/* Keeps what the passes have decided, so that a batch which comes again skips them. Its fused
 * launches are made anew, from its own commands' arguments. */
#include "lldg/passes/passes.h"

struct socl_rewrite_memo {
    uint32_t count;
    uint32_t listed;
    socl_set dead;
    GPtrArray *missing;
    struct {
        streamocl_range range; /* these two are of an issued command, */
        socl_store_report report;
        socl_set members;    /* and these of a listed one */
        socl_fusion *fusion; /* NULL unless it is fused */
    } commands[];
};

socl_fusion *socl_copy_fusion(socl_fusion *copy, const socl_fusion *fusion)
{
    const socl_recipe *recipe = &fusion->recipe;
    copy->recipe = *recipe;
    copy->range = fusion->range;
    copy->bytes = fusion->bytes;
    memcpy(copy->members, fusion->members, recipe->member_count * sizeof *copy->members);
    memcpy(copy->layouts, fusion->layouts, recipe->buffer_count * sizeof *copy->layouts);
    /* What they point to may not last. */
    for (uint32_t b = 0; b < recipe->buffer_count; b++)
        copy->bindings[b] = (socl_binding){.address = fusion->bindings[b].address,
                                           .size = fusion->bindings[b].size,
                                           .device_address = fusion->bindings[b].device_address};
    return copy;
}

socl_rewrite_memo *socl_rewrite_memoise(socl_rewrite *rewrite, const socl_rewritten *result,
                                        uint32_t count, size_t *bytes)
{
    size_t own_bytes =
        sizeof(socl_rewrite_memo) + (rewrite->count * sizeof((socl_rewrite_memo){0}.commands[0]));
    socl_rewrite_memo *memo = g_malloc0(own_bytes);
    *memo = (socl_rewrite_memo){rewrite->count, count, rewrite->dead,
                                g_steal_pointer(&rewrite->missing)};
    *bytes += own_bytes + (memo->missing->len * sizeof(socl_fusion));
    for (uint32_t c = 0; c < rewrite->count; c++) {
        memo->commands[c].range = rewrite->commands[c].range;
        memo->commands[c].report = rewrite->commands[c].report;
    }
    for (uint32_t r = 0; r < count; r++) {
        memo->commands[r].members = result[r].members;
        if (result[r].cost == NULL)
            continue;
        const socl_fused_launch *launch = (const socl_fused_launch *)result[r].node;
        memo->commands[r].fusion = socl_copy_fusion(g_new(socl_fusion, 1), launch->fusion);
        *bytes += sizeof(socl_fusion);
    }
    return memo;
}

void socl_rewrite_memo_free(socl_rewrite_memo *memo)
{
    for (uint32_t r = 0; r < memo->listed; r++)
        g_free(memo->commands[r].fusion);
    g_ptr_array_unref(memo->missing);
    g_free(memo);
}

static socl_fusion *adapt(socl_fusion *copy, const socl_fusion *kept, const socl_rewrite_memo *memo,
                          const socl_rewrite *rewrite)
{
    socl_copy_fusion(copy, kept);
    for (uint32_t m = 0; m < copy->recipe.member_count; m++) {
        copy->members[m].node = rewrite->commands[copy->members[m].command].node;
        copy->members[m].range = &memo->commands[copy->members[m].command].range;
    }
    return copy;
}

/* Asking again counts towards the code that was missing. */
static gboolean relaunch(socl_rewrite *rewrite, const socl_rewrite_memo *memo,
                         socl_fused_launch **launches)
{
    const socl_rewriter *rewriter = rewrite->rewriter;
    socl_fusion room[2];
    for (guint m = 0; m < memo->missing->len; m++)
        if (rewriter->fuse(rewriter->data, adapt(room, memo->missing->pdata[m], memo, rewrite),
                           TRUE, NULL, NULL) != SOCL_CODE_MISSING)
            return FALSE;
    for (uint32_t r = 0; r < memo->listed; r++) {
        if (memo->commands[r].fusion == NULL || launches[r] != NULL)
            continue;
        gboolean is_stencil =
            adapt(room, memo->commands[r].fusion, memo, rewrite)->recipe.stencil.grid_count != 0;
        if (is_stencil)
            adapt(&room[1], memo->commands[r + 1].fusion, memo, rewrite);
        if (is_stencil ? !socl_launch_stencil(rewrite, room, &launches[r])
                       : socl_launch_fusion(rewrite, room, FALSE, &launches[r]) != SOCL_CODE_READY)
            return FALSE;
    }
    return TRUE;
}

socl_rewrite *socl_rewrite_recall(const socl_rewriter *rewriter, const socl_rewrite_memo *memo,
                                  socl_node *const *nodes, socl_rewritten result[SOCL_MAX_BATCH])
{
    socl_rewrite *rewrite = socl_rewrite_start(rewriter, nodes, memo->count);
    socl_fused_launch *launches[SOCL_MAX_BATCH] = {0};
    if (!relaunch(rewrite, memo, launches)) {
        socl_rewrite_free(rewrite);
        return NULL;
    }
    for (uint32_t c = 0; c < memo->count; c++) {
        nodes[c]->dead = (memo->dead & SOCL_ONLY(c)) != 0;
        rewrite->commands[c].report = memo->commands[c].report;
    }
    for (uint32_t r = 0; r < memo->listed; r++) {
        socl_set members = memo->commands[r].members;
        result[r] = launches[r] != NULL
                        ? (socl_rewritten){&launches[r]->node, members, launches[r]->cost}
                        : (socl_rewritten){nodes[socl_last_of(members)], members, NULL};
    }
    return rewrite;
}
