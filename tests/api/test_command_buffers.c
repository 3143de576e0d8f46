/* Recording, replaying and updating command buffers. Parts are kept between replays only without
 * statistics, so most of these tests run without a child process. */
#include "api/common.h"

#include "api/mock_driver.h"

#include <gmodule.h>

enum { COUNT = 256, BYTES = COUNT * sizeof(cl_int) };

/* Older headers have earlier versions of these. */
enum { MUTABLE = 1 << 1, STATE_EXECUTABLE = 1, STATE_FINALIZED = 2, INVALID_SYNC_POINTS = -1139 };
enum { PROPERTY_FLAGS = 0x1293, QUERY_STATE = 0x1297 };

typedef struct _cl_command_buffer_khr *recording;
typedef struct _cl_mutable_command_khr *handle;

typedef struct {
    cl_uint index;
    size_t size;
    const void *value;
} new_argument;

typedef struct {
    handle command;
    cl_uint argument_count, pointer_count, setting_count, dimensions;
    const new_argument *arguments, *pointers;
    const void *settings;
    const size_t *offset, *global, *local;
} update;

#define HEAD recording, cl_command_queue, const cl_ulong *
#define TAIL cl_uint, const cl_uint *, cl_uint *, handle *

static struct {
    recording (*create)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
    cl_int (*finalise)(recording);
    cl_int (*release)(recording);
    cl_int (*enqueue)(cl_uint, const cl_command_queue *, recording, cl_uint, const cl_event *,
                      cl_event *);
    cl_int (*ask)(recording, cl_uint, size_t, void *, size_t *);
    cl_int (*update)(recording, cl_uint, const cl_uint *, const void *const *);
    cl_int (*barrier)(HEAD, TAIL);
    cl_int (*copy)(HEAD, cl_mem, cl_mem, size_t, size_t, size_t, TAIL);
    cl_int (*fill)(HEAD, cl_mem, const void *, size_t, size_t, size_t, TAIL);
    cl_int (*copy_shared)(HEAD, void *, const void *, size_t, TAIL);
    cl_int (*fill_shared)(HEAD, void *, const void *, size_t, size_t, TAIL);
    cl_int (*launch)(HEAD, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *,
                     TAIL);
} khr;

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(recording, khr.release, NULL)

static void *function(const test_cl *cl, const char *name)
{
    void *found = clGetExtensionFunctionAddressForPlatform(cl->platform, name);
    g_assert_nonnull(found);
    return found;
}

static recording begin(const test_cl *cl, cl_ulong flags)
{
    khr.create = function(cl, "clCreateCommandBufferKHR");
    khr.finalise = function(cl, "clFinalizeCommandBufferKHR");
    khr.release = function(cl, "clReleaseCommandBufferKHR");
    khr.enqueue = function(cl, "clEnqueueCommandBufferKHR");
    khr.ask = function(cl, "clGetCommandBufferInfoKHR");
    khr.update = function(cl, "clUpdateMutableCommandsKHR");
    khr.barrier = function(cl, "clCommandBarrierWithWaitListKHR");
    khr.copy = function(cl, "clCommandCopyBufferKHR");
    khr.fill = function(cl, "clCommandFillBufferKHR");
    khr.copy_shared = function(cl, "clCommandSVMMemcpyKHR");
    khr.fill_shared = function(cl, "clCommandSVMMemFillKHR");
    khr.launch = function(cl, "clCommandNDRangeKernelKHR");

    cl_int status = CL_SUCCESS;
    recording commands = khr.create(1, &cl->queue, (cl_ulong[]){PROPERTY_FLAGS, flags, 0}, &status);
    assert_cl(status);
    return commands;
}

static handle record_launch(recording commands, cl_kernel kernel, size_t count)
{
    handle launch = NULL;
    assert_cl(
        khr.launch(commands, NULL, NULL, kernel, 1, NULL, &count, NULL, 0, NULL, NULL, &launch));
    return launch;
}

static handle record_increment(recording commands, cl_kernel kernel, cl_mem in, cl_mem out)
{
    test_cl_set_args(kernel, ARG(in), ARG(out));
    return record_launch(commands, kernel,
                         ASK(size_t, clGetMemObjectInfo, out, CL_MEM_SIZE) / sizeof(cl_int));
}

static void replay(recording commands)
{
    assert_cl(khr.enqueue(0, NULL, commands, 0, NULL, NULL));
}

