#include "api/api.h"

#include "core/wait.h"

static cl_int check_flags(cl_command_queue_properties flags)
{
    const cl_command_queue_properties supported =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    const cl_command_queue_properties on_device =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    const cl_command_queue_properties known = supported | on_device | CL_QUEUE_ON_DEVICE_DEFAULT;
    REQUIRE((flags & ~known) || (flags & on_device) != on_device, CL_INVALID_QUEUE_PROPERTIES,
            "queues on the device are not supported");
    REQUIRE(!(flags & ~supported), CL_INVALID_VALUE, "0x%lx is not a set of queue properties",
            flags);
    return CL_SUCCESS;
}

static cl_int create_queue(cl_context context, cl_device_id device,
                           cl_command_queue_properties flags, const cl_queue_properties *properties,
                           cl_command_queue *queue)
{
    REQUIRE_VALID(CONTEXT, context);
    REQUIRE(socl_device_list_find(&context->devices, device) >= 0, CL_INVALID_DEVICE,
            "the device is not one of the context's");

    gboolean has_size = FALSE;
    for (const cl_queue_properties *item = properties; item && *item; item += 2) {
        REQUIRE((item[0] == CL_QUEUE_PROPERTIES || item[0] == CL_QUEUE_SIZE) &&
                    !socl_property_is_repeated(properties, item),
                CL_INVALID_VALUE, "property 0x%lx is unknown or given twice", item[0]);
        if (item[0] == CL_QUEUE_PROPERTIES)
            flags = item[1];
        else
            has_size = TRUE;
    }
    TRY(check_flags(flags));
    REQUIRE(!has_size, CL_INVALID_VALUE, "CL_QUEUE_SIZE is only for queues on the device");
    *queue = socl_queue_new(context, device, flags, properties);
    return CL_SUCCESS;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    ENTER();
    cl_command_queue queue = NULL;
    socl_set_status(errcode_ret, create_queue(context, device, properties, NULL, &queue));
    return queue;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    ENTER();
    cl_command_queue queue = NULL;
    socl_set_status(errcode_ret, create_queue(context, device, 0, properties, &queue));
    return queue;
}

/* Pending commands keep their queue alive, and need no flush to run. */
DEFINE_RETAIN_RELEASE(CommandQueue, QUEUE, cl_command_queue, command_queue, socl_release)

cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(QUEUE, command_queue);
    REQUIRE(param_name != CL_QUEUE_SIZE, CL_INVALID_COMMAND_QUEUE,
            "CL_QUEUE_SIZE is only for queues on the device");
    const socl_queue *queue = command_queue;
    const socl_fact facts[] = {
        FACT(CL_QUEUE_CONTEXT, cl_context, queue->context),
        FACT(CL_QUEUE_DEVICE, cl_device_id, queue->device),
        FACT(CL_QUEUE_REFERENCE_COUNT, cl_uint, queue->object.handles),
        FACT(CL_QUEUE_PROPERTIES, cl_command_queue_properties, queue->flags),
        FACT_BYTES(CL_QUEUE_PROPERTIES_ARRAY, queue->properties.items, queue->properties.bytes),
        FACT(CL_QUEUE_DEVICE_DEFAULT, cl_command_queue, NULL),
    };
    return ANSWER(QUERY, facts);
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
                                 cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old_properties)
{
    ENTER();
    REQUIRE_VALID(QUEUE, command_queue);
    TRY(check_flags(properties));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        socl_wait_for_queue(command_queue);

    cl_command_queue_properties old = enable ? atomic_fetch_or(&command_queue->flags, properties)
                                             : atomic_fetch_and(&command_queue->flags, ~properties);
    if (old_properties)
        *old_properties = old;
    return CL_SUCCESS;
}

/* Commands go to the scheduler as they are enqueued, so there is nothing to flush. */
cl_int clFlush(cl_command_queue command_queue)
{
    ENTER();
    REQUIRE_VALID(QUEUE, command_queue);
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue command_queue)
{
    ENTER();
    REQUIRE_VALID(QUEUE, command_queue);
    socl_queue_finish(command_queue);
    return CL_SUCCESS;
}

static cl_int enqueue_fence(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                            const cl_event *waits, cl_event *event)
{
    socl_request request = {queue, type, wait_count, waits, event, .blocking = FALSE};
    TRY(socl_check_request(&request));
    return socl_enqueued(socl_enqueue(&request, NULL));
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                   const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return enqueue_fence(command_queue, CL_COMMAND_MARKER, num_events_in_wait_list, event_wait_list,
                         event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event)
{
    ENTER();
    return enqueue_fence(command_queue, CL_COMMAND_BARRIER, num_events_in_wait_list,
                         event_wait_list, event);
}

cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event *event)
{
    ENTER();
    REQUIRE_VALID(QUEUE, command_queue);
    REQUIRE(event, CL_INVALID_VALUE, "there is nowhere to store the event");
    return enqueue_fence(command_queue, CL_COMMAND_MARKER, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue command_queue)
{
    ENTER();
    return enqueue_fence(command_queue, CL_COMMAND_BARRIER, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events,
                              const cl_event *event_list)
{
    ENTER();
    REQUIRE_VALID(QUEUE, command_queue);
    REQUIRE(num_events > 0 && event_list, CL_INVALID_VALUE, "the event list is empty");
    for (cl_uint i = 0; i < num_events; i++)
        REQUIRE_VALID(EVENT, event_list[i]);
    return enqueue_fence(command_queue, CL_COMMAND_BARRIER, num_events, event_list, NULL);
}
