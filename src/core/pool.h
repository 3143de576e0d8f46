/* A device's memory, kept for reuse when it is released. Thread-safe.
 *
 * Array libraries make and release a temporary for each operation, long before any of them runs.
 * The scheduler orders commands by the addresses that they touch, so a block can pass to a new
 * owner while commands of the last one are pending. A long expression then works in a few blocks
 * that are already mapped. */
#pragma once

#include "scheduler/scheduler.h"

#include <streamocl/driver.h>

typedef struct socl_pool socl_pool;

typedef struct {
    /* If it is discrete, `host` names it by addresses that are reserved, with nothing there. */
    streamocl_memory memory;

    /* The rest belongs to the pool. */
    gboolean is_discrete;
    _Atomic(char *) staging;
    socl_pool *pool;
    unsigned users;
    GList link;
} socl_block;

/* What a pool needs of its device. All of it must outlive the pool. */
typedef struct {
    const char *name;
    const streamocl_driver *driver;
    streamocl_device *handle;
    socl_scheduler *scheduler;
    uint64_t memory_bytes;
    uint64_t max_block_bytes;
    uint32_t flags; /* STREAMOCL_MEMORY_* */
} socl_pool_device;

socl_pool *socl_pool_new(const socl_pool_device *device);

typedef enum {
    SOCL_BLOCK_IDLE,    /* the host may write it at once */
    SOCL_BLOCK_ORDERED, /* it will only be reached through the device's scheduler */
    SOCL_BLOCK_AT_ONCE, /* idle, for a caller on whom pending commands may depend */
} socl_block_need;

/* A block of at least `size` bytes, with the caller as its owner and as one of its users. Unless
 * it is needed at once, this waits while pending commands hold too much released memory. */
socl_block *socl_pool_take(socl_pool *pool, size_t size, socl_block_need need, GError **error);

/* Host memory of a discrete block's size, for mappings. It is the block's shadow, or else
 * is made on first use. It lasts as long as the block, and only the pages that are touched take
 * room. NULL if there is none to be had. */
char *socl_block_staging(socl_block *block);

/* The owner gives the block up. All of its commands must have been submitted. */
void socl_block_disown(socl_block *block);

/* One user's commands have all finished, after it gave the block up. */
void socl_block_leave(socl_block *block);

/* Both at once, for a block with no pending command. */
static inline void socl_block_free(socl_block *block)
{
    socl_block_disown(block);
    socl_block_leave(block);
}

typedef struct {
    uint64_t allocations; /* blocks taken */
    uint64_t reused;      /* those that the driver was not asked for */
    uint64_t peak_bytes;  /* held from the driver at one time */
} socl_pool_stats;

socl_pool_stats socl_pool_get_stats(socl_pool *pool);
