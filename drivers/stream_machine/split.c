#include "stream_machine/split.h"

#include <glib.h>

static uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* Among equals, it cuts the outer dimensions, which keeps rows long. */
static void choose_grid(const uint64_t extent[3], uint32_t cores, uint32_t grid[3])
{
    uint64_t best = UINT64_MAX;
    for (uint32_t z = MIN(cores, extent[2]); z >= 1; z--) {
        for (uint32_t y = MIN(cores / z, extent[1]); y >= 1; y--) {
            uint32_t x = MIN(cores / z / y, extent[0]);
            uint64_t largest =
                divide_up(extent[0], x) * divide_up(extent[1], y) * divide_up(extent[2], z);
            if (largest < best) {
                best = largest;
                grid[0] = x;
                grid[1] = y;
                grid[2] = z;
            }
        }
    }
}

uint32_t machine_split(const streamocl_box *tile, const uint64_t granule[3], uint32_t cores,
                       streamocl_box *boxes)
{
    uint64_t extent[3];
    uint32_t grid[3] = {1, 1, 1};
    for (int i = 0; i < 3; i++)
        extent[i] = divide_up(tile->end[i] - tile->begin[i], granule[i]);
    choose_grid(extent, cores, grid);

    uint32_t count = grid[0] * grid[1] * grid[2];
    for (uint32_t n = 0; n < count; n++) {
        for (uint32_t i = 0, rest = n; i < 3; rest /= grid[i++]) {
            uint64_t cell = rest % grid[i];
            uint64_t end = tile->begin[i] + (extent[i] * (cell + 1) / grid[i] * granule[i]);
            boxes[n].begin[i] = tile->begin[i] + (extent[i] * cell / grid[i] * granule[i]);
            boxes[n].end[i] = MIN(end, tile->end[i]);
        }
    }
    return count;
}
