/* The declarations of release 0.1. Never edit: drivers built against them must keep working. */
#ifndef STREAMOCL_DRIVER_H
#define STREAMOCL_DRIVER_H
#include <stddef.h>
#include <stdint.h>
#include <streamocl/kernel.h>
#define STREAMOCL_DRIVER_VERSION 1
#define STREAMOCL_DRIVER_SYMBOL "streamocl_driver_table"
#define STREAMOCL_DRIVER_EXPORT __attribute__((visibility("default")))
typedef struct streamocl_device streamocl_device;
typedef struct streamocl_kernel streamocl_kernel;
typedef struct streamocl_launch streamocl_launch;
typedef enum streamocl_status {
    STREAMOCL_OK = 0,
    STREAMOCL_ERROR_MEMORY,
    STREAMOCL_ERROR_INVALID,
    STREAMOCL_ERROR_DEVICE,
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
typedef struct streamocl_host {
    size_t size;
    void (*log)(streamocl_log_level level, const char *message);
    const char *(*setting)(const char *driver, const char *key);
} streamocl_host;
enum {
    STREAMOCL_TARGET_FP64 = 1 << 0,
    STREAMOCL_TARGET_FP16 = 1 << 1,
    STREAMOCL_TARGET_IMAGES = 1 << 2,
    STREAMOCL_TARGET_ATOMICS64 = 1 << 3,
    STREAMOCL_TARGET_HOST_LIBRARIES = 1 << 4,
};
typedef struct streamocl_target {
    const char *triple;
    const char *cpu;
    const char *features;
    uint32_t pointer_bits;
    uint32_t vector_bits;
    uint32_t capabilities;
} streamocl_target;
typedef struct streamocl_operation {
    const char *name;
    const char *body;
    uint32_t encoding;
    uint32_t latency;
} streamocl_operation;
typedef struct streamocl_core {
    size_t size;
    uint32_t issue_width;
    uint32_t spill_registers;
    uint32_t chaining;
    uint32_t unroll_budget;
    uint32_t arithmetic_units, multiply_units, float_units, load_store_units;
    uint32_t arithmetic_latency, multiply_latency, float_latency;
    uint32_t divide_latency, float_divide_latency;
    uint32_t local_load_latency;
    uint32_t global_load_latency;
    uint32_t jump_latency;
    const streamocl_operation *operations;
    uint32_t operation_count;
} streamocl_core;
typedef enum streamocl_device_kind {
    STREAMOCL_DEVICE_CPU,
    STREAMOCL_DEVICE_ACCELERATOR,
} streamocl_device_kind;
typedef struct streamocl_device_info {
    const char *description;
    const char *vendor;
    uint32_t vendor_id;
    streamocl_device_kind kind;
    uint32_t clusters;
    uint32_t clock_mhz;
    uint32_t max_group_size;
    uint32_t cache_line_bytes;
    uint64_t memory_bytes;
    uint64_t local_memory_bytes;
    uint64_t cluster_cache_bytes;
    uint64_t shared_cache_bytes;
    streamocl_target target;
    uint32_t cluster_cores;
    const streamocl_core *core;
} streamocl_device_info;
typedef struct streamocl_memory {
    void *host;
    uint64_t address;
    size_t size;
    void *driver_data;
} streamocl_memory;
typedef struct streamocl_launch_info {
    size_t size;
    streamocl_kernel *kernel;
    const streamocl_range *range;
    const void *arguments;
    size_t argument_bytes;
    size_t scratch_bytes;
    uint32_t whole_groups;
} streamocl_launch_info;
enum {
    STREAMOCL_WINDOW_READ = 1 << 0,
    STREAMOCL_WINDOW_WRITE = 1 << 1,
    STREAMOCL_WINDOW_UNPREDICTABLE = 1 << 2,
};
typedef struct streamocl_window {
    uint64_t address;
    uint64_t width;
    uint64_t rows;
    uint64_t pitch;
    uint32_t flags;
} streamocl_window;
typedef struct streamocl_job {
    size_t size;
    streamocl_launch *launch;
    streamocl_box tile;
    const streamocl_window *windows;
    uint32_t window_count;
    uint64_t ahead;
    uint64_t ahead_bytes;
} streamocl_job;
typedef void streamocl_counter_fn(void *data, const char *name, uint64_t value);
typedef struct streamocl_driver {
    uint32_t version;
    size_t size;
    const char *name;
    streamocl_status (*open)(const streamocl_host *host, streamocl_device **device,
                             streamocl_device_info *info, streamocl_error *error);
    void (*close)(streamocl_device *device);
    streamocl_status (*allocate)(streamocl_device *device, size_t size, streamocl_memory *memory,
                                 streamocl_error *error);
    streamocl_status (*import)(streamocl_device *device, void *host, size_t size,
                               streamocl_memory *memory, streamocl_error *error);
    void (*release)(streamocl_device *device, const streamocl_memory *memory);
    streamocl_status (*load_kernel)(streamocl_device *device, const void *object, size_t size,
                                    streamocl_kernel **kernel, streamocl_error *error);
    void (*unload_kernel)(streamocl_device *device, streamocl_kernel *kernel);
    streamocl_status (*create_launch)(streamocl_device *device, const streamocl_launch_info *info,
                                      streamocl_launch **launch, streamocl_error *error);
    void (*destroy_launch)(streamocl_device *device, streamocl_launch *launch);
    streamocl_status (*run)(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                            streamocl_error *error);
    streamocl_status (*queue)(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                              streamocl_error *error);
    streamocl_status (*drain)(streamocl_device *device, streamocl_launch **culprit,
                              streamocl_error *error);
    void (*read_counters)(streamocl_device *device, streamocl_counter_fn *report, void *data);
    streamocl_status (*define_operation)(streamocl_device *device, uint32_t index,
                                         const void *object, size_t size, streamocl_error *error);
    streamocl_status (*run_several)(streamocl_device *device, uint32_t cluster,
                                    const streamocl_job *const *jobs, uint32_t count,
                                    streamocl_error *error);
} streamocl_driver;
#endif
