/* The stream machine's driver, on a simulated machine. */
#include "simdev/simulator.h"
#include "stream_machine/device.h"
#include "stream_machine/error.h"

#define DRIVER_NAME "simdev"

static streamocl_status open_device(const streamocl_host *host, streamocl_device **device,
                                    streamocl_device_info *info, streamocl_error *error)
{
    g_autoptr(GError) failure = NULL;
    g_auto(machine_description) description = {0};
    machine_transport transport;
    if (machine_description_read(host->setting(DRIVER_NAME, "machine"), &description, &failure) &&
        sim_open(&description, &transport, &failure))
        *device = machine_device_open(&transport, &description, info, &failure);
    return machine_status(failure, error);
}

static streamocl_status define_operation(streamocl_device *device, uint32_t index,
                                         const void *object, size_t size, streamocl_error *error)
{
    g_autoptr(GError) failure = NULL;
    sim_define_operation(machine_device_transport(device), index, object, size, &failure);
    return machine_status(failure, error);
}

STREAMOCL_DRIVER_EXPORT const streamocl_driver streamocl_driver_table =
    MACHINE_DRIVER(DRIVER_NAME, open_device, .define_operation = define_operation);
