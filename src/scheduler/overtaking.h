/* Which of the jobs before it a job may overtake, on a device that has fences. Only whole bindings
 * count. Not thread-safe. */
#pragma once

#include "lldg/graph.h"

#include <streamocl/driver.h>

typedef struct socl_job_history socl_job_history;

socl_job_history *socl_job_history_new(void);

/* Says what `job`, which is of `node`, passes, and then adds it. Only a transfer passes other jobs
 * than downloads. */
void socl_job_history_add(socl_job_history *history, const socl_node *node, streamocl_job *job);
