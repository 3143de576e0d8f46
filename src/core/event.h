/* Events: the state of a command, or of something that the application controls. */
#pragma once

#include "core/queue.h"

typedef struct socl_command socl_command;

/* `waiter` waits for the event in whose list this is. Stored in the waiter. */
typedef struct socl_wait_edge {
    socl_event *waiter;
    struct socl_wait_edge *next;
    gboolean blocks; /* counted in the waiter's `blockers` */
    gboolean passes_failure;
} socl_wait_edge;

/* For how long the host could tell that a command has not run. */
typedef enum {
    SOCL_HIDDEN,
    SOCL_VISIBLE_UNTIL_DONE,     /* its work reads or writes the application's memory */
    SOCL_VISIBLE_UNTIL_COMPLETE, /* it prints, has a handle, or vouches for another queue's commands
                                  */
} socl_visibility;

typedef void CL_CALLBACK socl_event_fn(cl_event event, cl_int status, void *data);

struct _cl_event {
    socl_object object;
    socl_context *context;
    socl_queue *queue; /* NULL for a user event */
    cl_command_type type;
    gboolean profiled;
    uint64_t sequence; /* in the queue */

    /* Written under the context's lock. */
    _Atomic cl_int status;
    _Atomic cl_int error;       /* the status that it will end with */
    _Atomic socl_ticket ticket; /* 0 until the scheduler has its work */
    socl_visibility visibility;
    socl_command *command; /* until it is complete; may be NULL */
    unsigned blockers;     /* events that keep it from being submitted */
    unsigned awaited;      /* events that keep it from completing */
    unsigned steps;        /* of its own that are left: being submitted, and being done */
    socl_wait_edge *first_dependant;
    socl_wait_edge *last_dependant;
    socl_wait_edge *edges; /* the storage for its own waits */
    socl_wait_edge inline_edges[2];
    socl_event *next; /* in a list of events about to advance */
    GList pending_link;
    GList visible_link;
    gboolean follows_all; /* it waits for every command before it in its queue */
    GQueue *callbacks;    /* for each trigger from CL_COMPLETE to CL_SUBMITTED; or NULL */
    GString *output;      /* from printf */
    socl_times times;
};

/* An event with one handle. `queue` is NULL for a user event. */
socl_event *socl_event_new(socl_context *context, socl_queue *queue, cl_command_type type);

static inline gboolean socl_event_is_over(const socl_event *event)
{
    return event->status <= CL_COMPLETE;
}

/* Defers the callbacks that are due at `status`. The context's lock is held. */
void socl_event_notify(socl_event *event, cl_int status);

/* The same, and then advances the status: whoever sees that may want to wait for the callbacks. */
void socl_event_set_status(socl_event *event, cl_int status);

/* `function` is called once the status is `trigger` or beyond. */
void socl_event_add_callback(socl_event *event, cl_int trigger, socl_event_fn *function,
                             void *data);

/* The reported times of a profiled event that is complete. */
socl_times socl_event_times(socl_event *event);
