/* What befalls the application's process: a fork, and its exit. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

/* Set in a child that was forked after a context had been created. The runtime's threads are not
 * there and its locks may be held, so no context, nor anything in one, is valid any more. */
extern gboolean socl_forked;

/* From now on there may be threads, which a forked child would lack. */
void socl_watch_for_forks(void);

/* Set once the process is ending, after which pending commands never finish. */
extern atomic_bool socl_exiting;
