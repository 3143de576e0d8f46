/* Plain OpenCL programs that check their own results, to be run one at a time with `-p`. They
 * also print digests of those results, by which devices can be compared. */
#include "support/opencl.h"

#include <math.h>
#include <string.h>

#define KERNELS "simdev/kernels/programs.cl"

static gboolean small;
static char *binary_path;

static const GOptionEntry options[] = {
    {"small", 0, 0, G_OPTION_ARG_NONE, &small, "Use sizes that suit a slow simulation", NULL},
    {"binary", 0, 0, G_OPTION_ARG_FILENAME, &binary_path, "Take the kernels from here", "FILE"},
    G_OPTION_ENTRY_NULL,
};

static cl_program load_binary(const test_cl *cl)
{
    g_autofree char *binary = NULL;
    size_t size = 0;
    cl_int status = CL_SUCCESS;
    g_assert_true(g_file_get_contents(binary_path, &binary, &size, NULL));
    cl_program program = clCreateProgramWithBinary(cl->context, 1, &cl->device, &size,
                                                   (const unsigned char **)&binary, NULL, &status);
    assert_cl(status);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static cl_kernel build_kernel(const test_cl *cl, const char *file, const char *name)
{
    g_auto(cl_program) program = binary_path ? load_binary(cl) : test_cl_build(cl, file, NULL);
    return test_cl_kernel(program, name);
}

/* Small whole numbers, with which float arithmetic is exact in any order. */
static float *new_floats(int count)
{
    float *values = g_new(float, count);
    for (int i = 0; i < count; i++)
        values[i] = (float)(((i * 37) ^ (i >> 5)) % 61);
    return values;
}

static int *new_integers(int count, int limit)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(limit);
    int *values = g_new(int, count);
    for (int i = 0; i < count; i++)
        values[i] = g_rand_int_range(random, 0, limit);
    return values;
}

static void print_digest(const void *result, size_t size)
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, result, size);
    g_test_message("digest %s", digest);
}

static void assert_holds(const test_cl *cl, cl_mem buffer, const void *expected, size_t size)
{
    g_autofree void *found = test_cl_read(cl, buffer);
    g_assert_cmpmem(found, size, expected, size);
    print_digest(found, size);
}

static void run_chain(void)
{
    enum { KERNEL_COUNT = 6 };
    const int count = small ? 1 << 12 : 1 << 16;
    const size_t bytes = count * sizeof(float);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) scale = build_kernel(cl, KERNELS, "scale");
    g_autofree float *model = new_floats(count);
    g_auto(cl_mem) a = test_cl_buffer(cl, bytes, model);
    g_auto(cl_mem) b = test_cl_buffer(cl, bytes, model);
    const cl_mem buffers[] = {a, b};

    for (int step = 0; step < KERNEL_COUNT; step++) {
        float factor = (float)step + 1.5F;
        test_cl_set_args(scale, ARG(buffers[1 - (step % 2)]), ARG(buffers[step % 2]), ARG(factor));
        test_cl_launch(cl, scale, (test_range){.global = {count}});
        for (int i = 0; i < count; i++)
            model[i] *= factor;
    }
    assert_holds(cl, a, model, bytes);
}

static void run_stencil(void)
{
    enum { STEPS = 6 };
    const int side = small ? 66 : 258, count = side * side;
    const size_t bytes = count * sizeof(float);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) relax = build_kernel(cl, KERNELS, "relax");
    g_autofree float *even = new_floats(count);
    g_autofree float *odd = new_floats(count);
    g_auto(cl_mem) a = test_cl_buffer(cl, bytes, even);
    g_auto(cl_mem) b = test_cl_buffer(cl, bytes, odd);
    const cl_mem buffers[] = {a, b};

    for (int step = 0; step < STEPS; step++) {
        test_cl_set_args(relax, ARG(buffers[1 - (step % 2)]), ARG(buffers[step % 2]),
                         ARG_VALUE(int, side));
        test_cl_launch(cl, relax, (test_range){.global = {side - 2, side - 2}, .offset = {1, 1}});
        const float *from = step % 2 ? odd : even;
        float *to = step % 2 ? even : odd;
        for (int i = side; i < count - side; i++) {
            if ((i + 1) % side > 1)
                to[i] = (from[i - 1] + from[i + 1] + from[i - side] + from[i + side]) * 0.25F;
        }
    }
    assert_holds(cl, a, even, bytes);
}

