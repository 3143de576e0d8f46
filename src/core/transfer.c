#include "core/transfer.h"

#include "core/mapping.h"
#include "core/migration.h"
#include "core/shared_memory.h"
#include "core/wait.h"

#include <string.h>

/* A blocking write up to this size is copied aside, and returns without waiting for the commands
 * that still use the old contents. Programs pass parameters between launches that way. */
enum { MAX_STAGED_BYTES = 16 << 10 };

typedef struct {
    socl_command command;
    socl_transfer_work work;
    socl_mem *mems[2];
    const socl_mem *written; /* NULL if it only writes the application's memory, or nothing */
    _Alignas(16) char bytes[];
} transfer;

static char *first_byte(const socl_place *place)
{
    return (place->mem ? place->mem->data : (char *)place->host) + place->rect.offset;
}

static uintptr_t row_start(const socl_place *place, size_t row)
{
    const socl_rect *rect = &place->rect;
    return (uintptr_t)first_byte(place) + (row / rect->size[1] * rect->pitch[1]) +
           (row % rect->size[1] * rect->pitch[0]);
}

gboolean socl_places_overlap(const socl_place *first, const socl_place *second)
{
    if (first->mem->root != second->mem->root)
        return FALSE;

    /* Rows lie at rising addresses on both sides, so one pass over the two finds any that meet. */
    size_t width = first->rect.size[0];
    size_t rows = first->rect.size[1] * first->rect.size[2];
    for (size_t i = 0, j = 0; i < rows && j < rows;) {
        if (row_start(first, i) + width <= row_start(second, j))
            i++;
        else if (row_start(second, j) + width <= row_start(first, i))
            j++;
        else
            return TRUE;
    }
    return FALSE;
}

/* The application's memory may have more than one address, as a doubly mapped ring buffer does. So
 * all of it is also known to the scheduler by one byte for each queue, in the page where no memory
 * is. A queue that waits for another has all of those bytes. */
static void place_alias(socl_binding *alias, const socl_queue *queue)
{
    enum { ALIAS_BYTES = 4095 };
    gboolean is_joined = queue->joined >= queue->pending.oldest;
    alias->address = 1 + (is_joined ? 0 : queue->object.serial % ALIAS_BYTES);
    alias->size = is_joined ? ALIAS_BYTES : 1;
}

static socl_ticket submit_transfer(socl_command *command, socl_scheduler *scheduler)
{
    transfer *self = (transfer *)command;
    place_alias(&self->work.alias, command->event->queue);
    self->work.target_version = self->written ? &self->written->root->version : NULL;
    if (command->event->context->devices.count > 1)
        return socl_submit_transfer_on_originals(command, &self->work, socl_command_done);
    return socl_scheduler_submit_transfer(scheduler, &self->work, socl_command_done, command);
}

static void outdate_replicas(socl_command *command)
{
    const transfer *self = (transfer *)command;
    const socl_transfer_work *work = &self->work;
    size_t span =
        socl_rect_span(&(socl_rect){.pitch = {work->target_pitch[0], work->target_pitch[1]},
                                    .size = {work->size[0], work->size[1], work->size[2]}});
    socl_interval bytes = {(intptr_t)work->target, (intptr_t)work->target + (int64_t)span};
    if (self->written && command->event)
        socl_outdate_other_replicas(command, self->written, bytes);
}

static GString *finish_transfer(socl_command *command)
{
    outdate_replicas(command);
    return NULL;
}

static void use_place(transfer *self, socl_queue *queue, const socl_place *place,
                      socl_access_mode mode)
{
    socl_command *command = &self->command;
    if (!place->mem || socl_use_is_noticeable(queue, place->mem))
        command->visibility = SOCL_VISIBLE_UNTIL_DONE;

    /* A host pointer that came from a map keeps its object alive too. */
    socl_mem *mem = place->mem ? socl_ref(place->mem) : socl_mapping_find_root(first_byte(place));
    if (mem)
        command->mems[command->mem_count++] = mem;
    if (mode == SOCL_WRITE)
        self->written = mem;
    if (place->mem)
        *(mode == SOCL_WRITE ? &self->work.target_allocation : &self->work.source_allocation) =
            socl_mem_allocation(mem);
    if (!place->mem && (!mem || mem->desc.host_ptr))
        self->work.alias.mode |= mode;
}

/* 0 unless kernels on the queue's device reach the place where it lies. */
static uint64_t address_on_device(const socl_request *request, const socl_place *place)
{
    const socl_mem *root = place->mem ? place->mem->root : NULL;
    const streamocl_memory *view = root ? &root->views[request->queue->device_index].memory : NULL;
    return view && view->host ? view->address + (uint64_t)(first_byte(place) - root->data) : 0;
}

/* A transfer to `target` from a copy of `size` bytes, until another source is set. */
static transfer *transfer_new(const socl_request *request, const char *name,
                              const socl_place *target, const void *bytes, size_t size)
{
    const socl_rect *rect = &target->rect;
    transfer *self = g_malloc(sizeof *self + size);
    *self = (transfer){
        .command = {.gather = socl_gather,
                    .submit = submit_transfer,
                    .finish = finish_transfer,
                    .rewind = outdate_replicas,
                    .mems = self->mems},
        .work.name = name,
        .work.size = {rect->size[0], rect->size[1], rect->size[2]},
        .work.target = first_byte(target),
        .work.target_pitch = {rect->pitch[0], rect->pitch[1]},
        .work.target_on_device = address_on_device(request, target),
        .work.source = self->bytes,
        .work.order = socl_queue_order(request->queue),
    };
    if (size)
        memcpy(self->bytes, bytes, size);
    use_place(self, request->queue, target, SOCL_WRITE);
    return self;
}

