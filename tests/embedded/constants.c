/* Usage: constants WORD...
 * Prints what the kernel of each file stores. A word that ends in a slash is a folder to change to,
 * and one that ends in .bin is a program binary. If AROUND_MAIN names a file, a constructor and a
 * destructor do the same with that. */
#include <CL/cl.h>
#include <glib.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static cl_program create_program(cl_context context, cl_device_id device, const char *path,
                                 cl_int *status)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    if (g_str_has_suffix(path, ".bin"))
        return clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&bytes,
                                         NULL, status);
    return clCreateProgramWithSource(context, 1, (const char **)&bytes, &size, status);
}

static void print_constant(const char *path)
{
    cl_device_id device = NULL;
    g_assert_cmpint(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL), ==, CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_int status = CL_SUCCESS;
    cl_program program = create_program(context, device, path, &status);
    if (program)
        status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    if (status != CL_SUCCESS) {
        char log[1024] = "";
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        printf("status %d\n%s", status, log);
        return;
    }

    cl_int value = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, NULL);
    cl_kernel kernel = clCreateKernel(program, "store", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&buffer);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    printf("%d\n", value);
}

__attribute__((constructor, destructor)) static void run_around_main(void)
{
    if (getenv("AROUND_MAIN"))
        print_constant(getenv("AROUND_MAIN"));
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (g_str_has_suffix(argv[i], "/"))
            g_assert_no_errno(chdir(argv[i]));
        else
            print_constant(argv[i]);
    return EXIT_SUCCESS;
}
