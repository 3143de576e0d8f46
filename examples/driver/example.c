/* A complete StreamOCL driver to start from. It needs only the installed headers and libc.
 *
 * Its device is make-believe: a thread that takes jobs from a ring, much as an accelerator's
 * command processor takes descriptors, and runs them on the host's instruction set. It keeps its
 * memory to itself, as a card does. Each section says what a real device would do instead.
 * docs/drivers.md is the guide. */
#define STREAMOCL_DRIVER_VERSION 2
#include <streamocl/driver.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAME "example"

#if defined(__aarch64__)
#define TRIPLE "aarch64-unknown-linux-gnu"
#else
#define TRIPLE "x86_64-unknown-linux-gnu"
#endif

enum { RING_SIZE = 64, KIB = 1024, MEMORY_BYTES = 1024 * KIB * KIB };

struct streamocl_kernel {
    void *library;
    streamocl_entry_fn *entry;
};

struct streamocl_launch {
    streamocl_launch_info info;
    void *scratch;
};

struct streamocl_fence {
    _Atomic uint64_t reached_ns; /* 0 until it is */
};

/* A tile of a launch, a fence, or else a transfer. */
typedef struct {
    const streamocl_launch *launch;
    streamocl_box tile;
    streamocl_fence *fence;
    streamocl_transfer transfer;
} descriptor;

struct streamocl_device {
    const char *linker;
    pthread_t processor;

    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t changed;
    descriptor ring[RING_SIZE];
    uint64_t queued;
    uint64_t finished;
    uint64_t transferred_bytes;
    bool closing;
};

__attribute__((format(printf, 3, 4))) static streamocl_status
fail(streamocl_error *error, streamocl_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

static streamocl_status out_of_memory(streamocl_error *error)
{
    return fail(error, STREAMOCL_ERROR_MEMORY, "out of memory");
}

static void *allocate_aligned(size_t size)
{
    void *memory = NULL;
    if (size > MEMORY_BYTES || posix_memalign(&memory, STREAMOCL_ALIGNMENT, size) != 0)
        return NULL;
    return memory;
}

/* ---- The device itself ---- */

static void move_bytes(const streamocl_transfer *transfer)
{
    char *target = transfer->target_host ? transfer->target_host : (char *)transfer->target_address;
    const char *source =
        transfer->source_host ? transfer->source_host : (char *)transfer->source_address;
    const uint64_t *extent = transfer->extent;
    for (uint64_t row = 0; row < extent[1] * extent[2]; row++) {
        uint64_t y = row % extent[1], z = row / extent[1];
        char *to = target + (y * transfer->target_pitch[0]) + (z * transfer->target_pitch[1]);
        if (transfer->pattern_bytes == 0)
            memmove(to, source + (y * transfer->source_pitch[0]) + (z * transfer->source_pitch[1]),
                    extent[0]);
        for (uint64_t x = 0; transfer->pattern_bytes != 0 && x < extent[0];
             x += transfer->pattern_bytes)
            memcpy(to + x, source, transfer->pattern_bytes);
    }
}

static void execute(const descriptor *next)
{
    if (next->launch) {
        const streamocl_launch_info *info = &next->launch->info;
        info->kernel->entry(info->arguments, info->range, &next->tile, next->launch->scratch);
    } else if (next->fence) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        next->fence->reached_ns = ((uint64_t)now.tv_sec * 1000000000) + (uint64_t)now.tv_nsec;
    } else {
        move_bytes(&next->transfer);
    }
}

static void *process_descriptors(void *data)
{
    streamocl_device *device = data;
    fesetenv(FE_DFL_ENV); /* a new thread inherits the application's rounding mode */

    pthread_mutex_lock(&device->lock);
    while (!device->closing) {
        if (device->finished == device->queued) {
            pthread_cond_wait(&device->changed, &device->lock);
            continue;
        }
        descriptor next = device->ring[device->finished % RING_SIZE];
        pthread_mutex_unlock(&device->lock);
        execute(&next);
        pthread_mutex_lock(&device->lock);
        device->finished++;
        pthread_cond_broadcast(&device->changed);
    }
    pthread_mutex_unlock(&device->lock);
    return NULL;
}

/* ---- Discovery: a real driver finds its hardware here, and names its instruction set ---- */

