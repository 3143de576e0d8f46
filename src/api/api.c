#include "api/api.h"

#include "core/callbacks.h"
#include "util/log.h"

#include <string.h>

_Thread_local const char *socl_entry_point;

void socl_log_rejection(const char *name, const char *format, ...)
{
    if (!socl_log_enabled(SOCL_LOG_ERROR))
        return;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    socl_log(SOCL_LOG_ERROR, "%s: %s: %s", socl_entry_point, name, reason);
}

void socl_log_bad_handle(socl_kind kind, const void *handle)
{
    static const struct {
        socl_kind kind;
        const char *error;
        const char *noun;
    } kinds[] = {
        {SOCL_PLATFORM, "CL_INVALID_PLATFORM", "platform"},
        {SOCL_DEVICE, "CL_INVALID_DEVICE", "device"},
        {SOCL_CONTEXT, "CL_INVALID_CONTEXT", "context"},
        {SOCL_QUEUE, "CL_INVALID_COMMAND_QUEUE", "command queue"},
        {SOCL_EVENT, "CL_INVALID_EVENT", "event"},
        {SOCL_MEM, "CL_INVALID_MEM_OBJECT", "memory object"},
        {SOCL_SAMPLER, "CL_INVALID_SAMPLER", "sampler"},
        {SOCL_PROGRAM, "CL_INVALID_PROGRAM", "program"},
        {SOCL_KERNEL, "CL_INVALID_KERNEL", "kernel"},
        {SOCL_COMMAND_BUFFER, "CL_INVALID_COMMAND_BUFFER_KHR", "command buffer"},
        {SOCL_RECORDED, "CL_INVALID_MUTABLE_COMMAND_KHR", "recorded command"},
    };
    const char *defect = "is not one of this platform's";
    if (!handle)
        defect = "is NULL";
    else if (socl_forked)
        defect = "belongs to the process that this one was forked from";
    else if (socl_object_is(handle, SOCL_DEAD) || socl_object_is(handle, kind))
        defect = "has been released";

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].kind == kind)
            socl_log_rejection(kinds[i].error, "the %s %s", kinds[i].noun, defect);
    }
}

cl_int socl_check_devices(cl_uint count, const cl_device_id *devices,
                          const socl_device_list *allowed, socl_device_list *chosen)
{
    *chosen = (socl_device_list){0};
    for (cl_uint i = 0; i < count; i++) {
        REQUIRE(allowed ? socl_device_list_find(allowed, devices[i]) >= 0
                        : socl_object_is(devices[i], SOCL_DEVICE),
                CL_INVALID_DEVICE, "entry %u of the list is not a device that can be used here", i);
        if (socl_device_list_find(chosen, devices[i]) >= 0)
            continue;
        REQUIRE(chosen->count < SOCL_MAX_DEVICES, CL_OUT_OF_RESOURCES,
                "a context can have at most %d devices", SOCL_MAX_DEVICES);
        chosen->items[chosen->count++] = devices[i];
    }
    return CL_SUCCESS;
}

cl_int socl_check_request(const socl_request *request)
{
    REQUIRE_VALID(QUEUE, request->queue);
    REQUIRE((request->wait_count > 0) == (request->waits != NULL), CL_INVALID_EVENT_WAIT_LIST,
            "the wait list is %s but its length is %u", request->waits ? "given" : "NULL",
            request->wait_count);
    for (cl_uint i = 0; i < request->wait_count; i++) {
        REQUIRE(socl_object_is(request->waits[i], SOCL_EVENT), CL_INVALID_EVENT_WAIT_LIST,
                "entry %u of the wait list is not an event", i);
        REQUIRE(request->waits[i]->context == request->queue->context, CL_INVALID_CONTEXT,
                "entry %u of the wait list belongs to another context", i);
    }
    return CL_SUCCESS;
}

cl_int socl_enqueued(gboolean succeeded)
{
    REQUIRE(succeeded, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event that the command waited for has failed");
    return CL_SUCCESS;
}

cl_int socl_check_callback(gboolean is_given)
{
    REQUIRE(is_given, CL_INVALID_VALUE, "the callback is NULL");
    g_autoptr(GError) error = NULL;
    REQUIRE(socl_callbacks_start(&error), CL_OUT_OF_HOST_MEMORY, "%s", error->message);
    return CL_SUCCESS;
}

gboolean socl_property_is_repeated(const cl_properties *list, const cl_properties *item)
{
    for (; list < item; list += 2) {
        if (*list == *item)
            return TRUE;
    }
    return FALSE;
}

const socl_fact *socl_find_fact(const socl_fact *facts, size_t count, cl_uint name)
{
    for (size_t i = 0; i < count; i++) {
        if (facts[i].name == name)
            return &facts[i];
    }
    return NULL;
}

cl_int socl_answer(socl_query query, const socl_fact *fact)
{
    REQUIRE(fact, CL_INVALID_VALUE, "0x%x is not a query that applies here", query.name);
    const void *value = fact->value;
    size_t size = fact->size;
    if (size == SOCL_TEXT) {
        value = value ? value : "";
        size = strlen(value) + 1;
    }

    if (query.value && size > 0) {
        REQUIRE(query.capacity >= size, CL_INVALID_VALUE,
                "the answer to query 0x%x takes %zu bytes, but there is room for %zu", query.name,
                size, query.capacity);
        memcpy(query.value, value, size);
    }
    if (query.size_ret)
        *query.size_ret = size;
    return CL_SUCCESS;
}

cl_int socl_answer_features(socl_query query, const GArray *features, gboolean as_text)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree cl_name_version *list = g_new0(cl_name_version, features->len);
    for (guint i = 0; i < features->len; i++) {
        const socl_feature *feature = &g_array_index(features, socl_feature, i);
        g_string_append_printf(names, "%s%s", i ? " " : "", feature->name);
        list[i].version = feature->version;
        g_strlcpy(list[i].name, feature->name, sizeof list[i].name);
    }
    if (as_text)
        return socl_answer(query, &(socl_fact)FACT_TEXT(query.name, names->str));
    return socl_answer(query,
                       &(socl_fact)FACT_BYTES(query.name, list, features->len * sizeof *list));
}