static void run_align(void)
{
    enum { BLOCK = 16, MOST_BLOCKS = 24, MATCH = 2, MISMATCH = -1, GAP = -2 };
    const int blocks = small ? 4 : MOST_BLOCKS, length = BLOCK * blocks, pitch = length + 1;
    const size_t bytes = sizeof(int) * pitch * pitch;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) align = build_kernel(cl, "../examples/align.cl", "align");
    g_autofree int *letters = new_integers(2 * length, 4);
    g_autofree int *model = g_malloc0(bytes);
    char texts[2][BLOCK * MOST_BLOCKS] = {0};
    for (int i = 0, row = pitch; i < length; i++, row += pitch) {
        texts[0][i] = "ACGT"[letters[i]];
        texts[1][i] = "ACGT"[letters[length + i]];
        model[i + 1] = model[row] = (i + 1) * GAP;
    }
    g_auto(cl_mem) scores = test_cl_buffer(cl, bytes, model);
    g_auto(cl_mem) across = test_cl_buffer(cl, length, texts[0]);
    g_auto(cl_mem) down = test_cl_buffer(cl, length, texts[1]);

    for (int diagonal = 0; diagonal < (2 * blocks) - 1; diagonal++) {
        int first = MAX(0, diagonal - blocks + 1);
        size_t groups = MIN(diagonal, blocks - 1) - first + 1;
        test_cl_set_args(align, ARG(scores), ARG(across), ARG(down), ARG_VALUE(int, pitch),
                         ARG(diagonal), ARG(first), ARG_VALUE(int, MATCH), ARG_VALUE(int, MISMATCH),
                         ARG_VALUE(int, GAP));
        test_cl_launch(cl, align, (test_range){.global = {groups * BLOCK}, .local = {BLOCK}});
    }

    for (int y = 0; y < length; y++) {
        for (int x = 0, i = y * pitch; x < length; x++, i++) {
            int paired = model[i] + (texts[0][x] == texts[1][y] ? MATCH : MISMATCH);
            int skipped = MAX(model[i + 1], model[i + pitch]) + GAP;
            model[i + pitch + 1] = MAX(paired, skipped);
        }
    }
    assert_holds(cl, scores, model, bytes);
}

static void run_matrix(void)
{
    const int n = small ? 32 : 128, count = n * n;
    const size_t bytes = count * sizeof(float);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) multiply = build_kernel(cl, KERNELS, "multiply");
    g_autofree float *values = new_floats(2 * count);
    g_auto(cl_mem) a = test_cl_buffer(cl, bytes, values);
    g_auto(cl_mem) b = test_cl_buffer(cl, bytes, values + count);
    g_auto(cl_mem) c = test_cl_buffer(cl, bytes, values);
    test_cl_set_args(multiply, ARG(c), ARG(a), ARG(b), ARG_VALUE(int, n));
    test_cl_launch(cl, multiply, (test_range){.global = {n, n}});

    g_autofree float *model = g_malloc0(bytes);
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < n; k++)
            model[i] += values[(i / n * n) + k] * values[count + (k * n) + (i % n)];
    }
    assert_holds(cl, c, model, bytes);
}

/* Indirect reads, then local and global atomics on their results. */
static void run_histogram(void)
{
    enum { BINS = 50 };
    const int count = small ? 1 << 12 : 1 << 15;
    const size_t bytes = count * sizeof(int);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) gather = build_kernel(cl, KERNELS, "gather");
    g_auto(cl_kernel) histogram = build_kernel(cl, KERNELS, "histogram");
    g_autofree int *values = new_integers(count, 1000);
    g_autofree int *order = new_integers(count, count);
    int model[BINS] = {0};
    g_auto(cl_mem) table = test_cl_buffer(cl, bytes, values);
    g_auto(cl_mem) indices = test_cl_buffer(cl, bytes, order);
    g_auto(cl_mem) gathered = test_cl_buffer(cl, bytes, values);
    g_auto(cl_mem) totals = test_cl_buffer(cl, sizeof model, model);

    test_cl_set_args(gather, ARG(gathered), ARG(table), ARG(indices));
    test_cl_launch(cl, gather, (test_range){.global = {count}});
    test_cl_set_args(histogram, ARG(totals), ARG(gathered), ARG_VALUE(int, BINS),
                     ARG_LOCAL(sizeof model));
    test_cl_launch(cl, histogram, (test_range){.global = {count}, .local = {256}});
    for (int i = 0; i < count; i++)
        model[values[order[i]] % BINS]++;
    assert_holds(cl, totals, model, sizeof model);
}

