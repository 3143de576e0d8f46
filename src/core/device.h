/* A device: a loaded driver, with the scheduler and the memory pool that serve it. Devices live
 * until the process ends, except for the sub-devices of partition.h. */
#pragma once

#include "compiler/compiler.h"
#include "core/object.h"
#include "core/pool.h"
#include "scheduler/scheduler.h"
#include "util/affinity.h"

#include <streamocl/driver.h>

enum {
    SOCL_MAX_DEVICES = 64, /* of the platform, and of a context */
    SOCL_UUID_BYTES = 16,
    /* Of one launch. A record takes up to about four times the bytes of its text. */
    SOCL_PRINTF_BYTES = 4 << 20,
};

/* Some of a root device's clusters. */
typedef struct {
    uint32_t first;
    uint32_t count;
} socl_cluster_range;

struct _cl_device_id {
    socl_object object;
    const streamocl_driver *driver;
    streamocl_device *handle;
    streamocl_device_info info;
    socl_target target;
    char *name;
    cl_device_type type;    /* what it reports */
    cl_device_type answers; /* the requests that it matches */
    GArray *extensions;     /* of socl_feature */
    GArray *c_features;     /* likewise */
    socl_scheduler *scheduler;
    socl_pool *pool;
    socl_pool
        *visible_pool; /* of memory that the host can address; `pool` unless that is discrete */
    socl_pool *shared_pool; /* for shared virtual memory; likewise */
    uint8_t uuid[SOCL_UUID_BYTES];
    uint8_t driver_uuid[SOCL_UUID_BYTES];

    socl_device *root; /* itself, if it is one */
    socl_cluster_range range;
    const socl_affinity *processors; /* that the driver was opened with */
    /* Of a sub-device. */
    socl_device *parent;       /* referenced */
    socl_properties partition; /* how it was made */

    /* Leads from a root through the other instances of its driver, which serve its sub-devices.
     * Last, because a sub-device copies all that comes before it from its instance. */
    _Atomic(socl_device *) next_instance;
};

/* Finds the driver called `name`, loads it and opens one of its devices. The first tells how many
 * there are. */
socl_device *socl_device_open(const char *name, uint32_t index, GError **error);

/* Opens another instance of a root's driver, with a cluster for each of `range`, on the calling
 * thread's processors. */
socl_device *socl_device_open_instance(socl_device *root, socl_cluster_range range, GError **error);

static inline gboolean socl_device_can(const socl_device *device, uint32_t capability)
{
    return (device->target.capabilities & capability) != 0;
}

static inline gboolean socl_device_shares_addresses(const socl_device *device)
{
    return socl_device_can(device, STREAMOCL_TARGET_HOST_ADDRESSES);
}

/* Either gives at least the coarse-grained kind of shared virtual memory. */
enum { SOCL_TARGET_SVM = STREAMOCL_TARGET_HOST_ADDRESSES | STREAMOCL_TARGET_UNIFIED_ADDRESSES };

static inline gboolean socl_device_is_discrete(const socl_device *device)
{
    return (device->driver->features & STREAMOCL_DRIVER_DISCRETE_MEMORY) != 0;
}

/* How many work-items fill a warp, or a SIMD register with 32-bit values. */
static inline size_t socl_device_lanes(const socl_device *device)
{
    const socl_target *target = &device->target;
    return target->format == STREAMOCL_CODE_PTX ? SOCL_WARP_SIZE : MAX(target->vector_bits / 32, 1);
}

/* The extension that the runtime itself provides, with or without a device. */
extern const socl_feature socl_icd_extension;

gboolean socl_features_include(const GArray *features, const char *name);

static inline gboolean socl_device_has_c_feature(const socl_device *device, const char *name)
{
    return socl_features_include(device->c_features, name);
}

/* The size of the largest memory object. */
uint64_t socl_device_max_allocation(const socl_device *device);

typedef struct {
    cl_uint count;
    socl_device *items[SOCL_MAX_DEVICES];
} socl_device_list;

/* The position of `device` in `list`, or -1. */
int socl_device_list_find(const socl_device_list *list, const socl_device *device);
