/* The adapter for drivers that were built for version 1 of the interface. */
#pragma once

#include <streamocl/driver.h>

/* How many bytes of a table mean the same in its own version as in today's. */
size_t socl_driver_table_bytes(const streamocl_driver *table);

/* Calls `open` as the driver's version expects. `info` starts out zeroed. */
streamocl_status socl_driver_call_open(const streamocl_driver *driver, const streamocl_host *host,
                                       streamocl_device **device, streamocl_device_info *info,
                                       streamocl_error *error);
