#include "core/process.h"

#include <pthread.h>

gboolean socl_forked;
atomic_bool socl_exiting;

static void note_fork(void)
{
    socl_forked = TRUE;
}

void socl_watch_for_forks(void)
{
    static atomic_flag noted = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&noted))
        pthread_atfork(NULL, NULL, note_fork);
}
