/* What limits each kernel, and so what streaming can be worth: from the bytes that it moved, its
 * time, and the bandwidth of this machine's memory. */
#pragma once

#include "tool.h"

/* Measures the bandwidth, and adds the member "roofline" to the statistics and to each kernel of
 * the host's own device. Statistics without traffic stay as they are. */
void roofline_estimate(json_t *statistics);

/* Appends the verdict on the whole program, if there is one. */
void roofline_print(const json_t *statistics, GString *out);
