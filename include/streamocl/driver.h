/* The interface between StreamOCL and a device.
 *
 * A driver named NAME is a shared object, streamocl-NAME.so, that exports one variable:
 *
 *     #define STREAMOCL_DRIVER_VERSION 2
 *     #include <streamocl/driver.h>
 *
 *     STREAMOCL_DRIVER_EXPORT const streamocl_driver streamocl_driver_table = {...};
 *
 * The runtime compiles kernels, finds dependences and decides the order of work. A driver only
 * describes its target, provides memory, loads object code and executes jobs.
 *
 * Threads    Any hook may be called from any thread, and at the same time as any other, except
 *            that `open` comes first, `close` last, and a cluster runs one job at a time.
 * Ownership  What a hook creates is destroyed by its partner hook, once nothing uses it. Pointer
 *            arguments are borrowed for the call unless the hook says otherwise.
 * Errors     A hook that fails returns a status other than STREAMOCL_OK, creates nothing, and
 *            says why in `error`. It never aborts.
 * Versions   Structures only grow at their end, and whoever provides one says how much of it is
 *            there. Most do so in `size`. Without the macro above, this header gives version 1. */
#if !defined(STREAMOCL_DRIVER_VERSION) || STREAMOCL_DRIVER_VERSION == 1
#include <streamocl/driver_1.h>
#elif STREAMOCL_DRIVER_VERSION != 2
#error "this StreamOCL has versions 1 and 2 of the driver interface"
#elif !defined(STREAMOCL_DRIVER_H)
#define STREAMOCL_DRIVER_H

#include <stddef.h>
#include <stdint.h>
#include <streamocl/kernel.h>

#define STREAMOCL_DRIVER_SYMBOL "streamocl_driver_table"
#define STREAMOCL_DRIVER_EXPORT __attribute__((visibility("default")))

/* Each driver defines these for itself. */
typedef struct streamocl_device streamocl_device;
typedef struct streamocl_kernel streamocl_kernel;
typedef struct streamocl_launch streamocl_launch;
typedef struct streamocl_fence streamocl_fence;

typedef enum streamocl_status {
    STREAMOCL_OK = 0,
    STREAMOCL_ERROR_MEMORY,  /* out of host or device memory */
    STREAMOCL_ERROR_INVALID, /* a bad setting, or object code that cannot be loaded */
    STREAMOCL_ERROR_DEVICE,  /* the device is missing, or faulted */
    STREAMOCL_PENDING,       /* only from `poll` */
} streamocl_status;

typedef struct streamocl_error {
    char message[256];
} streamocl_error;

typedef enum streamocl_log_level {
    STREAMOCL_LOG_ERROR = 1,
    STREAMOCL_LOG_WARNING,
    STREAMOCL_LOG_INFO,
    STREAMOCL_LOG_DEBUG,
} streamocl_log_level;

/* What the runtime offers a driver. Valid until `close`. */
typedef struct streamocl_host {
    size_t size;
    void (*log)(streamocl_log_level level, const char *message);
    /* The value of `key` in the driver's section of the settings, or NULL. Owned by the host. */
    const char *(*setting)(const char *driver, const char *key);
    uint32_t index;     /* which of the driver's devices to open, from 0 */
    size_t memory_size; /* the runtime's sizeof(streamocl_memory) */
} streamocl_host;

enum {
    STREAMOCL_TARGET_FP64 = 1 << 0,
    STREAMOCL_TARGET_FP16 = 1 << 1,
    STREAMOCL_TARGET_IMAGES = 1 << 2,
    STREAMOCL_TARGET_ATOMICS64 = 1 << 3,
    /* `load_kernel` resolves SLEEF's functions, and those of the C library and the compiler's
     * support library that code generation may call (memcpy, fmaf, __truncdfhf2 and the like). */
    STREAMOCL_TARGET_HOST_LIBRARIES = 1 << 4,
    /* Kernels reach all of the process's memory at the host's addresses, and are coherent with the
     * host's threads, atomics included. Such a device offers shared virtual memory. */
    STREAMOCL_TARGET_HOST_ADDRESSES = 1 << 5,
    /* For discrete memory: `allocate` heeds STREAMOCL_MEMORY_SHADOWED, and memory that is visible
     * to the host has the host's address on all of the driver's devices. Such a device offers
     * coarse-grained shared virtual memory. */
    STREAMOCL_TARGET_UNIFIED_ADDRESSES = 1 << 6,
};

