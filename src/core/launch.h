/* The command that runs a kernel. */
#pragma once

#include "core/command.h"
#include "core/kernel.h"

/* Takes a snapshot of the kernel's arguments, all of which are set. In `range`, a local size of
 * zeros leaves the choice to the runtime, and the group counts are filled in here. The first launch
 * of a variant generates its code. */
gboolean socl_enqueue_launch(const socl_request *request, const socl_kernel *kernel,
                             streamocl_range range, GError **error);

/* Fills in the group counts, and the local size if that is zeros or the kernel cannot tell. No
 * global size is 0. */
void socl_complete_range(const socl_device_kernel *device_kernel, streamocl_range *range);
