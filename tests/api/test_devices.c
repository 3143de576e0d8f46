/* Choosing devices, contexts with several of them, and drivers that fail. */
#include "api/common.h"

#include "api/mock_driver.h"

#include <gmodule.h>
#include <string.h>

#define FIND_MOCKS ("STREAMOCL_DRIVER_PATH=" MOCK_FOLDER)

enum { BYTES = 1 << 20 };

static cl_uint count_devices(cl_device_type type)
{
    cl_platform_id platform;
    cl_uint count = 0;
    assert_cl(clGetPlatformIDs(1, &platform, NULL));
    cl_int status = clGetDeviceIDs(platform, type, 0, NULL, &count);
    assert_status(status, count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND);
    return count;
}

static void test_default_is_one_cpu(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    char name[256];
    assert_cl(clGetDeviceInfo(cl->device, CL_DEVICE_NAME, sizeof name, name, NULL));
    g_assert_true(g_str_has_prefix(name, "cpu"));
    g_assert_cmpuint(count_devices(CL_DEVICE_TYPE_ALL), ==, 1);
    g_assert_cmpuint(count_devices(CL_DEVICE_TYPE_CPU), ==, 1);
    g_assert_cmpuint(count_devices(CL_DEVICE_TYPE_GPU), ==, 0);
}

static void test_cpu_can_pose_as_gpu(void)
{
    if (!in_child("STREAMOCL_DEVICE_TYPE=gpu"))
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_assert_cmpuint(ASK(cl_device_type, clGetDeviceInfo, cl->device, CL_DEVICE_TYPE), ==,
                     CL_DEVICE_TYPE_GPU);
    g_assert_cmpuint(count_devices(CL_DEVICE_TYPE_GPU), ==, 1);
    g_assert_cmpuint(count_devices(CL_DEVICE_TYPE_CPU), ==, 1);
    assert_cl(
        clReleaseContext(clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL)));
}

typedef struct {
    const char *name;
    const char *setting;
    const char *message;
} bad_driver;

static void test_bad_driver_is_skipped(const void *data)
{
    const bad_driver *driver = data;
    if (in_child(FIND_MOCKS, "STREAMOCL_DEVICES=left,cpu", driver->setting))
        test_default_is_one_cpu();
    else
        g_test_trap_assert_stderr(driver->message);
}

/* A context with all devices, and a queue on each. `cl` stands for the last. */
typedef struct {
    test_cl cl;
    cl_uint count;
    cl_command_queue queues[3];
    cl_kernel kernel;
} ensemble;

static ensemble open_all(void)
{
    ensemble all = {.count = count_devices(CL_DEVICE_TYPE_ALL)};
    cl_device_id devices[3];
    all.cl.context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    assert_cl(clGetContextInfo(all.cl.context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL));
    for (cl_uint i = 0; i < all.count; i++) {
        all.cl.device = devices[i];
        all.cl.queue = all.queues[i] = new_queue(&all.cl, 0);
    }
    g_auto(cl_program) program = test_cl_program(&all.cl, "api/kernels/basic.cl");
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    all.kernel = test_cl_kernel(program, "increment");
    return all;
}

static void close_all(ensemble *all)
{
    for (cl_uint i = 0; i < all->count; i++)
        assert_cl(clReleaseCommandQueue(all->queues[i]));
    assert_cl(clReleaseKernel(all->kernel));
    assert_cl(clReleaseContext(all->cl.context));
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ensemble, close_all)

#define THREE_MEMORIES                                                                             \
    FIND_MOCKS, "STREAMOCL_DEVICES=cpu,left,right", "STREAMOCL_LEFT_QUIRK=separate",               \
        "STREAMOCL_RIGHT_QUIRK=separate"

static void test_chain_crosses_devices(void)
{
    enum { STEPS = 12 };
    if (!in_child(THREE_MEMORIES)) {
        g_assert_cmpuint(child_figure("launches"), ==, STEPS);
        g_assert_cmpuint(child_figure("jobs \\u0022run\\u0022"), >=, STEPS / 3);
        return;
    }
    g_auto(ensemble) all = open_all();
    g_auto(cl_mem) even = test_cl_buffer(&all.cl, BYTES, NULL);
    g_auto(cl_mem) odd = test_cl_buffer(&all.cl, BYTES, NULL);
    g_auto(cl_event) last = NULL;
    for (int i = 0; i < STEPS; i++) {
        g_auto(cl_event) previous = last;
        increment(all.queues[i % 3], all.kernel, i % 2 ? odd : even, i % 2 ? even : odd, previous,
                  &last);
    }
    assert_filled(&all.cl, even, STEPS);
}

