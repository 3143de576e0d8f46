/* A device's fused kernels. A chain earns one by running, and it is then compiled in the
 * background. Thread-safe. */
#pragma once

#include "core/device.h"

/* Lets the device's scheduler rewrite its batches, unless the settings forbid it. */
void socl_offer_fusion(socl_device *device);
