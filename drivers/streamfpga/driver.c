/* The stream machine's driver, on its RTL: simulated, or in an FPGA. */
#include "stream_machine/architecture.h"
#include "stream_machine/device.h"
#include "stream_machine/error.h"
#include "streamfpga/backends.h"
#include "streamfpga/parameters.h"

#include <dlfcn.h>

/* The models of each version's default machine lie beside the driver. */
static char *default_model(uint32_t version)
{
    Dl_info driver;
    g_autofree char *folder =
        g_path_get_dirname(dladdr((void *)default_model, &driver) ? driver.dli_fname : "/");
    g_autofree char *older = g_strdup_printf("%s/streamfpga-model-%u.so", folder, version);
    return g_file_test(older, G_FILE_TEST_EXISTS)
               ? g_steal_pointer(&older)
               : g_build_filename(folder, "streamfpga-model.so", NULL);
}

static gboolean open_transport(const streamocl_host *host, machine_description *description,
                               machine_transport *transport, GError **error)
{
    static fpga_open_fn *const backends[] = {
        [FPGA_RTL] = fpga_open_rtl,
        [FPGA_UIO] = fpga_open_uio,
        [FPGA_XDMA] = fpga_open_xdma,
    };
    fpga_settings settings;
    if (!fpga_settings_read(host, &settings, error) ||
        !machine_description_read(settings.machine, description, error))
        return FALSE;

    /* On a board too, since the compiler would use whatever the description promises. */
    g_autofree char *parameters = fpga_parameters(description, error);
    if (!parameters) {
        g_prefix_error(error, "%s: ", settings.machine);
        return FALSE;
    }

    g_autofree char *model = default_model(description->version);
    if (settings.backend == FPGA_RTL && !settings.rtl_model) {
        if (!g_file_test(model, G_FILE_TEST_EXISTS))
            return machine_fail(error, STREAMOCL_ERROR_DEVICE,
                                "StreamOCL was built without Verilator: set rtl_model to a model "
                                "from streamocl-verilate, or backend to uio or xdma");
        settings.rtl_model = model;
    }
    if (settings.backend == FPGA_RTL && !settings.machine && fpga_is_version_1(settings.rtl_model))
        *description = machine_description_defaults(1);
    if (!backends[settings.backend](&settings, description, transport, error))
        return FALSE;
    transport->timeout_ms = settings.timeout_ms;

    /* Without a description, compile for the cores that a board of version 1 has. */
    if (!settings.machine && transport->read(transport->self, MACHINE_REG_VERSION) == 1)
        *description = machine_description_defaults(1);
    return TRUE;
}

static streamocl_status open_device(const streamocl_host *host, streamocl_device **device,
                                    streamocl_device_info *info, streamocl_error *error)
{
    g_autoptr(GError) failure = NULL;
    g_auto(machine_description) description = {0};
    machine_transport transport;
    if (open_transport(host, &description, &transport, &failure))
        *device = machine_device_open(&transport, &description, info, &failure);
    return machine_status(failure, error);
}

STREAMOCL_DRIVER_EXPORT const streamocl_driver streamocl_driver_table =
    MACHINE_DRIVER(FPGA_DRIVER_NAME, open_device);
