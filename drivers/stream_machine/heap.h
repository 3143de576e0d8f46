/* Hands out a range of device addresses, lowest first. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GMutex lock;
    GArray *gaps; /* in address order; no two touch */
} machine_heap;

/* `begin` is not 0, and both ends are multiples of STREAMOCL_ALIGNMENT. */
void machine_heap_init(machine_heap *heap, uint32_t begin, uint32_t end);
void machine_heap_clear(machine_heap *heap);

/* An address aligned to STREAMOCL_ALIGNMENT, or 0 if there is no room. */
uint32_t machine_heap_take(machine_heap *heap, uint64_t size);
/* `size` is what was asked for. Address 0 is ignored. */
void machine_heap_return(machine_heap *heap, uint32_t address, uint64_t size);

/* `alignment` is a power of two. */
static inline uint64_t machine_align(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}
