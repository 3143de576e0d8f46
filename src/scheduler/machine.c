#include "scheduler/machine.h"

#include "util/settings.h"

#define KIB INT64_C(1024)

void socl_machine_init(socl_machine *machine, const streamocl_driver *driver,
                       streamocl_device *device, const streamocl_device_info *info)
{
    uint32_t clusters = MAX(info->clusters, 1);
    int64_t own = info->cluster_cache_bytes != 0 ? (int64_t)info->cluster_cache_bytes : 256 * KIB;
    /* No cache is ours alone, or fully associative: count on three quarters, and on half. */
    *machine = (socl_machine){
        .driver = driver,
        .device = device,
        .device_clusters = clusters,
        .cluster_cores = MAX(info->cluster_cores, 1),
        .clusters = clusters,
        .traced = socl_settings_get()->trace != NULL,
        /* Two fit in a first-level cache, which hardly grows with the second. */
        .tile_bytes = MIN(own / 40, 24 * KIB),
        .coarse_bytes = own / 5,
        .piece_bytes = MAX(own * 2, 4096 * KIB),
        .cluster_bytes = own * 3 / 4,
        .shared_bytes = MAX(own, (int64_t)info->shared_cache_bytes / clusters / 2),
        .small_bytes = own / 2,
        .tile_ns = driver->run_several != NULL && socl_settings_get()->trace == NULL ? 60 : 250,
        .small_ns = 3000,
        /* All clusters share one lock. */
        .least_ns = 2500 + (250.0 * clusters),
        .ample_ns = 5e3 * clusters,
        .quantum_ns = 30e3 + (2e3 * clusters),
    };

    int64_t tile = (int64_t)MIN(socl_settings_get()->tile_size, UINT64_C(1) << 40);
    if (driver->run == NULL) {
        int64_t chip = MAX((int64_t)info->shared_cache_bytes, 4 * KIB);
        machine->queues = TRUE;
        machine->clusters = 1;
        machine->tile_bytes = tile != 0 ? tile : chip / 4;
        machine->cluster_bytes = machine->shared_bytes = chip / 2;
    } else if (tile != 0) {
        machine->tile_bytes = tile;
        machine->piece_bytes = tile * 16;
        machine->cluster_bytes = tile * 24;
    }
    if (machine->queues || tile != 0) {
        machine->coarse_bytes = 4 * machine->tile_bytes;
        machine->small_bytes = 0;
        machine->small_ns = machine->least_ns = machine->ample_ns = 0;
        machine->fixed_tiles = TRUE;
    }
}
