/* A command queue. It stores no work: commands go to the device's scheduler as early as they may,
 * and the queue keeps what is needed for the appearance of order. */
#pragma once

#include "core/context.h"
#include "util/settings.h"

/* Events in the order of enqueueing. `oldest` can be polled without the context's lock. */
typedef struct {
    GQueue events;
    _Atomic uint64_t oldest; /* the first one's sequence number; UINT64_MAX if there is none */
} socl_backlog;

struct _cl_command_queue {
    socl_object object;
    socl_context *context;
    socl_device *device;
    cl_uint device_index; /* in the context */
    _Atomic cl_command_queue_properties flags;
    socl_properties properties;
    _Atomic socl_mode mode;
    atomic_bool has_own_mode; /* the application has set it, so the setting does not count */
    atomic_uint printing_launches;

    /* Written under the context's lock. Sequence numbers count the queue's commands from 1. */
    _Atomic uint64_t enqueued;
    _Atomic uint64_t submitted; /* the newest command that is no longer held */
    _Atomic uint64_t joined;    /* the newest that waits for another queue of the same device */
    _Atomic socl_ticket last_ticket;
    socl_backlog pending; /* not complete */
    socl_backlog visible; /* the host could tell that these have not run */
    socl_event *barrier;  /* the newest pending one */
    /* Since the last clFinish, a command has come that is visible even in lazy mode. */
    atomic_bool stops_lazy_finish;

    /* The application has been told that the commands up to this one are complete. */
    _Atomic uint64_t seems_complete;
    /* It may free memory that those up to this one use, once it is told the same of them. */
    _Atomic uint64_t must_complete;
    /* With several devices: the newest of those that is not. Under the context's lock. */
    socl_event *newest_unfinished;
};

socl_queue *socl_queue_new(socl_context *context, socl_device *device,
                           cl_command_queue_properties flags, const void *properties);

static inline gboolean socl_queue_in_order(const socl_queue *queue)
{
    return !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static inline socl_order socl_queue_order(const socl_queue *queue)
{
    return queue->mode == SOCL_MODE_NORMAL ? SOCL_ORDER_SERIAL : SOCL_ORDER_STREAMED;
}

/* `link` is a member of the event, and its `data` says whether it is in the backlog. */
void socl_backlog_add(socl_backlog *backlog, GList *link, socl_event *event);
void socl_backlog_remove(socl_backlog *backlog, GList *link);
