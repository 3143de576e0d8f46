/* Cuts a box of items into slices, and turns slices back into boxes. */
#include "lldg/lldg.h"

/* Keeps the number of slices far from overflow, whatever the range. */
#define MAX_SLICES (UINT64_C(1) << 30)

static uint64_t granules_in(uint64_t size, uint64_t granule)
{
    return granule == 1 ? size : ((size - 1) / granule) + 1;
}

/* Thickens the granule along `d` until there are at most `most`. */
static void limit_grid(socl_sweep *sweep, uint32_t d, uint64_t most)
{
    uint64_t grid = granules_in(sweep->size[d], sweep->granule[d]);
    if (grid > most) {
        sweep->granule[d] *= granules_in(grid, most);
        grid = granules_in(sweep->size[d], sweep->granule[d]);
    }
    sweep->grid[d] = (int64_t)grid;
}

void socl_sweep_init(socl_sweep *sweep, const uint64_t size[3], const uint64_t granule[3],
                     int64_t wanted)
{
    for (uint32_t d = 0; d < 3; d++) {
        sweep->size[d] = size[d];
        sweep->granule[d] = granule[d];
        sweep->dimensions[d] = (uint8_t)d;
        limit_grid(sweep, d, MAX_SLICES);
    }
    sweep->axis = 2;
    sweep->count = sweep->grid[2];
    while (sweep->axis > 0 && sweep->count < wanted) {
        sweep->axis--;
        if ((uint64_t)(sweep->count * sweep->grid[sweep->axis]) > MAX_SLICES)
            limit_grid(sweep, sweep->axis, MAX_SLICES / (uint64_t)sweep->count);
        sweep->count *= sweep->grid[sweep->axis];
    }
}

static void set_extent(const socl_sweep *sweep, uint32_t d, int64_t begin, int64_t end,
                       streamocl_box *box)
{
    box->begin[d] = (uint64_t)begin * sweep->granule[d];
    box->end[d] = socl_sweep_items(sweep, d, end);
}

int64_t socl_sweep_box(const socl_sweep *sweep, socl_interval slices, streamocl_box *box)
{
    *box = (streamocl_box){.end = {sweep->size[0], sweep->size[1], sweep->size[2]}};
    uint32_t d = sweep->axis;
    int64_t position = slices.begin;
    int64_t length = socl_length(slices);
    if (sweep->count == sweep->grid[d]) {
        set_extent(sweep, d, slices.begin, slices.end, box);
        return length;
    }

    /* Move outwards while the slices cover whole lines of this dimension. */
    int64_t unit = 1;
    for (; d < 2 && position % sweep->grid[d] == 0 && length >= sweep->grid[d]; d++) {
        position /= sweep->grid[d];
        length /= sweep->grid[d];
        unit *= sweep->grid[d];
    }
    int64_t first = position % sweep->grid[d];
    length = MIN(length, sweep->grid[d] - first);
    set_extent(sweep, d, first, first + length, box);
    for (; d < 2; d++) {
        position /= sweep->grid[d];
        first = position % sweep->grid[d + 1];
        set_extent(sweep, d + 1, first, first + 1, box);
    }
    return length * unit;
}
