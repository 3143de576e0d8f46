/* What ends every file that `streamocl offload` writes, from the first empty line on. */
#include "prologue.h"
#define STREAMOCL_BINARY ""

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STREAMOCL_MOST_ARRAYS = 32,
    STREAMOCL_MOST_BUFFERS = 64,
    STREAMOCL_PART = 1 << 15, /* bytes that are read at a time, to look for a change */
    STREAMOCL_WORD = 8, /* so few bytes may be a variable, which the host uses without a fetch */
};

/* Addresses of the host, from `begin` up to `end`. */
struct streamocl_range {
    uintptr_t begin, end;
};

struct streamocl_buffer {
    cl_mem memory;
    struct streamocl_range held, written;
};

static pthread_mutex_t streamocl_mutex = PTHREAD_MUTEX_INITIALIZER;
static cl_context streamocl_context;
static cl_command_queue streamocl_queue;
static cl_program streamocl_program;
static cl_mem_flags streamocl_placement; /* a CPU works in the host's own memory */
static const char *streamocl_absence;    /* why the runtime can no longer be used */

/* They never overlap. */
static __thread struct streamocl_buffer streamocl_buffers[STREAMOCL_MOST_BUFFERS];
static __thread int streamocl_buffer_count;

static void streamocl_check(cl_int status, const char *action, const char *object)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "offloaded loops: cannot %s%s: OpenCL error %d\n", action, object, (int)status);
    exit(EXIT_FAILURE);
}

