/* The cuda driver, through OpenCL, on the stand-in for NVIDIA's library. */
#include "api/common.h"
#include "cuda/stand_in/stand_in.h"

#include <gmodule.h>

enum { OUT_OF_MEMORY = 2, INVALID_PTX = 218, ILLEGAL_ADDRESS = 700, LAUNCH_OUT_OF_RESOURCES = 701 };
enum { BYTES = 8 << 20 };

static stand_in_state *stand_in(void)
{
    stand_in_state *state = NULL;
    GModule *library = g_module_open("libcuda.so.1", G_MODULE_BIND_LOCAL);
    g_assert_true(library && g_module_symbol(library, STAND_IN_STATE, (void **)&state));
    return state;
}

static void inject(const char *function, int failure)
{
    stand_in()->failure = failure;
    stand_in()->sticks = failure == ILLEGAL_ADDRESS;
    stand_in()->failing = function;
}

static cl_uint list_gpus(cl_device_id gpus[2])
{
    cl_platform_id platform;
    cl_uint count = 0;
    assert_cl(clGetPlatformIDs(1, &platform, NULL));
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 2, gpus, &count);
    return count;
}

/* ---- Discovery ---- */

typedef struct {
    const char *name;
    const char *setting;
    const char *message;
} obstacle;

static void test_others_load_without_it(const void *data)
{
    const obstacle *met = data;
    if (!in_child("STREAMOCL_DEVICES=cuda,cpu", met->setting)) {
        g_test_trap_assert_stderr(met->message);
        return;
    }
    g_assert_cmpuint(list_gpus((cl_device_id[2]){0}), ==, 0);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_assert_cmpuint(ASK(cl_device_type, clGetDeviceInfo, cl->device, CL_DEVICE_TYPE), ==,
                     CL_DEVICE_TYPE_CPU);
}

static void test_each_gpu_is_a_device(void)
{
    if (!in_child("STAND_IN_GPUS=2", "STAND_IN_CAPABILITY=86"))
        return;
    cl_device_id gpus[2];
    char name[64];
    g_assert_cmpuint(list_gpus(gpus), ==, 2);
    assert_cl(clGetDeviceInfo(gpus[1], CL_DEVICE_NAME, sizeof name, name, NULL));
    g_assert_cmpstr(name, ==, "cuda.1: Stand-in 1");
    g_assert_false(ASK(cl_bool, clGetDeviceInfo, gpus[1], CL_DEVICE_HOST_UNIFIED_MEMORY));

    test_cl cl = {.context = clCreateContext(NULL, 2, gpus, NULL, NULL, NULL)};
    g_auto(cl_context) context = cl.context;
    g_auto(cl_mem) buffer = test_cl_buffer(&cl, BYTES, NULL);
    for (int g = 0; g < 2; g++) {
        cl.device = gpus[g];
        g_auto(cl_command_queue) queue = cl.queue = new_queue(&cl, 0);
        g_auto(cl_kernel) kernel = basic_kernel(&cl, "increment");
        assert_cl(clEnqueueFillBuffer(queue, buffer, &g, sizeof g, 0, BYTES, 0, NULL, NULL));
        increment(queue, kernel, buffer, buffer, NULL, NULL);
        assert_filled(&cl, buffer, g); /* it has been to the GPU and back, where nothing runs */
    }
    g_assert_cmpuint(own_figure("bytes_to_device"), ==, BYTES);
    g_assert_cmpuint(stand_in()->launches, ==, 2);
}

/* ---- Launches ---- */

static cl_kernel own_kernel(const test_cl *cl, const char *name)
{
    g_auto(cl_program) program = test_cl_build(cl, "cuda/kernels.cl", NULL);
    return test_cl_kernel(program, name);
}

