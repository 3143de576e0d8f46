/* The thread that runs the application's callbacks, in order and with no lock held, so that a slow
 * one never holds up a worker. */
#pragma once

#include <glib.h>

/* Starts the thread, unless it runs. Called when the application registers a callback, so that the
 * thread inherits the application's signal mask and affinity, and not a worker's. */
gboolean socl_callbacks_start(GError **error);

void socl_callbacks_defer(void (*function)(void *data), void *data);

/* Whether every deferred callback has returned. */
gboolean socl_callbacks_idle(void);

/* Gives the callbacks deferred so far a moment to return. Many programs expect a command's
 * callback to have run once they have waited for the command, although OpenCL does not promise it.
 * The wait is bounded, and ends as soon as a callback waits for a lock: the caller may hold it. */
void socl_callbacks_settle(void);

/* Settles while callbacks pile up faster than they run, which bounds their memory. */
void socl_callbacks_throttle(void);

/* Starts no more callbacks. For exit. */
void socl_callbacks_stop(void);
