/* The library as a plug-in: opened with dlopen, and closed again. */
#include "api/common.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

enum { BYTES = 32 << 20 };

/* Reaches the entry points as the ICD loader does. */
static void start_filling(void *library)
{
    __typeof__(clGetPlatformIDs) *get_platforms = dlsym(library, "clIcdGetPlatformIDsKHR");
    cl_platform_id platform;
    cl_device_id device;
    assert_cl(get_platforms(1, &platform, NULL));
    const cl_icd_dispatch *cl = *(const cl_icd_dispatch **)platform;
    assert_cl(cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));

    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = cl->clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = cl->clCreateBuffer(context, 0, BYTES, NULL, NULL);
    for (cl_int i = 0; i < 20; i++) {
        cl_int echo = -1;
        assert_cl(cl->clEnqueueFillBuffer(queue, buffer, &i, sizeof i, 0, BYTES, 0, NULL, NULL));
        if (i == 0) {
            assert_cl(cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &echo, 0, NULL, NULL));
            g_assert_cmpint(echo, ==, 0);
        }
    }
    assert_cl(cl->clReleaseMemObject(buffer));
    assert_cl(cl->clReleaseCommandQueue(queue));
    assert_cl(cl->clReleaseContext(context));
}

static void test_closed_with_work_in_flight(void)
{
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(RUNTIME_LIBRARY, RTLD_NOW | RTLD_LOCAL);
        g_assert_nonnull(library);
        start_filling(library);
        g_assert_cmpint(dlclose(library), ==, 0);
        g_usleep(10000);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/loading/closed-with-work-in-flight", test_closed_with_work_in_flight);
    return g_test_run();
}