/* What `load_kernel` is given. <streamocl/kernel.h> says how each is called. */
typedef enum streamocl_code_format {
    STREAMOCL_CODE_ELF, /* a position-independent, relocatable object file */
    STREAMOCL_CODE_PTX, /* text for an NVIDIA GPU, with no terminating zero */
} streamocl_code_format;

/* What kernels are compiled for. The strings are in LLVM's notation. */
typedef struct streamocl_target {
    size_t size;
    const char *triple;
    const char *cpu;      /* "native": the host's processor, with all of its features */
    const char *features; /* "+m,+zfinx"; may be empty */
    uint32_t pointer_bits;
    uint32_t vector_bits;  /* the width of a SIMD register; 0 for none */
    uint32_t capabilities; /* STREAMOCL_TARGET_* */
    streamocl_code_format format;
    const struct streamocl_core *core; /* optional; see <streamocl/core.h> */
} streamocl_target;

typedef enum streamocl_device_kind {
    STREAMOCL_DEVICE_CPU,
    STREAMOCL_DEVICE_ACCELERATOR,
    STREAMOCL_DEVICE_GPU,
} streamocl_device_kind;

/* `open` fills in all but `size`, from zeros. Its pointers stay valid until `close`. */
typedef struct streamocl_device_info {
    size_t size;
    const char *description; /* follows the driver's name in CL_DEVICE_NAME */
    const char *vendor;
    uint32_t vendor_id;
    streamocl_device_kind kind;
    uint32_t clusters; /* how many jobs run at once */
    uint32_t clock_mhz;
    uint32_t max_group_size;
    uint32_t cache_line_bytes;
    uint64_t memory_bytes;
    uint64_t local_memory_bytes;
    uint64_t cluster_cache_bytes; /* on-chip memory of one cluster: sizes the tiles */
    uint64_t shared_cache_bytes;  /* on-chip memory of all clusters: bounds a chain's depth */
    const streamocl_target *target;
    uint32_t cluster_cores; /* how many cores share one job; 0 means 1 */
    uint32_t device_count;  /* how many devices the driver can open; 0 means 1 */
} streamocl_device_info;

enum {
    /* The host must be able to address it, however slow that makes it for kernels. */
    STREAMOCL_MEMORY_HOST_VISIBLE = 1 << 0,
    /* It is discrete, and the host has bytes of its own at its device addresses: its *shadow*. */
    STREAMOCL_MEMORY_SHADOWED = 1 << 1,
};

/* Memory that kernels can reach. The runtime sets `flags`, and a hook fills in the rest. */
typedef struct streamocl_memory {
    void *host;       /* aligned to STREAMOCL_ALIGNMENT, unless imported; NULL if it is discrete */
    uint64_t address; /* what a kernel's pointer to the first byte holds */
    size_t size;      /* of the memory */
    void *driver_data;
    uint32_t flags; /* STREAMOCL_MEMORY_* */
} streamocl_memory;

/* The pointers stay valid until the launch is destroyed. */
typedef struct streamocl_launch_info {
    size_t size;
    streamocl_kernel *kernel;
    const streamocl_range *range;
    const void *arguments;
    size_t argument_bytes;
    size_t scratch_bytes;  /* what one call of the entry point needs */
    uint32_t whole_groups; /* if not 0, the entry point must be given whole work-groups */
    uint32_t lanes;        /* the work-items that the code runs at a time, */
    uint32_t lane_axis;    /* along this dimension */
} streamocl_launch_info;

enum {
    STREAMOCL_WINDOW_READ = 1 << 0,
    STREAMOCL_WINDOW_WRITE = 1 << 1,
    /* Few of its bytes may be touched, or some with atomics: not worth moving on chip. */
    STREAMOCL_WINDOW_UNPREDICTABLE = 1 << 2,
};

