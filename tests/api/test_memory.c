/* Buffers: their lifetimes, views, transfers and mappings. */
#include "api/common.h"

#include <string.h>

#define BYTES sized(4 << 20, 256 << 10)

static cl_mem sub_buffer(cl_mem parent, size_t origin, size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){origin, size}, &status);
    assert_cl(status);
    return buffer;
}

static void test_overlapping_sub_buffers_keep_order(void)
{
    enum { ROUNDS = 5 };
    const size_t part = BYTES / 4;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) parent = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) low = sub_buffer(parent, 0, 3 * part);
    g_auto(cl_mem) high = sub_buffer(parent, part, 3 * part);
    for (int i = 0; i < ROUNDS; i++) {
        increment(cl->queue, kernel, low, low, NULL, NULL);
        increment(cl->queue, kernel, high, high, NULL, NULL);
        increment(cl->queue, kernel, parent, parent, NULL, NULL);
    }
    g_autofree cl_int *values = test_cl_read(cl, parent);
    for (size_t i = 0; i < 4 * part / sizeof *values; i++) {
        size_t quarter = i * sizeof *values / part;
        cl_int expected = ROUNDS * (quarter == 1 || quarter == 2 ? 3 : 2);
        g_assert_cmpint(values[i], ==, expected);
    }
    assert_status(clEnqueueCopyBuffer(cl->queue, low, high, part, 0, 4, 0, NULL, NULL),
                  CL_MEM_COPY_OVERLAP);
}

static void CL_CALLBACK count(G_GNUC_UNUSED cl_mem buffer, void *counter)
{
    g_atomic_int_inc((int *)counter);
}

static void CL_CALLBACK expect_first(cl_mem buffer, void *counter)
{
    g_assert_cmpint(*(int *)counter, ==, 0);
    count(buffer, counter);
}

static void test_kernel_does_not_keep_arguments_alive(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    cl_mem buffer = test_cl_buffer(cl, 64, NULL);
    int destroyed = 0;
    assert_cl(clSetMemObjectDestructorCallback(buffer, count, &destroyed));
    assert_cl(clSetMemObjectDestructorCallback(buffer, expect_first, &destroyed));
    increment(cl->queue, kernel, buffer, buffer, NULL, NULL);
    assert_cl(clFinish(cl->queue));
    assert_cl(clReleaseMemObject(buffer));
    g_assert_cmpint(destroyed, ==, 2);

    /* Enough new buffers for one of them to take the old one's address. */
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    while (others->len < 100 && !g_ptr_array_find(others, buffer, NULL)) {
        assert_cl(clReleaseMemObject(test_cl_buffer(cl, 64, NULL)));
        g_ptr_array_add(others, test_cl_buffer(cl, 64, NULL));
        assert_status(clEnqueueTask(cl->queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    }
    for (guint i = 0; i < others->len; i++)
        assert_cl(clReleaseMemObject(others->pdata[i]));
}

static void test_pending_commands_keep_objects_alive(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_event) gate = new_user_event(cl);
    g_auto(cl_mem) out = test_cl_buffer(cl, BYTES, NULL);
    cl_kernel kernel = basic_kernel(cl, "increment");
    cl_mem in = test_cl_buffer(cl, BYTES, NULL);
    int destroyed = 0;
    assert_cl(clSetMemObjectDestructorCallback(in, count, &destroyed));
    increment(cl->queue, kernel, in, out, gate, NULL);
    assert_cl(clReleaseKernel(kernel));
    assert_cl(clReleaseMemObject(in));

    /* A new buffer must not get the memory that the held launch has yet to read. */
    g_auto(cl_command_queue) other = new_queue(cl, 0);
    g_auto(cl_mem) newcomer = clCreateBuffer(cl->context, 0, BYTES, NULL, NULL);
    assert_cl(clEnqueueFillBuffer(other, newcomer, &(cl_int){41}, 4, 0, BYTES, 0, NULL, NULL));
    assert_cl(clFinish(other));
    g_assert_cmpint(destroyed, ==, 0);

    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_filled(cl, out, 1);
    await_count(&destroyed, 1);
}

/* None of these commands has any work to do. */
static void test_idle_commands_keep_objects_alive(void)
{
    enum { UNMAP, MIGRATE, EMPTY_COPY, EMPTY_FILL, EMPTY_LAUNCH, KINDS };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    for (int kind = 0; kind < KINDS; kind++) {
        g_auto(cl_event) gate = new_user_event(cl);
        cl_mem buffer = test_cl_buffer(cl, 64, NULL);
        int destroyed = 0;
        assert_cl(clSetMemObjectDestructorCallback(buffer, count, &destroyed));
        void *mapped =
            clEnqueueMapBuffer(cl->queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, NULL, NULL);
        assert_cl(clEnqueueUnmapMemObject(cl->queue, buffer, mapped, kind == UNMAP,
                                          kind == UNMAP ? &gate : NULL, NULL));
        test_cl_set_args(kernel, ARG(buffer), ARG(buffer));
        if (kind == MIGRATE)
            assert_cl(clEnqueueMigrateMemObjects(cl->queue, 1, &buffer, 0, 1, &gate, NULL));
        else if (kind == EMPTY_COPY)
            assert_cl(clEnqueueCopyBuffer(cl->queue, buffer, buffer, 0, 0, 0, 1, &gate, NULL));
        else if (kind == EMPTY_FILL)
            assert_cl(clEnqueueFillBuffer(cl->queue, buffer, &kind, 4, 0, 0, 1, &gate, NULL));
        else if (kind == EMPTY_LAUNCH)
            assert_cl(clEnqueueNDRangeKernel(cl->queue, kernel, 1, NULL, &(size_t){0}, NULL, 1,
                                             &gate, NULL));
        assert_cl(clReleaseMemObject(buffer));
        g_assert_cmpint(g_atomic_int_get(&destroyed), ==, 0);
        assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
        await_count(&destroyed, 1);
    }
}

/* The staging buffer is released before the write from its mapping can run. */
static void test_mapping_outlives_its_transfers(const void *unmaps)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) target = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_event) gate = new_user_event(cl);
    cl_mem staging = clCreateBuffer(cl->context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, NULL);
    void *mapped = clEnqueueMapBuffer(cl->queue, staging, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL,
                                      NULL, NULL);
    memset(mapped, 0xff, BYTES);
    assert_cl(clEnqueueWriteBuffer(cl->queue, target, CL_FALSE, 0, BYTES, mapped, 1, &gate, NULL));
    if (unmaps)
        assert_cl(clEnqueueUnmapMemObject(cl->queue, staging, mapped, 0, NULL, NULL));
    assert_cl(clReleaseMemObject(staging));

    g_auto(cl_mem) newcomer = test_cl_buffer(cl, BYTES, NULL);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_filled(cl, target, -1);
    assert_filled(cl, newcomer, 0);
}

