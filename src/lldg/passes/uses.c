/* Sums up each command's footprint, binding by binding, and finds the element-wise accesses:
 *
 *     out[y * 100 + x] on floats       ->     cells of 4 bytes, in rows 400 bytes apart
 *     in[x - 1] + in[x + 1]            ->     no cells */
#include "lldg/passes/legality.h"

#define FOR_EACH_REGION(region, command, use)                                                      \
    for (const socl_region *(region) = (command)->footprint.regions;                               \
         (region) < (command)->footprint.regions + (command)->footprint.region_count; (region)++)  \
        if ((region)->arg == (use)->binding.arg)

static void add_region(socl_use *use, const socl_region *region)
{
    socl_interval offsets = socl_intersect(socl_region_hull(region, &region->cells),
                                           (socl_interval){region->low, region->high});
    socl_interval inside = socl_intersect(offsets, (socl_interval){0, (int64_t)use->binding.size});
    use->is_regular &= socl_length(inside) == socl_length(offsets) &&
                       region->precision != SOCL_WHOLE && !(region->mode & SOCL_ATOMIC);
    inside = socl_shifted(inside, (int64_t)use->binding.address);
    double bytes = socl_region_bytes(region);
    if (region->mode & SOCL_READ) {
        use->read = socl_hull(use->read, inside);
        use->bytes_read += bytes;
    }
    if (region->mode & SOCL_WRITE) {
        use->written = socl_hull(use->written, inside);
        use->bytes_written = MIN(use->bytes_written + bytes, (double)socl_length(use->written));
    }
}

/* ---- Cells ---- */

/* How far the region moves for one work-item of dimension d, or -1 if that varies. */
static int64_t stride_along(const socl_region *region, uint32_t d)
{
    int64_t stride = 0;
    for (const socl_term *term = region->terms; term < region->terms + region->term_count; term++) {
        if (term->dimension == d && term->divisor != 1)
            return -1;
        stride += term->dimension == d ? term->stride : 0;
    }
    return stride;
}

/* The bytes that a work-item touches in each of its rows, or 0 if they have gaps. */
static int64_t solid_width(const socl_region *region, int64_t rows, int64_t pitch)
{
    int64_t width = region->width;
    for (const socl_span *span = region->spans; span < region->spans + region->span_count; span++) {
        if (span->stride == pitch && span->count <= rows)
            rows = 1;
        else
            width = span->stride <= width ? width + (span->stride * (span->count - 1)) : 0;
    }
    return width;
}

/* Through how many neighbouring rows each work-item of a launch over a plane goes, as it stores. */
static int64_t count_rows(const socl_command_notes *command)
{
    enum { MOST_ROWS = 64 };
    const socl_footprint *footprint = &command->footprint;
    for (const socl_region *region = footprint->regions;
         command->rank == 2 && region < footprint->regions + footprint->region_count; region++) {
        const socl_span *span = region->spans;
        if ((region->mode & SOCL_WRITE) && region->span_count == 1 && span->count <= MOST_ROWS &&
            span->stride * span->count == stride_along(region, 1))
            return span->count;
    }
    return 1;
}

static gboolean extends_along(const socl_region *region, uint32_t d)
{
    return region->cells.end[d] - region->cells.begin[d] > 1;
}

static int64_t base_of(const socl_region *region, const int64_t strides[3])
{
    int64_t base = socl_region_origin(region, region->cells.begin);
    for (uint32_t d = 0; d < 3; d++)
        base -= strides[d] * (int64_t)region->cells.begin[d];
    return base;
}

gboolean socl_moves_by(const socl_region *region, const int64_t strides[3], int64_t *base)
{
    for (uint32_t d = 0; d < 3; d++)
        if (extends_along(region, d) && stride_along(region, d) != strides[d])
            return FALSE;
    *base = base_of(region, strides);
    return TRUE;
}

static gboolean fills_cells(const socl_region *region, int64_t base, const int64_t strides[3],
                            int64_t rows)
{
    int64_t own_base;
    return socl_moves_by(region, strides, &own_base) && own_base == base &&
           region->precision == SOCL_EXACT &&
           solid_width(region, rows, strides[1] / rows) == strides[0];
}

