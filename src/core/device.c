#include "core/device.h"

#include "compiler/operations.h"
#include "compiler/spirv.h"
#include "core/driver.h"
#include "core/driver_1.h"
#include "util/error.h"
#include "util/settings.h"

#include <streamocl/cl_ext.h>
#include <string.h>

static socl_class device_class = {.kind = SOCL_DEVICE, .size = sizeof(socl_device)};

const socl_feature socl_icd_extension = {"cl_khr_icd", CL_MAKE_VERSION(1, 0, 0)};

/* Those that every device has, and that kernels know nothing of. */
static const socl_feature runtime_extensions[] = {
    {CL_STREAMOCL_STREAMING_EXTENSION_NAME, CL_MAKE_VERSION(1, 0, 0)},
    {"cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 8)},
    {"cl_khr_command_buffer_mutable_dispatch", CL_MAKE_VERSION(0, 9, 5)},
    {"cl_khr_device_uuid", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_khr_suggested_local_work_size", CL_MAKE_VERSION(1, 0, 0)},
};

static const socl_feature usm_extension = {"cl_intel_unified_shared_memory",
                                           CL_MAKE_VERSION(1, 0, 0)};

static const socl_feature spirv_extensions[] = {
    {"cl_khr_expect_assume", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_khr_il_program", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_khr_spirv_linkonce_odr", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_khr_spirv_no_integer_wrap_decoration", CL_MAKE_VERSION(1, 0, 0)},
    {"cl_khr_spirv_queries", CL_MAKE_VERSION(1, 0, 0)},
};

static void log_for_driver(streamocl_log_level level, const char *message)
{
    socl_log((socl_log_level)level, "%s", message);
}

static const streamocl_host *host_for(uint32_t index)
{
    static streamocl_host hosts[SOCL_MAX_DEVICES];
    static gsize filled;
    if (g_once_init_enter(&filled)) {
        for (uint32_t i = 0; i < SOCL_MAX_DEVICES; i++)
            hosts[i] = (streamocl_host){sizeof *hosts, log_for_driver, socl_settings_driver_value,
                                        i, sizeof(streamocl_memory)};
        g_once_init_leave(&filled, 1);
    }
    return &hosts[index];
}

static void list_features(socl_device *device)
{
    device->extensions = g_array_new(FALSE, FALSE, sizeof(socl_feature));
    device->c_features = g_array_new(FALSE, FALSE, sizeof(socl_feature));
    g_array_append_val(device->extensions, socl_icd_extension);
    g_array_append_vals(device->extensions, runtime_extensions, G_N_ELEMENTS(runtime_extensions));
    if (socl_device_shares_addresses(device))
        g_array_append_val(device->extensions, usm_extension);
    if (socl_spirv_translator())
        g_array_append_vals(device->extensions, spirv_extensions, G_N_ELEMENTS(spirv_extensions));
    socl_target_extensions(&device->target, device->extensions);
    socl_target_c_features(&device->target, device->c_features);
}

static gboolean define_operations(const streamocl_driver *driver, streamocl_device *handle,
                                  socl_target *target, GError **error)
{
    g_autoptr(GPtrArray) objects = socl_target_offer_operations(target, error);
    for (guint i = 0; objects && driver->define_operation && i < objects->len; i++) {
        size_t size = 0;
        const void *object = g_bytes_get_data(objects->pdata[i], &size);
        streamocl_error failure = {0};
        if (driver->define_operation(handle, i, object, size, &failure) != STREAMOCL_OK) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE, "the custom operation '%s': %.*s",
                        target->core.operations[i].name, (int)sizeof failure.message,
                        failure.message);
            return FALSE;
        }
    }
    return objects != NULL;
}

/* A name-based UUID of version 8, as in RFC 9562: the same in every process. */
static void derive_uuid(const char *name, uint8_t uuid[SOCL_UUID_BYTES])
{
    uint8_t digest[32];
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)name, -1);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    memcpy(uuid, digest, SOCL_UUID_BYTES);
    uuid[6] = (uuid[6] & 0x0f) | 0x80;
    uuid[8] = (uuid[8] & 0x3f) | 0x80;
}

static void identify(socl_device *device)
{
    g_autofree char *driver =
        g_strconcat("StreamOCL " SOCL_VERSION " ", device->driver->name, NULL);
    g_autofree char *own = device == device->root
                               ? g_strconcat("StreamOCL ", device->name, NULL)
                               : g_strdup_printf("StreamOCL %s, %u clusters from %u", device->name,
                                                 device->range.count, device->range.first);
    derive_uuid(driver, device->driver_uuid);
    derive_uuid(own, device->uuid);
}

static gboolean open_driver(const streamocl_driver *driver, const streamocl_host *services,
                            streamocl_device **handle, streamocl_device_info *info, GError **error)
{
    streamocl_error failure = {0};
    if (socl_driver_call_open(driver, services, handle, info, &failure) != STREAMOCL_OK) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE, "%.*s", (int)sizeof failure.message,
                    failure.message);
        return FALSE;
    }
    if (socl_driver_check_info(info, error))
        return TRUE;
    driver->close(*handle);
    return FALSE;
}

