/* What plan.c and memo.c share: a batch on its way to a schedule. */
#pragma once

#include "scheduler/inspection.h"
#include "scheduler/submission.h"

typedef struct {
    socl_scheduler *scheduler;
    socl_batch *batch;
    gboolean is_worthwhile;                  /* it takes long enough to repay an analysis */
    socl_submission *issued[SOCL_MAX_BATCH]; /* in their first order */
    uint32_t issued_count;
    socl_rewritten scheduled[SOCL_MAX_BATCH];
    uint32_t count;
    socl_inspection *inspections[SOCL_MAX_BATCH]; /* of each issued command; may be NULL */
    socl_node *strip_nodes; /* for each issued command, once one is cut into strips */
} socl_planner;

/* The last member of a fused launch runs it, and completes the others. */
static inline socl_submission *socl_carrier_of(const socl_planner *planner,
                                               const socl_rewritten *command)
{
    return planner->issued[socl_last_of(command->members)];
}

socl_plan_cache *socl_memo_cache_new(void);

/* Holds all on which the plan of the issued commands depends. NULL if it is not to be memoised. */
GBytes *socl_memo_key(const socl_planner *planner);

/* The first gives the batch its rewrite and its schedule, lists what is scheduled and cuts that
 * into slices; or else the batch is yet to be planned. The second keeps all of that. */
gboolean socl_recall_plan(socl_planner *planner, GBytes *key);
void socl_memoise_plan(const socl_planner *planner, GBytes *key);
