/* Bad calls give the error that the specification names, and the log says why. */
#include "api/common.h"

static void test_handle_of_another_kind(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    void *wrong = cl->device;
    assert_status(clRetainContext(wrong), CL_INVALID_CONTEXT);
    assert_status(clFinish(wrong), CL_INVALID_COMMAND_QUEUE);
    assert_status(clReleaseMemObject(wrong), CL_INVALID_MEM_OBJECT);
    assert_status(clReleaseSampler(wrong), CL_INVALID_SAMPLER);
    assert_status(clBuildProgram(wrong, 0, NULL, NULL, NULL, NULL), CL_INVALID_PROGRAM);
    assert_status(clSetKernelArg(wrong, 0, 0, NULL), CL_INVALID_KERNEL);
    assert_status(clWaitForEvents(1, (cl_event *)&wrong), CL_INVALID_EVENT);
    assert_status(clRetainDevice((void *)cl->queue), CL_INVALID_DEVICE);
    assert_status(clEnqueueMarkerWithWaitList(cl->queue, 1, (cl_event *)&wrong, NULL),
                  CL_INVALID_EVENT_WAIT_LIST);
}

static void test_released_handle(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    cl_mem buffer = test_cl_buffer(cl, 64, NULL);
    assert_cl(clReleaseMemObject(buffer));
    assert_status(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);

    /* A release too many must not take away the reference of a pending command. */
    g_auto(cl_event) gate = new_user_event(cl);
    cl_event marker;
    assert_cl(clEnqueueMarkerWithWaitList(cl->queue, 1, &gate, &marker));
    assert_cl(clReleaseEvent(marker));
    assert_status(clReleaseEvent(marker), CL_INVALID_EVENT);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void test_object_of_another_context(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autoptr(test_cl) other = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(other, 4, NULL);
    g_auto(cl_event) event = new_user_event(other);
    g_auto(cl_kernel) kernel = basic_kernel(other, "increment");
    assert_status(clEnqueueMigrateMemObjects(cl->queue, 1, &buffer, 0, 0, NULL, NULL),
                  CL_INVALID_CONTEXT);
    assert_status(clEnqueueWaitForEvents(cl->queue, 1, &event), CL_INVALID_CONTEXT);
    assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_INVALID_CONTEXT);
}

static void test_bad_buffer(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    char host[256];
    assert_fails(CL_INVALID_BUFFER_SIZE, clCreateBuffer, cl->context, 0, 0, NULL);
    assert_fails(CL_INVALID_BUFFER_SIZE, clCreateBuffer, cl->context, 0, SIZE_MAX, NULL);
    assert_fails(CL_INVALID_HOST_PTR, clCreateBuffer, cl->context, 0, 4, host);
    assert_fails(CL_INVALID_HOST_PTR, clCreateBuffer, cl->context, CL_MEM_USE_HOST_PTR, 4, NULL);
    assert_fails(CL_INVALID_VALUE, clCreateBuffer, cl->context,
                 CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL);

    g_auto(cl_mem) buffer = clCreateBuffer(cl->context, CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY,
                                           sizeof host, NULL, NULL);
    assert_fails(CL_MISALIGNED_SUB_BUFFER_OFFSET, clCreateSubBuffer, buffer, 0,
                 CL_BUFFER_CREATE_TYPE_REGION, &((cl_buffer_region){4, 4}));
    assert_fails(CL_INVALID_VALUE, clCreateSubBuffer, buffer, CL_MEM_READ_WRITE,
                 CL_BUFFER_CREATE_TYPE_REGION, &((cl_buffer_region){0, 4}));
    assert_status(clEnqueueWriteBuffer(cl->queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL),
                  CL_INVALID_OPERATION);
}

static void test_range_that_wraps_round(void)
{
    static const size_t zero[] = {0, 0, 0};
    const size_t half = (SIZE_MAX / 2) + 1;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 256, NULL);
    char host[256];
    assert_status(clEnqueueReadBuffer(cl->queue, buffer, CL_TRUE, SIZE_MAX, 2, host, 0, NULL, NULL),
                  CL_INVALID_VALUE);
    assert_status(clEnqueueReadBufferRect(cl->queue, buffer, CL_TRUE, (size_t[]){0, half, 0}, zero,
                                          (size_t[]){2, 1, 1}, 0, 0, 0, 0, host, 0, NULL, NULL),
                  CL_INVALID_VALUE);
    assert_status(clEnqueueReadBufferRect(cl->queue, buffer, CL_TRUE, zero, zero,
                                          (size_t[]){2, 1, 3}, 0, half, 0, 0, host, 0, NULL, NULL),
                  CL_INVALID_VALUE);
}