/* The application's signals are not for the driver's threads. */
static int start_processor(streamocl_device *device)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&device->processor, NULL, process_descriptors, device);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static streamocl_status open_device(const streamocl_host *host, streamocl_device **result,
                                    streamocl_device_info *info, streamocl_error *error)
{
    streamocl_device *device = malloc(sizeof *device);
    if (!device)
        return out_of_memory(error);
    const char *linker = host->setting(NAME, "linker"); /* or STREAMOCL_EXAMPLE_LINKER */
    *device = (streamocl_device){
        .linker = linker ? linker : "ld",
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int failure = start_processor(device);
    if (failure) {
        free(device);
        return fail(error, STREAMOCL_ERROR_DEVICE, "cannot start a thread: %s", strerror(failure));
    }

    static const streamocl_target target = {
        .size = sizeof target,
        .triple = TRIPLE,
        .cpu = "native",
        .features = "",
        .pointer_bits = 64,
        .capabilities =
            STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_IMAGES | STREAMOCL_TARGET_UNIFIED_ADDRESSES,
        .format = STREAMOCL_CODE_ELF,
    };
    /* Member by member, because the runtime's structure may be longer than this header's. */
    info->description = "a thread behind a ring of descriptors";
    info->vendor = "Example";
    info->kind = STREAMOCL_DEVICE_ACCELERATOR;
    info->clusters = 1;
    info->max_group_size = 256;
    info->cache_line_bytes = 64;
    info->memory_bytes = MEMORY_BYTES;
    info->local_memory_bytes = (uint64_t)32 * KIB;
    info->cluster_cache_bytes = (uint64_t)256 * KIB;
    info->shared_cache_bytes = (uint64_t)256 * KIB;
    info->target = &target;
    *result = device;
    return STREAMOCL_OK;
}

static void close_device(streamocl_device *device)
{
    pthread_mutex_lock(&device->lock);
    device->closing = true;
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
    pthread_join(device->processor, NULL);
    free(device);
}

/* ---- Memory: a real driver takes its card's, or pins the host's if that must see it ---- */

/* Its addresses are the host's, so shadowed memory is its own shadow. */
static streamocl_status allocate(streamocl_device *device, size_t size, streamocl_memory *memory,
                                 streamocl_error *error)
{
    (void)device;
    void *bytes = allocate_aligned(size);
    if (!bytes)
        return out_of_memory(error);
    memory->host = memory->flags & STREAMOCL_MEMORY_HOST_VISIBLE ? bytes : NULL;
    memory->address = (uintptr_t)bytes;
    memory->size = size;
    return STREAMOCL_OK;
}

static void release(streamocl_device *device, const streamocl_memory *memory)
{
    (void)device;
    free((void *)memory->address);
}

/* ---- Kernels: a real driver links the object at a device address, and uploads it ---- */

static bool write_file(const char *path, const void *data, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool written = write(file, data, size) == (ssize_t)size;
    return close(file) == 0 && written;
}

/* Generated code may call memcpy, fmaf and other helpers of the compiler. */
static streamocl_status link_library(const char *linker, const char *input, const char *output,
                                     streamocl_error *error)
{
    const char *command[] = {
        linker, "-shared", "-o", output, input, "-l:libm.so.6", "-l:libgcc_s.so.1", NULL,
    };
    pid_t child = 0;
    int status = posix_spawnp(&child, linker, NULL, NULL, (char **)command, environ);
    if (status != 0)
        return fail(error, STREAMOCL_ERROR_DEVICE, "cannot run %s: %s", linker, strerror(status));
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (status != 0)
        return fail(error, STREAMOCL_ERROR_INVALID, "%s rejected the object code", linker);
    return STREAMOCL_OK;
}

static streamocl_status open_library(const char *path, streamocl_kernel **result,
                                     streamocl_error *error)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fail(error, STREAMOCL_ERROR_INVALID, "%s", dlerror());
    void *entry = dlsym(library, STREAMOCL_ENTRY_SYMBOL);
    streamocl_kernel *kernel = entry ? malloc(sizeof *kernel) : NULL;
    if (!kernel) {
        dlclose(library);
        return entry ? out_of_memory(error)
                     : fail(error, STREAMOCL_ERROR_INVALID, "no entry point");
    }
    *kernel = (streamocl_kernel){library, (streamocl_entry_fn *)entry};
    *result = kernel;
    return STREAMOCL_OK;
}

