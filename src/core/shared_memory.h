/* Shared virtual memory. Each allocation is a buffer that the application knows only by its
 * addresses. Thread-safe. */
#pragma once

#include "core/memory.h"

/* NULL on failure. */
void *socl_shared_memory_new(socl_context *context, size_t size, socl_sharing sharing,
                             GError **error);

/* A reference to the context's allocation that `pointer` lies in or just behind, or NULL. */
socl_mem *socl_shared_memory_find(socl_context *context, const void *pointer);

/* Takes the allocation that starts at `pointer` out of the context, and gives the caller its handle
 * for socl_mem_release(). NULL if there is none. */
socl_mem *socl_shared_memory_take(socl_context *context, const void *pointer);
