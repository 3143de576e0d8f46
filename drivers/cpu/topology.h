/* What the host offers this process: processors, caches and memory. This is the runtime's only
 * source of topology. */
#pragma once

#include <sched.h>
#include <stdint.h>
#include <streamocl/driver.h>

typedef struct {
    char model[96];
    char vendor[32];
    uint32_t vendor_id;  /* PCI; 0 if unknown */
    uint32_t clock_mhz;  /* 0 if unknown */
    uint32_t processors; /* those that the process may use, less what its CPU quota rules out */
    uint32_t cache_line_bytes;
    uint64_t private_cache_bytes; /* one processor's share of the second level */
    uint64_t last_cache_bytes;    /* one instance of the last level */
    uint32_t last_cache_sharers;  /* usable processors behind that instance */
    uint64_t memory_bytes;
} cpu_topology;

/* Reads proc/ and sys/ under `root`, which is "/" for the running system. `allowed` is the affinity
 * mask, of `allowed_bytes`. Whatever cannot be read gets a plausible default. */
cpu_topology cpu_topology_probe(const char *root, const cpu_set_t *allowed, size_t allowed_bytes);

/* Places so many clusters, by node, cache domain and core. They get processors of their own if
 * there is one cluster for each allowed processor, or for each core. Any other number suggests that
 * the machine is shared, and the system then knows best. For g_free(). */
streamocl_cluster_info *cpu_topology_place(const char *root, const cpu_set_t *allowed,
                                           size_t allowed_bytes, uint32_t clusters);
