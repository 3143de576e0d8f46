/* Shared virtual memory, and Intel's unified shared memory. scheduler/test_sequences.c has the
 * random sequences. */
#include "common.h"

#include <CL/cl_ext.h>
#include <stdatomic.h>

enum { LENGTH = 1 << 16, BYTES = LENGTH * sizeof(cl_int), STEPS = 6 };

#define USM(cl, name) ((name##_fn)clGetExtensionFunctionAddressForPlatform((cl)->platform, #name))

static cl_kernel shared_kernel(const test_cl *cl, const char *name)
{
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/shared.cl", "-cl-std=CL3.0");
    return test_cl_kernel(program, name);
}

static cl_int *allocate(const test_cl *cl, cl_svm_mem_flags flags)
{
    cl_int *pointer = clSVMAlloc(cl->context, flags, BYTES, 0);
    g_assert_nonnull(pointer);
    return pointer;
}

static void fill(const test_cl *cl, cl_int *pointer, cl_int value)
{
    assert_cl(clEnqueueSVMMemFill(cl->queue, pointer, &value, sizeof value, BYTES, 0, NULL, NULL));
}

static void free_in_turn(const test_cl *cl, void *pointer)
{
    assert_cl(clEnqueueSVMFree(cl->queue, 1, &pointer, NULL, NULL, 0, NULL, NULL));
}

static void assert_all(const test_cl *cl, const cl_int *pointer, cl_int value)
{
    g_autofree cl_int *copy = g_malloc(BYTES);
    assert_cl(clEnqueueSVMMemcpy(cl->queue, CL_TRUE, copy, pointer, BYTES, 0, NULL, NULL));
    for (int i = 0; i < LENGTH; i++)
        g_assert_cmpint(copy[i], ==, value);
}

/* out[i] = in[i] + 1, with `in` given as a pointer that lies `shift` elements before it. */
static void add(const test_cl *cl, cl_kernel kernel, const cl_int *in, cl_int *out, cl_int shift)
{
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, in - shift));
    assert_cl(clSetKernelArgSVMPointer(kernel, 1, out));
    assert_cl(clSetKernelArg(kernel, 2, sizeof shift, &shift));
    test_cl_launch(cl, kernel, (test_range){.global = {LENGTH}});
}

static void add_by_structure(const test_cl *cl, cl_kernel kernel, const cl_int *in, cl_int *out)
{
    struct {
        const cl_int *in;
        cl_int amount;
        cl_int *out;
    } operands = {in, 1, out};
    test_cl_set_args(kernel, ARG(operands));
    test_cl_launch(cl, kernel, (test_range){.global = {LENGTH}});
}

/* ---- Streaming and fusing ---- */

typedef struct {
    cl_svm_mem_flags flags;
    gboolean is_system;
    gboolean by_structure;
    cl_int shift;
} passing;

static void run_chain(const passing *how)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = shared_kernel(cl, how->by_structure ? "add_by_structure" : "add");
    g_autofree cl_int *own = g_malloc((size_t)(STEPS + 1) * BYTES);
    for (int round = 0; round < 3; round++) {
        cl_int *in = how->is_system ? own : allocate(cl, how->flags);
        fill(cl, in, round);
        for (int step = 0; step < STEPS; step++) {
            cl_int *out = how->is_system ? in + LENGTH : allocate(cl, how->flags);
            if (how->by_structure)
                add_by_structure(cl, kernel, in, out);
            else
                add(cl, kernel, in, out, how->shift);
            if (!how->is_system)
                free_in_turn(cl, in);
            in = out;
        }
        assert_all(cl, in, round + STEPS);
        if (!how->is_system)
            clSVMFree(cl->context, in);
    }
}

