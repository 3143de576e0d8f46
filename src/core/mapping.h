/* The pointers into memory objects that maps have given to the application. Thread-safe. */
#pragma once

#include "core/memory.h"

typedef struct {
    socl_rect rect;
    cl_map_flags flags;
} socl_mapping;

/* What a mapping's offset counts from. If that is not `data`, maps and unmaps copy. */
static inline char *socl_mapping_base(const socl_mem *mem)
{
    const socl_mem *root = mem->root;
    if (mem->desc.host_ptr)
        return mem->desc.host_ptr;
    return root->block && root->block->is_discrete ? root->block->staging + (mem->data - root->data)
                                                   : mem->data;
}

/* Returns the application's pointer, or NULL if the host has no memory for it. */
void *socl_mapping_add(socl_mem *mem, const socl_mapping *mapping);

/* Removes the newest mapping that begins at `pointer`. Fails if there is none. */
gboolean socl_mapping_take(socl_mem *mem, const void *pointer, socl_mapping *mapping);

/* Whether a pointer into shared virtual memory lies in a mapping that is not read-only: its own, or
 * that of an object which uses it. */
gboolean socl_is_mapped_for_writing(const socl_mem *shared, const void *pointer);

/* A reference to the object in whose mappings a host pointer may lie, or NULL. */
socl_mem *socl_mapping_find_root(const void *pointer);

/* Forgets the object, before its memory goes. */
void socl_mappings_clear(socl_mem *mem);
