#include "core/memory.h"

#include "core/driver.h"
#include "core/mapping.h"
#include "lldg/drawn.h"
#include "util/error.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

static void release_memory(socl_mem *root)
{
    const socl_device_list *devices = &root->context->devices;
    for (cl_uint i = 0; i < devices->count; i++) {
        const socl_view *view = &root->views[i];
        if (view->is_imported)
            devices->items[i]->driver->release(devices->items[i]->handle, &view->memory);
        if (view->replica)
            socl_block_free(view->replica);
        socl_array_clear(&view->valid);
        socl_array_clear(&view->dirty);
    }
    if (root->allocation.released)
        socl_block_leave(root->block);
    else if (root->block)
        socl_block_free(root->block);
    free(root->host_memory);
}

static void destroy_mem(void *object)
{
    socl_mem *mem = object;
    G_GNUC_UNUSED g_autofree socl_view *views = mem->views != &mem->only_view ? mem->views : NULL;
    if (mem == mem->context->everything)
        return;
    socl_mappings_clear(mem);
    g_free(mem->properties.items);
    g_clear_pointer(&mem->initialiser, socl_device_kernel_unref);
    if (mem->hiding_queue)
        socl_unref(mem->hiding_queue);
    if (mem->desc.parent) {
        mem->root->descendants--;
        socl_unref(mem->desc.parent);
    } else {
        release_memory(mem);
    }
    if (mem->desc.lender)
        socl_unref(mem->desc.lender);
    socl_unref(mem->context);
}

static socl_class mem_class = {
    .kind = SOCL_MEM,
    .size = sizeof(socl_mem),
    .destroy = destroy_mem,
};

static void make_views(socl_mem *root)
{
    cl_uint count = root->context->devices.count;
    root->views = count == 1 ? &root->only_view : g_new0(socl_view, count);
    for (cl_uint i = 0; i < count; i++) {
        socl_array_init(&root->views[i].valid);
        socl_array_init(&root->views[i].dirty);
    }
}

static void view_parent(socl_mem *mem)
{
    const socl_mem *parent = socl_ref(mem->desc.parent);
    mem->root = parent->root;
    mem->root->descendants++;
    mem->data = parent->data + mem->desc.origin;
    if (parent->desc.host_ptr)
        mem->desc.host_ptr = (char *)parent->desc.host_ptr + mem->desc.origin;
}

/* The bytes that the application's array is sure to have: an image's last row has no padding. */
static size_t host_bytes(const socl_mem *mem)
{
    if (!socl_mem_is_image(mem))
        return mem->desc.size;
    const socl_image_layout *image = &mem->desc.image;
    return socl_rect_span(&(socl_rect){
        .pitch = {image->pitch[0], image->pitch[1]},
        .size = {image->extent[0] * image->pixel_size, image->extent[1], image->extent[2]},
    });
}

/* A pointer just behind shared memory must not be taken for the start of the next. */
static size_t block_bytes(const socl_mem *mem)
{
    return mem->desc.size + (mem->desc.sharing.is_shared ? 1 : 0);
}

static gboolean take_host_memory(socl_mem *mem, size_t size, GError **error)
{
    if (posix_memalign(&mem->host_memory, STREAMOCL_ALIGNMENT, size) != 0) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_HOST_MEMORY, "the host has no room for %zu bytes",
                    size);
        return FALSE;
    }
    mem->data = mem->host_memory;
    if (socl_drawing_is_on())
        socl_drawing_forget(mem->data, mem->desc.size);
    if (mem->desc.host_ptr)
        memcpy(mem->data, mem->desc.host_ptr, host_bytes(mem));
    return TRUE;
}

/* Tries the context's home device first, and then the others. Several devices need memory that the
 * host can address, so a discrete one among them stands for the host's own. */
