/* Programs and kernels: building, linking, binaries and arguments. */
#include "api/common.h"

#include <string.h>

static cl_program_binary_type binary_type(const test_cl *cl, cl_program program)
{
    return ASK(cl_program_binary_type, clGetProgramBuildInfo, program, cl->device,
               CL_PROGRAM_BINARY_TYPE);
}

static GBytes *binary_of(cl_program program)
{
    size_t size = ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    void *binary = g_malloc(size);
    assert_cl(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    return g_bytes_new_take(binary, size);
}

static cl_program load(const test_cl *cl, const void *binary, size_t size, cl_int expected)
{
    cl_int status = 1;
    cl_int binary_status = 1;
    cl_program program =
        clCreateProgramWithBinary(cl->context, 1, &cl->device, &size,
                                  (const unsigned char **)&binary, &binary_status, &status);
    assert_status(status, expected);
    assert_status(binary_status, expected);
    return program;
}

static cl_program link_all(const test_cl *cl, const char *options, cl_uint count,
                           const cl_program *inputs, cl_int expected)
{
    cl_int status = 1;
    cl_program program =
        clLinkProgram(cl->context, 0, NULL, options, count, inputs, NULL, NULL, &status);
    assert_status(status, expected);
    return program;
}

static cl_program compile(const test_cl *cl, const char *path, const char *options)
{
    cl_program program = test_cl_program(cl, path);
    assert_cl(clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void assert_applies(const test_cl *cl, cl_program program)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "apply");
    g_auto(cl_mem) data = test_cl_buffer(cl, sizeof(cl_int), &(cl_int){2});
    test_cl_set_args(kernel, ARG(data));
    assert_cl(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL));
    assert_filled(cl, data, 11);
}

static void test_library_links_after_a_round_trip(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) callee = compile(cl, "api/kernels/callee.cl", NULL);
    g_auto(cl_program) library = link_all(cl, "-create-library", 1, &callee, CL_SUCCESS);
    g_autoptr(GBytes) binary = binary_of(library);
    g_auto(cl_program) loaded =
        load(cl, g_bytes_get_data(binary, NULL), g_bytes_get_size(binary), CL_SUCCESS);
    g_assert_cmpuint(binary_type(cl, loaded), ==, CL_PROGRAM_BINARY_TYPE_LIBRARY);

    g_auto(cl_program) header = test_cl_program(cl, "api/kernels/with space/scale.h");
    g_auto(cl_program) caller = test_cl_program(cl, "api/kernels/caller.cl");
    assert_cl(clCompileProgram(caller, 0, NULL, NULL, 1, &header, (const char *[]){"scale.h"}, NULL,
                               NULL));
    g_assert_cmpuint(binary_type(cl, caller), ==, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    assert_fails(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, caller, "apply");

    g_auto(cl_program) whole = link_all(cl, NULL, 2, (cl_program[]){caller, loaded}, CL_SUCCESS);
    assert_applies(cl, whole);

    g_auto(cl_program) unresolved = link_all(cl, NULL, 1, &caller, CL_LINK_PROGRAM_FAILURE);
    g_autofree char *log = test_cl_build_log(cl, unresolved);
    g_assert_nonnull(strstr(log, "scale"));
}

static void test_include_path_may_have_spaces(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "api/kernels/with space", NULL);
    g_autofree char *options = g_strdup_printf("-I \"%s\"", folder);
    g_auto(cl_program) caller = compile(cl, "api/kernels/caller.cl", options);
    g_auto(cl_program) callee = compile(cl, "api/kernels/callee.cl", NULL);
    g_auto(cl_program) whole = link_all(cl, NULL, 2, (cl_program[]){caller, callee}, CL_SUCCESS);
    assert_applies(cl, whole);
}

static void test_damaged_binary_is_refused(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/basic.cl", NULL);
    size_t size = 0;
    g_autofree guint8 *binary = g_bytes_unref_to_data(binary_of(program), &size);
    g_assert_null(load(cl, binary, size / 2, CL_INVALID_BINARY));
    for (size_t at = 0; at < size; at += at < 64 ? 4 : size / 8) {
        binary[at] ^= 0x10;
        g_assert_null(load(cl, binary, size, CL_INVALID_BINARY));
        binary[at] ^= 0x10;
    }
    g_auto(cl_program) intact = load(cl, binary, size, CL_SUCCESS);
    assert_cl(clReleaseKernel(test_cl_kernel(intact, "increment")));
}

static void CL_CALLBACK note_build(G_GNUC_UNUSED cl_program program, void *counter)
{
    (*(int *)counter)++;
}

