/* What the driver leaves in memory for start.S. */
#pragma once

#define MACHINE_CALL_SHIFT 6
#define MACHINE_CALL_LAUNCH 48
#define MACHINE_CALL_SCRATCH 52
#define MACHINE_CALL_LOCAL 56
#define MACHINE_CALL_STACK_LIMIT 60
#define MACHINE_LAUNCH_ENTRY 104
#define MACHINE_LAUNCH_ARGUMENTS 128

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <streamocl/kernel.h>

/* A job's record has one of these for each core. */
typedef struct {
    streamocl_box tile;
    uint32_t launch;  /* the address of a machine_launch_record; 0 for a core with no work */
    uint32_t scratch; /* the stack grows down from here */
    uint32_t local;
    uint32_t stack_limit;
} machine_call;

typedef struct {
    streamocl_range range;
    uint32_t entry;
    _Alignas(STREAMOCL_ALIGNMENT) uint8_t arguments[];
} machine_launch_record;

_Static_assert(sizeof(machine_call) == 1 << MACHINE_CALL_SHIFT &&
                   offsetof(machine_call, launch) == MACHINE_CALL_LAUNCH &&
                   offsetof(machine_call, scratch) == MACHINE_CALL_SCRATCH &&
                   offsetof(machine_call, local) == MACHINE_CALL_LOCAL &&
                   offsetof(machine_call, stack_limit) == MACHINE_CALL_STACK_LIMIT &&
                   offsetof(machine_launch_record, entry) == MACHINE_LAUNCH_ENTRY &&
                   offsetof(machine_launch_record, arguments) == MACHINE_LAUNCH_ARGUMENTS,
               "start.S has the same offsets");

#endif
