/* Finds the steps of a stencil: neighbouring launches, each of which stores only its own cells, and
 * reads those of the others only nearby. They become two launches that work in local memory.
 *
 *     b = step(a);  a = step(b);  ...  (20 times)    ->    (a', b') = 10 steps of (a, b)
 *                                                          (a, b) = 10 steps of (a', b')
 *
 * Work-groups read each other's cells, so neither launch can work in place. The first writes
 * scratch memory, and the second comes back from there. */
#include "lldg/passes/passes.h"

enum {
    MOST_REACH = 4,
    MOST_CELLS = 24, /* for a work-item. More would make the code longer, and save little halo */
    MOST_PITCH = 1 << 22,
    MOST_GRID_CELLS = 1 << 30,
};

/* Times, as the operations that a GPU could do meanwhile: for a byte of a grid that a launch moves
 * by itself and that a fused one does, and for a step in local memory beside its own operations. */
#define STREAMED_BYTE 8.5
#define FUSED_BYTE 13.5
#define STEP_OVERHEAD 8.0

typedef int32_t margins[2][2]; /* by dimension: before, and after */

typedef struct {
    socl_binding binding;
    int64_t cell;
    int64_t base;
    socl_interval touched;
} grid;

typedef struct {
    const socl_command_notes *command;
    uint32_t reads, writes; /* a bit for each grid */
    margins reach[SOCL_MAX_GRIDS];
} step;

typedef struct {
    const socl_rewrite *rewrite;
    uint32_t rank;
    int64_t pitch; /* in cells */
    uint32_t grid_count;
    grid grids[SOCL_MAX_GRIDS];
    uint32_t count;
    step steps[SOCL_MAX_BATCH];
} series;

/* ---- Steps ---- */

/* A fused launch also rewrites cells that no step does, so nobody else may be using them. That
 * holds for memory that the host cannot address, whose name differs from its address. */
static gboolean add_grid(series *self, const socl_use *store)
{
    const socl_binding *binding = &store->binding;
    int64_t cell = store->strides[0];
    if (!socl_has_cells(store) || cell > 16 || (cell & (cell - 1)) != 0 ||
        binding->address == binding->device_address)
        return FALSE;
    int64_t pitch = self->rank == 2 ? store->strides[1] / cell : 0;
    self->pitch = self->grid_count == 0 ? pitch : self->pitch;
    if (pitch != self->pitch || pitch > MOST_PITCH ||
        (int64_t)binding->size / cell > MOST_GRID_CELLS ||
        ((store->strides[1] | store->base | (int64_t)binding->address | (int64_t)binding->size |
          (int64_t)binding->device_address) &
         (cell - 1)) != 0)
        return FALSE;
    for (const grid *known = self->grids; known < self->grids + self->grid_count; known++)
        if (socl_overlap(socl_binding_bytes(&known->binding), socl_binding_bytes(binding)))
            return known->cell == cell && known->base == store->base;
    if (self->grid_count == SOCL_MAX_GRIDS)
        return FALSE;
    self->grids[self->grid_count++] = (grid){*binding, cell, .base = store->base};
    return TRUE;
}

static gboolean add_step(series *self, const socl_rewritten *listed)
{
    const socl_command_notes *command = &self->rewrite->commands[socl_last_of(listed->members)];
    const uint64_t *cell_size = command->footprint.cell_size;
    self->rank = self->count == 0 ? command->rank : self->rank;
    if (listed->node != command->node || listed->members != command->group ||
        listed->node->kernel == NULL || !command->may_fuse || listed->node->kernel->whole_groups ||
        command->rank != self->rank || command->rank > 2 || command->rows != 1 ||
        command->range.global_offset[2] != 0 || cell_size[0] * cell_size[1] != 1)
        return FALSE;
    for (uint32_t d = 0; d < self->rank; d++)
        if (command->active[d] < SOCL_STENCIL_COLUMNS)
            return FALSE;
    uint32_t grids_before = self->grid_count;
    gboolean stores = FALSE, fits = TRUE;
    SOCL_FOR_EACH_USE (use, command) {
        stores |= socl_writes(use);
        fits = fits && (!socl_writes(use) || add_grid(self, use));
    }
    if (stores && fits)
        self->steps[self->count++] = (step){.command = command};
    else
        self->grid_count = grids_before;
    return stores && fits;
}