static void test_grids_keep_to_the_limits(void)
{
    static const test_range ranges[] = {
        {.global = {1}},
        {.global = {33, 35, 256}, .local = {1, 5, 128}},
        {.global = {2, 70001, 70001}, .local = {1, 1, 1}},
        {.global = {1, 1, 5000011}},
        {.global = {(size_t)1 << 42}},
    };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 64, NULL);
    for (size_t r = 0; r < 2 * G_N_ELEMENTS(ranges); r++) {
        g_auto(cl_kernel) kernel = own_kernel(cl, r % 2 ? "in_blocks" : "guarded");
        test_cl_set_args(kernel, ARG(buffer), ARG(buffer), ARG_VALUE(cl_int, 0));
        stand_in()->launched_items = stand_in()->launched_threads = 0;
        test_cl_launch(cl, kernel, ranges[r / 2]);
        assert_cl(clFinish(cl->queue));
        const size_t *global = ranges[r / 2].global;
        uint64_t items = global[0] * MAX(global[1], 1) * MAX(global[2], 1);
        g_assert_cmpuint(stand_in()->launched_items, ==, items);
        g_assert_cmpuint((r % 2 ? 1 : 4) * stand_in()->launched_threads, >=, items);
    }
}

static void test_padding_may_exceed_local_memory(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    cl_ulong most = ASK(cl_ulong, clGetDeviceInfo, cl->device, CL_DEVICE_LOCAL_MEM_SIZE);
    g_auto(cl_kernel) kernel = own_kernel(cl, "pads_local_memory");
    g_auto(cl_mem) out = test_cl_buffer(cl, 64, NULL);
    test_cl_set_args(kernel, ARG(out), ARG_LOCAL(1), ARG_LOCAL(most - 1), ARG_VALUE(cl_int, 0));
    stand_in()->launches = 0;
    test_cl_launch(cl, kernel, (test_range){.global = {1}});
    assert_cl(clFinish(cl->queue));
    g_assert_cmpuint(stand_in()->launches, ==, 1);
}

/* The gate makes one batch of the steps. */
static gboolean has_tiles(guint steps)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_event) gate = new_user_event(cl);
    stand_in()->launches = stand_in()->launched_items = 0;
    for (guint s = 0; s < steps; s++)
        increment(cl->queue, kernel, buffer, buffer, gate, NULL);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFinish(cl->queue));
    g_assert_cmpuint(stand_in()->launched_items, ==, (uint64_t)steps * BYTES / sizeof(cl_int));
    return stand_in()->launches > steps;
}

static void test_only_stream_mode_has_tiles(const void *setting)
{
    enum { MANY_STEPS = 12, FEW_STEPS = 3 };
    if (!in_child(setting, "STREAMOCL_FUSE=0"))
        return;
    g_assert_true(has_tiles(MANY_STEPS) == g_str_has_suffix(setting, "stream"));
    g_assert_false(has_tiles(FEW_STEPS));
}

/* Returns how many graphs were launched for a batch of launches with this argument. */
static uint64_t graphs_for_batch(const test_cl *cl, cl_kernel kernel, cl_mem buffer,
                                 cl_int argument)
{
    enum { LAUNCHES = 10, ITEMS = 16 };
    uint64_t before = own_figure("graph_launches");
    stand_in()->launched_items = 0;
    test_cl_set_args(kernel, ARG(buffer), ARG(buffer), ARG(argument));
    g_auto(cl_event) gate = new_user_event(cl);
    assert_cl(clEnqueueBarrierWithWaitList(cl->queue, 1, &gate, NULL));
    for (int l = 0; l < LAUNCHES; l++)
        test_cl_launch(cl, kernel, (test_range){.global = {ITEMS}});
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFinish(cl->queue));
    g_assert_cmpuint(stand_in()->launched_items, ==, (uint64_t)LAUNCHES * ITEMS);
    return own_figure("graph_launches") - before;
}

/* A pause of this thread may cut a batch in two, so some rounds may have no graph. */
static void test_only_equal_runs_become_graphs(void)
{
    enum { ROUNDS = 30 };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = own_kernel(cl, "guarded");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 64, NULL);
    uint64_t graphs[3] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        graphs[0] += graphs_for_batch(cl, kernel, buffer, 0);
        graphs[1] += graphs_for_batch(cl, kernel, buffer, 2 + round);
        inject("cuGraphInstantiate", OUT_OF_MEMORY);
        graphs[2] += graphs_for_batch(cl, kernel, buffer, 1);
        inject(NULL, 0);
    }
    g_assert_cmpuint(graphs[0], >, ROUNDS / 2);
    g_assert_cmpuint(graphs[1] + graphs[2], ==, 0);
}

/* ---- Transfers ---- */

enum { ONE_SLOT = 1 << 20 };

