/* A device as the scheduler sees it, and the sizes that follow from its caches. */
#pragma once

#include <glib.h>
#include <streamocl/driver.h>

typedef struct {
    const streamocl_driver *driver;
    streamocl_device *device;
    /* A driver that queues is fed by one thread, in an order that depends on no measured time. It
     * then counts as one cluster, and each tile is shared among the device's. */
    gboolean queues;
    uint32_t device_clusters;
    uint32_t cluster_cores;
    uint32_t clusters;
    gboolean traced; /* STREAMOCL_TRACE */

    int64_t tile_bytes;    /* what one job touches, when it runs behind a producer */
    int64_t coarse_bytes;  /* the same, in a coarse strand */
    int64_t piece_bytes;   /* what a strand's first piece touches */
    int64_t cluster_bytes; /* what stays in a cluster's own cache */
    int64_t shared_bytes;  /* what stays in its share of the common one */
    int64_t small_bytes;   /* a command that binds no more than this is not worth planning */
    double tile_ns;        /* of the shortest tile that hides a job's overhead */
    double small_ns;       /* work that is not worth sharing between clusters */
    double least_ns;       /* of a piece, so that the clusters do not queue for the lock */
    double ample_ns;       /* of a piece, so that the lock is mostly free */
    double quantum_ns;     /* how long a strand may keep an idle cluster waiting */
    gboolean fixed_tiles;  /* times do not overrule the tile size */
} socl_machine;

void socl_machine_init(socl_machine *machine, const streamocl_driver *driver,
                       streamocl_device *device, const streamocl_device_info *info);
