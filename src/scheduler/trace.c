#include "scheduler/trace.h"

#include "text/json.h"
#include "util/error.h"

#include <errno.h>
#include <stdio.h>

enum { MAX_EVENTS = 1 << 20, FIRST_CLUSTER_TID = 3 };

/* Threads claim places with one counter, so tracing does not make them wait for each other. Only
 * the pages that are used take memory. */
static struct {
    socl_trace_event *events;
    _Atomic uint64_t count; /* with those that were dropped */
} timeline;

void socl_trace_start(void)
{
    if (timeline.events == NULL)
        timeline.events = g_try_new0(socl_trace_event, MAX_EVENTS);
}

static uint64_t kept(uint64_t count)
{
    return timeline.events != NULL ? MIN(count, MAX_EVENTS) : 0;
}

void socl_trace_add(const socl_trace_event *event)
{
    uint64_t index = timeline.count++;
    if (kept(index + 1) <= index)
        return;
    socl_trace_event unfinished = *event;
    unfinished.category = NULL;
    timeline.events[index] = unfinished;
    g_atomic_pointer_set(&timeline.events[index].category, event->category);
}

/* NULL if a thread that could not be stopped is still writing it. */
static const socl_trace_event *event_at(uint64_t index)
{
    socl_trace_event *event = &timeline.events[index];
    return g_atomic_pointer_get(&event->category) != NULL ? event : NULL;
}

/* Each event has a line of its own. `phase` is "X" for a span of time, and "M" for metadata. */
static void begin_event(socl_json *json, const char *phase)
{
    socl_json_begin_line(json, NULL, '{');
    socl_json_text(json, "ph", phase);
}

static void print_label(socl_json *json, const char *kind, guint pid, int tid, const char *label)
{
    begin_event(json, "M");
    socl_json_text(json, "name", kind);
    socl_json_count(json, "pid", pid);
    socl_json_count(json, "tid", tid);
    socl_json_begin(json, "args", '{');
    socl_json_text(json, "name", label);
    socl_json_end(json, '}');
    socl_json_end(json, '}');
}

typedef struct {
    GPtrArray *devices;
    GHashTable *tracks; /* that have been labelled */
} labels;

/* Returns the event's process id, and labels its device and track when they first appear. */
static guint label(socl_json *json, const labels *known, const socl_trace_event *event, int tid)
{
    guint index = 0;
    if (!g_ptr_array_find(known->devices, event->device, &index)) {
        index = known->devices->len;
        g_ptr_array_add(known->devices, (void *)event->device);
        print_label(json, "process_name", index + 1, 0, event->device);
    }
    if (g_hash_table_add(known->tracks, GUINT_TO_POINTER((index << 24) + (guint)tid))) {
        g_autofree char *cluster = g_strdup_printf("cluster %d", event->track);
        print_label(json, "thread_name", index + 1, tid,
                    event->track == SOCL_TRACK_PLANNING ? "planning"
                    : event->track == SOCL_TRACK_HOST   ? "host"
                                                        : cluster);
    }
    return index + 1;
}

static void print_event(socl_json *json, const labels *known, const socl_trace_event *event,
                        uint64_t origin_ns)
{
    static const char *const axes[] = {"x", "y", "z"};
    int tid = event->track + FIRST_CLUSTER_TID;
    guint pid = label(json, known, event, tid);
    begin_event(json, "X");
    socl_json_text(json, "cat", event->category);
    socl_json_count(json, "pid", pid);
    socl_json_count(json, "tid", tid);
    socl_json_text(json, "name", event->name);
    socl_json_us(json, "ts", event->start_ns - origin_ns);
    socl_json_us(json, "dur", event->end_ns - event->start_ns);
    socl_json_begin(json, "args", '{');
    socl_json_count(json, "command", event->command);
    for (int d = 0; d < 3 && event->tile.end[0] != 0; d++) {
        socl_json_begin(json, axes[d], '[');
        socl_json_count(json, NULL, event->tile.begin[d]);
        socl_json_count(json, NULL, event->tile.end[d]);
        socl_json_end(json, ']');
    }
    socl_json_end(json, '}');
    socl_json_end(json, '}');
}

static void print_dropped(socl_json *json)
{
    begin_event(json, "M");
    socl_json_text(json, "name", "dropped_events");
    socl_json_count(json, "pid", 1);
    socl_json_begin(json, "args", '{');
    socl_json_count(json, "count", timeline.count - kept(timeline.count));
    socl_json_end(json, '}');
    socl_json_end(json, '}');
}

static void print_timeline(FILE *file)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    g_autoptr(GHashTable) tracks = g_hash_table_new(NULL, NULL);
    uint64_t count = kept(timeline.count);
    uint64_t origin_ns = UINT64_MAX;
    for (guint e = 0; e < count; e++)
        if (event_at(e) != NULL)
            origin_ns = MIN(origin_ns, event_at(e)->start_ns);

    g_autoptr(GString) text = g_string_new(NULL);
    socl_json json = {.text = text};
    socl_json_begin(&json, NULL, '{');
    socl_json_text(&json, "displayTimeUnit", "ns");
    socl_json_begin(&json, "traceEvents", '[');
    for (guint e = 0; e < count; e++) {
        if (event_at(e) != NULL)
            print_event(&json, &(labels){devices, tracks}, event_at(e), origin_ns);
        fputs(text->str, file);
        g_string_truncate(text, 0);
    }
    print_dropped(&json);
    socl_json_end(&json, ']');
    socl_json_end(&json, '}');
    fputs(text->str, file);
}

gboolean socl_trace_write(const char *path, GError **error)
{
    FILE *file = fopen(path, "we");
    if (file != NULL) {
        print_timeline(file);
        gboolean failed = ferror(file);
        if (fclose(file) == 0 && !failed)
            return TRUE;
    }
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS, "cannot write the trace to %s: %s", path,
                g_strerror(errno));
    return FALSE;
}
