/* A host thread at work: it takes a ready task, runs it, and counts it off from the tasks that wait
 * for it. No thread is in charge of the others. */
#pragma once

#include "scheduler/host/task_queues.h"
#include "scheduler/host/thread_pool.h"
#include "scheduler/interpreter.h"

typedef struct {
    socl_executor executor;
    socl_scheduler *scheduler;
    socl_task_queues *queues;
    socl_window_memory *window_memory; /* for each cluster */
    socl_thread_pool *pool;
} socl_host_executor;

typedef struct {
    socl_job_sink sink;
    socl_host_executor *executor;
    uint32_t cluster; /* whose queue it looks at first */
    socl_task_filter filter;
} socl_runner;

/* `cluster` is the one that the thread holds, or -1. It takes no batch after `last`. */
socl_runner socl_runner_for(socl_host_executor *self, int cluster, socl_ticket last);

/* The executor's `start`: queues the tasks that wait for none. */
void socl_start_tasks(socl_executor *executor, socl_batch *batch);

/* Each returns FALSE if there was nothing for it to run. */
gboolean socl_run_task(socl_runner *self);
gboolean socl_take_short_cut(socl_runner *self);
