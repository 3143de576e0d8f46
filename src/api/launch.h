/* The checks of a launch, whether it is enqueued, recorded or updated. */
#pragma once

#include "api/api.h"

/* A range as the application gives it. Any of the arrays may be NULL. */
typedef struct {
    cl_uint dimensions;
    const size_t *offset;
    const size_t *global;
    const size_t *local;
} socl_sizes;

/* The queue is valid. Gives the range for socl_enqueue_launch(). Arguments may be unset if there is
 * an `is_complete`, which is then told whether none is. */
cl_int socl_check_launch(const socl_queue *queue, cl_kernel kernel, socl_sizes sizes,
                         streamocl_range *range, gboolean *is_complete);

/* The status of a call whose launch could not be made. */
cl_int socl_reject_launch(const char *name, const GError *error);
