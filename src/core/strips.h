/* Gives the scheduler launches whose sums are cut into strips; see compiler/strips.h. */
#pragma once

#include "core/device.h"

/* Before the device's first command. Only a batch that is rewritten gets such launches. */
void socl_offer_strips(socl_device *device);
