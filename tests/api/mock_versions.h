/* Lets the mock that has a release's header open today's cpu driver. No file can see both. */
#pragma once

#include <stdint.h>

/* clang-format off */
#define MOCK_DEVICE_MEMBERS(X) \
    X(const char *, description) X(const char *, vendor) X(uint32_t, clusters) \
    X(uint32_t, max_group_size) X(uint32_t, cache_line_bytes) X(uint64_t, memory_bytes) \
    X(uint64_t, local_memory_bytes) X(uint64_t, cluster_cache_bytes) X(uint64_t, shared_cache_bytes)
#define MOCK_TARGET_MEMBERS(X) \
    X(const char *, triple) X(const char *, cpu) X(const char *, features) \
    X(uint32_t, pointer_bits) X(uint32_t, vector_bits) X(uint32_t, capabilities)
/* clang-format on */

#define MOCK_DECLARE(type, name) type name;
typedef struct {
    MOCK_DEVICE_MEMBERS(MOCK_DECLARE)
    MOCK_TARGET_MEMBERS(MOCK_DECLARE)
} mock_description;

/* The driver's `open`, with a description in the place of its information. */
int mock_open_version_2(const void *driver, const void *host, void *device,
                        mock_description *description, void *error);
