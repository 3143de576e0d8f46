/* Order, as applications may observe it through events, callbacks, profiling and printf. */
#include "api/common.h"

enum { SMALL = 4096, STEPS = 16 };
#define LARGE sized(8 << 20, 128 << 10)

typedef struct {
    test_cl *cl;
    cl_kernel kernel;
    cl_mem small;
    cl_mem large;
} fixture;

static fixture *fixture_new(cl_command_queue_properties properties)
{
    fixture *f = g_new(fixture, 1);
    f->cl = test_cl_open(properties);
    f->kernel = basic_kernel(f->cl, "increment");
    f->small = test_cl_buffer(f->cl, SMALL, NULL);
    f->large = test_cl_buffer(f->cl, LARGE, NULL);
    return f;
}

static void fixture_free(fixture *f)
{
    assert_cl(clReleaseMemObject(f->small));
    assert_cl(clReleaseMemObject(f->large));
    assert_cl(clReleaseKernel(f->kernel));
    test_cl_close(f->cl);
    g_free(f);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fixture, fixture_free)

static cl_event bump(const fixture *f, cl_mem buffer, cl_event wait)
{
    cl_event event;
    increment(f->cl->queue, f->kernel, buffer, buffer, wait, &event);
    return event;
}

static void release_all(const cl_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_cl(clReleaseEvent(events[i]));
}

/* What callbacks have seen. They run one at a time. */
typedef struct {
    cl_event events[STEPS];
    cl_int statuses[STEPS];
    int count;
} journal;

static void CL_CALLBACK record(cl_event event, cl_int status, void *data)
{
    journal *seen = data;
    seen->events[seen->count] = event;
    seen->statuses[seen->count] = status;
    g_atomic_int_inc(&seen->count);
}

static void test_complete_in_queue_order(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_event) gate = new_user_event(f->cl);
    journal seen = {0};
    cl_event events[STEPS];
    for (int i = 0; i < STEPS; i++) {
        events[i] = bump(f, i % 2 ? f->small : f->large, gate);
        assert_cl(clSetEventCallback(events[i], CL_COMPLETE, record, &seen));
    }
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));

    /* Read from the last: a command past CL_SUBMITTED means that the one before is complete. */
    for (gboolean over = FALSE; !over;) {
        cl_int later = status_of(events[STEPS - 1]);
        over = later == CL_COMPLETE;
        for (int i = STEPS - 2; i >= 0; i--) {
            cl_int status = status_of(events[i]);
            g_assert_true(later >= CL_SUBMITTED || status == CL_COMPLETE);
            later = status;
        }
    }
    await_count(&seen.count, STEPS);
    g_assert_cmpmem(seen.events, sizeof seen.events, events, sizeof events);
    release_all(events, STEPS);
}

static void test_callbacks_follow_the_statuses(void)
{
    static const cl_int expected[] = {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE};
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_event) gate = new_user_event(f->cl);
    g_auto(cl_event) event = bump(f, f->small, gate);
    journal seen = {0};
    for (int i = 2; i >= 0; i--)
        assert_cl(clSetEventCallback(event, expected[i], record, &seen));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    await_count(&seen.count, 3);
    g_assert_cmpmem(seen.statuses, sizeof expected, expected, sizeof expected);

    assert_cl(clSetEventCallback(event, CL_COMPLETE, record, &seen));
    await_count(&seen.count, 4);
}

static void test_nothing_passes_a_user_event(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_event) gate = new_user_event(f->cl);
    g_auto(cl_event) first = bump(f, f->large, gate);
    g_auto(cl_event) second = bump(f, f->small, NULL);

    g_autoptr(test_cl) observer = g_memdup2(f->cl, sizeof *f->cl);
    assert_cl(clRetainContext(observer->context));
    observer->queue = new_queue(f->cl, 0);
    assert_filled(observer, f->large, 0);
    assert_filled(observer, f->small, 0);
    assert_status(status_of(first), CL_QUEUED);
    assert_status(status_of(second), CL_QUEUED);

    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_filled(f->cl, f->large, 1);
    assert_filled(f->cl, f->small, 1);
    assert_status(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
}

