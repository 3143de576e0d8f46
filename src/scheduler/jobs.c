/* What all executors do with jobs. */
#include "scheduler/interpreter.h"
#include "scheduler/trace.h"
#include "util/clock.h"
#include "util/error.h"

void socl_trace_job(const socl_scheduler *scheduler, int lane, const socl_submission *command,
                    const streamocl_job *job, uint64_t start_ns)
{
    socl_trace_add(&(socl_trace_event){scheduler->driver->name, command->name,
                                       job->launch != NULL ? "tile" : "transfer", lane, start_ns,
                                       socl_now_ns(), command->node.ticket, job->tile});
}

void socl_fail_job(socl_submission *command, const streamocl_error *error)
{
    socl_fail(command, g_error_new(SOCL_ERROR, SOCL_ERROR_DEVICE, "%s: %.*s", command->name,
                                   (int)sizeof error->message, error->message));
}

void socl_run_jobs(socl_lane *lane, socl_submission *const *commands,
                   const streamocl_job *const *jobs, uint32_t count)
{
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && jobs[end]->launch != NULL)
            end++;
        if (end != first) {
            lane->launch(lane, &commands[first], &jobs[first], end - first);
            continue;
        }
        uint64_t start = lane->scheduler->traced ? socl_now_ns() : 0;
        socl_run_transfer(commands[end]->node.transfer, &jobs[end]->tile);
        if (lane->scheduler->traced)
            socl_trace_job(lane->scheduler, lane->index, commands[end], jobs[end], start);
        end++;
    }
}
