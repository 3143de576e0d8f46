/* A command buffer: commands that are recorded once, and replayed any number of times. A replay
 * needs nothing of it afterwards, so it may be updated or released while some are pending. */
#pragma once

#include "core/replay.h"

struct _cl_command_buffer_khr {
    socl_object object;
    socl_queue *queue; /* with a handle */
    socl_properties properties;
    gboolean is_mutable;
    gboolean needs_local_sizes; /* the application has promised not to add work-groups */
    socl_part_cache *parts;

    GMutex lock;         /* of the rest, and of the recorded commands */
    GPtrArray *commands; /* of socl_recorded */
    uint64_t updates;
    /* These may be read without it. */
    atomic_bool is_final;
    atomic_uint length;     /* of `commands`, which is also the newest sync point */
    atomic_uint incomplete; /* launches that lack an argument */
    atomic_uint printing;   /* launches that print */
};

socl_command_buffer *socl_command_buffer_new(socl_queue *queue, const void *properties);

/* Takes over `recorded`, and returns its sync point. That is 0 if the buffer is final. */
cl_uint socl_command_buffer_add(socl_command_buffer *buffer, socl_recorded *recorded);

/* Fails if it is final already. */
gboolean socl_command_buffer_finalise(socl_command_buffer *buffer);

/* socl_recorded_update(), for one of the buffer's launches. Its lock is held. */
socl_kernel *socl_command_buffer_update(socl_command_buffer *buffer, socl_recorded *recorded,
                                        const socl_launch_settings *settings);

/* The buffer is final and complete, and the request's queue has its context and device. */
gboolean socl_enqueue_replay(const socl_request *request, socl_command_buffer *buffer,
                             GError **error);
