#include "api/memory.h"

#include "api/command_buffer.h"
#include "core/shared_memory.h"
#include "core/wait.h"

#define DEVICE_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

typedef void CL_CALLBACK mem_destructor_fn(cl_mem mem, void *data);

static gboolean at_most_one(cl_bitfield bits)
{
    return (bits & (bits - 1)) == 0;
}

cl_int socl_check_mem_flags(cl_mem_flags flags)
{
    /* The last matters only to clGetSupportedImageFormats, but programs pass it elsewhere too. */
    const cl_mem_flags known =
        DEVICE_ACCESS | HOST_ACCESS | HOST_POINTER | CL_MEM_KERNEL_READ_AND_WRITE;
    REQUIRE(!(flags & ~known), CL_INVALID_VALUE, "flags 0x%lx include unknown ones", flags);
    REQUIRE(at_most_one(flags & DEVICE_ACCESS) && at_most_one(flags & HOST_ACCESS) &&
                (!(flags & CL_MEM_USE_HOST_PTR) || at_most_one(flags & HOST_POINTER)),
            CL_INVALID_VALUE, "flags 0x%lx exclude each other", flags);
    return CL_SUCCESS;
}

cl_int socl_check_map_flags(cl_map_flags flags)
{
    REQUIRE(flags == CL_MAP_WRITE_INVALIDATE_REGION ||
                !(flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)),
            CL_INVALID_VALUE, "0x%lx is not a set of map flags", flags);
    return CL_SUCCESS;
}

cl_int socl_check_migration_flags(cl_mem_migration_flags flags)
{
    const cl_mem_migration_flags known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    REQUIRE(!(flags & ~known), CL_INVALID_VALUE, "0x%lx is not a set of migration flags", flags);
    return CL_SUCCESS;
}

cl_int socl_check_pattern(const void *pattern, size_t pattern_size, size_t start, size_t size)
{
    REQUIRE(pattern, CL_INVALID_VALUE, "the pattern is NULL");
    REQUIRE(pattern_size > 0 && pattern_size <= SOCL_MAX_PATTERN_SIZE && at_most_one(pattern_size),
            CL_INVALID_VALUE, "pattern size %zu is not a power of two up to %d", pattern_size,
            SOCL_MAX_PATTERN_SIZE);
    REQUIRE(start % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
            "offset %zu and size %zu must be multiples of the pattern's %zu bytes", start, size,
            pattern_size);
    return CL_SUCCESS;
}

/* A view of other memory may narrow its parent's access, and inherits what it does not give. */
static cl_int inherit_flags(cl_mem_flags parent, cl_mem_flags *flags)
{
    cl_mem_flags device = *flags & DEVICE_ACCESS;
    cl_mem_flags host = *flags & HOST_ACCESS;
    REQUIRE(!(*flags & HOST_POINTER), CL_INVALID_VALUE,
            "the host pointer flags come from the parent");
    REQUIRE(!device || (parent & device) || !(parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)),
            CL_INVALID_VALUE, "the flags give kernels access that the parent does not");
    REQUIRE(!host || (parent & host) || host == CL_MEM_HOST_NO_ACCESS || !(parent & HOST_ACCESS),
            CL_INVALID_VALUE, "the flags give the host access that the parent does not");
    *flags |= parent & (HOST_POINTER | (device ? 0 : DEVICE_ACCESS) | (host ? 0 : HOST_ACCESS));
    return CL_SUCCESS;
}

cl_int socl_create_mem(cl_context context, const cl_mem_properties *properties, socl_mem_desc *desc,
                       cl_mem *mem)
{
    REQUIRE(!properties || !*properties, CL_INVALID_PROPERTY, "property 0x%lx is unknown",
            *properties);
    gboolean needs_pointer = (desc->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
    if (desc->parent)
        TRY(inherit_flags(desc->parent->desc.flags, &desc->flags));
    else if (desc->flags == 0)
        desc->flags = CL_MEM_READ_WRITE;
    REQUIRE(needs_pointer == (desc->host_ptr != NULL), CL_INVALID_HOST_PTR, "%s",
            needs_pointer ? "the flags need a host pointer" : "the flags take no host pointer");

    g_autoptr(socl_mem) shared =
        desc->flags & CL_MEM_USE_HOST_PTR ? socl_shared_memory_find(context, desc->host_ptr) : NULL;
    if (shared) {
        REQUIRE(desc->size <= shared->desc.size - socl_shared_offset(shared, desc->host_ptr),
                CL_INVALID_BUFFER_SIZE, "the buffer is larger than the allocation that it uses");
        shared->is_open = TRUE;
        desc->lender = desc->parent ? NULL : shared;
    }

    g_autoptr(GError) error = NULL;
    *mem = socl_mem_new(context, desc, properties, &error);
    REQUIRE(*mem, CL_MEM_OBJECT_ALLOCATION_FAILURE, "%s", error->message);
    return CL_SUCCESS;
}

DEFINE_RETAIN_RELEASE(MemObject, MEM, cl_mem, memobj, socl_mem_release_when_seen)

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info param_name, size_t param_value_size,
                          void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    REQUIRE_VALID(MEM, memobj);
    const socl_mem_desc *desc = &memobj->desc;
    g_autoptr(socl_mem) shared = socl_shared_memory_find(memobj->context, desc->host_ptr);
    const socl_fact facts[] = {
        FACT(CL_MEM_TYPE, cl_mem_object_type, desc->type),
        FACT(CL_MEM_FLAGS, cl_mem_flags, desc->flags),
        FACT(CL_MEM_SIZE, size_t, desc->size),
        FACT(CL_MEM_HOST_PTR, void *, desc->host_ptr),
        FACT(CL_MEM_MAP_COUNT, cl_uint, memobj->map_count),
        FACT(CL_MEM_REFERENCE_COUNT, cl_uint, memobj->object.handles),
        FACT(CL_MEM_CONTEXT, cl_context, memobj->context),
        FACT(CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, desc->parent),
        FACT(CL_MEM_OFFSET, size_t, desc->origin),
        FACT(CL_MEM_USES_SVM_POINTER, cl_bool, shared != NULL),
        FACT_BYTES(CL_MEM_PROPERTIES, memobj->properties.items, memobj->properties.bytes),
    };
    return ANSWER(QUERY, facts);
}

