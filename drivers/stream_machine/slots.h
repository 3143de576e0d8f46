/* Allocates the SRF's slots to the windows of a batch, and adds the mover's steps to its plan. */
#pragma once

#include "stream_machine/lifetimes.h"
#include "stream_machine/steps.h"

typedef struct machine_slots machine_slots;

/* Jobs are numbered from 1. `ends[n]` must hold, by the time that job n + 1 is mapped, what the
 * clusters' rings have retired when jobs 1 to n have ended. */
machine_slots *machine_slots_new(const machine_shape *shape, machine_steps *steps,
                                 const machine_counts *ends, const machine_lifetimes *lifetimes);
void machine_slots_free(machine_slots *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(machine_slots, machine_slots_free)

/* Maps what is worth mapping of the next job's windows. Returns how many descriptors the mover must
 * have retired for all of that to be in place. */
uint32_t machine_slots_map(machine_slots *self, const machine_job *job);

/* Writes back or discards all that may be dirty, each line soon after its last user has ended. */
void machine_slots_flush(machine_slots *self);