/* -1 if it is none, and -2 if it is only a part of one. */
static int find_grid(const series *self, const socl_binding *binding)
{
    for (uint32_t g = 0; g < self->grid_count; g++) {
        const socl_binding *own = &self->grids[g].binding;
        if (socl_overlap(socl_binding_bytes(own), socl_binding_bytes(binding)))
            return own->address == binding->address && own->size == binding->size ? (int)g : -2;
    }
    return -1;
}

/* Adds `count` times a distance to the least and the most that a region reaches: in bytes along a
 * row, and in rows. */
static void add_distance(int64_t distance, int64_t row_bytes, socl_extremes counts,
                         socl_extremes reached[2])
{
    int64_t rows = row_bytes != 0 ? socl_floor_div(distance + (row_bytes / 2), row_bytes) : 0;
    const int64_t parts[2] = {distance - (rows * row_bytes), rows};
    for (int d = 0; d < 2; d++) {
        reached[d].least += MIN(parts[d] * counts.least, parts[d] * counts.most);
        reached[d].most += MAX(parts[d] * counts.least, parts[d] * counts.most);
    }
}

static gboolean add_reach(const series *self, const grid *read, const socl_region *region,
                          margins reach)
{
    const int64_t strides[3] = {read->cell, read->cell * self->pitch, 0};
    int64_t base;
    if (region->precision > SOCL_BOX || !socl_moves_by(region, strides, &base))
        return FALSE;
    socl_extremes reached[2] = {{0, region->width - 1}, {0, 0}};
    add_distance((int64_t)read->binding.address + base - read->base, strides[1],
                 (socl_extremes){1, 1}, reached);
    for (const socl_span *span = region->spans; span < region->spans + region->span_count; span++)
        add_distance(span->stride, strides[1], (socl_extremes){0, span->count - 1}, reached);
    for (int d = 0; d < 2; d++) {
        int64_t before = -socl_floor_div(reached[d].least, d == 0 ? read->cell : 1);
        int64_t after = socl_floor_div(reached[d].most, d == 0 ? read->cell : 1);
        if (MAX(before, after) > MOST_REACH)
            return FALSE;
        reach[d][0] = MAX(reach[d][0], (int32_t)MAX(before, 0));
        reach[d][1] = MAX(reach[d][1], (int32_t)MAX(after, 0));
    }
    return TRUE;
}

static gboolean describe_step(series *self, step *own)
{
    const socl_footprint *footprint = &own->command->footprint;
    SOCL_FOR_EACH_USE (use, own->command) {
        int g = find_grid(self, &use->binding);
        if (g == -2)
            return FALSE;
        if (g < 0)
            continue;
        grid *used = &self->grids[g];
        used->touched = socl_hull(used->touched, socl_hull(use->read, use->written));
        own->reads |= socl_is_empty(use->read) ? 0 : 1U << g;
        own->writes |= socl_writes(use) ? 1U << g : 0;
        for (uint32_t r = 0; r < footprint->region_count; r++)
            if (footprint->regions[r].arg == use->binding.arg &&
                !add_reach(self, used, &footprint->regions[r], own->reach[g]))
                return FALSE;
    }
    SOCL_FOR_EACH (g, own->writes)
        if (memcmp(own->reach[g], &(margins){0}, sizeof(margins)) != 0)
            return FALSE;
    return TRUE;
}

/* Takes as many of the listed commands as it can. Which buffers are grids depends on how many. */
static void find_series(series *self, const socl_rewritten *listed, uint32_t most)
{
    self->count = self->grid_count = 0;
    while (self->count < most && add_step(self, &listed[self->count]))
        ;
    for (uint32_t s = 0; s < self->count; s++)
        if (!describe_step(self, &self->steps[s]))
            self->count = s;
}

/* ---- Patches ---- */

/* How far the values that are wrong have come in from the edges of each grid's patch. */
typedef struct {
    socl_stencil stencil;
    margins spoilt[SOCL_MAX_GRIDS];
} patching;

