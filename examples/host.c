#include "host.h"

#include <stdlib.h>
#include <time.h>

void host_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_printerr("error: %s\n", message);
    exit(EXIT_FAILURE);
}

void host_check_status(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        host_fail("%s failed with OpenCL error %d", what, status);
}

static void release_kernel(gpointer kernel)
{
    host_check(clReleaseKernel(kernel));
}

/* Takes over `source`. */
static host *open_with_source(char *source)
{
    host *cl = g_new0(host, 1);
    cl->source = source;

    cl_platform_id platform = NULL;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS)
        host_fail("there is no OpenCL platform; start this program with `streamocl run --`");
    host_check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &cl->device, NULL));

    cl_int status = CL_SUCCESS;
    cl->context = clCreateContext(NULL, 1, &cl->device, NULL, NULL, &status);
    host_check_status(status, "clCreateContext");
    cl->queue = clCreateCommandQueue(cl->context, cl->device, 0, &status);
    host_check_status(status, "clCreateCommandQueue");
    cl->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_kernel);
    host_rebuild(cl, "\n");
    return cl;
}

host *host_open(const char *path)
{
    char *source = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &source, NULL, &error))
        host_fail("%s", error->message);
    return open_with_source(source);
}

/* A program that is one file has its kernels' text linked in, as by embedded/source.S. */
extern const char host_linked_source[] __attribute__((weak));

host *host_open_own(const char *name)
{
    if (host_linked_source)
        return open_with_source(g_strdup(host_linked_source));
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &error);
    if (!program)
        host_fail("%s", error->message);
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return host_open(path);
}

void host_close(host *cl)
{
    host_check(clFinish(cl->queue));
    g_hash_table_unref(cl->kernels);
    host_check(clReleaseProgram(cl->program));
    host_check(clReleaseCommandQueue(cl->queue));
    host_check(clReleaseContext(cl->context));
    g_free(cl->source);
    g_free(cl);
}

void host_rebuild(host *cl, const char *suffix)
{
    g_hash_table_remove_all(cl->kernels);
    if (cl->program)
        host_check(clReleaseProgram(cl->program));

    const char *parts[] = {cl->source, suffix};
    cl_int status = CL_SUCCESS;
    cl->program = clCreateProgramWithSource(cl->context, 2, parts, NULL, &status);
    host_check_status(status, "clCreateProgramWithSource");
    if (clBuildProgram(cl->program, 1, &cl->device, NULL, NULL, NULL) == CL_SUCCESS)
        return;

    size_t size = 0;
    clGetProgramBuildInfo(cl->program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = g_malloc0(size + 1);
    clGetProgramBuildInfo(cl->program, cl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    host_fail("the program does not build:\n%s", log);
}

cl_mem host_buffer(const host *cl, size_t bytes, const void *contents)
{
    cl_mem_flags flags = CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0);
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(cl->context, flags, bytes, (void *)contents, &status);
    host_check_status(status, "clCreateBuffer");
    return buffer;
}

void host_read(const host *cl, cl_mem buffer, size_t offset, size_t bytes, void *data)
{
    host_check(clEnqueueReadBuffer(cl->queue, buffer, CL_TRUE, offset, bytes, data, 0, NULL, NULL));
}

static cl_kernel find_kernel(host *cl, const char *name)
{
    cl_kernel kernel = g_hash_table_lookup(cl->kernels, name);
    if (!kernel) {
        cl_int status = CL_SUCCESS;
        kernel = clCreateKernel(cl->program, name, &status);
        host_check_status(status, "clCreateKernel");
        g_hash_table_insert(cl->kernels, g_strdup(name), kernel);
    }
    return kernel;
}

void host_launch_list(host *cl, const char *name, host_range range, const host_argument *arguments)
{
    cl_kernel kernel = find_kernel(cl, name);
    for (cl_uint i = 0; arguments[i].size > 0; i++)
        host_check(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value));

    cl_uint dimensions = 0;
    for (; dimensions < 3 && range.global[dimensions] > 0; dimensions++) {
        size_t group = MAX(range.local[dimensions], 1);
        range.global[dimensions] = (range.global[dimensions] + group - 1) / group * group;
    }
    host_check(clEnqueueNDRangeKernel(cl->queue, kernel, dimensions, NULL, range.global,
                                      range.local[0] ? range.local : NULL, 0, NULL, NULL));
}

double host_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((double)now.tv_sec * 1e3) + ((double)now.tv_nsec / 1e6);
}
