/* A growing array that keeps its first few items inside itself. A command has several, and as
 * GArrays their scattered blocks would take a third of all planning time.
 *
 * It must not move once it is initialised. Arguments may be evaluated more than once. */
#pragma once

#include <glib.h>
#include <string.h>

#define SOCL_SMALL_ARRAY(type, inline_count)                                                       \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        guint len;                                                                                 \
        guint capacity;                                                                            \
        type first[inline_count];                                                                  \
    }

#define socl_array_init(array)                                                                     \
    ((array)->at = (array)->first, (array)->len = 0,                                               \
     (array)->capacity = G_N_ELEMENTS((array)->first))

#define socl_array_clear(array) ((array)->at != (array)->first ? g_free((array)->at) : (void)0)

/* New items are not initialised. */
#define socl_array_resize(array, count)                                                            \
    ((count) > (array)->capacity ? (void)((array)->at = socl_array_regrow(                         \
                                              (array)->at, (array)->first, sizeof *(array)->at,    \
                                              &(array)->capacity, (count)))                        \
                                 : (void)0,                                                        \
     (array)->len = (count))

#define socl_array_append(array, item)                                                             \
    (socl_array_resize((array), (array)->len + 1), (array)->at[(array)->len - 1] = (item))

/* Moves the last item into the gap. */
#define socl_array_drop(array, index) ((array)->at[index] = (array)->at[--(array)->len])

static inline void *socl_array_regrow(void *items, const void *first, size_t item_size,
                                      guint *capacity, guint count)
{
    void *grown = g_malloc_n(2 * (gsize)count, item_size);
    memcpy(grown, items, *capacity * item_size);
    if (items != first)
        g_free(items);
    *capacity = 2 * count;
    return grown;
}
