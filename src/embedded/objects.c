/* Reads the objects that the executable was linked with. */
#include "text/embedded.h"
#include "util/error.h"

#include <stdlib.h>
#include <string.h>

/* The linker defines these two. */
extern const socl_embedded_object *const first_object[] __asm__("__start_streamocl_embedded");
extern const socl_embedded_object *const objects_end[] __asm__("__stop_streamocl_embedded");

static gboolean check_object(const socl_embedded_object *object, GError **error)
{
    if (object->format != SOCL_EMBEDDED_FORMAT)
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY,
                    "the embedded kernels have format %" G_GUINT64_FORMAT
                    ", and the library reads format %d",
                    object->format, SOCL_EMBEDDED_FORMAT);
    else if (!g_str_equal(object->source_id, socl_source_id))
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY,
                    "the embedded kernels are from build %s of StreamOCL, and the library from "
                    "build %s",
                    object->source_id, socl_source_id);
    else
        return TRUE;
    return FALSE;
}

/* A search takes the first object's item, and so would pass over this one. */
static gboolean is_contradicted(const socl_embedded_item *item)
{
    if (g_str_has_prefix(item->name, SOCL_ITEM_ENTRY) ||
        g_str_has_prefix(item->name, SOCL_ITEM_SYMBOL))
        return FALSE;
    const socl_embedded_item *first = socl_embedded_search(item->name, "");
    return first->size != item->size || memcmp(first->data, item->data, item->size) != 0;
}

static gboolean check_agreement(const socl_embedded_object *object, GError **error)
{
    for (const socl_embedded_item *item = object->items; item < object->items + object->count;
         item++)
        if (is_contradicted(item)) {
            g_set_error_literal(
                error, SOCL_ERROR, SOCL_ERROR_BINARY,
                g_str_has_prefix(item->name, SOCL_ITEM_HEADERS)
                    ? "two objects have a program of the same text and options, with other headers"
                    : "the objects are for different devices, machines or processors");
            return FALSE;
        }
    return TRUE;
}

gboolean socl_embedded_check(GError **error)
{
    for (const socl_embedded_object *const *object = first_object; object < objects_end; object++)
        if (!check_object(*object, error) || !check_agreement(*object, error)) {
            g_prefix_error(error, "run `streamocl compile --embed` again, and link again: ");
            return FALSE;
        }
    return TRUE;
}

static int compare_name(const void *name, const void *item)
{
    return strcmp(name, ((const socl_embedded_item *)item)->name);
}

const socl_embedded_item *socl_embedded_search(const char *kind, const char *name)
{
    g_autofree char *whole = g_strconcat(kind, name, NULL);
    const socl_embedded_item *item = NULL;
    for (const socl_embedded_object *const *object = first_object; object < objects_end && !item;
         object++)
        if (check_object(*object, NULL))
            item = bsearch(whole, (*object)->items, (*object)->count, sizeof *item, compare_name);
    return item;
}
