#include "core/traffic_stats.h"

#include "lldg/slicing.h"

enum {
    SLICES = 64,               /* enough to tell a window that moves from one that does not */
    MOST_ADDRESSES = 1U << 16, /* then all are forgotten */
};

/* The last launch that touched the memory which starts at some address. */
typedef struct {
    socl_interval addresses;
    socl_ticket chain;
    socl_traffic *writer;
    int64_t unshared; /* what it wrote to memory, and has not yet counted as shared */
} last_touch;

static GHashTable *touches; /* by a binding's address */

/* ---- One launch ---- */

static void add_access(socl_extent *extent, const socl_access *access, int64_t slices)
{
    extent->addresses = socl_hull(extent->addresses, access->window);
    int64_t most = socl_length(extent->addresses);
    int64_t volume = access->volume != 0 ? access->volume : most; /* it has not been analysed */
    if (access->mode & SOCL_READ)
        extent->read = MIN(extent->read + volume, most);
    if (access->mode & SOCL_WRITE)
        extent->written = MIN(extent->written + volume, most);
    extent->period = MAX(extent->period, access->period);
    extent->is_scattered |= access->period == 0 &&
                            2 * socl_length(access->slices.domain) > slices &&
                            2 * access->slices.width > most;
}

socl_extent *socl_find_extents(const socl_kernel_work *work, const streamocl_device_info *device)
{
    socl_node node = {.kernel = (socl_kernel_work *)work};
    socl_slicing slicing = {0};
    gboolean analyse = socl_node_bytes(&node) > (int64_t)device->cluster_cache_bytes / 2;
    socl_slice(&slicing, &node, analyse, &(socl_slice_limits){.least_count = SLICES});
    socl_sliced_command *sliced = socl_relate_slices((socl_slicing *[]){&slicing}, 1);

    socl_extent *extents = g_new0(socl_extent, work->binding_count + 1);
    for (uint32_t b = 0; b < work->binding_count; b++) {
        int64_t address = (int64_t)work->bindings[b].address;
        extents[b].start = address;
        for (guint a = 0; a < sliced->accesses.len; a++) {
            const socl_access *access = &sliced->accesses.at[a];
            if (access->arg == work->bindings[b].arg && access->binding.begin == address)
                add_access(&extents[b], access, sliced->sweep.count);
        }
    }
    socl_sliced_commands_free(sliced, 1);
    socl_footprint_clear(&slicing.footprint);
    return extents;
}

/* ---- Sums ---- */

static int64_t bytes_of(const socl_extent *extent)
{
    return extent->read + extent->written;
}

static last_touch *last_touch_of(const socl_extent *extent)
{
    if (!touches)
        touches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    void *key = (void *)(uintptr_t)extent->start;
    last_touch *last = g_hash_table_lookup(touches, key);
    if (last)
        return last;
    if (g_hash_table_size(touches) == MOST_ADDRESSES)
        g_hash_table_remove_all(touches);
    last = g_new0(last_touch, 1);
    g_hash_table_insert(touches, key, last);
    return last;
}

/* `unstored` of its written bytes never reached memory. */
static void add_extent(socl_traffic *traffic, const socl_extent *extent, int64_t unstored,
                       socl_ticket chain, int64_t cache_bytes)
{
    last_touch *last = last_touch_of(extent);
    int64_t overlap = socl_length(socl_intersect(last->addresses, extent->addresses));
    int64_t written = extent->written - unstored;
    int64_t again = MIN(extent->read, overlap) + MIN(written, overlap);
    gboolean is_warm = chain != 0 && last->chain == chain;
    int64_t moved = extent->read + written - (is_warm ? again : 0);

    traffic->streamed += (uint64_t)(bytes_of(extent) - moved);
    traffic->moved += (uint64_t)moved;
    traffic->shared += (uint64_t)(is_warm ? 0 : again);
    if (extent->is_scattered && socl_length(extent->addresses) > cache_bytes)
        traffic->scattered += (uint64_t)moved;
    if (socl_is_empty(last->addresses) && extent->read == 0)
        traffic->fresh += (uint64_t)written;
    if (last->writer && extent->read > 0)
        last->writer->shared += (uint64_t)MIN(last->unshared, overlap);
    *last = (last_touch){extent->addresses, chain, traffic, written - MIN(written, overlap)};
}

void socl_traffic_add(socl_traffic *traffic, const socl_extent *extents, uint32_t count,
                      const socl_outcome *outcome, const streamocl_device_info *device)
{
    int64_t touched = 0;
    for (uint32_t e = 0; e < count; e++)
        touched += bytes_of(&extents[e]);
    traffic->touched += (uint64_t)touched;
    int64_t cache_bytes = (int64_t)device->cluster_cache_bytes;
    if (touched <= cache_bytes * device->clusters / 2)
        return;

    int64_t unstored = (int64_t)outcome->stores.bytes_not_stored;
    for (const socl_extent *extent = extents; extent < extents + count; extent++) {
        int64_t own = MIN(unstored, extent->written);
        unstored -= own;
        if (bytes_of(extent) > 0)
            add_extent(traffic, extent, own, outcome->chain, cache_bytes);
    }
}

void socl_traffic_print(socl_json *json, const socl_traffic *traffic)
{
    socl_json_begin(json, "traffic", '{');
    socl_json_count(json, "touched", traffic->touched);
    socl_json_count(json, "streamed", traffic->streamed);
    socl_json_count(json, "moved", traffic->moved);
    socl_json_count(json, "shared", traffic->shared);
    socl_json_count(json, "scattered", traffic->scattered);
    socl_json_count(json, "fresh", traffic->fresh);
    socl_json_end(json, '}');
}
