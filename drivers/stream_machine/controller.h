/* Drives a machine through its registers and rings. Not thread-safe. */
#pragma once

#include "stream_machine/plan.h"
#include "stream_machine/transport.h"

typedef struct {
    machine_transport transport;
    machine_shape shape;
    uint32_t clock_mhz;
    uint64_t timeout_us;
    uint32_t rings; /* their address */
    uint32_t tails[MACHINE_MAX_RINGS];
    uint64_t counters[MACHINE_COUNTER_COUNT]; /* as of the end of the last plan */
} machine_controller;

typedef struct {
    machine_fault_cause cause;
    uint32_t core;
    uint32_t pc;
    uint32_t value;
} machine_fault;

typedef void machine_fault_fn(void *data, const machine_job *job, const machine_fault *fault);

/* Checks the machine's identity, stops it, and reads its shape. Cuts the transport's memory to what
 * the machine can address. */
gboolean machine_controller_open(machine_controller *self, const machine_transport *transport,
                                 GError **error);

/* Resets the machine. Its rings go at `rings`, and kernels may write from `writable` on. */
void machine_controller_reset(machine_controller *self, uint32_t rings, uint32_t writable,
                              uint32_t watchdog_cycles);

/* Runs a plan to its end. A job that faults is reported, and the rest of its launch is dropped from
 * `steps`. Failure means that the machine itself has failed, and it has then been told to stop. */
gboolean machine_controller_run(machine_controller *self, GArray *steps, gboolean new_code,
                                machine_fault_fn *report, void *data, GError **error);

/* Its name in STREAMOCL_STATS. */
const char *machine_counter_name(machine_counter counter);
