#include "core/object.h"

#include "core/callbacks.h"

#include <string.h>

/* This many dead objects of a kind stay dead, so a handle is not valid again right away. */
enum { QUARANTINE = 32 };

static const void *dispatch_table;

/* Whether this thread is inside a clRelease call, where destructors are expected to run. */
static _Thread_local gboolean releasing;

void socl_object_set_dispatch(const void *dispatch)
{
    dispatch_table = dispatch;
}

void *socl_object_new(socl_class *class)
{
    g_mutex_lock(&class->lock);
    GList *dead = class->dead.length > QUARANTINE ? g_queue_pop_head_link(&class->dead) : NULL;
    uint64_t serial = ++class->created;
    g_mutex_unlock(&class->lock);

    socl_object *object = dead ? dead->data : g_malloc(class->size);
    memset(object, 0, class->size);
    object->dispatch = dispatch_table;
    object->kind = class->kind;
    object->serial = serial;
    object->class = class;
    object->link.data = object;
    atomic_init(&object->handles, 1);
    atomic_init(&object->references, 1);
    return object;
}

static void destroy(void *data)
{
    socl_object *object = data;
    GSList *destructors = object->destructors;
    for (const GSList *item = destructors; item; item = item->next) {
        const socl_destructor *destructor = item->data;
        destructor->call(destructor, object);
    }
    g_slist_free_full(destructors, g_free);

    socl_class *class = object->class;
    object->kind = SOCL_DEAD;
    class->destroy(object);

    g_mutex_lock(&class->lock);
    g_queue_push_tail_link(&class->dead, &object->link);
    g_mutex_unlock(&class->lock);
}

static gboolean drop_reference(socl_object *object)
{
    return atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1;
}

void socl_unref(void *object)
{
    socl_object *header = object;
    if (!drop_reference(header))
        return;
    if (header->destructors && !releasing)
        socl_callbacks_defer(destroy, header);
    else
        destroy(header);
}

gboolean socl_try_ref(void *object)
{
    socl_object *header = object;
    unsigned count = header->references;
    while (count > 0 && !atomic_compare_exchange_weak(&header->references, &count, count + 1)) {
    }
    return count > 0;
}

void socl_unref_later(void *object, GQueue *unreferenced)
{
    socl_object *header = object;
    if (!drop_reference(header))
        return;
    if (header->destructors)
        socl_callbacks_defer(destroy, header);
    else
        g_queue_push_tail_link(unreferenced, &header->link);
}

void socl_destroy_all(GQueue *unreferenced)
{
    while (unreferenced->head)
        destroy(g_queue_pop_head_link(unreferenced)->data);
}

void socl_retain(void *object)
{
    socl_object *header = object;
    if (atomic_fetch_add(&header->handles, 1) == 0)
        socl_ref(header);
}

gboolean socl_release_unless_last(void *object)
{
    socl_object *header = object;
    unsigned handles = header->handles;
    while (handles > 1)
        if (atomic_compare_exchange_weak(&header->handles, &handles, handles - 1))
            return TRUE;
    return FALSE;
}

gboolean socl_release(void *object)
{
    socl_object *header = object;
    unsigned handles = header->handles;
    do {
        if (handles == 0)
            return FALSE;
    } while (!atomic_compare_exchange_weak(&header->handles, &handles, handles - 1));

    if (handles == 1) {
        gboolean outer = releasing;
        releasing = TRUE;
        socl_unref(header);
        releasing = outer;
    }
    return TRUE;
}

void socl_object_add_destructor(void *object, socl_destructor destructor)
{
    socl_object *header = object;
    g_mutex_lock(&header->class->lock);
    header->destructors =
        g_slist_prepend(header->destructors, g_memdup2(&destructor, sizeof destructor));
    g_mutex_unlock(&header->class->lock);
}

socl_properties socl_properties_copy(const void *list)
{
    const cl_properties *items = list;
    if (!items)
        return (socl_properties){0};

    size_t count = 0;
    while (items[count] != 0)
        count += 2;
    size_t bytes = (count + 1) * sizeof *items;
    return (socl_properties){g_memdup2(items, bytes), bytes};
}
