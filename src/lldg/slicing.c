#include "lldg/slicing.h"

#include "lldg/region.h"
#include "lldg/rewrite.h"

enum {
    TRANSFER_GRANULE = 256, /* bytes */
    MAX_ROWS_IN_SLICE = 32, /* more streams than this would defeat the prefetchers */
};

/* The dimension along which the code is vectorised is the one that runs along memory, so a sweep
 * takes it as its innermost. Each order is its own inverse. */
static const uint8_t sweep_orders[3][3] = {{0, 1, 2}, {1, 0, 2}, {2, 1, 0}};

static void reorder(uint64_t values[3], const uint8_t order[3])
{
    const uint64_t old[3] = {values[0], values[1], values[2]};
    for (int d = 0; d < 3; d++)
        values[d] = old[order[d]];
}

static void reorder_footprint(socl_footprint *footprint, const uint8_t order[3])
{
    reorder(footprint->cell_size, order);
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        socl_region *region = &footprint->regions[r];
        reorder(region->cells.begin, order);
        reorder(region->cells.end, order);
        for (uint32_t t = 0; t < region->term_count; t++)
            region->terms[t].dimension = order[region->terms[t].dimension];
    }
}

/* ---- One command ---- */

int64_t socl_node_bytes(const socl_node *node)
{
    const socl_transfer_work *transfer = node->transfer;
    if (transfer != NULL)
        return (int64_t)(2 * transfer->size[0] * transfer->size[1] * transfer->size[2]);
    int64_t bytes = 0;
    for (uint32_t b = 0; b < node->kernel->binding_count; b++)
        bytes += (int64_t)node->kernel->bindings[b].size;
    return bytes;
}

/* The smallest box that a tile may be made of: whole cells, whole work-groups if the code needs
 * them, and whole vectors. */
static void choose_granule(const socl_kernel_work *work, const uint64_t *cell, uint64_t granule[3])
{
    for (int d = 0; d < 3; d++)
        granule[d] = work->whole_groups ? work->range->local_size[d] : cell != NULL ? cell[d] : 1;
    uint64_t *width = &granule[work->lane_axis];
    uint64_t *height = &granule[work->lane_axis == 0];
    if (!work->whole_groups && *width < work->lanes)
        *width *= (work->lanes + *width - 1) / *width;
    if (!work->whole_groups && *height < work->rows)
        *height *= (work->rows + *height - 1) / *height;
}

static void thicken_slices(socl_sweep *sweep, double least_items)
{
    double items = (double)sweep->size[0] * (double)sweep->size[1] * (double)sweep->size[2];
    int64_t factor = (int64_t)((least_items - 1) * (double)sweep->count / items) + 1;
    int64_t outer = sweep->count / sweep->grid[sweep->axis];
    factor = MIN(factor, sweep->grid[sweep->axis]);
    sweep->granule[sweep->axis] *= (uint64_t)factor;
    sweep->grid[sweep->axis] = socl_ceil_div(sweep->grid[sweep->axis], factor);
    sweep->count = outer * sweep->grid[sweep->axis];
}

static void sweep_launch(socl_slicing *slicing, const uint8_t order[3],
                         const socl_slice_limits *limits)
{
    const socl_kernel_work *work = slicing->node->kernel;
    uint64_t size[3];
    uint64_t granule[3];
    memcpy(size, work->range->global_size, sizeof size);
    choose_granule(work, slicing->analysed ? slicing->footprint.cell_size : NULL, granule);
    reorder(size, order);
    reorder(granule, order);

    int64_t wanted = limits->least_count;
    if (limits->most_bytes != 0)
        wanted = MAX(wanted, MIN(socl_node_bytes(slicing->node) / limits->most_bytes, 1 << 20));
    if (work->in_strips)
        wanted = (int64_t)size[1];
    socl_sweep_init(&slicing->sweep, size, granule, wanted);
    memcpy(slicing->granule, slicing->sweep.granule, sizeof slicing->granule);
    memcpy(slicing->sweep.dimensions, order, sizeof slicing->sweep.dimensions);

    const uint64_t *local = work->range->local_size;
    uint64_t least = work->whole_groups ? limits->least_groups * local[0] * local[1] * local[2]
                                        : limits->least_items;
    if (least != 0)
        thicken_slices(&slicing->sweep, (double)least);
}