static void test_failed_user_event_fails_dependants(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_command_queue) other = new_queue(f->cl, 0);
    g_auto(cl_event) gate = new_user_event(f->cl);
    cl_event events[3] = {bump(f, f->small, gate)};
    events[1] = bump(f, f->small, NULL);
    increment(other, f->kernel, f->small, f->small, events[0], &events[2]);
    journal seen = {0};
    for (int i = 0; i < 3; i++)
        assert_cl(clSetEventCallback(events[i], CL_COMPLETE, record, &seen));

    assert_cl(clSetUserEventStatus(gate, -7));
    assert_status(clWaitForEvents(3, events), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_status(status_of(gate), -7);
    await_count(&seen.count, 3);
    for (int i = 0; i < 3; i++) {
        g_assert_cmpint(status_of(events[i]), <, 0);
        g_assert_cmpint(seen.statuses[i], <, 0);
    }

    cl_int value = 0;
    assert_status(
        clEnqueueReadBuffer(f->cl->queue, f->small, CL_TRUE, 0, 4, &value, 1, &gate, NULL),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_filled(f->cl, f->small, 0);
    release_all(events, 3);
}

static void test_long_held_chain_needs_no_stack(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_event) gate = new_user_event(cl);
    g_auto(cl_event) last = NULL;
    assert_cl(clEnqueueMarkerWithWaitList(cl->queue, 1, &gate, NULL));
    for (int i = 0; i < 200000; i++)
        assert_cl(clEnqueueMarkerWithWaitList(cl->queue, 0, NULL, NULL));
    assert_cl(clEnqueueMarker(cl->queue, &last));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clWaitForEvents(1, &last));
}

static void test_out_of_order_queue_goes_round(void)
{
    g_autoptr(fixture) f = fixture_new(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    g_auto(cl_event) gate = new_user_event(f->cl);
    g_auto(cl_event) held = bump(f, f->large, gate);
    g_auto(cl_event) marker = NULL;
    assert_cl(clEnqueueMarkerWithWaitList(f->cl->queue, 0, NULL, &marker));
    g_auto(cl_event) unheld = bump(f, f->small, NULL);
    assert_cl(clWaitForEvents(1, &unheld));

    assert_cl(clEnqueueBarrier(f->cl->queue));
    g_auto(cl_event) behind = bump(f, f->small, NULL);
    assert_status(status_of(marker), CL_QUEUED);
    assert_status(status_of(behind), CL_QUEUED);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clWaitForEvents(1, &behind));
    assert_status(status_of(held), CL_COMPLETE);
    assert_filled(f->cl, f->small, 2);
}

static void CL_CALLBACK release_self(cl_event event, G_GNUC_UNUSED cl_int status, void *counter)
{
    assert_cl(clReleaseEvent(event));
    g_atomic_int_inc((int *)counter);
}

static void test_release_in_own_callback(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    int released = 0;
    for (int i = 0; i < 1000; i++)
        assert_cl(
            clSetEventCallback(bump(f, f->small, NULL), CL_COMPLETE, release_self, &released));
    await_count(&released, 1000);
}

static GMutex application_lock;

static void CL_CALLBACK record_under_lock(cl_event event, cl_int status, void *data)
{
    g_mutex_lock(&application_lock);
    record(event, status, data);
    g_mutex_unlock(&application_lock);
}

static void test_blocked_callback_holds_up_no_wait(void)
{
    enum { WAITS = 5000 };
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_event) gate = new_user_event(f->cl);
    journal seen = {0};
    assert_cl(clSetEventCallback(gate, CL_COMPLETE, record_under_lock, &seen));

    g_mutex_lock(&application_lock);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    for (int i = 0; i < WAITS; i++)
        assert_cl(clFinish(f->cl->queue));
    increment(f->cl->queue, f->kernel, f->small, f->small, NULL, NULL);
    assert_filled(f->cl, f->small, 1);
    g_assert_cmpint(seen.count, ==, 0);
    g_mutex_unlock(&application_lock);
    await_count(&seen.count, 1);
}

static void CL_CALLBACK record_slowly(cl_event event, cl_int status, void *data)
{
    g_usleep(2000);
    record(event, status, data);
}

static void test_wait_lets_a_slow_callback_return(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_event) event = bump(f, f->large, NULL);
    journal seen = {0};
    assert_cl(clSetEventCallback(event, CL_COMPLETE, record_slowly, &seen));
    assert_cl(clWaitForEvents(1, &event));
    g_assert_cmpint(g_atomic_int_get(&seen.count), ==, 1);
    assert_cl(clSetEventCallback(event, CL_COMPLETE, record_slowly, &seen));
    g_assert_cmpint(g_atomic_int_get(&seen.count), ==, 2);
}

