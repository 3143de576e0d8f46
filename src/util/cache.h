/* The disk cache: bounded in size, safe between threads and processes. Any failure is a miss. */
#pragma once

#include "util/export.h"

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

/* With the user's id, it names the folder in `cache_dir` that holds sources for debuggers. */
#define SOCL_SOURCES_PREFIX "sources-"

/* Starts a key that already covers this build of the compiler and the `kind` of entry. The
 * caller adds everything else that the entry depends on, and frees it. */
SOCL_EXPORT GChecksum *socl_cache_key_new(const char *kind);

/* Adds one field, with its length, so that neighbouring fields cannot run together. */
SOCL_EXPORT void socl_cache_key_add(GChecksum *key, const void *data, size_t size);

/* The intact entry stored under `key`, which the caller releases, or NULL. */
SOCL_EXPORT GBytes *socl_cache_load(const GChecksum *key);

SOCL_EXPORT void socl_cache_store(const GChecksum *key, GBytes *entry);

typedef struct {
    uint64_t entries;
    uint64_t bytes;
} socl_cache_usage;

/* These two also see the entries of a cache that has been turned off. */
SOCL_EXPORT socl_cache_usage socl_cache_measure(void);
/* Removes every entry that it can. */
SOCL_EXPORT void socl_cache_clear(void);

G_END_DECLS
