/* Usage: steps ROUNDS STEP...
 * Takes the steps in each round, and then finishes every queue, the current one first. Buffers are
 * named by a letter, and are made when they are first used.
 *
 *     KERNEL:a:b[:n]    launches a kernel of steps.cl that reads a and writes b
 *     then              gives the next launch the last one's event to wait for
 *     finish, wait      clFinish; clWaitForEvents on the last launch
 *     time, poll        asks for that launch's profiling time; for its status, until it is complete
 *     sleep             leaves the last launch alone, until a callback tells of its end
 *     nap               sleeps for a few milliseconds
 *     read:a, write:a   blocking; `fetch` and `send` do not block
 *     map:a, fill:a, release:a
 *     host:a            makes the buffer, with CL_MEM_USE_HOST_PTR
 *     items:N           sets the size of later launches, and of buffers that are yet to be made
 *     queue:NAME        changes to the queue `first`, `second`, `unordered`, or `elsewhere`,
 *                       which is on a sub-device
 *     mode:NAME         sets the queue's mode through the extension */
#include "support/opencl.h"

#include <stdlib.h>
#include <streamocl/cl_ext.h>

enum { MOST_ITEMS = 1 << 20, LETTERS = 26 };

static struct {
    test_cl cl; /* with the current queue */
    cl_device_id devices[2];
    cl_program program;
    GHashTable *kernels;
    GHashTable *queues;
    cl_mem buffers[LETTERS];
    cl_event last;
    gboolean waits_for_last;
    size_t items;
} state = {.items = MOST_ITEMS};

static cl_int host_memory[LETTERS][MOST_ITEMS];

static cl_mem *place_of(const char *name)
{
    return &state.buffers[*name - 'a'];
}

static cl_mem make_buffer(const char *name, cl_mem_flags flags)
{
    cl_int status = CL_SUCCESS;
    if (!*place_of(name))
        *place_of(name) = clCreateBuffer(state.cl.context, flags, state.items * sizeof(cl_int),
                                         host_memory[*name - 'a'], &status);
    assert_cl(status);
    return *place_of(name);
}

static cl_mem buffer(const char *name)
{
    return make_buffer(name, CL_MEM_COPY_HOST_PTR);
}

static void launch(char **words)
{
    cl_kernel kernel = g_hash_table_lookup(state.kernels, words[0]);
    if (!kernel) {
        kernel = test_cl_kernel(state.program, words[0]);
        g_hash_table_insert(state.kernels, g_strdup(words[0]), kernel);
    }
    cl_mem in = buffer(words[1]);
    cl_mem out = buffer(words[2]);
    cl_int n = words[3] ? (cl_int)strtol(words[3], NULL, 10) : 0;
    test_cl_set_args(kernel, ARG(in), ARG(out), ARG(n));
    g_auto(cl_event) before = state.last;
    assert_cl(clEnqueueNDRangeKernel(state.cl.queue, kernel, 1, NULL, &state.items, NULL,
                                     state.waits_for_last, state.waits_for_last ? &before : NULL,
                                     &state.last));
    state.waits_for_last = FALSE;
}

static void change_queue(const char *name)
{
    state.cl.queue = g_hash_table_lookup(state.queues, name);
    if (state.cl.queue)
        return;
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    if (g_str_equal(name, "unordered"))
        properties[1] |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    state.cl.queue = clCreateCommandQueueWithProperties(
        state.cl.context, state.devices[g_str_equal(name, "elsewhere")], properties, NULL);
    g_assert_nonnull(state.cl.queue);
    g_hash_table_insert(state.queues, g_strdup(name), state.cl.queue);
}

static void set_mode(const char *name)
{
    clSetCommandQueueModeSTREAMOCL_fn set =
        (clSetCommandQueueModeSTREAMOCL_fn)clGetExtensionFunctionAddressForPlatform(
            state.cl.platform, "clSetCommandQueueModeSTREAMOCL");
    assert_cl(set(state.cl.queue,
                  g_str_equal(name, "normal") ? CL_QUEUE_MODE_NORMAL_STREAMOCL
                                              : CL_QUEUE_MODE_STREAM_STREAMOCL,
                  NULL));
}

static void CL_CALLBACK announce(cl_event event, G_GNUC_UNUSED cl_int status, void *mailbox)
{
    g_async_queue_push(mailbox, event);
    g_async_queue_unref(mailbox);
}

