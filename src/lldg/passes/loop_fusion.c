/* Puts a consumer into one group with each producer whose cells it reads, if all that the two
 * groups share they share cell by cell:
 *
 *     t[i] = a[i] * b[i]
 *     u[y][x] = t[y * w + x] + 1           one group
 *     v[y][x] = u[y][x] + u[y + 1][x]      another, since this needs a neighbour's cell */
#include "lldg/passes/legality.h"

/* Bounds the size of fused code, and so the time to compile it. */
enum { MOST_INSTRUCTIONS = 1200 };

/* The commands that pass cells straight to this one. */
static socl_set producers_of(const socl_rewrite *rewrite, uint32_t consumer)
{
    const socl_command_notes *command = &rewrite->commands[consumer];
    socl_set producers = 0;
    SOCL_FOR_EACH_USE (own, command) {
        if (!socl_has_cells(own) || socl_is_empty(own->read))
            continue;
        for (const socl_use *other = rewrite->uses; other < command->uses; other++)
            if ((other->readers & SOCL_ONLY(consumer)) != 0 && socl_share_cells(own, other))
                producers |= SOCL_ONLY(other->command);
    }
    return producers;
}

static gboolean can_be_one_loop(const socl_rewrite *rewrite, socl_set members)
{
    SOCL_FOR_EACH (member, members)
        if (!rewrite->commands[member].may_fuse || (rewrite->commands[member].conflicts & members))
            return FALSE;
    socl_geometry geometry;
    if (__builtin_popcountll(members) > SOCL_MAX_MEMBERS || !socl_is_convex(rewrite, members) ||
        !socl_find_geometry(rewrite, members, &geometry))
        return FALSE;
    int64_t instructions = 0;
    SOCL_FOR_EACH (member, members) {
        const socl_kernel_work *work = rewrite->commands[member].node->kernel;
        instructions += geometry.copies[member] * (work != NULL ? work->instructions : 1);
    }
    return instructions <= MOST_INSTRUCTIONS;
}

gboolean socl_has_cell_flow(const socl_rewrite *rewrite)
{
    SOCL_FOR_EACH_USE (use, rewrite)
        if (socl_has_cells(use) && use->readers != 0)
            return TRUE;
    return FALSE;
}

void socl_fuse_loops(socl_rewrite *rewrite)
{
    for (uint32_t c = 0; c < rewrite->count; c++) {
        for (socl_set left = producers_of(rewrite, c); left != 0;) {
            socl_set other = rewrite->commands[socl_last_of(left)].group;
            socl_set members = rewrite->commands[c].group | other;
            if (can_be_one_loop(rewrite, members))
                socl_merge_groups(rewrite, members);
            left &= ~other;
        }
    }
}
