/* Follows each store until it is *killed*: by a command that is certain to overwrite it, or by the
 * release of its buffer. A command is dead if that happens to all of its stores before anything
 * that is not dead reads them.
 *
 *     fill(sums, 0)
 *     launch(sums[i] = a[i] + b[i])      ->      launch(sums[i] = a[i] + b[i]) */
#include "lldg/passes/legality.h"

static gboolean is_certain_to_store(const socl_rewrite *rewrite, const socl_use *use,
                                    socl_interval bytes)
{
    return use->written.begin <= bytes.begin && bytes.end <= use->written.end &&
           socl_overwrites(rewrite, use, bytes);
}

/* Another allocation at the same addresses starts with no contents, so it does not count. */
static void follow(const socl_rewrite *rewrite, socl_use *store)
{
    const socl_use *end = rewrite->end;
    gboolean is_killed = store->dying != NULL;
    for (socl_use *later = rewrite->commands[store->command].end; later < end; later++) {
        if (later->dying != store->dying)
            continue;
        if (socl_overlap(later->read, store->written)) {
            store->readers |= SOCL_ONLY(later->command);
            if (is_certain_to_store(rewrite, store, later->read))
                later->covers |= SOCL_ONLY(store->command);
        }
        if (is_certain_to_store(rewrite, later, store->written)) {
            is_killed = TRUE;
            end = rewrite->commands[later->command].end;
        }
    }
    store->escapes = !is_killed || !socl_is_hidden(store);
}

void socl_find_liveness(socl_rewrite *rewrite)
{
    SOCL_FOR_EACH_USE (use, rewrite)
        if (socl_writes(use))
            follow(rewrite, use);
}

static gboolean is_dead(const socl_command_notes *command, socl_set dead)
{
    gboolean stores = FALSE;
    SOCL_FOR_EACH_USE (use, command) {
        if (socl_writes(use) && !socl_stays_within(use, dead))
            return FALSE;
        stores |= socl_writes(use);
    }
    return stores && command->is_safe;
}

void socl_drop_dead_commands(socl_rewrite *rewrite)
{
    for (uint32_t c = rewrite->count; c-- > 0;) {
        socl_command_notes *command = &rewrite->commands[c];
        command->node->dead = is_dead(command, rewrite->dead);
        if (!command->node->dead)
            continue;
        rewrite->dead |= SOCL_ONLY(c);
        command->may_fuse = FALSE;
        SOCL_FOR_EACH_USE (use, command)
            use->read = use->written = (socl_interval){0, 0};
    }
    SOCL_FOR_EACH_USE (use, rewrite)
        use->readers &= ~rewrite->dead;
}
