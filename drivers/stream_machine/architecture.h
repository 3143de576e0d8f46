/* The stream machine's registers, descriptors and memory map, as docs/stream-machine.md specifies
 * them. Everything is little-endian. */
#pragma once

#include <stdint.h>

enum {
    MACHINE_IDENTITY = 0x4d525453, /* "STRM" */
    MACHINE_VERSION = 2,           /* the latest; the driver runs each */

    MACHINE_LINE_BYTES = 64,
    MACHINE_NULL_BYTES = 4096, /* no core may touch an address below this */
    MACHINE_RESET_PC = MACHINE_NULL_BYTES,

    MACHINE_MAX_CLUSTERS = 16,
    MACHINE_MAX_CORES = 16, /* of one cluster */
    MACHINE_MAX_WAYS = 16,
    MACHINE_MAX_BODY_INSTRUCTIONS = 100000, /* for one use of a custom operation */

    /* Ring 0 feeds the mover, and ring 1 + c feeds cluster c. */
    MACHINE_MOVER_RING = 0,
    MACHINE_MAX_RINGS = 1 + MACHINE_MAX_CLUSTERS,
    MACHINE_RING_ENTRIES = 2048,
};

/* ---- Registers, by their offsets ---- */

enum {
    MACHINE_REG_IDENTITY = 0x00,
    MACHINE_REG_VERSION = 0x04,
    MACHINE_REG_CLUSTERS = 0x08,
    MACHINE_REG_CORES = 0x0c,
    MACHINE_REG_SRF_BYTES = 0x10,
    MACHINE_REG_SRF_WAYS = 0x14,
    MACHINE_REG_LOCAL_BYTES = 0x18,
    MACHINE_REG_CLOCK_MHZ = 0x1c,

    MACHINE_REG_CONTROL = 0x40,
    MACHINE_REG_STATUS = 0x44,
    MACHINE_REG_FAULTS = 0x48,
    MACHINE_REG_BASE_LOW = 0x4c,
    MACHINE_REG_BASE_HIGH = 0x50,
    MACHINE_REG_MEMORY_BYTES = 0x54,
    MACHINE_REG_WRITABLE = 0x58,
    MACHINE_REG_RINGS = 0x5c,
    MACHINE_REG_WATCHDOG = 0x60,

    MACHINE_REG_COUNTERS = 0x100, /* 8 bytes for each machine_counter */

    /* Each ring has a block of registers. */
    MACHINE_REG_RING_BLOCKS = 0x400,
    MACHINE_RING_BLOCK_BYTES = 0x20,
    MACHINE_RING_TAIL = 0x00,
    MACHINE_RING_HEAD = 0x04,
    MACHINE_RING_FAULT_CAUSE = 0x08,
    MACHINE_RING_FAULT_CORE = 0x0c,
    MACHINE_RING_FAULT_PC = 0x10,
    MACHINE_RING_FAULT_VALUE = 0x14,
};

static inline uint32_t machine_ring_register(uint32_t ring, uint32_t offset)
{
    return MACHINE_REG_RING_BLOCKS + (ring * MACHINE_RING_BLOCK_BYTES) + offset;
}

enum {
    MACHINE_CONTROL_RESET = 1 << 0,
    MACHINE_CONTROL_CLEAR_SRF = 1 << 1,
    MACHINE_CONTROL_CLEAR_CODE = 1 << 2,
    MACHINE_CONTROL_GO = 1 << 3,

    MACHINE_STATUS_RUNNING = 1 << 0,
    MACHINE_STATUS_BUS_ERROR = 1 << 1,
    MACHINE_STATUS_STUCK = 1 << 2,
};

typedef enum {
    MACHINE_FAULT_NONE,
    MACHINE_FAULT_INSTRUCTION,
    MACHINE_FAULT_FETCH,
    MACHINE_FAULT_LOAD,
    MACHINE_FAULT_STORE,
    MACHINE_FAULT_ALIGNMENT,
    MACHINE_FAULT_STACK,
    MACHINE_FAULT_WATCHDOG,
    MACHINE_FAULT_OPERATION, /* its value is the operation's number + 256 * the body's own fault */
    MACHINE_FAULT_COUNT,
} machine_fault_cause;

typedef enum {
    MACHINE_CYCLES,
    MACHINE_INSTRUCTIONS,
    MACHINE_JOBS,
    MACHINE_DRAM_READ_BYTES,
    MACHINE_DRAM_WRITE_BYTES,
    MACHINE_SRF_HITS,
    MACHINE_SRF_MISSES,
    MACHINE_FORWARDED_BYTES,
    MACHINE_CROSS_CLUSTER_BYTES,
    MACHINE_STALL_FETCH,
    MACHINE_STALL_BANK,
    MACHINE_STALL_DRAM,
    MACHINE_STALL_ATOMIC,
    MACHINE_STALL_PREFETCH,
    MACHINE_STALL_DEPENDENCE,
    MACHINE_COUNTER_COUNT,
} machine_counter;

/* ---- A core's control and status registers ---- */

enum {
    MACHINE_CSR_LOCAL = 0x800,
    MACHINE_CSR_STACK_LIMIT = 0x801,
    MACHINE_CSR_JOB = 0xcc0,
    MACHINE_CSR_CORE = 0xcc1,
};

/* ---- Descriptors ---- */

typedef enum { MACHINE_WAIT, MACHINE_LOAD, MACHINE_STORE, MACHINE_RUN } machine_operation;

typedef struct {
    uint8_t operation;
    uint8_t way; /* LOAD: where unmapped lines go */
    union {
        uint8_t fetch;   /* LOAD: 0 maps them without reading DRAM */
        uint8_t discard; /* STORE: 1 lets the mover mark lines clean without writing them */
    };
    uint8_t stamp; /* RUN: tells launches apart, for the counters alone */
    /* It starts once `wait_ring` has retired `wait_count` descriptors. */
    uint32_t wait_ring;
    uint32_t wait_count;
    uint32_t address; /* of the window; for RUN, the value of MACHINE_CSR_JOB */
    uint32_t width;
    uint32_t rows; /* STORE: 0 stands for the whole SRF */
    uint32_t pitch;
    uint32_t reserved;
} machine_descriptor;

_Static_assert(sizeof(machine_descriptor) == 32, "descriptors have eight words");

/* Where descriptor number `count` of a ring stands. `rings` is MACHINE_REG_RINGS. */
static inline uint32_t machine_descriptor_address(uint32_t rings, uint32_t ring, uint32_t count)
{
    uint32_t index = (ring * MACHINE_RING_ENTRIES) + (count % MACHINE_RING_ENTRIES);
    return rings + (index * (uint32_t)sizeof(machine_descriptor));
}

/* The set of the SRF that holds a line (an address over MACHINE_LINE_BYTES). The upper bits spread
 * out rows whose pitch is a power of two. */
static inline uint32_t machine_set_of(uint32_t line, uint32_t set_bits)
{
    return (line + (line >> set_bits)) & ((1U << set_bits) - 1);
}
