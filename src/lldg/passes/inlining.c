/* Decides between recomputing and storing. A consumer that is not element-wise, such as a sum,
 * computes its producers' cells where it would have loaded them, if nothing else needs them and
 * that adds little work. Otherwise they go through a window.
 *
 *     t[i] = a[i] * b[i];  sum of t            inlined: each cell is read once
 *     t[i] = a[i] * b[i];  3 x 3 box over t    not inlined: nine times */
#include "lldg/passes/legality.h"

/* What a cell costs if it goes through a window: a store and a load. */
enum { WINDOW_OPERATIONS = 2 };

static gboolean reads_whole_cells(const socl_command_notes *consumer, const socl_use *use,
                                  int64_t base, int64_t cell)
{
    const socl_footprint *footprint = &consumer->footprint;
    for (const socl_region *region = footprint->regions;
         region < footprint->regions + footprint->region_count; region++) {
        if (region->arg != use->binding.arg)
            continue;
        gboolean is_aligned = region->precision <= SOCL_BOX && region->width % cell == 0 &&
                              ((int64_t)use->binding.address + region->base - base) % cell == 0;
        for (uint32_t t = 0; t < region->term_count; t++)
            is_aligned &= region->terms[t].stride % cell == 0;
        for (uint32_t s = 0; s < region->span_count; s++)
            is_aligned &= region->spans[s].stride % cell == 0;
        if (!is_aligned)
            return FALSE;
    }
    return TRUE;
}

/* How often the consumer reads each cell through `use`; -1 if those are not the group's to give. */
static double count_reads(const socl_rewrite *rewrite, const socl_use *use, socl_set group,
                          const socl_geometry *geometry)
{
    const socl_use *source = NULL;
    SOCL_FOR_EACH (member, group) {
        SOCL_FOR_EACH_USE (store, &rewrite->commands[member]) {
            if (!socl_uses_meet(store, use))
                continue;
            if (store->dying != use->dying || (source != NULL && !socl_share_cells(source, store)))
                return -1;
            source = store;
        }
    }
    if (source == NULL)
        return 0;
    int64_t cell = geometry->copies[source->command] * source->strides[0];
    return socl_is_covered(use, group) &&
                   reads_whole_cells(&rewrite->commands[use->command], use, source->base, cell)
               ? use->bytes_read / source->bytes_written
               : -1;
}

/* Returns what the group computes for one of its work-items, or -1 if it has other effects. */
static double count_operations(const socl_rewrite *rewrite, socl_set group, uint32_t consumer)
{
    double operations = 0;
    SOCL_FOR_EACH (member, group) {
        const socl_command_notes *command = &rewrite->commands[member];
        SOCL_FOR_EACH_USE (use, command)
            if (socl_writes(use) &&
                (!socl_has_cells(use) || !socl_stays_within(use, group | SOCL_ONLY(consumer))))
                return -1;
        if (!command->may_fuse || command->rank != 1)
            return -1;
        operations += command->node->kernel != NULL ? command->node->kernel->operations : 1;
    }
    return operations;
}

static gboolean is_worth_inlining(const socl_rewrite *rewrite, socl_set group, uint32_t consumer)
{
    double operations = count_operations(rewrite, group, consumer);
    socl_geometry geometry;
    if (operations < 0 || !socl_spares_producers(rewrite, consumer, group) ||
        !socl_find_geometry(rewrite, group, &geometry))
        return FALSE;
    SOCL_FOR_EACH_USE (use, &rewrite->commands[consumer]) {
        double reads = count_reads(rewrite, use, group, &geometry);
        if (reads < 0 || (reads - 1) * operations > WINDOW_OPERATIONS)
            return FALSE;
    }
    return TRUE;
}

socl_set socl_find_producers_to_inline(const socl_rewrite *rewrite, uint32_t consumer)
{
    const socl_command_notes *command = &rewrite->commands[consumer];
    socl_set seen = 0;
    socl_set chosen = 0;
    socl_set related = 0; /* the chosen groups' ancestors */
    if (!command->may_fuse || command->node->kernel == NULL)
        return 0;
    for (const socl_use *use = rewrite->uses; use < command->uses; use++) {
        const socl_command_notes *producer = &rewrite->commands[use->command];
        socl_set members = chosen | producer->group | SOCL_ONLY(consumer);
        if (!(use->readers & SOCL_ONLY(consumer)) || (seen & producer->group))
            continue;
        seen |= producer->group;
        if (socl_last_of(members) == consumer && !(related & producer->group) &&
            !(producer->ancestors & chosen) && __builtin_popcountll(members) <= SOCL_MAX_MEMBERS &&
            socl_is_convex(rewrite, members) &&
            is_worth_inlining(rewrite, producer->group, consumer)) {
            chosen |= producer->group;
            related |= producer->ancestors;
        }
    }
    return chosen;
}
