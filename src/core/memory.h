/* Buffers and images. All of them are linear. The host can address them, unless their context has
 * one device and its memory is discrete. */
#pragma once

#include "core/context.h"
#include "core/device_kernel.h"
#include "lldg/interval_set.h"

/* Where size[2] slices of size[1] rows of size[0] bytes lie in linear memory. */
typedef struct {
    size_t offset;
    size_t pitch[2]; /* of rows, then of slices */
    size_t size[3];
} socl_rect;

static inline socl_rect socl_linear_rect(size_t offset, size_t size)
{
    return (socl_rect){.offset = offset, .pitch = {size, size}, .size = {size, 1, 1}};
}

/* The bytes from a rectangle's first to its last. */
static inline size_t socl_rect_span(const socl_rect *rect)
{
    return ((rect->size[2] - 1) * rect->pitch[1]) + ((rect->size[1] - 1) * rect->pitch[0]) +
           rect->size[0];
}

typedef struct {
    cl_image_format format;
    size_t pixel_size;
    size_t extent[3]; /* in pixels. Layers count as the third dimension; unused ones are 1 */
    size_t pitch[2];
} socl_image_layout;

/* All zeros unless this is shared virtual memory. */
typedef struct {
    gboolean is_shared;
    gboolean is_fine; /* the host may use it without a mapping */
    /* What cl_intel_unified_shared_memory asked for, if it did. */
    cl_uint type;
    socl_device *device;
    cl_bitfield flags;
} socl_sharing;

typedef struct {
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t size;
    void *host_ptr;          /* to use or to copy, as the flags say */
    socl_mem *parent;        /* of a sub-buffer, or of an image that views other memory */
    size_t origin;           /* in the parent */
    socl_image_layout image; /* for an image */
    socl_mem *lender;        /* the shared virtual memory that a root uses; the root refers to it */
    socl_sharing sharing;
} socl_mem_desc;

/* How one device reaches a root's memory. */
typedef struct {
    streamocl_memory memory; /* `host` is NULL if it cannot */
    gboolean is_imported;
    _Atomic(socl_block *) replica; /* in that case, made on first use */
    /* Where the replica is not stale, and where it is dirty, by the original's addresses. See
     * migration.h. */
    socl_interval_set valid;
    socl_interval_set dirty;
} socl_view;

struct _cl_mem {
    socl_object object;
    socl_context *context;
    socl_mem_desc desc; /* its host_ptr is NULL unless that memory is used */
    socl_properties properties;
    socl_mem *root; /* the ancestor, or this object, that owns the memory */
    char *data;
    GHashTable *mappings; /* see mapping.c; NULL until the first */
    atomic_uint map_count;

    /* Of a root. */
    socl_block *block;          /* NULL if the application's memory is used in place */
    void *host_memory;          /* for free(), instead of a block, if no device can provide one */
    socl_allocation allocation; /* if it is released, the block has been given up */
    socl_version version;
    /* If the application's memory is used in place: the queue, referenced, whose lazy waits may
     * return before commands on it have run. */
    _Atomic(socl_queue *) hiding_queue;
    atomic_bool was_mapped;   /* the application has had pointers into the block */
    atomic_bool was_revealed; /* a kernel may have stored or compared an address in it */
    atomic_bool is_open;      /* it can be reached at any time, by the host or by another buffer */
    socl_device_kernel
        *initialiser; /* of a program's variables, which may point to its constants */
    atomic_uint descendants;
    atomic_uint mapped;  /* its own and its descendants' mappings */
    GQueue written_maps; /* of shared virtual memory; see mapping.c */
    GSList *write_backs; /* from replicas, that have not ended */
    socl_view *views;    /* by the context's devices */
    socl_view only_view; /* their storage, if it has one device */
};

socl_mem *socl_mem_new(socl_context *context, const socl_mem_desc *desc, const void *properties,
                       GError **error);

/* A reference to a buffer that spans all of the process's memory. It lies behind a pointer of which
 * nothing else is known. Only a device with shared virtual memory can use it. */
socl_mem *socl_mem_everything(socl_context *context);

/* Whether a command may reach memory without holding a reference to its object. */
static inline gboolean socl_everything_is_in_use(const socl_context *context)
{
    const socl_mem *everything = context->everything;
    return everything && everything->object.references > 1;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_mem, socl_unref)

/* socl_release(), which also hands the memory on as early as it can. */
gboolean socl_mem_release(socl_mem *mem);

/* Whether the application has let go of it, and it only lives on for pending commands. */
static inline gboolean socl_mem_is_released(const socl_mem *mem)
{
    return mem->allocation.released || (mem->object.handles == 0 && mem->descendants == 0);
}

static inline gboolean socl_mem_is_image(const socl_mem *mem)
{
    return mem->desc.type != CL_MEM_OBJECT_BUFFER;
}

/* The first byte, as kernels on one of the context's devices reach it. */
typedef struct {
    char *host; /* not the object's `data` if this is a replica; NULL on failure */
    uint64_t address;
} socl_location;

socl_location socl_mem_locate(const socl_mem *mem, cl_uint device_index, GError **error);

/* Whether the application can look at the contents without a command. */
static inline gboolean socl_mem_is_exposed(const socl_mem *mem)
{
    return mem->root->is_open || mem->root->mapped;
}

/* NULL if the application has ever had a pointer to the contents. */
static inline const socl_allocation *socl_mem_allocation(const socl_mem *mem)
{
    const socl_mem *root = mem->root;
    return root->is_open || root->was_mapped || root->was_revealed ? NULL : &root->allocation;
}

/* Whether only the commands of one scheduler, and mappings, can change the contents. */
gboolean socl_mem_has_versions(const socl_mem *mem);
