/* What OpenCL C 2.0 and later ask of the host's side: ranges whose groups are not uniform or do not
 * hold whole sub-groups, program-scope variables, and C++. */
#include "common.h"

#include <CL/cl_ext.h>
#include <string.h>

enum { FACTS = 8 }; /* as in ranges.cl */

static size_t sub_group_fact(const test_cl *cl, cl_kernel kernel, cl_uint name, size_t local)
{
    return ASK(size_t, clGetKernelSubGroupInfo, kernel, cl->device, name, sizeof local, &local);
}

static void check_work_item(const cl_int *facts, test_range range, const size_t id[2], size_t width)
{
    size_t local[2];
    size_t size[2];
    for (int d = 0; d < 2; d++) {
        local[d] = id[d] % range.local[d];
        size[d] = MIN(range.local[d], range.global[d] - (id[d] - local[d]));
    }
    size_t linear = (local[1] * size[0]) + local[0];
    size_t groups = ((range.global[1] - 1) / range.local[1]) + 1;
    const size_t expected[FACTS] = {
        range.offset[0] + id[0] + (100 * (range.offset[1] + id[1])),
        local[0] + (100 * local[1]),
        size[0] + (100 * size[1]),
        range.local[0] + (100 * groups),
        linear,
        width ? linear % width : 0,
        width ? linear : 0,
        width ? size[0] * size[1] : 0,
    };
    for (int f = 0; f < FACTS; f++)
        g_assert_cmpint(facts[f], ==, expected[f]);
}

static void test_ranges(const void *collects)
{
    static const test_range ranges[] = {
        {.global = {64, 4}, .local = {32, 2}},
        {.global = {70, 5}, .local = {32, 2}, .offset = {3, 1}},
        {.global = {12, 15}, .local = {6, 5}, .offset = {0, 2}},
        {.global = {13, 7}, .local = {6, 5}, .offset = {1, 2}},
        {.global = {5, 1}, .local = {40, 1}},
    };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program =
        test_cl_build(cl, "api/kernels/ranges.cl",
                      collects ? "-cl-std=CL3.0 -DWIDTH=1 -DCOLLECTS" : "-cl-std=CL2.0 -DWIDTH=1");
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "describe");
    size_t width =
        collects ? sub_group_fact(cl, kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 64) : 0;
    /* A small kernel gets optimised code after a hundred launches. */
    for (size_t round = 0; round < sized(600, G_N_ELEMENTS(ranges)); round++) {
        test_range range = ranges[round % G_N_ELEMENTS(ranges)];
        size_t items = range.global[0] * range.global[1];
        g_auto(cl_mem) buffer = test_cl_buffer(cl, (items + 1) * FACTS * sizeof(cl_int), NULL);
        test_cl_set_args(kernel, ARG(buffer));
        test_cl_launch(cl, kernel, range);
        g_autofree cl_int *facts = test_cl_read(cl, buffer);
        for (size_t i = 0; i < items; i++)
            check_work_item(facts + (i * FACTS), range,
                            (size_t[]){i % range.global[0], i / range.global[0]}, width);
        g_assert_cmpint(facts[items * FACTS], ==, 0);
    }
}

static void test_uniform_groups_can_be_required(void)
{
    static const struct {
        const char *options;
        cl_int status;
    } builds[] = {
        {"-DWIDTH=1 -cl-std=CL3.1", CL_SUCCESS},
        {"-DWIDTH=1 -cl-std=CL3.0 -cl-uniform-work-group-size", CL_INVALID_WORK_GROUP_SIZE},
    };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 21 * sizeof(cl_int), NULL);
    for (size_t b = 0; b < G_N_ELEMENTS(builds); b++) {
        g_auto(cl_program) program = test_cl_build(cl, "api/kernels/ranges.cl", builds[b].options);
        g_auto(cl_kernel) kernel = test_cl_kernel(program, "count");
        test_cl_set_args(kernel, ARG(buffer));
        assert_status(clEnqueueNDRangeKernel(cl->queue, kernel, 1, NULL, (size_t[]){21},
                                             (size_t[]){8}, 0, NULL, NULL),
                      builds[b].status);
    }
    assert_filled(cl, buffer, 21);
}

static void test_required_sub_group_sizes(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    size_t sizes[16];
    size_t bytes = 0;
    assert_cl(
        clGetDeviceInfo(cl->device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, &bytes));
    g_assert_cmpuint(bytes / sizeof *sizes, ==, on_gpu() ? 6 : sized(7, 1));
    g_auto(cl_mem) buffer = test_cl_buffer(cl, 128 * sizeof(cl_int), NULL);
    for (size_t s = 0; s < bytes / sizeof *sizes; s++) {
        g_autofree char *options = g_strdup_printf("-cl-std=CL3.0 -DWIDTH=%zu", sizes[s]);
        g_auto(cl_program) program = test_cl_build(cl, "api/kernels/ranges.cl", options);
        g_auto(cl_kernel) kernel = test_cl_kernel(program, "required");
        g_assert_cmpuint(sub_group_fact(cl, kernel, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0), ==,
                         sizes[s]);
        g_assert_cmpuint(sub_group_fact(cl, kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 65), ==,
                         (64 / sizes[s]) + 1);
        test_cl_set_args(kernel, ARG(buffer));
        test_cl_launch(cl, kernel, (test_range){.global = {128}, .local = {64}});
        assert_filled(cl, buffer, (cl_int)sizes[s]);
    }
}

