#include "core/pool.h"

#include "core/driver.h"
#include "core/process.h"
#include "util/error.h"
#include "util/settings.h"

#include <sys/mman.h>

enum {
    /* Taking over a busy block makes the new owner's commands wait for the last one's, which only
     * pays for blocks that are costly to map. With a tile size that is set, none counts as small.
     */
    MIN_SHARED_BYTES = 256 << 10,
    MAX_IDLE_BLOCKS = 256,
    MAX_IDLE_BYTES = 1 << 30,
    MAX_BUSY_BYTES = 256 << 20,
    /* How far from the newest released block a search goes. */
    SEARCH_DEPTH = 64,
};

/* Blocks without an owner, the newest first. */
typedef struct {
    GQueue blocks;
    _Atomic uint64_t bytes;
    uint64_t limit;
} shelf;

struct socl_pool {
    socl_pool_device device;
    GMutex lock;
    GCond drained;
    shelf idle;
    shelf busy; /* pending commands still use these */
    uint64_t held_bytes;
    socl_pool_stats stats;
};

socl_pool *socl_pool_new(const socl_pool_device *device)
{
    socl_pool *pool = g_new0(socl_pool, 1);
    pool->device = *device;
    pool->idle.limit = MIN(MAX_IDLE_BYTES, device->memory_bytes / 8);
    pool->busy.limit = MIN(MAX_BUSY_BYTES, device->memory_bytes / 8);
    return pool;
}

static void shelve(shelf *to, socl_block *block)
{
    block->link.data = block;
    g_queue_push_head_link(&to->blocks, &block->link);
    to->bytes += block->memory.size;
}

static socl_block *unshelve(shelf *from, socl_block *block)
{
    g_queue_unlink(&from->blocks, &block->link);
    block->link.data = NULL;
    from->bytes -= block->memory.size;
    return block;
}

/* The newest block is the likeliest to be in the host's caches. Of discrete ones it takes the
 * lowest instead, so that a program which repeats itself gets the same again, and so the same
 * plans. */
static socl_block *take_fitting(shelf *from, size_t size)
{
    socl_block *best = NULL;
    const GList *link = from->blocks.head;
    for (int depth = 0; link && depth < SEARCH_DEPTH && (!best || best->is_discrete);
         link = link->next, depth++) {
        socl_block *block = link->data;
        if (block->memory.size >= size && block->memory.size - size <= size / 8 &&
            (!best || block->memory.address < best->memory.address))
            best = block;
    }
    return best ? unshelve(from, best) : NULL;
}

static char *map_pages(size_t size, int protection)
{
    void *pages = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages != MAP_FAILED ? pages : NULL;
}

char *socl_block_staging(socl_block *block)
{
    char *pages = block->staging ? NULL : map_pages(block->memory.size, PROT_READ | PROT_WRITE);
    if (pages && !atomic_compare_exchange_strong(&block->staging, &(char *){NULL}, pages))
        munmap(pages, block->memory.size);
    return block->staging;
}

static void give_back(socl_block *block)
{
    if (block->staging && !(block->memory.flags & STREAMOCL_MEMORY_SHADOWED))
        munmap(block->staging, block->memory.size);
    if (block->is_discrete)
        munmap(g_steal_pointer(&block->memory.host), block->memory.size);
    block->pool->device.driver->release(block->pool->device.handle, &block->memory);
    g_free(block);
}

/* Returns the oldest idle blocks to the driver. Called with the lock held, and drops it. */
static void trim_and_unlock(socl_pool *pool, uint64_t max_bytes)
{
    GQueue surplus = G_QUEUE_INIT;
    while (pool->idle.bytes > max_bytes || pool->idle.blocks.length > MAX_IDLE_BLOCKS) {
        socl_block *block = unshelve(&pool->idle, pool->idle.blocks.tail->data);
        pool->held_bytes -= block->memory.size;
        g_queue_push_tail(&surplus, block);
    }
    g_mutex_unlock(&pool->lock);

    for (socl_block *block; (block = g_queue_pop_head(&surplus));)
        give_back(block);
}

typedef struct {
    const shelf *busy;
    uint64_t max_bytes;
} drainage;

static gboolean has_drained(void *data)
{
    const drainage *goal = data;
    return goal->busy->bytes <= goal->max_bytes || socl_exiting;
}

