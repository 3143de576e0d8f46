/* The host's processors as a device. A cluster is one processor with its private cache, and a job
 * is a call on the thread that the scheduler brings: the driver has no threads of its own. */
#include "allocator.h"
#include "failure.h"
#include "float_state.h"
#include "loader.h"
#include "perf_map.h"
#include "target.h"
#include "topology.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define DRIVER_NAME "cpu"

enum {
    MAX_CLUSTERS = 1024,
    MAX_PROCESSORS = 8192, /* the most that Linux can be built for */
    MAX_GROUP_SIZE = 4096,
    LOCAL_MEMORY_BYTES = 256 << 10,
    PREFETCH_BYTES = 64,
    /* Unlike anonymous mappings, named ones never merge, and a process may have only 65,530. */
    MAX_NAMED_KERNELS = 4096,
};

/* How perf learns the names of kernels. It reads its map only for anonymous memory. */
typedef enum { NAMES_OF_MAPPINGS, NAMES_IN_MAP, NAMES_OFF } perf_names;

struct streamocl_device {
    const streamocl_host *host;
    perf_names names;
    atomic_uint loaded_kernels;
    streamocl_target target;
    cpu_topology topology;
    uint32_t clusters;
    streamocl_cluster_info *places;
    streamocl_memory scratch[]; /* for each cluster; grows to the most that a job has needed */
};

struct streamocl_kernel {
    cpu_image image;
};

struct streamocl_launch {
    streamocl_entry_fn *entry;
    const void *arguments;
    const streamocl_range *range;
    size_t scratch_bytes;
};

static streamocl_status out_of_memory(streamocl_error *error)
{
    return cpu_fail(error, STREAMOCL_ERROR_MEMORY, "out of host memory");
}

/* ---- Discovery ---- */

static streamocl_status count_clusters(const char *workers, const cpu_topology *topology,
                                       uint32_t *clusters, streamocl_error *error)
{
    guint64 count = MIN(topology->processors, MAX_CLUSTERS);
    if (workers && g_ascii_strcasecmp(workers, "auto") != 0 &&
        !g_ascii_string_to_unsigned(workers, 10, 1, MAX_CLUSTERS, &count, NULL))
        return cpu_fail(error, STREAMOCL_ERROR_INVALID,
                        "workers: '%.64s' is neither 'auto' nor a whole number from 1 to %d",
                        workers, MAX_CLUSTERS);
    *clusters = count;
    return STREAMOCL_OK;
}

