#include "scheduler/plan.h"

#include "lldg/drawn.h"
#include "util/clock.h"

/* A command is planned if it is expected to take `least_ns`, and as long as planning has taken no
 * more than `share` of its kernel's time, plus a credit for new launch shapes. */
typedef struct {
    double least_ns;
    double share;
} planning_budget;

static const planning_budget in_a_chain = {8e3, 0.25};
static const planning_budget alone = {60e3, 0.02}; /* which may be all that there is */
#define CREDIT_NS 10e6

enum {
    SLICES_PER_CLUSTER = 8,
    ITEMS_PER_CORE = 64, /* in a queued job, to repay starting it */
    MIN_RUN =
        2048, /* bytes in a row that a tile touches in each plane, to keep prefetchers going */
    TRANSFER_GRANULE = 256, /* bytes */
};

/* The dimension along which the code is vectorised is the one that runs along memory, so a sweep
 * takes it as its innermost. */
static const uint8_t sweep_orders[3][3] = {{0, 1, 2}, {1, 0, 2}, {2, 1, 0}};

/* One thread's planning memory, which is reused. */
typedef struct {
    socl_footprint footprint;
    socl_envelopes envelopes;
} workspace;

static void workspace_free(void *data)
{
    workspace *space = data;
    socl_footprint_clear(&space->footprint);
    socl_array_clear(&space->envelopes);
    g_free(space);
}

static workspace *own_workspace(void)
{
    static GPrivate key = G_PRIVATE_INIT(workspace_free);
    workspace *space = g_private_get(&key);
    if (space == NULL) {
        space = g_new0(workspace, 1);
        socl_array_init(&space->envelopes);
        g_private_set(&key, space);
    }
    space->envelopes.len = 0;
    return space;
}

static double items_in(const uint64_t size[3])
{
    return (double)size[0] * (double)size[1] * (double)size[2];
}

static void add_debt(socl_cost *cost, double ns)
{
    socl_cost_set(&cost->planning_debt_ns, MAX(socl_cost_get(&cost->planning_debt_ns) + ns, 0));
}

static gboolean is_worth_planning(const socl_plan *plan, const socl_machine *machine, double bytes)
{
    if (plan->serial || bytes <= (double)machine->small_bytes)
        return FALSE;
    if (machine->fixed_tiles || plan->expected_ns == 0)
        return TRUE;
    const planning_budget *budget = plan->alone ? &alone : &in_a_chain;
    if (plan->expected_ns < budget->least_ns)
        return FALSE;
    add_debt(plan->spec.cost, -budget->share * plan->expected_ns);
    return socl_cost_get(&plan->spec.cost->planning_debt_ns) < CREDIT_NS;
}

void socl_plan_charge(const socl_plan *plan, uint64_t ns)
{
    add_debt(plan->spec.cost, MIN((double)ns, CREDIT_NS / 4)); /* it may have been preempted */
}

static void set_sweep(socl_task_spec *spec, const socl_machine *machine, const uint64_t size[3],
                      const uint64_t granule[3], double bytes)
{
    int64_t wanted = SLICES_PER_CLUSTER * (int64_t)MAX(machine->clusters, 2);
    if (machine->queues) /* a slice must fit on the chip */
        wanted = (int64_t)CLAMP(bytes / (double)machine->tile_bytes, 1, 0x1p20);
    socl_sweep_init(&spec->sweep, size, granule, wanted);
    spec->slice_items = items_in(size) / (double)spec->sweep.count;
}

static void set_envelopes(socl_plan *plan, const socl_machine *machine, socl_envelopes *envelopes)
{
    double bytes = 0;
    for (guint e = 0; e < envelopes->len; e++) {
        const socl_envelope *envelope = &envelopes->at[e];
        bytes += (double)envelope->volume;
        if (envelope->period != 0 && envelope->slices.slope != 0 && !machine->fixed_tiles)
            plan->spec.least_slices =
                MAX(plan->spec.least_slices, MIN_RUN / ABS(envelope->slices.slope));
    }
    plan->spec.slice_bytes = bytes / (double)plan->spec.sweep.count;
    plan->envelopes = envelopes;
}

/* The smallest box that a tile may be made of: whole cells, whole work-groups if the code needs
 * them, and whole vectors. */
static void choose_granule(const socl_kernel_work *work, const uint64_t *cell, uint64_t granule[3])
{
    for (int d = 0; d < 3; d++)
        granule[d] = work->whole_groups ? work->range->local_size[d] : cell != NULL ? cell[d] : 1;
    uint64_t *width = &granule[work->lane_axis];
    if (!work->whole_groups && *width < work->lanes)
        *width *= (work->lanes + *width - 1) / *width;
}

