#include "core/shared_memory.h"

static int compare_starts(const void *first, const void *second)
{
    uintptr_t a = (uintptr_t)socl_mapping_base(first);
    uintptr_t b = (uintptr_t)socl_mapping_base(second);
    return (a > b) - (a < b);
}

/* Where `pointer` lies, as seen from the allocation. */
static int locate(const void *allocation, const void *pointer)
{
    const socl_mem *mem = allocation;
    uintptr_t first = (uintptr_t)socl_mapping_base(mem);
    return (uintptr_t)pointer < first ? -1 : (uintptr_t)pointer - first > mem->desc.size;
}

void *socl_shared_memory_new(socl_context *context, size_t size, socl_sharing sharing,
                             GError **error)
{
    socl_mem_desc desc = {
        .type = CL_MEM_OBJECT_BUFFER, .flags = CL_MEM_READ_WRITE, .size = size, .sharing = sharing};
    socl_mem *mem = socl_mem_new(context, &desc, NULL, error);
    if (!mem)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&context->shared_lock);
    if (!context->shared)
        context->shared = g_tree_new(compare_starts);
    g_tree_insert(context->shared, mem, mem);
    return socl_mapping_base(mem);
}

socl_mem *socl_shared_memory_find(socl_context *context, const void *pointer)
{
    if (!context->shared)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&context->shared_lock);
    socl_mem *mem = g_tree_search(context->shared, locate, pointer);
    return mem ? socl_ref(mem) : NULL;
}

socl_mem *socl_shared_memory_take(socl_context *context, const void *pointer)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&context->shared_lock);
    socl_mem *mem = context->shared ? g_tree_search(context->shared, locate, pointer) : NULL;
    if (!mem || socl_shared_offset(mem, pointer) != 0)
        return NULL;
    g_tree_remove(context->shared, mem);
    return mem;
}
