/* The disk cache: bounded in size, safe between threads and processes. Any failure is a miss.
 * An executable with embedded kernels has their entries instead, and stores nothing. */
#pragma once

#include "util/export.h"

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

/* With the user's id, it names the folder in `cache_dir` that holds sources for debuggers. */
#define SOCL_SOURCES_PREFIX "sources-"

/* Starts a key for a `kind` of entry. The caller adds everything that the entry depends on,
 * besides the build of the compiler, and frees it. */
SOCL_EXPORT GChecksum *socl_cache_key_new(const char *kind);

/* Adds one field, with its length, so that neighbouring fields cannot run together. */
SOCL_EXPORT void socl_cache_key_add(GChecksum *key, const void *data, size_t size);

/* The key in hexadecimal, and the name of its file, which differs between builds. For g_free. */
SOCL_EXPORT char *socl_cache_key_text(const GChecksum *key);
SOCL_EXPORT char *socl_cache_file_name(const GChecksum *key);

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
