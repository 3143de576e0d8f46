/* What `run` says about the launches that did not run right behind a producer. */
#pragma once

#include "tool.h"

/* Gives each limit of each kernel the member "advice", and those accesses that are to blame. */
void limits_advise(json_t *statistics);

/* `kernels` has those of the statistics, in the order to print them in. */
void limits_print(const json_t *statistics, const GPtrArray *kernels, GString *out);