static int64_t slices_for_all_cores(const socl_plan *plan, const socl_machine *machine)
{
    const socl_kernel_work *work = plan->kernel;
    double per_core = work->whole_groups ? items_in(work->range->local_size) : ITEMS_PER_CORE;
    double items = per_core * machine->cluster_cores * machine->device_clusters;
    return (int64_t)((items - 1) / plan->spec.slice_items) + 1;
}

static void reorder(uint64_t values[3], const uint8_t order[3])
{
    const uint64_t old[3] = {values[0], values[1], values[2]};
    for (int d = 0; d < 3; d++)
        values[d] = old[order[d]];
}

/* Each order is its own inverse. */
static void reorder_footprint(socl_footprint *footprint, const uint8_t order[3])
{
    reorder(footprint->cell_size, order);
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        socl_region *region = &footprint->regions[r];
        reorder(region->cells.begin, order);
        reorder(region->cells.end, order);
        for (uint32_t t = 0; t < region->term_count; t++)
            region->terms[t].dimension = order[region->terms[t].dimension];
    }
}

void socl_plan_kernel(socl_plan *plan, const socl_machine *machine)
{
    const socl_kernel_work *work = plan->kernel;
    plan->spec.ordered = work->ordered;
    uint64_t size[3];
    memcpy(size, work->range->global_size, sizeof size);
    plan->expected_ns = socl_cost_get(&plan->spec.cost->ns_per_item) * items_in(size);
    double bytes = 0;
    for (uint32_t b = 0; b < work->binding_count; b++)
        bytes += (double)work->bindings[b].size;
    gboolean planning =
        work->relations != NULL && (machine->queues || is_worth_planning(plan, machine, bytes));

    workspace *space = NULL;
    socl_footprint *footprint = NULL;
    if (planning || (socl_drawing_is_on() && work->relations != NULL)) {
        plan->start_ns = socl_now_ns();
        space = own_workspace();
        footprint = &space->footprint;
        socl_relations_specialise(work->relations, work->range, work->arguments, footprint);
    }
    if (machine->queues)
        plan->spec.reach = socl_reach_new(work, footprint);
    if (socl_drawing_is_on())
        socl_drawing_add_kernel(work, footprint);

    uint64_t granule[3];
    choose_granule(work, planning ? footprint->cell_size : NULL, granule);
    const uint8_t *order = sweep_orders[work->lane_axis];
    memcpy(plan->spec.dimensions, order, sizeof plan->spec.dimensions);
    reorder(size, order);
    reorder(granule, order);
    set_sweep(&plan->spec, machine, size, granule, bytes);
    if (machine->queues)
        plan->spec.least_slices = slices_for_all_cores(plan, machine);
    if (planning) {
        if (work->lane_axis != 0)
            reorder_footprint(footprint, order);
        socl_envelop_footprint(&plan->spec.sweep, work, footprint, &space->envelopes);
        set_envelopes(plan, machine, &space->envelopes);
    }
}

void socl_plan_transfer(socl_plan *plan, const socl_machine *machine)
{
    const socl_transfer_work *work = &plan->spec.transfer;
    const uint64_t size[3] = {work->size[0], work->size[1], work->size[2]};
    plan->expected_ns = socl_cost_get(&plan->spec.cost->ns_per_item) * items_in(size);
    uint64_t granule[3] = {TRANSFER_GRANULE, 1, 1};
    if (work->pattern_size != 0 && TRANSFER_GRANULE % work->pattern_size != 0)
        granule[0] *= work->pattern_size;
    memcpy(plan->spec.dimensions, sweep_orders[0], sizeof plan->spec.dimensions);
    set_sweep(&plan->spec, machine, size, granule, 0);
    if (is_worth_planning(plan, machine, 2 * items_in(size))) {
        plan->start_ns = socl_now_ns();
        socl_envelopes *envelopes = &own_workspace()->envelopes;
        socl_envelop_transfer(&plan->spec.sweep, work, envelopes);
        set_envelopes(plan, machine, envelopes);
    }
    if (socl_drawing_is_on())
        socl_drawing_add_transfer(work);
}

socl_envelopes *socl_plan_roughly(const socl_plan *plan)
{
    socl_envelopes *envelopes = &own_workspace()->envelopes;
    if (plan->kernel != NULL)
        socl_envelop_bindings(&plan->spec.sweep, plan->kernel, envelopes);
    else
        socl_envelop_transfer(&plan->spec.sweep, &plan->spec.transfer, envelopes);
    return envelopes;
}
