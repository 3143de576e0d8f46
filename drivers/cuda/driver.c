/* The driver for NVIDIA's GPUs: discovery, jobs, and the table. */
#include "device.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    NVIDIA_VENDOR_ID = 0x10de,
    MAX_GROUP_SIZE = 1024,
    CACHE_LINE_BYTES = 128,
    FIRST_LEVEL_BYTES = 128 << 10,
};

/* The compute capabilities that the compiler knows. PTX for one runs on all later GPUs. */
static const int architectures[] = {90, 89, 86, 80, 75, 70};

/* ---- The context ---- */

/* The primary context is the one that CUDA's own libraries use, so a process has only one. */
static CUresult make_context(streamocl_device *device)
{
    const cuda_api *api = &device->api;
    CUcontext context = NULL;
    CUDA_TRY(api->cuDevicePrimaryCtxRetain(&context, device->gpu));
    CUresult result = api->cuCtxPushCurrent(context);
    if (result == CUDA_SUCCESS) {
        result = api->cuStreamCreate(&device->stream, CU_STREAM_NON_BLOCKING);
        cuda_leave(device);
    }
    if (result == CUDA_SUCCESS)
        device->context = context;
    else
        api->cuDevicePrimaryCtxRelease(device->gpu);
    return result;
}

CUresult cuda_enter(streamocl_device *device)
{
    if (!device->context) {
        pthread_mutex_lock(&device->lock);
        CUresult result = device->context ? CUDA_SUCCESS : make_context(device);
        pthread_mutex_unlock(&device->lock);
        CUDA_TRY(result);
    }
    return device->api.cuCtxPushCurrent(device->context);
}

void cuda_leave(const streamocl_device *device)
{
    device->api.cuCtxPopCurrent(&(CUcontext){NULL});
}

/* ---- Discovery ---- */

static CUresult survey(streamocl_device *device, uint32_t index, streamocl_device_info *info,
                       int *capability)
{
    const cuda_api *api = &device->api;
    int count = 0, major = 0, minor = 0, multiprocessors = 0, khz = 0, cache_bytes = 0;
    CUDA_TRY(api->cuDeviceGetCount(&count));
    if (count <= (int)index)
        return CUDA_ERROR_NO_DEVICE;
    CUDA_TRY(api->cuDeviceGet(&device->gpu, (int)index));
    CUdevice gpu = device->gpu;
    CUDA_TRY(api->cuDeviceGetName(device->name, sizeof device->name, gpu));
    CUDA_TRY(api->cuDeviceTotalMem(&device->memory_bytes, gpu));
    CUDA_TRY(api->cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu));
    CUDA_TRY(api->cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu));
    CUDA_TRY(
        api->cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu));
    CUDA_TRY(api->cuDeviceGetAttribute(&khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, gpu));
    CUDA_TRY(api->cuDeviceGetAttribute(&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, gpu));

    *capability = (10 * major) + minor;
    device->multiprocessors = (uint32_t)multiprocessors;
    info->description = device->name;
    info->vendor = "NVIDIA Corporation";
    info->vendor_id = NVIDIA_VENDOR_ID;
    info->kind = STREAMOCL_DEVICE_GPU;
    info->clusters = 1;
    info->cluster_cores = device->multiprocessors;
    info->clock_mhz = (uint32_t)khz / 1000;
    info->max_group_size = MAX_GROUP_SIZE;
    info->cache_line_bytes = CACHE_LINE_BYTES;
    info->memory_bytes = device->memory_bytes;
    info->local_memory_bytes = CUDA_USUAL_SHARED_BYTES;
    info->cluster_cache_bytes = FIRST_LEVEL_BYTES;
    info->shared_cache_bytes = (uint64_t)cache_bytes;
    info->target = &device->target;
    info->device_count = (uint32_t)count;
    return CUDA_SUCCESS;
}

