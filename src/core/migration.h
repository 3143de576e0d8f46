/* Launches on a device that cannot reach a buffer's memory, and so works on a replica.
 *
 * The original stays the only copy that counts. The arguments are copied to their replicas before
 * the launch, and those that it may write are copied back. These are transfers of the device's
 * scheduler, which orders them by their addresses like any others. */
#pragma once

#include "core/command.h"

typedef struct socl_migration socl_migration;

socl_migration *socl_migration_new(void);
void socl_migration_free(socl_migration *migration);

/* `binding` names the replica of the bytes at `original`. */
void socl_migration_add(socl_migration *migration, void *original, const socl_binding *binding);

/* Submits a launch between its copies, and calls socl_command_done once all have ended. The
 * caller keeps other submissions out meanwhile: the copy back would undo what one of them wrote. */
socl_ticket socl_migration_submit(socl_migration *migration, socl_scheduler *scheduler,
                                  const socl_kernel_work *work, streamocl_launch *launch,
                                  socl_cost *cost, socl_command *command);
