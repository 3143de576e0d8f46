#include "lldg/passes/legality.h"

gboolean socl_overwrites(const socl_rewrite *rewrite, const socl_use *use, socl_interval bytes)
{
    const socl_command_notes *command = &rewrite->commands[use->command];
    const socl_kernel_work *work = command->node->kernel;
    if (command->is_barrier || use->bytes_written < (double)socl_length(bytes))
        return FALSE;
    if (work == NULL)
        return use->bytes_written == (double)use->binding.size;
    bytes = socl_shifted(bytes, -(int64_t)use->binding.address);
    return socl_relations_overwrites(work->relations, work->range, work->arguments,
                                     use->binding.arg, bytes.begin, bytes.end);
}

gboolean socl_is_last_use(const socl_node *node, uint32_t binding)
{
    return binding < 64 && (node->last_uses & SOCL_ONLY(binding)) != 0;
}

gboolean socl_is_hidden(const socl_use *use)
{
    return use->binding.allocation != NULL;
}

gboolean socl_stays_within(const socl_use *use, socl_set group)
{
    return !use->escapes && (use->readers & ~group) == 0;
}

gboolean socl_is_covered(const socl_use *use, socl_set writers)
{
    return socl_is_empty(use->read) || (use->covers & writers) != 0;
}

/* Strides of 0 belong to a command with fewer dimensions, which geometry.c lays along the rows. */
gboolean socl_share_cells(const socl_use *a, const socl_use *b)
{
    return socl_has_cells(a) && socl_has_cells(b) && socl_cell_base(a) == socl_cell_base(b) &&
           (a->strides[1] == 0 || b->strides[1] == 0 ||
            (a->strides[1] == b->strides[1] && a->strides[2] == b->strides[2]));
}

gboolean socl_is_convex(const socl_rewrite *rewrite, socl_set members)
{
    socl_set ancestors = 0;
    SOCL_FOR_EACH (member, members)
        ancestors |= rewrite->commands[member].ancestors;
    SOCL_FOR_EACH (ancestor, ancestors & ~members)
        if (rewrite->commands[ancestor].ancestors & members)
            return FALSE;
    return TRUE;
}

gboolean socl_spares_producers(const socl_rewrite *rewrite, uint32_t consumer, socl_set producers)
{
    SOCL_FOR_EACH_USE (own, &rewrite->commands[consumer])
        SOCL_FOR_EACH (producer, socl_writes(own) ? producers : 0)
            SOCL_FOR_EACH_USE (other, &rewrite->commands[producer])
                if (socl_uses_meet(own, other))
                    return FALSE;
    return TRUE;
}
