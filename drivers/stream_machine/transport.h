/* The way to one machine, simulated or real: its registers, its interrupt and its DRAM. Calls never
 * overlap. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct machine_mirror machine_mirror;

typedef struct {
    void *self;
    /* Once an access has failed, every read gives all ones and `wait` says why. */
    uint32_t (*read)(void *self, uint32_t offset);
    void (*write)(void *self, uint32_t offset, uint32_t value);
    /* Returns once the interrupt is raised, or fails if it never will be. A transport that cannot
     * know this has a `clock`, and also returns after a short while. */
    gboolean (*wait)(void *self, GError **error);
    void (*close)(void *self);

    uint8_t *memory; /* where the host sees address 0; page-aligned */
    uint32_t memory_bytes;
    uint64_t bus_address; /* where the machine's bus sees it */
    /* NULL if `memory` is the DRAM itself. Otherwise it is a copy, which this keeps in step. */
    machine_mirror *mirror;

    /* Optional: the time that has passed for the machine, in microseconds. */
    uint64_t (*clock)(void *self);
    uint32_t timeout_ms; /* how long no descriptor may retire; 0 for a second beyond the watchdog */
} machine_transport;
