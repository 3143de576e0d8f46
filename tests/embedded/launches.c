/* Usage: launches OPTIONS NUMBER
 * Launches the kernels of launches.cl in ways that need different code, and prints a digest of each
 * result. Sizes, arguments and formats depend on NUMBER, which is 1 or 2. */
#include "support/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 18, BYTES = COUNT * sizeof(cl_uint) };

static test_cl *cl;
static cl_program program;
static cl_uint noise[COUNT];
static cl_mem in, out, other;
static size_t number;

static void print_digest(const char *name, const void *bytes)
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes, BYTES);
    printf("result %s %s\n", name, digest);
}

static void launch_and_print(const char *name, cl_kernel kernel, test_range range)
{
    test_cl_launch(cl, kernel, range);
    g_autofree void *result = test_cl_read(cl, out);
    print_digest(name, result);
}

static void launch_chain(void)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "divide");
    for (int round = 0; round < 3; round++) {
        cl_mem temporary = test_cl_buffer(cl, BYTES, NULL);
        test_cl_set_args(kernel, ARG(in), ARG(temporary), ARG_VALUE(cl_uint, 2 + number));
        test_cl_launch(cl, kernel, (test_range){.global = {COUNT}});
        test_cl_set_args(kernel, ARG(temporary), ARG(out), ARG_VALUE(cl_uint, 2 + number));
        test_cl_launch(cl, kernel, (test_range){.global = {COUNT}});
        assert_cl(clReleaseMemObject(temporary));
        assert_cl(clFinish(cl->queue));
    }
    g_autofree void *result = test_cl_read(cl, out);
    print_digest("chain", result);
}

static void launch_shapes(void)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "step_along");
    test_cl_set_args(kernel, ARG(in), ARG(out), ARG(other));
    launch_and_print("line", kernel, (test_range){.global = {COUNT - number}});
    launch_and_print("plane", kernel, (test_range){.global = {1024 + number, 99}});
    launch_and_print("column", kernel, (test_range){.global = {number, 999}});
    test_cl_set_args(kernel, ARG(out), ARG(out), ARG(out));
    launch_and_print("aliased", kernel, (test_range){.global = {1024 + number, 99}});

    cl_uint *shared = clSVMAlloc(cl->context, CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
    memcpy(shared, noise, BYTES);
    test_cl_set_args(kernel, ARG(in), ARG(out), ARG(other));
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, shared + number));
    launch_and_print("interior", kernel, (test_range){.global = {999}});
    clSVMFree(cl->context, shared);
}

static void launch_groups(void)
{
    g_auto(cl_kernel) reverse = test_cl_kernel(program, "reverse_groups");
    test_cl_set_args(reverse, ARG(in), ARG(out));
    launch_and_print("groups", reverse, (test_range){.global = {4096}, .local = {32 * number}});
    launch_and_print("ragged", reverse, (test_range){.global = {99, 9}, .local = {5 + number, 4}});

    g_auto(cl_kernel) count = test_cl_kernel(program, "count_sub_group");
    test_cl_set_args(count, ARG(out));
    launch_and_print("flattened", count, (test_range){.global = {42, 6}, .local = {5 + number, 3}});
    launch_and_print("both", count, (test_range){.global = {43, 7}, .local = {5 + number, 3}});
}

static void launch_others(void)
{
    g_auto(cl_kernel) wave = test_cl_kernel(program, "wave");
    test_cl_set_args(wave, ARG(in), ARG(out));
    launch_and_print("maths", wave, (test_range){.global = {999}});

    cl_image_format format = {CL_R, number == 1 ? CL_UNORM_INT8 : CL_SNORM_INT16};
    cl_image_desc size = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    g_auto(cl_mem) image =
        clCreateImage(cl->context, CL_MEM_COPY_HOST_PTR, &format, &size, noise, NULL);
    g_auto(cl_kernel) sample = test_cl_kernel(program, "sample");
    test_cl_set_args(sample, ARG(image), ARG(out));
    launch_and_print("image", sample, (test_range){.global = {COUNT}});
    launch_and_print("far", sample, (test_range){.global = {999}, .offset = {number << 33}});
}

/* As a program does that keeps its binaries. */
static cl_program reload(cl_program built)
{
    size_t size = 0;
    assert_cl(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    g_autofree unsigned char *binary = g_malloc(size);
    assert_cl(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    cl_program loaded = clCreateProgramWithBinary(cl->context, 1, &cl->device, &size,
                                                  (const unsigned char **)&binary, NULL, NULL);
    assert_cl(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    return loaded;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_cmpint(argc, ==, 3);
    number = strtoul(argv[2], NULL, 10);
    cl = test_cl_open(0);
    g_auto(cl_program) built = test_cl_program(cl, "embedded/launches.cl");
    cl_int status = clBuildProgram(built, 0, NULL, argv[1], NULL, NULL);
    if (status != CL_SUCCESS) {
        g_autofree char *log = test_cl_build_log(cl, built);
        printf("status %d\n%s\n", status, log);
        return EXIT_SUCCESS;
    }
    program = reload(built);

    for (cl_uint i = 0; i < COUNT; i++)
        noise[i] = i * 2654435761U;
    in = test_cl_buffer(cl, BYTES, noise);
    out = test_cl_buffer(cl, BYTES, NULL);
    other = test_cl_buffer(cl, BYTES, NULL);
    launch_chain();
    launch_shapes();
    launch_groups();
    launch_others();
    return EXIT_SUCCESS;
}
