/* Which processors the process may use. Linux keeps a mask only for each thread, and a program or
 * its OpenMP runtime may have pinned the one that calls us. The process's processors are
 *
 *   - those of its initial thread, which taskset, an MPI launcher or a cpuset has set;
 *   - those of the thread that first asks;
 *   - and those that an OpenMP runtime found before it began to pin threads.
 *
 * They are determined once. Thread-safe. */
#pragma once

#include "util/export.h"

#include <sched.h>

typedef struct {
    cpu_set_t sets[8192 / CPU_SETSIZE]; /* for the most processors that Linux can be built for */
} socl_affinity;

/* Lets the calling thread use all of the process's processors, and returns its mask before that. */
SOCL_EXPORT socl_affinity socl_use_all_processors(void);

/* The calling thread's mask. */
SOCL_EXPORT socl_affinity socl_get_affinity(void);

/* Sets the calling thread's mask. Failure is harmless, and ignored. */
SOCL_EXPORT void socl_set_affinity(const socl_affinity *mask);