static void test_devices_work_on_parts_at_once(void)
{
    enum { STEPS = 8 };
    if (!in_child(THREE_MEMORIES))
        return;
    g_auto(ensemble) all = open_all();
    g_auto(cl_mem) whole = test_cl_buffer(&all.cl, 3UL * BYTES, NULL);
    for (size_t i = 0; i < 3; i++) {
        g_auto(cl_mem) part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                &(cl_buffer_region){i * BYTES, BYTES}, NULL);
        for (int step = 0; step < STEPS; step++)
            increment(all.queues[i], all.kernel, part, part, NULL, NULL);
    }
    for (size_t i = 0; i < 3; i++)
        assert_cl(clFinish(all.queues[i]));
    assert_filled(&all.cl, whole, STEPS);
}

/* The read returns while the launches still run, and the program rightly takes them for done. */
static void test_lazy_read_orders_other_devices(void)
{
    enum { ROUNDS = 12, STEPS = 20 };
    if (!in_child(FIND_MOCKS, "STREAMOCL_DEVICES=cpu,left,right", "STREAMOCL_MODE=lazy"))
        return;
    g_auto(ensemble) all = open_all();
    g_auto(cl_mem) counters = test_cl_buffer(&all.cl, 4UL * BYTES, NULL);
    g_auto(cl_mem) unrelated = test_cl_buffer(&all.cl, sizeof(cl_int), NULL);
    for (int round = 0; round < ROUNDS; round++) {
        test_cl now = all.cl;
        now.queue = all.queues[round % 3];
        for (int step = 0; step < STEPS; step++)
            increment(now.queue, all.kernel, counters, counters, NULL, NULL);

        /* This one is enqueued before the read, and let go after it. */
        g_auto(cl_event) gate = round % 4 == 3 ? new_user_event(&now) : NULL;
        if (gate)
            assert_cl(clEnqueueBarrierWithWaitList(all.queues[(round + 1) % 3], 1, &gate, NULL));
        cl_int last = -1;
        cl_event seen = NULL;
        if (!gate)
            assert_filled(&now, unrelated, 0);
        assert_cl(clEnqueueReadBuffer(all.queues[(round + 1) % 3], counters, CL_FALSE,
                                      (4UL * BYTES) - sizeof last, sizeof last, &last, 0, NULL,
                                      &seen));
        if (gate) {
            assert_filled(&now, unrelated, 0);
            assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
        }
        assert_cl(clWaitForEvents(1, &seen));
        assert_cl(clReleaseEvent(seen));
        g_assert_cmpint(last, ==, (cl_long)(round + 1) * STEPS);
    }
}

static void test_blocking_writes_do_not_end_streaming(void)
{
    enum { STEPS = 24 };
    if (!in_child(FIND_MOCKS, "STREAMOCL_DEVICES=left,cpu", "STREAMOCL_MODE=stream")) {
        g_assert_cmpuint(child_figure("launches_streamed"), >=, STEPS / 2);
        return;
    }
    g_auto(ensemble) all = open_all();
    g_auto(cl_mem) counters = test_cl_buffer(&all.cl, 32UL * BYTES, NULL);
    g_auto(cl_mem) unrelated = test_cl_buffer(&all.cl, sizeof(cl_int), NULL);
    for (int step = 0; step < STEPS; step++) {
        increment(all.cl.queue, all.kernel, counters, counters, NULL, NULL);
        assert_cl(clEnqueueWriteBuffer(all.cl.queue, unrelated, CL_TRUE, 0, sizeof step, &step, 0,
                                       NULL, NULL));
    }
    assert_filled(&all.cl, counters, STEPS);
}

enum { ADDITIONS = 30000, WORDS = 256 };

typedef struct {
    const ensemble *all;
    cl_mem words;
    size_t word;
} adder;

