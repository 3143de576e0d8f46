/* A driver for any stream machine, but for `open`: that makes a transport and calls
 * machine_device_open(). The other functions here are the hooks of streamocl_driver. */
#pragma once

#include "stream_machine/description.h"
#include "stream_machine/transport.h"

#include <streamocl/driver.h>

/* Takes over the transport, and closes it if it fails. The machine's shape comes from its
 * registers: the description gives its name, its watchdog and what the compiler needs. */
streamocl_device *machine_device_open(const machine_transport *transport,
                                      const machine_description *description,
                                      streamocl_device_info *info, GError **error);
const machine_transport *machine_device_transport(const streamocl_device *device);

void machine_close(streamocl_device *device);
streamocl_status machine_allocate(streamocl_device *device, size_t size, streamocl_memory *memory,
                                  streamocl_error *error);
void machine_release(streamocl_device *device, const streamocl_memory *memory);
streamocl_status machine_load_kernel(streamocl_device *device, const void *object, size_t size,
                                     streamocl_kernel **kernel, streamocl_error *error);
void machine_unload_kernel(streamocl_device *device, streamocl_kernel *kernel);
streamocl_status machine_create_launch(streamocl_device *device, const streamocl_launch_info *info,
                                       streamocl_launch **launch, streamocl_error *error);
void machine_destroy_launch(streamocl_device *device, streamocl_launch *launch);
streamocl_status machine_queue(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                               streamocl_error *error);
void machine_discard(streamocl_device *device, uint64_t address, uint64_t bytes);
streamocl_status machine_drain(streamocl_device *device, streamocl_launch **culprit,
                               streamocl_error *error);
void machine_read_counters(streamocl_device *device, streamocl_counter_fn *report, void *data);

/* The initialiser of a driver's table, from its name, its `open` hook, and any further members. */
#define MACHINE_DRIVER(driver_name, ...)                                                           \
    {.version = STREAMOCL_DRIVER_VERSION,                                                          \
     .size = sizeof(streamocl_driver),                                                             \
     .name = (driver_name),                                                                        \
     .close = machine_close,                                                                       \
     .allocate = machine_allocate,                                                                 \
     .release = machine_release,                                                                   \
     .load_kernel = machine_load_kernel,                                                           \
     .unload_kernel = machine_unload_kernel,                                                       \
     .create_launch = machine_create_launch,                                                       \
     .destroy_launch = machine_destroy_launch,                                                     \
     .queue = machine_queue,                                                                       \
     .discard = machine_discard,                                                                   \
     .drain = machine_drain,                                                                       \
     .read_counters = machine_read_counters,                                                       \
     .open = __VA_ARGS__}
