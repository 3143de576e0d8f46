/* One Verilated core on a memory of its own. The bench fails the test if the core breaks the rules
 * of its ports. meson.build says which parameters the core has, as macros of their names.
 *
 * A dual-issue core's results come out of order. The bench shows them in order all the same. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

G_BEGIN_DECLS

enum { BENCH_MEMORY_BYTES = 32 << 20, BENCH_LOCAL_BYTES = LOCAL_KIB * 1024 };

typedef struct {
    uint32_t address; /* JOB */
    uint8_t core;
    uint32_t memory_bytes;
    uint32_t writable;
    bool stalls; /* the ports answer late, at random */
} bench_job;

typedef struct {
    /* What the core has written so far, a store that waits for its grant included. */
    uint8_t *memory;
    uint8_t local[BENCH_LOCAL_BYTES];
    uint32_t x[32];

    uint64_t cycles;

    /* The last step. */
    uint32_t pc;
    uint64_t began;                        /* in which cycle */
    bool missed;                           /* it first had to be fetched */
    bool locked;                           /* it asked for the lock */
    uint32_t stored_at, stored_locally_at; /* the words of the latest stores */

    /* Once the core has stopped. */
    uint32_t cause, fault_value;
} bench;

/* Flip-flops and memories start with random contents. */
bench *bench_open(uint32_t seed);
void bench_close(bench *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bench, bench_close)

/* Empties the instruction cache, and starts the core. */
void bench_start(bench *self, const bench_job *job);
/* Runs until an instruction retires. Returns false if the core has stopped instead. */
bool bench_step(bench *self);
/* Asks the core to stop. It may still retire the instructions that it has begun. */
void bench_stop(bench *self);

G_END_DECLS