/* Memory that a job may touch: `rows` runs of `width` bytes, `pitch` apart, with pitch > width if
 * rows > 1. A job need not touch all of it, and its windows may overlap. */
typedef struct streamocl_window {
    uint64_t address; /* on the device */
    uint64_t width;
    uint64_t rows;
    uint64_t pitch;
    uint32_t flags; /* STREAMOCL_WINDOW_* */
} streamocl_window;

/* A copy or fill of extent[2] slices of extent[1] rows of extent[0] bytes; none is 0. Each side is
 * at a device address if its host pointer is NULL. At least one is, and they share no byte. */
typedef struct streamocl_transfer {
    size_t size;
    uint64_t extent[3];
    void *target_host;
    uint64_t target_address;
    uint64_t target_pitch[2]; /* of rows, then of slices */
    const void *source_host;
    uint64_t source_address;
    uint64_t source_pitch[2];
    uint32_t pattern_bytes; /* if not 0, each row repeats so many bytes from `source_host` */
} streamocl_transfer;

/* One tile of one launch, or else a transfer. */
typedef struct streamocl_job {
    size_t size;
    streamocl_launch *launch;
    streamocl_box tile;
    /* For `queue` without fences: all that it touches in buffers and images. */
    const streamocl_window *windows;
    uint32_t window_count;
    /* A hint: later jobs on this cluster will probably need the bytes at this device address, which
     * may lie outside every buffer. */
    uint64_t ahead;
    uint64_t ahead_bytes;
    /* If not NULL, the argument block for this job, in the place of the launch's. Only its pointers
     * differ, and those may lie outside every buffer. See STREAMOCL_DRIVER_JOB_ARGUMENTS. */
    const void *arguments;
    size_t window_size;                 /* the runtime's sizeof(streamocl_window) */
    const streamocl_transfer *transfer; /* only if `launch` is NULL */
    /* With fences: it is independent of the latest so many *downloads*, which are the transfers
     * that have a `target_host`, and of the latest so many other jobs. It may run beside or before
     * them. */
    uint32_t passes_downloads;
    uint32_t passes_others;
} streamocl_job;

static inline const streamocl_window *streamocl_job_window(const streamocl_job *job, uint32_t index)
{
    return (const streamocl_window *)((const char *)job->windows + (index * job->window_size));
}

/* Where one of the host's clusters lies. Clusters that share a cache or a node get neighbouring
 * parts of each launch, so those should have neighbouring numbers. */
typedef struct streamocl_cluster_info {
    size_t size;
    int32_t processor;     /* as Linux numbers them, or -1 if its jobs may run on any */
    uint32_t core;         /* these three are equal for the clusters that share one */
    uint32_t cache_domain; /* an instance of the last cache */
    uint32_t node;         /* of memory */
    uint32_t capacity;     /* its speed, in a unit that all clusters share */
} streamocl_cluster_info;

typedef void streamocl_counter_fn(void *data, const char *name, uint64_t value);

enum {
    /* `run` heeds a job's `arguments`, so dead temporaries can be kept in rolling windows. */
    STREAMOCL_DRIVER_JOB_ARGUMENTS = 1 << 0,
    /* The host cannot address the device's memory, so jobs include transfers. Needs fences. */
    STREAMOCL_DRIVER_DISCRETE_MEMORY = 1 << 1,
};