static void test_chain_fuses(const void *data)
{
    const passing *how = data;
    if (in_child("STREAMOCL_FUSE_AFTER=0", "STREAMOCL_TILE_SIZE=4096", "STREAMOCL_CPU_WORKERS=1")) {
        run_chain(how);
        return;
    }
    gboolean is_hidden = !how->is_system && !(how->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
    g_assert_cmpuint(child_figure("launches_fused"), >=, STEPS);
    g_assert_cmpint(child_figure("bytes_not_stored") != 0, ==, is_hidden);
}

/* ---- Pointers in memory ---- */

/* The nodes are freed before any command has run, and only a pointer in memory leads to them. */
static void test_stores_behind_a_pointer_in_memory_stay(void)
{
    if (!in_child("STREAMOCL_FUSE_AFTER=0", "STREAMOCL_TILE_SIZE=4096"))
        return;
    enum { NODES = LENGTH / 4 };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) link = shared_kernel(cl, "link");
    g_auto(cl_kernel) walk = shared_kernel(cl, "walk");
    for (int round = 0; round < 5; round++) {
        void *nodes = allocate(cl, 0);
        void *head = allocate(cl, 0);
        cl_long *sum = (cl_long *)allocate(cl, 0);
        assert_cl(clSetKernelArgSVMPointer(link, 0, nodes));
        assert_cl(clSetKernelArgSVMPointer(link, 1, head));
        assert_cl(clSetKernelArgSVMPointer(walk, 0, head));
        assert_cl(clSetKernelArgSVMPointer(walk, 1, sum));
        assert_cl(
            clSetKernelExecInfo(walk, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof nodes, (void *)&nodes));
        test_cl_launch(cl, link, (test_range){.global = {NODES}});
        test_cl_launch(cl, walk, (test_range){.global = {1}});
        fill(cl, nodes, 0);
        free_in_turn(cl, nodes);
        free_in_turn(cl, head);
        assert_cl(
            clEnqueueSVMMap(cl->queue, CL_TRUE, CL_MAP_READ, sum, sizeof *sum, 0, NULL, NULL));
        g_assert_cmpint(*sum, ==, (cl_long)NODES * (NODES - 1) / 2);
        assert_cl(clEnqueueSVMUnmap(cl->queue, sum, 0, NULL, NULL));
        free_in_turn(cl, sum);
    }
}

static void test_hidden_dependence_is_kept(const void *name)
{
    if (!in_child("STREAMOCL_FUSE_AFTER=0", "STREAMOCL_TILE_SIZE=4096"))
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) producer = shared_kernel(cl, "add");
    g_auto(cl_kernel) consumer = shared_kernel(cl, name);
    cl_int *ends = allocate(cl, 0);
    cl_int **where = (cl_int **)allocate(cl, 0);
    for (int round = 0; round < 5; round++) {
        assert_cl(clEnqueueSVMMap(cl->queue, CL_TRUE, CL_MAP_WRITE, (void *)where, sizeof *where, 0,
                                  NULL, NULL));
        cl_int *middle = *where = allocate(cl, 0);
        assert_cl(clEnqueueSVMUnmap(cl->queue, (void *)where, 0, NULL, NULL));
        cl_int *out = allocate(cl, 0);
        g_auto(cl_event) gate = new_user_event(cl);
        assert_cl(
            clEnqueueBarrierWithWaitList(cl->queue, round % 2, round % 2 ? &gate : NULL, NULL));
        fill(cl, ends, 10 * round);
        add(cl, producer, ends, middle, 0);
        assert_cl(clSetKernelArgSVMPointer(consumer, 0, middle));
        assert_cl(clSetKernelArgSVMPointer(consumer, 1, out));
        assert_cl(clSetKernelArgSVMPointer(consumer, 2, (void *)where));
        test_cl_launch(cl, consumer, (test_range){.global = {LENGTH}});
        free_in_turn(cl, middle);
        assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_all(cl, out, (10 * round) + 2);
        clSVMFree(cl->context, out);
    }
    clSVMFree(cl->context, ends);
    clSVMFree(cl->context, (void *)where);
}

/* Launches that have been quick would otherwise run on the thread that enqueues them. */
static void test_a_kernel_may_wait_for_the_host(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = shared_kernel(cl, "answer");
    atomic_int *flags =
        (atomic_int *)allocate(cl, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    flags[0] = 100;
    flags[1] = 0;
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, flags));
    for (cl_int round = 1; round <= 200; round++) {
        assert_cl(clSetKernelArg(kernel, 1, sizeof round, &round));
        test_cl_launch(cl, kernel, (test_range){.global = {1}});
        assert_cl(clFlush(cl->queue));
        flags[0] = MAX(flags[0], round);
        await_count((const int *)&flags[1], round);
    }
    assert_cl(clFinish(cl->queue));
    clSVMFree(cl->context, flags);
}

