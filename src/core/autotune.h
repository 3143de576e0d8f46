/* Has a launch run the faster of the cost model's two choices, or take its turn in a trial of them.
 * The disk cache remembers the winner. */
#pragma once

#include "core/kernel_call.h"

/* One launch's part. All zeros if it has none. */
typedef struct {
    const socl_loaded_code *first_choice;
    socl_turn turn;
} socl_autotune;

/* socl_kernel_call_set_up(), with `first_choice` or its rival. */
gboolean socl_autotune_set_up(socl_autotune *part, socl_kernel_call *call,
                              const socl_loaded_code *first_choice, GError **error);

/* `busy_ns` is 0 if the launch has not run that code. Later calls do nothing. */
void socl_autotune_end(socl_autotune *part, const socl_kernel_call *call, uint64_t busy_ns);
