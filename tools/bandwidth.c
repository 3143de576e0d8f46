#include "bandwidth.h"

#include "util/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PASSES = 5, LEAST_PASS_BYTES = 8 << 20 };

typedef guint64 words __attribute__((vector_size(64)));

typedef struct {
    GThread *thread;
    char *area;
    size_t memory_bytes;
    size_t cache_bytes;
    bandwidths measured;
} probe;

/* With ordinary stores, as most kernels have. memcpy() would bypass the caches. */
static void *transform(void *to, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(words); i++)
        ((words *)to)[i] = ((const words *)from)[i] + 1;
    return to;
}

static double rate_since(uint64_t start_ns, size_t bytes)
{
    return (double)bytes * 1e6 / (double)MAX(socl_now_ns() - start_ns, 1);
}

static int ascending(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Moves one half of the area to the other. The median pass is neither one that was interrupted,
 * nor one that had the memory to itself. */
static double time_passes(void *(*volatile move)(void *, const void *, size_t), char *area,
                          size_t bytes)
{
    size_t half = bytes / 2 / sizeof(words) * sizeof(words);
    double rates[PASSES];
    for (int pass = 0; pass < PASSES; pass++) {
        uint64_t start = socl_now_ns();
        size_t moved = 0;
        for (; moved < LEAST_PASS_BYTES; moved += 2 * half)
            move(area + half, area, half);
        rates[pass] = rate_since(start, moved);
    }
    qsort(rates, PASSES, sizeof *rates, ascending);
    return rates[PASSES / 2];
}

static void *run_probe(void *data)
{
    probe *self = data;
    uint64_t start = socl_now_ns();
    memset(self->area, 1, self->memory_bytes);
    self->measured.fresh = rate_since(start, self->memory_bytes);
    self->measured.memory = time_passes(transform, self->area, self->memory_bytes);
    self->measured.cache = time_passes(memcpy, self->area, self->cache_bytes);
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    self->measured.running =
        (((double)used.tv_sec * 1e9) + (double)used.tv_nsec) / (double)(socl_now_ns() - start);
    return NULL;
}

gboolean measure_bandwidths(guint threads, size_t memory_bytes, size_t cache_bytes,
                            bandwidths *measured)
{
    size_t share = MAX(memory_bytes / threads, cache_bytes) / sizeof(words) * sizeof(words);
    char *area =
        mmap(NULL, share * threads, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return FALSE;
    madvise(area, share * threads, MADV_HUGEPAGE); /* as the cpu driver does */

    g_autofree probe *probes = g_new(probe, threads);
    guint started = 0;
    for (probe *next = probes; started < threads; next++, started++) {
        *next = (probe){.area = area + (started * share),
                        .memory_bytes = share,
                        .cache_bytes = MIN(cache_bytes, share)};
        next->thread = g_thread_try_new("bandwidth", run_probe, next, NULL);
        if (!next->thread)
            break;
    }
    *measured = (bandwidths){0};
    for (guint t = 0; t < started; t++) {
        g_thread_join(probes[t].thread);
        measured->memory += probes[t].measured.memory / threads;
        measured->cache += probes[t].measured.cache / threads;
        measured->running += probes[t].measured.running / threads;
        measured->fresh += probes[t].measured.fresh / threads;
    }
    munmap(area, share * threads);
    return started == threads;
}
