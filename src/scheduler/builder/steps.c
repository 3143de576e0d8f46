/* Sizes a chain's steps, so that a tile is still in the nearest cache when its consumer runs, and
 * says what each job should prefetch for the next step. */
#include "scheduler/builder/builder.h"
#include "scheduler/tuning.h"

enum { LINE_BYTES = 64 };

/* Longer than any chain. */
#define ENDLESS_STEP (INT64_C(1) << 61)

/* A buffer that the chain moves through, and the first access to reach each part of it. */
typedef struct {
    const socl_access *access;
    const socl_stage *stage;
} stream;

static const socl_notes *heaviest_stage(const socl_draft *draft)
{
    const socl_notes *heaviest = draft->stages[0];
    for (uint32_t s = 1; s < draft->count; s++) {
        const socl_notes *notes = draft->stages[s];
        if (notes->slice_bytes * (double)ABS(heaviest->stage.duration) >
            heaviest->slice_bytes * (double)ABS(notes->stage.duration))
            heaviest = notes;
    }
    return heaviest;
}

/* The shortest step in which a stage that touches many planes touches enough of each, whether they
 * have a period or an access each. */
static int64_t least_step(const socl_policy *policy, const socl_notes *notes)
{
    int64_t run = policy->tile_bytes / SOCL_RUNS_PER_TILE;
    int64_t slices = 0;
    int64_t runs = 0;
    int64_t bytes = 0;
    const socl_accesses *accesses = &notes->command->accesses;
    for (const socl_access *access = accesses->at; access < accesses->at + accesses->len;
         access++) {
        int64_t slope = ABS(access->slices.slope);
        if (access->period != 0 && slope != 0)
            slices = MAX(slices, run / slope);
        runs += slope != 0;
        bytes += slope;
    }
    if (runs > SOCL_RUNS_PER_TILE)
        slices = MAX(slices, runs * run / bytes);
    int64_t fitting = (int64_t)((double)policy->cluster_bytes / (2 * notes->slice_bytes + 1));
    slices = CLAMP(fitting, slices, SOCL_LONGER_RUNS * slices);
    return MIN(slices, notes->command->sweep.count) * ABS(notes->stage.duration);
}

/* The shortest step in which a stage has enough work-items to keep the device busy. */
static int64_t filling_step(const socl_policy *policy, const socl_notes *notes)
{
    const socl_sweep *sweep = &notes->command->sweep;
    double items = (double)sweep->size[0] * (double)sweep->size[1] * (double)sweep->size[2];
    double share = MIN((double)policy->tile_items / items, 1);
    return (int64_t)(share * (double)sweep->count) * ABS(notes->stage.duration);
}

/* The bytes that any of these stages may touch. */
static int64_t count_bytes(socl_notes *const *stages, uint32_t count)
{
    socl_interval_set touched;
    socl_array_init(&touched);
    for (uint32_t s = 0; s < count; s++) {
        const socl_accesses *accesses = &stages[s]->command->accesses;
        for (guint a = 0; a < accesses->len; a++)
            socl_set_add(&touched, accesses->at[a].window);
    }
    int64_t bytes = 0;
    for (guint t = 0; t < touched.len; t++)
        bytes += socl_length(touched.at[t]);
    socl_array_clear(&touched);
    return bytes;
}

static gboolean reuses_too_little(const socl_policy *policy, const socl_draft *draft)
{
    if (policy->least_reuse == 0)
        return FALSE;
    int64_t bytes = 0;
    for (uint32_t s = 0; s < draft->count; s++)
        bytes += count_bytes(&draft->stages[s], 1);
    return bytes < policy->least_reuse * count_bytes(draft->stages, draft->count);
}

/* Returns how many there are, or 0 if they outnumber the stages. */
static uint32_t find_streams(const socl_draft *draft, stream *streams)
{
    uint32_t count = 0;
    for (uint32_t s = 0; s < draft->count; s++) {
        const socl_stage *stage = &draft->stages[s]->stage;
        const socl_accesses *accesses = &draft->stages[s]->command->accesses;
        for (const socl_access *access = accesses->at; access < accesses->at + accesses->len;
             access++) {
            uint32_t known = 0;
            while (known < count && !socl_overlap(streams[known].access->binding, access->binding))
                known++;
            if (known < count || access->slices.slope <= 0 || access->period != 0 ||
                stage->duration < 0 || socl_temporary_at(access->binding.begin) >= 0)
                continue;
            if (count == draft->count)
                return 0;
            streams[count++] = (stream){access, stage};
        }
    }
    return count;
}

/* Only the first job to touch a line waits for memory, which is idle during the others. So each job
 * announces a part of what the next step will need. */
static void look_ahead(const socl_draft *draft, int64_t step)
{
    stream streams[SOCL_MAX_BATCH];
    uint32_t count = find_streams(draft, streams);
    for (uint32_t s = 0; s < count; s++) {
        const socl_affine_bound *bound = &streams[s].access->slices;
        const socl_stage *leader = streams[s].stage;
        uint32_t first = draft->count * s / count;
        uint32_t jobs = (draft->count * (s + 1) / count) - first;
        double bytes = (double)bound->slope * (double)step / (double)leader->duration;
        if (bytes > (double)jobs * SOCL_MAX_AHEAD_BYTES)
            continue;
        int64_t part = socl_ceil_div((int64_t)bytes, (int64_t)jobs * LINE_BYTES) * LINE_BYTES;
        /* Where step 0 ends. Addresses wrap, as it may lie far outside the buffer. */
        int64_t last = socl_ceil_div(step - leader->delay, leader->duration) - 1;
        uint64_t reached = (uint64_t)(bound->start + bound->width) +
                           ((uint64_t)bound->slope * (uint64_t)(last - bound->domain.begin));
        for (uint32_t j = 0; j < jobs; j++) {
            socl_stage *stage = &draft->stages[first + j]->stage;
            stage->ahead = reached + (uint64_t)(j * part);
            stage->ahead_step = (uint64_t)bytes;
            stage->ahead_bytes = (uint64_t)CLAMP((int64_t)bytes - (j * part), 0, part);
        }
    }
}

void socl_choose_step(const socl_policy *policy, const socl_draft *draft, socl_chain *chain)
{
    if (chain->blocks == 1 && reuses_too_little(policy, draft)) {
        chain->step = ENDLESS_STEP;
        return;
    }
    const socl_notes *heaviest = heaviest_stage(draft);
    const socl_sweep *sweep = &heaviest->command->sweep;
    int64_t slices = sweep->count;
    if (draft->count > 1 || (policy->tiles_always && !heaviest->command->is_transfer)) {
        double fitting =
            (double)(policy->tile_bytes * chain->blocks) / (heaviest->slice_bytes + 1e-9);
        slices = (int64_t)CLAMP(fitting, 1, (double)slices);
    }
    if (policy->rounds_up && sweep->axis > 0)
        slices += slices % 2;
    chain->step = slices * ABS(heaviest->stage.duration);
    for (uint32_t s = 0; s < draft->count && policy->rounds_up; s++)
        chain->step = MAX(chain->step, least_step(policy, draft->stages[s]));
    for (uint32_t s = 0; s < draft->count; s++)
        chain->step = MAX(chain->step, filling_step(policy, draft->stages[s]));
    if (chain->blocks == 1 && draft->count > 1)
        look_ahead(draft, chain->step);
}
