/* Shared virtual memory. Each allocation is a buffer that the application knows only by its
 * addresses, which are those of its mappings. Thread-safe. */
#pragma once

#include "core/mapping.h"

/* NULL on failure. */
void *socl_shared_memory_new(socl_context *context, size_t size, socl_sharing sharing,
                             GError **error);

/* A reference to the context's allocation that `pointer` lies in or just behind, or NULL. */
socl_mem *socl_shared_memory_find(socl_context *context, const void *pointer);

static inline size_t socl_shared_offset(const socl_mem *mem, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)socl_mapping_base(mem);
}

/* Takes the allocation that starts at `pointer` out of the context, and gives the caller its handle
 * for socl_mem_release(). NULL if there is none. */
socl_mem *socl_shared_memory_take(socl_context *context, const void *pointer);
