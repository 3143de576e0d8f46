/* Turning written pages into code. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <streamocl/driver.h>

/* Makes whole private pages read-only and executable, with their contents and address unchanged.
 * No descriptor stays open, and munmap releases them as before. If `prefer_file`, they come to
 * lie in a memfd called "streamocl:NAME" wherever the system allows that. */
streamocl_status cpu_make_executable(void *pages, size_t bytes, const char *name, bool prefer_file,
                                     streamocl_error *error);