typedef struct {
    fixture *f;
    int count;
} relay;

static void CL_CALLBACK enqueue_next(cl_event event, G_GNUC_UNUSED cl_int status, void *data)
{
    relay *state = data;
    assert_cl(clReleaseEvent(event));
    if (state->count < STEPS) {
        g_auto(cl_event) gate = new_user_event(state->f->cl);
        assert_cl(clSetEventCallback(bump(state->f, state->f->small, gate), CL_COMPLETE,
                                     enqueue_next, state));
        assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    g_atomic_int_inc(&state->count);
}

static void test_callbacks_may_enqueue(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    relay state = {f, 0};
    cl_event start = new_user_event(f->cl);
    assert_cl(clSetEventCallback(start, CL_COMPLETE, enqueue_next, &state));
    assert_cl(clSetUserEventStatus(start, CL_COMPLETE));
    await_count(&state.count, STEPS + 1);
    assert_filled(f->cl, f->small, STEPS);
}

static void test_progress_after_release_without_flush(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_event) event = NULL;
    cl_command_queue queue = new_queue(f->cl, 0);
    increment(queue, f->kernel, f->large, f->large, NULL, NULL);
    increment(queue, f->kernel, f->large, f->large, NULL, &event);
    assert_cl(clReleaseCommandQueue(queue));
    while (status_of(event) > CL_COMPLETE)
        g_usleep(200);
    assert_filled(f->cl, f->large, 2);
}

/* None of these calls needs the launches. A callback tells when those end, and cannot wait. */
static void test_blocking_calls_wait_for_earlier_commands(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    cl_command_queue queue = f->cl->queue;
    journal seen = {0};
    cl_int value = 0;
    for (int call = 0; call < 3; call++) {
        for (int i = 0; i < STEPS; i++)
            increment(queue, f->kernel, f->large, f->large, NULL, NULL);
        g_auto(cl_event) last = bump(f, f->large, NULL);
        assert_cl(clSetEventCallback(last, CL_COMPLETE, record, &seen));
        if (call == 0)
            assert_cl(clEnqueueReadBuffer(queue, f->small, CL_TRUE, 0, 4, &value, 0, NULL, NULL));
        else if (call == 1)
            assert_cl(clEnqueueWriteBuffer(queue, f->small, CL_TRUE, 0, 4, &value, 0, NULL, NULL));
        else
            g_assert_nonnull(clEnqueueMapBuffer(queue, f->small, CL_TRUE, CL_MAP_READ, 0, 4, 0,
                                                NULL, NULL, NULL));
        g_assert_cmpint(g_atomic_int_get(&seen.count), ==, call + 1);
    }
}

/* The blocking read does not need the launches, and may return before they have run. */
static void test_lazy_read_vouches_for_earlier_commands(void)
{
    if (!in_child("STREAMOCL_MODE=lazy"))
        return;
    g_autoptr(fixture) f = fixture_new(CL_QUEUE_PROFILING_ENABLE);
    g_autofree cl_int *early = g_malloc0(LARGE);
    for (int i = 0; i < STEPS; i++)
        assert_cl(clReleaseEvent(bump(f, f->large, NULL)));
    assert_cl(
        clEnqueueReadBuffer(f->cl->queue, f->large, CL_FALSE, 0, LARGE, early, 0, NULL, NULL));
    assert_filled(f->cl, f->small, 0);
    g_assert_cmpint(early[(LARGE / sizeof *early) - 1], ==, STEPS);

    g_auto(cl_event) launch = bump(f, f->large, NULL);
    assert_filled(f->cl, f->small, 0);
    g_assert_cmpuint(ASK(cl_ulong, clGetEventProfilingInfo, launch, CL_PROFILING_COMMAND_END), >,
                     0);
    assert_status(status_of(launch), CL_COMPLETE);
}

static void test_blocking_write_leaves_earlier_launches_alone(void)
{
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_kernel) kernel = basic_kernel(f->cl, "add_parameter");
    test_cl_set_args(kernel, ARG(f->large), ARG(f->small));
    for (cl_int i = 1; i <= STEPS; i++) {
        assert_cl(
            clEnqueueWriteBuffer(f->cl->queue, f->small, CL_TRUE, 0, sizeof i, &i, 0, NULL, NULL));
        test_cl_launch(f->cl, kernel, (test_range){.global = {LARGE / sizeof i}});
    }
    assert_filled(f->cl, f->large, STEPS * (STEPS + 1) / 2);
}

