/* A launch costs the host about as long as a tile takes on the GPU, and a graph of any length costs
 * no more than one launch. So the launches between two fences or transfers are collected as a
 * *run*. A run that comes a third time, with the same code, tiles and arguments, becomes a graph.
 */
#include "device.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A shorter run would save less than the start of a graph costs. */
    FEWEST_LAUNCHES = 6,
    /* To make a graph takes about as long as launching its run twice. */
    SIGHTINGS_PER_GRAPH = 3,
    /* A longer run would keep the GPU waiting. It holds the largest argument block. */
    MOST_RUN_BYTES = 128 << 10,
    KEPT_GRAPHS = 64,
    KEPT_HASHES = 256,
};

/* Its argument block follows it. It has no padding, since runs are compared as bytes. */
typedef struct {
    cuda_grid grid;
    streamocl_range range;
    uint64_t bytes; /* with that block, and up to the next */
} record;

typedef struct {
    uint64_t hash;
    uint64_t last_use;
    size_t bytes;
    void *records;
    CUgraphExec graph; /* NULL if this is empty */
} known_run;

struct cuda_runs {
    uint64_t records[MOST_RUN_BYTES / sizeof(uint64_t)];
    size_t bytes;
    uint32_t count;
    uint64_t clock;
    struct sighting {
        uint64_t hash;
        uint64_t time;
        uint64_t count;
    } sightings[KEPT_HASHES];
    known_run known[KEPT_GRAPHS];
};

static record *record_at(cuda_runs *runs, size_t offset)
{
    return (record *)((char *)runs->records + offset);
}

static CUresult launch_singly(streamocl_device *device)
{
    CUlaunchAttribute overlap = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 {.flag = 1}};
    for (size_t at = 0; at < device->runs->bytes; at += record_at(device->runs, at)->bytes) {
        record *next = record_at(device->runs, at);
        CUlaunchConfig config = {next->grid.shape, device->stream, &overlap,
                                 device->overlaps_launches};
        void *parameters[] = {next + 1, &next->range, &next->grid.tile};
        CUDA_TRY(device->api.cuLaunchKernelEx(&config, next->grid.function, parameters, NULL));
    }
    return CUDA_SUCCESS;
}

/* ---- Graphs ---- */

static CUresult add_nodes(streamocl_device *device, CUgraph graph)
{
    CUgraphEdgeData edge = {0};
    if (device->overlaps_launches)
        edge = (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                 .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    CUgraphNode last = NULL;
    for (size_t at = 0; at < device->runs->bytes; at += record_at(device->runs, at)->bytes) {
        record *next = record_at(device->runs, at);
        void *parameters[] = {next + 1, &next->range, &next->grid.tile};
        CUDA_KERNEL_NODE_PARAMS launch = {next->grid.function, next->grid.shape,
                                          .parameters = parameters};
        CUgraphNode before = last;
        CUDA_TRY(device->api.cuGraphAddKernelNode(&last, graph, NULL, 0, &launch));
        if (before)
            CUDA_TRY(device->api.cuGraphAddDependencies(graph, &before, &last, &edge, 1));
    }
    return CUDA_SUCCESS;
}

static void forget(const streamocl_device *device, known_run *run)
{
    if (run->graph)
        device->api.cuGraphExecDestroy(run->graph);
    free(run->records);
    *run = (known_run){0};
}

/* In the place of the graph that has been idle longest. If that fails, the run goes on without. */
static void make_graph(streamocl_device *device, uint64_t hash)
{
    cuda_runs *runs = device->runs;
    known_run *run = runs->known;
    for (known_run *other = runs->known; other < runs->known + KEPT_GRAPHS; other++)
        run = other->last_use < run->last_use ? other : run;
    forget(device, run);

    CUgraph graph = NULL;
    CUgraphExec ready = NULL;
    run->records = malloc(runs->bytes);
    if (!run->records || device->api.cuGraphCreate(&graph, 0) != CUDA_SUCCESS)
        return;
    if (add_nodes(device, graph) == CUDA_SUCCESS &&
        device->api.cuGraphInstantiateWithFlags(&ready, graph, 0) == CUDA_SUCCESS)
        *run = (known_run){hash, runs->clock, runs->bytes,
                           memcpy(run->records, runs->records, runs->bytes), ready};
    device->api.cuGraphDestroy(graph);
}

/* ---- Runs ---- */

static uint64_t hash_run(const cuda_runs *runs)
{
    uint64_t hash = 0;
    for (size_t w = 0; w < runs->bytes / sizeof *runs->records; w++)
        hash = ((hash << 23 | hash >> 41) ^ runs->records[w]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

static CUresult launch_run(streamocl_device *device)
{
    cuda_runs *runs = device->runs;
    if (runs->count < FEWEST_LAUNCHES)
        return launch_singly(device);
    uint64_t hash = hash_run(runs);
    runs->clock++;
    for (known_run *run = runs->known; run < runs->known + KEPT_GRAPHS; run++) {
        if (run->hash == hash && run->bytes == runs->bytes &&
            memcmp(run->records, runs->records, run->bytes) == 0) {
            run->last_use = runs->clock;
            device->graph_launches++;
            return device->api.cuGraphLaunch(run->graph, device->stream);
        }
    }

    CUDA_TRY(launch_singly(device));
    struct sighting *last = &runs->sightings[(hash >> 32) % KEPT_HASHES];
    /* If more runs take turns than there are graphs, most would be made in vain. */
    bool is_back = last->hash == hash && runs->clock - last->time <= KEPT_GRAPHS;
    *last = (struct sighting){hash, runs->clock, is_back ? last->count + 1 : 1};
    if (last->count >= SIGHTINGS_PER_GRAPH)
        make_graph(device, hash);
    return CUDA_SUCCESS;
}

void cuda_end_run(streamocl_device *device)
{
    cuda_runs *runs = device->runs;
    if (!runs || runs->count == 0)
        return;
    CUresult result = launch_run(device);
    if (result != CUDA_SUCCESS)
        device->lost_launch = result;
    device->kernel_launches += runs->count;
    runs->bytes = runs->count = 0;
}

CUresult cuda_add_to_run(streamocl_device *device, const cuda_grid *grid,
                         const streamocl_launch_info *info)
{
    size_t bytes = sizeof(record) + ((info->argument_bytes + 7) & ~(size_t)7);
    if (!device->runs)
        device->runs = calloc(1, sizeof *device->runs);
    cuda_runs *runs = device->runs;
    if (!runs || bytes > MOST_RUN_BYTES)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (runs->bytes + bytes > MOST_RUN_BYTES) {
        CUDA_TRY(cuda_enter(device));
        cuda_end_run(device);
        cuda_leave(device);
    }
    record *added = record_at(runs, runs->bytes);
    runs->bytes += bytes;
    runs->count++;
    runs->records[(runs->bytes / sizeof *runs->records) - 1] = 0;
    *added = (record){*grid, *info->range, bytes};
    memcpy(added + 1, info->arguments, info->argument_bytes);
    return CUDA_SUCCESS;
}

void cuda_free_runs(streamocl_device *device)
{
    for (int r = 0; device->runs && r < KEPT_GRAPHS; r++)
        forget(device, &device->runs->known[r]);
    free(device->runs);
}
