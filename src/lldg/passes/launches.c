/* Asks the device for the launches of fused kernels. A rewrite that is memoised keeps what it has
 * asked for. */
#include "lldg/passes/passes.h"

static socl_code_state ask(socl_rewrite *rewrite, const socl_fusion *fusion, gboolean wanted,
                           socl_kernel_work **work, socl_cost **cost)
{
    const socl_rewriter *rewriter = rewrite->rewriter;
    socl_code_state state = rewriter->fuse(rewriter->data, fusion, wanted, work, cost);
    if (state == SOCL_CODE_MISSING && rewrite->missing != NULL && rewrite->wants_code)
        g_ptr_array_add(rewrite->missing, socl_copy_fusion(g_new(socl_fusion, 1), fusion));
    return state;
}

socl_code_state socl_launch_fusion(socl_rewrite *rewrite, const socl_fusion *fusion,
                                   gboolean wanted, socl_fused_launch **launch)
{
    socl_kernel_work *work = NULL;
    socl_cost *cost = NULL;
    socl_code_state state = ask(rewrite, fusion, wanted, &work, &cost);
    if (state != SOCL_CODE_READY)
        return state;
    *launch = g_malloc(sizeof **launch + (rewrite->missing != NULL ? sizeof *fusion : 0));
    **launch = (socl_fused_launch){.node.kernel = work, .cost = cost};
    if (rewrite->missing != NULL)
        socl_copy_fusion((*launch)->fusion, fusion);
    g_ptr_array_add(rewrite->copies, *launch);
    g_ptr_array_add(rewrite->launches, work);
    return state;
}

static gboolean attach_scratch(socl_rewrite *rewrite, socl_fusion halves[2])
{
    const socl_stencil *stencil = &halves->recipe.stencil;
    size_t starts[SOCL_MAX_GRIDS + 1] = {0};
    for (int g = 0; g < stencil->grid_count; g++) {
        int64_t bytes = (int64_t)stencil->grids[g].end * stencil->grids[g].cell_bytes;
        starts[g + 1] =
            starts[g] + (size_t)(socl_ceil_div(bytes, STREAMOCL_ALIGNMENT) * STREAMOCL_ALIGNMENT);
    }
    socl_binding all;
    void *handle =
        rewrite->rewriter->take_scratch(rewrite->rewriter->data, starts[stencil->grid_count], &all);
    if (handle == NULL)
        return FALSE;
    g_ptr_array_add(rewrite->scratch, handle);
    for (int g = 0; g < stencil->grid_count; g++)
        halves[0].bindings[stencil->grid_count + g] = halves[1].bindings[g] =
            (socl_binding){.address = all.address + starts[g],
                           .size = starts[g + 1] - starts[g],
                           .device_address = all.device_address + starts[g]};
    return TRUE;
}

gboolean socl_launch_stencil(socl_rewrite *rewrite, socl_fusion halves[2],
                             socl_fused_launch *launches[2])
{
    gboolean has_code = TRUE;
    for (int h = 0; h < 2; h++)
        has_code &= ask(rewrite, &halves[h], TRUE, NULL, NULL) == SOCL_CODE_READY;
    if (!has_code || !attach_scratch(rewrite, halves))
        return FALSE;
    for (int h = 0; h < 2; h++) {
        for (uint32_t b = 0; b < halves[h].recipe.buffer_count; b++)
            halves[h].layouts[b].address = halves[h].bindings[b].device_address;
        if (socl_launch_fusion(rewrite, &halves[h], FALSE, &launches[h]) != SOCL_CODE_READY)
            return FALSE;
        launches[h]->node.kernel->is_indivisible = TRUE;
    }
    return TRUE;
}
