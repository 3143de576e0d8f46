/* Stands in for libcuda.so.1. It aborts at a call that breaks CUDA's rules, moves bytes at once,
 * and runs no kernel. These variables describe the machine:
 *
 *     STAND_IN_GPUS, STAND_IN_CAPABILITY, STAND_IN_VERSION      1, 90 and 13000 unless they are set
 */
#include "stand_in.h"

#include "cuda/api.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MEMORY_BYTES = 512 << 20, MISALIGNMENT = 512, MOST_GPUS = 4, DEEPEST_STACK = 4 };

struct CUctx_st {
    atomic_int retained;
};

struct CUstream_st {
    CUcontext context;
    uint64_t launches; /* that its next job will follow */
};

struct CUevent_st {
    CUcontext context;
    gboolean timed;
    gint64 microseconds;
    int queries; /* since it was recorded */
    uint64_t launches;
};

struct CUmod_st {
    struct CUfunc_st {
        CUcontext context;
        unsigned most_threads;
        unsigned shared_bytes;
    } entry;
};

/* As with CUDA, the host faults if it uses a device's address, which is reserved. */
typedef struct {
    CUdeviceptr address;
    size_t bytes;
    char *contents; /* at that address, if it is pinned */
} allocation;

typedef struct {
    uint64_t launches, items, threads;
} work;

struct CUgraph_st {
    work all;
    uintptr_t last_linked; /* nodes are numbered from 1 */
};

struct CUgraphExec_st {
    CUcontext context;
    work all;
};

stand_in_state stand_in;

static struct CUctx_st contexts[MOST_GPUS];
static _Thread_local CUcontext stack[DEEPEST_STACK];
static _Thread_local int depth;
static atomic_int stuck;
static _Atomic uint64_t launches_seen_to_end;

static GMutex lock; /* of the allocations */
static GList *allocations;
static size_t allocated_bytes;

#define DECLARE(name, suffix, parameters) CUresult name##suffix parameters;
CUDA_FUNCTIONS(DECLARE)

static int setting(const char *variable, int usual)
{
    return g_getenv(variable) ? (int)strtol(g_getenv(variable), NULL, 10) : usual;
}

static CUcontext current(void)
{
    g_assert_cmpint(depth, >, 0);
    return stack[depth - 1];
}

static CUresult injected(const char *function)
{
    g_assert_cmpint(current()->retained, >, 0);
    const char *failing = stand_in.failing;
    if (stuck || !failing || !g_str_has_prefix(function, failing))
        return stuck;
    stuck = stand_in.sticks ? stand_in.failure : 0;
    return stand_in.failure;
}

#define ENTER() CUDA_TRY(injected(__func__))
#define ENTER_WITH(object)                                                                         \
    ENTER();                                                                                       \
    g_assert_true((object)->context == current())

/* ---- Devices and contexts ---- */

