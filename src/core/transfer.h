/* Commands that move bytes: reads, writes, copies, fills and maps. They are tasks of the scheduler
 * like kernels, and stream like them. Each returns what socl_enqueue() does. */
#pragma once

#include "core/command.h"
#include "core/memory.h"

enum { SOCL_MAX_PATTERN_SIZE = 128 };

/* One side of a transfer: part of a memory object, or of the application's memory at `host`. */
typedef struct {
    socl_mem *mem;
    const void *host;
    socl_rect rect;
} socl_place;

/* Whether two places in memory objects have a byte in common. */
gboolean socl_places_overlap(const socl_place *first, const socl_place *second);

/* The places have the same size. */
gboolean socl_enqueue_copy(const socl_request *request, const socl_place *target,
                           const socl_place *source);

gboolean socl_enqueue_fill(const socl_request *request, const socl_place *target,
                           const void *pattern, size_t pattern_size);

/* The same two as parts of a replay, which are not enqueued. The places are not empty. */
socl_command *socl_copy_part(socl_queue *queue, const socl_place *target, const socl_place *source);
socl_command *socl_fill_part(socl_queue *queue, const socl_place *target, const void *pattern,
                             size_t pattern_size);

/* Returns the host's pointer to `place`, or NULL on failure. */
void *socl_enqueue_map(const socl_request *request, const socl_place *place, cl_map_flags flags);

/* Does not block. Fails, and enqueues nothing, if `pointer` is not a mapping of `mem`. */
gboolean socl_enqueue_unmap(const socl_request *request, socl_mem *mem, const void *pointer);

/* A command that moves nothing, but keeps its order and its objects. Some of them may be NULL. */
gboolean socl_enqueue_touch(const socl_request *request, socl_mem *const *mems, size_t count);
