/* Runs slices of a chain on one thread: turns them into jobs, and hands those to an executor. */
#pragma once

#include "scheduler/rolling_windows.h"

/* Where a thread's jobs go. An executor may have this at the start of a larger structure. */
typedef struct socl_job_sink socl_job_sink;
struct socl_job_sink {
    socl_scheduler *scheduler;
    int track;    /* a cluster, or SOCL_TRACK_HOST */
    uint64_t now; /* the clock: fresh before socl_interpret(), and again after it */
    /* Runs or queues launches' jobs in order, traces them, and fails the commands that fail. */
    void (*launch)(socl_job_sink *sink, socl_submission *const *commands,
                   const streamocl_job *const *jobs, uint32_t count);
    socl_window_memory *window_memory; /* NULL if it runs no chain with temporaries */
    /* May be NULL. Returns FALSE to have the calling thread move the job's bytes after all. */
    gboolean (*transfer)(socl_job_sink *sink, socl_submission *command, const streamocl_job *job);
};

/* `commands` are those of the schedule. `slices` and `usage` have an item for each stage, and
 * `usage`, which starts out zeroed, is added to. */
void socl_interpret(socl_job_sink *sink, const socl_chain *chain, socl_submission *const *commands,
                    const socl_interval *slices, socl_usage *usage);

/* Runs all of a task, and adds what that took to its commands. */
void socl_interpret_task(socl_job_sink *sink, const socl_batch *batch, const socl_task *task);

/* Runs one job for each command, whose work may be a launch or a transfer. */
void socl_run_jobs(socl_job_sink *sink, socl_submission *const *commands,
                   const streamocl_job *const *jobs, uint32_t count);

/* Adds a job that started at `start_ns`, and has just ended, to the trace. */
void socl_trace_job(const socl_scheduler *scheduler, int track, const socl_submission *command,
                    const streamocl_job *job, uint64_t start_ns);

void socl_fail_job(socl_submission *command, const streamocl_error *error);
