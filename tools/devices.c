/* streamocl devices */
#include "device.h"
#include "text.h"

static char *drivers;

static const GOptionEntry options[] = {
    {"device", 'd', 0, G_OPTION_ARG_STRING, &drivers, "Open these drivers, not the settings' own",
     "DRIVER,..."},
    G_OPTION_ENTRY_NULL,
};

static json_t *describe(const socl_device *device)
{
    const streamocl_device_info *info = &device->info;
    return json_pack(
        "{so so so si si sI sI sI sI}", "driver", text_value(device->driver->name), "description",
        text_value(info->description), "triple", text_value(device->target.triple), "clusters",
        (int)info->clusters, "vector_bits", (int)device->target.vector_bits, "cluster_cache_bytes",
        (json_int_t)info->cluster_cache_bytes, "shared_cache_bytes",
        (json_int_t)info->shared_cache_bytes, "local_memory_bytes",
        (json_int_t)info->local_memory_bytes, "memory_bytes", (json_int_t)info->memory_bytes);
}

static gboolean execute(G_GNUC_UNUSED char **operands, json_t **result, GError **error)
{
    g_autoptr(GPtrArray) devices = open_devices(drivers, error);
    if (!devices)
        return FALSE;
    json_t *list = json_array();
    for (guint i = 0; i < devices->len; i++)
        json_array_append_new(list, describe(devices->pdata[i]));

    json_t *installed = json_array();
    for (char **name = installed_drivers(); *name; name++)
        json_array_append_new(installed, text_value(*name));
    *result = json_pack("{so so}", "devices", list, "drivers", installed);
    return TRUE;
}

static void print(const json_t *result, GString *out)
{
    static const char *const sizes[] = {"cluster_cache_bytes", "shared_cache_bytes",
                                        "memory_bytes"};
    table *rows = TABLE("driver", ">clusters", ">SIMD bits", ">cluster cache", ">shared cache",
                        ">memory", "description");
    FOR_EACH (device, json_object_get(result, "devices")) {
        table_add(rows, "%s", text_of(device, "driver"));
        table_add(rows, "%.0f", number_of(device, "clusters"));
        table_add(rows, "%.0f", number_of(device, "vector_bits"));
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            g_autofree char *size = format_bytes(number_of(device, sizes[i]));
            table_add(rows, "%s", size);
        }
        table_add(rows, "%s", text_of(device, "description"));
    }
    table_finish(rows, out);

    FOR_EACH (name, json_object_get(result, "drivers"))
        g_string_append_printf(
            out, "%s%s", name_index ? ", " : "\nInstalled drivers: ", json_string_value(name));
    g_string_append(out, ". STREAMOCL_DEVICES or --device chooses among them.\n");
}

const command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the devices that programs see, and the installed drivers",
    .examples = "  streamocl devices\n"
                "  streamocl devices --device cpu,simdev\n",
    .options = options,
    .execute = execute,
    .print = print,
};
