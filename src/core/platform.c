#include "core/platform.h"

#include "core/callbacks.h"
#include "core/driver.h"
#include "core/fusion.h"
#include "core/kernel_call.h"
#include "core/kernel_stats.h"
#include "core/stats.h"
#include "core/strips.h"
#include "lldg/drawn.h"
#include "scheduler/trace.h"
#include "util/affinity.h"
#include "util/settings.h"

#include <pthread.h>
#include <stdio.h>

static socl_class platform_class = {.kind = SOCL_PLATFORM, .size = sizeof(socl_platform)};

static socl_platform *platform;
static socl_device_list devices;
static atomic_bool opened;

socl_platform *socl_platform_get(const void *dispatch)
{
    if (g_once_init_enter(&platform)) {
        socl_object_set_dispatch(dispatch);
        g_once_init_leave(&platform, socl_object_new(&platform_class));
    }
    return platform;
}

static void report(const char *subject, const GError *error)
{
    fprintf(stderr, "streamocl: %s: %s\n", subject, error->message);
}

static gboolean settings_are_usable(void)
{
    if (socl_settings_error())
        return FALSE;

    g_autoptr(GError) error = NULL;
    platform->drivers = socl_installed_drivers();
    if (socl_settings_check_sections((const char *const *)platform->drivers, &error))
        return TRUE;
    report("settings", error);
    return FALSE;
}

static void open_devices_of(const char *name)
{
    for (uint32_t index = 0, count = 1; index < count; index++) {
        if (MAX(devices.count, index) == SOCL_MAX_DEVICES) {
            fprintf(stderr, "streamocl: driver %s: at most %d devices can be open\n", name,
                    SOCL_MAX_DEVICES);
            return;
        }
        g_autoptr(GError) error = NULL;
        socl_device *device = socl_device_open(name, index, &error);
        if (device) {
            socl_offer_fusion(device);
            socl_offer_strips(device);
            socl_scheduler_allow_bypass(device->scheduler, socl_kernel_call_bypass_caches);
            devices.items[devices.count++] = device;
            count = device->info.device_count;
        } else {
            g_autofree char *subject = g_strconcat("driver ", name, NULL);
            report(subject, error);
        }
    }
}

static void open_devices(void)
{
    if (!settings_are_usable())
        return;
    if (socl_settings_get()->stats)
        socl_kernel_stats_start();

    /* Drivers and schedulers take this thread's mask for the process's. */
    socl_affinity own = socl_use_all_processors();
    for (char **name = socl_settings_get()->devices; *name; name++)
        open_devices_of(*name);
    socl_set_affinity(&own);
    opened = TRUE;
}

const socl_device_list *socl_platform_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_devices);
    return &devices;
}

/* A destructor, not an atexit handler: the application's own handlers and static destructors run
 * before it, and may still wait for commands. */
__attribute__((destructor)) static void stop_platform(void)
{
    if (!opened || socl_forked)
        return;

    socl_exiting = TRUE;
    socl_callbacks_stop();
    for (cl_uint i = 0; i < devices.count; i++)
        for (const socl_device *instance = devices.items[i]; instance;
             instance = instance->next_instance)
            socl_scheduler_stop(instance->scheduler);

    const socl_settings *settings = socl_settings_get();
    g_autoptr(GError) lldg_error = NULL;
    if (settings->lldg && !socl_drawing_write(settings->lldg, &lldg_error))
        report("STREAMOCL_LLDG", lldg_error);

    g_autoptr(GError) trace_error = NULL;
    if (settings->trace && !socl_trace_write(settings->trace, &trace_error))
        report("STREAMOCL_TRACE", trace_error);

    g_autoptr(GError) stats_error = NULL;
    if (settings->stats && !socl_stats_write(&devices, settings->stats, &stats_error))
        report("STREAMOCL_STATS", stats_error);
}
