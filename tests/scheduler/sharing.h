/* Plays scripts on shared virtual memory. Views are pointers, and kernels get them as arguments, in
 * a structure or through the program's variables. */
#pragma once

#include "api/common.h"
#include "scheduler/script.h"

/* Returns FALSE if the step is not about memory. */
gboolean play_shared_step(const test_cl *cl, script *played, step *next, const test_ring *ring);

/* What follows the pattern's name in that of the launch's kernel. */
const char *passing_of(const step *launch);
/* `choose` is the kernel of that name in the same program. */
void launch_shared(const test_cl *cl, cl_kernel kernel, cl_kernel choose, const step *launch);

/* Frees what a root still has, once all commands are complete. */
void free_shared(const test_cl *cl, view *root);