#ifdef STREAMOCL_BINARY
static cl_program streamocl_load(cl_device_id device)
{
    FILE *file = fopen(STREAMOCL_BINARY, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    size_t size = (size_t)length;
    unsigned char *bytes = length < 0 ? NULL : malloc(size + 1);
    if (!bytes || fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, size, file) != size) {
        perror("offloaded loops: cannot read " STREAMOCL_BINARY);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    cl_int status = CL_SUCCESS;
    const unsigned char *binary = bytes;
    cl_program program =
        clCreateProgramWithBinary(streamocl_context, 1, &device, &size, &binary, NULL, &status);
    streamocl_check(status, "load ", STREAMOCL_BINARY);
    free(bytes);
    return program;
}
#else
static cl_program streamocl_load(cl_device_id device)
{
    (void)device;
    cl_int status = CL_SUCCESS;
    const char *source = STREAMOCL_SOURCE;
    cl_program program = clCreateProgramWithSource(streamocl_context, 1, &source, NULL, &status);
    streamocl_check(status, "create the program", "");
    return program;
}
#endif

static void streamocl_note_fork(void)
{
    streamocl_absence = "the process was forked from one that uses OpenCL";
    pthread_mutex_init(&streamocl_mutex, NULL); /* another thread may have held it */
}

static void streamocl_note_exit(void)
{
    streamocl_absence = "the program is ending, and the runtime may have ended";
}

/* Takes the first device of the first platform that has one. */
static void streamocl_start(void)
{
    pthread_atfork(NULL, NULL, streamocl_note_fork);
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    cl_int status = clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    streamocl_check(status, "find a device", "");

    cl_device_type type = 0;
    cl_device_fp_config floats = 0;
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
    streamocl_placement = type & CL_DEVICE_TYPE_CPU ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
    streamocl_context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    streamocl_check(status, "create a context", "");
    streamocl_queue = clCreateCommandQueue(streamocl_context, device, 0, &status);
    streamocl_check(status, "create a queue", "");

    streamocl_program = streamocl_load(device);
    const char *options = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                              ? "-w -cl-fp32-correctly-rounded-divide-sqrt"
                              : "-w";
    status = clBuildProgram(streamocl_program, 1, &device, options, NULL, NULL);
    static char report[1 << 16];
    if (status != CL_SUCCESS &&
        clGetProgramBuildInfo(streamocl_program, device, CL_PROGRAM_BUILD_LOG, sizeof report,
                              report, NULL) == CL_SUCCESS)
        fputs(report, stderr);
    streamocl_check(status, "build the kernels", "");
    atexit(streamocl_note_exit); /* it runs before the runtime's own */
}

static int streamocl_overlap(struct streamocl_range a, struct streamocl_range b)
{
    return a.begin < b.end && b.begin < a.end;
}

static struct streamocl_range streamocl_hull(struct streamocl_range a, struct streamocl_range b)
{
    if (a.begin == a.end)
        return b;
    return (struct streamocl_range){a.begin < b.begin ? a.begin : b.begin,
                                    a.end > b.end ? a.end : b.end};
}

static void streamocl_read(const struct streamocl_buffer *buffer, uintptr_t from, size_t size,
                           void *to)
{
    streamocl_check(clEnqueueReadBuffer(streamocl_queue, buffer->memory, CL_TRUE,
                                        from - buffer->held.begin, size, to, 0, NULL, NULL),
                    "read the results", "");
}

static void streamocl_bring_back(int which)
{
    struct streamocl_buffer *buffer = &streamocl_buffers[which];
    struct streamocl_range rest = buffer->written;
    streamocl_check(clFinish(streamocl_queue), "run the kernels", "");

    /* Conditions may have skipped every store, so the memory may be read-only until one shows. */
    int is_writable = streamocl_placement == CL_MEM_USE_HOST_PTR;
    while (!is_writable && rest.begin < rest.end) {
        char part[STREAMOCL_PART];
        const size_t size = (size_t)streamocl_min(STREAMOCL_PART, (long)(rest.end - rest.begin));
        streamocl_read(buffer, rest.begin, size, part);
        is_writable = memcmp((void *)rest.begin, part, size) != 0;
        if (is_writable)
            memcpy((void *)rest.begin, part, size);
        rest.begin += size;
    }
    if (rest.begin < rest.end)
        streamocl_read(buffer, rest.begin, rest.end - rest.begin, (void *)rest.begin);
    clReleaseMemObject(buffer->memory);
    *buffer = streamocl_buffers[--streamocl_buffer_count];
}

static void streamocl_fetch(void)
{
    int saved = errno;
    while (streamocl_buffer_count > 0)
        streamocl_bring_back(0);
    errno = saved;
}

static struct streamocl_buffer *streamocl_find(struct streamocl_range range)
{
    for (int i = 0; i < streamocl_buffer_count; i++)
        if (streamocl_buffers[i].held.begin <= range.begin &&
            range.end <= streamocl_buffers[i].held.end)
            return &streamocl_buffers[i];
    return NULL;
}

static cl_mem streamocl_create(struct streamocl_range range, cl_mem_flags flags)
{
    return clCreateBuffer(streamocl_context, flags, range.end - range.begin, (void *)range.begin,
                          NULL);
}

/* Makes one buffer hold the range, in place of those that hold a part of it. */
static int streamocl_hold(struct streamocl_range range)
{
    if (streamocl_find(range))
        return 1;
    for (int i = streamocl_buffer_count - 1; i >= 0; i--)
        if (streamocl_overlap(streamocl_buffers[i].held, range)) {
            range = streamocl_hull(streamocl_buffers[i].held, range);
            streamocl_bring_back(i);
        }
    if (range.end - range.begin <= STREAMOCL_WORD)
        return 1;
    cl_mem memory = streamocl_create(range, streamocl_placement);
    if (memory)
        streamocl_buffers[streamocl_buffer_count++] =
            (struct streamocl_buffer){memory, range, {0, 0}};
    return memory != NULL;
}

/* The address of element 0, or 0 unless the rows follow one another. */
static uintptr_t streamocl_origin(const struct streamocl_array *array)
{
    if (!(array->flags & STREAMOCL_ROWS))
        return (uintptr_t)array->pointer;
    const struct streamocl_section rows = array->stated[0];
    const long pitch = array->stated[1].extent * array->element_size;
    uintptr_t origin = 0;
    for (long row = rows.start; row < rows.start + rows.length; row++) {
        uintptr_t address = 0;
        memcpy(&address, (void *const *)array->pointer + row, sizeof address);
        if (row > rows.start && address != origin + (uintptr_t)(row * pitch))
            return 0;
        origin = address - (uintptr_t)(row * pitch);
    }
    return origin;
}

/* Finds the bytes that the nest needs of an array. Returns NULL, or why that fails. */
static const char *streamocl_measure(const struct streamocl_array *array, uintptr_t origin,
                                     struct streamocl_range *range)
{
    long first = 0, last = 0, span = 0;
    int is_ordered = 1; /* greater subscripts mean a greater address, as the analysis assumed */
    int is_box = 1;
    for (int i = array->subscript_count - 1; i >= 0; i--) {
        const struct streamocl_subscript *subscript = &array->subscripts[i];
        if (subscript->least != subscript->greatest) {
            is_ordered &= subscript->stride > span;
            is_box &= subscript->stride >= 0 && subscript->first == subscript->least &&
                      subscript->last == subscript->greatest;
        }
        span += subscript->stride * (subscript->greatest - subscript->least);
        first += subscript->stride * subscript->first;
        last += subscript->stride * subscript->last;
    }
    if (!is_ordered && (array->flags & STREAMOCL_WRITTEN))
        return "the rows of an array that it writes may overlap";
    if (!(array->flags & (STREAMOCL_EXACT | STREAMOCL_DECLARED)) || !(is_ordered || is_box)) {
        if (!array->stated)
            return "the range of an array is not known without a data clause";
        first = last = 0;
        for (int i = 0; i < array->stated_rank; i++) {
            const struct streamocl_section *section = &array->stated[i];
            if (section->length <= 0)
                return "a range in its data clause is empty";
            first = first * section->extent + section->start;
            last = last * section->extent + section->start + section->length - 1;
        }
    }
    if ((array->flags & STREAMOCL_DECLARED) &&
        (first < 0 || last >= array->declared_size / array->element_size))
        return "it may go beyond the length that an array is declared with";
    if (!origin)
        return "an array is null, or its rows do not follow one another";
    range->begin = origin + (uintptr_t)(first * array->element_size);
    range->end = origin + (uintptr_t)((last + 1) * array->element_size);
    if ((array->flags & STREAMOCL_WRITTEN) && range->end - range->begin <= STREAMOCL_WORD)
        return "it writes only a few bytes of an array";
    return NULL;
}

/* Puts the arrays on the device. Returns NULL, or why the host must run the nest. */
static const char *streamocl_send(const struct streamocl_array *arrays, int count,
                                  uintptr_t *origins, struct streamocl_range *ranges)
{
    if (streamocl_absence)
        return streamocl_absence;
    for (int i = 0; i < count; i++) {
        if (arrays[i].is_unused)
            continue;
        origins[i] = streamocl_origin(&arrays[i]);
        const char *obstacle = streamocl_measure(&arrays[i], origins[i], &ranges[i]);
        if (obstacle)
            return obstacle;
        for (int j = 0; j < i; j++)
            if (((arrays[i].flags | arrays[j].flags) & STREAMOCL_WRITTEN) &&
                streamocl_overlap(ranges[i], ranges[j]))
                return "its arrays overlap";
    }
    if (!streamocl_queue)
        streamocl_start();
    if (streamocl_buffer_count + count > STREAMOCL_MOST_BUFFERS)
        streamocl_fetch();
    for (int i = 0; i < count; i++)
        if (!arrays[i].is_unused && !streamocl_hold(ranges[i]))
            return "the device has no room for an array";
    for (int i = 0; i < count; i++) {
        const struct streamocl_buffer *buffer = streamocl_find(ranges[i]);
        if (buffer &&
            (ranges[i].begin - buffer->held.begin) % (uintptr_t)arrays[i].element_size != 0)
            return "arrays of different types share memory";
    }
    return NULL;
}

static void streamocl_enqueue(struct streamocl_kernel *kernel, const struct streamocl_array *arrays,
                              const uintptr_t *origins, const struct streamocl_range *ranges,
                              const struct streamocl_value *values, const long *counts)
{
    cl_int status = CL_SUCCESS;
    if (!kernel->handle)
        kernel->handle = clCreateKernel(streamocl_program, kernel->name, &status);
    streamocl_check(status, "find the kernel ", kernel->name);

    cl_mem words[STREAMOCL_MOST_ARRAYS] = {0}; /* copies for this launch alone */
    cl_uint argument = 0;
    for (int i = 0; i < kernel->array_count; i++) {
        struct streamocl_buffer *buffer = streamocl_find(ranges[i]);
        if (buffer && (arrays[i].flags & STREAMOCL_WRITTEN))
            buffer->written = streamocl_hull(buffer->written, ranges[i]);
        if (!buffer && !arrays[i].is_unused) {
            words[i] = streamocl_create(ranges[i], CL_MEM_COPY_HOST_PTR);
            streamocl_check(words[i] ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "create a buffer for ",
                            kernel->name);
        }
        const cl_long offset = (cl_long)(origins[i] - (buffer ? buffer->held : ranges[i]).begin) /
                               arrays[i].element_size;
        status = clSetKernelArg(kernel->handle, argument++, sizeof(cl_mem),
                                buffer ? &buffer->memory : &words[i]);
        streamocl_check(status, "pass an array to ", kernel->name);
        status = clSetKernelArg(kernel->handle, argument++, sizeof offset, &offset);
        streamocl_check(status, "pass an offset to ", kernel->name);
    }
    for (; values->pointer; values++)
        streamocl_check(clSetKernelArg(kernel->handle, argument++, values->size, values->pointer),
                        "pass a value to ", kernel->name);

    /* The innermost loop is dimension 0, and the outer ones share dimension 2. */
    size_t sizes[3] = {1, 1, 1};
    for (int i = 0; i < kernel->loop_count; i++)
        sizes[streamocl_min(i, 2)] *= (size_t)counts[kernel->loop_count - 1 - i];
    status = clEnqueueNDRangeKernel(streamocl_queue, kernel->handle,
                                    (cl_uint)streamocl_min(kernel->loop_count, 3), NULL, sizes,
                                    NULL, 0, NULL, NULL);
    streamocl_check(status, "launch ", kernel->name);
    for (int i = 0; i < kernel->array_count; i++)
        if (words[i])
            clReleaseMemObject(words[i]);
}

static int streamocl_launch(struct streamocl_kernel *kernel, const struct streamocl_array *arrays,
                            const struct streamocl_value *values, const long *counts)
{
    int saved = errno;
    uintptr_t origins[STREAMOCL_MOST_ARRAYS] = {0};
    struct streamocl_range ranges[STREAMOCL_MOST_ARRAYS] = {{0, 0}};
    pthread_mutex_lock(&streamocl_mutex);
    const char *obstacle = streamocl_send(arrays, kernel->array_count, origins, ranges);
    if (!obstacle)
        streamocl_enqueue(kernel, arrays, origins, ranges, values, counts);
    pthread_mutex_unlock(&streamocl_mutex);

    const char *level = obstacle ? getenv("STREAMOCL_LOG") : NULL;
    if (level && (strcmp(level, "info") == 0 || strcmp(level, "debug") == 0))
        fprintf(stderr, "offloaded loops: the host runs %s, because %s\n", kernel->name, obstacle);
    errno = saved;
    return !obstacle;
}
