/* The file from which perf takes the symbols of generated code. Thread-safe. */
#pragma once

#include "loader.h"

/* Appends the image's entry point to /tmp/perf-PID.map. */
streamocl_status cpu_perf_map_add(const cpu_image *image, streamocl_error *error);
