/* The runtime's own time and memory grow no faster than the job. Each case takes about a second,
 * and would outlast the test's time limit many times over if it grew as the square. */
#include "api/common.h"

#include <malloc.h>

enum { MANY = 500000 };

static void test_fences_behind_a_user_event(const void *barriers)
{
    enum { PAIRS = 3000, MOST_BYTES_PER_PAIR = 4096 };
    g_autoptr(test_cl) cl = test_cl_open(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) counter = test_cl_buffer(cl, sizeof(cl_int), NULL);
    cl_event fence = new_user_event(cl);
    g_auto(cl_event) gate = fence;
    assert_cl(clRetainEvent(gate));
    increment(cl->queue, kernel, counter, counter, NULL, NULL);
    assert_cl(clFinish(cl->queue));

    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < PAIRS; i++) {
        g_auto(cl_event) previous = fence;
        increment(cl->queue, kernel, counter, counter, i == 0 || !barriers ? previous : NULL, NULL);
        assert_cl(barriers ? clEnqueueBarrierWithWaitList(cl->queue, 0, NULL, &fence)
                           : clEnqueueMarkerWithWaitList(cl->queue, 0, NULL, &fence));
    }
    g_assert_cmpuint(mallinfo2().uordblks, <, before + ((size_t)PAIRS * MOST_BYTES_PER_PAIR));

    g_auto(cl_event) last = fence;
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clWaitForEvents(1, &last));
    assert_filled(cl, counter, PAIRS + 1);
}

static void test_mappings_of_one_buffer(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_mem) buffer = test_cl_buffer(cl, MANY, NULL);
    g_autofree void **pointers = g_new(void *, MANY);
    for (size_t i = 0; i < MANY; i++) {
        pointers[i] = clEnqueueMapBuffer(cl->queue, buffer, CL_TRUE, CL_MAP_READ, i / 2, 1, 0, NULL,
                                         NULL, NULL);
    }
    for (size_t i = 0; i < MANY; i++) {
        g_assert_cmpuint(ASK(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), ==, MANY - i);
        assert_cl(clEnqueueUnmapMemObject(cl->queue, buffer, pointers[i], 0, NULL, NULL));
    }
    assert_status(clEnqueueUnmapMemObject(cl->queue, buffer, pointers[0], 0, NULL, NULL),
                  CL_INVALID_VALUE);
}

static int calls;

static void CL_CALLBACK expect_turn(G_GNUC_UNUSED cl_event event, G_GNUC_UNUSED cl_int status,
                                    void *turn)
{
    g_assert_cmpint(g_atomic_int_add(&calls, 1), ==, GPOINTER_TO_INT(turn));
}

static void test_callbacks_of_one_event(void)
{
    calls = 0;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_event) event = new_user_event(cl);
    for (int i = 0; i < 2 * MANY; i++)
        assert_cl(clSetEventCallback(event, CL_COMPLETE, expect_turn, GINT_TO_POINTER(i)));
    assert_cl(clSetUserEventStatus(event, CL_COMPLETE));
    await_count(&calls, 2 * MANY);
}

/* None of the writes can run before the host lets the launch end. */
static void test_commands_let_go_at_once(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = test_cl_build(cl, "api/kernels/waiting.cl", NULL);
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "clear_when_told");
    g_auto(cl_mem) words = test_cl_buffer(cl, MANY * sizeof(cl_int), NULL);
    cl_int told = 0;
    g_auto(cl_mem) flag =
        clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, sizeof told, &told, NULL);
    g_auto(cl_event) gate = new_user_event(cl);
    test_cl_set_args(kernel, ARG(flag), ARG(words), ARG_VALUE(cl_int, MANY));
    assert_cl(clEnqueueTask(cl->queue, kernel, 1, &gate, NULL));
    for (size_t i = 0; i < MANY; i++) {
        assert_cl(clEnqueueFillBuffer(cl->queue, words, &(cl_int){7}, sizeof(cl_int),
                                      i * sizeof(cl_int), sizeof(cl_int), 0, NULL, NULL));
    }
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    g_atomic_int_set(&told, 1);
    assert_filled(cl, words, 7);
}

static GMutex application_lock;

static void CL_CALLBACK count_under_lock(G_GNUC_UNUSED cl_event event, G_GNUC_UNUSED cl_int status,
                                         G_GNUC_UNUSED void *data)
{
    g_mutex_lock(&application_lock);
    g_atomic_int_inc(&calls);
    g_mutex_unlock(&application_lock);
}

/* If each of these calls gave its callback the full tenth of a second, they would take minutes. */
static void test_waits_under_a_lock_that_callbacks_take(void)
{
    enum { ROUNDS = 4500 };
    calls = 0;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) counter = test_cl_buffer(cl, sizeof(cl_int), NULL);
    for (int round = 0; round < ROUNDS; round++) {
        g_auto(cl_event) event = round % 3 == 0 ? new_user_event(cl) : NULL;
        if (!event)
            increment(cl->queue, kernel, counter, counter, NULL, &event);
        if (round % 3 == 1) /* the callback is then due at once */
            assert_cl(clFinish(cl->queue));

        g_mutex_lock(&application_lock);
        assert_cl(clSetEventCallback(event, CL_COMPLETE, count_under_lock, NULL));
        assert_cl(round % 3 == 0 ? clSetUserEventStatus(event, CL_COMPLETE)
                                 : clWaitForEvents(1, &event));
        g_assert_cmpint(calls, ==, round);
        g_mutex_unlock(&application_lock);
        await_count(&calls, round + 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/scaling/barriers-behind-a-user-event", "barriers",
                         test_fences_behind_a_user_event);
    g_test_add_data_func("/scaling/markers-behind-a-user-event", NULL,
                         test_fences_behind_a_user_event);
    g_test_add_func("/scaling/mappings-of-one-buffer", test_mappings_of_one_buffer);
    g_test_add_func("/scaling/callbacks-of-one-event", test_callbacks_of_one_event);
    g_test_add_func("/scaling/commands-let-go-at-once", test_commands_let_go_at_once);
    g_test_add_func("/scaling/waits-under-a-lock-that-callbacks-take",
                    test_waits_under_a_lock_that_callbacks_take);
    return g_test_run();
}
