#include "core/device_kernel.h"

#include "core/background.h"
#include "core/driver.h"
#include "util/log.h"

#include <string.h>

socl_device_kernel *socl_device_kernel_new(socl_device *device, socl_module *module, uint32_t index,
                                           GError **error)
{
    socl_kernel_ir *ir = socl_kernel_ir_new(module, index, error);
    if (!ir)
        return NULL;
    socl_device_kernel *plain = socl_device_kernel_adopt(device, ir);
    plain->signature = socl_module_kernel(module, index);
    return plain;
}

socl_device_kernel *socl_device_kernel_in_form(socl_device_kernel *plain, uint32_t form,
                                               GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&plain->lock);
    socl_kernel_ir *ir = plain->forms[form] ? NULL : socl_kernel_ir_in_form(plain->ir, form, error);
    if (ir)
        plain->forms[form] = socl_device_kernel_adopt(plain->device, ir);
    return plain->forms[form];
}

socl_device_kernel *socl_device_kernel_adopt(socl_device *device, socl_kernel_ir *ir)
{
    socl_device_kernel *device_kernel = g_atomic_rc_box_new0(socl_device_kernel);
    device_kernel->device = socl_ref(device);
    device_kernel->ir = ir;
    device_kernel->info = socl_kernel_ir_info(ir);
    device_kernel->traits = socl_kernel_ir_traits(ir);
    device_kernel->relations = socl_relations_new(ir);
    device_kernel->specialiser = socl_specialiser_new(ir);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    socl_kernel_ir_identify(ir, checksum);
    g_checksum_get_digest(checksum, device_kernel->digest, &(gsize){SOCL_DIGEST_BYTES});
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
        if (loaded->code)
            device->driver->unload_kernel(device->handle, loaded->kernel);
        g_clear_pointer(&loaded->trial, socl_trial_free);
        socl_code_free(loaded->code);
    }
    for (int form = 0; form < SOCL_FORM_COUNT; form++)
        g_clear_pointer(&device_kernel->forms[form], socl_device_kernel_unref);
    if (device_kernel->strips)
        socl_device_kernel_unref(device_kernel->strips);
    socl_specialiser_free(device_kernel->specialiser);
    socl_relations_free(device_kernel->relations);
    socl_kernel_ir_free(device_kernel->ir);
    g_mutex_clear(&device_kernel->lock);
    socl_unref(device_kernel->device);
}

void socl_device_kernel_unref(socl_device_kernel *device_kernel)
{
    g_atomic_rc_box_release_full(device_kernel, clear_device_kernel);
}

/* These two run under the lock. */
static socl_loaded_code *find_variant(socl_device_kernel *device_kernel,
                                      const socl_variant *variant)
{
    socl_loaded_code *loaded = device_kernel->variants;
    while (loaded && memcmp(&loaded->variant, variant, sizeof *variant) != 0)
        loaded = loaded->next;
    if (loaded)
        return loaded;
    socl_loaded_code added = {*variant, .next = device_kernel->variants};
    return device_kernel->variants = g_memdup2(&added, sizeof added);
}

/* Takes over `generated`, which may be NULL. */
static const socl_loaded_code *load(socl_device_kernel *device_kernel, socl_loaded_code *loaded,
                                    socl_code *generated, GError **error)
{
    g_autoptr(socl_code) code = generated;
    if (!code || loaded->code)
        return code ? loaded : NULL;

    const socl_device *device = device_kernel->device;
    size_t size;
    const void *object = g_bytes_get_data(code->object, &size);
    streamocl_error failure;
    streamocl_status status =
        device->driver->load_kernel(device->handle, object, size, &loaded->kernel, &failure);
    if (!socl_driver_check_status(device->driver, status, &failure, error))
        return NULL;
    loaded->code = g_steal_pointer(&code);
    loaded->fusion_cost = socl_specialiser_fusion_cost(
        device_kernel->specialiser, (loaded->variant.flags & SOCL_VARIANT_SINGLE_TRIP) != 0);
    return loaded;
}

