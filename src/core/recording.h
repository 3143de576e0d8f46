/* What a command buffer remembers of one command. It has no sync points: parts are submitted in the
 * order of their recording, which satisfies all of them. */
#pragma once

#include "core/kernel.h"
#include "core/transfer.h"

/* The part of a recorded launch that an update replaces. */
typedef struct {
    socl_kernel *kernel;   /* a clone that nothing else knows, with the arguments */
    streamocl_range range; /* as socl_enqueue_launch() takes it */
    gboolean is_complete;  /* all arguments are set */
} socl_launch_settings;

typedef enum {
    SOCL_RECORDED_BARRIER,
    SOCL_RECORDED_COPY,
    SOCL_RECORDED_FILL,
    SOCL_RECORDED_LAUNCH,
} socl_recorded_kind;

/* It has a handle to each of its memory objects, so none of them counts as released. */
struct _cl_mutable_command_khr {
    socl_object object;
    socl_command_buffer *buffer; /* its owner */
    socl_recorded_kind kind;
    uint64_t updates;
    union {
        struct {
            socl_place target;
            socl_place source;
            size_t pattern_size;
            char pattern[SOCL_MAX_PATTERN_SIZE];
        } transfer;
        struct {
            socl_launch_settings settings;
            socl_kernel *original;
            cl_bitfield updatable; /* CL_MUTABLE_DISPATCH_*_KHR */
            socl_properties properties;
        } launch;
    };
};

socl_recorded *socl_record_barrier(void);
socl_recorded *socl_record_copy(const socl_place *target, const socl_place *source);
socl_recorded *socl_record_fill(const socl_place *target, const void *pattern, size_t pattern_size);

/* Both of these take over the settings' kernel. The second returns the one that it replaces, for
 * socl_release_snapshot(). */
socl_recorded *socl_record_launch(socl_kernel *original, const socl_launch_settings *settings,
                                  cl_bitfield updatable, const void *properties);
socl_kernel *socl_recorded_update(socl_recorded *recorded, const socl_launch_settings *settings);
void socl_release_snapshot(void *snapshot);

gboolean socl_recorded_has_work(const socl_recorded *recorded);

/* Makes the command for one that has work, as if it were enqueued now. NULL on failure. */
socl_command *socl_recorded_bind(const socl_recorded *recorded, socl_queue *queue, GError **error);