static streamocl_status choose_names(const char *value, perf_names *names, streamocl_error *error)
{
    static const char *const words[] = {
        [NAMES_OF_MAPPINGS] = "memfd", [NAMES_IN_MAP] = "map", [NAMES_OFF] = "off"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (!value || g_ascii_strcasecmp(value, words[i]) == 0) {
            *names = i;
            return STREAMOCL_OK;
        }
    return cpu_fail(error, STREAMOCL_ERROR_INVALID, "perf: '%.64s' is not one of memfd, map, off",
                    value);
}

static void describe(const streamocl_device *device, streamocl_device_info *info)
{
    const cpu_topology *host = &device->topology;
    uint32_t running = MIN(device->clusters, host->processors);
    uint32_t last_caches = (running + host->last_cache_sharers - 1) / host->last_cache_sharers;

    info->description = host->model;
    info->vendor = host->vendor;
    info->vendor_id = host->vendor_id;
    info->kind = STREAMOCL_DEVICE_CPU;
    info->target = &device->target;
    info->clusters = device->clusters;
    info->clock_mhz = host->clock_mhz;
    info->max_group_size = MAX_GROUP_SIZE;
    info->cache_line_bytes = host->cache_line_bytes;
    info->memory_bytes = host->memory_bytes;
    info->local_memory_bytes = LOCAL_MEMORY_BYTES;
    info->cluster_cache_bytes = host->private_cache_bytes;
    info->shared_cache_bytes = host->last_cache_bytes * last_caches;
}

static streamocl_status open_device(const streamocl_host *host, streamocl_device **result,
                                    streamocl_device_info *info, streamocl_error *error)
{
    const char *workers = host->setting(DRIVER_NAME, "workers");
    const char *isa = host->setting(DRIVER_NAME, "isa");
    const char *perf = host->setting(DRIVER_NAME, "perf");
    cpu_set_t allowed[MAX_PROCESSORS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof allowed, allowed); /* an empty mask counts as one processor */
    cpu_topology topology = cpu_topology_probe("/", allowed, sizeof allowed);
    uint32_t clusters = 0;
    perf_names names = NAMES_OFF;
    streamocl_target target;
    streamocl_status status = count_clusters(workers, &topology, &clusters, error);
    if (status == STREAMOCL_OK)
        status = cpu_target_describe(isa, &target, error);
    if (status == STREAMOCL_OK)
        status = choose_names(perf, &names, error);
    if (status != STREAMOCL_OK)
        return status;

    streamocl_device *device = calloc(1, sizeof *device + (clusters * sizeof *device->scratch));
    if (!device)
        return out_of_memory(error);
    device->host = host;
    device->names = names;
    device->target = target;
    device->topology = topology;
    device->clusters = clusters;
    device->places = cpu_topology_place("/", allowed, sizeof allowed, clusters);
    describe(device, info);
    *result = device;
    return STREAMOCL_OK;
}

static void close_device(streamocl_device *device)
{
    for (uint32_t i = 0; i < device->clusters; i++)
        cpu_memory_release(&device->scratch[i]);
    g_free(device->places);
    free(device);
}

static void describe_cluster(streamocl_device *device, uint32_t cluster,
                             streamocl_cluster_info *info)
{
    *info = device->places[cluster];
}

/* ---- Memory ---- */

static streamocl_status allocate(streamocl_device *device G_GNUC_UNUSED, size_t size,
                                 streamocl_memory *memory, streamocl_error *error)
{
    return cpu_memory_allocate(size, memory, error);
}

/* Any address will do: compiled kernels use no instruction that faults on a misaligned buffer. */
static streamocl_status import(streamocl_device *device G_GNUC_UNUSED, void *host, size_t size,
                               streamocl_memory *memory, streamocl_error *error G_GNUC_UNUSED)
{
    *memory = cpu_memory_import(host, size);
    return STREAMOCL_OK;
}

static void release(streamocl_device *device G_GNUC_UNUSED, const streamocl_memory *memory)
{
    cpu_memory_release(memory);
}

/* ---- Kernels ---- */

static streamocl_status load_kernel(streamocl_device *device, const void *object, size_t size,
                                    streamocl_kernel **result, streamocl_error *error)
{
    streamocl_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return out_of_memory(error);
    bool named = device->names == NAMES_OF_MAPPINGS && device->loaded_kernels < MAX_NAMED_KERNELS;
    streamocl_status status =
        cpu_image_load(object, size, STREAMOCL_ENTRY_SYMBOL, named, &kernel->image, error);
    if (status != STREAMOCL_OK) {
        free(kernel);
        return status;
    }
    streamocl_error problem;
    if (device->names == NAMES_IN_MAP && cpu_perf_map_add(&kernel->image, &problem) != STREAMOCL_OK)
        device->host->log(STREAMOCL_LOG_WARNING, problem.message);
    device->loaded_kernels++;
    *result = kernel;
    return STREAMOCL_OK;
}

static void unload_kernel(streamocl_device *device, streamocl_kernel *kernel)
{
    device->loaded_kernels--;
    cpu_image_unload(&kernel->image);
    free(kernel);
}

static streamocl_status create_launch(streamocl_device *device G_GNUC_UNUSED,
                                      const streamocl_launch_info *info, streamocl_launch **result,
                                      streamocl_error *error)
{
    streamocl_launch *launch = malloc(sizeof *launch);
    if (!launch)
        return out_of_memory(error);
    *launch = (streamocl_launch){
        .entry = (streamocl_entry_fn *)info->kernel->image.entry,
        .arguments = info->arguments,
        .range = info->range,
        .scratch_bytes = info->scratch_bytes,
    };
    *result = launch;
    return STREAMOCL_OK;
}

static void destroy_launch(streamocl_device *device G_GNUC_UNUSED, streamocl_launch *launch)
{
    free(launch);
}

/* ---- Jobs ---- */

static streamocl_status grow_scratch(streamocl_memory *scratch, size_t bytes,
                                     streamocl_error *error)
{
    cpu_memory_release(scratch);
    *scratch = (streamocl_memory){0};
    return cpu_memory_allocate(bytes, scratch, error);
}

/* Another processor may have loaded the kernel. It has cleaned the caches, but on AArch64 only this
 * one can discard the instructions that it has already fetched. */
static void see_new_code(void)
{
#if defined(__aarch64__)
    __asm__ volatile("isb" : : : "memory");
#endif
}

static void prefetch(const streamocl_job *job)
{
    for (uint64_t offset = 0; offset < job->ahead_bytes; offset += PREFETCH_BYTES)
        __builtin_prefetch((const char *)(uintptr_t)(job->ahead + offset));
}

static streamocl_status run_several(streamocl_device *device, uint32_t cluster,
                                    const streamocl_job *const *jobs, uint32_t count,
                                    streamocl_error *error)
{
    streamocl_memory *scratch = &device->scratch[cluster];
    int saved_errno = errno; /* kernels may call libm */
    size_t scratch_bytes = 0;
    for (uint32_t j = 0; j < count; j++)
        scratch_bytes = MAX(scratch_bytes, jobs[j]->launch->scratch_bytes);

    streamocl_status status = STREAMOCL_OK;
    if (G_UNLIKELY(scratch->size < scratch_bytes))
        status = grow_scratch(scratch, scratch_bytes, error);
    if (G_LIKELY(status == STREAMOCL_OK)) {
        cpu_float_state saved = cpu_float_state_enter();
        see_new_code();
        for (uint32_t j = 0; j < count; j++) {
            const streamocl_launch *launch = jobs[j]->launch;
            prefetch(jobs[j]);
            launch->entry(jobs[j]->arguments ? jobs[j]->arguments : launch->arguments,
                          launch->range, &jobs[j]->tile, scratch->host);
        }
        cpu_float_state_leave(saved);
    }
    errno = saved_errno;
    return status;
}

static streamocl_status run(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                            streamocl_error *error)
{
    return run_several(device, cluster, &job, 1, error);
}

STREAMOCL_DRIVER_EXPORT const streamocl_driver streamocl_driver_table = {
    .version = STREAMOCL_DRIVER_VERSION,
    .size = sizeof(streamocl_driver),
    .name = DRIVER_NAME,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .import = import,
    .release = release,
    .load_kernel = load_kernel,
    .unload_kernel = unload_kernel,
    .create_launch = create_launch,
    .destroy_launch = destroy_launch,
    .run = run,
    .run_several = run_several,
    .describe_cluster = describe_cluster,
    .features = STREAMOCL_DRIVER_JOB_ARGUMENTS,
};
