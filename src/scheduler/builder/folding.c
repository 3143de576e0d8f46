/* Storage folding. A task keeps of each temporary only the bytes that lie between its first and its
 * last stage, in a *rolling window*. What several tasks touch, as at the borders of a stencil's
 * zones, is *spilled*: one task copies it to the batch's *exchange*, and the next one from there.
 *
 *     row        0         8        16
 *     producer   a a a a a a a b b b b b b b      a spills rows 5 and 6, and b rows 7 and 8.
 *     consumer   a a a a a a c c b b b b b b      Nothing else is stored. */
#include "scheduler/builder/builder.h"
#include "scheduler/tuning.h"

typedef struct {
    socl_schedule *schedule;
    const socl_sliced_command *commands;
    socl_chain *chain;
    socl_interval tasks; /* the chain's */
    GArray *spills;      /* of task_spill */
} folder;

typedef struct {
    uint32_t task;
    socl_spill spill;
} task_spill;

typedef struct {
    const socl_folded_access *begin;
    const socl_folded_access *end;
} access_range;

#define FOR_EACH(access, range)                                                                    \
    for (const socl_folded_access *(access) = (range).begin; (access) < (range).end; (access)++)

static socl_set temporaries_of(const socl_sliced_command *command)
{
    socl_set found = 0;
    for (guint a = 0; a < command->accesses.len; a++) {
        int temporary = socl_temporary_at(command->accesses.at[a].binding.begin);
        found |= temporary >= 0 ? SOCL_ONLY(temporary) : 0;
    }
    return found;
}

/* A task spills all that its slices may write, so no other slice of the stage may touch that. */
static gboolean list_accesses(const folder *self, int temporary, GArray *list)
{
    for (uint32_t s = 0; s < self->chain->stage_count; s++) {
        const socl_accesses *accesses = &self->commands[self->chain->stages[s].command].accesses;
        guint first = list->len;
        gboolean writes = FALSE;
        for (const socl_access *own = accesses->at; own < accesses->at + accesses->len; own++) {
            if (socl_temporary_at(own->binding.begin) != temporary)
                continue;
            socl_folded_access added = {s, (uint32_t)temporary, (own->mode & SOCL_WRITE) != 0,
                                        own->slices, own->window};
            if (own->period != 0 || own->slices.slope < 0 || self->chain->stages[s].duration < 0 ||
                (added.writes && own->slices.width > own->slices.slope))
                return FALSE;
            writes |= added.writes;
            g_array_append_val(list, added);
        }
        if (writes && list->len > first + 1)
            return FALSE;
    }
    return TRUE;
}

/* ---- The size of a window ---- */

static int64_t time_of(const folder *self, const socl_folded_access *access, int64_t slice)
{
    const socl_stage *stage = &self->chain->stages[access->stage];
    return stage->delay + (slice * stage->duration);
}

/* The first slice whose time is at least `time`. */
static int64_t slice_at(const folder *self, const socl_folded_access *access, int64_t time)
{
    const socl_stage *stage = &self->chain->stages[access->stage];
    return socl_ceil_div(time - stage->delay, stage->duration);
}

/* From the lowest byte that is still needed at `time`, to the highest that a step then reaches. */
static int64_t span_at(const folder *self, access_range accesses, int64_t time)
{
    socl_interval span = {INT64_MAX, 0};
    FOR_EACH (access, accesses) {
        socl_interval left =
            socl_folded_bytes(access, (socl_interval){slice_at(self, access, time), INT64_MAX});
        socl_interval reached = socl_folded_bytes(
            access, (socl_interval){0, slice_at(self, access, time + self->chain->step)});
        span.begin = socl_is_empty(left) ? span.begin : MIN(span.begin, left.begin);
        span.end = socl_is_empty(reached) ? span.end : MAX(span.end, reached.end);
    }
    return socl_length(span);
}

/* Between the times at which accesses begin and end, it changes linearly. */
static int64_t widest_span(const folder *self, access_range accesses)
{
    int64_t widest = 0;
    FOR_EACH (access, accesses) {
        socl_interval domain = access->bound.domain;
        widest = MAX(widest, span_at(self, accesses, time_of(self, access, domain.begin)));
        widest = MAX(widest, span_at(self, accesses, time_of(self, access, domain.end - 1)));
    }
    return widest;
}

/* ---- Spills ---- */

static void find_bytes(const folder *self, access_range accesses, int64_t index,
                       gboolean only_written, socl_interval_set *bytes)
{
    const socl_task *task = socl_task_at(self->schedule, (uint32_t)index);
    bytes->len = 0;
    FOR_EACH (access, accesses) {
        uint32_t stage = access->stage - task->first_stage;
        if (task->chain == self->chain && stage < task->stage_count &&
            (access->writes || !only_written))
            socl_set_add(bytes,
                         socl_folded_bytes(access, socl_task_slices(self->schedule, task)[stage]));
    }
}

/* A task fetches what it touches and an earlier one has written. It saves what it writes and a
 * later one touches. Edges between tasks already follow from those same bounds. */