static void slice_launch(socl_slicing *slicing, const socl_slice_limits *limits)
{
    const socl_kernel_work *work = slicing->node->kernel;
    if (slicing->analysed)
        socl_relations_specialise(work->relations, work->range, work->arguments,
                                  &slicing->footprint);
    sweep_launch(slicing, sweep_orders[work->lane_axis], limits);
}

static void slice_transfer(socl_slicing *slicing, const socl_slice_limits *limits)
{
    const socl_transfer_work *work = slicing->node->transfer;
    const uint64_t size[3] = {work->size[0], work->size[1], work->size[2]};
    uint64_t granule[3] = {TRANSFER_GRANULE, 1, 1};
    if (work->pattern_size != 0 && TRANSFER_GRANULE % work->pattern_size != 0)
        granule[0] *= work->pattern_size;
    socl_sweep_init(&slicing->sweep, size, granule, limits->least_count);
}

void socl_slice(socl_slicing *slicing, const socl_node *node, gboolean analyse,
                const socl_slice_limits *limits)
{
    slicing->node = node;
    slicing->analysed = analyse;
    (node->kernel != NULL ? slice_launch : slice_transfer)(slicing, limits);
}

/* ---- Launches with a few long rows ---- */

static gboolean is_analysed_launch(const socl_slicing *slicing)
{
    return slicing->analysed && slicing->node->kernel != NULL && !slicing->node->dead;
}

static gboolean has_few_rows(const socl_slicing *slicing)
{
    const socl_sweep *sweep = &slicing->sweep;
    return is_analysed_launch(slicing) && !slicing->node->kernel->ordered &&
           !slicing->node->kernel->in_strips && sweep->dimensions[0] == 0 && sweep->size[2] == 1 &&
           sweep->grid[1] > 1 && sweep->size[1] <= MAX_ROWS_IN_SLICE;
}

/* Whether the slices of a launch all touch several rows of this pitch, and move along those. */
static gboolean runs_along_rows(const socl_slicing *slicing, uint32_t arg, int64_t pitch)
{
    uint32_t swept = 0;
    for (uint32_t d = slicing->sweep.axis; d < 3; d++)
        swept |= 1U << slicing->sweep.dimensions[d];
    int64_t travel = socl_travel(&slicing->footprint, arg, swept);
    socl_interval touched = {0, 0};
    for (uint32_t r = 0; r < slicing->footprint.region_count; r++) {
        const socl_region *region = &slicing->footprint.regions[r];
        if (region->arg == arg)
            touched = socl_hull(touched, socl_region_hull(region, &region->cells));
    }
    return travel != 0 && travel < pitch && socl_length(touched) > pitch + travel;
}

static gboolean crosses(const socl_slicing *own, const socl_slicing *other)
{
    const socl_kernel_work *work = own->node->kernel;
    const socl_kernel_work *theirs = other->node->kernel;
    for (const socl_binding *a = work->bindings; a < work->bindings + work->binding_count; a++)
        for (uint32_t b = 0; b < theirs->binding_count; b++)
            if (a->address == theirs->bindings[b].address &&
                socl_hazards(a->mode, theirs->bindings[b].mode) != 0 &&
                runs_along_rows(other, theirs->bindings[b].arg,
                                socl_travel(&own->footprint, a->arg, 1U << 1) /
                                    (int64_t)(own->sweep.size[1] - 1)))
                return TRUE;
    return FALSE;
}

void socl_align_sweeps(socl_slicing *const *batch, uint32_t count, const socl_slice_limits *limits)
{
    socl_set undecided = 0;
    socl_set leaders = 0;
    for (uint32_t c = 0; c < count; c++) {
        if (has_few_rows(batch[c]))
            undecided |= SOCL_ONLY(c);
        else if (is_analysed_launch(batch[c]))
            leaders |= SOCL_ONLY(c);
    }
    while (leaders != 0) {
        uint32_t leader = socl_last_of(leaders);
        leaders &= ~SOCL_ONLY(leader);
        SOCL_FOR_EACH (c, undecided) {
            if (!crosses(batch[c], batch[leader]))
                continue;
            sweep_launch(batch[c], sweep_orders[1], limits);
            undecided &= ~SOCL_ONLY(c);
            leaders |= SOCL_ONLY(c);
        }
    }
}

/* ---- A batch ---- */