static void test_failed_build_has_diagnostics(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_program(cl, "api/kernels/broken.cl");
    int notified = 0;
    assert_status(clBuildProgram(program, 0, NULL, NULL, note_build, &notified),
                  CL_BUILD_PROGRAM_FAILURE);
    g_assert_cmpint(notified, ==, 1);
    assert_status(
        ASK(cl_build_status, clGetProgramBuildInfo, program, cl->device, CL_PROGRAM_BUILD_STATUS),
        CL_BUILD_ERROR);
    g_autofree char *log = test_cl_build_log(cl, program);
    g_assert_nonnull(strstr(log, "undeclared identifier"));
    assert_status(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL),
                  CL_INVALID_BUILD_OPTIONS);
}

static void test_rebuild_leaves_pending_launches_alone(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_program(cl, "api/kernels/broken.cl");
    g_auto(cl_event) gate = new_user_event(cl);
    cl_mem results[2];
    for (int i = 0; i < 2; i++) {
        g_autofree char *options = g_strdup_printf("-Dundeclared=%d", i + 1);
        assert_cl(clBuildProgram(program, 0, NULL, options, NULL, NULL));
        g_auto(cl_kernel) kernel = test_cl_kernel(program, "broken");
        results[i] = test_cl_buffer(cl, sizeof(cl_int), NULL);
        test_cl_set_args(kernel, ARG(results[i]));
        assert_cl(clEnqueueTask(cl->queue, kernel, 1, &gate, NULL));
        assert_status(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    }
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    for (int i = 0; i < 2; i++) {
        assert_filled(cl, results[i], i + 1);
        assert_cl(clReleaseMemObject(results[i]));
    }
}

static void test_clone_has_its_own_arguments(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "is_null");
    g_auto(cl_mem) out = test_cl_buffer(cl, sizeof(cl_int), NULL);
    test_cl_set_args(kernel, ARG(out), ARG(out));
    g_auto(cl_kernel) clone = clCloneKernel(kernel, NULL);
    assert_cl(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));

    assert_cl(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL));
    assert_filled(cl, out, 1);
    assert_cl(clEnqueueTask(cl->queue, clone, 0, NULL, NULL));
    assert_filled(cl, out, 0);
}

static void test_local_argument_is_described_and_placed(void)
{
    static const cl_int expected[] = {3, 2, 1, 6, 5, 4};
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "reverse_groups");
    char name[16];
    assert_cl(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
    g_assert_cmpstr(name, ==, "staging");
    g_assert_cmpuint(ASK(cl_uint, clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                     ==, CL_KERNEL_ARG_ADDRESS_LOCAL);

    g_auto(cl_mem) data = test_cl_buffer(cl, sizeof expected, (cl_int[]){1, 2, 3, 4, 5, 6});
    test_cl_set_args(kernel, ARG(data), ARG_LOCAL(12));
    g_assert_cmpuint(
        ASK(cl_ulong, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE), ==, 12);
    test_cl_launch(cl, kernel, (test_range){.global = {6}, .local = {3}});
    g_autofree cl_int *values = test_cl_read(cl, data);
    g_assert_cmpmem(values, sizeof expected, expected, sizeof expected);

    assert_cl(clSetKernelArg(kernel, 1, SIZE_MAX, NULL));
    assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
}

static void test_required_group_size_is_enforced(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "group_size");
    g_auto(cl_mem) out = test_cl_buffer(cl, 64 * sizeof(cl_int), NULL);
    test_cl_set_args(kernel, ARG(out));
    assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
    test_cl_launch(cl, kernel, (test_range){.global = {64}});
    assert_filled(cl, out, 4);
}

/* What the kernel `name` leaves in a buffer of one int that starts as 0. */
static cl_int result_of(const test_cl *cl, cl_program program, const char *name)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, name);
    g_auto(cl_mem) out = test_cl_buffer(cl, sizeof(cl_int), NULL);
    test_cl_set_args(kernel, ARG(out));
    assert_cl(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL));
    g_autofree cl_int *result = test_cl_read(cl, out);
    return *result;
}

static void test_inline_definitions_serve(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    static const char *const options[] = {"-DUNIT=1", "-DUNIT=1 -cl-opt-disable"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_auto(cl_program) program = test_cl_build(cl, "compiler/programs/inline.cl", options[i]);
        g_assert_cmpuint(ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), ==, 2);
        g_assert_cmpint(result_of(cl, program, "unit_1"), ==, 11111);
        g_assert_cmpint(result_of(cl, program, "shared"), ==, 7);
    }
}

static void test_linked_units_keep_their_inline_definitions(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) first = compile(cl, "compiler/programs/inline.cl", "-DUNIT=1");
    g_auto(cl_program) second = compile(cl, "compiler/programs/inline.cl", "-DUNIT=2");
    g_auto(cl_program) third = compile(cl, "compiler/programs/inline.cl", "-DUNIT=3");
    g_auto(cl_program) library =
        link_all(cl, "-create-library", 2, (cl_program[]){first, second}, CL_SUCCESS);
    g_auto(cl_program) whole = link_all(cl, NULL, 2, (cl_program[]){library, third}, CL_SUCCESS);
    g_assert_cmpuint(ASK(size_t, clGetProgramInfo, whole, CL_PROGRAM_NUM_KERNELS), ==, 4);
    g_assert_cmpint(result_of(cl, whole, "unit_1"), ==, 11111);
    g_assert_cmpint(result_of(cl, whole, "unit_2"), ==, 12222);
    g_assert_cmpint(result_of(cl, whole, "unit_3"), ==, 19);
    g_assert_cmpint(result_of(cl, whole, "shared"), ==, 7);
}

