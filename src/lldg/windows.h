/* The memory that one tile touches, as a driver that queues its jobs wants to be told. */
#pragma once

#include "lldg/lldg.h"

#include <streamocl/driver.h>

typedef SOCL_SMALL_ARRAY(streamocl_window, 8) socl_windows;

/* Appends to `windows`. */
void socl_list_windows(const socl_kernel_work *work, const socl_footprint *footprint,
                       const streamocl_box *tile, socl_windows *windows);