static void find_cells(const socl_command_notes *command, socl_use *use)
{
    int64_t strides[3] = {0, 0, 0};
    const socl_region *model = NULL;
    FOR_EACH_REGION (region, command, use) {
        model = region;
        for (uint32_t d = 0; d < 3; d++)
            strides[d] = extends_along(region, d) ? stride_along(region, d) : strides[d];
    }
    if (model == NULL || strides[0] <= 0 || strides[0] > SOCL_MAX_CELL_BYTES)
        return;
    int64_t base = base_of(model, strides);
    FOR_EACH_REGION (region, command, use)
        if (!fills_cells(region, base, strides, command->rows) || strides[1] % command->rows != 0)
            return;
    strides[1] /= command->rows;
    for (uint32_t d = 1; d < command->rank; d++)
        if (strides[d] / (int64_t)command->active[d - 1] < strides[d - 1] ||
            strides[d] > (int64_t)use->binding.size)
            return;
    use->base = (int64_t)use->binding.address + base;
    memcpy(use->strides, strides, sizeof strides);
}

/* A buffer that is passed twice has cells only if both arguments agree on them. The rows of a
 * work-item can run apart only if each stores nothing but its own cells. */
static void reconcile_cells(const socl_command_notes *command)
{
    gboolean agree = TRUE;
    SOCL_FOR_EACH_USE (use, command)
        agree &= command->rows == 1 || !socl_writes(use) || socl_has_cells(use);
    SOCL_FOR_EACH_USE (a, command)
        for (const socl_use *b = command->uses; b < a; b++)
            agree &=
                !socl_uses_meet(a, b) || (socl_share_cells(a, b) && a->strides[0] == b->strides[0]);
    SOCL_FOR_EACH_USE (use, command)
        use->strides[0] = agree ? use->strides[0] : 0;
}

/* ---- Launches ---- */

static gboolean has_narrow_ids(const streamocl_range *range)
{
    for (uint32_t d = 0; d < 3; d++)
        if (range->global_size[d] >= SOCL_NARROW_LIMIT ||
            range->global_offset[d] >= SOCL_NARROW_LIMIT - range->global_size[d])
            return FALSE;
    return TRUE;
}

static void describe_launch(socl_command_notes *command)
{
    const socl_kernel_work *work = command->node->kernel;
    socl_footprint *footprint = &command->footprint;
    socl_relations_specialise(work->relations, work->range, work->arguments, footprint);
    command->range = *work->range;
    command->rank = work->range->global_size[2] > 1 ? 3 : work->range->global_size[1] > 1 ? 2 : 1;
    command->is_safe = work->printf_bytes == 0;
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        const socl_region *region = &footprint->regions[r];
        const socl_binding *binding = socl_find_binding(work, region->arg);
        for (uint32_t d = 0; d < 3; d++)
            command->active[d] = MAX(command->active[d], region->cells.end[d]);
        if (binding != NULL)
            add_region(&command->uses[binding - work->bindings], region);
        command->is_safe &= binding != NULL;
    }
    command->may_fuse = work->instructions != 0 && has_narrow_ids(work->range);
    SOCL_FOR_EACH_USE (use, command) {
        command->is_safe &= use->is_regular;
        command->may_fuse &= use->binding.arg < SOCL_MAX_MEMBER_BUFFER_ARG;
    }
    command->may_fuse &= command->is_safe;
    if (!command->may_fuse || work->whole_groups)
        return;
    command->rows = count_rows(command);
    command->active[1] *= (uint64_t)command->rows;
    SOCL_FOR_EACH_USE (use, command)
        find_cells(command, use);
    reconcile_cells(command);
}

/* ---- Transfers ---- */

static void describe_transfer(socl_command_notes *command)
{
    const socl_transfer_work *work = command->node->transfer;
    socl_footprint *footprint = &command->footprint;
    socl_binding unused[2];
    footprint->regions = g_new(socl_region, 2);
    footprint->region_count = socl_transfer_regions(work, footprint->regions, unused);
    command->is_safe = TRUE;
    command->may_fuse = work->size[1] * work->size[2] == 1;
    command->rank = 1;
    SOCL_FOR_EACH_USE (use, command) {
        add_region(use, &footprint->regions[use->binding.arg]);
        command->may_fuse &= use->binding.device_address != 0;
    }
}

