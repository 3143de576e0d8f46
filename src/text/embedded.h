/* What an executable with embedded kernels has in place of files and a compiler
 * (docs/embedding.md).
 *
 * Only libstreamocl-embedded defines the functions and the list below. Elsewhere their addresses
 * are NULL, so the same objects go into both libraries. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

/* The kinds of item. A name is one of these, and then what the comment says. Except for entries and
 * symbols, items of one name must be equal in all objects of an executable. */
#define SOCL_ITEM_ENTRY "entry/"     /* a key of the disk cache, in hexadecimal */
#define SOCL_ITEM_FILE "file/"       /* a path that a setting has */
#define SOCL_ITEM_HEADERS "headers/" /* the name of a program's entry; digests of its headers */
#define SOCL_ITEM_SETTING "setting/" /* a key, or "driver.key"; the item is its default */
#define SOCL_ITEM_SYMBOL "symbol/"   /* a function that kernels call; `data` is its address */
#define SOCL_ITEM_TARGET "target/"   /* nothing; the item describes what all code is for */

typedef struct {
    const char *name;
    const void *data; /* a zero byte follows it */
    uint64_t size;
} socl_embedded_item;

/* Each object from `streamocl compile --embed` puts a pointer to one of these into the section
 * streamocl_embedded. Raise the format with any change to that, or to the two structures. Only the
 * first member is the same in all formats. */
enum { SOCL_EMBEDDED_FORMAT = 1 };
typedef struct {
    uint64_t format;
    const char *source_id; /* of the build that wrote it, which alone can read its entries */
    uint64_t count;
    const socl_embedded_item *items; /* sorted by name */
} socl_embedded_object;

/* A digest of the sources that decide what entries mean. Unlike a build ID, it is the same for all
 * processors. */
G_GNUC_INTERNAL extern const char socl_source_id[];

#define SOCL_IF_EMBEDDED __attribute__((weak, visibility("hidden")))

/* The item of the first object that has it, or NULL. */
SOCL_IF_EMBEDDED const socl_embedded_item *socl_embedded_search(const char *kind, const char *name);
/* Fails if an object is not for this library, or contradicts another. No search finds the items of
 * an object of the first sort. */
SOCL_IF_EMBEDDED gboolean socl_embedded_check(GError **error);
/* Ends with NULL. */
SOCL_IF_EMBEDDED extern const struct streamocl_driver *const socl_embedded_drivers[];

static inline gboolean socl_is_embedded(void)
{
    return socl_embedded_search != NULL;
}

static inline const socl_embedded_item *socl_embedded_find(const char *kind, const char *name)
{
    return socl_is_embedded() ? socl_embedded_search(kind, name) : NULL;
}

G_END_DECLS
