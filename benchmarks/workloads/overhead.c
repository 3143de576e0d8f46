/* The runtime's own costs. Every step adds one to a few counters, which takes next to no time. */
#include "workload.h"

#include <string.h>

static void prepare(problem *p)
{
    add_arrays(p, 1, WORDS, p->size);
}

static void compute(problem *p)
{
    for (int i = 0; i < p->size; i++)
        p->arrays[0].words[i] += p->steps;
}

static void increment(problem *p, cl_mem counters)
{
    host_launch(p->cl, "increment", LINE(p->size, 0), BUFFER(counters));
}

/* Launches with no wait between them. */
static void enqueues_enqueue(problem *p)
{
    for (int step = 0; step < p->steps; step++)
        increment(p, p->arrays[0].buffer);
}

/* Of cl_khr_command_buffer. Its versions agree on these, but the headers differ in their names. */
typedef struct {
    void *(*create)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
    cl_int (*launch)(void *, cl_command_queue, const cl_ulong *, cl_kernel, cl_uint, const size_t *,
                     const size_t *, const size_t *, cl_uint, const cl_uint *, cl_uint *, void **);
    cl_int (*finalise)(void *);
    cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *);
    cl_int (*release)(void *);
} recorder;

static gboolean find_recorder(cl_device_id device, recorder *found)
{
    static const char *const names[] = {
        "clCreateCommandBufferKHR",  "clCommandNDRangeKernelKHR", "clFinalizeCommandBufferKHR",
        "clEnqueueCommandBufferKHR", "clReleaseCommandBufferKHR",
    };
    cl_platform_id platform = NULL;
    host_check(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                               (void *)&platform, NULL));
    void *functions[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        functions[i] = clGetExtensionFunctionAddressForPlatform(platform, names[i]);
    memcpy(found, (const void *)functions, sizeof *found);
    return found->create != NULL;
}

/* The same launches, as replays of a command buffer that holds a hundred. Recording it is timed
 * too. On a runtime that has none, they are enqueued. */
static void replays_enqueue(problem *p)
{
    enum { RECORDED = 100 };
    recorder calls;
    int left = p->steps;
    if (find_recorder(p->cl->device, &calls)) {
        cl_int status = CL_SUCCESS;
        void *commands = calls.create(1, &p->cl->queue, NULL, &status);
        host_check(status);
        cl_kernel kernel = clCreateKernel(p->cl->program, "increment", &status);
        host_check(status);
        host_check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&p->arrays[0].buffer));
        for (int i = 0; i < RECORDED; i++)
            host_check(calls.launch(commands, NULL, NULL, kernel, 1, NULL, &(size_t){p->size}, NULL,
                                    0, NULL, NULL, NULL));
        host_check(calls.finalise(commands));
        for (; left >= RECORDED; left -= RECORDED)
            host_check(calls.enqueue(0, NULL, commands, 0, NULL, NULL));
        host_check(calls.release(commands));
        host_check(clReleaseKernel(kernel));
    }
    for (; left > 0; left--)
        increment(p, p->arrays[0].buffer);
}

/* A blocking read after each launch. */
static void waits_enqueue(problem *p)
{
    for (int step = 0; step < p->steps; step++) {
        cl_uint first = 0;
        increment(p, p->arrays[0].buffer);
        host_read(p->cl, p->arrays[0].buffer, 0, sizeof first, &first);
        if (first != p->arrays[0].words[0] + step + 1)
            host_fail("wrong result: the read after launch %d did not see it", step);
    }
}

static void copy(const problem *p, cl_mem from, cl_mem to)
{
    cl_event event = NULL;
    host_check(clEnqueueCopyBuffer(p->cl->queue, from, to, 0, 0, p->size * sizeof(cl_uint), 0, NULL,
                                   &event));
    host_check(clReleaseEvent(event));
}

/* A new buffer, kernel object and events for each launch, as array libraries have. */
static void objects_enqueue(problem *p)
{
    for (int step = 0; step < p->steps; step++) {
        cl_mem temporary = host_buffer(p->cl, p->size * sizeof(cl_uint), NULL);
        copy(p, p->arrays[0].buffer, temporary);
        increment(p, temporary);
        copy(p, temporary, p->arrays[0].buffer);
        host_check(clReleaseMemObject(temporary));
        g_hash_table_remove_all(p->cl->kernels);
    }
}

/* Builds and runs a program that no cache has seen. */
static void builds_enqueue(problem *p)
{
    for (int step = 0; step < p->steps; step++) {
        g_autofree char *unique =
            g_strdup_printf("constant uint unique_%u_%u = 0;", g_random_int(), g_random_int());
        host_rebuild(p->cl, unique);
        increment(p, p->arrays[0].buffer);
    }
}

const workload overhead_workloads[] = {
    {"enqueues", 64, 20000, 64, prepare, enqueues_enqueue, compute},
    {"replays", 64, 20000, 64, prepare, replays_enqueue, compute},
    {"waits", 64, 3000, 64, prepare, waits_enqueue, compute},
    {"objects", 1024, 3000, 1024, prepare, objects_enqueue, compute},
    {"builds", 64, 1, 64, prepare, builds_enqueue, compute},
    {0},
};
