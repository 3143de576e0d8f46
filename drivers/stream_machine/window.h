/* Windows of device memory. */
#pragma once

#include <glib.h>
#include <streamocl/driver.h>

/* The address after its last byte. A window is never empty. */
static inline uint64_t machine_window_end(const streamocl_window *window)
{
    return window->address + ((window->rows - 1) * window->pitch) + window->width;
}

/* Whether the two share a byte. Exact. */
gboolean machine_windows_overlap(const streamocl_window *a, const streamocl_window *b);
