#include "core/mapping.h"

/* The mappings that begin at one pointer form a stack. */
typedef struct record {
    socl_mapping mapping;
    struct record *older;
} record;

/* Guards each object's `mappings`, and this. */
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
    record added = {*mapping, g_hash_table_lookup(mem->mappings, pointer)};
    g_hash_table_insert(mem->mappings, pointer, g_memdup2(&added, sizeof added));
    mem->map_count++;
    root->mapped++;
    return pointer;
}

gboolean socl_mapping_take(socl_mem *mem, const void *pointer, socl_mapping *mapping)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree record *newest = mem->mappings ? g_hash_table_lookup(mem->mappings, pointer) : NULL;
    if (!newest)
        return FALSE;
    if (newest->older)
        g_hash_table_insert(mem->mappings, (void *)pointer, newest->older);
    else
        g_hash_table_remove(mem->mappings, pointer);
    mem->map_count--;
    mem->root->mapped--;
    *mapping = newest->mapping;
    return TRUE;
}

static gboolean holds_offset(G_GNUC_UNUSED void *pointer, void *newest, void *offset)
{
    for (const record *each = newest; each; each = each->older)
        if (each->mapping.flags != CL_MAP_READ &&
            *(size_t *)offset - each->mapping.rect.offset < socl_rect_span(&each->mapping.rect))
            return TRUE;
    return FALSE;
}

gboolean socl_is_mapped_for_writing(const socl_mem *mem, size_t offset)
{
    if (mem->map_count == 0)
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return g_hash_table_find(mem->mappings, holds_offset, &offset) != NULL;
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
        g_autofree record *freed = next;
        next = freed->older;
    }
}

void socl_mappings_clear(socl_mem *mem)
{
    if (mem->was_mapped) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
        g_tree_remove(*tree_of(mem), mem);
    }
    if (mem->mappings) {
        mem->root->mapped -= mem->map_count;
        g_hash_table_foreach(mem->mappings, free_records, NULL);
        g_hash_table_unref(mem->mappings);
    }
}