/* Called with the lock held, which it drops meanwhile. */
static void drain(socl_pool *pool, uint64_t max_bytes)
{
    drainage goal = {&pool->busy, max_bytes};
    g_mutex_unlock(&pool->lock);
    socl_scheduler_help(pool->device.scheduler,
                        &(socl_wait){UINT64_MAX, FALSE, has_drained, &goal});
    socl_scheduler_flush(pool->device.scheduler);
    g_mutex_lock(&pool->lock);
    while (!has_drained(&goal))
        g_cond_wait(&pool->drained, &pool->lock);
}

static socl_block *reuse(socl_pool *pool, size_t size, socl_block_need need)
{
    g_mutex_lock(&pool->lock);
    gboolean may_share = need == SOCL_BLOCK_ORDERED &&
                         (size >= MIN_SHARED_BYTES || socl_settings_get()->tile_size != 0);
    socl_block *block = may_share ? take_fitting(&pool->busy, size) : NULL;
    if (block)
        g_cond_broadcast(&pool->drained);
    else
        block = take_fitting(&pool->idle, size);
    if (!block && need != SOCL_BLOCK_AT_ONCE && pool->busy.bytes > pool->busy.limit) {
        drain(pool, pool->busy.limit);
        block = take_fitting(&pool->idle, size);
    }
    pool->stats.allocations++;
    if (block) {
        block->users++;
        pool->stats.reused++;
    }
    g_mutex_unlock(&pool->lock);
    return block;
}

static socl_block *allocate(socl_pool *pool, size_t size, socl_block_need need, GError **error)
{
    const socl_pool_device *device = &pool->device;
    streamocl_memory memory = {.flags = device->flags};
    streamocl_error failure;
    streamocl_status status = device->driver->allocate(device->handle, size, &memory, &failure);
    if (status == STREAMOCL_ERROR_MEMORY && need != SOCL_BLOCK_AT_ONCE) {
        g_mutex_lock(&pool->lock);
        drain(pool, 0);
        trim_and_unlock(pool, 0);
        status = device->driver->allocate(device->handle, size, &memory, &failure);
    }
    if (!socl_driver_check_status(device->driver, status, &failure, error))
        return NULL;
    gboolean is_discrete = !memory.host;
    if (is_discrete)
        memory.host = map_pages(memory.size, PROT_NONE);
    if (!memory.host) {
        device->driver->release(device->handle, &memory);
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_HOST_MEMORY,
                    "the process has no addresses left for %zu bytes on %s", size, device->name);
        return NULL;
    }

    g_mutex_lock(&pool->lock);
    pool->held_bytes += memory.size;
    pool->stats.peak_bytes = MAX(pool->stats.peak_bytes, pool->held_bytes);
    g_mutex_unlock(&pool->lock);

    socl_block block = {.memory = memory, .is_discrete = is_discrete, .pool = pool, .users = 1};
    if (memory.flags & STREAMOCL_MEMORY_SHADOWED)
        block.staging = (char *)(uintptr_t)memory.address;
    return g_memdup2(&block, sizeof block);
}

socl_block *socl_pool_take(socl_pool *pool, size_t size, socl_block_need need, GError **error)
{
    if (size > pool->device.max_block_bytes + 1) { /* shared memory has a byte to spare */
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE_MEMORY,
                    "%zu bytes are more than %s can allocate", size, pool->device.name);
        return NULL;
    }
    socl_block *block = reuse(pool, size, need);
    return block ? block : allocate(pool, size, need, error);
}

void socl_block_disown(socl_block *block)
{
    socl_pool *pool = block->pool;
    g_mutex_lock(&pool->lock);
    shelve(&pool->busy, block);
    g_mutex_unlock(&pool->lock);
}

void socl_block_leave(socl_block *block)
{
    socl_pool *pool = block->pool;
    g_mutex_lock(&pool->lock);
    if (--block->users == 0) {
        shelve(&pool->idle, unshelve(&pool->busy, block));
        g_cond_broadcast(&pool->drained);
    }
    trim_and_unlock(pool, pool->idle.limit);
}

socl_pool_stats socl_pool_get_stats(socl_pool *pool)
{
    g_mutex_lock(&pool->lock);
    socl_pool_stats stats = pool->stats;
    g_mutex_unlock(&pool->lock);
    return stats;
}
