/* What the runtime reports about itself. */
#pragma once

#include "core/device.h"

/* One JSON object: the totals; under "devices" the same figures for each driver, followed by its
 * own counters; and under "kernels" those of kernel_stats.h. */
GString *socl_stats_print(const socl_device_list *devices);

/* If `path` is a folder, writes a new file in it. */
gboolean socl_stats_write(const socl_device_list *devices, const char *path, GError **error);

/* Starts the statistics of kernels, and an empty graph. */
void socl_start_recording(void);

/* NULL if no graph is being recorded. */
GString *socl_recorded_graph(void);
