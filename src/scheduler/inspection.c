#include "scheduler/inspection.h"

#include "scheduler/thread.h"
#include "scheduler/tuning.h"
#include "util/log.h"

typedef enum { EARNING, RUNNING, MADE } progress;

struct socl_inspection {
    uint64_t wanted; /* a bit for each binding */
    atomic_uint launches;
    _Atomic progress state;
    socl_footprint found; /* constant once it is made */
};

static void clear_inspection(void *inspection)
{
    socl_footprint_clear(&((socl_inspection *)inspection)->found);
}

void socl_inspection_unref(void *inspection)
{
    g_atomic_rc_box_release_full(inspection, clear_inspection);
}

socl_plan_cache *socl_inspection_cache_new(void)
{
    return socl_plan_cache_new(SOCL_PLAN_CACHE_BYTES, socl_inspection_unref);
}

/* 0 unless the binding can be inspected. */
static uint64_t version_of(const socl_node *node, uint32_t binding)
{
    uint32_t before = 0;
    for (uint32_t b = 0; b < binding; b++)
        before += node->kernel->bindings[b].is_inspectable != FALSE;
    return node->kernel->bindings[binding].is_inspectable && before < SOCL_MAX_INDEX_BUFFERS
               ? node->versions[before]
               : 0;
}

gboolean socl_is_inspectable(const socl_node *node)
{
    for (uint32_t b = 0; node->kernel != NULL && b < node->kernel->binding_count; b++)
        if (node->kernel->bindings[b].is_inspectable && version_of(node, b) != 0)
            return TRUE;
    return FALSE;
}

socl_inspection *socl_want_inspection(const socl_scheduler *scheduler, const socl_node *node,
                                      uint64_t shared)
{
    const socl_kernel_work *work = node->kernel;
    uint64_t wanted = 0;
    SOCL_FOR_EACH (b, shared)
        if (socl_relations_indexing(work->relations, work->bindings[b].arg) & SOCL_INDEXED)
            wanted |= SOCL_ONLY(b);
    if (wanted == 0)
        return NULL;

    GString *text = g_string_new(NULL);
    socl_relations_add_inspection_inputs(work->relations, work->range, work->arguments, text);
    SOCL_ADD_TO_KEY(text, wanted);
    for (uint32_t b = 0; b < work->binding_count; b++) {
        const socl_binding *binding = &work->bindings[b];
        uint64_t version = version_of(node, b);
        SOCL_ADD_TO_KEY(text, binding->arg, binding->size, version,
                        version != 0 ? binding->address : 0);
    }
    g_autoptr(GBytes) key = g_string_free_to_bytes(text);
    socl_inspection *inspection = socl_plan_cache_find(scheduler->inspections, key);
    if (inspection == NULL) {
        inspection = g_atomic_rc_box_new0(socl_inspection);
        inspection->wanted = wanted;
        socl_plan_cache_add(scheduler->inspections, key, inspection, SOCL_INSPECTION_BYTES);
    }
    if (inspection->launches < SOCL_LAUNCHES_PER_INSPECTION)
        inspection->launches++;
    return inspection;
}

/* Later writers wait for the launch, so the indices then stay as they are. */
static gboolean are_in_memory(socl_scheduler *scheduler, const socl_node *node)
{
    gboolean settled = TRUE;
    socl_lock(&scheduler->lock);
    for (uint32_t b = 0; b < node->kernel->binding_count && settled; b++)
        settled = version_of(node, b) == 0 ||
                  socl_graph_is_settled(node, socl_binding_bytes(&node->kernel->bindings[b]));
    g_mutex_unlock(&scheduler->lock);
    return settled;
}

void socl_inspect_if_due(socl_scheduler *scheduler, socl_inspection *inspection,
                         const socl_node *node)
{
    if (inspection->state != EARNING || inspection->launches < SOCL_LAUNCHES_PER_INSPECTION ||
        !are_in_memory(scheduler, node) ||
        !atomic_compare_exchange_strong(&inspection->state, &(progress){EARNING}, RUNNING))
        return;
    const socl_kernel_work *work = node->kernel;
    g_autofree socl_inspected_buffer *buffers = g_new(socl_inspected_buffer, work->binding_count);
    for (uint32_t b = 0; b < work->binding_count; b++) {
        const socl_binding *binding = &work->bindings[b];
        buffers[b] = (socl_inspected_buffer){
            .arg = binding->arg,
            .wanted = b < 64 && (inspection->wanted & SOCL_ONLY(b)) != 0,
            .size = (int64_t)binding->size,
            .indices = version_of(node, b) != 0 ? (const void *)binding->address : NULL,
        };
    }
    socl_relations_inspect(work->relations, work->range, work->arguments, buffers,
                           work->binding_count, &inspection->found);
    socl_log(SOCL_LOG_INFO, "kernel %s: its indices have been inspected, and %s", work->name,
             inspection->found.region_count != 0 ? "are bounded" : "lie too far apart to stream");
    inspection->state = MADE;
}

void socl_apply_inspection(const socl_inspection *inspection, socl_footprint *footprint)
{
    if (inspection->state == MADE && inspection->found.region_count != 0)
        socl_footprint_refine(footprint, &inspection->found);
}