/* Takes over `handle`. `root` is NULL if this is one. */
static socl_device *device_new(const streamocl_driver *driver, streamocl_device *handle,
                               const streamocl_device_info *info, socl_device *root,
                               uint32_t first_cluster, GError **error)
{
    socl_target target = socl_target_of(info);
    if (!define_operations(driver, handle, &target, error)) {
        driver->close(handle);
        return NULL;
    }

    socl_device *device = socl_object_new(&device_class);
    socl_affinity processors = socl_get_affinity();
    device->driver = driver;
    device->handle = handle;
    device->info = *info;
    device->target = target;
    device->root = root ? root : device;
    device->range = (socl_cluster_range){first_cluster, info->clusters};
    device->processors = g_memdup2(&processors, sizeof processors);
    device->name = g_strdup_printf("%s: %s", driver->name, info->description);
    device->type = device->answers = info->kind == STREAMOCL_DEVICE_CPU ? CL_DEVICE_TYPE_CPU
                                     : info->kind == STREAMOCL_DEVICE_GPU
                                         ? CL_DEVICE_TYPE_GPU
                                         : CL_DEVICE_TYPE_ACCELERATOR;
    if (socl_settings_get()->pose_as_gpu) {
        device->type = CL_DEVICE_TYPE_GPU;
        device->answers |= CL_DEVICE_TYPE_GPU;
    }
    identify(device);
    list_features(device);
    device->scheduler = socl_scheduler_new(driver, handle, &device->info);
    socl_pool_device source = {
        .name = device->name,
        .driver = driver,
        .handle = handle,
        .scheduler = device->scheduler,
        .memory_bytes = info->memory_bytes,
        .max_block_bytes = socl_device_max_allocation(device),
    };
    device->pool = socl_pool_new(&source);
    source.flags = STREAMOCL_MEMORY_HOST_VISIBLE;
    device->visible_pool = socl_device_is_discrete(device) ? socl_pool_new(&source) : device->pool;
    source.flags = STREAMOCL_MEMORY_SHADOWED;
    device->shared_pool = socl_device_is_discrete(device) ? socl_pool_new(&source) : device->pool;
    return device;
}

socl_device *socl_device_open(const char *name, uint32_t index, GError **error)
{
    g_autofree streamocl_driver *driver = socl_driver_load(name, error);
    streamocl_device *handle = NULL;
    streamocl_device_info info = {0};
    if (!driver || !open_driver(driver, host_for(index), &handle, &info, error))
        return NULL;
    if (!socl_settings_check_driver(name, error)) {
        driver->close(handle);
        return NULL;
    }
    /* Names, statistics and traces tell a driver's devices apart by this. */
    g_autofree char *numbered = g_strdup_printf("%s.%u", driver->name, index);
    if (index != 0)
        driver->name = g_intern_string(numbered);
    socl_device *device = device_new(driver, handle, &info, NULL, 0, error);
    if (device)
        driver = NULL; /* it has the table now */
    return device;
}

/* The user's number of workers is the root's. An instance is told its own share of them. */
static _Thread_local const char *instance_workers;

static const char *setting_for_instance(const char *driver, const char *key)
{
    return instance_workers && g_str_equal(key, "workers")
               ? instance_workers
               : socl_settings_driver_value(driver, key);
}

socl_device *socl_device_open_instance(socl_device *root, socl_cluster_range range, GError **error)
{
    static const streamocl_host instance_host = {
        .size = sizeof instance_host,
        .log = log_for_driver,
        .setting = setting_for_instance,
        .memory_size = sizeof(streamocl_memory),
    };
    g_autofree char *workers = g_strdup_printf("%u", range.count);
    streamocl_device *handle = NULL;
    streamocl_device_info info = {0};
    instance_workers = g_intern_string(workers);
    gboolean is_open = open_driver(root->driver, &instance_host, &handle, &info, error);
    instance_workers = NULL;
    if (!is_open)
        return NULL;
    if (info.clusters == range.count)
        return device_new(root->driver, handle, &info, root, range.first, error);
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE, "driver %s has made %u clusters, not %u",
                root->driver->name, info.clusters, range.count);
    root->driver->close(handle);
    return NULL;
}

gboolean socl_features_include(const GArray *features, const char *name)
{
    for (guint i = 0; i < features->len; i++) {
        if (g_str_equal(g_array_index(features, socl_feature, i).name, name))
            return TRUE;
    }
    return FALSE;
}

uint64_t socl_device_max_allocation(const socl_device *device)
{
    return device->info.memory_bytes / 2 / STREAMOCL_ALIGNMENT * STREAMOCL_ALIGNMENT;
}

int socl_device_list_find(const socl_device_list *list, const socl_device *device)
{
    for (cl_uint i = 0; i < list->count; i++) {
        if (list->items[i] == device)
            return (int)i;
    }
    return -1;
}