CUresult cuDriverGetVersion(int *version)
{
    *version = setting("STAND_IN_VERSION", 13000);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult result, const char **text)
{
    *text = result == CUDA_ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : "injected";
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
    g_assert_cmpuint(flags, ==, 0);
    return setting("STAND_IN_GPUS", 1) > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = setting("STAND_IN_GPUS", 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int index)
{
    g_assert_cmpint(index, <, MIN(setting("STAND_IN_GPUS", 1), MOST_GPUS));
    *device = index;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device)
{
    g_snprintf(name, room, "Stand-in %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, int attribute, G_GNUC_UNUSED CUdevice device)
{
    const int capability = setting("STAND_IN_CAPABILITY", 90);
    const int values[] = {
        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1000000,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 8,
        [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = 3 << 20,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = capability / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = capability % 10,
    };
    g_assert_cmpuint(attribute, <, G_N_ELEMENTS(values));
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, G_GNUC_UNUSED CUdevice device)
{
    *bytes = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    *context = &contexts[device];
    contexts[device].retained++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    g_assert_cmpint(contexts[device].retained--, >, 0);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    g_assert_cmpint(depth, <, DEEPEST_STACK);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    *context = current();
    depth--;
    return CUDA_SUCCESS;
}

/* ---- Streams and events ---- */

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER();
    g_assert_cmpuint(flags, ==, CU_STREAM_NON_BLOCKING);
    *stream = g_memdup2(&(struct CUstream_st){.context = current()}, sizeof **stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER_WITH(stream);
    g_free(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER_WITH(stream);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER();
    *event = g_memdup2(&(struct CUevent_st){current(), .timed = flags == 0}, sizeof **event);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    ENTER_WITH(event);
    g_free(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER_WITH(event);
    g_assert_true(stream->context == event->context);
    event->microseconds = g_get_monotonic_time();
    event->queries = 0;
    event->launches = stream->launches;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER_WITH(stream);
    g_assert_true(flags == 0 && event->microseconds != 0);
    stream->launches = MAX(stream->launches, event->launches);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    ENTER_WITH(event);
    if (event->queries++ == 0)
        return CUDA_ERROR_NOT_READY;
    launches_seen_to_end = MAX(launches_seen_to_end, event->launches);
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER_WITH(event);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end)
{
    ENTER_WITH(end);
    g_assert_true(start->timed && end->timed && start->queries > 1 && end->queries > 1);
    *ms = (float)(end->microseconds - start->microseconds) / 1000;
    return CUDA_SUCCESS;
}

/* ---- Memory ---- */

static CUresult allocate(size_t bytes, gboolean is_pinned, CUdeviceptr *address)
{
    g_assert_cmpuint(bytes, >, 0);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (bytes > MEMORY_BYTES - allocated_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    allocated_bytes += bytes;
    allocation made = {.bytes = bytes, .contents = g_aligned_alloc(1, bytes, 256)};
    made.address = *address = is_pinned ? (uintptr_t)made.contents
                                        : (uintptr_t)mmap(NULL, MISALIGNMENT + bytes, PROT_NONE,
                                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
                                              MISALIGNMENT;
    allocations = g_list_prepend(allocations, g_memdup2(&made, sizeof made));
    return CUDA_SUCCESS;
}

/* The lock is held. */
static allocation *find(CUdeviceptr address, size_t bytes)
{
    for (const GList *link = allocations; link; link = link->next) {
        allocation *known = link->data;
        if (address >= known->address && address + bytes <= known->address + known->bytes)
            return known;
    }
    g_error("%zu bytes at %#llx lie in no allocation", bytes, address);
}

static char *reach(CUdeviceptr address, size_t bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const allocation *known = find(address, bytes);
    return known->contents + (address - known->address);
}

static CUresult release(CUdeviceptr address, gboolean is_pinned)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree allocation *known = find(address, 1);
    g_assert_true(address == known->address &&
                  (address == (uintptr_t)known->contents) == is_pinned);
    allocations = g_list_remove(allocations, known);
    allocated_bytes -= known->bytes;
    g_aligned_free(known->contents);
    if (!is_pinned)
        munmap((char *)(uintptr_t)address - MISALIGNMENT, MISALIGNMENT + known->bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    ENTER();
    return allocate(bytes, FALSE, address);
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER();
    return release(address, FALSE);
}

CUresult cuMemHostAlloc(void **host, size_t bytes, G_GNUC_UNUSED unsigned flags)
{
    ENTER();
    CUdeviceptr address = 0;
    CUDA_TRY(allocate(bytes, TRUE, &address));
    *host = (void *)(uintptr_t)address;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *host)
{
    ENTER();
    return release((uintptr_t)host, TRUE);
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream)
{
    ENTER_WITH(stream);
    g_assert_true(target + bytes <= source || source + bytes <= target);
    memcpy(reach(target, bytes), reach(source, bytes), bytes);
    stand_in.copies++;
    stand_in.launches_before_copy = MAX(stream->launches, launches_seen_to_end);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    g_assert_cmpuint(copy->width, <=, MIN(copy->source.pitch, copy->target.pitch));
    for (size_t y = 0; y < copy->rows; y++)
        CUDA_TRY(cuMemcpyAsync(copy->target.address + (y * copy->target.pitch),
                               copy->source.address + (y * copy->source.pitch), copy->width,
                               stream));
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t count, CUstream stream)
{
    ENTER_WITH(stream);
    memset(reach(target, count), value, count);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned value, size_t count, CUstream stream)
{
    ENTER_WITH(stream);
    g_assert_cmpuint(target % sizeof value, ==, 0);
    for (unsigned *word = (unsigned *)reach(target, count * sizeof value); count != 0; count--)
        *word++ = value;
    return CUDA_SUCCESS;
}

/* ---- Kernels ---- */

static void end_assembler(void)
{
    g_assert_false(stand_in.is_assembling);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, int *options,
                            void **values)
{
    g_assert_true(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER);
    const char *limit = strstr(image, ".maxntid ");
    CUresult result = limit ? injected(__func__) : CUDA_ERROR_INVALID_PTX;
    if (result != CUDA_SUCCESS) {
        g_strlcpy(values[0], "the assembler's log", (size_t)values[1]);
        return result;
    }
    if (stand_in.assembles_slowly) {
        atexit(end_assembler);
        stand_in.is_assembling = TRUE;
        g_usleep(G_USEC_PER_SEC / 5);
        stand_in.is_assembling = FALSE;
    }
    struct CUmod_st loaded = {{current(), strtoul(strchr(limit, ' '), NULL, 10), 48 << 10}};
    *module = g_memdup2(&loaded, sizeof loaded);
    stand_in.modules++;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    g_assert_true(module->entry.context == current());
    g_free(module);
    stand_in.modules--;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER_WITH(&module->entry);
    g_assert_cmpstr(name, ==, STREAMOCL_ENTRY_SYMBOL);
    *function = &module->entry;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, int attribute, int value)
{
    ENTER_WITH(function);
    g_assert_cmpint(attribute, ==, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    function->shared_bytes = value;
    return CUDA_SUCCESS;
}

/* Returns the launch's work-items and threads. */
static work check_launch(CUfunction function, const cuda_shape *shape, void **parameters)
{
    static const unsigned max_grid[] = {INT32_MAX, 65535, 65535}, max_block[] = {1024, 1024, 64};
    g_assert_true(function->context == current());
    g_assert_cmpuint(shape->shared_bytes, <=, function->shared_bytes);
    const streamocl_box *tile = parameters[2];
    uint64_t threads = 1, blocks = 1, items = 1;
    for (int d = 0; d < 3; d++) {
        g_assert_true(shape->grid[d] > 0 && shape->grid[d] <= max_grid[d]);
        g_assert_true(shape->block[d] > 0 && shape->block[d] <= max_block[d]);
        threads *= shape->block[d];
        blocks *= shape->grid[d];
        items *= tile->end[d] - tile->begin[d];
    }
    g_assert_cmpuint(threads, <=, function->most_threads);
    return (work){1, items, threads * blocks};
}

static void count(CUstream stream, work done)
{
    stream->launches = stand_in.launches += done.launches;
    stand_in.copies_before_launch = stand_in.copies;
    stand_in.launched_items += done.items;
    stand_in.launched_threads += done.threads;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra)
{
    ENTER_WITH(config->stream);
    g_assert_null(extra);
    g_assert_true(config->attribute_count == 0 || setting("STAND_IN_CAPABILITY", 90) >= 90);
    count(config->stream, check_launch(function, &config->shape, parameters));
    return CUDA_SUCCESS;
}

/* ---- Graphs, in which each node must follow the one before ---- */

CUresult cuGraphCreate(CUgraph *graph, G_GNUC_UNUSED unsigned flags)
{
    ENTER();
    *graph = g_new0(struct CUgraph_st, 1);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    g_free(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    ENTER();
    g_assert_true(!before && count == 0);
    work added = check_launch(launch->function, &launch->shape, launch->parameters);
    graph->all.items += added.items;
    graph->all.threads += added.threads;
    *node = (CUgraphNode)(uintptr_t)++graph->all.launches;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edges, size_t count)
{
    ENTER();
    g_assert_true(count == 1 && (uintptr_t)*from == MAX(graph->last_linked, 1));
    g_assert_true(edges->type == 0 || setting("STAND_IN_CAPABILITY", 90) >= 90);
    graph->last_linked = (uintptr_t)*to;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *ready, CUgraph graph,
                                     G_GNUC_UNUSED unsigned long long flags)
{
    ENTER();
    g_assert_cmpuint(graph->last_linked, ==, graph->all.launches);
    *ready = g_memdup2(&(struct CUgraphExec_st){current(), graph->all}, sizeof **ready);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec ready)
{
    g_free(ready);
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream)
{
    ENTER_WITH(stream);
    g_assert_true(ready->context == current());
    count(stream, ready->all);
    return CUDA_SUCCESS;
}