static gboolean take_block(socl_mem *mem, GError **error)
{
    const socl_device_list *devices = &mem->context->devices;
    const void *contents = mem->desc.host_ptr;
    socl_block_need need =
        contents || mem->is_open || devices->count > 1 ? SOCL_BLOCK_IDLE : SOCL_BLOCK_ORDERED;
    size_t size = block_bytes(mem);
    for (cl_uint tried = 1; tried <= devices->count; tried++) {
        cl_uint i = (mem->context->home + tried - 1) % devices->count;
        const socl_device *device = devices->items[i];
        GError **last_error = tried == devices->count ? error : NULL;
        socl_pool *pool = mem->desc.sharing.is_shared ? device->shared_pool : device->pool;
        if (devices->count == 1 || !socl_device_is_discrete(device))
            mem->block = socl_pool_take(pool, size, need, last_error);
        else if (take_host_memory(mem, size, last_error))
            return TRUE;
        if (!mem->block)
            continue;

        mem->views[i].memory = mem->block->memory;
        mem->data = mem->block->memory.host;
        if (socl_drawing_is_on())
            socl_drawing_forget(mem->data, mem->desc.size);
        if (contents && mem->block->is_discrete)
            return socl_scheduler_upload(device->scheduler, mem->data, mem->block->memory.address,
                                         contents, host_bytes(mem), error);
        if (contents)
            socl_scheduler_fill_new(device->scheduler, mem->data, contents, host_bytes(mem));
        return TRUE;
    }
    return FALSE;
}

/* Shared virtual memory cannot have replicas, since pointers into it may lie anywhere. If one of
 * several devices is discrete, this returns the one whose visible memory all of them must use. */
static const socl_device *find_provider(const socl_mem *mem)
{
    const socl_device_list *devices = &mem->context->devices;
    for (cl_uint i = 0; mem->desc.sharing.is_shared && devices->count > 1 && i < devices->count;
         i++)
        if (socl_device_can(devices->items[i], STREAMOCL_TARGET_UNIFIED_ADDRESSES))
            return devices->items[i];
    return NULL;
}

static gboolean take_common_block(socl_mem *mem, const socl_device *provider, GError **error)
{
    const socl_device_list *devices = &mem->context->devices;
    mem->block = socl_pool_take(provider->visible_pool, block_bytes(mem), SOCL_BLOCK_IDLE, error);
    if (!mem->block)
        return FALSE;
    mem->data = mem->block->memory.host;
    if (socl_drawing_is_on())
        socl_drawing_forget(mem->data, mem->desc.size);
    for (cl_uint i = 0; i < devices->count; i++) {
        const socl_device *device = devices->items[i];
        if (device->driver->allocate == provider->driver->allocate) {
            mem->views[i].memory = mem->block->memory;
        } else if (socl_device_can(device, STREAMOCL_TARGET_UNIFIED_ADDRESSES)) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE, "%s and %s have no memory in common",
                        provider->name, device->name);
            return FALSE;
        }
    }
    return TRUE;
}

/* Devices reach it where they reach the allocation. */
static void borrow(socl_mem *mem, const socl_mem *lender)
{
    size_t offset = (size_t)((char *)mem->desc.host_ptr - socl_mapping_base(lender));
    mem->data = lender->data + offset;
    for (cl_uint i = 0; i < mem->context->devices.count; i++) {
        const streamocl_memory *whole = &lender->views[i].memory;
        if (whole->host)
            mem->views[i].memory =
                (streamocl_memory){mem->data, whole->address + offset, .size = mem->desc.size};
    }
}

static gboolean import(socl_mem *mem, cl_uint device_index, void *host)
{
    const socl_device *device = mem->context->devices.items[device_index];
    if (!device->driver->import || socl_device_is_discrete(device))
        return FALSE;

    g_autoptr(GError) error = NULL;
    streamocl_memory memory = {0};
    streamocl_error failure;
    streamocl_status status =
        device->driver->import(device->handle, host, mem->desc.size, &memory, &failure);
    if (!socl_driver_check_status(device->driver, status, &failure, &error)) {
        socl_log(SOCL_LOG_INFO, "the memory at %p will be copied: %s", host, error->message);
        return FALSE;
    }
    mem->views[device_index].memory = memory;
    mem->views[device_index].is_imported = TRUE;
    return TRUE;
}