/* A launch on one buffer and a transfer of another, or of the same, in two queues. */
static void run_beside_a_launch(gboolean is_read, gboolean depends)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_command_queue) other = new_queue(cl, 0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) first = test_cl_buffer(cl, ONE_SLOT, NULL);
    g_auto(cl_mem) second = test_cl_buffer(cl, ONE_SLOT, NULL);
    cl_mem moved = depends ? first : second;
    g_autofree void *host = g_malloc0(ONE_SLOT);
    increment(cl->queue, kernel, first, first, NULL, NULL);
    assert_cl(clFinish(cl->queue));
    assert_cl(clEnqueueWriteBuffer(other, moved, CL_TRUE, 0, ONE_SLOT, host, 0, NULL, NULL));

    g_auto(cl_event) gate = new_user_event(cl);
    stand_in()->copies = 0;
    if (is_read)
        assert_cl(clEnqueueReadBuffer(other, moved, CL_FALSE, 0, ONE_SLOT, host, 1, &gate, NULL));
    increment(cl->queue, kernel, first, first, gate, NULL);
    if (!is_read)
        assert_cl(clEnqueueWriteBuffer(other, moved, CL_FALSE, 0, ONE_SLOT, host, 1, &gate, NULL));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFinish(is_read ? cl->queue : other));
    assert_cl(clFinish(is_read ? other : cl->queue));
    g_assert_cmpuint(stand_in()->copies, ==, 1);
}

/* A pause of this thread may let the first command end early, so there are several tries. */
static void test_a_write_waits_only_for_its_buffer(void)
{
    int overtaken = 0;
    for (int round = 0; round < 10; round++) {
        run_beside_a_launch(FALSE, FALSE);
        overtaken += stand_in()->launches_before_copy < stand_in()->launches;
        run_beside_a_launch(FALSE, TRUE);
        g_assert_cmpuint(stand_in()->launches_before_copy, ==, stand_in()->launches);
    }
    g_assert_cmpint(overtaken, >, 0);
}

static void test_a_launch_waits_only_for_reads_of_its_buffers(void)
{
    int overtaken = 0;
    for (int round = 0; round < 10; round++) {
        run_beside_a_launch(TRUE, FALSE);
        overtaken += stand_in()->copies_before_launch == 0;
        run_beside_a_launch(TRUE, TRUE);
        g_assert_cmpuint(stand_in()->copies_before_launch, ==, 1);
    }
    g_assert_cmpint(overtaken, >, 0);
}

static void test_shared_memory_moves_at_maps(void)
{
    enum { COUNT = 3000, HALF = COUNT / 2 * sizeof(cl_int) };
    g_autoptr(test_cl) cl = test_cl_open(0);
    cl_int *shared = clSVMAlloc(cl->context, 0, COUNT * sizeof(cl_int), 0),
           *upper = shared + (COUNT / 2);
    assert_cl(clEnqueueSVMMemFill(cl->queue, shared, &(cl_int){5}, sizeof(cl_int), 2UL * HALF, 0,
                                  NULL, NULL));
    assert_cl(clEnqueueSVMMap(cl->queue, CL_TRUE, CL_MAP_WRITE, upper, HALF, 0, NULL, NULL));
    g_assert_cmpint(shared[COUNT - 1], ==, 5);
    upper[0] = 6;
    assert_cl(clEnqueueSVMMemcpy(cl->queue, CL_TRUE, upper + 1, &(cl_int){7}, sizeof(cl_int), 0,
                                 NULL, NULL));
    assert_cl(clEnqueueSVMUnmap(cl->queue, upper, 0, NULL, NULL));

    cl_int seen[4], expected[] = {5, 6, 7, 5};
    g_auto(cl_mem) buffer =
        clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, sizeof seen, upper - 1, NULL);
    assert_cl(clEnqueueReadBuffer(cl->queue, buffer, CL_TRUE, 0, sizeof seen, seen, 0, NULL, NULL));
    g_assert_cmpmem(seen, sizeof seen, expected, sizeof expected);

    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, shared));
    assert_cl(clSetKernelArgSVMPointer(kernel, 1, seen));
    assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_INVALID_OPERATION);
    clSVMFree(cl->context, shared);
}

/* ---- Failures ---- */

