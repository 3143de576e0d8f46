#include "mock_driver.h"
#include "mock_versions.h"

#include <glib.h>
#include <gmodule.h>
#include <streamocl/driver.h>

STREAMOCL_DRIVER_EXPORT streamocl_driver streamocl_driver_table;
STREAMOCL_DRIVER_EXPORT mock_hook_name mock_failing_hook;

static const streamocl_driver *cpu;
static const char *quirk;
static _Atomic uint64_t jobs;

static gboolean has_quirk(const char *name)
{
    return g_strcmp0(quirk, name) == 0;
}

static streamocl_status inject(streamocl_status status, streamocl_error *error)
{
    g_strlcpy(error->message, "injected fault", sizeof error->message);
    return status;
}

#define FORWARD(hook, status, ...)                                                                 \
    (g_strcmp0(mock_failing_hook, #hook) == 0 ? inject(status, error)                              \
                                              : cpu->hook(__VA_ARGS__, error))

static streamocl_status open_device(const streamocl_host *host, streamocl_device **device,
                                    streamocl_device_info *info, streamocl_error *error)
{
    host->setting(MOCK_NAME, "quirk");
    if (has_quirk("unplugged"))
        return inject(STREAMOCL_ERROR_DEVICE, error);

#ifdef MOCK_RELEASED
    mock_description own;
    streamocl_status status = mock_open_version_2(cpu, host, device, &own, error);
#define TAKE(type, name) info->name = own.name;
    MOCK_DEVICE_MEMBERS(TAKE)
#define TAKE_FOR_TARGET(type, name) info->target.name = own.name;
    MOCK_TARGET_MEMBERS(TAKE_FOR_TARGET)
#else
    streamocl_status status = cpu->open(host, device, info, error);
#endif
    info->kind = STREAMOCL_DEVICE_ACCELERATOR;
    if (has_quirk("separate"))
        info->memory_bytes = MOCK_SEPARATE_BYTES;
    if (has_quirk("vague"))
        info->clusters = 0;
    return status;
}

static streamocl_status allocate(streamocl_device *device, size_t size, streamocl_memory *memory,
                                 streamocl_error *error)
{
    return FORWARD(allocate, STREAMOCL_ERROR_MEMORY, device, size, memory);
}

static streamocl_status import(streamocl_device *device, void *host, size_t size,
                               streamocl_memory *memory, streamocl_error *error)
{
    return FORWARD(import, STREAMOCL_ERROR_INVALID, device, host, size, memory);
}

static streamocl_status load_kernel(streamocl_device *device, const void *object, size_t size,
                                    streamocl_kernel **kernel, streamocl_error *error)
{
    return FORWARD(load_kernel, STREAMOCL_ERROR_INVALID, device, object, size, kernel);
}

static streamocl_status create_launch(streamocl_device *device, const streamocl_launch_info *info,
                                      streamocl_launch **launch, streamocl_error *error)
{
    return FORWARD(create_launch, STREAMOCL_ERROR_DEVICE, device, info, launch);
}

static streamocl_status run(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                            streamocl_error *error)
{
    jobs++;
    return FORWARD(run, STREAMOCL_ERROR_DEVICE, device, cluster, job);
}

static void read_counters(G_GNUC_UNUSED streamocl_device *device, streamocl_counter_fn *report,
                          void *data)
{
    report(data, "jobs \"run\"", jobs);
}

#ifndef MOCK_RELEASED
static void describe_cluster(G_GNUC_UNUSED streamocl_device *device, uint32_t cluster,
                             streamocl_cluster_info *info)
{
    info->node = info->cache_domain = cluster;
}
#endif

__attribute__((constructor)) static void fill_table(void)
{
    GModule *module = g_module_open(CPU_DRIVER, G_MODULE_BIND_LOCAL);
    if (!module || !g_module_symbol(module, STREAMOCL_DRIVER_SYMBOL, (void **)&cpu))
        return;
    g_autofree char *variable = g_ascii_strup("STREAMOCL_" MOCK_NAME "_QUIRK", -1);
    quirk = g_getenv(variable);

    streamocl_driver *table = &streamocl_driver_table;
    *table = *cpu;
    table->version = STREAMOCL_DRIVER_VERSION + has_quirk("future");
    table->size = sizeof *table;
    table->name = MOCK_NAME;
    table->open = open_device;
    table->allocate = allocate;
    table->import = has_quirk("separate") ? NULL : import;
    table->load_kernel = has_quirk("incomplete") ? NULL : load_kernel;
    table->create_launch = create_launch;
    table->run = run;
    table->read_counters = read_counters;
#ifndef MOCK_RELEASED
    table->run_several = NULL; /* so that every job passes through run() */
    if (has_quirk("nodes"))
        table->describe_cluster = describe_cluster;
#endif
}
