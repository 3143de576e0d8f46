/* A context. Its lock guards the state of all its queues and events. */
#pragma once

#include "core/device.h"
#include "core/profile.h"

typedef void CL_CALLBACK socl_notify_fn(const char *message, const void *details, size_t size,
                                        void *data);

/* Linked through socl_event::next. */
typedef struct {
    socl_event *first;
    socl_event *last;
} socl_event_list;

struct _cl_context {
    socl_object object;
    socl_device_list devices;
    /* The device that memory comes from: the first that cannot use another's, or else the first. */
    cl_uint home;
    socl_properties properties;
    socl_notify_fn *notify; /* may be NULL */
    void *notify_data;

    /* With several devices: guards the state of replicas, and orders the submissions that use it.
     * It is never held together with `lock`. */
    GMutex submission_lock;

    GMutex shared_lock;
    _Atomic(GTree *) shared;        /* see shared_memory.c; NULL until the first allocation */
    _Atomic(socl_mem *) everything; /* see socl_mem_everything(); likewise */

    GMutex lock;
    socl_event_list ready;     /* those of the held commands that wait for nothing but room */
    unsigned running_commands; /* with a scheduler, and not yet done */
    atomic_uint held_commands; /* enqueued, and not yet with a scheduler */
    GQueue sleepers;           /* see wait.c */
    GSList *early_returners; /* with several devices: the queues that have a `newest_unfinished` */
    socl_profiler profiler;
};

socl_context *socl_context_new(const socl_device_list *devices, const void *properties,
                               socl_notify_fn *notify, void *notify_data);

/* The size of the largest memory object that any of the devices can hold. */
uint64_t socl_context_max_allocation(const socl_context *context);

/* Whether any of the devices has a STREAMOCL_TARGET_* capability. */
gboolean socl_context_can(const socl_context *context, uint32_t capability);

/* Somebody wants results and will not help, so no device may keep work back for more to come.
 * The context's lock may be held. */
void socl_context_flush(const socl_context *context);

/* Logs an error that no call can return, and passes it to the application's callback. */
void socl_context_report(socl_context *context, const char *message);
