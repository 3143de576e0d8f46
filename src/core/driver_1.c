/* Version 2 only lengthened the table and the structures that the other hooks take. So all that
 * needs translating is the description of the device. */
#include "core/driver_1.h"

#include <glib.h>

/* streamocl_device_info in <streamocl/driver_1.h>, which cannot be included beside today's. */
typedef struct {
    const char *description;
    const char *vendor;
    uint32_t vendor_id;
    streamocl_device_kind kind;
    uint32_t clusters;
    uint32_t clock_mhz;
    uint32_t max_group_size;
    uint32_t cache_line_bytes;
    uint64_t memory_bytes;
    uint64_t local_memory_bytes;
    uint64_t cluster_cache_bytes;
    uint64_t shared_cache_bytes;
    struct {
        const char *triple;
        const char *cpu;
        const char *features;
        uint32_t pointer_bits;
        uint32_t vector_bits;
        uint32_t capabilities;
    } target;
    uint32_t cluster_cores;
    const struct streamocl_core *core;
} info_1;

typedef streamocl_status open_1_fn(const streamocl_host *host, streamocl_device **device,
                                   info_1 *info, streamocl_error *error);

size_t socl_driver_table_bytes(const streamocl_driver *table)
{
    return MIN(table->size,
               table->version == 1 ? offsetof(streamocl_driver, describe_cluster) : sizeof *table);
}

/* It lasts as long as the driver, which is never unloaded. */
static const streamocl_target *translate_target(const info_1 *old)
{
    streamocl_target target = {
        .size = sizeof target,
        .triple = old->target.triple,
        .cpu = old->target.cpu,
        .features = old->target.features,
        .pointer_bits = old->target.pointer_bits,
        .vector_bits = old->target.vector_bits,
        .capabilities = old->target.capabilities,
        .format = STREAMOCL_CODE_ELF,
        .core = old->core,
    };
    return g_memdup2(&target, sizeof target);
}

streamocl_status socl_driver_call_open(const streamocl_driver *driver, const streamocl_host *host,
                                       streamocl_device **device, streamocl_device_info *info,
                                       streamocl_error *error)
{
    info->size = sizeof *info;
    if (driver->version != 1)
        return driver->open(host, device, info, error);

    info_1 old = {0};
    streamocl_status status = ((open_1_fn *)driver->open)(host, device, &old, error);
    if (status != STREAMOCL_OK)
        return status;
    *info = (streamocl_device_info){
        .size = sizeof *info,
        .description = old.description,
        .vendor = old.vendor,
        .vendor_id = old.vendor_id,
        .kind = old.kind,
        .clusters = old.clusters,
        .clock_mhz = old.clock_mhz,
        .max_group_size = old.max_group_size,
        .cache_line_bytes = old.cache_line_bytes,
        .memory_bytes = old.memory_bytes,
        .local_memory_bytes = old.local_memory_bytes,
        .cluster_cache_bytes = old.cluster_cache_bytes,
        .shared_cache_bytes = old.shared_cache_bytes,
        .target = translate_target(&old),
        .cluster_cores = old.cluster_cores,
    };
    return STREAMOCL_OK;
}
