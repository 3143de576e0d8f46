/* Large transfers with the host run beside the kernels that they do not depend on. Each direction
 * has a stream, which waits for a *mark*: an event among the other jobs.
 *
 * An upload is made by the thread that queues it. A download would keep that thread from feeding
 * the GPU, so it is only noted. Whoever polls moves it on, unless a job needs it first. */
#include "device.h"

#include <stdlib.h>
#include <sys/param.h>

struct cuda_download {
    streamocl_transfer transfer;
    uint64_t number;
    CUevent mark; /* which may have moved on to a later place by the time it starts */
    cuda_progress progress;
    CUresult result; /* CUDA_ERROR_NOT_READY until it has ended */
    cuda_download *next;
};

static bool is_large(const streamocl_transfer *transfer)
{
    const uint64_t *extent = transfer->extent;
    return transfer->pattern_bytes == 0 && (transfer->target_host || transfer->source_host) &&
           extent[0] * extent[1] * extent[2] >= CUDA_LARGE_BYTES;
}

static bool is_download(const streamocl_job *job)
{
    return !job->launch && job->transfer->target_host;
}

/* ---- Marks ---- */

/* The earliest that follows `others` jobs, or NULL if those have ended, given that `queued` are in
 * the stream. A new mark is set in any case, since a later transfer may need no more than that. */
static CUresult find_mark(streamocl_device *device, uint64_t queued, uint64_t others,
                          CUevent *found)
{
    struct cuda_mark *added = &device->marks[device->used_marks % CUDA_MARK_COUNT];
    if (!added->event)
        CUDA_TRY(device->api.cuEventCreate(&added->event, CU_EVENT_DISABLE_TIMING));
    CUDA_TRY(device->api.cuEventRecord(added->event, device->stream));
    added->others = queued;
    device->used_marks++;
    for (uint64_t age = MIN(device->used_marks, CUDA_MARK_COUNT);; age--) {
        const struct cuda_mark *mark = &device->marks[(device->used_marks - age) % CUDA_MARK_COUNT];
        *found = others <= device->others_ended ? NULL : mark->event;
        if (mark->others >= others)
            return CUDA_SUCCESS;
    }
}

static CUresult follow_mark(const streamocl_device *device, cuda_channel *channel, CUevent mark)
{
    if (!channel->stream)
        CUDA_TRY(device->api.cuStreamCreate(&channel->stream, CU_STREAM_NON_BLOCKING));
    return mark ? device->api.cuStreamWaitEvent(channel->stream, mark, 0) : CUDA_SUCCESS;
}

/* ---- Downloads ---- */

static CUresult move_on(streamocl_device *device, cuda_download *download, bool may_wait)
{
    if (!download->progress.has_started)
        CUDA_TRY(follow_mark(device, &device->down, download->mark));
    return cuda_download_some(device, &device->down, &download->transfer, &download->progress,
                              may_wait);
}

/* With the lock held. */
static CUresult advance(streamocl_device *device, uint64_t last, bool may_wait)
{
    CUresult result = CUDA_SUCCESS;
    for (cuda_download *next = device->downloads; next && next->number <= last; next = next->next) {
        if (next->result == CUDA_ERROR_NOT_READY) {
            next->result = move_on(device, next, may_wait);
            if (next->result == CUDA_ERROR_NOT_READY)
                return next->result;
            device->downloads_ended = next->number;
        }
        result = result != CUDA_SUCCESS ? result : next->result;
    }
    return result;
}

static void forget_downloads(streamocl_device *device, uint64_t last)
{
    while (device->downloads && device->downloads->number <= last) {
        cuda_download *oldest = device->downloads;
        device->downloads = oldest->next;
        free(oldest);
    }
}

CUresult cuda_finish_downloads(streamocl_device *device, uint64_t last)
{
    pthread_mutex_lock(&device->download_lock);
    CUresult result = advance(device, last, true);
    pthread_mutex_unlock(&device->download_lock);
    return result;
}

CUresult cuda_poll_downloads(streamocl_device *device, uint64_t last)
{
    if (pthread_mutex_trylock(&device->download_lock) != 0)
        return CUDA_ERROR_NOT_READY;
    CUresult result = advance(device, last, false);
    if (result != CUDA_ERROR_NOT_READY)
        forget_downloads(device, last);
    pthread_mutex_unlock(&device->download_lock);
    return result;
}

static CUresult note_download(streamocl_device *device, const streamocl_transfer *transfer,
                              CUevent mark)
{
    cuda_download *added = malloc(sizeof *added);
    if (!added)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *added =
        (cuda_download){*transfer, device->downloads_queued, mark, .result = CUDA_ERROR_NOT_READY};
    device->unfenced_download = device->last_large = added->number;
    pthread_mutex_lock(&device->download_lock);
    *(device->downloads ? &device->last_download->next : &device->downloads) = added;
    device->last_download = added;
    pthread_mutex_unlock(&device->download_lock);
    return CUDA_SUCCESS;
}

/* ---- Jobs ---- */

/* Large downloads keep their order among themselves. A failure is for their fence to report. */
CUresult cuda_count_job(streamocl_device *device, const streamocl_job *job)
{
    uint64_t needed =
        device->downloads_queued - MIN(job->passes_downloads, device->downloads_queued);
    ++*(is_download(job) ? &device->downloads_queued : &device->others_queued);
    if (MIN(needed, device->last_large) <= device->downloads_ended ||
        (is_download(job) && is_large(job->transfer)))
        return CUDA_SUCCESS;
    CUDA_TRY(cuda_enter(device));
    cuda_end_run(device);
    cuda_finish_downloads(device, needed);
    cuda_leave(device);
    return CUDA_SUCCESS;
}

/* All later jobs wait for an upload. It has nearly ended by the time they are queued. */
static CUresult upload(streamocl_device *device, const streamocl_transfer *transfer, CUevent mark)
{
    cuda_channel *up = &device->up;
    CUDA_TRY(follow_mark(device, up, mark));
    CUresult result = cuda_queue_transfer(device, up, transfer);
    if (up->used_slots != 0)
        CUDA_TRY(device->api.cuStreamWaitEvent(
            device->stream, up->slot_events[(up->used_slots - 1) % CUDA_SLOT_COUNT], 0));
    return result;
}

CUresult cuda_route_transfer(streamocl_device *device, const streamocl_job *job)
{
    device->beside.stream = device->stream;
    if (!is_large(job->transfer))
        return cuda_queue_transfer(device, &device->beside, job->transfer);
    uint64_t queued = device->others_queued - !is_download(job);
    CUevent mark = NULL;
    CUDA_TRY(find_mark(device, queued, queued - MIN(job->passes_others, queued), &mark));
    return is_download(job) ? note_download(device, job->transfer, mark)
                            : upload(device, job->transfer, mark);
}

void cuda_free_channels(streamocl_device *device)
{
    forget_downloads(device, UINT64_MAX);
    for (int m = 0; m < CUDA_MARK_COUNT && device->marks[m].event; m++)
        device->api.cuEventDestroy(device->marks[m].event);
    cuda_channel *channels[] = {&device->beside, &device->up, &device->down};
    for (size_t c = 0; c < sizeof channels / sizeof *channels; c++) {
        cuda_free_staging(device, channels[c]);
        if (channels[c]->stream && channels[c]->stream != device->stream)
            device->api.cuStreamDestroy(channels[c]->stream);
    }
}
