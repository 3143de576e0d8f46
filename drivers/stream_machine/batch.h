/* The jobs between two drains, and their records in device memory. Not thread-safe. */
#pragma once

#include "stream_machine/controller.h"
#include "stream_machine/linker.h"

#include <streamocl/core.h>

struct streamocl_kernel {
    machine_image image;
    gboolean has_run; /* if not, instruction caches may hold what stood there before */
};

struct streamocl_launch {
    streamocl_kernel *kernel;
    const streamocl_range *range;
    const void *arguments;
    uint32_t record_bytes;
    uint64_t scratch_bytes;
    uint64_t granule[3];

    /* These belong to the batch. */
    uint64_t batch; /* the number of the one for which `record` and `stamp` hold */
    uint32_t record;
    uint8_t stamp;
    GError *failure; /* until it is reported */
};

enum { MACHINE_RECORD_BYTES = 1 << 20 };

typedef struct {
    machine_controller *controller;
    const machine_linker *linker;
    const streamocl_core *core;
    machine_heap *buffers;
    uint32_t writable; /* where buffers begin */
    uint32_t records;  /* the address of MACHINE_RECORD_BYTES */

    uint64_t number;
    GArray *jobs;
    GArray *discarded;  /* streamocl_windows, of one row */
    GHashTable *shared; /* the streamocl_windows that a mirror must move for them */
    uint32_t used;      /* of the records */
    uint8_t stamp;
    gboolean new_code;
    uint32_t workspace; /* each core's stack and scratch memory */
    uint64_t scratch_bytes;
    GQueue failed;  /* launches */
    GError *broken; /* why the machine is of no more use */
} machine_batch;

/* The first group of members must be set, and the rest zero. It must be cleared even if it fails.
 */
gboolean machine_batch_init(machine_batch *self, GError **error);
void machine_batch_clear(machine_batch *self);

/* Runs the jobs so far first, if there is no room for another. */
gboolean machine_batch_add(machine_batch *self, uint32_t cluster, const streamocl_job *job,
                           GError **error);

/* As the hooks of these names. */
void machine_batch_discard(machine_batch *self, uint64_t address, uint64_t bytes);
gboolean machine_batch_drain(machine_batch *self, streamocl_launch **culprit, GError **error);
