/* Random kernels of guards, loops and stores, which can be written as OpenCL C and also be
 * interpreted. The interpreter is what the analysis is held against. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <streamocl/kernel.h>

/* The kernels' signature is
 * (global char *data, int p0, int p1, int p2, int p3, global char *other, global const int *flags).
 */
enum { PROGRAM_PARAMETERS = 4, PROGRAM_FLAGS = 64 };

typedef struct program program;

/* One nest of guards and loops, with any arithmetic. It uses only `data`. */
program *program_new(GRand *random);
/* Mostly affine arithmetic, in statements that also branch on `flags`, leave loops and the kernel
 * early, and choose between `data` and `other`. */
program *program_new_branching(GRand *random);
void program_free(program *self);

void program_write(const program *self, const char *name, GString *source);

typedef void program_access_fn(const uint64_t item[3], int64_t offset, int64_t size, void *data);

/* Reports each store to `data`. Returns FALSE, having stopped early, if a loop runs long. */
gboolean program_run(const program *self, const streamocl_range *range,
                     const int32_t parameters[PROGRAM_PARAMETERS],
                     const int32_t flags[PROGRAM_FLAGS], program_access_fn *report, void *data);
