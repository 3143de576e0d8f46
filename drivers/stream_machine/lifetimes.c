#include "stream_machine/lifetimes.h"

#include "stream_machine/window.h"

enum { LINE = MACHINE_LINE_BYTES };

typedef struct {
    streamocl_window bytes;
    uint32_t last_reader; /* through a window that is too large to follow line by line */
} discarded_range;

struct machine_lifetimes {
    GArray *ranges;
    GHashTable *last_readers; /* by line */
};

static void note_lines(machine_lifetimes *self, const streamocl_window *window, uint32_t job)
{
    for (uint64_t row = 0; row < window->rows; row++) {
        uint64_t begin = window->address + (row * window->pitch);
        for (uint64_t line = begin / LINE; line <= (begin + window->width - 1) / LINE; line++)
            g_hash_table_insert(self->last_readers, GUINT_TO_POINTER(line), GUINT_TO_POINTER(job));
    }
}

static void note_read(machine_lifetimes *self, const machine_shape *shape,
                      const streamocl_window *window, uint32_t job)
{
    gboolean is_large = window->rows * (window->width + LINE) > shape->srf_bytes;
    gboolean is_discarded = FALSE;
    for (guint i = 0; i < self->ranges->len; i++) {
        discarded_range *range = &g_array_index(self->ranges, discarded_range, i);
        if (!machine_windows_overlap(&range->bytes, window))
            continue;
        is_discarded = TRUE;
        range->last_reader = is_large ? job : range->last_reader;
    }
    if (is_discarded && !is_large)
        note_lines(self, window, job);
}

machine_lifetimes *machine_lifetimes_new(const machine_shape *shape, const machine_job *jobs,
                                         uint32_t count, const GArray *discarded)
{
    machine_lifetimes *self = g_new(machine_lifetimes, 1);
    self->ranges = g_array_new(FALSE, FALSE, sizeof(discarded_range));
    self->last_readers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < discarded->len; i++)
        g_array_append_val(self->ranges,
                           ((discarded_range){g_array_index(discarded, streamocl_window, i), 0}));

    for (uint32_t n = 0; n < count; n++) {
        for (guint i = 0; i < jobs[n].windows->len; i++) {
            const streamocl_window *window = &g_array_index(jobs[n].windows, streamocl_window, i);
            if (window->flags & STREAMOCL_WINDOW_READ)
                note_read(self, shape, window, n + 1);
        }
    }
    return self;
}

void machine_lifetimes_free(machine_lifetimes *self)
{
    g_array_unref(self->ranges);
    g_hash_table_unref(self->last_readers);
    g_free(self);
}

uint32_t machine_last_reader(const machine_lifetimes *self, uint32_t line)
{
    uint64_t address = (uint64_t)line * LINE;
    for (guint i = 0; i < self->ranges->len; i++) {
        const discarded_range *range = &g_array_index(self->ranges, discarded_range, i);
        if (address >= range->bytes.address &&
            address + LINE <= machine_window_end(&range->bytes)) {
            void *reader = g_hash_table_lookup(self->last_readers, GUINT_TO_POINTER(line));
            return MAX(range->last_reader, GPOINTER_TO_UINT(reader));
        }
    }
    return UINT32_MAX;
}
