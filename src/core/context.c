#include "core/context.h"

#include "core/callbacks.h"
#include "util/log.h"

static void destroy_context(void *object)
{
    socl_context *context = object;
    g_free(context->properties.items);
    if (context->shared)
        g_tree_unref(context->shared);
    if (context->everything)
        socl_unref(context->everything);
    socl_profiler_clear(&context->profiler);
    for (cl_uint i = 0; i < context->devices.count; i++)
        socl_unref(context->devices.items[i]);
}

static socl_class context_class = {
    .kind = SOCL_CONTEXT,
    .size = sizeof(socl_context),
    .destroy = destroy_context,
};

static cl_uint choose_home(const socl_device_list *devices)
{
    cl_uint home = 0;
    for (cl_uint i = 0; i < devices->count; i++) {
        if (socl_device_is_discrete(devices->items[i]))
            continue;
        if (!devices->items[i]->driver->import)
            return i;
        home = socl_device_is_discrete(devices->items[home]) ? i : home;
    }
    return home;
}

socl_context *socl_context_new(const socl_device_list *devices, const void *properties,
                               socl_notify_fn *notify, void *notify_data)
{
    socl_watch_for_forks();
    socl_context *context = socl_object_new(&context_class);
    context->devices = *devices;
    for (cl_uint i = 0; i < devices->count; i++)
        socl_ref(devices->items[i]);
    context->home = choose_home(devices);
    context->properties = socl_properties_copy(properties);
    context->notify = notify;
    context->notify_data = notify_data;
    return context;
}

uint64_t socl_context_max_allocation(const socl_context *context)
{
    uint64_t limit = 0;
    for (cl_uint i = 0; i < context->devices.count; i++)
        limit = MAX(limit, socl_device_max_allocation(context->devices.items[i]));
    return limit;
}

gboolean socl_context_can(const socl_context *context, uint32_t capability)
{
    for (cl_uint i = 0; i < context->devices.count; i++) {
        if (socl_device_can(context->devices.items[i], capability))
            return TRUE;
    }
    return FALSE;
}

void socl_context_flush(const socl_context *context)
{
    for (cl_uint i = 0; i < context->devices.count; i++)
        socl_scheduler_flush(context->devices.items[i]->scheduler);
}

typedef struct {
    socl_context *context;
    char *message;
} notice;

static void deliver_notice(void *data)
{
    g_autofree notice *sent = data;
    sent->context->notify(sent->message, NULL, 0, sent->context->notify_data);
    socl_unref(sent->context);
    g_free(sent->message);
}

void socl_context_report(socl_context *context, const char *message)
{
    socl_log(SOCL_LOG_ERROR, "%s", message);
    if (context->notify) {
        notice sent = {socl_ref(context), g_strdup(message)};
        socl_callbacks_defer(deliver_notice, g_memdup2(&sent, sizeof sent));
    }
}