/* ---- The rest of the interface ---- */

static void test_a_buffer_may_use_an_allocation(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    cl_int *shared = allocate(cl, 0);
    assert_fails(CL_INVALID_BUFFER_SIZE, clCreateBuffer, cl->context, CL_MEM_USE_HOST_PTR, BYTES,
                 shared + 1);
    cl_mem buffer = clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, BYTES, shared, NULL);
    g_assert_true(ASK(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
    fill(cl, shared, 9);
    assert_filled(cl, buffer, 9);
    assert_cl(clReleaseMemObject(buffer));
    clSVMFree(cl->context, shared);
}

/* The mapping is the sub-buffer's, and the pointer is the allocation's too. */
static void test_its_mapping_serves_as_a_host_pointer(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    cl_int *shared = allocate(cl, 0);
    fill(cl, shared, 9);
    cl_mem buffer = clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, BYTES, shared, NULL);
    cl_buffer_region half = {BYTES / 2, BYTES / 2};
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL);
    g_auto(cl_mem) other = test_cl_buffer(cl, half.size, NULL);
    cl_int *mapped = clEnqueueMapBuffer(cl->queue, part, CL_TRUE, CL_MAP_WRITE, 0, half.size, 0,
                                        NULL, NULL, NULL);
    for (int i = 0; i < LENGTH / 2; i++)
        mapped[i] = 4;
    assert_cl(clEnqueueWriteBuffer(cl->queue, other, CL_TRUE, 0, half.size, mapped, 0, NULL, NULL));
    assert_filled(cl, other, 4);

    assert_cl(clEnqueueWriteBuffer(cl->queue, other, CL_TRUE, 0, half.size, shared, 0, NULL, NULL));
    assert_cl(clEnqueueReadBuffer(cl->queue, other, CL_TRUE, 0, half.size, mapped, 0, NULL, NULL));
    g_assert_cmpint(mapped[0], ==, 9);
    assert_cl(clEnqueueUnmapMemObject(cl->queue, part, mapped, 0, NULL, NULL));
    assert_all(cl, shared, 9);
    assert_cl(clReleaseMemObject(part));
    assert_cl(clReleaseMemObject(buffer));
    clSVMFree(cl->context, shared);
}

static void CL_CALLBACK free_and_count(cl_command_queue queue, cl_uint count, void *pointers[],
                                       void *freed)
{
    g_assert_cmpuint(count, ==, 1);
    clSVMFree(ASK(cl_context, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), pointers[0]);
    g_atomic_int_inc((int *)freed);
}

static void test_own_free_waits_for_its_turn(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_event) gate = new_user_event(cl);
    void *pointer = allocate(cl, 0);
    int freed = 0;
    assert_cl(clEnqueueSVMFree(cl->queue, 1, &pointer, free_and_count, &freed, 1, &gate, NULL));
    g_usleep(2000);
    g_assert_cmpint(g_atomic_int_get(&freed), ==, 0);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    await_count(&freed, 1);
}

static void test_errors(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_assert_null(clSVMAlloc(cl->context, CL_MEM_SVM_ATOMICS, 64, 0));
    g_assert_null(clSVMAlloc(cl->context, 0, 0, 0));
    g_assert_null(clSVMAlloc(cl->context, 0, 64, 24));
    cl_int *shared = allocate(cl, 0);
    cl_int own[4];
    assert_status(clEnqueueSVMMemcpy(cl->queue, CL_TRUE, shared, shared + 1, 8, 0, NULL, NULL),
                  CL_MEM_COPY_OVERLAP);
    assert_status(
        clEnqueueSVMMemcpy(cl->queue, CL_TRUE, own, shared + LENGTH - 1, 8, 0, NULL, NULL),
        CL_INVALID_VALUE);
    assert_status(clEnqueueSVMMemFill(cl->queue, shared + 1, own, 8, 8, 0, NULL, NULL),
                  CL_INVALID_VALUE);
    assert_status(clEnqueueSVMUnmap(cl->queue, shared, 0, NULL, NULL), CL_INVALID_VALUE);
    g_auto(cl_kernel) kernel = shared_kernel(cl, "add");
    assert_status(clSetKernelArgSVMPointer(kernel, 2, shared), CL_INVALID_ARG_VALUE);
    assert_status(USM(cl, clMemFreeINTEL)(cl->context, shared + 1), CL_INVALID_VALUE);
    assert_fails(CL_INVALID_DEVICE, USM(cl, clDeviceMemAllocINTEL), cl->context, NULL, NULL, 64, 0);
    assert_fails(CL_INVALID_PROPERTY, USM(cl, clHostMemAllocINTEL), cl->context,
                 (cl_mem_properties_intel[]){1, 0, 0}, 64, 0);
    clSVMFree(cl->context, shared);
}

