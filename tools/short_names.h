/* Short names for kernels whose own would wreck a table, such as SYCL's mangled ones. */
#pragma once

#include "tool.h"

/* Adds the member "short_names", which maps each long name of a kernel or a fused kernel to a
 * short one that no other has. */
void short_names_add(json_t *statistics);

/* What to print for a name. */
const char *shown_name(const json_t *statistics, const char *name);
