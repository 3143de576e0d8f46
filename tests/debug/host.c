/* Usage: host source|binary|linked OPTIONS KERNEL [ITEMS]
 * Makes a program of kernels.cl in one of those ways, runs the kernel in groups of 8, and prints a
 * digest of its buffer. */
#include "support/opencl.h"

#include <stdio.h>
#include <stdlib.h>

static cl_program reload(const test_cl *cl, cl_program built)
{
    size_t size = 0;
    assert_cl(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    g_autofree unsigned char *binary = g_malloc(size);
    assert_cl(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    cl_program program = clCreateProgramWithBinary(cl->context, 1, &cl->device, &size,
                                                   (const unsigned char **)&binary, NULL, NULL);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static cl_program make_program(const test_cl *cl, const char *way, const char *options)
{
    if (g_str_equal(way, "source"))
        return test_cl_build(cl, "debug/kernels.cl", options);
    g_auto(cl_program) first = test_cl_program(cl, "debug/kernels.cl");
    if (g_str_equal(way, "binary")) {
        assert_cl(clBuildProgram(first, 0, NULL, options, NULL, NULL));
        return reload(cl, first);
    }
    assert_cl(clCompileProgram(first, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    return clLinkProgram(cl->context, 0, NULL, NULL, 1, &first, NULL, NULL, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, "no_g_set_prgname", NULL);
    size_t items = argc > 4 ? strtoul(argv[4], NULL, 10) : 64;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = make_program(cl, argv[1], argv[2]);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, argv[3]);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, items * sizeof(cl_int), NULL);
    test_cl_set_args(kernel, ARG(buffer), ARG_VALUE(cl_int, 3));
    test_cl_launch(cl, kernel, (test_range){.global = {items}, .local = {8}});

    g_autofree void *result = test_cl_read(cl, buffer);
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, result, items * sizeof(cl_int));
    printf("digest %s\n", digest);
    return 0;
}
