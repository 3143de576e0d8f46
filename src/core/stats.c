#include "core/stats.h"

#include "core/kernel_stats.h"
#include "lldg/drawn.h"
#include "util/settings.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    socl_scheduler_stats scheduler;
    socl_pool_stats pool;
} device_stats;

static const struct {
    const char *key;
    size_t offset; /* of a uint64_t in device_stats */
    gboolean is_time;
} figures[] = {
    {"launches", offsetof(device_stats, scheduler.launches), FALSE},
    {"launches_streamed", offsetof(device_stats, scheduler.launches_streamed), FALSE},
    {"launches_fused", offsetof(device_stats, scheduler.launches_fused), FALSE},
    {"transfers", offsetof(device_stats, scheduler.transfers), FALSE},
    {"tiles", offsetof(device_stats, scheduler.tiles), FALSE},
    {"bytes_not_stored", offsetof(device_stats, scheduler.bytes_not_stored), FALSE},
    {"plans_recalled", offsetof(device_stats, scheduler.plans_recalled), FALSE},
    {"planning_ms", offsetof(device_stats, scheduler.planning_ns), TRUE},
    {"busy_ms", offsetof(device_stats, scheduler.busy_ns), TRUE},
    {"allocations", offsetof(device_stats, pool.allocations), FALSE},
    {"allocations_reused", offsetof(device_stats, pool.reused), FALSE},
    {"peak_memory_bytes", offsetof(device_stats, pool.peak_bytes), FALSE},
};

/* Each figure, summed over `count` devices. */
static void print_figures(socl_json *json, const device_stats *stats, size_t count)
{
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        uint64_t sum = 0;
        for (size_t device = 0; device < count; device++)
            sum += G_STRUCT_MEMBER(uint64_t, &stats[device], figures[i].offset);
        (figures[i].is_time ? socl_json_ms : socl_json_count)(json, figures[i].key, sum);
    }
}

static void print_counter(void *json, const char *name, uint64_t value)
{
    socl_json_count(json, name, value);
}

/* With those of its sub-devices. */
static device_stats gather(const socl_device *root)
{
    device_stats sum = {0};
    for (const socl_device *instance = root; instance; instance = instance->next_instance) {
        device_stats own = {socl_scheduler_get_stats(instance->scheduler),
                            socl_pool_get_stats(instance->pool)};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            G_STRUCT_MEMBER(uint64_t, &sum, figures[i].offset) +=
                G_STRUCT_MEMBER(uint64_t, &own, figures[i].offset);
    }
    return sum;
}

/* What a reader of the kernels' traffic needs in order to measure the same memory. */
static void print_host_device(socl_json *json, const socl_device_list *devices)
{
    for (cl_uint i = 0; i < devices->count; i++) {
        const socl_device *device = devices->items[i];
        if (device->info.kind != STREAMOCL_DEVICE_CPU)
            continue;
        socl_json_begin(json, "host_device", '{');
        socl_json_text(json, "name", device->driver->name);
        socl_json_count(json, "clusters", device->info.clusters);
        socl_json_count(json, "cluster_cache_bytes", device->info.cluster_cache_bytes);
        socl_json_count(json, "shared_cache_bytes", device->info.shared_cache_bytes);
        socl_json_end(json, '}');
        return;
    }
}

GString *socl_stats_print(const socl_device_list *devices)
{
    device_stats stats[SOCL_MAX_DEVICES];
    for (cl_uint i = 0; i < devices->count; i++)
        stats[i] = gather(devices->items[i]);

    socl_json json = {.text = g_string_new(NULL)};
    socl_json_begin(&json, NULL, '{');
    print_figures(&json, stats, devices->count);
    socl_json_begin(&json, "devices", '{');
    for (cl_uint i = 0; i < devices->count; i++) {
        const socl_device *device = devices->items[i];
        socl_json_begin(&json, device->driver->name, '{');
        print_figures(&json, &stats[i], 1);
        if (device->driver->read_counters)
            device->driver->read_counters(device->handle, print_counter, &json);
        socl_json_end(&json, '}');
    }
    socl_json_end(&json, '}');
    if (socl_settings_get()->stats_traffic)
        print_host_device(&json, devices);
    socl_kernel_stats_print(&json);
    socl_json_end(&json, '}');
    return json.text;
}

gboolean socl_stats_write(const socl_device_list *devices, const char *path, GError **error)
{
    g_autofree char *own =
        g_strdup_printf("%s/%" G_GINT64_FORMAT "-%d.json", path, g_get_real_time(), (int)getpid());
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        path = own;

    g_autoptr(GString) text = socl_stats_print(devices);
    FILE *file = fopen(path, "we");
    gboolean written = file && fputs(text->str, file) >= 0;
    if (file && fclose(file) == 0 && written)
        return TRUE;
    int cause = errno;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot write %s: %s", path,
                g_strerror(cause));
    return FALSE;
}

void socl_start_recording(void)
{
    socl_kernel_stats_start();
    socl_drawing_start();
}

GString *socl_recorded_graph(void)
{
    return socl_drawing_is_on() ? socl_drawing_print() : NULL;
}