static cl_int apply(recording commands, update change)
{
    return khr.update(commands, 1, &(cl_uint){0}, &(const void *){&change});
}

static void test_replays_repeat_the_commands(void)
{
    enum { LAUNCHES = 70, REPLAYS = 20 };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) total = test_cl_buffer(cl, BYTES, NULL);
    cl_mem scratch = test_cl_buffer(cl, BYTES, NULL);
    g_auto(recording) commands = begin(cl, 0);
    assert_cl(khr.copy(commands, NULL, NULL, total, scratch, 0, 0, BYTES, 0, NULL, NULL, NULL));
    for (int i = 1; i < LAUNCHES; i++)
        record_increment(commands, kernel, scratch, scratch);
    record_launch(commands, kernel, 0);
    record_increment(commands, kernel, scratch, total);
    assert_cl(
        khr.fill(commands, NULL, NULL, scratch, &(cl_int){-1}, 4, 0, BYTES, 0, NULL, NULL, NULL));
    assert_cl(khr.finalise(commands));
    assert_cl(clReleaseMemObject(scratch));
    assert_filled(cl, total, 0);

    for (int i = 1; i <= REPLAYS; i++) {
        replay(commands);
        if (i % 5 == 0 || i < 3)
            assert_filled(cl, total, i * LAUNCHES);
        set_queue_mode(cl, i % 3);
    }
}

static void test_sync_points_order_an_out_of_order_queue(void)
{
    g_autoptr(test_cl) cl =
        test_cl_open(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    g_auto(cl_mem) first = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) second = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) apart = test_cl_buffer(cl, BYTES, NULL);
    g_auto(recording) commands = begin(cl, 0);
    cl_uint filled = 0;
    assert_cl(
        khr.fill(commands, NULL, NULL, first, &(cl_int){5}, 4, 0, BYTES, 0, NULL, &filled, NULL));
    assert_cl(khr.copy(commands, NULL, NULL, first, second, 0, 0, BYTES, 1, &filled, NULL, NULL));
    assert_cl(
        khr.fill(commands, NULL, NULL, apart, &(cl_int){6}, 4, 0, BYTES, 0, NULL, NULL, NULL));
    assert_status(khr.barrier(commands, NULL, NULL, 1, &(cl_uint){99}, NULL, NULL),
                  INVALID_SYNC_POINTS);
    assert_status(khr.copy(commands, NULL, NULL, first, first, 0, 4, 8, 0, NULL, NULL, NULL),
                  CL_MEM_COPY_OVERLAP);
    assert_status(khr.enqueue(0, NULL, commands, 0, NULL, NULL), CL_INVALID_OPERATION);
    assert_cl(khr.finalise(commands));
    assert_status(khr.barrier(commands, NULL, NULL, 0, NULL, NULL, NULL), CL_INVALID_OPERATION);

    g_auto(cl_event) event = NULL;
    assert_cl(khr.enqueue(0, NULL, commands, 0, NULL, &event));
    assert_cl(clWaitForEvents(1, &event));
    assert_filled(cl, second, 5);
    assert_filled(cl, apart, 6);
    cl_ulong times[4];
    for (cl_uint i = 0; i < G_N_ELEMENTS(times); i++) {
        times[i] = ASK(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED + i);
        g_assert_true(i == 0 || times[i - 1] <= times[i]);
    }
    g_assert_cmpuint(times[2], <, times[3]);
}

static void test_a_pending_replay_ignores_updates_and_release(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) in = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) early = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) late = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_event) gate = new_user_event(cl);
    recording commands = begin(cl, MUTABLE);
    record_increment(commands, kernel, in, in);
    handle second = record_increment(commands, kernel, in, early);
    assert_cl(khr.finalise(commands));

    assert_cl(khr.enqueue(0, NULL, commands, 1, &gate, NULL));
    assert_cl(
        apply(commands,
              (update){second, 1, .arguments = &(new_argument){1, sizeof(cl_mem), (void *)&late}}));
    replay(commands);
    assert_cl(khr.release(commands));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_filled(cl, early, 2);
    assert_filled(cl, late, 3);
}

