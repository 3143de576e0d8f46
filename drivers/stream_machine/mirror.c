#include "stream_machine/mirror.h"

#include "stream_machine/architecture.h"

#include <stdbool.h>
#include <string.h>

enum {
    LINE = MACHINE_LINE_BYTES,
    /* Moving a gap of up to this many lines costs less than another system call. */
    BRIDGED_LINES = 16,
};

struct machine_mirror {
    uint8_t *host;
    uint8_t *staging;
    bool *known; /* for each line: whether staging and the DRAM agree */
    machine_move_fn *move;
    void *data;
};

typedef struct {
    uint32_t first, end;
} line_run;

machine_mirror *machine_mirror_new(uint8_t *host, uint8_t *staging, uint32_t bytes,
                                   machine_move_fn *move, void *data)
{
    machine_mirror made = {host, staging, g_new0(bool, bytes / LINE), move, data};
    return g_memdup2(&made, sizeof made);
}

void machine_mirror_free(machine_mirror *self)
{
    g_free(self->known);
    g_free(self);
}

static line_run lines_of(uint32_t address, uint32_t bytes)
{
    return (line_run){address / LINE, (address + bytes + LINE - 1) / LINE};
}

static gboolean absorb(line_run *run, line_run next)
{
    if (next.first < run->first || next.first > run->end + BRIDGED_LINES)
        return FALSE;
    run->end = MAX(run->end, next.end);
    return TRUE;
}

static void add_run(GArray *runs, line_run run)
{
    if (runs->len == 0 || !absorb(&g_array_index(runs, line_run, runs->len - 1), run))
        g_array_append_val(runs, run);
}

static int compare_runs(const void *a, const void *b)
{
    return (int)((const line_run *)a)->first - (int)((const line_run *)b)->first;
}

static gboolean move_runs(machine_mirror *self, machine_direction direction, GArray *runs,
                          GError **error)
{
    g_array_sort(runs, compare_runs);
    for (guint i = 0; i < runs->len;) {
        line_run run = g_array_index(runs, line_run, i++);
        while (i < runs->len && absorb(&run, g_array_index(runs, line_run, i)))
            i++;
        if (!self->move(self->data, direction, run.first * LINE, (run.end - run.first) * LINE,
                        error))
            return FALSE;
    }
    return TRUE;
}

static uint32_t row_address(const streamocl_window *window, uint64_t row)
{
    return window->address + (row * window->pitch);
}

static void stage_changes(machine_mirror *self, uint32_t address, uint32_t end, GArray *runs)
{
    for (uint32_t bytes = 0; address < end; address += bytes) {
        bool *known = &self->known[address / LINE];
        bytes = MIN(end - address, LINE - (address % LINE));
        if (*known && memcmp(self->staging + address, self->host + address, bytes) == 0)
            continue;
        memcpy(self->staging + address, self->host + address, bytes);
        *known = true;
        add_run(runs, lines_of(address, bytes));
    }
}

gboolean machine_mirror_send(machine_mirror *self, const streamocl_window *windows, size_t count,
                             GError **error)
{
    if (!self)
        return TRUE;
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(line_run));
    for (const streamocl_window *w = windows; w < windows + count; w++) {
        for (uint64_t row = 0; row < w->rows; row++)
            stage_changes(self, row_address(w, row), row_address(w, row) + w->width, runs);
    }
    return move_runs(self, MACHINE_TO_DRAM, runs, error);
}

static uint64_t written_rows(const streamocl_window *window)
{
    return window->flags & STREAMOCL_WINDOW_WRITE ? window->rows : 0;
}

gboolean machine_mirror_fetch(machine_mirror *self, const streamocl_window *windows, size_t count,
                              GError **error)
{
    if (!self)
        return TRUE;
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(line_run));
    for (const streamocl_window *w = windows; w < windows + count; w++) {
        for (uint64_t row = 0; row < written_rows(w); row++)
            add_run(runs, lines_of(row_address(w, row), w->width));
    }
    if (!move_runs(self, MACHINE_FROM_DRAM, runs, error))
        return FALSE;

    for (const streamocl_window *w = windows; w < windows + count; w++) {
        for (uint64_t row = 0; row < written_rows(w); row++)
            memcpy(self->host + row_address(w, row), self->staging + row_address(w, row), w->width);
    }
    return TRUE;
}

void machine_mirror_forget(machine_mirror *self, uint32_t address, uint32_t bytes)
{
    line_run run = lines_of(address, bytes);
    if (self)
        memset(self->known + run.first, 0, run.end - run.first);
}
