/* Renaming. The uses between which values flow form a *web*. If nothing from before the batch flows
 * into one, and nothing flows out, it is a temporary, and moves to addresses of its own:
 *
 *     block = a * b;  x = blur(block);           t0 = a * b;  x = blur(t0);
 *     block = a * a;  y = blur(block);     ->    t1 = a * a;  y = blur(t1);
 *
 * That removes the hazards which came only of reusing memory. */
#include "lldg/passes/legality.h"

static socl_use *web_of(socl_use *use)
{
    while (use->web != use)
        use = use->web = use->web->web;
    return use;
}

static void unite(socl_use *a, socl_use *b)
{
    a = web_of(a);
    b = web_of(b);
    *(a < b ? &b->web : &a->web) = a < b ? a : b;
}

static socl_interval addresses_of(const socl_use *use)
{
    return (socl_interval){(int64_t)use->binding.address,
                           (int64_t)(use->binding.address + use->binding.size)};
}

/* A kernel may notice if two arguments no longer point into one buffer. */
static void find_webs(socl_rewrite *rewrite)
{
    SOCL_FOR_EACH_USE (use, rewrite) {
        if (rewrite->dead & SOCL_ONLY(use->command))
            continue;
        for (socl_use *other = rewrite->commands[use->command].uses; other < use; other++)
            if (socl_overlap(addresses_of(use), addresses_of(other)))
                unite(use, other);
        SOCL_FOR_EACH (reader, use->readers)
            SOCL_FOR_EACH_USE (other, &rewrite->commands[reader])
                if (other->dying == use->dying && socl_overlap(other->read, use->written))
                    unite(use, other);
    }
    SOCL_FOR_EACH_USE (use, rewrite)
        use->web = web_of(use);
}

/* ---- Reads that several stores cover, or that have gaps ---- */

static void bind_regions(const socl_use *use, const socl_footprint *footprint, uint32_t mode,
                         GArray *bound)
{
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        socl_bound_region added = {footprint->regions[r],
                                   (int64_t)(use->binding.address - use->web->binding.address),
                                   (int64_t)use->binding.size, mode == SOCL_WRITE};
        if (added.region.arg != use->binding.arg || !(added.region.mode & mode))
            continue;
        added.region.mode = mode;
        g_array_append_val(bound, added);
    }
}

static void bind_must_writes(const socl_rewrite *rewrite, const socl_use *use, GArray *bound)
{
    const socl_command_notes *command = &rewrite->commands[use->command];
    const socl_kernel_work *work = command->node->kernel;
    socl_footprint must = {0};
    if (work != NULL)
        socl_relations_must_writes(work->relations, work->range, work->arguments, &must);
    bind_regions(use, work != NULL ? &must : &command->footprint, SOCL_WRITE, bound);
    socl_footprint_clear(&must);
}

/* Whether an imagined store to all of the reader's buffer, before the must-writes, reaches it. */
static gboolean finds_old_contents(const socl_bound_region *regions, uint32_t writes,
                                   uint32_t reads)
{
    socl_bound_region old = regions[writes];
    old.region = (socl_region){
        .mode = SOCL_WRITE, .cells.end = {1, 1, 1}, .width = old.size, .high = old.size};
    const socl_flow_command commands[] = {{&old, 1}, {regions, writes}, {regions + writes, reads}};
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(socl_flow_source));
    socl_find_flow(commands, 2, sources);
    return sources->len != 0 && g_array_index(sources, socl_flow_source, 0).command == 0;
}

static gboolean is_covered_by_flow(const socl_rewrite *rewrite, const socl_use *reader)
{
    g_autoptr(GArray) bound = g_array_new(FALSE, FALSE, sizeof(socl_bound_region));
    for (const socl_use *use = reader->web; use->command < reader->command; use++)
        if (use->web == reader->web && socl_writes(use))
            bind_must_writes(rewrite, use, bound);
    guint writes = bound->len;
    bind_regions(reader, &rewrite->commands[reader->command].footprint, SOCL_READ, bound);
    if (writes == 0)
        return FALSE;

    const socl_bound_region *regions = &g_array_index(bound, socl_bound_region, 0);
    GString *text = g_string_new(NULL);
    for (guint r = 0; r < bound->len; r++) {
        SOCL_ADD_TO_KEY(text, regions[r].address, regions[r].size);
        socl_add_region_to_key(text, &regions[r].region);
    }
    g_autoptr(GBytes) key = g_string_free_to_bytes(text);
    gboolean *proof = socl_plan_cache_find(rewrite->rewriter->proofs, key);
    if (proof == NULL) {
        proof = g_atomic_rc_box_new(gboolean);
        *proof = !finds_old_contents(regions, writes, bound->len - writes);
        socl_plan_cache_add(rewrite->rewriter->proofs, key, proof, sizeof *proof);
    }
    gboolean is_covered = *proof;
    g_atomic_rc_box_release(proof);
    return is_covered;
}

