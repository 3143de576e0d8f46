/* The form of a kernel whose grid-stride sum is cut into *strips*, of a few iterations each:
 *
 *     s = 0;                              s = strip == 0 ? 0 : carried[id];
 *     for (i = id; i < n; i += size)      for (the strip's part of those iterations)
 *         s += a[i];                 ->       s += a[i];
 *     reduce(s);                          if (strip != last) carried[id] = s; else reduce(s);
 *
 * A launch of it has a second dimension, with a group for each strip. Its global offset in that
 * dimension is the number of iterations in a strip. All work-items then advance through memory
 * together, and each still adds in its own order, provided that its strips run one after another.
 * Within a tile they do. */
#pragma once

#include "compiler/compiler.h"

/* It combines with no other form. Only a kernel for which socl_relations_count_trips() gives a
 * number has it, and the last strip must hold the last of those trips. */
enum { SOCL_FORM_STRIPS = SOCL_FORM_COUNT };

/* Of its last argument: memory that nothing else uses, with `source` bytes for each work-item of
 * the first dimension. */
enum { SOCL_ROLE_CARRIED = SOCL_ROLE_RANGE + 1 };
