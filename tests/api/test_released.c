/* What users made for an earlier release must keep working. The files are in released/. */
#include "api/common.h"

static void test_program_binary(const void *folder)
{
    static const cl_int expected[] = {7, 6, 4, 2, 7, 6, 4, 2};
    g_autofree char *path =
        g_test_build_filename(G_TEST_DIST, "api/released", folder, "program.bin", NULL);
    g_autofree char *binary = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(path, &binary, &size, NULL));

    g_autoptr(test_cl) cl = test_cl_open(0);
    cl_int status = CL_SUCCESS;
    g_auto(cl_program) program = clCreateProgramWithBinary(
        cl->context, 1, &cl->device, &size, (const unsigned char **)&binary, NULL, &status);
    assert_cl(status);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));

    g_auto(cl_kernel) kernel = test_cl_kernel(program, "fill_ramp");
    g_auto(cl_mem) out = test_cl_buffer(cl, sizeof expected, NULL);
    struct {
        cl_char step;
        cl_int start;
    } shape = {15, 4};
    test_cl_set_args(kernel, ARG(out), ARG_LOCAL(4 * sizeof(cl_int)), ARG(shape));
    test_cl_launch(cl, kernel, (test_range){.global = {8}, .local = {4}});
    g_autofree cl_int *values = test_cl_read(cl, out);
    g_assert_cmpmem(values, sizeof expected, expected, sizeof expected);
}

static void test_settings_and_driver(void)
{
    g_autofree char *path =
        g_test_build_filename(G_TEST_DIST, "api/released/0.1/settings.yaml", NULL);
    g_autofree char *setting = g_strconcat("STREAMOCL_CONFIG=", path, NULL);
    if (!in_child(setting, "STREAMOCL_DRIVER_PATH=" MOCK_FOLDER)) {
        g_test_trap_assert_stderr("");
        return;
    }

    g_autoptr(test_cl) cl = test_cl_open(0);
    char name[256];
    cl_device_id devices[2];
    assert_cl(clGetDeviceInfo(cl->device, CL_DEVICE_NAME, sizeof name, name, NULL));
    g_assert_true(g_str_has_prefix(name, "released"));
    assert_cl(clGetDeviceIDs(cl->platform, CL_DEVICE_TYPE_GPU, 2, devices, NULL));
    g_assert_cmpuint(ASK(cl_uint, clGetDeviceInfo, devices[1], CL_DEVICE_MAX_COMPUTE_UNITS), ==, 3);

    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 1 << 20, NULL);
    for (int i = 0; i < 3; i++)
        increment(cl->queue, kernel, buffer, buffer, NULL, NULL);
    assert_filled(cl, buffer, 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/released/program-binary", "0.1", test_program_binary);
    g_test_add_data_func("/released/program-binary-with-relations", "format-2",
                         test_program_binary);
    g_test_add_func("/released/settings-and-driver", test_settings_and_driver);
    return g_test_run();
}
