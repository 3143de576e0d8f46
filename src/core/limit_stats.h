/* Why launches did not run right behind their producers. The scheduler knows most reasons. This
 * adds what only the API can see: what the application did between a producer and its consumer.
 * Part of kernel_stats.c, whose lock guards all of it. Strings are static or interned. */
#pragma once

#include "core/memory.h"
#include "core/queue.h"
#include "core/traffic_stats.h"

/* A wait from which the application is back. */
typedef struct {
    const char *call; /* "clFinish", "blocking read" */
    const socl_queue *queue;
    uint64_t sequence;    /* of the last command of that queue which it waited for */
    gboolean is_query;    /* it only found those commands complete */
    gboolean lazy_passes; /* lazy mode would have returned with its commands still pending */
} socl_ended_wait;

/* One launch's bindings and their producers. For g_free. */
typedef struct socl_inputs socl_inputs;

/* The counts of one kernel. Never freed. */
typedef struct socl_limit_stats socl_limit_stats;

socl_limit_stats *socl_limit_stats_new(const char *kernel);

/* The launch is about to be enqueued. `mems` has the memory object of each binding. */
socl_inputs *socl_limit_stats_begin(socl_limit_stats *stats, const socl_queue *queue,
                                    const socl_kernel_work *work, socl_mem *const *mems);

/* `extents` has one for each binding, or is NULL. */
void socl_limit_stats_end(socl_limit_stats *stats, const socl_inputs *inputs,
                          const socl_outcome *outcome, const socl_extent *extents);

void socl_limit_stats_after_wait(const socl_ended_wait *wait);

/* The argument through which a launch wrote what this one is the first to read through a binding,
 * or NULL. `*launch` gets that launch's number. */
const char *socl_find_producer(const socl_inputs *inputs, uint32_t binding, uint64_t *launch);

/* Adds the member "limits". */
void socl_limit_stats_print(socl_json *json, const socl_limit_stats *stats);
