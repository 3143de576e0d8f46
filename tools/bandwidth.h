/* Measures how fast the host's processors move data while all of them do. */
#pragma once

#include <glib.h>

/* For one thread, in bytes a millisecond. What is read and what is written both count. */
typedef struct {
    double memory;
    double cache;
    double fresh;   /* of the first write to pages, which the system must provide */
    double running; /* the part of the time for which the threads had a processor */
} bandwidths;

/* The threads share `memory_bytes`, and each has `cache_bytes`. Fails if memory is lacking. */
gboolean measure_bandwidths(guint threads, size_t memory_bytes, size_t cache_bytes,
                            bandwidths *measured);