typedef struct streamocl_driver {
    uint32_t version; /* STREAMOCL_DRIVER_VERSION */
    size_t size;      /* sizeof(streamocl_driver) */
    const char *name;

    /* Discovery. */
    streamocl_status (*open)(const streamocl_host *host, streamocl_device **device,
                             streamocl_device_info *info, streamocl_error *error);
    void (*close)(streamocl_device *device);

    /* Memory. Its contents start undefined. */
    streamocl_status (*allocate)(streamocl_device *device, size_t size, streamocl_memory *memory,
                                 streamocl_error *error);
    /* Optional: lets kernels use the application's memory in place. Undone by `release`. */
    streamocl_status (*import)(streamocl_device *device, void *host, size_t size,
                               streamocl_memory *memory, streamocl_error *error);
    void (*release)(streamocl_device *device, const streamocl_memory *memory);

    /* Kernels. `object` is code in the target's format that defines STREAMOCL_ENTRY_SYMBOL. */
    streamocl_status (*load_kernel)(streamocl_device *device, const void *object, size_t size,
                                    streamocl_kernel **kernel, streamocl_error *error);
    void (*unload_kernel)(streamocl_device *device, streamocl_kernel *kernel);

    /* Kernel set-up: once for each launch, before its first job. */
    streamocl_status (*create_launch)(streamocl_device *device, const streamocl_launch_info *info,
                                      streamocl_launch **launch, streamocl_error *error);
    void (*destroy_launch)(streamocl_device *device, streamocl_launch *launch);

    /* Runs a job on a cluster, and returns when its writes are visible to the calling thread.
     * That may be one of the application's threads, whose state must be left as it was found. */
    streamocl_status (*run)(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                            streamocl_error *error);

    /* Instead of `run`, for a device that moves data ahead of its jobs. `queue` may return at once.
     * Memory must end up as if the jobs had run in the order of the calls, which never overlap; the
     * windows tell which jobs are independent, and those of one launch always are. Tiles are sized
     * to shared_cache_bytes. The host touches no byte that a job does until a later `drain` has
     * returned or a later fence has been reached, and a transfer's host memory lasts as long. */
    streamocl_status (*queue)(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                              streamocl_error *error);
    /* Returns when all queued jobs have ended and the host can see their writes. Each call reports
     * one launch that failed, in `culprit`, or leaves that NULL if all did. It is called again
     * until it succeeds or names no culprit. */
    streamocl_status (*drain)(streamocl_device *device, streamocl_launch **culprit,
                              streamocl_error *error);

    /* Optional: calls `report` for each of the device's counters, for STREAMOCL_STATS. */
    void (*read_counters)(streamocl_device *device, streamocl_counter_fn *report, void *data);

    /* Optional: for a device that simulates its operations. Called for each of them, straight after
     * `open`. `object` is as for `load_kernel`, but its entry point is the compiled body:
     * void (uint32_t words[3]), which finds the operands there and leaves the result in the first.
     */
    streamocl_status (*define_operation)(streamocl_device *device, uint32_t index,
                                         const void *object, size_t size, streamocl_error *error);

    /* Optional, beside `run`: does the same for each of the jobs in turn, at less cost for each. If
     * it fails, it has run none of them, and they are given to `run`. */
    streamocl_status (*run_several)(streamocl_device *device, uint32_t cluster,
                                    const streamocl_job *const *jobs, uint32_t count,
                                    streamocl_error *error);

    /* Optional, beside `run`. `info` starts out with no processor, and with all clusters alike. */
    void (*describe_cluster)(streamocl_device *device, uint32_t cluster,
                             streamocl_cluster_info *info);

    uint64_t features; /* STREAMOCL_DRIVER_* */

    /* Optional, beside `queue`, with whose calls it never overlaps: queues a fence. The runtime
     * then works ahead of the device, and gives every job to cluster 0, without windows. */
    streamocl_status (*fence)(streamocl_device *device, uint32_t timed, streamocl_fence **fence,
                              streamocl_error *error);
    /* Asks about the oldest fence, and never waits: STREAMOCL_PENDING until all jobs before it have
     * ended. Any other answer destroys the fence. An error fails the jobs since the one before,
     * and is given here even if `drain` has given it. A `timed` fence says when it was reached, in
     * nanoseconds of CLOCK_MONOTONIC. */
    streamocl_status (*poll)(streamocl_device *device, streamocl_fence *fence, uint64_t *time_ns,
                             streamocl_error *error);

    /* Optional, beside `queue` without fences, and just before `drain`: once the queued jobs have
     * ended, nobody will look at these bytes. The device need not store them. */
    void (*discard)(streamocl_device *device, uint64_t address, uint64_t bytes);
} streamocl_driver;

#endif
