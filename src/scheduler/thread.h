/* What the executors need from the system, beyond GLib's threads. */
#pragma once

#include "util/affinity.h"

#include <glib.h>

/* Starts a detached thread that takes none of the application's signals. It may use `processors`,
 * whatever the calling thread is confined to. */
gboolean socl_start_thread(const socl_affinity *processors, GThreadFunc function, void *data,
                           GError **error);

/* The processor that the calling thread is on, or -1. */
int socl_current_processor(void);

/* Keeps the calling thread on one processor, until it is let go again to where it was allowed
 * before. Failure is harmless, and ignored. */
void socl_pin(int processor);
void socl_unpin(void);

/* Whether the calling thread has enough stack left to plan or to run a kernel. */
gboolean socl_stack_is_roomy(void);

/* One step of a busy wait. */
static inline void socl_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Locks a mutex that is held for less time than a sleep would take. */
void socl_lock(GMutex *lock);
