/* A chain that needs all of the one before, or comes after a wait, cannot follow it through memory.
 * But what that one touched last is still in the cache. So large chains take turns in going
 * forwards and backwards:
 *
 *     chain 1    a b c d ->        each cluster takes its own tasks, or the chunks of
 *     chain 2 <- a b c d           a divisible one, in the opposite order */
#pragma once

#include "scheduler/submission.h"

/* Returns a bit for each of the batch's chains that should go backwards. `went_forwards` says that
 * of the last large chain, and is brought up to date. */
socl_set socl_choose_directions(const socl_executor *executor, const socl_batch *batch,
                                atomic_bool *went_forwards);
