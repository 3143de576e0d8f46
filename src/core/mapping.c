#include "core/mapping.h"

/* The mappings that begin at one pointer form a stack. */
typedef struct record {
    socl_mapping mapping;
    struct record *older;
    /* One that may write shared virtual memory is listed in the allocation's `written_maps` too. */
    GQueue *list;
    GList link; /* its data is the application's pointer */
} record;

/* Guards each object's `mappings` and `written_maps`, and this. */
static GMutex lock;
/* The roots that have `was_mapped` set, by address. A mapping may serve as a host pointer in any
 * context. Those over the application's memory stand apart, since that may lie in another's block.
 */
static _Atomic(GTree *) own_roots, host_roots;

static _Atomic(GTree *) *tree_of(const socl_mem *root)
{
    return root->desc.host_ptr ? &host_roots : &own_roots;
}

/* Where `pointer` lies, as seen from the root's bytes. */
static int locate(const void *root, const void *pointer)
{
    const socl_mem *mem = root;
    uintptr_t first = (uintptr_t)socl_mapping_base(mem);
    return (uintptr_t)pointer < first ? -1 : (uintptr_t)pointer - first >= mem->desc.size;
}

static int compare_addresses(const void *first, const void *second)
{
    return ((uintptr_t)first > (uintptr_t)second) - ((uintptr_t)first < (uintptr_t)second);
}

static int compare_roots(const void *first, const void *second)
{
    int order = compare_addresses(socl_mapping_base(first), socl_mapping_base(second));
    return order ? order : compare_addresses(first, second);
}

static record *record_new(socl_mem *root, const socl_mapping *mapping, void *pointer, record *older)
{
    record *self = g_new(record, 1);
    *self = (record){*mapping, older, .link.data = pointer};
    socl_mem *owner = root->desc.lender ? root->desc.lender : root;
    if (owner->desc.sharing.is_shared && mapping->flags != CL_MAP_READ) {
        self->list = &owner->written_maps;
        g_queue_push_head_link(self->list, &self->link);
    }
    return self;
}

/* With the lock held. */
static void record_free(record *self)
{
    if (self->list)
        g_queue_unlink(self->list, &self->link);
    g_free(self);
}

void *socl_mapping_add(socl_mem *mem, const socl_mapping *mapping)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    socl_mem *root = mem->root;
    if (!root->desc.host_ptr && root->block && root->block->is_discrete &&
        !socl_block_staging(root->block))
        return NULL;
    if (!root->was_mapped) {
        _Atomic(GTree *) *roots = tree_of(root);
        if (!*roots)
            *roots = g_tree_new(compare_roots);
        g_tree_insert(*roots, root, root);
        root->was_mapped = TRUE;
    }

    if (!mem->mappings)
        mem->mappings = g_hash_table_new(NULL, NULL);
    void *pointer = socl_mapping_base(mem) + mapping->rect.offset;
    record *older = g_hash_table_lookup(mem->mappings, pointer);
    g_hash_table_insert(mem->mappings, pointer, record_new(root, mapping, pointer, older));
    mem->map_count++;
    root->mapped++;
    return pointer;
}

gboolean socl_mapping_take(socl_mem *mem, const void *pointer, socl_mapping *mapping)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    record *newest = mem->mappings ? g_hash_table_lookup(mem->mappings, pointer) : NULL;
    if (!newest)
        return FALSE;
    if (newest->older)
        g_hash_table_insert(mem->mappings, (void *)pointer, newest->older);
    else
        g_hash_table_remove(mem->mappings, pointer);
    mem->map_count--;
    mem->root->mapped--;
    *mapping = newest->mapping;
    record_free(newest);
    return TRUE;
}

gboolean socl_is_mapped_for_writing(const socl_mem *shared, const void *pointer)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (const GList *link = shared->written_maps.head; link; link = link->next) {
        const record *each = (const record *)((const char *)link - offsetof(record, link));
        if ((uintptr_t)pointer - (uintptr_t)link->data < socl_rect_span(&each->mapping.rect))
            return TRUE;
    }
    return FALSE;
}

static socl_mem *find_in(GTree *roots, const void *pointer)
{
    if (!roots)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    socl_mem *root = g_tree_search(roots, locate, pointer);
    return root && socl_try_ref(root) ? root : NULL;
}

socl_mem *socl_mapping_find_root(const void *pointer)
{
    socl_mem *root = find_in(own_roots, pointer);
    return root ? root : find_in(host_roots, pointer);
}

static void free_records(G_GNUC_UNUSED void *pointer, void *newest, G_GNUC_UNUSED void *unused)
{
    for (record *next = newest; next;) {
        record *freed = next;
        next = freed->older;
        record_free(freed);
    }
}

void socl_mappings_clear(socl_mem *mem)
{
    if (mem->was_mapped) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
        g_tree_remove(*tree_of(mem), mem);
    }
    if (mem->mappings) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
        mem->root->mapped -= mem->map_count;
        g_hash_table_foreach(mem->mappings, free_records, NULL);
        g_hash_table_unref(mem->mappings);
    }
}
