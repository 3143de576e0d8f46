/* How many bytes one kernel's launches touched, and which of them had to come from memory. Part of
 * kernel_stats.c, whose lock guards socl_traffic_add() and the counters. */
#pragma once

#include "scheduler/scheduler.h"
#include "text/json.h"

/* Sums over launches, in bytes. A byte that is read and written counts twice. */
typedef struct {
    uint64_t touched;
    /* These two leave out the launches that fit the clusters' own caches. */
    uint64_t streamed;  /* not stored, or touched by an earlier stage of the launch's chain */
    uint64_t moved;     /* the rest; the following are parts of it */
    uint64_t shared;    /* an earlier launch touched them, or they were written for a later one */
    uint64_t scattered; /* in a scattered extent that exceeds a cluster's cache */
    uint64_t fresh;     /* written at addresses that no launch had touched */
} socl_traffic;

/* What one launch touches through one binding. */
typedef struct {
    int64_t start; /* of the binding */
    socl_interval addresses;
    int64_t read;
    int64_t written;
    int64_t period;        /* as in a socl_access */
    gboolean is_scattered; /* one slice of the launch may touch most of `addresses` */
} socl_extent;

/* An extent for each binding of a launch that has its code, for g_free. This may run ISL. */
socl_extent *socl_find_extents(const socl_kernel_work *work, const streamocl_device_info *device);

/* `traffic` must never be freed, since a later launch may add to it. */
void socl_traffic_add(socl_traffic *traffic, const socl_extent *extents, uint32_t count,
                      const socl_outcome *outcome, const streamocl_device_info *device);

/* Adds the member "traffic". */
void socl_traffic_print(socl_json *json, const socl_traffic *traffic);
