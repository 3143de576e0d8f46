#include "core/device_kernel.h"

#include "core/driver.h"
#include <string.h>

socl_device_kernel *socl_device_kernel_new(socl_device *device, socl_module *module, uint32_t index,
                                           GError **error)
{
    socl_kernel_ir *ir = socl_kernel_ir_new(module, index, error);
    if (!ir)
        return NULL;

    socl_device_kernel *device_kernel = g_atomic_rc_box_new0(socl_device_kernel);
    device_kernel->device = device;
    device_kernel->ir = ir;
    device_kernel->info = socl_kernel_ir_info(ir);
    device_kernel->traits = socl_kernel_ir_traits(ir);
    device_kernel->relations = socl_relations_new(ir);
    device_kernel->specialiser = socl_specialiser_new(ir);
    g_mutex_init(&device_kernel->lock);
    return device_kernel;
}

socl_device_kernel *socl_device_kernel_ref(socl_device_kernel *device_kernel)
{
    return g_atomic_rc_box_acquire(device_kernel);
}

static void clear_device_kernel(void *data)
{
    socl_device_kernel *device_kernel = data;
    const socl_device *device = device_kernel->device;
    while (device_kernel->variants) {
        g_autofree socl_loaded_code *loaded = device_kernel->variants;
        device_kernel->variants = loaded->next;
        device->driver->unload_kernel(device->handle, loaded->kernel);
        socl_code_free(loaded->code);
    }
    socl_specialiser_free(device_kernel->specialiser);
    socl_relations_free(device_kernel->relations);
    socl_kernel_ir_free(device_kernel->ir);
    g_mutex_clear(&device_kernel->lock);
}

void socl_device_kernel_unref(socl_device_kernel *device_kernel)
{
    g_atomic_rc_box_release_full(device_kernel, clear_device_kernel);
}

static socl_loaded_code *load_variant(socl_device_kernel *device_kernel,
                                      const socl_variant *variant, GError **error)
{
    g_autoptr(socl_code) code = socl_generate(device_kernel->ir, variant, error);
    if (!code)
        return NULL;

    const socl_device *device = device_kernel->device;
    size_t size;
    const void *object = g_bytes_get_data(code->object, &size);
    streamocl_kernel *kernel = NULL;
    streamocl_error failure;
    streamocl_status status =
        device->driver->load_kernel(device->handle, object, size, &kernel, &failure);
    if (!socl_driver_check_status(device->driver, status, &failure, error))
        return NULL;

    socl_loaded_code loaded = {*variant, g_steal_pointer(&code), kernel, device_kernel->variants};
    device_kernel->variants = g_memdup2(&loaded, sizeof loaded);
    return device_kernel->variants;
}

const socl_loaded_code *socl_device_kernel_code(socl_device_kernel *device_kernel,
                                                const streamocl_range *range, const void *arguments,
                                                const socl_launch_memory *memory, GError **error)
{
    socl_variant variant = {0};
    g_mutex_lock(&device_kernel->lock);
    socl_specialiser_choose(device_kernel->specialiser, range, arguments, memory, &variant);
    const socl_loaded_code *loaded = device_kernel->variants;
    while (loaded && memcmp(&loaded->variant, &variant, sizeof variant) != 0)
        loaded = loaded->next;
    if (!loaded)
        loaded = load_variant(device_kernel, &variant, error);
    g_mutex_unlock(&device_kernel->lock);
    return loaded;
}

size_t socl_device_kernel_max_group_size(const socl_device_kernel *device_kernel)
{
    const uint64_t *required = device_kernel->info->required_local_size;
    uint64_t limit = device_kernel->device->info.max_group_size;
    return required[0] ? MIN(limit, required[0] * required[1] * required[2]) : limit;
}
