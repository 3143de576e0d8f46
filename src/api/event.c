#include "api/api.h"

#include "core/callbacks.h"
#include "core/kernel_stats.h"
#include "core/wait.h"

static cl_int create_user_event(cl_context context, cl_event *event)
{
    REQUIRE_VALID(CONTEXT, context);
    *event = socl_event_new(context, NULL, CL_COMMAND_USER);
    return CL_SUCCESS;
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    ENTER();
    cl_event event = NULL;
    socl_set_status(errcode_ret, create_user_event(context, &event));
    return event;
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status)
{
    ENTER();
    REQUIRE_VALID(EVENT, event);
    REQUIRE(!event->queue, CL_INVALID_EVENT, "the event is not a user event");
    REQUIRE(execution_status <= CL_COMPLETE, CL_INVALID_VALUE,
            "status %d is neither CL_COMPLETE nor an error", execution_status);
    REQUIRE(socl_user_event_end(event, execution_status), CL_INVALID_OPERATION,
            "the event's status has been set before");
    socl_callbacks_settle();
    return CL_SUCCESS;
}

DEFINE_RETAIN_RELEASE(Event, EVENT, cl_event, event, socl_release)

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    ENTER();
    REQUIRE(num_events > 0 && event_list, CL_INVALID_VALUE, "the event list is empty");
    for (cl_uint i = 0; i < num_events; i++) {
        REQUIRE_VALID(EVENT, event_list[i]);
        REQUIRE(event_list[i]->context == event_list[0]->context, CL_INVALID_CONTEXT,
                "events 0 and %u belong to different contexts", i);
    }

    /* A callback may release any of them meanwhile. */
    for (cl_uint i = 0; i < num_events; i++)
        socl_ref(event_list[i]);
    /* From the last: hurrying the commands one by one would keep them from streaming. */
    gboolean failed = FALSE;
    for (cl_uint i = num_events; i-- > 0;) {
        socl_event *event = event_list[i];
        socl_wait_for_event(event);
        socl_kernel_stats_after_wait(
            (socl_ended_wait){"clWaitForEvents", event->queue, .sequence = event->sequence});
        failed |= event->status < 0;
        socl_unref(event);
    }
    REQUIRE(!failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event has failed");
    return CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type,
                          socl_event_fn *pfn_notify, void *user_data)
{
    ENTER();
    cl_int trigger = command_exec_callback_type;
    REQUIRE_VALID(EVENT, event);
    TRY(socl_check_callback(pfn_notify != NULL));
    REQUIRE(trigger == CL_SUBMITTED || trigger == CL_RUNNING || trigger == CL_COMPLETE,
            CL_INVALID_VALUE, "status %d cannot have a callback", trigger);
    socl_event_add_callback(event, trigger, pfn_notify, user_data);
    socl_callbacks_throttle();
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(EVENT, event);
    gboolean wants_status = param_name == CL_EVENT_COMMAND_EXECUTION_STATUS;
    const socl_fact facts[] = {
        FACT(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int,
             wants_status ? socl_event_observe(event) : 0),
        FACT(CL_EVENT_COMMAND_QUEUE, cl_command_queue, event->queue),
        FACT(CL_EVENT_CONTEXT, cl_context, event->context),
        FACT(CL_EVENT_COMMAND_TYPE, cl_command_type, event->type),
        FACT(CL_EVENT_REFERENCE_COUNT, cl_uint, event->object.handles),
    };
    return ANSWER(QUERY, facts);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(EVENT, event);
    REQUIRE(event->profiled, CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
    REQUIRE(socl_event_observe(event) == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE,
            "the command is not complete");

    socl_times times = socl_event_times(event);
    const socl_fact facts[] = {
        FACT(CL_PROFILING_COMMAND_QUEUED, cl_ulong, times.queued),
        FACT(CL_PROFILING_COMMAND_SUBMIT, cl_ulong, times.submitted),
        FACT(CL_PROFILING_COMMAND_START, cl_ulong, times.start),
        FACT(CL_PROFILING_COMMAND_END, cl_ulong, times.end),
        FACT(CL_PROFILING_COMMAND_COMPLETE, cl_ulong, times.end),
    };
    return ANSWER(QUERY, facts);
}
