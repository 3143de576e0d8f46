/* Compilations that nobody waits for. One thread does them in turn. After a first burst it takes
 * only a share of the time, so a program whose chains keep changing is not held up. Thread-safe. */
#pragma once

#include <glib.h>

/* Has `run` called, unless too many are waiting or there is no thread for it. */
gboolean socl_run_in_background(void (*run)(void *data), void *data);
