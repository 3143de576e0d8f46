/* Turns a batch of jobs into descriptors. It touches no machine.
 *
 * The SRF is coherent whatever is mapped where, so only the waits between jobs bear on results. The
 * choice of slots, and the waits for and by the mover, bear on speed. */
#pragma once

#include "stream_machine/architecture.h"

#include <glib.h>
#include <streamocl/driver.h>

typedef struct {
    uint32_t clusters;
    uint32_t cores;
    uint32_t srf_bytes;
    uint32_t srf_ways;
    uint32_t local_bytes;
    gboolean can_discard;
} machine_shape;

typedef struct {
    streamocl_launch *launch; /* only compared */
    streamocl_box tile;
    uint32_t cluster;
    uint32_t record; /* the address that its cores are given */
    uint8_t stamp;
    GArray *windows; /* streamocl_window; all within device memory */
} machine_job;

/* A descriptor and its ring. It waits only for earlier steps, so any beginning of a plan can run to
 * its end. Counts start at 0 with the plan. */
typedef struct {
    machine_descriptor descriptor;
    uint32_t ring;
    const machine_job *job; /* of a RUN */
} machine_step;

/* The machine_steps that start with an empty SRF, and leave DRAM as if `jobs` had run in order,
 * but for the `discarded` streamocl_windows. */
GArray *machine_plan(const machine_shape *shape, const machine_job *jobs, uint32_t count,
                     const GArray *discarded);