static void list_spills(const folder *self, access_range accesses, gboolean saves)
{
    socl_interval_set others;
    socl_interval_set own;
    socl_interval_set common;
    socl_array_init(&others);
    socl_array_init(&own);
    socl_array_init(&common);
    for (int64_t t = 0; t < socl_length(self->tasks); t++) {
        int64_t task = saves ? self->tasks.end - 1 - t : self->tasks.begin + t;
        find_bytes(self, accesses, task, saves, &own);
        for (guint i = 0; i < own.len; i++) {
            socl_set_select(&common, &others, own.at[i]);
            for (guint c = 0; c < common.len; c++)
                g_array_append_val(self->spills,
                                   ((task_spill){(uint32_t)task, {common.at[c], 0, saves}}));
        }
        find_bytes(self, accesses, task, !saves, &own);
        for (guint i = 0; i < own.len; i++)
            socl_set_add(&others, own.at[i]);
    }
    socl_array_clear(&others);
    socl_array_clear(&own);
    socl_array_clear(&common);
}

/* Gives the spills from `first` on their places in the exchange, and returns the bytes of those. */
static int64_t place_spills(const folder *self, guint first)
{
    task_spill *spills = &g_array_index(self->spills, task_spill, 0);
    socl_interval_set all;
    socl_array_init(&all);
    for (guint s = first; s < self->spills->len; s++)
        socl_set_add(&all, spills[s].spill.bytes);
    g_autofree int64_t *offsets = g_new0(int64_t, all.len + 1);
    for (guint i = 0; i < all.len; i++)
        offsets[i + 1] = offsets[i] + socl_length(all.at[i]);
    for (guint s = first; s < self->spills->len; s++) {
        socl_spill *spill = &spills[s].spill;
        guint i = socl_set_find(&all, spill->bytes.begin);
        spill->offset =
            self->schedule->exchange_bytes + offsets[i] + spill->bytes.begin - all.at[i].begin;
    }
    socl_array_clear(&all);
    self->schedule->exchange_bytes += offsets[all.len];
    return offsets[all.len];
}

static int by_task(const void *a, const void *b)
{
    uint32_t x = ((const task_spill *)a)->task;
    uint32_t y = ((const task_spill *)b)->task;
    return (x > y) - (x < y);
}

static void hand_out_spills(socl_schedule *schedule, GArray *spills)
{
    g_array_sort(spills, by_task);
    for (guint s = 0; s < spills->len; s++) {
        const task_spill *own = &g_array_index(spills, task_spill, s);
        socl_task *task = &g_array_index(schedule->tasks, socl_task, own->task);
        if (task->spill_count++ == 0)
            task->first_spill = s;
        g_array_append_val(schedule->spills, own->spill);
    }
    schedule->bytes += 2 * sizeof(socl_spill) * spills->len;
}

/* ---- Chains ---- */

static int64_t extent_of(access_range accesses)
{
    socl_interval hull = {0, 0};
    FOR_EACH (access, accesses)
        hull = socl_hull(hull, access->window);
    return socl_length(hull);
}

/* Returns the temporaries that it cannot fold. */
static socl_set fold_chain(const folder *self, const socl_policy *policy, socl_set temporaries)
{
    socl_chain *chain = self->chain;
    if (chain->stage_count == 1 || chain->blocks > 1)
        return temporaries;
    GArray *list = g_array_sized_new(FALSE, FALSE, sizeof(socl_folded_access), chain->stage_count);
    socl_set unfolded = 0;
    int64_t spans = 0;
    int64_t largest = 0;
    int64_t spilled = 0;
    SOCL_FOR_EACH (temporary, temporaries) {
        guint first = list->len;
        gboolean fits = list_accesses(self, (int)temporary, list);
        const socl_folded_access *all = &g_array_index(list, socl_folded_access, 0);
        access_range accesses = {all + first, all + list->len};
        int64_t extent = extent_of(accesses);
        int64_t span = fits ? widest_span(self, accesses) : 0;
        fits &= span <= MIN(extent / SOCL_LEAST_FOLDING, policy->shared_bytes);
        if (fits) {
            first = self->spills->len;
            list_spills(self, accesses, FALSE);
            list_spills(self, accesses, TRUE);
            int64_t bytes = place_spills(self, first);
            fits = bytes <= extent / SOCL_LEAST_FOLDING;
            spilled += fits ? bytes : 0;
        }
        unfolded |= fits ? 0 : SOCL_ONLY(temporary);
        spans += fits ? span : 0;
        largest = MAX(largest, extent);
    }
    chain->folded_count = list->len;
    chain->folded = (socl_folded_access *)g_array_free(list, FALSE);
    self->schedule->bytes += 2 * sizeof(socl_folded_access) * chain->folded_count;
    return spans > policy->shared_bytes || spilled > largest ? temporaries : unfolded;
}

void socl_fold_storage(const socl_policy *policy, const socl_sliced_command *commands,
                       socl_schedule *schedule)
{
    g_autoptr(GArray) spills = g_array_sized_new(FALSE, FALSE, sizeof(task_spill), 1);
    folder self = {schedule, commands, schedule->chains, .spills = spills};
    for (socl_set seen = 0; self.chain < schedule->chains + schedule->chain_count; self.chain++) {
        socl_set own = 0;
        for (uint32_t s = 0; s < self.chain->stage_count; s++)
            own |= temporaries_of(&commands[self.chain->stages[s].command]);
        self.tasks.begin = self.tasks.end;
        while (self.tasks.end < schedule->tasks->len &&
               socl_task_at(schedule, (uint32_t)self.tasks.end)->chain != self.chain + 1)
            self.tasks.end++;
        schedule->unfolded |= (own & seen) | (own != 0 ? fold_chain(&self, policy, own) : 0);
        seen |= own;
    }
    if (schedule->unfolded == 0)
        hand_out_spills(schedule, spills);
}
