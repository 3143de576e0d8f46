/* Runs one tile of a read, write, copy or fill. A tile's items are bytes. */
#include "scheduler/interpreter.h"

#include <string.h>

static void fill(char *target, size_t size, const char *pattern, size_t pattern_size)
{
    if (memcmp(pattern, pattern + 1, pattern_size - 1) == 0) {
        memset(target, pattern[0], size);
        return;
    }
    /* Double what is there, until the source would no longer be in the nearest cache. */
    enum { MAX_SOURCE = 8192 };
    memcpy(target, pattern, pattern_size);
    size_t source = pattern_size;
    for (size_t filled = pattern_size; filled < size;) {
        size_t step = MIN(source, size - filled);
        memcpy(target + filled, target, step);
        filled += step;
        if (filled <= MAX_SOURCE)
            source = filled;
    }
}

void socl_run_transfer(const socl_transfer_work *work, const streamocl_box *tile)
{
    size_t x = tile->begin[0];
    size_t width = tile->end[0] - x;
    for (size_t z = tile->begin[2]; z < tile->end[2]; z++) {
        for (size_t y = tile->begin[1]; y < tile->end[1]; y++) {
            char *target = (char *)work->target + x + (y * work->target_pitch[0]) +
                           (z * work->target_pitch[1]);
            if (work->pattern_size != 0) {
                fill(target, width, work->source, work->pattern_size);
                continue;
            }
            const char *source = (const char *)work->source + x + (y * work->source_pitch[0]) +
                                 (z * work->source_pitch[1]);
            if (target != source) /* a buffer may be read into the host memory that it uses */
                memmove(target, source, width);
        }
    }
}