static streamocl_status load_kernel(streamocl_device *device, const void *object, size_t size,
                                    streamocl_kernel **kernel, streamocl_error *error)
{
    char folder[] = P_tmpdir "/streamocl-" NAME "-XXXXXX";
    if (!mkdtemp(folder))
        return fail(error, STREAMOCL_ERROR_DEVICE, "cannot make %s: %s", folder, strerror(errno));
    char input[PATH_MAX], output[PATH_MAX];
    snprintf(input, sizeof input, "%s/kernel.o", folder);
    snprintf(output, sizeof output, "%s/kernel.so", folder);

    streamocl_status status =
        write_file(input, object, size)
            ? link_library(device->linker, input, output, error)
            : fail(error, STREAMOCL_ERROR_DEVICE, "cannot write %s: %s", input, strerror(errno));
    if (status == STREAMOCL_OK)
        status = open_library(output, kernel, error);
    unlink(input);
    unlink(output);
    rmdir(folder);
    return status;
}

static void unload_kernel(streamocl_device *device, streamocl_kernel *kernel)
{
    (void)device;
    dlclose(kernel->library);
    free(kernel);
}

/* ---- Launches: a real driver uploads the arguments and the range ---- */

static streamocl_status create_launch(streamocl_device *device, const streamocl_launch_info *info,
                                      streamocl_launch **result, streamocl_error *error)
{
    (void)device;
    streamocl_launch *launch = malloc(sizeof *launch);
    void *scratch = allocate_aligned(info->scratch_bytes + 1); /* one job runs at a time */
    if (!launch || !scratch) {
        free(launch);
        free(scratch);
        return out_of_memory(error);
    }
    *launch = (streamocl_launch){*info, scratch};
    *result = launch;
    return STREAMOCL_OK;
}

static void destroy_launch(streamocl_device *device, streamocl_launch *launch)
{
    (void)device;
    free(launch->scratch);
    free(launch);
}

/* ---- Jobs: a real driver writes descriptors, and rings a doorbell ---- */

static void push(streamocl_device *device, descriptor next)
{
    const uint64_t *extent = next.transfer.extent;
    pthread_mutex_lock(&device->lock);
    while (device->queued - device->finished == RING_SIZE)
        pthread_cond_wait(&device->changed, &device->lock);
    device->ring[device->queued++ % RING_SIZE] = next;
    device->transferred_bytes += extent[0] * extent[1] * extent[2];
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
}

static streamocl_status queue(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                              streamocl_error *error)
{
    (void)cluster, (void)error;
    push(device, job->launch ? (descriptor){.launch = job->launch, .tile = job->tile}
                             : (descriptor){.transfer = *job->transfer});
    return STREAMOCL_OK;
}

/* A time costs this device nothing, so every fence has one. */
static streamocl_status queue_fence(streamocl_device *device, uint32_t timed,
                                    streamocl_fence **fence, streamocl_error *error)
{
    (void)timed;
    *fence = calloc(1, sizeof **fence);
    if (!*fence)
        return out_of_memory(error);
    push(device, (descriptor){.fence = *fence});
    return STREAMOCL_OK;
}

static streamocl_status poll_fence(streamocl_device *device, streamocl_fence *fence,
                                   uint64_t *time_ns, streamocl_error *error)
{
    (void)device, (void)error;
    *time_ns = fence->reached_ns;
    if (*time_ns == 0)
        return STREAMOCL_PENDING;
    free(fence);
    return STREAMOCL_OK;
}

/* A real driver then reads its fault registers, and names the launch that is to blame. */
static streamocl_status drain(streamocl_device *device, streamocl_launch **culprit,
                              streamocl_error *error)
{
    (void)culprit, (void)error;
    pthread_mutex_lock(&device->lock);
    while (device->finished < device->queued)
        pthread_cond_wait(&device->changed, &device->lock);
    pthread_mutex_unlock(&device->lock);
    return STREAMOCL_OK;
}

static void read_counters(streamocl_device *device, streamocl_counter_fn *report, void *data)
{
    pthread_mutex_lock(&device->lock);
    report(data, "descriptors", device->finished);
    report(data, "transferred_bytes", device->transferred_bytes);
    pthread_mutex_unlock(&device->lock);
}

STREAMOCL_DRIVER_EXPORT const streamocl_driver streamocl_driver_table = {
    .version = STREAMOCL_DRIVER_VERSION,
    .size = sizeof(streamocl_driver),
    .name = NAME,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .load_kernel = load_kernel,
    .unload_kernel = unload_kernel,
    .create_launch = create_launch,
    .destroy_launch = destroy_launch,
    .queue = queue,
    .drain = drain,
    .read_counters = read_counters,
    .features = STREAMOCL_DRIVER_DISCRETE_MEMORY,
    .fence = queue_fence,
    .poll = poll_fence,
};
