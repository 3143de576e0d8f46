/* What STREAMOCL_STATS writes, summed up for a person. */
#pragma once

#include "tool.h"

/* Adds one process's statistics to `sum`, which starts as an empty object. Kernels of one name on
 * one device become one. */
void statistics_add(json_t *sum, json_t *part);

/* Adds the advice on limits and on fusion, what bounds each kernel's speed, and short names. That
 * takes a moment, for measuring the memory. `statistics` may be NULL. */
void statistics_advise(json_t *statistics);

/* The elements of a JSON array, which keeps owning them, by their member "busy_ms". */
GPtrArray *statistics_busiest_first(const json_t *array);

/* For statistics that have their advice. */
void statistics_print(const json_t *statistics, GString *out);