static void test_updates_are_all_or_nothing(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) data = test_cl_buffer(cl, BYTES, NULL);
    g_auto(recording) commands = begin(cl, MUTABLE);
    handle launch = record_launch(commands, kernel, COUNT);
    assert_cl(khr.finalise(commands));
    g_assert_cmpuint(ASK(cl_uint, khr.ask, commands, QUERY_STATE), ==, STATE_FINALIZED);
    assert_status(khr.enqueue(0, NULL, commands, 0, NULL, NULL), CL_INVALID_OPERATION);

    const new_argument both[] = {{0, sizeof(cl_mem), (void *)&data},
                                 {1, sizeof(cl_mem), (void *)&data}};
    assert_cl(apply(commands, (update){launch, 2, .arguments = both}));
    g_assert_cmpuint(ASK(cl_uint, khr.ask, commands, QUERY_STATE), ==, STATE_EXECUTABLE);
    replay(commands);
    assert_filled(cl, data, 1);

    const update half = {launch, .global = &(size_t){COUNT / 2}};
    const update wrong = {launch, 1, .arguments = &(new_argument){2, 4, both}};
    assert_status(khr.update(commands, 2, (cl_uint[]){0, 0}, (const void *[]){&half, &wrong}),
                  CL_INVALID_ARG_INDEX);
    replay(commands);
    assert_filled(cl, data, 2);

    assert_cl(apply(commands, half));
    replay(commands);
    assert_cl(clFinish(cl->queue));
    assert_cl(apply(commands, (update){launch, .offset = &(size_t){COUNT / 2}}));
    replay(commands);
    assert_filled(cl, data, 3);
}

static void test_a_failed_wait_skips_one_replay(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) data = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_event) gate = new_user_event(cl);
    g_auto(cl_event) event = NULL;
    g_auto(recording) commands = begin(cl, 0);
    record_increment(commands, kernel, data, data);
    assert_cl(khr.finalise(commands));
    assert_cl(khr.enqueue(0, NULL, commands, 1, &gate, &event));
    assert_cl(clSetUserEventStatus(gate, -1));
    assert_status(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    replay(commands);
    assert_filled(cl, data, 1);
}

static void test_each_replay_prints_in_order(void)
{
    if (!in_child()) {
        g_test_trap_assert_stdout(
            "*launch 1 saw 1\nlaunch 2 saw 2\nlaunch 1 saw 3\nlaunch 2 saw 4\n*");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "say");
    g_auto(cl_mem) data = test_cl_buffer(cl, BYTES, NULL);
    g_auto(recording) commands = begin(cl, 0);
    for (cl_int number = 1; number <= 2; number++) {
        test_cl_set_args(kernel, ARG(data), ARG(number));
        record_launch(commands, kernel, COUNT);
    }
    assert_cl(khr.finalise(commands));
    for (int i = 0; i < 2; i++) {
        replay(commands);
        assert_cl(clFinish(cl->queue));
    }
}

/* Lazy mode leaves hidden commands pending, and a kept part must not go on counting as one. */
static void test_a_later_mapping_is_seen_in_lazy_mode(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    if (!ASK(cl_bool, clGetDeviceInfo, cl->device, CL_DEVICE_HOST_UNIFIED_MEMORY)) {
        g_test_skip("a mapping of discrete memory is a copy");
        return;
    }
    set_queue_mode(cl, CL_QUEUE_MODE_LAZY_STREAMOCL);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) in = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) out = test_cl_buffer(cl, BYTES, NULL);
    g_auto(recording) commands = begin(cl, 0);
    record_increment(commands, kernel, in, out);
    assert_cl(khr.finalise(commands));
    replay(commands);
    assert_filled(cl, out, 1);

    cl_int *mapped = clEnqueueMapBuffer(cl->queue, out, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        BYTES, 0, NULL, NULL, NULL);
    mapped[0] = 0;
    replay(commands);
    assert_cl(clFinish(cl->queue));
    g_assert_cmpint(mapped[0], ==, 1);
    assert_cl(clEnqueueUnmapMemObject(cl->queue, out, mapped, 0, NULL, NULL));
}

