/* Random sequences of commands, run both by OpenCL and by a serial model.
 *
 * Each function runs the sequences of `count` seeds from `first`. It prints and returns the first
 * seed whose memory differs from the model's in any word, or returns -1. With TEST_SEED=n in the
 * environment it runs only that seed, and lists its steps. */
#pragma once

#include <glib.h>

/* Long sequences, with every kind of hazard between a few buffers. */
int first_failing_seed(int first, int count);

/* Short sequences with temporaries, which can be fused or just barely cannot. Seeds that are equal
 * modulo `skeletons` have the same kernels, connected in the same way, so that number bounds how
 * much fused code they need. */
int first_failing_fusable_seed(int first, int count, int skeletons);

/* How the indices of a sequence change. */
typedef enum {
    BY_KERNEL,
    BY_GATHER, /* the kernel that loads them, in place */
    BY_WRITE,
    BY_COPY,
    BY_MAP,
    BY_HOST, /* without a command, in memory that the buffer uses in place */
    BY_ANY_MEANS,
} rewriting;

/* Chains of launches that load their indices, from a buffer that is rewritten now and then. */
int first_failing_indirect_seed(int first, int count, rewriting means);

/* Chains with grid-stride sums, and with atomics of which only some commute. */
int first_failing_summing_seed(int first, int count);
