/* The inside of a crew, shared by crew.c (threads at work) and idle.c (threads without any).
 * All of it needs the crew's lock, unless it says otherwise. */
#pragma once

#include "scheduler/crew.h"

typedef enum {
    WORKER_UNBORN,
    WORKER_FAILED,
    WORKER_AWAKE,
    WORKER_NAPPING,
    WORKER_ASLEEP
} socl_worker_state;

typedef struct {
    socl_crew *crew;
    uint32_t cluster; /* the one that it held last */
    int processor;    /* where it rests, or -1 */
    socl_worker_state state;
    gboolean roused; /* it has not looked for work since */
    gboolean busy;   /* with a strand; if it is awake and not busy, it is about to look */
    GCond wake;
} socl_worker;

struct socl_crew {
    socl_graph *graph;
    GMutex lock;
    socl_worker *workers;
    GArray *processors; /* of int: those that workers may use */
    gboolean *taken;    /* for each cluster */
    GArray *cluster_of; /* of uint32_t, by processor; empty if they do not correspond */
    uint32_t free_clusters;
    uint32_t running; /* strands, with or without a cluster */
    uint32_t spinning;
    uint32_t napping;
    uint32_t roused;
    uint32_t helping; /* threads of the application that can run kernels */
    uint32_t helpers_running;
    uint64_t submitted_ns;
    gboolean submitting; /* nobody has waited or polled since */
    gboolean stopped;
    GCond quiet; /* the last strand has ended, after a stop */
    /* Rises when spinning threads should look again. They poll it, so it has a line of its own. */
    _Alignas(64) atomic_uint calls;
    char line[60];
};

/* A worker's thread function. */
void *socl_work(void *data);

/* The cluster of the calling thread's processor, if there is one. */
uint32_t socl_local_cluster(const socl_crew *crew, uint32_t otherwise);

/* Whether a worker may take a cluster now, and whether the pending work is worth that. */
gboolean socl_worker_may_start(const socl_crew *crew, uint64_t now);
gboolean socl_work_is_due(const socl_crew *crew, uint64_t now);

/* Whether the application is likely to submit more before it waits. */
gboolean socl_expects_more(const socl_crew *crew, uint64_t now);

/* Whether a worker that starts now takes the last processor from an application that may have more
 * to submit. */
gboolean socl_is_crowded(const socl_crew *crew, uint64_t now);

/* Work may be ready: sees to it that somebody will look. */
void socl_rouse(socl_crew *crew, uint64_t now);
void socl_call_spinners(socl_crew *crew);

/* These release the lock meanwhile. Spinning returns FALSE if its time ran out before it was called
 * or `satisfied`, which may be NULL. Resting may return at any time. */
gboolean socl_spin(socl_crew *crew, gboolean (*satisfied)(void *data), void *data);
void socl_rest(socl_worker *self, uint64_t now);