/* If the home device cannot use the application's memory, maps keep a copy in step with it. */
static gboolean acquire_memory(socl_mem *mem, GError **error)
{
    gboolean uses_host = (mem->desc.flags & CL_MEM_USE_HOST_PTR) != 0;
    make_views(mem);
    mem->is_open = uses_host || mem->desc.sharing.is_fine;
    const socl_device *provider = find_provider(mem);
    if (mem->desc.lender)
        borrow(mem, socl_ref(mem->desc.lender));
    else if (uses_host && import(mem, mem->context->home, mem->desc.host_ptr))
        mem->data = mem->desc.host_ptr;
    else if (!(provider ? take_common_block(mem, provider, error) : take_block(mem, error)))
        return FALSE;
    if (!uses_host)
        mem->desc.host_ptr = NULL;

    for (cl_uint i = 0; i < mem->context->devices.count; i++) {
        if (!mem->views[i].memory.host)
            import(mem, i, mem->data);
    }
    return TRUE;
}

socl_mem *socl_mem_new(socl_context *context, const socl_mem_desc *desc, const void *properties,
                       GError **error)
{
    socl_mem *mem = socl_object_new(&mem_class);
    mem->context = socl_ref(context);
    mem->desc = *desc;
    mem->properties = socl_properties_copy(properties);
    mem->root = mem;
    if (desc->parent) {
        view_parent(mem);
    } else if (!acquire_memory(mem, error)) {
        socl_unref(mem);
        return NULL;
    }
    return mem;
}

/* The context owns it, so it has no reference to that. The first page is the transfers' own. */
socl_mem *socl_mem_everything(socl_context *context)
{
    enum { FIRST_ADDRESS = 4096, ADDRESS_BITS = 48 };
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&context->shared_lock);
    if (context->everything)
        return socl_ref(context->everything);
    socl_mem *mem = socl_object_new(&mem_class);
    mem->context = context;
    mem->root = mem;
    mem->is_open = TRUE;
    mem->data = (char *)FIRST_ADDRESS;
    mem->desc.type = CL_MEM_OBJECT_BUFFER;
    mem->desc.size = ((size_t)1 << ADDRESS_BITS) - FIRST_ADDRESS;
    make_views(mem);
    for (cl_uint i = 0; i < context->devices.count; i++)
        mem->views[i].memory = (streamocl_memory){.host = mem->data, .address = FIRST_ADDRESS};
    context->everything = mem;
    return socl_ref(mem);
}

static const streamocl_memory *replica_of(socl_mem *root, cl_uint device_index, GError **error)
{
    socl_view *view = &root->views[device_index];
    if (!view->replica) {
        socl_pool *pool = root->context->devices.items[device_index]->pool;
        socl_block *block = socl_pool_take(pool, root->desc.size, SOCL_BLOCK_IDLE, error);
        if (!block)
            return NULL;
        if (!atomic_compare_exchange_strong(&view->replica, &(socl_block *){NULL}, block))
            socl_block_free(block);
    }
    return &atomic_load(&view->replica)->memory;
}

socl_location socl_mem_locate(const socl_mem *mem, cl_uint device_index, GError **error)
{
    const streamocl_memory *memory = &mem->root->views[device_index].memory;
    if (!memory->host)
        memory = replica_of(mem->root, device_index, error);
    if (!memory)
        return (socl_location){0};
    size_t offset = (size_t)(mem->data - mem->root->data);
    return (socl_location){(char *)memory->host + offset, memory->address + offset};
}

gboolean socl_mem_has_versions(const socl_mem *mem)
{
    const socl_mem *root = mem->root;
    return !socl_mem_is_exposed(mem) && !root->desc.sharing.is_shared && !root->was_revealed &&
           root->context->devices.count == 1;
}

/* Whether the scheduler already has every command that will ever use the memory, and nothing but
 * those commands can reach it. Nobody can then tell if the block passes to a new owner. */
static gboolean is_last_use(const socl_mem *mem)
{
    const socl_context *context = mem->context;
    return mem->block && !mem->allocation.released && mem->object.handles == 1 &&
           mem->descendants == 0 && !mem->object.destructors && socl_mem_allocation(mem) &&
           context->devices.count == 1 && context->held_commands == 0 &&
           !(mem->desc.sharing.is_shared && socl_everything_is_in_use(context));
}

gboolean socl_mem_release(socl_mem *mem)
{
    if (is_last_use(mem)) {
        mem->allocation.released = TRUE;
        socl_block_disown(mem->block);
    }
    return socl_release(mem);
}