static void CL_CALLBACK wipe(G_GNUC_UNUSED cl_mem buffer, void *memory)
{
    explicit_bzero(memory, BYTES);
    g_free(memory);
}

static void test_mapping_of_host_memory_delays_its_destructor(void)
{
    char *memory = g_malloc(BYTES);
    memset(memory, 0xff, BYTES);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) target = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_event) gate = new_user_event(cl);
    cl_mem staging = clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, BYTES, memory, NULL);
    assert_cl(clSetMemObjectDestructorCallback(staging, wipe, memory));
    void *mapped =
        clEnqueueMapBuffer(cl->queue, staging, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    assert_cl(clFinish(cl->queue));
    assert_cl(clEnqueueWriteBuffer(cl->queue, target, CL_FALSE, 0, BYTES, mapped, 1, &gate, NULL));
    assert_cl(clReleaseMemObject(staging));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_filled(cl, target, -1);
}

/* The read has to wait for the launches, and nothing about its addresses holds the write back. */
static void test_transfers_keep_order_through_two_addresses(const void *two_queues)
{
    enum { STEPS = 8 };
    g_autoptr(test_ring) ring = test_ring_new(BYTES);
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_command_queue) other = new_queue(cl, 0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) source = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) target = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_event) read = NULL;
    g_auto(cl_event) written = NULL;
    for (int i = 0; i < STEPS; i++)
        increment(cl->queue, kernel, source, source, NULL, NULL);
    assert_cl(
        clEnqueueReadBuffer(cl->queue, source, CL_FALSE, 0, BYTES, ring->views[0], 0, NULL, &read));
    assert_cl(clEnqueueWriteBuffer(two_queues ? other : cl->queue, target, CL_FALSE, 0, BYTES,
                                   ring->views[1], 1, &read, &written));
    assert_cl(clWaitForEvents(1, &written));
    assert_filled(cl, target, STEPS);
}

