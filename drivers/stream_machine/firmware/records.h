/* What the driver leaves in memory for start.S. */
#pragma once

#define MACHINE_STACK_BYTES (128 << 10)
#define MACHINE_BOX_BYTES 48
#define MACHINE_CALL_SHIFT 5
#define MACHINE_CALL_LAUNCH 24
#define MACHINE_CALL_SCRATCH 28
#define MACHINE_LAUNCH_ENTRY 104
#define MACHINE_LAUNCH_LOCAL 108
#define MACHINE_LAUNCH_ARGUMENTS 128

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <streamocl/kernel.h>

/* A job's record has one of these for each core. It is small, since it comes from DRAM. */
typedef struct {
    uint32_t begin[3], end[3]; /* of the tile. Ids have 32 bits */
    uint32_t launch;  /* the address of a machine_launch_record; 0 for a core with no work */
    uint32_t scratch; /* the stack grows down from here */
} machine_call;

typedef struct {
    streamocl_range range;
    uint32_t entry;
    int32_t local; /* where local memory begins, from a call's `scratch` */
    _Alignas(STREAMOCL_ALIGNMENT) uint8_t arguments[];
} machine_launch_record;

_Static_assert(sizeof(machine_call) == 1 << MACHINE_CALL_SHIFT &&
                   offsetof(machine_call, launch) == MACHINE_CALL_LAUNCH &&
                   offsetof(machine_call, scratch) == MACHINE_CALL_SCRATCH &&
                   sizeof(streamocl_box) == MACHINE_BOX_BYTES &&
                   offsetof(machine_launch_record, local) == MACHINE_LAUNCH_LOCAL &&
                   offsetof(machine_launch_record, entry) == MACHINE_LAUNCH_ENTRY &&
                   offsetof(machine_launch_record, arguments) == MACHINE_LAUNCH_ARGUMENTS,
               "start.S has the same offsets");

#endif
