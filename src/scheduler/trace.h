/* The process's timeline, in the JSON format that Perfetto opens. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <streamocl/kernel.h>

/* A device has a track for each cluster, and these. */
enum { SOCL_TRACK_PLANNING = -1, SOCL_TRACK_HOST = -2 };

typedef struct {
    const char *device; /* these two are static or interned */
    const char *name;
    const char *category; /* static */
    int track;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t command;   /* its ticket */
    streamocl_box tile; /* may be empty */
} socl_trace_event;

/* Call this before the others, while no other thread traces. */
void socl_trace_start(void);

void socl_trace_add(const socl_trace_event *event);
gboolean socl_trace_write(const char *path, GError **error);
