/* Statistics for each kernel: its launches, its time, its traffic, what fusion made of it, and why
 * it did not stream behind its producers. Thread-safe. */
#pragma once

#include "core/kernel.h"
#include "core/limit_stats.h"

/* One launch, from its enqueueing until it is done. */
typedef struct socl_launch_record socl_launch_record;

void socl_kernel_stats_start(void);

/* Launches may be recorded only if this holds. */
static inline gboolean socl_kernel_stats_are_on(void)
{
    extern atomic_bool socl_kernel_stats_started;
    return socl_kernel_stats_started;
}

/* `mems` has the memory object of each of the work's bindings. `work` must outlive the record. */
socl_launch_record *socl_kernel_stats_begin(const socl_queue *queue, const socl_kernel *kernel,
                                            socl_device_kernel *device_kernel,
                                            const socl_kernel_work *work, socl_mem *const *mems);
void socl_launch_record_free(socl_launch_record *record);
void socl_kernel_stats_note_code(const socl_launch_record *record, const socl_code *code);
void socl_kernel_stats_end(const socl_launch_record *record, const socl_outcome *outcome);

/* STREAMOCL_CHECK has found a faulty access in the launch. */
void socl_kernel_stats_note_fault(const socl_launch_record *record);

/* A wait without a queue, which is one for a user event, is ignored. */
void socl_kernel_stats_after_wait(socl_ended_wait wait);

/* Adds the member "kernels". */
void socl_kernel_stats_print(socl_json *json);
