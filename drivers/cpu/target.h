/* The instruction sets that kernels can be compiled for. */
#pragma once

#include <streamocl/driver.h>

/* Describes the instruction set called `isa`; NULL or "native" is all that the host has. */
streamocl_status cpu_target_describe(const char *isa, streamocl_target *target,
                                     streamocl_error *error);

/* The same for code that is to run elsewhere, so this host need not have the set. "native" is none,
 * and NULL is the best that the host has. Returns the set's name, or NULL. */
const char *cpu_target_find(const char *isa, streamocl_target *target, streamocl_error *error);
