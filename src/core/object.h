/* What every OpenCL object starts with: a type tag, and the counts that decide its lifetime. */
#pragma once

#include "core/opencl.h"
#include "core/process.h"

#include <glib.h>
#include <stdatomic.h>

typedef struct _cl_platform_id socl_platform;
typedef struct _cl_device_id socl_device;
typedef struct _cl_context socl_context;
typedef struct _cl_command_queue socl_queue;
typedef struct _cl_event socl_event;
typedef struct _cl_mem socl_mem;
typedef struct _cl_sampler socl_sampler;
typedef struct _cl_program socl_program;
typedef struct _cl_kernel socl_kernel;
typedef struct _cl_command_buffer_khr socl_command_buffer;
typedef struct _cl_mutable_command_khr socl_recorded;

typedef enum {
    SOCL_DEAD,
    SOCL_PLATFORM = 0x50c10001,
    SOCL_DEVICE,
    SOCL_CONTEXT,
    SOCL_QUEUE,
    SOCL_EVENT,
    SOCL_MEM,
    SOCL_SAMPLER,
    SOCL_PROGRAM,
    SOCL_KERNEL,
    SOCL_COMMAND_BUFFER,
    SOCL_RECORDED,
} socl_kind;

/* One kind of object. Its memory is only ever reused for the same kind, so that a stale handle
 * can be read and rejected. */
typedef struct {
    socl_kind kind;
    size_t size;
    void (*destroy)(void *object);

    GMutex lock;
    GQueue dead;
    uint64_t created;
} socl_class;

typedef struct {
    const void *dispatch; /* the ICD loader looks here */
    socl_kind kind;
    atomic_uint handles;    /* the application's reference count */
    atomic_uint references; /* the runtime's, plus one while there are handles */
    uint64_t serial;        /* tells apart the objects that have lived at this address */
    socl_class *class;
    _Atomic(GSList *) destructors;
    GList link; /* in socl_class::dead, or on its way there */
} socl_object;

/* The table that objects point the ICD loader to. Set before the first object is made. */
void socl_object_set_dispatch(const void *dispatch);

/* A zeroed object with one handle. */
void *socl_object_new(socl_class *class);

static inline gboolean socl_object_is(const void *handle, socl_kind kind)
{
    return handle && ((const socl_object *)handle)->kind == kind &&
           (kind < SOCL_CONTEXT || !socl_forked);
}

/* The runtime's own references. Dropping one never runs the application's code on this thread. */
static inline void *socl_ref(void *object)
{
    atomic_fetch_add_explicit(&((socl_object *)object)->references, 1, memory_order_relaxed);
    return object;
}
void socl_unref(void *object);

/* Fails if the last reference has gone. */
gboolean socl_try_ref(void *object);

/* socl_unref() for a caller that holds a lock. An object that is due for destruction on this thread
 * is added to `unreferenced`, which goes to socl_destroy_all() once the lock is dropped. */
void socl_unref_later(void *object, GQueue *unreferenced);
void socl_destroy_all(GQueue *unreferenced);

/* The application's references. Releasing fails if it holds none. */
void socl_retain(void *object);
gboolean socl_release(void *object);
/* Fails unless the application holds another. */
gboolean socl_release_unless_last(void *object);

/* Destructors run newest first, just before the object goes. `call` restores the real type of
 * `function`. */
typedef struct socl_destructor {
    void (*call)(const struct socl_destructor *destructor, void *object);
    void (*function)(void);
    void *data;
} socl_destructor;

void socl_object_add_destructor(void *object, socl_destructor destructor);

/* A copy of a property list of pairs, with its terminating zero. Empty for a NULL list. */
typedef struct {
    cl_properties *items;
    size_t bytes;
} socl_properties;

socl_properties socl_properties_copy(const void *list);
