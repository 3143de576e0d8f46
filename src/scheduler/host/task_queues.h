/* The tasks that are ready to run, in a queue for each cluster. A cluster takes the oldest of its
 * own. If it has none, it steals the newest from the nearest cluster that has any. Thread-safe. */
#pragma once

#include "scheduler/submission.h"

/* One run of a task. */
typedef struct {
    _Alignas(64) GList link; /* in its home's queue; the data is its batch */
    const socl_task *task;
    atomic_uint producers; /* that have not finished */
    /* A divisible task stays queued while clusters claim its slices. */
    atomic_uint holders;     /* those clusters, and the queue */
    _Atomic int64_t claimed; /* so many of its slices */
} socl_task_run;

/* Which tasks a thread will take. */
typedef struct {
    socl_ticket last; /* none of a later batch */
    gboolean only_wanted;
    gboolean only_transfers;
} socl_task_filter;

typedef struct socl_task_queues socl_task_queues;

socl_task_queues *socl_task_queues_new(const streamocl_cluster_info *clusters, uint32_t count);

/* They have the same home. */
void socl_push_tasks(socl_task_queues *queues, socl_task_run *runs, uint32_t count);

/* NULL if there is none. The caller becomes a holder of a divisible task. */
socl_task_run *socl_take_task(socl_task_queues *queues, uint32_t cluster,
                              const socl_task_filter *filter);

/* For the holder that has claimed a divisible task's last slice. */
void socl_withdraw_task(socl_task_queues *queues, socl_task_run *run);

/* These take no lock. Counting stops at `enough`. */
gboolean socl_cluster_has_tasks(const socl_task_queues *queues, uint32_t cluster);
uint32_t socl_count_tasks(const socl_task_queues *queues, uint32_t enough);
