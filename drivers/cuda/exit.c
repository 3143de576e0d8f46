/* Fused kernels are loaded in the background, and NVIDIA's assembler must not be taken down under
 * one. It registers handlers for exit() whenever it first needs them, and the latest run first.
 * Only a thread's own destructors come before them all, so one of those registers ours. */
#include "device.h"

#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_WAIT_MS = 2000 };

/* glibc has these for the thread_local of C++. NOLINTBEGIN(*-reserved-identifier,*-naming,cert-*)
 */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;
/* NOLINTEND(*-reserved-identifier,*-naming,cert-*) */

static atomic_int loading;
static atomic_bool exiting;
static _Thread_local bool runs_handlers; /* of the application, which may still launch kernels */

static void end_loading_by_others(void)
{
    runs_handlers |= !atomic_exchange(&exiting, true);
    for (int ms = 0; loading != 0 && ms < LONGEST_WAIT_MS; ms++)
        usleep(1000);
}

static void end_loading(void)
{
    end_loading_by_others();
    runs_handlers = false;
}

static void note_end_of_thread(void *unused)
{
    (void)unused;
    atexit(end_loading_by_others);
}

void cuda_watch_for_exit(void)
{
    static _Thread_local bool is_watched;
    if (!is_watched)
        __cxa_thread_atexit_impl(note_end_of_thread, NULL, (void *)&__dso_handle);
    is_watched = true;
}

bool cuda_begin_load(void)
{
    /* This one comes before the handlers of the rest of NVIDIA's library. */
    static atomic_flag has_loaded = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_loaded))
        atexit(end_loading);
    cuda_watch_for_exit();
    loading++;
    return !exiting || runs_handlers;
}

void cuda_end_load(void)
{
    loading--;
}
