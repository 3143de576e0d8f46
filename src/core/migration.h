/* Launches on a device that cannot reach a buffer's memory, and so works on a replica.
 *
 * The original is always valid. A launch's arguments are copied to their replicas if those are
 * stale, and what it may write is copied back. These are transfers of the device's scheduler, which
 * orders them by their addresses like any others. */
#pragma once

#include "core/command.h"
#include "core/memory.h"

typedef struct socl_migration socl_migration;

socl_migration *socl_migration_new(void);
void socl_migration_free(socl_migration *migration);

/* `binding` names the replica of `mem`. Both must outlive the migration. */
void socl_migration_add(socl_migration *migration, socl_mem *mem, const socl_binding *binding);

/* Submits a launch between its copies, and calls socl_command_done once all have ended. The caller
 * holds the context's submission lock: the copy back would undo what another command wrote. */
socl_ticket socl_migration_submit(socl_migration *migration, socl_scheduler *scheduler,
                                  socl_kernel_work *work, socl_cost *cost, socl_prepare_fn *prepare,
                                  socl_command *command);

/* A write to the original makes replicas stale at the moment from which a launch could be submitted
 * that must see it. On the command's own device that is its submission, under the submission lock.
 * On the others it is its end. */
void socl_outdate_own_replica(const socl_command *command, const socl_mem *mem);
void socl_outdate_other_replicas(const socl_command *command, const socl_mem *mem);