static void test_lazy_finish_waits_for_what_is_visible(void)
{
    if (!in_child("STREAMOCL_MODE=lazy"))
        return;
    g_autoptr(fixture) f = fixture_new(0);
    const size_t last = (LARGE / sizeof(cl_int)) - 1;
    g_auto(cl_event) event = bump(f, f->large, NULL);
    assert_cl(clFinish(f->cl->queue));
    assert_status(status_of(event), CL_COMPLETE);

    cl_int *host = g_aligned_alloc0(1, LARGE, 4096);
    assert_cl(clEnqueueReadBuffer(f->cl->queue, f->large, CL_FALSE, 0, LARGE, host, 0, NULL, NULL));
    assert_cl(clFinish(f->cl->queue));
    g_assert_cmpint(host[last], ==, 1);

    cl_mem in_place = clCreateBuffer(f->cl->context, CL_MEM_USE_HOST_PTR, LARGE, host, NULL);
    increment(f->cl->queue, f->kernel, f->large, in_place, NULL, NULL);
    assert_cl(clFinish(f->cl->queue));
    if (on_cpu())
        g_assert_cmpint(host[last], ==, 2);
    assert_cl(clReleaseMemObject(in_place));
    g_aligned_free(host);
}

/* The program may free its memory after a release and a clFinish, in either order. */
static void test_lazy_mode_is_done_with_released_host_memory(void)
{
    if (!on_cpu() || !in_child("STREAMOCL_MODE=lazy", "STREAMOCL_LAZY_HOST_POINTERS=1"))
        return;
    g_autoptr(fixture) f = fixture_new(0);
    for (int releases_first = 0; releases_first < 2; releases_first++) {
        g_autofree cl_int *host = g_malloc0(LARGE);
        cl_mem in_place = clCreateBuffer(f->cl->context, CL_MEM_USE_HOST_PTR, LARGE, host, NULL);
        for (int i = 0; i < STEPS; i++)
            increment(f->cl->queue, f->kernel, in_place, in_place, NULL, NULL);
        assert_cl(releases_first ? clReleaseMemObject(in_place) : clFinish(f->cl->queue));
        assert_cl(releases_first ? clFinish(f->cl->queue) : clReleaseMemObject(in_place));
        g_assert_cmpint(host[0], ==, STEPS);
        g_assert_cmpint(host[(LARGE / sizeof *host) - 1], ==, STEPS);
    }
}

/* Releases each buffer that appears in `slot`, and empties that. */
typedef struct {
    _Atomic(cl_mem) slot;
    int rounds;
} releaser;

/* It seldom yields, so that the threads keep in step. */
static cl_mem await_slot(releaser *self, gboolean full)
{
    for (unsigned looks = 1; (self->slot != NULL) != full; looks++)
        if (looks % 65536 == 0)
            g_thread_yield();
    return self->slot;
}

static void *release_each(void *data)
{
    releaser *self = data;
    for (int round = 0; round < self->rounds; round++) {
        assert_cl(clReleaseMemObject(await_slot(self, TRUE)));
        self->slot = NULL;
    }
    return NULL;
}

static void test_lazy_mode_is_done_with_host_memory_that_two_threads_release(void)
{
    if (!on_cpu() || !in_child("STREAMOCL_MODE=lazy", "STREAMOCL_LAZY_HOST_POINTERS=1"))
        return;
    g_autoptr(fixture) f = fixture_new(0);
    const size_t bytes = 64 << 10;
    g_autofree cl_int *host = g_malloc0(bytes);
    releaser other = {.rounds = (int)sized(4000, 40)};
    GThread *thread = g_thread_new("releaser", release_each, &other);
    for (int round = 1; round <= other.rounds; round++) {
        cl_mem in_place = clCreateBuffer(f->cl->context, CL_MEM_USE_HOST_PTR, bytes, host, NULL);
        assert_cl(clRetainMemObject(in_place));
        increment(f->cl->queue, f->kernel, in_place, in_place, NULL, NULL);
        assert_cl(clFinish(f->cl->queue));
        other.slot = in_place;
        /* Some of these delays make the two releases meet. */
        for (volatile int delay = round % 400; delay > 0;)
            delay = delay - 1;
        assert_cl(clReleaseMemObject(in_place));
        await_slot(&other, FALSE);
        g_assert_cmpint(host[(bytes / sizeof *host) - 1], ==, round);
    }
    g_thread_join(thread);
}

