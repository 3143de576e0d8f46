#include "scheduler/patterns.h"

#include <string.h>

static int global_id[3];
static int local_size;
static int global_size;

/* As much of OpenCL C as the kernels use. */
typedef cl_uint uint2 __attribute__((vector_size(8), aligned(4), may_alias));
typedef cl_uint uint4 __attribute__((vector_size(16), aligned(4), may_alias));
#define kernel static
#define global
#define local
#define const /* so that kernels which write to b have the same type as the others */
#define uchar cl_uchar
#define uint cl_uint
#define get_global_id(d) global_id[d]
#define get_local_id(d) (global_id[d] % local_size)
#define get_local_size(d) local_size
#define get_global_size(d) global_size
#define get_group_id(d) (global_id[d] / local_size)
#define get_num_groups(d) (global_size / local_size)
#define barrier(flags)
#define min MIN
#define clamp CLAMP
#define atomic_add(address, value) (*(address) += (value))
#define atomic_xor(address, value) (*(address) ^= (value))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "scheduler/commands.cl"
#pragma GCC diagnostic pop
#undef global
#undef local
#undef const

#define ENTRY(name, shape, traits) {#name, name, shape, traits}
const pattern patterns[] = {
    ENTRY(combine, SHAPE_LINE, IN_PLACE | READS_B),
    ENTRY(accumulate, SHAPE_LINE, IN_PLACE | READS_OUT),
    ENTRY(overwrite, SHAPE_LINE, IN_PLACE),
    ENTRY(maybe_write, SHAPE_LINE, IN_PLACE),
    ENTRY(every_third, SHAPE_LINE, 0),
    ENTRY(read_reversed, SHAPE_LINE, 0),
    ENTRY(write_reversed, SHAPE_LINE, 0),
    ENTRY(wrap, SHAPE_LINE, 0),
    ENTRY(halve, SHAPE_LINE, 0),
    ENTRY(stretch, SHAPE_LINE, READS_B),
    ENTRY(gather, SHAPE_LINE, READS_B),
    ENTRY(scatter, SHAPE_LINE, READS_B),
    ENTRY(tally, SHAPE_LINE, READS_OUT),
    ENTRY(row_sums, SHAPE_LINE, 0),
    ENTRY(group_mirror, SHAPE_GROUPS, 0),
    ENTRY(combine_rows, SHAPE_PLANE, IN_PLACE | READS_B),
    ENTRY(transpose, SHAPE_PLANE, 0),
    ENTRY(flip_rows, SHAPE_PLANE, 0),
    ENTRY(flip_columns, SHAPE_PLANE, 0),
    ENTRY(guarded_stencil, SHAPE_PLANE, 0),
    ENTRY(clamped_stencil, SHAPE_PLANE, 0),
    ENTRY(turned_stencil, SHAPE_TURNED, 0),
    ENTRY(plane_loop, SHAPE_PLANE, 0),
    ENTRY(plane_mix, SHAPE_LINE, 0),
    ENTRY(solid_stencil, SHAPE_SOLID, 0),
    [GENERAL_PATTERNS] = ENTRY(unguarded, SHAPE_LINE, IN_PLACE | UNGUARDED),
    ENTRY(combine_solid, SHAPE_SOLID, IN_PLACE | READS_B),
    ENTRY(grid_stride, SHAPE_GRID, IN_PLACE | READS_B),
    ENTRY(pairs, SHAPE_PAIRS, IN_PLACE),
    ENTRY(quads, SHAPE_QUADS, IN_PLACE | READS_B),
    ENTRY(rotate_quads, SHAPE_QUADS, IN_PLACE),
    ENTRY(bytewise, SHAPE_BYTES, IN_PLACE),
    ENTRY(two_outputs, SHAPE_LINE, IN_PLACE | WRITES_B),
    ENTRY(read_back, SHAPE_LINE, IN_PLACE | WRITES_B),
    ENTRY(read_next, SHAPE_LINE, 0),
    ENTRY(stride_sum, SHAPE_GRID, 0),
    ENTRY(blocked_sum, SHAPE_GRID, 0),
    ENTRY(halo_stencil, SHAPE_TILES, 0),
    ENTRY(downsample, SHAPE_HALF_PLANE, 0),
    ENTRY(upsample, SHAPE_PLANE, READS_B | ENLARGES),
    ENTRY(make_indices, SHAPE_LINE, 0),
    ENTRY(gather_near, SHAPE_LINE, READS_B),
    ENTRY(gather_rows, SHAPE_PLANE, READS_B),
    ENTRY(sparse_row, SHAPE_LINE, READS_B),
    ENTRY(skip_some, SHAPE_LINE, READS_B),
    ENTRY(scatter_add, SHAPE_LINE, READS_B | READS_OUT),
    ENTRY(tally_bits, SHAPE_LINE, READS_OUT),
    ENTRY(running_sums, SHAPE_GRID, 0),
    ENTRY(storing_sum, SHAPE_GRID, IN_PLACE),
};
const size_t pattern_count = G_N_ELEMENTS(patterns);

const pattern *pattern_named(const char *name)
{
    for (size_t p = 0; p < pattern_count; p++) {
        if (strcmp(patterns[p].name, name) == 0)
            return &patterns[p];
    }
    g_error("there is no pattern %s", name);
}

test_range pattern_range(const pattern *which, size_t w, size_t h)
{
    switch (which->shape) {
    case SHAPE_PLANE:
    case SHAPE_TILES:
        return (test_range){.global = {w, h}};
    case SHAPE_HALF_PLANE:
        return (test_range){.global = {w / 2, h / 2}};
    case SHAPE_TURNED:
        return (test_range){.global = {h, w}};
    case SHAPE_SOLID:
        return (test_range){.global = {w, 4, MAX(h / 4, 1)}};
    case SHAPE_BYTES:
        return (test_range){.global = {w * h * 4}};
    case SHAPE_PAIRS:
        return (test_range){.global = {w * h / 2}};
    case SHAPE_QUADS:
        return (test_range){.global = {w * h / 4}};
    default:
        return (test_range){.global = {w * h}};
    }
}

void range_set_local_size(test_range *range, const size_t *local)
{
    for (int d = 0; d < 3 && range->global[d] != 0; d++) {
        range->local[d] = local[d];
        range->global[d] += local[d] - 1 - ((range->global[d] - 1) % local[d]);
    }
}

void pattern_run(const pattern *which, const pattern_args *args, const test_range *range)
{
    local_size = (int)MAX(range->local[0], 1);
    global_size = (int)range->global[0];
    for (size_t z = 0; z < MAX(range->global[2], 1); z++) {
        for (size_t y = 0; y < MAX(range->global[1], 1); y++) {
            for (size_t x = 0; x < range->global[0]; x++) {
                global_id[0] = (int)(range->offset[0] + x);
                global_id[1] = (int)(range->offset[1] + y);
                global_id[2] = (int)(range->offset[2] + z);
                which->work_item(args->out, args->a, args->b, args->o, args->i, args->w, args->h,
                                 args->k);
            }
        }
    }
}
