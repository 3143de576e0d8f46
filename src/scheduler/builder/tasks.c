/* Split tiling. A chain's data is divided into *zones*, side by side, and the chain is cut in
 * phases. In each phase every zone gets one task: all in it that is ready, given only the earlier
 * phases and the task itself. So the tasks of a phase are independent.
 *
 * Every other phase moves the zones by half their width, and so fills the wedges that the one
 * before has left. If the zones are narrower than those wedges, the tasks become diamonds. */
#include "scheduler/builder/builder.h"
#include "scheduler/tuning.h"

typedef struct {
    socl_builder *builder;
    const socl_draft *draft;
    const socl_chain *chain;
    socl_interval extent; /* of the stages' origins and durations */
    uint32_t zones;
    gboolean is_eager; /* as in its tasks */
    socl_interval_set ready;
    socl_interval slices[SOCL_MAX_BATCH]; /* of the task that is being formed */
} cutter;

/* ---- Zones ---- */

/* A sum takes its strips in order. So all clusters work near the same place, in zones so narrow
 * that their results are still in the common cache when the sum comes to them. */
static uint32_t count_feeding_zones(const cutter *cut)
{
    const socl_policy *policy = cut->builder->policy;
    const socl_draft *draft = cut->draft;
    double bytes = 0;
    for (uint32_t s = 0; s < draft->count; s++)
        bytes += draft->stages[s]->slice_bytes * (double)draft->stages[s]->command->sweep.count;
    int64_t each = MIN(SOCL_FEEDING_CACHES * policy->cluster_bytes, policy->shared_bytes / 2);
    int64_t most = MIN(socl_length(cut->extent) / ((2 * draft->skew) + 1),
                       (int64_t)SOCL_FEEDING_TASKS_PER_CLUSTER * policy->clusters);
    return (uint32_t)MIN(bytes / (double)MAX(each, 1), (double)most);
}

static void choose_zones(cutter *cut)
{
    const socl_draft *draft = cut->draft;
    uint32_t clusters = cut->builder->policy->clusters;
    uint32_t width = 1;
    for (uint32_t s = 0; s < draft->count; s++) {
        const socl_notes *notes = draft->stages[s];
        int64_t end = notes->origin + (notes->stage.duration * notes->command->sweep.count);
        cut->extent = socl_hull(cut->extent,
                                (socl_interval){MIN(notes->origin, end), MAX(notes->origin, end)});
        width = MAX(width, notes->command->width);
    }
    /* A zone should be as wide as a wedge. But each cluster needs a few to balance the load, as
     * long as each is wide enough for two stages. */
    int64_t share = socl_length(cut->extent) / clusters;
    int64_t each = MAX(share / ((2 * draft->skew) + 1), SOCL_TASKS_PER_CLUSTER / 2);
    each = draft->count > 1 ? MIN(each, share / ((2 * draft->skew / draft->count) + 1)) : 1;
    each = CLAMP(each, 1, SOCL_TASKS_PER_CLUSTER);
    cut->zones = draft->stages[0]->command->ordered ? 1 : MIN(width, (uint32_t)each * clusters);
    uint32_t feeding = draft->feeds_sum ? count_feeding_zones(cut) : 0;
    cut->is_eager = feeding > cut->zones;
    cut->zones = MAX(cut->zones, feeding);
    for (uint32_t s = 0; s < draft->count; s++)
        draft->stages[s]->zones = cut->zones;
}

/* Where the zones reach after `halves` halves of one. Faster clusters have wider ones. */
static int64_t border_at(const cutter *cut, int64_t halves)
{
    const socl_policy *policy = cut->builder->policy;
    double fraction = (double)halves / (2.0 * cut->zones);
    if (cut->zones >= policy->clusters && !cut->is_eager) {
        double place = fraction * policy->clusters;
        const double *share = &policy->shares[(uint32_t)place];
        fraction = share[0] + ((share[1] - share[0]) * (place - (uint32_t)place));
    }
    return cut->extent.begin + (int64_t)(fraction * (double)socl_length(cut->extent));
}

/* A zone's borders; the outermost zones have no limit. */
static socl_interval zone_at(const cutter *cut, int64_t first_half)
{
    return (socl_interval){first_half <= 0 ? cut->extent.begin : border_at(cut, first_half),
                           first_half + 2 >= 2L * cut->zones ? cut->extent.end
                                                             : border_at(cut, first_half + 2)};
}

