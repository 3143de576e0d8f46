/* The part of the statistics that tells what was fused, and why temporaries were stored. Statistics
 * that have no such figures get no advice, and print nothing. */
#pragma once

#include "tool.h"

/* Gives each of the kernels' stored temporaries the member "advice". Adds "fused_kernels", heaviest
 * first, and "fusion_advice" if there were chains and none was fused. Needs the settings. */
void fusion_advise(json_t *statistics);

/* `kernels` are those of the statistics, which have their advice, in the order to list them. */
void fusion_print(const json_t *statistics, const GPtrArray *kernels, GString *out);
