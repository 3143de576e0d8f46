#include "core/event.h"

#include "core/callbacks.h"

typedef struct {
    socl_event *event; /* referenced, so that the callback may release it */
    cl_int status;     /* the trigger, and then what to report */
    socl_event_fn *function;
    void *data;
} event_callback;

static void destroy_event(void *object)
{
    socl_event *event = object;
    if (event->profiled) {
        g_mutex_lock(&event->context->lock);
        socl_profiler_forget(&event->context->profiler, &event->times);
        g_mutex_unlock(&event->context->lock);
    }
    if (event->edges != event->inline_edges)
        g_free(event->edges);
    for (int trigger = CL_COMPLETE; event->callbacks && trigger <= CL_SUBMITTED; trigger++)
        g_queue_clear_full(&event->callbacks[trigger], g_free);
    g_free(event->callbacks);
    socl_unref(event->queue ? (void *)event->queue : event->context);
}

static socl_class event_class = {
    .kind = SOCL_EVENT,
    .size = sizeof(socl_event),
    .destroy = destroy_event,
};

socl_event *socl_event_new(socl_context *context, socl_queue *queue, cl_command_type type)
{
    socl_event *event = socl_object_new(&event_class);
    event->context = context;
    event->queue = queue;
    event->type = type;
    event->profiled = queue && (queue->flags & CL_QUEUE_PROFILING_ENABLE);
    event->steps = 1;
    atomic_init(&event->status, queue ? CL_QUEUED : CL_SUBMITTED);
    socl_ref(queue ? (void *)queue : context);
    return event;
}

static void run_callback(void *data)
{
    g_autofree event_callback *callback = data;
    callback->function(callback->event, callback->status, callback->data);
    socl_unref(callback->event);
}

static void defer(event_callback *callback, socl_event *event, cl_int status)
{
    callback->event = socl_ref(event);
    if (status < 0)
        callback->status = status;
    socl_callbacks_defer(run_callback, callback);
}

void socl_event_notify(socl_event *event, cl_int status)
{
    if (!event->callbacks)
        return;
    for (cl_int trigger = CL_SUBMITTED; trigger >= MAX(status, CL_COMPLETE); trigger--) {
        while (event->callbacks[trigger].head)
            defer(g_queue_pop_head(&event->callbacks[trigger]), event, status);
    }
}

void socl_event_set_status(socl_event *event, cl_int status)
{
    socl_event_notify(event, status);
    atomic_store_explicit(&event->status, status, memory_order_release);
}

void socl_event_add_callback(socl_event *event, cl_int trigger, socl_event_fn *function, void *data)
{
    event_callback *callback = g_new(event_callback, 1);
    *callback = (event_callback){.status = trigger, .function = function, .data = data};

    g_mutex_lock(&event->context->lock);
    cl_int status = event->status;
    if (status > trigger) {
        if (!event->callbacks)
            event->callbacks = g_new0(GQueue, CL_SUBMITTED + 1);
        g_queue_push_tail(&event->callbacks[trigger], callback);
        const socl_device_list *devices = &event->context->devices;
        for (cl_uint i = 0; i < devices->count; i++)
            socl_scheduler_hurry(devices->items[i]->scheduler);
    }
    g_mutex_unlock(&event->context->lock);
    if (status > trigger)
        return;

    /* It is due already. It does not run here, where the caller may hold a lock that it takes. */
    gboolean is_next = socl_callbacks_idle();
    defer(callback, event, status);
    if (is_next)
        socl_callbacks_settle();
}

socl_times socl_event_times(socl_event *event)
{
    const socl_queue *queue = event->queue;
    g_mutex_lock(&event->context->lock);
    uint32_t sharers = queue->pending.events.length ? queue->device->info.clusters : 0;
    socl_profiler_resolve(&event->context->profiler, &event->times, sharers);
    socl_times times = event->times;
    g_mutex_unlock(&event->context->lock);
    return times;
}
