/* Loads PTX, and turns each tile into a grid of blocks as <streamocl/kernel.h> asks. */
#include "device.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    WARP = 32,
    MAX_BLOCK_DEPTH = 64,
    /* A block with several rows is no wider than this, so that its rows share what they load. */
    WIDEST_PATCH = 64,
    /* Blocks shrink to this many threads, while there are fewer than so many for each
     * multiprocessor. */
    LEAST_BLOCK_THREADS = 64,
    BLOCKS_PER_MULTIPROCESSOR = 2,
};

static const uint64_t max_grid[3] = {INT32_MAX, UINT16_MAX, UINT16_MAX};

struct streamocl_kernel {
    uint64_t serial;
    CUmodule module;
    CUfunction function;
    size_t shared_bytes; /* that it may have; under the device's lock */
};

struct streamocl_launch {
    streamocl_launch_info info;
};

/* ---- Kernels ---- */

/* The library's assembler works on the calling thread, and must not round as the application does.
 */
static CUresult assemble(streamocl_device *device, const char *text, streamocl_kernel *kernel,
                         streamocl_error *log)
{
    const cuda_api *api = &device->api;
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log->message, (void *)(sizeof log->message - 1)};
    CUDA_TRY(cuda_enter(device));
    fenv_t own;
    fegetenv(&own);
    fesetenv(FE_DFL_ENV);
    CUresult result = api->cuModuleLoadDataEx(&kernel->module, text, 2, options, values);
    if (result == CUDA_SUCCESS) {
        result =
            api->cuModuleGetFunction(&kernel->function, kernel->module, STREAMOCL_ENTRY_SYMBOL);
        if (result != CUDA_SUCCESS)
            api->cuModuleUnload(kernel->module);
    }
    fesetenv(&own);
    cuda_leave(device);
    return result;
}

streamocl_status cuda_load_kernel(streamocl_device *device, const void *object, size_t size,
                                  streamocl_kernel **kernel, streamocl_error *error)
{
    /* The library would take an ELF file's word for its own length. */
    if (size == 0 || *(const char *)object == '\177' || memchr(object, '\0', size))
        return cuda_fail(error, STREAMOCL_ERROR_INVALID, "the code is not PTX");

    char *text = strndup(object, size);
    streamocl_kernel *loaded = malloc(sizeof *loaded);
    streamocl_error log = {""};
    bool may_load = cuda_begin_load();
    CUresult result = !text || !loaded ? CUDA_ERROR_OUT_OF_MEMORY
                      : !may_load      ? CUDA_ERROR_DEINITIALIZED
                                       : assemble(device, text, loaded, &log);
    cuda_end_load();
    free(text);
    if (result == CUDA_SUCCESS) {
        static _Atomic uint64_t serial;
        loaded->serial = serial++;
        loaded->shared_bytes = CUDA_USUAL_SHARED_BYTES;
        *kernel = loaded;
        return STREAMOCL_OK;
    }
    free(loaded);
    if (result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_INVALID_IMAGE ||
        result == CUDA_ERROR_NOT_FOUND)
        return cuda_fail(error, STREAMOCL_ERROR_INVALID, "the PTX is refused (CUDA error %d): %s",
                         result, log.message);
    return cuda_check(&device->api, result, "load the kernel", error);
}

void cuda_unload_kernel(streamocl_device *device, streamocl_kernel *kernel)
{
    if (cuda_enter(device) == CUDA_SUCCESS) {
        device->api.cuModuleUnload(kernel->module);
        cuda_leave(device);
    }
    free(kernel);
}

/* ---- Launches ---- */

/* Alignment may take a kernel past the local memory that programs are offered. */
static CUresult allow_shared_bytes(streamocl_device *device, streamocl_kernel *kernel, size_t bytes)
{
    if (bytes <= CUDA_USUAL_SHARED_BYTES)
        return CUDA_SUCCESS;
    CUDA_TRY(cuda_enter(device));
    pthread_mutex_lock(&device->lock);
    CUresult result = CUDA_SUCCESS;
    if (bytes > kernel->shared_bytes)
        result = device->api.cuFuncSetAttribute(kernel->function,
                                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                (int)MIN(bytes, INT32_MAX));
    if (result == CUDA_SUCCESS)
        kernel->shared_bytes = MAX(kernel->shared_bytes, bytes);
    pthread_mutex_unlock(&device->lock);
    cuda_leave(device);
    return result;
}