static gboolean can_move(const socl_command_notes *command, uint64_t item_bytes)
{
    const socl_transfer_work *work = command->node->transfer;
    uint64_t alignment = MIN(item_bytes & -item_bytes, 4);
    SOCL_FOR_EACH_USE (use, command)
        if (use->binding.device_address % alignment != 0)
            return FALSE;
    return item_bytes % MAX(work->pattern_size, 1) == 0 && work->size[0] % item_bytes == 0 &&
           work->size[0] / item_bytes < SOCL_NARROW_LIMIT;
}

/* A transfer moves its bytes in cells like those of a launch that shares a buffer with it. */
static uint64_t choose_item_bytes(const socl_rewrite *rewrite, const socl_command_notes *command)
{
    SOCL_FOR_EACH_USE (own, command)
        SOCL_FOR_EACH_USE (other, rewrite)
            if (socl_has_cells(other) && other->base == (int64_t)own->binding.address &&
                can_move(command, (uint64_t)other->strides[0]))
                return (uint64_t)other->strides[0];
    uint64_t item_bytes = MAX(command->node->transfer->pattern_size, sizeof(uint32_t));
    return can_move(command, item_bytes) ? item_bytes : 0;
}

static void give_cells(const socl_rewrite *rewrite, socl_command_notes *command)
{
    uint64_t item_bytes = choose_item_bytes(rewrite, command);
    command->may_fuse = item_bytes != 0;
    if (!command->may_fuse)
        return;
    uint64_t items = command->node->transfer->size[0] / item_bytes;
    command->range = (streamocl_range){.global_size = {items, 1, 1}};
    memcpy(command->active, command->range.global_size, sizeof command->active);
    SOCL_FOR_EACH_USE (use, command) {
        use->base = (int64_t)use->binding.address;
        use->strides[0] = (int64_t)item_bytes;
    }
}

/* ---- The batch ---- */

static void start_uses(socl_command_notes *command, uint32_t index)
{
    socl_binding room[2];
    const socl_binding *bindings;
    uint32_t count = socl_node_bindings(command->node, room, &bindings);
    command->end = command->uses + count;
    for (uint32_t b = 0; b < count; b++) {
        socl_use *use = &command->uses[b];
        *use =
            (socl_use){.binding = bindings[b],
                       .command = index,
                       .dying = socl_is_last_use(command->node, b) ? bindings[b].allocation : NULL,
                       .is_regular = !command->is_barrier,
                       .web = use,
                       .temporary = -1};
        socl_interval all = {(int64_t)bindings[b].address,
                             (int64_t)(bindings[b].address + bindings[b].size)};
        if (command->is_barrier)
            use->read = use->written = all;
    }
}

/* A buffer may have been released while the graph was looking at the batch's commands. */
static void agree_on_releases(const socl_rewrite *rewrite)
{
    SOCL_FOR_EACH_USE (use, rewrite) {
        const socl_allocation *allocation = use->binding.allocation;
        if (use->dying == NULL && allocation != NULL && allocation->released)
            SOCL_FOR_EACH_USE (other, rewrite)
                use->dying = other->dying == allocation ? allocation : use->dying;
    }
}

void socl_find_uses(socl_rewrite *rewrite, socl_set failed)
{
    size_t most = 1;
    for (uint32_t c = 0; c < rewrite->count; c++) {
        const socl_kernel_work *work = rewrite->commands[c].node->kernel;
        most += work != NULL ? work->binding_count : 2;
    }
    rewrite->uses = rewrite->end = g_new(socl_use, most);
    for (uint32_t c = 0; c < rewrite->count; c++) {
        socl_command_notes *command = &rewrite->commands[c];
        const socl_node *node = command->node;
        /* A launch that waits may wait for the host, and the host for an earlier event. */
        command->is_barrier = socl_node_is_serial(node) || (failed & SOCL_ONLY(c)) != 0 ||
                              (node->kernel != NULL && node->kernel->ordered);
        command->rows = 1;
        command->uses = rewrite->end;
        start_uses(command, c);
        rewrite->end = command->end;
        if (!command->is_barrier)
            (node->kernel != NULL ? describe_launch : describe_transfer)(command);
    }
    agree_on_releases(rewrite);
    for (uint32_t c = 0; c < rewrite->count; c++)
        if (rewrite->commands[c].node->transfer != NULL && rewrite->commands[c].may_fuse)
            give_cells(rewrite, &rewrite->commands[c]);
}
