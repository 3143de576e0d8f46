/* The order that groups must keep. It is found anew here, since temporaries have fewer hazards than
 * their buffers, and footprints fewer than bindings. */
#include "lldg/passes/legality.h"

/* The application's memory may have two addresses, so its transfers keep their order. */
static gboolean must_follow(const socl_command_notes *later, const socl_command_notes *earlier)
{
    const socl_transfer_work *a = later->node->transfer;
    const socl_transfer_work *b = earlier->node->transfer;
    return later->is_barrier || earlier->is_barrier ||
           (a != NULL && b != NULL && a->alias.mode != 0 && b->alias.mode != 0);
}

void socl_order_groups(socl_rewrite *rewrite)
{
    for (uint32_t c = 0; c < rewrite->count; c++) {
        socl_command_notes *command = &rewrite->commands[c];
        socl_set producers = 0;
        command->conflicts = 0;
        SOCL_FOR_EACH_USE (own, command) {
            for (const socl_use *other = rewrite->uses; other < command->uses; other++) {
                if (!socl_uses_meet(own, other))
                    continue;
                producers |= SOCL_ONLY(other->command);
                command->conflicts |= socl_share_cells(own, other) ? 0 : SOCL_ONLY(other->command);
            }
        }
        command->group = SOCL_ONLY(c);
        command->ancestors = 0;
        for (uint32_t p = 0; p < c; p++)
            if ((producers & SOCL_ONLY(p)) != 0 || must_follow(command, &rewrite->commands[p]))
                command->ancestors |= SOCL_ONLY(p) | rewrite->commands[p].ancestors;
    }
}

void socl_merge_groups(socl_rewrite *rewrite, socl_set members)
{
    socl_set ancestors = 0;
    SOCL_FOR_EACH (member, members)
        ancestors |= rewrite->commands[member].ancestors & ~members;
    for (uint32_t c = 0; c < rewrite->count; c++) {
        socl_command_notes *command = &rewrite->commands[c];
        if (members & SOCL_ONLY(c)) {
            command->group = members;
            command->ancestors = ancestors;
        } else if (command->ancestors & members) {
            command->ancestors |= ancestors | members;
        }
    }
}