static gboolean take_wait(const char *step)
{
    if (g_str_equal(step, "finish")) {
        assert_cl(clFinish(state.cl.queue));
    } else if (g_str_equal(step, "wait")) {
        assert_cl(clWaitForEvents(1, &state.last));
    } else if (g_str_equal(step, "time")) {
        cl_ulong ns;
        assert_cl(
            clGetEventProfilingInfo(state.last, CL_PROFILING_COMMAND_END, sizeof ns, &ns, NULL));
    } else if (g_str_equal(step, "poll")) {
        for (cl_int status = CL_QUEUED; status != CL_COMPLETE; g_thread_yield())
            assert_cl(clGetEventInfo(state.last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                     &status, NULL));
    } else if (g_str_equal(step, "sleep")) {
        g_autoptr(GAsyncQueue) mailbox = g_async_queue_new();
        assert_cl(
            clSetEventCallback(state.last, CL_COMPLETE, announce, g_async_queue_ref(mailbox)));
        g_async_queue_pop(mailbox);
    } else if (g_str_equal(step, "nap")) {
        g_usleep(3000);
    } else {
        return FALSE;
    }
    return TRUE;
}

static void take_transfer(const char *step, const char *name)
{
    cl_command_queue queue = state.cl.queue;
    size_t bytes = state.items * sizeof(cl_int);
    cl_int *host = host_memory[LETTERS - 1];
    if (g_str_equal(step, "read") || g_str_equal(step, "fetch")) {
        assert_cl(clEnqueueReadBuffer(queue, buffer(name), g_str_equal(step, "read"), 0, bytes,
                                      host, 0, NULL, NULL));
    } else if (g_str_equal(step, "write") || g_str_equal(step, "send")) {
        assert_cl(clEnqueueWriteBuffer(queue, buffer(name), g_str_equal(step, "write"), 0, bytes,
                                       host, 0, NULL, NULL));
    } else if (g_str_equal(step, "fill")) {
        assert_cl(clEnqueueFillBuffer(queue, buffer(name), &(cl_int){0}, sizeof(cl_int), 0, bytes,
                                      0, NULL, NULL));
    } else {
        g_assert_cmpstr(step, ==, "map");
        void *contents = clEnqueueMapBuffer(queue, buffer(name), CL_TRUE, CL_MAP_READ, 0, bytes, 0,
                                            NULL, NULL, NULL);
        assert_cl(clEnqueueUnmapMemObject(queue, buffer(name), contents, 0, NULL, NULL));
    }
}

static void take(const char *step)
{
    g_auto(GStrv) words = g_strsplit(step, ":", -1);
    if (g_str_equal(step, "then"))
        state.waits_for_last = TRUE;
    else if (!words[1])
        g_assert_true(take_wait(step));
    else if (words[2])
        launch(words);
    else if (g_str_equal(words[0], "queue"))
        change_queue(words[1]);
    else if (g_str_equal(words[0], "mode"))
        set_mode(words[1]);
    else if (g_str_equal(words[0], "items"))
        state.items = strtoul(words[1], NULL, 10);
    else if (g_str_equal(words[0], "host"))
        make_buffer(words[1], CL_MEM_USE_HOST_PTR);
    else if (g_str_equal(words[0], "release"))
        g_clear_pointer(place_of(words[1]), clReleaseMemObject);
    else
        take_transfer(words[0], words[1]);
}

/* With a marker, which lazy mode waits for too. */
static void drain(G_GNUC_UNUSED void *name, void *queue, G_GNUC_UNUSED void *data)
{
    g_auto(cl_event) marker = NULL;
    assert_cl(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    assert_cl(clWaitForEvents(1, &marker));
    assert_cl(clFinish(queue));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, "no_g_set_prgname", NULL);
    assert_cl(clGetPlatformIDs(1, &state.cl.platform, NULL));
    assert_cl(clGetDeviceIDs(state.cl.platform, CL_DEVICE_TYPE_DEFAULT, 1, state.devices, NULL));
    gboolean has_two = g_strv_contains((const char *const *)argv, "queue:elsewhere");
    const cl_device_partition_property one_processor[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    if (has_two)
        assert_cl(clCreateSubDevices(state.devices[0], one_processor, 1, &state.devices[1], NULL));
    state.cl.device = state.devices[0];
    state.cl.context = clCreateContext(NULL, 1 + has_two, state.devices, NULL, NULL, NULL);
    state.program = test_cl_build(&state.cl, "tool/steps.cl", NULL);
    state.kernels = g_hash_table_new(g_str_hash, g_str_equal);
    state.queues = g_hash_table_new(g_str_hash, g_str_equal);

    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        change_queue("first");
        for (int s = 2; s < argc; s++)
            take(argv[s]);
        drain(NULL, state.cl.queue, NULL);
        g_hash_table_foreach(state.queues, drain, NULL);
    }
    return 0;
}
