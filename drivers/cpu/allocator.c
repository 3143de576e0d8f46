/* Large allocations lie in transparent huge pages, which saves page faults and TLB misses. In huge
 * pages the low address bits choose the cache set, so equal indices of equally aligned buffers
 * would all compete for one set. Successive allocations therefore start at different offsets. */
#include "allocator.h"

#include "failure.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    /* From here on, clearing a whole huge page costs less than faulting in the small ones. */
    MAPPED_FROM = HUGE_PAGE / 2,
    STAGGERED_FROM = 32 << 10,
    /* The bytes after which the sets repeat, in a first-level and in a large second-level cache. */
    L1_WAY = 4 << 10,
    L2_WAY = 128 << 10,
    /* 19/32 is near the golden ratio, so any run of multiples spreads evenly over both ways. */
    STAGGER_STEP = (19 * L1_WAY) + (19 * STREAMOCL_ALIGNMENT),
    /* Kernels written for GPUs often stray a few elements past a buffer, where it is harmless. */
    SLACK = STREAMOCL_ALIGNMENT,
};

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* An offset of at least SLACK for the next allocation, spread over `period` bytes. */
static size_t next_offset(size_t period)
{
    static atomic_size_t count;
    size_t turn = atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
    return SLACK + (turn * STAGGER_STEP % period);
}

/* A short tail stays in small pages. */
static size_t mapping_length(size_t offset, size_t size)
{
    size_t used = offset + size + SLACK;
    return round_up(used, used % HUGE_PAGE >= MAPPED_FROM ? HUGE_PAGE : (size_t)getpagesize());
}

static char *map_huge_pages(size_t length)
{
    char *area =
        mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;

    size_t head = round_up((uintptr_t)area, HUGE_PAGE) - (uintptr_t)area;
    if (head > 0)
        munmap(area, head);
    munmap(area + head + length, HUGE_PAGE - head);
    madvise(area + head, length, MADV_HUGEPAGE); /* if this is refused, small pages do */
    return area + head;
}

streamocl_status cpu_memory_allocate(size_t size, streamocl_memory *memory, streamocl_error *error)
{
    size_t offset = SLACK;
    char *base = NULL;
    if (size < MAPPED_FROM) {
        if (size >= STAGGERED_FROM)
            offset = next_offset(L1_WAY);
        base = aligned_alloc(STREAMOCL_ALIGNMENT,
                             round_up(offset + size + SLACK, STREAMOCL_ALIGNMENT));
    } else if (size < SIZE_MAX / 2) {
        offset = next_offset(L2_WAY);
        base = map_huge_pages(mapping_length(offset, size));
    }
    if (!base)
        return cpu_fail(error, STREAMOCL_ERROR_MEMORY, "cannot allocate %zu bytes", size);

    *memory = (streamocl_memory){base + offset, (uintptr_t)(base + offset), size, base, 0};
    return STREAMOCL_OK;
}

streamocl_memory cpu_memory_import(void *host, size_t size)
{
    return (streamocl_memory){host, (uintptr_t)host, size, NULL, 0};
}

void cpu_memory_release(const streamocl_memory *memory)
{
    char *base = memory->driver_data;
    if (base && memory->size >= MAPPED_FROM)
        munmap(base, mapping_length((char *)memory->host - base, memory->size));
    else
        free(base);
}