static void test_idle_parts_do_not_keep_shared_memory(void)
{
    if (!on_cpu()) {
        g_test_skip("the device does not share the host's addresses");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    void *(*allocate)(cl_context, cl_device_id, const cl_ulong *, size_t, cl_uint, cl_int *) =
        function(cl, "clDeviceMemAllocINTEL");
    cl_int (*wait_and_free)(cl_context, void *) = function(cl, "clMemBlockingFreeINTEL");
    cl_int (*set_pointer)(cl_kernel, cl_uint, const void *) =
        function(cl, "clSetKernelArgMemPointerINTEL");
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    void *in = allocate(cl->context, cl->device, NULL, BYTES, 0, NULL);
    void *out = allocate(cl->context, cl->device, NULL, BYTES, 0, NULL);
    cl_int seen[COUNT];
    g_auto(recording) commands = begin(cl, MUTABLE);
    assert_cl(
        khr.fill_shared(commands, NULL, NULL, out, &(cl_int){8}, 4, BYTES, 0, NULL, NULL, NULL));
    assert_cl(set_pointer(kernel, 0, in));
    assert_cl(set_pointer(kernel, 1, in));
    handle launch = record_launch(commands, kernel, COUNT);
    assert_cl(khr.copy_shared(commands, NULL, NULL, seen, out, BYTES, 0, NULL, NULL, NULL));
    assert_cl(khr.finalise(commands));
    replay(commands);
    assert_cl(clFinish(cl->queue));
    g_assert_cmpint(seen[COUNT - 1], ==, 8);

    assert_cl(wait_and_free(cl->context, in));
    const new_argument both[] = {{0, 0, out}, {1, 0, out}};
    assert_cl(apply(commands, (update){launch, .pointer_count = 2, .pointers = both}));
    replay(commands);
    assert_cl(wait_and_free(cl->context, out));
    g_assert_cmpint(seen[COUNT - 1], ==, 9);
}

static void test_a_recorded_chain_fuses(void)
{
    enum { REPLAYS = 4, LARGE = 64 << 10 };
    g_autoptr(test_cl) cl = test_cl_open(0);
    set_queue_mode(cl, CL_QUEUE_MODE_STREAM_STREAMOCL);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) data = test_cl_buffer(cl, LARGE, NULL);
    g_auto(cl_mem) temporary = test_cl_buffer(cl, LARGE, NULL);
    g_auto(recording) commands = begin(cl, 0);
    record_increment(commands, kernel, data, temporary);
    record_increment(commands, kernel, temporary, data);
    assert_cl(khr.finalise(commands));

    /* A worker may issue the first launch before the second comes, so not every replay must fuse.
     */
    uint64_t before = own_figure("launches_fused");
    for (int i = 1; i <= REPLAYS; i++) {
        replay(commands);
        assert_filled(cl, data, 2 * i);
        assert_filled(cl, temporary, (2 * i) - 1);
    }
    g_assert_cmpuint(own_figure("launches_fused") - before, >=, REPLAYS);
}

/* Without statistics, which a child otherwise has. */
#define in_child_with_mocks(...)                                                                   \
    (in_child(("STREAMOCL_DRIVER_PATH=" MOCK_FOLDER), __VA_ARGS__) &&                              \
     (g_unsetenv("STREAMOCL_STATS"), TRUE))

static void test_a_failed_part_fails_one_replay(void)
{
    if (!in_child_with_mocks("STREAMOCL_DEVICES=left"))
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    mock_hook_name *failing = NULL;
    GModule *module = g_module_open(MOCK_FOLDER "/streamocl-left.so", G_MODULE_BIND_LOCAL);
    g_assert_true(g_module_symbol(module, "mock_failing_hook", (void **)&failing));
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) data = test_cl_buffer(cl, BYTES, NULL);
    g_auto(recording) commands = begin(cl, 0);
    assert_cl(khr.fill(commands, NULL, NULL, data, &(cl_int){3}, 4, 0, BYTES, 0, NULL, NULL, NULL));
    record_increment(commands, kernel, data, data);
    assert_cl(khr.finalise(commands));

    *failing = "load_kernel";
    assert_status(khr.enqueue(0, NULL, commands, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    *failing = "run";
    g_auto(cl_event) event = NULL;
    assert_cl(khr.enqueue(0, NULL, commands, 0, NULL, &event));
    assert_status(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    g_assert_cmpint(status_of(event), ==, CL_OUT_OF_RESOURCES);
    *failing = NULL;
    replay(commands);
    assert_filled(cl, data, 4);
    g_module_close(module);
}

/* Each device but the first works on a replica, which the others' replays make stale. */
static void test_replays_take_turns_on_separate_memories(void)
{
    enum { DEVICES = 3, ROUNDS = 3 };
    if (!in_child_with_mocks("STREAMOCL_DEVICES=left,right,cpu", "STREAMOCL_LEFT_QUIRK=separate",
                             "STREAMOCL_RIGHT_QUIRK=separate"))
        return;
    test_cl cl = {.context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL)};
    cl_device_id devices[DEVICES];
    assert_cl(clGetPlatformIDs(1, &cl.platform, NULL));
    assert_cl(
        clGetContextInfo(cl.context, CL_CONTEXT_DEVICES, sizeof devices, (void *)devices, NULL));
    g_auto(cl_context) context = cl.context;
    g_auto(cl_program) program = test_cl_program(&cl, "api/kernels/basic.cl");
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "increment");
    g_auto(cl_mem) data =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, (cl_int[COUNT]){0}, NULL);
    recording each[DEVICES];
    for (int d = 0; d < DEVICES; d++) {
        cl.device = devices[d];
        g_auto(cl_command_queue) queue = new_queue(&cl, 0);
        cl.queue = queue;
        each[d] = begin(&cl, 0);
        record_increment(each[d], kernel, data, data);
        assert_cl(khr.finalise(each[d]));
    }
    assert_status(khr.enqueue(1, &cl.queue, each[0], 0, NULL, NULL), CL_INVALID_DEVICE);

    for (int i = 0; i < DEVICES * ROUNDS; i++) {
        g_auto(cl_event) event = NULL;
        assert_cl(khr.enqueue(0, NULL, each[i % DEVICES], 0, NULL, &event));
        assert_cl(clWaitForEvents(1, &event));
    }
    assert_filled(&cl, data, DEVICES * ROUNDS);
    for (int d = 0; d < DEVICES; d++)
        assert_cl(khr.release(each[d]));
}