static void add_accesses(socl_slicing *slicing, socl_accesses *accesses)
{
    const socl_node *node = slicing->node;
    const socl_sweep *sweep = &slicing->sweep;
    if (node->dead)
        return;
    if (node->kernel == NULL) {
        socl_add_transfer_accesses(sweep, node->transfer, accesses);
    } else if (slicing->analysed) {
        reorder_footprint(&slicing->footprint, sweep->dimensions);
        socl_add_footprint_accesses(sweep, node->kernel, &slicing->footprint, accesses);
        reorder_footprint(&slicing->footprint, sweep->dimensions);
    } else {
        socl_add_binding_accesses(sweep, node->kernel->bindings, node->kernel->binding_count,
                                  accesses);
    }
    socl_add_serial_access(node, sweep, accesses);
}

socl_sliced_command *socl_relate_slices(socl_slicing *const *batch, uint32_t count)
{
    socl_sliced_command *commands = g_new(socl_sliced_command, count);
    g_autoptr(socl_access_table) table = socl_access_table_new();
    for (uint32_t c = 0; c < count; c++) {
        socl_sliced_command *command = &commands[c];
        const socl_kernel_work *kernel = batch[c]->node->kernel;
        command->ticket = c + 1;
        command->sweep = batch[c]->sweep;
        command->is_transfer = kernel == NULL;
        command->ordered = kernel != NULL && kernel->ordered;
        command->in_strips = kernel != NULL && kernel->in_strips;
        command->streams = batch[c]->analysed && !socl_node_is_serial(batch[c]->node);
        command->width = batch[c]->width;
        socl_array_init(&command->accesses);
        socl_array_init(&command->edges);
        add_accesses(batch[c], &command->accesses);
        socl_access_table_add(table, &command->ticket, &command->accesses, 1, &command->edges);
    }
    return commands;
}

void socl_sliced_commands_free(socl_sliced_command *commands, uint32_t count)
{
    for (uint32_t c = 0; c < count; c++) {
        socl_array_clear(&commands[c].accesses);
        socl_array_clear(&commands[c].edges);
    }
    g_free(commands);
}

/* ---- Keys: all that socl_relate_slices() reads ---- */

static void add_footprint_key(GString *key, const socl_footprint *footprint)
{
    SOCL_ADD_TO_KEY(key, SOCL_THREE(footprint->cell_size), footprint->region_count);
    for (uint32_t r = 0; r < footprint->region_count; r++)
        socl_add_region_to_key(key, &footprint->regions[r]);
}

static void add_memory_key(GString *key, const socl_slicing *slicing)
{
    socl_binding room[2];
    const socl_binding *bindings;
    uint32_t count = socl_node_bindings(slicing->node, room, &bindings);
    SOCL_ADD_TO_KEY(key, count);
    for (const socl_binding *binding = bindings; binding < bindings + count; binding++)
        SOCL_ADD_TO_KEY(key, binding->arg, binding->mode, binding->commutation, binding->address,
                        binding->size);
    const socl_transfer_work *work = slicing->node->transfer;
    if (work != NULL)
        SOCL_ADD_TO_KEY(key, work->target_pitch[0], work->target_pitch[1], work->source_pitch[0],
                        work->source_pitch[1], work->alias.mode, work->alias.address,
                        work->alias.size);
    else if (slicing->analysed)
        add_footprint_key(key, &slicing->footprint);
}

GBytes *socl_batch_key(socl_slicing *const *batch, uint32_t count)
{
    GString *key = g_string_sized_new((gsize)count * 512);
    for (uint32_t c = 0; c < count; c++) {
        const socl_slicing *slicing = batch[c];
        const socl_node *node = slicing->node;
        const socl_sweep *sweep = &slicing->sweep;
        SOCL_ADD_TO_KEY(key, node->kernel != NULL ? 1 + (node->kernel->ordered != FALSE) : 0,
                        node->kernel != NULL && node->kernel->in_strips, node->dead,
                        socl_node_is_serial(node), slicing->analysed, slicing->width,
                        SOCL_THREE(sweep->size), SOCL_THREE(sweep->granule), sweep->axis,
                        sweep->dimensions[0]);
        /* Otherwise its addresses decide nothing. */
        if (!node->dead && (count > 1 || slicing->analysed || socl_node_temporaries(node) != 0))
            add_memory_key(key, slicing);
    }
    return g_string_free_to_bytes(key);
}