streamocl_status cuda_create_launch(streamocl_device *device, const streamocl_launch_info *info,
                                    streamocl_launch **launch, streamocl_error *error)
{
    CUresult result = allow_shared_bytes(device, info->kernel, info->scratch_bytes);
    if (result != CUDA_SUCCESS)
        return cuda_check(&device->api, result, "give a block its local memory", error);
    *launch = malloc(sizeof **launch);
    if (!*launch)
        return cuda_fail(error, STREAMOCL_ERROR_MEMORY, "out of memory");
    (*launch)->info = *info;
    return STREAMOCL_OK;
}

void cuda_destroy_launch(streamocl_device *device, streamocl_launch *launch)
{
    (void)device;
    free(launch);
}

/* ---- Tiles ---- */

/* Any block that is a power of two along each dimension will do. This one hugs the threads. */
static void shape_block(const streamocl_device *device, const uint64_t threads[3],
                        unsigned block[3])
{
    double total = (double)threads[0] * (double)threads[1] * (double)threads[2];
    unsigned room = STREAMOCL_MAX_BLOCK_THREADS;
    while (room > LEAST_BLOCK_THREADS &&
           total < (double)room * BLOCKS_PER_MULTIPROCESSOR * device->multiprocessors)
        room /= 2;

    static const struct {
        int dimension;
        unsigned limit;
    } turns[] = {{0, WIDEST_PATCH}, {1, UINT16_MAX}, {2, MAX_BLOCK_DEPTH}, {0, UINT16_MAX}};
    block[0] = block[1] = block[2] = 1;
    for (size_t t = 0; t < sizeof turns / sizeof *turns; t++) {
        int d = turns[t].dimension;
        for (; room > 1 && block[d] < turns[t].limit && block[d] < threads[d]; room /= 2)
            block[d] *= 2;
    }
}

/* Fills in the block, and says how many work-items it spans along each dimension. */
static void plan_blocks(const streamocl_device *device, const streamocl_launch_info *info,
                        const streamocl_box *tile, unsigned block[3], uint64_t span[3])
{
    if (info->whole_groups) {
        memcpy(span, info->range->local_size, sizeof info->range->local_size);
        block[0] = (unsigned)(span[0] * span[1] * span[2]);
        block[1] = block[2] = 1;
        return;
    }
    uint64_t threads[3];
    for (uint32_t d = 0; d < 3; d++) {
        span[d] = d == info->lane_axis ? MAX(info->lanes, 1) : 1;
        threads[d] = ((tile->end[d] - tile->begin[d] - 1) / span[d]) + 1;
    }
    if (span[0] > 1)
        threads[0] = MAX(threads[0], WARP);
    shape_block(device, threads, block);
    for (int d = 0; d < 3; d++)
        span[d] *= block[d];
}

/* A tile with more blocks than a grid may have is launched in parts. */
CUresult cuda_queue_tile(streamocl_device *device, const streamocl_launch *launch,
                         const streamocl_box *tile)
{
    const streamocl_launch_info *info = &launch->info;
    cuda_grid grid = {info->kernel->serial,
                      info->kernel->function,
                      {.shared_bytes = (unsigned)info->scratch_bytes},
                      *tile};
    uint64_t span[3];
    plan_blocks(device, info, tile, grid.shape.block, span);

    uint64_t *begin = grid.tile.begin, *end = grid.tile.end;
    for (int d = 0; d < 3;) {
        for (d = 0; d < 3; d++) {
            end[d] = begin[d] + MIN(tile->end[d] - begin[d], max_grid[d] * span[d]);
            grid.shape.grid[d] = (unsigned)(((end[d] - begin[d] - 1) / span[d]) + 1);
        }
        CUDA_TRY(cuda_add_to_run(device, &grid, info));
        for (d = 0; d < 3 && end[d] == tile->end[d]; d++)
            begin[d] = tile->begin[d];
        if (d < 3)
            begin[d] = end[d];
    }
    return CUDA_SUCCESS;
}
