#include "core/command_buffer.h"

#include "core/launch.h"

static void destroy_command_buffer(void *object)
{
    socl_command_buffer *buffer = object;
    socl_part_cache_unref(buffer->parts);
    g_ptr_array_unref(buffer->commands);
    g_free(buffer->properties.items);
    socl_release(buffer->queue);
}

static socl_class command_buffer_class = {
    .kind = SOCL_COMMAND_BUFFER,
    .size = sizeof(socl_command_buffer),
    .destroy = destroy_command_buffer,
};

socl_command_buffer *socl_command_buffer_new(socl_queue *queue, const void *properties)
{
    socl_command_buffer *buffer = socl_object_new(&command_buffer_class);
    socl_retain(queue);
    buffer->queue = queue;
    buffer->properties = socl_properties_copy(properties);
    buffer->parts = socl_part_cache_new();
    buffer->commands = g_ptr_array_new_with_free_func(socl_unref);
    return buffer;
}

cl_uint socl_command_buffer_add(socl_command_buffer *buffer, socl_recorded *recorded)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&buffer->lock);
    if (buffer->is_final) {
        socl_unref(recorded);
        return 0;
    }
    if (recorded->kind == SOCL_RECORDED_LAUNCH) {
        const socl_launch_settings *settings = &recorded->launch.settings;
        buffer->incomplete += !settings->is_complete;
        buffer->printing += socl_kernel_prints(settings->kernel, buffer->queue);
    }
    recorded->buffer = buffer;
    g_ptr_array_add(buffer->commands, recorded);
    return ++buffer->length;
}

gboolean socl_command_buffer_finalise(socl_command_buffer *buffer)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&buffer->lock);
    return !atomic_exchange(&buffer->is_final, TRUE);
}

socl_kernel *socl_command_buffer_update(socl_command_buffer *buffer, socl_recorded *recorded,
                                        const socl_launch_settings *settings)
{
    buffer->incomplete -= settings->is_complete && !recorded->launch.settings.is_complete;
    buffer->updates++;
    return socl_recorded_update(recorded, settings);
}

gboolean socl_enqueue_replay(const socl_request *request, socl_command_buffer *buffer,
                             GError **error)
{
    socl_queue *queue = request->queue;
    if (buffer->printing > 0)
        socl_make_room_to_print(queue, buffer->printing);

    g_mutex_lock(&buffer->lock);
    socl_command *replay =
        socl_replay_new(buffer->parts, buffer->commands, buffer->updates, queue, error);
    g_mutex_unlock(&buffer->lock);
    if (!replay)
        return FALSE;

    /* Enqueueing issues one full batch, and a replay may have filled several. */
    guint batches = buffer->length / SOCL_MAX_BATCH;
    socl_enqueue(request, replay);
    while (batches-- > 0)
        socl_scheduler_throttle(queue->device->scheduler);
    return TRUE;
}
