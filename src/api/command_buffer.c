/* Creating command buffers, replaying them, and asking about them. */
#include "api/command_buffer.h"

#include "api/launch.h"

cl_int socl_check_asserts(cl_properties asserts)
{
    REQUIRE(!(asserts & ~(cl_properties)CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR),
            CL_INVALID_VALUE, "0x%lx is not a set of assertions", asserts);
    return CL_SUCCESS;
}

/* Any command buffer may be in use several times at once, so that flag changes nothing. */
static cl_int create(cl_uint count, const cl_command_queue *queues, const cl_properties *properties,
                     cl_command_buffer_khr *result)
{
    const cl_properties known =
        CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
    REQUIRE(count == 1 && queues, CL_INVALID_VALUE, "a command buffer needs exactly one queue");
    REQUIRE_VALID(QUEUE, queues[0]);

    cl_properties flags = 0;
    cl_properties asserts = 0;
    for (const cl_properties *item = properties; item && *item; item += 2) {
        REQUIRE((item[0] == CL_COMMAND_BUFFER_FLAGS_KHR ||
                 item[0] == CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR) &&
                    !socl_property_is_repeated(properties, item),
                CL_INVALID_VALUE, "property 0x%lx is unknown or given twice", item[0]);
        *(item[0] == CL_COMMAND_BUFFER_FLAGS_KHR ? &flags : &asserts) = item[1];
    }
    REQUIRE(!(flags & ~known), CL_INVALID_VALUE, "flags 0x%lx include unknown ones", flags);
    TRY(socl_check_asserts(asserts));

    socl_command_buffer *buffer = *result = socl_command_buffer_new(queues[0], properties);
    buffer->is_mutable = (flags & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0;
    buffer->needs_local_sizes = asserts != 0;
    return CL_SUCCESS;
}

cl_command_buffer_khr socl_clCreateCommandBufferKHR(cl_uint num_queues,
                                                    const cl_command_queue *queues,
                                                    const cl_properties *properties,
                                                    cl_int *errcode_ret)
{
    ENTER_AS(clCreateCommandBufferKHR);
    cl_command_buffer_khr buffer = NULL;
    socl_set_status(errcode_ret, create(num_queues, queues, properties, &buffer));
    return buffer;
}

cl_int socl_clRetainCommandBufferKHR(cl_command_buffer_khr command_buffer)
{
    ENTER_AS(clRetainCommandBufferKHR);
    REQUIRE_VALID(COMMAND_BUFFER, command_buffer);
    socl_retain(command_buffer);
    return CL_SUCCESS;
}

cl_int socl_clReleaseCommandBufferKHR(cl_command_buffer_khr command_buffer)
{
    ENTER_AS(clReleaseCommandBufferKHR);
    REQUIRE_VALID(COMMAND_BUFFER, command_buffer);
    socl_release(command_buffer);
    return CL_SUCCESS;
}

cl_int socl_clFinalizeCommandBufferKHR(cl_command_buffer_khr command_buffer)
{
    ENTER_AS(clFinalizeCommandBufferKHR);
    REQUIRE_VALID(COMMAND_BUFFER, command_buffer);
    REQUIRE(socl_command_buffer_finalise(command_buffer), CL_INVALID_OPERATION,
            "the command buffer has been finalised before");
    return CL_SUCCESS;
}

cl_int socl_clEnqueueCommandBufferKHR(cl_uint num_queues, const cl_command_queue *queues,
                                      cl_command_buffer_khr command_buffer,
                                      cl_uint num_events_in_wait_list,
                                      const cl_event *event_wait_list, cl_event *event)
{
    ENTER_AS(clEnqueueCommandBufferKHR);
    REQUIRE_VALID(COMMAND_BUFFER, command_buffer);
    REQUIRE(command_buffer->is_final, CL_INVALID_OPERATION,
            "the command buffer has not been finalised");
    REQUIRE(command_buffer->incomplete == 0, CL_INVALID_OPERATION,
            "a recorded launch still lacks an argument");
    REQUIRE(num_queues == (queues ? 1 : 0), CL_INVALID_VALUE,
            "the list of queues is %s but its length is %u", queues ? "given" : "NULL", num_queues);

    const socl_queue *own = command_buffer->queue;
    cl_command_queue command_queue = queues ? queues[0] : command_buffer->queue;
    socl_request request = REQUEST(CL_COMMAND_COMMAND_BUFFER_KHR, FALSE);
    TRY(socl_check_request(&request));
    REQUIRE(command_queue->context == own->context, CL_INVALID_CONTEXT,
            "the queue and the command buffer belong to different contexts");
    REQUIRE(command_queue->device == own->device, CL_INVALID_DEVICE,
            "the command buffer was recorded for %s", own->device->name);

    g_autoptr(GError) error = NULL;
    return socl_enqueue_replay(&request, command_buffer, &error)
               ? CL_SUCCESS
               : socl_reject_launch("a recorded launch", error);
}

cl_int socl_clGetCommandBufferInfoKHR(cl_command_buffer_khr command_buffer, cl_uint param_name,
                                      size_t param_value_size, void *param_value,
                                      size_t *param_value_size_ret)
{
    ENTER_AS(clGetCommandBufferInfoKHR);
    REQUIRE_VALID(COMMAND_BUFFER, command_buffer);
    const socl_command_buffer *buffer = command_buffer;
    cl_uint state = !buffer->is_final        ? CL_COMMAND_BUFFER_STATE_RECORDING_KHR
                    : buffer->incomplete > 0 ? CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
                                             : CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
    const socl_fact facts[] = {
        FACT(CL_COMMAND_BUFFER_NUM_QUEUES_KHR, cl_uint, 1),
        FACT(CL_COMMAND_BUFFER_QUEUES_KHR, cl_command_queue, buffer->queue),
        FACT(CL_COMMAND_BUFFER_CONTEXT_KHR, cl_context, buffer->queue->context),
        FACT(CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR, cl_uint, buffer->object.handles),
        FACT(CL_COMMAND_BUFFER_STATE_KHR, cl_uint, state),
        FACT_BYTES(CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR, buffer->properties.items,
                   buffer->properties.bytes),
    };
    return ANSWER(QUERY, facts);
}

#define OWN(name) #name, (void *)socl_##name

void *socl_find_command_buffer_function(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {OWN(clCreateCommandBufferKHR)},        {OWN(clRetainCommandBufferKHR)},
        {OWN(clReleaseCommandBufferKHR)},       {OWN(clFinalizeCommandBufferKHR)},
        {OWN(clEnqueueCommandBufferKHR)},       {OWN(clGetCommandBufferInfoKHR)},
        {OWN(clCommandBarrierWithWaitListKHR)}, {OWN(clCommandCopyBufferKHR)},
        {OWN(clCommandCopyBufferRectKHR)},      {OWN(clCommandCopyBufferToImageKHR)},
        {OWN(clCommandCopyImageKHR)},           {OWN(clCommandCopyImageToBufferKHR)},
        {OWN(clCommandFillBufferKHR)},          {OWN(clCommandFillImageKHR)},
        {OWN(clCommandSVMMemcpyKHR)},           {OWN(clCommandSVMMemFillKHR)},
        {OWN(clCommandNDRangeKernelKHR)},       {OWN(clUpdateMutableCommandsKHR)},
        {OWN(clGetMutableCommandInfoKHR)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_strcmp0(name, functions[i].name) == 0)
            return functions[i].function;
    return NULL;
}