static streamocl_status choose_target(streamocl_device *device, int capability,
                                      streamocl_error *error)
{
    const int *last = &architectures[(sizeof architectures / sizeof *architectures) - 1];
    if (capability < *last)
        return cuda_fail(error, STREAMOCL_ERROR_DEVICE,
                         "%s is too old: it has compute capability %d.%d, and %d.%d is needed",
                         device->name, capability / 10, capability % 10, *last / 10, *last % 10);
    const int *chosen = architectures;
    while (*chosen > capability)
        chosen++;
    snprintf(device->architecture, sizeof device->architecture, "sm_%d", *chosen);
    device->overlaps_launches = *chosen == 90;
    device->target = (streamocl_target){
        .size = sizeof device->target,
        .triple = "nvptx64-nvidia-cuda",
        .cpu = device->architecture,
        .features = "+ptx81",
        .pointer_bits = 64,
        .capabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_FP16 | STREAMOCL_TARGET_IMAGES |
                        STREAMOCL_TARGET_ATOMICS64 | STREAMOCL_TARGET_UNIFIED_ADDRESSES,
        .format = STREAMOCL_CODE_PTX,
    };
    return STREAMOCL_OK;
}

static streamocl_status open_device(const streamocl_host *host, streamocl_device **result,
                                    streamocl_device_info *info, streamocl_error *error)
{
    streamocl_device *device = malloc(sizeof *device);
    if (!device)
        return cuda_fail(error, STREAMOCL_ERROR_MEMORY, "out of memory");
    *device = (streamocl_device){.download_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    int capability = 0;
    streamocl_status status = cuda_api_load(&device->api, error);
    if (status == STREAMOCL_OK)
        status = cuda_check(&device->api, survey(device, host->index, info, &capability),
                            "find a GPU", error);
    if (status == STREAMOCL_OK)
        status = choose_target(device, capability, error);
    cuda_watch_for_exit();
    if (status == STREAMOCL_OK)
        *result = device;
    else
        free(device);
    return status;
}

static void close_device(streamocl_device *device)
{
    if (device->context && cuda_enter(device) == CUDA_SUCCESS) {
        cuda_free_channels(device);
        cuda_free_fences(device);
        cuda_free_runs(device);
        device->api.cuStreamDestroy(device->stream);
        cuda_leave(device);
        device->api.cuDevicePrimaryCtxRelease(device->gpu);
    }
    free(device);
}

/* ---- Jobs ---- */

static streamocl_status queue(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                              streamocl_error *error)
{
    (void)cluster;
    CUresult result = cuda_count_job(device, job);
    if (result == CUDA_SUCCESS)
        result =
            job->launch ? cuda_queue_tile(device, job->launch, &job->tile) : cuda_enter(device);
    if (job->launch)
        return cuda_check(&device->api, result, "launch it", error);
    if (result == CUDA_SUCCESS) {
        cuda_end_run(device);
        result = device->lost_launch ? device->lost_launch : cuda_route_transfer(device, job);
        cuda_leave(device);
    }
    return cuda_check(&device->api, result, "move its bytes", error);
}

/* The GPU does not say which kernel has faulted. */
static streamocl_status drain(streamocl_device *device, streamocl_launch **culprit,
                              streamocl_error *error)
{
    (void)culprit;
    CUresult result = cuda_enter(device);
    if (result == CUDA_SUCCESS) {
        cuda_end_run(device);
        CUresult lost_download = cuda_finish_downloads(device, UINT64_MAX);
        result = device->api.cuStreamSynchronize(device->stream);
        result = lost_download ? lost_download : result;
        result = device->lost_launch ? device->lost_launch : result;
        cuda_leave(device);
    }
    return cuda_check(&device->api, result, "finish the GPU's work", error);
}

static void read_counters(streamocl_device *device, streamocl_counter_fn *report, void *data)
{
    report(data, "kernel_launches", device->kernel_launches);
    report(data, "graph_launches", device->graph_launches);
    report(data, "bytes_to_device", device->bytes_to_device);
    report(data, "bytes_to_host", device->bytes_to_host);
}

STREAMOCL_DRIVER_EXPORT const streamocl_driver streamocl_driver_table = {
    .version = STREAMOCL_DRIVER_VERSION,
    .size = sizeof(streamocl_driver),
    .name = "cuda",
    .open = open_device,
    .close = close_device,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .load_kernel = cuda_load_kernel,
    .unload_kernel = cuda_unload_kernel,
    .create_launch = cuda_create_launch,
    .destroy_launch = cuda_destroy_launch,
    .queue = queue,
    .drain = drain,
    .read_counters = read_counters,
    .features = STREAMOCL_DRIVER_DISCRETE_MEMORY,
    .fence = cuda_fence,
    .poll = cuda_poll,
};
