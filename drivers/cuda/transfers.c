/* Copies and fills. The GPU never reaches the application's memory, which passes through pinned
 * slots in pieces. */
#include "device.h"

#include <string.h>
#include <sys/param.h>

/* Both addresses may be the device's or pinned memory's. */
static CUresult copy_rows(const streamocl_device *device, const cuda_channel *channel,
                          CUdeviceptr target, uint64_t target_pitch, CUdeviceptr source,
                          uint64_t source_pitch, uint64_t width, uint64_t rows)
{
    const cuda_api *api = &device->api;
    if (rows > 1 && MAX(target_pitch, source_pitch) <= INT32_MAX) {
        CUDA_MEMCPY2D copy = {
            .source = {.type = CU_MEMORYTYPE_UNIFIED, .address = source, .pitch = source_pitch},
            .target = {.type = CU_MEMORYTYPE_UNIFIED, .address = target, .pitch = target_pitch},
            .width = width,
            .rows = rows,
        };
        return api->cuMemcpy2DAsync(&copy, channel->stream);
    }
    for (uint64_t y = 0; y < rows; y++)
        CUDA_TRY(api->cuMemcpyAsync(target + (y * target_pitch), source + (y * source_pitch), width,
                                    channel->stream));
    return CUDA_SUCCESS;
}

/* ---- Slots and pieces ---- */

static CUresult make_staging(streamocl_device *device, cuda_channel *channel)
{
    for (int s = 0; s < CUDA_SLOT_COUNT; s++)
        if (!channel->slot_events[s])
            CUDA_TRY(device->api.cuEventCreate(&channel->slot_events[s], CU_EVENT_DISABLE_TIMING));
    return device->api.cuMemHostAlloc((void **)&channel->staging,
                                      (size_t)CUDA_SLOT_COUNT * CUDA_SLOT_BYTES, 0);
}

void cuda_free_staging(streamocl_device *device, cuda_channel *channel)
{
    for (int s = 0; s < CUDA_SLOT_COUNT && channel->slot_events[s]; s++)
        device->api.cuEventDestroy(channel->slot_events[s]);
    if (channel->staging)
        device->api.cuMemFreeHost(channel->staging);
}

static char *slot(const cuda_channel *channel, uint64_t turn)
{
    return channel->staging + (turn % CUDA_SLOT_COUNT * CUDA_SLOT_BYTES);
}

/* Marks the GPU's use of the next slot, and moves on. */
static CUresult pass_slot(streamocl_device *device, cuda_channel *channel)
{
    return device->api.cuEventRecord(channel->slot_events[channel->used_slots++ % CUDA_SLOT_COUNT],
                                     channel->stream);
}

static CUresult await_slot(const streamocl_device *device, const cuda_channel *channel,
                           uint64_t turn)
{
    return device->api.cuEventSynchronize(channel->slot_events[turn % CUDA_SLOT_COUNT]);
}

/* The first follows one of zeros. */
static cuda_piece next_piece(const uint64_t extent[3], cuda_piece last)
{
    cuda_piece next = {last.x + last.width, last.y, last.z, 0, 0};
    if (next.x == extent[0])
        next = (cuda_piece){0, last.y + last.rows, last.z, 0, 0};
    if (next.y == extent[1])
        next = (cuda_piece){0, 0, last.z + 1, 0, 0};
    next.width = MIN(extent[0] - next.x, CUDA_SLOT_BYTES);
    if (next.z < extent[2])
        next.rows = MIN(extent[1] - next.y, MAX(CUDA_SLOT_BYTES / MAX(extent[0], 1), 1));
    return next;
}

static uint64_t offset_of(cuda_piece part, const uint64_t pitch[2])
{
    return part.x + (part.y * pitch[0]) + (part.z * pitch[1]);
}

/* ---- Copies ---- */

static CUresult upload(streamocl_device *device, cuda_channel *channel,
                       const streamocl_transfer *transfer)
{
    const uint64_t *extent = transfer->extent;
    for (cuda_piece part = next_piece(extent, (cuda_piece){0}); part.rows != 0;
         part = next_piece(extent, part)) {
        CUDA_TRY(await_slot(device, channel, channel->used_slots));
        char *pinned = slot(channel, channel->used_slots);
        const char *source =
            (const char *)transfer->source_host + offset_of(part, transfer->source_pitch);
        for (uint64_t y = 0; y < part.rows; y++)
            memcpy(pinned + (y * part.width), source + (y * transfer->source_pitch[0]), part.width);
        CUDA_TRY(copy_rows(
            device, channel, transfer->target_address + offset_of(part, transfer->target_pitch),
            transfer->target_pitch[0], (uintptr_t)pinned, part.width, part.width, part.rows));
        CUDA_TRY(pass_slot(device, channel));
        device->bytes_to_device += part.width * part.rows;
    }
    return CUDA_SUCCESS;
}