static void assert_build_fails(const char *path, const char *options, const char *reason)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_program(cl, path);
    assert_status(clBuildProgram(program, 0, NULL, options, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    g_autofree char *log = test_cl_build_log(cl, program);
    if (!strstr(log, reason))
        g_test_fail_printf("with %s, the log is: %s", options, log);
}

static void test_the_log_says_what_is_missing(void)
{
    assert_build_fails("api/kernels/ranges.cl", "-cl-std=CL3.0 -DWIDTH=12",
                       "requires sub-groups of 12");
    assert_build_fails("api/kernels/variables.cl", "-cl-std=CL3.0 -DLENGTH=100000000",
                       "variables have more than");
    assert_build_fails("api/kernels/absent.cl", "-cl-std=CL2.0 -DPIPES", "does not support pipes");
    assert_build_fails("api/kernels/absent.cl", "-cl-std=CL3.0 -DPIPES", "does not support pipes");
    assert_build_fails("api/kernels/absent.cl", "-cl-std=CL2.0",
                       "does not support device-side enqueue");
    assert_build_fails("api/kernels/absent.cl", "-cl-std=CL3.0",
                       "does not support device-side enqueue");
}

static void run_named(const test_cl *cl, cl_program program, const char *name, size_t items,
                      cl_mem out)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, name);
    if (out)
        test_cl_set_args(kernel, ARG(out));
    test_cl_launch(cl, kernel, (test_range){.global = {items}});
}

static cl_program from_binary(const test_cl *cl, cl_program built)
{
    size_t size = ASK(size_t, clGetProgramInfo, built, CL_PROGRAM_BINARY_SIZES);
    g_autofree unsigned char *binary = g_malloc(size);
    assert_cl(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    cl_program program = clCreateProgramWithBinary(cl->context, 1, &cl->device, &size,
                                                   (const unsigned char *[]){binary}, NULL, NULL);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void test_each_program_has_its_own_variables(void)
{
    enum { LENGTH = 1000 };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program =
        test_cl_build(cl, "api/kernels/variables.cl", "-cl-std=CL2.0 -DLENGTH=1000");
    g_assert_cmpuint(ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), ==, 4);
    g_assert_cmpuint(ASK(size_t, clGetProgramBuildInfo, program, cl->device,
                         CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE),
                     ==, ((2 * LENGTH) + 1) * sizeof(cl_int));
    g_auto(cl_mem) out = test_cl_buffer(cl, LENGTH * sizeof(cl_int), NULL);
    run_named(cl, program, "lengthen", 1, NULL);
    g_auto(cl_program) twin = from_binary(cl, program);
    for (cl_int step = 3; step <= 4; step++) {
        cl_program chosen = step == 3 ? twin : program;
        run_named(cl, chosen, "begin", LENGTH, NULL);
        run_named(cl, chosen, "go_on", LENGTH, NULL);
        run_named(cl, chosen, "report", LENGTH, out);
        assert_filled(cl, out, step);
    }
}

static void test_variables_stream(void)
{
    enum { LENGTH = 1 << 15, ROUNDS = 4 };
    if (!in_child("STREAMOCL_TILE_SIZE=4096")) {
        g_assert_cmpuint(child_figure("launches_streamed"), >=, 3);
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program =
        test_cl_build(cl, "api/kernels/variables.cl", "-cl-std=CL3.0 -DLENGTH=32768");
    g_auto(cl_mem) out = test_cl_buffer(cl, LENGTH * sizeof(cl_int), NULL);
    for (cl_int round = 0; round < ROUNDS; round++) {
        g_auto(cl_event) gate = new_user_event(cl);
        assert_cl(clEnqueueBarrierWithWaitList(cl->queue, 1, &gate, NULL));
        run_named(cl, program, "begin", LENGTH, NULL);
        run_named(cl, program, "go_on", LENGTH, NULL);
        run_named(cl, program, "lengthen", 1, NULL);
        run_named(cl, program, "report", LENGTH, out);
        assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_filled(cl, out, 3 + round);
    }
}

static void test_cxx(const void *options)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/classes.clcpp", options);
    g_assert_cmpuint(ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), ==, 1);
    g_auto(cl_mem) out = test_cl_buffer(cl, 16 * sizeof(cl_int), NULL);
    run_named(cl, program, "apply", 16, out);
    assert_filled(cl, out, 81 + 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/language/ranges/non-uniform", NULL, test_ranges);
    g_test_add_data_func("/language/ranges/with-sub-groups", "", test_ranges);
    g_test_add_func("/language/ranges/uniform-groups-can-be-required",
                    test_uniform_groups_can_be_required);
    g_test_add_func("/language/required-sub-group-sizes", test_required_sub_group_sizes);
    g_test_add_func("/language/the-log-says-what-is-missing", test_the_log_says_what_is_missing);
    g_test_add_func("/language/variables/each-program-has-its-own",
                    test_each_program_has_its_own_variables);
    g_test_add_func("/language/variables/stream", test_variables_stream);
    g_test_add_data_func("/language/c++/1.0", "-cl-std=CLC++", test_cxx);
    g_test_add_data_func("/language/c++/2021", "-cl-std=CLC++2021", test_cxx);
    return g_test_run();
}