static void test_lazy_mode_shows_mapped_host_memory(void)
{
    if (!in_child("STREAMOCL_MODE=lazy", "STREAMOCL_LAZY_HOST_POINTERS=1"))
        return;
    g_autoptr(fixture) f = fixture_new(0);
    cl_command_queue queue = f->cl->queue;
    g_autofree cl_int *host = g_malloc0(LARGE);
    g_auto(cl_mem) in_place =
        clCreateBuffer(f->cl->context, CL_MEM_USE_HOST_PTR, LARGE, host, NULL);
    for (int i = 0; i < STEPS; i++) {
        increment(queue, f->kernel, in_place, in_place, NULL, NULL);
        assert_cl(clFinish(queue));
    }
    /* This must not take the bytes that are there now. */
    if (on_cpu())
        assert_cl(
            clEnqueueWriteBuffer(queue, in_place, CL_TRUE, 0, sizeof *host, host, 0, NULL, NULL));
    void *mapped =
        clEnqueueMapBuffer(queue, in_place, CL_TRUE, CL_MAP_READ, 0, LARGE, 0, NULL, NULL, NULL);
    g_assert_cmpint(host[0], ==, STEPS);
    g_assert_cmpint(host[(LARGE / sizeof *host) - 1], ==, STEPS);
    assert_cl(clEnqueueUnmapMemObject(queue, in_place, mapped, 0, NULL, NULL));
    assert_cl(clFinish(queue));
}

static void *open_gate_later(void *gate)
{
    g_usleep(G_USEC_PER_SEC / 20);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

/* Only the first launch waits for the gate itself, and the last needs neither. */
static void test_lazy_finish_out_of_order_waits_for_held_commands(void)
{
    if (!in_child("STREAMOCL_MODE=lazy"))
        return;
    g_autoptr(fixture) f = fixture_new(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    g_auto(cl_event) gate = new_user_event(f->cl);
    g_auto(cl_event) first = bump(f, f->small, gate);
    g_auto(cl_event) second = bump(f, f->large, first);
    g_auto(cl_mem) other = test_cl_buffer(f->cl, sizeof(cl_int), NULL);
    assert_cl(clReleaseEvent(bump(f, other, NULL)));
    GThread *opener = g_thread_new("opener", open_gate_later, gate);
    assert_cl(clFinish(f->cl->queue));
    assert_filled(f->cl, f->large, 1);
    assert_status(status_of(second), CL_COMPLETE);
    g_thread_join(opener);
}

static void test_profiling_times_do_not_overlap(void)
{
    g_autoptr(fixture) f = fixture_new(CL_QUEUE_PROFILING_ENABLE);
    g_auto(cl_event) gate = new_user_event(f->cl);
    cl_event events[STEPS];
    for (int i = 0; i < STEPS; i++) {
        if (i == STEPS / 2)
            assert_cl(clEnqueueMarker(f->cl->queue, &events[i]));
        else
            events[i] = bump(f, f->large, gate);
    }
    cl_ulong ignored;
    assert_status(clGetEventProfilingInfo(events[0], CL_PROFILING_COMMAND_END, sizeof ignored,
                                          &ignored, NULL),
                  CL_PROFILING_INFO_NOT_AVAILABLE);

    cl_ulong previous_end;
    cl_ulong now;
    assert_cl(clGetHostTimer(f->cl->device, &previous_end));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFinish(f->cl->queue));
    assert_cl(clGetHostTimer(f->cl->device, &now));

    for (int i = 0; i < STEPS; i++) {
        cl_ulong times[4];
        for (cl_uint j = 0; j < 4; j++)
            times[j] =
                ASK(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_QUEUED + j);
        g_assert_cmpuint(times[0], <=, times[1]);
        g_assert_cmpuint(MAX(times[1], previous_end), <=, times[2]);
        g_assert_cmpuint(times[2] + (i != STEPS / 2), <=, times[3]);
        previous_end = times[3];
    }
    g_assert_cmpuint(previous_end, <=, now);
    release_all(events, STEPS);
}

static void test_printf_comes_in_command_order(void)
{
    if (!in_child()) {
        g_test_trap_assert_stdout("launch 0 saw 1\nlaunch 1 saw 1\nlaunch 2 saw 2\n"
                                  "launch 3 saw 2\nfinished\n");
        return;
    }
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_kernel) kernel = basic_kernel(f->cl, "say");
    g_auto(cl_event) gate = new_user_event(f->cl);
    assert_cl(clEnqueueMarkerWithWaitList(f->cl->queue, 1, &gate, NULL));
    for (cl_int i = 0; i < 4; i++) {
        cl_mem buffer = i % 2 ? f->small : f->large;
        test_cl_set_args(kernel, ARG(buffer), ARG(i));
        test_cl_launch(f->cl, kernel, (test_range){.global = {(i % 2 ? SMALL : LARGE) / sizeof i}});
    }
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFinish(f->cl->queue));
    g_print("finished\n");
}