/* The GPU runs ahead of the host by all the slots. */
static CUresult download(streamocl_device *device, cuda_channel *channel,
                         const streamocl_transfer *transfer, cuda_progress *at, bool may_wait)
{
    const uint64_t *extent = transfer->extent, *from = transfer->source_pitch;
    if (!at->has_started) {
        cuda_piece first = next_piece(extent, (cuda_piece){0});
        *at = (cuda_progress){true, first, first, channel->used_slots};
    }
    for (; at->wanted.rows != 0; at->wanted = next_piece(extent, at->wanted), at->turn++) {
        for (; at->asked.rows != 0 && channel->used_slots < at->turn + CUDA_SLOT_COUNT;
             at->asked = next_piece(extent, at->asked)) {
            cuda_piece part = at->asked;
            CUDA_TRY(copy_rows(device, channel, (uintptr_t)slot(channel, channel->used_slots),
                               part.width, transfer->source_address + offset_of(part, from),
                               from[0], part.width, part.rows));
            CUDA_TRY(pass_slot(device, channel));
        }
        CUDA_TRY(may_wait
                     ? await_slot(device, channel, at->turn)
                     : device->api.cuEventQuery(channel->slot_events[at->turn % CUDA_SLOT_COUNT]));
        cuda_piece part = at->wanted;
        char *target = (char *)transfer->target_host + offset_of(part, transfer->target_pitch);
        for (uint64_t y = 0; y < part.rows; y++)
            memcpy(target + (y * transfer->target_pitch[0]),
                   slot(channel, at->turn) + (y * part.width), part.width);
        device->bytes_to_host += part.width * part.rows;
    }
    return CUDA_SUCCESS;
}

static CUresult copy_on_device(const streamocl_device *device, const cuda_channel *channel,
                               const streamocl_transfer *transfer)
{
    const uint64_t *to = transfer->target_pitch, *from = transfer->source_pitch;
    for (uint64_t z = 0; z < transfer->extent[2]; z++)
        CUDA_TRY(copy_rows(device, channel, transfer->target_address + (z * to[1]), to[0],
                           transfer->source_address + (z * from[1]), from[0], transfer->extent[0],
                           transfer->extent[1]));
    return CUDA_SUCCESS;
}

/* ---- Fills ---- */

static bool repeats_every(const streamocl_transfer *fill, uint32_t bytes)
{
    const char *pattern = fill->source_host;
    return fill->pattern_bytes % bytes == 0 &&
           memcmp(pattern, pattern + bytes, fill->pattern_bytes - bytes) == 0;
}

/* A long pattern is written once, and what is there is then doubled. */
static CUresult fill_first_row(streamocl_device *device, cuda_channel *channel,
                               const streamocl_transfer *fill)
{
    const cuda_api *api = &device->api;
    CUdeviceptr row = fill->target_address;
    uint64_t width = fill->extent[0];
    if (repeats_every(fill, 1))
        return api->cuMemsetD8Async(row, *(const unsigned char *)fill->source_host, width,
                                    channel->stream);
    uint32_t word;
    if (repeats_every(fill, sizeof word) && row % sizeof word == 0) {
        memcpy(&word, fill->source_host, sizeof word);
        return api->cuMemsetD32Async(row, word, width / sizeof word, channel->stream);
    }
    streamocl_transfer once = {.extent = {fill->pattern_bytes, 1, 1},
                               .target_address = row,
                               .source_host = fill->source_host};
    CUDA_TRY(upload(device, channel, &once));
    for (uint64_t done = fill->pattern_bytes; done < width; done *= 2)
        CUDA_TRY(api->cuMemcpyAsync(row + done, row, MIN(done, width - done), channel->stream));
    return CUDA_SUCCESS;
}

static CUresult fill_on_device(streamocl_device *device, cuda_channel *channel,
                               const streamocl_transfer *fill)
{
    CUdeviceptr first = fill->target_address;
    const uint64_t *extent = fill->extent, *pitch = fill->target_pitch;
    CUDA_TRY(fill_first_row(device, channel, fill));
    for (uint64_t done = 1; done < extent[1]; done *= 2)
        CUDA_TRY(copy_rows(device, channel, first + (done * pitch[0]), pitch[0], first, pitch[0],
                           extent[0], MIN(done, extent[1] - done)));
    for (uint64_t z = 1; z < extent[2]; z++)
        CUDA_TRY(copy_rows(device, channel, first + (z * pitch[1]), pitch[0], first, pitch[0],
                           extent[0], extent[1]));
    return CUDA_SUCCESS;
}

/* ---- Any transfer ---- */

/* Joins rows, or slices, that follow each other without a gap on both sides. */
static void join_rows(streamocl_transfer *transfer)
{
    uint64_t *extent = transfer->extent, *to = transfer->target_pitch,
             *from = transfer->source_pitch;
    if (transfer->pattern_bytes != 0)
        memcpy(from, to, sizeof transfer->source_pitch);
    for (int round = 0; round < 2; round++) {
        if (extent[1] > 1 && (to[0] != extent[0] || from[0] != extent[0]))
            return;
        extent[0] *= extent[1];
        extent[1] = extent[2];
        extent[2] = 1;
        to[0] = to[1];
        from[0] = from[1];
    }
}

CUresult cuda_download_some(streamocl_device *device, cuda_channel *channel,
                            const streamocl_transfer *transfer, cuda_progress *progress,
                            bool may_wait)
{
    streamocl_transfer joined = *transfer;
    join_rows(&joined);
    if (!channel->staging)
        CUDA_TRY(make_staging(device, channel));
    return download(device, channel, &joined, progress, may_wait);
}

CUresult cuda_queue_transfer(streamocl_device *device, cuda_channel *channel,
                             const streamocl_transfer *transfer)
{
    if (transfer->target_host)
        return cuda_download_some(device, channel, transfer, &(cuda_progress){0}, true);
    streamocl_transfer joined = *transfer;
    join_rows(&joined);
    if (!joined.source_host)
        return copy_on_device(device, channel, &joined);
    if (!channel->staging)
        CUDA_TRY(make_staging(device, channel));
    return joined.pattern_bytes != 0 ? fill_on_device(device, channel, &joined)
                                     : upload(device, channel, &joined);
}
