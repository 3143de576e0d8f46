#include "core/migration.h"

/* A replica that is in more pieces is moved as a whole. */
enum { MOST_PIECES = 64 };

/* A command that waits for copies, and usually for its own work too. */
typedef struct {
    socl_command *command;
    socl_prepare_fn *prepare;
    socl_done_fn *done; /* NULL if the work is yet to be submitted */
    atomic_uint unfinished;
    socl_outcome outcome; /* of the work */
    _Atomic(GError *) error;
} waiter;

/* A copy between a root and a replica. The commands of its waiters keep the root alive. */
typedef struct {
    socl_transfer_work work;
    socl_mem *root;
    cl_uint device_index;
    socl_interval bytes;
    gboolean is_outward;
    GSList *waiters;
} copy;

static cl_uint device_of(const socl_command *command)
{
    return command->event->queue->device_index;
}

static socl_interval bytes_of(const socl_mem *mem)
{
    return (socl_interval){(intptr_t)mem->data, (intptr_t)(mem->data + mem->desc.size)};
}

/* ---- Waiters ---- */

static waiter *waiter_new(socl_command *command, socl_done_fn *done)
{
    return g_memdup2(&(waiter){.command = command, .done = done, .unfinished = 1}, sizeof(waiter));
}

static void count_off(waiter *self, const GError *error)
{
    GError *own = error ? g_error_copy(error) : NULL;
    if (own && !atomic_compare_exchange_strong(&self->error, &(GError *){NULL}, own))
        g_error_free(own);
    if (--self->unfinished > 0)
        return;
    g_autoptr(GError) first = self->error;
    self->outcome.error = first;
    if (self->done)
        self->done(self->command, &self->outcome);
    else
        socl_command_resume(self->command, first);
    g_free(self);
}

static void work_done(void *data, const socl_outcome *outcome)
{
    ((waiter *)data)->outcome = *outcome;
    count_off(data, outcome->error);
}

static gboolean prepare_work(void *data, GError **error)
{
    const waiter *self = data;
    return self->prepare(self->command, error);
}

/* ---- Copies ---- */

static void outdate(const socl_mem *root, cl_uint device_index, socl_interval bytes)
{
    socl_view *view = &root->views[device_index];
    if (!view->replica)
        return;
    socl_set_remove(&view->valid, bytes);
    if (view->valid.len > MOST_PIECES)
        view->valid.len = 0;
}

static void outdate_others(const socl_mem *root, cl_uint spared, socl_interval bytes)
{
    for (cl_uint i = 0; i < root->context->devices.count; i++)
        if (i != spared)
            outdate(root, i, bytes);
}

/* What has not arrived is tried again by the next command that needs it. */
static void copy_done(void *data, const socl_outcome *outcome)
{
    g_autofree copy *self = data;
    socl_mem *root = self->root;
    g_mutex_lock(&root->context->submission_lock);
    root->write_backs = g_slist_remove(root->write_backs, self);
    if (self->is_outward)
        outdate_others(root, self->device_index, self->bytes);
    if (outcome->error && self->is_outward)
        socl_set_add(&root->views[self->device_index].dirty, self->bytes);
    else if (outcome->error)
        outdate(root, self->device_index, self->bytes);
    g_mutex_unlock(&root->context->submission_lock);

    for (const GSList *item = self->waiters; item; item = item->next)
        count_off(item->data, outcome->error);
    g_slist_free(self->waiters);
}

static void await(waiter *self, copy *awaited)
{
    self->unfinished++;
    awaited->waiters = g_slist_prepend(awaited->waiters, self);
}

static socl_ticket submit_copy(waiter *self, socl_mem *root, cl_uint device_index,
                               socl_interval bytes, gboolean is_outward)
{
    const streamocl_memory *replica = &atomic_load(&root->views[device_index].replica)->memory;
    size_t offset = (size_t)(bytes.begin - (intptr_t)root->data), size = (size_t)socl_length(bytes);
    char *sides[] = {(char *)replica->host + offset, root->data + offset};
    copy *made = g_new(copy, 1);
    *made = (copy){
        .work = {"migrate",
                 {size, 1, 1},
                 .target = sides[is_outward],
                 .target_pitch = {size, size},
                 .source = sides[!is_outward],
                 .source_pitch = {size, size}},
        .root = root,
        .device_index = device_index,
        .bytes = bytes,
        .is_outward = is_outward,
    };
    *(is_outward ? &made->work.source_on_device : &made->work.target_on_device) =
        replica->address + offset;
    await(self, made);
    if (is_outward)
        root->write_backs = g_slist_prepend(root->write_backs, made);
    return socl_scheduler_submit_transfer(root->context->devices.items[device_index]->scheduler,
                                          &made->work, copy_done, made);
}

/* Returns the ticket of the last copy, or 0. */
static socl_ticket write_back(waiter *self, socl_mem *root, cl_uint device_index,
                              socl_interval bytes)
{
    socl_interval_set *dirty = &root->views[device_index].dirty;
    socl_ticket ticket = 0;
    if (dirty->len > MOST_PIECES)
        bytes = bytes_of(root);
    for (guint i = socl_set_find(dirty, bytes.begin);
         i < dirty->len && socl_overlap(dirty->at[i], bytes); i++)
        ticket = submit_copy(self, root, device_index, socl_intersect(dirty->at[i], bytes), TRUE);
    if (ticket != 0)
        socl_set_remove(dirty, bytes);
    return ticket;
}

