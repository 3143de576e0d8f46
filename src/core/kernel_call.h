/* A kernel with its arguments, and the driver's launch for them. An enqueued launch has one, and so
 * has a fused one. */
#pragma once

#include "core/device_kernel.h"

typedef struct {
    socl_kernel_work work; /* first, so that one can be cast to the other */
    socl_device_kernel *device_kernel;
    streamocl_range range;
    socl_launch_traits traits;
    char *arguments;
    /* The part of the scratch memory that the local arguments' offsets lie in. */
    uint64_t local_start;
    uint64_t local_bytes;
    const socl_loaded_code *loaded; /* NULL until it has been set up */
} socl_kernel_call;

/* Takes a reference to the kernel. The caller provides the argument block and the bindings. */
void socl_kernel_call_init(socl_kernel_call *call, socl_device_kernel *device_kernel,
                           const streamocl_range *range, char *arguments,
                           const socl_binding *bindings);
void socl_kernel_call_clear(socl_kernel_call *call);

/* What the memory of some bindings means for their code. */
socl_launch_traits socl_survey_bindings(const socl_binding *bindings, uint32_t count);

/* Has the driver set up a launch of this code, in the place of any earlier one. */
gboolean socl_kernel_call_set_up(socl_kernel_call *call, const socl_loaded_code *loaded,
                                 GError **error);

/* For a call's work: changes to code whose stores through `args` bypass the caches, once there is
 * some. */
void socl_kernel_call_bypass_caches(socl_kernel_work *work, uint32_t args);

static inline uint64_t socl_align(uint64_t value)
{
    return (value + STREAMOCL_ALIGNMENT - 1) & ~(uint64_t)(STREAMOCL_ALIGNMENT - 1);
}