static void add_to_patch(patching *patch, const step *added)
{
    for (int d = 0; d < 2; d++) {
        for (int side = 0; side < 2; side++) {
            int32_t depth = 0;
            SOCL_FOR_EACH (g, added->reads) {
                depth = MAX(depth, patch->spoilt[g][d][side] + added->reach[g][d][side]);
                patch->stencil.reach[d] = MAX(patch->stencil.reach[d], added->reach[g][d][side]);
            }
            SOCL_FOR_EACH (g, added->writes)
                patch->spoilt[g][d][side] = MAX(patch->spoilt[g][d][side], depth);
            patch->stencil.halo[d][side] = MAX(patch->stencil.halo[d][side], depth);
        }
    }
}

static int64_t bytes_of_cell(const series *self, uint32_t grids)
{
    int64_t bytes = 0;
    SOCL_FOR_EACH (g, grids & ((1U << self->grid_count) - 1))
        bytes += self->grids[g].cell;
    return bytes;
}

/* Makes it as large as local memory allows, and returns the share of it that is no halo. */
static double size_patch(const series *self, socl_stencil *stencil)
{
    enum { ALIGNMENT_SLACK = 16 * SOCL_MAX_GRIDS };
    int64_t cell_bytes = bytes_of_cell(self, UINT32_MAX);
    int64_t room = (self->rewrite->rewriter->local_bytes - ALIGNMENT_SLACK) / MAX(cell_bytes, 1);
    room -= 2 * (int64_t)socl_patch_padding(stencil);
    stencil->pitch = (int32_t)self->pitch;
    stencil->cells = (int32_t)CLAMP(room / SOCL_STENCIL_GROUP, 0, MOST_CELLS);
    if (stencil->cells == 0 || socl_patch_step(stencil, 0) <= 0 || socl_patch_step(stencil, 1) <= 0)
        return 0;
    return (double)socl_patch_step(stencil, 0) * socl_patch_step(stencil, 1) /
           (stencil->cells * SOCL_STENCIL_GROUP);
}

/* The work-items, of a plane that has no edges, whose cells are moved. */
static socl_interval find_domain(const series *self)
{
    socl_interval domain = {0, 0};
    for (const grid *each = self->grids; each < self->grids + self->grid_count; each++)
        domain = socl_hull(
            domain, (socl_interval){socl_floor_div(each->touched.begin - each->base, each->cell),
                                    socl_ceil_div(each->touched.end - each->base, each->cell)});
    return domain;
}

/* How many steps a launch should have, or 0. It takes later steps to be like the first ones. */
static uint32_t choose_length(const series *self)
{
    patching patch = {0};
    double cells = (double)socl_length(find_domain(self));
    double moving = 2 * FUSED_BYTE * (double)bytes_of_cell(self, UINT32_MAX) * cells;
    double apart = 0, computing = 0, best_saving = 0;
    uint32_t best = 0;
    for (uint32_t length = 1; length <= MIN(self->count / 2, SOCL_MAX_MEMBERS); length++) {
        const step *added = &self->steps[length - 1];
        double operations = added->command->node->kernel->operations;
        double items = (double)added->command->active[0] * (double)added->command->active[1];
        int64_t bytes = bytes_of_cell(self, added->reads) + bytes_of_cell(self, added->writes);
        apart += items * MAX(STREAMED_BYTE * (double)bytes, operations);
        computing += cells * (operations + STEP_OVERHEAD);
        add_to_patch(&patch, added);
        double useful = size_patch(self, &patch.stencil);
        if (useful == 0)
            break;
        uint32_t pairs = self->count / (2 * length);
        double saving = pairs * (apart - MAX(moving, computing / useful));
        if (saving > best_saving) {
            best = length;
            best_saving = saving;
        }
    }
    return best;
}

/* ---- Recipes ---- */