/* Names a host pointer into shared virtual memory by its allocation, and returns a reference to
 * that. Otherwise returns NULL, as it does for a mapped part whose shadow may be newer. */
static socl_mem *resolve(const socl_request *request, socl_place *place)
{
    const char *first = first_byte(place);
    socl_mem *mem = place->mem ? NULL : socl_shared_memory_find(request->queue->context, first);
    if (mem && socl_mapping_base(mem) != mem->data && socl_is_mapped_for_writing(mem, first))
        g_clear_pointer(&mem, socl_unref);
    if (mem) {
        place->mem = mem;
        place->rect.offset = socl_shared_offset(mem, first);
    }
    return mem;
}

gboolean socl_enqueue_touch(const socl_request *request, socl_mem *const *mems, size_t count)
{
    socl_command *command = socl_command_new_empty(count);
    for (size_t i = 0; i < count; i++) {
        if (mems[i])
            socl_command_use(command, mems[i]);
    }
    return socl_enqueue(request, command);
}

static socl_command *copy_new(const socl_request *request, const char *name,
                              const socl_place *target, const socl_place *source)
{
    size_t span = socl_rect_span(&source->rect);
    gboolean staged = !source->mem && request->blocking && request->wait_count == 0 &&
                      span <= MAX_STAGED_BYTES && socl_queue_is_settled(request->queue) &&
                      !(target->mem && target->mem->root->hiding_queue);

    transfer *self = transfer_new(request, name, target, first_byte(source), staged ? span : 0);
    self->work.source_on_device = address_on_device(request, source);
    memcpy(self->work.source_pitch, source->rect.pitch, sizeof source->rect.pitch);
    if (!staged) {
        self->work.source = first_byte(source);
        use_place(self, request->queue, source, SOCL_READ);
    }
    if (self->work.source == self->work.target) {
        self->work.alias.mode = 0;
        self->written = target->mem;
    }
    return &self->command;
}

static gboolean enqueue_between(const socl_request *request, const char *name,
                                const socl_place *target, const socl_place *source)
{
    if (target->rect.size[0] == 0)
        return socl_enqueue_touch(request, (socl_mem *[]){target->mem, source->mem}, 2);
    return socl_enqueue(request, copy_new(request, name, target, source));
}

static socl_command *resolve_copy(const socl_request *request, socl_place to, socl_place from)
{
    G_GNUC_UNUSED g_autoptr(socl_mem) shared_target = resolve(request, &to);
    G_GNUC_UNUSED g_autoptr(socl_mem) shared_source = resolve(request, &from);
    return copy_new(request, !to.mem ? "read" : from.mem ? "copy" : "write", &to, &from);
}

static socl_command *resolve_fill(const socl_request *request, socl_place to, const void *pattern,
                                  size_t pattern_size)
{
    G_GNUC_UNUSED g_autoptr(socl_mem) shared = resolve(request, &to);
    transfer *self = transfer_new(request, "fill", &to, pattern, pattern_size);
    self->work.pattern_size = pattern_size;
    return &self->command;
}

gboolean socl_enqueue_copy(const socl_request *request, const socl_place *target,
                           const socl_place *source)
{
    if (target->rect.size[0] == 0)
        return socl_enqueue_touch(request, (socl_mem *[]){target->mem, source->mem}, 2);
    return socl_enqueue(request, resolve_copy(request, *target, *source));
}

gboolean socl_enqueue_fill(const socl_request *request, const socl_place *target,
                           const void *pattern, size_t pattern_size)
{
    if (target->rect.size[0] == 0)
        return socl_enqueue_touch(request, &target->mem, 1);
    return socl_enqueue(request, resolve_fill(request, *target, pattern, pattern_size));
}

socl_command *socl_copy_part(socl_queue *queue, const socl_place *target, const socl_place *source)
{
    return resolve_copy(&(socl_request){.queue = queue}, *target, *source);
}

socl_command *socl_fill_part(socl_queue *queue, const socl_place *target, const void *pattern,
                             size_t pattern_size)
{
    return resolve_fill(&(socl_request){.queue = queue}, *target, pattern, pattern_size);
}

void *socl_enqueue_map(const socl_request *request, const socl_place *place, cl_map_flags flags)
{
    socl_mapping mapping = {place->rect, flags};
    void *pointer = socl_mapping_add(place->mem, &mapping);
    if (!pointer)
        return NULL;

    /* Usually both sides are the same bytes, and the scheduler only keeps the order. */
    socl_place host = {.host = socl_mapping_base(place->mem), .rect = place->rect};
    if (enqueue_between(request, "map", &host, place))
        return pointer;
    socl_mapping_take(place->mem, pointer, &mapping);
    return NULL;
}

gboolean socl_enqueue_unmap(const socl_request *request, socl_mem *mem, const void *pointer)
{
    socl_mapping ended;
    if (!socl_mapping_take(mem, pointer, &ended))
        return FALSE;
    socl_place host = {.host = socl_mapping_base(mem), .rect = ended.rect};
    /* Even where it moves nothing, it tells replicas that the application has written. */
    if ((host.host == mem->data && mem->context->devices.count == 1) ||
        ended.flags == CL_MAP_READ) {
        socl_command *command = socl_command_new_empty(1);
        socl_command_use(command, mem);
        command->outdated = &mem->root->version;
        return socl_enqueue(request, command);
    }
    return enqueue_between(request, "unmap", &(socl_place){.mem = mem, .rect = ended.rect}, &host);
}
