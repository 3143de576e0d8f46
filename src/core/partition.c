#include "core/partition.h"

#include "core/fusion.h"
#include "core/kernel_call.h"
#include "core/strips.h"

#include <string.h>

static streamocl_cluster_info place_of(const socl_device *root, uint32_t cluster)
{
    streamocl_cluster_info place = {.size = sizeof place, .processor = -1};
    root->driver->describe_cluster(root->handle, cluster, &place);
    return place;
}

static gboolean is_tied(const socl_device *root)
{
    return place_of(root, 0).processor >= 0;
}

gboolean socl_device_is_divisible(const socl_device *device)
{
    return device->info.kind == STREAMOCL_DEVICE_CPU && device->driver->run &&
           device->driver->describe_cluster;
}

/* ---- Affinity domains ---- */

static gboolean share(const streamocl_cluster_info *a, const streamocl_cluster_info *b,
                      cl_device_affinity_domain domain)
{
    if (domain == CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE)
        return a->core == b->core;
    return a->node == b->node &&
           (domain == CL_DEVICE_AFFINITY_DOMAIN_NUMA || a->cache_domain == b->cache_domain);
}

GArray *socl_count_by_domain(const socl_device *device, cl_device_affinity_domain domain)
{
    GArray *counts = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    streamocl_cluster_info previous = {0};
    for (uint32_t c = 0; c < device->range.count; c++) {
        streamocl_cluster_info place = place_of(device->root, device->range.first + c);
        if (c == 0 || !share(&previous, &place, domain))
            g_array_set_size(counts, counts->len + 1);
        g_array_index(counts, uint32_t, counts->len - 1)++;
        previous = place;
    }
    return counts;
}

/* Drivers do not say who shares a second-level cache, and that is not always one core. */
cl_device_affinity_domain socl_affinity_domains(const socl_device *device)
{
    static const cl_device_affinity_domain known[] = {CL_DEVICE_AFFINITY_DOMAIN_NUMA,
                                                      CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
                                                      CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE};
    if (!socl_device_is_divisible(device) || !is_tied(device->root))
        return 0;
    cl_device_affinity_domain dividing = 0;
    for (size_t d = 0; d < G_N_ELEMENTS(known); d++) {
        g_autoptr(GArray) counts = socl_count_by_domain(device, known[d]);
        dividing |= counts->len > 1 ? known[d] : 0;
    }
    return dividing;
}

/* ---- Instances ---- */

/* Clusters that are not tied to processors get their share of the root's. If there are more of
 * them than processors, neighbours have to share one. */
static socl_affinity share_of_processors(const socl_device *root, socl_cluster_range range)
{
    socl_affinity mask = {0};
    uint64_t all = (uint64_t)CPU_COUNT_S(sizeof mask, root->processors->sets);
    uint64_t begin = range.first * all / root->range.count;
    uint64_t end = MAX((range.first + range.count) * all / root->range.count, begin + 1);
    for (size_t number = 0, rank = 0; rank < MIN(end, all); number++)
        if (CPU_ISSET_S(number, sizeof mask, root->processors->sets) && rank++ >= begin)
            CPU_SET_S(number, sizeof mask, mask.sets);
    return mask;
}

static socl_affinity processors_of(const socl_device *root, socl_cluster_range range)
{
    if (!is_tied(root))
        return share_of_processors(root, range);
    socl_affinity mask = {0};
    for (uint32_t c = 0; c < range.count; c++) {
        size_t processor = (size_t)place_of(root, range.first + c).processor;
        CPU_SET_S(processor, sizeof mask, mask.sets);
    }
    return mask;
}

static socl_device *open_instance(socl_device *root, socl_cluster_range range, GError **error)
{
    /* Drivers and schedulers take this thread's mask for the process's. */
    socl_affinity own = socl_get_affinity();
    socl_affinity theirs = processors_of(root, range);
    socl_set_affinity(&theirs);
    socl_device *instance = socl_device_open_instance(root, range, error);
    socl_set_affinity(&own);
    if (instance) {
        socl_offer_fusion(instance);
        socl_offer_strips(instance);
        socl_scheduler_allow_bypass(instance->scheduler, socl_kernel_call_bypass_caches);
        socl_scheduler_confine(instance->scheduler);
    }
    return instance;
}

/* The root is the instance for all of its clusters. */
static const socl_device *find_instance(socl_device *root, socl_cluster_range range, GError **error)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    socl_device *instance = root;
    while (instance && memcmp(&instance->range, &range, sizeof range) != 0) {
        if (!instance->next_instance)
            instance->next_instance = open_instance(root, range, error);
        instance = instance->next_instance;
    }
    return instance;
}

/* ---- Handles ---- */

static void destroy_sub_device(void *object)
{
    socl_device *device = object;
    g_free(device->partition.items);
    socl_unref(device->parent);
}

static socl_class sub_device_class = {
    .kind = SOCL_DEVICE,
    .size = sizeof(socl_device),
    .destroy = destroy_sub_device,
};

socl_device *socl_sub_device_new(socl_device *parent, uint32_t first, uint32_t count,
                                 const socl_properties *partition, GError **error)
{
    const socl_device *instance = find_instance(
        parent->root, (socl_cluster_range){parent->range.first + first, count}, error);
    if (!instance)
        return NULL;
    socl_device *device = socl_object_new(&sub_device_class);
    memcpy(&device->object + 1, &instance->object + 1,
           offsetof(socl_device, next_instance) - sizeof(socl_object));
    device->parent = socl_ref(parent);
    device->partition =
        (socl_properties){g_memdup2(partition->items, partition->bytes), partition->bytes};
    return device;
}
