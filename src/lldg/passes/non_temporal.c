/* Finds the large results that would only pass through the caches. */
#include "lldg/passes/passes.h"

static gboolean is_alone(const socl_node *const *chain, uint32_t count, const socl_binding *own)
{
    socl_interval addresses = {(int64_t)own->address, (int64_t)(own->address + own->size)};
    for (uint32_t s = 0; s < count; s++) {
        socl_binding room[2];
        const socl_binding *bindings;
        for (uint32_t b = socl_node_bindings(chain[s], room, &bindings); b-- > 0;) {
            const socl_binding *other = &bindings[b];
            if (other != own && other->mode != 0 &&
                socl_overlap(addresses, (socl_interval){(int64_t)other->address,
                                                        (int64_t)(other->address + other->size)}))
                return FALSE;
        }
    }
    return TRUE;
}

uint32_t socl_find_non_temporal(const socl_node *const *chain, uint32_t count, uint32_t stage,
                                int64_t least_bytes)
{
    const socl_kernel_work *work = chain[stage]->kernel;
    uint32_t candidates = 0;
    for (const socl_binding *own = work->bindings; own < work->bindings + work->binding_count;
         own++)
        if (own->mode == SOCL_WRITE && own->arg < 32 && (int64_t)own->size >= least_bytes &&
            socl_temporary_at((int64_t)own->address) < 0 && is_alone(chain, count, own))
            candidates |= 1U << own->arg;
    if (candidates == 0)
        return 0;

    socl_footprint footprint = {0};
    socl_relations_specialise(work->relations, work->range, work->arguments, &footprint);
    double bytes[32] = {0};
    uint32_t found = 0;
    for (const socl_region *region = footprint.regions;
         region < footprint.regions + footprint.region_count; region++) {
        if (region->arg >= 32 || region->precision > SOCL_BOX)
            continue;
        bytes[region->arg] += socl_region_bytes(region);
        found |= bytes[region->arg] >= (double)least_bytes ? 1U << region->arg : 0;
    }
    socl_footprint_clear(&footprint);
    return found & candidates;
}
