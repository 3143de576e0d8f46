#include "core/migration.h"

typedef struct {
    socl_mem *mem;
    const socl_binding *binding;
    socl_transfer_work inward;
    socl_transfer_work outward;
} argument;

struct socl_migration {
    GArray *arguments;
    socl_command *command;
    socl_prepare_fn *prepare;
    atomic_uint unfinished; /* the launch, and its copies */
    socl_outcome outcome;   /* the launch's */
    GError *error;
};

socl_migration *socl_migration_new(void)
{
    socl_migration *migration = g_new0(socl_migration, 1);
    migration->arguments = g_array_new(FALSE, FALSE, sizeof(argument));
    return migration;
}

void socl_migration_free(socl_migration *migration)
{
    g_array_unref(migration->arguments);
    g_free(migration);
}

static socl_transfer_work copy_of(void *target, const void *source, size_t size)
{
    return (socl_transfer_work){
        .name = "migrate",
        .size = {size, 1, 1},
        .target = target,
        .target_pitch = {size, size},
        .source = source,
        .source_pitch = {size, size},
    };
}

void socl_migration_add(socl_migration *migration, socl_mem *mem, const socl_binding *binding)
{
    void *replica = (void *)binding->address;
    argument added = {mem, binding, copy_of(replica, mem->data, binding->size),
                      copy_of(mem->data, replica, binding->size)};
    added.inward.target_on_device = added.outward.source_on_device = binding->device_address;
    g_array_append_val(migration->arguments, added);
}

/* ---- Which replicas are valid ---- */

static socl_interval *valid_part(const socl_mem *mem, cl_uint device_index)
{
    return &mem->root->views[device_index].valid;
}

void socl_outdate_own_replica(const socl_command *command, const socl_mem *mem)
{
    if (mem->context->devices.count > 1 && mem->context == command->event->context)
        *valid_part(mem, command->event->queue->device_index) = (socl_interval){0, 0};
}

void socl_outdate_other_replicas(const socl_command *command, const socl_mem *mem)
{
    socl_context *context = mem->context;
    if (context->devices.count == 1)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&context->submission_lock);
    for (cl_uint i = 0; i < context->devices.count; i++)
        if (context != command->event->context || i != command->event->queue->device_index)
            *valid_part(mem, i) = (socl_interval){0, 0};
}

/* Returns whether the replica needs a copy, which the caller then makes. Memory that the
 * application can reach may change at any time. */
static gboolean refresh(const socl_mem *mem, cl_uint device_index)
{
    socl_interval *valid = valid_part(mem, device_index);
    int64_t offset = mem->data - mem->root->data;
    socl_interval needed = {offset, offset + (int64_t)mem->desc.size};
    if (socl_mem_is_exposed(mem)) {
        *valid = (socl_interval){0, 0};
        return TRUE;
    }
    if (valid->begin <= needed.begin && needed.end <= valid->end)
        return FALSE;
    gboolean adjoins = valid->begin <= needed.end && needed.begin <= valid->end;
    *valid = adjoins ? socl_hull(*valid, needed) : needed;
    return TRUE;
}

/* ---- Submitting ---- */

static void part_done(void *data, G_GNUC_UNUSED const socl_outcome *unused)
{
    socl_migration *migration = data;
    if (--migration->unfinished > 0)
        return;

    /* The command frees the migration. */
    g_autoptr(GError) error = migration->error;
    socl_outcome outcome = migration->outcome;
    outcome.error = error;
    socl_command_done(migration->command, &outcome);
}

static void launch_done(void *data, const socl_outcome *outcome)
{
    socl_migration *migration = data;
    migration->outcome = *outcome;
    migration->error = outcome->error ? g_error_copy(outcome->error) : NULL;
    part_done(migration, outcome);
}

static gboolean prepare_launch(void *data, GError **error)
{
    const socl_migration *migration = data;
    return migration->prepare(migration->command, error);
}

socl_ticket socl_migration_submit(socl_migration *migration, socl_scheduler *scheduler,
                                  socl_kernel_work *work, socl_cost *cost, socl_prepare_fn *prepare,
                                  socl_command *command)
{
    const argument *first = &g_array_index(migration->arguments, argument, 0);
    const argument *end = first + migration->arguments->len;
    uint32_t written = 0;
    for (const argument *arg = first; arg < end; arg++)
        written += (arg->binding->mode & SOCL_WRITE) != 0;
    migration->command = command;
    migration->prepare = prepare;
    migration->unfinished = 1 + written;

    for (const argument *arg = first; arg < end; arg++) {
        if (!refresh(arg->mem, command->event->queue->device_index))
            continue;
        migration->unfinished++;
        socl_scheduler_submit_transfer(scheduler, &arg->inward, part_done, migration);
    }
    /* The migration may be gone as soon as its last part has been submitted. */
    socl_ticket ticket = socl_scheduler_submit_kernel(
        scheduler, work, cost, prepare != NULL ? prepare_launch : NULL, launch_done, migration);
    for (const argument *arg = first; written != 0; arg++) {
        if (!(arg->binding->mode & SOCL_WRITE))
            continue;
        written--;
        ticket = socl_scheduler_submit_transfer(scheduler, &arg->outward, part_done, migration);
    }
    return ticket;
}
