/* Versions of index buffers. A file of its own, so that tests can intercept it. */
#include "lldg/work.h"

void socl_outdate(socl_version *version)
{
    atomic_store_explicit(version, 0, memory_order_release);
}

uint64_t socl_name_version(socl_version *version, uint64_t *last)
{
    uint64_t name = *version;
    if (name == 0)
        *version = name = ++*last;
    return name;
}

gboolean socl_keeps_version(const socl_kernel_work *work, const socl_version *version)
{
    for (uint32_t b = 0; b < work->binding_count; b++)
        if (work->bindings[b].version == version && (work->bindings[b].mode & SOCL_WRITE))
            return FALSE;
    return TRUE;
}
