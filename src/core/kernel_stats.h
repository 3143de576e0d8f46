/* Statistics for each kernel: its launches, its time, what fusion made of it, and why it did not
 * stream behind its producers. The scheduler knows most reasons. This adds what only the API can
 * see: that a producer had finished because the application waited for it. Thread-safe. */
#pragma once

#include "core/kernel.h"
#include "text/json.h"

/* One launch, from its enqueueing until it is done. For g_free. */
typedef struct socl_launch_record socl_launch_record;

void socl_kernel_stats_start(void);

/* Launches may be recorded only if this holds. */
static inline gboolean socl_kernel_stats_are_on(void)
{
    extern atomic_bool socl_kernel_stats_started;
    return socl_kernel_stats_started;
}

/* `mems` has the memory object of each of the work's bindings. */
socl_launch_record *socl_kernel_stats_begin(const socl_kernel *kernel,
                                            socl_device_kernel *device_kernel,
                                            const socl_kernel_work *work, socl_mem *const *mems);
void socl_kernel_stats_note_code(const socl_launch_record *record, const socl_code *code);
void socl_kernel_stats_end(const socl_launch_record *record, const socl_outcome *outcome);

/* STREAMOCL_CHECK has found a faulty access in the launch. */
void socl_kernel_stats_note_fault(const socl_launch_record *record);

/* The application is back from a wait. `call` is static: "clFinish", "blocking read". */
void socl_kernel_stats_after_wait(const char *call);

/* Adds the member "kernels". */
void socl_kernel_stats_print(socl_json *json);
