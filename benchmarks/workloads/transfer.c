/* Data that passes through the device in chunks: each is written, worked on and read. A word of
 * each is checked as it comes back, and the buffers end up as copies of the input. */
#include "workload.h"

/* So many that a GPU takes about as long over a chunk as its two transfers do. */
static int rounds_for(const problem *p)
{
    cl_device_type type = 0;
    host_check(clGetDeviceInfo(p->cl->device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    return type & CL_DEVICE_TYPE_GPU ? 4000 : 4;
}

static cl_uint stir(cl_uint word, int rounds)
{
    for (int round = 0; round < rounds; round++)
        word = (word ^ (word >> 15)) * 0x2c1b3c6dU;
    return word;
}

/* The third holds the input. */
static void prepare(problem *p)
{
    add_arrays(p, 3, WORDS, p->size);
}

/* Two buffers take turns, each with a queue of its own if there are two. */
static void pass_chunks(problem *p, int queue_count)
{
    static cl_uint *results; /* kept, so that its pages are there */
    size_t bytes = p->size * sizeof(cl_uint);
    results = g_realloc(results, bytes * p->steps);
    int rounds = rounds_for(p);
    host on[2] = {*p->cl, *p->cl};
    if (queue_count == 2)
        on[1].queue = clCreateCommandQueue(p->cl->context, p->cl->device, 0, NULL);
    for (int step = 0; step < p->steps; step++) {
        host *cl = &on[step % 2];
        cl_mem chunk = p->arrays[step % 2].buffer;
        host_check(clEnqueueWriteBuffer(cl->queue, chunk, CL_FALSE, 0, bytes, p->arrays[2].words, 0,
                                        NULL, NULL));
        host_launch(cl, "stir", LINE(p->size, 0), BUFFER(chunk), INT(rounds + step));
        host_check(clEnqueueReadBuffer(cl->queue, chunk, CL_FALSE, 0, bytes,
                                       results + ((size_t)step * p->size), 0, NULL, NULL));
    }
    for (int q = 0; q < 2; q++) {
        host_check(clEnqueueCopyBuffer(on[q].queue, p->arrays[2].buffer, p->arrays[q].buffer, 0, 0,
                                       bytes, 0, NULL, NULL));
        host_check(clFlush(on[q].queue));
    }
    for (int q = 0; q < 2; q++)
        host_check(clFinish(on[q].queue));
    if (queue_count == 2)
        host_check(clReleaseCommandQueue(on[1].queue));
    for (int step = 0; step < p->steps; step++)
        if (results[((size_t)(step + 1) * p->size) - 1] !=
            stir(p->arrays[2].words[p->size - 1], rounds + step))
            host_fail("wrong result in chunk %d", step);
}

static void one_queue_enqueue(problem *p)
{
    pass_chunks(p, 1);
}

static void two_queues_enqueue(problem *p)
{
    pass_chunks(p, 2);
}

static void compute(problem *p)
{
    for (int i = 0; i < p->size; i++)
        p->arrays[0].words[i] = p->arrays[1].words[i] = p->arrays[2].words[i];
}

const workload transfer_workloads[] = {
    {"one_queue", 1 << 21, 16, 1 << 16, prepare, one_queue_enqueue, compute},
    {"two_queues", 1 << 21, 16, 1 << 16, prepare, two_queues_enqueue, compute},
    {0},
};
