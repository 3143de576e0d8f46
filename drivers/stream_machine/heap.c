#include "stream_machine/heap.h"

#include <streamocl/kernel.h>

typedef struct {
    uint32_t begin, end;
} gap;

static uint64_t block_size(uint64_t size)
{
    return machine_align(CLAMP(size, 1, UINT32_MAX), STREAMOCL_ALIGNMENT);
}

static gap *gap_at(const machine_heap *heap, guint index)
{
    return &g_array_index(heap->gaps, gap, index);
}

void machine_heap_init(machine_heap *heap, uint32_t begin, uint32_t end)
{
    g_mutex_init(&heap->lock);
    heap->gaps = g_array_new(FALSE, FALSE, sizeof(gap));
    g_array_append_vals(heap->gaps, &(gap){begin, end}, 1);
}

void machine_heap_clear(machine_heap *heap)
{
    g_array_unref(heap->gaps);
    g_mutex_clear(&heap->lock);
}

uint32_t machine_heap_take(machine_heap *heap, uint64_t size)
{
    uint32_t address = 0;
    g_mutex_lock(&heap->lock);
    for (guint i = 0; i < heap->gaps->len && !address; i++) {
        gap *room = gap_at(heap, i);
        if (room->end - room->begin < block_size(size))
            continue;
        address = room->begin;
        room->begin += block_size(size);
        if (room->begin == room->end)
            g_array_remove_index(heap->gaps, i);
    }
    g_mutex_unlock(&heap->lock);
    return address;
}

static void join_with_next(machine_heap *heap, guint index)
{
    if (index + 1 < heap->gaps->len && gap_at(heap, index)->end == gap_at(heap, index + 1)->begin) {
        gap_at(heap, index)->end = gap_at(heap, index + 1)->end;
        g_array_remove_index(heap->gaps, index + 1);
    }
}

void machine_heap_return(machine_heap *heap, uint32_t address, uint64_t size)
{
    if (!address)
        return;
    g_mutex_lock(&heap->lock);
    guint index = 0;
    while (index < heap->gaps->len && gap_at(heap, index)->begin < address)
        index++;
    g_array_insert_vals(heap->gaps, index, &(gap){address, address + block_size(size)}, 1);
    join_with_next(heap, index);
    if (index > 0)
        join_with_next(heap, index - 1);
    g_mutex_unlock(&heap->lock);
}
