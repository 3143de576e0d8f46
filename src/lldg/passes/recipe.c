/* Describes a group for the compiler, and its launch for whoever binds the arguments. */
#include "lldg/passes/legality.h"

typedef struct {
    const socl_rewrite *rewrite;
    socl_set group;
    socl_set loop; /* all but a consumer */
    socl_geometry geometry;
    socl_fusion *fusion;
    const socl_use *firsts[SOCL_MAX_FUSED_BUFFERS]; /* of each buffer */
} writer;

static socl_set loop_of(socl_set group, gboolean has_consumer)
{
    return has_consumer ? group & ~SOCL_ONLY(socl_last_of(group)) : group;
}

/* The loop's first store to the memory of `use`, or NULL. */
static const socl_use *find_store(const writer *self, const socl_use *use,
                                  gboolean (*is_related)(const socl_use *, const socl_use *))
{
    SOCL_FOR_EACH (member, self->loop)
        SOCL_FOR_EACH_USE (other, &self->rewrite->commands[member])
            if (socl_writes(other) && other->dying == use->dying && is_related(use, other))
                return other;
    return NULL;
}

/* A store to an earlier allocation at the same addresses counts too: its cells reach memory only
 * after the last member, and would overwrite what went there at once. */
static gboolean is_shared(const writer *self, const socl_use *store)
{
    SOCL_FOR_EACH (member, self->loop)
        SOCL_FOR_EACH_USE (other, &self->rewrite->commands[member])
            if (other != store && (other->dying == store->dying || socl_writes(other)) &&
                socl_share_cells(store, other))
                return TRUE;
    return FALSE;
}

/* The store whose cells stand in for the memory of `use`, or NULL. One that only goes to memory
 * gains nothing from registers. */
static const socl_use *find_cells(const writer *self, const socl_use *use)
{
    if (!(self->loop & SOCL_ONLY(use->command)))
        use = find_store(self, use, socl_uses_meet);
    const socl_use *store = use != NULL ? find_store(self, use, socl_share_cells) : NULL;
    return store != NULL && (self->rewrite->commands[store->command].rows > 1 ||
                             socl_stays_within(store, self->group) || is_shared(self, store))
               ? store
               : NULL;
}

static socl_binding shifted_binding(const socl_use *use)
{
    socl_binding binding = use->binding;
    binding.address += (uintptr_t)use->shift;
    return binding;
}

static void widen_binding(socl_binding *binding, socl_binding other)
{
    uintptr_t end = MAX(binding->address + binding->size, other.address + other.size);
    if (other.address < binding->address)
        *binding = other;
    binding->size = end - binding->address;
}

/* Returns the index of the buffer that serves `use`, or -1 if there are too many. */
static int find_buffer(writer *self, const socl_use *use, const socl_use *store)
{
    socl_fusion *fusion = self->fusion;
    socl_binding binding = shifted_binding(use);
    uint32_t count = fusion->recipe.buffer_count;
    for (uint32_t b = 0; b < count; b++) {
        const socl_binding *known = &fusion->bindings[b];
        if (fusion->recipe.buffers[b].cell_bytes != 0
                ? self->firsts[b] == store
                : store == NULL && self->firsts[b]->dying == use->dying &&
                      known->address == binding.address && known->size == binding.size)
            return (int)b;
    }
    if (count == SOCL_MAX_FUSED_BUFFERS)
        return -1;
    self->firsts[count] = store != NULL ? store : use;
    fusion->bindings[count] = binding;
    fusion->layouts[count] = (socl_buffer_layout){0};
    if (store != NULL)
        fusion->recipe.buffers[count].cell_bytes =
            (uint8_t)(self->geometry.copies[store->command] * store->strides[0]);
    return fusion->recipe.buffer_count++;
}

/* An argument that is only compared must move with the temporary that it points into. */
static gboolean needs_link(const socl_use *use)
{
    return use->binding.mode != 0 || use->temporary >= 0;
}

static gboolean link_use(writer *self, const socl_use *use, socl_recipe_member *member)
{
    const socl_use *store = find_cells(self, use);
    int index = find_buffer(self, use, store);
    if (index < 0)
        return FALSE;
    member->buffers[use->binding.arg] = (uint8_t)(index + 1);
    self->fusion->bytes += (uint64_t)(socl_length(use->read) + socl_length(use->written));
    if (store == NULL)
        return TRUE;

    socl_recipe_buffer *buffer = &self->fusion->recipe.buffers[index];
    socl_binding *binding = &self->fusion->bindings[index];
    socl_buffer_layout *layout = &self->fusion->layouts[index];
    widen_binding(binding, shifted_binding(use));
    buffer->loads |= !socl_is_covered(use, self->loop);
    buffer->stores |= socl_writes(use) && !socl_stays_within(use, self->group);
    if (use->strides[1] != 0 && member->kind != SOCL_MEMBER_CONSUMER)
        memcpy(layout->pitch, &use->strides[1], sizeof layout->pitch);
    return TRUE;
}

