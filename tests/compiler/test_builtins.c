/* Runs the kernels in checks/, which test the language and its builtins from the inside. */
#include "support/opencl.h"

#include <sys/mman.h>
#include <unistd.h>

/* As in checks/check.cl. */
enum { GROUP = 24, ITEMS = 2 * GROUP };

typedef struct {
    cl_int failed_line, checks, zero;
    cl_ulong memory[256];
} report;

static void run_checks(const test_cl *cl, cl_program program, const char *name)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, name);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, sizeof(report), NULL);
    test_cl_set_args(kernel, ARG(buffer));
    test_cl_launch(cl, kernel, (test_range){.global = {ITEMS}, .local = {GROUP}});
    g_autofree report *result = test_cl_read(cl, buffer);
    g_assert_cmpint(result->checks, >, 0);
    if (result->failed_line)
        g_test_fail_printf("%s: the check on line %d failed", name, result->failed_line);
}

static void test_file(const void *name)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autofree char *path = g_strdup_printf("compiler/checks/%s.cl", (const char *)name);
    g_autofree char *options =
        g_strdup_printf("-cl-std=CL3.0 -I \"%s/compiler/checks\"", g_test_get_dir(G_TEST_DIST));
    g_auto(cl_program) program = test_cl_build(cl, path, options);

    char names[4096];
    assert_cl(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL));
    g_auto(GStrv) kernels = g_strsplit(names, ";", -1);
    g_assert_nonnull(kernels[0]);
    for (char **kernel = kernels; *kernel; kernel++)
        run_checks(cl, program, *kernel);
}

static void test_triples_stop_at_the_end_of_memory(void)
{
    enum { TRIPLES = 32, FLOATS = 3 * TRIPLES };
    const size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(pages != MAP_FAILED);
    g_assert_cmpint(mprotect(pages + page, page, PROT_NONE), ==, 0);
    float *last = (float *)(pages + page) - FLOATS;
    for (int i = 0; i < FLOATS; i++)
        last[i] = (float)i;

    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "compiler/programs/arguments.cl", NULL);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "copy_triples");
    cl_mem buffer =
        clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, FLOATS * sizeof(float), last, NULL);
    test_cl_set_args(kernel, ARG(buffer), ARG(buffer));
    test_cl_launch(cl, kernel, (test_range){.global = {TRIPLES}});
    test_cl_launch(cl, kernel, (test_range){.global = {1}, .offset = {TRIPLES - 1}});
    g_autofree float *result = test_cl_read(cl, buffer);
    for (int i = 0; i < FLOATS; i++)
        g_assert_cmpfloat(result[i], ==, i + (i < FLOATS - 3 ? 1 : 2));
    assert_cl(clReleaseMemObject(buffer));
    assert_cl(clFinish(cl->queue));
    munmap(pages, 2 * page);
}

static void test_structures_and_triples_by_value(void)
{
    const struct {
        cl_char tag;
        cl_float3 position;
        cl_int counts[4];
    } particle = {2, {{0, 0, 4}}, {1000, 2000, 3000, 4000}};
    const cl_float point[2] = {0, 8};
    const cl_float3 triple = {{0, 0, 16}};

    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "compiler/programs/arguments.cl", NULL);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "by_value");
    g_auto(cl_mem) out = test_cl_buffer(cl, ITEMS * sizeof(float), NULL);
    test_cl_set_args(kernel, ARG_VALUE(cl_char, 1), ARG(particle), ARG(point), ARG(triple),
                     ARG(out));
    test_cl_launch(cl, kernel, (test_range){.global = {ITEMS}});
    g_autofree float *result = test_cl_read(cl, out);
    for (int i = 0; i < ITEMS; i++)
        g_assert_cmpfloat(result[i], ==,
                          131 + particle.counts[i % 4] + particle.counts[(i + 1) % 4]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/checks/conversion", "conversion", test_file);
    g_test_add_data_func("/checks/dead-code", "dead_code", test_file);
    g_test_add_data_func("/checks/generic", "generic", test_file);
    g_test_add_data_func("/checks/integer", "integer", test_file);
    g_test_add_data_func("/checks/language", "language", test_file);
    g_test_add_data_func("/checks/punning", "punning", test_file);
    g_test_add_data_func("/checks/real", "real", test_file);
    g_test_add_data_func("/checks/sub-group", "sub_group", test_file);
    g_test_add_data_func("/checks/work-group", "work_group", test_file);
    g_test_add_func("/arguments/triples-stop-at-the-end", test_triples_stop_at_the_end_of_memory);
    g_test_add_func("/arguments/by-value", test_structures_and_triples_by_value);
    return g_test_run();
}