/* Indirect reads of a table that is far smaller than their number. */
static void run_lookup(void)
{
    enum { ENTRIES = 1024 };
    const int count = small ? 1 << 12 : 1 << 16;
    const size_t bytes = count * sizeof(int);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) gather = build_kernel(cl, KERNELS, "gather");
    g_autofree int *values = new_integers(ENTRIES, 1 << 20);
    g_autofree int *model = new_integers(count, ENTRIES);
    g_auto(cl_mem) table = test_cl_buffer(cl, ENTRIES * sizeof(int), values);
    g_auto(cl_mem) indices = test_cl_buffer(cl, bytes, model);
    g_auto(cl_mem) gathered = test_cl_buffer(cl, bytes, model);
    test_cl_set_args(gather, ARG(gathered), ARG(table), ARG(indices));
    test_cl_launch(cl, gather, (test_range){.global = {count}});
    for (int i = 0; i < count; i++)
        model[i] = values[model[i]];
    assert_holds(cl, gathered, model, bytes);
}

/* Two steps of the stencil, with a buffer between them that is released at once. The second covers
 * only what the first has given neighbours. */
static void run_temporary(void)
{
    const int side = small ? 68 : 260, count = side * side;
    const size_t bytes = count * sizeof(float);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) relax = build_kernel(cl, KERNELS, "relax");
    float *grids[3];
    cl_mem buffers[3];
    for (int i = 0; i < 3; i++) {
        grids[i] = new_floats(count);
        buffers[i] = test_cl_buffer(cl, bytes, i == 1 ? NULL : grids[i]);
    }

    for (int step = 1; step < 3; step++) {
        const float *from = grids[step - 1];
        size_t inside = side - (2 * step);
        test_cl_set_args(relax, ARG(buffers[step]), ARG(buffers[step - 1]), ARG_VALUE(int, side));
        test_cl_launch(cl, relax, (test_range){.global = {inside, inside}, .offset = {step, step}});
        for (int y = step; y < side - step; y++) {
            for (int i = (y * side) + step; i < ((y + 1) * side) - step; i++)
                grids[step][i] =
                    (from[i - 1] + from[i + 1] + from[i - side] + from[i + side]) * 0.25F;
        }
    }
    assert_cl(clReleaseMemObject(buffers[1]));
    assert_holds(cl, buffers[2], grids[2], bytes);
    assert_cl(clReleaseMemObject(buffers[0]));
    assert_cl(clReleaseMemObject(buffers[2]));
    for (int i = 0; i < 3; i++)
        g_free(grids[i]);
}

/* Results that are rounded in every step, and that OpenCL does not fix to the last bit. */
static void run_maths(void)
{
    const int count = small ? 1 << 8 : 1 << 12;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) wander = build_kernel(cl, KERNELS, "wander");
    g_autofree int *seeds = new_integers(count, 1 << 20);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, count * sizeof(int), seeds);
    test_cl_set_args(wander, ARG(buffer), ARG(buffer));
    test_cl_launch(cl, wander, (test_range){.global = {count}});

    g_autofree float *found = test_cl_read(cl, buffer);
    for (int i = 0; i < count; i++) {
        double x = (seeds[i] + 1) / 100003.0;
        g_assert_cmpfloat_with_epsilon(found[i], (sin(x) * sqrt(x)) + exp(-x) + log(x), 1e-4);
    }
    print_digest(found, count * sizeof(float));
}

static void run_printf(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) greet = build_kernel(cl, KERNELS, "greet");
    const float values[] = {0.5F, 1.5F, 2.5F};
    g_auto(cl_mem) buffer = test_cl_buffer(cl, sizeof values, values);
    test_cl_set_args(greet, ARG(buffer));
    test_cl_launch(cl, greet, (test_range){.global = {G_N_ELEMENTS(values)}});
    assert_cl(clFinish(cl->queue));
}

