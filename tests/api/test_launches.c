/* What OpenCL 3.1 adds to launches and to a device's description. */
#include "api/common.h"

#include <CL/cl_ext.h>
#include <CL/cl_icd.h>
#include <string.h>
#include <unistd.h>

typedef cl_int suggest_fn(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *,
                          size_t *);

static cl_kernel kernel_named(const test_cl *cl, const char *name)
{
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/launches.cl", NULL);
    return test_cl_kernel(program, name);
}

/* Older loaders do not know the function, so this takes it from the table as a new one does. */
static suggest_fn *find_suggest(const test_cl *cl)
{
    const char *table = *(const char **)cl->platform;
    size_t last_of_3_0 = offsetof(cl_icd_dispatch, clSetContextDestructorCallback);
    void *entry = *(void *const *)(table + last_of_3_0 + sizeof(void *));
    g_assert_true(entry == clGetExtensionFunctionAddressForPlatform(
                               cl->platform, "clGetKernelSuggestedLocalWorkSizeKHR"));
    return (suggest_fn *)entry;
}

static void test_suggestion_is_what_a_launch_gets(void)
{
    static const size_t ranges[][3] = {{4096, 1, 1}, {97, 1, 1}, {96, 50, 1}, {8, 6, 10}};
    g_autoptr(test_cl) cl = test_cl_open(0);
    suggest_fn *suggest = find_suggest(cl);
    g_auto(cl_kernel) kernel = kernel_named(cl, "local_sizes");
    g_auto(cl_mem) out = test_cl_buffer(cl, sizeof(size_t[3]), NULL);
    size_t local[3];
    assert_status(suggest(cl->queue, kernel, 3, NULL, ranges[0], local), CL_INVALID_KERNEL_ARGS);
    test_cl_set_args(kernel, ARG(out));
    assert_status(suggest(cl->queue, kernel, 3, NULL, NULL, local), CL_INVALID_GLOBAL_WORK_SIZE);
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        assert_cl(suggest(cl->queue, kernel, 3, NULL, ranges[i], local));
        assert_cl(
            clEnqueueNDRangeKernel(cl->queue, kernel, 3, NULL, ranges[i], NULL, 0, NULL, NULL));
        g_autofree size_t *seen = test_cl_read(cl, out);
        g_assert_cmpmem(local, sizeof local, seen, sizeof local);
    }

    g_auto(cl_kernel) fixed = basic_kernel(cl, "group_size");
    test_cl_set_args(fixed, ARG(out));
    assert_cl(suggest(cl->queue, fixed, 1, NULL, ranges[0], local));
    g_assert_cmpuint(local[0], ==, 4);
}

static void test_local_argument_may_be_empty(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = kernel_named(cl, "stage_in_second");
    g_auto(cl_mem) data = test_cl_buffer(cl, sizeof(cl_int[32]), NULL);
    test_cl_set_args(kernel, ARG(data));
    if (ASK(cl_version, clGetDeviceInfo, cl->device, CL_DEVICE_NUMERIC_VERSION) <
        CL_MAKE_VERSION(3, 1, 0)) {
        assert_status(clSetKernelArg(kernel, 1, 0, NULL), CL_INVALID_ARG_SIZE);
        g_test_skip("without the SPIR-V translator this is OpenCL 3.0");
        return;
    }
    assert_cl(clSetKernelArg(kernel, 1, 0, NULL));
    assert_cl(clSetKernelArg(kernel, 2, sizeof(cl_int[8]), NULL));
    test_cl_launch(cl, kernel, (test_range){.global = {32}, .local = {8}});
    assert_filled(cl, data, 7);
}

/* Launches in bursts, until the log says what is wanted. */
static void count_steps_until(const char *wanted)
{
    enum { ITEMS = 1 << 14, BURST = 3, STEPS_FROM_27 = 111 };
    g_autofree char *path = NULL;
    const int file = g_file_open_tmp(NULL, &path, NULL);
    g_assert_cmpint(dup2(file, STDERR_FILENO), ==, STDERR_FILENO);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = kernel_named(cl, "count_steps");
    g_auto(cl_mem) steps = test_cl_buffer(cl, sizeof(cl_int[ITEMS]), NULL);
    test_cl_set_args(kernel, ARG(steps));
    gboolean is_logged = FALSE;
    for (int launches = BURST; !is_logged; launches += BURST) {
        g_assert_cmpint(launches, <, 30000);
        for (int i = 0; i < BURST; i++)
            test_cl_launch(cl, kernel, (test_range){.global = {ITEMS}});
        g_autofree cl_int *counts = test_cl_read(cl, steps);
        g_assert_cmpint(counts[26], ==, (gint64)launches * STEPS_FROM_27);
        g_autofree char *log = NULL;
        g_assert_true(g_file_get_contents(path, &log, NULL, NULL));
        is_logged = strstr(log, wanted) != NULL;
    }
    unlink(path);
}

static void test_a_doubtful_kernel_gets_a_trial(void)
{
    if (!on_cpu() || g_getenv("STREAMOCL_CHECK"))
        g_test_skip("there is only scalar code");
    else if (in_child("STREAMOCL_LOG=info"))
        count_steps_until("choice of code has won a trial");
}

static void test_device_and_driver_have_uuids(void)
{
    static const cl_uchar nil[CL_UUID_SIZE_KHR];
    cl_uchar device[CL_UUID_SIZE_KHR];
    cl_uchar driver[CL_UUID_SIZE_KHR];
    g_autoptr(test_cl) cl = test_cl_open(0);
    assert_cl(clGetDeviceInfo(cl->device, CL_DEVICE_UUID_KHR, sizeof device, device, NULL));
    assert_cl(clGetDeviceInfo(cl->device, CL_DRIVER_UUID_KHR, sizeof driver, driver, NULL));
    g_assert_true(memcmp(device, nil, sizeof nil) != 0 && memcmp(driver, nil, sizeof nil) != 0);
    g_assert_true(memcmp(device, driver, sizeof device) != 0);
    g_assert_false(ASK(cl_bool, clGetDeviceInfo, cl->device, CL_DEVICE_LUID_VALID_KHR));
}

static void test_programs_of_two_contexts_do_not_mix(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autoptr(test_cl) other = test_cl_open(0);
    g_auto(cl_program) own = test_cl_program(cl, "api/kernels/basic.cl");
    g_auto(cl_program) foreign = test_cl_program(other, "api/kernels/callee.cl");
    assert_status(
        clCompileProgram(own, 0, NULL, NULL, 1, &foreign, (const char *[]){"h"}, NULL, NULL),
        CL_INVALID_CONTEXT);
    assert_fails(CL_INVALID_CONTEXT, clLinkProgram, cl->context, 0, NULL, NULL, 1, &foreign, NULL,
                 NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/launches/suggestion-is-what-a-launch-gets",
                    test_suggestion_is_what_a_launch_gets);
    g_test_add_func("/launches/local-argument-may-be-empty", test_local_argument_may_be_empty);
    g_test_add_func("/launches/a-doubtful-kernel-gets-a-trial",
                    test_a_doubtful_kernel_gets_a_trial);
    g_test_add_func("/launches/device-and-driver-have-uuids", test_device_and_driver_have_uuids);
    g_test_add_func("/launches/programs-of-two-contexts-do-not-mix",
                    test_programs_of_two_contexts_do_not_mix);
    return g_test_run();
}
