/* Loop skewing. Each stage of a chain is first aligned with a producer, so that equal times mean
 * the same data, and then delayed until each of its slices comes after all that it needs:
 *
 *     b[y] = a[y - 1] + a[y + 1]      row y of a has the time y, and row y of b the time y + 1
 *     c[y] = b[2y] + b[2y + 1]        row y of c has the time 2y + 2 */
#include "scheduler/builder/builder.h"
#include "scheduler/tuning.h"

typedef __int128 wide;

/* A chain's first stage lasts about SPAN, and no stage lies further than REACH from it, so that all
 * times stay below 2^62. Its slices' duration has many divisors, so that ratios are exact. */
#define SPAN (INT64_C(1) << 48)
#define REACH (INT64_C(1) << 55)
#define DIVISIBLE INT64_C(720720)

static int64_t slice_count(const socl_notes *notes)
{
    return notes->command->sweep.count;
}

/* The edge from the chain that pairs most of the command's slices with a producer's, or NULL. */
static const socl_edge *main_edge(const socl_builder *builder, const socl_edges *edges)
{
    const socl_edge *best = NULL;
    for (const socl_edge *edge = edges->at; edge < edges->at + edges->len; edge++) {
        const socl_dependence *dependence = &edge->dependence;
        if (socl_producer_notes(builder, edge)->open && dependence->p_step != 0 &&
            dependence->c_step != 0 &&
            (best == NULL ||
             socl_length(dependence->consumers) > socl_length(best->dependence.consumers)))
            best = edge;
    }
    return best;
}

/* Puts the middle of each slice level with the middle of those that it needs. */
static gboolean align_with(socl_notes *notes, const socl_notes *producer,
                           const socl_dependence *with)
{
    wide theirs = producer->stage.duration;
    wide duration = theirs * with->c_step / with->p_step;
    if (duration == 0 || ABS(duration) > REACH / slice_count(notes))
        return FALSE;
    wide middle = theirs * ((wide)with->low + with->high + with->p_step) / ((wide)2 * with->p_step);
    wide origin = producer->origin + (theirs * with->producers.begin) + middle -
                  (duration * ((2 * with->consumers.begin) + 1) / 2);
    if (ABS(origin) > REACH)
        return FALSE;
    notes->origin = (int64_t)origin;
    notes->stage.duration = (int64_t)duration;
    return TRUE;
}

static gboolean is_much_smaller(const socl_notes *notes, const socl_notes *other)
{
    return SOCL_BORDER_SHARE * notes->slice_bytes * (double)slice_count(notes) <
           other->slice_bytes * (double)slice_count(other);
}

/* Puts a small command that needs few slices of a producer, as one that sets a grid's first row
 * does, level with the last of those. Spread over the whole chain, it would hold up every task. */
static gboolean align_border(const socl_builder *builder, socl_notes *notes)
{
    const socl_edges *edges = &notes->command->edges;
    for (const socl_edge *edge = edges->at; edge < edges->at + edges->len; edge++) {
        const socl_notes *producer = socl_producer_notes(builder, edge);
        socl_interval needed = edge->dependence.producers;
        if (producer->open && producer->stage.duration > 0 && is_much_smaller(notes, producer) &&
            SOCL_BORDER_SHARE * socl_length(needed) <= slice_count(producer)) {
            notes->origin = producer->origin + (producer->stage.duration * (needed.end - 1));
            notes->stage.duration = MAX(producer->stage.duration / slice_count(notes), 1);
            return TRUE;
        }
    }
    return FALSE;
}

/* A command with nothing to follow lasts as long as the chain's first. */
static void align(const socl_builder *builder, const socl_draft *draft, socl_notes *notes)
{
    if (draft->count != 0 && align_border(builder, notes))
        return;
    const socl_edge *edge = draft->count != 0 ? main_edge(builder, &notes->command->edges) : NULL;
    if (edge != NULL && align_with(notes, socl_producer_notes(builder, edge), &edge->dependence))
        return;
    int64_t count = slice_count(notes);
    const socl_notes *first = draft->count != 0 ? draft->stages[0] : NULL;
    notes->origin = 0;
    notes->stage.duration = first != NULL ? first->stage.duration * slice_count(first) / count
                                          : DIVISIBLE * MAX(SPAN / DIVISIBLE / count, 1);
}

