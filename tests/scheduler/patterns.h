/* The kernels of commands.cl, and their serial model. */
#pragma once

#include "support/opencl.h"

/* The range that a kernel needs, given w and h. */
typedef enum {
    SHAPE_LINE,
    SHAPE_GROUPS, /* a line that needs a local size */
    SHAPE_GRID,   /* any number of groups */
    SHAPE_BYTES,
    SHAPE_PAIRS,
    SHAPE_QUADS,
    SHAPE_PLANE,
    SHAPE_TILES, /* a plane that needs a local size */
    SHAPE_HALF_PLANE,
    SHAPE_TURNED,
    SHAPE_SOLID,
} pattern_shape;

typedef enum {
    IN_PLACE = 1 << 0, /* each work-item reads only the elements that it writes */
    READS_B = 1 << 1,
    WRITES_B = 1 << 2,
    READS_OUT = 1 << 3, /* what was there before the launch */
    UNGUARDED = 1 << 4, /* so its range must not be padded */
    ENLARGES = 1 << 5,  /* a has only w / 2 x h / 2 words */
} pattern_traits;

typedef struct {
    cl_uint *out;
    cl_uint *a;
    cl_uint *b;
    cl_int o, i, w, h, k;
} pattern_args;

typedef struct {
    const char *name;
    void (*work_item)(cl_uint *, cl_uint *, cl_uint *, int, int, int, int, int);
    pattern_shape shape;
    unsigned traits;
} pattern;

/* The general sequences draw from this many at the start of the table. */
enum { GENERAL_PATTERNS = 25 };

extern const pattern patterns[];
extern const size_t pattern_count;

const pattern *pattern_named(const char *name);

/* The least range that does all of the kernel's work, without a local size. */
test_range pattern_range(const pattern *which, size_t w, size_t h);
/* Also pads the range to whole groups. */
void range_set_local_size(test_range *range, const size_t *local);

/* Runs the work-items one after another. */
void pattern_run(const pattern *which, const pattern_args *args, const test_range *range);
