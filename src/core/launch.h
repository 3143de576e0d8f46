/* The command that runs a kernel. */
#pragma once

#include "core/command.h"
#include "core/kernel.h"

/* Takes a snapshot of the kernel's arguments, all of which are set. In `range`, a local size of
 * zeros leaves the choice to the runtime, and the group counts are filled in here. The first launch
 * of a variant generates its code. */
gboolean socl_enqueue_launch(const socl_request *request, const socl_kernel *kernel,
                             streamocl_range range, GError **error);

/* The same launch as a part of a replay, which is not enqueued. Its range is not empty. */
socl_command *socl_launch_part(socl_queue *queue, const socl_kernel *kernel, streamocl_range range,
                               GError **error);

/* Whether each launch is recorded under a number of its own, so that none may be repeated. */
gboolean socl_launches_are_observed(void);

static inline gboolean socl_range_is_empty(const streamocl_range *range)
{
    return !range->global_size[0] || !range->global_size[1] || !range->global_size[2];
}

static inline gboolean socl_kernel_prints(const socl_kernel *kernel, const socl_queue *queue)
{
    return kernel->device_kernels[queue->device_index]->traits->uses_printf != 0;
}

/* Call this before enqueueing so many launches that print. It may wait for earlier ones. */
void socl_make_room_to_print(socl_queue *queue, unsigned launches);

/* Fills in the group counts, and the local size if that is zeros or the kernel cannot tell. No
 * global size is 0. */
void socl_complete_range(const socl_device_kernel *device_kernel, streamocl_range *range);
