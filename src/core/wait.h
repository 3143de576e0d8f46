/* Waiting for commands. A waiting thread first runs tiles itself, and sleeps only after that.
 *
 * A blocking write returns while commands are still pending, if the host cannot tell the
 * difference, and in lazy mode so do clFinish and all blocking commands. Such an *early return* is
 * recorded in the queue, and a query about one of those commands waits for it. Outside lazy mode,
 * none covers a command that the application has an event for. */
#pragma once

#include "core/event.h"
#include "core/memory.h"

/* Returns when the event is complete or has failed. */
void socl_wait_for_event(socl_event *event);

/* For a blocking command: returns when it seems to the host that it, and all that it waits for,
 * has run. Commands that only concern other memory objects go on streaming. */
void socl_wait_for_effects(socl_event *event);

/* For a blocking read or map, which programs also use to time the commands before it:
 * socl_wait_for_event(), or in lazy mode socl_wait_for_effects(). */
void socl_wait_for_results(socl_event *event);

/* Returns when all commands enqueued so far are complete. */
void socl_wait_for_queue(socl_queue *queue);

/* The same, unless that might take the application's help, such as setting a user event. */
void socl_queue_catch_up(socl_queue *queue);

/* Returns when no command can reach the memory, which only the caller's handle keeps alive. */
void socl_wait_for_users(socl_mem *mem);

/* clFinish: socl_wait_for_queue(), except that lazy mode waits only for what the host can see. */
void socl_queue_finish(socl_queue *queue);

/* Whether the host could tell that a command of the queue has not yet done its work on the memory.
 */
gboolean socl_use_is_noticeable(socl_queue *queue, socl_mem *mem);

/* socl_mem_release(). The application may then free its own memory, so no wait passes over the
 * commands that may use that any more, and this makes up for those that have. */
gboolean socl_mem_release_when_seen(socl_mem *mem);

/* Whether a blocking command without a wait list may read the application's memory right now. */
gboolean socl_queue_is_settled(const socl_queue *queue);

/* The status to report, once the event is as complete as an early return has made it seem. */
cl_int socl_event_observe(socl_event *event);

/* Wakes the threads whose wait is over. The context's lock is held. */
void socl_wake_sleepers(socl_context *context);