/* A launch with an offset increments one word, but the whole buffer is copied around it. */
static void *add_to_word(void *data)
{
    const adder *self = data;
    g_auto(cl_kernel) kernel = clCloneKernel(self->all->kernel, NULL);
    test_cl cl = self->all->cl;
    g_auto(cl_command_queue) queue = cl.queue = new_queue(&cl, 0);
    test_cl_set_args(kernel, ARG(self->words), ARG(self->words));
    for (int i = 0; i < ADDITIONS; i++)
        test_cl_launch(&cl, kernel, (test_range){.global = {1}, .offset = {self->word}});
    assert_cl(clFinish(queue));
    return NULL;
}

static void test_threads_lose_no_update_to_a_replica(void)
{
    if (!in_child(THREE_MEMORIES))
        return;
    g_auto(ensemble) all = open_all();
    g_auto(cl_mem) words = test_cl_buffer(&all.cl, WORDS * sizeof(cl_int), NULL);
    adder adders[] = {{&all, words, 0}, {&all, words, 1}};
    GThread *threads[] = {g_thread_new(NULL, add_to_word, &adders[0]),
                          g_thread_new(NULL, add_to_word, &adders[1])};
    for (cl_int i = 2; i < WORDS; i++) {
        assert_cl(clEnqueueWriteBuffer(all.cl.queue, words, CL_TRUE, i * sizeof i, sizeof i,
                                       &(cl_int){ADDITIONS}, 0, NULL, NULL));
    }
    g_thread_join(threads[0]);
    g_thread_join(threads[1]);
    assert_filled(&all.cl, words, ADDITIONS);
}

/* A result is copied back only for a read. An input is copied only after a write: by its own queue,
 * by another device, or through a mapping. */
static void test_only_stale_replicas_are_copied(void)
{
    enum {
        REPEATS = 5,
        WRITES = 4,
        OTHER_TRANSFERS = 3 /* a fill, a map and an unmap */
    };
    if (!in_child(THREE_MEMORIES)) {
        g_assert_cmpuint(child_figure("transfers"), ==, (WRITES * 3) + 1 + OTHER_TRANSFERS);
        return;
    }
    g_auto(ensemble) all = open_all();
    g_auto(cl_mem) in = test_cl_buffer(&all.cl, BYTES, NULL);
    g_auto(cl_mem) out = test_cl_buffer(&all.cl, BYTES, NULL);
    for (cl_int value = 0; value < WRITES; value++) {
        if (value == 1) {
            assert_cl(clEnqueueFillBuffer(all.cl.queue, in, &value, sizeof value, 0, BYTES, 0, NULL,
                                          NULL));
        } else if (value == 2) {
            increment(all.queues[0], all.kernel, in, in, NULL, NULL);
            assert_cl(clFinish(all.queues[0]));
        } else if (value == 3) {
            cl_int *mapped = clEnqueueMapBuffer(all.cl.queue, in, CL_TRUE, CL_MAP_WRITE, 0, BYTES,
                                                0, NULL, NULL, NULL);
            for (size_t i = 0; i < BYTES / sizeof value; i++)
                mapped[i] = value;
            assert_cl(clEnqueueUnmapMemObject(all.cl.queue, in, mapped, 0, NULL, NULL));
        }
        for (int repeat = 0; repeat < REPEATS; repeat++)
            increment(all.cl.queue, all.kernel, in, out, NULL, NULL);
        assert_filled(&all.cl, out, value + 1);
    }
}