/* It finds a cell by the distance from its own argument. */
static gboolean suits_consumer(const writer *self)
{
    const socl_recipe *recipe = &self->fusion->recipe;
    SOCL_FOR_EACH_USE (use, &self->rewrite->commands[socl_last_of(self->group)]) {
        uint32_t b = recipe->members[recipe->member_count - 1].buffers[use->binding.arg] - 1U;
        if (use->binding.mode != 0 &&
            self->fusion->bindings[b].address != shifted_binding(use).address)
            return FALSE;
    }
    return TRUE;
}

static void describe_member(const writer *self, uint32_t index, socl_recipe_member *member)
{
    const socl_command_notes *command = &self->rewrite->commands[index];
    const socl_transfer_work *transfer = command->node->transfer;
    const socl_geometry *geometry = &self->geometry;
    if (!(self->loop & SOCL_ONLY(index))) {
        member->kind = SOCL_MEMBER_CONSUMER;
        return;
    }
    if (transfer != NULL) {
        member->kind = transfer->pattern_size != 0 ? SOCL_MEMBER_FILL : SOCL_MEMBER_COPY;
        member->item_bytes = (uint8_t)command->uses[0].strides[0];
    }
    member->copies = (uint8_t)geometry->copies[index];
    member->rows = (uint8_t)command->rows;
    member->flattened = command->rank < geometry->rank;
    for (uint32_t d = 0; d < command->rank; d++) {
        uint64_t reached = geometry->size[d] * (d == 0 ? member->copies : 1);
        reached *= member->flattened ? geometry->size[1] * geometry->size[2] : 1;
        /* A consumer may ask for a cell that concerns only some of the members. */
        if (reached > command->range.global_size[d] * (d == 1 ? member->rows : 1) ||
            self->loop != self->group)
            member->guarded |= 1U << d;
    }
    for (uint32_t d = 0; d < 3; d++)
        member->has_offset |= command->range.global_offset[d] != 0;
}

static void lay_out_buffers(const writer *self)
{
    socl_fusion *fusion = self->fusion;
    for (uint32_t b = 0; b < fusion->recipe.buffer_count; b++) {
        socl_buffer_layout *layout = &fusion->layouts[b];
        layout->address = fusion->bindings[b].device_address;
        layout->base = socl_cell_base(self->firsts[b]) - (int64_t)fusion->bindings[b].address;
        if (layout->pitch[0] == 0) {
            layout->pitch[0] =
                fusion->recipe.buffers[b].cell_bytes * (int64_t)self->geometry.size[0];
            layout->pitch[1] = layout->pitch[0] * (int64_t)self->geometry.size[1];
        }
    }
}

socl_recipe_member *socl_add_member(socl_fusion *fusion, const socl_rewrite *rewrite,
                                    uint32_t command)
{
    uint32_t m = fusion->recipe.member_count++;
    fusion->members[m].command = command;
    fusion->members[m].node = rewrite->commands[command].node;
    fusion->members[m].range = &rewrite->commands[command].range;
    return &fusion->recipe.members[m];
}

gboolean socl_write_recipe(const socl_rewrite *rewrite, socl_set group, gboolean has_consumer,
                           socl_fusion *fusion)
{
    writer self = {rewrite, group, loop_of(group, has_consumer), .fusion = fusion};
    if (!socl_find_geometry(rewrite, self.loop, &self.geometry))
        return FALSE;
    socl_recipe *recipe = memset(&fusion->recipe, 0, sizeof fusion->recipe);
    recipe->dimensions = (uint8_t)self.geometry.rank;
    fusion->bytes = 0;
    SOCL_FOR_EACH (index, group) {
        const socl_command_notes *command = &rewrite->commands[index];
        socl_recipe_member *member = socl_add_member(fusion, rewrite, (uint32_t)index);
        describe_member(&self, (uint32_t)index, member);
        SOCL_FOR_EACH_USE (use, command)
            if (needs_link(use) && !link_use(&self, use, member))
                return FALSE;
    }
    lay_out_buffers(&self);

    const uint64_t *size = self.geometry.size;
    fusion->range = has_consumer ? rewrite->commands[socl_last_of(group)].range
                                 : (streamocl_range){.global_size = {size[0], size[1], size[2]},
                                                     .local_size = {1, 1, 1},
                                                     .group_count = {size[0], size[1], size[2]},
                                                     .dimensions = self.geometry.rank};
    return !has_consumer || suits_consumer(&self);
}

void socl_note_registers(socl_rewrite *rewrite, socl_set group, gboolean has_consumer)
{
    socl_set loop = loop_of(group, has_consumer);
    SOCL_FOR_EACH (member, loop)
        SOCL_FOR_EACH_USE (use, &rewrite->commands[member])
            use->is_in_registers = socl_has_cells(use) && socl_stays_within(use, group);
}