static void test_bad_launch(void)
{
    static const struct {
        cl_int status;
        cl_uint dimensions;
        size_t global[3];
        size_t local[3];
        size_t offset[3];
    } cases[] = {
        {CL_INVALID_WORK_DIMENSION, 0, {1}, {1}, {0}},
        {CL_INVALID_WORK_DIMENSION, 4, {1}, {1}, {0}},
        {CL_INVALID_WORK_GROUP_SIZE, 1, {10}, {4}, {0}},
        {CL_INVALID_WORK_GROUP_SIZE, 1, {10}, {0}, {0}},
        {CL_INVALID_WORK_GROUP_SIZE, 3, {256, 256, 256}, {256, 256, 256}, {0}},
        {CL_INVALID_WORK_ITEM_SIZE, 1, {1 << 30}, {1 << 30}, {0}},
        {CL_INVALID_GLOBAL_OFFSET, 1, {4}, {1}, {SIZE_MAX - 1}},
        {CL_INVALID_GLOBAL_WORK_SIZE, 2, {SIZE_MAX, 2}, {1, 1}, {0}},
        {CL_SUCCESS, 2, {4, 0}, {1, 1}, {0}},
    };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 64, NULL);
    assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    assert_status(clSetKernelArg(kernel, 2, sizeof(cl_mem), &buffer), CL_INVALID_ARG_INDEX);
    assert_status(clSetKernelArg(kernel, 0, 4, &buffer), CL_INVALID_ARG_SIZE);

    test_cl_set_args(kernel, ARG(buffer), ARG(buffer));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_status(clEnqueueNDRangeKernel(cl->queue, kernel, cases[i].dimensions,
                                             cases[i].offset, cases[i].global, cases[i].local, 0,
                                             NULL, NULL),
                      cases[i].status);
    }
    assert_filled(cl, buffer, 0);
}

static void test_bad_query(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    char name[10] = "untouched";
    assert_status(clGetPlatformInfo(cl->platform, CL_PLATFORM_NAME, 9, name, NULL),
                  CL_INVALID_VALUE);
    assert_status(clGetDeviceInfo(cl->device, CL_PLATFORM_NAME, sizeof name, name, NULL),
                  CL_INVALID_VALUE);
    g_assert_cmpstr(name, ==, "untouched");
    assert_cl(clGetPlatformInfo(cl->platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    g_assert_cmpstr(name, ==, "StreamOCL");
}

static void test_absent_features_say_so(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    if (!on_cpu()) {
        cl_bitfield svm = ASK(cl_bitfield, clGetDeviceInfo, cl->device, CL_DEVICE_SVM_CAPABILITIES);
        g_assert_false(svm & ~CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
        g_assert_null(clSVMAlloc(cl->context, svm ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0, 64, 0));
    }
    g_assert_false(ASK(cl_bool, clGetDeviceInfo, cl->device, CL_DEVICE_PIPE_SUPPORT));
    assert_fails(CL_INVALID_OPERATION, clCreatePipe, cl->context, 0, 4, 4, NULL);
    assert_fails(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueue, cl->context, cl->device,
                 CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void test_log_gives_the_reason(void)
{
    if (!in_child("STREAMOCL_LOG=error")) {
        g_test_trap_assert_stderr("streamocl: error: clEnqueueNDRangeKernel: "
                                  "CL_INVALID_KERNEL_ARGS: argument 0 (in) of increment has not "
                                  "been set\n");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    assert_status(
        clEnqueueNDRangeKernel(cl->queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL),
        CL_INVALID_KERNEL_ARGS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/errors/handle-of-another-kind", test_handle_of_another_kind);
    g_test_add_func("/errors/released-handle", test_released_handle);
    g_test_add_func("/errors/object-of-another-context", test_object_of_another_context);
    g_test_add_func("/errors/bad-buffer", test_bad_buffer);
    g_test_add_func("/errors/range-that-wraps-round", test_range_that_wraps_round);
    g_test_add_func("/errors/bad-launch", test_bad_launch);
    g_test_add_func("/errors/bad-query", test_bad_query);
    g_test_add_func("/errors/absent-features-say-so", test_absent_features_say_so);
    g_test_add_func("/errors/log-gives-the-reason", test_log_gives_the_reason);
    return g_test_run();
}
