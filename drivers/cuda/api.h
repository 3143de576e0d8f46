/* What this driver uses of the CUDA driver API. It is declared here and found at run time, so that
 * building needs no toolkit. Names and numbers are NVIDIA's. */
#pragma once

#include <streamocl/driver.h>

typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUevent_st *CUevent;
typedef struct CUfunc_st *CUfunction;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUmod_st *CUmodule;
typedef struct CUstream_st *CUstream;

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_INVALID_VALUE = 1,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_DEINITIALIZED = 4,
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_INVALID_IMAGE = 200,
    CUDA_ERROR_INVALID_PTX = 218,
    CUDA_ERROR_NOT_FOUND = 500,
    CUDA_ERROR_NOT_READY = 600,
    CUDA_ERROR_ILLEGAL_ADDRESS = 700,

    CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,

    CU_EVENT_DISABLE_TIMING = 2,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1,
    CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_MEMORYTYPE_UNIFIED = 4,
    CU_STREAM_NON_BLOCKING = 1,
};

typedef struct {
    int id;
    union {
        int flag;
        uint64_t room[8];
    } value;
} CUlaunchAttribute;

/* NVIDIA's structures have the members of this and of a cuda_side in their places, with the same
 * layout. */
typedef struct {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    unsigned padding;
} cuda_shape;

typedef struct {
    CUfunction function;
    cuda_shape shape;
    void **parameters;
    void *unused[3];
} CUDA_KERNEL_NODE_PARAMS;

typedef struct {
    cuda_shape shape;
    CUstream stream;
    CUlaunchAttribute *attributes;
    unsigned attribute_count;
} CUlaunchConfig;

typedef struct {
    struct cuda_side {
        size_t x;
        size_t y;
        int type; /* CU_MEMORYTYPE_* */
        void *host;
        CUdeviceptr address;
        void *array;
        size_t pitch;
    } source, target;
    size_t width;
    size_t rows;
} CUDA_MEMCPY2D;

typedef struct {
    unsigned char from_port, to_port, type, reserved[5];
} CUgraphEdgeData;

/* X(name, the suffix of its symbol, parameters) */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuDriverGetVersion, , (int *version))                                                        \
    X(cuGetErrorString, , (CUresult result, const char **text))                                    \
    X(cuInit, , (unsigned flags))                                                                  \
    X(cuDeviceGetCount, , (int *count))                                                            \
    X(cuDeviceGet, , (CUdevice * device, int index))                                               \
    X(cuDeviceGetName, , (char *name, int room, CUdevice device))                                  \
    X(cuDeviceGetAttribute, , (int *value, int attribute, CUdevice device))                        \
    X(cuDeviceTotalMem, _v2, (size_t *bytes, CUdevice device))                                     \
    X(cuDevicePrimaryCtxRetain, , (CUcontext * context, CUdevice device))                          \
    X(cuDevicePrimaryCtxRelease, _v2, (CUdevice device))                                           \
    X(cuCtxPushCurrent, _v2, (CUcontext context))                                                  \
    X(cuCtxPopCurrent, _v2, (CUcontext * context))                                                 \
    X(cuStreamCreate, , (CUstream * stream, unsigned flags))                                       \
    X(cuStreamDestroy, _v2, (CUstream stream))                                                     \
    X(cuStreamSynchronize, , (CUstream stream))                                                    \
    X(cuStreamWaitEvent, , (CUstream stream, CUevent event, unsigned flags))                       \
    X(cuEventCreate, , (CUevent * event, unsigned flags))                                          \
    X(cuEventDestroy, _v2, (CUevent event))                                                        \
    X(cuEventRecord, , (CUevent event, CUstream stream))                                           \
    X(cuEventQuery, , (CUevent event))                                                             \
    X(cuEventSynchronize, , (CUevent event))                                                       \
    X(cuEventElapsedTime, , (float *ms, CUevent start, CUevent end))                               \
    X(cuMemAlloc, _v2, (CUdeviceptr * address, size_t bytes))                                      \
    X(cuMemFree, _v2, (CUdeviceptr address))                                                       \
    X(cuMemHostAlloc, , (void **host, size_t bytes, unsigned flags))                               \
    X(cuMemFreeHost, , (void *host))                                                               \
    X(cuMemcpyAsync, , (CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream))    \
    X(cuMemcpy2DAsync, _v2, (const CUDA_MEMCPY2D *copy, CUstream stream))                          \
    X(cuMemsetD8Async, , (CUdeviceptr target, unsigned char value, size_t count, CUstream stream)) \
    X(cuMemsetD32Async, , (CUdeviceptr target, unsigned value, size_t count, CUstream stream))     \
    X(cuModuleLoadDataEx, ,                                                                        \
      (CUmodule * module, const void *image, unsigned count, int *options, void **values))         \
    X(cuModuleUnload, , (CUmodule module))                                                         \
    X(cuModuleGetFunction, , (CUfunction * function, CUmodule module, const char *name))           \
    X(cuGraphCreate, , (CUgraph * graph, unsigned flags))                                          \
    X(cuGraphDestroy, , (CUgraph graph))                                                           \
    X(cuGraphAddKernelNode, _v2,                                                                   \
      (CUgraphNode * node, CUgraph graph, const CUgraphNode *before, size_t count,                 \
       const CUDA_KERNEL_NODE_PARAMS *launch))                                                     \
    X(cuGraphAddDependencies, _v2,                                                                 \
      (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,                              \
       const CUgraphEdgeData *edges, size_t count))                                                \
    X(cuGraphInstantiateWithFlags, ,                                                               \
      (CUgraphExec * ready, CUgraph graph, unsigned long long flags))                              \
    X(cuGraphExecDestroy, , (CUgraphExec ready))                                                   \
    X(cuGraphLaunch, , (CUgraphExec ready, CUstream stream))                                       \
    X(cuFuncSetAttribute, , (CUfunction function, int attribute, int value))                       \
    X(cuLaunchKernelEx, ,                                                                          \
      (const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra))

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CUDA_MEMBER(name, suffix, parameters) CUresult(*name) parameters;
    CUDA_FUNCTIONS(CUDA_MEMBER)
#undef CUDA_MEMBER
} cuda_api;

/* Finds and initialises NVIDIA's library, which then stays loaded. */
streamocl_status cuda_api_load(cuda_api *api, streamocl_error *error);

__attribute__((format(printf, 3, 4))) streamocl_status cuda_fail(streamocl_error *error,
                                                                 streamocl_status status,
                                                                 const char *format, ...);

/* The status for a result. A failure's message starts "cannot " and goes on with `action`. */
streamocl_status cuda_check(const cuda_api *api, CUresult result, const char *action,
                            streamocl_error *error);

/* Returns from a function with the result of a call that fails. */
#define CUDA_TRY(call)                                                                             \
    do {                                                                                           \
        CUresult failure = (call);                                                                 \
        if (failure != CUDA_SUCCESS)                                                               \
            return failure;                                                                        \
    } while (0)
