/* What all executors do with jobs. Those of transfers run here, on the calling thread. */
#include "scheduler/interpreter.h"
#include "scheduler/trace.h"
#include "util/clock.h"
#include "util/error.h"

void socl_trace_job(const socl_scheduler *scheduler, int track, const socl_submission *command,
                    const streamocl_job *job, uint64_t start_ns)
{
    socl_trace_add(&(socl_trace_event){scheduler->driver->name, command->name,
                                       job->launch != NULL ? "tile" : "transfer", track, start_ns,
                                       socl_now_ns(), command->node.ticket, job->tile});
}

void socl_fail_job(socl_submission *command, const streamocl_error *error)
{
    socl_fail(command, g_error_new(SOCL_ERROR, SOCL_ERROR_DEVICE, "%s: %.*s", command->name,
                                   (int)sizeof error->message, error->message));
}

static void fill(char *target, size_t size, const char *pattern, size_t pattern_size)
{
    if (memcmp(pattern, pattern + 1, pattern_size - 1) == 0) {
        memset(target, pattern[0], size);
        return;
    }
    /* Double what is there, until the source would no longer be in the nearest cache. */
    enum { MAX_SOURCE = 8192 };
    memcpy(target, pattern, pattern_size);
    size_t source = pattern_size;
    for (size_t filled = pattern_size; filled < size;) {
        size_t step = MIN(source, size - filled);
        memcpy(target + filled, target, step);
        filled += step;
        if (filled <= MAX_SOURCE)
            source = filled;
    }
}

/* A transfer's items are bytes. */
static void run_transfer(const socl_transfer_work *work, const streamocl_box *tile)
{
    size_t x = tile->begin[0];
    size_t width = tile->end[0] - x;
    for (size_t z = tile->begin[2]; z < tile->end[2]; z++) {
        for (size_t y = tile->begin[1]; y < tile->end[1]; y++) {
            char *target = (char *)work->target + x + (y * work->target_pitch[0]) +
                           (z * work->target_pitch[1]);
            if (work->pattern_size != 0) {
                fill(target, width, work->source, work->pattern_size);
                continue;
            }
            const char *source = (const char *)work->source + x + (y * work->source_pitch[0]) +
                                 (z * work->source_pitch[1]);
            if (target != source) /* a buffer may be read into the host memory that it uses */
                memmove(target, source, width);
        }
    }
}

void socl_run_jobs(socl_job_sink *sink, socl_submission *const *commands,
                   const streamocl_job *const *jobs, uint32_t count)
{
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && jobs[end]->launch != NULL)
            end++;
        if (end != first) {
            sink->launch(sink, &commands[first], &jobs[first], end - first);
            continue;
        }
        if (sink->transfer != NULL && sink->transfer(sink, commands[end], jobs[end])) {
            end++;
            continue;
        }
        uint64_t start = sink->scheduler->traced ? socl_now_ns() : 0;
        const void *own = jobs[end]->arguments;
        run_transfer(own != NULL ? own : commands[end]->node.transfer, &jobs[end]->tile);
        if (sink->scheduler->traced)
            socl_trace_job(sink->scheduler, sink->track, commands[end], jobs[end], start);
        end++;
    }
}
