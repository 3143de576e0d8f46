#include "scheduler/overtaking.h"

#include "lldg/lldg.h"

/* How many accesses are remembered. Each job looks at all of the downloads'. */
enum { DOWNLOAD_ACCESSES = 32, OTHER_ACCESSES = 256 };

typedef struct {
    socl_interval bytes;
    uint32_t mode;
    uint64_t job; /* counts from 1 */
} past_access;

/* The latest accesses of one kind of job. */
typedef struct {
    past_access *ring;
    uint64_t room; /* a power of two */
    uint64_t added;
    uint64_t jobs;
} record;

struct socl_job_history {
    record downloads;
    record others;
    past_access accesses[DOWNLOAD_ACCESSES + OTHER_ACCESSES];
};

socl_job_history *socl_job_history_new(void)
{
    socl_job_history *history = g_new0(socl_job_history, 1);
    history->downloads = (record){history->accesses, .room = DOWNLOAD_ACCESSES};
    history->others = (record){history->accesses + DOWNLOAD_ACCESSES, .room = OTHER_ACCESSES};
    return history;
}

/* Lowers `passes` to the number of jobs after the last that the binding may have a hazard with. */
static void limit(const record *earlier, const socl_binding *binding, uint32_t *passes)
{
    for (uint64_t age = 1; age <= MIN(earlier->added, earlier->room); age++) {
        const past_access *past = &earlier->ring[(earlier->added - age) & (earlier->room - 1)];
        if (age == earlier->room || (socl_overlap(past->bytes, socl_binding_bytes(binding)) &&
                                     socl_hazards(past->mode, binding->mode) != 0)) {
            *passes = (uint32_t)MIN(*passes, earlier->jobs - past->job);
            return;
        }
    }
}

void socl_job_history_add(socl_job_history *history, const socl_node *node, streamocl_job *job)
{
    socl_binding room[3];
    const socl_binding *bindings;
    uint32_t count = socl_node_bindings(node, room, &bindings);
    if (node->kernel == NULL && node->transfer->alias.mode != 0)
        room[count++] = node->transfer->alias;

    job->passes_downloads = (uint32_t)MIN(history->downloads.jobs, UINT32_MAX);
    job->passes_others = job->launch != NULL ? 0 : (uint32_t)MIN(history->others.jobs, UINT32_MAX);
    for (uint32_t b = 0; b < count; b++) {
        limit(&history->downloads, &bindings[b], &job->passes_downloads);
        if (job->passes_others != 0)
            limit(&history->others, &bindings[b], &job->passes_others);
    }

    gboolean is_download = job->launch == NULL && job->transfer->target_host != NULL;
    record *own = is_download ? &history->downloads : &history->others;
    own->jobs++;
    for (uint32_t b = 0; b < count; b++)
        own->ring[own->added++ & (own->room - 1)] =
            (past_access){socl_binding_bytes(&bindings[b]), bindings[b].mode, own->jobs};
}
