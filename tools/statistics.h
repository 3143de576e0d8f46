/* What STREAMOCL_STATS writes, summed up for a person. */
#pragma once

#include "tool.h"

/* Adds one process's statistics to `sum`, which starts as an empty object. Kernels of one name on
 * one device become one. */
void statistics_add(json_t *sum, json_t *part);

/* Gives each limit of each kernel the member "advice", and those accesses that are to blame.
 * Adds the advice on fusion too. */
void statistics_advise(json_t *statistics);

/* The elements of a JSON array, which keeps owning them, by their member "busy_ms". */
GPtrArray *statistics_busiest_first(const json_t *array);

/* For statistics that have their advice. */
void statistics_print(const json_t *statistics, GString *out);