static wide time_of(const socl_stage *stage, int64_t slice)
{
    return stage->delay + ((wide)stage->duration * slice);
}

/* A bound on the times of the slices that slice `c` needs, which is linear in c. */
static wide latest_needed(const socl_dependence *on, const socl_stage *producer, int64_t c)
{
    gboolean upper = (on->p_step > 0) == (producer->duration > 0);
    wide distance = ((wide)on->c_step * (c - on->consumers.begin)) + (upper ? on->high : on->low);
    return time_of(producer, on->producers.begin) + (producer->duration * distance / on->p_step) +
           (on->p_step != 1 && on->p_step != -1); /* rounded up */
}

/* A delay that keeps each slice behind those that it needs. All that is compared is linear in the
 * slice, so the first and the last slice decide. */
static wide delay_behind(const socl_dependence *on, const socl_stage *producer, int64_t duration)
{
    socl_interval waiting = socl_dependence_consumers(on, on->producers);
    if (socl_is_empty(waiting))
        return INT64_MIN;
    wide first = (wide)duration * waiting.begin;
    wide last = (wide)duration * (waiting.end - 1);
    wide behind_all =
        MAX(time_of(producer, on->producers.begin), time_of(producer, on->producers.end - 1)) -
        MIN(first, last);
    if (on->p_step == 0)
        return behind_all;
    return MIN(behind_all, MAX(latest_needed(on, producer, waiting.begin) - first,
                               latest_needed(on, producer, waiting.end - 1) - last));
}

/* Returns by how much the command must lag behind the chain, or -1 if most of it would have to wait
 * too long. If only a few slices would, as at a periodic border, they go into later tasks. */
static int64_t find_lag(const socl_builder *builder, const socl_draft *draft, socl_notes *notes)
{
    int64_t duration = notes->stage.duration;
    int64_t most = ABS(duration) * MAX(slice_count(notes) / SOCL_MAX_LAG_SHARE, 1);
    int64_t lag = 0;
    const socl_edges *edges = &notes->command->edges;
    for (guint e = 0; e < edges->len; e++) {
        const socl_notes *producer = socl_producer_notes(builder, &edges->at[e]);
        const socl_dependence *on = &edges->at[e].dependence;
        if (!producer->open)
            continue;
        wide needed = delay_behind(on, &producer->stage, duration) - notes->origin - draft->skew;
        gboolean concerns_most = 2 * socl_length(on->consumers) > slice_count(notes);
        notes->in_order[e] = needed <= most;
        if (notes->in_order[e])
            lag = (int64_t)MAX(lag, needed);
        else if (concerns_most)
            return -1;
    }
    return lag;
}

gboolean socl_draft_add(const socl_builder *builder, socl_draft *draft, socl_notes *notes)
{
    const socl_policy *policy = builder->policy;
    int64_t room = draft->count < SOCL_DEEP_ENOUGH ? policy->shared_bytes : policy->cluster_bytes;
    if (draft->count != 0 &&
        (!socl_may_chain(policy, draft->stages[0]->command) ||
         !socl_may_chain(policy, notes->command) || draft->front_bytes > (double)room))
        return FALSE;
    /* The first stage sets the scale of times, so it cannot be a border. */
    if (draft->count == 1 && notes->command->sweep.axis > 0 &&
        is_much_smaller(draft->stages[0], notes))
        return FALSE;
    align(builder, draft, notes);
    int64_t lag = draft->count != 0 ? find_lag(builder, draft, notes) : 0;
    if (lag < 0)
        return FALSE;

    draft->skew += lag;
    draft->front_bytes += (double)lag / (double)ABS(notes->stage.duration) * notes->slice_bytes;
    notes->stage.delay = notes->origin + draft->skew;
    notes->position = draft->count;
    notes->open = TRUE;
    draft->stages[draft->count++] = notes;
    return TRUE;
}
