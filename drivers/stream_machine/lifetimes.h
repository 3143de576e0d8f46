/* When the lines of memory that a batch discards are read for the last time. */
#pragma once

#include "stream_machine/plan.h"

typedef struct machine_lifetimes machine_lifetimes;

/* `discarded` has streamocl_windows of one row. */
machine_lifetimes *machine_lifetimes_new(const machine_shape *shape, const machine_job *jobs,
                                         uint32_t count, const GArray *discarded);
void machine_lifetimes_free(machine_lifetimes *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(machine_lifetimes, machine_lifetimes_free)

/* The last job that may read a line, counted from 1, or 0 if there is none. UINT32_MAX if some of
 * the line outlives the batch. */
uint32_t machine_last_reader(const machine_lifetimes *self, uint32_t line);