static void test_printf_buffers_are_few(void)
{
    enum { LAUNCHES = 100 };
    if (!in_child()) {
        g_test_trap_assert_stdout("*launch 0 saw 100\n");
        g_assert_cmpuint(child_figure("peak_memory_bytes"), <, 64 << 20);
        return;
    }
    g_autoptr(fixture) f = fixture_new(0);
    g_auto(cl_kernel) kernel = basic_kernel(f->cl, "say");
    test_cl_set_args(kernel, ARG(f->large), ARG_VALUE(cl_int, 0));
    for (int i = 0; i < LAUNCHES; i++)
        test_cl_launch(f->cl, kernel, (test_range){.global = {LARGE / 16 / sizeof(cl_int)}});
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/events/complete-in-queue-order", test_complete_in_queue_order);
    g_test_add_func("/events/callbacks-follow-the-statuses", test_callbacks_follow_the_statuses);
    g_test_add_func("/events/nothing-passes-a-user-event", test_nothing_passes_a_user_event);
    g_test_add_func("/events/failed-user-event-fails-dependants",
                    test_failed_user_event_fails_dependants);
    g_test_add_func("/events/long-held-chain-needs-no-stack", test_long_held_chain_needs_no_stack);
    g_test_add_func("/events/out-of-order-queue-goes-round", test_out_of_order_queue_goes_round);
    g_test_add_func("/events/release-in-own-callback", test_release_in_own_callback);
    g_test_add_func("/events/blocked-callback-holds-up-no-wait",
                    test_blocked_callback_holds_up_no_wait);
    g_test_add_func("/events/wait-lets-a-slow-callback-return",
                    test_wait_lets_a_slow_callback_return);
    g_test_add_func("/events/callbacks-may-enqueue", test_callbacks_may_enqueue);
    g_test_add_func("/events/progress-after-release-without-flush",
                    test_progress_after_release_without_flush);
    g_test_add_func("/events/blocking-calls-wait-for-earlier-commands",
                    test_blocking_calls_wait_for_earlier_commands);
    g_test_add_func("/events/lazy-read-vouches-for-earlier-commands",
                    test_lazy_read_vouches_for_earlier_commands);
    g_test_add_func("/events/blocking-write-leaves-earlier-launches-alone",
                    test_blocking_write_leaves_earlier_launches_alone);
    g_test_add_func("/events/lazy-mode-is-done-with-released-host-memory",
                    test_lazy_mode_is_done_with_released_host_memory);
    g_test_add_func("/events/lazy-mode-is-done-with-host-memory-that-two-threads-release",
                    test_lazy_mode_is_done_with_host_memory_that_two_threads_release);
    g_test_add_func("/events/lazy-mode-shows-mapped-host-memory",
                    test_lazy_mode_shows_mapped_host_memory);
    g_test_add_func("/events/lazy-finish-out-of-order-waits-for-held-commands",
                    test_lazy_finish_out_of_order_waits_for_held_commands);
    g_test_add_func("/events/lazy-finish-waits-for-what-is-visible",
                    test_lazy_finish_waits_for_what_is_visible);
    g_test_add_func("/events/profiling-times-do-not-overlap", test_profiling_times_do_not_overlap);
    g_test_add_func("/events/printf-comes-in-command-order", test_printf_comes_in_command_order);
    g_test_add_func("/events/printf-buffers-are-few", test_printf_buffers_are_few);
    return g_test_run();
}
