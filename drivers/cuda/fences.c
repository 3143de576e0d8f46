/* Fences are CUDA's events, which are kept for reuse. */
#include "device.h"

#include <stdlib.h>
#include <time.h>

struct streamocl_fence {
    CUevent event;
    bool timed;
    uint64_t download; /* the last large one since the fence before, until it is reported; or 0 */
    CUresult lost_download;
    uint64_t others; /* the other jobs before it */
    uint64_t ns;     /* if it is timed: when it was queued, and later when it was reached */
    streamocl_fence *next;
};

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec * 1000000000) + (uint64_t)now.tv_nsec;
}

static void put_aside(streamocl_device *device, streamocl_fence *fence)
{
    pthread_mutex_lock(&device->lock);
    fence->next = device->spare_fences[fence->timed];
    device->spare_fences[fence->timed] = fence;
    pthread_mutex_unlock(&device->lock);
}

static CUresult take(streamocl_device *device, bool timed, streamocl_fence **fence)
{
    pthread_mutex_lock(&device->lock);
    *fence = device->spare_fences[timed];
    if (*fence)
        device->spare_fences[timed] = (*fence)->next;
    pthread_mutex_unlock(&device->lock);
    if (*fence)
        return CUDA_SUCCESS;

    CUevent event = NULL;
    CUDA_TRY(device->api.cuEventCreate(&event, timed ? 0 : CU_EVENT_DISABLE_TIMING));
    *fence = malloc(sizeof **fence);
    if (!*fence) {
        device->api.cuEventDestroy(event);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    **fence = (streamocl_fence){.event = event, .timed = timed};
    return CUDA_SUCCESS;
}

static CUresult record(streamocl_device *device, bool timed, streamocl_fence **fence)
{
    CUDA_TRY(take(device, timed, fence));
    /* Its time would otherwise leave them out. */
    if (timed && device->unfenced_download != 0)
        cuda_finish_downloads(device, device->unfenced_download);
    (*fence)->download = device->unfenced_download;
    (*fence)->lost_download = CUDA_SUCCESS;
    (*fence)->others = device->others_queued;
    device->unfenced_download = 0;
    (*fence)->ns = timed ? now_ns() : 0;
    CUresult result = device->api.cuEventRecord((*fence)->event, device->stream);
    if (result != CUDA_SUCCESS)
        put_aside(device, *fence);
    return result;
}

streamocl_status cuda_fence(streamocl_device *device, uint32_t timed, streamocl_fence **fence,
                            streamocl_error *error)
{
    CUresult result = cuda_enter(device);
    if (result == CUDA_SUCCESS) {
        cuda_end_run(device);
        result = device->lost_launch ? CUDA_SUCCESS : record(device, timed != 0, fence);
        cuda_leave(device);
    }
    CUresult lost = device->lost_launch;
    device->lost_launch = CUDA_SUCCESS;
    if (lost != CUDA_SUCCESS)
        return cuda_check(&device->api, lost, "launch it, or a kernel beside it", error);
    return cuda_check(&device->api, result, "finish the GPU's work", error);
}

/* CUDA gives only the time between two events, so each counts from the one before. It was reached
 * after it was queued and before now, which keeps the two clocks from drifting apart. */
static uint64_t read_time(streamocl_device *device, streamocl_fence *fence)
{
    streamocl_fence *last = device->last_timed;
    float ms = 0;
    if (last && device->api.cuEventElapsedTime(&ms, last->event, fence->event) == CUDA_SUCCESS) {
        uint64_t reached = last->ns + (uint64_t)((double)ms * 1e6), now = now_ns();
        if (reached > fence->ns)
            fence->ns = reached < now ? reached : now;
    }
    if (last)
        put_aside(device, last);
    device->last_timed = fence;
    return fence->ns;
}

static CUresult query(streamocl_device *device, streamocl_fence *fence)
{
    if (fence->download != 0) {
        fence->lost_download = cuda_poll_downloads(device, fence->download);
        if (fence->lost_download == CUDA_ERROR_NOT_READY)
            return CUDA_ERROR_NOT_READY;
        fence->download = 0;
    }
    CUDA_TRY(device->api.cuEventQuery(fence->event));
    device->others_ended = fence->others;
    return fence->lost_download;
}

streamocl_status cuda_poll(streamocl_device *device, streamocl_fence *fence, uint64_t *time_ns,
                           streamocl_error *error)
{
    CUresult result = cuda_enter(device);
    if (result == CUDA_SUCCESS) {
        result = query(device, fence);
        if (result == CUDA_SUCCESS && fence->timed)
            *time_ns = read_time(device, fence);
        cuda_leave(device);
    }
    if (result == CUDA_ERROR_NOT_READY)
        return STREAMOCL_PENDING;
    if (fence != device->last_timed)
        put_aside(device, fence);
    return cuda_check(&device->api, result, "finish the GPU's work", error);
}

void cuda_free_fences(streamocl_device *device)
{
    if (device->last_timed)
        put_aside(device, device->last_timed);
    for (int timed = 0; timed < 2; timed++) {
        for (streamocl_fence *fence = device->spare_fences[timed], *next; fence; fence = next) {
            next = fence->next;
            device->api.cuEventDestroy(fence->event);
            free(fence);
        }
    }
}
