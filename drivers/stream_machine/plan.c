#include "stream_machine/plan.h"

#include "stream_machine/slots.h"
#include "stream_machine/window.h"

/* A job is compared with this many of another cluster's jobs, and waits for all earlier ones. */
enum { LOOK_BACK = 32 };

typedef struct {
    const machine_job *job;
    uint32_t count; /* its ring's, once it has ended */
} planned_job;

static gboolean tiles_overlap(const streamocl_box *a, const streamocl_box *b)
{
    for (int i = 0; i < 3; i++) {
        if (a->begin[i] >= b->end[i] || b->begin[i] >= a->end[i])
            return FALSE;
    }
    return TRUE;
}

static gboolean conflict(const machine_job *a, const machine_job *b)
{
    if (a->launch == b->launch && !tiles_overlap(&a->tile, &b->tile))
        return FALSE;
    for (guint i = 0; i < a->windows->len; i++) {
        const streamocl_window *first = &g_array_index(a->windows, streamocl_window, i);
        for (guint j = 0; j < b->windows->len; j++) {
            const streamocl_window *second = &g_array_index(b->windows, streamocl_window, j);
            if (((first->flags | second->flags) & STREAMOCL_WINDOW_WRITE) &&
                machine_windows_overlap(first, second))
                return TRUE;
        }
    }
    return FALSE;
}

/* The count that another cluster's ring must reach before `job` may start. */
static uint32_t last_conflict(const machine_job *job, const GArray *others, uint32_t awaited)
{
    for (guint back = 1; back <= others->len; back++) {
        const planned_job *other = &g_array_index(others, planned_job, others->len - back);
        if (other->count <= awaited || back > LOOK_BACK || conflict(job, other->job))
            return other->count;
    }
    return 0;
}

GArray *machine_plan(const machine_shape *shape, const machine_job *jobs, uint32_t count,
                     const GArray *discarded)
{
    machine_steps steps = {.steps = g_array_new(FALSE, FALSE, sizeof(machine_step))};
    g_autofree machine_counts *ends = g_new0(machine_counts, count + 1);
    g_autoptr(machine_lifetimes) lifetimes = machine_lifetimes_new(shape, jobs, count, discarded);
    g_autoptr(machine_slots) slots = machine_slots_new(shape, &steps, ends, lifetimes);
    g_autoptr(GPtrArray) planned = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (uint32_t i = 0; i < shape->clusters; i++)
        g_ptr_array_add(planned, g_array_new(FALSE, FALSE, sizeof(planned_job)));

    for (uint32_t n = 0; n < count; n++) {
        const machine_job *job = &jobs[n];
        uint32_t ring = 1 + job->cluster;
        machine_counts after = {.of[MACHINE_MOVER_RING] = machine_slots_map(slots, job)};
        for (uint32_t other = 1; other <= shape->clusters; other++) {
            if (other != ring)
                after.of[other] =
                    last_conflict(job, planned->pdata[other - 1], steps.awaited[ring].of[other]);
        }
        machine_descriptor run = {
            .operation = MACHINE_RUN, .stamp = job->stamp, .address = job->record};
        machine_steps_add(&steps, (machine_step){run, ring, job}, &after);

        ends[n + 1] = steps.length;
        g_array_append_vals(planned->pdata[job->cluster],
                            &(planned_job){job, steps.length.of[ring]}, 1);
    }
    machine_slots_flush(slots);
    return steps.steps;
}