static void test_failed_read_is_reported_once(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, BYTES, NULL);
    g_autofree void *host = g_malloc(BYTES);
    inject("cuMemcpyAsync", LAUNCH_OUT_OF_RESOURCES);
    g_assert_cmpint(clEnqueueReadBuffer(cl->queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL),
                    !=, CL_SUCCESS);
    inject(NULL, 0);
    assert_filled(cl, buffer, 0);
}

/* The cpu's original is stale, and must not be read in the place of the replica. */
static void test_failed_migration_fails_its_command(void)
{
    if (!in_child("STREAMOCL_DEVICES=cuda,cpu", "STREAMOCL_LOG=error"))
        return;
    cl_device_id devices[2];
    cl_platform_id platform;
    assert_cl(clGetPlatformIDs(1, &platform, NULL));
    assert_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    g_auto(cl_context) context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    test_cl on[2];
    for (int d = 0; d < 2; d++) {
        on[d] = (test_cl){platform, devices[d], context, NULL};
        on[d].queue = new_queue(&on[d], 0);
    }
    g_auto(cl_kernel) kernel = basic_kernel(on, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(on, 64, NULL);
    increment(on[0].queue, kernel, buffer, buffer, NULL, NULL);
    assert_cl(clFinish(on[0].queue));
    inject("cuMemcpyAsync", LAUNCH_OUT_OF_RESOURCES);
    for (int d = 0; d < 4; d++)
        g_assert_cmpint(clEnqueueReadBuffer(on[d % 2].queue, buffer, CL_TRUE, 0, 4, &(cl_int){0}, 0,
                                            NULL, NULL),
                        !=, CL_SUCCESS);
    inject(NULL, 0);
    assert_filled(&on[1], buffer, 0);
    for (int d = 0; d < 2; d++)
        assert_cl(clReleaseCommandQueue(on[d].queue));
}

static void test_memory_runs_out(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    inject("cuMemAlloc", OUT_OF_MEMORY);
    assert_fails(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, cl->context, 0,
                 (size_t)3 * BYTES, NULL);
    inject(NULL, 0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 3UL * BYTES, NULL);
    assert_filled(cl, buffer, 0);
}

static void test_failed_upload_makes_no_buffer(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    inject("cuMemcpyAsync", LAUNCH_OUT_OF_RESOURCES);
    assert_fails(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, cl->context,
                 CL_MEM_COPY_HOST_PTR, 4, &(cl_int){0});
    inject(NULL, 0);
}

static void test_refused_code_is_explained(void)
{
    if (!in_child("STREAMOCL_LOG=info")) {
        g_test_trap_assert_stderr("*the PTX is refused*the assembler's log*");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 64, NULL);
    test_cl_set_args(kernel, ARG(buffer), ARG(buffer));
    inject("cuModuleLoadDataEx", INVALID_PTX);
    assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    inject("cuModuleGetFunction", INVALID_PTX);
    assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    g_assert_cmpint(stand_in()->modules, ==, 0);
}

static cl_int outcome_of_launch(const test_cl *cl, cl_kernel kernel, cl_mem buffer)
{
    g_auto(cl_event) event = NULL;
    increment(cl->queue, kernel, buffer, buffer, NULL, &event);
    clWaitForEvents(1, &event);
    return status_of(event);
}

static void test_device_outlives_a_failure(const void *function)
{
    g_autoptr(test_cl) cl = test_cl_open(CL_QUEUE_PROFILING_ENABLE);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 64, NULL);
    inject(function, LAUNCH_OUT_OF_RESOURCES);
    assert_status(outcome_of_launch(cl, kernel, buffer), CL_OUT_OF_RESOURCES);
    inject(NULL, 0);
    assert_status(outcome_of_launch(cl, kernel, buffer), CL_COMPLETE);
}

/* After a fault, CUDA fails every call. */
static void test_fault_fails_all_that_follows(void)
{
    if (!in_child("STREAMOCL_LOG=error")) {
        g_test_trap_assert_stderr("*increment: cannot finish the GPU's work*CUDA error 700*");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 64, NULL);
    inject("cuEventQuery", ILLEGAL_ADDRESS);
    for (int i = 0; i < 2; i++)
        assert_status(outcome_of_launch(cl, kernel, buffer), CL_OUT_OF_RESOURCES);
    g_assert_cmpint(
        clEnqueueReadBuffer(cl->queue, buffer, CL_TRUE, 0, 4, &(cl_int){0}, 0, NULL, NULL), !=,
        CL_SUCCESS);
    assert_fails(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, cl->context, 0, BYTES, NULL);
}

