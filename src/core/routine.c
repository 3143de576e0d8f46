#include "core/routine.h"

#include "core/driver.h"
#include <string.h>

socl_routine *socl_routine_new(socl_device *device, socl_module *module, uint32_t index,
                               GError **error)
{
    socl_kernel_ir *ir = socl_kernel_ir_new(module, index, error);
    if (!ir)
        return NULL;

    socl_routine *routine = g_atomic_rc_box_new0(socl_routine);
    routine->device = device;
    routine->ir = ir;
    routine->info = socl_kernel_ir_info(ir);
    routine->traits = socl_kernel_ir_traits(ir);
    routine->relations = socl_relations_new(ir);
    routine->specialiser = socl_specialiser_new(ir);
    g_mutex_init(&routine->lock);
    return routine;
}

socl_routine *socl_routine_ref(socl_routine *routine)
{
    return g_atomic_rc_box_acquire(routine);
}

static void clear_routine(void *data)
{
    socl_routine *routine = data;
    const socl_device *device = routine->device;
    while (routine->variants) {
        g_autofree socl_loaded_code *loaded = routine->variants;
        routine->variants = loaded->next;
        device->driver->unload_kernel(device->handle, loaded->kernel);
        socl_code_free(loaded->code);
    }
    socl_specialiser_free(routine->specialiser);
    socl_relations_free(routine->relations);
    socl_kernel_ir_free(routine->ir);
    g_mutex_clear(&routine->lock);
}

void socl_routine_unref(socl_routine *routine)
{
    g_atomic_rc_box_release_full(routine, clear_routine);
}

static socl_loaded_code *load_variant(socl_routine *routine, const socl_variant *variant,
                                      GError **error)
{
    g_autoptr(socl_code) code = socl_generate(routine->ir, variant, error);
    if (!code)
        return NULL;

    const socl_device *device = routine->device;
    size_t size;
    const void *object = g_bytes_get_data(code->object, &size);
    streamocl_kernel *kernel = NULL;
    streamocl_error failure;
    streamocl_status status =
        device->driver->load_kernel(device->handle, object, size, &kernel, &failure);
    if (!socl_driver_check_status(device->driver, status, &failure, error))
        return NULL;

    socl_loaded_code loaded = {*variant, g_steal_pointer(&code), kernel, routine->variants};
    routine->variants = g_memdup2(&loaded, sizeof loaded);
    return routine->variants;
}

const socl_loaded_code *socl_routine_code(socl_routine *routine, const streamocl_range *range,
                                          const void *arguments, const socl_launch_memory *memory,
                                          GError **error)
{
    socl_variant variant = {0};
    g_mutex_lock(&routine->lock);
    socl_specialiser_choose(routine->specialiser, range, arguments, memory, &variant);
    const socl_loaded_code *loaded = routine->variants;
    while (loaded && memcmp(&loaded->variant, &variant, sizeof variant) != 0)
        loaded = loaded->next;
    if (!loaded)
        loaded = load_variant(routine, &variant, error);
    g_mutex_unlock(&routine->lock);
    return loaded;
}

size_t socl_routine_max_group_size(const socl_routine *routine)
{
    const uint64_t *required = routine->info->required_local_size;
    uint64_t limit = routine->device->info.max_group_size;
    return required[0] ? MIN(limit, required[0] * required[1] * required[2]) : limit;
}