static void test_clusters_touch_a_new_buffer_first(void)
{
    if (!in_child(FIND_MOCKS, "STREAMOCL_DEVICES=left", "STREAMOCL_LEFT_QUIRK=nodes",
                  "STREAMOCL_CPU_WORKERS=4")) {
        g_assert_cmpuint(child_figure("transfers"), ==, 0);
        g_assert_cmpuint(child_figure("tiles"), >=, 4);
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autofree char *contents = g_strnfill(16UL * BYTES, 'a');
    g_auto(cl_mem) unread =
        clCreateBuffer(cl->context, CL_MEM_COPY_HOST_PTR, 16UL * BYTES, contents, NULL);
    g_assert_nonnull(unread);
}

static void test_first_touch_keeps_the_contents(void)
{
    if (!in_child(FIND_MOCKS, "STREAMOCL_DEVICES=left", "STREAMOCL_LEFT_QUIRK=nodes",
                  "STREAMOCL_CPU_WORKERS=4"))
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autofree char *contents = g_strnfill(16UL * BYTES, 1);
    g_auto(cl_mem) buffer =
        clCreateBuffer(cl->context, CL_MEM_COPY_HOST_PTR, 16UL * BYTES, contents, NULL);
    memset(contents, 0, 16UL * BYTES);
    assert_filled(cl, buffer, 0x01010101);
}

static void test_large_buffer_stays_on_the_large_device(void)
{
    if (!in_child(THREE_MEMORIES))
        return;
    g_auto(ensemble) all = open_all();
    g_auto(cl_mem) buffer = test_cl_buffer(&all.cl, MOCK_SEPARATE_BYTES, NULL);
    increment(all.queues[0], all.kernel, buffer, buffer, NULL, NULL);
    assert_cl(clFinish(all.queues[0]));
    assert_status(clEnqueueTask(all.queues[1], all.kernel, 0, NULL, NULL),
                  CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_filled(&all.cl, buffer, 1);

    g_auto(cl_kernel) partial = basic_kernel(&all.cl, "increment");
    assert_status(clEnqueueTask(all.queues[0], partial, 0, NULL, NULL),
                  CL_INVALID_PROGRAM_EXECUTABLE);
}

/* ---- A driver that fails at each hook in turn, and then works again ---- */

#define ONE_MOCK FIND_MOCKS, "STREAMOCL_DEVICES=left", "STREAMOCL_LOG=error"

static void fail_hook(const char *name)
{
    GModule *module = g_module_open(MOCK_FOLDER "/streamocl-left.so", G_MODULE_BIND_LOCAL);
    void *variable = NULL;
    g_assert_true(g_module_symbol(module, "mock_failing_hook", &variable));
    *(mock_hook_name *)variable = name;
    g_module_close(module);
}

static void test_failed_allocation_is_an_error(void)
{
    if (!in_child(ONE_MOCK)) {
        g_test_trap_assert_stderr("*clCreateBuffer*driver left: injected fault*");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "say");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 4, NULL);
    test_cl_set_args(kernel, ARG(buffer), ARG_VALUE(cl_int, 0));
    fail_hook("allocate");
    assert_fails(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, cl->context, 0, BYTES, NULL);
    assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL),
                  CL_MEM_OBJECT_ALLOCATION_FAILURE);
    fail_hook(NULL);
    assert_cl(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL));
    assert_filled(cl, buffer, 1);
}

static void test_refused_host_memory_is_copied(void)
{
    if (!in_child(ONE_MOCK))
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    cl_int host = 5;
    fail_hook("import");
    g_auto(cl_mem) buffer =
        clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, sizeof host, &host, NULL);
    increment(cl->queue, kernel, buffer, buffer, NULL, NULL);
    assert_cl(clFinish(cl->queue));
    g_assert_cmpint(host, ==, 5);

    void *mapped = clEnqueueMapBuffer(cl->queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, sizeof host, 0,
                                      NULL, NULL, NULL);
    g_assert_cmpint(host, ==, 6);
    host = 20;
    assert_cl(clEnqueueUnmapMemObject(cl->queue, buffer, mapped, 0, NULL, NULL));
    assert_filled(cl, buffer, 20);
}

static void test_failed_set_up_enqueues_nothing(void)
{
    static const char *const hooks[] = {"load_kernel", "create_launch"};
    if (!in_child(ONE_MOCK))
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 4, NULL);
    test_cl_set_args(kernel, ARG(buffer), ARG(buffer));
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++) {
        fail_hook(hooks[i]);
        assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    }
    fail_hook(NULL);
    assert_cl(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL));
    assert_filled(cl, buffer, 1);
}

static void CL_CALLBACK expect_fault(const char *message, G_GNUC_UNUSED const void *details,
                                     G_GNUC_UNUSED size_t size, void *counter)
{
    g_assert_nonnull(strstr(message, "injected fault"));
    g_atomic_int_inc((int *)counter);
}

