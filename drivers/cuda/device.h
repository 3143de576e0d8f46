/* One GPU. All of its jobs go through one stream, which keeps their order. */
#pragma once

#include "api.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    /* Transfers with the host pass through pinned slots, so that the host fills or empties one
     * while the GPU moves another. */
    CUDA_SLOT_COUNT = 4,
    CUDA_SLOT_BYTES = 1 << 20,
    /* What a kernel may have without asking, and so all that programs are offered. */
    CUDA_USUAL_SHARED_BYTES = 48 << 10,
};

typedef struct cuda_runs cuda_runs;

/* One call of a kernel. */
typedef struct {
    uint64_t serial; /* of its code, whose handle a later kernel may have too */
    CUfunction function;
    cuda_shape shape;
    streamocl_box tile;
} cuda_grid;

struct streamocl_device {
    cuda_api api;
    CUdevice gpu;
    char name[128];
    char architecture[16];
    streamocl_target target;
    uint32_t multiprocessors;
    size_t memory_bytes;
    bool overlaps_launches; /* its kernels wait for those before them by themselves */

    /* These two take a while to make, so they wait for their first use. */
    _Atomic(CUcontext) context;
    CUstream stream;

    /* Of the thread that queues. */
    char *staging; /* NULL until the first transfer that needs it */
    CUevent slot_events[CUDA_SLOT_COUNT];
    uint64_t used_slots;
    cuda_runs *runs;      /* NULL until the first launch */
    CUresult lost_launch; /* since the last fence, which then fails */

    /* Of the thread that polls. */
    streamocl_fence *last_timed;

    pthread_mutex_t lock;             /* for making the context, and for what follows */
    streamocl_fence *spare_fences[2]; /* by whether they are timed */

    _Atomic uint64_t kernel_launches;
    _Atomic uint64_t graph_launches;
    _Atomic uint64_t bytes_to_device;
    _Atomic uint64_t bytes_to_host;
};

/* Makes the device's context current. If that succeeds, cuda_leave() restores the application's. */
CUresult cuda_enter(streamocl_device *device);
void cuda_leave(const streamocl_device *device);

/* Those that return a streamocl_status are hooks, as are their partners. The others need the
 * context to be current, unless they say otherwise. */

/* kernels.c. Queuing a tile needs no context. */
streamocl_status cuda_load_kernel(streamocl_device *device, const void *object, size_t size,
                                  streamocl_kernel **kernel, streamocl_error *error);
void cuda_unload_kernel(streamocl_device *device, streamocl_kernel *kernel);
streamocl_status cuda_create_launch(streamocl_device *device, const streamocl_launch_info *info,
                                    streamocl_launch **launch, streamocl_error *error);
void cuda_destroy_launch(streamocl_device *device, streamocl_launch *launch);
CUresult cuda_queue_tile(streamocl_device *device, const streamocl_launch *launch,
                         const streamocl_box *tile);

/* graphs.c. The first needs no context. The second launches what the first has collected. */
CUresult cuda_add_to_run(streamocl_device *device, const cuda_grid *grid,
                         const streamocl_launch_info *info);
void cuda_end_run(streamocl_device *device);
void cuda_free_runs(streamocl_device *device);

/* transfers.c. The host's side of a transfer is done when this returns. */
CUresult cuda_queue_transfer(streamocl_device *device, const streamocl_transfer *transfer);
void cuda_free_staging(streamocl_device *device);

/* fences.c */
streamocl_status cuda_fence(streamocl_device *device, uint32_t timed, streamocl_fence **fence,
                            streamocl_error *error);
streamocl_status cuda_poll(streamocl_device *device, streamocl_fence *fence, uint64_t *time_ns,
                           streamocl_error *error);
void cuda_free_fences(streamocl_device *device);
