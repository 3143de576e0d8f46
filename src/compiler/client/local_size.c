/* The local size of a launch that states none. */
#include "compiler/backend.h"

enum {
    PREFERRED_GROUP_SIZE = 256,
    FULL_VECTOR = 16, /* work-items: a multiple of every target's width */
};

static uint64_t largest_divisor(uint64_t extent, uint64_t limit, uint64_t step)
{
    for (uint64_t size = MIN(extent, limit) / step * step; size > 0; size -= step)
        if (extent % size == 0)
            return size;
    return 0;
}

/* A prime extent gets groups of one. That costs nothing unless the kernel asks about its group:
 * otherwise tiles and vectors take no notice of where groups end. */
void socl_choose_local_size(const socl_kernel_ir *ir, const streamocl_device_info *device,
                            streamocl_range *range)
{
    const uint64_t *required = socl_kernel_ir_info(ir)->required_local_size;
    uint64_t room = CLAMP(device->max_group_size, 1, PREFERRED_GROUP_SIZE);
    for (int d = 0; d < 3; d++) {
        const uint64_t extent = range->global_size[d];
        uint64_t size = required[d];
        if (size == 0)
            size = largest_divisor(extent, room, FULL_VECTOR);
        if (size == 0)
            size = MAX(largest_divisor(extent, room, 1), 1);
        range->local_size[d] = size;
        range->group_count[d] = ((extent - 1) / size) + 1;
        room = MAX(room / size, 1);
    }
}
