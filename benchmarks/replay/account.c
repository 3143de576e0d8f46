/* Charges each job the time that it took in a real run, and prints a line on standard error after
 * each clFinish. The jobs really run, but off the clock. */
#include "core/wait.h"
#include "scheduler/interpreter.h"
#include "threads.h"
#include "times.h"

#include <inttypes.h>
#include <stdio.h>

/* Since the last clFinish. */
static struct {
    uint64_t start_ns; /* of the first issue */
    uint64_t busy_ns;
    uint64_t launches;
} run;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
__typeof__(socl_run_jobs) __real_socl_run_jobs, __wrap_socl_run_jobs;
__typeof__(socl_interpret_task) __real_socl_interpret_task, __wrap_socl_interpret_task;
__typeof__(socl_graph_take) __real_socl_graph_take, __wrap_socl_graph_take;
__typeof__(socl_queue_finish) __real_socl_queue_finish, __wrap_socl_queue_finish;

void __wrap_socl_run_jobs(socl_job_sink *sink, socl_submission *const *commands,
                          const streamocl_job *const *jobs, uint32_t count)
{
    replay_pause();
    __real_socl_run_jobs(sink, commands, jobs, count);
    uint64_t ns = 0;
    for (uint32_t j = 0; j < count; j++) {
        uint64_t items = 1;
        for (int d = 0; d < 3; d++)
            items *= jobs[j]->tile.end[d] - jobs[j]->tile.begin[d];
        ns += replay_time(commands[j]->name, (uint32_t)MAX(sink->track, 0), items);
    }
    run.busy_ns += ns;
    replay_resume(ns);
}

/* No other thread can affect a task that is running. Switching less often keeps its state in the
 * cache, as it would be on a processor of its own. */
void __wrap_socl_interpret_task(socl_job_sink *sink, const socl_batch *batch, const socl_task *task)
{
    replay_keep_processor();
    __real_socl_interpret_task(sink, batch, task);
    replay_share_processor();
}

uint32_t __wrap_socl_graph_take(socl_graph *graph, socl_ticket last, gboolean only_needed,
                                socl_node *nodes[SOCL_MAX_BATCH])
{
    uint64_t now = replay_pause();
    replay_resume(0);
    uint32_t count = __real_socl_graph_take(graph, last, only_needed, nodes);
    run.start_ns = run.start_ns != 0 ? run.start_ns : now;
    for (uint32_t n = 0; n < count; n++)
        run.launches += nodes[n]->kernel != NULL;
    return count;
}

void __wrap_socl_queue_finish(socl_queue *queue)
{
    __real_socl_queue_finish(queue);
    uint64_t now = replay_pause();
    if (run.launches != 0)
        fprintf(stderr, "replay launches=%" PRIu64 " busy_ns=%" PRIu64 " span_ns=%" PRIu64 "\n",
                run.launches, run.busy_ns, now - run.start_ns);
    run = (__typeof__(run)){0};
    replay_resume(replay_delay("REPLAY_PAUSE_NS"));
    replay_keep_processor();
    replay_share_processor();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */
