/* One worker for each of a device's clusters: when it works, when it sleeps, and who wakes it. A
 * thread must hold a cluster to run kernels, and one of the application's may hold any that is
 * free. No lock is shared between two workers. Thread-safe. */
#pragma once

#include <glib.h>
#include <streamocl/driver.h>

typedef struct socl_thread_pool socl_thread_pool;

typedef enum { SOCL_NO_WORK, SOCL_WORK_LATER, SOCL_WORK_NOW } socl_demand;

typedef struct {
    socl_demand demand;
    gboolean running;  /* other threads are working, and may make more work ready */
    gboolean expected; /* the application has lately submitted some */
    gboolean reserved; /* it is still doing so, and needs its processor */
} socl_outlook;

/* Both are called with no lock held. `work` returns when there is nothing more to do. */
typedef struct {
    socl_outlook (*look)(void *data, uint64_t now);
    void (*work)(void *data, uint32_t cluster);
    void *data;
} socl_worker_hooks;

/* Workers start when they are first called. `clusters` must outlive the pool. */
socl_thread_pool *socl_thread_pool_new(const streamocl_cluster_info *clusters, uint32_t count,
                                       const socl_worker_hooks *hooks);

/* Wakes a few workers, unless `count` are looking for work. If `count` is 0 or none can be woken,
 * only sees to it that one will look soon. Cheap if there is nothing to do. */
void socl_call_workers(socl_thread_pool *pool, uint32_t count);

/* Whether any worker is not awake. */
gboolean socl_some_workers_sleep(const socl_thread_pool *pool);

/* The calling thread is the one that submits, so its cluster is the one to reserve. */
void socl_note_submitter(socl_thread_pool *pool);

/* For a thread of the application: a free cluster, if possible that of its processor; or -1. */
int socl_take_cluster(socl_thread_pool *pool);
void socl_return_cluster(socl_thread_pool *pool, uint32_t cluster);

/* One turn of a wait that began at `since`. Returns the time. */
uint64_t socl_spin(uint64_t since);

/* Waits a while for the clusters to become free. */
void socl_stop_workers(socl_thread_pool *pool);
