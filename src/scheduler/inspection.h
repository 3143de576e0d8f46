/* Decides when a launch's loaded indices are inspected, and keeps what was found. An inspection
 * serves all launches of one shape for as long as their index buffers keep their versions.
 * Thread-safe. */
#pragma once

#include "scheduler/submission.h"

typedef struct socl_inspection socl_inspection;

socl_plan_cache *socl_inspection_cache_new(void);

gboolean socl_is_inspectable(const socl_node *node);

/* Counts an issued launch towards its inspection, and returns a reference to that. `shared` has a
 * bit for each binding through which it meets other commands. NULL if none of those is indexed. */
socl_inspection *socl_want_inspection(const socl_scheduler *scheduler, const socl_node *node,
                                      uint64_t shared);
void socl_inspection_unref(void *inspection);

/* Makes it, if enough launches have wanted it and the indices are in memory. The launch must not
 * have started. */
void socl_inspect_if_due(socl_scheduler *scheduler, socl_inspection *inspection,
                         const socl_node *node);

/* Narrows the launch's footprint, if it has been made. */
void socl_apply_inspection(const socl_inspection *inspection, socl_footprint *footprint);
