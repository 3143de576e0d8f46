/* Plain allocations on the GPU, and pinned ones on the host. CUDA keeps both in one space of
 * addresses with the process's own memory. So pinned memory has the same address on every GPU, and
 * the addresses of a GPU's memory are reserved on the host, with nothing behind them. A shadow is
 * those reserved pages, made accessible. */
#include "device.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static size_t whole_pages(size_t bytes)
{
    return roundup(bytes, (size_t)getpagesize());
}

/* Other allocations may share a page with this one, so it has a page to spare. */
static CUresult take_shadowed(const cuda_api *api, streamocl_memory *memory)
{
    CUdeviceptr first = 0;
    CUDA_TRY(api->cuMemAlloc(&first, whole_pages(memory->size) + whole_pages(1)));
    memory->driver_data = (void *)(uintptr_t)first;
    memory->address = whole_pages(first);
    if (mprotect((void *)(uintptr_t)memory->address, memory->size, PROT_READ | PROT_WRITE) == 0)
        return CUDA_SUCCESS;
    api->cuMemFree(first);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult take(const cuda_api *api, streamocl_memory *memory)
{
    if (memory->flags & STREAMOCL_MEMORY_SHADOWED)
        return take_shadowed(api, memory);
    CUdeviceptr address = 0;
    CUDA_TRY(memory->flags & STREAMOCL_MEMORY_HOST_VISIBLE
                 ? api->cuMemHostAlloc(&memory->host, memory->size,
                                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)
                 : api->cuMemAlloc(&address, memory->size));
    memory->address = memory->host ? (uintptr_t)memory->host : address;
    memory->driver_data = (void *)(uintptr_t)address;
    return CUDA_SUCCESS;
}

streamocl_status cuda_allocate(streamocl_device *device, size_t size, streamocl_memory *memory,
                               streamocl_error *error)
{
    memory->host = NULL;
    memory->size = size;
    CUresult result = size > device->memory_bytes ? CUDA_ERROR_OUT_OF_MEMORY : cuda_enter(device);
    if (result == CUDA_SUCCESS) {
        result = take(&device->api, memory);
        cuda_leave(device);
    }
    char action[64];
    snprintf(action, sizeof action, "allocate %zu bytes", size);
    return cuda_check(&device->api, result, action, error);
}

void cuda_release(streamocl_device *device, const streamocl_memory *memory)
{
    if (cuda_enter(device) != CUDA_SUCCESS)
        return;
    if (memory->flags & STREAMOCL_MEMORY_SHADOWED) {
        madvise((void *)(uintptr_t)memory->address, memory->size, MADV_DONTNEED);
        mprotect((void *)(uintptr_t)memory->address, memory->size, PROT_NONE);
    }
    if (memory->host)
        device->api.cuMemFreeHost(memory->host);
    else
        device->api.cuMemFree((uintptr_t)memory->driver_data);
    cuda_leave(device);
}