/* ---- Exit ---- */

typedef struct {
    const test_cl *cl;
    const char *kernel;
} first_launch;

static void *launch_once(void *data)
{
    const first_launch *own = data;
    cl_kernel kernel = basic_kernel(own->cl, own->kernel);
    cl_mem buffer = test_cl_buffer(own->cl, BYTES, NULL);
    test_cl_set_args(kernel, ARG(buffer), ARG(buffer));
    return GINT_TO_POINTER(
        clEnqueueNDRangeKernel(own->cl->queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
}

/* The end of a thread is no exit, and later kernels are still loaded. */
static void test_exit_waits_for_the_assembler(void)
{
    if (!in_child())
        return;
    test_cl *cl = test_cl_open(0);
    first_launch launches[] = {{cl, "increment"}, {cl, "add_parameter"}, {cl, "is_null"}};
    for (int i = 0; i < 2; i++)
        assert_cl(GPOINTER_TO_INT(g_thread_join(g_thread_new(NULL, launch_once, &launches[i]))));
    stand_in()->assembles_slowly = TRUE;
    g_thread_new(NULL, launch_once, &launches[2]);
    while (!stand_in()->is_assembling)
        g_usleep(100);
    exit(0);
}

int main(int argc, char **argv)
{
    static const obstacle obstacles[] = {
        {"no-gpu", "STAND_IN_GPUS=0", "*driver cuda: *no CUDA-capable device*"},
        {"old-driver", "STAND_IN_VERSION=11040", "*too old: it has CUDA 11.4, and 12.3 is needed*"},
        {"old-gpu", "STAND_IN_CAPABILITY=61", "*too old: it has compute capability 6.1*"},
    };
    static const char *const functions[] = {"cuLaunchKernelEx", "cuEventRecord", "cuEventQuery"};
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(obstacles); i++) {
        g_autofree char *path = g_strconcat("/discovery/others-load/", obstacles[i].name, NULL);
        g_test_add_data_func(path, &obstacles[i], test_others_load_without_it);
    }
    g_test_add_func("/discovery/each-gpu-is-a-device", test_each_gpu_is_a_device);
    g_test_add_func("/launches/grids-keep-to-the-limits", test_grids_keep_to_the_limits);
    g_test_add_func("/launches/padding-may-exceed-local-memory",
                    test_padding_may_exceed_local_memory);
    g_test_add_data_func("/launches/stream-mode-has-tiles", "STREAMOCL_MODE=stream",
                         test_only_stream_mode_has_tiles);
    g_test_add_data_func("/launches/normal-mode-has-none", "STREAMOCL_MODE=normal",
                         test_only_stream_mode_has_tiles);
    g_test_add_func("/launches/only-equal-runs-become-graphs", test_only_equal_runs_become_graphs);
    g_test_add_func("/transfers/a-write-waits-only-for-its-buffer",
                    test_a_write_waits_only_for_its_buffer);
    g_test_add_func("/transfers/a-launch-waits-only-for-reads-of-its-buffers",
                    test_a_launch_waits_only_for_reads_of_its_buffers);
    g_test_add_func("/transfers/shared-memory-moves-at-maps", test_shared_memory_moves_at_maps);
    g_test_add_func("/failures/failed-read-is-reported-once", test_failed_read_is_reported_once);
    g_test_add_func("/failures/failed-migration-fails-its-command",
                    test_failed_migration_fails_its_command);
    g_test_add_func("/failures/memory-runs-out", test_memory_runs_out);
    g_test_add_func("/failures/failed-upload-makes-no-buffer", test_failed_upload_makes_no_buffer);
    g_test_add_func("/failures/refused-code-is-explained", test_refused_code_is_explained);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        g_autofree char *path = g_strconcat("/failures/device-outlives/", functions[i], NULL);
        g_test_add_data_func(path, functions[i], test_device_outlives_a_failure);
    }
    g_test_add_func("/failures/a-fault-fails-all-that-follows", test_fault_fails_all_that_follows);
    g_test_add_func("/exit/waits-for-the-assembler", test_exit_waits_for_the_assembler);
    return g_test_run();
}