static cl_int outcome(const test_cl *cl, cl_kernel kernel)
{
    g_auto(cl_event) event = NULL;
    cl_int status = CL_QUEUED;
    assert_cl(clEnqueueTask(cl->queue, kernel, 0, NULL, &event));
    clWaitForEvents(1, &event);
    assert_cl(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

/* Needs a machine that faults, and has a short watchdog. */
static void run_faults(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) poke = build_kernel(cl, KERNELS, "poke");
    g_auto(cl_kernel) await = build_kernel(cl, KERNELS, "await");
    g_auto(cl_mem) flag = test_cl_buffer(cl, sizeof(int), NULL);
    test_cl_set_args(await, ARG(flag));
    test_cl_set_args(poke, ARG(flag), ARG_VALUE(int, 1 << 28));
    g_assert_cmpint(outcome(cl, poke), <, 0);
    g_assert_cmpint(outcome(cl, await), <, 0);

    test_cl_set_args(poke, ARG(flag), ARG_VALUE(int, 0));
    g_assert_cmpint(outcome(cl, poke), ==, CL_COMPLETE);
    g_assert_cmpint(outcome(cl, await), ==, CL_COMPLETE);
}

/* Needs a machine that breaks down. */
static void run_breakdown(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) poke = build_kernel(cl, KERNELS, "poke");
    g_auto(cl_mem) flag = test_cl_buffer(cl, sizeof(int), NULL);
    test_cl_set_args(poke, ARG(flag), ARG_VALUE(int, 0));
    g_assert_cmpint(outcome(cl, poke), <, 0);
    g_assert_cmpint(outcome(cl, poke), <, 0);
}

/* Needs a device that cannot be opened. */
static void run_no_device(void)
{
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    assert_cl(clGetPlatformIDs(1, &platform, NULL));
    g_assert_cmpint(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count), ==,
                    CL_DEVICE_NOT_FOUND);
}

/* Needs two devices, which take turns with the same buffers. */
static void run_two_devices(void)
{
    enum { COUNT = 4096, BYTES = COUNT * sizeof(float), TURNS = 4 };
    test_cl sides[2] = {0};
    cl_device_id devices[2];
    assert_cl(clGetPlatformIDs(1, &sides[0].platform, NULL));
    assert_cl(clGetDeviceIDs(sides[0].platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    g_auto(cl_context) context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    g_auto(cl_command_queue) first = clCreateCommandQueue(context, devices[0], 0, NULL);
    g_auto(cl_command_queue) second = clCreateCommandQueue(context, devices[1], 0, NULL);
    for (int i = 0; i < 2; i++)
        sides[i] = (test_cl){sides[0].platform, devices[i], context, i ? second : first};

    g_auto(cl_program) program = test_cl_program(sides, KERNELS);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    g_auto(cl_kernel) scale = test_cl_kernel(program, "scale");
    g_autofree float *model = new_floats(COUNT);
    g_auto(cl_mem) buffer = test_cl_buffer(sides, BYTES, model);
    test_cl_set_args(scale, ARG(buffer), ARG(buffer), ARG_VALUE(float, 2));
    for (int turn = 0; turn < TURNS; turn++) {
        test_cl_launch(&sides[turn % 2], scale, (test_range){.global = {COUNT}});
        assert_cl(clFinish(sides[turn % 2].queue));
    }
    for (int i = 0; i < COUNT; i++)
        model[i] *= 1 << TURNS;
    assert_holds(sides, buffer, model, BYTES);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    g_option_context_add_main_entries(parser, options, NULL);
    g_assert_true(g_option_context_parse(parser, &argc, &argv, NULL));
    g_test_add_func("/chain", run_chain);
    g_test_add_func("/stencil", run_stencil);
    g_test_add_func("/align", run_align);
    g_test_add_func("/matrix", run_matrix);
    g_test_add_func("/histogram", run_histogram);
    g_test_add_func("/lookup", run_lookup);
    g_test_add_func("/temporary", run_temporary);
    g_test_add_func("/maths", run_maths);
    g_test_add_func("/printf", run_printf);
    g_test_add_func("/faults", run_faults);
    g_test_add_func("/breakdown", run_breakdown);
    g_test_add_func("/no-device", run_no_device);
    g_test_add_func("/two-devices", run_two_devices);
    return g_test_run();
}