static gboolean link_member(const series *self, const step *own, socl_fusion *fusion)
{
    socl_recipe *recipe = &fusion->recipe;
    const socl_command_notes *command = own->command;
    socl_recipe_member *member =
        socl_add_member(fusion, self->rewrite, (uint32_t)(command - self->rewrite->commands));
    for (int d = 0; d < 2; d++) {
        member->size[d] = (uint32_t)command->range.global_size[d];
        member->offset[d] = (uint32_t)command->range.global_offset[d];
        int32_t *inner_end = &recipe->stencil.inner_end[d];
        *inner_end = MIN(*inner_end, (int32_t)command->active[d] - SOCL_STENCIL_BORDER);
    }
    SOCL_FOR_EACH_USE (use, command) {
        int found = find_grid(self, &use->binding);
        uint32_t b = found >= 0 ? (uint32_t)found : 2 * self->grid_count;
        while (found < 0 && b < recipe->buffer_count &&
               (fusion->bindings[b].address != use->binding.address ||
                fusion->bindings[b].size != use->binding.size))
            b++;
        if (b == SOCL_MAX_FUSED_BUFFERS)
            return FALSE;
        if (b == recipe->buffer_count)
            fusion->bindings[recipe->buffer_count++] = use->binding;
        member->buffers[use->binding.arg] = (uint8_t)(b + 1);
        fusion->bytes += (uint64_t)(socl_length(use->read) + socl_length(use->written));
    }
    return TRUE;
}

static void cover_domain(const series *self, socl_fusion *fusion)
{
    socl_stencil *stencil = &fusion->recipe.stencil;
    socl_interval domain = find_domain(self);
    int64_t unit = MAX(self->pitch, 1);
    stencil->origin = (int32_t)socl_floor_div(domain.begin, unit);
    int64_t extent[2] = {self->pitch, 1};
    extent[self->rank - 1] = socl_ceil_div(domain.end, unit) - stencil->origin;
    uint64_t across = (uint64_t)socl_ceil_div(extent[0], MAX(socl_patch_step(stencil, 0), 1));
    uint64_t down = (uint64_t)socl_ceil_div(extent[1], MAX(socl_patch_step(stencil, 1), 1));
    fusion->range = (streamocl_range){.global_size = {across * SOCL_STENCIL_GROUP, down, 1},
                                      .local_size = {SOCL_STENCIL_GROUP, 1, 1},
                                      .group_count = {across, down, 1},
                                      .dimensions = 2};
}

/* Both ends of each grid are in its own buffer as yet. */
static gboolean write_recipe(const series *self, const step *steps, uint32_t count,
                             socl_fusion *fusion)
{
    patching patch = {
        .stencil = {.grid_count = (int32_t)self->grid_count, .inner_end = {INT32_MAX, INT32_MAX}}};
    for (uint32_t s = 0; s < count; s++)
        add_to_patch(&patch, &steps[s]);
    if (size_patch(self, &patch.stencil) == 0)
        return FALSE;
    fusion->recipe =
        (socl_recipe){.buffer_count = (uint16_t)(2 * self->grid_count), .stencil = patch.stencil};
    fusion->bytes = 0;
    for (uint32_t g = 0; g < self->grid_count; g++) {
        const grid *each = &self->grids[g];
        int64_t address = (int64_t)each->binding.address;
        fusion->recipe.stencil.grids[g] =
            (socl_grid){(int32_t)each->cell, (int32_t)((each->base - address) / each->cell),
                        (int32_t)((each->touched.begin - address) / each->cell),
                        (int32_t)socl_ceil_div(each->touched.end - address, each->cell)};
        fusion->bindings[g] = fusion->bindings[self->grid_count + g] = each->binding;
    }
    for (uint32_t s = 0; s < count; s++)
        if (!link_member(self, &steps[s], fusion))
            return FALSE;
    cover_domain(self, fusion);
    return TRUE;
}

uint32_t socl_find_stencil(const socl_rewrite *rewrite, const socl_rewritten *listed,
                           uint32_t count, socl_fusion halves[2], gboolean *is_found)
{
    g_autofree series *self = g_new(series, 1);
    self->rewrite = rewrite;
    find_series(self, listed, count);
    uint32_t length = self->count >= 2 ? choose_length(self) : 0;
    uint32_t taken = length != 0 ? 2 * length : MAX(self->count, 1);
    if (length != 0)
        find_series(self, listed, taken);
    *is_found = length != 0 && self->count == taken &&
                write_recipe(self, self->steps, length, &halves[0]) &&
                write_recipe(self, self->steps + length, length, &halves[1]);
    return taken;
}