/* ---- Temporaries ---- */

static socl_stored_reason find_plain_reason(const socl_use *use)
{
    if (!socl_is_hidden(use))
        return SOCL_STORED_EXPOSED;
    if (socl_writes(use) && !socl_stays_within(use, ~UINT64_C(0)))
        return SOCL_STORED_LIVE;
    return use->is_regular ? SOCL_STORED_NEVER : SOCL_STORED_IRREGULAR;
}

static void find_reasons(const socl_rewrite *rewrite)
{
    SOCL_FOR_EACH_USE (use, rewrite) {
        socl_stored_reason reason = find_plain_reason(use);
        if (reason != SOCL_STORED_NEVER &&
            (use->web->reason == SOCL_STORED_NEVER || reason < use->web->reason))
            use->web->reason = reason;
    }
    SOCL_FOR_EACH_USE (use, rewrite)
        if (use->web->reason == SOCL_STORED_NEVER && !socl_is_covered(use, ~UINT64_C(0)) &&
            !is_covered_by_flow(rewrite, use))
            use->web->reason = SOCL_STORED_UNCOVERED;
}

void socl_find_temporaries(socl_rewrite *rewrite)
{
    find_webs(rewrite);
    find_reasons(rewrite);
    int count = 0;
    SOCL_FOR_EACH_USE (use, rewrite) {
        socl_use *first = use->web;
        if (socl_writes(use) && first->temporary < 0 && first->reason == SOCL_STORED_NEVER) {
            if (count == SOCL_MAX_TEMPORARIES) {
                first->reason = SOCL_STORED_UNFOLDED;
                continue;
            }
            /* In the middle, since other uses may begin before it. Alignments stay as they are. */
            first->temporary = count++;
            first->shift = SOCL_FIRST_TEMPORARY + (first->temporary * SOCL_ANY_SIZE) +
                           (SOCL_ANY_SIZE / 2) -
                           (int64_t)(first->binding.address & -(uintptr_t)STREAMOCL_ALIGNMENT);
        }
    }
    SOCL_FOR_EACH_USE (use, rewrite) {
        use->reason = use->web->reason;
        use->temporary = use->web->temporary;
        use->shift = use->web->shift;
    }
}

void socl_pin_temporaries(socl_rewrite *rewrite, socl_set pinned, socl_stored_reason reason)
{
    SOCL_FOR_EACH_USE (use, rewrite) {
        if (use->temporary >= 0 && (pinned & SOCL_ONLY(use->temporary)) != 0) {
            use->reason = reason;
            use->temporary = -1;
            use->shift = 0;
        }
    }
}

socl_set socl_node_temporaries(const socl_node *node)
{
    socl_binding room[2];
    const socl_binding *bindings;
    socl_set bound = 0;
    for (uint32_t b = socl_node_bindings(node, room, &bindings); b-- > 0;) {
        int temporary = socl_temporary_at((int64_t)bindings[b].address);
        bound |= temporary >= 0 ? SOCL_ONLY(temporary) : 0;
    }
    return bound;
}

typedef struct {
    socl_node node;
    socl_transfer_work transfer;
    socl_kernel_work kernel;
    socl_binding bindings[];
} node_copy;

const socl_node *socl_rename_temporaries(socl_rewrite *rewrite, uint32_t index)
{
    const socl_command_notes *command = &rewrite->commands[index];
    const socl_use *uses = command->uses;
    size_t count = (size_t)(command->end - uses);
    gboolean has_temporary = FALSE;
    SOCL_FOR_EACH_USE (use, command)
        has_temporary |= use->temporary >= 0;
    if (!has_temporary)
        return command->node;

    node_copy *copy = g_malloc0(sizeof *copy + (count * sizeof(socl_binding)));
    g_ptr_array_add(rewrite->copies, copy);
    for (size_t b = 0; b < count; b++) {
        copy->bindings[b] = uses[b].binding;
        copy->bindings[b].address += (uintptr_t)uses[b].shift;
    }
    if (command->node->kernel != NULL) {
        copy->kernel = *command->node->kernel;
        copy->kernel.bindings = copy->bindings;
        copy->node.kernel = &copy->kernel;
    } else {
        copy->transfer = *command->node->transfer;
        copy->transfer.target = (void *)copy->bindings[0].address;
        if (count > 1)
            copy->transfer.source = (const void *)copy->bindings[1].address;
        copy->node.transfer = &copy->transfer;
    }
    return &copy->node;
}
