#include "core/recording.h"

#include "core/launch.h"

#include <string.h>

static void retain_mem(socl_mem *mem)
{
    if (mem)
        socl_retain(mem);
}

static void retain_arguments(const socl_kernel *kernel)
{
    for (uint32_t i = 0; i < kernel->info->arg_count; i++)
        retain_mem(kernel->args[i].mem);
}

void socl_release_snapshot(void *snapshot)
{
    socl_kernel *kernel = snapshot;
    for (uint32_t i = 0; i < kernel->info->arg_count; i++)
        g_clear_pointer(&kernel->args[i].mem, socl_mem_release);
    socl_release(kernel);
}

static void destroy_recorded(void *object)
{
    socl_recorded *self = object;
    if (self->kind == SOCL_RECORDED_LAUNCH) {
        socl_release_snapshot(self->launch.settings.kernel);
        socl_release(self->launch.original);
        g_free(self->launch.properties.items);
    } else {
        g_clear_pointer(&self->transfer.target.mem, socl_mem_release);
        g_clear_pointer(&self->transfer.source.mem, socl_mem_release);
    }
}

static socl_class recorded_class = {
    .kind = SOCL_RECORDED,
    .size = sizeof(socl_recorded),
    .destroy = destroy_recorded,
};

static socl_recorded *recorded_new(socl_recorded_kind kind)
{
    socl_recorded *self = socl_object_new(&recorded_class);
    self->kind = kind;
    return self;
}

socl_recorded *socl_record_barrier(void)
{
    return recorded_new(SOCL_RECORDED_BARRIER);
}

socl_recorded *socl_record_copy(const socl_place *target, const socl_place *source)
{
    socl_recorded *self = recorded_new(SOCL_RECORDED_COPY);
    self->transfer.target = *target;
    self->transfer.source = *source;
    retain_mem(target->mem);
    retain_mem(source->mem);
    return self;
}

socl_recorded *socl_record_fill(const socl_place *target, const void *pattern, size_t pattern_size)
{
    socl_recorded *self = recorded_new(SOCL_RECORDED_FILL);
    self->transfer.target = *target;
    self->transfer.pattern_size = pattern_size;
    memcpy(self->transfer.pattern, pattern, pattern_size);
    retain_mem(target->mem);
    return self;
}

socl_recorded *socl_record_launch(socl_kernel *original, const socl_launch_settings *settings,
                                  cl_bitfield updatable, const void *properties)
{
    socl_recorded *self = recorded_new(SOCL_RECORDED_LAUNCH);
    self->launch.settings = *settings;
    self->launch.original = original;
    self->launch.updatable = updatable;
    self->launch.properties = socl_properties_copy(properties);
    socl_retain(original);
    retain_arguments(settings->kernel);
    return self;
}

socl_kernel *socl_recorded_update(socl_recorded *recorded, const socl_launch_settings *settings)
{
    socl_kernel *replaced = recorded->launch.settings.kernel;
    retain_arguments(settings->kernel);
    recorded->launch.settings = *settings;
    recorded->updates++;
    return replaced;
}

gboolean socl_recorded_has_work(const socl_recorded *recorded)
{
    if (recorded->kind == SOCL_RECORDED_LAUNCH)
        return !socl_range_is_empty(&recorded->launch.settings.range);
    return recorded->transfer.target.rect.size[0] != 0;
}

socl_command *socl_recorded_bind(const socl_recorded *recorded, socl_queue *queue, GError **error)
{
    if (recorded->kind == SOCL_RECORDED_LAUNCH)
        return socl_launch_part(queue, recorded->launch.settings.kernel,
                                recorded->launch.settings.range, error);
    if (recorded->kind == SOCL_RECORDED_COPY)
        return socl_copy_part(queue, &recorded->transfer.target, &recorded->transfer.source);
    return socl_fill_part(queue, &recorded->transfer.target, recorded->transfer.pattern,
                          recorded->transfer.pattern_size);
}