static void test_unified_shared_memory(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = shared_kernel(cl, "add");
    cl_int *device = USM(cl, clDeviceMemAllocINTEL)(cl->context, cl->device, NULL, BYTES, 64, NULL);
    cl_int *host = USM(cl, clHostMemAllocINTEL)(cl->context, NULL, BYTES, 0, NULL);
    clGetMemAllocInfoINTEL_fn describe = USM(cl, clGetMemAllocInfoINTEL);
    g_assert_true(ASK(void *, describe, cl->context, device + 5, CL_MEM_ALLOC_BASE_PTR_INTEL) ==
                  device);
    g_assert_cmpuint(ASK(cl_uint, describe, cl->context, host, CL_MEM_ALLOC_TYPE_INTEL), ==,
                     CL_MEM_TYPE_HOST_INTEL);
    g_assert_cmpuint(ASK(size_t, describe, cl->context, host + LENGTH, CL_MEM_ALLOC_SIZE_INTEL), ==,
                     0);

    assert_cl(USM(cl, clEnqueueMemFillINTEL)(cl->queue, device, &(cl_int){4}, sizeof(cl_int), BYTES,
                                             0, NULL, NULL));
    add(cl, kernel, device, host, 0);
    assert_cl(USM(cl, clMemBlockingFreeINTEL)(cl->context, device));
    g_assert_cmpint(host[0] + host[LENGTH - 1], ==, 10);
    assert_cl(USM(cl, clMemFreeINTEL)(cl->context, host));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/shared/chain/coarse", &(passing){0}, test_chain_fuses);
    g_test_add_data_func("/shared/chain/in-a-structure", &(passing){.by_structure = TRUE},
                         test_chain_fuses);
    g_test_add_data_func("/shared/chain/from-the-end", &(passing){.shift = -LENGTH},
                         test_chain_fuses);
    g_test_add_func("/shared/stores-behind-a-pointer-in-memory-stay",
                    test_stores_behind_a_pointer_in_memory_stay);
    g_test_add_data_func("/shared/hidden-dependence/compared-address", "add_if_in_place",
                         test_hidden_dependence_is_kept);
    g_test_add_data_func("/shared/hidden-dependence/union", "add_by_union",
                         test_hidden_dependence_is_kept);
    g_test_add_data_func("/shared/hidden-dependence/generic-subscript", "add_by_generic_subscript",
                         test_hidden_dependence_is_kept);
    g_test_add_func("/shared/a-buffer-may-use-an-allocation", test_a_buffer_may_use_an_allocation);
    g_test_add_func("/shared/its-mapping-serves-as-a-host-pointer",
                    test_its_mapping_serves_as_a_host_pointer);
    g_test_add_func("/shared/own-free-waits-for-its-turn", test_own_free_waits_for_its_turn);
    g_test_add_func("/shared/errors", test_errors);
    if (!on_cpu())
        return g_test_run();
    g_test_add_data_func("/shared/chain/fine", &(passing){.flags = CL_MEM_SVM_FINE_GRAIN_BUFFER},
                         test_chain_fuses);
    g_test_add_data_func("/shared/chain/system", &(passing){.is_system = TRUE}, test_chain_fuses);
    g_test_add_func("/shared/a-kernel-may-wait-for-the-host", test_a_kernel_may_wait_for_the_host);
    g_test_add_func("/shared/unified", test_unified_shared_memory);
    return g_test_run();
}
