#include "core/migration.h"

struct socl_migration {
    GArray *inward; /* of socl_transfer_work */
    GArray *outward;
    socl_command *command;
    atomic_uint tasks;    /* that have not ended */
    socl_outcome outcome; /* the launch's */
    GError *error;
};

socl_migration *socl_migration_new(void)
{
    socl_migration *migration = g_new0(socl_migration, 1);
    migration->inward = g_array_new(FALSE, FALSE, sizeof(socl_transfer_work));
    migration->outward = g_array_new(FALSE, FALSE, sizeof(socl_transfer_work));
    return migration;
}

void socl_migration_free(socl_migration *migration)
{
    g_array_unref(migration->inward);
    g_array_unref(migration->outward);
    g_free(migration);
}

static void add_copy(GArray *copies, void *target, const void *source, size_t size)
{
    socl_transfer_work copy = {
        .name = "migrate",
        .size = {size, 1, 1},
        .target = target,
        .target_pitch = {size, size},
        .source = source,
        .source_pitch = {size, size},
    };
    g_array_append_val(copies, copy);
}

void socl_migration_add(socl_migration *migration, void *original, const socl_binding *binding)
{
    void *replica = (void *)binding->address;
    add_copy(migration->inward, replica, original, binding->size);
    if (binding->mode & SOCL_WRITE)
        add_copy(migration->outward, original, replica, binding->size);
}

static void task_done(void *data, G_GNUC_UNUSED const socl_outcome *unused)
{
    socl_migration *migration = data;
    if (--migration->tasks > 0)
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
    task_done(migration, outcome);
}

/* Returns the last ticket, or `ticket` if there are no copies. */
static socl_ticket submit_copies(socl_migration *migration, socl_scheduler *scheduler,
                                 GArray copies, socl_ticket ticket)
{
    for (guint i = 0; i < copies.len; i++) {
        socl_transfer_work copy = g_array_index(&copies, socl_transfer_work, i);
        ticket = socl_scheduler_submit_transfer(scheduler, &copy, task_done, migration);
    }
    return ticket;
}

socl_ticket socl_migration_submit(socl_migration *migration, socl_scheduler *scheduler,
                                  const socl_kernel_work *work, streamocl_launch *launch,
                                  socl_cost *cost, socl_command *command)
{
    migration->command = command;
    migration->tasks = migration->inward->len + 1 + migration->outward->len;
    /* The migration may be gone as soon as its last task has been submitted. */
    const GArray outward = *migration->outward;

    submit_copies(migration, scheduler, *migration->inward, 0);
    socl_ticket ticket =
        socl_scheduler_submit_kernel(scheduler, work, launch, cost, launch_done, migration);
    return submit_copies(migration, scheduler, outward, ticket);
}
