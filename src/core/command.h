/* Commands, and the order between their events.
 *
 * The scheduler keeps memory in the order of submission, so a command need not wait for others to
 * finish. It passes two gates:
 *
 *     submitted   once all that it waits for is with the same scheduler, or is complete
 *     complete    once its work is done and all that it waits for is complete
 *
 * Only user events and other devices hold a command at the first gate, and after them a scheduler
 * that is full, and memory that has yet to come from another device. */
#pragma once

#include "core/event.h"

/* What every clEnqueue call has in common. */
typedef struct {
    socl_queue *queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event; /* receives a handle; may be NULL */
    gboolean blocking;
    /* Of a clCommand call, whose request shares the API's checks but is never enqueued. */
    socl_command_buffer *recorder;
    cl_uint *sync_point; /* may be NULL */
} socl_request;

/* The work behind an event. Each kind has this at the start of one block from g_malloc(), which
 * lasts until the event is complete. No hook is called with the context's lock held, and all
 * are NULL if there is only order to keep. */
struct socl_command {
    /* With several devices, this comes before `submit`. If it returns FALSE, the command is held
     * until socl_command_resume(). */
    gboolean (*gather)(socl_command *command);
    /* Gives the work to `scheduler`, with socl_command_done and this command as its callback. */
    socl_ticket (*submit)(socl_command *command, socl_scheduler *scheduler);
    /* Frees what the work needed, whether it ran or not. Returns what it printed, or NULL. May be
     * NULL. */
    GString *(*finish)(socl_command *command);
    /* The memory objects that it uses, referenced. The work may be done long before the commands
     * ahead of it, and those may use the same memory through a mapping. So the references last
     * until the event is complete. */
    socl_mem **mems;
    uint32_t mem_count;
    socl_visibility visibility;
    socl_version *outdated; /* of what the application may have written before it; may be NULL */
    socl_event *event;
    struct socl_launch_record *record; /* of a launch, while statistics are on */

    /* For a part of a replay, which borrows that one's event and references. If it has `rewind`,
     * that may be called in the place of `finish`, and it can then be submitted again. */
    void (*rewind)(socl_command *command);
    socl_done_fn *part_done; /* is told of its end, with `part` */
    void *part;
};

static inline void socl_command_use(socl_command *command, socl_mem *mem)
{
    command->mems[command->mem_count++] = socl_ref(mem);
}

/* A command with no work, and with room for `most_mems` calls of socl_command_use(). */
socl_command *socl_command_new_empty(size_t most_mems);

/* Finishes and frees a command that has not been enqueued. */
void socl_command_discard(socl_command *command);

socl_done_fn socl_command_done;

/* Has a command that its `gather` has held start again, or else fail with `error`. */
void socl_command_resume(socl_command *command, const GError *error);

/* Takes over `command`, which is NULL for a marker or a barrier. Returns FALSE if the request
 * is blocking and the command failed. */
gboolean socl_enqueue(const socl_request *request, socl_command *command);

/* Ends a user event with CL_COMPLETE or an error. Fails if that has been done before. */
gboolean socl_user_event_end(socl_event *event, cl_int status);
