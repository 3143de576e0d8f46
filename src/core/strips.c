#include "core/strips.h"

#include "core/background.h"
#include "core/kernel_call.h"
#include "util/log.h"
#include "util/settings.h"

#include <string.h>

/* One allocation holds this, and then the argument block. */
typedef struct {
    socl_kernel_call call;
    socl_block *carried;
} strip_call;

/* All that a compilation needs, since the launch may be gone by then. */
typedef struct {
    socl_device_kernel *plain;
    streamocl_range range;
    socl_launch_traits traits;
} order;

static void compile(void *data)
{
    g_autofree order *job = data;
    g_autoptr(GError) error = NULL;
    socl_kernel_ir *ir = socl_kernel_ir_in_form(job->plain->ir, SOCL_FORM_STRIPS, &error);
    socl_device_kernel *kernel = ir ? socl_device_kernel_adopt(job->plain->device, ir) : NULL;
    if (kernel) {
        g_autofree void *zeros = g_malloc0(kernel->info->argument_bytes);
        socl_variant variant = socl_device_kernel_choose(kernel, &job->range, zeros, &job->traits);
        if (!socl_device_kernel_compile(kernel, &variant, &error))
            g_clear_pointer(&kernel, socl_device_kernel_unref);
    }
    if (error)
        socl_log(SOCL_LOG_INFO, "the sum of kernel %s does not stream: %s", job->plain->info->name,
                 error->message);
    job->plain->strips = kernel;
    socl_device_kernel_unref(job->plain);
}

/* A sum earns its code as a chain earns a fused kernel. */
static socl_device_kernel *find_kernel(const socl_kernel_call *plain, const streamocl_range *range)
{
    socl_device_kernel *kernel = plain->device_kernel;
    uint64_t needed = socl_settings_get()->fuse_after;
    if (kernel->strips || kernel->has_asked_for_strips)
        return kernel->strips;
    for (uint32_t b = 0; b < plain->work.binding_count; b++)
        kernel->summed_bytes += plain->work.bindings[b].size;
    if (kernel->summed_bytes < needed || atomic_exchange(&kernel->has_asked_for_strips, TRUE))
        return NULL;

    order *job = g_new(order, 1);
    *job = (order){socl_device_kernel_ref(kernel), *range, plain->traits};
    if (needed == 0) {
        compile(job);
    } else if (!socl_run_in_background(compile, job)) {
        kernel->has_asked_for_strips = FALSE;
        socl_device_kernel_unref(kernel);
        g_free(job);
    }
    return kernel->strips;
}

static const socl_loaded_code *find_code(const socl_kernel_call *call)
{
    socl_device_kernel *kernel = call->device_kernel;
    socl_variant variant =
        socl_device_kernel_choose(kernel, &call->range, call->arguments, &call->traits);
    return socl_settings_get()->fuse_after == 0 ? socl_device_kernel_compile(kernel, &variant, NULL)
                                                : socl_device_kernel_nearest_code(kernel, &variant);
}

static void free_launch(socl_kernel_work *work)
{
    g_autofree strip_call *self = (strip_call *)work;
    g_clear_pointer(&self->carried, socl_block_free);
    socl_kernel_call_clear(&self->call);
}

static strip_call *strip_call_new(const socl_kernel_call *plain, socl_device_kernel *kernel,
                                  const streamocl_range *range)
{
    strip_call *self = g_malloc0(sizeof *self + STREAMOCL_ALIGNMENT + kernel->info->argument_bytes);
    socl_kernel_call *call = &self->call;
    char *arguments = (char *)self + (socl_align((uintptr_t)(self + 1)) - (uintptr_t)self);
    socl_kernel_call_init(call, kernel, range, arguments, plain->work.bindings);
    memcpy(arguments, plain->arguments, plain->work.argument_bytes);
    call->work.name = plain->work.name;
    call->work.binding_count = plain->work.binding_count;
    call->work.ordered = FALSE;
    call->work.in_strips = TRUE;
    call->traits = plain->traits;
    call->local_start = plain->local_start;
    call->local_bytes = plain->local_bytes;
    return self;
}

static socl_kernel_work *cut(const socl_kernel_work *work, uint64_t items)
{
    const socl_kernel_call *plain = (const socl_kernel_call *)work;
    uint64_t trips = socl_relations_count_trips(work->relations, work->range, work->arguments);
    uint64_t length = MAX(items / work->range->global_size[0], 1);
    /* What keeps a kernel from being fused, such as a debugger, also keeps it whole. */
    if (work->instructions == 0 || trips <= length || trips >= SOCL_NARROW_LIMIT / 2)
        return NULL;
    streamocl_range range = *work->range;
    range.dimensions = 2;
    range.global_offset[1] = length;
    range.global_size[1] = range.group_count[1] = ((trips - 1) / length) + 1;
    socl_device_kernel *kernel = find_kernel(plain, &range);
    if (!kernel)
        return NULL;

    strip_call *self = strip_call_new(plain, kernel, &range);
    const socl_arg_info *carried = &kernel->info->args[kernel->info->arg_count - 1];
    const socl_loaded_code *loaded = find_code(&self->call);
    if (loaded)
        self->carried = socl_pool_take(kernel->device->pool, carried->source * range.global_size[0],
                                       SOCL_BLOCK_AT_ONCE, NULL);
    if (self->carried) {
        memcpy(self->call.arguments + carried->offset, &self->carried->memory.address,
               sizeof(uint64_t));
        if (socl_kernel_call_set_up(&self->call, loaded, NULL))
            return &self->call.work;
    }
    free_launch(&self->call.work);
    return NULL;
}

void socl_offer_strips(socl_device *device)
{
    socl_scheduler_allow_strips(device->scheduler, &(socl_strip_miner){cut, free_launch});
}
