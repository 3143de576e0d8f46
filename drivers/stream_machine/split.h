/* Shares a job's tile among the cores of its cluster. */
#pragma once

#include <streamocl/kernel.h>

/* Cuts `tile` at multiples of `granule` into at most `cores` boxes, none of them empty, so that the
 * largest is as small as a grid allows. Returns their number. */
uint32_t machine_split(const streamocl_box *tile, const uint64_t granule[3], uint32_t cores,
                       streamocl_box *boxes);
