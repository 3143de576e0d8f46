/* Memory in a context with several devices. One that cannot reach a buffer works on a replica, and
 * bytes move only to where they are needed and stale.
 *
 * What a launch may write makes its replica *dirty* there, and the original stale. Dirty bytes are
 * written back before a transfer touches them, or before a command of another device uses their
 * buffer. Only memory that the application can reach by itself is copied around each launch.
 *
 * The copies are transfers of the replica's scheduler, which orders them by their addresses like
 * any others. Those who submit hold the context's submission lock. */
#pragma once

#include "core/command.h"
#include "core/memory.h"

/* A command's `gather`, which has other devices write its memory back. */
gboolean socl_gather(socl_command *command);

/* These submit a command's work with the copies that it needs, and call `done` with the command
 * once all have ended. A launch has a binding for each of the command's memory objects. */
socl_ticket socl_submit_launch_on_replicas(socl_command *command, socl_kernel_work *work,
                                           socl_cost *cost, socl_prepare_fn *prepare,
                                           socl_done_fn *done);
socl_ticket socl_submit_transfer_on_originals(socl_command *command, const socl_transfer_work *work,
                                              socl_done_fn *done);

/* A write to the original makes replicas stale at the moment from which a launch could be submitted
 * that must see it. On the command's own device that is its submission. On the others it is its
 * end, which this tells. It takes the lock. `bytes` are addresses, in or outside the original. */
void socl_outdate_other_replicas(const socl_command *command, const socl_mem *mem,
                                 socl_interval bytes);
