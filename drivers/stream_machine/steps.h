/* A plan under construction: its steps, and what each ring is known to have waited for. */
#pragma once

#include "stream_machine/plan.h"

/* A number of descriptors for each ring. */
typedef struct {
    uint32_t of[MACHINE_MAX_RINGS];
} machine_counts;

typedef struct {
    GArray *steps;
    machine_counts length;
    machine_counts awaited[MACHINE_MAX_RINGS];
} machine_steps;

/* Appends a step that starts once the rings have retired `after` descriptors. */
void machine_steps_add(machine_steps *steps, machine_step step, const machine_counts *after);
