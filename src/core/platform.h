/* The one platform: its devices, and what happens when the process ends. */
#pragma once

#include "core/device.h"

struct _cl_platform_id {
    socl_object object;
    char **drivers; /* all that are installed; set when the devices are opened */
};

/* The first call fixes the ICD dispatch table of all objects. Loads no driver. */
socl_platform *socl_platform_get(const void *dispatch);

/* The devices that the settings name, opened on first use; the first is the default. Whatever
 * keeps a device from opening is printed on standard error, as OpenCL has no way to report it. */
const socl_device_list *socl_platform_devices(void);
