/* Sub-devices. A driver numbers its clusters by memory node, cache and core, so every partition
 * cuts them into ranges. Each range gets an *instance* of the driver on its own processors, with a
 * scheduler and a pool, which lasts until the process ends. A sub-device is a counted handle to
 * one. Thread-safe. */
#pragma once

#include "core/device.h"

/* Whether its clusters are processors of the host. */
gboolean socl_device_is_divisible(const socl_device *device);

/* The CL_DEVICE_AFFINITY_DOMAIN_* bits of which it has several instances. There are none if its
 * clusters are not tied to processors. */
cl_device_affinity_domain socl_affinity_domains(const socl_device *device);

/* How many clusters each instance of one such domain has, in order, as uint32_t. */
GArray *socl_count_by_domain(const socl_device *device, cl_device_affinity_domain domain);

/* A sub-device with one handle, of `count` of the parent's clusters from `first` on. It keeps a
 * copy of `partition`. */
socl_device *socl_sub_device_new(socl_device *parent, uint32_t first, uint32_t count,
                                 const socl_properties *partition, GError **error);