static int64_t slice_at(const socl_notes *notes, int64_t border)
{
    int64_t duration = notes->stage.duration;
    int64_t distance = duration > 0 ? border - notes->origin : notes->origin - border;
    return socl_floor_div(distance + (ABS(duration) / 2), ABS(duration));
}

/* ---- One task ---- */

/* Removes from `ready` what waits for slices that are `left`, unless they are the task's `own`. */
static void remove_waiting(socl_interval_set *ready, const socl_dependence *on,
                           const socl_interval_set *left, socl_interval own)
{
    socl_interval needed = socl_dependence_producers(
        on, (socl_interval){ready->at[0].begin, ready->at[ready->len - 1].end});
    if (own.begin <= needed.begin && needed.end <= own.end)
        return;
    for (guint i = socl_set_find(left, needed.begin);
         i < left->len && left->at[i].begin < needed.end; i++) {
        socl_interval open = socl_intersect(left->at[i], needed);
        if (socl_overlap(open, own)) {
            socl_set_remove(ready,
                            socl_dependence_consumers(on, (socl_interval){open.begin, own.begin}));
            open.begin = own.end;
        }
        socl_set_remove(ready, socl_dependence_consumers(on, open));
    }
}

/* Sets the task's part of a stage to its longest ready run of slices in the zone. Returns FALSE if
 * there are slices, but none is ready. */
static gboolean take_ready(cutter *cut, const socl_notes *notes, socl_interval zone)
{
    int64_t a = slice_at(notes, zone.begin);
    int64_t b = slice_at(notes, zone.end);
    socl_set_select(&cut->ready, &notes->left, (socl_interval){MIN(a, b), MAX(a, b)});
    gboolean has_any = cut->ready.len != 0;
    const socl_edges *edges = &notes->command->edges;
    for (guint e = 0; e < edges->len && cut->ready.len != 0; e++) {
        const socl_notes *producer = socl_producer_notes(cut->builder, &edges->at[e]);
        if (producer->open)
            remove_waiting(&cut->ready, &edges->at[e].dependence, &producer->left,
                           notes->in_order[e] ? cut->slices[producer->position]
                                              : (socl_interval){0, 0});
    }
    socl_interval longest = {0, 0};
    for (guint i = 0; i < cut->ready.len; i++)
        if (socl_length(cut->ready.at[i]) > socl_length(longest))
            longest = cut->ready.at[i];
    cut->slices[notes->position] = longest;
    return !has_any || cut->ready.len != 0;
}

/* Takes from the stages in [first, end). Those before are complete. */
static void add_task(cutter *cut, int64_t first_half, uint32_t first, uint32_t end)
{
    socl_interval zone = zone_at(cut, first_half);
    uint32_t reached = first;
    while (reached < end && take_ready(cut, cut->draft->stages[reached], zone))
        reached++;
    while (first < reached && socl_is_empty(cut->slices[first]))
        first++;
    while (first < reached && socl_is_empty(cut->slices[reached - 1]))
        reached--;
    if (first == reached)
        return;

    socl_schedule *schedule = cut->builder->schedule;
    uint32_t clusters = cut->builder->policy->clusters;
    socl_task task = {
        .chain = cut->chain,
        .first_stage = first,
        .stage_count = reached - first,
        .first_slices = schedule->slices->len,
        .home = (uint32_t)(MIN(first_half + 1, (2L * cut->zones) - 1) / 2 *
                           MIN(clusters, cut->zones) / cut->zones),
        .divisible = cut->draft->count == 1 && !cut->is_eager,
        .is_eager = cut->is_eager,
    };
    task.home = task.is_eager ? 0 : task.home;
    for (uint32_t s = first; s < reached; s++) {
        socl_owner owner = {cut->slices[s], schedule->tasks->len};
        if (!socl_is_empty(owner.slices))
            g_array_append_val(cut->draft->stages[s]->owners, owner);
    }
    g_array_append_vals(schedule->slices, &cut->slices[first], task.stage_count);
    g_array_append_val(schedule->tasks, task);
}

/* ---- Phases ---- */

static void run_phase(cutter *cut, uint32_t phase, uint32_t first)
{
    const socl_draft *draft = cut->draft;
    guint known[SOCL_MAX_BATCH] = {0};
    for (uint32_t s = first; s < draft->count; s++)
        known[s] = draft->stages[s]->owners->len;
    /* Should later stages keep being cut into fragments, they wait, so that the phases end. */
    uint32_t end = phase < 2 * draft->count ? draft->count : first + 1;
    for (int64_t half = -(int64_t)(phase % 2); half < 2L * cut->zones; half += 2)
        add_task(cut, half, first, end);

    for (uint32_t s = first; s < draft->count; s++) {
        socl_notes *notes = draft->stages[s];
        for (guint o = known[s]; o < notes->owners->len; o++)
            socl_set_remove(&notes->left, g_array_index(notes->owners, socl_owner, o).slices);
    }
}

