/* Turning written pages into code. Thread-safe. */
#pragma once

#include <streamocl/driver.h>

/* Makes whole private pages read-only and executable, with their contents and address unchanged.
 * No descriptor stays open, and munmap releases them as before. */
streamocl_status cpu_make_executable(void *pages, size_t bytes, streamocl_error *error);
