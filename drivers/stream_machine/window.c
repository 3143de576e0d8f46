#include "stream_machine/window.h"

/* The first row that ends after `address`. It may be one that the window does not have. */
static uint64_t first_row_after(const streamocl_window *window, uint64_t address)
{
    uint64_t first_end = window->address + window->width;
    if (address < first_end)
        return 0;
    return window->rows > 1 ? ((address - first_end) / window->pitch) + 1 : 1;
}

gboolean machine_windows_overlap(const streamocl_window *a, const streamocl_window *b)
{
    if (a->address >= machine_window_end(b) || b->address >= machine_window_end(a))
        return FALSE;

    /* Each window in turn skips the rows that end before the other's current one begins. */
    uint64_t begin = a->address;
    for (;;) {
        uint64_t row = first_row_after(b, begin);
        if (row >= b->rows)
            return FALSE;
        uint64_t other = b->address + (row * b->pitch);
        if (other < begin + a->width)
            return TRUE;

        const streamocl_window *previous = a;
        a = b;
        b = previous;
        begin = other;
    }
}