static void test_recycled_memory_waits_for_its_last_users(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_command_queue) other = new_queue(cl, 0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) out = test_cl_buffer(cl, BYTES, NULL);
    cl_mem temporary = test_cl_buffer(cl, BYTES, NULL);
    for (int i = 0; i < 50; i++)
        increment(cl->queue, kernel, temporary, temporary, NULL, NULL);
    increment(cl->queue, kernel, temporary, out, NULL, NULL);
    assert_cl(clReleaseMemObject(temporary));

    g_auto(cl_mem) newcomer = clCreateBuffer(cl->context, 0, BYTES, NULL, NULL);
    void *mapped = clEnqueueMapBuffer(other, newcomer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                                      BYTES, 0, NULL, NULL, NULL);
    memset(mapped, 0xff, BYTES);
    assert_cl(clEnqueueUnmapMemObject(other, newcomer, mapped, 0, NULL, NULL));
    assert_cl(clFinish(other));
    assert_filled(cl, out, 51);
    assert_filled(cl, newcomer, -1);
}

static void test_sub_buffer_outlives_its_parent(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    cl_mem parent = test_cl_buffer(cl, BYTES, NULL);
    g_auto(cl_mem) child = sub_buffer(parent, 128, 256);
    assert_cl(clReleaseMemObject(parent));
    g_auto(cl_mem) newcomer = clCreateBuffer(cl->context, 0, BYTES, NULL, NULL);
    assert_cl(clEnqueueFillBuffer(cl->queue, newcomer, &(cl_int){9}, 4, 0, BYTES, 0, NULL, NULL));
    assert_filled(cl, child, 0);
    g_assert_true(ASK(cl_mem, clGetMemObjectInfo, child, CL_MEM_ASSOCIATED_MEMOBJECT) == parent);
}

static void test_host_memory_is_mapped_in_place(void)
{
    enum { COUNT = 1024 };
    static const size_t misalignments[] = {0, 1, 4};
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    for (size_t i = 0; i < G_N_ELEMENTS(misalignments); i++) {
        _Alignas(128) cl_int array[COUNT + 4] = {0};
        cl_int *host = array + misalignments[i];
        g_auto(cl_mem) buffer =
            clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, COUNT * sizeof *host, host, NULL);
        increment(cl->queue, kernel, buffer, buffer, NULL, NULL);
        assert_cl(clFinish(cl->queue));
        if (on_cpu())
            g_assert_cmpint(host[COUNT - 1], ==, 1);

        cl_int *mapped = clEnqueueMapBuffer(cl->queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                            8, 4, 0, NULL, NULL, NULL);
        g_assert_true(mapped == host + 2);
        g_assert_cmpint(*mapped, ==, 1);
        g_assert_cmpuint(ASK(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), ==, 1);
        *mapped = 7;
        assert_cl(clEnqueueUnmapMemObject(cl->queue, buffer, mapped, 0, NULL, NULL));
        assert_status(clEnqueueUnmapMemObject(cl->queue, buffer, mapped, 0, NULL, NULL),
                      CL_INVALID_VALUE);

        increment(cl->queue, kernel, buffer, buffer, NULL, NULL);
        g_autofree cl_int *values = test_cl_read(cl, buffer);
        g_assert_cmpint(values[2], ==, 8);
        g_assert_cmpint(values[3], ==, 2);
    }
}

static void test_rectangles_move_only_their_bytes(void)
{
    enum { ROW = 16, SLICE = 4 * ROW, SIZE = 4 * SLICE };
    static const size_t zero[] = {0, 0, 0};
    static const size_t left[] = {1, 1, 1};
    static const size_t right[] = {4, 1, 1};
    static const size_t region[] = {3, 2, 2};
    static const char text[] = "abcdefghijkl";
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, SIZE, NULL);
    assert_cl(clEnqueueWriteBufferRect(cl->queue, buffer, CL_TRUE, left, zero, region, ROW, SLICE,
                                       0, 0, text, 0, NULL, NULL));
    /* The rows of the two rectangles interleave without touching. */
    assert_cl(clEnqueueCopyBufferRect(cl->queue, buffer, buffer, left, right, region, ROW, SLICE,
                                      ROW, SLICE, 0, NULL, NULL));
    assert_status(clEnqueueCopyBufferRect(cl->queue, buffer, buffer, left, (size_t[]){3, 2, 2},
                                          region, ROW, SLICE, ROW, SLICE, 0, NULL, NULL),
                  CL_MEM_COPY_OVERLAP);

    char expected[SIZE] = {0};
    for (size_t i = 0; i < 12; i++) {
        size_t at = (1 + i % 3) + ((1 + i / 3 % 2) * ROW) + ((1 + i / 6) * SLICE);
        expected[at] = expected[at + 3] = text[i];
    }
    g_autofree char *all = test_cl_read(cl, buffer);
    g_assert_cmpmem(all, SIZE, expected, SIZE);

    char back[sizeof text] = {0};
    assert_cl(clEnqueueReadBufferRect(cl->queue, buffer, CL_TRUE, right, zero, region, ROW, SLICE,
                                      0, 0, back, 0, NULL, NULL));
    g_assert_cmpstr(back, ==, text);
}