/* ---- Edges between tasks ---- */

static int by_first_slice(const void *a, const void *b)
{
    int64_t x = ((const socl_owner *)a)->slices.begin;
    int64_t y = ((const socl_owner *)b)->slices.begin;
    return (x > y) - (x < y);
}

/* Tasks are linked from left to right, so the answer is usually next to the last one. */
static guint owner_of(socl_notes *notes, int64_t slice)
{
    const socl_owner *owners = &g_array_index(notes->owners, socl_owner, 0);
    guint low = notes->last_found - (notes->last_found != 0);
    guint high = MIN(notes->last_found + 2, notes->owners->len);
    if (slice < owners[low].slices.begin || slice >= owners[high - 1].slices.end) {
        low = 0;
        high = notes->owners->len;
    }
    while (high - low > 1) {
        guint middle = (low + high) / 2;
        *(owners[middle].slices.begin <= slice ? &low : &high) = middle;
    }
    return notes->last_found = low;
}

static socl_task *task_at(const socl_builder *builder, uint32_t index)
{
    return &g_array_index(builder->schedule->tasks, socl_task, index);
}

/* While edges are found, `first_consumer` is one more than the newest of a task's consumers. */
void socl_add_task_edge(socl_builder *builder, uint32_t producer, uint32_t consumer)
{
    socl_task *from = task_at(builder, producer);
    if (producer == consumer || from->first_consumer == consumer + 1)
        return;
    from->first_consumer = consumer + 1;
    from->consumer_count++;
    task_at(builder, consumer)->producer_count++;
    g_array_append_vals(builder->edges, ((uint32_t[]){producer, consumer}), 2);
}

static uint32_t join_of(socl_builder *builder, socl_notes *notes)
{
    if (notes->join == 0) {
        notes->join = g_array_append_val(builder->schedule->tasks, (socl_task){0})->len;
        for (guint o = 0; o < notes->owners->len; o++)
            socl_add_task_edge(builder, g_array_index(notes->owners, socl_owner, o).task,
                               notes->join - 1);
    }
    return notes->join - 1;
}

void socl_link_stage(socl_builder *builder, uint32_t task, const socl_notes *notes,
                     socl_interval slices)
{
    const socl_edges *edges = &notes->command->edges;
    for (guint e = 0; e < edges->len; e++) {
        socl_notes *producer = socl_producer_notes(builder, &edges->at[e]);
        socl_interval needed = socl_dependence_producers(&edges->at[e].dependence, slices);
        if (socl_is_empty(needed))
            continue;
        guint first = owner_of(producer, needed.begin);
        guint last = owner_of(producer, needed.end - 1);
        if (!producer->open && last - first >= SOCL_MAX_FAN_IN) {
            socl_add_task_edge(builder, join_of(builder, producer), task);
            continue;
        }
        for (guint o = first; o <= last; o++)
            socl_add_task_edge(builder, g_array_index(producer->owners, socl_owner, o).task, task);
    }
}

void socl_cut_chain(socl_builder *builder, const socl_draft *draft, const socl_chain *chain)
{
    socl_schedule *schedule = builder->schedule;
    uint32_t first_task = schedule->tasks->len;
    cutter cut = {.builder = builder, .draft = draft, .chain = chain};
    socl_array_init(&cut.ready);
    choose_zones(&cut);
    for (uint32_t first = 0, phase = 0; first < draft->count; phase++) {
        run_phase(&cut, phase, first);
        for (; first < draft->count && draft->stages[first]->left.len == 0; first++) {
            cut.slices[first] = (socl_interval){0, 0};
            g_array_sort(draft->stages[first]->owners, by_first_slice);
        }
    }
    socl_array_clear(&cut.ready);
    for (uint32_t s = 0; s < draft->count; s++)
        schedule->commands[draft->stages[s]->stage.command].task_count =
            draft->stages[s]->owners->len;

    for (uint32_t t = first_task, end = schedule->tasks->len; t < end; t++) {
        const socl_task task = *task_at(builder, t); /* joins move the array */
        for (uint32_t s = 0; s < task.stage_count; s++)
            socl_link_stage(builder, t, draft->stages[task.first_stage + s],
                            socl_task_slices(schedule, &task)[s]);
    }
}