static void test_failed_job_fails_only_its_successors(void)
{
    if (!in_child(ONE_MOCK))
        return;
    int notices = 0;
    g_autoptr(test_cl) cl = g_new0(test_cl, 1);
    cl->context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, expect_fault, &notices, NULL);
    cl->device = ASK(cl_device_id, clGetContextInfo, cl->context, CL_CONTEXT_DEVICES);
    cl->queue = new_queue(cl, 0);
    g_auto(cl_command_queue) other = new_queue(cl, 0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) unrelated = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_event) gate = new_user_event(cl);
    g_auto(cl_event) launch = NULL;
    g_auto(cl_event) successor = NULL;
    g_auto(cl_event) bystander = NULL;

    fail_hook("run");
    increment(cl->queue, kernel, buffer, buffer, gate, &launch);
    assert_cl(clEnqueueMarker(cl->queue, &successor));
    assert_cl(
        clEnqueueFillBuffer(other, unrelated, &(cl_int){3}, 4, 0, BYTES, 1, &gate, &bystander));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_status(clWaitForEvents(1, &successor), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_status(status_of(launch), CL_OUT_OF_RESOURCES);
    assert_cl(clWaitForEvents(1, &bystander));
    await_count(&notices, 1);

    fail_hook(NULL);
    increment(cl->queue, kernel, unrelated, buffer, NULL, NULL);
    assert_filled(cl, buffer, 4);
}

int main(int argc, char **argv)
{
    static const bad_driver bad_drivers[] = {
        {"missing", "STREAMOCL_DEVICES=nonesuch,cpu", "*streamocl-nonesuch.so was not found*cpu*"},
        {"future", "STREAMOCL_LEFT_QUIRK=future", "*streamocl-left.so cannot be used: *version 3*"},
        {"incomplete", "STREAMOCL_LEFT_QUIRK=incomplete", "*its table lacks `load_kernel`*"},
        {"vague", "STREAMOCL_LEFT_QUIRK=vague", "*driver left: *no valid `clusters`*"},
        {"unplugged", "STREAMOCL_LEFT_QUIRK=unplugged", "*driver left: injected fault*"},
    };

    g_test_init(&argc, &argv, NULL);
    g_unsetenv("STREAMOCL_DEVICES");
    for (size_t i = 0; i < G_N_ELEMENTS(bad_drivers); i++) {
        g_autofree char *path =
            g_strconcat("/devices/bad-driver-is-skipped/", bad_drivers[i].name, NULL);
        g_test_add_data_func(path, &bad_drivers[i], test_bad_driver_is_skipped);
    }
    g_test_add_func("/devices/default-is-one-cpu", test_default_is_one_cpu);
    g_test_add_func("/devices/cpu-can-pose-as-gpu", test_cpu_can_pose_as_gpu);
    g_test_add_func("/devices/chain-crosses-devices", test_chain_crosses_devices);
    g_test_add_func("/devices/devices-work-on-parts-at-once", test_devices_work_on_parts_at_once);
    g_test_add_func("/devices/lazy-read-orders-other-devices", test_lazy_read_orders_other_devices);
    g_test_add_func("/devices/blocking-writes-do-not-end-streaming",
                    test_blocking_writes_do_not_end_streaming);
    g_test_add_func("/devices/only-stale-replicas-are-copied", test_only_stale_replicas_are_copied);
    g_test_add_func("/devices/clusters-touch-a-new-buffer-first",
                    test_clusters_touch_a_new_buffer_first);
    g_test_add_func("/devices/first-touch-keeps-the-contents", test_first_touch_keeps_the_contents);
    g_test_add_func("/devices/threads-lose-no-update-to-a-replica",
                    test_threads_lose_no_update_to_a_replica);
    g_test_add_func("/devices/large-buffer-stays-on-the-large-device",
                    test_large_buffer_stays_on_the_large_device);
    g_test_add_func("/devices/failed-allocation-is-an-error", test_failed_allocation_is_an_error);
    g_test_add_func("/devices/refused-host-memory-is-copied", test_refused_host_memory_is_copied);
    g_test_add_func("/devices/failed-set-up-enqueues-nothing", test_failed_set_up_enqueues_nothing);
    g_test_add_func("/devices/failed-job-fails-only-its-successors",
                    test_failed_job_fails_only_its_successors);
    return g_test_run();
}
