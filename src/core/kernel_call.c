#include "core/kernel_call.h"

#include "core/driver.h"
#include "util/settings.h"

#include <string.h>

/* A transposition reads this many neighbours from each row of its input, and so whole cache lines.
 */
enum { CROSSWISE_ROWS = 64 };

void socl_kernel_call_init(socl_kernel_call *call, socl_device_kernel *device_kernel,
                           const streamocl_range *range, char *arguments,
                           const socl_binding *bindings)
{
    *call = (socl_kernel_call){
        .device_kernel = socl_device_kernel_ref(device_kernel),
        .range = *range,
        .work.name = device_kernel->info->name,
        .work.range = &call->range,
        .work.arguments = arguments,
        .work.argument_bytes = device_kernel->info->argument_bytes,
        .work.relations = device_kernel->relations,
        .work.bindings = bindings,
        .work.ordered = device_kernel->traits->may_wait,
        .arguments = arguments,
    };
}

void socl_kernel_call_clear(socl_kernel_call *call)
{
    const socl_device *device = call->device_kernel->device;
    if (call->work.launch)
        device->driver->destroy_launch(device->handle, call->work.launch);
    socl_device_kernel_unref(call->device_kernel);
}

socl_launch_traits socl_survey_bindings(const socl_binding *bindings, uint32_t count)
{
    socl_launch_traits traits = {0};
    for (const socl_binding *a = bindings; a < bindings + count; a++) {
        traits.largest_buffer = MAX(traits.largest_buffer, a->size);
        for (const socl_binding *b = bindings; b < a; b++)
            traits.overlapping |=
                a->address < b->address + b->size && b->address < a->address + a->size;
    }
    return traits;
}

/* Moves the local arguments behind the code's own scratch memory, and returns the total. */
static uint64_t place_local_arguments(socl_kernel_call *call, const socl_code *code)
{
    const uint64_t *local = call->range.local_size;
    const socl_kernel_info *info = call->device_kernel->info;
    uint64_t own =
        code->scratch_bytes + (code->scratch_bytes_per_item * local[0] * local[1] * local[2]);
    if (call->local_bytes == 0)
        return own;
    uint64_t start = MAX(socl_align(own), call->local_start);
    for (uint32_t i = 0; i < info->arg_count; i++) {
        if (info->args[i].kind == SOCL_ARG_LOCAL) {
            uint64_t offset;
            memcpy(&offset, call->arguments + info->args[i].offset, sizeof offset);
            offset += start - call->local_start;
            memcpy(call->arguments + info->args[i].offset, &offset, sizeof offset);
        }
    }
    call->local_start = start;
    return start + call->local_bytes;
}

gboolean socl_kernel_call_set_up(socl_kernel_call *call, const socl_loaded_code *loaded,
                                 GError **error)
{
    const socl_device *device = call->device_kernel->device;
    streamocl_launch_info info = {
        .size = sizeof info,
        .kernel = loaded->kernel,
        .range = &call->range,
        .arguments = call->arguments,
        .argument_bytes = call->work.argument_bytes,
        .scratch_bytes = place_local_arguments(call, loaded->code),
        .whole_groups = loaded->code->whole_groups,
        .lanes = loaded->code->lanes,
        .lane_axis = loaded->variant.axis,
    };
    streamocl_launch *launch = NULL;
    streamocl_error failure;
    streamocl_status status =
        device->driver->create_launch(device->handle, &info, &launch, &failure);
    if (!socl_driver_check_status(device->driver, status, &failure, error))
        return FALSE;
    if (call->work.launch)
        device->driver->destroy_launch(device->handle, call->work.launch);
    call->loaded = loaded;
    call->work.launch = launch;
    call->work.whole_groups = loaded->code->whole_groups;
    /* On a GPU it is threads that run side by side along memory, and not one thread's lanes. */
    gboolean has_threads = device->target.format == STREAMOCL_CODE_PTX;
    gboolean is_crosswise = !has_threads && (loaded->variant.flags & SOCL_VARIANT_CROSSWISE);
    call->work.lanes = has_threads ? 1 : loaded->code->lanes;
    call->work.rows = is_crosswise ? CROSSWISE_ROWS : 0;
    call->work.lane_axis = has_threads ? 0 : loaded->variant.axis;
    call->work.instructions = loaded->fusion_cost.instructions;
    call->work.operations = loaded->fusion_cost.operations;
    return TRUE;
}

/* As a chain earns a fused kernel: by coming again, and by its bytes. */
static unsigned launches_to_earn(const socl_kernel_work *work, uint32_t args)
{
    uint64_t bytes = 1;
    for (const socl_binding *b = work->bindings; b < work->bindings + work->binding_count; b++)
        bytes += b->arg < 32 && ((args >> b->arg) & 1) != 0 ? b->size : 0;
    return (unsigned)CLAMP((socl_settings_get()->fuse_after / bytes) + 1, 2, UINT_MAX);
}

/* With the same scratch memory, the arguments stay right for the old launch if the new one fails.
 */
void socl_kernel_call_bypass_caches(socl_kernel_work *work, uint32_t args)
{
    socl_kernel_call *call = (socl_kernel_call *)work;
    const socl_code *old = call->loaded->code;
    socl_variant variant = call->loaded->variant;
    if (!socl_device_kernel_bypass_caches(call->device_kernel, args, &variant))
        return;
    const socl_loaded_code *loaded =
        socl_settings_get()->fuse_after == 0
            ? socl_device_kernel_compile(call->device_kernel, &variant, NULL)
            : socl_device_kernel_code_if_ready(call->device_kernel, &variant,
                                               launches_to_earn(work, args));
    if (loaded && loaded->code->scratch_bytes == old->scratch_bytes &&
        loaded->code->scratch_bytes_per_item == old->scratch_bytes_per_item)
        socl_kernel_call_set_up(call, loaded, NULL);
}