const socl_loaded_code *socl_device_kernel_code(socl_device_kernel *device_kernel,
                                                const streamocl_range *range, const void *arguments,
                                                const socl_launch_traits *traits, GError **error)
{
    socl_variant variant = {0};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device_kernel->lock);
    socl_specialiser_choose(device_kernel->specialiser, range, arguments, traits, &variant);
    socl_loaded_code *loaded = find_variant(device_kernel, &variant);
    if (loaded->code)
        return loaded;
    return load(device_kernel, loaded, socl_generate(device_kernel->ir, &variant, error), error);
}

socl_variant socl_device_kernel_choose(socl_device_kernel *device_kernel,
                                       const streamocl_range *range, const void *arguments,
                                       const socl_launch_traits *traits)
{
    socl_variant variant = {0};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device_kernel->lock);
    socl_specialiser_choose(device_kernel->specialiser, range, arguments, traits, &variant);
    return variant;
}

gboolean socl_device_kernel_bypass_caches(socl_device_kernel *device_kernel, uint32_t args,
                                          socl_variant *variant)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device_kernel->lock);
    return socl_specialiser_bypass_caches(device_kernel->specialiser, args, variant);
}

const socl_loaded_code *socl_device_kernel_compile(socl_device_kernel *device_kernel,
                                                   const socl_variant *variant, GError **error)
{
    g_mutex_lock(&device_kernel->lock);
    socl_loaded_code *loaded = find_variant(device_kernel, variant);
    gboolean is_ready = loaded->code != NULL;
    g_mutex_unlock(&device_kernel->lock);
    if (is_ready)
        return loaded;
    socl_code *code = socl_generate_exactly(device_kernel->ir, variant, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device_kernel->lock);
    return load(device_kernel, loaded, code, error);
}

typedef struct {
    socl_device_kernel *device_kernel;
    const socl_variant *variant;
} request;

static void compile_requested(void *data)
{
    g_autofree request *job = data;
    g_autoptr(GError) error = NULL;
    if (!socl_device_kernel_compile(job->device_kernel, job->variant, &error))
        socl_log(SOCL_LOG_INFO, "kernel %s keeps its code: %s", job->device_kernel->info->name,
                 error->message);
    socl_device_kernel_unref(job->device_kernel);
}

const socl_loaded_code *socl_device_kernel_code_if_ready(socl_device_kernel *device_kernel,
                                                         const socl_variant *variant,
                                                         unsigned earning_requests)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device_kernel->lock);
    socl_loaded_code *loaded = find_variant(device_kernel, variant);
    if (loaded->code)
        return loaded;
    if (loaded->is_requested || ++loaded->requests < earning_requests)
        return NULL;
    request *job = g_new(request, 1);
    *job = (request){socl_device_kernel_ref(device_kernel), &loaded->variant};
    loaded->is_requested = socl_run_in_background(compile_requested, job);
    if (!loaded->is_requested) {
        loaded->requests = 0;
        socl_device_kernel_unref(device_kernel);
        g_free(job);
    }
    return NULL;
}

const socl_loaded_code *socl_device_kernel_nearest_code(socl_device_kernel *device_kernel,
                                                        const socl_variant *variant)
{
    const socl_loaded_code *loaded =
        socl_device_kernel_code_if_ready(device_kernel, variant, SOCL_EARNING_REQUESTS);
    if (loaded || variant->constant_count == 0)
        return loaded;
    socl_variant general = *variant;
    general.constant_count = 0;
    memset(general.constants, 0, sizeof general.constants);
    return socl_device_kernel_code_if_ready(device_kernel, &general, SOCL_EARNING_REQUESTS);
}

size_t socl_device_kernel_max_group_size(const socl_device_kernel *device_kernel)
{
    const uint64_t *required = device_kernel->info->required_local_size;
    uint64_t limit = device_kernel->device->info.max_group_size;
    return required[0] ? MIN(limit, required[0] * required[1] * required[2]) : limit;
}