static void refresh(waiter *self, socl_mem *root, socl_interval bytes)
{
    socl_view *view = &root->views[device_of(self->command)];
    socl_interval_set stale;
    socl_array_init(&stale);
    socl_set_reset(&stale, bytes);
    for (guint i = 0; i < view->valid.len; i++)
        socl_set_remove(&stale, view->valid.at[i]);
    for (guint i = 0; i < view->dirty.len; i++)
        socl_set_remove(&stale, view->dirty.at[i]);
    for (guint i = 0; i < stale.len; i++)
        submit_copy(self, root, device_of(self->command), stale.at[i], FALSE);
    socl_set_add(&view->valid, bytes);
    socl_array_clear(&stale);
}

/* ---- Commands ---- */

/* A mapping of another context may serve a transfer as a host pointer, and is up to date. */
static gboolean is_own(const socl_command *command, const socl_mem *mem)
{
    return mem->context == command->event->context;
}

gboolean socl_gather(socl_command *command)
{
    const socl_context *context = command->event->context;
    waiter *self = waiter_new(command, NULL);
    for (uint32_t m = 0; m < command->mem_count; m++) {
        const socl_mem *mem = command->mems[m];
        if (!is_own(command, mem))
            continue;
        for (const GSList *item = mem->root->write_backs; item; item = item->next) {
            copy *pending = item->data;
            if (pending->device_index != device_of(command) &&
                socl_overlap(pending->bytes, bytes_of(mem)))
                await(self, pending);
        }
        for (cl_uint i = 0; i < context->devices.count; i++)
            if (i != device_of(command))
                write_back(self, mem->root, i, bytes_of(mem));
    }
    /* No copy can end while the lock is held. */
    if (--self->unfinished == 0) {
        g_free(self);
        return TRUE;
    }
    socl_context_flush(context);
    return FALSE;
}

socl_ticket socl_submit_launch_on_replicas(socl_command *command, socl_kernel_work *work,
                                           socl_cost *cost, socl_prepare_fn *prepare,
                                           socl_done_fn *done)
{
    cl_uint own = device_of(command);
    waiter *self = waiter_new(command, done);
    self->prepare = prepare;
    /* The command may be gone as soon as its last part has been submitted. */
    g_autoptr(GPtrArray) exposed = g_ptr_array_new();
    for (uint32_t b = 0; b < work->binding_count; b++) {
        socl_mem *mem = command->mems[b];
        socl_view *view = &mem->root->views[own];
        if (view->memory.host)
            continue;
        gboolean is_exposed = socl_mem_is_exposed(mem);
        if (is_exposed)
            outdate(mem->root, own, bytes_of(mem));
        refresh(self, mem->root, bytes_of(mem));
        if (is_exposed)
            outdate(mem->root, own, bytes_of(mem));
        if (work->bindings[b].mode & SOCL_WRITE)
            socl_set_add(&view->dirty, bytes_of(mem));
        if (is_exposed && (work->bindings[b].mode & SOCL_WRITE))
            g_ptr_array_add(exposed, mem);
    }

    self->unfinished += exposed->len != 0;
    socl_ticket ticket =
        socl_scheduler_submit_kernel(command->event->queue->device->scheduler, work, cost,
                                     prepare ? prepare_work : NULL, work_done, self);
    for (guint e = 0; e < exposed->len; e++) {
        socl_mem *mem = exposed->pdata[e];
        socl_ticket last = write_back(self, mem->root, own, bytes_of(mem));
        ticket = MAX(ticket, last);
    }
    if (exposed->len != 0) /* not the last, since no copy can end while the lock is held */
        self->unfinished--;
    return ticket;
}

socl_ticket socl_submit_transfer_on_originals(socl_command *command, const socl_transfer_work *work,
                                              socl_done_fn *done)
{
    cl_uint own = device_of(command);
    waiter *self = waiter_new(command, done);
    socl_binding room[2];
    const socl_binding *sides;
    uint32_t count = socl_node_bindings(&(socl_node){.transfer = work}, room, &sides);
    for (uint32_t m = 0; m < command->mem_count; m++) {
        socl_mem *root = command->mems[m]->root;
        for (uint32_t s = 0; s < count && is_own(command, root); s++) {
            write_back(self, root, own, socl_binding_bytes(&sides[s]));
            if (work->target_version == &root->version && (sides[s].mode & SOCL_WRITE))
                outdate(root, own, socl_binding_bytes(&sides[s]));
        }
    }
    return socl_scheduler_submit_transfer(command->event->queue->device->scheduler, work, work_done,
                                          self);
}

void socl_outdate_other_replicas(const socl_command *command, const socl_mem *mem,
                                 socl_interval bytes)
{
    socl_context *context = mem->context;
    if (context->devices.count == 1)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&context->submission_lock);
    outdate_others(mem->root, is_own(command, mem) ? device_of(command) : CL_UINT_MAX, bytes);
}
