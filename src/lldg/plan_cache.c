#include "lldg/plan_cache.h"

#include <stdint.h>

typedef struct {
    GList link; /* in `by_use` */
    GBytes *key;
    void *plan;
    size_t bytes;
} entry;

struct socl_plan_cache {
    GMutex lock;
    GHashTable *entries; /* by key */
    GQueue by_use;       /* the most recently used first */
    size_t bytes;
    size_t capacity;
    GDestroyNotify unref;
};

/* g_bytes_hash() takes a byte at a time, which would cost more than the rest of a hit. */
static guint hash_words(const void *key)
{
    size_t size;
    const uint64_t *words = g_bytes_get_data((GBytes *)key, &size);
    uint64_t hash = 0;
    for (size_t w = 0; w < size / sizeof *words; w++)
        hash = ((hash << 5) + hash + (hash >> 57)) ^ words[w];
    return (guint)((hash * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

socl_plan_cache *socl_plan_cache_new(size_t capacity_bytes, GDestroyNotify unref)
{
    socl_plan_cache *cache = g_new0(socl_plan_cache, 1);
    cache->entries = g_hash_table_new(hash_words, g_bytes_equal);
    cache->capacity = capacity_bytes;
    cache->unref = unref;
    return cache;
}

void *socl_plan_cache_find(socl_plan_cache *cache, GBytes *key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    entry *found = g_hash_table_lookup(cache->entries, key);
    if (found == NULL)
        return NULL;
    g_queue_unlink(&cache->by_use, &found->link);
    g_queue_push_head_link(&cache->by_use, &found->link);
    return g_atomic_rc_box_acquire(found->plan);
}

static void drop(socl_plan_cache *cache, entry *old)
{
    g_queue_unlink(&cache->by_use, &old->link);
    g_hash_table_remove(cache->entries, old->key);
    cache->bytes -= old->bytes;
    g_bytes_unref(old->key);
    cache->unref(old->plan);
    g_free(old);
}

void socl_plan_cache_add(socl_plan_cache *cache, GBytes *key, void *plan, size_t bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    entry *old = g_hash_table_lookup(cache->entries, key);
    if (old != NULL)
        drop(cache, old);
    entry *added = g_new(entry, 1);
    *added = (entry){.link.data = added,
                     .key = g_bytes_ref(key),
                     .plan = g_atomic_rc_box_acquire(plan),
                     .bytes = bytes + (2 * g_bytes_get_size(key))}; /* with its spare room */
    g_hash_table_insert(cache->entries, key, added);
    g_queue_push_head_link(&cache->by_use, &added->link);
    cache->bytes += added->bytes;

    while (cache->bytes > cache->capacity)
        drop(cache, g_queue_peek_tail(&cache->by_use));
}
