/* One GPU. Its jobs go through one stream, which keeps their order. Only large transfers with the
 * host have streams of their own. */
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
    /* A transfer is large from here on. A smaller one would spend longer on changing streams. */
    CUDA_LARGE_BYTES = 256 << 10,
    CUDA_MARK_COUNT = 16,
    /* What a kernel may have without asking, and so all that programs are offered. */
    CUDA_USUAL_SHARED_BYTES = 48 << 10,
};

typedef struct cuda_runs cuda_runs;

typedef struct cuda_download cuda_download;

/* A stream, and the slots through which its transfers pass. */
typedef struct {
    CUstream stream;
    char *staging; /* NULL until the first transfer that needs it */
    CUevent slot_events[CUDA_SLOT_COUNT];
    uint64_t used_slots;
} cuda_channel;

/* Some rows of one slice of a transfer, or a part of one row. */
typedef struct {
    uint64_t x, y, z;
    uint64_t width, rows; /* no rows after the last piece */
} cuda_piece;

/* How far a download has come. Start from zeros. */
typedef struct {
    bool has_started;
    cuda_piece asked;  /* the next that the GPU is to put into a slot */
    cuda_piece wanted; /* the next that the host takes out of one, */
    uint64_t turn;     /* which is this */
} cuda_progress;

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
    cuda_channel beside; /* on that stream */
    cuda_channel up;
    uint64_t downloads_queued;
    uint64_t others_queued;
    uint64_t unfenced_download; /* the number of the last large one since the last fence, or 0 */
    struct cuda_mark {
        CUevent event;
        uint64_t others; /* that have ended when it is reached */
    } marks[CUDA_MARK_COUNT];
    uint64_t used_marks;
    cuda_runs *runs;      /* NULL until the first launch */
    CUresult lost_launch; /* since the last fence, which then fails */

    pthread_mutex_t download_lock; /* for these three */
    cuda_channel down;
    cuda_download *downloads; /* the large ones that no fence has reported, oldest first */
    cuda_download *last_download;
    _Atomic uint64_t downloads_ended; /* the number of the last large one that has */
    uint64_t last_large;              /* and that has been queued, for the thread that queues */

    /* Of the thread that polls. */
    streamocl_fence *last_timed;
    _Atomic uint64_t others_ended; /* as far as fences have shown */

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

/* memory.c */
streamocl_status cuda_allocate(streamocl_device *device, size_t size, streamocl_memory *memory,
                               streamocl_error *error);
void cuda_release(streamocl_device *device, const streamocl_memory *memory);

/* exit.c. An exit() by a thread that has called either of the first two waits for the loads that
 * have begun. The second says whether to go ahead, and is paired with the third either way. */
void cuda_watch_for_exit(void);
bool cuda_begin_load(void);
void cuda_end_load(void);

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

/* transfers.c. The host's side of a transfer is done when the first returns. The second does the
 * same for a download, or else, unless it `may_wait`, gives CUDA_ERROR_NOT_READY and is to be
 * called again. */
CUresult cuda_queue_transfer(streamocl_device *device, cuda_channel *channel,
                             const streamocl_transfer *transfer);
CUresult cuda_download_some(streamocl_device *device, cuda_channel *channel,
                            const streamocl_transfer *transfer, cuda_progress *progress,
                            bool may_wait);
void cuda_free_staging(streamocl_device *device, cuda_channel *channel);

/* overlap.c. Every job is counted first, which needs no context and waits for the downloads that it
 * must follow. Downloads are numbered from 1. */
CUresult cuda_count_job(streamocl_device *device, const streamocl_job *job);
CUresult cuda_route_transfer(streamocl_device *device, const streamocl_job *job);
/* Waits for those up to `last`, and gives the first failure that has not been reported. */
CUresult cuda_finish_downloads(streamocl_device *device, uint64_t last);
/* Likewise, but gives CUDA_ERROR_NOT_READY instead of waiting, and otherwise reports them. */
CUresult cuda_poll_downloads(streamocl_device *device, uint64_t last);
void cuda_free_channels(streamocl_device *device);

/* fences.c */
streamocl_status cuda_fence(streamocl_device *device, uint32_t timed, streamocl_fence **fence,
                            streamocl_error *error);
streamocl_status cuda_poll(streamocl_device *device, streamocl_fence *fence, uint64_t *time_ns,
                           streamocl_error *error);
void cuda_free_fences(streamocl_device *device);
