#include "util/affinity.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { CALLING_THREAD = 0 };

static socl_affinity of_process;

/* Empty if it cannot be read. */
static socl_affinity mask_of(pid_t thread)
{
    socl_affinity mask = {0};
    sched_getaffinity(thread, sizeof mask, mask.sets);
    return mask;
}

socl_affinity socl_get_affinity(void)
{
    return mask_of(CALLING_THREAD);
}

static void add_thread(socl_affinity *mask, pid_t thread)
{
    socl_affinity more = mask_of(thread);
    CPU_OR_S(sizeof more, mask->sets, mask->sets, more.sets);
}

/* A mask that has once been set no longer grows with the cpuset, so an equal one is not set. */
void socl_set_affinity(const socl_affinity *mask)
{
    socl_affinity own = mask_of(CALLING_THREAD);
    if (!CPU_EQUAL_S(sizeof own, own.sets, mask->sets))
        sched_setaffinity(CALLING_THREAD, sizeof *mask, mask->sets);
}

/* ---- OpenMP ---- */

/* GCC's runtime pins the initial thread as it is loaded, after it has divided the mask into places.
 * There are none unless it pins. */
static void add_places(socl_affinity *mask, void *runtime)
{
    int (*count_places)(void) = dlsym(runtime, "omp_get_num_places");
    int (*count_processors)(int) = dlsym(runtime, "omp_get_place_num_procs");
    void (*list_processors)(int, int *) = dlsym(runtime, "omp_get_place_proc_ids");
    int places = count_places && count_processors && list_processors ? count_places() : 0;
    for (int place = 0; place < places; place++) {
        int count = count_processors(place);
        g_autofree int *processors = g_new(int, count);
        list_processors(place, processors);
        for (int i = 0; i < count; i++)
            CPU_SET_S(processors[i], sizeof *mask, mask->sets);
    }
}

/* LLVM's and Intel's runtimes start on first use, and asking for their places would start them and
 * pin the caller. Their own function unpins a thread if they have pinned it, and starts nothing. */
static void add_runtime(socl_affinity *mask, void *runtime)
{
    int (*unpin)(void) = dlsym(runtime, "kmp_set_thread_affinity_mask_initial");
    if (!unpin) {
        add_places(mask, runtime);
        return;
    }
    socl_affinity own = mask_of(CALLING_THREAD);
    unpin();
    add_thread(mask, CALLING_THREAD);
    socl_set_affinity(&own);
}

/* libgomp, libomp, libiomp5, and the renamed copies in Python's wheels. */
static int list_candidate(struct dl_phdr_info *library, G_GNUC_UNUSED size_t size, void *paths)
{
    const char *name = strrchr(library->dlpi_name, '/');
    if (name && strstr(name, "omp"))
        g_ptr_array_add(paths, g_strdup(library->dlpi_name));
    return 0;
}

/* The global scope lacks a runtime that came with a plug-in, so each library is asked in turn. */
static void add_runtimes(socl_affinity *mask)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    dl_iterate_phdr(list_candidate, paths);
    for (guint i = 0; i < paths->len; i++) {
        void *runtime = dlopen(paths->pdata[i], RTLD_LAZY | RTLD_NOLOAD);
        if (runtime) {
            add_runtime(mask, runtime);
            dlclose(runtime);
        }
    }
}

/* ---- The process ---- */

/* Places may name processors that are missing or outside the cpuset. Linux drops those. */
static void survey_process(void)
{
    add_thread(&of_process, getpid());
    add_thread(&of_process, CALLING_THREAD);
    add_runtimes(&of_process);
}

socl_affinity socl_use_all_processors(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survey_process);
    socl_affinity own = mask_of(CALLING_THREAD);
    socl_affinity wide = of_process;
    add_thread(&wide, CALLING_THREAD);
    socl_set_affinity(&wide);
    return own;
}
