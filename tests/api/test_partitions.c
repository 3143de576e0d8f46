/* Sub-devices of the cpu device. */
#include "api/common.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

typedef cl_device_partition_property scheme;

enum { BYTES = 64 << 10 };

static cl_device_id root_device(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    assert_cl(clGetPlatformIDs(1, &platform, NULL));
    assert_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    return device;
}

static cl_uint units_of(cl_device_id device)
{
    return ASK(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
}

static void release_device(void *device)
{
    assert_cl(clReleaseDevice(device));
}

static GPtrArray *cut(cl_device_id parent, const scheme *list)
{
    cl_uint count = 0;
    assert_cl(clCreateSubDevices(parent, list, 0, NULL, &count));
    GPtrArray *devices = g_ptr_array_new_with_free_func(release_device);
    g_ptr_array_set_size(devices, (gint)count);
    assert_cl(clCreateSubDevices(parent, list, count, (cl_device_id *)devices->pdata, NULL));
    return devices;
}

/* Its queue is on the first device. */
static test_cl *open_on(void *const *devices, cl_uint count)
{
    cl_int status = CL_SUCCESS;
    test_cl *cl = g_new0(test_cl, 1);
    cl->device = devices[0];
    cl->context = clCreateContext(NULL, count, (const cl_device_id *)devices, NULL, NULL, &status);
    assert_cl(status);
    cl->queue = new_queue(cl, 0);
    return cl;
}

static void test_schemes_share_out_the_workers(void)
{
    if (!in_child("STREAMOCL_CPU_WORKERS=7"))
        return;
    cl_device_id root = root_device();
    g_autoptr(GPtrArray) thirds = cut(root, (scheme[]){CL_DEVICE_PARTITION_EQUALLY, 2, 0});
    g_assert_cmpuint(thirds->len, ==, 3);
    g_assert_cmpuint(units_of(thirds->pdata[2]), ==, 2);

    const scheme counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 5, 0, 0};
    g_autoptr(GPtrArray) parts = cut(root, counts);
    g_assert_cmpuint(units_of(parts->pdata[1]), ==, 5);
    scheme told[G_N_ELEMENTS(counts)];
    assert_cl(clGetDeviceInfo(parts->pdata[1], CL_DEVICE_PARTITION_TYPE, sizeof told, told, NULL));
    g_assert_cmpmem(told, sizeof told, counts, sizeof counts);

    g_autoptr(GPtrArray) inner =
        cut(parts->pdata[1], (scheme[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0});
    g_assert_cmpuint(inner->len, ==, 5);
    g_assert_true(ASK(cl_device_id, clGetDeviceInfo, inner->pdata[4], CL_DEVICE_PARENT_DEVICE) ==
                  parts->pdata[1]);

    assert_status(clCreateSubDevices(root, (scheme[]){CL_DEVICE_PARTITION_BY_COUNTS, 4, 4, 0, 0}, 0,
                                     NULL, NULL),
                  CL_INVALID_DEVICE_PARTITION_COUNT);
    assert_status(clCreateSubDevices(inner->pdata[0], (scheme[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0},
                                     0, NULL, NULL),
                  CL_DEVICE_PARTITION_FAILED);
    assert_status(clCreateSubDevices(root, counts, 1, &(cl_device_id){NULL}, NULL),
                  CL_INVALID_VALUE);
}

static void test_domains_cover_the_device(void)
{
    const scheme next[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                           CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE, 0};
    cl_device_id root = root_device();
    if (clCreateSubDevices(root, next, 0, NULL, NULL) != CL_SUCCESS) {
        g_test_skip("the device has one core, or its clusters are not tied to processors");
        return;
    }
    const cl_device_affinity_domain offered =
        ASK(cl_device_affinity_domain, clGetDeviceInfo, root, CL_DEVICE_PARTITION_AFFINITY_DOMAIN);
    for (scheme domain = 1; domain < next[1]; domain *= 2)
        assert_status(clCreateSubDevices(root, (scheme[]){next[0], domain, 0}, 0, NULL, NULL),
                      offered & domain ? CL_SUCCESS : CL_INVALID_VALUE);
    g_autoptr(GPtrArray) domains = cut(root, next);
    cl_uint units = 0;
    for (guint i = 0; i < domains->len; i++)
        units += units_of(domains->pdata[i]);
    g_assert_cmpuint(domains->len, >, 1);
    g_assert_cmpuint(units, ==, units_of(root));
    scheme told[3];
    assert_cl(
        clGetDeviceInfo(domains->pdata[0], CL_DEVICE_PARTITION_TYPE, sizeof told, told, NULL));
    g_assert_cmpint(told[1], !=, next[1]);
}

/* The program is built only for the root, which the sub-devices fall back on. */
static void test_a_buffer_passes_through_many_devices(void)
{
    enum { PARTS = 63 };
    if (!in_child("STREAMOCL_CPU_WORKERS=64")) {
        g_assert_cmpuint(child_figure("launches"), ==, PARTS + 1);
        return;
    }
    cl_device_id root = root_device();
    g_autoptr(GPtrArray) devices = cut(root, (scheme[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0});
    g_ptr_array_insert(devices, 0, root);
    assert_fails(CL_OUT_OF_RESOURCES, clCreateContext, NULL, devices->len,
                 (const cl_device_id *)devices->pdata, NULL, NULL);
    g_autoptr(test_cl) cl = open_on(devices->pdata, PARTS + 1);
    g_auto(cl_program) program = test_cl_program(cl, "api/kernels/basic.cl");
    assert_cl(clBuildProgram(program, 1, &root, NULL, NULL, NULL));
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "increment");
    g_auto(cl_mem) data = test_cl_buffer(cl, BYTES, NULL);

    g_auto(cl_event) last = NULL;
    for (int i = 0; i <= PARTS; i++) {
        g_auto(cl_command_queue) queue =
            clCreateCommandQueue(cl->context, devices->pdata[i], 0, NULL);
        g_auto(cl_event) before = last;
        increment(queue, kernel, data, data, before, &last);
    }
    assert_cl(clWaitForEvents(1, &last));
    assert_filled(cl, data, PARTS + 1);
}

static void test_a_context_keeps_its_device(void)
{
    if (!in_child("STREAMOCL_CPU_WORKERS=2"))
        return;
    for (int round = 0; round < 40; round++) {
        GPtrArray *halves = cut(root_device(), (scheme[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0});
        cl_device_id device = halves->pdata[round % 2];
        g_autoptr(test_cl) cl = open_on((void **)&device, 1);
        assert_cl(clRetainDevice(device));
        g_assert_cmpuint(ASK(cl_uint, clGetDeviceInfo, device, CL_DEVICE_REFERENCE_COUNT), ==, 2);
        assert_cl(clReleaseDevice(device));
        g_ptr_array_unref(halves);

        g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
        g_auto(cl_mem) data = test_cl_buffer(cl, BYTES, NULL);
        increment(cl->queue, kernel, data, data, NULL, NULL);
        assert_filled(cl, data, 1);
    }
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    g_assert_no_errno(clock_gettime(clock, &now));
    return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

/* The processors that the runtime's workers may use. */
static cpu_set_t processors_of_workers(void)
{
    cpu_set_t all;
    CPU_ZERO(&all);
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    for (const char *id; (id = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename("/proc/self/task", id, "comm", NULL);
        g_autofree char *name = NULL;
        cpu_set_t own;
        if (g_file_get_contents(path, &name, NULL, NULL) && g_str_equal(name, "streamocl\n") &&
            sched_getaffinity((pid_t)strtol(id, NULL, 10), sizeof own, &own) == 0)
            CPU_OR(&all, &all, &own);
    }
    return all;
}

static void test_kernels_stay_on_their_processors(void)
{
    cpu_set_t allowed;
    g_assert_no_errno(sched_getaffinity(0, sizeof allowed, &allowed));
    if (CPU_COUNT(&allowed) < 2) {
        g_test_skip("there is one processor");
        return;
    }
    if (!in_child("STREAMOCL_CPU_WORKERS=2"))
        return;
    g_autoptr(GPtrArray) halves = cut(root_device(), (scheme[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0});
    cpu_set_t used[2];
    for (int half = 0; half < 2; half++) {
        g_autoptr(test_cl) cl = open_on(&halves->pdata[half], 1);
        g_auto(cl_program) program = test_cl_build(cl, "api/kernels/launches.cl", NULL);
        g_auto(cl_kernel) kernel = test_cl_kernel(program, "churn");
        g_auto(cl_mem) data = test_cl_buffer(cl, BYTES, NULL);
        test_cl_set_args(kernel, ARG(data));
        test_cl_launch(cl, kernel, (test_range){.global = {BYTES / sizeof(cl_uint)}});
        assert_cl(clFinish(cl->queue));

        /* A thread that waits may be on any processor, so it must not help. */
        double own = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        double all = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        test_cl_launch(cl, kernel, (test_range){.global = {BYTES / sizeof(cl_uint)}});
        assert_cl(clFinish(cl->queue));
        g_assert_cmpfloat(seconds_on(CLOCK_THREAD_CPUTIME_ID) - own, <,
                          (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - all) / 4);
        used[half] = processors_of_workers();
    }
    g_assert_cmpint(CPU_COUNT(&used[0]), <=, CPU_COUNT(&allowed) / 2);
    g_assert_cmpint(CPU_COUNT(&used[1]), >, CPU_COUNT(&used[0]));

    cpu_set_t after;
    g_assert_no_errno(sched_getaffinity(0, sizeof after, &after));
    g_assert_true(CPU_EQUAL(&after, &allowed));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/partitions/schemes-share-out-the-workers",
                    test_schemes_share_out_the_workers);
    g_test_add_func("/partitions/domains-cover-the-device", test_domains_cover_the_device);
    g_test_add_func("/partitions/a-buffer-passes-through-many-devices",
                    test_a_buffer_passes_through_many_devices);
    g_test_add_func("/partitions/a-context-keeps-its-device", test_a_context_keeps_its_device);
    g_test_add_func("/partitions/kernels-stay-on-their-processors",
                    test_kernels_stay_on_their_processors);
    return g_test_run();
}