static void test_empty_assembly_restrains_relaxed_maths(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program =
        test_cl_build(cl, "compiler/programs/compensated.cl", "-cl-fast-relaxed-math");
    g_assert_cmpint(result_of(cl, program, "compensated"), ==, 1000);
}

static void test_punning_survives_linking(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) caller = compile(cl, "compiler/programs/pun.cl", "-DCALLER");
    g_auto(cl_program) callee =
        compile(cl, "compiler/programs/pun.cl", "-DCALLEE -cl-strict-aliasing");
    g_auto(cl_program) whole = link_all(cl, NULL, 2, (cl_program[]){caller, callee}, CL_SUCCESS);
    g_assert_cmpint(result_of(cl, whole, "pun"), ==, 0x11113334);
}

static void check_stored_binary(const char *file, const char *kernel, cl_int expected)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "compiler/programs", file, NULL);
    g_autofree char *binary = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(path, &binary, &size, NULL));
    if (!on_cpu()) {
        g_test_skip("the binary is for the cpu device");
        return;
    }
    g_auto(cl_program) program = load(cl, binary, size, CL_SUCCESS);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    g_assert_cmpint(result_of(cl, program, kernel), ==, expected);
}

static void test_punning_in_a_stored_binary(void)
{
    check_stored_binary("pun.format1.bin", "pun", 0x11113334);
}

static void test_stored_kernel_calls_a_kernel(void)
{
    check_stored_binary("nested.format1.bin", "outer", 42);
}

static void test_arguments_of_another_context(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autoptr(test_cl) other = test_cl_open(0);
    g_auto(cl_kernel) plain = basic_kernel(cl, "increment");
    g_auto(cl_mem) buffer = test_cl_buffer(other, 4, NULL);
    assert_status(clSetKernelArg(plain, 0, sizeof(cl_mem), &buffer), CL_INVALID_CONTEXT);
    if (!ASK(cl_bool, clGetDeviceInfo, cl->device, CL_DEVICE_IMAGE_SUPPORT))
        return;

    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/images.cl", NULL);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "sample");
    g_auto(cl_mem) image = clCreateImage2D(other->context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT},
                                           2, 2, 0, NULL, NULL);
    g_auto(cl_sampler) sampler =
        clCreateSampler(other->context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    assert_status(clSetKernelArg(kernel, 0, sizeof(cl_mem), &image), CL_INVALID_CONTEXT);
    assert_status(clSetKernelArg(kernel, 1, sizeof(cl_sampler), &sampler), CL_INVALID_CONTEXT);
    assert_status(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL), CL_INVALID_MEM_OBJECT);
    assert_status(clSetKernelArg(kernel, 1, sizeof(cl_sampler), NULL), CL_INVALID_SAMPLER);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/programs/library-links-after-a-round-trip",
                    test_library_links_after_a_round_trip);
    g_test_add_func("/programs/include-path-may-have-spaces", test_include_path_may_have_spaces);
    g_test_add_func("/programs/damaged-binary-is-refused", test_damaged_binary_is_refused);
    g_test_add_func("/programs/failed-build-has-diagnostics", test_failed_build_has_diagnostics);
    g_test_add_func("/programs/rebuild-leaves-pending-launches-alone",
                    test_rebuild_leaves_pending_launches_alone);
    g_test_add_func("/programs/clone-has-its-own-arguments", test_clone_has_its_own_arguments);
    g_test_add_func("/programs/local-argument-is-described-and-placed",
                    test_local_argument_is_described_and_placed);
    g_test_add_func("/programs/required-group-size-is-enforced",
                    test_required_group_size_is_enforced);
    g_test_add_func("/programs/empty-assembly-restrains-relaxed-maths",
                    test_empty_assembly_restrains_relaxed_maths);
    g_test_add_func("/programs/stored-kernel-calls-a-kernel", test_stored_kernel_calls_a_kernel);
    g_test_add_func("/programs/inline-definitions-serve", test_inline_definitions_serve);
    g_test_add_func("/programs/linked-units-keep-their-inline-definitions",
                    test_linked_units_keep_their_inline_definitions);
    g_test_add_func("/programs/punning-survives-linking", test_punning_survives_linking);
    g_test_add_func("/programs/punning-in-a-stored-binary", test_punning_in_a_stored_binary);
    g_test_add_func("/programs/arguments-of-another-context", test_arguments_of_another_context);
    return g_test_run();
}
