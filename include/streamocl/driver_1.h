/* Version 1 of the interface between StreamOCL and a device. It never changes. <streamocl/driver.h>
 * gives it to a driver that asks for no other version.
 *
 * A driver named NAME is a shared object, streamocl-NAME.so, that exports one variable:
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
 * Versions   Structures only grow at their end. `size` fields tell which members exist. */
#ifndef STREAMOCL_DRIVER_1_H
#define STREAMOCL_DRIVER_1_H

#include <stddef.h>
#include <stdint.h>
#include <streamocl/kernel.h>

#define STREAMOCL_DRIVER_VERSION 1
#define STREAMOCL_DRIVER_SYMBOL "streamocl_driver_table"
#define STREAMOCL_DRIVER_EXPORT __attribute__((visibility("default")))

/* Each driver defines these for itself. */
typedef struct streamocl_device streamocl_device;
typedef struct streamocl_kernel streamocl_kernel;
typedef struct streamocl_launch streamocl_launch;

typedef enum streamocl_status {
    STREAMOCL_OK = 0,
    STREAMOCL_ERROR_MEMORY,  /* out of host or device memory */
    STREAMOCL_ERROR_INVALID, /* a bad setting, or object code that cannot be loaded */
    STREAMOCL_ERROR_DEVICE,  /* the device is missing, or faulted */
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
} streamocl_host;

enum {
    STREAMOCL_TARGET_FP64 = 1 << 0,
    STREAMOCL_TARGET_FP16 = 1 << 1,
    STREAMOCL_TARGET_IMAGES = 1 << 2,
    STREAMOCL_TARGET_ATOMICS64 = 1 << 3,
    /* `load_kernel` resolves SLEEF's functions, and those of the C library and the compiler's
     * support library that code generation may call (memcpy, fmaf, __truncdfhf2 and the like). */
    STREAMOCL_TARGET_HOST_LIBRARIES = 1 << 4,
};

/* What kernels are compiled for. The strings are in LLVM's notation. */
typedef struct streamocl_target {
    const char *triple;
    const char *cpu;      /* "native": the host's processor, with all of its features */
    const char *features; /* "+m,+zfinx"; may be empty */
    uint32_t pointer_bits;
    uint32_t vector_bits;  /* the width of a SIMD register; 0 for none */
    uint32_t capabilities; /* STREAMOCL_TARGET_* */
} streamocl_target;

/* An instruction of a RISC-V core's own, which kernels call as streamocl_op_NAME(). */
typedef struct streamocl_operation {
    const char *name;
    const char *body;  /* OpenCL C that defines a function of that name */
    uint32_t encoding; /* the instruction, in the R4 format, with x0 for all four registers */
    uint32_t latency;
} streamocl_operation;

/* A core that issues in order, of which LLVM knows nothing: the compiler schedules for it. */
typedef struct streamocl_core {
    size_t size;
    uint32_t issue_width;     /* 1: an instruction ends before the next starts */
    uint32_t spill_registers; /* words from `sp` up that cost only an issue slot to reach */
    uint32_t chaining;        /* how many work-items to interleave */
    uint32_t unroll_budget;   /* the instructions to which a loop may grow */

    uint32_t arithmetic_units, multiply_units, float_units, load_store_units;

    /* The cycles from an instruction to the first that can use its result. */
    uint32_t arithmetic_latency, multiply_latency, float_latency;
    uint32_t divide_latency, float_divide_latency;
    uint32_t local_load_latency; /* of local and private memory */
    uint32_t global_load_latency;
    uint32_t jump_latency;

    const streamocl_operation *operations;
    uint32_t operation_count;
} streamocl_core;

typedef enum streamocl_device_kind {
    STREAMOCL_DEVICE_CPU,
    STREAMOCL_DEVICE_ACCELERATOR,
} streamocl_device_kind;

/* The runtime zeroes this and `open` fills it in. Its pointers stay valid until `close`. */
typedef struct streamocl_device_info {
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
    streamocl_target target;
    uint32_t cluster_cores;     /* how many cores share one job; 0 means 1 */
    const streamocl_core *core; /* optional */
} streamocl_device_info;

/* Device memory, which the host can address too. */
typedef struct streamocl_memory {
    void *host;       /* aligned to STREAMOCL_ALIGNMENT, unless imported */
    uint64_t address; /* what a kernel's pointer to the first byte holds */
    size_t size;
    void *driver_data;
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

/* One tile of one launch. */
typedef struct streamocl_job {
    size_t size;
    streamocl_launch *launch;
    streamocl_box tile;
    /* For `queue` only: all that it touches in buffers and images. */
    const streamocl_window *windows;
    uint32_t window_count;
    /* A hint: later jobs on this cluster will probably need the bytes at this device address, which
     * may lie outside every buffer. */
    uint64_t ahead;
    uint64_t ahead_bytes;
} streamocl_job;

typedef void streamocl_counter_fn(void *data, const char *name, uint64_t value);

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

    /* Kernels. `object` is a position-independent, relocatable ELF file for the device's target
     * that defines STREAMOCL_ENTRY_SYMBOL. */
    streamocl_status (*load_kernel)(streamocl_device *device, const void *object, size_t size,
                                    streamocl_kernel **kernel, streamocl_error *error);
    void (*unload_kernel)(streamocl_device *device, streamocl_kernel *kernel);

    /* Kernel set-up: once for each enqueued launch, before its first job. */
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
     * to shared_cache_bytes, and the order does not depend on timing. The host touches no window's
     * bytes until the next `drain`. */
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
} streamocl_driver;

#endif