typedef struct {
    const test_cl *cl;
    recording commands;
} shared_recording;

static void *replay_on_own_queue(void *data)
{
    const shared_recording *shared = data;
    g_auto(cl_command_queue) queue = new_queue(shared->cl, 0);
    for (int i = 0; i < 50; i++) {
        assert_cl(khr.enqueue(1, &queue, shared->commands, 0, NULL, NULL));
        if (i % 4 == 0)
            assert_cl(clFinish(queue));
    }
    assert_cl(clFinish(queue));
    return NULL;
}

static void test_threads_replay_at_once(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) data = test_cl_buffer(cl, BYTES, NULL);
    g_auto(recording) commands = begin(cl, 0);
    record_increment(commands, kernel, data, data);
    record_increment(commands, kernel, data, data);
    assert_cl(khr.finalise(commands));
    shared_recording shared = {cl, commands};
    GThread *other = g_thread_new("replayer", replay_on_own_queue, &shared);
    replay_on_own_queue(&shared);
    g_thread_join(other);
    assert_filled(cl, data, 200);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("STREAMOCL_FUSE_AFTER", "0", TRUE);
    g_setenv("STREAMOCL_TILE_SIZE", "2K", TRUE);
    g_test_add_func("/command-buffers/replays-repeat-the-commands",
                    test_replays_repeat_the_commands);
    g_test_add_func("/command-buffers/sync-points-order-an-out-of-order-queue",
                    test_sync_points_order_an_out_of_order_queue);
    g_test_add_func("/command-buffers/a-pending-replay-ignores-updates-and-release",
                    test_a_pending_replay_ignores_updates_and_release);
    g_test_add_func("/command-buffers/updates-are-all-or-nothing", test_updates_are_all_or_nothing);
    g_test_add_func("/command-buffers/a-failed-wait-skips-one-replay",
                    test_a_failed_wait_skips_one_replay);
    g_test_add_func("/command-buffers/each-replay-prints-in-order",
                    test_each_replay_prints_in_order);
    g_test_add_func("/command-buffers/a-later-mapping-is-seen-in-lazy-mode",
                    test_a_later_mapping_is_seen_in_lazy_mode);
    g_test_add_func("/command-buffers/idle-parts-do-not-keep-shared-memory",
                    test_idle_parts_do_not_keep_shared_memory);
    g_test_add_func("/command-buffers/a-recorded-chain-fuses", test_a_recorded_chain_fuses);
    g_test_add_func("/command-buffers/threads-replay-at-once", test_threads_replay_at_once);
    g_test_add_func("/command-buffers/a-failed-part-fails-one-replay",
                    test_a_failed_part_fails_one_replay);
    g_test_add_func("/command-buffers/replays-take-turns-on-separate-memories",
                    test_replays_take_turns_on_separate_memories);
    return g_test_run();
}
