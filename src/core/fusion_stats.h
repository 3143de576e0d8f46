/* What fusion made of one kernel's launches: the fused kernels that they ran in, and the stores
 * that they were spared or not. Part of kernel_stats.c, whose lock guards all of it. */
#pragma once

#include "scheduler/scheduler.h"
#include "text/json.h"

/* Its size does not grow with the launches, and it is never freed. */
typedef struct socl_fusion_stats socl_fusion_stats;

socl_fusion_stats *socl_fusion_stats_new(void);

/* Counts the process's launch of this number. `stored` is the name of the argument in
 * `outcome->stores`, or NULL. Arguments' names are interned. */
void socl_fusion_stats_add(socl_fusion_stats *stats, uint64_t launch, const socl_outcome *outcome,
                           const char *stored);

/* A launch that ended with `outcome` has read what the launch `producer` wrote through `argument`.
 * If they were in different batches, no pass saw both, and so this gives the reason instead. */
void socl_fusion_stats_note_read(uint64_t producer, const char *argument,
                                 const socl_outcome *outcome);

/* Adds members to the kernel's object. */
void socl_fusion_stats_print(socl_json *json, const socl_fusion_stats *stats);
