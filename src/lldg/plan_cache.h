/* The plans of recent batches, so that a program which repeats its commands is planned once. The
 * least recently used plan goes when the cache is full. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Appends 64-bit words to a GString. */
#define SOCL_ADD_TO_KEY(key, ...)                                                                  \
    g_string_append_len(key, (const char *)(const uint64_t[]){__VA_ARGS__},                        \
                        sizeof((const uint64_t[]){__VA_ARGS__}))
#define SOCL_THREE(values) (values)[0], (values)[1], (values)[2]

typedef struct socl_plan_cache socl_plan_cache;

/* A plan is a box from g_atomic_rc_box_alloc(), and `unref` drops a reference to one. */
socl_plan_cache *socl_plan_cache_new(size_t capacity_bytes, GDestroyNotify unref);

/* A new reference, or NULL. A key is a whole number of 64-bit words. */
void *socl_plan_cache_find(socl_plan_cache *cache, GBytes *key);

/* Replaces any plan with this key, and takes references of its own. `bytes` is about what the plan
 * occupies. */
void socl_plan_cache_add(socl_plan_cache *cache, GBytes *key, void *plan, size_t bytes);