static void call_destructor(const socl_destructor *destructor, void *mem)
{
    ((mem_destructor_fn *)destructor->function)(mem, destructor->data);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memobj, mem_destructor_fn *pfn_notify,
                                        void *user_data)
{
    ENTER();
    REQUIRE_VALID(MEM, memobj);
    TRY(socl_check_callback(pfn_notify != NULL));
    socl_object_add_destructor(
        memobj, (socl_destructor){call_destructor, (void (*)(void))pfn_notify, user_data});
    return CL_SUCCESS;
}

cl_int socl_check_operand(const socl_request *request, cl_mem mem)
{
    REQUIRE_VALID(MEM, mem);
    REQUIRE(!socl_mem_is_released(mem), CL_INVALID_MEM_OBJECT,
            "the memory object has been released");
    REQUIRE(mem->context == request->queue->context, CL_INVALID_CONTEXT,
            "the memory object and the queue belong to different contexts");
    return CL_SUCCESS;
}

static cl_int check_host_access(const socl_mem *mem, gboolean reads, gboolean writes)
{
    cl_mem_flags flags = mem->desc.flags;
    REQUIRE(!reads || !(flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)),
            CL_INVALID_OPERATION, "the memory object's flags do not let the host read it");
    REQUIRE(!writes || !(flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)),
            CL_INVALID_OPERATION, "the memory object's flags do not let the host write it");
    return CL_SUCCESS;
}

cl_int socl_accept_copy(const socl_request *request, const socl_place *target,
                        const socl_place *source)
{
    return request->recorder ? socl_record(request, socl_record_copy(target, source))
                             : socl_enqueued(socl_enqueue_copy(request, target, source));
}

cl_int socl_accept_fill(const socl_request *request, const socl_place *target, const void *pattern,
                        size_t pattern_size)
{
    return request->recorder
               ? socl_record(request, socl_record_fill(target, pattern, pattern_size))
               : socl_enqueued(socl_enqueue_fill(request, target, pattern, pattern_size));
}

cl_int socl_checked_copy(const socl_request *request, const socl_place *target,
                         const socl_place *source)
{
    REQUIRE((target->mem || target->host) && (source->mem || source->host), CL_INVALID_VALUE,
            "the host pointer is NULL");
    if (target->mem && source->mem)
        REQUIRE(!socl_places_overlap(target, source), CL_MEM_COPY_OVERLAP,
                "the source and the destination overlap");
    else if (source->mem)
        TRY(check_host_access(source->mem, TRUE, FALSE));
    else if (target->mem)
        TRY(check_host_access(target->mem, FALSE, TRUE));
    return socl_accept_copy(request, target, source);
}

cl_int socl_checked_map(const socl_request *request, const socl_place *place, cl_map_flags flags,
                        void **pointer)
{
    TRY(socl_check_map_flags(flags));
    TRY(check_host_access(place->mem, (flags & CL_MAP_READ) != 0,
                          (flags & ~(cl_map_flags)CL_MAP_READ) != 0));
    *pointer = socl_enqueue_map(request, place, flags);
    return socl_enqueued(*pointer != NULL);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void *mapped_ptr,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_UNMAP_MEM_OBJECT, FALSE);
    TRY(socl_check_request(&request));
    TRY(socl_check_operand(&request, memobj));
    REQUIRE(socl_enqueue_unmap(&request, memobj, mapped_ptr), CL_INVALID_VALUE,
            "%p is not a mapping of this memory object", mapped_ptr);
    return CL_SUCCESS;
}

/* The devices of a context share their memory, so a migration only keeps order. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
                                  const cl_mem *mem_objects, cl_mem_migration_flags flags,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event)
{
    ENTER();
    socl_request request = REQUEST(CL_COMMAND_MIGRATE_MEM_OBJECTS, FALSE);
    TRY(socl_check_request(&request));
    REQUIRE(num_mem_objects > 0 && mem_objects, CL_INVALID_VALUE, "the list of objects is empty");
    TRY(socl_check_migration_flags(flags));
    for (cl_uint i = 0; i < num_mem_objects; i++)
        TRY(socl_check_operand(&request, mem_objects[i]));
    return socl_enqueued(socl_enqueue_touch(&request, mem_objects, num_mem_objects));
}