static void test_fill_repeats_every_pattern_size(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    guint8 pattern[128];
    for (size_t size = 1; size <= sizeof pattern; size *= 2) {
        g_auto(cl_mem) buffer = test_cl_buffer(cl, 1024, NULL);
        for (size_t i = 0; i < size; i++)
            pattern[i] = (guint8)(i + 1);
        assert_cl(
            clEnqueueFillBuffer(cl->queue, buffer, pattern, size, size, 5 * size, 0, NULL, NULL));
        memset(pattern, 0, sizeof pattern);
        assert_cl(clEnqueueMigrateMemObjects(cl->queue, 1, &buffer, 0, 0, NULL, NULL));

        g_autofree guint8 *bytes = test_cl_read(cl, buffer);
        for (size_t i = 0; i < 1024; i++)
            g_assert_cmpuint(bytes[i], ==, i >= size && i < 6 * size ? (i % size) + 1 : 0);
    }
}

static void CL_CALLBACK count_context(G_GNUC_UNUSED cl_context context, void *counter)
{
    g_atomic_int_inc((int *)counter);
}

static void test_context_goes_with_its_last_object(void)
{
    test_cl *cl = test_cl_open(0);
    cl_mem buffer = test_cl_buffer(cl, 64, NULL);
    int destroyed = 0;
    assert_cl(clSetContextDestructorCallback(cl->context, count_context, &destroyed));
    test_cl_close(cl);
    g_assert_cmpint(destroyed, ==, 0);
    assert_cl(clReleaseMemObject(buffer));
    await_count(&destroyed, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/memory/overlapping-sub-buffers-keep-order",
                    test_overlapping_sub_buffers_keep_order);
    g_test_add_func("/memory/kernel-does-not-keep-arguments-alive",
                    test_kernel_does_not_keep_arguments_alive);
    g_test_add_func("/memory/pending-commands-keep-objects-alive",
                    test_pending_commands_keep_objects_alive);
    g_test_add_func("/memory/idle-commands-keep-objects-alive",
                    test_idle_commands_keep_objects_alive);
    g_test_add_data_func("/memory/mapping-outlives-its-transfers/unmapped", "unmaps",
                         test_mapping_outlives_its_transfers);
    g_test_add_data_func("/memory/mapping-outlives-its-transfers/left-mapped", NULL,
                         test_mapping_outlives_its_transfers);
    g_test_add_func("/memory/mapping-of-host-memory-delays-its-destructor",
                    test_mapping_of_host_memory_delays_its_destructor);
    g_test_add_data_func("/memory/transfers-keep-order-through-two-addresses/one-queue", NULL,
                         test_transfers_keep_order_through_two_addresses);
    g_test_add_data_func("/memory/transfers-keep-order-through-two-addresses/two-queues", "two",
                         test_transfers_keep_order_through_two_addresses);
    g_test_add_func("/memory/recycled-memory-waits-for-its-last-users",
                    test_recycled_memory_waits_for_its_last_users);
    g_test_add_func("/memory/sub-buffer-outlives-its-parent", test_sub_buffer_outlives_its_parent);
    g_test_add_func("/memory/host-memory-is-mapped-in-place", test_host_memory_is_mapped_in_place);
    g_test_add_func("/memory/rectangles-move-only-their-bytes",
                    test_rectangles_move_only_their_bytes);
    g_test_add_func("/memory/fill-repeats-every-pattern-size",
                    test_fill_repeats_every_pattern_size);
    g_test_add_func("/memory/context-goes-with-its-last-object",
                    test_context_goes_with_its_last_object);
    return g_test_run();
}
