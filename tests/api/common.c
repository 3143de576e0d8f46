#include "api/common.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *child_stats;

gboolean on_cpu(void)
{
    const char *devices = g_getenv("STREAMOCL_DEVICES");
    return !devices || g_str_has_prefix(devices, "cpu");
}

gboolean on_gpu(void)
{
    return !on_cpu() && g_str_has_prefix(g_getenv("STREAMOCL_DEVICES"), "cuda");
}

void rewrite_eagerly(void)
{
    g_setenv("STREAMOCL_MODE", "stream", TRUE);
    g_setenv("STREAMOCL_FUSE_AFTER", "0", TRUE);
    g_setenv("STREAMOCL_TILE_SIZE", "2K", TRUE);
    g_setenv("STREAMOCL_CPU_WORKERS", "2", TRUE);
}

cl_event new_user_event(const test_cl *cl)
{
    cl_int status = CL_SUCCESS;
    cl_event event = clCreateUserEvent(cl->context, &status);
    assert_cl(status);
    return event;
}

cl_command_queue new_queue(const test_cl *cl, cl_command_queue_properties properties)
{
    cl_int status = CL_SUCCESS;
    cl_command_queue queue = clCreateCommandQueue(cl->context, cl->device, properties, &status);
    assert_cl(status);
    return queue;
}

void set_queue_mode(const test_cl *cl, cl_queue_mode_streamocl mode)
{
    clSetCommandQueueModeSTREAMOCL_fn set_mode = NULL;
    *(void **)&set_mode =
        clGetExtensionFunctionAddressForPlatform(cl->platform, "clSetCommandQueueModeSTREAMOCL");
    assert_cl(set_mode(cl->queue, mode, NULL));
}

cl_kernel basic_kernel(const test_cl *cl, const char *name)
{
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/basic.cl", "-cl-kernel-arg-info");
    return test_cl_kernel(program, name);
}

void increment(cl_command_queue queue, cl_kernel kernel, cl_mem in, cl_mem out, cl_event wait,
               cl_event *event)
{
    size_t count = ASK(size_t, clGetMemObjectInfo, out, CL_MEM_SIZE) / sizeof(cl_int);
    test_cl_set_args(kernel, ARG(in), ARG(out));
    assert_cl(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, wait ? 1 : 0,
                                     wait ? &wait : NULL, event));
}

void assert_filled(const test_cl *cl, cl_mem buffer, cl_int value)
{
    size_t count = ASK(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(cl_int);
    g_autofree cl_int *values = test_cl_read(cl, buffer);
    for (size_t i = 0; i < count; i++)
        g_assert_cmpint(values[i], ==, value);
}

test_ring *test_ring_new(size_t bytes)
{
    test_ring *ring = g_new(test_ring, 1);
    ring->bytes = bytes;
    int file = memfd_create("ring", MFD_CLOEXEC);
    g_assert_no_errno(ftruncate(file, (off_t)bytes));
    for (int i = 0; i < 2; i++) {
        ring->views[i] = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        g_assert_true(ring->views[i] != MAP_FAILED);
    }
    g_assert_no_errno(close(file));
    return ring;
}

void test_ring_free(test_ring *ring)
{
    for (int i = 0; i < 2; i++)
        g_assert_no_errno(munmap(ring->views[i], ring->bytes));
    g_free(ring);
}

void await_count(const int *counter, int value)
{
    while (g_atomic_int_get(counter) < value)
        g_usleep(200);
    g_assert_cmpint(g_atomic_int_get(counter), ==, value);
}

gboolean in_child_with(const char *const *assignments)
{
    if (g_test_subprocess()) {
        for (; *assignments; assignments++) {
            g_auto(GStrv) parts = g_strsplit(*assignments, "=", 2);
            g_setenv(parts[0], parts[1], TRUE);
        }
        return TRUE;
    }

    g_autofree char *path = NULL;
    g_assert_true(g_close(g_file_open_tmp("streamocl-stats-XXXXXX", &path, NULL), NULL));
    g_setenv("STREAMOCL_STATS", path, TRUE);
    g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
    g_unsetenv("STREAMOCL_STATS");

    g_free(child_stats);
    g_assert_true(g_file_get_contents(path, &child_stats, NULL, NULL));
    g_unlink(path);
    g_test_trap_assert_passed();
    return FALSE;
}

static uint64_t figure_in(const char *stats, const char *key)
{
    g_autofree char *label = g_strdup_printf("\"%s\": ", key);
    const char *found = strstr(stats, label);
    g_assert_nonnull(found);
    return g_ascii_strtoull(found + strlen(label), NULL, 10);
}

uint64_t child_figure(const char *key)
{
    return figure_in(child_stats, key);
}

static void CL_CALLBACK keep_report(const char *text, size_t length, void *copy)
{
    g_string_append_len(copy, text, (gssize)length);
}

uint64_t own_figure(const char *key)
{
    cl_platform_id platform = NULL;
    assert_cl(clGetPlatformIDs(1, &platform, NULL));
    clGetReportSTREAMOCL_fn get_report = NULL;
    *(void **)&get_report =
        clGetExtensionFunctionAddressForPlatform(platform, "clGetReportSTREAMOCL");
    g_autoptr(GString) stats = g_string_new(NULL);
    assert_cl(get_report(platform, CL_REPORT_COUNTERS_STREAMOCL, keep_report, stats));
    return figure_in(stats->str, key);
}
