/* YAML as a tree, in bounded time and memory. A no-break space is kept inside a value, and counts
 * as a space anywhere else. Tags are ignored. */
#pragma once

#include <glib.h>

/* What a kind of file may hold. An alias counts as all that it stands for, so a walk of the tree is
 * bounded too. */
typedef struct {
    const char *what; /* completes "cannot read" in an error */
    size_t bytes;     /* a multiple of a KiB */
    size_t depth;     /* of lists and mappings */
    size_t aliases;
    size_t leaves; /* scalars, and empty lists and mappings */
} socl_yaml_limits;

typedef enum { SOCL_YAML_SCALAR, SOCL_YAML_LIST, SOCL_YAML_MAPPING } socl_yaml_kind;

/* A node. An alias is the very node that it names; no node contains itself. */
typedef struct socl_yaml {
    socl_yaml_kind kind;
    const char *path;
    size_t line; /* from 1 */

    char *text;        /* empty for anything but a scalar */
    size_t length;     /* more than strlen(text) if the escape \0 was used */
    gboolean is_plain; /* a scalar that is neither quoted nor a block */

    size_t count;              /* of a list's items or a mapping's pairs */
    struct socl_yaml **keys;   /* of a mapping, in the file's order, with any repeats */
    struct socl_yaml **values; /* of either */

    size_t depth, leaves; /* as the limits count them */
} socl_yaml;

/* The list of a file's documents, which borrows `path`. An error names the file, and the line if
 * there is one. */
socl_yaml *socl_yaml_read(const char *path, const socl_yaml_limits *limits, GError **error);
/* The same for clean text (see text/file.h) of any size. `path` is only for errors. */
socl_yaml *socl_yaml_parse(const char *path, const char *text, const socl_yaml_limits *limits,
                           GError **error);

void socl_yaml_unref(socl_yaml *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_yaml, socl_yaml_unref)

/* The first document after the first that is not empty, or NULL. */
const socl_yaml *socl_yaml_extra_document(const socl_yaml *documents);

/* Sets `error` to "FILE:LINE: " and the message, and returns FALSE. */
gboolean socl_yaml_reject(const socl_yaml *node, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
